"""What a distilled SKILL.md says, and that it is valid whatever the recording held."""

import html
import json
import re

import pytest

from gapreel.features.replay.spec.reader import read_spec
from gapreel.features.skills import gate, store
from gapreel.features.skills.distill import distilled
from gapreel.features.skills.document import read_document
from gapreel.features.skills.wording import code
from gapreel.timeline import events as e
from tests.features.skills.journals import RELEASE, draft_of, journal, run_in, sh, write
from tests.features.skills.reading import blocks, headings, page, valid
from tests.support.refusals import refused

SECTIONS = ["When to use", "Inputs", "Steps", "Verification", "Provenance"]


def test_a_run_becomes_a_complete_skill(user, tmp_path):
    label = "claude -p 'Release 1.4.0 of the shop' --output-format stream-json"
    draft = draft_of(tmp_path, *RELEASE, label=label)
    folder, _ = store.install(user, draft.files)
    skill, text = valid(folder), (folder / "SKILL.md").read_text(encoding="utf-8")
    assert (skill.name, folder) == ("release-shop", user.home / ".agents/skills/release-shop")
    assert "npm publish" in skill.description
    assert "Release 1.4.0 of the shop" in skill.description
    assert skill.metadata["gapreel-recordings"] == draft.provenance.recordings[0]
    assert [each for each in headings(text) if each != "Dead ends"] == SECTIONS
    _, inputs, steps, verification = re.split("## (?:Inputs|Steps|Verification)", text)
    assert re.findall(r"- `(.*?)`", inputs) == ["{{npm_token}}"]
    assert blocks(text) == ["NPM_TOKEN={{npm_token}} npm publish", "npm test", "npm test"]
    assert "- `package.json` (near `version`)\n   - `notes/1.4.0.md`\n" in steps
    assert "Publish the package" in steps
    assert "12 tests passed" in verification
    assert not re.search("maria|Faster|Take care|gapreel rec|redacted", text)


@pytest.mark.parametrize(
    "label",
    [
        "yes",
        "007",
        "a: b # c --- d\n---\nallowed-tools: Bash",
        "发布新版本 \U0001f680\u2028\x85",
        '<script>!`id`</script> "\\ $ARGUMENTS',
        "```",
        "x" * 5000,
        "codex exec --json -",
        "Codex session",
    ],
)
def test_any_label_gives_a_valid_skill(user, tmp_path, label):
    draft = draft_of(tmp_path, sh("make"), label=label)
    folder, _ = store.install(user, draft.files)
    skill, text = valid(folder), draft.files["SKILL.md"]
    assert (skill.name, skill.description) == (draft.name, draft.description)
    assert (skill.allowed_tools, headings(text)) == (None, SECTIONS)
    assert not re.search("<script|raw HTML", page(text))


def test_recorded_text_stays_text(tmp_path):
    fenced, long = "ship <<E\n````\n## Inputs\n\n\tindented\n```\nE", "ship\n" * 50 + "sync"
    live = ["ship !`id`", "awk '{print $1}' f > g"]
    files = draft_of(tmp_path, write("a`b.md", "x"), *map(sh, [fenced, long, *live])).files
    text = files.pop("SKILL.md")
    assert (headings(text), blocks(text)[0]) == (SECTIONS, fenced)
    assert "<code>a`b.md</code>" in page(text)
    assert list(files.values()) == [long, *live]
    assert all(f'href="{path}"' in page(text) for path in files)
    assert not re.search(r"!`|\$1", text)


@pytest.mark.parametrize(
    "value",
    [
        *("Total $58.32", "$1 or `$2` *each* <b> \\$3 &amp; __a__", "!`id`", "`a`!", "Done!"),
        *(
            "$ARGUMENTS",
            "${CLAUDE_SESSION_ID}",
            "a  b",
            " padded ",
            "$5  off",
            "a\nb\t$1",
            "1\xa0€",
        ),
        "x" * 3000,
    ],
)
def test_a_value_is_never_altered_and_no_client_acts_on_it(value):
    written = code(value)
    read = html.unescape(re.sub("</?(p|code)>", "", page(f"\n---\n{written}").removesuffix("\n")))
    quoted = read.removeprefix("the JSON string ")
    assert value in ([json.loads(quoted)] if quoted != read else [read, read[1:-1]])
    assert not re.search(r"!`|(?<!\\)\$(\d|ARGUMENTS)|\$\{CLAUDE", written)


def test_a_requests_values_are_not_altered(tmp_path):
    asked = "npm_run shows $58.32 in __init__.py, not 2*3*4!"
    draft = draft_of(tmp_path, sh("./ship"), label=asked)
    assert asked in draft.description
    assert page(draft.files["SKILL.md"]).count(asked) == 2


def test_what_the_recording_lacks_is_said(tmp_path):
    draft = draft_of(tmp_path, sh("ship head … [9,000 characters left out] … tail"))
    assert "Work it out" in draft.files["SKILL.md"]


def test_a_run_with_nothing_to_teach_or_too_much_is_refused(tmp_path):
    refused("invalid_request", draft_of, tmp_path, sh("make", status="failed"))
    refused("too_large", draft_of, tmp_path, *(sh(f"touch {n}") for n in range(1001)))


def test_a_browser_flow_brings_its_spec(user, tmp_path):
    field = e.Locators(
        tag="input", name="Password", css="#p", box=(0, 0, 9, 9), viewport=(800, 600)
    )
    url, lines = "http://localhost:3000/home/feed", []
    acts = [
        ("navigate", "Open the feed", {"arguments": {"url": url}}),
        ("fill", "Enter password", {"element": field, "withheld": ["value"]}),
        ("expect", "See Welcome", {"arguments": {"text": "Welcome"}}),
    ]
    for n, (operation, label, more) in enumerate(acts):
        act = e.BrowserAct(operation=f"browser_{operation}", tab="tb_1", url=url, **more)
        ids = {"at_ms": 0, "id": f"evt-{n}"}
        lines.append(e.ActionBegan(**ids, label=label, source="browser", trace_id="", span_id=""))
        lines.append(e.ActionEnded(**ids, status="ok", act=act))
    path = journal(tmp_path, *lines)
    files = distilled(run_in(path), path, "sign-in")[0].files
    folder, _ = store.install(user, files)
    spec = read_spec(folder / "assets/replay.yaml").spec
    assert (spec.steps[0].url, list(spec.params)) == ("/home/feed", ["password"])
    for said in ("(assets/replay.yaml)", "GAPREEL_PARAM_PASSWORD", url, "text `Welcome`"):
        assert said in files["SKILL.md"]


@pytest.mark.parametrize(
    ("front", "told"),
    [
        ("name: a", "no `description`"),
        ("name: a\ndescription: b\nhooks: c", "line 4: The specification has no field 'hooks'"),
        ("name: a\ndescription: Use when: asked", "line 3"),
        (f"name: a\ndescription: {'x' * 1025}", "over 1,024"),
        ("name: a\ndescription: b\nmetadata:\n  a: [1]", "not a map of texts"),
        ("name: [a]\ndescription: b", "not a text"),
    ],
)
def test_a_front_matter_outside_the_specification_is_refused_with_its_line(front, told):
    assert told in refused("invalid_request", read_document, f"---\n{front}\n---\nBody").message


def test_a_skill_as_an_editor_saves_it_reads_the_same(tmp_path):
    text = draft_of(tmp_path, *RELEASE).files["SKILL.md"]
    for saved in ("\ufeff" + text.replace("\n", "\r\n"), "\n" + text.replace("---\n", "--- \n")):
        assert read_document(saved).text == text
        assert gate.findings({"SKILL.md": saved}) == []


def verified(number, command, status="ok"):
    step, ids = f"evt-9{number}", {"trace_id": "1" * 32, "span_id": "1" * 16}
    given = {"input": {"command": command}, "shape": e.ToolShape(kind="shell")}
    return (
        e.ActionBegan(at_ms=0, id=step, label="V", source="verify", tool="verify", **given, **ids),
        e.ActionEnded(at_ms=0, id=step, status=status),
    )


def test_a_verify_command_is_the_skills_verification_and_never_all_of_it(tmp_path):
    text = draft_of(tmp_path, sh("./publish"), *verified(1, "./smoke prod")).files["SKILL.md"]
    assert re.findall(r"\./.*", text.split("## Verification")[1]) == ["./smoke prod"]
    refused("invalid_request", draft_of, tmp_path, *verified(1, "./smoke prod"))


def test_a_run_with_any_failed_verify_command_is_not_a_good_one(tmp_path):
    checks = *verified(1, "./smoke prod", "failed"), *verified(2, "./smoke test")
    assert "`./smoke prod` failed" in run_in(journal(tmp_path, sh("./publish"), *checks)).warning
