from gapreel.harnesses.base.steps import StepKeys
from gapreel.harnesses.base.transcript import Transcript, TranscriptHead, at, stamp_of

from .stream import ToyStream


class ToyTranscript(Transcript):
    pattern = "sessions/*.jsonl"

    @staticmethod
    def head_in(line):
        if line["toy"] and (began_ms := stamp_of(line)):
            return TranscriptHead(line["toy"].text, line["cwd"].text, began_ms)
        return None

    def entries(self):
        stream = ToyStream(self.harness, self.cwd, StepKeys())
        return self.read(self.path, lambda epoch_ms, line: at(epoch_ms, stream.read(line)))
