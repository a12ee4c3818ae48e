"""A shell line's simple commands, each as its words.

`shlex` would take a here-document's lines for commands, and so put a file's text in a tape.
"""

from __future__ import annotations

import re

UNKNOWN = "\0"
"""In a word, stands for what only the shell could know."""

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r]+|\\\n)
    | (?P<sum>\$?\(\((?:[^()]|\([^()]*+\))*+\)\))
    | (?P<test>\[\[\s.*?(?:\s\]\]|\Z))
    | (?P<list>=\([^)]*+\)?)
    | (?P<open>[$<>]\(|`)
    | (?P<here><<-?(?!<)[ \t]*+(?P<tag>(?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|()<>'"])++))
    | (?P<redirect>[0-9]{0,2}(?:<<<|&>>?|[<>][<>&|]?))
    | (?P<arm>;;&?|;&)
    | (?P<end>[\n;&|()])
    | (?P<single>\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?)
    | (?P<quote>")
    | (?P<variable>\$\{[^}]*+\}?|\$)
    | (?P<escaped>\\.?)
    | (?P<plain>[^\s;&|()<>'"`$\\=]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r'(?:[^"`$\\]|\\.|\$\(\(|\$(?!\())*+', re.DOTALL)
_DEEPEST = 16


def simple_commands(line: str) -> list[list[str]]:
    """In the order in which they would run."""
    reader = _Reader(line)
    reader.read("", 0)
    return reader.commands


class _Reader:
    def __init__(self, line: str) -> None:
        self.commands: list[list[str]] = []
        self._line = line
        self._at = 0
        self._tags: list[str] = []

    def read(self, closer: str, depth: int) -> None:
        words: list[str] = []
        word: str | None = None
        is_target = in_pattern = False
        while depth < _DEEPEST and (token := _TOKEN.match(self._line, self._at)):
            kind, text, self._at = token.lastgroup, token[0], token.end()
            if word is None and text.startswith("#"):
                self._at = self._line_end()
            elif text != closer and (piece := self._piece(kind, text, depth)) is not None:
                word = (word or "") + piece
            else:
                if word is not None:
                    words += [] if is_target else [word]
                    word, is_target = None, False
                if len(words) > 2 and words[-3::2] == ["case", "in"]:
                    words, in_pattern = [], True
                if kind == "redirect":
                    is_target = True
                elif kind == "here":
                    self._tags.append(re.sub(r"""['"\\]""", "", token["tag"]))
                elif kind != "space":
                    in_pattern = in_pattern and words != ["esac"]
                    # Words before a bracket name a function.
                    self.commands += [words] if words and not in_pattern and text != "(" else []
                    words = []
                    if in_pattern or kind == "arm":
                        in_pattern = text != ")"
                    elif text == closer:
                        return
                    elif text == "(":
                        self.read(")", depth + 1)
                    if text == "\n":
                        self._skip_documents()
        self._at = len(self._line)
        words += [] if word is None or is_target else [word]
        self.commands += [words] if words and not in_pattern else []

    def _piece(self, kind: str | None, text: str, depth: int) -> str | None:
        """What a token adds to a word, if it is part of one."""
        match kind:
            case "plain":
                return text
            case "escaped":
                return text[1:]
            case "single":
                return text.removeprefix("$").strip("'")
            case "quote":
                return self._quoted(depth)
            case "open":
                self.read("`" if text == "`" else ")", depth + 1)
                return UNKNOWN
            case "list":
                return f"={UNKNOWN}"
            case "sum" | "test" | "variable":
                return UNKNOWN
        return None

    def _quoted(self, depth: int) -> str:
        text = ""
        while run := _QUOTED.match(self._line, self._at):
            text += run[0]
            after = self._line[run.end() : run.end() + 1]
            self._at = min(run.end() + (2 if after == "$" else 1), len(self._line))
            if after not in ("$", "`"):
                break
            self.read("`" if after == "`" else ")", depth + 1)
            text += UNKNOWN
        return re.sub(r'\\(["\\$`])', r"\1", text)

    def _skip_documents(self) -> None:
        while self._tags and self._at < len(self._line):
            end = self._line_end()
            if self._line[self._at : end].strip() == self._tags[0]:
                del self._tags[0]
            self._at = min(end + 1, len(self._line))

    def _line_end(self) -> int:
        end = self._line.find("\n", self._at)
        return len(self._line) if end < 0 else end
