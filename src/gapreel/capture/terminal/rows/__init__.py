"""The rows' file: a terminal's masked screens, and what scrolled away, stored as text."""

from gapreel.capture.terminal.rows.reader import RowsReader
from gapreel.capture.terminal.rows.records import QuietLine, Record, Screen, ScrolledAway
from gapreel.capture.terminal.rows.text import text_lines
from gapreel.capture.terminal.rows.writer import RowsWriter

__all__ = [
    "QuietLine",
    "Record",
    "RowsReader",
    "RowsWriter",
    "Screen",
    "ScrolledAway",
    "text_lines",
]
