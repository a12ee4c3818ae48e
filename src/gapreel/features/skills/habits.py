"""What a step does, whatever it does it to: `git tag` for `git tag -a v1.2.3`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from gapreel import shell
from gapreel.features.skills.folders import HOME
from gapreel.features.skills.steps import Step, only_looks
from gapreel.review import names_check
from gapreel_sdk.tapes.tools import WITH_SUBCOMMANDS

# How many of a program's first arguments say what it is to do.
_OTHERS_WITH_VERBS = """hg svn jj task pipx twine dnf tofu pulumi playwright alembic prisma flask
    django-admin manage.py fly flyctl vercel netlify wrangler firebase heroku pre-commit
    changeset"""
_VERBS = dict.fromkeys([*WITH_SUBCOMMANDS, *_OTHERS_WITH_VERBS.split()], 1)
_VERBS |= dict.fromkeys(["gh", "glab", "aws", "gcloud", "az"], 2)
_TAKE_A_VERB = frozenset(["run", "compose", "rollout", "pip", "mod", "stash"])
_INTERPRETER = re.compile(r"(python|node|ruby|perl|php|(ba|z)?sh|pwsh|tsx|Rscript)[\d.]*")
_VERB = re.compile(r"[A-Za-z][\w:-]{0,40}")
# Whole words, since what was left of a token would no longer be known for one.
_NUMBER = re.compile(
    r"(?<![\w-])(?=[\w-]*\d{3}|(?=[\w-]*\d)[\w-]{24}|(?=[a-f]*\d)[0-9a-f]{7,}\b)[\w-]++(\.\d+)*"
    r"|(?<!\d)\d++(\.\d+)+|(?<=#)\d+"
)
_FILE = re.compile(r"(?<![\w./~-])[\w./~-]+(\.[A-Za-z]\w{0,7})\b")
# They prepare, wait or report, and no task consists of them.
_SMALL_TALK = frozenset(
    """echo printf command sleep true false exit set export source . find fd awk jq sort
    date whoami printenv ps du df less mkdir pushd popd""".split()  # noqa: SIM905
) | {"", *shell.OWN_PROGRAMS}


class Habit(NamedTuple):
    text: str
    role: Literal["edit", "check", "work"]


@lru_cache(maxsize=4096)
def of_line(line: str) -> tuple[Habit, ...]:
    """A shell line's commands, without those that only look or are piped into."""
    pipelines = shell.parse(line).pipelines(scripts=False)
    return tuple(filter(None, (_of_command(each.commands[0]) for each in pipelines)))


@lru_cache(maxsize=8192)
def of_change(path: str) -> Habit:
    """The same task touches other files each time, but of the same type."""
    name = path.rpartition("/")[2].rpartition("\\")[2]
    stem, _, ending = name.rpartition(".")
    return Habit("Edit " + _NUMBER.sub("*", f"*.{ending}" if stem else name), "edit")


@lru_cache(maxsize=4096)
def of_label(label: str) -> Habit:
    """Of a browser step, an MCP tool or a step that its caller named."""
    return Habit(outline(HOME.sub("~", label)), "work")


def outline(text: str) -> str:
    """With a star for each file's name, version, hash and long number."""
    return _NUMBER.sub("*", _FILE.sub(r"*\1", text))


def _of_command(command: shell.Command) -> Habit | None:
    program, words = command.program, command.call.words[1:]
    if command.body:
        return None
    if program in _SMALL_TALK or program == "cat":
        written = [r for r in command.redirects if r.writes_file and r.operator[0] == ">"]
        return of_change(written[0].target.text) if written else None
    if program == "sed":
        in_place = any(word.text.startswith(("-i", "--in-place")) for word in words)
        return of_change(words[-1].text) if in_place else None
    named = [program]
    if interpreter := _INTERPRETER.fullmatch(program):
        named = [interpreter[1]]
        if words and not words[0].text.startswith("-"):
            program, words = shell.Call(words).program, words[1:]
            named.append(program)
    wanted = _VERBS.get(program, 0)
    while wanted and (words := shell.past_options(program, words).words):
        if not _VERB.fullmatch(verb := words[0].text):
            break
        wanted, words = wanted - (verb not in _TAKE_A_VERB), words[1:]
        named.append(verb)
    return _of_name(" ".join(named))


@lru_cache(maxsize=8192)
def _of_name(name: str) -> Habit | None:
    if only_looks(Step("", "shell", name)):
        return None
    return Habit(_NUMBER.sub("*", name), "check" if names_check(name) else "work")
