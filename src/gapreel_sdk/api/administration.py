"""The daemon, its window, its settings and its installers."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from gapreel_sdk.api.common import (
    Arguments,
    Artifact,
    BrowserInfo,
    Name,
    Nothing,
    OneRecording,
    Placement,
    Profile,
    Result,
)
from gapreel_sdk.api.skills import SkillsReindexed
from gapreel_sdk.api.table import OWNER, PROFILES, Operation, Verb


class RecPlayback(Arguments):
    recording_id: Name
    profile: Profile | None = None
    """Default: the recording's own."""


class SettingSet(Arguments):
    name: Name
    value: Annotated[str, Field(max_length=10_000)]
    """As `gapreel config set` takes it."""


class SetupChange(Arguments):
    part: Literal["connect", "hooks", "skill", "launcher", "link"]
    client: Literal["claude-code", "codex", "gemini", "copilot", "opencode"] | None = None
    remove: bool = False
    skill: str | None = None
    """The installed skill that `link` makes visible to each agent."""


class Reindexed(Result):
    recordings: int
    unreadable: list[str]
    skills: SkillsReindexed | None = None
    """None if their logs cannot be read."""
    notices: list[str] = []


class CaptureState(Result):
    state: str
    """idle or recording."""
    recording_ids: list[str]


class Permissions(Result):
    screen: str
    """granted, unavailable, or ask if the caller's desktop will ask the user first."""
    reason: str | None = None
    scopes: list[str] | None = None
    """Those that the caller holds, unless it is the owner."""


class Browsers(Result):
    browsers: list[BrowserInfo]


class DaemonStatus(Result):
    version: str
    port: int
    pid: int
    home: str
    capture: CaptureState
    permissions: Permissions
    browser: Browsers
    notices: list[str]
    stopped: list[str] = []
    """The agents and scripts that Stop has suspended. Each is told only of itself."""


class DaemonStopping(Result):
    pid: int


class WindowLink(Result):
    url: str
    expires_in_s: int


class ReelClip(Result):
    """From `reel_at`, the reel plays `start_ms` to `end_ms`, then holds for `freeze_ms`."""

    start_ms: int
    end_ms: int
    reel_at: int
    freeze_ms: int


class ReelScene(Result):
    title: str
    at_ms: int
    end_at_ms: int


class Playback(Result):
    url: str
    """On the daemon. It needs no token, and lasts five minutes."""
    artifact: Artifact
    clips: list[ReelClip]
    placements: list[Placement]
    scenes: list[ReelScene] = []
    """Only highlights have them."""


class Overview(Result):
    recordings: int
    size_bytes: int
    free_bytes: int
    projects: list[str]
    agents: list[str]


class SettingValue(Result):
    name: str
    value: JsonValue
    about: str
    overridden_by: str | None
    """A variable in the daemon's environment that wins over the file."""


class SettingValues(Result):
    items: list[SettingValue]


class SetupPart(Result):
    part: str
    client: str | None
    label: str | None
    """The client's."""
    state: str
    detail: str | None


class SetupParts(Result):
    items: list[SetupPart]


_STATUS = "Say whether the daemon runs, and what it is doing."

# fmt: off
GAPREEL_STATUS = Operation(
    "gapreel_status", Nothing, DaemonStatus, None, "reads",
    "The daemon's version and port, what is recording and what can be.",
    profiles=PROFILES,
    verbs=[Verb("status", _STATUS), Verb("daemon status", _STATUS)],
)
WINDOW_LINK = Operation(
    "window_link", OneRecording, WindowLink, OWNER, "writes",
    "A link that signs a browser in to the window, once.", begins_work=True,
    verbs=[Verb("open [RECORDING_ID]", recording_id="Open it at this one.")],
)
WINDOW_SIGN_OUT = Operation(
    "window_sign_out", Nothing, Result, OWNER, "destroys",
    "Sign every window out.", begins_work=True,
)
REC_PLAYBACK = Operation(
    "rec_playback", RecPlayback, Playback, OWNER, "writes",
    "Make a reel, and give its short-lived URL and how its time maps to the recording's.",
)
LIBRARY_OVERVIEW = Operation(
    "library_overview", Nothing, Overview, OWNER, "reads",
    "The library's disk use, projects and agents.",
)
SETTING_LIST = Operation(
    "setting_list", Nothing, SettingValues, OWNER, "reads",
    "Every setting and its value.",
)
SETTING_SET = Operation(
    "setting_set", SettingSet, SettingValue, OWNER, "writes",
    "Store a setting.",
)
SETUP_STATUS = Operation(
    "setup_status", Nothing, SetupParts, OWNER, "reads",
    "The state of each client's MCP entry and user hooks, the skill and the launcher.",
)
SETUP_CHANGE = Operation(
    "setup_change", SetupChange, Result, OWNER, "writes",
    "Install one of those for the daemon's user, or remove it.",
)
CATALOG_REINDEX = Operation(
    "catalog_reindex", Nothing, Reindexed, OWNER, "writes",
    "Rebuild the catalog from the journals, and skills' evaluations and outcomes from their logs.",
    verbs=[Verb(
        "reindex", "Rebuild the catalog of recordings, and skills' evaluations and outcomes.",
        starts=True,
    )],
)
DAEMON_STOP = Operation(
    "daemon_stop", Nothing, DaemonStopping, OWNER, "writes",
    "Close open recordings and end the daemon.",
)
# fmt: on
