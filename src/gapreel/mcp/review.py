"""A review cut to what a model can afford. Its verdict and reason are still of the whole."""

from __future__ import annotations

from typing import Any

from gapreel_sdk.review_wording import by_command, fitted_patches

Data = dict[str, Any]

_MOST = {"files": 30, "failing": 5, "notices": 5}
_MOST |= dict.fromkeys(["checks", "flags", "faults", "turns"], 10)
_PROSE, _LINE, _PATCHES = 1500, 200, 10_000


def shortened_review(review: Data) -> Data:
    omitted: dict[str, int] = {}

    def count(name: str, number: int) -> None:
        if number > 0:
            omitted[name] = omitted.get(name, 0) + number

    def some(name: str, items: list[Any], *, last: bool = False) -> list[Any]:
        count(name, len(items) - _MOST[name])
        return items[-_MOST[name] :] if last else items[: _MOST[name]]

    def cut(value: Any, most: int = _LINE) -> Any:
        if isinstance(value, dict):
            return {name: each if name == "patch" else cut(each) for name, each in value.items()}
        if isinstance(value, list):
            return [cut(each) for each in value]
        if isinstance(value, str) and len(value) > most:
            count("characters", len(value) - most)
            return value[:most] + "…"
        return value

    checks = review["checks"]
    if len(checks) > _MOST["checks"]:
        kept = {id(runs.latest) for runs in by_command(checks)[: _MOST["checks"]]}
        count("checks", len(checks) - len(kept))
        checks = [check for check in checks if id(check) in kept]
    changes = review["changes"]
    files = cut(some("files", changes["files"]))
    patched = [file for file in files if file.get("patch")]
    for file, (patch, rest) in zip(patched, fitted_patches(patched, _PATCHES), strict=True):
        count("patch_lines", rest)
        if rest:
            file.update(patch=patch, withheld="too_large")
    notices = cut(some("notices", changes.get("notices", [])))
    short = review | {
        **{name: cut(review[name], _PROSE) for name in ("reason", "asked", "answer")},
        "changes": changes | {"files": files, "notices": notices},
        "checks": cut([c | {"failing": some("failing", c.get("failing", []))} for c in checks]),
        "flags": cut(some("flags", review["flags"])),
        "turns": cut(some("turns", review["turns"], last=True)),
    }
    if faults := review.get("faults"):
        short["faults"] = cut(some("faults", faults))
    return short | {"omitted": omitted} if omitted else short
