"""Gapreel on Windows' Python, under Wine. `python -m tests.support.wine` installs them."""

import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.components import require, uv
from tests.support.install import CACHE, PATIENCE_S

ROOT = Path(__file__).parents[2]
PREFIX = CACHE / "wine"
PYTHON = PREFIX / "drive_c" / "Zoë's tools" / "python"
"""No shell can be given this path unquoted."""
_INSTALLED = PREFIX / "installed"
_PINS = ROOT / ".ci" / "constraints.txt"
# Rust's standard library, and so pydantic, needs a function that Wine 8 lacks.
_MISSING_DLL = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def windows_path(path):
    if path.is_relative_to(drive := PREFIX / "drive_c"):
        return "C:\\" + str(path.relative_to(drive)).replace("/", "\\")
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """One user, with a scratch home and data folder, who runs this tree's Gapreel."""

    def __init__(self, root):
        self.root, self.home, self.cwd = root, root / "data", root / "my work"
        for folder in (self.cwd, root / "home"):
            folder.mkdir(parents=True, exist_ok=True)
        folders = (PYTHON, PYTHON / "Library" / "bin", PYTHON / "Scripts")
        self.env = {
            "HOME": str(root / "home"),
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(PREFIX),
            "WINEDEBUG": "-all",
            # numpy needs Microsoft's own C library.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",
            "WINEPATH": ";".join(map(windows_path, folders)),
            "PYTHONPATH": windows_path(ROOT / "src"),
            "GAPREEL_HOME": windows_path(self.home),
            "GAPREEL_PORT": "0",
            "KF_RULE_CACHE_DIR": windows_path(PREFIX / "drive_c" / "token-shapes"),
        }

    def run(self, *words, input=b"", env=None):
        """Wine's own services inherit the pipes, so nothing waits for their end."""
        command = ["wine", *map(str, words)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            command, cwd=self.cwd, env=self.env | (env or {}), pipesize=1 << 20, **pipes
        ) as process:
            try:
                process.stdin.write(input)
                process.stdin.close()
                process.wait(3 * PATIENCE_S)
            finally:
                process.kill()
            printed = []
            for pipe in (process.stdout, process.stderr):
                os.set_blocking(pipe.fileno(), False)
                printed.append(pipe.read() or b"")
        done = subprocess.CompletedProcess(words, process.returncode, *printed)
        done.out, done.err = (each.decode(errors="replace") for each in printed)
        return done

    def on_console(self, *words, cue=b"", keys=b""):
        """What a terminal of 100 by 24 is sent. `keys` are typed once it has shown `cue`."""
        import pty
        import termios
        import tty

        master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (24, 100))
        tty.setraw(slave)  # Wine does this only once a program reads.
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        shown, deadline = b"", time.monotonic() + PATIENCE_S
        with subprocess.Popen(["wine", *words], cwd=self.cwd, env=self.env, **streams) as process:
            while time.monotonic() < deadline:
                if select.select([master], [], [], 0.5)[0]:
                    shown += os.read(master, 1 << 16)
                elif process.poll() is not None:
                    break
                if keys and cue in shown:
                    keys = keys[os.write(master, keys) :]
            process.kill()
        for fd in (master, slave):
            os.close(fd)
        assert process.returncode == 0, shown
        return shown.decode()

    def must(self, *words, **options):
        done = self.run(*words, **options)
        assert done.returncode == 0, (words, done.out, done.err)
        return done

    def end(self):
        """Every process of this prefix, and no other."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.env, check=False)


@contextmanager
def wine(root):
    is_installed = _INSTALLED.exists() and shutil.which("wine")
    require(is_installed, "Wine", "python -m tests.support.wine (needs micromamba)")
    user = Wine(root)
    try:
        yield user
    finally:
        user.end()


def _install(scratch):
    if not (shutil.which("wine") and shutil.which("ld")):
        apt = [*(["sudo"] if os.geteuid() else []), "apt-get", "-qq", "--yes"]
        subprocess.run([*apt, "update"], check=True)
        packages = ["--no-install-recommends", "wine", "wine64", "binutils"]
        subprocess.run([*apt, "install", *packages], check=True)
    conda = ["micromamba", "create", "--yes", "--override-channels", "-c", "conda-forge"]
    shutil.rmtree(PREFIX, ignore_errors=True)
    user = Wine(scratch)
    del user.env["PYTHONPATH"]
    try:
        user.must("wineboot", "--init")
        user.must("winecfg", "-v", "win10")
        python = ["--prefix", scratch / "python", "--platform", "win-64", "python=3.11"]
        subprocess.run([*conda, *python], check=True, stdout=subprocess.DEVNULL)
        # It is laid out for Linux, and Wine could take it for `Lib`.
        shutil.rmtree(scratch / "python" / "lib", ignore_errors=True)
        shutil.move(scratch / "python", PYTHON)
        (scratch / "missing.def").write_text(_MISSING_DLL)
        link = ["ld", "-m", "i386pep", "--shared", "-e", "0", scratch / "missing.def"]
        subprocess.run([*link, "-o", PYTHON / "bcryptprimitives.dll"], check=True)
        uv(
            *("pip", "install", "--python-platform", "windows", "--python-version", "3.11"),
            *("--target", PYTHON / "Lib" / "site-packages", "--constraints", _PINS),
            *("--only-binary", ":all:", "--requirements", ROOT / "pyproject.toml"),
            *("hypothesis", "jsonschema", "pyte", "pytest", "pytest-timeout", "pytest-xdist"),
            *("boto3", "cmarkgfm", "import-linter", "skills-ref"),
        )
        # Only pip on Windows makes gapreel.exe.
        uv("build", "--wheel", "--out-dir", scratch, ROOT)
        user.must("python", "-m", "ensurepip")
        wheel = windows_path(next(scratch.glob("*.whl")))
        user.must(
            "python", "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", wheel
        )
    finally:
        user.end()
    _INSTALLED.touch()


if __name__ == "__main__":
    if not shutil.which("micromamba"):
        sys.exit("micromamba is missing. Install it and run this again.")
    with tempfile.TemporaryDirectory() as folder:
        _install(Path(folder))
