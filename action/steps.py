"""The steps of action.yml. They use only Gapreel's command line, as any other CI system would."""

from __future__ import annotations

import hashlib
import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

VERDICTS = ("passed", "doubtful", "unchecked", "incomplete", "failed")
# Through these a process sets a step's outputs, and the environment of later steps.
RUNNERS_FILES = tuple(
    f"GITHUB_{name}" for name in ("OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY")
)
FOLDER = Path(os.environ["INPUT_FOLDER"])
GAPREEL = str(FOLDER.parent / "venv" / "bin" / "gapreel")


class StepError(Exception):
    pass


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def environment() -> dict[str, str]:
    """Each use has a data folder and a daemon of its own."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name not in RUNNERS_FILES and not name.startswith("INPUT_")
    }
    return kept | {"GAPREEL_HOME": str(FOLDER / "data"), "GAPREEL_PORT": "0"}


def ask(*words: str | Path, cwd: str | None = None, **more: str) -> Any:
    """A verb's answer. Nothing that it prints reaches the log, where it could be a command."""
    command = [GAPREEL, *map(str, words), "--json"]
    done = subprocess.run(
        command, env=environment() | more, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True
    )
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        raise StepError(f"gapreel {words[0]} ended with code {done.returncode}.") from None
    if not answer["ok"]:
        raise StepError(f"{answer['message']} {answer['next']}")
    return answer["data"]


def annotate(level: str, text: str) -> None:
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level}::{escaped}", flush=True)


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text + "\n")


def output(name: str, value: str | Path) -> None:
    end = secrets.token_hex(16)
    append("GITHUB_OUTPUT", f"{name}<<{end}\n{value}\n{end}")


@contextmanager
def commands_stopped() -> Iterator[None]:
    """The runner obeys a line such as `::set-output …` whoever prints it, unless told not to."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def accepted() -> list[str]:
    words = given("ACCEPT").replace(",", " ").split() or ["passed"]
    if unknown := [word for word in words if word not in VERDICTS]:
        raise StepError(f"The input accept has {unknown[0]!r}. Choose from {', '.join(VERDICTS)}.")
    return words


def run() -> None:
    """The verdict decides the job, so the command's exit code does not."""
    accepted()  # A slip is found before the agent has cost anything.
    directory = given("DIRECTORY") or "."
    if not given("COMMAND"):
        raise StepError("The input command is empty. Give the command that runs the agent.")
    if given("COMMENT").lower() not in ("true", "false"):
        raise StepError("The input comment must be true or false.")
    if not Path(directory).is_dir():
        raise StepError(f"The input working-directory names {directory!r}, which is no folder.")
    checks = filter(None, map(str.strip, given("VERIFY").split("\n")))
    options = [f"--verify={check}" for check in checks if not check.startswith("#")]
    options += [f"--{name.lower()}={given(name)}" for name in ("PROMPT", "LABEL") if given(name)]
    shell = ["bash", "-e", "-o", "pipefail", "-c", given("COMMAND")]
    # The runner reads stdout and stderr apart, so only on one of them is the order of lines sure.
    with commands_stopped(), subprocess.Popen(
        [GAPREEL, "run", *options, "--", *shell],
        env=environment() | ({"PROMPT": given("PROMPT")} if given("PROMPT") else {}),
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
    ) as process:  # fmt: skip
        # The runner signals only this process when the job is cancelled or times out.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: process.terminate())
        process.wait()


def keep() -> None:
    ask("daemon", "start")  # The agent may have ended it, or a timeout the whole step.
    # The command may have made recordings of its own, but none before this one.
    if not (recordings := ask("rec", "list", "--limit", "10000")["items"]):
        raise StepError("Nothing was recorded. The step before this one says why.")
    recording_id, artifact = recordings[-1]["recording_id"], FOLDER / "artifact"
    output("recording-id", recording_id)
    # A name is unique within a workflow's run, which has other jobs, and may be run again.
    output("artifact-name", f"gapreel-{os.environ['GITHUB_JOB']}-{secrets.token_hex(4)}")
    output("verdict", ask("review", recording_id)["verdict"])
    try:
        packed = ask("rec", "pack", recording_id, "-o", artifact / "run.gapreel")
        output("recording", packed["output_path"])
    except StepError as error:
        annotate("warning", f"The artifact has no run.gapreel. {error}")
    package = artifact / "evidence"
    digest = ask("rec", "export", recording_id, "--package", "-o", package)["package_digest"]
    output("package", package)
    if (package / "reel.mp4").exists():
        output("reel", package / "reel.mp4")
    summary = (package / "summary.md").read_text(encoding="utf-8")
    check = f"gapreel verify evidence --digest {digest}"
    append("GITHUB_STEP_SUMMARY", f"{summary}\n\nTo check the unpacked artifact: `{check}`")


def comment() -> None:
    """A fork's token cannot write, and a push has no pull request. Neither is the work's fault."""
    if given("SHARE_BUCKET"):
        try:
            restart_with_bucket()
            return post()
        except (StepError, OSError) as error:
            annotate("warning", f"The comment could not be given a share link. {error}")
    try:
        ask("daemon", "start", GH_TOKEN="")  # Were the comment to start it, it would get the token.
        return post(f"--link={given('LINK')}" if given("LINK") else "--no-reel")
    except (StepError, OSError) as error:
        annotate("warning", f"No comment was made; the review is on the job's page. {error}")


def restart_with_bucket() -> None:
    """The daemon uploads, with the keys that it started with. The agent's daemon had none."""
    if not (given("SHARE_KEY_ID") and given("SHARE_SECRET_KEY")):
        raise StepError("The inputs share-key-id and share-secret-key are both needed.")
    ask("daemon", "stop")
    for name in filter(given, ("SHARE_ENDPOINT", "SHARE_BUCKET", "SHARE_REGION")):
        ask("config", "set", name.lower().replace("_", "."), given(name))
    keys = {"AWS_ACCESS_KEY_ID": given("SHARE_KEY_ID"), "AWS_SESSION_TOKEN": ""}
    ask("daemon", "start", GH_TOKEN="", AWS_SECRET_ACCESS_KEY=given("SHARE_SECRET_KEY"), **keys)


def post(*options: str) -> None:
    # The same on the next push, and another for each job and use, so that no pass covers a failure.
    place = [os.environ["GITHUB_WORKFLOW"], os.environ["GITHUB_JOB"], given("MATRIX"), FOLDER.name]
    key = hashlib.sha256(json.dumps([*place, given("LABEL")]).encode()).hexdigest()[:16]
    words = ["pr", "comment", given("RECORDING"), "--yes", f"--key={key}", *options]
    # The checkout's remote may be another repository's, where the number is another pull request.
    words.append(f"--repo={os.environ['GITHUB_REPOSITORY']}")
    words += [f"--pr={given('PULL_REQUEST')}"] * bool(given("PULL_REQUEST"))
    host = urlsplit(os.environ["GITHUB_SERVER_URL"]).netloc
    ask(*words, cwd=given("DIRECTORY") or ".", GH_HOST=host)


def judge() -> None:
    with suppress(StepError):
        ask("daemon", "stop")
    if not (verdict := given("VERDICT")):
        raise StepError("There is no verdict, so the work cannot be accepted.")
    if verdict not in accepted():
        raise StepError(f"The verdict is {verdict}; this job accepts {', '.join(accepted())}.")
    print(f"The verdict is {verdict}.")


if __name__ == "__main__":
    try:
        {"run": run, "keep": keep, "comment": comment, "judge": judge}[sys.argv[1]]()
    except StepError as error:
        annotate("error", str(error))
        sys.exit(1)
