"""The programs that a shell line runs, which is all that a tape keeps of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from gapreel.features.tapes.shell import simple_commands
from gapreel.features.wrappers import WRAPPERS
from gapreel_sdk.tapes.tools import NAME, SCRIPT_RUNNERS, SUBCOMMAND, WITH_SUBCOMMANDS

_KEYWORDS = ("if", "then", "elif", "else", "do", "while", "until", "!", "{", "time")
_NO_COMMANDS = ("for", "select", "case", "function", "fi", "done", "esac")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_DURATION = re.compile(r"[0-9.]+[smhd]?")
_HOME = re.compile(r"(?:^|/)(?:home|Users)/[^/]*$|^/root$")
_SHELLS = ("sh", "bash", "zsh", "dash")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[0-9.]*|node|ruby|perl|source|\.")
_SCRIPT = re.compile(r".+\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)")
# fmt: off
_OPTIONS = {  # Those that take a value, and those that do not.
    "git": ("-C -c --git-dir --work-tree", "-P --no-pager --bare --no-optional-locks"),
    "make": ("-C -f -j", "-s -k -B"),
    "npm": ("--prefix -w --workspace", "-s --silent -g"),
    "pnpm": ("-C --dir -F --filter", "-r -s --silent -w"),
    "yarn": ("--cwd", "-s --silent"),
    "uv": ("--with --project --directory -p --python --extra --group", "-q --frozen --locked"),
    "kubectl": ("-n --namespace --context --kubeconfig", ""),
    "docker": ("-H --host --context", ""),
    "aws": ("--profile --region", ""),
    "sudo": ("-u -g", "-E -H -n -i"),
    "doas": ("-u", "-n"),
    "env": ("-u -C", "-i"),
    "nice": ("-n", ""),
    "timeout": ("-k -s", "--foreground --preserve-status"),
    "xargs": ("-n -I -P -L -d", "-0 -r -t"),
    "npx": ("-p --package", "-y --yes --no-install"),
}
# fmt: on
_DEEPEST = 8


def programs(line: str, depth: int = 0) -> list[str]:
    """Such as `git push`, or `sudo` and then `rm`. When in doubt, a word is left out."""
    found = (name for words in simple_commands(line) for name in _names(words, depth))
    return [name for name, _ in groupby(found)]


def _names(words: list[str], depth: int) -> Iterator[str]:
    start = next((n for n, w in enumerate(words) if not _is_preamble(w)), None)
    if start is None or words[start] in _NO_COMMANDS or depth > _DEEPEST:
        return
    program, rest = _file_name(words[start]), words[start + 1 :]
    name = program
    if program in WITH_SUBCOMMANDS:
        name, rest = _with_subcommand(name, _past_options(program, rest))
        if name in SCRIPT_RUNNERS:
            name, rest = _with_subcommand(name, _past_options(program, rest))
    if name:
        yield name
    if name == "gapreel run" and "--" in rest:
        yield from _names(rest[rest.index("--") + 1 :], depth + 1)
    elif name in WRAPPERS:
        rest = _past_options(program, rest)
        yield from _names(rest[bool(rest and _DURATION.fullmatch(rest[0])) :], depth + 1)
    elif _INTERPRETER.fullmatch(program or words[start]):
        yield from _interpreted(program, rest, depth)


def _is_preamble(word: str) -> bool:
    return word in _KEYWORDS or bool(_ASSIGNMENT.match(word))


def _file_name(word: str) -> str:
    name = word.rpartition("/")[2]
    is_name = NAME.fullmatch(name) and not _HOME.search(word) and "://" not in word
    return name if is_name else ""


def _with_subcommand(name: str, rest: list[str]) -> tuple[str, list[str]]:
    return (f"{name} {rest[0]}", rest[1:]) if rest and SUBCOMMAND.fullmatch(rest[0]) else (name, [])


def _past_options(program: str, words: list[str]) -> list[str]:
    """After an option that is not known, the next word might be its value."""
    valued, bare = (each.split() for each in _OPTIONS.get(program, ("", "")))
    at = 0
    while at < len(words) and (word := words[at]).startswith("-"):
        if word in valued:
            at += 2
        elif word in (*bare, "--") or "=" in word or word[:2] in valued:
            at += 1
        else:
            return []
    return words[at:]


def _interpreted(program: str, words: list[str], depth: int) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if program in _SHELLS and re.fullmatch(r"-[a-z]*c", word):
            yield from programs(following, depth + 1)
        elif program.startswith("python") and word == "-m":
            yield from _names(words[words.index(word) + 1 :], depth + 1)
        elif word.startswith("-") and word not in ("-", "-c"):
            continue
        elif _SCRIPT.fullmatch(name := _file_name(word)):
            yield name
        return
