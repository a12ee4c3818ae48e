"""Finding a value that the owner has named, and taking it out of lines."""

import base64
import json
import random
import textwrap
from urllib.parse import quote

import pytest

from gapreel.timeline import events as e
from gapreel.timeline.journal import seal, unseal
from gapreel.timeline.redaction import Redaction
from gapreel.timeline.secrets.unwanted import Unwanted
from tests.support.refusals import refused

VALUE = 'plum7orchard/"Kestrel"&42+wick'
DSN = "postgres://shop:q8Zr2mKw@localhost:5432/shop"


def cleaned(value, text):
    return Redaction(Unwanted(value)).text(text, "#")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"a{VALUE}b", "a#b"),
        (f"?key={quote(VALUE, safe='')}&x", "?key=#&x"),
        (json.dumps(json.dumps(VALUE)), r'"\"#\""'),
        (base64.b64encode(VALUE.encode()).decode(), "#"),
        (f"{VALUE[:5]}… and ...{VALUE[-4:]}", "#… and ...#"),
        (
            f"{VALUE[:6]} … [9 characters left out] … {VALUE[-6:]}",
            "# … [9 characters left out] … #",
        ),
        (f"{VALUE[:10]}\nnext", "#\nnext"),
        (f"tail {VALUE[-11:]}", "tail #"),
        (f"{VALUE[:3]}\r\n   {VALUE[3:]}", "#\r\n   #"),
        (f"+a {VALUE[:3]}\n+{VALUE[3:-2]}\n+{VALUE[-2:]} b", "+a #\n+#\n+# b"),
        (f"  1\t{VALUE[:-3]}\n  2\t{VALUE[-3:]}", "  1\t#\n  2\t#"),
        (f"│ {VALUE[:4]} │\n│ {VALUE[4:]} │", "│ # │\n│ # │"),
        (f"{VALUE[:2]}\\\n{VALUE[2:]}", "#\\\n#"),
        (f"\x1b[31m{VALUE[:3]}\x1b[0m{VALUE[3:]}", "\x1b[31m#\x1b[0m#"),
        (f"**{VALUE[:3]}**{VALUE[3:5]}\u200b{VALUE[5:]}", "**#**#\u200b#"),
        (f"| {VALUE[:15]} | ok |\n| {VALUE[15:]} | no |", "| # | ok |\n| # | no |"),
    ],
)
def test_a_value_is_found_encoded_cut_short_and_wrapped(text, left):
    assert cleaned(VALUE, text) == left


def test_no_width_of_wrapping_leaves_any_of_it():
    for value in (VALUE, DSN, "correct horse battery staple", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaab"):
        for width in range(1, len(value)):
            wrapped = "\n".join(textwrap.wrap(value, width))
            assert set(cleaned(value, wrapped)) <= set("#\n "), wrapped


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (DSN, "listening on localhost:5432 as shop, with postgres://other"),
        ("password123", "Enter your password here"),
        ("together", "to get her\n"),
        ("sk-test-aaaa1111", "sk-test-aaaa2222"),
        ('{\n"key": "plum7orchard",\n"on":\ntrue\n}', "it is true {}"),
    ],
)
def test_what_other_text_has_in_common_with_it_stays(value, text):
    assert cleaned(value, text) == text


def test_a_value_of_several_lines_is_found_whole_and_line_by_line():
    value = "first-line-91\r\ntrue\r\nsecond line 77\r\n"
    assert cleaned(value, "first-line-91\ntrue\nsecond line 77") == "#\n#\n#"
    assert cleaned(value, "4: second line 77.") == "4: #."
    assert cleaned("admin\n", "user admin") == "user #"


@pytest.mark.parametrize("value", ["", "abc\n", " a \n b ", "redacted"])
def test_a_value_that_cannot_sensibly_be_removed_is_refused(value):
    refused("invalid_request", Unwanted, value)


def test_a_line_keeps_its_length_its_seal_and_the_words_that_are_gapreels():
    chance = random.Random(7)
    for value in ("failed", "label", "4711", "action", "naïve pässword", VALUE):
        line = e.ActionEnded(at_ms=4711, id="evt-4711", status="failed", label=value)
        line.output = "".join(chance.choices([value, " ", "\n", "é", '"'], k=40))
        line.act = e.BrowserAct(operation="x", tab="t", url=value, arguments={value: [4711]})
        content = line.model_dump_json(exclude_none=True).encode()
        for stored in (seal(content, 99), content + b"\n"):
            after = Redaction(Unwanted(value)).of_line(stored)
            assert len(after) == len(stored) and bool(unseal(after)) == bool(unseal(stored))
            read = e.ActionEnded.model_validate_json(after)
            assert (read.at_ms, read.id, read.status) == (4711, "evt-4711", "failed")
            assert value not in f"{read.label} {read.output} {read.act.url} {read.act.arguments}"


def test_a_damaged_line_loses_the_value_and_stays_damaged():
    stored = seal(e.AgentSaid(at_ms=1, text=f"xé {VALUE}").model_dump_json().encode(), 0)
    after = Redaction(Unwanted(VALUE)).of_line(stored.replace(b"x\xc3", b"x\xff"))
    assert len(after) == len(stored) and b"orchard" not in after and not unseal(after)


def test_a_trace_id_that_is_the_value_stays_a_valid_id():
    value = "0af7651916cd43dd8448eb211c80319c"
    line = e.Marked(at_ms=0, id="evt-001", note="x", severity="info", source="sdk", trace_id=value)
    after = Redaction(Unwanted(value)).of_line(seal(line.model_dump_json().encode(), 0))
    assert e.Marked.model_validate_json(after).trace_id == "f" * 32


@pytest.mark.parametrize("lead", [b"", b"k", b"the key is: "])
@pytest.mark.parametrize(
    "dump",
    [
        bytes.hex,
        lambda data: data.hex().upper(),
        lambda data: data.hex(":"),
        lambda data: "\n".join(
            f"{at:08x}: {part.hex(' ', -2):39}  {part.decode().replace(chr(10), '.')}"
            for at in range(0, len(data), 16)
            for part in [data[at : at + 16]]
        ),
        lambda data: "".join(f"\\x{byte:02x}" for byte in data),
        lambda data: "\n".join(data[at : at + 30].hex() for at in range(0, 60, 30)),
        lambda data: "\n".join(f"{at:07o} {data[at : at + 16].hex(' ')}" for at in (0, 16, 32)),
        lambda data: "\n".join(
            f"{at:08x}: {data[at : at + 16].hex(' ', -2)}" for at in (0, 16, 32)
        ),
    ],
)
def test_a_value_is_found_in_hex(dump, lead):
    value = "walrus-pickle-thunder-marmot"
    cleaned = Redaction(Unwanted(value)).text(dump(lead + value.encode() + b"\n"))
    left = cleaned.lower().replace("\\x", "").replace(":", "").replace(" ", "")
    assert not [at for at in range(len(value) - 3) if value[at : at + 4].encode().hex() in left]
    assert "walr" not in cleaned and "rmot" not in cleaned


@pytest.mark.parametrize(
    "value", [VALUE, DSN, "4929 1234 5678 9012", "rnrn-nrrn-7", "пароль-от-почты"]
)
def test_the_quick_look_for_letters_passes_over_no_wrapped_value(value):
    breaks = ["\n", "\r\n  12\t", "\\\n", "\\r\\n", '" +\n "', " │\n│ ", "\n+", "\n 7 | ", "**"]
    breaks += ["\x1b[1m", "\\e[0m", "\\u001b[31m", "x\x08", "\u200b", " ↩\n"]
    chance, quick, thorough = random.Random(value), Unwanted(value), Unwanted(value)
    thorough._may_be_wrapped = lambda _: True
    for _ in range(100):
        some = chance.sample(breaks, 2)
        text = "".join(each + chance.choice(some) * (chance.random() < 0.4) for each in value)
        assert quick.spans(f"key {text} end") == thorough.spans(f"key {text} end")
