"""Connects the command to our streams and terminal, and stands by it until it ends."""

import os
import select
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

assert sys.platform != "win32"

from gapreel.cli.child import launch
from gapreel.cli.child.descriptors import is_inherited, is_terminal, same_file
from gapreel.cli.child.ending import Ending
from gapreel.cli.child.output import Output
from gapreel.cli.child.signals import Signals
from gapreel.cli.child.terminal import Terminal, size_of
from gapreel.cli.child.watcher import Display, Watcher, complain

# No signal tells of a change in a pty's modes, nor of `fg` on a job that is running.
_POLL_S = 0.1
# How long a stalled reader may keep us from stopping, or from ending after a signal.
_PATIENCE_S = 2.0


def terminal_size() -> tuple[int, int] | None:
    """Columns and rows of the pty that the command would get; None if it gets none."""
    return next((size_of(fd) for fd in (1, 2) if is_terminal(fd)), None)


def run_child(
    argv: Sequence[str],
    env: Mapping[str, str],
    watcher: Watcher,
    stdin: int = 0,
    display: Display | None = None,
) -> Ending:
    """Run the command to its end. For the main thread only."""
    return _run(argv, env, watcher, stdin, display)


def run_aside(line: str, env: Mapping[str, str], watcher: Watcher) -> Ending:
    """Run a shell line that has no input, and whose output goes only to the watcher."""
    return _run(["/bin/sh", "-c", "--", line], env, watcher, None, None)


def _run(
    argv: Sequence[str],
    env: Mapping[str, str],
    watcher: Watcher,
    stdin: int | None,
    display: Display | None,
) -> Ending:
    with ExitStack() as cleanup:
        try:
            job = _Job(argv, env, watcher, stdin, display, cleanup)
        except OSError as error:
            complain(watcher, f"{argv[0]}: {error.strerror}")
            return Ending(launch.CANNOT_EXECUTE)
        return job.finish()


class _Job:
    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        watcher: Watcher,
        stdin: int | None,
        display: Display | None,
        cleanup: ExitStack,
    ) -> None:
        """With no `stdin`, the command has none of our streams."""
        self._watcher, self._display = watcher, display
        # A closed standard stream must not lend its number to one of our pipes.
        while (filler := os.open(os.devnull, os.O_RDONLY)) <= 2:
            cleanup.callback(os.close, filler)
        os.close(filler)
        self._signals = Signals(cleanup)

        self._outputs: list[Output] = []
        streams = self._no_streams(cleanup) if stdin is None else self._our_streams(stdin, cleanup)
        self._terminals = [output.terminal for output in self._outputs if output.terminal]

        command = launch.Command(argv, env, streams, self._signals.ignored, self._signals.blocked)
        if self._terminals and (terminal := self._terminals[0]).controlling:
            streams[0] = terminal.slave
            lifeline, held = os.pipe()
            cleanup.callback(os.close, lifeline)
            cleanup.callback(os.close, held)
            terminal.begin()
            self._process = launch.start_in_session(command, terminal, lifeline)
        else:
            self._process = launch.start(command)
            self._signals.kill_with_us(self._process.pid)
        for output in self._outputs:
            output.start()

    def _our_streams(self, stdin: int, cleanup: ExitStack) -> dict[int, int]:
        streams = {0: stdin} if stdin else {}
        for fd in filter(is_inherited, (1, 2)):
            if not (fd == 2 and same_file(1, 2)):  # One channel for both keeps their order.
                self._outputs.append(self._open_output(fd, cleanup))
            streams[fd] = self._outputs[-1].inlet
        return streams

    def _no_streams(self, cleanup: ExitStack) -> dict[int, int]:
        nowhere = os.open(os.devnull, os.O_RDWR)
        cleanup.callback(os.close, nowhere)
        self._outputs.append(output := self._open_output(nowhere, cleanup))
        return {0: nowhere, 1: output.inlet, 2: output.inlet}

    def _open_output(self, fd: int, cleanup: ExitStack) -> Output:
        terminal = None
        if is_terminal(fd):
            with suppress(OSError):  # With no pty to be had, a pipe still lets the command run.
                terminal = Terminal(fd)
        output = Output(fd, self._watcher, terminal, self._display if fd == 1 else None)
        cleanup.callback(output.close)
        if terminal:
            cleanup.callback(terminal.close)
        return output

    def finish(self) -> Ending:
        any_change = os.WNOHANG | os.WUNTRACED | os.WCONTINUED
        resumed = False
        while True:
            changed, status = os.waitpid(self._process.waited, any_change)
            if resumed and not changed:
                # Only now: if the shell has continued it, ours could undo the next Ctrl-Z.
                os.kill(self._process.waited, signal.SIGCONT)
            resumed = False
            if not changed:
                self._serve()
            elif os.WIFEXITED(status) or os.WIFSIGNALED(status):
                break
            # Away from a terminal, whoever sent SIGSTOP will continue the command but not us.
            elif os.WIFSTOPPED(status) and (
                self._terminals or os.WSTOPSIG(status) != signal.SIGSTOP
            ):
                self._stop_too()
                resumed = True
        ending = Ending.of_status(status)
        is_drained = self._drain(killed=ending.code > 128)
        ending = ending._replace(was_interrupted=self._signals.has_interrupted)
        if not is_drained and ending.code == 0:
            # Without us, the command would still have been writing when that signal came.
            return Ending.by_signal(self._signals.received[-1])._replace(lost_output=True)
        return ending.with_lost_output() if any(each.failed for each in self._outputs) else ending

    def _serve(self) -> None:
        """Wait for a signal or a key, and act on it."""
        for terminal in self._terminals:
            terminal.follow()
            self._follow_size(terminal)
        keyboards = [each.keyboard for each in self._terminals if each.wants_keys]
        backed_up = [each.master for each in self._terminals if each.unsent]
        waits = [_POLL_S for each in self._terminals if not (each.is_raw and each.wants_keys)]
        if self._signals.due:
            waits.append(max(0.0, self._signals.due - time.monotonic()))
        ready = select.select(
            [self._signals.fd, *keyboards], backed_up, [], min(waits, default=None)
        )[0]

        self._signals.collect()
        if self._signals.due and self._signals.due <= time.monotonic():
            self._signals.pass_on(self._process.pid)
        for output in self._outputs:
            if output.terminal:
                self._relay_keys(output, output.terminal, output.terminal.keyboard in ready)

    def _relay_keys(self, output: Output, terminal: Terminal, typed: bool) -> None:
        keys = terminal.read_keys() if typed else b""
        if terminal.has_hung_up:
            terminal.close()
            output.hang_up()
        elif terminal.unsent:
            numbers = terminal.signals_in(keys, self._process.pid)
            terminal.send_keys()
            for number in numbers:
                self._signals.send_to_group(number)

    def _follow_size(self, terminal: Terminal) -> None:
        if terminal.copy_size():
            if not terminal.controlling:
                # The command heard from the real terminal before its pty had the new size.
                os.killpg(os.getpgrp(), signal.SIGWINCH)
            if terminal is self._terminals[0]:
                with suppress(Exception):  # A fault in recording must not end the command.
                    self._watcher.resized(*size_of(terminal.slave))

    def _stop_too(self) -> None:
        """The shell watches us, not the command, so we stop with it."""
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline and not all(map(Output.has_caught_up, self._outputs)):
            time.sleep(0.005)
        with ExitStack() as stopped:
            for terminal in self._terminals:
                stopped.enter_context(terminal.lent())
            self._signals.stop(whole_group=any(each.controlling for each in self._terminals))
        for terminal in self._terminals:
            terminal.follow()
            self._follow_size(terminal)

    def _drain(self, *, killed: bool) -> bool:
        """False if a signal made us give up on a stalled reader."""
        for terminal in self._terminals:
            terminal.end_input()
        for output in self._outputs:
            output.finish()
        self._signals.collect()
        before = len(self._signals.received)
        hurried = killed and before > 0
        for output in self._outputs:
            while not output.wait(_PATIENCE_S):
                self._signals.collect()
                if hurried or len(self._signals.received) > before:
                    break
        return all(output.wait(0) for output in self._outputs)
