"""The programs that run another command, and where that command begins."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from gapreel.shell.model import Call, Word

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=")
OWN_PROGRAMS = ("gapreel", "gapreel-core")
_PYTHON = re.compile(r"python[0-9.]*")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")

# fmt: off
_WRAPPERS = frozenset({
    "sudo", "doas", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs",
    "stdbuf", "setsid", "xvfb-run", "npx", "bunx", "uvx", "npm exec", "pnpm exec", "pnpm dlx",
    "bundle exec", "uv run", "poetry run", "pipenv run", "pdm run", "hatch run",
})
_CONTAINERS = frozenset({
    "docker exec", "docker run", "podman exec", "podman run", "docker-compose exec",
    "docker-compose run", "docker compose exec", "docker compose run", "docker container exec",
})
_UV = (
    "--with --with-editable --with-requirements --from --project --directory -p --python --extra "
    "--group --only-group --package --env-file --index",
    "-q --quiet -m --frozen --locked --no-sync --no-project --isolated --offline --active "
    "--all-extras --all-groups --dev --no-dev",
)
_DOCKER = (
    "-H --host --context -e --env --env-file -u --user -w --workdir -v --volume -p --publish -f "
    "--file --name --network --entrypoint --platform --mount --profile --project-name",
    "-i -t -d -T --rm --interactive --tty --privileged",
)
_OPTIONS = {  # Those that take a value, and those that do not.
    "git": ("-C -c --git-dir --work-tree", "-P --no-pager --bare --no-optional-locks"),
    "make": ("-C -f -j", "-s -k -B"),
    "npm": ("--prefix -w --workspace", "-s --silent -g"),
    "pnpm": ("-C --dir -F --filter", "-r -s --silent -w"),
    "yarn": ("--cwd", "-s --silent"),
    "uv": _UV, "uvx": _UV,
    "kubectl": ("-n --namespace --context --kubeconfig -f -c", ""),
    "docker": _DOCKER, "podman": _DOCKER, "docker-compose": _DOCKER,
    "aws": ("--profile --region", ""),
    "sudo": ("-u -g --user", "-E -H -n -i -S"),
    "doas": ("-u", "-n"),
    "env": ("-u -C", "-i"),
    "nice": ("-n", ""),
    "time": ("-f -o", "-p -v"),
    "timeout": ("-k -s --kill-after --signal", "--foreground --preserve-status"),
    "xargs": ("-n -I -P -L -d -s", "-0 -r -t"),
    "stdbuf": ("-i -o -e", ""),
    "setsid": ("", "-f -w"),
    "xvfb-run": ("-n -s", "-a"),
    "npx": ("-p --package", "-y --yes --no-install"),
    "ssh": ("-b -c -D -E -F -i -J -L -l -o -p -R -S -W", "-A -C -f -n -q -T -t -v"),
    "python": ("-W -X", "-u -B -I -O -E -s -S"),
    "bash": ("-o -O --rcfile", ""),
}
# fmt: on
_OFTEN_VALUED = ("-C", "-c", "-f", "-n", "--prefix", "--filter", "--namespace")
"""The guess for a program that is not listed."""


class Script(NamedTuple):
    words: Sequence[Word] = ()
    is_text: bool = True
    """A shell reads the words again. Otherwise they are a program and its arguments."""
    is_remote: bool = False


def past_options(program: str, words: Sequence[Word]) -> Call:
    """What follows the options of `program` that the words begin with."""
    at, is_guess = 0, False
    while at < len(words) and (word := words[at].text).startswith("-"):
        valued, bare = (each.split() for each in _OPTIONS.get(program, ("", "")))
        # Of letters that are run together, as in `-euo pipefail`, the last may take a value.
        is_run = word[1:].isalpha() and word[:2] not in valued and f"-{word[-1]}" in valued
        is_likely = program not in _OPTIONS and word in _OFTEN_VALUED
        at += 2 if word in valued or is_run or is_likely else 1
        if word == "--":
            return Call(tuple(words[at:]))
        is_known = word in valued or word in bare or "=" in word or word[:2] in valued
        is_guess |= not is_known
    return Call(tuple(words[at:]), is_guess)


def wrapped(call: Call) -> Call:
    """What a wrapper runs, with any assignments before it. It has no words if there is none."""
    program, arguments = call.program, call.arguments
    if _PYTHON.fullmatch(program) and "-m" in arguments:
        at = arguments.index("-m") + 1
        is_first = not past_options("python", call.words[1:at]).words
        return Call(call.words[at + 1 :] * is_first, call.is_guess)
    if program in OWN_PROGRAMS and "run" in takewhile("--".__ne__, arguments):
        return Call(_after_dashes(call), call.is_guess)
    if program == "command" and arguments[:1] in (["-v"], ["-V"]):
        return Call()
    rest = _past_name(call, _WRAPPERS)
    return rest._replace(words=rest.words[1:]) if program == "timeout" else rest


def script(call: Call) -> Script | None:
    """What it has a shell run. It has no words if that shell reads its standard input."""
    program, words = call.program, call.words[1:]
    if program in _SHELLS:
        rest = past_options("bash", words).words
        options = call.arguments[: len(words) - len(rest)]
        if any(re.fullmatch(r"-[a-z]*c[a-z]*", option) for option in options):
            return Script(rest[:1])
        return None if rest else Script()
    if program == "su" and "-c" in call.arguments:
        return Script(words[call.arguments.index("-c") + 1 :][:1])
    if program == "eval":
        return Script(words)
    if program == "ssh":
        rest = past_options(program, past_options(program, words).words[1:]).words
        return Script(rest, is_remote=True)
    if program in ("kubectl", "oc") and "exec" in call.arguments:
        return Script(_after_dashes(call), is_text=False, is_remote=True)
    if rest := _past_name(call, _CONTAINERS).words[1:]:
        return Script(rest, is_text=False, is_remote=True)
    return None


def _past_name(call: Call, names: frozenset[str]) -> Call:
    """What follows a name such as `uv run` and the options among and after its words."""
    name, rest = call.program, call
    while rest.words and name in _beginnings(names):
        following = past_options(call.program, rest.words[1:])
        rest = Call(following.words, rest.is_guess or following.is_guess)
        if name in names:
            return rest
        name += f" {rest.program}"
    return Call()


@cache
def _beginnings(names: frozenset[str]) -> set[str]:
    return {name.rsplit(" ", cut)[0] for name in names for cut in range(3)}


def _after_dashes(call: Call) -> tuple[Word, ...]:
    return call.words[call.arguments.index("--") + 2 :] if "--" in call.arguments else ()
