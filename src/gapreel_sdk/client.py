"""`Client` and `AsyncClient`: one typed method per operation."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Generic, Self, overload

from pydantic import ValidationError
from pydantic.dataclasses import rebuild_dataclass

from gapreel_sdk import operations as o
from gapreel_sdk.arguments import refusal
from gapreel_sdk.home import Home
from gapreel_sdk.operations import Operation, P, R
from gapreel_sdk.wire import Wire

_BUILDING = threading.Lock()
"""Arguments get their validator at first use, which pydantic does not lock."""


class _Method(Generic[P, R]):
    """An operation as a method: plain on `Client`, a coroutine function on `AsyncClient`."""

    def __init__(self, operation: Operation[P, Any, R]) -> None:
        self._operation = operation
        self.__doc__ = operation.summary

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Client, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: AsyncClient, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: Client | AsyncClient | None, owner: type) -> Any:
        if client is None:
            return self
        operation = self._operation

        def plain(*args: P.args, **kwargs: P.kwargs) -> R:
            data = client.call(operation.name, self._body(*args, **kwargs))
            return operation.result.model_validate(data)

        async def awaited(*args: P.args, **kwargs: P.kwargs) -> R:
            data = await client.call(operation.name, self._body(*args, **kwargs))
            return operation.result.model_validate(data)

        method: Any = plain if isinstance(client, Client) else awaited
        method.__name__, method.__doc__ = operation.name, operation.summary
        method.__signature__ = _signature(operation.arguments, operation.result)
        setattr(client, operation.name, method)
        return method

    def _body(self, *args: P.args, **kwargs: P.kwargs) -> Any:
        operation = self._operation
        try:
            arguments = operation.arguments(*args, **kwargs)
        except ValidationError as error:
            raise refusal(operation.name, error) from None
        # Without the defaults, a daemon of an earlier release still understands the call.
        return operation.adapter.dump_python(arguments, mode="json", exclude_defaults=True)


def _signature(arguments: Any, result: type) -> Signature:
    """The one that pydantic gives a dataclass whose building was put off names no parameter."""
    with _BUILDING:
        rebuild_dataclass(arguments)
    parameters = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY if field.kw_only else Parameter.POSITIONAL_OR_KEYWORD,
            default=Parameter.empty if field.is_required() else field.default,
            annotation=field.annotation,
        )
        for name, field in arguments.__pydantic_fields__.items()
    ]
    parameters.sort(key=lambda each: each.kind)
    return Signature(parameters, return_annotation=result)


class _Methods:
    # The methods are set from the table, below. `python -m tests.reference` writes this list.
    if TYPE_CHECKING:
        rec_review = _Method(o.REC_REVIEW)
        rec_import = _Method(o.REC_IMPORT)
        rec_import_all = _Method(o.REC_IMPORT_ALL)
        rec_transpile = _Method(o.REC_TRANSPILE)
        spec_replay = _Method(o.SPEC_REPLAY)
        list_tapes = _Method(o.LIST_TAPES)
        inspect_tape = _Method(o.INSPECT_TAPE)
        fork_run = _Method(o.FORK_RUN)
        save_regression = _Method(o.SAVE_REGRESSION)
        check_run = _Method(o.CHECK_RUN)
        skill_distill = _Method(o.SKILL_DISTILL)
        skill_list = _Method(o.SKILL_LIST)
        skill_outcome = _Method(o.SKILL_OUTCOME)
        skill_bench = _Method(o.SKILL_BENCH)
        skill_suggest = _Method(o.SKILL_SUGGEST)
        skill_diff = _Method(o.SKILL_DIFF)
        skill_parametrize = _Method(o.SKILL_PARAMETRIZE)
        gapreel_status = _Method(o.GAPREEL_STATUS)
        window_link = _Method(o.WINDOW_LINK)
        window_sign_out = _Method(o.WINDOW_SIGN_OUT)
        rec_playback = _Method(o.REC_PLAYBACK)
        library_overview = _Method(o.LIBRARY_OVERVIEW)
        setting_list = _Method(o.SETTING_LIST)
        setting_set = _Method(o.SETTING_SET)
        setup_status = _Method(o.SETUP_STATUS)
        setup_change = _Method(o.SETUP_CHANGE)
        catalog_reindex = _Method(o.CATALOG_REINDEX)
        daemon_stop = _Method(o.DAEMON_STOP)
        capture_targets = _Method(o.CAPTURE_TARGETS)
        rec_start = _Method(o.REC_START)
        rec_action_begin = _Method(o.REC_ACTION_BEGIN)
        rec_action_end = _Method(o.REC_ACTION_END)
        rec_mark = _Method(o.REC_MARK)
        rec_screenshot = _Method(o.REC_SCREENSHOT)
        rec_status = _Method(o.REC_STATUS)
        rec_stop = _Method(o.REC_STOP)
        rec_attach = _Method(o.REC_ATTACH)
        rec_list = _Method(o.REC_LIST)
        rec_get = _Method(o.REC_GET)
        rec_step = _Method(o.REC_STEP)
        rec_frames = _Method(o.REC_FRAMES)
        rec_output = _Method(o.REC_OUTPUT)
        rec_redact = _Method(o.REC_REDACT)
        rec_context = _Method(o.REC_CONTEXT)
        rec_evidence = _Method(o.REC_EVIDENCE)
        rec_export = _Method(o.REC_EXPORT)
        rec_delete = _Method(o.REC_DELETE)
        export_get = _Method(o.EXPORT_GET)
        export_cancel = _Method(o.EXPORT_CANCEL)
        events_poll = _Method(o.EVENTS_POLL)
        sess_otlp = _Method(o.SESS_OTLP)
        rec_otlp_send = _Method(o.REC_OTLP_SEND)
        narrate_preflight = _Method(o.NARRATE_PREFLIGHT)
        narrate_timeline = _Method(o.NARRATE_TIMELINE)
        voice_download = _Method(o.VOICE_DOWNLOAD)
        share_create = _Method(o.SHARE_CREATE)
        share_list = _Method(o.SHARE_LIST)
        share_revoke = _Method(o.SHARE_REVOKE)
        pr_draft = _Method(o.PR_DRAFT)
        pr_comment = _Method(o.PR_COMMENT)
        pr_preflight = _Method(o.PR_PREFLIGHT)
        browser_tab_new = _Method(o.BROWSER_TAB_NEW)
        browser_tab_list = _Method(o.BROWSER_TAB_LIST)
        browser_tab_claim = _Method(o.BROWSER_TAB_CLAIM)
        browser_tab_close = _Method(o.BROWSER_TAB_CLOSE)
        browser_navigate = _Method(o.BROWSER_NAVIGATE)
        browser_snapshot = _Method(o.BROWSER_SNAPSHOT)
        browser_screenshot = _Method(o.BROWSER_SCREENSHOT)
        browser_click = _Method(o.BROWSER_CLICK)
        browser_fill = _Method(o.BROWSER_FILL)
        browser_select = _Method(o.BROWSER_SELECT)
        browser_press = _Method(o.BROWSER_PRESS)
        browser_hover = _Method(o.BROWSER_HOVER)
        browser_scroll = _Method(o.BROWSER_SCROLL)
        browser_upload = _Method(o.BROWSER_UPLOAD)
        browser_dialog = _Method(o.BROWSER_DIALOG)
        browser_evaluate = _Method(o.BROWSER_EVALUATE)
        browser_clear_cookies = _Method(o.BROWSER_CLEAR_COOKIES)
        browser_wait_for_request = _Method(o.BROWSER_WAIT_FOR_REQUEST)
        browser_expect = _Method(o.BROWSER_EXPECT)
        browser_console = _Method(o.BROWSER_CONSOLE)
        browser_requests = _Method(o.BROWSER_REQUESTS)
        browser_launch = _Method(o.BROWSER_LAUNCH)
        browser_stop = _Method(o.BROWSER_STOP)
        secret_set = _Method(o.SECRET_SET)
        secret_list = _Method(o.SECRET_LIST)
        secret_delete = _Method(o.SECRET_DELETE)
        pairing_begin = _Method(o.PAIRING_BEGIN)
        pairing_list = _Method(o.PAIRING_LIST)
        pairing_revoke = _Method(o.PAIRING_REVOKE)
        shot_take = _Method(o.SHOT_TAKE)
        shot_text = _Method(o.SHOT_TEXT)
        clip_get = _Method(o.CLIP_GET)
        clip_set = _Method(o.CLIP_SET)
        clip_history = _Method(o.CLIP_HISTORY)
        agent_run = _Method(o.AGENT_RUN)
        issue_list = _Method(o.ISSUE_LIST)
        issue_resolve = _Method(o.ISSUE_RESOLVE)
        issue_reopen = _Method(o.ISSUE_REOPEN)
        report_issue = _Method(o.REPORT_ISSUE)
        rec_pack = _Method(o.REC_PACK)
        agent_token = _Method(o.AGENT_TOKEN)
        grant_list = _Method(o.GRANT_LIST)
        grant_add = _Method(o.GRANT_ADD)
        grant_revoke = _Method(o.GRANT_REVOKE)
        token_mint = _Method(o.TOKEN_MINT)
        token_list = _Method(o.TOKEN_LIST)
        token_revoke = _Method(o.TOKEN_REVOKE)
        approval_list = _Method(o.APPROVAL_LIST)
        approval_decide = _Method(o.APPROVAL_DECIDE)
        approval_lift = _Method(o.APPROVAL_LIFT)
        approval_wait = _Method(o.APPROVAL_WAIT)
        control_stop = _Method(o.CONTROL_STOP)
        control_resume = _Method(o.CONTROL_RESUME)
        audit_list = _Method(o.AUDIT_LIST)

    def __init__(
        self,
        *,
        session: str | None = None,
        home: str | os.PathLike[str] | None = None,
        token: str | None = None,
        autostart: bool = True,
    ) -> None:
        """Connects to nothing yet. What is left out comes from the environment."""
        self._wire = Wire(Home(home), session, token)
        self._autostart = autostart

    @property
    def session(self) -> str:
        return self._wire.session

    def _call(self, name: str, arguments: Mapping[str, Any] | None) -> Any:
        start = self._autostart and name != o.DAEMON_STOP.name
        return self._wire.call(name, arguments or {}, start=start)


for _operation in o.OPERATIONS.values():
    setattr(_Methods, _operation.name, _Method(_operation))


class Client(_Methods):
    """Calls the daemon, starting it if need be. Failures raise `GapreelError`. Thread-safe."""

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Any operation by name; gives the answer's `data` as plain JSON values."""
        return self._call(name, arguments)

    def close(self) -> None:
        """Fail the calls that other threads still wait on. Recordings stay open."""
        self._wire.abort()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


# Not the loop's own small pool, which a few long polls would fill. Threads start on demand.
_CALLS = ThreadPoolExecutor(max_workers=64, thread_name_prefix="gapreel-call")


class AsyncClient(_Methods):
    """`Client` for asyncio."""

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Any operation by name; gives the answer's `data` as plain JSON values."""
        return await asyncio.get_running_loop().run_in_executor(_CALLS, self._call, name, arguments)

    async def close(self) -> None:
        """Fail the calls still in flight. Recordings stay open."""
        self._wire.abort()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
