import pytest

from tests.features.tapes.runs import tape_of, write_run


@pytest.fixture
def taped(tmp_path):
    return lambda *steps, **options: tape_of(write_run(tmp_path / "runs", *steps, **options))
