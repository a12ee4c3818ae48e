"""The real actionlint, with shellcheck. `python -m tests.support.actionlint` installs both."""

import subprocess

from tests.support.components import require
from tests.support.install import CACHE

_PREFIX = CACHE / "actionlint"


def linter(name):
    program = _PREFIX / "bin" / name
    require(program.exists(), name, "python -m tests.support.actionlint (needs micromamba)")
    return program


if __name__ == "__main__":
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", _PREFIX]
    packages = ["actionlint=1.7", "shellcheck"]
    subprocess.run([*create, "--override-channels", "-c", "conda-forge", *packages], check=True)
