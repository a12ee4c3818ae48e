"""What the trials share: a spec made from a recording, and its replay by the command line."""

import re

from gapreel.features.replay.spec.reader import read_spec
from tests.support.shop import CARD, EXPIRY, ONE_TIME_CODE, PASSWORD, SECURITY_CODE

_SHOP_SECRETS = {
    "password": PASSWORD,
    "card": CARD,
    "expiry": EXPIRY,
    "security": SECURITY_CODE,
    "one.?time": ONE_TIME_CODE,
}


def transpile(install, recording_id, path, *words):
    install.data("transpile", recording_id, "-o", path, *words)
    return path


def shop_params(path):
    """The shop's secret for each of a spec's parameters, going by its name."""
    return {
        name: next(value for word, value in _SHOP_SECRETS.items() if re.search(word, name, re.I))
        for name in read_spec(path).spec.params
    }


def environment(params):
    return {f"GAPREEL_PARAM_{name.upper()}": value for name, value in params.items()}
