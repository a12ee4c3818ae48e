"""The plugin, in real pytest processes that drive Chromium."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import ffmpeg
from tests.support.chromium import launch_options
from tests.support.install import Install
from tests.support.shop import PASSWORD, shop

NEVER_TYPED = "quince-Otter-93"
LONG_PASSWORD = "walrus-parsnip-lantern-thimble-orchard-gondola"
PLAYWRIGHTS_OWN_WARNING = "-Wignore:Session-scoped fixtures defined as instance methods"

CONFTEST = """
import pytest

@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {options!r}
"""

SUITE = f"""
import pytest
from playwright.sync_api import expect

@pytest.fixture
def at_login(page, gapreel):
    gapreel.step("Open the shop", lambda: page.goto("/login"))

@pytest.fixture
def bad_setup(at_login):
    raise RuntimeError("no stock")

@pytest.fixture
def bad_teardown(page):
    yield
    raise RuntimeError("cart not emptied")

@pytest.fixture
def bad_last_teardown():
    yield
    raise RuntimeError("database not dropped")

@pytest.mark.parametrize("password", [{NEVER_TYPED!r}])
def test_passes(gapreel, page, at_login, password):
    assert gapreel.step("Read the title", page.title).startswith("Sign in")
    gapreel.mark("Looks right")

def test_fails(page, at_login):
    page.fill("#password", {PASSWORD!r})
    page.check("#reveal")
    assert page.input_value("#password") == "other", "the field should be reset"

def test_abbreviates(page, at_login):
    page.fill("#password", {LONG_PASSWORD!r})
    assert page.input_value("#password") == "other"

def test_times_out(page):
    page.locator("#absent").fill({NEVER_TYPED!r}, timeout=100)

def test_expects_softly(page, at_login):
    expect.soft(page).to_have_title("Cart", timeout=100)
    expect.soft(page).to_have_title("Orders", timeout=100)

def test_skips(page):
    pytest.skip("not today")

def test_setup(bad_setup): pass

def test_teardown(bad_teardown): pass

def test_no_page(gapreel):
    assert gapreel.step("Add", lambda: 1 + 1) == 2

def test_last_teardown(bad_last_teardown, page): pass
"""


@pytest.fixture(scope="module")
def site():
    with shop() as server:
        yield server


class Run:
    """One pytest run over `source`, in the user's working folder."""

    def __init__(self, user, source, *options, env=None, inside=()):
        (user.cwd / "conftest.py").write_text(CONFTEST.format(options=launch_options()))
        (user.cwd / "test_shop.py").write_text(source)
        command = [*inside, sys.executable, "-m", "pytest", "--junitxml=junit.xml", *options]
        done = subprocess.run(
            [*command, PLAYWRIGHTS_OWN_WARNING],
            cwd=user.cwd,
            env=user.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        print(done.stdout, done.stderr)
        self.user, self.out = user, done.stdout
        self.outcomes = {
            word: int(count)
            for count, word in re.findall(r"(\d+) (\w+)", done.stdout.splitlines()[-1])
        }
        self.properties = {
            case.get("name").partition("[")[0]: found
            for case in ElementTree.parse(user.cwd / "junit.xml").iter("testcase")
            if (found := {each.get("name"): each.get("value") for each in case.iter("property")})
        }

    def recording(self, test):
        return self.user.client().rec_get(self.properties[test]["gapreel_recording"])

    def marks(self, test):
        return [(e.severity, e.note) for e in self.recording(test).events if e.kind == "mark"]

    def labels_kept(self):
        return sorted(item.label for item in self.user.client().rec_list().items)


@pytest.fixture(scope="module")
def filmed(site, tmp_path_factory):
    with Install(tmp_path_factory.mktemp("filmed")) as user:
        (user.cwd / "pytest.ini").write_text("[pytest]\ngapreel_secure =\n  form > p.quiet\n")
        yield Run(user, SUITE, "--gapreel=on", "--base-url", site.url)


def test_recording_changes_no_outcome(filmed):
    assert filmed.outcomes == {"failed": 4, "passed": 4, "skipped": 1, "errors": 3}


def test_each_test_with_a_page_gets_a_reel_in_the_summary_and_in_junit(filmed):
    tests = set(re.findall(r"def (test_\w+)", SUITE)) - {"test_no_page"}
    assert set(filmed.properties) == tests
    assert filmed.labels_kept() == sorted(f"test_shop.py::{test}" for test in tests)
    for test, properties in filmed.properties.items():
        reel = properties["gapreel_reel"]
        assert re.search(rf"^test_shop.py::{test}\[.*\]: {re.escape(reel)}", filmed.out, re.M)
        assert ffmpeg.decodes_cleanly(reel)


def test_steps_and_marks_of_a_test_and_its_fixtures_are_on_the_timeline(filmed):
    events = filmed.recording("test_passes").events
    assert [e.label for e in events if e.kind == "action"] == ["Open the shop", "Read the title"]
    assert filmed.marks("test_passes") == [("info", "Looks right")]


@pytest.mark.parametrize(
    ("test", "note"),
    [
        ("test_fails", "Test failed: AssertionError: the field should be reset\nassert .*other"),
        ("test_times_out", "Test failed: .*Timeout 100ms exceeded"),
        ("test_expects_softly", "Test failed: .*'Cart'.*'Orders'"),
        ("test_setup", "Setup failed: RuntimeError: no stock"),
        ("test_teardown", "Teardown failed: RuntimeError: cart not emptied"),
    ],
)
def test_a_failure_is_marked_with_its_message(filmed, test, note):
    [(severity, marked)] = filmed.marks(test)
    assert severity == "critical"
    assert re.match(note, marked, re.DOTALL)


def test_no_password_is_stored_from_an_id_a_call_log_or_an_assertion(filmed):
    stored = filmed.user.stored_bytes()
    for secret in (NEVER_TYPED, PASSWORD, LONG_PASSWORD[:10], LONG_PASSWORD[-10:]):
        assert secret in filmed.out
        assert secret.encode() not in stored


def test_the_reel_ends_on_the_failing_page_less_what_is_secure(filmed, tmp_path):
    _, last = ffmpeg.all_frames(filmed.properties["test_fails"]["gapreel_reel"])[-1]
    text = ffmpeg.read_text(last, tmp_path)
    assert "Show password" in text
    assert "Heron" not in text
    assert "follow your orders" not in text


@pytest.mark.long
def test_retain_on_failure_keeps_only_failures_also_under_xdist(fresh, site):
    chosen = ("-k", "passes or skips or fails or setup or teardown")
    options = ("--gapreel=retain-on-failure", "-n2", "--base-url", site.url)
    run = Run(fresh, SUITE, *options, *chosen)
    failures = ["test_fails", "test_last_teardown", "test_setup", "test_teardown"]
    assert run.labels_kept() == [f"test_shop.py::{test}" for test in failures]
    printed = dict(re.findall(r"^test_shop.py::(\w+)\[.*\]: (\S+\.mp4)", run.out, re.M))
    assert sorted(printed) == failures
    assert all(Path(reel).is_file() for reel in printed.values())


@pytest.mark.long
def test_inside_gapreel_run_the_tests_join_its_recording_and_leave_it_whole(fresh, site):
    options = ("--gapreel=retain-on-failure", "--base-url", site.url, "-k", "passes or fails")
    run = Run(fresh, SUITE, *options, inside=(fresh.program, "run", "--label", "Suite", "--"))
    assert run.outcomes == {"failed": 1, "passed": 1, "deselected": 8}
    assert run.labels_kept() == ["Suite"]
    assert f"in the recording {run.recording('test_fails').recording_id}" in run.out
    assert [note.partition(": ")[0] for _, note in run.marks("test_fails")][:4] == [
        "test_shop.py::test_passes",
        "Looks right",
        "test_shop.py::test_fails",
        "Test failed",
    ]


@pytest.mark.long
def test_a_page_that_tests_share_is_recorded_once_for_each(fresh):
    source = """
import pytest

@pytest.fixture(scope="module")
def page(browser):
    return browser.new_page()

def test_first(page, gapreel):
    gapreel.mark("one")

def test_second(page, gapreel):
    gapreel.mark("two")
    page.close()
"""
    run = Run(fresh, source, "--gapreel=on")
    assert run.marks("test_first") == [("info", "one")]
    assert run.marks("test_second") == [("info", "two")]
    assert run.outcomes == {"passed": 2}


def test_off_it_imports_nothing_adds_no_fixture_and_starts_no_daemon(fresh):
    source = """
import sys

def test_plain(request):
    assert request.fixturenames == ["request"]

def test_narrated(gapreel):
    assert gapreel.step("Add", lambda: 1 + 1) == 2
    gapreel.mark("Added")
    assert not {"pydantic", "playwright", "websockets", "gapreel"} & set(sys.modules)
"""
    run = Run(fresh, source, "-p", "no:playwright", "-p", "no:anyio")
    assert run.outcomes == {"passed": 2}
    assert not fresh.home.exists()


@pytest.mark.long
def test_without_a_daemon_there_is_one_warning_even_where_warnings_are_errors(fresh, site):
    options = ("--gapreel=on", "-Werror", "--base-url", site.url, "-k", "passes or skips")
    run = Run(fresh, SUITE, *options, env={"GAPREEL_AUTOSTART": "0"})
    assert run.outcomes == {"passed": 1, "skipped": 1, "deselected": 8, "warning": 1}
    assert re.search(r"Gapreel records no more tests.*\[daemon_unreachable\]", run.out)


@pytest.mark.long
def test_a_page_that_cannot_be_filmed_is_a_warning(fresh):
    source = """
import asyncio
import pytest
from playwright.async_api import async_playwright

class TestAsync:
    @pytest.fixture
    def page(self, browser_type_launch_args):
        with asyncio.Runner() as loop:
            playwright = loop.run(async_playwright().start())
            browser = loop.run(playwright.chromium.launch(**browser_type_launch_args))
            yield loop.run(browser.new_page())
            loop.run(playwright.stop())

    def test_async(self, page): pass

class TestClosed:
    @pytest.fixture
    def page(self, browser):
        with browser.new_page() as page:
            return page

    def test_closed(self, page, gapreel):
        assert gapreel.step("Ask", page.is_closed)

class TestForeign:
    @pytest.fixture
    def page(self):
        return "of a book"

    def test_foreign(self, page): pass
"""
    run = Run(fresh, source, "--gapreel=on")
    assert run.outcomes == {"passed": 3, "warnings": 2}
    assert "Gapreel does not record an async `page`" in run.out
    assert re.search(r"Gapreel did not record this test.*\[capture_unavailable\]", run.out)


@pytest.mark.long
def test_a_daemon_that_dies_during_a_test_fails_nothing(fresh):
    source = """
import json, os, pathlib, signal

def test_outlives_the_daemon(page, gapreel):
    address = pathlib.Path(os.environ["GAPREEL_HOME"], "daemon.json")
    os.kill(json.loads(address.read_text())["pid"], signal.SIGKILL)
    gapreel.step("Carry on", lambda: page.set_content("still here"))
"""
    run = Run(fresh, source, "--gapreel=on")
    assert set(run.outcomes) - {"warning", "warnings"} == {"passed"}
    assert "Gapreel could not stop this test's recording" in run.out
