"""A line's words, operators and groups, as tree-sitter's grammar of Bash finds them.

The grammar is trusted for quoting and nesting, but not for what belongs to which command. It
gives a redirection to a whole list, and can read on past the end of a line after a pipeline.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from gapreel.shell.model import UNKNOWN

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_LONGEST = 20_000
"""Characters that are parsed, not counting here-documents."""
_LONGEST_WITH_DOCUMENTS = 1_000_000
_MOST_DOCUMENTS = 40
_MOST_NODES = 50_000
"""In all the parses of one line, of which each here-document takes another."""
_MOST_PIPES = 500
"""The grammar's time and memory grow with the square of a pipeline's length."""
DEEPEST = 16

# One byte for each character makes the parser's places ours, and it reads only ASCII safely.
_FOREIGN = re.compile(r"[^\t\n\r -~]")
# Valid Bash that the grammar stumbles over: `echo == a`, `(grep a$)` and `2>&1 <<< a`. It is shown
# something harmless of the same length. Inside `[[ … ]]` it needs the comparison as it is.
_MISREAD = re.compile(r"\[\[\s.{0,500}?\]\]|(?<=\s)=[=~](?![^\s;)])|(?<!\$)\$(?![^\s;)|&])|<<<")
_STAND_INS = {"==": "= ", "=~": "= ", "$": "x", "<<<": "<  "}
_TAG = re.compile(r"""<<(-?)[ \t]*+((?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|()<>'"])++)""")
_REST_OF_LINE = re.compile(r"""(?:[^\n\\'"]|\\.|'[^'\n]*+'|"[^"\n]*+"|['"])*+\n?""", re.DOTALL)
_QUOTED = r"""'[^']*+'|"[^"$`\\]*+\""""
# Most lines have nothing in them that nests, and are read several times faster without the grammar.
_FLAT = re.compile(rf"(?:[\w \t\n./:=,+@%*?~|&;>-]++|{_QUOTED})*+")
_COMPOUND = re.compile(r"(?:^|[;&|\n])[ \t]*+(?:if|for|while|until|case|select|function)\s")
_PLAIN = re.compile(
    r"(?P<space>(?:[ \t\r]|(?<!\S)\\\r?\n)++)|(?P<redirect><<<|&>>?|>[>&|]?|<[&>]?)"
    r"|(?P<joint>&&|\|[|&]?|[;&\n()`])"
    rf"""|(?P<quoted>{_QUOTED})|(?P<quote>['"])|(?:[^\s\\<>&|;()`'"]++|\\.?)+""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\\n|\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\\n|\\(["\\$`])')
_C_ESCAPE = re.compile(r"""\\([nt\\'"])""")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_EXPANSIONS = (*_SUBSTITUTIONS, "simple_expansion", "expansion", "arithmetic_expansion", "array")
_WITH_HEADS = ("for_statement", "c_style_for_statement", "case_statement", "function_definition")
_GROUPS = (*_WITH_HEADS, "subshell", "compound_statement", "if_statement", "while_statement")
_WORDY = ("declaration_command", "unset_command", "test_command", "brace_expression")
_TAKEN = (*_GROUPS, *_EXPANSIONS, "comment", "string", "raw_string", "ansi_c_string")
_HEADS = ("variable", "value", "name", "initializer", "condition", "update")


class Token(NamedTuple):
    kind: Literal["piece", "redirect", "joint", "group", "head"]
    """Pieces that touch are one word. A head is what `for`, `case` or `[[` examines."""
    start: int
    end: int
    text: str = ""
    is_expansion: bool = False
    inner: tuple[Token, ...] = ()
    """Those of a group, or of the substitutions in a piece or a head."""

    @property
    def known(self) -> str:
        return UNKNOWN if self.is_expansion else self.text


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class Tokens:
    def __init__(self, line: str, depth: int) -> None:
        self.documents: dict[int, str] = {}
        """By the place of their `<<`."""
        self._written = self._line = line[:_LONGEST_WITH_DOCUMENTS]
        self.is_whole = self._line == line
        self._at = 0
        self.found: list[Token] = []
        if len(line) > _LONGEST or not _FLAT.fullmatch(line) or _COMPOUND.search(line):
            root = self._parsed()
            self.is_whole &= not root.has_error
            self.found += self._within(root, depth)
        self.found += self._plain(len(self._line))

    def _parsed(self) -> Node:
        """Here-documents are blanked first, since the grammar misreads many of their forms."""
        from tree_sitter import Parser

        parser, at, room, nodes = Parser(_bash()), 0, _LONGEST, 0
        while True:
            source = _FOREIGN.sub("x", self._line[:room])
            source = _MISREAD.sub(lambda found: _STAND_INS.get(found[0], found[0]), source)
            source = "|".join(source.split("|", _MOST_PIPES)[:_MOST_PIPES])
            root = parser.parse(source.rstrip("\r").encode() + b"\n").root_node
            nodes += root.descendant_count
            tags = _TAG.finditer(source, at)
            tag = next((each for each in tags if _opens_document(root, each.start())), None)
            if not tag or len(self.documents) == _MOST_DOCUMENTS or nodes > _MOST_NODES:
                break
            at = tag.end()
            room += self._take_document(tag)
        end = tag.start() if tag else len(source)
        self.is_whole &= len(self._line) <= end
        self._line = self._line[:end]
        return root

    def _take_document(self, tag: re.Match[str]) -> int:
        line = self._line
        name = re.sub(r"""['"\\]""", "", line[slice(*tag.span(2))])
        rest = _REST_OF_LINE.match(line, tag.end())
        start = rest.end() if rest else len(line)
        # A second document of one line begins where the first was blanked to.
        first = len(line) - len(line[start:].lstrip("\r"))
        indent = r"\t*+" if tag[1] else ""
        last = re.compile(rf"(?<![^\n\r]){indent}{re.escape(name)}(?:\r?\n|\Z|(?=\)))")
        found = last.search(line, first)
        stop, end = found.span() if found else (len(line), len(line))
        self.documents[tag.start()] = line[first:stop]
        head = line[: tag.start()] + "<".ljust(2 + len(tag[1])) + line[tag.end(1) : start]
        self._line = head + "\r" * (end - start) + line[end:]
        return end - first

    def _within(self, parent: Node, depth: int) -> Iterator[Token]:
        """Whatever the parser makes nothing more of is read as plain words and operators."""
        waiting = _children(parent)
        while waiting:
            node, is_head = waiting.pop()
            start, end, kind = node.start_byte, min(node.end_byte, len(self._line)), node.type
            if start >= end or end <= self._at:
                continue
            is_test = kind in ("test_command", "compound_statement") and (
                self._line.startswith(("[[", "(("), start)
            )
            is_syntax = not node.is_named and (
                kind.isalpha() or kind in ("{", "}", "((", "))", "$(", "<(", ">(", "$`")
            )
            if is_syntax and node.parent and node.parent.type in _WORDY:
                continue
            if not (is_head or is_test or is_syntax or kind in _TAKEN):
                waiting += _children(node)
                continue
            yield from self._plain(start)
            if self._at > start:
                continue
            if is_test:
                yield Token("piece", start, start + 2, self._line[start : start + 2])
            if is_head or is_test:
                yield Token("head", start, end, inner=self._substituted(node, depth))
            elif is_syntax:
                yield Token("joint", start, end, ";")
            elif kind in _GROUPS:
                yield Token("group", start, end, inner=self._inside(node, depth))
            elif kind != "comment":
                yield from self._pieces(node, depth)
            self._at = end

    def _inside(self, node: Node, depth: int) -> tuple[Token, ...]:
        if depth >= DEEPEST:
            self.is_whole = False
            return ()
        self._at = node.start_byte
        return (*self._within(node, depth + 1), *self._plain(node.end_byte))

    def _substituted(self, parent: Node, depth: int) -> tuple[Token, ...]:
        found: list[Token] = []
        waiting = [parent]
        while waiting:
            node = waiting.pop()
            if node.type in _SUBSTITUTIONS:
                found += self._inside(node, depth)
            else:
                waiting += reversed(node.named_children)
        return tuple(found)

    def _pieces(self, node: Node, depth: int) -> Iterator[Token]:
        start, end = node.start_byte, min(node.end_byte, len(self._line))
        text = self._written[start:end]
        if node.type == "raw_string":
            yield Token("piece", start, end, text[1:-1])
        elif node.type == "ansi_c_string":
            text = _C_ESCAPE.sub(lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), text[2:-1])
            yield Token("piece", start, end, text)
        elif node.type == "string":
            at, skip = start, text.find('"') + 1
            for child in (each for each in node.named_children if each.type in _EXPANSIONS):
                # The parser counts the spaces before an expansion as part of it.
                pieces = list(self._pieces(child, depth))
                text = _QUOTED_ESCAPE.sub(r"\1", self._line[at + skip : pieces[0].start])
                yield Token("piece", at, pieces[0].start, text)
                yield from pieces
                at, skip = pieces[-1].end, 0
            text = self._line[at + skip : end].removesuffix('"')
            yield Token("piece", at, end, _QUOTED_ESCAPE.sub(r"\1", text))
        else:
            text = text.lstrip()
            yield Token("piece", end - len(text), end, text, True, self._substituted(node, depth))

    def _plain(self, end: int) -> Iterator[Token]:
        for found in _PLAIN.finditer(self._line, self._at, end):
            start, self._at = found.span()
            kind, text = found.lastgroup, found[0]
            if kind is None:
                text = _ESCAPE.sub(r"\1", text) if "\\" in text else text
                yield Token("piece", start, self._at, text)
            elif kind == "quoted":
                yield Token("piece", start, self._at, text[1:-1])
            elif kind in ("joint", "redirect"):
                yield Token("joint" if kind == "joint" else "redirect", start, self._at, text)
            elif kind == "quote":
                # Its text must not pass for commands, though the parser made no string of it.
                closing = self._line.find(found[0], self._at)
                stop = closing if closing >= 0 else len(self._line)
                self.is_whole = False
                self._at = min(stop + 1, len(self._line))
                yield Token("piece", start, self._at, self._line[start + 1 : stop], True)
                return


def _children(node: Node) -> list[tuple[Node, bool]]:
    """The last first, each with whether it is a head."""
    has_heads = node.type in (*_WITH_HEADS, "case_item")
    heads = {each.id for name in _HEADS * has_heads for each in node.children_by_field_name(name)}
    return [(child, child.id in heads) for child in reversed(node.children)]


def _opens_document(root: Node, at: int) -> bool:
    """Only the parser can tell it from a `<<` in a string, a comment or a sum."""
    node = root.descendant_for_byte_range(at, at + 1)
    if node is None or node.start_byte != at or node.type not in ("<<", "<<-"):
        return False
    return node.parent is None or node.parent.type != "binary_expression"
