"""A small stand-in for GitHub's runner, which plays the steps of action.yml as they stand."""

import itertools
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
_EXPRESSION = re.compile(r"\$\{\{ (.*?) }}")


@dataclass
class Use:
    failed: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)
    commands: list = field(default_factory=list)
    """The workflow commands that the runner would have obeyed."""
    log: str = ""
    summary: str = ""
    artifact: Path | None = None


class Job:
    def __init__(self, folder, workspace, env, *, artifacts, matrix=None, installed=True):
        self.temp, self.workspace, self.artifacts = folder / "runner temp", workspace, artifacts
        self.matrix, self._numbers = matrix, itertools.count()
        (self.temp / "gapreel").mkdir(parents=True)
        artifacts.mkdir(exist_ok=True)
        if installed:  # As for a job's second use.
            (self.temp / "gapreel" / "venv").symlink_to(sys.prefix)
        self.env = env | {"RUNNER_TEMP": str(self.temp), "GITHUB_ACTION_PATH": str(ROOT)}
        self.env |= {"GITHUB_JOB": "agent", "GITHUB_WORKFLOW": "CI"}

    def use(self, inputs, token="", run_agent=None):
        """`run_agent` takes the place of a plain process for the step that runs the agent."""
        assert inputs.keys() <= ACTION["inputs"].keys()
        use, known = Use(), {"github.token": token, "toJSON(matrix)": json.dumps(self.matrix)}

        def filled(text):
            return _EXPRESSION.sub(lambda found: known.get(found[1], ""), text)

        for name, about in ACTION["inputs"].items():
            known[f"inputs.{name}"] = inputs.get(name, filled(about.get("default", "")))
        for step in ACTION["runs"]["steps"]:
            if not _holds(step.get("if", ""), known, use.failed):
                continue
            if "uses" in step:
                outputs = self._upload(use, **{k: filled(v) for k, v in step["with"].items()})
            else:
                env = {name: filled(value) for name, value in step["env"].items()}
                outputs = self._shell(use, step, env, step["id"] == "run" and run_agent)
            known |= {f"steps.{step['id']}.outputs.{k}": v for k, v in outputs.items()}
        use.outputs = {name: filled(each["value"]) for name, each in ACTION["outputs"].items()}
        return use

    def _upload(self, use, name, path):
        assert not (self.artifacts / f"{name}.zip").exists()
        use.artifact = Path(shutil.make_archive(self.artifacts / name, "zip", path))
        return {"artifact-url": f"https://github.localhost/artifacts/{name}"}

    def _shell(self, use, step, env, run):
        script = self.temp / f"step-{next(self._numbers)}"
        script.write_text(step["run"])
        files = {name: script.with_suffix(f".{name}") for name in ("OUTPUT", "ENV", "STEP_SUMMARY")}
        for path in files.values():
            path.touch()
        env = self.env | env | {f"GITHUB_{name}": str(path) for name, path in files.items()}
        words = ["bash", "--noprofile", "--norc", "-eo", "pipefail", str(script)]
        done = (run or self._run)(words, env)
        log = (done.stdout + done.stderr).decode()
        use.failed += [step["id"]] * bool(done.returncode)
        use.log += log
        use.commands += _obeyed(log)
        use.summary += files["STEP_SUMMARY"].read_text()
        assert not files["ENV"].read_text()
        said = re.findall(r"(?m)^([\w-]+)(?:=(.*)|<<(\w+)\n(.*)\n\3)$", files["OUTPUT"].read_text())
        return {name: short or long for name, short, _, long in said}

    def _run(self, words, env):
        return subprocess.run(words, env=env, cwd=self.workspace, capture_output=True, timeout=600)


def _holds(condition, known, failed):
    terms = condition.split(" && ") if condition else []
    compared = (re.fullmatch(r"(\S+) ([!=])= '(.*)'", t).groups() for t in terms if t != "always()")
    agree = all((known.get(name, "").lower() == v) == (sign == "=") for name, sign, v in compared)
    return agree and ("always()" in terms or not failed)


def _obeyed(log):
    resume = None
    for line in map(str.strip, re.split(r"\r\n?|\n", log)):
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.rpartition('::')[2]}::"
        elif line.startswith("::") or "##[" in line:
            yield line
    assert not resume
