"""Shims for Windows, as the installed npm writes them."""

import subprocess
from pathlib import Path

from tests.support.components import require_program


def write_shim(program, shim):
    """`shim` gets a shell script, and beside it go a .cmd and a .ps1."""
    npm = Path(require_program("npm")).resolve().parent
    script = """const [npm, ...paths] = process.argv.slice(1);
        const homes = [npm, `${npm}/node_modules/npm`, "/usr/share/nodejs"];
        require(require.resolve("cmd-shim", { paths: homes }))(...paths)"""
    subprocess.run([require_program("node"), "-e", script, npm, program, shim], check=True)
