"""Which recorded acts become which steps. Journals are written by hand, so no browser runs."""

from datetime import UTC, datetime

import pytest

from gapreel.features.replay.spec.doubts import only_reads
from gapreel.features.replay.spec.reader import parse_spec
from gapreel.features.replay.spec.transpile import origins, transpile
from gapreel.features.replay.spec.writer import spec_text, written
from gapreel.timeline import events as e
from gapreel.timeline.model import read_timeline
from tests.support.refusals import refused
from tests.support.staged import write_journal

SITE = "http://localhost:3000"
POST = e.Requested(method="POST", url=f"{SITE}/api", type="fetch", status=200)


def found(css="#pay", name="Pay", tag="button", **more):
    place = {"box": (1, 2, 3, 4), "viewport": (800, 600), "role": "button"}
    return e.Locators(css=css, name=name, tag=tag, **place | more)


def act(operation, on=None, *, tab="tb_5", at=f"{SITE}/", facts=None, **arguments):
    operation = f"browser_{operation}"
    return e.BrowserAct(
        operation=operation, tab=tab, url=at, element=on, arguments=arguments, **facts or {}
    )


START = act("navigate", at="about:blank", url=f"{SITE}/", facts={"url_after": f"{SITE}/"})
CLICK = act("click", found())
PASSWORD = found("#pw", "Password", "input", type="password")


@pytest.fixture
def record(tmp_path):
    def record(*acts, source="browser"):
        names = dict.fromkeys(("target", "profile", "session", "creator", "gapreel_version"), "x")
        now = datetime.now(UTC)
        lines = [e.Header(recording_id="r", started_at=now, label="Flow", trace_id="t", **names)]
        for n, each in enumerate(acts, 1):
            same = {"id": f"evt-{n}", "at_ms": n}
            status = "failed" if each and each.error else "ok"
            lines += [
                e.ActionBegan(**same, label=f"Act {n}", source=source, trace_id="t", span_id="s"),
                e.ActionEnded(**same, status=status, act=each),
            ]
        journal = tmp_path / "journal.jsonl"
        journal.unlink(missing_ok=True)
        write_journal(journal, *lines, e.Closed(at_ms=99))
        return read_timeline(journal), journal

    return record


@pytest.fixture
def spec_of(record, tmp_path):
    def spec_of(*acts, **options):
        spec, _ = transpile(*record(*acts, **options), tmp_path / "specs", tmp_path)
        assert written(parse_spec(spec_text(spec).encode(), tmp_path).spec) == written(spec)
        return spec

    return spec_of


def test_attempts_and_looks_are_dropped_and_the_rest_keep_their_origin(record, tmp_path):
    wait = act("wait_for_request", url_pattern=f"{SITE}/api/*", status=201, timeout_ms=10_000)
    recording = record(
        START,
        act("click", facts={"error": "no_element"}),
        act("evaluate", expression="document.title"),
        act("click", found(), intent="Pay up"),
        wait,
        wait,
        act("expect", text="Thanks", timeout_ms=30_000),
    )
    spec, dropped = transpile(*recording, tmp_path, tmp_path)
    element = {"selector": "#pay", "role": "button", "text": "Pay", "tag": "button"}
    assert [(step.do, written(step)) for step in spec.steps] == [
        ("navigate", {"url": "/"}),
        ("click", {"intent": "Pay up", "element": {**element, "rect": [1, 2, 3, 4]}}),
        ("expect_request", {"url_pattern": "/api/*", "status": 201}),
        ("expect", {"text": "Thanks", "timeout_ms": 30_000}),
    ]
    assert (dropped, spec.base_url, spec.viewport) == (3, SITE, (800, 600))
    assert [event for event, _ in origins(*recording)] == ["evt-1", "evt-4", "evt-5", "evt-7"]


def test_only_urls_on_the_base_become_relative(spec_of):
    urls = [f"{SITE}?a=b", f"{SITE}1/x", f"{SITE}//x", "https://localhost:3000/x"]
    spec = spec_of(*(act("navigate", url=url) for url in urls))
    assert [step.url for step in spec.steps] == ["/?a=b", *urls[1:]]


def test_a_flow_that_began_on_an_open_page_goes_there_first(spec_of):
    first = spec_of(act("click", found(), at=f"{SITE}/cart")).steps[0]
    assert (first.url, "signed in" in first.review) == ("/cart", True)
    assert not spec_of(act("fill", PASSWORD, facts={"withheld": ["value"]})).steps[0].review
    assert "signed in" in spec_of(START, act("click", found(name="Log out"))).steps[0].review


def test_going_back_beyond_the_recording_becomes_a_visit(spec_of):
    def move(to, **how):
        return act("navigate", facts={"url_after": SITE + to}, **how)

    there = [move(path, url=SITE + path) for path in ("/a", "/b")]
    spec = spec_of(*there, move("/a", go="back"), move("/before", go="back"))
    assert [step.go or step.url for step in spec.steps] == ["/a", "/b", "back", "/before"]


def test_tabs_and_popups_are_numbered_as_they_open(spec_of):
    spec = spec_of(
        act("tab_new", at="about:blank", url=f"{SITE}/"),
        act("click", found(), facts={"opened": ["tb_6"]}),
        act("click", found(), tab="tb_6"),
        act("tab_new", tab="tb_9", at="about:blank", url=f"{SITE}/b"),
        act("tab_claim"),
        CLICK,
        act("click", found(), tab="tb_10"),
        act("click", found(), tab="tb_2", at=f"{SITE}/older"),
        act("tab_close", tab="tb_9"),
        act("tab_close", tab="tb_1"),
    )
    assert [(step.do, step.tab or getattr(step, "url", None)) for step in spec.steps] == [
        *[("navigate", "/"), ("click", None), ("click", 2), ("new_tab", "/b"), ("click", 1)],
        *[("click", 4), ("new_tab", "/older"), ("click", 5), ("close_tab", 3)],
    ]


def test_whatever_was_secret_is_a_parameter(spec_of):
    key = act("press", found("#pin", "PIN", "input"), facts={"withheld": ["key"]})
    asks = e.Dialog(type="prompt", message="Code?")
    spec = spec_of(
        START,
        *[act("fill", PASSWORD, facts={"withheld": ["value"]})] * 2,
        *[act("fill", PASSWORD, secret="SHOP-2")] * 2,
        *[key] * 4,
        act("select", found(name="Prénom"), facts={"withheld": ["values"]}),
        act("dialog", facts={"withheld": ["text"], "dialog": asks}),
        act("navigate", url=f"{SITE}/reset?token=[redacted]"),
        act("evaluate", expression="login('[redacted]')"),
        act("expect", text="Key [redacted]", url_pattern="/k/[redacted]"),
        act("click", found('a[href="/[redacted]"]', "Use [redacted]")),
    )
    names = "password password_2 shop_2 shop_2 pin prenom answer url expression text"
    assert " ".join(step.param for step in spec.steps[1:-1]) == names
    assert (spec.steps[5].do, spec.steps[-2].url_pattern) == ("fill", "/k/*")
    assert not any(param.default for param in spec.params.values())
    assert "redacted" not in str([written(step) for step in spec.steps])


def test_uploads_are_found_from_the_specs_folder(spec_of, tmp_path):
    step = spec_of(START, act("upload", found(), paths=[f"{tmp_path}/a.png", "/b.png"])).steps[1]
    assert (step.paths, "b.png lies outside" in step.review) == (["../a.png", "/b.png"], True)


@pytest.mark.parametrize(
    ("acts", "reason"),
    [
        ([act("click", found("li:nth-of-type(2) > a", nth=1))], "position"),
        ([act("click", found("li:nth-of-type(2) > a", nth=1, near="Mug"))], "“Mug” beside it"),
        ([act("click", found("#cancel", nth=1, near="Order 48213"))], "48213"),
        ([act("click", found("li:nth-of-type(2) > a"))], None),
        ([act("click", found("#row-48213"))], "48213"),
        ([act("evaluate", expression="app.reset()")], "raw JavaScript"),
        ([act("navigate", url=f"{SITE}/o/3f9a1c77")], "3f9a1c77"),
        ([act("navigate", url=f"{SITE}/products/7")], None),
        (
            [act("click", found(), facts={"requests": [POST]}), act("expect", url_pattern="/o/7")],
            "7",
        ),
        ([act("expect", text="Order #17 placed")], "#17"),
        ([act("expect", text="Arrives 2026-01-02")], "2026-01-02"),
        ([act("expect", text="2 items, $1299.00")], None),
        ([act("fill", found(), value="90210"), act("expect", text="To 90210")], None),
        ([act("expect", url_pattern="*localhost:3000/a")], "--base-url"),
        ([act("click", facts={"error": "browser_failed", "requests": [POST]}), CLICK], "effect"),
        ([act("click", facts={"error": "browser_failed"}), CLICK], None),
        ([act("expect", text="Hi", facts={"error": "expectation_failed"})], "never held"),
        ([act("expect", text="Hi", facts={"error": "x"}), act("expect", text="Hi")], None),
        ([None, CLICK], "without locators"),
        ([act("drag", found()), CLICK], "no step can express"),
        ([act("tab_new", tab="tb_6", at="about:blank", private=True)], "cookies"),
    ],
)
def test_what_deserves_a_second_look_says_why(spec_of, acts, reason):
    *earlier, last = (step.review for step in spec_of(START, *acts).steps)
    assert not any(earlier)
    assert reason in last if reason else last is None


def test_a_script_is_dropped_only_if_it_plainly_changes_nothing():
    looks = ["() => document.querySelector('a[x=\"(\"]').href", "scrollY >= 5", "app.n === 1"]
    changes = ["a.b = 1", "a.n++", "a.click()", "a['click']()", "a?.()", "f`x`", "delete a.b"]
    assert list(filter(only_reads, [*looks, *changes, "a.n += 1", "a.n >>= 1"])) == looks


@pytest.mark.parametrize(
    ("acts", "source", "cause"),
    [
        ([], "browser", "no actions"),
        ([None], "browser", "relay"),
        ([None], "sdk", "SDK"),
        ([None], "hook", "other tools"),
        ([act("click", facts={"error": "no_element"})], "browser", "all failed"),
    ],
)
def test_a_recording_with_nothing_to_replay_says_why_and_what_to_do(spec_of, acts, source, cause):
    error = refused("invalid_request", spec_of, *acts, source=source)
    assert (cause in error.message, "--profile browser" in error.next) == (True, True)
