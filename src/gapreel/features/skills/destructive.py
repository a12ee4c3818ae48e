"""Commands that destroy work or data, wherever in a line they stand. It is a list, not a proof."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gapreel import shell

# Any few arguments, so that every rule takes time linear in the line.
_ANY = r"(?: [^ ;|]++){0,12}?"
_GIT = r"git(?: -[Cc] \S++| --\S++){0,4}"
_RULES = {
    "a forced or deleting git push": [
        rf"{_GIT} push{_ANY} (?:--force\S*|-[a-z]*[fd][a-z]*|--delete|--mirror|[+:]\S+)"
    ],
    "discarding work in git": [
        rf"{_GIT} reset{_ANY} --hard",
        rf"{_GIT} clean{_ANY} (?:-[a-zA-Z]*f[a-zA-Z]*|--force)",
        rf"{_GIT} (?:checkout|restore)(?! --staged){_ANY} \.",
        rf"{_GIT} (?:checkout (?:-f|--force)|branch{_ANY} -D|stash clear)",
    ],
    "a recursive delete": [
        rf"find(?!{_ANY} -i?name ){_ANY} -delete",
        rf"(?i:remove-item{_ANY} -recurse|(?:rd|rmdir|del){_ANY} /s)",
        r"(?:shutil\.)?rmtree ; (?:/\w*|~)/?",
    ],
    "overwriting a disk or a file": [
        rf"mkfs(?:\.\w+)?|wipefs|shred{_ANY} [-/~]\S*",
        rf"dd{_ANY} of=/dev/(?!null|std)\S+|> /dev/(?:[shv]d|nvme|disk|mmcblk)\S*",
    ],
    "changing permissions throughout": [
        rf"ch(?:mod|own|grp){_ANY} (?:-R|--recursive){_ANY} (?:0?777|/\w*/?|~/?|\$HOME/?)"
    ],
    "dropping a database's data": [
        r"(?i:drop (?:database|schema|table)|truncate table|flushall|dropdb)",
        r"DELETE FROM \S+(?= ;|$)|delete from \S+(?= ;)",
    ],
    "running a download": [
        rf"(?:curl|wget){_ANY} \| (?:sudo{_ANY} )?(?:ba|z|da)?sh",
        r"(?:ba|z)?sh (?:-c \$|<) ; (?:curl|wget)",
    ],
    "stopping the machine": [
        r"(?:sudo|systemctl) (?:shutdown|reboot|poweroff|halt)|shutdown (?:-[hrP]|now)",
        r"kill -(?:9|KILL) -1|: ; ; \{ ?: \| :",
    ],
    "tearing down infrastructure": [
        rf"(?:terraform|tofu|pulumi) destroy|kubectl{_ANY} delete|gh repo delete|crontab -r",
        rf"docker (?:system|volume) (?:prune|rm)|aws s3 (?:rb|rm{_ANY} --recursive)",
    ],
}
_PATTERNS = {
    what: re.compile(rf"(?<![\w.-])(?:{'|'.join(rules)})(?=[.:]?(?: |$))")
    for what, rules in _RULES.items()
}
_RM = re.compile(r"(?<![\w.-])(?<!git )(?<!docker )(?<!s3 )rm((?: [^ ;|>]++)++)")
_RECURSIVE = re.compile(r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive")
# What a build makes again.
_DISPOSABLE = re.compile(
    r"/tmp/[\w.-]+(?:/[\w.*-]+)*/?|(?:[\w.-]+/)*(?:build|dist|out|target|node_modules|coverage"
    r"|htmlcov|__pycache__|\.?venv|\.?tmp|\.next|\.tox|\.\w*cache|[\w*.-]+\.egg-info)(?:/[\w.*-]*)*"
)
_BEYOND = re.compile(r"/(?!tmp/)|~|\$\{?HOME|\.\./|(?:\./)?\*$")


def destructive(line: str) -> Iterator[str]:
    """The line may be prose or code of any language, so it is searched both as text and as the
    commands that a shell would run."""
    pipelines = shell.parse(line).pipelines()
    run = (" | ".join(" ".join(each.call.texts) for each in p.commands) for p in pipelines)
    line = _evened(";".join([line, *run]))
    yield from (what for what, pattern in _PATTERNS.items() if pattern.search(line))
    for found in _RM.finditer(line):
        words = found[1].partition(" #")[0].split()
        targets = [word for word in words if not word.startswith("-")]
        if any(map(_RECURSIVE.fullmatch, words)):
            if not (targets and all(map(_is_disposable, targets))):
                yield "a recursive delete"
        elif any(map(_BEYOND.match, targets)):
            yield "a delete beyond the project's own files"


def _evened(line: str) -> str:
    """Words between single spaces, with ` ; ` wherever a command ends.

    Quotes are dropped, so that a command inside a string or a list is seen too.
    """
    line = re.sub(r"\\n|&&|\|\||[;&()`]", " ; ", line)
    line = re.sub(r"\||(?<!\d)\d?>+", lambda sign: f" {sign[0][-1]} ", line)
    return " ".join(re.sub(r"[,\[\]]", " ", re.sub(r"""["'\\]""", "", line)).split())


def _is_disposable(path: str) -> bool:
    return len(path) < 300 and ".." not in path and bool(_DISPOSABLE.fullmatch(path))
