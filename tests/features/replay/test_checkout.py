"""The shop's checkout, recorded over MCP by an agent that stops to think."""

import random
import subprocess
import sys
import time

import pytest

from tests.browser.checkout import GIFT_NOTE, SECURE_VALUES, check_out
from tests.features.replay.conftest import over_mcp
from tests.features.replay.recorded import environment, shop_params, transpile
from tests.support.shop import shop
from tests.support.shop.layers import altered, random_delays

MOST_DELAY_S = 0.4


@pytest.fixture(scope="module")
def store():
    with shop() as server:
        yield server


@pytest.fixture(scope="module")
def recording_id(shared, store):
    chance = random.Random(8)
    with over_mcp(shared) as call:

        def pausing(tool, **arguments):
            time.sleep(chance.choice((0, 0, 0.1, 0.6)))
            return call(tool, **arguments)

        call("browser_tab_new", url=f"{store.url}/login", private=True)
        call("rec_start", target={"kind": "browser_tab"}, label="Checkout")
        check_out(pausing, shared.cwd)
        return call("rec_stop")["recording_id"]


@pytest.fixture(scope="module")
def spec(shared, recording_id):
    return transpile(shared, recording_id, shared.cwd / f"{recording_id}.yaml")


def assert_one_order(store):
    posts = [each for each in store.requests if each.method == "POST"]
    assert [each.path for each in posts] == ["/login", "/cart", "/orders", "/beacon"]
    assert posts[1].fields == {"item": "lantern"}
    order = posts[2].fields
    assert (order["city"], order["note"]) == ("Portland", ("gift-note.txt", GIFT_NOTE))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 20))]
)
def test_the_checkout_replays_whatever_the_servers_delays(shared, store, spec, seed):
    store.requests.clear()
    with altered(store, random_delays(seed, MOST_DELAY_S)):
        done = shared.data("replay", spec, env=environment(shop_params(spec)))
    [replayed] = done["items"]
    assert (replayed["passed"], replayed["fallbacks"]) == (True, [])
    assert_one_order(store)
    journal = shared.home / "recordings" / replayed["recording_id"] / "journal.jsonl"
    kept = spec.read_text() + journal.read_text()
    assert [value for value in SECURE_VALUES if value in kept] == []


@pytest.mark.long
def test_the_checkouts_generated_playwright_test_passes(shared, store, recording_id, spec):
    test = transpile(shared, recording_id, shared.cwd / "test_buy.py", "--format", "playwright")
    store.requests.clear()
    with altered(store, random_delays(20, MOST_DELAY_S)):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test],
            cwd=shared.cwd,
            env=shared.env | environment(shop_params(spec)),
            capture_output=True,
            text=True,
        )
    assert "1 passed" in done.stdout, done.stdout + done.stderr
    assert_one_order(store)
