from contextlib import closing

import pytest

from tests.ingest.hooks.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "data")) as rig:
        yield rig
