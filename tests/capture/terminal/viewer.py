"""Reading a terminal's scenes as text."""

import time

from gapreel.capture.terminal.cells import BAR, Line, Scene, Strip
from gapreel.capture.terminal.layout import DEFAULT_GRID, Grid, tty_grid
from gapreel.capture.terminal.prose import Typesetter
from gapreel.capture.terminal.results import last_rows
from gapreel.capture.terminal.rows import QuietLine, RowsReader, Screen, text_lines
from gapreel.capture.terminal.sampler import Sampler
from gapreel.capture.terminal.transcript import Transcript
from gapreel.recording.footage import Footage
from gapreel.timeline.model import Moment, read_timeline
from gapreel.timeline.scrub import Scrubber

DEADLINE_S = 30


def text_of(cells):
    return "".join("█" if cell == BAR else cell[0] for cell in cells).rstrip()


def lines_of(scene):
    return "\n".join(map(text_of, scene.body)).rstrip().split("\n")


def all_text(scene):
    return "\n".join(map(text_of, [*scene.title, *scene.body, *scene.status]))


class Stage:
    """A sampler and a transcript with no files. It shows the first if anything was printed."""

    def __init__(self, scrubber, title, tty):
        self._type = Typesetter(scrubber)
        self.transcript = Transcript(self._type, *DEFAULT_GRID)
        self._sampler = Sampler(scrubber, title, tty)
        self._has_printed, self._screen, self._quiet = False, None, {}

    def arrange(self, tty, agent):
        self._sampler.arrange(Grid(*tty), quiet=bool(agent))

    def end_step(self, key, status, output, duration_ms):
        rows = last_rows(self._type, output, failed=status == "failed")
        self.transcript.end_step(key, status, rows, duration_ms)

    def print(self, data):
        self._has_printed = True
        self._sampler.print(data)

    def scene(self):
        for record in self._sampler.sample(0):
            if isinstance(record, Screen):
                self._screen = record
            elif isinstance(record, QuietLine):
                self._quiet[record.number] = record.line.cells()
        grid, body = DEFAULT_GRID, [*self._quiet.values()] or self.transcript.view([])
        if self._screen and (self._has_printed or not body):
            grid, body = self._screen.grid, self._screen.body()
        status = Strip(self.transcript.latest, [])
        return Scene(*grid, Strip([], []), body, status)


def stage_for(*, secrets=(), title="job", columns=None, rows=None):
    return Stage(Scrubber(secrets), title, tty_grid(columns, rows))


class Viewer:
    """Reads what an open or ended recording has stored, as any other reader would."""

    def __init__(self, recording):
        self.recording, self.folder = recording, recording.folder

    def end(self):
        self.recording.is_open = False
        self.recording.end()

    @property
    def timeline(self):
        return read_timeline(self.folder.journal).until(self.recording.clock.now_ms() + 1000)

    @property
    def records(self):
        return list(RowsReader(self.folder.rows).records())

    @property
    def screens(self):
        return [record for record in self.records if isinstance(record, Screen)]

    @property
    def text(self):
        return list(text_lines(RowsReader(self.folder.rows)))

    @property
    def scenes(self):
        """Every stored record as a scene, and after them every scene that is drawn."""
        nothing = Strip([], [])
        rows = (
            getattr(each, "lines", None) or [getattr(each, "line", Line())] for each in self.records
        )
        stored = [Scene(0, 0, nothing, [line.cells() for line in each], nothing) for each in rows]
        with Footage(self.folder, timeline := self.timeline) as footage:
            times = [*footage.scenes.change_times(-1, timeline.duration_ms), timeline.duration_ms]
            return [*stored, *(footage.scenes.at(Moment(at_ms)) for at_ms in times)]

    @property
    def scene(self):
        with Footage(self.folder, timeline := self.timeline) as footage:
            return footage.scenes.at(Moment(timeline.duration_ms))

    @property
    def image(self):
        with Footage(self.folder, timeline := self.timeline) as footage:
            return footage.image_at(Moment(timeline.duration_ms))

    @property
    def lines(self):
        return lines_of(self.scene)

    def wait_until(self, condition):
        deadline = time.monotonic() + DEADLINE_S
        while not condition():
            assert time.monotonic() < deadline, all_text(self.scene)
            time.sleep(0.02)

    def wait_for_text(self, text):
        self.wait_until(lambda: text in all_text(self.scene))
