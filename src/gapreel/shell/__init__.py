"""The one reader of shell lines. The parser is loaded when the first line is read."""

from gapreel.shell.looking import only_looks
from gapreel.shell.model import UNKNOWN, Call, Command, Line, Pipeline, Redirect, Statement, Word
from gapreel.shell.parsing import parse
from gapreel.shell.wrappers import OWN_PROGRAMS, past_options

__all__ = [
    "OWN_PROGRAMS",
    "UNKNOWN",
    "Call",
    "Command",
    "Line",
    "Pipeline",
    "Redirect",
    "Statement",
    "Word",
    "only_looks",
    "parse",
    "past_options",
]
