"""Reading all that a terminal printed, also what scrolled away."""

from pathlib import Path

SCRIPT = 'echo ERROR in "$PWD"; echo "$API_TOKEN"; seq 60; exit 1'


def test_every_line_of_a_failed_command_can_be_read_and_is_in_its_package(fresh):
    done = fresh.cli("run", "--", "sh", "-c", SCRIPT, env={"API_TOKEN": "fig-medlar-sloe"})
    assert done.returncode == 1
    rest = ["[redacted]", *map(str, range(1, 61))]
    assert fresh.cli("rec", "output", "last").out.splitlines()[1:] == [
        f"ERROR in {fresh.cwd}",
        *rest,
    ]
    client = fresh.client()
    recording_id = client.rec_list().items[0].recording_id
    page = client.rec_output(recording_id, offset=3, limit=2)
    assert (page.lines, page.next_offset) == (["1", "2"], 5)
    package = Path(client.rec_export(recording_id, package=True, wait_ms=50_000).package_path)
    assert (package / "terminal.txt").read_text().splitlines()[1:] == ["ERROR in .", *rest]
    hashed = [Path(file.path).name for file in client.rec_evidence(recording_id).hashes]
    assert hashed == ["journal.jsonl", "terminal.rows"]


def test_a_flood_keeps_its_first_and_last_lines_and_names_the_gap(fresh):
    fresh.cli("run", "--", "sh", "-c", "echo ERROR; seq 2000000")
    lines = fresh.cli("rec", "output", "last").out.splitlines()
    assert (lines[1:3], lines[-1]) == (["ERROR", "1"], "2000000")
    assert "… some output is not shown …" in lines


def test_a_recording_without_a_terminal_is_refused_with_a_next_step(fresh):
    fresh.cli("run", "--target", "none", "--", "true")
    done = fresh.cli("rec", "output", "last")
    assert done.returncode and "holds no terminal's text" in done.err and "rec get" in done.err
