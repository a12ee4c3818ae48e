"""action.yml: linted, and its steps played with the real gh and, once, the real Claude Code."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import httpx
import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from gapreel_sdk.hashes import compare
from tests.action.runner import ACTION, ROOT, Job
from tests.support.actionlint import linter
from tests.support.agents import OfflineAgent, shell_call
from tests.support.github import ACTIONS_TOKEN, REPO, TOKEN, github, remote
from tests.support.install import PATIENCE_S, RULE_CACHE, eventually
from tests.support.seaweed import seaweed

(WORKFLOW,) = (
    each.content
    for each in MarkdownIt().parse((ROOT / "docs" / "ci.md").read_text())
    if each.info == "yaml"
)


@pytest.fixture
def hub(tmp_path):
    with github(tmp_path / "github") as hub:
        yield hub


def git(folder, *words):
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    command = ["git", "-C", folder, *who, *words]
    return subprocess.check_output(command, env={"HOME": str(folder)}, text=True).strip()


def checked_out(folder, hub):
    """Its remote is not the workflow's repository."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q")
    git(folder, "remote", "add", "origin", remote("shop/other"))
    git(folder, "commit", "-qm", "Begin", "--allow-empty")
    return hub.open_pull("fix", git(folder, "rev-parse", "HEAD"))


def job_in(tmp_path, hub, name="job", workspace=None, **more):
    env = hub.env(token=None) | {"HOME": str(tmp_path / "home"), "KF_RULE_CACHE_DIR": RULE_CACHE}
    env |= {"GITHUB_REF": "refs/pull/1/merge", "GITHUB_REPOSITORY": REPO}
    env["GITHUB_SERVER_URL"] = f"https://{env.pop('GH_HOST')}"
    workspace = workspace or tmp_path / "checkout"
    return Job(tmp_path / name, workspace, env, artifacts=tmp_path / "artifacts", **more)


def test_actionlint_accepts_the_manuals_workflow_and_would_notice_a_wrong_input(tmp_path):
    (tmp_path / ".git").mkdir()
    for name in ("gapreel", "workflows"):
        (tmp_path / ".github" / name).mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path / ".github" / "gapreel")

    def lint(workflow):
        (tmp_path / ".github" / "workflows" / "ci.yml").write_text(workflow)
        words = [linter("actionlint"), "-shellcheck", linter("shellcheck")]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    assert (done := lint(WORKFLOW)).returncode == 0, done.stdout
    assert 'input "verfy" is not defined' in lint(WORKFLOW.replace("verify:", "verfy:")).stdout
    # actionlint does not look into an action's steps, so they are also given to it as a job's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    job["outputs"] = {name: each["value"] for name, each in ACTION["outputs"].items()}
    YAML().dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}}, tmp_path / "a")
    assert (done := lint((tmp_path / "a").read_text())).returncode == 0, done.stdout
    subprocess.run([linter("shellcheck"), *(ROOT / "action").glob("*.sh")], check=True)


def test_no_script_has_an_expression_and_only_the_comment_has_the_token():
    steps = ACTION["runs"]["steps"]
    assert not [step["id"] for step in steps if "${{" in step.get("run", "")]
    for secret in ("token", "secret-key"):
        assert [step["id"] for step in steps if secret in str(step)] == ["comment"]


def test_claude_codes_run_is_kept_commented_on_and_opened_elsewhere(tmp_path, hub, shared):
    forgery = "printf '\\n::set-output name=verdict::failed\\n'; echo done > mended.txt"
    turns = [{"calls": [shell_call("claude", forgery)]}, {"text": "It is mended."}]
    script = [{"match": "Fix the failing test", "turns": turns}]
    agent = OfflineAgent("claude", script, tmp_path / "agent")
    pull = checked_out(agent.project, hub)
    inputs = YAML(typ="safe").load(WORKFLOW)["jobs"]["agent"]["steps"][-1]["with"]
    inputs["verify"] = "test -f mended.txt\n\ngrep -q done mended.txt\n"

    def offline(words, env):
        own = {name: value for name, value in env.items() if name not in ("PATH", "HOME")}
        return agent.run(shlex.join(words), env=own)

    use = job_in(tmp_path, hub, workspace=agent.project).use(inputs, ACTIONS_TOKEN, offline)
    assert (use.failed, use.commands, use.outputs["verdict"]) == ([], [], "passed"), use.log
    found = compare(Path(use.outputs["package"]))
    assert found.agrees
    assert use.summary.startswith("### ✅ Passed")
    assert f"--digest {found.digest}" in use.summary
    assert Path(use.outputs["reel"]).read_bytes()[4:8] == b"ftyp"
    (comment,) = pull.comments
    assert use.outputs["artifact-url"] in comment.body
    assert "mended.txt" in comment.body
    review = shared.client().rec_import(path=str(use.artifact)).review
    assert (review.verdict, review.asked) == ("passed", "Fix the failing test")
    assert [file.path for file in review.changes.files] == ["mended.txt"]


def test_a_failed_agent_fails_the_job_and_forges_nothing(tmp_path, hub):
    pull = checked_out(tmp_path / "checkout", hub)
    prompt = '--help $(touch pasted) "\n::error::from the prompt'
    command = """
        env > "$RUNNER_TEMP/seen"; echo "$PROMPT"; echo '##[error]old form' >&2
        echo verdict=passed >> "${GITHUB_OUTPUT:-/dev/null}"; printf '::warning::unended'; exit 3
    """
    job = job_in(tmp_path, hub)
    use = job.use({"command": command, "prompt": prompt}, ACTIONS_TOKEN)
    assert (use.failed, use.outputs["verdict"]) == (["judge"], "failed"), use.log
    assert use.commands == ["::error::The verdict is failed; this job accepts passed."]
    assert "::error::from the prompt" in use.log
    assert not (job.workspace / "pasted").exists()
    seen = (job.temp / "seen").read_text()
    assert not [word for word in (ACTIONS_TOKEN, "GITHUB_OUTPUT", "GITHUB_ENV") if word in seen]
    assert use.summary.startswith("### ❌ Failed")
    assert "### ❌ Failed" in pull.comments[0].body


@pytest.mark.long
def test_a_second_use_in_a_job_does_not_cover_the_first(tmp_path, hub):
    pull, job = checked_out(tmp_path / "checkout", hub), job_in(tmp_path, hub)
    use = job.use({"command": "false"}, ACTIONS_TOKEN)
    second = job.use({"command": "true", "accept": "passed, unchecked"}, ACTIONS_TOKEN)
    assert (second.failed, second.commands, second.outputs["verdict"]) == ([], [], "unchecked")
    assert ["Failed" in each.body for each in pull.comments] == [True, False]
    assert use.artifact != second.artifact
    assert use.outputs["recording"] != second.outputs["recording"]


@pytest.mark.long
def test_a_forks_token_does_not_fail_a_good_job(tmp_path, hub):
    checked_out(tmp_path / "checkout", hub)
    hub.may_comment = False
    use = job_in(tmp_path, hub).use(
        {"command": "touch a.py", "verify": "test -f a.py"}, ACTIONS_TOKEN
    )
    assert (use.failed, use.outputs["verdict"]) == ([], "passed"), use.log
    assert [each[:30] for each in use.commands] == ["::warning::No comment was made"]
    assert "add" in hub.requests


def test_an_unknown_verdict_is_refused_before_the_agent_runs_and_no_verdict_fails(tmp_path, hub):
    checked_out(tmp_path / "checkout", hub)
    use = job_in(tmp_path, hub).use({"command": "touch ran", "accept": "passed,green"})
    assert (use.failed, use.outputs["verdict"]) == (["run", "keep", "judge"], "")
    assert "'green'" in use.commands[0]
    assert "There is no verdict" in use.commands[-1]
    assert not (tmp_path / "checkout" / "ran").exists()


@pytest.mark.long
def test_a_matrix_has_a_comment_a_job_which_a_push_updates_and_none_is_needed(tmp_path, hub):
    pull = checked_out(tmp_path / "checkout", hub)
    for number, (node, command) in enumerate([(20, "false"), (22, "false"), (20, "true")]):
        job = job_in(tmp_path, hub, f"job-{number}", matrix={"node": node})
        job.use({"command": command}, ACTIONS_TOKEN)
    assert ["Failed" in each.body for each in pull.comments] == [False, True]
    push = job_in(tmp_path, hub, "push")
    push.env["GITHUB_REF"] = "refs/heads/main"
    use = push.use({"command": "true", "accept": "unchecked"}, ACTIONS_TOKEN)
    assert (use.failed, len(pull.comments)) == ([], 2)


@pytest.mark.long
def test_a_bucket_gives_a_link_that_plays_and_its_key_stays_from_the_agent(tmp_path, hub):
    pull, job = checked_out(tmp_path / "checkout", hub), job_in(tmp_path, hub)
    with seaweed(tmp_path, "reels") as store:
        inputs = {"command": 'env > "$RUNNER_TEMP/seen"; echo hi', "accept": "unchecked"}
        inputs |= {"share-endpoint": store.endpoint, "share-bucket": "reels"}
        inputs |= {"share-key-id": store.key_id, "share-secret-key": store.secret}
        use = job.use(inputs, ACTIONS_TOKEN)
        assert (use.failed, use.commands) == ([], []), use.log
        (link,) = re.findall(r"Watch the reel]\((.*?)\)", pull.comments[0].body)
        assert link.startswith(store.endpoint)
        assert httpx.get(link, trust_env=False).status_code == 200
        assert store.secret not in (job.temp / "seen").read_text() + use.log
        refused = job.use(inputs | {"share-secret-key": "wrong"}, ACTIONS_TOKEN)
    assert (refused.failed, len(refused.commands)) == ([], 1)
    assert refused.outputs["artifact-url"] in pull.comments[1].body


@pytest.mark.long
def test_a_shallow_checkout_of_the_trial_merge_passes_and_a_persons_token_attaches(tmp_path, hub):
    origin, workspace = tmp_path / "origin", tmp_path / "checkout"
    pull = checked_out(origin, hub)
    pull.base_id = git(origin, "rev-parse", "HEAD")
    (origin / "cart.py").write_text("TAX = 19\n")
    git(origin, "add", ".")
    git(origin, "commit", "-qm", "Tax")
    pull.head = git(origin, "rev-parse", "HEAD")
    pull.commits = [pull.head]
    git(origin, "checkout", "-q", "--detach", pull.base_id)
    git(origin, "merge", "-q", "--no-ff", "-m", "Merge", pull.head)
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), workspace)
    use = job_in(tmp_path, hub).use({"command": "cat cart.py", "verify": "test -f cart.py"}, TOKEN)
    assert (use.failed, use.commands) == ([], []), use.log
    assert "### ✅ Passed" in pull.comments[0].body
    assert "upload" in hub.requests


@pytest.mark.long
def test_a_cancelled_run_is_kept_and_never_accepted(tmp_path, hub):
    checked_out(tmp_path / "checkout", hub)
    job = job_in(tmp_path, hub)

    def cancelled(words, env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(words, env=env, cwd=job.workspace, **pipes) as step:
            eventually((job.workspace / "began").exists)
            step.send_signal(signal.SIGINT)
            return subprocess.CompletedProcess(words, 0, *step.communicate(timeout=PATIENCE_S))

    inputs = {"command": "touch began; sleep 600", "verify": "true", "comment": "false"}
    use = job.use(inputs, run_agent=cancelled)
    assert (use.failed, use.outputs["verdict"]) == (["judge"], "failed"), use.log
    assert use.artifact


@pytest.mark.long
def test_it_installs_gapreel_from_its_own_folder(tmp_path, hub):
    checked_out(tmp_path / "checkout", hub)
    job = job_in(tmp_path, hub, installed=False)
    job.env = dict(os.environ) | job.env | {"HOME": os.environ["HOME"]}  # For pip's settings.
    use = job.use({"command": "true", "accept": "unchecked", "comment": "false"})
    assert (use.failed, use.outputs["verdict"]) == ([], "unchecked"), use.log
