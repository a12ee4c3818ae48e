"""What a call does to files, as far as its own words tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gapreel.review.flow import Placed, flow, joined
from gapreel.shell import OWN_PROGRAMS, Command, only_looks, past_options
from gapreel.timeline.tool_call import ToolCall
from gapreel_sdk.tapes.tools import LOOKING

LOOKING_KINDS = ("read", "search", "fetch", "plan")
_LOOKING_TOOL = re.compile(r"(?:^|[_-])(?:get|list|read|search|find|query|fetch|view|show)", re.I)
# fmt: off
_TELLING = frozenset({
    "echo", "printf", "true", "false", ":", "test", "[", "[[", "sort", "uniq", "tr", "cut", "jq",
    "less", "more", "column", "basename", "dirname", "realpath", "date", "whoami", "uname", "id",
    "ps", "pgrep", "lsof", "ss", "du", "df", "cmp", "egrep", "fgrep", "fd", "type", "command",
    "printenv", "env", "sleep", "set", "export", "pushd", "popd", "xxd", "od", "sha256sum",
    "md5sum", "awk", "sed", "tee", "git grep", "git blame", "git ls-files", "git rev-parse",
    "git check-ignore", "gapreel rec", "gapreel review", "gapreel status", "gapreel doctor",
})
_LEAVING_FILES = frozenset({
    "kill", "pkill", "killall", "wait", "jobs", "exit", "unset", "source", ".", "mkdir", "gh",
    "curl", "open", "git add", "git commit", "git push", "git fetch", "git branch", "git tag",
    "git remote", "git config", "git init", "gapreel browser", "gapreel shot",
})
# fmt: on
_LOOK = rf"(?:{'|'.join(LOOKING - {'sed', 'find'})})(?: [\w./:,=@-]++)*+"
_PLAIN_LOOK = re.compile(rf"{_LOOK}(?: \| {_LOOK})*+")
"""Most of an agent's commands are such, and this spares parsing them."""
_FORMATTER = re.compile(
    r"(?:black|isort|prettier|gofmt|goimports|rustfmt|\S+ (?:run )?(?:format|fmt))(?: |$)"
)
_WRITING_OPTIONS = {
    "sed": re.compile(r"-[a-zA-Z]*i|--in-place"),
    "perl": re.compile(r"-[a-z0]*i"),
    "awk": re.compile(r"inplace|.*(?:system|>)", re.DOTALL),
    "sort": re.compile(r"-o|--output"),
    "curl": re.compile(r"-[a-zA-Z]*[oO]|--output|--remote-name"),
    "gh": re.compile(r"checkout|merge|clone|download|sync"),
}


class Write(NamedTuple):
    path: str | None
    """None if it may have written anything. It may be a folder, or have a wildcard."""
    removes: bool = False
    text: str | None = None
    """All that the file holds afterwards, if that is known."""
    keeps_rest: bool = False
    """`text` was added to what it held."""
    moved_from: str | None = None
    only_formats: bool = False

    def under(self, folder: str) -> Write:
        path, old = (each and joined(folder, each) for each in (self.path, self.moved_from))
        return Write(path, self.removes, self.text, self.keeps_rest, old, self.only_formats)


def is_aside(call: ToolCall) -> bool:
    """Whether it only looks or takes notes, so that its failing fails nothing."""
    if call.kind == "shell":
        if _PLAIN_LOOK.fullmatch(call.command):
            return True
        commands = flow(call.command)
        return bool(commands) and all(_only_tells(each.command) for each in commands)
    return call.kind in LOOKING_KINDS or call.is_bookkeeping


def of_tool(call: ToolCall) -> Iterator[Write]:
    """Of any call but a shell's."""
    for change in call.changes:
        yield Write(change.path or None, change.kind == "delete", change.content)
    is_known = call.changes or call.is_own or call.kind == "browser" or is_aside(call)
    name = call.server_and_tool[1] if call.kind == "mcp" else ""
    if not (is_known or _LOOKING_TOOL.search(name) or name.startswith("browser_")):
        yield Write(None)


def of_command(placed: Placed) -> Iterator[Write]:
    return (write.under(placed.folder) for write in _written(placed.command))


def redirected(command: Command) -> Iterator[Write]:
    """The files that take its output."""
    if not command.redirects and command.program != "tee":
        return
    text = next((each.document for each in command.redirects if each.document is not None), None)
    if command.program in ("echo", "printf"):
        words = (word for word in command.arguments if word not in ("-e", "-n", "%s\\n"))
        text = ("\n" if command.program == "printf" else " ").join(words).replace("\\n", "\n")
    elif command.program not in ("cat", "tee") or (command.program == "cat" and command.arguments):
        text = None
    for each in command.redirects:
        if each.writes_file:
            yield Write(each.target.text, text=text, keeps_rest=">>" in each.operator)
    if command.program == "tee":
        appends = "-a" in command.arguments
        files = (path for path in _operands(command) if not path.startswith("/dev/"))
        yield from (Write(path, text=text, keeps_rest=appends) for path in files)


def _written(command: Command) -> Iterator[Write]:
    yield from redirected(command)
    name, operands = _name(command), _operands(command)
    if name in ("git rm", "git mv"):
        name, operands = name[4:], operands[1:]
    if any(call.program == "xargs" for call in command.calls):
        operands = []
    if name in ("rm", "unlink", "rmdir") and operands:
        yield from (Write(path, removes=True) for path in operands)
    elif name in ("cp", "mv", "ln") and len(operands) > 1:
        yield from (Write(path, removes=True) for path in operands[:-1] if name == "mv")
        is_renamed = name == "mv" and len(operands) == 2 and "." in operands[1].rpartition("/")[2]
        yield Write(operands[-1], moved_from=operands[0] if is_renamed else None)
    elif name == "touch" and operands:
        yield from map(Write, operands)
    elif name in ("sed", "perl") and _has_writing_option(command) and len(operands) > 1:
        scripts = max(1, command.arguments.count("-e"))
        yield from map(Write, operands[scripts:])
    elif not _leaves_files(command._replace(redirects=())):
        yield Write(None, only_formats=bool(_FORMATTER.match(" ".join(command.call.texts[:3]))))


def _name(command: Command) -> str:
    if command.program == "git":
        return f"git {past_options('git', command.call.words[1:]).program}"
    if command.program in OWN_PROGRAMS:
        return f"gapreel {past_options('gapreel', command.call.words[1:]).program}"
    return command.program


def _operands(command: Command) -> list[str]:
    return [word for word in command.arguments if word and not word.startswith("-")]


def _has_writing_option(command: Command) -> bool:
    option = _WRITING_OPTIONS.get(command.program)
    return bool(option and any(map(option.match, command.arguments)))


def _only_tells(command: Command) -> bool:
    if only_looks(command) or command.body:
        return not any(redirected(command))
    tells = _name(command) in _TELLING or command.arguments in (["--version"], ["--help"])
    return tells and not (_has_writing_option(command) or any(redirected(command)))


def _leaves_files(command: Command) -> bool:
    name, words = _name(command), command.arguments
    if name in ("git checkout", "git switch"):
        return words[1:2] in (["-b"], ["-c"]) and len(words) == 3
    is_listed = name in _LEAVING_FILES and not _has_writing_option(command)
    return is_listed or name == "tee" or not command.calls or _only_tells(command)
