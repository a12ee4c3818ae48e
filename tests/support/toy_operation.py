"""A whole operation: its declaration, as in gapreel_sdk/api/, and its handler, as in a feature."""

from gapreel.features.handlers import handles
from gapreel_sdk.api import Arguments, Operation, Result, Verb


class Greet(Arguments):
    name: str
    times: int = 1
    """How often to say hello."""


class Greeting(Result):
    text: str


GREET = Operation(
    "greet", Greet, Greeting, "rec:read", "reads", "Say hello.", verbs=[Verb("greet NAME")]
)


@handles(GREET)
async def greet(asked: Greet) -> Greeting:
    return Greeting(text="Hello, " * asked.times + asked.name)
