"""Reading a whole library: by workers, and from notes."""

import os
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from gapreel.recording import in_parallel
from gapreel.recording.folder import Folder
from gapreel.recording.library import Library
from gapreel.recording.notes import noted
from gapreel.timeline import events as e
from gapreel.timeline.notes import Note
from gapreel_sdk.arguments import RecList
from gapreel_sdk.home import Home
from tests.benchmarks.suggest import stock
from tests.support.install import eventually, has_ended
from tests.support.staged import header, write_journal


@pytest.fixture
def library(tmp_path):
    with closing(Library(Home(tmp_path))) as made:
        stock(made.home.recordings, range(6), 24)
        yield made


@pytest.fixture
def folders(library):
    return [Folder(path) for path in sorted(library.home.recordings.iterdir())]


def use_workers(monkeypatch):
    monkeypatch.setattr(in_parallel, "TRIAL_S", 0)
    monkeypatch.setattr(in_parallel, "WORTH_A_WORKER_S", 1e-9)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_workers_make_the_same_catalog(library, folders, monkeypatch, caplog):
    write_journal(library.create().journal, header(target="none"))  # It stays open.
    folders[2].journal.write_bytes(b"not a journal\n")
    folders[3].journal.write_bytes(folders[3].journal.read_bytes()[:-200])
    use_workers(monkeypatch)
    assert library.reindex().unreadable == [folders[2].id]
    by_workers = library.search(RecList()), library.search(RecList(query="pytest"))
    assert "one by one" not in caplog.text
    assert {item.state for item in by_workers[0].items} == {"stopped", "interrupted", "unreadable"}
    monkeypatch.undo()
    library.reindex()
    assert by_workers == (library.search(RecList()), library.search(RecList(query="pytest")))


@pytest.mark.long
def test_the_daemon_records_and_stops_while_it_is_still_indexing(fresh):
    (endless := fresh.home / "recordings" / f"rec_{0:016x}").mkdir(parents=True)
    os.mkfifo(endless / "journal.jsonl")
    pid = fresh.start().address["pid"]
    assert "recorded rec_" in fresh.cli("run", "--", "true").err
    fresh.data("daemon", "stop")
    eventually(lambda: has_ended(pid))


class Crashing:
    """It can be called here, and ends a worker that is sent it."""

    def __call__(self, folder):
        return folder.id

    def __reduce__(self):
        return os._exit, (1,)


def test_what_a_dead_worker_leaves_is_read_without_it(folders, monkeypatch, caplog):
    use_workers(monkeypatch)
    assert list(in_parallel.read_each(Crashing(), folders)) == [each.id for each in folders]
    assert "one by one" in caplog.text


class Size(Note):
    file = "size.json"
    size: int


def test_a_note_is_made_again_only_if_its_journal_changed_or_it_is_torn(library, folders):
    def read(meanwhile=lambda: None):
        def make(lacking):
            made.extend(lacking)
            notes = [Size(size=each.journal.stat().st_size) for each in lacking]
            meanwhile()
            return notes

        made = []
        return [note.size for note in noted(library, Size, folders, make)], made

    sizes, made = read()
    assert (made, read()) == (folders, (sizes, []))
    write_journal(folders[1].journal, e.Alive(at_ms=1))
    (folders[4].notes / Size.file).write_text('{"version": 1, "si')
    now, made = read()
    assert (now[1] > sizes[1], made) == (True, [folders[1], folders[4]])

    # As when a secret is taken out while the note is being made.
    folders[0].drop_cached()
    read(lambda: write_journal(folders[0].journal, e.Alive(at_ms=1)))
    assert not folders[0].notes.exists()


def test_recordings_of_one_second_keep_their_order(tmp_path):
    began = datetime(2030, 5, 1, tzinfo=UTC)
    names = [f"rec_{int(began.timestamp()):08x}{n:08x}" for n in (2, 3, 1)]
    with closing(Library(Home(tmp_path))) as library:
        for n, name in enumerate(names):
            (folder := Folder(library.home.recordings / name)).path.mkdir()
            own = {"started_at": began + timedelta(milliseconds=n), "session": "s", "cwd": "/shop"}
            write_journal(folder.journal, header(name, target="none", **own), e.Closed(at_ms=1))
        library.reconcile()
        assert [each.id for each in library.with_work([""], "/shop", 2)] == names[1:]
        assert [each.id for each in library.of_session("s")] == names[::-1]
