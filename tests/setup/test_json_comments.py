"""Settings with comments are edited in place, and come back byte for byte."""

import pytest

from gapreel.setup.json_file import JsonFile
from gapreel.setup.user import User
from gapreel_sdk.errors import GapreelError

TEXTS = [
    '// Mine {\n{\n  // The look\n  "theme": "a//b" // dark, "really"\n}\n// End }\n',
    '{\r\n\t"a": 1, /* one */\r\n\t/* two */ "b" /* : */ : [1, 2] /* , */\r\n}',
    '{\n  "servers": {\n    // None yet\n  }\n}\n',
    '{\n  "servers": {\n    "x": {} // theirs\n    // "y": {}\n  }\n}\n',
    '{"a": "/* no */ \\" // nor this",\n "servers": {"x": 1 // one\n}}',
    '{\n  "servers": {\n    "x": [1,], // theirs\n  },\n}\n',
    '{  \n  "a": 1 // spaces follow  \n}  \n',
    "{ // Nothing\n}",
]


def opened(path):
    user = User({"HOME": str(path.parent)}, path.parent)
    return JsonFile(user, path, comments=True)


def add(path):
    file = opened(path)
    file.container("servers").add({"command": "x"}, "ours")
    file.save_installed()


def remove(path):
    file = opened(path)
    servers = file.container("servers")
    servers.remove(servers.get("ours"))
    file.tidy("servers")
    file.save_uninstalled()


@pytest.mark.parametrize("text", TEXTS)
def test_a_member_comes_and_goes_and_every_comment_stays(text, tmp_path):
    path = tmp_path / "settings.json"
    path.write_bytes(text.encode())
    before = opened(path).data
    add(path)
    servers = before.get("servers", {}) | {"ours": {"command": "x"}}
    assert opened(path).data == before | {"servers": servers}
    for mark in ("//", "/*"):
        assert path.read_text().count(mark) == text.count(mark)
    remove(path)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("rest", ["", ', "later": 1'])
def test_a_comment_that_is_written_beside_our_member_outlasts_it(rest, tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{"servers": { // Why\n "ours": {} /* How */' + rest + "}}")
    remove(path)
    assert opened(path).data == {"servers": {"later": 1} if rest else {}}
    assert "// Why\n" in path.read_text()
    assert "/* How */" in path.read_text()


@pytest.mark.parametrize("text", ['{"a": 1 /* open }', "{,}", '{"a": [1,,]}', '{"a": / 1}'])
def test_what_is_no_json_even_so_is_refused(text, tmp_path):
    path = tmp_path / "settings.json"
    path.write_text(text)
    with pytest.raises(GapreelError, match="not valid JSON"):
        opened(path)
