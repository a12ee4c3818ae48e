"""The card: four coloured quarters, whose colours move on by one at each turn."""

TITLE = "Gapreel test card"

Colour = tuple[int, int, int]
# None of them turns into another when red and blue change places.
COLOURS: tuple[Colour, ...] = ((220, 40, 40), (40, 180, 60), (40, 130, 220), (240, 200, 40))
TURNS = range(len(COLOURS))


def colours_at(turn: int) -> tuple[Colour, ...]:
    """Top left, top right, bottom left and bottom right."""
    return COLOURS[turn:] + COLOURS[:turn]


def hex_at(turn: int) -> list[str]:
    return [f"#{bytes(colour).hex()}" for colour in colours_at(turn)]
