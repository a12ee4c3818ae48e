"""From YAML's tree to a spec, or to its mistakes. No message repeats a value: it may be secret."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gapreel.features.replay.spec import model as m
from gapreel.features.replay.spec.nodes import QUOTE, Mistake, Node

_MOST_SUGGESTIONS = 30
_HASH = re.compile(r"[ \t]+#[^\s#]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAY_HOLD_A_HASH = frozenset({
    "selector", "frames", "text", "near", "value", "values", "message", "expression", "default",
    "paths",
})  # fmt: skip
_OTHER_WORDS = {
    "goto": "navigate", "open": "navigate", "visit": "navigate", "type": "fill", "check": "click",
    "assert": "expect", "wait": "expect", "wait_for_request": "expect_request", "css": "selector",
    "name": "text", "action": "do", "secret": "param", "frame": "frames",
}  # fmt: skip
_PARTS: dict[str, type[BaseModel]] = {"element": m.Element, "recorded": m.Recorded}
_WANTED = {
    "string_type": ("text", "If it begins with a bracket, put it in single quotes."),
    "int": ("a whole number", "Write digits alone, with no unit."),
    "bool": ("true or false", "Write one of the two."),
    "list_type": ("a list", "Put it in square brackets."),
    "tuple_type": ("a list of numbers", "Put them in square brackets, with commas."),
    "dict_type": ("names, each with a colon", "Write `name: {}` for each."),
}


def checked(root: Node, text: str) -> tuple[m.Spec | None, list[Mistake]]:
    check = _Check(text)
    data = check.part(root, m.Spec, "a spec")
    if not isinstance(root.value, dict):
        return None, check.mistakes
    try:
        spec = m.Spec.model_validate(data)
    except ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)
        told = (_told(root, fault, check.faulty) for fault in faults)
        return None, [*check.mistakes, *filter(None, told)]
    mistakes = check.mistakes or list(_senseless(spec, root))
    return None if mistakes else spec, mistakes


class _Check:
    """Finds what the model cannot see or say well, and makes plain data of the rest."""

    def __init__(self, text: str) -> None:
        self.mistakes: list[Mistake] = []
        self.faulty: set[Node] = set()
        """Those that need no second message from the model."""
        self._text = text
        self._params: Collection[str] = ()

    def part(self, node: Node, kind: type[BaseModel], what: str) -> Any:
        names = [info.alias or name for name, info in kind.model_fields.items()]
        if not isinstance(node.value, dict):
            example = "selector: '#pay'" if kind is m.Element else f"{names[0]}: …"
            self._note(
                node, f"Keys and values should stand here, for {what}.", f"As in `{example}`."
            )
            return None
        if kind is m.Spec and "params" in node.value:
            self._params = node.value["params"].fields
        data = {}
        for name, child in node.value.items():
            if name in names:
                data[name] = self._field(name, child)
            else:
                self.faulty.add(node)
                step = self._suggestion(name, names)
                if "element" in names and name in m.Element.model_fields:
                    step = "Put it under `element`."
                self._note(node.keys[name], f"`{name[:60]}` is not a key of {what}.", step)
        needed = m.NEEDS_ONE.get(kind, ())
        if needed and node not in self.faulty and not data.keys() & needed:
            self._note(node, f"Something is missing from {what}.", f"Give {_either(needed)}.")
        if len(both := [name for name in data if name in m.EXCLUSIVE.get(kind, ())]) > 1:
            message = f"`{both[0]}` and `{both[1]}` exclude each other."
            self._note(node.keys[both[1]], message, "Remove one.")
        return data

    def _field(self, name: str, node: Node) -> Any:
        if name == "params" and (node.is_blank or isinstance(node.value, dict)):
            return {
                param: {} if child.is_blank else self.part(child, m.Param, "a parameter")
                for param, child in node.fields.items()
            }
        if name in _PARTS and not node.is_blank:
            return self.part(node, _PARTS[name], f"`{name}`")
        if name == "steps" and node.items:
            return [self._step(step) for step in node.items]
        if name == "version" and node.value in ("1", "1.0"):
            return m.VERSION
        value = self._plain(name, node)
        if name == "param" and value and isinstance(value, str) and value not in self._params:
            # What stands here by mistake is often the secret itself.
            close = self._closest(value, self._params)
            step = f"Did you mean `{close}`?" if close else "Add its name under `params`."
            self._note(node, "This parameter is not declared.", step)
        return value

    def _step(self, node: Node) -> Any:
        do = node.fields.get("do")
        if not do or not isinstance(do.value, str) or not do.value:
            named = [name for name in node.fields or [str(node.value)] if name in m.KINDS]
            step = f"Begin it with `- do: {named[0] if named else 'click'}`"
            self._note(node, "The step has no `do`.", step + ("." if named else " or the like."))
        elif kind := m.KINDS.get(do.value):
            return self.part(node, kind, f"`{do.value}`")
        else:
            self.faulty.add(node)
            message = f"`{do.value[:60]}` is not a kind of step."
            self._note(do, message, self._suggestion(do.value, m.KINDS))
        return None

    def _plain(self, name: str, node: Node) -> Any:
        if isinstance(node.value, list):
            return [self._plain(name, item) for item in node.value]
        if isinstance(node.value, dict):
            return {}
        may_be_cut = node.is_blank or (node.bare and name in _MAY_HOLD_A_HASH)
        if may_be_cut and _HASH.match(self._text, node.end):
            message = f"YAML takes the # in `{name}` for the start of a comment."
            self._note(node, message, f"{QUOTE} If it is a comment, put a space after the #.")
        elif node.is_blank:
            empty = "Write '' for an empty text" if name in ("value", "default") else "Give one"
            self._note(node, f"`{name}` has no value.", f"{empty}, or remove the line.")
        elif _SURROGATE.search(node.value):
            try:
                # JSON spells a character beyond U+FFFF as two escapes.
                return node.value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeError:
                self._note(node, f"`{name}` holds half a character.", "Correct its \\u escape.")
        return node.value

    def _suggestion(self, word: str, known: Collection[str]) -> str:
        other = _OTHER_WORDS.get(word, word.removeprefix("browser_"))
        close = other if other in known else self._closest(word, known)
        return f"Did you mean `{close}`?" if close else f"Use {_either(known)}."

    def _closest(self, word: str, known: Collection[str]) -> str | None:
        if len(self.mistakes) > _MOST_SUGGESTIONS:
            return None
        by_case = {each[:64].lower(): each[:64] for each in known}
        return next((by_case[each] for each in get_close_matches(word[:64].lower(), by_case)), None)

    def _note(self, node: Node, message: str, step: str) -> None:
        self.faulty.add(node)
        self.mistakes.append(Mistake(node.line, message, step))


def _either(names: Collection[str]) -> str:
    *most, last = (f"`{name}`" for name in names)
    return f"{', '.join(most)} or {last}"


def _told(root: Node, fault: ErrorDetails, faulty: set[Node]) -> Mistake | None:
    place, code = list(fault["loc"]), fault["type"]
    if place[:1] == ["steps"] and len(place) > 2:
        del place[2]  # The step's kind.
    node, name = root, ""
    for part in place:
        if isinstance(part, int):
            node = node.items[part] if part < len(node.items) else node
        elif part == "[key]":
            message = "A parameter's name is a letter and up to 63 more letters, digits or _."
            return Mistake(node.line, message, "Rename it.")
        else:
            node, name = node.fields.get(part, node), part
    if node in faulty:
        return None
    if name == "version":
        return Mistake(node.line, "The spec has no known version.", "Begin it with `version: 1`.")
    if name in ("rect", "viewport") and code in ("missing", "too_long"):
        sides = "left, top, right, bottom" if name == "rect" else "width, height"
        return Mistake(node.line, f"`{name}` has too few or too many numbers.", f"Give [{sides}].")
    if code == "missing":
        return Mistake(node.line, f"`{name}` is missing.", "Add it.")
    if name == "steps" and code == "list_type":
        return Mistake(node.line, "`steps` should be a list.", "Begin each step with `- `.")
    if wanted := _WANTED.get(code) or _WANTED.get(code.partition("_")[0]):
        return Mistake(node.line, f"`{name}` should be {wanted[0]}.", wanted[1])
    said = re.sub(r"^\w+ (?=should)| after validation", "", fault["msg"])
    return Mistake(node.line, f"`{name}` {said}.", "Correct it.")


def _senseless(spec: m.Spec, root: Node) -> Iterator[Mistake]:
    """Values that are each of the right kind, and still cannot be meant."""
    if spec.base_url and not is_site(spec.base_url):
        line = root.fields["base_url"].line
        yield Mistake(line, "`base_url` is not a web address.", "Write it as http://host:port.")
    seen: dict[str, str] = {}
    for name in spec.params:
        if (twin := seen.setdefault(name.upper(), name)) != name:
            message = f"`{twin}` and `{name}` would share GAPREEL_PARAM_{name.upper()}."
            yield Mistake(root.fields["params"].keys[name].line, message, "Rename one.")
    for step, node in zip(spec.steps, root.fields["steps"].items, strict=True):
        for name, message, remedy in _contradictions(step):
            at = node.fields.get(name) or node.fields["element"].fields[name]
            yield Mistake(at.line, message, remedy)


def _contradictions(step: m.Step) -> Iterator[tuple[str, str, str]]:
    if element := getattr(step, "element", None):
        for name in ("nth", "near"):
            if getattr(element, name) is not None and not (element.role or element.text):
                yield name, f"`{name}` chooses among those with a `role` or `text`.", "Give one."
        if (box := element.rect) and (box[2] < box[0] or box[3] < box[1]):
            yield "rect", "`rect` ends before it begins.", "Give [left, top, right, bottom]."
    match step:
        case m.Expect(absent=True, text=None, param=None):
            yield "absent", "`absent` applies to `text` alone.", "Give `text`, or remove it."
        case m.Click(checked=bool()) if step.double or step.button != "left":
            yield "checked", "`checked` excludes `double` and `button`.", "Remove one."
        case m.Scroll(element=None, dy=0, dx=0):
            yield "do", "It scrolls nowhere.", "Give `element`, or a `dy` or `dx` other than 0."
        case m.ClearCookies():
            for pattern in step.patterns:
                try:
                    re.compile(pattern)
                except (re.error, OverflowError) as error:
                    message = f"A pattern is no regular expression: {error}."
                    yield "patterns", message, "Write '.*' for every cookie."


def is_site(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
