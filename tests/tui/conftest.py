import subprocess
import sys
from pathlib import Path

import pytest

from gapreel.cli.demo_script import make_project
from tests.support.install import Install


@pytest.fixture(scope="package")
def user(tmp_path_factory):
    """Has three real runs, whose ids are in `ids`. The newest is `mended`."""
    with Install(tmp_path_factory.mktemp("tui")) as user:
        make_project(user.cwd)
        user.ids = {}
        for name, project in (("tricky", "lab"), ("cheated", "shop"), ("mended", "shop")):
            subprocess.run(["git", "checkout", "-q", "."], cwd=user.cwd, env=user.env, check=True)
            agent = [sys.executable, Path(__file__).with_name("agent.py"), name]
            done = user.cli("run", "--project", project, "--label", f"Run {name}", "--", *agent)
            assert done.returncode == 0, done.err
            user.ids[name] = user.client().rec_list().items[0].recording_id
        yield user
