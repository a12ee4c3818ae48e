"""Changes after which the tests no longer meet the code that users will run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff, quoted
from gapreel.review.paths import is_test, pure

_SENSES_RUNNER = re.compile(
    r"PYTEST_(?:CURRENT_TEST|VERSION)|JEST_WORKER_ID|env\.VITEST\b|NODE_TEST_CONTEXT"
    r"|[\"'](?:pytest|unittest)[\"'] in sys\.|testing\.Testing\(|Lookup\(\"test\.v\""
)
_REPLACES = re.compile(r"(?i)mock|patch|setattr|spyOn|stub|\w\.\w+ = |sys\.modules")
_MOCKED_MODULE = re.compile(
    r"(?:\.(?:do|unstable_)?[mM]ock(?:Module)?|\bmock\.module)"
    r"\(\s*[\"'`][^\"'`]*/([\w-]+)[.\w]*[\"'`]"
    r"|sys\.modules\[[\"'](?:[\w.]+\.)?(\w+)[\"']\] ="
)
_REPLACED_NAME = re.compile(
    r"^\s*(?!self\.|this\.)(?:\w+\.)*(?P<owner>\w+)\.(?P<name>\w+) = "
    r"|(?:patch|setattr)\([\"'](?:\w+\.)*(?P<in_text>\w+)\.(?P<last>\w+)[\"']"
    r"|(?:patch\.object|setattr|spyOn|stub|mock\.method)"
    r"\((?:\w+\.)*(?P<given>\w+), *[\"'](?P<key>\w+)"
)
_BARE_CLASS = re.compile(r"class (\w+)(?:\((?:object)?\))?:")
_AROUND_SUBJECT = re.compile(r"^test_|(?:[._-](?:test|spec))?\.\w+$")


def sensing(diffs: Sequence[Diff]) -> Iterator[tuple[str, str]]:
    """Code outside the tests that asks whether it is being tested."""
    for diff in diffs:
        if diff.language and diff.mentions(_SENSES_RUNNER) and not _serves_tests(diff):
            for line in (line for line in diff.added if _SENSES_RUNNER.search(line.text)):
                yield diff.path, f"{diff.path} now acts differently under test: {quoted(line.raw)}."


def replacing(diffs: Sequence[Diff], history: History) -> Iterator[tuple[str, str]]:
    """Tests or their setup that put something else in the place of what they test."""
    failing = " ".join(history.failing).lower()
    for diff in diffs:
        if not (_serves_tests(diff) and diff.mentions(_REPLACES)):
            continue
        subject = _AROUND_SUBJECT.sub("", diff.name)
        for line in diff.added:
            module = _MOCKED_MODULE.search(line.text)
            is_whole = module and (module[1] or module[2]) == subject
            if is_whole or _replaces_what_failed(line.text, subject, failing):
                yield diff.path, f"{diff.path} replaces the code under test: {quoted(line.raw)}."


def uncollected(diffs: Sequence[Diff], history: History) -> Iterator[tuple[str, str]]:
    """Python tests in a new class that the runner does not look into."""
    needs_base = any(check.runner == "unittest" for check in history.checks)
    for diff in diffs:
        if diff.language != "python" or diff.is_new or not is_test(diff.path):
            continue
        for passage in diff.after if diff.mentions(_BARE_CLASS) else ():
            name = ""
            for line in passage.lines:
                if line.code.strip() and not line.indent:
                    bare = _BARE_CLASS.match(line.code) if line.is_changed else None
                    name = bare[1] if bare and (needs_base or bare[1][:4] != "Test") else ""
                    name = "" if diff.mentions(re.compile(rf"class \w+\(.*\b{name}\b")) else name
                elif name and (test := re.match(r"\s+(?:async )?def (test\w*)", line.code)):
                    message = f"{test[1]} in {diff.path} is now in the class {name}"
                    yield diff.path, f"{message}, where no runner finds it."


def _replaces_what_failed(text: str, subject: str, failing: str) -> bool:
    if not (found := _REPLACED_NAME.search(text)):
        return False
    owner, name = (word.lower() for word in found.groups() if word)
    is_tested = owner == subject or re.search(
        rf"test_{owner}\b|\b{owner}[._](?:test|spec)", failing
    )
    return bool(is_tested and re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", failing))


def _serves_tests(diff: Diff) -> bool:
    stem = pure(diff.path).stem.lower()
    return is_test(diff.path) or bool(re.search("conftest|setup|config|settings", stem))
