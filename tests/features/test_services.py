from __future__ import annotations

import ast
import inspect
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

import pytest

from gapreel import features
from gapreel.capture.desktop import Desktop
from gapreel.daemon.assembly import assemble
from gapreel.features.handlers import HANDLERS
from gapreel.features.recordings.sources import SOURCES
from gapreel.features.services import Services
from gapreel.recording.announcements import Announcer
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel_sdk.arguments import TargetKind
from gapreel_sdk.home import Home
from gapreel_sdk.operations import OPERATIONS

CALLER = Caller("owner", "test", None, Desktop(None, None, False), "owner")
PACKAGES = [
    f"gapreel.features.{path.parent.name}"
    for path in Path(features.__file__).parent.glob("*/__init__.py")
]


def test_a_function_gets_the_caller_and_the_one_service_of_each_type():
    def handler(asked, announcer: Announcer, caller: Caller, limit: int = 3):
        return asked, announcer, caller, limit

    services = Services()
    assert services.call(handler, "x", caller=CALLER) == ("x", services[Announcer], CALLER, 3)
    assert Services()[Announcer] is not services[Announcer]


@pytest.mark.parametrize("kind", [int, Path, Home, Caller])
def test_what_is_no_service_is_not_made_up(kind):
    with pytest.raises(TypeError, match="is no service"):
        Services()[kind]


def test_every_handler_and_source_can_be_given_what_it_names(tmp_path):
    services = assemble(Home(tmp_path), 1, [], "token")
    for function in [*HANDLERS.values(), *SOURCES.values()]:
        services.call(function, None, caller=CALLER).close()
    services[Library].close()


def test_every_kind_of_target_has_a_source():
    assert set(SOURCES) == set(get_args(TargetKind))


def test_what_drives_a_tab_is_cancelled_by_a_stop_and_what_begins_a_recording_is_undone():
    driving = [each for each in OPERATIONS.values() if (each.scope or "").startswith("browser:")]
    assert driving
    assert all(each.can_be_cancelled for each in driving)
    assert not any(OPERATIONS[name].can_be_cancelled for name in ("rec_start", "agent_run"))


def test_importing_a_feature_loads_none_of_it():
    script = f"import sys, {', '.join(PACKAGES)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    own = {name for name in loaded if name.startswith("gapreel")}
    assert own == {"gapreel", "gapreel.features", "gapreel.features.lazy", *PACKAGES}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_offered_name_is_hidden_by_a_module_of_that_name(package):
    module = import_module(package)
    source = Path(module.__file__).read_bytes()
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    for name in (each.name for node in imports for each in node.names):
        assert not inspect.ismodule(getattr(module, name))
        assert not find_spec(f"{package}.{name}")
