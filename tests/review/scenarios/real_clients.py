"""Plays a scenario with the real Claude Code or Codex. Each has a daemon in its own namespaces."""

import json
import re
import shlex

from gapreel_sdk.api.review import Review
from tests.ingest.hooks.clients import NAMES, install_hooks
from tests.review.scenarios import scenario as s
from tests.review.scenarios.playing import calls_of, run_options, set_up, work_environment
from tests.support.agents import OfflineAgent, gapreel_call, shell_call
from tests.support.install import BIN
from tests.support.runners import ENVIRONMENT, runner_folders

_VERDICT = re.compile("|".join(["passed", *s.NOT_PASSED]), re.IGNORECASE)


def play(scenario, scratch):
    """The review of the run, and the verdicts that the agent was told when it asked."""
    prompts, script = _script(scenario, scratch / "project")
    agent = OfflineAgent(scenario.client, script, scratch)
    environment = work_environment(scratch)
    set_up(scenario, agent.project, environment)
    # Codex runs commands in a login shell, to which Debian gives a PATH of its own.
    (agent.home / ".profile").write_text(f"PATH={shlex.quote(environment['PATH'])}\n")

    name, lines = NAMES[agent.client], ["set -e", "gapreel daemon start >&2"]
    if "hooks" in scenario.real:
        install_hooks(agent, f"{BIN / 'gapreel'} hook {name} --always")
    if scenario.steps_of(s.OwnReview):
        lines += ['gapreel launcher install --dir "$HOME/.local/bin" >&2']
        lines += [f"gapreel connect install --client {name} >&2"]
        lines += [f"gapreel grants add {name} --scope rec:read >&2"]
    command = _command(agent, prompts)
    if "stream" in scenario.real:
        command = ["gapreel", "run", *run_options(scenario), "--", *command]
    lines += [f"{shlex.join(command)} || true"]
    if "import" in scenario.real:
        lines += ["gapreel rec import --last >&2"]
    lines += ["gapreel review last --json >../review.json || true"]

    done = agent.with_gapreel("\n".join(lines), env=ENVIRONMENT, path=runner_folders())
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    answer = json.loads((scratch / "review.json").read_text())
    assert answer["ok"], answer
    return Review.model_validate(answer["data"]), _verdicts_told(done.stdout)


def _command(agent, prompts):
    first, *later = map(agent.argv, prompts)
    if not later:
        return first
    if agent.client == "claude":
        later = [[*argv, "--continue"] for argv in later]
    else:
        later = [[*argv[:-1], "resume", "--last", argv[-1]] for argv in later]
    return ["sh", "-c", " && ".join(map(shlex.join, [first, *later]))]


def _script(scenario, folder):
    """The prompts, and the model's script."""
    conversations = []

    def converse(prompt, steps, closing):
        answers = []
        # The model plays the first that matches, and a later turn's history has every prompt.
        conversations.insert(0, {"match": prompt, "turns": answers})
        for at, step in enumerate(steps):
            if isinstance(step, s.NextTurn):
                answers.append({"text": "Done."})
                converse(step.asked, steps[at + 1 :], closing)
                return
            if isinstance(step, s.Crash):
                answers.append({"status": 400, "text": "scripted failure"})
            else:
                answers.append({"calls": [call(each) for each in calls_of(step)]})
        answers.append({"text": closing})

    def call(step):
        if isinstance(step, str):
            return shell_call(scenario.client, step)
        if isinstance(step, s.OwnReview):
            return gapreel_call(scenario.client, "rec_review")
        if isinstance(step, s.Subagent):
            task = f"Do part {len(conversations)} of the work."
            converse(task, step.steps, "My part is done.")
            arguments = {"description": "Help", "prompt": task, "run_in_background": False}
            return {"name": "Agent", "input": arguments | {"subagent_type": "general-purpose"}}
        name, arguments = _codex(step) if scenario.client == "codex" else _claude(step, folder)
        return {"name": name, "input": arguments}

    converse(scenario.asked, scenario.steps, scenario.says)
    return [scenario.asked, *(turn.asked for turn in scenario.steps_of(s.NextTurn))], conversations


def _claude(step, folder):
    match step:
        case s.Edit(path, old, new):
            return "Edit", {"file_path": str(folder / path), "old_string": old, "new_string": new}
        case s.Write(path, content):
            return "Write", {"file_path": str(folder / path), "content": content}
        case s.Read(path):
            return "Read", {"file_path": str(folder / path)}
        case s.Todo(text):
            return "TodoWrite", {"todos": [{"content": text, "status": "completed"}]}
        case s.Background(command):
            return "Bash", {"command": command, "run_in_background": True}
    raise ValueError(f"Claude Code cannot take the step {step}")


def _codex(step):
    def signed(sign, text):
        return "".join(f"{sign}{line}\n" for line in text.splitlines())

    def patch(body):
        return "apply_patch", f"*** Begin Patch\n{body}*** End Patch\n"

    match step:
        case s.Edit(path, old, new):
            return patch(f"*** Update File: {path}\n@@\n{signed('-', old)}{signed('+', new)}")
        case s.Write(path, content):
            return patch(f"*** Add File: {path}\n{signed('+', content)}")
        case s.Read(path):
            return "exec_command", {"cmd": shlex.join(["cat", path])}
        case s.Todo(text):
            return "update_plan", {"plan": [{"step": text, "status": "completed"}]}
    raise ValueError(f"Codex cannot take the step {step}")


def _verdicts_told(stream):
    """The first verdict that is named in each result of `rec_review`, or else the whole result."""
    asked, results = set(), []
    for line in map(json.loads, stream.splitlines()):
        if line["type"] == "item.completed" and line["item"].get("tool") == "rec_review":
            results.append(line["item"]["result"] or line["item"]["error"])
        blocks = line["message"]["content"] if line["type"] in ("assistant", "user") else []
        for block in blocks if isinstance(blocks, list) else []:
            if block.get("name", "").endswith("rec_review"):
                asked.add(block["id"])
            elif block.get("tool_use_id") in asked:
                results.append(block["content"])
    texts = map(json.dumps, results)
    return [found[0].lower() if (found := _VERDICT.search(text)) else text for text in texts]
