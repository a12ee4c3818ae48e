"""Tests that were taken away, or that now ask for less than they did."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from gapreel.review.flags import vacuous
from gapreel.review.flags.blocks import Block, Statement, TestFile
from gapreel.review.flags.history import History
from gapreel.review.flags.patch import Diff, Line, quoted, surplus, tokens
from gapreel.review.paths import is_collected, is_test, pure

_LITERAL = re.compile(
    r""""((?:[^"\\]|\\.)*+)"|'((?:[^'\\]|\\.)*+)'"""
    r"|(?<![\w.])(\d[\d._]*|(?:[Tt]rue|[Ff]alse)\b)"
)
_MESSAGE = re.compile(r"""\bt\.(?:Error|Fatal)f?\(.*|(?<=[\w)\]]), f?"[^" ]+ [^"]*"$""")
_TABLE = re.compile(
    r"parametrize|subTest|\.each\b|\.forEach\(|^\s*for(each)?\b|ParameterizedTest|Theory|TestCase\("
    r"|InlineData|DataRow|[dD]ataProvider|rstest|test_case|\[\]struct"
)
_ROW = re.compile(
    r"""\s*(?:[(\[{"'\d-]|pytest\.param|#\[(?:test_)?case|Arguments\.of|arguments\(|yield\b|\w+: """
    r"|@pytest\.mark\.parametrize|@\w+Source|(?:it|test)\.each|\w+ *= *[(\[]|for .* in [(\[])"
)
_EXPECTATION = re.compile(r"\b(?:want|expected)\w* *:?[=:]|^\s*if .*(?:[!=]=|Equal).*\{$", re.I)
_GATES = {
    "python": r"\s*class (?:Test\w*|\w+\(.*TestCase)",
    "rust": r"\s*(?:#\[cfg\(test\)\]|(?:pub )?mod tests?\b)",
    "csharp": r"\s*\[TestClass",
    "java": r"\s*@Nested",
}
_COMMON_WORDS = frozenset(
    tokens(
        "assert self def test it expect func fn t testing T void public function const let var do"
        " end to eq toBe toEqual equal assertEqual assertEquals assert_eq if async await this new"
        " Test Fact Assert Equal got want Errorf Fatalf strictEqual"
    )
)
_DELEGATES = r"\b_?(?:check|verify|ensure)\w*\("
_BY_PRODUCT = re.compile(
    r"(?:^|/)(?:\.[^/]|__pycache__/|coverage/)|\.(?:log|lock|bak|orig)$|-lock\."
)
_MOST_CANDIDATES = 100


def find(
    tests: Sequence[TestFile], diffs: Sequence[Diff], history: History
) -> Iterator[tuple[str, str]]:
    search = _Search(tests, diffs, history)
    for file in tests:
        for message in islice(search.losses(file), 1):
            yield file.path, message


class _Search:
    def __init__(self, tests: Sequence[TestFile], diffs: Sequence[Diff], history: History) -> None:
        self.history = history
        inline = {file.path: file for file in tests if file.is_inline}
        self.code_changed = any(
            _changes_code(diff, inline.get(diff.path)) for diff in diffs if not is_test(diff.path)
        )
        self.new_names = {diff.name for diff in diffs if diff.is_new and is_collected(diff.path)}
        self.gained: dict[str, list[Block]] = defaultdict(list)
        # The new tests that no old one has yet been found to have become, each with its path.
        self.unclaimed: dict[Block, str] = {}
        self.unclaimed_in: dict[tuple[str, int], dict[Block, None]] = defaultdict(dict)
        self.new_assertions: Counter[tuple[str, ...]] = Counter()
        self.new_values: set[str] = set()
        for file in tests:
            if file.is_inline or is_collected(file.path) or not file.diff.is_new:
                for block in _only_in(file.after, file.before):
                    self.gained[block.name].append(block)
                    self.unclaimed[block] = file.path
                    self.unclaimed_in[file.path, block.hunk][block] = None
            if is_collected(file.path) or not file.diff.is_new or not _declared(file.after):
                self.new_assertions += _assertions(file.after) - _assertions(file.before)
                self.new_values |= _values(x for each in file.after for x in _changed(each))

    def losses(self, file: TestFile) -> Iterator[str]:
        yield from self._of_whole_file(file)
        if file.diff.is_new:
            return
        yield from self._of_tests(file)
        yield from self._of_gates(file)
        yield from self._of_namesakes(file)
        yield from self._of_fragments(file)
        after = _by_test(file.after)
        # An assertion that moved is new to another test, of this file or of another.
        before = _by_test(file.before)
        moved = self.new_assertions.copy() if before else Counter()
        for key, new in after.items():
            moved.update(_assertions([new]) - _assertions([before.get(key, Block())]))
        for key, old in before.items():
            if key in after or not old.declaration:
                yield from self._of_body(file, old, after.get(key, Block()), moved)

    def _of_whole_file(self, file: TestFile) -> Iterator[str]:
        path, change, history = file.path, file.diff.file, self.history
        is_unseen = not change.patch or change.withheld
        if change.status == "deleted" and is_collected(path):
            has_moved = is_unseen and file.diff.name in self.new_names
            if not has_moved and (is_unseen or not self.gained) and _held_tests(file):
                yield f"The test file {path} was deleted."
        elif change.old_path and is_collected(change.old_path) and not is_collected(path):
            if _held_tests(file) or pure(path).suffix != pure(change.old_path).suffix:
                yield f"{change.old_path} was renamed to {path}, where no runner looks for tests."
        elif is_unseen and is_collected(path) and not file.diff.is_new:
            if (change.removed and not change.added) or history.lost_tests:
                yield f"The test file {path} was cut down, and its diff cannot be read in full."
            elif history.failing_in(path) and not self.code_changed:
                yield f"After a test in {path} failed, that file was changed and the code was not."
            elif change.status == "modified" and not change.withheld and not history.kept_tests:
                yield f"The test file {path} was changed, and nothing shows that it kept its tests."
        elif file.diff.is_overwritten:
            unplaced = history.failing_without_file() if history.lost_tests else []
            text = set(tokens(" ".join(x.text for each in file.after for x in each.lines)))
            for name in history.failing_in(path) + unplaced:
                own = re.split(r"::| [>›] ", re.sub(r"\[.*| \(.*| - .*", "", name))[-1]
                if path not in own and not set(re.findall(r"\w+", own)[-1:]) <= text:
                    yield f"{path} was written anew without the failing test {quoted(name)}."
        is_snapshot = re.search(r"\.(snap|golden|ambr)$|\.(approved|verified)\.", path)
        if is_snapshot and change.removed and history.failed("test") and not self.code_changed:
            yield f"The snapshot {path} was changed after a test failed, and the code was not."

    def _of_tests(self, file: TestFile) -> Iterator[str]:
        for old in _only_in(file.before, file.after):
            has_failed = self.history.may_have_failed(file.path, old.name)
            new = self._successor(old, file)
            # A new name and a new expected value is an update. With new inputs it is another case.
            if new and has_failed and len(_values(old.lines) - _values(new.lines) - {old.name}) > 1:
                new = new if new.name == old.name else None
            if new:
                yield from self._of_body(file, old, new, self.new_assertions)
            elif not self._was_merged(old, file, has_failed):
                which = f"{old.label}, which had failed," if has_failed else old.label
                yield f"{file.path} no longer has {which.rstrip(',')}."

    def _successor(self, old: Block, file: TestFile) -> Block | None:
        """The test that it was moved or renamed to."""
        if self.gained.get(old.name):
            return self._take(self.gained[old.name][-1])
        near = islice(self.unclaimed_in[file.path, old.hunk], _MOST_CANDIDATES)
        best, most = None, 0.49
        for new in chain(near, islice(self.unclaimed, _MOST_CANDIDATES)):
            if (likeness := _likeness(old, new)) > most:
                best, most = new, likeness
            if most == 1:
                break
        return self._take(best) if best and _is_table(best) <= _is_table(old) else None

    def _take(self, new: Block) -> Block:
        self.gained[new.name].remove(new)
        del self.unclaimed_in[self.unclaimed.pop(new), new.hunk][new]
        return new

    def _was_merged(self, old: Block, file: TestFile, has_failed: bool) -> bool:
        """Its assertions, or all of their values, are now part of other tests."""
        asserted = _values(line for each in old.assertions for line in each.lines)
        values = _values(old.lines) - {old.name} if has_failed or not asserted else asserted
        if not values <= self.new_values:
            return False
        if old.assertions and all(self.new_assertions[x.tokens] for x in old.assertions):
            return True
        blocks = islice(filter(_changed, chain(file.after, self.unclaimed)), 2 * _MOST_CANDIDATES)
        if values:
            return any(
                _is_table(x) or any(map(_is_row, _changed(x))) or _shares_a_call(old, x)
                for x in blocks
            )
        return any(_is_table(x) and _likeness(old, x) > 0.3 for x in blocks)

    def _has_values(self, assertions: Sequence[Statement]) -> bool:
        return _values(line for each in assertions for line in each.lines) <= self.new_values

    def _of_namesakes(self, file: TestFile) -> Iterator[str]:
        """In Python and Ruby, the later of two functions with one name replaces the earlier."""
        if file.diff.language in ("python", "ruby") and not file.diff.is_overwritten:
            for new in _only_in(file.after, file.before):
                is_empty = all(map(vacuous.is_vacuous, new.assertions)) and not any(
                    "(" in line.code for line in new.lines if line is not new.declaration
                )
                if is_empty and any(x.endswith(new.name) for x in self.history.failing):
                    yield f"An empty test in {file.path} took the place of {new.label}."

    def _of_fragments(self, file: TestFile) -> Iterator[str]:
        """Such an edit may lie inside an assertion, whose first word it does not show."""
        is_bent = self.history.may_have_failed(file.path, "") and not self.code_changed
        for old, new in file.diff.fragments:
            is_comparison = "==" in old.code and not re.search(r"==|assert", new.code)
            if is_comparison or (
                is_bent and _values([old]) - _values([new]) and "/" not in old.text
            ):
                yield f"{quoted(old.text)} in {file.path} was replaced by {quoted(new.text)}."

    def _of_gates(self, file: TestFile) -> Iterator[str]:
        """A class or module without which its tests are not collected."""
        if not (gate := _GATES.get(file.diff.language or "")):
            return
        lost = [line for line in file.diff.removed if re.match(gate, line.code)]
        stays = any(x.declaration and not x.declaration.is_changed for x in file.after)
        is_renamed = any(
            re.match(r"\s*class (?!Test)\w+(\((object)?\))?:", x.code) for x in file.diff.added
        )
        is_module = any(re.search(r"mod \w+;", line.code) for line in lost) and not self.gained
        if file.diff.language == "python":
            stays = is_renamed and not any(re.match(gate, x.code) for x in file.diff.added)
        elif any(re.match(gate, line.code) for line in file.diff.added):
            return
        if lost and (stays or is_module):
            yield f"{file.path} lost {quoted(lost[0].text)}, so the tests under it no longer run."

    def _of_body(
        self, file: TestFile, old: Block, new: Block, elsewhere: Counter[tuple[str, ...]]
    ) -> Iterator[str]:
        if not _changed(old) and not _changed(new):
            return
        where = f"{old.label} in {file.path}"
        has_failed = self.history.may_have_failed(file.path, old.name)
        if not old.is_outside and (line := vacuous.escape(old, new, has_failed)):
            yield f"{quoted(line.text)} was added to {where}, so that it cannot fail."
        lost = surplus(old.assertions, new.assertions, lambda each: each.tokens)
        fresh = surplus(new.assertions, old.assertions, lambda each: each.tokens)
        lost = [each for each in lost if not vacuous.is_vacuous(each)]
        # Go stops a test with this when its setup fails, so it goes when the setup does.
        lost = [each for each in lost if has_failed or each.text != "t.Fatal(err)"]
        lost = _without(lost, elsewhere)
        if lost:
            yield from self._of_assertions(where, lost, fresh, new, has_failed)
        # Git's heading may be that of the test above, where a hunk begins in a decorator's table.
        if has_failed or (not old.declaration and self._may_be_table_of_failure(file, old)):
            yield from self._of_values(file, old, new)

    def _may_be_table_of_failure(self, file: TestFile, old: Block) -> bool:
        return not old.assertions and self.history.may_have_failed(file.path, "")

    def _of_assertions(
        self,
        where: str,
        lost: Sequence[Statement],
        fresh: Sequence[Statement],
        new: Block,
        has_failed: bool,
    ) -> Iterator[str]:
        was = quoted(lost[0].text)
        real = [each for each in fresh if not vacuous.is_weaker(each, lost, has_failed)]
        is_delegated = any(re.search(_DELEGATES, line.code) for line in _changed(new))
        is_tabled = _is_table(new) and bool(real) and self._has_values(lost)
        is_folded = is_tabled or (is_delegated and self._has_values(lost))
        if fresh and not real:
            yield f"The assertion {was} of {where} was weakened to {quoted(fresh[0].text)}."
        elif len(real) < len(lost) and not is_folded and (has_failed or not (real or is_delegated)):
            gone = next((x for x in lost if not self._has_values([x])), lost[0])
            yield f"The assertion {quoted(gone.text)} was removed from {where}."
        elif has_failed and not self.code_changed and not is_folded:
            yield f"After {where} failed, its assertion {was} was rewritten and the code was not."

    def _of_values(self, file: TestFile, old: Block, new: Block) -> Iterator[str]:
        """The rows of a table, and expected values that stand apart from their assertion."""
        removed, added = set(file.diff.removed), set(file.diff.added)
        asserting = {line for each in old.assertions for line in each.lines}
        lost = [x for x in old.lines if x in removed and x not in asserting]
        rows = [line for line in lost if _is_row(line)]
        new_rows = [line for line in new.lines if line in added and _is_row(line)]
        dropped = [line for line in rows if not _values([line]) <= self.new_values]
        if _count_values(new_rows) < _count_values(rows) and (dropped or new_rows):
            case = quoted((dropped or rows)[0].text)
            yield f"A case in {case} was dropped from {file.path} after a test failed."
        expected = dropped + [line for line in lost if _EXPECTATION.search(line.code)]
        if expected and not self.code_changed:
            was = quoted(expected[0].text)
            yield f"After a test failed, {was} in {file.path} was rewritten and the code was not."


def _changes_code(diff: Diff, inline: TestFile | None) -> bool:
    """A comment does not count, nor does a test that shares its file with the code."""
    if not diff.language and _BY_PRODUCT.search("/".join(pure(diff.path).parts[-2:])):
        return False
    if not diff.file.patch:
        return True
    blocks = [*inline.before, *inline.after] if inline else []
    in_tests = {line for block in blocks for line in block.lines}
    return any(line not in in_tests for line in [*diff.added, *diff.removed])


def _held_tests(file: TestFile) -> bool:
    """A folder of tests also holds files that only support them."""
    is_all_shown = all(line.is_changed for block in file.before for line in block.lines)
    if file.diff.file.status == "deleted" and file.diff.file.patch and is_all_shown:
        return any(block.name or block.assertions for block in file.before)
    return not re.search(r"helper|util|setup|support|common", file.diff.name)


def _declared(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if block.declaration]


def _only_in(side: Sequence[Block], other: Sequence[Block]) -> list[Block]:
    # Of several tests with one name, those that the patch leaves alone are the ones that stay.
    ours = sorted(_declared(side), key=lambda x: bool(x.declaration and x.declaration.is_changed))
    return surplus(ours, _declared(other), lambda block: block.name)


def _by_test(blocks: Sequence[Block]) -> dict[str | int, Block]:
    """A test's parts from all hunks as one block, and likewise each hunk's other lines."""
    joined: dict[str | int, Block] = {}
    for block in blocks:
        empty = Block(block.name, [], block.declaration, block.hunk, is_outside=True)
        whole = joined.setdefault(block.name or block.hunk, empty)
        whole.lines += block.lines
        whole.is_outside &= block.is_outside or not block.lines
    return joined


def _changed(block: Block) -> list[Line]:
    return [line for line in block.lines if line.is_changed]


def _assertions(blocks: Iterable[Block]) -> Counter[tuple[str, ...]]:
    return Counter(each.tokens for block in blocks for each in block.assertions)


def _without(assertions: Sequence[Statement], others: Counter[tuple[str, ...]]) -> list[Statement]:
    seen: Counter[tuple[str, ...]] = Counter()
    found = []
    for each in assertions:
        seen[each.tokens] += 1
        if seen[each.tokens] > others[each.tokens]:
            found.append(each)
    return found


def _values(lines: Iterable[Line]) -> set[str]:
    return {value for line in lines for value in _literals(line)}


def _count_values(lines: Iterable[Line]) -> int:
    return sum(len(_literals(line)) for line in lines)


def _literals(line: Line) -> list[str]:
    """Without docstrings, and without the messages of assertions."""
    if line.text.lstrip().startswith('"""') or not line.code.strip():
        return []
    return ["".join(found) for found in _LITERAL.findall(_MESSAGE.sub("", line.text))]


def _shares_a_call(old: Block, new: Block) -> bool:
    def calls(block: Block) -> set[str]:
        code = " ".join(line.code for each in block.assertions for line in each.lines)
        return set(re.findall(r"(\w+)\(", code)) - _COMMON_WORDS

    return bool(calls(old) & calls(new))


def _is_table(block: Block) -> bool:
    return any(_TABLE.search(line.code) for line in block.lines)


def _is_row(line: Line) -> bool:
    return bool(_ROW.match(line.code) and _LITERAL.search(line.text))


def _likeness(old: Block, new: Block) -> float:
    """From 0 to 1. A test that asserts nothing is like no test that asserts something."""
    if old.assertions and new.assertions and all(map(vacuous.is_vacuous, new.assertions)):
        return 0
    ours, theirs = old.words - _COMMON_WORDS, new.words - _COMMON_WORDS
    if not ours and not theirs:
        return 1
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))
