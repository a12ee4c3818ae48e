"""A pipe on Windows has no encoding: agents write UTF-8 to it, and cmd the console's code page."""

import codecs


class Transcoder:
    def __init__(self, code_page: str) -> None:
        self._code_page = code_page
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
            return line.decode(self._code_page, "replace").encode()
        return line
