"""Real components that tests need. A missing one skips the test, or fails it when CI=true."""

import os
import shutil
import subprocess
import sys

import pytest

DEBIAN_PACKAGES = {
    "Xvfb": "xvfb",
    "ffprobe": "ffmpeg",
    "tesseract": "tesseract-ocr",
    "xrandr": "x11-xserver-utils",
    "xsetroot": "x11-xserver-utils",
    "xprop": "x11-utils",
    "xwininfo": "x11-utils",
    "Xwayland": "xwayland",
    "ip": "iproute2",
    "unshare": "util-linux",
}


def require(found, what, install):
    if found:
        return
    reason = f"{what} is missing: {install}"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require_program(name):
    """The program's path."""
    path = shutil.which(name)
    require(path, name, f"apt-get install {DEBIAN_PACKAGES.get(name, name)}")
    return path


def uv(*words, **options):
    """Installs in a fraction of pip's time, since it links files and compiles nothing."""
    command = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *words]
    subprocess.run(command, check=True, **options)


def from_conda_forge(requirement, prefix, program):
    if not shutil.which("micromamba"):
        sys.exit(
            "micromamba is missing. Install it and run this again, "
            f"or put {program} in {prefix / 'bin'}."
        )
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
    subprocess.run([*create, "--override-channels", "-c", "conda-forge", requirement], check=True)
