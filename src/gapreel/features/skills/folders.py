"""Taking a machine's folders out of what a run did, so that it can be done on another."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from gapreel import shell
from gapreel.features.evidence import Places
from gapreel.harnesses.base.tails import file_tail
from gapreel.recording.folder import Folder
from gapreel.timeline.events import Header

# Somebody's home folder, whichever machine the text is from; but not a site's /home/feed.
HOME = re.compile(
    r"(?:(?<![\w.~}-])|(?<=\\[nrt])|(?<=\s-[A-Za-z]))"
    r"(?<!href=.)(?<!url: )(?<!url_pattern: )(?<!GET )(?<!POST )"
    r"(?:(?:/mnt/[a-z]|/var|[A-Za-z]:)?/(?:home|Users)/(?!linuxbrew/|Shared/)[\w.@-]{0,64}\w"
    r"|/root(?![\w.-])|(?<=/)-(?:Users|home)-[\w.-]+"  # Claude Code's name for a project.
    r"|[A-Za-z]:\\{1,2}Users\\{1,2}(?:[\w .@-]{1,64}(?=\\)|[\w.@-]{0,64}\w))"
)
_END = r"(?![\w-]|\.\w)"
_NEEDLESS_CD = re.compile(r"""cd (\.|"\."|'\.')/? *(&&|;)\s*""")
# In the words of bash, zsh and dash.
_CD_REFUSED = re.compile(
    r"\bcd: (.{1,1000}): (?:No such file|Not a directory|Permission denied)"
    r"|\bcd:(?:\d+:)? (?:(?:no such file or|not a) directory:|permission denied:|can't cd to) (.+)"
)
# Agents keep their work trees in the project, and delete them when the work is done.
_KEPT_WORK_TREE = re.compile(r"(.*?/[^/]+)/\.(?:\w+/)?worktrees/([^/]+)")
_WORK_TREE_LINK = re.compile(r"gitdir: (.+?)(?:/\.bare|/?\.git)?/worktrees/[^/]+")


class Folders:
    """Paths become relative to the folder that the run began in, and home folders become `~`."""

    def __init__(self, folder: Folder, header: Header, *, keeps_cd: bool) -> None:
        """With `keeps_cd`, each command began where the last one ended, as in Claude Code."""
        self._places = Places(folder, header)
        self._keeps_cd = keeps_cd
        self._here = self._start = header.cwd or "/"
        start = PurePath(self._start)
        roots = (each for each in (start, *start.parents) if each.name == header.project)
        self._root, self.project = next(roots, start), header.project
        if kept := _KEPT_WORK_TREE.match(self._start):
            self._root, owner = PurePath(kept[0]), PurePath(kept[1]).name
            self.project = owner if header.project in (start.name, kept[2]) else header.project
        elif self._root.name == header.project and not header.from_file:
            self.project = _owner_of(Path(self._root)) or header.project
        self.within = os.path.relpath(start, self._root) * (start != self._root)
        # A folder such as /app could as well be a URL's path, and a home folder is no project.
        is_telling = len(self._root.parts) > 2 and not HOME.fullmatch(str(self._root))
        inner = f"(?:/{re.escape(str(start.relative_to(self._root)))})?"
        known = rf"(?<![\w./-]){re.escape(str(self._root))}{inner}{_END}"
        self._known = re.compile(known if is_telling else "(?!)")

    def text(self, text: str, seen_from: str = "") -> str:
        if "/" not in text and "\\" not in text:
            return text
        text = self._known.sub(lambda at: os.path.relpath(at[0], seen_from or self._start), text)
        return HOME.sub("~", self._places.out_of_value(text))

    def path(self, path: str) -> str:
        return self.text(
            path.removeprefix(self._start + "/") if self._root.name else path
        ).removeprefix("./")

    def command(self, line: str, workdir: str, output: str, *, ran: bool) -> str:
        """As it has to be typed in the run's own folder. Commands are given in their order."""
        is_anchored = re.match(r"cd [\"']?/", line)
        began = here = self._start if is_anchored else os.path.normpath(Path(self._here, workdir))
        text, at = "", 0
        for target in _moves(line, shell.parse(line).statements) if "cd " in line else ():
            if _is_refused(target.text, output):
                break
            text, at = text + self.text(line[at : target.end], here), target.end
            if not re.search(r"^[~-]|[$`]", target.text):
                here = os.path.normpath(PurePath(here, target.text))
        text = (text + self.text(line[at:], here)).strip()
        if self._keeps_cd and ran:  # It goes back by itself from outside the project.
            self._here = here if PurePath(here).is_relative_to(self._start) else self._start
        if "~" not in line:  # A shell leaves a quoted tilde as it is.
            text = text.replace('"~', '"$HOME').replace("'~", '"$HOME"\'')
        if needless := _NEEDLESS_CD.match(text):
            text = text[needless.end() :]
        if began == self._start:
            return text
        place = shlex.quote(self.path(began)).replace("'~/", "~/'", 1)
        return f"cd {place} && {text}"


def stopped_at_cd(line: str, output: str) -> bool:
    """As in `cd web && npm test | tail`, a line can end well though its `cd` failed."""
    pipelines = shell.parse(line).pipelines() if "cd " in line else ()
    guards = (each.commands[0] for each in pipelines if each.joint == "&&")
    targets = (word for each in guards if each.program == "cd" for word in each.arguments)
    return any(_is_refused(target, output) for target in targets)


def _is_refused(target: str, output: str) -> bool:
    return any(target in (x.strip() for x in said) for said in _CD_REFUSED.findall(output))


def _owner_of(root: Path) -> str:
    """The name of the repository, if `root` is a work tree that is linked to one."""
    link = _WORK_TREE_LINK.fullmatch(os.fsdecode(file_tail(str(root / ".git"), 4096)).strip())
    return PurePath(os.path.normpath(root / link[1])).name if link else ""


def _moves(line: str, statements: Sequence[shell.Statement]) -> Iterator[shell.Word]:
    """Where each `cd` goes. One in a subshell moves only that subshell."""
    for pipeline in (each for statement in statements for each in statement.pipelines):
        command = pipeline.commands[0]
        if command.program == "cd" and len(command.arguments) == 1:
            yield command.call.words[1]
        elif line[command.start] != "(":
            yield from _moves(line, command.body)
