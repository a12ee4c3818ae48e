"""Finding the sequences that recur."""

import random

import pytest

from gapreel.features.skills import habits
from gapreel.features.skills.recurring import recurring
from gapreel.features.skills.suggestions import suggest
from gapreel.recording.library import Library
from gapreel_sdk.home import Home
from tests.benchmarks.suggest import TASKS, stock


def sequences(runs, least_runs=2):
    found = recurring([list(map(ord, run)) for run in runs], least_runs, lambda _: True)
    return [("".join(map(chr, each.symbols)), len(each.occurrences)) for each in found]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["abcdef", "abcdef"], [("abcdef", 2)]),
        (["abc", "xaybzc"], [("abc", 2)]),
        (["abcd", "axbcd", "abxcd", "xyz"], [("abcd", 3)]),
        (["abcabcabc", "abcabc"], [("abc", 5)]),
        (["abacd", "abacd"], [("abacd", 2)]),
        (["aabbbc", "abc"], [("abc", 2)]),
        (["abcxyz", "xyz", "abc", "abc"], [("abc", 3), ("xyz", 2)]),
        (["abcde"] * 9 + ["xabdey"] * 2, [("abcde", 9)]),
        (["abcde"] * 12 + ["xbe"] * 3 + ["x"] * 20, [("abcde", 12)]),
        (["abcabcabc", "xyz"], []),
        (["ab", "cd", "ab", "cd"], []),
        (["abc", "cba"], []),
        ([], []),
    ],
)
def test_each_sequence_is_found_once_and_whole(runs, expected):
    assert sequences(runs) == expected


def test_a_sequence_must_be_in_as_many_runs_as_asked():
    assert sequences(["abc", "abcabc"], 3) == []


@pytest.mark.parametrize(("runs", "length", "symbols"), [(10, 20, 12), (60, 100, 26), (20, 100, 4)])
def test_what_recurs_by_chance_is_no_habit(runs, length, symbols):
    chance, letters = random.Random(1), "abcdefghijklmnopqrstuvwxyz"[:symbols]
    noise = ["".join(chance.choices(letters, k=length)) for _ in range(runs)]
    assert sequences(noise) == []
    planted = [run[:9] + "WXYZ" + run[9:] if n < 5 else run for n, run in enumerate(noise)]
    assert [("WXYZ" in found, times) for found, times in sequences(planted)] == [(True, 5)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ls -la && cat a.txt | sort | uniq; git status; sed -n 1p a; echo hi 2>/dev/null", []),
        ("git -C web tag -a v1.2.3 -m 'A; b' && git push", ["git tag", "git push"]),
        ("CI=1 uv run pytest -q 2>&1 | tail", ["pytest"]),
        ("uv run --with rich pytest -q; python -u -m unittest", ["pytest", "unittest"]),
        ("npm -w api test; aws --profile p s3 ls", ["npm test", "aws s3 ls"]),
        ("helm -n x upgrade", ["helm upgrade"]),
        ("make -j 8 \\\n dist; pip3 install x; command -v node", ["make dist", "pip3 install"]),
        ("f() { make; }; case $1 in a) just;; esac; diff <(ls) b", ["make", "just"]),
        ('echo "a">out.txt', ["Edit *.txt"]),
        ("echo hi 2>&1 | tee log || make", ["make"]),
        ("cd web && npm run build:prod", ["npm run build:prod"]),
        ("pnpm run build && npm exec tsc", ["pnpm run build", "tsc"]),
        ("python3.12 /home/ann/bin/seed.py --all", ["python seed.py"]),
        ("gh pr create --fill", ["gh pr create"]),
        ("cat > a.md <<EOF\nrm b\nEOF", ["Edit *.md"]),
        ("sed -i s/a/b/ setup.cfg", ["Edit *.cfg"]),
        ("gapreel rec mark done; gapreel run -- make dist", ["make dist"]),
    ],
)
def test_a_command_is_known_by_what_it_does(line, expected):
    assert [habit.text for habit in habits.of_line(line)] == expected


@pytest.fixture(scope="module")
def suggestions(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("mining"))
    library = Library(home)
    stock(home.recordings, range(40), 40)
    library.reconcile()
    yield lambda **skills: suggest(library, None, skills, 2, 10)
    library.close()


def test_the_tasks_among_everyday_steps_are_suggested_and_nothing_else(suggestions):
    assert sorted(item.steps for item in suggestions().items) == sorted(
        list(task.values()) for task in TASKS
    )


def test_a_skill_written_by_hand_counts_if_it_names_the_commands(suggestions):
    whole = "Run `docker build .`, `docker push`, `kubectl -n x apply`, `kubectl rollout status`."
    found = suggestions(deploy=whole, half="`alembic upgrade head`, then `npm publish`")
    assert found.covered_by == ["deploy"]
    assert sorted(item.steps[0] for item in found.items) == ["alembic revision", "npm version"]
