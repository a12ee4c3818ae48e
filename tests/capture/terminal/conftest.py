import pytest

from gapreel.capture.terminal import TerminalSource
from gapreel.recording.announcements import Announcer
from gapreel.recording.clock import Clock
from gapreel.recording.folder import Folder, new_recording_id
from gapreel.recording.live import Recording
from gapreel.timeline.scrub import Scrubber
from tests.capture.terminal.viewer import Viewer
from tests.support.staged import header


@pytest.fixture
def on_air(tmp_path):
    """Starts a recording of a terminal, and gives its source with a viewer of its files."""
    recordings = []

    def start(*, secrets=(), title="job", columns=None, rows=None, before=None):
        folder, scrubber = Folder(tmp_path / new_recording_id()), Scrubber(secrets)
        folder.path.mkdir()
        head = header(folder.id, target="terminal")
        recordings.append(recording := Recording(folder, head, Clock(), scrubber, Announcer()))
        source = TerminalSource(scrubber, title, columns, rows)
        if before:
            before(source)
        recording.start_filming(source)
        return source, Viewer(recording)

    yield start
    for recording in recordings:
        if recording.is_open:
            recording.end()
