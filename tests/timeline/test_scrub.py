"""Fake tokens are put together from parts, so that no secret scanner sees one in this file."""

import base64
import json
import string
import threading
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.timeline.scrub import (
    REDACTED,
    Scrubber,
    closes_private_key,
    opens_private_key,
    secret_values,
)
from tests.timeline.scrub_cases import FILLER, PLACES, READABLE, TOKENS

untimed = settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])


def scrub(text):
    return Scrubber().text(text)


KNOWN = "Zq7/xK+w 9é\"R'?>~p"
TOKEN = TOKENS[0]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
BODY = [FILLER[:64], FILLER[1:65], "Qx9w=="]
PIXEL = "iVBORw0KGgo" + FILLER

FRAGMENTS = [
    *["password", "token", "--token", "Cookie", "Authorization", "Bearer ", "-u ", "https://"],
    *["=", ":", ": ", " ", "\n", '"', "'", '\\"', "\\", "@", "?", "&", "[", "]", "{", "}", ","],
    *["abc", "é", "İ", "\x1b[31m", "sk-", REDACTED, TOKEN, KNOWN, BEGIN, END, BODY[0]],
]
TRICKY_TEXT = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)
ANY_TEXT = st.text(st.characters(codec=None) | st.just("\ud800")) | TRICKY_TEXT
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(ANY_TEXT, inner),
    max_leaves=20,
)


def shows_part_of(secret, text):
    return any(secret[start : start + 4] in text for start in range(len(secret) - 3))


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_is_known_by_its_shape(token):
    for place in ("{}", "use {}.", '"a\\n{}"', "x%3D{}&y", "({})"):
        assert scrub(place.format(token)) == place.format(REDACTED)


@pytest.mark.parametrize("place", PLACES)
def test_only_the_secret_is_hidden_where_its_place_gives_it_away(place):
    before, secret, after = place.replace("»", "«").split("«")
    assert scrub(before + secret + after) == before + REDACTED + after


@pytest.mark.parametrize("text", READABLE)
def test_ordinary_text_stays_readable(text):
    assert scrub(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", "\n+", "\n    12\t", " "])
def test_a_private_key_is_hidden_with_or_without_its_ends(newline):
    assert scrub(f"a {newline.join([BEGIN, *BODY, END])} z") == f"a {REDACTED} z"
    assert scrub(f"a {newline.join([BEGIN, *BODY])}\n$ ls -l") == f"a {REDACTED}\n$ ls -l"
    assert scrub(f"$ tail key\n{newline.join([*BODY, END])} z") == f"$ tail key\n{REDACTED} z"


def test_a_public_key_and_a_certificate_stay():
    for kind in ("PUBLIC KEY", "CERTIFICATE"):
        text = f"-----BEGIN {kind}-----\n{BODY[0]}\n-----END {kind}-----"
        assert scrub(text) == text


@pytest.mark.parametrize(
    ("line", "opens", "closes"),
    [
        (BEGIN, True, False),
        (BEGIN.replace("PRIVATE", "\x1b[31mPRIVATE\x1b[m"), True, False),
        (END, False, True),
        (f"{BEGIN}\\n{BODY[0]}\\n{END}", False, True),
        (END + BEGIN, True, False),
        (BODY[0], False, False),
    ],
)
def test_one_line_tells_whether_a_key_opens_or_closes(line, opens, closes):
    assert (opens_private_key(line), closes_private_key(line)) == (opens, closes)


@pytest.mark.parametrize(
    "written",
    [
        KNOWN,
        quote(KNOWN),
        quote(KNOWN, safe=""),
        quote_plus(KNOWN),
        json.dumps(KNOWN)[1:-1],
        json.dumps(KNOWN, ensure_ascii=False)[1:-1],
        json.dumps(json.dumps(KNOWN)[1:-1])[1:-1],
        base64.b64encode(KNOWN.encode()).decode(),
        base64.urlsafe_b64encode(KNOWN.encode()).decode(),
    ],
)
def test_a_known_value_is_hidden_in_each_of_its_forms(written):
    assert Scrubber([KNOWN]).text(f"é{written}é") == f"é{REDACTED}é"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_known_value_is_hidden_inside_longer_base64(user):
    encoded = base64.b64encode(f"{user}:{KNOWN}\n".encode()).decode()
    head, tail = Scrubber([KNOWN]).text(encoded).split(REDACTED)
    assert len(head) <= 6 and len(tail) <= 5


def test_each_line_of_a_known_value_is_hidden_but_trivial_values_are_not():
    scrubber = Scrubber(["{\n  first line\n  second line\n}", "", "a"])
    assert scrubber.text("{a second line}") == f"{{a {REDACTED}}}"


def test_overlapping_occurrences_leave_nothing():
    assert Scrubber(["abcabc", "cxyz"]).spans("-abcabcabcxyz-") == [(1, 13)]


def test_values_may_be_added_while_another_thread_scrubs():
    scrubber = Scrubber([KNOWN])
    values = [f"learned-{number}-later" for number in range(400)]
    adders = [
        threading.Thread(target=lambda half=half: [scrubber.add(value) for value in half])
        for half in (values[:200], values[200:])
    ]
    for adder in adders:
        adder.start()
    while any(adder.is_alive() for adder in adders):
        assert scrubber.text(KNOWN) == REDACTED
    assert scrubber.text(" ".join(values)).split() == [REDACTED] * 400


def test_the_environment_gives_secrets_and_not_settings():
    secrets = {"GITHUB_TOKEN": "t0ken-1", "PGPASSWORD": "12345678", "STRIPE_KEY": "/aB+c/D9x"}
    url = {"DATABASE_URL": "postgres://app:p%40ss-9@db/app"}
    others = {
        "PWD": "/home/Me/Project",
        "OLDPWD": "/home/Me",
        "SSH_AUTH_SOCK": "/tmp/ssh-X/agent.1",
        "GAPREEL_CORE_TOKEN_PATH": "/Data/token",
        "DB_PASSWORD_FILE": "Secrets.txt",
        "GOOGLE_APPLICATION_CREDENTIALS": "/etc/gcp/account.json",
        "MAX_TOKENS": "4096",
        "MAX_THINKING_TOKENS": "1000000",
        "USE_AUTH": "1",
        "SECRET": "true",
        "GIT_AUTHOR_NAME": "Ada Lovelace",
        "CLAUDE_CODE_SESSION_ID": "3e9609dc-99c1-44fa-89e5-1fa14c9a6a62",
        "TOKENIZERS_PARALLELISM": "Parallel",
        "KEYBOARD_LAYOUT": "us-intl",
    }
    assert secret_values(secrets | url | others) == [*secrets.values(), "p%40ss-9", "p@ss-9"]


def test_the_environment_gives_secrets_from_inside_other_values():
    environment = {"OTEL_EXPORTER_OTLP_HEADERS": "team=web,x-api-key=Zq7xKw9R"}
    assert secret_values(environment) == ["Zq7xKw9R"]


@pytest.mark.parametrize(
    ("before", "tail"),
    [
        ("echo ", KNOWN[:4]),
        ("echo ", KNOWN[:-1]),
        ("echo ", TOKEN[:4]),
        ("echo ", TOKEN[:9]),
        ("echo ", "eyJhbGciOi.eyJ"),
        ("Bearer ", "a1b2"),
        ("git clone https://ada:", "hunt"),
        ("git clone https://ada:", "123"),
    ],
)
def test_unfinished_text_also_hides_a_tail_that_starts_a_secret(before, tail):
    scrubber, text = Scrubber([KNOWN]), before + tail
    assert scrubber.spans(text, unfinished=True) == [(len(before), len(text))]
    assert scrubber.spans(text) == scrubber.spans(text + "\n", unfinished=True) == []


@pytest.mark.parametrize("text", [KNOWN[:3], "a task-", "on http://localhost:3000"])
def test_unfinished_text_keeps_an_innocent_tail(text):
    assert Scrubber([KNOWN]).spans(text, unfinished=True) == []


@untimed
@given(st.sampled_from([*TOKENS, KNOWN, "PASSWORD=Zq7xKw9R"]), st.lists(st.integers(0, 60)))
def test_colour_codes_anywhere_do_not_save_a_secret(secret, places):
    coloured = secret
    for place in sorted(places, reverse=True):
        coloured = (
            coloured[:place] + "\x1b[01;31m\x1b[K" * (place <= len(secret)) + coloured[place:]
        )
    visible = Scrubber([KNOWN]).text(f"a {coloured} z").replace("\x1b[01;31m\x1b[K", "")
    assert visible in (f"a {REDACTED} z", f"a PASSWORD={REDACTED} z")


@settings(untimed, max_examples=500)
@given(TRICKY_TEXT, st.booleans())
def test_spans_are_sorted_apart_and_inside_the_text(text, unfinished):
    edges = [edge for span in Scrubber([KNOWN]).spans(text, unfinished=unfinished) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)


@settings(untimed, max_examples=500)
@given(TRICKY_TEXT)
def test_scrubbing_is_idempotent_and_leaves_no_known_secret(text):
    scrubber = Scrubber([KNOWN, "acted]abc", "redact"])
    once = scrubber.text(text)
    assert scrubber.text(once) == once
    assert KNOWN not in once and TOKEN not in once


def test_an_excerpt_keeps_both_ends_and_counts_the_rest():
    text = "".join(f"{number:05} " for number in range(100_000))
    head, note, tail = Scrubber().excerpt(text, 200).split(" … ")
    assert text.startswith(head) and text.endswith(tail) and min(len(head), len(tail)) > 70
    assert note == f"[{len(text) - len(head) - len(tail):,} characters left out]"
    assert Scrubber().excerpt(f"short {TOKEN}", 16) == f"short {REDACTED}"


@untimed
@given(st.integers(0, 200), st.integers(0, 120), st.sampled_from([0, 300, 100_000]))
def test_no_cap_exposes_part_of_a_secret(limit, margin, middle):
    secrets = f"{TOKEN} {KNOWN} --password {FILLER[20:40]} "
    text = " " * margin + secrets + ". " * middle + secrets + " " * margin
    excerpt = Scrubber([KNOWN]).excerpt(text, limit)
    assert len(excerpt) <= limit
    assert not shows_part_of(FILLER, excerpt) and not shows_part_of(KNOWN, excerpt)


@pytest.mark.parametrize(
    "text",
    ["token=" + FILLER * 9000, "\n".join([BEGIN, *BODY[:2] * 9000, END])],
    ids=["one word", "private key"],
)
def test_a_secret_longer_than_an_excerpt_looks_is_still_hidden(text):
    assert not shows_part_of(FILLER, Scrubber().excerpt(text, 500))


def test_an_excerpt_scans_only_the_ends_of_a_huge_text():
    class Counting(Scrubber):
        scanned = 0

        def spans(self, text, *more, **options):
            self.scanned += len(text)
            return super().spans(text, *more, **options)

    scrubber = Counting()
    scrubber.excerpt("password=x " * 2_000_000, 4000)
    assert 0 < scrubber.scanned < 200_000


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": [{"apiKey": {"x": 1}, "pin": 2}]}, {"a": [{"apiKey": REDACTED, "pin": 2}]}),
        ({"password": 1234, "token": None}, {"password": REDACTED, "token": None}),
        ({TOKEN: f"use {TOKEN}"}, {REDACTED: f"use {REDACTED}"}),
        (["cli", "--token", "x", "--tag", "y"], ["cli", "--token", REDACTED, "--tag", "y"]),
        (["curl", "-u", "ada:x"], ["curl", "-u", f"ada:{REDACTED}"]),
        (["Cookie", "a=b"], ["Cookie", REDACTED]),
        ({"name": "API_KEY", "value": "x"}, {"name": "API_KEY", "value": REDACTED}),
        ({"type": "base64", "data": "AAAA"}, {"type": "base64", "data": "[data left out]"}),
        (
            [PIXEL, f"url(data:image/png;base64,{PIXEL})"],
            ["[data left out]", "url([data left out])"],
        ),
        ([float("nan"), float("inf"), {"\ud800": "\udfff"}], [None, None, {"\ufffd": "\ufffd"}]),
        ([87654321], [REDACTED]),
    ],
)
def test_a_value_is_scrubbed_throughout(value, expected):
    assert Scrubber(["87654321"]).value(value, 1000) == expected


def test_an_ordinary_value_is_unchanged():
    value = {"key": "Enter", "input_tokens": 10, "author": "x", "n": [1.5, True, None, [], {}]}
    assert Scrubber().value(value, 200) == value


def test_a_long_member_does_not_crowd_out_a_short_one():
    fitted = Scrubber().value({"content": "line\n" * 100_000, "file_path": "src/app.py"}, 500)
    assert fitted["file_path"] == "src/app.py"
    assert 350 < len(json.dumps(fitted, ensure_ascii=False)) <= 550


def test_depth_and_breadth_are_capped():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert json.dumps(Scrubber().value(deep, 100_000)).count("[") == 12
    *kept, note = Scrubber().value(list(range(100_000)), 300)
    assert kept == list(range(len(kept))) and note == f"[{100_000 - len(kept):,} more left out]"


@untimed
@given(ANY_JSON, st.integers(0, 1000))
def test_any_value_becomes_strict_json_of_about_the_limit(value, limit):
    written = json.dumps(Scrubber([KNOWN]).value(value, limit), allow_nan=False, ensure_ascii=False)
    assert written.encode().decode() == written
    assert len(written) <= limit * 1.25 + 200
    assert TOKEN not in written


@untimed
@given(st.text(string.ascii_letters + string.digits + string.punctuation + " é", min_size=1))
def test_any_password_in_json_is_hidden_at_any_depth_of_escaping(password):
    text, expected = {"password": f"Z{password}", "n": 1}, {"password": REDACTED, "n": 1}
    for _ in range(3):
        text, expected = json.dumps(text), json.dumps(expected)
        assert scrub(text) == expected


@pytest.mark.parametrize("value", ["walnut-91-Zebra", "Kp8-otter-Lamp-42", "Tide4-Moss-Anvil"])
def test_a_password_of_words_and_numbers_is_hidden_in_a_sentence(value):
    assert Scrubber().text(f"Log in. The password is {value}.").endswith(" is [redacted].")


@pytest.mark.parametrize("words", ["AES-256-GCM encrypted", "SHA-256-hashed", "base64-url-encoded"])
def test_how_a_password_is_stored_is_no_password(words):
    assert Scrubber().text(text := f"The password is {words}.") == text
