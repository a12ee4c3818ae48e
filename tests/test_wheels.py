"""Gapreel installs from wheels alone on the oldest of each system that the docs name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OLDEST = {
    "macOS 14, Apple silicon": ("aarch64-apple-darwin", "14.0"),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0"),
    "Windows 10, x64": ("x86_64-pc-windows-msvc", ""),
    "glibc 2.28, x64": ("x86_64-manylinux_2_28", ""),
    "glibc 2.28, Arm": ("aarch64-manylinux_2_28", ""),
}
WHEELS = ("--only-binary", ":all:")
PINNED = ("--constraints", ".ci/constraints.txt")


def resolve(platform, macos, *options):
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--no-header", "--no-annotate", "--no-python-downloads", "--python-version", "3.11"]
    return subprocess.run(
        [*command, "--python-platform", platform, *options],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("system", OLDEST)
def test_the_tested_versions_have_wheels(system):
    done = resolve(*OLDEST[system], *WHEELS, *PINNED)
    assert done.returncode == 0, done.stderr
    assert ("screencapturekit" in done.stdout) == system.startswith("macOS")
    assert ("pywinpty" in done.stdout) == system.startswith("Windows")
    assert system in (ROOT / "docs/reference/platforms.md").read_text(encoding="utf-8")


def test_a_system_that_lacks_a_wheel_is_noticed():
    done = resolve("aarch64-apple-darwin", "13.0", *WHEELS, *PINNED)
    assert done.returncode != 0
    assert "`av`" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("system", OLDEST)
def test_the_newest_versions_have_wheels(system):
    """pip takes the newest version that is allowed, even if it then has to compile it."""
    newest, with_wheels = resolve(*OLDEST[system]), resolve(*OLDEST[system], *WHEELS)
    assert newest.returncode == 0, newest.stderr
    assert newest.stdout == with_wheels.stdout
