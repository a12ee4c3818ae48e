"""One recorded purchase, replayed on later releases of the shop. `-m long` runs the rest."""

from typing import NamedTuple

import pytest

from gapreel.features.replay.spec.reader import read_spec
from tests.features.replay.conftest import over_mcp
from tests.features.replay.recorded import shop_params, transpile
from tests.support.install import eventually
from tests.support.shop import CARD, EMAIL, EXPIRY, ONE_TIME_CODE, PASSWORD, SECURITY_CODE, shop
from tests.support.shop.layers import altered
from tests.support.shop.releases import BREAKS, HARMLESS, first_release

IN_CI = {
    "ids are renamed",
    "the dialog asks something else",
}


class Deed(NamedTuple):
    """A request that changes something, or that tells of a press."""

    path: str
    fields: dict


class Trial:
    """A shop, the spec of a purchase there, and the deeds that the server saw at each step."""

    def __init__(self, install, store, folder):
        self.store, self.owner, self.deeds = store, install.client(folder.name), {}
        with over_mcp(install) as call:
            call("browser_tab_new", url=f"{store.url}/login", private=True)
            call("rec_start", target={"kind": "browser_tab"}, label="Buy a lantern")
            self._buy(call)
            recording_id = call("rec_stop")["recording_id"]
        self.path = transpile(install, recording_id, folder / "buy.yaml")
        self.steps = read_spec(self.path).spec.steps

    def replay(self, layers, **options):
        self.store.requests.clear()
        with altered(self.store, *layers):
            params = shop_params(self.path)
            [item] = self.owner.spec_replay([str(self.path)], params=params, **options).items
        return item

    def assert_deeds(self, before=None):
        """The server has seen just what it saw of the recorded steps before that one."""
        intents = list(self.deeds)
        done = intents[: intents.index(before)] if before else intents
        wanted = sorted((deed for each in done for deed in self.deeds[each]), key=repr)
        eventually(lambda: len(self._seen()) >= len(wanted), 5)
        assert sorted(self._seen(), key=repr) == wanted

    def _seen(self):
        # A request's fields may come in any order, and under the prefix that one release adds.
        return [
            Deed(each.path, {k.removeprefix("user_"): v for k, v in sorted(each.fields.items())})
            for each in self.store.requests
            if each.method == "POST"
        ]

    def _buy(self, call):
        def step(intent, tool, deeds=0, **arguments):
            """`deeds` is how many the step causes, at once or later."""
            counts[intent] = deeds
            call(f"browser_{tool}", intent=intent, **arguments)

        def press(intent, role, text, deeds=1):
            step(intent, "click", deeds, role=role, text=text)

        def fill(values):
            for label, value in values.items():
                step(f"Enter {label}", "fill", role="textbox", text=label, value=value)

        counts = {}
        fill({"Email": EMAIL, "Password": PASSWORD})
        press("Sign in", "button", "Sign in", 2)
        press("Add the lantern", "button", "Add Storm lantern to cart", 2)
        press("Add the mug", "button", "Add Enamel mug to cart", 2)
        press("Open the cart", "link", "Cart 2")
        step("Remove the mug", "click", 1, selector="li:has-text('Enamel mug') button")
        step("Agree to remove it", "dialog", 1)
        step("Check the total", "expect", text="Total: $48.00")
        press("Check out", "link", "Check out")
        step("Arrive at the checkout", "expect", url_pattern="/checkout")
        fill({"Full name": "Robin Ashby", "Street": "12 Alder Lane", "City": "Portland"})
        step("Choose the courier", "select", role="combobox", values=["By courier"])
        fill({"Card number": CARD, "Expiry": EXPIRY, "Security code": SECURITY_CODE})
        press("Place order", "button", "Place order")
        fill({"One-time code": ONE_TIME_CODE})
        press("Confirm with the bank", "button", "Confirm", 2)
        step("See the confirmation", "expect", text="Order confirmed", timeout_ms=10_000)
        step("Count the purchase", "wait_for_request", 1, url_pattern="/beacon", status=204)
        seen = self._seen()
        assert len(seen) == sum(counts.values()), seen
        for intent, count in counts.items():
            self.deeds[intent], seen = seen[:count], seen[count:]


@pytest.fixture(scope="module")
def trial(shared, tmp_path_factory):
    with shop(placing_s=0) as store, altered(store, *first_release()):
        yield Trial(shared, store, tmp_path_factory.mktemp("changes"))


def each_of(changes):
    cases = [
        pytest.param(make, id=name, marks=() if name in IN_CI else pytest.mark.long)
        for name, make in changes.items()
    ]
    return pytest.mark.parametrize("change", cases)


def unapplied(layers):
    return [layer for layer in layers if not layer.applied]


@each_of(HARMLESS)
def test_a_harmless_change_still_passes_and_places_the_same_order(trial, change):
    layers = change()
    assert trial.replay(layers).failure is None
    trial.assert_deeds()
    assert unapplied(layers) == []


@pytest.mark.long
@pytest.mark.parametrize("viewport", [(800, 500), (1920, 1080)], ids=str)
def test_another_viewport_still_passes_and_places_the_same_order(trial, viewport):
    assert trial.replay([], viewport=viewport).failure is None
    trial.assert_deeds()


@each_of(BREAKS)
def test_a_real_break_fails_at_its_step_and_nothing_else_is_pressed(trial, change):
    step, layers, stops_before = change()
    replayed = trial.replay(layers)
    assert unapplied(layers) == []
    assert not replayed.passed
    assert trial.steps[replayed.failure.step - 1].intent == step, replayed.failure
    refused_beacon = any(each.path == "/beacon" for each in trial.store.requests)
    trial.assert_deeds(before=None if refused_beacon else stops_before or step)
