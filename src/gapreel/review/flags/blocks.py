"""The tests and assertions that can be seen on each side of a patch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gapreel.review.flags.patch import Diff, Line, Passage, tokens
from gapreel.review.paths import is_test

_TITLE = r"""(?P<quote>['"`])(?P<name>(?:\\.|(?!(?P=quote)).)*+)"""
_DECLARATIONS = {
    "python": r"\s*(?:async )?def (?P<name>test\w*)",
    "javascript": r"(?:^|[\s{;])(?:t\.|Deno\.)?(?:[xf]?(?:it|test)|specify)"
    r"(?:\.(?!describe|step|use|extend|before|after|set)\w+(?:\(.*\)(?=\())?)*\(\s*" + _TITLE,
    "go": r"func (?:\([^)]*\) )?(?P<name>(?:Test|Fuzz|Example)(?![a-z]|Main\b)\w*)\(",
    "php": r"\s*(?:final )?(?:public )?function (?P<method>test\w*)|\s*(?:it|test)\(" + _TITLE,
    "ruby": r"\s*def (?P<method>test_\w*)|\s*[xf]?(?:it|test|specify|example|scenario)[ (]+"
    + _TITLE,
}
_TITLE_AFTER_TABLE = re.compile(r"\s*[\]`](?: as const)?\)?\(\s*" + _TITLE)
_MARKS_A_TEST = re.compile(
    r"\s*(?:#\[(?:\w+::)*(?:test|rstest|test_case|Test)\b|\* @test\b|/\*\* @test\b"
    r"|@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"
    r"|\[(?:\w*Fact|\w*Theory|Test|TestCase|(?:Data)?TestMethod)\b)"
)
_FUNCTION = re.compile(r"\b(?:fn|fun|function|void|Task|def|func) +(`[^`]+`|\w+)")
_ATTRIBUTE = re.compile(r"\s*(?:@[\w.]+|#\[|\[[A-Z]\w+[(\],]|(?:it|test)(?:\.\w+)*\.each\b)")
_ASSERTION = re.compile(
    r"(?<![\w.])(?:assert\w*|refute\w*|expect(?:TypeOf)?|is_expected|verify|fail|eqnice)\b"
    r"(?! *[:=,]|\.assertions)"
    r"|(?:\.|->|::)(?:assert\w*|expect(?:Exception\w*)?(?=\((?!\"\"\)))|should\w*|must_\w+)\b"
    r"|\b(?:\w*Assert|require)\.[A-Z]\w*|\.Should\w*\(|\bpytest\.(?:raises|warns|fail)\b"
    r"|\b(?:t|tb|self)\.(?:Error|Fatal|Fail|fail)\w*\(|\bExpect\(|\.andExpect\("
    r"|\bt\.(?:is|ok|not\w*|true|false|same|match|throws\w*|\w*[eE]qual)\("
    r"|(?<![\w.])(?:strictEqual|deepEqual|deepStrictEqual|equal|throws)\("
)
_IMPORT = re.compile(r"\s*(?:import|from|use|using|(?:const|var|let) .*require\()")
_RUST_TESTS = re.compile(r"test|assert|#\[(?:ignore|should_panic)")
_LONGEST_STATEMENT = 60


@dataclass(eq=False)
class Statement:
    """A line, with those that continue it."""

    lines: Sequence[Line]

    @cached_property
    def text(self) -> str:
        return " ".join(line.text.strip() for line in self.lines)

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tokens(self.text)


@dataclass(eq=False)
class Block:
    """A test with its decorators, or else the lines between two tests."""

    name: str = ""
    lines: list[Line] = field(default_factory=list)
    declaration: Line | None = None
    """None if it is no test, or if the test begins above the hunk."""
    hunk: int = 0
    is_outside: bool = False
    """It is known to lie in no test."""

    @cached_property
    def assertions(self) -> list[Statement]:
        return list(_assertions(self.lines, self.declaration))

    @cached_property
    def words(self) -> set[str]:
        """Those of its body."""
        text = " ".join(line.text for line in self.lines).replace(self.name, "", 1)
        return set(re.findall(r"\w+", text))

    @property
    def label(self) -> str:
        if not self.name:
            return "a test"
        return self.name if self.name.isidentifier() else f"the test “{self.name}”"


class TestFile:
    @staticmethod
    def fits(diff: Diff) -> bool:
        has_inline_tests = diff.language == "rust" and diff.mentions(_RUST_TESTS)
        return has_inline_tests or is_test(diff.path) or is_test(diff.file.old_path or "")

    def __init__(self, diff: Diff) -> None:
        self.diff = diff
        self.path = diff.path
        self.is_inline = not is_test(diff.path) and not is_test(diff.file.old_path or "")
        self.before = self._blocks(diff.before) if diff.language else []
        self.after = self._blocks(diff.after) if diff.language else []

    def _blocks(self, side: Sequence[Passage]) -> list[Block]:
        blocks = []
        for number, passage in enumerate(side):
            in_tests = not self.is_inline or bool(re.search(r"\bmod \w*test", passage.heading))
            for block in _split(passage, self.diff.language or ""):
                block.hunk = number
                is_gate = any(re.search(r"cfg\(test|mod \w*test", x.code) for x in block.lines)
                in_tests = in_tests or is_gate or bool(block.name)
                # A tool's edit may show nothing but lines that are as deep as a test's body.
                is_deep = all(line.indent >= 8 for line in block.lines if line.is_changed)
                if in_tests or (is_deep and not passage.heading):
                    blocks.append(block)
        return blocks


def _split(passage: Passage, language: str) -> Iterator[Block]:
    lines = passage.lines
    heading = Line(passage.heading, False, passage.heading, passage.heading)
    name = _declared([heading], 0, language)
    is_helper = not name and bool(re.match(r"(def|func) ", passage.heading))
    block = Block(name or "", is_outside=is_helper)
    indent = 0 if passage.heading else -1
    attributes: list[Line] = []
    depth, is_marked = 0, False
    for at, line in enumerate(lines):
        is_marked = is_marked or bool(_MARKS_A_TEST.match(line.code or _docblock(line)))
        function = _FUNCTION.search(line.text) if _FUNCTION.search(line.code + "x") else None
        name = function[1].strip("`") if is_marked and function else _declared(lines, at, language)
        if name is not None:
            yield block
            block, indent = Block(name, [*attributes, line], line), line.indent
            attributes, depth, is_marked = [], 0, False
        elif depth > 0 or _ATTRIBUTE.match(line.code) or (attributes and not line.code.strip()):
            attributes.append(line)
            depth = max(0, depth + _depth(line))
        else:
            is_code = line.code.strip()[:1] not in ("", *')]}{"') and line.code.strip() != "end"
            if is_code and line.indent <= indent:
                yield block
                block, indent = Block(is_outside=True), -1
            block.lines += [*attributes, line]
            attributes, is_marked = [], is_marked and not is_code
    block.lines += attributes
    yield block


def _docblock(line: Line) -> str:
    return line.raw if "* @test" in line.raw else ""


def _declared(lines: Sequence[Line], at: int, language: str) -> str | None:
    line = lines[at]
    if language not in _DECLARATIONS or not line.code.strip():
        return None
    text = line.text
    if language != "javascript":
        found = re.match(_DECLARATIONS[language], text)
        return found and (found.groupdict().get("method") or found["name"])
    if text.endswith("(") and at + 1 < len(lines):
        text += lines[at + 1].text.strip()
    is_call = re.search(r"(?:it|test|specify)[.(]", line.code)
    found = (is_call and re.search(_DECLARATIONS[language], text)) or _TITLE_AFTER_TABLE.match(text)
    return found["name"].replace("\\", "") if found else None


def _assertions(lines: Sequence[Line], declaration: Line | None) -> Iterator[Statement]:
    at = 0
    while at < len(lines):
        first, end = lines[at], at + 1
        is_definition = first is not declaration and _FUNCTION.match(first.code.strip())
        if _ASSERTION.search(first.code) and not _IMPORT.match(first.code) and not is_definition:
            depth = _depth(first)
            while end < min(len(lines), at + _LONGEST_STATEMENT) and first is not declaration:
                goes_on = depth > 0 or lines[end].code.lstrip().startswith(".")
                if not goes_on or _ASSERTION.search(lines[end].code):
                    break
                depth += _depth(lines[end])
                end += 1
            yield Statement(lines[at:end])
        at = end


def _depth(line: Line) -> int:
    return sum(map(line.code.count, "([")) - sum(map(line.code.count, ")]"))
