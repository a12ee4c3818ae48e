"""Web applications by others, on loopback: Django's admin site, and JupyterLab.

`python -m tests.support.web_apps` installs the first. Add `jupyterlab` for the `long` tests.
"""

import sqlite3
import sys
from contextlib import closing, contextmanager, suppress

import httpx

from tests.support.agents import agents_folder
from tests.support.components import require, uv
from tests.support.install import eventually
from tests.support.serving import free_ports, running

REQUIREMENTS = {"django": "django==5.2.20", "jupyterlab": "jupyterlab==4.7.0"}
ADMIN, ADMIN_PASSWORD = "ada", "quince-Otter-83"

# A project as `startproject` makes it, but for its cheap password hashes.
_SERVE_DJANGO = """
import os, subprocess, sys, django
from django.core.management import call_command

subprocess.run([sys.executable, "-m", "django", "startproject", "office", "."], check=True)
with open("office/settings.py", "a") as settings:
    settings.write('PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]')
os.environ["DJANGO_SETTINGS_MODULE"] = "office.settings"
django.setup()
call_command("migrate", verbosity=0)
call_command("createsuperuser", interactive=False, username=sys.argv[1], email="")
call_command("runserver", sys.argv[2], use_reloader=False)
"""


def _venv(name):
    return agents_folder().with_name(name)


@contextmanager
def _serving(name, folder, words, environment, ready_path):
    """`words` is a function of a free port. Gives the address, once it answers."""
    python = _venv(name) / "bin" / "python"
    require(python.exists(), name, f"python -m tests.support.web_apps {name}")
    [port] = free_ports(1)
    folder.mkdir()
    url, log = f"http://127.0.0.1:{port}", folder.with_suffix(".log")

    def answers():
        process.require_alive()
        with suppress(httpx.HTTPError):
            return httpx.get(url + ready_path, trust_env=False, verify=False).is_success
        return False

    with running([python, *words(port)], folder, environment, log) as process:
        eventually(answers)
        yield url


def django_admin(folder):
    """A new site, with `ADMIN` as its only user."""
    environment = {"HOME": str(folder), "DJANGO_SUPERUSER_PASSWORD": ADMIN_PASSWORD}

    def words(port):
        return ["-c", _SERVE_DJANGO, ADMIN, f"127.0.0.1:{port}"]

    return _serving("django", folder, words, environment, "/admin/login/")


def django_rows(folder, query):
    with closing(sqlite3.connect(folder / "db.sqlite3")) as database:
        return database.execute(query).fetchall()


def jupyterlab(folder):
    """On the empty `folder`. Its token is `ADMIN_PASSWORD`, and it looks for no news or updates."""
    home = folder.with_suffix(".home")
    home.mkdir()

    def words(port):
        return [
            *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
            *(f"--port={port}", "--ServerApp.port_retries=0"),
            *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--ServerApp.terminals_enabled=False",
        ]

    environment = {"HOME": str(home), "JUPYTER_TOKEN": ADMIN_PASSWORD}
    return _serving("jupyterlab", folder, words, environment, "/login")


if __name__ == "__main__":
    for asked in sys.argv[1:] or ["django"]:
        uv("venv", "--clear", "--python", sys.executable, _venv(asked))
        uv("pip", "install", "--python", _venv(asked), REQUIREMENTS[asked])
