import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from gapreel_sdk.errors import ERRORS
from tests import reference

ROOT = reference.FOLDER.resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    written = (reference.FOLDER / f"{page}.md").read_text(encoding="utf-8")
    assert written.splitlines() == reference.render(page).splitlines(), "python -m tests.reference"


def test_every_error_that_the_source_raises_is_declared():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    raised = set(re.findall(r'GapreelError\(\s*"(\w+)"', source))
    assert len(raised) > 10
    assert raised <= set(ERRORS)


def inlines(page):
    """Each stretch of a page's text outside its code blocks, and whether it is a heading."""
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    for before, token in pairwise(tokens):
        if token.type == "inline":
            yield token.children, before.type == "heading_open"


def anchors(page):
    """The anchors that GitHub gives the headings, where a repeated one gets a number."""
    seen = Counter()
    for parts, is_heading in inlines(page):
        if is_heading:
            title = "".join(part.content for part in parts).lower()
            anchor = re.sub(r"[^\w -]", "", title).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    """Each link or image that stays in the repository, with the file and the anchor it names."""
    for parts, _ in inlines(page):
        for part in parts:
            link = part.attrs.get("href") or part.attrs.get("src")
            if link and not urlsplit(link).scheme:
                path, _, anchor = unquote(link).partition("#")
                yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "b.md").write_text("# The `run` verb (new)\n```\n# Comment\n```\n# Twice\n# Twice")
    good = ["b.md", "b.md#the-run-verb-new", "b.md#twice-1", "#own", "https://example.com/#x"]
    bad = ["c.md", "b.md#comment", "b.md#twice-2", "#twice"]
    (page := tmp_path / "a.md").write_text("# Own\n" + " ".join(f"[a]({to})" for to in good + bad))
    assert broken_links(page) == bad


def test_every_page_is_listed_in_the_readme_or_the_references_index():
    indexes = [ROOT / "README.md", reference.FOLDER / "README.md"]
    listed = {file for index in indexes for _, file, _ in links(index)}
    assert [page.name for page in PAGES[1:] if page not in listed] == []


@pytest.mark.parametrize(
    "example",
    [ROOT / "tests/support/toy_operation.py", *sorted(ROOT.glob("tests/harnesses/toy/*.py"))],
    ids=lambda path: path.name,
)
def test_the_architecture_page_shows_the_toys_that_the_tests_build(example):
    code = example.read_text(encoding="utf-8").rpartition('"""\n\nfrom')
    assert code[2] in (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
