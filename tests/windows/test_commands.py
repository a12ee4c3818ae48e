"""What Windows is asked to start, and how its output is read, as far as any system can tell."""

import os
import random
import shlex
import shutil
import subprocess
import sys

import pytest

from gapreel.cli.child.win32.programs import command_line
from gapreel.cli.child.win32.text import Transcoder
from gapreel.processes.shell_line import for_windows
from tests.support.components import require_program
from tests.windows.npm import write_shim

PROMPT = 'Say "hi" & echo %OS%\nand more'
FOLDERS = ["plain", "Zoë", "Jo Ann", "O'Neil & Co (x86)", "O’Neil; a,b", "$HOME `x` “y”", "#1 @[a]"]


@pytest.mark.parametrize(
    ("first_line", "runner"),
    [
        ("#!/usr/bin/env node", ["node.exe"]),
        ("#!/usr/bin/env -S node --no-warnings=DEP0040", ["node.exe", "--no-warnings=DEP0040"]),
        ("MZ", []),
    ],
)
def test_npms_shim_is_passed_over_for_what_it_would_start(tmp_path, first_line, runner):
    program = tmp_path / "Zoë B" / "node_modules" / "@a" / "agent"
    program.parent.mkdir(parents=True)
    program.write_text(first_line + "\n")
    write_shim(program, tmp_path / "Zoë B" / "agent")
    (tmp_path / "node.exe").touch()
    env = {"PATH": os.pathsep.join(map(str, (tmp_path, tmp_path / "Zoë B")))}
    started = [str(tmp_path / word) if word == "node.exe" else word for word in runner]
    assert command_line(["agent", PROMPT], env) == [*started, str(program), PROMPT]


def test_another_batch_file_gets_quoted_words_and_never_a_line_break(tmp_path):
    (tmp_path / "build.bat").write_text("@gradle %*\r\n")
    env = {"PATH": str(tmp_path)}
    line = command_line(["build", "test", "", 'a" & b', "%OS%", "c d\\"], env)
    assert line.endswith(r' test "" "a"" & b" "%%cd:~,%OS%%cd:~,%" "c d\\""')
    with pytest.raises(OSError, match="line break"):
        command_line(["build", PROMPT], env)


@pytest.mark.parametrize(
    ("text", "oem", "ansi"),
    [
        ("très déçu à Noël", "cp850", "cp1252"),
        ("voilà", "cp437", "cp1252"),
        ("Größe geändert", "cp437", "cp1252"),
        ("файл не найден", "cp866", "cp1251"),
    ],
)
def test_each_line_is_read_in_its_own_encoding(text, oem, ansi):
    printed = b"\r\n".join(text.encode(each) for each in (oem, "utf-8", ansi))
    transcoder = Transcoder(oem, ansi)
    read = transcoder.as_utf8(printed) + transcoder.as_utf8(b"")
    assert read.decode().split("\r\n") == [text] * 3


def test_utf8_is_kept_wherever_it_is_split():
    data, cuts = "é✓😀 a\n".encode() * 200, random.Random(1)
    transcoder, read, rest = Transcoder("cp437", "cp1252"), b"", data
    while rest:
        size = cuts.randint(1, 5)
        read, rest = read + transcoder.as_utf8(rest[:size]), rest[size:]
    assert read == data


@pytest.mark.skipif(sys.platform == "win32", reason="its program is a shell script")
@pytest.mark.parametrize("shell", ["bash", pytest.param("pwsh", marks=pytest.mark.long)])
def test_each_shell_reads_a_hooks_line_as_its_words(tmp_path, shell):
    if shell == "pwsh" and not shutil.which(shell):
        pytest.skip("PowerShell is missing: micromamba install -c conda-forge powershell")
    lines, wanted = [], []
    for folder in FOLDERS:
        program = tmp_path / folder / "gapreel.exe"
        program.parent.mkdir()
        program.write_text('#!/bin/sh\nprintf "%s\\n" "$0" "$@"\n')
        program.chmod(0o700)
        words = [str(program), "-P", "hook", f"GAPREEL_HOME=C:/{folder}/data", "codex", "--always"]
        assert shlex.split(for_windows(words)) == words
        lines.append(for_windows(words))
        wanted += words
    env = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env |= {"PATH": os.environ["PATH"]}
    command = [require_program(shell), "-c", "\n".join(lines)]
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == wanted, done.stderr
