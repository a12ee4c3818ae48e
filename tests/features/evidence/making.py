"""Packages made by the export's own stages, with no daemon."""

import json
import uuid
from pathlib import Path

from gapreel.features.exports.render import render
from gapreel.features.reels.order import of_turn, order_for, plan_for
from gapreel.features.reels.placing import Export, placements
from gapreel.recording.folder import Folder
from gapreel.timeline.model import read_timeline
from gapreel_sdk.arguments import RecExport


def package_of(path, **options):
    folder = Folder(path)
    timeline = read_timeline(folder.journal)
    order = order_for(timeline, RecExport(package=True, **options))
    if "turn" in options:
        order = of_turn(order, timeline, options["turn"])
    plan = plan_for(timeline, order)
    begun = Export(
        export_id=f"exp_{folder.id[4:]}_{uuid.uuid4().hex[:10]}",
        recording_id=folder.id,
        profile=order.profile,
        status="rendering",
        progress=0,
        artifact=None,
        placements=placements(timeline, plan),
        package_path=None,
    )
    place = folder.exports / begun.export_id
    place.mkdir(parents=True)
    return Path(render(folder, timeline, plan, order, begun, place, lambda _: None).package_path)


def files_of(package):
    paths = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package).as_posix(): path.read_bytes() for path in paths}


def holding(package, text):
    """The files that have this text in them."""
    return {name for name, data in files_of(package).items() if text.encode() in data}


def json_in(package, name):
    return json.loads((package / name).read_bytes())


def spans_in(package):
    (resource,) = json_in(package, "otlp.json")["resourceSpans"]
    return [span for scope in resource["scopeSpans"] for span in scope["spans"]]
