"""`gapreel config`: settings, read and written without the daemon."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Annotated

from gapreel.cli import show
from gapreel.cli.door import Door, verb
from gapreel.cli.options import Argument
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.settings import SETTINGS, find_setting, unknown_settings

NameArgument = Annotated[str, Argument(help="A setting from `gapreel config list`.")]


@verb("config get")
def get(door: Door, name: NameArgument) -> None:
    """Print a setting's value."""
    value = find_setting(name).read(door.home)
    door.answer({"name": name, "value": value}, lambda _: print(_written(value)))


@verb("config set")
def store(
    door: Door, name: NameArgument, value: Annotated[str, Argument(help="Its new value.")]
) -> None:
    """Store a setting."""
    setting = find_setting(name)
    stored = setting.write(door.home, value)
    # Any call has a running daemon look at the settings that it acts on unasked.
    with suppress(GapreelError):
        door.call("rec_status")
    overridden = [f"{setting.variable} is set here, and wins over the file."]
    notices = overridden if os.environ.get(setting.variable) else []
    data = {"name": name, "value": stored, "notices": notices}
    door.answer(data, lambda _: print(f"{name} = {_written(stored)}"))


@verb("config list")
def everything(door: Door) -> None:
    """Show every setting."""
    values = {name: setting.read(door.home) for name, setting in SETTINGS.items()}
    rows = [((name, _written(value), SETTINGS[name].about), "") for name, value in values.items()]
    data = {"settings": values, "notices": strays(door)}
    door.answer(data, lambda _: show.table(("name", "value", "meaning"), rows))


def strays(door: Door) -> list[str]:
    return [
        f"`{name}` in {door.home.settings} is not a setting, and is ignored."
        for name in unknown_settings(door.home)
    ]


def _written(value: object) -> str:
    return "unset" if value is None else json.dumps(value)
