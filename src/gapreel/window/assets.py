"""The static files, and a recording as one page that needs nothing but its own folder."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

STATIC = Path(__file__).with_name("static")
# Not from `mimetypes`: Windows's registry can call a script plain text.
MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_IMPORT = re.compile(r'^(import [^;]*?from )"(\.[^"]+)"', re.MULTILINE)
_OFFLINE_ENTRY = "player/offline.js"
_OFFLINE_STYLES = (
    *("base.css", "review/review.css", "review/diff.css"),
    *("player/player.css", "player/viewer.css", "player/steps.css", "player/details.css"),
)


@cache
def assets() -> dict[str, Path]:
    files = (path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES)
    return {path.relative_to(STATIC).as_posix(): path for path in files}


def offline_page(title: str, data: Mapping[str, Any], origin: str | None = None) -> str:
    """`data` is the `Carried` of player/offline.js. Its files are beside it or at `origin`."""
    files = html.escape(origin) if origin else "'self' file:"
    imports = json.dumps({"imports": _modules()})
    start = f'import "{_OFFLINE_ENTRY}";'
    style = "\n".join(assets()[name].read_text(encoding="utf-8") for name in _OFFLINE_STYLES)
    policy = (
        f"default-src 'none'; script-src data: {_hash(imports)} {_hash(start)}; "
        f"style-src {_hash(style)}; img-src {files}; media-src {files}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    carried = json.dumps(data).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{html.escape(title)}</title>
<style>{style}</style>
<script type="application/json" id="carried">{carried}</script>
<script type="importmap">{imports}</script>
<script type="module">{start}</script>
<body><noscript>This page needs JavaScript. The video and summary.md do not.</noscript></body>
</html>
"""


def _modules() -> dict[str, str]:
    """A page on disk cannot import its neighbours, so each module becomes a named data URL."""
    modules: dict[str, str] = {}
    wanted = [_OFFLINE_ENTRY]

    def named(found: re.Match[str]) -> str:
        path = (assets()[name].parent / found[2]).resolve()
        wanted.append(path.relative_to(STATIC.resolve()).as_posix())
        return f'{found[1]}"{wanted[-1]}"'

    while wanted:
        if (name := wanted.pop()) not in modules:
            source = _IMPORT.sub(named, assets()[name].read_text(encoding="utf-8"))
            modules[name] = f"data:text/javascript;base64,{_base64(source.encode())}"
    return modules


def _hash(inline: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(inline.encode()).digest())}'"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
