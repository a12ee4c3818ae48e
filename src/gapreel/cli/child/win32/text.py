"""A pipe on Windows has no encoding: Node writes UTF-8 to it, cmd OEM text, and Python ANSI."""

import codecs


class Transcoder:
    def __init__(self, *code_pages: str) -> None:
        self._code_pages = code_pages
        self._unfinished = b""

    def as_utf8(self, data: bytes) -> bytes:
        """Whole characters only. No `data` is the end."""
        *lines, last = (self._unfinished + data).split(b"\n")
        self._unfinished = b""
        try:
            whole = codecs.utf_8_decode(last, "strict", not data)[1]
        except UnicodeDecodeError:
            whole = len(last)
        last, self._unfinished = last[:whole], last[whole:]
        return b"\n".join(map(self._line, [*lines, last]))

    def _line(self, line: bytes) -> bytes:
        try:
            line.decode()
        except UnicodeDecodeError:
            # Read in the wrong code page, small letters turn into capitals and symbols.
            readings = (line.decode(code_page, "replace") for code_page in self._code_pages)
            return max(readings, key=_small_letters).encode()
        return line


def _small_letters(text: str) -> int:
    """Code page 437 has Greek ones where the others have accents."""
    return sum(each.islower() * (1 if "α" <= each <= "ω" else 2) for each in text)
