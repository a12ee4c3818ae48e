"""The lines of docs/ci.md, run as a runner would: a shell for each step, in one checkout."""

import re
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from gapreel.features.evidence.zipping import zipped
from gapreel_sdk.hashes import compare
from tests.features.evidence.making import holding
from tests.support.agents import OfflineAgent, shell_call
from tests.support.install import BIN

DOC = Path(__file__).parents[3] / "docs" / "ci.md"


def test_the_recipe_fails_with_the_agent_and_still_keeps_a_package_and_a_summary(tmp_path):
    (recipe,) = (each for each in MarkdownIt().parse(DOC.read_text()) if each.info == "yaml")
    job = YAML(typ="safe").load(recipe.content)
    wrap, write, keep = job["steps"]
    assert write["if"] == keep["if"] == "always()"
    turns = [{"calls": [shell_call("claude", "touch mended.txt")]}, {"status": 400}]
    agent = OfflineAgent("claude", [{"match": "Fix the failing test", "turns": turns}], tmp_path)
    git = ["git", "-C", agent.project, "-c", "user.name=Ada", "-c", "user.email=a@example.com"]
    home = {"HOME": str(agent.home)}
    subprocess.run([*git, "commit", "-qm", "Begin", "--allow-empty"], env=home, check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], env=home, text=True)

    temp = tmp_path / "runner temp"
    temp.mkdir()
    for name, step in (("wrap", wrap), ("write", write)):
        (temp / name).write_text(step["run"])
    env = {name: re.sub(r"\$\{\{.*?}}", "7", value) for name, value in job["env"].items()}
    env |= {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": temp / "summary", "GAPREEL_PORT": 0}
    steps = 'for s in wrap write; do bash -e "$RUNNER_TEMP/$s" >&2; echo $?; done'
    done = agent.run(steps, env=env, path=[BIN])
    assert done.stdout.split() == [b"1", b"0"], done.stderr

    kept = Path(keep["with"]["path"].replace("${{ runner.temp }}", str(temp)))
    artifact = tmp_path / "evidence.zip"
    artifact.write_bytes(b"".join(zipped(kept)))
    found, summary = compare(artifact), (temp / "summary").read_text()
    assert found.agrees
    page = MarkdownIt().enable("table").render(summary)
    assert f"digest {found.digest}\n</code></pre>" in page
    assert summary.startswith("### ❌ Failed: ")
    assert "**Recording:** `Fix the failing test`" in summary
    assert f"**Commit:** `{commit[:12]}`, clean at the start" in summary
    assert re.search(r"`Shell: touch mended.txt` \| ok \| .* \| observed", summary)
    assert holding(kept, str(tmp_path)) == set()
