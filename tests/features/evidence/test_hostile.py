"""Labels stay text, as real parsers read them. The page and WebVTT are in tests/window."""

from xml.etree import ElementTree

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from markdown_it import MarkdownIt

from tests.features.evidence.making import package_of
from tests.support import ffmpeg
from tests.window.stock import TRICKY, TRICKY_AS_LINES, stage_tricky

PARSERS = {
    "GitHub's": lambda text: cmarkgfm.github_flavored_markdown_to_html(
        text, options=Options.CMARK_OPT_UNSAFE
    ),
    "markdown-it": MarkdownIt("commonmark").enable(["table", "strikethrough"]).render,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return package_of(stage_tricky(tmp_path_factory.mktemp("data") / "recordings"))


@pytest.mark.parametrize("parser", PARSERS)
def test_labels_stay_text_in_markdown(package, parser):
    html = PARSERS[parser]((package / "summary.md").read_text())
    page = ElementTree.fromstring(f"<div>{html}</div>")
    ours = "div h3 ul li p strong em code blockquote sub table thead tbody tr th td details summary"
    assert {element.tag for element in page.iter()} == set(ours.split())
    rows = page.findall("details/table/tbody/tr")
    assert [row[1].find("code").text.replace("\u200b", "") for row in rows] == TRICKY_AS_LINES
    assert [row[2].text for row in rows] == ["mark"] * len(TRICKY)
    assert page.find("p[strong='Recording:']/code").text == TRICKY_AS_LINES[0]
    # GitHub makes links of names and numbers anywhere but in code.
    prose = [each.text for each in page.iter() if each.tag != "code"]
    prose += [each.tail for each in page.iter()]
    assert not set("@#") & set("".join(filter(None, prose)))


def test_labels_stay_text_in_chapters(package):
    probed = ffmpeg.probe(package / "reel.mp4")
    assert [chapter["tags"]["title"] for chapter in probed["chapters"]] == TRICKY_AS_LINES
    assert probed["format"]["tags"]["title"] == TRICKY_AS_LINES[0]
