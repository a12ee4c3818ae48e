from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from gapreel.features.narration.spending import Spending
from gapreel_sdk import GapreelError
from gapreel_sdk.home import Home
from gapreel_sdk.settings import SPEECH_BUDGET
from tests.support.refusals import refused

FIRST_RELEASE = (
    b'{"version":1,"at":"2026-03-31T23:59:00Z","recording_id":"rec_0123456789abcdef",'
    b'"characters":20,"micro_usd":300}\n'
)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    SPEECH_BUDGET.write(home, "0.001")
    return home


def during(month, home):
    return Spending(home, lambda: datetime(2026, month, 1, tzinfo=UTC))


def test_a_stored_charge_counts_in_its_own_month_only(home):
    home.spending.write_bytes(FIRST_RELEASE)
    assert (during(3, home).left(), during(4, home).left()) == (700, 1000)


def test_spenders_side_by_side_cannot_pass_the_budget(home):
    def spend(_):
        with suppress(GapreelError):
            return during(3, home).charge("rec", 20, 300)

    with ThreadPoolExecutor(6) as pool:
        assert sum(map(bool, pool.map(spend, range(6)))) == 3


def test_a_line_torn_by_a_crash_is_dropped(home):
    home.spending.write_bytes(FIRST_RELEASE + FIRST_RELEASE[:30])
    during(3, home).charge("rec", 1, 50)
    assert during(3, home).left() == 650


@pytest.mark.parametrize("line", [b"?\n", FIRST_RELEASE.replace(b'"version":1', b'"version":2')])
def test_nothing_is_spent_if_what_was_spent_is_not_known(home, line):
    home.spending.write_bytes(line)
    refused("unreadable", during(3, home).charge, "rec", 1, 1)
    assert home.spending.read_bytes() == line
