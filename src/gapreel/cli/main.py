"""The `gapreel` program: finding the verb that was asked for, and how a failure leaves it."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gapreel.cli.building import OwnHelp, build_command
from gapreel.cli.door import Data, Door, JsonOption, SessionOption
from gapreel.cli.topics import GROUPS
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.version import __version__

INDEX = Path(__file__).with_name("verbs.json")
_OTHER_WORDS = {"ls": "list", "rm": "delete", "remove": "delete", "watch": "play", "record": "run"}


class _Commands(Mapping[str, Any]):
    """The verbs and groups whose words begin with a prefix. Each is built when it is asked for."""

    def __init__(self, verbs: dict[str, Data], prefix: str = "") -> None:
        self._verbs, self._prefix = verbs, prefix

    def _names(self) -> list[str]:
        rests = (w.removeprefix(self._prefix) for w in self._verbs if w.startswith(self._prefix))
        return list(dict.fromkeys(rest.split()[0] for rest in rests))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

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
        kind = _CreatingByDefault if words == "share" else _Group
        group: Any = kind(name=name, help=GROUPS.get(words))
        group.commands = _Commands(self._verbs, f"{words} ")
        return group

    def meant_by(self, typed: str) -> list[str]:
        """Whole verbs. Those of other groups count too, so that `list` finds `rec list`."""
        from difflib import get_close_matches

        typed = _OTHER_WORDS.get(typed.lower(), typed.lower())
        names = self._names()
        elsewhere = [words for words in self._verbs if words.split()[-1] == typed]
        elsewhere.sort(key=lambda words: (" " in words, not words.startswith("rec ")))
        near = get_close_matches(typed, names, 2, 0.7) or [n for n in names if n.startswith(typed)]
        here = [self._prefix + name for name in near]
        return here[:1] if typed in names else (elsewhere or here)[:2]


class _Group(OwnHelp, TyperGroup):
    commands: Any

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args and ctx.parent and not ctx.obj.as_json:
            typer.echo(ctx.get_help(), err=True)
            raise typer.Exit(2)
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] == "help":
            return super().resolve_command(ctx, [*args[1:], "--help"])
        if args[0].startswith("-") or args[0] in self.commands:
            return super().resolve_command(ctx, args)
        meant = " or ".join(f"`gapreel {words}`" for words in self.commands.meant_by(args[0]))
        raise GapreelError(
            "invalid_request",
            f"`{ctx.command_path}` has no verb {args[0]!r}."
            + f" Did you mean {meant}?" * bool(meant),
            f"`{ctx.command_path} --help` lists its verbs.",
        )


class _Root(_Group):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _Commands(json.loads(INDEX.read_bytes()))
        super().__init__(**settings)


class _CreatingByDefault(_Group):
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
    """Record a coding agent's run, and see what it changed and whether that works."""
    if version:
        print(f"gapreel {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from gapreel.cli.help import page

        typer.echo(page(context.command, "", brief=True))


def _dispatch(door: Door) -> Any:
    if sys.argv[1:2] == ["__complete"] and len(sys.argv) == 4:
        from gapreel.cli.completing import complete

        complete(typer.main.get_command(app), *sys.argv[2:])
        return 0
    if sys.argv[1:3] != ["run", "--"] or not sys.argv[3:]:
        # Given no words, typer would expand a prompt's `*`, `~` and `%NAME%` on Windows.
        return app(sys.argv[1:], prog_name="gapreel", obj=door, standalone_mode=False)
    # There is no option to parse, and building a parser would take half of the run's start.
    from gapreel.cli.run import run

    try:
        return run(door, sys.argv[3:])
    except typer.Exit as leaving:
        return leaving.exit_code


def _plain(error: typer.TyperException) -> str:
    """The parser's message, without the words of the library that checks its values."""
    message = " ".join(error.format_message().split()).replace("Value error, ", "")
    message = re.sub(r"Input should be a valid integer.*", "it takes a whole number.", message)
    return re.sub(r"\(Possible options: (.*)\)", r"(did you mean \1?)", message)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe or a file a code page, which has no ✓.
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="replace")
    door = Door()
    # A mistake in the words is found before any verb has read its options.
    door.as_json = "--json" in takewhile("--".__ne__, sys.argv[1:])
    try:
        code = _dispatch(door)
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "gapreel")
        code = door.refuse(GapreelError("invalid_request", _plain(error), f"See `{path} --help`."))
    except (GapreelError, OSError) as error:
        code = door.refuse(GapreelError.from_exception(error))
    sys.exit(code)
