import base64
import random
import string

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gapreel.timeline.events import ToolShape
from gapreel.timeline.json_node import Node
from gapreel.timeline.scrub import REDACTED, Provenance, Scrubber
from gapreel.timeline.secrets import catalogue
from gapreel.timeline.secrets.printed import of_output
from gapreel.timeline.tool_call import ToolCall
from tests.timeline.everyday_cases import CODE, NAMED, STORES

ALPHANUMERIC = string.ascii_letters + string.digits


def generated(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


# None of these gives itself away by its look, so it is the place that must.
VALUES = [generated(14), generated(32, "0123456789abcdef"), "Walrus!2031x"]


def journalled(source, output, scrubber=None):
    """A call's input and output, as a recording scrubs them."""
    scrubber = scrubber or Scrubber()
    is_file = " " not in source and not source.startswith("./")
    kind, given = ("read", {"file_path": source}) if is_file else ("shell", {"command": source})
    call = ToolCall.of("", ToolShape(kind=kind), Node(given))
    return scrubber.value(given, 4000), scrubber.excerpt(output, 4000, of_output(call))


def shows(secret, text):
    return any(secret[start : start + 5] in text for start in range(len(secret) - 4))


@pytest.mark.parametrize(("source", "output"), [*STORES, *NAMED])
def test_a_secret_is_hidden_by_where_it_turns_up(source, output):
    for value in VALUES:
        encoded = base64.b64encode(value.encode()).decode()
        call = (text.replace("@@", value).replace("@64", encoded) for text in (source, output))
        stored = str(journalled(*call))
        assert REDACTED in stored
        assert not shows(value, stored) and not shows(encoded, stored), stored


def test_a_store_keeps_its_names_and_evident_settings_and_loses_all_else():
    kept = [
        "# The shop",
        "PORT=3000",
        "DEBUG=false",
        "DB_HOST=db.example.com",
        "API_URL=https://api.example.com/v1",
        "NODE_ENV=production",
        "EMPTY=",
    ]
    hidden = ["A=sunshine", "B=correct horse battery", 'C="two\nlines"', "ADMIN_PASS=$ecret"]
    _, output = journalled("cat .env", "\n".join([*kept, *hidden]))
    names = ["A=[redacted]", "B=[redacted]", 'C="[redacted]"', "ADMIN_PASS=[redacted]"]
    assert output.splitlines() == [*kept, *names]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat .env", "cat: .env: No such file or directory"),
        ("cat .env; npm test", "PORT=1\nTests: 7 passed, 7 total\nok"),
        ("source .env && npm start", "listening\nworkers=four"),
        ("cp .env.example .env && ls", "src\nREADME.md"),
        ("docker run --env-file .env app", "mode=quick"),
        ("cat .env | cut -d= -f1", "MAILER\nUPSTREAM"),
        ("grep -rn 'process.env' src", "src/a.js:1:const mode = process.env.MODE\nmore"),
        ("grep -A 2 .env .gitignore", ".env\ndist\nnode_modules"),
        ("python -m venv env", "created virtual environment"),
        ("git commit -m 'Never cat .env'", "[main 3f118f9] Never cat .env\n 1 file changed"),
        ("git diff main...fix/refresh-token", "+def a():\n+    return 1"),
        ("git show --stat -- secrets.yaml", "Author: Ada\n\n    Rotate\n\n secrets.yaml | 2 +-"),
        ("grep -rn TODO pkg/secret", "pkg/secret/a.go:3:// TODO: cache"),
        ("rg -t py token", "a.py:def parse(token):"),
        ("go test ./... | grep -e FAIL -e PASS", "--- FAIL: TestA (0.00s)\nPASS"),
        ("pytest -k generate_key", "F\n1 failed in 0.1s"),
        ("cat .env && npm test", "PORT=1\n> shop@1.0.0 test"),
        ("cat a.ts", 'const STORAGE_KEY = "shopping-cart-items";'),
        ("cat package.json", '"@a/secrets": "workspace:*",\n"gen:token": "node gen.js"'),
        ("cat locales/de/auth.json", '{"password": "Passwort"}'),
        ("git log --oneline", "9f8e7d6 password: allow unicode"),
        ("env CI=1 make", "built=yes please"),
        ("grep -rn token src", "src/a.py:3:    token = self.token\nsrc/b.py:9:def tokens():"),
        ("git log -1 --format=%H -- src/token.py", generated(40, "0123456789abcdef")),
        ("kubectl get secrets", "NAME   TYPE     DATA   AGE\ndb     Opaque   2      3d"),
        ("src/secrets.py", "1\tdefault = load(name)"),
    ],
)
def test_what_only_comes_near_a_store_stays_readable(command, output):
    assert journalled(command, output)[1] == output


@pytest.mark.parametrize("gutter", ["", "    12\t", "+", "src/a.py:12:"])
@pytest.mark.parametrize("provenance", [Provenance.UNKNOWN, Provenance.CODE])
def test_code_that_only_names_secrets_stays_as_it_is(gutter, provenance):
    lines = [gutter + line for line in CODE.splitlines()]
    assert [Scrubber().text(line, provenance) for line in lines] == lines
    assert Scrubber().text("\n".join(lines), provenance).splitlines() == lines


def test_a_tests_dummies_and_a_certificate_stay_readable_in_code():
    certificate = "\n".join(["MIIDCTCC" + generated(56), generated(64, seed=1)])
    text = f'setCookie("value1")\ncookies = "flavour=plain"\n\tPassword: b64Pwd,\n`{certificate}`'
    assert Scrubber().text(text, Provenance.CODE) == text
    for weak in ("Password1", "secret123", "test!"):
        assert weak not in Scrubber().text(f'password = "{weak}"', Provenance.CODE)
    assert Scrubber().text(f"MIIEvgIBA{generated(55)}", Provenance.CODE) == REDACTED


@pytest.mark.parametrize("length", [24, 32, 40, 64])
@pytest.mark.parametrize("alphabet", [ALPHANUMERIC, ALPHANUMERIC + "-_", ALPHANUMERIC + "+/"])
def test_nearly_every_generated_token_is_hidden_with_no_name_or_vendor(length, alphabet):
    tokens = [generated(length, alphabet, seed) for seed in range(200)]
    missed = [token for token in tokens if shows(token, Scrubber().text(f"got {token} back"))]
    assert len(missed) <= (6 if length == 24 else 2)


@pytest.mark.parametrize("value", [generated(16), "Walrus!2031x"])
def test_a_whole_string_that_looks_like_a_password_needs_no_name(value):
    assert Scrubber().text(f'connect("db", "{value}")') == f'connect("db", "{REDACTED}")'


@pytest.mark.parametrize(
    ("source", "output", "value"),
    [
        ("bin/reset-password -u ada", "New value: @@", "q*" + generated(12)),
        ("a.swift", 'call.setValue("@@", forField: "X-Api-Key")', VALUES[1]),
        ("./run", "GET https://a.test/?q=1&appid=@@&n=2", VALUES[1]),
        ("./run", "signed in as ada (@@) at noon", generated(16)),
        ("./run", "upload -t @@ -f a.xml", VALUES[1]),
        ("a.js", 'accounts: ["@@"],', "0x" + VALUES[1] * 2),
    ],
)
def test_some_places_speak_only_for_a_generated_value(source, output, value):
    assert journalled(source, output.replace("@@", value))[1] == output.replace("@@", REDACTED)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("terraform output -raw db_password", "@@"),
        ("node -p process.env.API_KEY", "@@"),
        ("./seed", "Made the user ada with password @@"),
    ],
)
def test_a_passphrase_is_hidden_where_it_was_asked_for_or_announced(command, output):
    assert "otter" not in journalled(command, output.replace("@@", "tangerine-otter"))[1]


@pytest.mark.parametrize(("prefix", "digits"), [("dapi", 32), ("shpat_", 32), ("dop_v1_", 64)])
def test_the_catalogue_tells_a_vendors_token_from_a_hash(prefix, digits):
    body = generated(digits, "0123456789abcdef")
    assert Scrubber().text(f"é {prefix}{body} {body[::-1]}") == f"é {REDACTED} {body[::-1]}"


def test_gapreels_own_ids_and_a_sessions_path_do_not_load_the_catalogue(monkeypatch):
    monkeypatch.setattr(catalogue, "load", lambda: pytest.fail("It was loaded."))
    text = "rec_6b2eba7689272881 exp_6b2eba7689272881_2050a9bb82 "
    text += "/home/ada/.claude/3e9609dc-99c1-44fa-89e5-1fa14c9a6a62.jsonl"
    assert Scrubber().text(text) == text


@pytest.mark.parametrize(
    "fields",
    [
        {"element": "Password field", "ref": "e1", "text": "sunshine"},
        {"selector": "input[name=api_key]", "value": "sunshine"},
        {"fields": [{"name": "Confirm password", "type": "textbox", "value": "sunshine"}]},
        {"file_path": "/shop/.env", "content": "MAILER=sunshine\n"},
        {"file_path": "/shop/.env", "edits": [{"old_string": "A=1", "new_string": "A=sunshine"}]},
    ],
)
def test_one_argument_of_a_tool_says_that_another_is_secret(fields):
    assert "sunshine" not in str(Scrubber().value(fields, 1000))


def test_a_value_once_hidden_is_hidden_wherever_it_stands():
    scrubber = Scrubber()
    assert (
        scrubber.text("got walrus77, so DB_PASS=walrus77")
        == "got [redacted], so DB_PASS=[redacted]"
    )
    journalled("a.yaml", "kind: Secret\ndata:\n  x: cGlja2xlITQy", scrubber)
    assert scrubber.text("walrus77 pickle!42 d2FscnVzNzc=").split() == [REDACTED] * 3


def test_a_plain_word_or_a_setting_is_not_learnt():
    scrubber = Scrubber()
    journalled("cat .env", "DB_PASSWORD=postgres\nLOOK=midnight\nWHO=acme-shop", scrubber)
    journalled("env", f"IMAGE=payment-service\nBOX=shop-db-1\nGIT_SHA={VALUES[1]}", scrubber)
    text = f"image: postgres:16, midnight, acme-shop, payment-service, shop-db-1, {VALUES[1]}"
    assert scrubber.text(text) == text


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("cat .env", 'A="@@"'),
        ("cat .env", "A=@@"),
        ("./run", '{"token": "@@"}'),
        ("./run", "the token is @@ now"),
        ("echo '@@' | docker login --password-stdin", ""),
    ],
)
def test_a_long_value_is_hidden_to_its_end(source, output):
    value = "-".join(generated(4, "0123456789abcdef", seed) for seed in range(400)) + "!7"
    stored = str(journalled(source.replace("@@", value), output.replace("@@", value)))
    assert value[-9:] not in stored and value[:9] not in stored


PIECES = sorted(
    {piece for case in (*STORES, *NAMED) for text in case for piece in text.split("@@")}
)


@settings(
    deadline=None, derandomize=True, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(st.lists(st.sampled_from([*PIECES, *VALUES, "\n", "\r\n", "é"]), max_size=8), st.data())
def test_any_mixture_cut_anywhere_gives_spans_inside_the_text(pieces, data):
    text = "".join(pieces)
    text = text[data.draw(st.integers(0, 9)) : data.draw(st.integers(0, len(text)))]
    for provenance in Provenance:
        spans = Scrubber().spans(text, provenance, learn=True)
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(set(edges)) and all(0 <= edge <= len(text) for edge in edges)
