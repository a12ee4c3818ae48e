"""SKILL.md as a file: its front matter under the Agent Skills specification, and its provenance."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gapreel.features.replay import Mistake, Node, parse
from gapreel.features.skills.runs import Run
from gapreel.recording.account import FROM_FILE
from gapreel_sdk.errors import GapreelError

SKILL_FILE = "SKILL.md"
ASSET = re.compile(r"\bassets/(?:replay\.yaml|evt-[\w-]+\.txt)")
"""The files that Gapreel puts beside it."""
CAUTION = "> **Take care.** "
"""It begins a skill whose run did not pass."""
FORMAT = 1
LARGEST = 256 * 1024
LONGEST_DESCRIPTION = 1024

_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
_FRONT = re.compile(r"\s*?^---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_OPTIONAL = {"license": 1024, "compatibility": 500, "allowed-tools": 4096}
_OURS = "gapreel-"


@dataclass(frozen=True)
class Provenance:
    origin: str
    """`distilled`, `parametrized`, `refined` (from a file) or `model` (reworded by `--auto`)."""
    recordings: tuple[str, ...]
    recorded: str = ""
    """The day of the latest of them. A clock's time would make each distilling differ."""
    agent: str | None = None
    witness: str | None = None
    """Set if any of them came from a file."""

    @classmethod
    def of(cls, origin: str, *runs: Run) -> Provenance:
        day = max(run.header.started_at for run in runs).date().isoformat()
        ids = tuple(run.header.recording_id for run in runs)
        witness = FROM_FILE if any(run.header.from_file for run in runs) else None
        return cls(origin, ids, day, runs[0].agent, witness)


@dataclass(frozen=True)
class Document:
    name: str
    description: str
    body: str
    provenance: Provenance | None = None
    """None if Gapreel did not make it."""
    optional: Mapping[str, str] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)
    """Without Gapreel's own."""

    @property
    def text(self) -> str:
        fields = {"name": self.name, "description": self.description, **self.optional}
        metadata = dict(self.metadata)
        if made := self.provenance:
            ours = {
                "format": str(FORMAT),
                "origin": made.origin,
                "recordings": " ".join(made.recordings),
                "recorded": made.recorded,
                "agent": made.agent,
                "witness": made.witness,
            }
            metadata |= {_OURS + key: value for key, value in ours.items() if value}
        lines = [f"{key}: {_scalar(value)}" for key, value in fields.items()]
        lines += ["metadata:"] * bool(metadata)
        lines += [f"  {_scalar(key)}: {_scalar(value)}" for key, value in metadata.items()]
        return "\n".join(["---", *lines, "---", "", self.body.strip("\n"), ""])


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise GapreelError(
            "invalid_request",
            f"{name[:80]!r} cannot be a skill's name.",
            "Use up to 64 lowercase letters and digits, with single hyphens between words.",
        )
    return name


def read_document(text: str, *, strict: bool = True) -> Document:
    """Without `strict`, whatever has a front matter is read, as the clients do."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > LARGEST:
        raise GapreelError("too_large", "The skill is over 256 KiB.", "Shorten it.")
    front = _FRONT.match(text)
    try:
        if not front:
            step = "Begin it with name and description, between two lines of `---`."
            raise Mistake(1, "It has no front matter.", step)
        # With blank lines for what precedes it, so that lines are counted as in the file.
        fields = parse("\n" * text.count("\n", 0, front.start(1)) + front[1]).fields
        if strict:
            _check(fields)
    except Mistake as mistake:
        message = f"{SKILL_FILE}, line {mistake.line}: {mistake.message}"
        raise GapreelError(
            "invalid_request", message, mistake.next, details={"line": mistake.line}
        ) from None
    texts = _texts(fields)
    metadata = _texts(fields["metadata"].fields) if "metadata" in fields else {}
    return Document(
        texts.get("name", ""),
        texts.get("description", ""),
        text[front.end() :],
        _provenance(metadata),
        {key: texts[key] for key in _OPTIONAL if texts.get(key)},
        {key: value for key, value in metadata.items() if not key.startswith(_OURS)},
    )


def _texts(fields: Mapping[str, Node]) -> dict[str, str]:
    return {key: node.value.strip() for key, node in fields.items() if isinstance(node.value, str)}


def _check(fields: Mapping[str, Node]) -> None:
    longest = {"name": 1024, "description": LONGEST_DESCRIPTION, **_OPTIONAL}
    for key, node in fields.items():
        if key == "metadata":
            if not node.is_blank and not (
                node.fields and _texts(node.fields).keys() == node.fields.keys()
            ):
                raise Mistake(node.line, "`metadata` is not a map of texts.", "Write `key: value`.")
        elif key not in longest:
            step = f"Use {', '.join(longest)}, or put it under metadata."
            raise Mistake(node.line, f"The specification has no field {key[:80]!r}.", step)
        elif not isinstance(node.value, str):
            raise Mistake(node.line, f"`{key}` is not a text.", "Put the value in quotes.")
        elif len(node.value.strip()) > longest[key]:
            raise Mistake(node.line, f"`{key}` is over {longest[key]:,} characters.", "Shorten it.")
    for key in ("name", "description"):
        if not _texts(fields).get(key):
            raise Mistake(
                fields[key].line if key in fields else 1, f"It has no `{key}`.", "Add one."
            )


def _provenance(metadata: Mapping[str, str]) -> Provenance | None:
    ours = {
        key.removeprefix(_OURS): text for key, text in metadata.items() if key.startswith(_OURS)
    }
    if "format" not in ours:
        return None
    if ours["format"] != str(FORMAT):
        raise GapreelError(
            "unreadable",
            f"The skill has format {ours['format'][:20]}; this release reads format {FORMAT}.",
            "Upgrade Gapreel.",
        )
    recordings = tuple(ours.get("recordings", "").split())
    return Provenance(
        ours.get("origin", ""),
        recordings,
        ours.get("recorded", ""),
        ours.get("agent"),
        ours.get("witness"),
    )


def _scalar(text: str) -> str:
    """Bare only if no YAML reader could take it for anything but text."""
    is_word = re.fullmatch(r"(?i)y|n|yes|no|on|off|true|false|null", text)
    if re.fullmatch(r"[a-z][a-z0-9_]*(-[a-z0-9_]+)*", text) and not is_word:
        return text
    # The reference validator ends the front matter at any three hyphens.
    quoted = json.dumps(text, ensure_ascii=False).replace("---", "-\\x2d-")
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
