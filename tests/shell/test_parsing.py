"""The shell analyser, on lines that agents write and on lines that nobody should."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapreel import shell


def calls(line: str) -> list[str]:
    found = shell.parse(line).commands()
    return [" ".join([each.program, *each.arguments]) for each in found if each.calls]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("uv run --with rich pytest -q", ["pytest -q"]),
        ("sudo -u ann env A=1 timeout -k 2 5s /usr/bin/python3 -u -m pytest", ["pytest"]),
        ("npx -y vitest run; gapreel run -- make", ["vitest run", "make"]),
        ("command -v rm; python x.py -m y", ["command -v rm", "python x.py -m y"]),
        ("bash -euo pipefail -c 'a|b'", ["bash -euo pipefail -c a|b", "a", "b"]),
        ("ssh -p 22 host 'cat .env'", ["ssh -p 22 host cat .env", "cat .env"]),
        ("docker compose exec -T db env", ["docker compose exec -T db env", "env"]),
        ("kubectl -n a exec p -- cat x", ["kubectl -n a exec p -- cat x", "cat x"]),
        ('a "$(b `c`)" <(d)', ["c", "b `c`", "d", "a $(b `c`) <(d)"]),
        ("a | b\nc | d | e\nf && g > x", [*"abcdefg"]),
        ('a \\\n b\\\nc \'é;\' "\\"" {1..3} # d; e', ['a bc é; " {1..3}']),
        ("for f in $(a) b; do c; done; case x in y|z) d;; esac", ["a", "c", "d"]),
        ("if ! a; then b; else c; fi | d; f() { e; }", [*"abcde"]),
        ("python - <<E; a\nb\nE\nc", ["python -", "a", "c"]),
        ("cat <<A <<-'B'\nx\nA\n\tit's\n\tB\nc", ["cat", "c"]),
        ("echo '<<E' $((1<<2))\na # <<E\nb", ["echo <<E $((1<<2))", "a", "b"]),
        ('eval "$(a)"; [[ -f $(b) && c ]]', ["a", "eval $(a)", "$_", "b", "[["]),
        ("echo '1'>a 2>b", ["echo 1"]),
        ("sh <<E\na\nE", ["sh", "a"]),
        ("cat <<E\nnever closed", ["cat"]),
        ("echo 'never; closed", ["echo never; closed"]),
    ],
)
def test_it_finds_the_commands_that_would_run(line, expected):
    assert calls(line) == expected


@pytest.mark.parametrize(
    "line",
    ["a == $(b)", 'a "$(b == c)" =~', "(a x$); b", "a 2>&1 <<< $(b)", "[[ $x =~ ^(y|z)$ ]]; a; b"],
)
def test_valid_lines_that_the_grammar_misreads_are_read_whole(line):
    found = shell.parse(line)
    assert found.is_whole
    assert {each.program for each in found.commands()} - {"", "[["} == {"a", "b"}


def test_a_redirection_belongs_to_its_own_command_in_its_pipeline():
    line = "cd é && ! A='b c' pytest 2>&1 | tail -3 > 'o ut' || true; cat <<E &\ntext\nE"
    first, second = shell.parse(line).statements
    assert [each.joint for each in first.pipelines] == ["&&", "||", ";"]
    assert [each.is_negated for each in first.pipelines] == [False, True, False]
    test, tail = first.pipelines[1].commands
    assert [word.text for word in test.assignments] == ["A=b c"]
    assert [(r.operator, r.writes_file) for r in test.redirects] == [("2>&", False)]
    (target,) = [each.target for each in tail.redirects if each.writes_file]
    assert (target.text, line[target.start : target.end]) == ("o ut", "'o ut'")
    assert second.pipelines[0].commands[0].redirects[0].document == "text\n"


def test_what_follows_an_unknown_option_is_only_a_guess():
    found = shell.parse("uv run --token abc pytest; uv run -q pytest").commands()
    assert [each.call.is_guess for each in found] == [True, False]


@pytest.mark.parametrize(
    ("line", "looks"),
    [
        ("git -C web status 2>/dev/null", True),
        ("grep '->' a.c", True),
        ("sed -n 1p a", True),
        ("sed -n -i 1p a", False),
        ("cat a > b", False),
        ("find . -delete", False),
        ("git push", False),
    ],
)
def test_a_look_changes_nothing(line, looks):
    assert all(map(shell.only_looks, shell.parse(line).commands())) == looks


@pytest.mark.parametrize(
    "unit", ["(", '"$(', "{ ", "eval ", "sudo ", "cat <<a\nx\na\n", "<<a )", "a\n", "a|"]
)
def test_a_huge_or_deep_line_is_read_in_part_and_says_so(unit):
    line = shell.parse(unit * 100_000)
    assert not line.is_whole
    assert len(list(line.commands())) <= 10_000


def test_a_long_document_does_not_hide_what_follows_it():
    assert calls("cat <<E\n" + "a | b\n" * 100_000 + "E\nmake") == ["cat", "make"]
    assert calls(("cat <<E\n" + "a (b\n" * 300 + "E\n") * 30 + "make") == ["cat"] * 30 + ["make"]


PARTS = [*"'\"`\\$(){}[]<>|&;#=! \n\0\ud800é", "<<E", "E", "if ", "case ", " in ", "sh -c ", "a"]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_any_text_gives_words_that_lie_within_it(line):
    for command in shell.parse(line).commands():
        assert all(0 <= word.start < word.end <= len(line) for word in command.call.words)


FLAT = ["a", "'b; c'", '"d|e"', "A=1", "sudo", "-x", "2>&1", "> f", "| g", "&& h", "; i", "\nj"]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from(FLAT), max_size=12).map(" ".join))
def test_a_flat_line_reads_the_same_without_the_grammar_as_with_it(rest):
    line = f"start {rest}"
    assert shell.parse(line).statements == shell.parse(f"{line} # a comment").statements


def test_the_parser_is_not_loaded_until_a_line_is_read():
    code = "import sys, gapreel.shell; sys.exit('tree_sitter' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
