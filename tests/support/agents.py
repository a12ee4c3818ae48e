"""The real coding agents, run offline against a scripted model.

Each command runs in namespaces of its own: the network has only a loopback interface, and every
process that the command leaves behind ends with it. The user's own settings are out of reach,
since the environment starts empty and HOME is a scratch folder.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.components import require, require_program
from tests.support.install import BIN, CACHE, RULE_CACHE

PACKAGES = {"claude": "@anthropic-ai/claude-code@2.1.358", "codex": "@openai/codex@0.177.3"}
# Each of these has a folder of its own, so that it is on PATH only for a test that asks for it.
PACKAGES_APART = {
    "gemini": "@google/gemini-cli@0.72.0",
    "copilot": "@github/copilot@1.0.102",
    "opencode": "opencode-ai@1.19.5",
}

_ROOT = Path(__file__).parents[2]
_MODEL_PORT = 8099
_MODEL_URL = f"http://127.0.0.1:{_MODEL_PORT}"

_CODEX_CONFIG = f"""\
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "{_MODEL_URL}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[feedback]
enabled = false

[sandbox_workspace_write]
exclude_slash_tmp = true  # Otherwise Codex leaves an empty .git in the system's temporary folder.
"""

_CLIENT_ENVIRONMENT = {
    "ANTHROPIC_BASE_URL": _MODEL_URL,
    "ANTHROPIC_API_KEY": "dummy",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "MOCK_API_KEY": "dummy",
}

_ENVIRONMENT_APART = {
    "gemini": {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": _MODEL_URL,
        "GEMINI_CLI_NO_RELAUNCH": "true",  # Otherwise Node starts twice.
    },
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{_MODEL_URL}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "mock",
        # Otherwise it unpacks itself into each HOME, which takes seconds.
        "COPILOT_PKG_CACHE_HOME": str(CACHE / "copilot" / "unpacked"),
    },
    "opencode": {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_fetch_retries": "0",  # Otherwise a plug-in stalls an offline start for 70 s.
    },
}

_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

_OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{_MODEL_URL}/v1", "apiKey": "dummy"},
    "models": {"mock": {}},
}

# The first process in the namespaces. As a shell it also reaps orphans, such as a stopped daemon.
_INIT = """\
set -e
ip=$1 python=$2 model=$3 script=$4 port=$5 listening=$6
shift 6
"$ip" link set lo up
"$python" "$model" "$script" --port "$port" --port-file "$listening" \\
    ${MODEL_LOG:+--log "$MODEL_LOG"} >"$listening.log" 2>&1 &
until [ -s "$listening" ]; do kill -0 $!; sleep 0.05; done
set +e
"$@"
exit $?
"""


def agents_folder():
    return CACHE / "agents"


def offline_clients(folder, *others):
    """All but HOME of an environment with Claude Code, Codex and `others`, without a network."""
    environment = _client_environment(*PACKAGES, *others)
    folder.mkdir()
    for client in (*PACKAGES, *others):
        real = shutil.which(client, path=environment["PATH"])
        line = shlex.join([*_unshare(), *_as_this_user(), real])
        (folder / client).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
        (folder / client).chmod(0o755)
    return environment | {"PATH": f"{folder}{os.pathsep}{environment['PATH']}"}


def client_argv(client, prompt):
    """The command line that makes a client print its JSON stream."""
    if client == "codex":
        return ["codex", "exec", "--json", "-m", "gpt-5.5", "-s", "workspace-write", prompt]
    if client == "gemini":
        return ["gemini", "-p", prompt, "-o", "stream-json", "-m", "gemini-2.5-flash", "--yolo"]
    if client == "copilot":
        return ["copilot", "-p", prompt, "--output-format", "json", "--allow-all-tools"]
    if client == "opencode":
        return ["opencode", "run", "--format", "json", "-m", "mock/mock", prompt]
    stream = ["--output-format", "stream-json", "--verbose"]
    tools = "Bash,Read,Write,Edit,Agent,mcp__probe,mcp__gapreel,mcp__plugin_gapreel_gapreel"
    return ["claude", "-p", prompt, *stream, "--allowedTools", tools]


def shell_call(client, command):
    """A call of the client's shell tool, for a turn in a model script."""
    if client == "codex":
        return {"name": "exec_command", "input": {"cmd": command}}
    if client == "gemini":
        return {"name": "run_shell_command", "input": {"command": command}}
    if client in ("copilot", "opencode"):
        return {"name": "bash", "input": {"command": command, "description": "Run a command"}}
    return {"name": "Bash", "input": {"command": command}}


def edit_call(client, path, old, new):
    """A call that replaces the whole lines `old` with `new` in the file at the absolute `path`."""
    path = str(path)
    if client == "codex":
        signed = [f"-{line}\n" for line in old.splitlines()]
        signed += [f"+{line}\n" for line in new.splitlines()]
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n{''.join(signed)}*** End Patch\n"
        return {"name": "apply_patch", "input": patch}
    if client == "copilot":
        return {"name": "edit", "input": {"path": path, "old_str": old, "new_str": new}}
    if client == "opencode":
        return {"name": "edit", "input": {"filePath": path, "oldString": old, "newString": new}}
    arguments = {"file_path": path, "old_string": old, "new_string": new}
    if client == "gemini":
        return {"name": "replace", "input": arguments | {"instruction": "Change it"}}
    return {"name": "Edit", "input": arguments}


def gapreel_call(client, tool, *, plugin=False, **arguments):
    """A call of one of Gapreel's MCP tools, for a turn in a model script."""
    if client == "codex":
        return {"name": tool, "namespace": "mcp__gapreel", "input": arguments}
    prefixes = {"gemini": "mcp_gapreel_", "copilot": "gapreel-", "opencode": "gapreel_"}
    if client in prefixes:
        return {"name": prefixes[client] + tool, "input": arguments}
    server = "plugin_gapreel_gapreel" if plugin else "gapreel"
    return {"name": f"mcp__{server}__{tool}", "input": arguments}


class OfflineAgent:
    """A scratch HOME and git project in which `client` talks to a model that plays `script`.

    `mock_model` describes scripts. Claude Code and Codex are always set up and on PATH, so one
    command may run both. Any other client is there only if it is `client`.
    """

    def __init__(self, client, script, scratch):
        self.client = client
        self.scratch = Path(scratch).resolve()
        self.home = self.scratch / "home"
        self.project = self.scratch / "project"

        self._environment = _client_environment(client)
        self._ip = shutil.which("ip", path="/usr/sbin:/sbin") or require_program("ip")
        self._unshare = _unshare()

        for folder in (self.home / ".codex", self.project, self.scratch / "tmp"):
            folder.mkdir(parents=True)
        (self.home / ".codex" / "config.toml").write_text(_CODEX_CONFIG)
        for name, settings in _settings_apart(client, self.project).items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(json.dumps(settings, indent=2) + "\n")
        (self.scratch / "script.json").write_text(json.dumps(script))
        git = [require_program("git"), "init", "--quiet", self.project]
        subprocess.run(git, env={"HOME": str(self.home)}, check=True)

    def argv(self, prompt):
        return client_argv(self.client, prompt)

    def command(self, prompt):
        """`argv`, quoted for a shell."""
        return shlex.join(self.argv(prompt))

    def add_probe_server(self):
        """Give Claude Code and Codex the MCP server `probe`: `mark`, `boom` and `shot`."""
        command, args = sys.executable, [str(_ROOT / "tests" / "harnesses" / "probe_server.py")]
        servers = {"mcpServers": {"probe": {"command": command, "args": args}}}
        (self.home / ".claude.json").write_text(json.dumps(servers))
        with (self.home / ".codex" / "config.toml").open("a") as config:
            config.write("\n[mcp_servers.probe]\n")
            config.write(f"command = {json.dumps(command)}\nargs = {json.dumps(args)}\n")

    def with_gapreel(self, command, *, env=None, path=(), **options):
        """`run`, with Gapreel on PATH and a data folder that is not the default one."""
        own = {"GAPREEL_HOME": self.scratch / "data", "GAPREEL_PORT": "0"}
        return self.run(command, env=own | (env or {}), path=[*path, BIN], **options)

    def sh(self, script, **options):
        """`with_gapreel`, for a script of which every line must succeed."""
        done = self.with_gapreel(f"set -e\n{script}", **options)
        assert done.returncode == 0, (done.stdout[-2000:], done.stderr[-4000:])
        return done

    def run(self, command, *, env=None, path=(), timeout=180):
        """Run a shell command in the project, with `path` first on PATH. Output is bytes."""
        listening = self.scratch / "listening"
        listening.unlink(missing_ok=True)
        environment = {
            "HOME": self.home,
            "TMPDIR": self.scratch / "tmp",
            "KF_RULE_CACHE_DIR": RULE_CACHE,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            **self._environment,
            "PATH": os.pathsep.join(map(str, [*path, self._environment["PATH"]])),
            **(env or {}),
        }
        model = [_ROOT / "tests" / "support" / "mock_model.py", self.scratch / "script.json"]
        arguments = [self._ip, sys.executable, *model, str(_MODEL_PORT), listening]
        arguments += [*_as_this_user(), "/bin/sh", "-c", command]
        return subprocess.run(
            [*self._unshare, "/bin/sh", "-c", _INIT, "init", *arguments],
            cwd=self.project,
            env={name: str(value) for name, value in environment.items()},
            stdin=subprocess.DEVNULL,  # Codex reads an open one as more of the prompt.
            capture_output=True,
            timeout=timeout,
        )


def _settings_apart(client, project):
    """The JSON files that a client needs in HOME to start offline."""
    if client == "gemini":
        trusted = {str(project): "TRUST_FOLDER"}
        return {".gemini/settings.json": _GEMINI_SETTINGS, ".gemini/trustedFolders.json": trusted}
    if client == "opencode":
        return {".config/opencode/opencode.json": {"provider": {"mock": _OPENCODE_PROVIDER}}}
    return {}


def _programs(client):
    return (CACHE / client if client in PACKAGES_APART else agents_folder()) / "node_modules/.bin"


def _client_environment(*needed):
    environment = dict(_CLIENT_ENVIRONMENT)
    for client in needed:
        require((_programs(client) / client).exists(), client, "python -m tests.support.agents")
        environment |= _ENVIRONMENT_APART.get(client, {})
    clients = dict.fromkeys(map(_programs, (*PACKAGES, *needed)))
    node = shutil.which("node")
    require(node, "node", "apt-get install nodejs npm")
    path = [*clients, Path(node).parent, "/usr/local/bin", "/usr/bin", "/bin"]
    return {"PATH": os.pathsep.join(map(str, path)), **environment}


def _unshare():
    argv = [require_program("unshare"), "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        argv += ["--user", "--map-root-user"]
    trial = subprocess.run([*argv, "true"], capture_output=True, text=True)
    advice = f"run as root or allow user namespaces ({trial.stderr.strip()})"
    require(trial.returncode == 0, "A private network namespace", advice)
    return argv


def _as_this_user():
    """Only the set-up needs to be root. Codex would look for the real root's folder in /tmp."""
    if os.geteuid() == 0:
        return []
    return [require_program("unshare"), f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]


if __name__ == "__main__":
    npm = ["npm", "install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"]
    subprocess.run([*npm, agents_folder(), *PACKAGES.values()], check=True)
    for name, package in PACKAGES_APART.items():
        subprocess.run([*npm, CACHE / name, package], check=True)
