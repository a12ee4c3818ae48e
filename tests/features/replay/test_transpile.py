"""`gapreel transpile`, on a recording of a real browser."""

import json
import uuid

import pytest

from gapreel.features.replay.spec.reader import read_spec
from tests.features.replay.schema import schema_text
from tests.support.consent import agent
from tests.support.refusals import refused

PASSWORD = "correct-horse-41"
FORM = """<label>Password <input type=password></label>
<iframe id=card src="{frame}"></iframe><div id=host></div>
<script>host.attachShadow({{mode: "open"}}).innerHTML =
  `<button onclick="document.body.append(confirm('Sure?') ? 'Paid' : '')">Pay</button>`</script>"""


@pytest.fixture(scope="module")
def recording(shared, site, owner):
    client = shared.client(f"transpile-{uuid.uuid4()}")
    frame = site.add("<input aria-label=Zip>")
    client.browser_navigate(url=site.add(FORM.format(frame=frame), path="/transpiled"))
    recording_id = client.rec_start(target={"kind": "none"}, label="Pay").recording_id
    client.browser_fill(selector="[type=password]", value=PASSWORD)
    client.browser_fill(role="textbox", text="Zip", value="007")
    client.browser_evaluate(expression="document.title")
    client.browser_click(role="button", text="Pay", intent="Pay for it")
    client.browser_dialog()
    client.browser_expect(text="Paid")
    client.rec_stop()
    client.browser_tab_close()
    return recording_id


def test_the_verb_writes_a_spec_that_reads_back(shared, recording, tmp_path):
    done = shared.cli("transpile", recording, "-o", "specs/pay.yaml", cwd=tmp_path)
    assert b"GAPREEL_PARAM_PASSWORD" in done.stderr
    file = read_spec(tmp_path / "specs/pay.yaml")
    start, password, zip_code, pay, dialog, paid = file.spec.steps
    assert (start.url, password.param, password.value) == ("/transpiled", "password", None)
    assert (zip_code.value, zip_code.element.frames) == ("007", ["#card"])
    assert (pay.intent, pay.element.selector) == ("Pay for it", "#host >> button")
    assert (dialog.message, paid.text) == ("Sure?", "Paid")
    assert PASSWORD.encode() not in file.content


def test_a_file_is_replaced_only_on_request(owner, recording, tmp_path):
    (path := tmp_path / "pay.yaml").write_text("mine")
    assert (
        "--force" in refused("invalid_request", owner.rec_transpile, recording, path=str(path)).next
    )
    assert path.read_text() == "mine"
    made = owner.rec_transpile(recording, path=str(path), overwrite=True)
    assert (path.read_text("utf-8"), made.steps, made.dropped) == (made.text, 6, 1)
    refused("invalid_request", owner.rec_transpile, recording, "playwright", str(path), True)


def test_an_agent_needs_a_scope_to_write_and_never_leaves_its_project(
    shared, owner, recording, tmp_path, monkeypatch
):
    (project := tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(project.parent)
    name = f"writer-{uuid.uuid4().hex}"
    owner.grant_add(name, ["rec:read"])
    transpile = agent(shared, name).rec_transpile
    assert "def test_pay(" in transpile(recording, "playwright").text
    refused("scope_denied", transpile, recording, path="a.yaml")
    assert not (project.parent / "a.yaml").exists()
    owner.grant_add(name, ["files:write"])
    assert transpile(recording, path="a.yaml").path == str(project.parent / "a.yaml")
    refused("forbidden", transpile, recording, path="a.yaml", overwrite=True)
    refused("forbidden", transpile, recording, path="../b.yaml")
    owner.grant_revoke(name)


def test_the_verb_prints_the_schema(shared):
    assert json.loads(shared.cli("transpile", "--schema").stdout) == json.loads(schema_text())
