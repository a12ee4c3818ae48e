"""The app: its screens, its link to the daemon, and the keys that work everywhere."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.widget import AwaitMount
from textual.widgets import Input

from gapreel.tui.daemon import OFFLINE, ONLINE, Daemon, aside
from gapreel.tui.dialogs import Keys
from gapreel.tui.frame import Frame, begin, host
from gapreel.tui.library import Library
from gapreel.tui.recording import Recording
from gapreel.tui.skills import Skills
from gapreel.tui.tapes import Tapes
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.wire import Wire

_STOPPED = "The daemon has stopped, so this may be out of date. Press r to start it."


class Start(Frame):
    BINDINGS: ClassVar = [
        Binding("escape", "back", "back"),
    ]

    def __init__(self) -> None:
        self.library = Library()
        super().__init__([self.library, Tapes(), Skills()])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_narrowed = self.tab is self.library and self.library.is_narrowed
        return (
            action != "back"
            or is_narrowed
            or (self.focused is self.tab.pager and not self.tab.has_class("empty"))
        )

    def action_back(self) -> None:
        self.tab.back()

    def follow(self, kind: str, target: str) -> None:
        if kind == "recording":
            host(self).open_recording(target)
        else:
            host(self).open_recording(str(self.library.pager.subject), (kind, target))


class Browser(App[None]):
    """It uses only the terminal's own colours, so that it suits any theme."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar = [
        Binding("question_mark", "keys", show=False),
        Binding("q", "quit", show=False),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, home: Home, session: str | None, recording_id: str | None = None) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self.daemon = Daemon(Wire(home, session, warn=lambda _: None))
        self._home, self._first = home, recording_id
        self._said = self._outage = ""

    def get_default_screen(self) -> Start:
        return Start()

    def on_mount(self) -> None:
        begin(self, self._listen)
        if self._first:
            self.open_recording(self._first)

    def on_unmount(self) -> None:
        self.daemon.close()

    async def on_event(self, event: events.Event) -> None:
        if not (
            isinstance(event, events.Key) and not event.is_forwarded and await self._obey(event)
        ):
            await super().on_event(event)

    async def _obey(self, key: events.Key) -> bool:
        """At once, since Textual would send a burst of keys to whatever had the focus first."""
        if self._said:
            self.say("")
        if not self.screen.is_mounted:
            await AwaitMount(self.screen, [self.screen])
        active = self.screen.active_bindings.get(key.key)
        if not active or isinstance(self.focused, Input):
            return False
        return await self.run_action(active.binding.action, active.node)

    @property
    def notice(self) -> str:
        return self._said or self._outage

    def say(self, text: str) -> None:
        """Until the next key."""
        self._said = text
        for frame in self._frames():
            frame.redraw()

    def complain(self, error: GapreelError) -> None:
        if not (self._outage and error.code == "daemon_unreachable"):
            self.say(f"{error.message} {error.next}")

    def open_recording(self, recording_id: str, link: tuple[str, str] | None = None) -> None:
        self.push_screen(Recording(recording_id, link))

    def close_recording(self, screen: Frame) -> None:
        while screen in self.screen_stack:
            self.pop_screen()

    def _frames(self) -> list[Frame]:
        return [screen for screen in self.screen_stack if isinstance(screen, Frame)]

    async def _listen(self) -> None:
        async for news in self.daemon.news():
            if news[0]["type"] in (OFFLINE, ONLINE):
                error = news[0].get("error")
                has_stopped = error and error.code == "daemon_unreachable"
                self._outage = _STOPPED if has_stopped else str(error or "")
                self.say("")
            for frame in self._frames():
                frame.hear(news)

    def action_keys(self) -> None:
        self.push_screen(Keys())

    def action_play(self) -> None:
        self._run_verb("Making the reel…", "play")

    def action_window(self) -> None:
        self._run_verb("Opening the window…", "open")

    def _run_verb(self, doing: str, *words: str) -> None:
        screen = self.screen
        if isinstance(screen, Recording):
            recording_id = screen.recording_id
        elif isinstance(screen, Start) and screen.library.current:
            recording_id = screen.library.current["recording_id"]
        else:
            return
        self.say(doing)
        begin(self, partial(self._report, *words, recording_id))

    async def _report(self, *words: str) -> None:
        """The verb has a process of its own, so that nothing it starts can write on the screen."""
        command = [sys.executable, "-P", "-m", "gapreel", *words, "--json"]
        environment = {**os.environ, "GAPREEL_HOME": str(self._home.path)}
        run = partial(subprocess.run, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        done = await aside(lambda: run(command, env=environment, start_new_session=True))
        try:
            answer = json.loads(done.stdout)
        except ValueError:
            self.say(f"`gapreel {' '.join(words)}` failed. Run it yourself to see why.")
            return
        if not answer["ok"]:
            self.say(f"{answer['message']} {answer['next']}")
        elif (data := answer["data"]).get("opened"):
            self.say("Opened.")
        elif "url" in data:
            self.say(f"No browser could be opened here. `gapreel {' '.join(words)}` prints a link.")
        else:
            self.say(f"No player could be opened here. The reel is {data['artifact']['path']}")
