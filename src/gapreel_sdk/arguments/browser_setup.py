"""Of what the owner does for browsers: starting one, storing secrets, and pairing."""

from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from gapreel_sdk.arguments.common import EXACT, Name


@dataclass(config=EXACT)
class BrowserLaunch:
    headless: bool | None = None
    """Default: only when the caller has no display."""


@dataclass(config=EXACT)
class SecretSet:
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
    site: Name
    """Such as example.com or localhost:3000."""
    value: Annotated[str, Field(min_length=4, max_length=10_000)]
    replace: bool = False
    """Whether a different secret of that name may be destroyed."""


@dataclass(config=EXACT)
class SecretDelete:
    name: Name


@dataclass(config=EXACT)
class PairingRevoke:
    browser: Name
