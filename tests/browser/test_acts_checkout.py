import base64
import json
import uuid

from PIL import Image

from tests.browser.checkout import GIFT_NOTE, LABELS, SECURE_VALUES, check_out, consenting
from tests.browser.conftest import USUAL_SCOPES
from tests.support.components import require_program
from tests.support.consent import listening
from tests.support.mcp import McpClient


def test_an_mcp_client_checks_out_and_gets_one_masked_reel(shared, store, tmp_path):
    require_program("chromium")
    owner, name, questions = shared.client(), f"shopper-{uuid.uuid4().hex[:8]}", []
    owner.grant_add(name, list(USUAL_SCOPES), sites=["127.0.0.1:*", "localhost:*"])
    with McpClient(shared, "--profile", "browser", name=name) as mcp, listening(shared):
        call = consenting(mcp, owner, questions)
        call("browser_navigate", url=f"{store.url}/login")
        call("rec_start", target={"kind": "browser_tab"}, label="Checkout")
        check_out(call, tmp_path)
        [_, picture] = mcp.call("browser_screenshot")["content"]
        stopped = call("rec_stop", export=True)
        call("browser_clear_cookies", patterns=["^session$"])
    owner.grant_revoke(name)

    order = next(each for each in reversed(store.requests) if each.path == "/orders")
    assert order.fields["note"] == ("gift-note.txt", GIFT_NOTE)
    assert base64.b64decode(picture["data"]).startswith(b"\x89PNG")
    assert stopped["masking"]["modes"] == ["fields"]
    assert stopped["masking"]["masked_frames"] > 0
    assert stopped["artifact"]["duration_ms"] > 0

    events = owner.rec_get(stopped["recording_id"]).events
    actions = {each.label: each for each in events if each.kind == "action"}
    assert list(actions) == LABELS
    assert {(each.source, each.status) for each in actions.values()} == {("browser", "ok")}
    [mark, shot] = [each for each in events if each.kind == "mark"]
    assert (mark.note, mark.source) == ("Saw “Order confirmed”", "browser")
    assert shot.note.startswith("Screenshot of ") and shot.still
    assert f"POST {store.url}/login 303" in actions["Click “Sign in”"].output
    assert actions["Enter city"].input["arguments"] == {"value": "Portland"}
    for field in ("password", "card number", "expiry", "security code", "one-time code"):
        given = actions[f"Enter {field}"].input
        assert (given["withheld"], given.get("arguments")) == (["value"], None)
    assert actions["Enter one-time code"].input["tab"] != actions["Enter city"].input["tab"]

    for field, later in (("password", "Check “Show password”"), ("card number", "Enter expiry")):
        after = owner.rec_frames(stopped["recording_id"], action_id=actions[later].id).frames[-1]
        with Image.open(after.path) as frame:
            shown = frame.convert("L")
            covered = shown.crop(actions[f"Enter {field}"].input["element"]["box"])
            assert covered.getextrema()[1] < 40 < 200 < shown.getextrema()[1]

    assert sorted(each.operation for each in questions) == ["browser_fill"] * 5 + ["browser_upload"]
    journal = shared.home / "recordings" / stopped["recording_id"] / "journal.jsonl"
    told = json.dumps([each.model_dump() for each in questions])
    kept = journal.read_text() + (shared.home / "consent-audit.jsonl").read_text()
    assert [value for value in SECURE_VALUES if value in told + kept] == []
