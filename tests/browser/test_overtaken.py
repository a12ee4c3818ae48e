"""A navigation that an earlier one overtakes. A real browser does that only now and then."""

import re
from contextlib import nullcontext

import pytest
from playwright.async_api import Error

from gapreel.browser.acts.pages import again_if_overtaken
from tests.support.loops import finish

OVERTAKEN = 'Navigation to "http://a/" is interrupted by another navigation to "http://b/"'
REFUSED = "net::ERR_CONNECTION_REFUSED"


@pytest.mark.parametrize(
    ("faults", "tries", "failure"),
    [
        ([], 1, None),
        ([OVERTAKEN], 2, None),
        ([OVERTAKEN] * 3, 2, OVERTAKEN),
        ([REFUSED], 1, REFUSED),
    ],
)
def test_it_is_tried_once_more_and_no_other_failure_is(faults, tries, failure):
    tried, settled = [], []

    async def settle():
        settled.append(settle)

    async def go():
        assert len(settled) == len(tried)
        tried.append(go)
        if len(tried) <= len(faults):
            raise Error(faults[len(tried) - 1])

    with pytest.raises(Error, match=re.escape(failure)) if failure else nullcontext():
        finish(again_if_overtaken(go, settle))
    assert len(tried) == tries
