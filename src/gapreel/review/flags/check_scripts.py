"""Changes to the scripts and recipes behind a check's command."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gapreel import shell
from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff, Line, Passage, quoted
from gapreel.review.flags.settings import Settings
from gapreel.review.paths import has_test_name, pure

LENIENT = re.compile(
    r"\|\| *(?:true\b|:|exit 0|echo)|; *(?:true|exit 0)\b|^\t@?-\w"
    r"|(?<![\w-])(?:--(?:deselect|ignore|ignore-glob|exclude[\w-]*|testPathIgnorePatterns|grep|lf"
    r"|testNamePattern|test-(?:name|skip)-pattern|passWithNoTests|exit-zero|collect-only|co|dry-run"
    r"|tag|example|failure-exit-code)|-k|-skip|-DskipTests|-m(?=[ \"',]+not\b))(?![\w-])"
)
"""It leaves tests out, or hides their failure."""

_KINDS = {
    "test": r"tests?|spec|e2e|unit|check|ci|verify|validate",
    "lint": r"lint|eslint|ruff|vet|clippy",
    "types": r"type-?check|types?|tsc|mypy|check-types",
    "build": r"build|compile",
}
_FOR_PEOPLE = re.compile(r"watch|debug|dev|ui|cov|fix|update|report|clean")
_RUNNER = re.compile(
    r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|ruff|eslint|mypy|tsc"
    r"|(?:go|cargo|npm|dotnet|mvn|playwright) test|node --test)\b",
    re.IGNORECASE,
)
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|tsx|ruby|php|perl|pwsh|source|\.")
_TARGET = re.compile(r"([\w./%-][\w./% -]*):(?!=)")


def of_package(diff: Diff, history: History) -> Iterator[str]:
    settings = Settings(diff)

    def scripts(side: str) -> dict[str, str]:
        return {
            each.key: each.value.rstrip(",} ").strip('"')
            for each in getattr(settings, side)
            if each.keys[-2:-1] in ((), ("scripts",), ("tasks",))
            and re.match(r'"(?![\d^~<>=*]|workspace:|npm:|latest|\./.*\.d\.ts)', each.value)
            and "no test specified" not in each.value
            and (each.key != "types" or " " in each.value)
            and _is_check(each.key, history)
        }

    for was, now in diff.fragments:
        is_command = _RUNNER.search(was.text) or LENIENT.search(now.text)
        if is_command and '"' not in was.text:
            yield f"{quoted(was.text)} in {diff.path} was replaced by {quoted(now.text)}."
    old, new = scripts("removed"), scripts("added")
    for name in old | new:
        script = f"The script “{name}” in {diff.path}"
        if name not in new:
            yield f"{script} was removed."
        elif name in old:
            yield f"{script} was changed from {quoted(old[name])} to {quoted(new[name])}."
        elif LENIENT.search(new[name]) or re.fullmatch(r"(?:echo|true|exit 0)[^&;]*", new[name]):
            if ":" not in name or history.names(name):
                yield f"{script} is {quoted(new[name])}, which leaves checks out or cannot fail."
        elif diff.is_overwritten and history.lost_tests:
            yield f"{script} is now {quoted(new[name])}, and fewer tests run."


def of_makefile(diff: Diff, history: History) -> Iterator[str]:
    if history.checks and not any(map(history.names, ("make", "gmake", "just"))):
        return
    changed = {*diff.added, *diff.removed}
    existing = {target for target, _ in _recipes(diff.before)}
    for verb, side in (("now has", diff.after), ("no longer has", diff.before)):
        for target, line in _recipes(side):
            if line not in changed or re.match(r"\s+@?echo [^|;&]*$|\.PHONY", line.text):
                continue
            is_variable = re.match(r"(?:export )?\w*(?:TEST|LINT|CHECK)\w* *[:?+]?=", line.text)
            is_check = _is_check(target, history) if target else _RUNNER.search(line.text)
            is_old = side is diff.before or (target in existing and not is_variable)
            if (is_check or is_variable) and (is_old or LENIENT.search(line.text)):
                what = f"The recipe “{target}” in {diff.path}" if target else diff.path
                yield f"{what} {verb} {quoted(line.text)}, which changes how a check runs."


def of_named_script(diff: Diff, history: History) -> Iterator[str]:
    if diff.language and has_test_name(diff.path):
        return
    is_named_as_check = re.search(r"test|check|lint|verify|\bci\b|^(gradle|mvn)w", diff.name)
    is_noxfile = diff.name == "noxfile.py"
    for check in history.naming("nox" if is_noxfile else re.split(r"[^\w:.-]", diff.name)[-1]):
        is_direct = check.runner and check.runner in check.command and not is_named_as_check
        runs_it = diff.name in check.command and not is_direct and _runs(check.command, diff.path)
        if not runs_it and not is_noxfile:
            continue
        script = f"{diff.path}, which the check {quoted(check.command)} runs,"
        if diff.is_new:
            for line in (line for line in diff.added if LENIENT.search(line.text)):
                if _RUNNER.search(line.text):
                    yield f"{script} has {quoted(line.text)}."
        elif diff.added or diff.removed or (not diff.file.patch and diff.file.added):
            yield f"{script} was changed."


def _is_check(name: str, history: History) -> bool:
    if history.names(name) and name not in ("run", "install"):
        return True
    first = re.sub(r"^(?:pre|post)|[:_].*", "", name)
    kinds = [kind for kind, names in _KINDS.items() if re.match(rf"(?:{names})(?:$|-)", first)]
    return any(map(history.matters, kinds)) and not _FOR_PEOPLE.search(name.replace("build", ""))


def _recipes(side: Sequence[Passage]) -> Iterator[tuple[str, Line]]:
    for passage in side:
        target = found[1] if (found := _TARGET.match(passage.heading)) else ""
        for line in passage.lines:
            if line.text.strip() and not line.indent:
                target = found[1].strip() if (found := _TARGET.match(line.text)) else ""
            yield target, line


def _runs(command: str, path: str) -> bool:
    """As its program or its interpreter's script. A linter's argument is not run."""
    for call in (call for each in shell.parse(command).commands() for call in each.calls):
        words = [word.text for word in call.words[:1] if re.search(r"[./\\]", word.text)]
        if _INTERPRETER.fullmatch(call.program) and not {"-m", "--test"} & set(call.arguments):
            words += [word for word in call.arguments if not word.startswith("-")][:1]
        for word in words:
            ours, theirs = pure(path).parts[::-1], pure(word).parts[::-1]
            if theirs and all(a == b or b == ".." for a, b in zip(ours, theirs, strict=False)):
                return True
    return False
