"""`python -m tests.benchmarks.scrubbed_source FOLDER...` lists the lines that the scrubber alters.

Each folder is read as one recording would read it, so a value that is learnt counts wherever it
stands.
"""

import sys
from pathlib import Path

from gapreel.timeline.scrub import Provenance, Scrubber
from gapreel.timeline.secrets.provenance import of_file


def altered_lines(text, spans):
    lines = text.split("\n")
    numbers = {
        number
        for start, end in spans
        for number in range(text.count("\n", 0, start), text.count("\n", 0, end) + 1)
    }
    return [(number + 1, lines[number].strip()) for number in sorted(numbers)]


def report(folder):
    scrubber, total, altered = Scrubber(), 0, 0
    for path in sorted(folder.rglob("*")):
        if path.is_file() and of_file(path.name) is Provenance.CODE:
            text = path.read_text(encoding="utf-8", errors="replace")
            total += text.count("\n")
            spans = scrubber.spans(text, Provenance.CODE, learn=True)
            for number, line in altered_lines(text, spans):
                altered += 1
                print(f"{path.relative_to(folder)}:{number}: {line[:120]}")
    print(f"{folder.name}: {altered:,} of {total:,} lines altered")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name))
