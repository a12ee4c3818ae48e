"""Recordings made at chosen times through the real encoder and journal, with no waiting."""

from contextlib import closing
from datetime import UTC, datetime

import numpy as np

from gapreel.media.picture import Picture, Size
from gapreel.recording.folder import Folder
from gapreel.recording.picture_writer import PictureWriter
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal, seal
from gapreel.timeline.model import read_timeline

SIZE = Size(320, 192)
BITS = 20


def header(recording_id="rec_0123456789abcdef", **fields):
    defaults = {
        "started_at": datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC),
        "label": "Staged",
        "target": "screen",
        "profile": "clips_only",
        "session": "staged",
        "creator": "owner",
        "trace_id": "1" * 32,
        "gapreel_version": "0",
    }
    return e.Header(recording_id=recording_id, **defaults | fields)


def write_journal(path, *lines):
    """Appends, if the file is there."""
    with closing(Journal(path)) as journal:
        for line in lines:
            journal.append(line)
    return path


def sealed(*contents):
    """A journal's bytes, given each line's JSON."""
    data = bytearray()
    for content in contents:
        data += seal(content, len(data))
    return bytes(data)


def numbered(number, spinner=0):
    """A picture whose upper half spells a number in stripes, above a small spinner."""
    pixels = np.full((SIZE.height, SIZE.width, 4), 128, np.uint8)
    for bit in range(BITS):
        pixels[:96, bit * 16 : bit * 16 + 16] = 255 * (number >> bit & 1)
    pixels[162:174, 2:14] = 20 + spinner % 8 * 30
    return pixels


def number_in(rgb):
    return sum(int(rgb[48, bit * 16 + 8, 0] > 128) << bit for bit in range(BITS))


class Staged:
    def __init__(
        self, root, recording_id="rec_0123456789abcdef", size=SIZE, masking="none", **fields
    ):
        self.folder = Folder(root / recording_id)
        self.folder.path.mkdir(parents=True)
        self.journal = Journal(self.folder.journal)
        self.journal.append(header(recording_id, **fields))
        self.journal.append(e.WentOnAir(at_ms=0, target="screen", masking=masking))
        self.takes = PictureWriter(self.folder.video, size, self.journal.append)
        self._steps = 0
        self._number = 0

    def show(self, at_ms, pixels=None):
        """By default the picture spells its own time."""
        self._number = at_ms
        self.takes.take(Picture(numbered(at_ms) if pixels is None else pixels), at_ms)

    def move(self, start_ms, end_ms, every_ms=40):
        for at_ms in range(start_ms, end_ms, every_ms):
            self.show(at_ms)

    def spin(self, start_ms, end_ms, every_ms=80):
        for turn, at_ms in enumerate(range(start_ms, end_ms, every_ms), 1):
            self.takes.take(Picture(numbered(self._number, turn)), at_ms)

    def begin(self, at_ms, label="Step", **fields):
        ids = {"trace_id": "1" * 32, "span_id": "2" * 16}
        return self._step(e.ActionBegan, at_ms, label=label, **ids, **fields)

    def mark(self, at_ms, note="Note"):
        return self._step(e.Marked, at_ms, note=note, severity="info")

    def end(self, at_ms, action_id, status="ok"):
        self.journal.append(e.ActionEnded(at_ms=at_ms, id=action_id, status=status))
        self.takes.allow_skipping_flicker(at_ms)

    def stop(self, at_ms):
        self.takes.allow_cut(at_ms)
        self.takes.close()
        self.journal.append(e.Closed(at_ms=at_ms))
        self.journal.close()
        return read_timeline(self.folder.journal)

    def _step(self, kind, at_ms, **fields):
        self._steps += 1
        step_id = f"evt-{self._steps:03}"
        self.journal.append(kind(at_ms=at_ms, id=step_id, source="sdk", **fields))
        self.takes.allow_cut(at_ms)
        return step_id
