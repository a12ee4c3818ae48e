"""Specs as people type and save them, and as their editors check them."""

import json
import os
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from gapreel.features.replay.spec import model as m
from gapreel.features.replay.spec.reader import LARGEST, parse_spec, read_spec
from gapreel.features.replay.spec.writer import spec_text
from tests.features.replay.schema import schema_text
from tests.formats.test_spec import FROZEN
from tests.support.refusals import refused

PUBLISHED = (resources.files("gapreel") / "features/replay/spec/spec.schema.json").read_text(
    "utf-8"
)
HEAD = "version: 1\nsteps:\n"
FILL = HEAD + "- do: fill\n  element: {role: textbox}\n"
CLICK = HEAD + "- do: click\n  element:\n"


def read(text):
    return parse_spec(text if isinstance(text, bytes) else text.encode(), Path("a.yaml"))


def editor_accepts(text):
    """Editors follow YAML 1.2, in which a date is text."""
    data = json.loads(json.dumps(YAML(typ="safe").load(text), default=str))
    return Draft202012Validator(json.loads(PUBLISHED)).is_valid(data)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("]\n", "]  \n").rstrip(),
        lambda text: text.replace("/login\n", "/login  # First.\n") + "\n\n---\n",
        lambda text: text.replace("/login\n\n", "/login\t\n\t\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    clean, other = read_spec(FROZEN), read(saved(FROZEN.read_text("utf-8")))
    assert (other.spec, other.lines) == (clean.spec, clean.lines)
    assert clean.lines[:4] == [17, 20, 25, 36]


@pytest.mark.parametrize(
    "typed", ["no", "007", "1.10", "2026-01-02", "true", "null", "~", "0x1F", "1e3", "12:30", "a#b"]
)
def test_an_unquoted_value_stays_the_text_that_was_typed(typed):
    text = f"{FILL}  value: {typed}\n"
    assert read(text).spec.steps[0].value == typed
    assert editor_accepts(text)


def test_a_tab_inside_a_value_stays():
    assert read(f"{FILL}  value: |\n    a\t\n    b\n").spec.steps[0].value == "a\t\nb\n"
    assert read(f"{FILL}  value: 'a\t# b'\t# c\n").spec.steps[0].value == "a\t# b"


def test_json_is_a_spec_too():
    data = {"version": 1, "steps": [{"do": "expect", "text": "🙂", "absent": True}]}
    assert read(json.dumps(data)).spec.steps == [m.Expect(text="🙂", absent=True)]


MISTAKES = [
    (HEAD + "- do: clik\n", 3, "Did you mean `click`?"),
    (HEAD + "- do: goto\n", 3, "Did you mean `navigate`?"),
    (HEAD + "- click: Pay\n", 3, "`- do: click`"),
    (FILL + "  vlaue: x\n", 5, "Did you mean `value`?"),
    (FILL + "  value: x\n  selector: a\n", 6, "under `element`"),
    (FILL + "  value: x\n  param: p\nparams:\n  p:\n", 6, "exclude each other"),
    (FILL + "  value:\n\n\n  intent: x\n", 5, "has no value"),
    (FILL, 3, "Give `value` or `param`"),
    (CLICK + "    selector: [name=q]\n", 5, "single quotes"),
    (CLICK + "    rect: [1, 2, 3]\n", 5, "left, top, right, bottom"),
    (CLICK + "    tag: a\n", 5, "Give `selector`"),
    (HEAD + "- do: click\n  element: Pay\n", 4, "selector: '#pay'"),
    (HEAD + "- do: hover\n", 3, "`element` is missing"),
    (HEAD + "- do: close_tab\n  timeout_ms: 5s\n", 4, "whole number"),
    (HEAD + "- do: close_tab\n  tab: 0\n", 4, "greater than or equal to 1"),
    (HEAD + "- do: navigate\n  go: home\n", 4, "'back', 'forward' or 'reload'"),
    (HEAD + "- do: dialog\n  accept: sure\n", 4, "true or false"),
    ("steps:\n- do: close_tab\n", 1, "`version: 1`"),
    (HEAD + "- do: close_tab\nparams:\n  a: {}\n  my key: {}\n", 6, "parameter's name"),
    ("- do: close_tab\n", 1, "version: …"),
]
BEYOND_A_SCHEMA = [
    (FILL + "  value: a\n  value: b\n", 6, "twice, first on line 5"),
    (FILL + "\tvalue: a\n", 5, "indented with a tab"),
    (FILL + "\u00a0\u00a0value: a\n", 5, "no-break space"),
    (FILL + "  param: pasword\nparams:\n  password:\n", 5, "Did you mean `password`?"),
    (CLICK + "    selector: #pay\n    role: button\n", 5, "start of a comment"),
    (CLICK + "    selector: form #pay\n", 5, "start of a comment"),
    (CLICK + "    frames:\n    - #card\n    role: button\n", 6, "start of a comment"),
    (HEAD + "- do: click\n  element: {selector: #pay}\n- do: close_tab\n", 4, "start of a comment"),
    (HEAD + "- do: expect\n  text: Order #12\n", 4, "start of a comment"),
    (HEAD + "- do: expect\n  text: Total: 5\n", 4, "quote a value"),
    (HEAD + "- do: expect\n  text: 'Total\n- do: close_tab\n", 4, "never closed"),
    (HEAD + "- do: expect\n  url_pattern: */orders\n", 4, "single quotes"),
    (HEAD + "- do: expect\n  text: !!python/name:os.system x\n", 4, "is a tag"),
    (HEAD + "- do: expect\n  url_pattern: /a\n  absent: true\n", 5, "`text` alone"),
    (HEAD + "- do: clear_cookies\n  patterns: ['*']\n", 4, "regular expression"),
    (HEAD + "- do: close_tab\nbase_url: localhost:3000\n", 4, "http://host:port"),
    (HEAD + "- do: close_tab\nparams:\n  pin:\n  PIN:\n", 6, "GAPREEL_PARAM_PIN"),
    (HEAD + "- do: close_tab\n---\n" + HEAD, 5, "second document"),
    ((FILL + "  value: café\n").encode("cp1252"), 5, "Save the file as UTF-8"),
    (FILL.encode("utf-16"), 1, "Save the file as UTF-8"),
    (FILL + "  value: \x1b\n", 5, "U+001B"),
    ("version:\u00a01\nsteps:\n", 1, "no-break space"),
    (f"```yaml\n{HEAD}```\n", 1, "Markdown fence"),
    ("# Nothing yet.\n", 1, "empty"),
]


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES + BEYOND_A_SCHEMA)
def test_a_mistake_is_told_with_its_line_and_a_next_step(text, line, words):
    error = refused("invalid_request", read, text)
    assert error.message.startswith(f"a.yaml, line {line}: ")
    assert error.details == {"line": line}
    assert words in f"{error.message} {error.next}"
    assert "Also" not in error.next


def test_several_mistakes_are_told_at_once_and_no_value_is_repeated():
    error = refused("invalid_request", read, FILL + "  param: hunter2\n" + "- do: clik\n" * 30)
    assert ("Also line 6" in error.next, "21 more" in error.next) == (True, True)
    assert "hunter2" not in str(error)


def test_a_later_version_is_refused_before_its_unknown_keys():
    error = refused("unreadable", read, "flows: []\nversion: 2\n")
    assert (error.details, error.next) == ({"line": 2}, "Upgrade Gapreel.")


def test_bombs_are_refused():
    levels = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
    assert "aliases" in refused("invalid_request", read, "a0: &a0 x\n" + "".join(levels)).message
    long = f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 500}]"
    assert "aliases" in refused("invalid_request", read, long).message
    assert "nested" in refused("invalid_request", read, "- " * 100_000).message
    assert "nested" in refused("invalid_request", read, "[\n" * 100_000).message
    assert "no anchor" in refused("invalid_request", read, "a: &a [*a]").message
    refused("too_large", read, "#" * (LARGEST + 1))


def test_what_is_no_file_is_refused_without_waiting_for_it(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    refused("invalid_request", read_spec, tmp_path / "pipe.yaml")
    refused("not_found", read_spec, tmp_path / "gone.yaml")


@pytest.mark.parametrize(
    "text", ["", "no", " a ", "it's: #1, [x]", "a\n  b\n\n#c", "a \r\n\t\x00\x85\u2028é🙂", "- *a"]
)
def test_any_text_that_is_written_is_read_back(text):
    element = m.Element(selector=f"{text}.", frames=[f".{text}."])
    steps = [m.Fill(element=element, value=text), m.Select(element=element, values=[text])]
    spec = m.Spec(version=1, params={"no": m.Param(default=text)}, steps=steps)
    assert read(spec_text(spec)).spec.model_dump() == spec.model_dump()
    assert YAML(typ="safe").load(spec_text(spec))["steps"][0]["value"] == text


def test_the_published_schema_is_current():
    """To renew it, write `schema_text()` to src/gapreel/features/replay/spec/spec.schema.json."""
    assert schema_text() == PUBLISHED
    Draft202012Validator.check_schema(json.loads(PUBLISHED))


def test_the_schema_accepts_what_the_reader_does():
    frozen = read_spec(FROZEN).spec
    assert {step.do for step in frozen.steps} == set(m.KINDS)
    loose = "version: '1'\nparams:\nsteps:\n- {do: dialog, accept: No, tab: '2', timeout_ms: 5_000}"
    assert read(loose).spec.steps == [m.Dialog(accept=False, tab=2, timeout_ms=5000)]
    assert all(map(editor_accepts, [FROZEN.read_text("utf-8"), spec_text(frozen), loose]))


def test_the_schema_refuses_the_mistakes_that_an_editor_can_see():
    accepted = [words for text, _, words in MISTAKES if editor_accepts(text)]
    # An editor cannot tell an empty value from the word null.
    assert accepted == ["has no value"]


def test_the_manuals_specs_are_good():
    docs = Path(__file__).parents[3] / "docs"
    example = (docs / "replay.md").read_text("utf-8").split("```yaml\n")[1].partition("```")[0]
    assert spec_text(read(example).spec) == example
    reference = (docs / "reference" / "specs.md").read_text("utf-8")
    assert [kind for kind in m.KINDS if f"`{kind}`" not in reference] == []


@pytest.mark.long
@settings(max_examples=400, deadline=None)
@given(st.text() | st.text("ab #:-'\"\n\\,[]{}*&!|>%@`?0.~\t\r\x85\u2028"))
def test_random_text_that_is_written_is_read_back(text):
    test_any_text_that_is_written_is_read_back(text)
