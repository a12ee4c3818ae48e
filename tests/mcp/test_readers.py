"""Fitting a result to who reads it."""

import pytest

from gapreel.browser.observing.snapshot import MOST_CHARACTERS, part_of
from gapreel.harnesses.codex.install import SNAPSHOT_TOKENS
from gapreel.mcp.answers import success
from gapreel.mcp.readers import PROGRAM, Reader
from gapreel_sdk.operations import BROWSER_SNAPSHOT, REC_STATUS

TAB = {"ref": "tb_1", "url": "about:blank", "title": ""}


@pytest.mark.parametrize(
    "tree",
    ["\n".join(f"- {row}" for row in range(9000)), "- text: 在庫🙂\n" * 5000, "é🙂" * 30_000],
    ids=["short lines", "wide characters", "one line"],
)
def test_shortened_pages_fit_and_together_are_the_whole_tree(tree):
    reader, offset, pages = Reader(most_bytes=20_480, most_lines=2000), 0, []
    while offset is not None:
        text, rest = part_of(tree, offset)
        page = reader.fitted(TAB | {"snapshot": text, "next_offset": rest}, offset)
        [told] = success(BROWSER_SNAPSHOT, page, reader).content
        assert len(told.text.encode()) < 20_480 and told.text.count("\n") < 2000
        pages.append(page["snapshot"])
        offset = page["next_offset"]
    assert ("\n" if "\n" in tree else "").join(pages) == tree


def test_only_a_model_loses_the_data_and_only_where_the_text_is_better():
    page, model = TAB | {"snapshot": "- button"}, Reader(is_shown_data=True)
    assert success(BROWSER_SNAPSHOT, page, PROGRAM).structured_content == page
    assert success(BROWSER_SNAPSHOT, page, model).structured_content is None
    assert success(REC_STATUS, {"state": "idle"}, model).structured_content == {"state": "idle"}


def test_codex_has_room_for_a_page_of_the_widest_characters():
    assert SNAPSHOT_TOKENS > MOST_CHARACTERS
