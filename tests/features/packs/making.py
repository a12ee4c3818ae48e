"""Packs as a stranger might make them: changed, with every checksum made right again."""

import hashlib
import json
import zipfile
from pathlib import Path

from gapreel.timeline.journal import seal, unseal

FORMATS = Path(__file__).parents[2] / "formats"
FROZEN = FORMATS / "pack-v1" / "run.gapreel"
JOURNAL = "journal.jsonl"


def files_of(pack):
    with zipfile.ZipFile(pack) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "pack.json"}


def lines_of(files):
    return [json.loads(unseal(line).content) for line in files[JOURNAL].splitlines()]


def with_lines(files, lines):
    journal = b""
    for line in lines:
        journal += seal(json.dumps(line).encode(), len(journal))
    return files | {JOURNAL: journal}


def packed(path, files, version=1, links=()):
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    listed = {"format": "gapreel-pack", "version": version, "files": digests}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {"pack.json": json.dumps(listed), **files}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o120777 if name in links else 0o100644) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return str(path)
