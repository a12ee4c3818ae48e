from contextlib import closing

import pytest

from tests.ingest.hooks.rig import Rig
from tests.ingest.importing.conftest import importing  # noqa: F401


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "data")) as rig:
        yield rig
