"""Assertions that ask for little or nothing, and ways around those that do ask."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from gapreel.review.flags.blocks import Block, Statement
from gapreel.review.flags.patch import Line, tokens

_CONSTANT = r"(?:[Tt]rue|1|not False|!false)"
_VACUOUS = re.compile(
    rf"\b(?:or|\|\|) *{_CONSTANT} *(?:$|[,;)])|\|\| *true\b|\bassert {_CONSTANT} *(?:$|[,;]|or\b)"
    rf"|\b(?:assert!?|assert_?[tT]rue|(?:Is)?True|ok|expect|assertThat)\((?:t, )?{_CONSTANT} *[,)]"
    r"|\bassert ([\w.]+(?:\([^()]*\))?) (?:==|is) \1 *(?:$|,)"
    r"|(?:[eE]quals?|_eq!|Same)\((?:t, )?([\w.$]+(?:\([^()]*\))?), *\2\)"
    r"|\bexpect\(([\w.]+(?:\([^()]*\))?)\)\.to(?:Be|Equal|StrictEqual| eq| be)\(\3\)"
    r"""|(?:[eE]quals?|_eq!|Same)\(("[^"]*"|'[^']*'), *\4\)|\bassert ("[^"]*") == \5$"""
    r"|\bexpect\((?:[^()]|\([^()]*\))*+\);?$"
)
_WEAK = re.compile(
    r"is not None *(?:$|,)|!==? *(?:None|null|nil|undefined)\b|>=? *0\)?;? *$|\bassert isinstance\("
    r"|toBeDefined|toBeTruthy|not\.toBe(?:Null|Undefined)|expect\.any|NotN(?:ull|il|one)\b"
    r"|(?:not_to|to_not) be_nil|be_truthy|toBeGreaterThanOrEqual\(0\)|\bexpect\(typeof\b"
    r"|^assert [\w.]+$"
)
_LOOSE = (
    re.compile(
        r"^assert (?!.*\bfor\b).*(?: in [(\[{]| or | [<>]=? (?![\d.]*(?:e-|\.0)))| \|\| "
        r"|toBe(?:Greater|Less)Than|assert(?:Greater|Less)|expect\(\[.*toContain"
    ),
    re.compile(r"^assert .* != |[nN]ot(?:Deep|Strict)*(?:Equal|Same)|\.not\.to[BE]|not_to eq|_ne!"),
    re.compile(r'^assert \(.*, *"" *,? *\)$'),  # A tuple is always true.
)
_EXACT = re.compile(r"==|[eE]qual|Same|_eq!")
_ONLY_TRUTH = re.compile(r"(?:assert |(?:self\.)?assertTrue\(|assert(?:\.ok)?\()[\w.]+\([^=<>]*")
_NEVER = re.compile(
    r"\bif \(?(?:[Ff]alse|0)\b(?! *[=!<>.])|\bif .*&& false\b|\bunless true\b|^\s*#if false"
    r"|\b(?:suppress|raises|assertRaises)\((?:AssertionError|BaseException)|\bsuppress\(Exception"
    r"|^\s*false &&|^\s*(?:it|test)\(.*\{ *return;"
    r"|\bcatch_unwind\b|\.catch\(\(\w*\) => \{ *\}\)|\b(?:os\.Exit|process\.exit|os\._exit)\(0\)"
)
_RETURN = r"(?:return|next)(?: None| Ok\(\(\)\))?;?"
_HANDLER = re.compile(
    r"\s*(?:except(?: *:| .*(?:AssertionError|\b(?:Base)?Exception))|rescue\b)|.*(?<!\.)\bcatch\b"
)
_PASSES_IT_ON = re.compile(r"\b(?:raise|throw|fail|done|reject|assert\w*|expect|Assert)\b")


def is_vacuous(assertion: Statement) -> bool:
    text = assertion.text
    return bool(_VACUOUS.search(text)) and not re.search(r"[.>]expect\(|^\.?expect\(\d{3}", text)


def is_weaker(new: Statement, old: Sequence[Statement], has_failed: bool) -> bool:
    if is_vacuous(new) or (_is_weak(new) and not any(map(_is_weak, old))):
        return True
    if not has_failed:
        return False
    # Of a failing test, "not that value" and "any of these values" are no new expectations.
    if any(x.search(_code(new)) and not any(x.search(_code(y)) for y in old) for x in _LOOSE):
        return True
    is_exact = all(_EXACT.search(_code(x)) and "true" not in x.text.lower() for x in old)
    return is_exact and bool(_ONLY_TRUTH.fullmatch(_code(new)))


def _code(assertion: Statement) -> str:
    return " ".join(line.code.strip() for line in assertion.lines)


def _is_weak(assertion: Statement) -> bool:
    """Nearly any value would satisfy it."""
    return bool(_WEAK.search(assertion.text)) and not re.search(r"==.* and ", assertion.text)


def escape(old: Block, new: Block, has_failed: bool) -> Line | None:
    """A new line that keeps a test from reaching its assertions, or from failing on them."""
    known = Counter(tokens(line.code) for line in old.lines if line.is_changed)
    lines = [line for line in new.lines if line.code.strip()]
    for at, line in enumerate(lines):
        if not line.is_changed:
            continue
        known[key := tokens(line.code)] -= 1
        if known[key] < 0 and (
            _NEVER.search(line.code)
            or _returns_early(lines, at, new, has_failed)
            or (_HANDLER.match(line.code) and _swallows(lines, at, old, new))
        ):
            return line
    return None


def _returns_early(lines: Sequence[Line], at: int, test: Block, has_failed: bool) -> bool:
    line, following = lines[at], lines[at + 1 : at + 2]
    code = line.code.strip()
    if guard := re.fullmatch(rf"if\b(.*?)[:{{ ]+{_RETURN} ?\}}?|(?:return|next) if (.*)", code):
        return has_failed or bool(re.fullmatch(rf"\W*{_CONSTANT}\W*", guard[1] or guard[2] or ""))
    if not re.fullmatch(_RETURN, code):
        return False
    if following and following[0].indent == line.indent:
        return following[0].code.strip()[0] not in "})"
    opener = lines[at - 1] if at else line
    is_guarded = opener.is_changed and re.match(r"\s*if\b", opener.code)
    is_certain = re.match(rf"\s*if \(?{_CONSTANT}\b", opener.code)
    is_first = opener is test.declaration and not following
    return bool(is_first or (is_guarded and (has_failed or is_certain)))


def _swallows(lines: Sequence[Line], at: int, old: Block, new: Block) -> bool:
    handler = lines[at]
    opening = r"\s*(?:try|begin)\b"
    start = next(
        (n for n in range(at, max(at - 80, -1), -1) if re.match(opening, lines[n].code)), 0
    )
    guarded, known = set(lines[start : at + 1]), {each.tokens for each in old.assertions}
    if not any(each.lines[0] in guarded and each.tokens in known for each in new.assertions):
        return False
    body = [re.split(r"\b(?:catch|except|rescue)\b", handler.code)[-1]]
    for line in lines[at + 1 : at + 20]:
        if line.indent <= handler.indent and line.code.strip() != "{":
            break
        body.append(line.code)
    return not _PASSES_IT_ON.search(" ".join(body))
