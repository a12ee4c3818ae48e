from functools import partial

import pytest

from tests.review.flags.changes import from_git, from_tools


@pytest.fixture(params=[from_git, from_tools])
def diff(request, tmp_path):
    return partial(request.param, tmp_path)
