import re
import subprocess
from pathlib import Path

from tests.support.actionlint import linter

ROOT = Path(__file__).parents[1]
PORTABLE = ROOT / ".github/workflows/portable.yml"


def test_actionlint_accepts_the_workflow_for_macos_and_windows():
    words = [linter("actionlint"), "-shellcheck", linter("shellcheck"), PORTABLE]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_tests_that_it_names_exist():
    named = re.findall(r"\btests/\S+", PORTABLE.read_text(encoding="utf-8"))
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []
