"""Recordings that are stored as text, made at chosen times through the real writers."""

from pathlib import Path

import numpy as np

from gapreel.capture.terminal.cells import Line, Style
from gapreel.capture.terminal.layout import DEFAULT_GRID, SIZE
from gapreel.capture.terminal.rows import QuietLine, RowsReader, RowsWriter, Screen
from gapreel.media.picture import Picture
from gapreel.recording.folder import Folder
from gapreel.recording.footage import Footage
from gapreel.recording.picture_writer import PictureWriter
from gapreel.timeline import events as e
from gapreel.timeline.journal import Journal
from gapreel.timeline.model import Moment, read_timeline
from tests.capture.terminal.viewer import all_text
from tests.support import ffmpeg
from tests.support.staged import header


def shown(folder, moment=None, timeline=None):
    """The text of the picture that is drawn for a moment, by default the last."""
    timeline = timeline or read_timeline(folder.journal)
    with Footage(folder, timeline) as footage:
        return all_text(footage.scenes.at(moment or Moment(timeline.duration_ms)))


def stored_text(path):
    """Every row that a rows' file holds, with those that were wrapped joined."""
    records = RowsReader(path).records()
    lines = (line for r in records for line in ([r.line] if isinstance(r, QuietLine) else r.lines))
    return "".join(line.text + "\n" * (not line.wraps) for line in lines)


def all_pictures(path):
    """The pixels of each picture of the recording in a folder, whether filmed or drawn."""
    folder = Folder(Path(path))
    timeline = read_timeline(folder.journal)
    filmed = ffmpeg.all_frames(folder.video) if timeline.keys else []
    if all(stretch.view == "video" for stretch in timeline.stretches):
        return [pixels for _, pixels in filmed]
    assert not filmed or ffmpeg.decodes_cleanly(folder.video)
    with Footage(folder, timeline) as footage:
        times = {*footage.scenes.change_times(-1, timeline.duration_ms)}
        times |= {stretch.start_ms for stretch in timeline.stretches}
        drawn = [at_ms for at_ms in times if timeline.stretch_at(at_ms).view != "video"]
        pictures = [(at_ms, np.asarray(footage.image_at(Moment(at_ms)))) for at_ms in drawn]
        if filmed:
            tags = footage.video.tags(footage.video.key_offset(0))
            pictures += [(tag.at_ms, each[1]) for tag, each in zip(tags, filmed, strict=True)]
    return [pixels for _, pixels in sorted(pictures, key=lambda each: each[0])]


class Written:
    """With no `view` it is a journal alone, as an import or a session of hooks is."""

    def __init__(self, root, view=None, agent=None):
        self.folder = Folder(root / "rec_0123456789abcdef")
        self.folder.path.mkdir(parents=True)
        self._journal = Journal(self.folder.journal)
        self.add = self._journal.append
        self.add(header(target="terminal" if view else "none"))
        self._steps = 0
        self._rows = self._video = None
        if view:
            self._rows = RowsWriter(self.folder.rows)
            self.return_to_terminal(0)
            self.add(e.ViewShown(at_ms=0, view=view, title="job", agent=agent))

    def begin(self, at_ms, label, kind=None, input=None, **fields):
        self._steps += 1
        step_id = e.step_id(self._steps)
        fields = {"source": "stream", "trace_id": "1" * 32, "span_id": "2" * 16} | fields
        shape = kind and e.ToolShape(kind=kind)
        self.add(
            e.ActionBegan(at_ms=at_ms, id=step_id, label=label, shape=shape, input=input, **fields)
        )
        return step_id

    def end(self, at_ms, step_id, output=None, status="ok", **fields):
        self.add(e.ActionEnded(at_ms=at_ms, id=step_id, status=status, output=output, **fields))

    def step(self, at_ms, label, output=None, status="ok", **fields):
        self.end(at_ms, step_id := self.begin(at_ms, label, **fields), output, status)
        return step_id

    def shell(self, at_ms, command, output=None, status="ok"):
        call = {"kind": "shell", "input": {"command": command}}
        return self.step(at_ms, f"Shell: {command}", output, status, **call)

    def mark(self, at_ms, note, severity="info"):
        self._steps += 1
        step_id = e.step_id(self._steps)
        self.add(e.Marked(at_ms=at_ms, id=step_id, note=note, severity=severity, source="stream"))

    def screen(self, at_ms, *texts):
        lines = [*map(_line, texts), *[Line()] * (DEFAULT_GRID.rows - len(texts))]
        self._store(Screen(at_ms, DEFAULT_GRID.columns, lines))

    def quiet(self, at_ms, number, text):
        self._store(QuietLine(at_ms, number, _line(text)))

    def go_to_tab(self, at_ms, pixels):
        self.add(e.WentOnAir(at_ms=at_ms, target="browser_tab", masking="fields"))
        self._video = self._video or PictureWriter(self.folder.video, SIZE, self.add, 0)
        self._video.start_ms = at_ms
        self.film(at_ms, pixels)
        self._video.allow_cut(at_ms)

    def film(self, at_ms, pixels):
        self._video.take(Picture(pixels), at_ms)

    def return_to_terminal(self, at_ms):
        self.add(e.WentOnAir(at_ms=at_ms, target="terminal", masking="text", stored="text"))

    def stop(self, at_ms):
        for writer in filter(None, (self._rows, self._video)):
            writer.close()
        self.add(e.Closed(at_ms=at_ms))
        self._journal.close()
        return read_timeline(self.folder.journal)

    def _store(self, record):
        self._rows.add(record)
        self._rows.flush()
        self.add(e.Moved(at_ms=record.at_ms, last_ms=record.at_ms, rows_ms=record.at_ms))


def _line(text):
    return Line(((text, Style()),)) if text else Line()
