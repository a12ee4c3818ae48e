"""Finding a program on Windows, and starting it with its arguments as they are.

Windows gives a batch file's arguments to cmd, which would act on a prompt's `&`, `%NAME%` and
quotes, and drop all but its first line.
"""

import errno
import os
import re
from collections.abc import Mapping, Sequence

# pathlib is slow to import.
# ruff: noqa: PTH100, PTH113, PTH118, PTH120, PTH122, PTH123

_LONGEST_SHIM = 4096
_NPM_SHIM = re.compile(
    r'CALL :find_dp0\s+(?:IF EXIST "[^\n]+\n[^\n]+\n\) ELSE \(\s+SET "_prog=(?P<runner>[\w.-]+)"'
    r'[^)]+\)\s+endLocal [^\n]*"%_prog%" (?P<options>[\w =.-]*))?'
    r'"%dp0%\\(?P<target>[^"%]+)" +%\*\s*\Z'
)
_PLAIN_WORD = re.compile(r"[\w#$*+./:?@\\-]+")


def command_line(argv: Sequence[str], env: Mapping[str, str]) -> list[str] | str:
    """Words for `Popen` to quote, or a line that is quoted already."""
    program = _find(argv[0], env)
    words = [*(_behind_shim(program, env) or [program]), *argv[1:]]
    if not _is_batch(words[0]):
        return words
    if any("\n" in word or "\r" in word for word in words):
        raise OSError(
            errno.EINVAL,
            "a batch file cannot be given an argument with a line break; pipe the text in instead",
        )
    cmd = os.path.join(env.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    return f'"{cmd}" /d /e:on /v:off /s /c "{" ".join(map(_for_cmd, words))}"'


def _find(name: str, env: Mapping[str, str]) -> str:
    """`shutil.which` would take the shell script that npm puts beside each shim."""
    endings = env.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    startable = [each for each in endings if each in (".com", ".exe", ".bat", ".cmd")]
    names = [name] * bool(os.path.splitext(name)[1]) + [name + each for each in startable]
    folders = [] if os.path.dirname(name) else env.get("PATH", "").split(os.pathsep)
    for folder in [*filter(None, folders), os.curdir]:
        for each in names:
            if os.path.isfile(path := os.path.join(folder.strip('"'), each)):
                return os.path.abspath(path)
    if os.name == "nt":
        raise FileNotFoundError(errno.ENOENT, name)
    return name  # Tests run this elsewhere, where programs have no ending.


def _is_batch(program: str) -> bool:
    return program.rstrip(". ").lower().endswith((".bat", ".cmd"))


def _behind_shim(program: str, env: Mapping[str, str]) -> list[str] | None:
    """What a shim that npm wrote would start."""
    if not _is_batch(program):
        return None
    with open(program, encoding="utf-8", errors="replace") as file:
        if not (shim := _NPM_SHIM.search(file.read(_LONGEST_SHIM))):
            return None
    folder = os.path.dirname(program)
    target = os.path.normpath(os.path.join(folder, *shim["target"].split("\\")))
    if not shim["runner"]:
        return [target]
    beside = os.path.join(folder, f"{shim['runner']}.exe")
    runner = beside if os.path.isfile(beside) else _find(shim["runner"], env)
    return [runner, *shim["options"].split(), target]


def _for_cmd(word: str) -> str:
    """Within quotes cmd acts only on `%`, so each is followed by an expansion that is empty."""
    if _PLAIN_WORD.fullmatch(word):
        return word
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    return '"' + word.replace('"', '""').replace("%", "%%cd:~,%") + '"'
