"""The scrubbed difference between two contents of a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from gapreel.recording.work_tree.contents import Content
from gapreel.recording.work_tree.programs import LookFailed
from gapreel.timeline.events import Difference
from gapreel.timeline.scrub import REDACTED, Provenance, Scrubber

if TYPE_CHECKING:
    from pygit2 import Patch

LONGEST_PATCH = 64_000
"""Characters. A line has two patches, and JSON spells a character in up to six bytes."""
_MOST_PASSES = 5
_MOST_SEARCHED = 200_000
"""Characters of a file that a client tells of, since that is scrubbed on the event loop."""
_MOST_RENAME_PAIRS = 10_000
_NO_NEWLINE = "\\ No newline at end of file"


def difference(
    old: Content | None, new: Content | None, scrubber: Scrubber, provenance: Provenance,
    limit: int, *, is_denied: bool, is_encrypted: bool,
) -> Difference:  # fmt: skip
    """As `compare`, but a file that must not be shown is only named."""
    is_store = provenance >= Provenance.STORE
    if not (is_denied or is_store or is_encrypted):
        return compare(old, new, scrubber, provenance, limit)
    for data in (each.data for each in (old, new) if each and is_store):
        # Its values may have been copied to a place where nothing says what they are.
        scrubber.spans((data or b"").decode(errors="replace"), provenance, learn=True)
    return Difference(
        status="added" if not old else "modified" if new else "deleted",
        withheld="denied" if is_denied else "secrets",
    )


def compare(
    old: Content | None,
    new: Content | None,
    scrubber: Scrubber,
    provenance: Provenance,
    limit: int = LONGEST_PATCH,
) -> Difference:
    found = Difference(status="added" if not old else "modified" if new else "deleted")
    if old and new and old.digest == new.digest:
        return found
    before, after = (each.data if each else b"" for each in (old, new))
    if any(each and each.is_binary for each in (old, new)):
        found.withheld = "binary"
    elif before is None or after is None:
        found.withheld = "too_large"
    else:
        patch = _diff(before, after)
        _, found.added, found.removed = patch.line_stats
        lines, length = [], 0
        for line in _hunks(patch, before, after, scrubber, provenance) if limit > 0 else ["…"]:
            if (length := length + len(line) + 1) > limit:
                found.withheld = "too_large"
                break
            lines.append(f"{line}\n")
        found.patch = "".join(lines) if len(lines) > 1 else None
    return found


def line_hider(
    versions: Iterable[str], scrubber: Scrubber, provenance: Provenance
) -> Callable[[str], str]:
    """For a client's own hunks: each line that is hidden in its whole file is hidden there too."""
    hidden: dict[str, str] = {}
    for text in (each[:_MOST_SEARCHED] for each in versions):
        pairs = zip(text.split("\n"), _scrubbed_lines(text, scrubber, provenance), strict=True)
        # A client may indent a hunk in its own way.
        hidden |= {raw.strip(): new.strip() for raw, new in pairs if raw != new and raw.strip()}

    def hide(line: str) -> str:
        raw = line[1:].strip()
        return line[0] + line[1:].replace(raw, hidden[raw]) if raw in hidden else line

    return lambda hunks: "\n".join(map(hide, hunks.split("\n")))


def renames(gone: Mapping[str, Content], new: Mapping[str, Content]) -> dict[str, str]:
    """For a new file, the one that it was. As for git, at least half of it has to be the same."""
    by_digest: dict[bytes, list[str]] = {}
    for path, content in gone.items():
        if content.data != b"":
            by_digest.setdefault(content.digest, []).append(path)
    found = {}
    for path, content in new.items():
        if same := by_digest.get(content.digest):
            name = path.rpartition("/")[2]
            found[path] = next((each for each in same if each.endswith(f"/{name}")), same[0])
            same.remove(found[path])
    taken = set(found.values())
    olds = {path: each.data for path, each in gone.items() if each.data and path not in taken}
    news = {path: each.data for path, each in new.items() if each.data and path not in found}
    if not 0 < len(olds) * len(news) <= _MOST_RENAME_PAIRS:
        return found
    lines = {path: Counter(data.splitlines(True)) for path, data in (olds | news).items()}
    scores = []
    for old_path, old in olds.items():
        for path, data in news.items():
            if 2 * min(len(old), len(data)) >= (size := max(len(old), len(data))):
                ours, theirs = lines[old_path], lines[path]
                shared = sum(len(x) * min(ours[x], theirs[x]) for x in ours.keys() & theirs.keys())
                scores.append((shared / size, path, old_path))
    for score, path, old_path in sorted(scores, reverse=True):
        if score >= 0.5 and path not in found and old_path not in taken:
            found[path] = old_path
            taken.add(old_path)
    return found


def _diff(before: bytes, after: bytes) -> Patch:
    """libgit2 has git's own algorithm. A daemon that makes no diff is spared loading it."""
    try:
        from pygit2 import Patch
        from pygit2.enums import DiffOption
    except ImportError:
        raise LookFailed("pygit2 could not be loaded; `pip install pygit2` mends that") from None

    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    return Patch.create_from(before, after, flag=flags)


def _hunks(
    patch: Patch, before: bytes, after: bytes, scrubber: Scrubber, provenance: Provenance
) -> Iterator[str]:
    """Both files are scrubbed whole, since what gives a secret away may lie outside the hunk."""
    raw = after.decode(errors="replace")
    old = _scrubbed_lines(before.decode(errors="replace"), scrubber, provenance)
    known = len(scrubber.values)
    new, plain = _scrubbed_lines(raw, scrubber, provenance), raw.split("\n")
    if len(scrubber.values) > known:
        old = _scrubbed_lines("\n".join(old), scrubber, provenance)
    for hunk in patch.hunks:
        # Git's header goes on with the nearest line above that looks like a definition.
        yield hunk.header[: hunk.header.index("@@", 2) + 2]
        for line in hunk.lines:
            was, now = line.old_lineno - 1, line.new_lineno - 1
            if line.origin == "-":
                yield f"-{old[was]}"
            elif line.origin == "+":
                yield f"+{new[now]}"
            elif line.origin == " ":
                hidden = {old[was], new[now]} - {plain[now]} or {plain[now]}
                yield f" {hidden.pop() if len(hidden) == 1 else REDACTED}"
            else:
                yield _NO_NEWLINE


def _scrubbed_lines(text: str, scrubber: Scrubber, provenance: Provenance) -> list[str]:
    """As many as the text has: a secret of several lines leaves a marker on each."""
    for _ in range(_MOST_PASSES):
        parts, done = [], 0
        for start, end in scrubber.spans(text, provenance, learn=True) if text else ():
            markers = (REDACTED * bool(line) for line in text[start:end].split("\n"))
            parts += [text[done:start], "\n".join(markers)]
            done = end
        text, earlier = "".join([*parts, text[done:]]), text
        if text == earlier:
            return text.split("\n")
    return [REDACTED] * (text.count("\n") + 1)
