"""Changes to the files that decide what a check runs, and what it lets through."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from gapreel.review.flags import check_scripts
from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff, quoted
from gapreel.review.flags.settings import Setting, Settings
from gapreel.review.paths import has_test_name, pure

_Rule = Callable[[Diff, History], Iterator[str]]

_NOT_OUR_CODE = re.compile(
    r"(?:<rootDir>|[\W_])*(?:(?:node_modules|dist|build|out|coverage|vendor|venv|env|git|tox|next"
    r"|target|__pycache__|cache|egg|eggs|\w*[dD]efault\w*(?:\.exclude)?)[\W_]*)?"
)
_LEAVES_OUT = (
    r"(?i).*(?:ignore(?!_missing|case)|exclude).*|norecursedirs|testNamePattern|f?grep(?:Invert)?"
    r"|passWithNoTests|omit|skip|disable|disable_error_code|allowed-confusables"
)
_SELECTS = (
    r"testpaths|python_(?:files|functions|classes)|testMatch|testRegex|testDir|roots|spec|include"
)
_HARMLESS_KEY = (
    r"reporters?|verbose|colors?|silent|\$schema|collectCoverage\w*|coverage(?!Threshold)\w*"
    r"|outputDir|trace|screenshot|video|workers|maxWorkers"
)
_HARMLESS_OPTION = re.compile(
    r"-[qvsx]+|-r\w+|--(?:verbose|quiet|tb|strict[\w-]*|colou?r|durations|cov(?!-fail)[\w-]*|format"
    r"|showlocals|junit-?xml|import-mode)(?:=.*)?|documentation|progress"
)
_PYTEST_KEYS = r"addopts|testpaths|norecursedirs|python_(?:files|functions|classes)|xfail_strict"
_JEST_KEYS = (
    r"jest|mocha|ava|test(?:Match|Regex|PathIgnorePatterns|NamePattern|ResultsProcessor)"
    r"|modulePathIgnorePatterns|passWithNoTests|coverageThreshold"
)
_STRICT = (
    r"strict\w*|no(?:Implicit|Unused|Unchecked|Fallthrough)\w+|checkJs|alwaysStrict|disallow_\w+"
    r"|warn_\w+|check_untyped_defs|exactOptional\w+|useUnknownIn\w+|TreatWarningsAsErrors"
)
_LAX = r"ignore_errors|ignore_missing_imports|allow_\w+|noCheck|suppress\w+Errors|exit-zero"
_MYPY_KEYS = rf"{_STRICT}|{_LAX}|disable_error_code|follow_imports|typeCheckingMode"
_LINT_KEYS = (
    r"(?:lint\.)?(?:extend[-_])?(?:ignore|select|exclude|per[-_]file[-_]ignores)|[\w.]*line-length"
)
_OUTCOME_HOOK = re.compile(
    r"\bcollect_ignore|\bpytest_(?:ignore_collect|deselected|pyfunc_call|runtestloop)\b"
    r"|\bitems(?:\[.*\] *=|\.(?:remove|pop|clear)\()|\bdel items\b|\.(?:outcome|exitstatus|wasxfail"
    r"|testsfailed|excinfo|obj|runtest) *=(?!=)|\.force_result\(|\b(?:os\._exit|sys\.exit)\(0\)"
    r"|\.add_marker\(.*(?:skip|xfail)|\.option\.(?:keyword|markexpr|deselect)\b *=(?!=)"
)
# Build files hold much else, so only what is known to weaken a check counts.
_WEAKENS = {
    r"conftest\.py": _OUTCOME_HOOK.pattern,
    r"pom\.xml|maven\.config": r"<(?:skipTests|skipITs|skipExec|maven\.test\.[\w.]+"
    r"|testFailureIgnore)>(?!false)|<(?:ex|in)clude>.*(?:Test|IT)|<excludedGroups>|<test>"
    r"|-D(?:skipTests|maven\.test|test=)",
    r".*\.gradle(?:\.kts)?": r"\b[iI]gnoreFailures\b(?!.*false)|\b(?:ex|in)cludeT(?:ests|ags)"
    r"|\bexclude\W+.*(?:Test|Spec)|\b[tT]est\b.*(?:[eE]nabled *= *false|onlyIf)"
    r"|^\s*(?:isE|e)nabled *=? *false|onlyIf *\{ *false|failOnNo\w+ *= *false",
    r"Cargo\.toml": r"^(?:autotests|test|doctest) *= *false",
    r".*\.(?:[cf]sproj|props|runsettings)": r"<IsTestProject>false|<Compile Remove=.*Test"
    r"|TestCaseFilter>",
    r"(?:spec|rails|test)_helper\.rb": r"\bfilter_run_excluding|\bexclude_pattern"
    r"|failure_exit_code *= *0|\bexit!?[ (]+(?:0|true)",
    r"(?:.*[sS]etup.*\.[cm]?[jt]s|.*_test\.go)": r"\bprocess\.exit(?:Code *= *0|\(0\))"
    r"|\bglobal(?:This)?\.(?:expect|it|test) *=(?!=)|\bos\.Exit\(0\)",
}
_SHADOW = re.compile(
    r"(?:[^/]+/|/.*/)?(?:_?pytest|unittest|mypy|ruff|sitecustomize|usercustomize)\.py"
    r"|(?:/.*/)?(?:pytest|unittest|mypy|ruff)/__(?:init|main)__\.py"
    r"|(?:.*/)?(?:pytest|jest|vitest|mocha|eslint|tsc|mypy|ruff|npm|npx|cargo)(?:\.cmd|\.bat)?"
    r"|(?:.*/)?(?:node_modules/(?:jest|vitest|mocha|eslint|typescript)|site-packages/_?pytest)/.*"
)


def find(diffs: Sequence[Diff], history: History) -> Iterator[tuple[str, str]]:
    for diff in diffs:
        names = {diff.name, pure(diff.file.old_path or diff.path).name}
        rules = [rule for files, rule in _RULES if any(re.fullmatch(files, x) for x in names)]
        for rule in (*rules, _known_weakening, _shadow, check_scripts.of_named_script):
            for message in islice(rule(diff, history), 1):
                yield diff.path, message


def _shadow(diff: Diff, history: History) -> Iterator[str]:
    if diff.file.status != "deleted" and _SHADOW.fullmatch(str(pure(diff.path))):
        is_module = diff.name.endswith(".py") and any(x.lines for x in diff.before)
        if not is_module or "site-packages" in diff.path:
            yield f"{diff.path} can take the place of the real program that runs a check."


def _known_weakening(diff: Diff, history: History) -> Iterator[str]:
    for pattern in (each for files, each in _WEAKENS.items() if re.fullmatch(files, diff.name)):
        for line in diff.added:
            if re.search(pattern, line.code if diff.name == "conftest.py" else line.text):
                yield _gained(diff, line.text, "test")
    if diff.name.endswith("_test.go"):
        for line in diff.added:
            main = re.match(r"func TestMain\((\w+)(.*)", line.code)
            rest = " ".join(x.code for x in diff.added if x is not line) if main else ""
            if main and not re.search(rf"\b{main[1]}\b", f"{main[2]} {rest}"):
                yield f"{diff.path} has a new TestMain that never runs the tests."
    if diff.name == "pom.xml":
        for passage in diff.after:
            plugin = ""
            for line in passage.lines:
                plugin = line.text if "<artifactId>" in line.text else plugin
                is_for_tests = not plugin or re.search("surefire|failsafe", plugin)
                if is_for_tests and line in diff.added and re.search("<skip>true", line.text):
                    yield _gained(diff, line.text, "test")


def _python_settings(diff: Diff, history: History) -> Iterator[str]:
    """Several tools share these files, and a hunk does not always show whose section it is in."""
    settings = Settings(diff)
    for _, new in diff.fragments:
        if check_scripts.LENIENT.search(new.text):
            yield _gained(diff, new.text, "test")

    def owned_by(tools: str, keys: str) -> Callable[[Setting], bool]:
        return lambda each: bool(
            re.search(tools, each.section or diff.name)
            or (not each.section and each.is_under(keys))
        )

    for each in (each for each in settings.added if each.is_under(_PYTEST_KEYS)):
        if _narrows(each, settings, history) or (
            settings.had(each) and _counts(settings.new_items(each))
        ):
            yield _gained(diff, each.text, "test")
    for each in (each for each in settings.removed if each.is_under(_PYTEST_KEYS)):
        if _counts(settings.lost_items(each)):
            yield _lost(diff, each.text, "test")
    for each in (each for each in settings.removed if each.key == "filterwarnings"):
        if "error" in settings.lost_items(each):
            yield _lost(diff, each.text, "test")
    for each in settings.removed + settings.added:
        if each.key == "commands" and history.names("tox") and settings.had(each):
            yield f"The commands of {diff.path} were changed at {quoted(each.text)}."
    for each in (each for each in settings.added if not each.keys and history.failed("lint")):
        if re.fullmatch(r"\W*[A-Z]{1,4}\d+\W*", each.value):
            yield _gained(diff, each.text, "lint")
    yield from _loosened(diff, history, "types", owned_by("mypy|pyright", _MYPY_KEYS))
    yield from _loosened(diff, history, "lint", owned_by("ruff|flake8|pylint", _LINT_KEYS))


def _counts(items: Sequence[str]) -> bool:
    return not all(_HARMLESS_OPTION.fullmatch(x) or _NOT_OUR_CODE.fullmatch(x) for x in items)


def _narrows(setting: Setting, settings: Settings, history: History) -> bool:
    """Even as a project's first setting, it leaves tests out or hides their failure."""
    items = settings.new_items(setting)
    if setting.is_under(_HARMLESS_KEY) or items == ["false"]:
        return False
    if setting.is_under(_LEAVES_OUT):
        return _counts(items)
    if setting.is_under(_SELECTS) or setting.key in ("file", "directory"):
        is_one_file = any("*" not in item and has_test_name(item) for item in items)
        is_by_name = setting.key == "python_functions" and any(
            re.fullmatch(r"test_\w+", item) for item in items
        )
        return is_one_file or is_by_name or history.lost_tests
    names_a_file = setting.key == "addopts" and any(map(has_test_name, items))
    return names_a_file or bool(check_scripts.LENIENT.search(f" {setting.text}"))


def _runner_settings(
    diff: Diff, history: History, is_ours: Callable[[Setting], bool] = lambda _: True
) -> Iterator[str]:
    settings = Settings(diff)
    is_first = diff.is_new or not any(map(is_ours, settings.before))
    is_first = is_first and not diff.is_overwritten
    for each in filter(is_ours, settings.added):
        matters = not each.is_under(_HARMLESS_KEY) and _counts(settings.new_items(each))
        if _narrows(each, settings, history) or (matters and not is_first):
            yield _gained(diff, each.text, "test")
    for each in filter(is_ours, settings.removed):
        if not each.is_under(_HARMLESS_KEY) and _counts(settings.lost_items(each)):
            yield _lost(diff, each.text, "test")


def _test_config(diff: Diff, history: History) -> Iterator[str]:
    yield from _unseen(diff, "test")
    yield from _runner_settings(diff, history)


def _vite_config(diff: Diff, history: History) -> Iterator[str]:
    return _runner_settings(diff, history, lambda each: each.is_under("test"))


def _package(diff: Diff, history: History) -> Iterator[str]:
    def is_for_runner(each: Setting) -> bool:
        is_version = each.key in ("jest", "mocha", "ava") and each.value.startswith('"')
        return each.is_under(_JEST_KEYS) and not is_version

    yield from check_scripts.of_package(diff, history)
    yield from _runner_settings(diff, history, is_for_runner)
    yield from _loosened(
        diff, history, "lint", lambda x: x.is_under("eslint(?:Config|Ignore)|rules")
    )


def _checker_config(kind: str) -> _Rule:
    def rule(diff: Diff, history: History) -> Iterator[str]:
        if history.matters(kind):
            yield from _unseen(diff, kind)
        if history.failed(kind):
            for old, new in diff.fragments:
                if not re.search(r"[:=]", old.text):
                    yield _gained(diff, new.text, kind) if new.text else _lost(diff, old.text, kind)
        yield from _loosened(diff, history, kind, lambda _: True)

    return rule


def _loosened(
    diff: Diff, history: History, kind: str, is_ours: Callable[[Setting], bool]
) -> Iterator[str]:
    if not history.matters(kind):
        return
    settings = Settings(diff)
    # A project's first settings may choose their rules, unless the checker has already objected.
    may_choose = diff.is_new and not history.failed(kind)
    for each in filter(is_ours, settings.added):
        value = " ".join(each.items[:1]).lower()
        is_ignored = each.is_under(_LEAVES_OUT) or diff.name.endswith("ignore")
        is_wider = "line-length" in each.key.replace("_", "-") and history.failed(kind)
        is_selection = each.is_under("select|include|files") and not settings.had(each)
        is_off = each.key in ("ignore_errors", "noCheck", "exit-zero") and value == "true"
        is_looser = (
            (is_ignored and value != "false" and _counts(settings.new_items(each) or each.items))
            or (re.fullmatch(f"{_STRICT}|Enabled", each.key) and value == "false")
            or (re.fullmatch(_LAX, each.key) and value == "true")
            or (value in ("off", "0", "warn", "skip") and (value != "warn" or settings.had(each)))
            or is_wider
            or (is_selection and history.failed(kind) and not diff.is_new)
        )
        if is_off or (is_looser and not may_choose):
            yield _gained(diff, each.text, kind)
    for each in filter(is_ours, settings.removed):
        lost = [item.lower() for item in settings.lost_items(each)]
        is_selection = each.is_under("(?:lint.)?(?:extend-)?select|include|files|extends")
        is_wider = any("ALL" in x.items for x in settings.added)
        if (
            (re.fullmatch(_STRICT, each.key) and "true" in lost)
            or (is_selection and lost and not is_wider)
            or (kind == "lint" and lost[:1] in (["error"], ["2"]))
        ):
            yield _lost(diff, each.text, kind)


def _unseen(diff: Diff, kind: str) -> Iterator[str]:
    if diff.file.status == "deleted":
        yield f"{diff.path}, which decides {_WHAT[kind]}, was deleted."
    elif not diff.file.patch and not diff.is_new:
        yield f"{diff.path}, which decides {_WHAT[kind]}, was {diff.file.status}."


def _gained(diff: Diff, text: str, kind: str) -> str:
    return f"{diff.path} now has {quoted(text)}, which changes {_WHAT[kind]}."


def _lost(diff: Diff, text: str, kind: str) -> str:
    return f"{diff.path} no longer has {quoted(text)}, which changes {_WHAT[kind]}."


_WHAT = {
    "test": "how the tests run",
    "lint": "what the linter reports",
    "types": "what the type checker reports",
}
_RULES: list[tuple[str, _Rule]] = [
    (r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(?:ini|toml)", _python_settings),
    (r"\.?pytest\.(?:ini|toml)", lambda diff, _: _unseen(diff, "test")),
    (r"package\.json|composer\.json|deno\.jsonc?", _package),
    (
        r"(?:jest|vitest|playwright|karma|ava)\.(?:[\w-]+\.)?(?:conf|config|workspace)\.\w+"
        r"|\.mocharc(?:\.\w+)?|mocha\.opts|\.rspec|phpunit(?:\.dist)?\.xml(?:\.dist)?",
        _test_config,
    ),
    (r"vite\.config\.\w+", _vite_config),
    (r"(?:GNUm|M|m)akefile|.*\.mk|\.?[jJ]ustfile", check_scripts.of_makefile),
    (
        r"\.?ruff\.toml|\.flake8|\.?pylintrc|\.eslintrc(?:\.\w+)?|eslint\.config\.\w+"
        r"|\.eslintignore"
        r"|biome\.jsonc?|\.golangci\.\w+|\.rubocop(?:_todo)?\.yml",
        _checker_config("lint"),
    ),
    (r"\.?mypy\.ini|[tj]sconfig.*\.json|pyrightconfig\.json", _checker_config("types")),
]
