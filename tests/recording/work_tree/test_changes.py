"""Which files count as changed, with the real git."""

import random
import threading
import time

import pytest

from gapreel.recording import work_tree
from gapreel.recording.work_tree import changes, repository
from gapreel.recording.work_tree.git import Git
from gapreel.timeline import events as e
from gapreel_sdk.home import Home

TEN = "".join(f"line {number}\n" for number in range(10))


@pytest.fixture(params=["few", "many"])
def dirty(shop, request, monkeypatch):
    """With work in hand. The stamps of many files come from another process."""
    if request.param == "many":
        monkeypatch.setattr(repository, "_FEW", 0)
    shop.commit({name: f"{name}\n{TEN}" for name in ("a.py", "src/b.py", "wip.py", "staged.py")})
    shop.commit({"gone.py": "gone\n"})
    shop.sh("echo wip >> wip.py; echo s >> staged.py; git add staged.py; rm gone.py")
    shop.write({"notes.py": "mine\n"})
    shop.start()
    return shop


A = {"a.py": ("modified", 1, 1)}
SED = "sed -i 's/line 3/line X/' a.py"
UNDONE = {"wip.py": ("modified", 0, 1), "staged.py": ("modified", 0, 1), "gone.py": ("added", 1, 0)}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git add -A; git commit -qm All; git checkout -qb other; touch a.py", {}),
        ("git stash -qu; git stash pop -q", {}),
        (f"{SED}; git commit -qam Fix", A),
        (f"git update-index --assume-unchanged a.py; {SED}", A),
        (f"git update-index --skip-worktree a.py; {SED}", A),
        (f"echo a.py >> .git/info/exclude; git rm -q --cached a.py; {SED}", A),
        (
            "cp -p a.py ../a; sed 's/line 3/line X/' ../a > a.py; touch -r ../a a.py;"
            "git config core.trustctime false",
            A,
        ),
        (f"{SED}; git replace $(git rev-parse :a.py) $(git hash-object -w a.py)", A),
        (
            "echo x >> wip.py; echo x >> notes.py",
            dict.fromkeys(["wip.py", "notes.py"], ("modified", 1, 0)),
        ),
        ("git reset -q --hard", UNDONE),
        ("git stash -qu", UNDONE | {"notes.py": ("deleted", 0, 1)}),
        (
            "echo 1 > new.py; git add new.py; echo 2 > src/c.py",
            dict.fromkeys(["new.py", "src/c.py"], ("added", 1, 0)),
        ),
        ("rm -r src", {"src/b.py": ("deleted", 0, 11)}),
        ("mv src lib", {"lib/b.py": ("renamed", 0, 0)}),
        (f"{SED}; git mv a.py z.py", {"z.py": ("renamed", 1, 1)}),
        ("chmod +x a.py", {"a.py": ("modified", 0, 0)}),
        ("ln -s /etc/hostname link; mkfifo pipe", {"link": ("added", 1, 0)}),
        (
            "rm a.py; mkdir a.py; echo 1 > a.py/x",
            {"a.py": ("deleted", 0, 11), "a.py/x": ("added", 1, 0)},
        ),
    ],
)
def test_only_what_happens_after_the_start_counts(dirty, script, expected):
    dirty.sh(script)
    assert dirty.counts() == expected


def test_a_patch_is_what_git_would_print(shop):
    shuffle = random.Random(7)
    words = [f"    call({number})\n" for number in range(12)] + ["\n", "}\n"]
    files = {f"f{n}.js": shuffle.choices(words, k=shuffle.randrange(300)) for n in range(25)}
    shop.commit({name: "".join(lines) for name, lines in files.items()})
    shop.start()
    for name, lines in files.items():
        for _ in range(shuffle.randrange(1, 20)):
            at = shuffle.randrange(len(lines) + 1)
            lines[at : at + shuffle.randrange(4)] = shuffle.choices(words, k=shuffle.randrange(4))
        shop.write({name: "".join(lines) + shuffle.choice(["", "end"])})
    found = shop.differences()
    listed = [line.split() for line in shop.sh("git diff --numstat").splitlines()]
    assert {p: (d.added, d.removed) for p, d in found.items()} == {
        path: (int(added), int(removed)) for added, removed, path in listed
    }
    for name, difference in found.items():
        printed = shop.sh(f"git diff {name} | sed '1,4d; s/^\\(@@ .* @@\\).*/\\1/'")
        assert difference.patch.strip() == printed


def test_a_change_that_was_hidden_before_the_start_is_part_of_the_baseline(shop):
    shop.commit({"a.py": TEN, "b.py": TEN, "sparse.py": TEN})
    shop.sh(
        "git update-index --assume-unchanged a.py; git update-index --skip-worktree b.py sparse.py;"
        "echo 1 >> a.py; echo 1 >> b.py; rm sparse.py"
    )
    shop.start()
    shop.sh("echo 2 >> a.py; echo 2 >> b.py")
    assert shop.counts() == dict.fromkeys(["a.py", "b.py"], ("modified", 1, 0))


def test_odd_names_in_a_repository_with_no_commit(shop):
    names = ["a b.py", "é\"q'.py", "line\nbreak", "-rf", "*", ":(top)x", "tab\t", "caf\udce9"]
    shop.write(dict.fromkeys(names, "1\n"))
    shop.sh("git add .")
    shop.start()
    shop.write(dict.fromkeys(names, "1\n2\n"))
    assert shop.counts() == dict.fromkeys([*names[:-1], "caf\\xe9"], ("modified", 1, 0))


def test_a_linked_work_tree_is_seen_from_a_folder_inside_it(shop):
    shop.commit({"a.py": TEN, "src/b.py": TEN})
    shop.sh("git worktree add -q ../linked")
    shop.start("../linked/src")
    shop.sh(f"echo 1 >> src/b.py; cd ../linked; {SED}")
    assert shop.counts() == A
    assert shop.lines[-1].root == str(shop.folder.resolve() / "linked")


def test_submodules_and_nested_repositories_are_looked_into(shop):
    shop.sh(
        "new() { git init -q $1; (cd $1; seq $2 > a.py; git add .; git commit -qm One); };"
        "new ../lib 3; git submodule add -q ../lib lib; git submodule add -q ../lib empty;"
        "git commit -qm Add; git submodule deinit -q empty;"
        "new tool 40; new old 9; echo wip >> lib/a.py; git -C lib config core.fsmonitor 'touch ran'"
    )
    shop.start()
    assert shop.counts() == {}
    shop.sh(
        "echo 1 >> lib/a.py; echo 1 >> tool/a.py; git -C tool commit -qam Two; rm -rf old;"
        "git init -q fresh; echo new > fresh/a.py"
    )
    assert shop.counts() == dict.fromkeys(["lib/a.py", "tool/a.py"], ("modified", 1, 0)) | {
        "fresh/a.py": ("added", 1, 0),
        "old/a.py": ("deleted", 0, 0),
    }
    assert not (shop.root / "lib/ran").exists()


def test_what_is_merely_checked_out_inside_the_work_tree_is_no_change(shop):
    shop.commit({"a.py": TEN})
    shop.sh(
        "git clone -q . ../lib; git submodule add -q ../lib lib; git commit -qm Add;"
        "git submodule deinit -q lib"
    )
    shop.start()
    shop.sh("git submodule update -q --init; git worktree add -q side")
    assert shop.counts() == {}
    shop.sh("echo 1 >> lib/a.py; echo 1 >> side/a.py")
    assert shop.counts() == dict.fromkeys(["lib/a.py", "side/a.py"], ("modified", 1, 0))
    shop.sh("git worktree remove --force side")
    assert list(shop.differences()) == ["lib/a.py"]


def test_a_link_in_a_folders_place_is_not_followed(shop):
    shop.commit({"src/a.py": TEN})
    shop.start()
    shop.sh("mkdir ../private; echo diary > ../private/a.py; rm -r src; ln -s ../private src")
    assert shop.counts() == {"src": ("added", 1, 0), "src/a.py": ("deleted", 0, 10)}


def test_files_that_are_touched_to_no_effect_use_up_no_room(shop, monkeypatch):
    for name, value in {"MOST_HELD": 1000, "_BATCH": 5, "MOST_FILES": (3, 3, 3)}.items():
        monkeypatch.setattr(changes, name, value)
    shop.commit({f"{number}.py": f"{number}\n{TEN}" for number in range(10, 40)})
    shop.start()
    shop.sh("touch *.py; echo 1 >> 39.py")
    assert shop.counts() == {"39.py": ("modified", 1, 0)}
    shop.sh("echo 1 >> 10.py")
    assert shop.counts() == dict.fromkeys(["10.py", "39.py"], ("modified", 1, 0))
    assert shop.lines[-1].left_out == 0


@pytest.mark.parametrize(
    "setup", ["git config core.autocrlf true", "echo '* text eol=crlf' > .gitattributes"]
)
def test_line_ends_that_git_converts_are_no_change(shop, setup):
    shop.sh(setup)
    shop.commit(dict.fromkeys(["a.py", "b.py"], TEN.replace("\n", "\r\n")))
    shop.start()
    shop.sh(f"{SED}; touch b.py")
    assert shop.counts() == A


def test_line_ends_that_git_keeps_are_a_change(shop):
    shop.commit({"a.py": TEN})
    shop.start()
    shop.write({"a.py": TEN.replace("\n", "\r\n")})
    assert shop.counts() == {"a.py": ("modified", 10, 10)}


def test_a_file_of_git_lfs_is_compared_with_what_its_pointer_names(shop):
    clean = (
        "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize 70\\n'"
        " $(sha256sum | cut -c-64)"
    )
    (shop.folder / "clean").write_text(clean)
    shop.sh("git config filter.lfs.clean 'sh ../clean'")
    shop.write({"a.dat": TEN, "b.dat": TEN, ".gitattributes": "*.dat filter=lfs -text"})
    shop.sh("touch -d 2020-01-01 *.dat")
    shop.commit()
    shop.start()
    shop.sh("touch a.dat; echo 1 >> b.dat")
    assert shop.differences() == {"b.dat": e.Difference(status="modified", withheld="binary")}


def test_caches_ignored_files_and_the_data_folder_are_not_listed(shop):
    shop.home = Home(shop.root / "data")
    shop.commit({".gitignore": "*.log\n", "api/pom.xml": "", "src/a.py": "", "coverage.xml": ""})
    shop.start()
    unlisted = [
        *("x.log", "src/__pycache__/a.pyc", "node_modules/x/index.js", ".pytest_cache/v/nodeids"),
        *("target/CACHEDIR.TAG", "target/debug/app", "api/target/A.class", ".coverage"),
        *("coverage/lcov-report/index.html", "env/pyvenv.cfg", "env/lib/x.py", "data/daemon.log2"),
    ]
    listed = ["src/CACHEDIR.TAG", "src/b.py", "build/make.py", "lib/coverage/a.py", "coverage.xml"]
    shop.write({name: f"{name}\n" for name in unlisted + listed})
    assert sorted(shop.differences()) == sorted(listed)
    shop.write({"target/debug/more": ""})
    assert shop.look() == {}


def test_what_is_ignored_may_change_during_the_run(shop):
    shop.commit({".gitignore": "old/\n", "old/kept.py": "1\n"})
    shop.start()
    shop.write({"dist/out.js": "1\n"})
    assert list(shop.differences()) == ["dist/out.js"]
    shop.write({".gitignore": "dist/\n"})
    assert list(shop.differences()) == [".gitignore"]
    shop.sh("echo 2 >> old/kept.py")
    assert shop.counts()["old/kept.py"] == ("modified", 1, 0)


def test_each_look_tells_what_was_written_and_when(dirty):
    def pause():
        time.sleep(0.03)
        at_ms = dirty.clock.now_ms()
        time.sleep(0.03)
        return at_ms

    assert dirty.look(has_diff=False) == {}
    before = pause()
    dirty.sh(f"{SED}; touch -d 2001-01-01 a.py; echo 1 > new.py; mv src lib")
    after = pause()
    touched = dirty.look(has_diff=False)
    assert {p: (t.state, t.exists, t.is_new) for p, t in touched.items()} == {
        "a.py": (1, True, False),
        "new.py": (1, True, True),
        "src/b.py": (1, False, False),
        "lib/b.py": (1, True, True),
    }
    assert all(before < each.changed_ms < after for each in touched.values())
    assert not (dirty.of(e.FileDiffered) or dirty.lines[-1].has_diff)
    assert len(dirty.differences()) == 3
    dirty.sh("git checkout -q a.py; rm new.py; touch lib/b.py")
    states = {path: each.state for path, each in dirty.look().items()}
    assert states == {"a.py": 0, "new.py": 0, "lib/b.py": 1}
    assert list(dirty.differences()) == ["lib/b.py"]


def test_a_turn_has_differences_of_its_own(dirty):
    dirty.tree.begin_turn(0)
    dirty.sh("echo 1 >> a.py; echo 1 >> wip.py")
    dirty.tree.begin_turn(dirty.clock.now_ms())
    dirty.look()
    dirty.sh("echo 2 >> a.py; echo 2 >> src/b.py")
    dirty.look()
    latest = {line.path: line for line in dirty.of(e.FileDiffered)}
    assert {
        path: (
            line.since_start.added,
            line.changed_before_turn,
            line.in_turn and line.in_turn.added,
        )
        for path, line in latest.items()
    } == {"a.py": (2, True, 1), "wip.py": (1, True, None), "src/b.py": (1, False, None)}


def test_work_that_begins_before_the_baseline_is_whole_still_counts(shop, monkeypatch):
    shop.commit(dict.fromkeys(["a.py", "wip.py", "src/b.py", "old/c.py", "old/d.py"], TEN))
    shop.sh("echo wip >> wip.py; echo mine > notes.py; rm old/c.py")
    has_worked, status = threading.Event(), Git.status
    monkeypatch.setattr(Git, "status", lambda *given: has_worked.wait(60) and status(*given))
    monkeypatch.setattr(work_tree, "HEAD_START_S", 0.5)
    monkeypatch.setattr(repository, "_MANY", 0)
    shop.start()
    shop.sh(f"{SED}; echo 1 > new.py; rm src/b.py; git add a.py new.py; git commit -qm Quick")
    has_worked.set()
    assert shop.counts() == A | {"new.py": ("added", 1, 0), "src/b.py": ("deleted", 0, 10)}


def test_looks_that_wait_are_merged(dirty, monkeypatch):
    may_go_on, look = threading.Event(), changes.Changes.look
    monkeypatch.setattr(changes.Changes, "look", lambda *given: may_go_on.wait(60) and look(*given))
    asked = [dirty.tree.look(has_diff=number == 50) for number in range(100)]
    may_go_on.set()
    asked[-1].result()
    assert [line.has_diff for line in dirty.of(e.TreeSeen)] == [True, False, True]


def test_a_look_that_fails_says_so_and_the_next_makes_up_for_it(dirty):
    dirty.sh(f"{SED}; cp .git/index ../index; echo broken > .git/index")
    dirty.tree.look().result()
    assert "index" in dirty.lines[-1].failure
    dirty.sh("cp ../index .git/index")
    assert dirty.counts() == A
    dirty.sh("mv .git ../away")
    dirty.tree.look().result()
    assert dirty.lines[-1].failure == "the repository is gone"


@pytest.mark.parametrize(
    ("options", "why"), [({"resumed": True}, "the daemon died"), ({"cwd": "tmp"}, "git ignores")]
)
def test_with_no_baseline_every_look_is_a_failure(shop, options, why):
    shop.commit({".gitignore": "tmp/\n", "tmp/a.py": "1\n"})
    shop.start(**options)
    shop.stop()
    assert [line.failure[: len(why)] for line in shop.of(e.TreeSeen)] == [why, why]
