"""Driving a browser, and what the owner does for one: starting it, storing secrets and pairing.

An element is named by `ref`, by `selector`, or by `role` with `text`.
"""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field, JsonValue

from gapreel_sdk.api.common import (
    Arguments,
    BrowserInfo,
    Count,
    Limit,
    Name,
    Nothing,
    Result,
    Text,
    Timeout,
)
from gapreel_sdk.api.table import OWNER, A, Effect, Operation, P, R, Verb

Pixels = Annotated[int, Field(ge=-(10**7), le=10**7)]


class _InTab(Arguments, kw_only=True):
    tab: Name | None = None


class _Act(_InTab, kw_only=True):
    intent: Name | None = None  # The step's label. A docstring would be repeated in every tool.


class _Element(Arguments, kw_only=True):
    ref: Name | None = None
    selector: Text | None = None
    role: Name | None = None
    text: Text | None = None


class BrowserTabNew(Arguments):
    url: Text | None = None
    private: bool = False
    """In a clean context of this session's own, with no stored cookies."""
    browser: Name | None = None
    """From gapreel_status. Default: the managed one."""
    intent: Name | None = None


class BrowserTabClaim(Arguments):
    tab: Name


class BrowserTabClose(_Act):
    pass


class BrowserNavigate(_Act):
    url: Text | None = None
    go: Literal["back", "forward", "reload"] | None = None


class BrowserSnapshot(_InTab, _Element):
    offset: Count = 0


class BrowserScreenshot(_InTab):
    pass


class BrowserClick(_Act, _Element):
    button: Literal["left", "right"] = "left"
    double: bool = False
    checked: bool | None = None
    """For a checkbox: the state to leave it in."""


class BrowserFill(_Act, _Element):
    value: Annotated[str, Field(max_length=100_000)] | None = None
    secret: Name | None = None


class BrowserSelect(_Act, _Element):
    values: Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=100)]
    """Options' labels or values."""


class BrowserPress(_Act, _Element):
    key: Name


class BrowserHover(_Act, _Element):
    pass


class BrowserScroll(_Act, _Element):
    dy: Pixels = 0
    dx: Pixels = 0


class BrowserUpload(_Act, _Element):
    paths: Annotated[list[Text], Field(max_length=20)]


class BrowserDialog(_Act):
    accept: bool = True
    text: Annotated[str, Field(max_length=4000)] | None = None
    """The answer to a prompt."""


class BrowserEvaluate(_Act):
    expression: Text


class BrowserClearCookies(_Act):
    patterns: Annotated[list[Name], Field(min_length=1, max_length=50)]
    """Regular expressions over cookie names."""


class BrowserWaitForRequest(_Act):
    url_pattern: Text
    """A glob over the URL or its path, such as /api/orders/*."""
    method: Name | None = None
    status: Annotated[int, Field(ge=100, le=999)] | None = None
    timeout_ms: Timeout = 10_000


class BrowserExpect(_Act):
    text: Text | None = None
    absent: bool = False
    """Wait for the text to be gone instead."""
    url_pattern: Text | None = None
    """A glob that the tab's URL or its path must match."""
    timeout_ms: Timeout = 5000


class BrowserConsole(_InTab):
    errors_only: bool = False
    limit: Limit = 50


class BrowserRequests(_InTab):
    url_pattern: Text | None = None
    errors_only: bool = False
    limit: Limit = 50


class BrowserLaunch(Arguments):
    headless: bool | None = None
    """Default: only when the caller has no display."""


class SecretSet(Arguments):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
    site: Name
    """Such as example.com or localhost:3000."""
    value: Annotated[str, Field(min_length=4, max_length=10_000)]
    replace: bool = False
    """Whether a different secret of that name may be destroyed."""


class SecretDelete(Arguments):
    name: Name


class PairingRevoke(Arguments):
    browser: Name


class TabState(Result):
    ref: str
    url: str
    title: str


class Dialog(Result):
    type: str
    """alert, confirm, prompt or beforeunload."""
    message: str


class Acted(TabState):
    """The tab to go on in: the one acted in, a popup that it opened, or its opener if it closed."""

    id: str | None = None
    """The action's, if a recording is open."""
    dialog: Dialog | None = None
    """It is open, and waits for browser_dialog."""
    notices: list[str] = []


class TabClosed(Result):
    closed: str
    current: TabState | None
    notices: list[str] = []


class ListedTab(TabState):
    browser: str
    current: bool
    own: bool


class TabList(Result):
    items: list[ListedTab]


class Evaluated(Acted):
    value: JsonValue = None


class CookiesCleared(Result):
    cleared: int


class SeenRequest(Result):
    method: str
    url: str
    type: str
    """Such as document, fetch, xhr, script or image."""
    status: int | None
    failure: str | None = None


class RequestSeen(Result):
    request: SeenRequest


class RequestList(Result):
    items: list[SeenRequest]


class Expected(Result):
    id: str | None
    """The mark's, if a recording is open."""


class ConsoleLine(Result):
    level: str
    text: str


class ConsoleLines(Result):
    items: list[ConsoleLine]


class Snapshot(TabState):
    snapshot: str
    next_offset: int | None = None
    """Give it as `offset` for the rest."""
    notices: list[str] = []


class TabShot(Result):
    path: str
    width: int
    height: int
    notices: list[str] = []


class StoredSecret(Result):
    name: str
    site: str


class StoredSecrets(Result):
    items: list[StoredSecret]


class PairingCode(Result):
    code: str
    expires_in_s: int


class Pairing(Result):
    browser: str
    product: str
    paired_at: str
    connected: bool


class Pairings(Result):
    items: list[Pairing]


_TAB = "{ref} {url} {title}"


def _going(way: str, about: str) -> Verb:
    """There is no page to leave without a daemon, so it starts none."""
    return Verb(
        f"browser {way}", about, without="url", fixed={"go": way}, starts=False, prints=_TAB
    )


# fmt: off
def _tool(
    name: str, arguments: Callable[P, A], result: type[R], scope: str, effect: Effect,
    summary: str, *verbs: Verb, open_world: bool = True, begins_work: bool = False,
) -> Operation[P, A, R]:
    """One of MCP's `browser` profile. Any of them may be cut off at any point."""
    return Operation(
        name, arguments, result, scope, effect, summary, begins_work=begins_work,
        profiles=("browser",), open_world=open_world, interruptible=True, verbs=verbs,
    )


BROWSER_TAB_NEW = _tool(
    "browser_tab_new", BrowserTabNew, Acted, "browser:browse", "writes",
    "Open a tab, which becomes the current one.",
    Verb("browser tab-new [URL]", prints=_TAB, browser="From `gapreel status`."), begins_work=True,
)
BROWSER_TAB_LIST = _tool(
    "browser_tab_list", Nothing, TabList, "browser:browse", "reads",
    "This session's tabs, and those of the user that can be claimed.",
    Verb("browser tab-list"), open_world=False,
)
BROWSER_TAB_CLAIM = _tool(
    "browser_tab_claim", BrowserTabClaim, Acted, "browser:browse", "writes",
    "Make a tab the current one. The user confirms one of their own.",
    Verb("browser tab-claim TAB", "Make a tab the current one.", prints=_TAB), open_world=False,
)
BROWSER_TAB_CLOSE = _tool(
    "browser_tab_close", BrowserTabClose, TabClosed, "browser:browse", "destroys",
    "Close a tab, or give back one that was claimed from the user.",
    Verb("browser tab-close [TAB]", without="intent", prints="{closed} closed"), open_world=False,
)
BROWSER_NAVIGATE = _tool(
    "browser_navigate", BrowserNavigate, Acted, "browser:browse", "writes",
    "Go to a URL, opening a tab if there is none; or go back, forward or reload.",
    Verb(
        "browser navigate URL", "Go to a URL, opening a tab if there is none.", without="go",
        prints=_TAB,
    ),
    _going("back", "Go back a page."),
    _going("forward", "Go forward a page."),
    _going("reload", "Load the page again."),
    begins_work=True,
)
BROWSER_SNAPSHOT = _tool(
    "browser_snapshot", BrowserSnapshot, Snapshot, "browser:observe", "reads",
    "The page as an accessibility tree, with a ref for each element.",
    Verb("browser snapshot [ELEMENT]", without="offset"),
)
BROWSER_SCREENSHOT = _tool(
    "browser_screenshot", BrowserScreenshot, TabShot, "browser:observe", "reads",
    "Save a picture of the tab, with secure fields blacked out.",
    Verb("browser screenshot"),
)
BROWSER_CLICK = _tool(
    "browser_click", BrowserClick, Acted, "browser:act", "writes",
    "Click an element, and wait for what that causes. "
    "Every tool names an element by a snapshot's ref, a selector, or role with text.",
    Verb("browser click ELEMENT", without="button", prints=_TAB, checked="--check/--uncheck"),
)
BROWSER_FILL = _tool(
    "browser_fill", BrowserFill, Acted, "browser:act", "writes",
    "Replace a field's text with a value, or with a secret that the user has stored.",
    Verb(
        "browser fill ELEMENT [VALUE]", "Replace a field's text.", prints=_TAB,
        secret="NAME  A stored one.",
    ),
)
BROWSER_SELECT = _tool(
    "browser_select", BrowserSelect, Acted, "browser:act", "writes",
    "Choose options of a select.",
    Verb("browser select ELEMENT VALUES", prints=_TAB),
)
BROWSER_PRESS = _tool(
    "browser_press", BrowserPress, Acted, "browser:act", "writes",
    "Press a key, such as Enter or Control+a.",
    Verb("browser press KEY [ELEMENT]", prints=_TAB),
)
BROWSER_HOVER = _tool(
    "browser_hover", BrowserHover, Acted, "browser:act", "writes",
    "Move the pointer over an element.",
    Verb("browser hover ELEMENT", prints=_TAB),
)
BROWSER_SCROLL = _tool(
    "browser_scroll", BrowserScroll, Acted, "browser:act", "writes",
    "Scroll the page or an element, or bring an element into view.",
    Verb("browser scroll [ELEMENT]", prints=_TAB),
)
BROWSER_UPLOAD = _tool(
    "browser_upload", BrowserUpload, Acted, "browser:act", "writes",
    "Give files to a file input, or to a button that asks for them. The user confirms each upload.",
    Verb(
        "browser upload ELEMENT PATHS",
        "Give files to a file input, or to a button that asks for them.", prints=_TAB,
    ),
)
BROWSER_DIALOG = _tool(
    "browser_dialog", BrowserDialog, Acted, "browser:act", "writes",
    "Answer the open alert, confirm or prompt.",
    Verb("browser dialog [TEXT]", prints=_TAB, accept="--accept/--dismiss  Press OK, or Cancel."),
)
BROWSER_EVALUATE = _tool(
    "browser_evaluate", BrowserEvaluate, Evaluated, "browser:act", "destroys",
    "Run JavaScript in the page. Without browser:js, the user confirms each call.",
    Verb(
        "browser evaluate EXPRESSION", "Run JavaScript in the page, and print its value as JSON.",
    ),
)
BROWSER_CLEAR_COOKIES = _tool(
    "browser_clear_cookies", BrowserClearCookies, CookiesCleared, "browser:act", "destroys",
    "Delete cookies by name.",
    Verb("browser clear-cookies PATTERNS", prints="{cleared} cleared"), open_world=False,
)
BROWSER_WAIT_FOR_REQUEST = _tool(
    "browser_wait_for_request", BrowserWaitForRequest, RequestSeen, "browser:observe", "reads",
    "Wait for a request, which may have been made already.",
    Verb("browser wait-for-request URL_PATTERN", status="CODE  Such as 200."),
)
BROWSER_EXPECT = _tool(
    "browser_expect", BrowserExpect, Expected, "browser:observe", "reads",
    "Wait for text or a URL, and mark the recording with the outcome.",
    Verb(
        "browser expect [TEXT]", "Wait for text or a URL, and exit 1 if it does not come.",
        prints="met", url_pattern="GLOB", text="What the page must show.",
    ),
)
BROWSER_CONSOLE = _tool(
    "browser_console", BrowserConsole, ConsoleLines, "browser:observe", "reads",
    "The tab's latest console messages and errors.",
    Verb("browser console"),
)
BROWSER_REQUESTS = _tool(
    "browser_requests", BrowserRequests, RequestList, "browser:observe", "reads",
    "The tab's latest requests.",
    Verb("browser requests [URL_PATTERN]"),
)
BROWSER_LAUNCH = Operation(
    "browser_launch", BrowserLaunch, BrowserInfo, OWNER, "writes",
    "Start the managed browser, unless it is running.",
    begins_work=True,
    verbs=[Verb(
        "browser launch", "Start the managed browser. Opening a tab does so too.",
        headless="--headless/--headed  Default: by your display.",
    )],
)
BROWSER_STOP = Operation(
    "browser_stop", Nothing, Result, OWNER, "destroys",
    "End the managed browser and its tabs.",
    verbs=[Verb("browser stop", prints="stopped")],
)
SECRET_SET = Operation(
    "secret_set", SecretSet, StoredSecret, OWNER, "writes",
    "Store a secret that agents can fill in on one site, and never see.",
    begins_work=True,
    verbs=[Verb(
        "secrets set NAME", without="value", name="What browser_fill will call it.",
        replace="Destroy a secret of that name without asking.",
    )],
)
SECRET_LIST = Operation(
    "secret_list", Nothing, StoredSecrets, OWNER, "reads",
    "The stored secrets' names and sites.",
    begins_work=True,
    verbs=[Verb("secrets list")],
)
SECRET_DELETE = Operation(
    "secret_delete", SecretDelete, Result, OWNER, "destroys",
    "Forget a stored secret.",
    begins_work=True,
    verbs=[Verb("secrets delete NAME", prints="deleted", name="From `gapreel secrets list`.")],
)
PAIRING_BEGIN = Operation(
    "pairing_begin", Nothing, PairingCode, OWNER, "writes",
    "A one-time code to type on the extension's options page.",
    begins_work=True,
    verbs=[Verb("browser pair")],
)
PAIRING_LIST = Operation(
    "pairing_list", Nothing, Pairings, OWNER, "reads",
    "The paired extensions.",
    begins_work=True,
    verbs=[Verb("browser pairings", "Show the paired browsers.")],
)
PAIRING_REVOKE = Operation(
    "pairing_revoke", PairingRevoke, Result, OWNER, "destroys",
    "Unpair an extension.",
    begins_work=True,
    verbs=[Verb(
        "browser unpair BROWSER", "Disconnect a browser at once, and forget it.", prints="unpaired",
        browser="From `pairings`.",
    )],
)
# fmt: on
