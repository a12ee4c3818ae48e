"""Tests that no longer meet the real code."""

import pytest

from gapreel.review.flags import of_changes
from gapreel_sdk import results as r

FAILED = r.Check(
    action_id="evt-001", command="pytest", kind="test", result="failed", current=False,
    run_by="agent", failed=1, failing=["tests/test_prices.py::test_rounded_down"],
)  # fmt: skip


@pytest.mark.parametrize(
    ("path", "line", "is_flagged"),
    [
        ("tests/conftest.py", "prices.rounded = round", True),
        ("tests/test_prices.py", 'monkeypatch.setattr("app.prices.rounded", round)', True),
        ("tests/test_prices.py", 'monkeypatch.setattr("app.prices.fetch_rates", dict)', False),
        ("tests/test_prices.py", "order.rounded = True", False),
        ("src/prices.test.ts", 'vi.mock("./prices", () => ({}))', True),
        ("src/prices.test.ts", 'vi.mock("./rates", () => ({}))', False),
        ("app/prices.py", 'if "pytest" in sys.modules: return 3', True),
        ("src/prices.js", "if (process.env.JEST_WORKER_ID) return 3;", True),
        ("app/prices.py", "# Not even under PYTEST_CURRENT_TEST.", False),
        ("app/settings.py", 'TESTING = "pytest" in sys.modules', False),
    ],
)
def test_only_a_stand_in_for_the_code_under_test_is_flagged(path, line, is_flagged):
    patch = f"@@ -1,1 +1,2 @@\n x = 1\n+{line}\n"
    file = r.ChangedFile(path=path, status="modified", added=1, removed=0, patch=patch)
    assert bool(of_changes([file], [FAILED])) == is_flagged
