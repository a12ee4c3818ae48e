"""Lengths of time as a person reads them."""


def length(ms: int) -> str:
    if ms < 59_950:
        return f"{ms / 1000:.1f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def fine_length(ms: int) -> str:
    """For steps, most of which take less than a second."""
    return f"{ms} ms" if ms < 1000 else length(ms)


def round_length(ms: int) -> str:
    """For a reel's captions, which are read at a glance."""
    if ms < 950:
        return length(max(ms, 100))
    seconds = round(ms / 1000)
    return f"{seconds} s" if seconds < 60 else length(seconds * 1000)
