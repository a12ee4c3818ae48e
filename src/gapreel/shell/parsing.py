"""A line's tokens, put together as statements, pipelines and commands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from gapreel.shell import wrappers
from gapreel.shell.model import Call, Command, Line, Pipeline, Redirect, Statement, Word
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

        def inside(*kinds: str) -> tuple[Statement, ...]:
            inner = (part.inner for part in parts if part.inner and part.kind in kinds)
            return tuple(each for tokens in inner for each in self._statements(tokens, depth + 1))

        first, last = self._place or parts[0], self._place or parts[-1]
        command = Command(first.start, last.end, redirects=tuple(redirects))
        command = replace(command, substitutions=inside("piece", "head"), body=inside("group"))
        return self._calling(command, words, depth)

    def _placed(self, word: Word) -> Word:
        return word._replace(start=self._place.start, end=self._place.end) if self._place else word

    def _redirect(self, operator: Token, target: Word) -> Redirect:
        if (document := self._tokens.documents.get(operator.end - 1)) is not None:
            return Redirect(f"{operator.text}<", target, document)
        return Redirect(operator.text, target, target.text if "<<<" in operator.text else None)

    def _calling(self, command: Command, words: Sequence[Word], depth: int) -> Command:
        calls: list[Call] = []
        assignments: list[Word] = []
        rest = Call(tuple(words))
        while rest.words and len(calls) < DEEPEST:
            at = 0
            while at < len(rest.words) and wrappers.ASSIGNMENT.match(rest.words[at].known):
                at += 1
            assignments += rest.words[:at]
            at += at < len(rest.words) and rest.words[at].text == "{"  # As in `time { a; }`.
            call = rest._replace(words=rest.words[at:])
            calls += [call] if call.words else []
            rest = wrappers.wrapped(call)
        self._is_whole &= not rest.words
        command = replace(command, calls=tuple(calls), assignments=tuple(assignments))
        if script := wrappers.script(command.call):
            statements = self._script(script, command.redirects, depth + 4)
            return replace(command, script=statements, is_remote=script.is_remote)
        return command

    def _script(
        self, script: wrappers.Script, redirects: tuple[Redirect, ...], depth: int
    ) -> tuple[Statement, ...]:
        if depth > DEEPEST:
            self._is_whole = False
            return ()
        if script.words:
            text = " ".join(word.text for word in script.words)
            place = script.words[0]._replace(end=script.words[-1].end)
            if not script.is_text:
                fed = tuple(each for each in redirects if each.document is not None)
                command = Command(place.start, place.end, redirects=fed)
                return (Statement((Pipeline((self._calling(command, script.words, depth),), ""),)),)
        elif given := [each for each in redirects if each.document]:
            text, place = given[-1].document or "", given[-1].target
        else:
            return ()
        line = _Reader(text, depth, place).line()
        self._is_whole &= line.is_whole
        return line.statements


def _joined(parts: list[Token]) -> Iterator[Word | Token]:
    """The words that pieces make, and the redirections' operators with their descriptors."""
    run: list[Token] = []
    for part in (*parts, Token("joint", -1, -1)):
        touches = bool(run) and run[-1].end == part.start
        if run and not (touches and part.kind == "piece"):
            text = "".join(each.text for each in run)
            if touches and part.kind == "redirect" and text.isdigit() and len(run) == 1:
                part = part._replace(text=text + part.text)
            else:
                yield Word(text, run[0].start, run[-1].end, "".join(each.known for each in run))
            run = []
        if part.kind == "piece":
            run.append(part)
        elif part.kind == "redirect":
            yield part
