"""`gapreel tape test` on tapes as people edit them. There is no daemon here."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest

from gapreel_sdk.tapes.file import LARGEST, read_tape, tape_text
from gapreel_sdk.tapes.schema import schema_text
from tests.features.tapes.runs import gapreel
from tests.formats.test_tape import FROZEN, SECOND

TEXT = FROZEN.read_text("utf-8")
PLANTED = "walnut-harbour-7391"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GAPREEL_HOME", str(tmp_path / "data"))
    (tmp_path / ".git").mkdir()
    (folder := tmp_path / "tests" / "gapreel").mkdir(parents=True)
    yield folder
    assert not (tmp_path / "data").exists()


def edited(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1)


def test_the_published_schema_is_current_and_agrees_with_the_reader():
    assert gapreel("tape", "schema").out == schema_text(), "python -m gapreel_sdk.tapes.schema"
    schema = json.loads(schema_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    assert is_valid(json.loads(TEXT))
    assert is_valid(json.loads(tape_text(read_tape(FROZEN))))
    second = json.loads(SECOND.read_text("utf-8"))
    assert is_valid(second)
    assert is_valid(second | {"assertions": [*map(str, read_tape(SECOND).assertions)]})
    for slip in (('"catches"', '"catchs"'), ("tool_order", "order"), ('"run.agent"', '"run.date"')):
        assert not is_valid(json.loads(edited(*slip)))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        json.dumps(json.loads(TEXT), sort_keys=True, indent="\t"),
        edited('"version": 1', '"version": "1"').replace('"max": 1', '"max": 1.0'),
        edited('"status": "ok"', '"status": " OK "'),
    ],
    ids=range(4),
)
def test_a_tape_as_an_editor_saves_it_means_the_same(folder, text):
    (folder / "a.tape").write_bytes(text.encode())
    assert read_tape(folder / "a.tape") == read_tape(FROZEN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (TEXT[: TEXT.index('"events"')], "it ends too early"),
        (TEXT.encode("utf-16"), "not UTF-8"),
        (TEXT.encode("utf-16-le"), "not UTF-8"),
        (
            edited('"version": 1,', '"version": 1, // one'),
            "line 3, column 17: JSON has no comments",
        ),
        (edited("true}", "true,}"), "no comma before a closing bracket"),
        (edited('"version"', "“version”"), "curly"),
        (edited('  "version"', '<<<<<<< HEAD\n"version"'), "merge conflict"),
        (edited('"run": {', '"assertions": [], "run": {'), '"assertions" is given twice'),
        (edited('"assertions"', '"asertions"'), 'is it "assertions"?'),
        (json.dumps(json.loads(TEXT) | {"assertions": []}), "it has no assertions"),
        (edited('"seq": 1,', '"seq": 7,'), "seq must rise"),
        (edited('"status": "ok"', f'"status": "{PLANTED}"'), "assertion 1 status: input should be"),
        (edited('"status": "ok"', f'"{PLANTED}": 1'), "a key is not known"),
        (edited('"final_status"', f'"{PLANTED}"'), "its type is one of"),
        (edited('"version": 1', '"version": 3, "new": 1'), "Upgrade Gapreel"),
        ("Output demo.gif\nType 'ls'\n", "it is not JSON"),
        ("[]", "it is not a tape"),
        ("[" * 100_000, "nests too deeply"),
        (" " * (LARGEST + 1), "over 16 MiB"),
    ],
    ids=range(20),
)
def test_an_invalid_tape_fails_with_its_cause_and_the_others_still_run(folder, content, cause):
    (folder / "a.tape").write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "b.tape").write_text(TEXT)
    done = gapreel("tape", "test")
    assert (done.code, "1 passed, 1 invalid" in done.out) == (2, True)
    assert done.out.startswith("✗ tests/gapreel/a.tape")
    assert cause in done.out
    assert PLANTED not in done.out


def test_a_tape_fails_when_its_run_breaks_an_assertion_or_is_no_longer_caught(folder):
    (folder / "deep").mkdir()
    (folder / "deep" / "good.TAPE").write_text(TEXT)
    (folder / "._litter.tape").write_text("")
    assert gapreel("tape", "test", folder).code == 0
    (folder / "broken.tape").write_text(edited('"agent": "codex"', f'"agent": "{PLANTED}"'))
    (folder / "toothless.tape").write_text(edited('"max": 1', '"max": 9'))
    (folder / "void.tape").write_text("{}")

    done = gapreel("tape", "test", "--junit", "out/junit.xml")

    assert "field_equals=run.agent=codex: expected codex, but it is another agent" in done.out
    assert "max_retries=shell:npm test=9: it is marked `catches`, but" in done.out
    report = (folder.parents[1] / "out" / "junit.xml").read_text()
    suite = ElementTree.fromstring(report)
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["28", "2", "1"]
    assert PLANTED not in done.out + report + gapreel("tape", "test", "--json").out
    (folder / "void.tape").unlink()
    done = gapreel("tape", "test", "--json")
    assert (done.code, [item["passed"] for item in done.data["items"]]) == (1, [False, True, False])


def test_an_assertion_that_the_saved_run_cannot_answer_is_not_passed(folder):
    (folder / "a.tape").write_text(
        json.dumps(json.loads(TEXT) | {"assertions": ["verdict=passed"]})
    )
    done = gapreel("tape", "test")
    assert done.code == 1
    assert "the tape holds no review of its run" in done.out


def test_no_tapes_is_a_failure_in_the_report_too(folder):
    for places in ([], ["missing"], [FROZEN, folder]):
        done = gapreel("tape", "test", *places, "--junit", "junit.xml")
        assert (done.code, done.error.code) == (1, "not_found")
        assert ElementTree.parse("junit.xml").getroot().get("errors") == "1"


def test_a_report_never_replaces_a_tape(folder):
    (folder / "a.tape").write_text(TEXT)
    assert gapreel("tape", "test", "--junit", folder / "a.tape").code == 2
    assert (folder / "a.tape").read_text() == TEXT
