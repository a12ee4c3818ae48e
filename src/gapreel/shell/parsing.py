"""A line's tokens, put together as statements, pipelines and commands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from gapreel.shell import wrappers
from gapreel.shell.model import UNKNOWN, Call, Command, Line, Pipeline, Redirect, Statement, Word
from gapreel.shell.tokens import DEEPEST, Token, Tokens

# The parser takes these for words in a line that is broken.
_KEYWORDS = ("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done")


@lru_cache(maxsize=256)
def parse(line: str) -> Line:
    """No text is refused: of a broken line it gives what it can read."""
    return _Reader(line, 0).line()


class _Reader:
    def __init__(self, text: str, depth: int, place: Word | None = None) -> None:
        self._depth, self._place = depth, place
        self._tokens = Tokens(text, depth)
        self._is_whole = self._tokens.is_whole

    def line(self) -> Line:
        statements = self._statements(self._tokens.found, self._depth)
        return Line(statements, self._is_whole)

    def _statements(self, tokens: Iterable[Token], depth: int) -> tuple[Statement, ...]:
        statements: list[Statement] = []
        pipelines: list[Pipeline] = []
        commands: list[Command] = []
        parts: list[Token] = []
        is_negated = False
        for token in (*tokens, Token("joint", 0, 0)):
            if token.kind != "joint":
                if parts or token.text not in _KEYWORDS or token.is_expansion:
                    parts.append(token)
                is_negated ^= not parts and token.text == "!"
                continue
            if not parts and token.text == "\n":
                continue  # The line goes on after `|` and `&&`.
            if any(part.kind != "head" or part.inner for part in parts):
                commands.append(self._command(parts, depth))
            parts = []
            if commands and token.text not in ("|", "|&"):
                joint = "" if token.text in "()`" else token.text
                pipelines.append(Pipeline(tuple(commands), joint, is_negated))
                commands, is_negated = [], False
            if pipelines and token.text not in ("|", "|&", "&&", "||"):
                statements.append(Statement(tuple(pipelines)))
                pipelines = []
        return tuple(statements)

    def _command(self, parts: list[Token], depth: int) -> Command:
        words: list[Word] = []
        redirects: list[Redirect] = []
        operator: Token | None = None
        for part in _joined(parts):
            if isinstance(part, Token):
                operator = part
            elif operator:
                redirects.append(self._redirect(operator, self._placed(part)))
                operator = None
            else:
                words.append(self._placed(part))
        substitutions: list[Statement] = []
        body: list[Statement] = []
        for part in parts:
            if part.inner:
                found = self._statements(part.inner, depth + 1)
                (body if part.kind == "group" else substitutions).extend(found)
        first, last = self._place or parts[0], self._place or parts[-1]
        calls, assignments = self._calls(words)
        command = Command(
            first.start, last.end, calls, assignments, (*redirects,), (*substitutions,), (*body,)
        )
        return self._with_script(command, depth)

    def _placed(self, word: Word) -> Word:
        return word._replace(start=self._place.start, end=self._place.end) if self._place else word

    def _redirect(self, operator: Token, target: Word) -> Redirect:
        if (document := self._tokens.documents.get(operator.end - 1)) is not None:
            return Redirect(f"{operator.text}<", target, document)
        return Redirect(operator.text, target, target.text if "<<<" in operator.text else None)

    def _calls(self, words: Sequence[Word]) -> tuple[tuple[Call, ...], tuple[Word, ...]]:
        """And the assignments before each."""
        calls: list[Call] = []
        assignments: list[Word] = []
        rest = Call(tuple(words))
        while rest.words and len(calls) < DEEPEST:
            at = 0
            while at < len(rest.words) and wrappers.ASSIGNMENT.match(rest.words[at].known):
                at += 1
            assignments += rest.words[:at]
            at += at < len(rest.words) and rest.words[at].text == "{"  # As in `time { a; }`.
            call = Call(rest.words[at:], rest.is_guess) if at else rest
            calls += [call] if call.words else []
            rest = wrappers.wrapped(call)
        self._is_whole &= not rest.words
        return tuple(calls), tuple(assignments)

    def _with_script(self, command: Command, depth: int) -> Command:
        if not (script := wrappers.script(command.call)):
            return command
        depth += 4  # Each script is parsed anew, so few may be nested.
        fed = tuple(each for each in command.redirects if each.document)
        line = Line((), is_whole=depth <= DEEPEST)
        if line.is_whole and script.words:
            place = script.words[0]._replace(end=script.words[-1].end)
            if script.is_text:
                line = _Reader(" ".join(map(_as_script, script.words)), depth, place).line()
            else:
                inner = Command(place.start, place.end, *self._calls(script.words), fed)
                line = Line((Statement((Pipeline((self._with_script(inner, depth),), ""),)),))
        elif line.is_whole and fed:
            line = _Reader(fed[-1].document or "", depth, fed[-1].target).line()
        self._is_whole &= line.is_whole
        return command._replace(script=line.statements, is_remote=script.is_remote)


def _as_script(word: Word) -> str:
    """In `eval "$(a)"`, `a` has already run, and what it printed is not known."""
    return "$_" if word.known == UNKNOWN and word.text.startswith(("$(", "`")) else word.text


def _joined(parts: list[Token]) -> Iterator[Word | Token]:
    """The words that pieces make, and the redirections' operators with their descriptors."""
    word: Word | None = None
    for part in parts:
        if word and word.end == part.start:
            if part.kind == "piece":
                word = Word(word.text + part.text, word.start, part.end, word.known + part.known)
                continue
            is_bare_number = word.text.isdigit() and len(word.text) == word.end - word.start
            if part.kind == "redirect" and is_bare_number:
                part = part._replace(text=word.text + part.text)
                word = None
        if word:
            yield word
        word = Word(part.text, part.start, part.end, part.known) if part.kind == "piece" else None
        if part.kind == "redirect":
            yield part
    if word:
        yield word
