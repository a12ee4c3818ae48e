"""Beginning a recording: its folder, its header and its first picture. It blocks."""

from __future__ import annotations

from collections.abc import Callable

from gapreel.capture.source import Source
from gapreel.capture.terminal import TerminalSource
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.clock import Clock
from gapreel.recording.library import Library
from gapreel.recording.live import Recording, derived_id
from gapreel.recording.plugins import Plugins
from gapreel.recording.traceparent import Traceparent
from gapreel.recording.work_tree import WorkTree
from gapreel.timeline.events import ChecksNamed, Header
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.arguments import RecStart, named_profile
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.plugins import Event
from gapreel_sdk.settings import OWN_CHECKS
from gapreel_sdk.version import __version__

_UNTITLED = "Untitled recording"


def begin(
    library: Library,
    announcer: Announcer,
    plugins: Plugins,
    caller: Caller,
    asked: RecStart,
    scrubber: Scrubber,
    open_source: Callable[[], Source | TerminalSource | None],
    has_span: bool,
    under: Traceparent | None,
    always_on: bool,
) -> Recording:
    profile = named_profile(asked.profile, asked.max_seconds)
    scrubber.add(*caller.project_secrets())
    plugins.refresh()
    label = asked.label or _UNTITLED
    refusal = plugins.refusal(
        Event("recording", label, cwd=caller.cwd, source=asked.target["kind"])
    )
    if refusal and not refusal.is_failure:
        raise refusal.error("The recording")
    # With a gate out of order there is still a recording, so that its `health` can say so.
    source = None if refusal else open_source()
    folder = recording = None
    try:
        folder = library.create()
        clock = Clock()
        project = asked.project or caller.project
        given = caller.given_session
        header = Header(
            recording_id=folder.id,
            started_at=clock.started_at,
            label=scrubber.text(_UNTITLED if refusal else label),
            project=project and scrubber.text(project),
            target="none" if refusal else asked.target["kind"],
            profile=profile,
            max_seconds=asked.max_seconds,
            session=caller.session,
            given_session=None if given == caller.session else given,
            always_on=always_on or None,
            creator=caller.name,
            cwd=caller.cwd and scrubber.text(caller.cwd),
            trace_id=under.trace_id if under else derived_id(folder.id, 32),
            span_id=derived_id(f"span of {folder.id}", 16) if has_span else None,
            parent_span_id=under.span_id if under else None,
            gapreel_version=__version__,
        )
        recording = Recording(folder, header, clock, scrubber, announcer, plugins=plugins)
        if refusal:
            recording.admission.leave_out(refusal.setting, 0)
        for line in own_checks(library.home):
            recording.note(line)
        if caller.cwd:
            recording.work_tree = WorkTree(
                caller.cwd, library.home, clock, scrubber, recording.note
            )
        if source:
            recording.start_filming(source)
        if recording.work_tree:
            recording.work_tree.settle()
    except BaseException:
        if recording:
            recording.end()
        elif source:
            source.stop()
        if folder:
            library.delete(folder)
        raise
    library.index(folder)
    return recording


def own_checks(home: Home) -> list[ChecksNamed]:
    """The review reads only the journal, so a later change of the setting alters no verdict."""
    try:
        commands = [Scrubber().text(each) for each in OWN_CHECKS.read(home)]
    except GapreelError:  # `doctor` and `run` name the fault, and no check is the safe side.
        return []
    return [ChecksNamed(at_ms=0, commands=commands)] if commands else []
