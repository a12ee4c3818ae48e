from contextlib import closing

import pytest

from gapreel.recording import plugins
from gapreel_sdk.settings import GATES, SINKS
from tests.ingest.hooks.rig import Rig

_MODULE = """
import json, os, time
from pathlib import Path

HERE = Path(__file__).parent
(HERE / "imported").touch()

def gate(event):
    text = f"{event.text} {event.input} {event.path}"
    print("A plug-in may print.")
    if "raise" in text:
        raise ValueError(text)
    if "hang" in text.split():
        time.sleep(600)
    if "crash" in text:
        os._exit(3)
    return None if "shrug" in text else "payroll" not in text

def sink(event):
    with (HERE / "seen").open("a") as file:
        print(json.dumps(vars(event)), file=file)

def fragile(event):
    if "crash" in event.text:
        os._exit(3)
    sink(event)

def stuck(event):
    (HERE / "stuck").write_text(str(os.getpid()))
    while True:
        time.sleep(600)
"""
_ENTRY_POINTS = """
[gapreel.gates]
rule = trial:gate
sleepy = sleepy:gate
broken = no_such_module:gate
[gapreel.sinks]
log = trial:sink
stuck = trial:stuck
fragile = trial:fragile
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder in which a package of plug-ins is installed."""
    about = tmp_path / "site" / "trial-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: trial\nVersion: 1\n")
    (about / "entry_points.txt").write_text(_ENTRY_POINTS)
    (about.parent / "trial.py").write_text(_MODULE)
    (about.parent / "sleepy.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(about.parent))
    return about.parent


@pytest.fixture
def rig(tmp_path, site, monkeypatch):
    monkeypatch.setattr(plugins, "SLOW_S", 600)  # On a busy machine, any gate may be slow.
    monkeypatch.setattr(plugins, "FIRST_LOADING_S", 600)
    rig = Rig(tmp_path / "data")
    with closing(rig.open_recordings.plugins), closing(rig):
        rig.gates = lambda names: GATES.write(rig.home, names)
        rig.sinks = lambda names: SINKS.write(rig.home, names)
        yield rig
