import re

import pytest

from gapreel_sdk.errors import ERRORS
from tests import reference

ROOT = reference.FOLDER.parents[1]


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    written = (reference.FOLDER / f"{page}.md").read_text(encoding="utf-8")
    assert written.splitlines() == reference.render(page).splitlines(), "python -m tests.reference"


def test_every_error_that_the_source_raises_is_declared():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    raised = set(re.findall(r'GapreelError\(\s*"(\w+)"', source))
    assert len(raised) > 10
    assert raised <= set(ERRORS)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
