"""`settings.toml`: what may be set, and how a value is found."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Generic, TypeVar

from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home

SETTINGS_VERSION = 1
T = TypeVar("T")

SETTINGS: dict[str, Setting[Any]] = {}


class Setting(Generic[T]):
    """A value from its variable, if it has one, else from `settings.toml`, else its default.

    A dot in the name is a table in the file. Declaring one enters it in `SETTINGS`.
    """

    def __init__(
        self, name: str, default: T, parse: Callable[[str], T], about: str, variable: str = ""
    ) -> None:
        self.name = name
        self.variable = variable
        self.default = default
        self.about = about
        self._parse = parse
        SETTINGS[name] = self

    def read(self, home: Home) -> T:
        if text := os.environ.get(self.variable, "").strip():
            return self._checked(text, self.variable)
        stored = _stored(home).get(self.name)
        if stored is None:
            return self.default
        text = stored if isinstance(stored, str) else json.dumps(stored, default=str)
        return self._checked(text, f"`{self.name}` in {home.settings}")

    def write(self, home: Home, text: str) -> T:
        """Store a value, keeping the file's comments and everything else in it."""
        from gapreel_sdk.files import write_private

        value = self._checked(text, f"`{self.name}`")
        place = document = _document(home, _bytes(home))
        document.setdefault("version", SETTINGS_VERSION)
        table, _, key = self.name.rpartition(".")
        if table and self.name not in document:
            if not isinstance(document.get(table), Mapping):
                document[table] = {}
            place = document[table]
        place[self.name if place is document else key] = value
        home.create()
        write_private(home.settings, document.as_string())
        return value

    def _checked(self, text: str, place: str) -> T:
        try:
            return self._parse(text.strip())
        except ValueError as expected:
            raise GapreelError(
                "invalid_request", f"{place} cannot be {text[:200]!r}.", f"Set it to {expected}."
            ) from None


def _switch(text: str) -> bool:
    if text.lower() in ("1", "true", "yes", "on"):
        return True
    if text.lower() in ("0", "false", "no", "off"):
        return False
    raise ValueError("true or false")


def _number(least: int, most: int, what: str) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise ValueError(what.format(least, most))
        return int(text)

    return parse


def _words(text: str) -> list[str]:
    try:
        words = json.loads(text) if text.startswith("[") else text.split(",")
        return [word.strip() for word in words if word.strip()]
    except (ValueError, AttributeError, RecursionError):
        raise ValueError('a list such as one,two or ["one", "two"]') from None


def _address(text: str) -> str:
    """Empty, to unset it. A password in it would show wherever settings are listed."""
    if text and not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", text, re.IGNORECASE):
        raise ValueError("an http:// or https:// address with no password and no query")
    return text


def _local_address(text: str) -> str:
    """A name other than localhost could lead anywhere, now or later."""
    host = r"(localhost|127(\.(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])){3}|\[::1\])(:\d{1,5})?"
    if text and not re.fullmatch(rf"https?://{host}(/[^\s?#]*)?", text, re.IGNORECASE | re.ASCII):
        raise ValueError("an address on this machine, such as http://127.0.0.1:11434/v1")
    return text


def _dollars(text: str) -> float:
    if not re.fullmatch(r"\$?([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)", text):
        raise ValueError("an amount of US dollars, such as 2.50")
    return float(text.removeprefix("$"))


def _limit(unit: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        # With the exponent that a small fraction gets when it is stored.
        if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]{1,2})?", text):
            raise ValueError(f"a number of {unit}, such as 30 or 0.5, or 0 for no limit")
        return float(text) if float(text) % 1 else int(float(text))

    return parse


def _seconds(most: int) -> Callable[[str], int]:
    return _number(1, most, "a number of seconds from {} to {}")


_SECONDS = _seconds(86_400)

AUTOSTART = Setting(
    "autostart", True, _switch, "Whether work starts the daemon on demand.", "GAPREEL_AUTOSTART"
)
PORT: Setting[int | None] = Setting(
    "port",
    None,
    _number(0, 65_535, "a port from 1 to 65535, or 0 for any free one"),
    "The daemon's port on 127.0.0.1; 0 takes any free one. Unset: 4317 if it is free.",
    "GAPREEL_PORT",
)
DENY_TOOLS: Setting[list[str]] = Setting(
    "capture.deny_tools", [], _words, "Tools whose calls are not recorded; * is a wildcard."
)
DENY_CWD_PREFIXES: Setting[list[str]] = Setting(
    "capture.deny_cwd_prefixes", [], _words, "Folders in which nothing is recorded."
)
MAX_RESPONSE_CHARS = Setting(
    "capture.max_response_chars",
    4000,
    _number(0, 100_000, "a number of characters from {} to {}"),
    "How much of a tool's response a hook keeps.",
)
STRIP_SCREENSHOTS = Setting(
    "capture.strip_screenshots",
    True,
    _switch,
    "Whether the images that tools return are dropped. If not, they are kept unmasked.",
)
GATES: Setting[list[str]] = Setting(
    "plugins.gates", [], _words, "The installed gates that decide what may be recorded."
)
SINKS: Setting[list[str]] = Setting(
    "plugins.sinks", [], _words, "The installed sinks that are sent what is recorded."
)
OWN_CHECKS: Setting[list[str]] = Setting(
    "review.checks",
    [],
    _words,
    "More commands that are checks, such as ./ci.sh or lint:just vet *.",
)
MAX_HOURS: Setting[float] = Setting(
    "recording.max_hours", 24, _limit("hours"), "A recording is stopped at this length; 0: never."
)
MIN_FREE_GB: Setting[float | None] = Setting(
    "recording.min_free_gb",
    None,
    _limit("gigabytes"),
    "Filming stops when the disk has less free; 0: never. Unset: 0.5, or 5% of a small disk.",
)
MAX_DAYS: Setting[float] = Setting(
    "retention.max_days", 0, _limit("days"), "Recordings are deleted at this age; 0: never."
)
MAX_GB: Setting[float] = Setting(
    "retention.max_gb",
    0,
    _limit("gigabytes"),
    "The oldest recordings are deleted while all take more; 0: never.",
)
CLIP_HISTORY = Setting("clip.history", False, _switch, "Whether copied text is remembered.")
REQUEST_S = Setting("consent.request_s", 300, _SECONDS, "Seconds until a request expires.")
COOLDOWN_S = Setting(
    "consent.cooldown_s",
    600,
    _SECONDS,
    "Seconds after a denial in which nobody is asked again.",
)
OPEN_WINDOW = Setting(
    "consent.open_window", True, _switch, "Whether a request opens the window if none is open."
)
BROWSER_PATH: Setting[str | None] = Setting(
    "browser.path", None, str, "The Chrome, Chromium or Edge to manage.", "GAPREEL_BROWSER"
)
OTLP_ENDPOINT = Setting("otlp.endpoint", "", _address, "The OTLP/HTTP collector that traces go to.")
OTLP_TIMEOUT_S = Setting(
    "otlp.timeout_s", 10, _seconds(100), "Seconds to wait for each of the collector's answers."
)
VOICE = Setting(
    "narrate.voice", "", str, "The voice. Unset: en_US-ljspeech-medium, or alloy at an endpoint."
)
VOICE_DIR = Setting(
    "narrate.voice_dir", "", str, "The folder of Piper voices. Unset: voices in the data folder."
)
SPEECH_ENDPOINT = Setting(
    "narrate.endpoint", "", _address, "An OpenAI-compatible API to speak with, instead of Piper."
)
SPEECH_MODEL = Setting("narrate.model", "tts-1", str, "The endpoint's speech model.")
SPEECH_PRICE = Setting(
    "narrate.usd_per_million_chars", 15.0, _dollars, "What the endpoint charges."
)
SPEECH_BUDGET = Setting(
    "narrate.budget_usd", 0.0, _dollars, "The most to spend at the endpoint in a calendar month."
)
SKILLS_ENDPOINT = Setting(
    "skills.endpoint", "", _local_address, "An OpenAI-compatible API on loopback, for `--auto`."
)
SKILLS_MODEL = Setting("skills.model", "", str, "The endpoint's chat model.")
SKILLS_TIMEOUT_S = Setting(
    "skills.timeout_s", 45, _seconds(100), "Seconds to wait for the model's answer."
)
SHARE_BUCKET = Setting("share.bucket", "", str, "The S3 bucket that packages are uploaded to.")
SHARE_ENDPOINT = Setting("share.endpoint", "", _address, "The address of the bucket's store.")
SHARE_REGION = Setting("share.region", "", str, "The bucket's region.")
SHARE_PREFIX = Setting("share.prefix", "gapreel", str, "The folder in the bucket.")
SHARE_PROFILE = Setting("share.profile", "", str, "The AWS profile that holds the keys.")
SHARE_EXPIRES_S = Setting(
    "share.expires_s",
    604_800,
    _seconds(604_800),
    "How long a link lasts, and the longest that an agent may ask for.",
)


def least_free_bytes(chosen_gb: float | None, disk_bytes: int) -> float:
    """What `MIN_FREE_GB` comes to on a disk of this size."""
    return min(0.5e9, disk_bytes / 20) if chosen_gb is None else chosen_gb * 1e9


def find_setting(name: str) -> Setting[Any]:
    if name not in SETTINGS:
        raise GapreelError(
            "invalid_request", f"There is no setting {name!r}.", f"Use {', '.join(SETTINGS)}."
        )
    return SETTINGS[name]


def unknown_settings(home: Home) -> list[str]:
    """Names in the file that mean nothing to this release: typing slips, usually."""
    return [name for name in _stored(home) if name != "version" and name not in SETTINGS]


def _stored(home: Home) -> dict[str, Any]:
    content = _bytes(home)
    return _values(home, content) if content else {}


@lru_cache(maxsize=1)
def _values(home: Home, content: bytes) -> dict[str, Any]:
    """The daemon reads settings for every hook, so that a change needs no restart."""
    return dict(_flattened(_document(home, content).unwrap()))


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping) and prefix + key not in SETTINGS:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _bytes(home: Home) -> bytes:
    try:
        return home.settings.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _document(home: Home, content: bytes) -> Any:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document = tomlkit.parse(content.decode("utf-8-sig"))
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise GapreelError(
            "invalid_request",
            f"{home.settings} is not valid TOML in UTF-8: {error}.",
            "Mend that place and save the file as UTF-8, or delete it to get the defaults.",
        ) from None
    if str(document.get("version", SETTINGS_VERSION)) != str(SETTINGS_VERSION):
        raise GapreelError(
            "unreadable",
            f"{home.settings} has version {document['version']}; this release reads version "
            f"{SETTINGS_VERSION}.",
            "Upgrade Gapreel.",
        )
    return document
