import re
import shlex

import pytest

from gapreel.cli import topics
from gapreel.cli.commands import Command
from gapreel.cli.help import UNPLACED, page, sections
from gapreel.cli.parsing import read_options, read_values


def walk(command, words=""):
    yield words, command
    for name, child in command.commands.items():
        yield from walk(child, f"{words} {name}".strip())


@pytest.fixture(scope="module")
def commands():
    return dict(walk(Command()))


def test_every_verb_has_its_place_in_the_help(commands):
    for words, group in commands.items():
        if group.is_group:
            assert group.help, f"Describe `{words}` in GROUPS, in cli/topics.py."
            assert not sections(group).get(UNPLACED), "Place it in cli/topics.py."
            assert words in topics.HEADINGS or len(group.commands) <= topics.MOST_UNSORTED, words


def test_every_page_fits_80_columns_and_names_no_types(commands, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for words, command in commands.items():
        text = page(command)
        assert max(map(len, text.splitlines())) <= 80, words
        assert not re.search(r"<(bool|str|int|float|path)|\b(BOOLEAN|INTEGER)\b", text), words


def test_every_example_is_a_command_that_parses(commands):
    lines = [line for each in topics.EXAMPLES.values() for line in each]
    for line in lines:
        typed = shlex.split(re.search(r"gapreel ([^#|)]*)", line.replace('"$(', ""))[1])
        count = 2 if " ".join(typed[:2]) in commands else 1
        verb = commands[" ".join(typed[:count])]
        verb = verb.commands.get("create", verb)
        read_values(verb, *read_options(verb, typed[count:]))
    assert set(topics.EXAMPLES) <= set(commands)


def test_alone_it_shows_the_everyday_verbs_without_styles_in_a_pipe(fresh):
    shown = fresh.cli().out
    assert "  review " in shown and "gapreel demo" in shown
    assert "otlp" not in shown and "\x1b" not in shown
    group = fresh.cli("rec")
    assert (group.returncode, "Find and read:" in group.err) == (2, True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("reveiw", "`gapreel review`"),
        ("ls", "`gapreel rec list`"),
        ("rec play", "`gapreel play`"),
        ("rec list --limt 1", "did you mean --limit?"),
    ],
)
def test_a_slip_is_told_what_was_meant(fresh, typed, meant):
    done = fresh.cli(*typed.split())
    assert (done.returncode, meant in done.err) == (2, True), done.err
