"""Real test runners, linters and type checkers, for the projects that scripted agents work in.

`python -m tests.support.runners` installs those that are not Debian's or Gapreel's own.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.components import require, require_program, uv
from tests.support.install import CACHE

FOLDER = CACHE / "runners"
PYTHON_PACKAGES = ("pytest==9.2.0", "ruff==0.17.8", "mypy==2.5.0", "uv==0.13.15")
NODE_PACKAGES = ("jest@30.5.2", "vitest@3.2.4", "mocha@11.7.5", "typescript@7.1.2")
GO_PACKAGE = "go-nocgo=1.26.3"

# Python's runners have an environment of their own, since pytest loads every plug-in that it finds.
_FOLDERS = (FOLDER / "python" / "bin", FOLDER / "node_modules" / ".bin", FOLDER / "go" / "bin")
_PROGRAMS = ("pytest", "jest", "go")

ENVIRONMENT = {
    "GOCACHE": str(FOLDER / "go-cache"),
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "CGO_ENABLED": "0",
    "UV_OFFLINE": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}
"""No runner reaches the network, or compiles its standard library again for each project."""


def runner_folders():
    """What to put first on PATH."""
    for folder, program in zip(_FOLDERS, _PROGRAMS, strict=True):
        require((folder / program).exists(), program, "python -m tests.support.runners")
    for program in ("make", "git"):
        require_program(program)
    return [*_FOLDERS]


def _install():
    """What is there already is left in place, since tests may be using it."""
    if not shutil.which("micromamba"):
        sys.exit(
            "micromamba is missing, and Go is installed with it. Install it and run this again."
        )
    uv("venv", "--allow-existing", "--python", sys.executable, FOLDER / "python")
    uv("pip", "install", "--python", FOLDER / "python", *PYTHON_PACKAGES)
    options = ["--no-audit", "--no-fund", "--loglevel=error", "--prefix", FOLDER]
    subprocess.run(["npm", "install", *options, *NODE_PACKAGES], check=True)
    verb = "install" if (FOLDER / "go" / "conda-meta").exists() else "create"
    mamba = ["micromamba", verb, "--yes", "--quiet", "--prefix", FOLDER / "go"]
    subprocess.run([*mamba, "--override-channels", "-c", "conda-forge", GO_PACKAGE], check=True)

    # The first `go test` compiles much of the standard library, which no test should wait for.
    with tempfile.TemporaryDirectory() as module:
        Path(module, "go.mod").write_text("module warm\n\ngo 1.26\n")
        Path(module, "warm_test.go").write_text(
            'package warm\n\nimport "testing"\n\nfunc TestWarm(t *testing.T) {}\n'
        )
        environment = {"HOME": module, **ENVIRONMENT}
        subprocess.run([_FOLDERS[2] / "go", "test"], cwd=module, env=environment, check=True)


if __name__ == "__main__":
    _install()
