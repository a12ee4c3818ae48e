"""A recording as one file, which `rec_import` opens on another machine."""

from gapreel_sdk.api.common import Arguments, Name, Result
from gapreel_sdk.api.table import Operation, Verb


class RecPack(Arguments):
    recording_id: Name | None = None
    unmasked: bool = False
    """Pack it even if its video may show secrets."""


class Packed(Result):
    recording_id: str
    path: str
    size_bytes: int
    holds: list[str]
    """What is in it, in words."""
    notices: list[str] = []


# fmt: off
REC_PACK = Operation(
    "rec_pack", RecPack, Packed, "rec:read", "writes",
    "Put a recording in one file, at path, to be imported on another machine.",
    of_the_library=True, defaults_to_last=True,
    verbs=[Verb("rec pack [RECORDING_ID]")],
)
# fmt: on
