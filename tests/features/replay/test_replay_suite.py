"""What `replay` decides before a browser starts, and how it words and matches results."""

import json
import os
from xml.etree import ElementTree

import pytest
from PIL import Image

from gapreel.cli import junit
from gapreel.features.replay.side_by_side import counterpart, save
from gapreel.features.replay.spec import model as m
from gapreel.features.replay.verbs import parse_params, parse_viewport
from gapreel_sdk import GapreelError
from gapreel_sdk.results import ReplayFailure
from tests.support.consent import agent

VALID = "version: 1\nsteps:\n- do: expect\n  text: Hello\n"
TAKES_TWO = VALID + "params:\n  password:\n  city: {default: Oslo}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    (root / "specs").mkdir(parents=True)
    monkeypatch.chdir(root)
    return root


def refusal(client, *paths, **options):
    with pytest.raises(GapreelError) as raised:
        client.spec_replay(list(paths), **options)
    return raised.value


def test_a_folder_gives_each_spec_once_in_order_and_a_mistake_its_line(client, project):
    for name in ("b.yaml", "deep/c.YML", ".hidden/x.yaml", "node_modules/y.yaml", "b.compare.json"):
        (project / "specs" / name).parent.mkdir(exist_ok=True)
        (project / "specs" / name).write_text(VALID)
    (project / "specs/a.yaml").write_text(VALID.replace("text", "txet"))
    (project / "specs/link.yaml").symlink_to("b.yaml")
    checked = client.spec_replay(["specs", "specs/b.yaml"], check=True)
    assert [(each.name, each.passed) for each in checked.items] == [
        *[("a", False), ("b", True), ("c", True)]
    ]
    assert (checked.passed, checked.items[0].failure.line) == (False, 4)


def test_a_file_that_is_no_spec_at_all_hides_no_other(client, project):
    (project / "specs/a\udcff.yaml").write_text(VALID)
    (project / "specs/b.yaml").symlink_to("nowhere")
    os.mkfifo(project / "specs/c.yaml")
    (project / "specs/d.yaml").write_text(VALID)
    items = client.spec_replay(["specs"], check=True).items
    assert [each.passed for each in items] == [False, False, False, True]


@pytest.mark.parametrize(("path", "said"), [("specs", "holds no spec"), ("nil", "neither a spec")])
def test_nothing_to_run_is_a_mistake(client, project, path, said):
    error = refusal(client, path)
    assert error.code == "invalid_request" and said in error.message


@pytest.mark.parametrize("url", ["file:///tmp", "http://", "http://a:port", "localhost:1/?a=b"])
def test_a_base_url_must_be_a_site(client, project, url):
    assert "base URL" in refusal(client, "specs", base_url=url, check=True).message


def test_a_check_finds_a_path_with_no_site(client, project):
    (project / "a.yaml").write_text(VALID + "- {do: navigate, url: /cart}\n")
    assert client.spec_replay(["a.yaml"], check=True).items[0].failure.line == 5
    assert client.spec_replay(["a.yaml"], check=True, base_url="localhost:3000").passed


def test_parameters_are_checked_before_any_spec_runs(client, project, monkeypatch):
    (project / "specs/a.yaml").write_text(VALID)
    (project / "specs/b.yaml").write_text(TAKES_TWO)
    monkeypatch.setenv("GAPREEL_PARAM_PASSWORD", "")
    missing = refusal(client, "specs")
    assert "password (b.yaml)" in missing.message and "GAPREEL_PARAM_PASSWORD" in missing.next
    monkeypatch.setenv("GAPREEL_PARAM_PASSWORD", "x")
    monkeypatch.setenv("GAPREEL_PARAM_OF_ANOTHER_SPEC", "x")
    unknown = refusal(client, "specs", params={"town": "Bergen"})
    assert "'town'" in unknown.message and "city, password" in unknown.next
    assert not (project / "specs/a.compare.json").exists()
    assert client.spec_replay(["specs"], check=True).passed


def test_the_daemons_own_variables_give_no_parameter(fresh):
    (fresh.cwd / "a.yaml").write_text(TAKES_TWO)
    env = {"GAPREEL_PARAM_PASSWORD": "of the first caller"}
    assert fresh.data("replay", "a.yaml", "--check", env=env)["passed"]
    code, answer = fresh.envelope("replay", "a.yaml", "--junit", "out.xml")
    assert (code, answer["missing"]) == (2, ["password"])
    assert "password" in ElementTree.parse(fresh.cwd / "out.xml").find(".//error").get("message")
    assert fresh.client().gapreel_status().browser.browsers == []


def test_an_agent_reads_nothing_outside_its_project(shared, project):
    (project.parent / "private.yaml").write_text("unheard_of_key: 1\n")
    (project / "specs/link.yaml").symlink_to(project.parent / "private.yaml")
    guest = agent(shared, None, "browser:browse")
    for path in ("../private.yaml", "../absent.yaml", "specs/link.yaml", ".."):
        assert refusal(guest, path).code == "forbidden"
    [linked] = guest.spec_replay(["specs"]).items
    assert linked.failure.code == "forbidden" and "unheard" not in linked.model_dump_json()


def test_an_agents_update_needs_the_scope_and_then_the_user(shared, project):
    (project / "a.yaml").write_text(VALID)
    without = refusal(agent(shared, None, "browser:browse"), "a.yaml", update=True)
    assert (without.code, without.details["scope"]) == ("scope_denied", "files:write")
    holder = agent(shared, None, "browser:browse", "files:write")
    assert refusal(holder, "a.yaml", update=True).code == "confirmation_unavailable"


def test_a_value_is_kept_as_typed_and_never_repeated():
    assert parse_params(["a= b=c ", "empty="]) == {"a": " b=c ", "empty": ""}
    for words in (["hunter2"], ["hunter2!="], ["a=hunter2", "a=1"]):
        with pytest.raises(GapreelError) as raised:
            parse_params(words)
        assert "hunter2" not in json.dumps(raised.value.envelope())


def test_a_viewport_is_two_sides_within_limits():
    assert parse_viewport(" 390X844") == [390, 844]
    for text in ("390", "99x720", "5000x720", ""):
        with pytest.raises(GapreelError, match="--viewport"):
            parse_viewport(text)


def test_junit_keeps_hostile_text_as_text():
    text, kept = ']]></a>&"\n\x1b\0\ud800\uffff😀', ']]></a>&"\n' + "\ufffd" * 4 + "😀"
    failed = junit.Case(text, text, 1500, junit.Fault("failure", text, text, text), text, 3)
    noisy = junit.Case("b", "c", output=["[[ATTACHMENT|claimed]]"], attachments=["a.mp4"])
    suite = ElementTree.fromstring(junit.report(text, [failed, noisy]))[0]
    assert [suite.get(n) for n in ("tests", "failures", "errors", "time")] == [
        "2",
        "1",
        "0",
        "1.500",
    ]
    assert {suite[0].get("name"), suite[0][0].get("message"), suite[0][0].text} == {kept}
    assert suite[1][0].text.split("[[ATTACHMENT|")[1:] == ["a.mp4]]"]


def test_junit_given_a_spec_by_mistake_leaves_it_whole(tmp_path):
    (spec := tmp_path / "a.yaml").write_text(VALID)
    with pytest.raises(GapreelError, match="not a name for a JUnit report"):
        junit.prepare(spec)
    assert spec.read_text() == VALID


def test_a_failures_picture_has_three_lines_of_what_was_found(tmp_path):
    def height(words):
        failure = ReplayFailure(step=1, code="no_element", expected="it", found="word " * words)
        save(tmp_path / "a.jpg", failure, Image.new("RGB", (1280, 9)), None)
        with Image.open(tmp_path / "a.jpg") as picture:
            return picture.height

    assert height(1) < height(35) < height(60) == height(300)


def test_a_step_finds_its_recorded_self_in_an_edited_spec():
    def click(text, selector=None):
        return m.Click(element=m.Element(text=text, selector=selector))

    recorded = [m.Navigate(url="/"), click("Add"), click("Add"), click("Pay"), m.Expect(text="Ok")]
    edited = [click("Add", "#new"), click("Add"), m.Expect(text="2"), click("Buy"), recorded[4]]
    assert [counterpart(recorded, edited, n) for n in range(5)] == [1, 2, None, 3, 4]
