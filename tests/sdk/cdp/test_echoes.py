"""A secure value that the page repeats in another form."""

import random
import string

import pytest

from gapreel.timeline.secrets.known import forms
from tests.sdk.cdp.echoing import ECHOES, PASSWORD
from tests.sdk.cdp.loud import STYLE, leaks
from tests.sdk.cdp.test_secure_fields import check
from tests.sdk.typescript.project import REPOSITORY, SAMPLER


def test_the_sampler_knows_the_same_forms_as_the_text_scrubber(page):
    chance = random.Random(3)
    letters = [*string.printable, *"éß中😀\x7f\x01\u2028", "%20"]
    values = ["".join(chance.choices(letters, k=chance.randint(1, 90))) for _ in range(400)]
    values += [string.punctuation, "😀😀", "4711", "quay5"]
    source = (REPOSITORY / SAMPLER / "3-encodings.js").read_text()
    found = page.evaluate(f"(values) => {{{source}; return values.map(formsOf)}}", values)
    for value, known in zip(values, found, strict=True):
        assert set(known) == forms(value), repr(value)


@pytest.mark.parametrize("kind", ["password", "text"])
def test_every_encoding_of_a_secure_value_is_covered(page, site, record, stored, kind):
    page.goto(site.add(ECHOES.replace("type=password", f"type={kind}")))
    with record(page) as recorder:
        page.fill("#p", PASSWORD)
        page.click("button")
        page.wait_for_timeout(300)
        page.fill("#p", "a second attempt")
        page.wait_for_timeout(400)
    if kind == "text":
        assert leaks(stored(recorder))
    else:
        check(stored(recorder), visible=0.3)


def test_a_short_value_is_covered_in_base64_and_where_it_stands_alone(page, site, record, stored):
    echo = "<p>Order 947113 <p><b class=loud>${btoa(value)}</b> PIN<b class=loud>${value}</b>ok"
    page.goto(site.add(f"{STYLE}<input name=pin oninput='o.innerHTML = `{echo}`'><div id=o></div>"))
    with record(page) as recorder:
        page.fill("input", "4711")
        page.wait_for_timeout(400)
    check(stored(recorder), visible=0.93)
