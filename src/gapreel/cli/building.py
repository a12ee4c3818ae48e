"""Making one verb's command from its description, which loads that verb's module and no other."""

from __future__ import annotations

import inspect
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from gapreel.cli import show
from gapreel.cli.door import PRESENTERS, PROGRAMS, Data, Door, JsonOption, SessionOption
from gapreel.cli.spellings import as_arguments

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list[str]}
_keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
_SHARED = (
    _keyword("context", annotation=typer.Context),
    _keyword("as_json", annotation=JsonOption, default=False),
    _keyword("session", annotation=SessionOption, default=None),
)


class OwnHelp:
    def get_help(self, ctx: Any) -> str:
        from gapreel.cli.help import page

        return page(self, ctx.command_path.partition(" ")[2])


class _Command(OwnHelp, TyperCommand):
    pass


def build_command(words: str, described: Data) -> Any:
    if described["module"]:
        import_module(described["module"])
    program, settings = PROGRAMS.get(words, (None, {}))
    written = inspect.signature(program, eval_str=True).parameters.values() if program else ()
    own = {
        each.name: each.replace(kind=each.KEYWORD_ONLY)
        for each in list(written)[1:]
        if each.kind is each.POSITIONAL_OR_KEYWORD
    }
    parameters = {
        each["name"]: own.get(each["name"]) or _parameter(each)
        for each in described.get("parameters", ())
    }

    def command(context: typer.Context, as_json: bool, session: str | None, **given: Any) -> None:
        door: Door = context.obj
        door.as_json = as_json or context.find_root().params["as_json"]
        door.session = session or context.find_root().params["session"]
        door.extra_words = context.args
        untouched = {name: given.pop(name) for name in own}
        (program or partial(_plain, described))(door, **untouched, **as_arguments(given))

    signature = inspect.Signature([*(parameters | own).values(), *_SHARED])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    command.__doc__ = (program and program.__doc__) or described["about"]
    single = typer.Typer(add_completion=False)
    single.command(words.split()[-1], cls=_Command, context_settings=settings)(command)
    return typer.main.get_command(single)


def _plain(described: Data, door: Door, /, **asked: Any) -> None:
    operation, line = described["operation"], described["prints"]
    data = door.call(operation, start=described["starts"], **asked, **described["fixed"])
    door.answer(data, partial(show.line, line) if line else PRESENTERS.get(operation, show.fields))


def _parameter(described: Data) -> inspect.Parameter:
    name, form, flags = described["name"], described["type"], described["flags"]
    kind: Any = Literal[*form] if isinstance(form, list) else _TYPES[form]
    notes = {"help": described["help"], "metavar": described["metavar"]}
    info = typer.Option(*flags, **notes) if flags else typer.Argument(**notes)
    if described["required"]:
        return _keyword(name, annotation=Annotated[kind, info])
    default = described["default"]
    kind = kind | None if default is None else kind
    return _keyword(name, annotation=Annotated[kind, info], default=default)
