"""What a tape keeps of its run's review."""

from __future__ import annotations

from collections.abc import Iterable

from gapreel.review import Proof, Scope
from gapreel_sdk.tapes import model as m
from gapreel_sdk.tapes.scopes import scope_text


def kept_of(proof: Proof) -> m.Review:
    """It has the changed files' paths, which `with_assertions` takes out unless they are needed."""
    return m.Review.model_validate(
        {
            "verdict": proof.verdict,
            "flags": proof.flags,
            "failing": proof.failing,
            "checked": {kind: scope_texts(scopes) for kind, scopes in proof.checked.items()},
            "tests_passed": proof.tests_passed,
            "existing_tests_passed": proof.existing_tests_passed,
            "files_changed": None if proof.files is None else len(proof.files),
            "files": proof.files,
        }
    )


def scope_texts(scopes: Iterable[Scope]) -> list[str]:
    """One that is too long for a tape is left out, since a part of it would take in more."""
    return sorted(
        {scope_text(*each) for each in scopes if len(each.path) + len(each.filters) < 250}
    )
