"""Of the daemon's state, its targets and its announcements."""

from gapreel_sdk.results.browser_setup import BrowserInfo
from gapreel_sdk.results.common import Result


class CaptureState(Result):
    state: str
    """idle or recording."""
    recording_ids: list[str]


class Permissions(Result):
    screen: str
    """granted or unavailable, for the caller's display."""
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


class CaptureTarget(Result):
    kind: str
    ref: str
    title: str
    width: int
    height: int
    app: str | None = None


class CaptureTargets(Result):
    screens: list[CaptureTarget]
    windows: list[CaptureTarget]
    apps: list[CaptureTarget]
    tabs: list[CaptureTarget]
    notices: list[str]


class Announcement(Result):
    """Something that happened in the daemon, such as export.ready."""

    type: str
    cursor: int
    recording_id: str | None = None
    id: str | None = None
    export_id: str | None = None
    approval_id: str | None = None


class Announcements(Result):
    events: list[Announcement]
    cursor: int
