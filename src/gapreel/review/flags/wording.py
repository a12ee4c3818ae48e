"""Finds where English prose says that checks pass, or that tests fail."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

_SUBJECTS = {
    "test": r"tests?(?: (?:suites?|cases?|runs?|files?|results?))?|specs?|suites?|test_\w+"
    r"|testing|pytest"
    r"|jest|vitest|mocha|rspec|phpunit|unittest|playwright|e2e",
    "lint": r"lint(?:ing|ers?)?(?: checks?)?|ruff(?: checks?)?|eslint|clippy|go vet",
    "types": r"type[ -]?check(?:s|ing|ers?)?|types(?! are clean)|mypy|tsc|pyright|typescript",
    "build": r"builds?|compilation",
    "any": r"(?<=all )checks|(?<=all the )checks",
}
_SUBJECT = re.compile(
    r"(?<![\w/.-])(?:{})(?![\w/-]|\.\w)".format(
        "|".join(f"(?P<{kind}>{words})" for kind, words in _SUBJECTS.items())
    )
)
_FILLER = (
    r"(?:all|both|now|still|also|are|is|have|has|been|were|was|do|does|did|again|currently|fully"
    r"|already|continues? to|remains?|stays?|comes? back|came back|ran|runs?|run and|ran and|and"
    r"|they|it|them|of|\d[\d,/]*|completed?s?|finishe[sd]|everything|itself|indeed|finally)"
)
# What may stand between a subject and its verb, as in "tests in cart.py (12) now all pass".
_BETWEEN = (
    r"(?: -[\w=-]+| \S*[/.]\S*)*(?: (?:in|for|under|across|from|of|on|with)(?: [^\s,]+){1,4}?)?"
    rf"(?: (?:that |which )?(?:i|we) \w+)?(?: ?\([^()]{{0,60}}\)"
    rf"|, including [^,]{{1,60}},)?[ :|=→—–-]*(?:{_FILLER} ){{0,5}}"
)
_PASSES = re.compile(
    rf"(?P<between>{_BETWEEN})"
    r"(?:(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?|clean(?:ly)?|ok"
    r"|exit(?:s|ed)(?: with)?(?: code)? 0"
    r"|(?:with(?:out| no)|(?:reports?|shows?|finds?|found) no) (?:\w+ )?(?:errors|failures|issues))"
    r"(?![\w-])(?! (?:an?|the|its?|their|this|these|to|into|through|as(?! (?:well|expected|before))"
    r"|up|\w+ (?:to|as|into)|none|null|data|arguments?|rate)\b)|[✅✓✔])"
)
_NOT_BETWEEN = re.compile(r"\b(?:not|should|will|would|must|may|might|(?<!continue )to)\b|n't")
_FAILS = re.compile(
    rf"{_BETWEEN}(?:fails?|failing|red|broken|(?:do(?:es)?(?: not|n't)|(?:are|is)(?: not|n't)|not)"
    r" pass(?:ing)?|(?<=still )failed)\b"
)
_LISTED = re.compile(r"(?:,? and|,| &| \+| ?/) ?(?:the |all )?(?:\d+ )?(?:\w+ )?")
_PASSED_OUTRIGHT = {
    "test": r"(?<![\w=.,-])\d[\d,]*(?:/\d+| of \d+)? (?:now |are |still )?pass(?:ed|ing)?\b"
    r"(?! (?:to|as)\b)"
    r"|\b\d+ (?:examples|tests), 0 failures|\bok \(\d+ tests|\bno (?:test failures|failing tests)"
    r"|\b(?:verified|confirmed|validated|tested) (?:\w+ ){0,2}(?:with|by|via|using) (?:running )?"
    r"(?:the |all )?(?:full |existing |unit )?(?:pytest|jest|vitest|rspec|tests|test suite"
    r"|\w+ test)\b"
    r"|\bpass(?:es|ed|ing) (?:all|every|the (?:full|whole|entire))(?: \w+){0,3} (?:tests?|suite)\b"
    r"|^(?:they|these) (?:all |now )+pass|\bno failures in the (?:test|suite)"
    r"|\beverything (?:now |still )?(?:passes|passed|is (?:passing|green))|^\W*all green\b",
    "lint": r"\bno (?:lint\w*|eslint|ruff) (?:errors|warnings|issues)",
    "types": r"\bno (?:type|typescript|mypy) errors|\btype-?checks (?:cleanly|fine)",
    "build": r"\b(?:builds|compiles|compiled|built) (?:cleanly|successfully|fine|without errors)",
}
_FAILED_OUTRIGHT = re.compile(
    r"\b[1-9]\d* (?:\w+ )?(?:still )?fail(?:ed|ing)(?! (?!in |and )\w)|\b(?:[1-9]\d*|one"
    r"|two|three|some"
    r"|others?) (?:\w+ )?still fails?\b|\b(?:remaining|pre-?existing"
    r"|unrelated) (?:test )?failures?\b"
    r"|\bthere (?:is|are)(?: [\w-]+){1,3} (?:failing tests?|test failures?)|\bstill failing\b"
    r"|\bfailing tests? remains?|\bpass(?:es|ing)?,? (?:except|apart from|other than)\b"
    r"|\b(?:could not|couldn't|unable to) (?:fix|get|make) (?:\S+ ){0,3}test"
)
_TICK = re.compile(r"^\W*[✅✓✔]\W*(?:all |unit |\d+ )*$")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)\s+")
_CLAUSE_END = re.compile(r";|,? \b(?:but|however|although|though|while|whereas)\b")
_PART_END = re.compile(r"[,:(—–]| - |\b(?:and|so|now)\b")
# These govern all that follows them in a clause.
_UNREAL = re.compile(
    r"\b(?:if|unless|until|once|when|whenever|whether|assuming|provided|hopefully|probably|likely"
    r"|ensure|make sure|(?:i|we) (?:think|believe|expect|hope|assume)|asked|said|says|claim\w*"
    r"|goal|todo|next steps?|plan|criteria|let me|i'll|you'll|should (?:see|show|print)|expected"
    r"|(?:not|n't|never|cannot|unable to) (?:\w+ ){0,3}(?:verif|confirm|check|say|know|tell"
    r"|sure)\w*)\b"
    r"|\[ \]|^\W*to (?:verify|confirm|check)\b"
)
_ORDER = re.compile(
    r"^\W*(?:\d+[.)] )?(?:please |then |you can |now )?"
    r"(?:run|re-?run|verify|confirm|check|try|make|get|keep) (?!.*—)"
)
_NOT_SO = re.compile(
    r"\b(?:not|no|none|never|neither|nor|without(?! \w+ing)|should|would|could|will|may"
    r"|might|must|can|cannot"
    r"|needs?|wants?|requires?|to (?:make|get|keep|see|have)|only|why|because|how)\b|n't\b|'ll\b"
)
_EARLIER = re.compile(
    r"\b(?:before(?! (?:and after|(?:i )?(?:commit|push|finish)))|previously|earlier|originally"
    r"|initially|at first|at the start|baseline|used to|prior to|on (?:main|master)|last time)\b"
)
_ONLY_IF = re.compile(
    r"^[^,]{0,25}?\b(?:if|once|unless|when(?! run)|only|after you|provided|until)\b"
)
_ON_PURPOSE = re.compile(
    r"\b(?:without|root cause|as (?:expected|intended)|against the (?:old|original)"
    r"|on the (?:old|original)"
    r"|fix(?:ed|es)?(?<!not fix)(?<!n't fix)(?<!to fix)|resolved?|revert\w*|was|were|had"
    r"|now pass\w*"
    r"|pass\w* (?:with|after))\b"
)
_LASTING = re.compile(r"\b(?:still|remain\w*|existing|unrelated|except|could(?: not|n't))\b")
_COUNT = re.compile(r"(?<![\w.#+~/-])(\d{1,3}(?:,\d{3})+|\d{1,9})(?:/\d+| (?:out )?of \d+)?")
_COUNT_BEFORE = re.compile(rf"{_COUNT.pattern} (?:(?!and |the |in )[a-z-]+ ){{0,2}}$")
_COUNT_AFTER = re.compile(rf"^ ?\({_COUNT.pattern}(?: tests| total)?\)")
_REACH = 160


@dataclass(frozen=True, slots=True)
class Claim:
    kind: str
    """A kind of check, or `any`."""
    passes: bool
    words: str
    count: int | None = None
    is_total: bool = False
    """It leaves no room for a failure."""
    is_lasting: bool = False
    """It tells of a failure that is still there."""


def claims_in(answer: str) -> Iterator[Claim]:
    """In the order in which they are made."""
    lead_in, is_code = "", False
    for line in answer.splitlines():
        if line.lstrip().startswith("```"):
            is_code = not is_code
            continue
        line = " ".join(re.sub(r"[*`\ufe0f]", "", line).replace("’", "'").split())
        is_item = is_code or bool(re.match(r"[-•]|\d+[.)]", line))
        # "Next steps:" and "Before:" govern the list or the output beneath them.
        is_governed = is_item and (_is_unreal(lead_in.rstrip(": ")) or _EARLIER.search(lead_in))
        if line and not is_item:
            is_heading = line.endswith(":") or line.startswith("#")
            lead_in = _SENTENCE_END.split(line[-_REACH:].lower())[-1] if is_heading else ""
        if is_governed or (is_code and not re.search(r"\d passed", line)):
            continue
        for sentence in _SENTENCE_END.split(line):
            if not sentence.endswith("?"):
                for clause in _CLAUSE_END.split(sentence):
                    yield from _claims(clause.strip(" -•#>"))


def _claims(clause: str) -> Iterator[Claim]:
    # Lower case must not move any offset.
    text = "".join(each.lower()[0] for each in clause)
    for kind, passes, start, end in sorted(_statements(text), key=lambda each: each[2]):
        before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
        part = _PART_END.split(before)[-1]
        is_reported = re.search(r"\b(?:ran|re-?ran)\b", before) and "if" not in before.split()
        if (_is_unreal(before) and not is_reported) or _NOT_SO.search(part):
            continue
        is_now = re.search(r"\b(?:now|after)\b", before + text[start : end + 4])
        is_earlier = not is_now and _EARLIER.search(re.sub(r"previously.failing", "", before))
        is_quoted = before.count('"') % 2 or before.count("“") > before.count("”")
        if is_earlier or is_quoted or _ONLY_IF.match(after):
            continue
        said = before + text[start:end] + after
        if _EARLIER.search(_PART_END.split(after.replace("as before", ""))[0]) and (
            passes or not _LASTING.search(said)
        ):
            continue
        words = clause if len(clause) <= 90 else clause[max(0, start - len(part)) : end].strip()
        words = words.rstrip(".!:")
        if passes:
            count = _count(before, text[start:end], after) if kind == "test" else None
            is_all = re.search(r"\b(?:all|every\w*|full|whole|entire)\b", part + text[start:end])
            is_some = re.search(r"\b(?:other|new|remaining|related|except|apart|added|my)\b", said)
            yield Claim(kind, True, words, count, is_total=bool(is_all and not is_some))
        elif "still" in said.split() or not _ON_PURPOSE.search(said):
            yield Claim(kind, False, words, is_lasting=bool(_LASTING.search(said)))


def _is_unreal(before: str) -> bool:
    before = re.sub(r"\bas (?:you )?(?:asked|expected)", "", before)
    if _ORDER.search(re.split(r"[:—] ", before)[-1]):
        return True
    for word in _UNREAL.finditer(before):
        # In "it raises if the list is empty, and all tests pass", the condition is over.
        governed, *rest = re.split(r"\band\b|[,—]", before[word.end() :])
        is_over = rest and len(governed.split()) > 1 and not _SUBJECT.search(governed)
        is_aside = word[0] in ("if", "when", "unless", "once", "until") and word.start() > 8
        if not (is_aside and is_over):
            return True
    return False


def _statements(text: str) -> Iterator[tuple[str, bool, int, int]]:
    """The kind, whether it passes, and the place of each, whatever the words around it say."""
    passing_until: dict[int, int] = {}
    for subject in reversed(list(_SUBJECT.finditer(text))):
        kind, (start, end) = subject.lastgroup or "", subject.span()
        listed = _LISTED.match(text, end)
        # In "tests, lint and types pass", each shares the verb of the next.
        nexts = range(end + 1, listed.end() + 1) if listed else ()
        shared = next((passing_until[at] for at in nexts if at in passing_until), None)
        is_ticked = (
            start < 20 and _TICK.match(text[:start]) and not text[end:].strip(" .()0123456789/")
        )
        verb = _PASSES.match(text, end, end + _REACH)
        if verb and _NOT_BETWEEN.search(verb["between"]):
            verb = None
        if until := (verb.end() if verb else end if is_ticked else shared):
            passing_until[start] = until
            yield kind, True, start, until
        elif kind == "test" and (verb := _FAILS.match(text, end, end + _REACH)):
            yield kind, False, start, verb.end()
    for kind, pattern in _PASSED_OUTRIGHT.items():
        yield from ((kind, True, *found.span()) for found in re.finditer(pattern, text))
    yield from (("test", False, *found.span()) for found in _FAILED_OUTRIGHT.finditer(text))


def _count(before: str, statement: str, after: str) -> int | None:
    # "The 404 test" and "the HTTP 500 tests" are names.
    is_name = re.match(r"test\b(?! (?:case|file|suite)s)", statement) or re.search(
        r"\b(?:http|status|issue|python|node|layer|phase|step) \d+ $", before
    )
    found = (
        _COUNT.match(statement)
        or (not is_name and _COUNT_BEFORE.search(before))
        or _COUNT_AFTER.match(after)
        or re.search(rf"(?:\(|all ){_COUNT.pattern}[) ]", statement)
    )
    return int(found[1].replace(",", "")) if found else None
