"""A real trace backend, Arize Phoenix, on loopback. `python -m tests.support.phoenix` installs it.

Its dependencies contradict Gapreel's, so it has a venv of its own.
"""

import sys
from contextlib import contextmanager, suppress

import httpx

from tests.support.agents import agents_folder
from tests.support.components import require, uv
from tests.support.install import eventually
from tests.support.serving import free_ports, running

# It does not start without the last two.
REQUIREMENTS = [
    "arize-phoenix==20.26.1",
    "opentelemetry-sdk<1.45",
    "opentelemetry-instrumentation>=0.60b0",
]
_START_S = 400
# It lives for seconds, so it need collect no garbage while it imports 6,000 modules.
# Its gRPC receiver listens on every interface, and no setting turns it off.
_SERVE = """
import gc; gc.disable()
from phoenix.server import grpc_server, main

async def stay_off(self): pass

grpc_server.GrpcServer.__aenter__ = stay_off
main.main()
"""


def _venv():
    return agents_folder().with_name("phoenix")


class Phoenix:
    def __init__(self, process, port):
        self.process = process
        self.url = f"http://127.0.0.1:{port}"

    def wait(self):
        eventually(lambda: self._get("/healthz"), _START_S)

    def spans(self, trace_id):
        """Those that it has stored so far, by name."""
        answer = self._get("/v1/projects/default/spans?limit=1000")
        stored = answer.json()["data"] if answer else []
        return {span["name"]: span for span in stored if span["context"]["trace_id"] == trace_id}

    def _get(self, path):
        self.process.require_alive()
        with suppress(httpx.HTTPError):
            answer = httpx.get(self.url + path, trust_env=False, verify=False)
            return answer.raise_for_status()
        return None


@contextmanager
def phoenix(folder):
    """Starting. Do other work, then `wait` for it."""
    programs = _venv() / "bin"
    require((programs / "phoenix").exists(), "Phoenix", "python -m tests.support.phoenix")
    [port] = free_ports(1)
    folder.mkdir()
    environment = {
        "HOME": str(folder),
        "OPENBLAS_NUM_THREADS": "1",
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        # In memory, it makes its tables at once and runs no migrations.
        "PHOENIX_SQL_DATABASE_URL": "sqlite:///:memory:",
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        "PHOENIX_ENABLE_MCP_SERVER": "false",
    }
    command = [programs / "python", "-c", _SERVE, "serve"]
    with running(command, folder, environment, folder / "phoenix.log") as process:
        yield Phoenix(process, port)


if __name__ == "__main__":
    uv("venv", "--clear", "--python", sys.executable, _venv())
    uv("pip", "install", "--python", _venv(), *REQUIREMENTS)
