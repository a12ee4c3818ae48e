"""The `gapreel` program: finding the verb that was asked for, and how a failure leaves it."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gapreel.cli.building import build_command
from gapreel.cli.door import Data, Door, JsonOption, SessionOption
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__

INDEX = Path(__file__).with_name("verbs.json")
_GROUPS = {
    "rec": "Record by hand; list, read, export, import and delete recordings.",
    "clip": "The clipboard and its history.",
    "browser": "Drive a browser. Each verb goes on in the session's current tab.",
    "secrets": "Secrets that agents can fill in on one site, and never see.",
    "grants": "What each agent may do.",
    "tokens": "Tokens for scripts, with scopes of their own.",
    "approvals": "Answer agents' requests.",
    "connect": "Give the clients Gapreel's MCP server.",
    "hooks": "Have a client's tool calls recorded as steps.",
    "launcher": "Keep a `gapreel` script at a stable path.",
    "skill": "Make skills from recordings, and install Gapreel's own.",
    "share": "Give out expiring links from your own bucket. Default: create.",
    "pr": "Put the review and the reel on a pull request.",
    "narrate": "Make a reel in which each step is spoken.",
    "otlp": "Print a recording's spans, or send them to your trace collector.",
    "daemon": "Start, stop or run the daemon.",
    "tape": "Turn a run into a regression tape, and hold runs to it.",
    "issues": "Problems reported by agents and scripts, kept on this machine.",
    "config": "Read and write settings.",
}


class _Commands(Mapping[str, Any]):
    """The verbs and groups whose words begin with a prefix. Each is built when it is asked for."""

    def __init__(self, verbs: dict[str, Data], prefix: str = "") -> None:
        self._verbs, self._prefix = verbs, prefix

    def _names(self) -> list[str]:
        rests = (w.removeprefix(self._prefix) for w in self._verbs if w.startswith(self._prefix))
        return list(dict.fromkeys(rest.split()[0] for rest in rests))

    def __iter__(self) -> Iterator[str]:
        places = {name: place for place, name in enumerate(_GROUPS)}
        return iter(sorted(self._names(), key=lambda name: places.get(self._prefix + name, -1)))

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, name: str) -> Any:
        if name not in self._names():
            from gapreel.cli.describing import describe_verbs

            self._verbs = describe_verbs()
            if name not in self._names():
                raise KeyError(name)
        words = self._prefix + name
        if words in self._verbs:
            return build_command(words, self._verbs[words])
        kind = _CreatingByDefault if words == "share" else TyperGroup
        group: Any = kind(name=name, help=_GROUPS.get(words))
        group.commands = _Commands(self._verbs, f"{words} ")
        return group


class _Root(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands(json.loads(INDEX.read_bytes()))
        super().__init__(**settings)


class _CreatingByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names_a_verb = args == ["--help"] or set(self.commands) & set(args)
        return super().parse_args(ctx, args if names_a_verb else ["create", *args])


app = typer.Typer(cls=_Root, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    as_json: JsonOption = False,
    session: SessionOption = None,
) -> None:
    """Film a run, log its steps, and get back a short reel with the waits cut."""
    if version:
        print(f"gapreel {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def _dispatch(door: Door) -> Any:
    if sys.argv[1:3] != ["run", "--"] or not sys.argv[3:]:
        return app(prog_name="gapreel", obj=door, standalone_mode=False)
    # There is no option to parse, and building a parser would take half of the run's start.
    from gapreel.cli.run import run

    try:
        return run(door, sys.argv[3:])
    except typer.Exit as leaving:
        return leaving.exit_code


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    door = Door()
    # A mistake in the words is found before any verb has read its options.
    door.as_json = "--json" in takewhile("--".__ne__, sys.argv[1:])
    try:
        code = _dispatch(door)
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "gapreel")
        code = door.refuse(
            GapreelError("invalid_request", error.format_message(), f"See `{path} --help`.")
        )
    except (GapreelError, OSError) as error:
        code = door.refuse(GapreelError.from_exception(error))
    sys.exit(code)
