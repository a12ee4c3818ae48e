"""What a step does, whatever it does it to: `git tag` for `git tag -a v1.2.3`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from gapreel.features.skills import shell
from gapreel.features.skills.dead_ends import checks, only_looks
from gapreel.features.skills.folders import HOME
from gapreel.features.skills.steps import Step

# How many of a program's first arguments say what it is to do.
_VERBS = {
    program: count
    for count, programs in {
        1: """git hg svn jj npm pnpm yarn bun deno cargo go make just task rake mvn gradle gradlew
            dotnet mix swift pip pipx uv poetry pdm hatch twine gem bundle composer conda brew apt
            apt-get dnf docker podman docker-compose kubectl helm terraform tofu pulumi systemctl
            ruff playwright alembic prisma rails flask django-admin manage.py fly flyctl vercel
            netlify wrangler firebase heroku pre-commit changeset""",
        2: "gh glab aws gcloud az",
    }.items()
    for program in programs.split()
}
_TAKE_A_VERB = frozenset(["run", "compose", "rollout", "pip", "mod", "stash"])
_TAKE_A_VALUE = frozenset(["-C", "-c", "-f", "-n", "--prefix", "--filter", "--namespace"])
_INTERPRETER = re.compile(r"(python|node|ruby|perl|php|(ba|z)?sh|pwsh|tsx|Rscript)[\d.]*")
_VERB = re.compile(r"[A-Za-z][\w:-]{0,40}")
_PLAIN_LINE = re.compile(r"([^'\"\\;&|()`<\n#]*+)(?:&1 *)?(?:\|[^;&|()`\n]++)*")
# Whole words, since what was left of a token would no longer be known for one.
_NUMBER = re.compile(
    r"(?<![\w-])(?=[\w-]*\d{3}|(?=[\w-]*\d)[\w-]{24}|(?=[a-f]*\d)[0-9a-f]{7,}\b)[\w-]++(\.\d+)*"
    r"|(?<!\d)\d++(\.\d+)+|(?<=#)\d+"
)
_FILE = re.compile(r"(?<![\w./~-])[\w./~-]+(\.[A-Za-z]\w{0,7})\b")
# They prepare, wait or report, and no task consists of them.
_SMALL_TALK = frozenset(
    """echo printf sleep true false exit set export source . for done fi esac } find fd awk jq sort
    date whoami printenv ps du df less mkdir pushd popd gapreel gapreel-core""".split()  # noqa: SIM905
) | {""}


class Habit(NamedTuple):
    text: str
    role: Literal["edit", "check", "work"]


@lru_cache(maxsize=4096)
def of_line(line: str) -> tuple[Habit, ...]:
    """A shell line's commands, without those that only look or are piped into."""
    if plain := _PLAIN_LINE.fullmatch(line):  # Most are, and splitting is several times quicker.
        found = [shell.Command(plain[1].split(), [], "")]
    else:
        found = list(shell.commands(line))
    habits, is_fed = [], False
    for command in found:
        if not is_fed and (habit := _of_call(command)):
            habits.append(habit)
        is_fed = command.joint == "|"
    return tuple(habits)


def of_change(path: str) -> Habit:
    """The same task touches other files each time, but of the same type."""
    name = path.rpartition("/")[2].rpartition("\\")[2]
    stem, _, ending = name.rpartition(".")
    return _of_type(f"*.{ending}" if stem else name)


@lru_cache(maxsize=4096)
def of_label(label: str) -> Habit:
    """Of a browser step, an MCP tool or a step that its caller named."""
    return Habit(outline(HOME.sub("~", label)), "work")


def outline(text: str) -> str:
    """With a star for each file's name, version, hash and long number."""
    return _NUMBER.sub("*", _FILE.sub(r"*\1", text))


def _of_call(command: shell.Command) -> Habit | None:
    program, *arguments = command.call
    if program.startswith("gapreel") and "run" in arguments and "--" in arguments:
        return _of_call(shell.Command(arguments[arguments.index("--") + 1 :], [], ""))
    if program in _SMALL_TALK or program == "cat":
        written = _written(arguments)
        return of_change(written) if written else None
    if program == "sed":
        in_place = any(word.startswith(("-i", "--in-place")) for word in arguments)
        return of_change(arguments[-1]) if in_place else None
    named = [program]
    if interpreter := _INTERPRETER.fullmatch(program):
        named = [interpreter[1]]
        if arguments and not arguments[0].startswith(("-", "<", ">")):
            program = arguments.pop(0).rpartition("/")[2]
            named.append(program)
    wanted, skip = _VERBS.get(program, 0), False
    for word in arguments if wanted else ():
        if skip or word.startswith("-"):
            skip = word in _TAKE_A_VALUE
        elif wanted and _VERB.fullmatch(word):
            wanted -= word not in _TAKE_A_VERB
            named.append(word)
        else:
            break
    return _of_name(" ".join(named))


def _written(arguments: list[str]) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if word.startswith(">") and not word.startswith(">&"):
            path = word.lstrip(">") or following
            return None if path.startswith("/dev/") else path
    return None


@lru_cache(maxsize=4096)
def _of_type(name: str) -> Habit:
    return Habit(f"Edit {_NUMBER.sub('*', name)}", "edit")


@lru_cache(maxsize=8192)
def _of_name(name: str) -> Habit | None:
    step = Step("", "shell", name)
    if only_looks(step):
        return None
    return Habit(_NUMBER.sub("*", name), "check" if checks(step) else "work")
