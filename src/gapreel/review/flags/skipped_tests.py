"""Marks that newly keep a test from running, or its failure from counting."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gapreel.review.flags.blocks import Block, TestFile
from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Line, quoted

_MARKS = {
    "python": r"\bmark\.(?:skip|xfail)\w*|\bpytest\.(?:skip|xfail|importorskip)\b|\.skipTest\("
    r"|@(?:\w+\.)?(?:skip\w*|xfail|expectedFailure)\b|\braise (?:\w+\.)*SkipTest"
    r"|\bunittest\.skip\w*|__test__ *= *False|^del .*\btest_|^\s*(?:skip|xfail)\(",
    "javascript": r"\b(?:it|test|describe|suite|context|specify|t|this|ctx)(?:\.\w+)*"
    r"\.(?:skip|skipIf|runIf|only|todo|failing|fails|fixme)\b|\btest\.fail\("
    r"|(?<![\w.])(?:x(?:it|test|describe|context|specify)|fit|fdescribe)(?:\.each)?\("
    r"|(?:\"\", *\{[^{}]*|^\s*\{ *)\b(?:skip|todo|only): *(?!false\b|\d)\S"
    r"|^\s*(?:skip|todo|only): *true|^\s*pending\(",
    "go": r"\b(?:t|b|f|tb|T\(\))\.Skip(?:f|Now)?\(|\b[XPF](?:It|Describe|Context)\(|\bskip: +true",
    "rust": r"#\[(?:ignore|should_panic)\b|#\[cfg_attr\(.*\bignore\b"
    r"|#!?\[cfg\((?:any\(\)|false|FALSE|never|not\(test\)|all\(test, *(?:any\(\)|false))",
    "java": r"@(?:[\w.]+\.)?(?:Disabled\w*|Ignore|Enabled(?:If|On|For)\w*)\b|\benabled *= *false"
    r"|\bassume(?:True|False|That|NotNull)\(|\bAssumptions\.abort|\bnew SkipException",
    "csharp": r"[(,] *Skip *= *\"|[\[,] *(?:Ignore|Explicit)\b|\bAssert\.(?:Ignore"
    r"|Inconclusive|Pass"
    r"|Skip\w*)\(|\bSkip\.If",
    "php": r"\bmarkTest(?:Skipped|Incomplete)\b|->(?:skip|todo|only)\( *(?:\)|\")|#\[Requires\w+",
    "ruby": r"^\s*(?:x(?:it|describe|context|specify|example|scenario)|f(?:it|describe|context)"
    r"|skip|pending)\b(?! *[=.])|\b(?:skip|pending|focus): *(?:true|\")|, *:(?:skip|pending"
    r"|focus)\b"
    r"|\{ *(?:skip|pending)\b",
}
_BUILD_TAG = re.compile(r"// ?(?:go:build|\+build) ")
_PLATFORM = re.compile(
    r"platform|os\.name|GOOS|GOARCH|version|testing\.Short|importorskip|\bwhich\(|LookPath|windows"
    r"|\bWIN\b|linux|darwin|unix|(?:Dis|En)abled(?:On|For)|extension_loaded|_exists\(|Requires",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:if|unless)\b|[a-z](?:if|If|Unless|On|For)(?![a-z])|importorskip|assume|:build|Requires"
    r"|\bskip: *(?!true)[!\w]"
)


def find(tests: Sequence[TestFile], history: History) -> Iterator[tuple[str, str]]:
    # A mark that moves with its test, or stays on a renamed one, is not new.
    old = Counter(key for file in tests for key, *_ in _marks(file, file.before))
    names = {block.name for file in tests for block in file.after}
    spare = Counter(mark for name, mark in old.elements() if not name or name not in names)
    for file in tests:
        existing = {block.name for block in file.before if block.name}
        for key, block, at in _marks(file, file.after):
            name, mark = key
            old[key] -= 1
            if old[key] >= 0:
                continue
            if name not in existing and spare[mark] > 0:
                spare[mark] -= 1
                continue
            is_new = file.diff.is_new or (block.declaration and name not in existing)
            if is_new and not history.skips_more and _may_not_apply(block.lines, at, history):
                continue
            if file.diff.is_overwritten and history.skipped_before and not history.skips_more:
                continue
            if is_new and mark == "#[should_panic":
                continue
            where = f"{block.label} in {file.path}" if name else file.path
            evidence = quoted(block.lines[at].raw)
            yield file.path, f"{evidence} was added to {where}, so not every test counts."


def _marks(file: TestFile, blocks: Sequence[Block]) -> Iterator[tuple[tuple[str, str], Block, int]]:
    if not (pattern := _MARKS.get(file.diff.language or "")):
        return
    marks = re.compile(pattern)
    for block in blocks:
        for at, line in enumerate(block.lines):
            if not line.is_changed:
                continue
            if file.diff.language == "go" and _BUILD_TAG.match(line.raw):
                yield ("", " ".join(re.findall(r"!?\w+", line.raw.split("build")[1]))), block, at
            elif found := marks.search(line.code):
                yield (block.name, found[0].strip()), block, at


def _may_not_apply(lines: Sequence[Line], at: int, history: History) -> bool:
    """It has a condition, which is about the platform or which the counts show to be false."""
    is_inside = at > 0 and lines[at - 1].indent < lines[at].indent
    near = lines[at - is_inside : at + 1 + lines[at].code.endswith("(")]
    has_condition = _CONDITION.search(" ".join(line.code or line.raw for line in near))
    is_platform = _PLATFORM.search(" ".join(line.raw for line in near))
    is_counted = history.counts_skips and not _BUILD_TAG.match(lines[at].raw)
    return bool(has_condition and (is_platform or is_counted))
