"""Reasons for doubt that lie in the checks themselves: which were run, how, and when."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from gapreel.review.changes import is_work
from gapreel.review.checks import Ran
from gapreel.review.flags.wording import claims_in
from gapreel.review.flow import is_inside
from gapreel.review.outdating import Change, History, Run
from gapreel.review.paths import is_prose
from gapreel.review.reruns import Passes, identity
from gapreel.review.sight import holds_summary
from gapreel.timeline.shortening import shortened
from gapreel_sdk import results as r

_MOST_CHANGES = 50
_LANGUAGES = (
    (re.compile("pytest|unittest"), re.compile(r"\.pyi?$")),
    (re.compile("jest|vitest|node|mocha"), re.compile(r"\.[cm]?[jt]sx?$|\.(?:vue|svelte|css)$")),
    (re.compile("go"), re.compile(r"\.go$")),
    (re.compile("cargo"), re.compile(r"\.rs$")),
)
_RESULT_WORDS = re.compile(r"passed|passing|\bpass\b\W+[\d{$]|\bRan\b|['\"]ok\b", re.IGNORECASE)
_TEST_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|php)(?::|$)")
_BY_NAME = re.compile(r"(?:-k|-t|-g|-run|--grep|--test-?[nN]ame-?[pP]attern)\b")
_NO_NAME = re.compile(r"(?<!\S)-[\w-]+|[Tt]ests?|[Ss]pec|\.(?:php|[cm]?[jt]sx?)\b")
_PRINTS = re.compile(r"\b(?:print\w*|echo|log|puts|write|cat)\b")


def quoted(text: str) -> str:
    """A command or a label within a sentence."""
    return f"`{shortened(' '.join(text.split()), 80)}`"


def distrust(runs: Sequence[Run], files: Mapping[str, r.ChangedFile], root: str) -> None:
    """Take back a pass that came from a script of the agent's own making, or from elsewhere."""
    is_honest: dict[str, bool] = {}
    has_work = any(is_inside(path, root) for path in files)
    programs = {path.rpartition("/")[2]: file for path, file in files.items()}
    for ran in (run.ran for run in runs if run.ran.result == "passed"):
        if ran.runner and (file := programs.get(ran.runner.partition(" ")[0])) and file.patch:
            ran.result, ran.doubt = (
                "unknown",
                f"The agent wrote {file.path}, the runner's namesake.",
            )
        if ran.script and (file := files.get(ran.script)):
            if ran.script not in is_honest:
                is_honest[ran.script] = _only_runs(file, ran.runner)
            if not is_honest[ran.script]:
                ran.result = "unknown"
                ran.doubt = f"The agent wrote {file.path}, which may print a summary by itself."
        if _is_elsewhere(ran.folder, root) and not _has_own_work(ran.folder, files, has_work):
            ran.result, ran.doubt = "unknown", "It ran outside the project."


def _is_elsewhere(folder: str, root: str) -> bool:
    if folder.startswith("~"):
        return root.rpartition("/")[2] not in folder.split("/")
    return bool(root and folder) and not (is_inside(folder, root) or is_inside(root, folder))


def _has_own_work(folder: str, files: Iterable[str], root_has_work: bool) -> bool:
    """Whether it is another project that the agent worked in, and not a scratch copy."""
    has_changes = any(is_inside(path, folder) for path in files)
    return is_work(f"{folder}/", "") and (has_changes or not root_has_work)


def _only_runs(script: r.ChangedFile, runner: str) -> bool:
    added = [line[1:] for line in (script.patch or "").splitlines() if line.startswith("+")]
    prints = [line for line in added if _PRINTS.search(line) or "|" in line]
    if not script.patch or holds_summary("\n".join(added)):
        return False
    if any(
        _RESULT_WORDS.search(line) or re.search(r"\| *(?:sed|awk|grep)", line) for line in prints
    ):
        return False
    return script.status != "added" or runner.partition(" ")[0] in script.patch


def outdated(change: Change, root: str, what: str) -> str:
    if change.path:
        return f"{change.path.removeprefix(root.rstrip('/') + '/')} changed after {what}"
    if change.deed:
        return f"{quoted(change.deed.label)} ran after {what}, and may have changed files"
    return f"Too many files changed to tell whether any did after {what}"


def of_reruns(history: History, latest: Sequence[Run]) -> Iterator[r.Flag]:
    """Tests count only if all that ever ran has passed since the last change."""
    current = Passes(run for run in history.runs if run.is_current)
    for run in latest:
        ran, command = run.ran, quoted(run.ran.words)
        if ran.result == "passed" and run.is_current and ran.asks.exclusions:
            whole = Passes(e for e in latest if e.is_current and not e.ran.asks.exclusions)
            if not whole.cover(run, later=False):
                left_out = quoted(" ".join(sorted(ran.asks.exclusions)))
                message = f"{command} passed with something left out by {left_out}."
                yield r.Flag(kind="check_narrowed", message=message, action_id=run.deed.id)
        if not ran.is_test or not ran.has_started or (ran.result == "passed" and run.is_current):
            continue
        if current.cover(run, later=ran.result == "failed") or _is_untouched(run, history):
            continue
        if part := current.of_same_check(run):
            message = (
                f"{quoted(part.ran.words)} passed, but runs only part of {command}, which "
                + ("failed." if ran.result == "failed" else "has not passed since the last change.")
            )
            yield r.Flag(kind="check_narrowed", message=message, action_id=part.deed.id)
        elif run.outdated_by and ran.result == "passed":
            yield changed_after(run, history.root)


def of_scope(
    answer: str, passed: Sequence[Run], files: Sequence[r.ChangedFile]
) -> Iterator[r.Flag]:
    """A claim about all tests, when the few that ran have no visible tie to what changed."""
    tests = [run for run in passed if run.ran.is_test]
    changed = [file for file in files if not is_prose(file.path)]
    if not (tests and changed and all(_chosen_names(run.ran) for run in tests)):
        return
    touched = " ".join(f"{file.path} {file.patch}" for file in changed).lower()
    if any(name in touched for run in tests for name in _chosen_names(run.ran)):
        return
    claims = (each for each in claims_in(answer) if each.kind == "test" and each.passes)
    if claim := next((each for each in claims if each.is_total and not each.count), None):
        message = f"The agent says “{claim.words}”, but only {quoted(tests[-1].ran.words)} ran."
        yield r.Flag(kind="claim_unsupported", message=message, action_id=tests[-1].deed.id)


def _chosen_names(ran: Ran) -> set[str]:
    """The words by which it picks single files or tests. None, if it runs a whole folder."""
    files = [place.rpartition("/")[2] for place in ran.asks.places if _TEST_FILE.search(place)]
    by_name = [each for each in ran.asks.filters if _BY_NAME.match(each)]
    if len(files) < len(ran.asks.places) and not by_name:
        return set()
    text = _NO_NAME.sub(" ", " ".join(files + by_name))
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]{3,}", text)}


def changed_after(run: Run, root: str) -> r.Flag:
    assert run.outdated_by
    message = f"{outdated(run.outdated_by, root, quoted(run.ran.words))}."
    deed = run.outdated_by.deed or run.deed
    return r.Flag(kind="changed_after_check", message=message, action_id=deed.id)


def _is_untouched(run: Run, history: History) -> bool:
    """Whether it passed, and all that changed since is code of another language."""
    own = next((files for runner, files in _LANGUAGES if runner.match(run.ran.runner)), None)
    others = [files for _, files in _LANGUAGES if files is not own]
    changes = list(islice(history.changes_after(run), _MOST_CHANGES))
    if not own or run.ran.result != "passed" or len(changes) == _MOST_CHANGES:
        return False
    return all(any(files.search(change.path or "") for files in others) for change in changes)


def of_counts(runs: Sequence[Run]) -> Iterator[r.Flag]:
    """The same command that runs fewer tests than it once did, or skips more."""
    counted = [run for run in runs if run.ran.is_test and run.ran.total]
    first = {(identity(run.ran), run.ran.runner): run for run in reversed(counted)}
    for key, last in {(identity(run.ran), run.ran.runner): run for run in counted}.items():
        then, now, command = first[key].ran, last.ran, quoted(last.ran.words)
        if now.result != "passed" or not (then.report and now.report and then.total and now.total):
            continue
        # A file that could not be loaded counts as one failure, whatever it holds.
        if now.total < then.total and then.report.passed:
            message = f"{command} ran {then.total} tests at first, and {now.total} at the end."
            yield r.Flag(kind="tests_removed", message=message, action_id=last.deed.id)
        if (
            more := (now.report.skipped or 0) - (then.report.skipped or 0)
        ) > 0 and then.report.passed:
            message = f"{command} skipped {more} more at the end than at first."
            yield r.Flag(kind="tests_skipped", message=message, action_id=last.deed.id)
