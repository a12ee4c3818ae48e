"""The launcher: a script at a stable path, so that clients' settings outlive an install."""

from __future__ import annotations

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from gapreel.processes.hook_command import ROOT, lean_gapreel
from gapreel.setup import files
from gapreel.setup.receipts import Receipt
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

_SCRIPT = """\
#!/bin/sh
GAPREEL_LAUNCHER=1
# An agent waits for its hooks, so they take a quicker way, unless an upgrade has moved that.
case " $* " in
*" --help "*) ;;
" hook "*) [ -x {python} ] && [ -f {hook} ] &&
    exec {lean} "$@" ;;
esac
exec {core} "$@"
"""
_EXEC = re.compile(r'^exec (.+) "\$@"$', re.MULTILINE)
_ENTRY_POINT = re.compile(r"^from gapreel\.cli\.\w+ import main$", re.MULTILINE)
_LONGEST_SCRIPT = 16_384


@dataclass(frozen=True)
class Launcher:
    path: str
    target: str
    changed: bool
    notices: list[str]


def install(user: User, folder: Path | None = None) -> Launcher:
    if sys.platform == "win32":
        raise GapreelError(
            "setup_refused",
            "The launcher is a shell script, which Windows cannot run.",
            "Use `gapreel init`, which needs none there.",
        )
    path = user.project / folder / "gapreel" if folder else _default_place(user)
    core, old, written = target(), _beginning(path), written_at(path)
    if changed := not is_current(path):
        receipt = Receipt(user, written, follow=False)
        if not _is_launcher(old):
            receipt.start_afresh()
        receipt.note_replaced()
        with receipt.installing():
            files.replace(written, _script(core), mode=0o777)

    notices = []
    first = for_plugin(user)
    if not first:
        places = " and ".join(str(place.parent) for place in _places(user))
        notices.append(f"The plugin looks for a launcher only in {places}.")
    elif not _runs_this_install(first):
        notices.append(f"Clients will use {first}, which runs another install.")
    return Launcher(str(path), str(core), changed, notices)


def is_current(path: Path) -> bool:
    """Whether the launcher there runs this install. Someone else's program is refused."""
    old = _beginning(path)
    if os.path.lexists(path) and not (_is_launcher(old) or _ENTRY_POINT.search(old)):
        raise GapreelError(
            "setup_refused",
            f"{path} is neither a launcher nor Gapreel's own entry point.",
            "Move it away, or choose another folder with `gapreel launcher install --dir`.",
        )
    return old == _script(target()) and os.access(path, os.X_OK)


def written_at(path: Path) -> Path:
    """Not through pipx's link: an upgrade rewrites the file at its end."""
    return path.resolve() if _is_launcher(_beginning(path)) else path


def target() -> Path:
    return _own_script("gapreel-core")


def own_place(user: User) -> Path:
    """In the user's home, unless they have the system's launcher and it serves nobody else."""
    own, system = _places(user)
    if find(user) != system:
        return own
    is_free = not works(system) and os.access(system.parent, os.W_OK)
    return system if is_free or _runs_this_install(system) else own


def find(user: User, folder: Path | None = None) -> Path | None:
    """The launcher in `folder`, or else the first in the usual places."""
    places = [user.project / folder / "gapreel"] if folder else _places(user)
    return next((place for place in places if _is_launcher(_beginning(place))), None)


def command(user: User) -> str:
    """What a client should run: a launcher that works, else this install's own script."""
    for place in _places(user):
        if _is_launcher(_beginning(place)) and works(place):
            return str(place)
    for folder in user.search_path:
        if _runs_this_install(folder / "gapreel") and works(folder / "gapreel"):
            return str(folder / "gapreel")
    return str(_own_script("gapreel"))


def for_plugin(user: User) -> Path | None:
    """The launcher that the plugin's `launch` script picks."""
    runnable = (place for place in _places(user) if os.access(place, os.X_OK))
    return next((place for place in runnable if _is_launcher(_beginning(place))), None)


def works(program: Path | None) -> bool:
    """Whether it can be run, and for a launcher, whether its install is still there."""
    if not (program and program.is_file() and os.access(program, os.X_OK)):
        return False
    return not (core := _core_of(program)) or os.access(core, os.X_OK)


def words(line: str) -> list[str]:
    """A command line as a shell splits it, or nothing if a shell could not."""
    try:
        return shlex.split(line)
    except ValueError:
        return []


def is_gapreel(program: str) -> bool:
    """By name alone, because the install that an old entry points to may be gone."""
    return PureWindowsPath(program).name.removesuffix(".exe") in ("gapreel", "gapreel-core")


def _places(user: User) -> tuple[Path, Path]:
    return user.home / ".local" / "bin" / "gapreel", user.system_bin / "gapreel"


def _default_place(user: User) -> Path:
    own, system = _places(user)
    shared = os.access(system.parent, os.W_OK) and not _is_launcher(_beginning(own))
    return system if shared else own


def _script(core: Path) -> str:
    lean = lean_gapreel()
    paths = {"core": core, "python": lean[0], "hook": ROOT / "gapreel" / "cli" / "hook.py"}
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return _SCRIPT.format(lean=shlex.join(lean), **quoted)


def _core_of(path: Path) -> str | None:
    """The program that a launcher of any release runs."""
    script = _beginning(path)
    found = _EXEC.search(script) if _is_launcher(script) else None
    return next(iter(words(found[1])), None) if found else None


def _runs_this_install(path: Path) -> bool:
    return (core := _core_of(path)) is not None and core == str(target())


def _is_launcher(script: str) -> bool:
    return script.split("\n")[1:2] == ["GAPREEL_LAUNCHER=1"]


def _beginning(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return os.fsdecode(file.read(_LONGEST_SCRIPT))
    except (OSError, UnicodeDecodeError):
        return ""


def _own_script(name: str) -> Path:
    """From the installer's record, since `pip install --user` puts it far from Python."""
    from importlib import metadata

    for distribution in metadata.distributions(name="gapreel"):
        for file in distribution.files or ():
            if file.name in (name, f"{name}.exe"):
                return Path(os.path.normpath(str(file.locate())))
    raise GapreelError(
        "not_installed",
        f"This copy of Gapreel has no `{name}` script for a client to run.",
        "Install Gapreel with pip, pipx or uv, and run this again.",
    )
