import pytest

from tests.import_contracts import NoCycles, ThroughPackages

F = "gapreel.features"


@pytest.mark.parametrize(
    ("importer", "module", "is_allowed"),
    [
        (f"{F}.tapes.saving", f"{F}.tapes.making", True),
        (f"{F}.tapes", f"{F}.tapes.making", True),
        (f"{F}.skills.steps", f"{F}.tapes", True),
        ("gapreel.daemon.app", f"{F}.services", True),
        (f"{F}.skills.steps", f"{F}.tapes.making", False),
        (f"{F}.skills.steps", f"{F}.replay.spec.model", False),
        ("gapreel.daemon.app", f"{F}.tapes.making", False),
    ],
)
def test_a_feature_is_reached_only_through_its_package(importer, module, is_allowed):
    assert (not list(ThroughPackages.faults({importer: {module}}))) == is_allowed


def test_a_cycle_is_named_in_the_order_of_its_imports():
    imports = {"a": {"b"}, "b": {"c"}, "c": set()}
    assert not list(NoCycles.faults(imports))
    (cycle,) = NoCycles.faults(imports | {"c": {"a"}})
    assert "a -> b" in cycle
    assert "c -> a" in cycle
