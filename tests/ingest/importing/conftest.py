from dataclasses import replace

import pytest

from gapreel.capture.desktop import Desktop
from gapreel.ingest.importing.finding import open_transcript
from gapreel.ingest.importing.importer import Import
from gapreel.ingest.policy import Policy
from gapreel.recording.caller import Caller
from gapreel.recording.library import Library
from gapreel.recording.plugins.deny_lists import DenyLists
from gapreel.timeline.scrub import Scrubber
from gapreel_sdk.home import Home
from tests.ingest.importing.making import write

_OWNER = Caller("owner", "cli", None, Desktop(None, None, False))


class Importer:
    """Imports in this process."""

    def __init__(self, folder):
        (folder / "data").mkdir(exist_ok=True)
        self.path = folder / "session.jsonl"
        self.recordings = Home(folder / "data").recordings
        self.library = Library(Home(folder / "data"))

    def __call__(self, source, check=lambda: None, denied=None, **options):
        """The timeline that a file, or a list of lines, comes to."""
        path = write(self.path, source) if isinstance(source, list) else source
        job = replace(
            Import(open_transcript(path), _OWNER, Scrubber(), None, None, Policy()), **options
        )
        job.plugins.deny_lists = denied or DenyLists()
        self.change = job.into(self.library, check, lambda: None)
        self.folder = self.library.folder(job.recording_id)
        self.library.index(self.folder)
        return self.library.timeline(self.folder)


@pytest.fixture
def importing(tmp_path):
    importer = Importer(tmp_path)
    yield importer
    importer.library.close()
