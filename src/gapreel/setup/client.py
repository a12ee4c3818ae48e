"""What a harness's `install.py` defines: all that the installers need to know of a client."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from gapreel.harnesses.base.harness import Harness
from gapreel.setup import launcher
from gapreel.setup.json_file import JsonFile
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

SERVER = "gapreel"
PATIENCE_S = 60

Scope = Literal["project", "user"]
Spellings = dict[str, str | None]
"""Values as they are spelt in a file, by name. None stands for one that is not there."""
Position = tuple[str, int, int]
"""A hook's event, the index of its group, and its index in that."""


@dataclass(frozen=True)
class Server:
    """The entry named `gapreel` among a client's MCP servers, whoever made it."""

    command: str
    args: list[str]
    flaw: str | None = None
    """What is out of date in it, the command aside."""

    @classmethod
    def of(cls, entry: Any, flaw: str | None = None) -> Server:
        args = dig(entry, "args")
        words = [str(word) for word in args] if isinstance(args, list) else []
        return cls(str(dig(entry, "command") or dig(entry, "url") or ""), words, flaw)

    @property
    def is_ours(self) -> bool:
        return launcher.is_gapreel(self.command) and self.args[:1] == ["mcp"]


@dataclass(frozen=True)
class Hook:
    event: str
    source: Literal["project", "user", "plugin"]
    path: str | None
    command: str | None
    trust: Literal["trusted", "untrusted", "unknown"] | None = None
    """None in a client that does not review hooks."""
    detail: str | None = None


class HookLayout(ABC):
    """How a client keeps our hooks: `HookGroups` among its settings, or an `OwnFile`."""

    def __init__(self, client: Client, path: Path) -> None:
        self.client, self.path = client, path

    @abstractmethod
    def installed(self) -> Iterator[tuple[str, str]]:
        """The event and the command of each of our hooks."""

    @abstractmethod
    def install(self, command: str) -> bool:
        """Whether there was anything to write."""

    @abstractmethod
    def uninstall(self) -> tuple[list[str], list[str]]:
        """The events that had our hooks, and notices."""

    @abstractmethod
    def spellings(self) -> dict[str, list[str]]:
        """Our text that `install` may replace, for each part of the file that has any."""

    @abstractmethod
    def restore(self, earlier: dict[str, list[str]]) -> None:
        """Give these parts their earlier `spellings`. One that had none is removed."""

    def is_current(self, command: str) -> bool:
        return set(self.installed()) == {(event, command) for event in self.client.events}

    def positions(self, parts: list[str]) -> list[Position]:
        """Of our hooks in these parts, for a client that trusts a hook by its position."""
        return []


class Client(ABC):
    harness: ClassVar[Harness]
    package: ClassVar[str]
    """On npm."""
    headless: ClassVar[tuple[str, ...]]
    """The words that make it take a prompt on standard input, and stream its work."""
    binary_variable: ClassVar[str]
    events: ClassVar[tuple[str, ...]]
    review: ClassVar[str | None] = None
    """How to trust a hook, if one runs only once it is trusted at its position in the file."""
    reads_any_text: ClassVar[bool] = False
    """Whether it takes settings that are not UTF-8."""
    reads_comments: ClassVar[bool] = False
    """Whether its JSON may hold comments. A comma after the last member is then taken too."""
    server_extras: ClassVar[str | None] = None
    """What else its MCP entry sets, which a user should know before it is written."""
    caution: ClassVar[str | None] = None
    """What a user should know once the client is connected."""

    def __init__(self, user: User) -> None:
        self.user = user
        self.name, self.label = self.harness.name, self.harness.label
        self.program = self.harness.program

    @property
    def folder(self) -> Path:
        """Of the user's own settings."""
        return self.user.folder_of(self.harness)

    @abstractmethod
    def hooks_file(self, scope: Scope) -> Path: ...

    @abstractmethod
    def hooks(self, scope: Scope) -> HookLayout:
        """How they are kept in `hooks_file`."""

    def has_plugin(self) -> bool:
        """Whether Gapreel's plugin is enabled, from any marketplace."""
        return False

    @abstractmethod
    def hooks_switched_off(self) -> str | None:
        """The setting, if any, that keeps every hook from running."""

    @property
    @abstractmethod
    def server_file(self) -> Path: ...

    @abstractmethod
    def server(self) -> Server | None:
        """The user's entry. The plugin's does not count."""

    @abstractmethod
    def add_server(self, command: str) -> None: ...

    @abstractmethod
    def mend_server(self, command: str) -> None:
        """Bring our entry up to date, keeping what the user has added to it."""

    @abstractmethod
    def remove_server(self) -> None: ...

    @abstractmethod
    def server_spellings(self) -> Spellings:
        """Each value of our entry that `mend_server` may change."""

    @abstractmethod
    def respell_server(self, spellings: Spellings) -> None: ...

    def plugin_lack(self) -> str | None:
        """A setting that the plugin's server needs, and that only the user may choose."""
        return None

    def trust_notes(self) -> Spellings:
        """For one with a `review`: what it has stored of its trust in the user's hooks."""
        return {}

    def restore_trust(self, notes: Spellings, hooks: list[Position]) -> None:  # noqa: B027
        """Make its trust in these hooks what it was in `notes`."""

    def with_trust(self, hooks: list[Hook]) -> tuple[list[Hook], list[str]]:
        """For one with a `review`: the hooks as the client judges them, and its warnings."""
        return hooks, []

    def check_settings(self) -> None:  # noqa: B027
        """Raise if the client would refuse to start with settings that Gapreel can read."""

    @property
    def binary(self) -> str | None:
        found = self.user.program(self.user.environment.get(self.binary_variable) or self.program)
        return str(found) if found else None

    @property
    def absence(self) -> str:
        if chosen := self.user.environment.get(self.binary_variable):
            return f"{self.binary_variable} names {chosen}, which is not a program."
        return f"`{self.program}` is not on PATH, and {self.binary_variable} is not set."

    def settings(self, path: Path) -> JsonFile:
        return JsonFile(self.user, path, any_text=self.reads_any_text, comments=self.reads_comments)

    def switched_off_by(self, setting: str, *paths: Path) -> str | None:
        """The setting and its file, if it is true in the first of these files that has it."""
        for path in paths:
            if (is_off := self.settings(path).data.get(setting)) is not None:
                return f"{setting} in {path}" if is_off else None
        return None

    def failure(self, words: tuple[str, ...], why: str) -> GapreelError:
        return GapreelError(
            "setup_refused",
            f"`{self.program} {' '.join(words[:2])}` failed: {why.rstrip('.')}.",
            f"Check that {self.label} itself starts, and try again.",
        )


def dig(data: Any, *keys: str) -> Any:
    """A value in settings of any shape, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def is_our_plugin(plugin_id: str) -> bool:
    return plugin_id.partition("@")[0] == "gapreel"
