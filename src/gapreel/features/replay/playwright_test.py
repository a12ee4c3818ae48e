"""A spec as a pytest file for pytest-playwright.

The spec's text reaches the file only through `_literal` and `_comment`, so it never becomes code.
"""

from __future__ import annotations

import ast
import re
import textwrap
from itertools import takewhile
from pathlib import Path

from gapreel.features.replay.spec import model as m
from gapreel_sdk.errors import GapreelError

_WIDTH = 96
_PARTS = Path(__file__).with_name("playwright_parts.py")
_HEADING = '''"""Made by `gapreel transpile`. Run it with pytest and pytest-playwright.

Parameters come from GAPREEL_PARAM_<NAME>, and --base-url points it at another server.
"""'''
_WATCHERS = {"tabs": "Tabs", "network": "Network", "dialogs": "Dialogs"}
_FOLLOWING = (m.Expect, m.ExpectRequest, m.Dialog)
# Playwright waits for elements, but not for the requests that these set off.
_STIRRING = (m.Click, m.Press, m.Select, m.Upload, m.Evaluate, m.Dialog)


def playwright_test(spec: m.Spec) -> str:
    test = _Test(spec).source()
    imports, parts = _parts_for(test)
    return "\n\n\n".join([f"{_HEADING}\n\n{imports}", test, *parts]) + "\n"


class _Test:
    def __init__(self, spec: m.Spec) -> None:
        self._spec = spec
        self._visited = ["page"]
        """The variables that hold tabs. The current one is the last."""

    def source(self) -> str:
        spec, lines = self._spec, [""]
        for index, step in enumerate(spec.steps):
            later = spec.steps[index + 1 :]
            notes = _comment(f"{index + 1}. {step.intent}") if step.intent else []
            notes += _comment(f"REVIEW: {step.review}") if step.review else []
            lines += ["", *notes] if notes and index else notes
            if not index or not isinstance(step, _FOLLOWING):
                caused = (step, *takewhile(lambda each: isinstance(each, _FOLLOWING), later))
                lines += [_preparation(each) for each in caused if isinstance(each, m.Dialog)]
            lines += self._enter(step, index)
            lines += self._act(step, index + 1)
            if isinstance(step, _STIRRING) and not (later and isinstance(later[0], m.Dialog)):
                lines.append("network.settle()")
        steps = "\n".join(lines)
        used = _names(steps)
        name = "_".join(re.findall(r"[a-z0-9]+", (spec.name or "").lower()))[:60] or "flow"
        fixtures = "page: Page" + ", base_url: str | None" * ("site" in used)
        body = "\n".join([*self._opening(used), steps]).strip("\n")
        return f"def test_{name}({fixtures}) -> None:\n{textwrap.indent(body, '    ')}"

    def _opening(self, used: set[str]) -> list[str]:
        spec, lines = self._spec, []
        if "site" in used and spec.base_url:
            lines.append(f'site = (base_url or {_literal(spec.base_url)}).rstrip("/")')
        elif "site" in used:
            lines += ['assert base_url, "Give --base-url."', 'site = base_url.rstrip("/")']
        if "params" in used:
            lines.append("params = {")
            for name, each in spec.params.items():
                value = _call("param", _literal(name), default=each.default)
                about = _comment(f"{name}: {each.about}") if each.about else []
                entry = "\n".join([*about, f"{_literal(name)}: {value},"])
                lines.append(textwrap.indent(entry, "    "))
            lines.append("}")
        if spec.viewport:
            width, height = spec.viewport
            lines.append(f'page.set_viewport_size({{"width": {width}, "height": {height}}})')
        return lines + [f"{name} = {of}(page)" for name, of in _WATCHERS.items() if name in used]

    def _enter(self, step: m.Step, index: int) -> list[str]:
        """A step that names no tab stays in that of the step before it."""
        if isinstance(step, m.NewTab) and index:
            # Its number depends on the popups before it, which only the browser knows.
            self._visited.append(name := f"opened{index + 1}")
            return [f"{name} = page.context.new_page()"]
        if not step.tab or isinstance(step, m.Dialog | m.ExpectRequest):
            return []
        name = "page" if step.tab == 1 else f"tab{step.tab}"
        is_new = name not in self._visited
        self._visited = [*(each for each in self._visited if each != name), name]
        return [f"{name} = {_call('tabs.number', step.tab, timeout=step.timeout_ms)}"] * is_new

    def _act(self, step: m.Step, number: int) -> list[str]:
        tab, timeout = self._visited[-1], step.timeout_ms
        element: m.Element | None = getattr(step, "element", None)
        target = _locator(tab, element, number) if element else tab

        def on_target(method: str, *given: object, **options: object) -> list[str]:
            return [_call(f"{target}.{method}", *given, **options, timeout=timeout)]

        match step:
            case m.Navigate(url=str(url)) | m.NewTab(url=str(url)):
                return on_target("goto", "site + " * url.startswith("/") + _literal(url))
            case m.Navigate(param=str(name)) | m.NewTab(param=str(name)):
                url, recorded = _given(name, None), self._spec.base_url
                moved = _call("on_site", "site", url, recorded=recorded)
                return on_target("goto", moved if recorded else url)
            case m.Navigate():
                return on_target("reload" if step.go == "reload" else f"go_{step.go}")
            case m.NewTab():
                return []
            case m.CloseTab():
                self._visited = self._visited[:-1] or ["page"]
                return [f"{tab}.close()"]
            case m.Click(
                element=m.Element(tag="input", role=None | "checkbox" | "radio" | "switch"),
                button="left",
                double=False,
            ):
                return [_call("toggle", target, checked=step.checked, timeout=timeout)]
            case m.Click(checked=bool(checked)):
                return on_target("check" if checked else "uncheck")
            case m.Click():
                button = None if step.button == "left" else step.button
                return on_target("dblclick" if step.double else "click", button=button)
            case m.Fill():
                return on_target("fill", _given(step.param, step.value or ""))
            case m.Select():
                return on_target("select_option", _given(step.param, step.values or []))
            case m.Press(element=None):
                return [_call(f"{tab}.keyboard.press", _given(step.param, step.key))]
            case m.Press():
                return on_target("press", _given(step.param, step.key))
            case m.Hover():
                return on_target("hover")
            case m.Scroll(dx=0, dy=0, element=m.Element()):
                return on_target("scroll_into_view_if_needed")
            case m.Scroll():
                return [_call("scroll", target, dx=step.dx, dy=step.dy)]
            case m.Upload():
                return [_call("upload", target, *map(_literal, step.paths))]
            case m.Dialog():
                return [_call("dialogs.expect", timeout=timeout)]
            case m.Evaluate():
                return [_call(f"{tab}.evaluate", _given(step.param, step.expression))]
            case m.ClearCookies():
                return [_call("clear_cookies", tab, *map(_literal, step.patterns))]
            case m.Expect():
                url_check = _call("expect_url", tab, _literal(step.url_pattern), timeout=timeout)
                text, absent = _given(step.param, step.text), step.absent or None
                text_check = _call("expect_text", tab, text, absent=absent, timeout=timeout)
                has_text = bool(step.text or step.param)
                return [url_check] * bool(step.url_pattern) + [text_check] * has_text
            case m.ExpectRequest():
                terms = {"method": step.method and step.method.upper(), "status": step.status}
                pattern, absent = _literal(step.url_pattern), step.absent or None
                return [_call("network.expect", pattern, **terms, absent=absent, timeout=timeout)]
        raise AssertionError(step.do)


def _preparation(step: m.Dialog) -> str:
    given = [_literal(step.message)] * bool(step.message) + ["accept=False"] * (not step.accept)
    if step.param or step.text is not None:
        given.append(f"text={_given(step.param, step.text)}")
    return _call("dialogs.prepare", *given)


def _locator(tab: str, element: m.Element, number: int) -> str:
    """A role and a name outlast a redesign, so they come first where they suffice."""
    within = tab + "".join(f".frame_locator({_literal(css)})" for css in element.frames)
    by_selector = element.selector and f"{within}.locator({_literal(element.selector)})"
    name = _literal(element.text)
    if element.role:
        named = f", name={name}, exact=True" if element.text else ""
        by_role = f"{within}.get_by_role({_literal(element.role)}{named})"
        if by_selector and (element.nth is not None or not element.text):
            return f"{by_selector}.and_({by_role})"
        found = by_role
    elif by_selector:
        return by_selector
    elif element.text:
        found = f"{within}.get_by_text({name}, exact=True)"
    else:
        raise GapreelError(
            "invalid_request",
            f"Step {number} knows its element only by its place, which Playwright cannot check.",
            "Give it a selector, or a role and a text.",
        )
    return found if element.nth is None else f"{found}.nth({element.nth})"


def _given(param: str | None, value: object) -> str:
    return f"params[{_literal(param)}]" if param else _literal(value)


def _call(function: str, *code: object, **values: object) -> str:
    """Values that are None are left out."""
    named = (f"{name}={_literal(value)}" for name, value in values.items() if value is not None)
    arguments = ", ".join([*map(str, code), *named])
    fits = len(function) + len(arguments) + 2 <= _WIDTH or not arguments
    return f"{function}({arguments})" if fits else f"{function}(\n    {arguments}\n)"


def _literal(value: object) -> str:
    """`repr` escapes whatever cannot be printed: line breaks, and overrides of direction too."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str) and '"' not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def _comment(text: str) -> list[str]:
    plain = "".join(each if each.isprintable() else " " for each in text)
    return textwrap.wrap(plain, _WIDTH, initial_indent="# ", subsequent_indent="#    ")


def _names(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def _parts_for(test: str) -> tuple[str, list[str]]:
    """The imports and the definitions that a test needs, and no others."""
    source = _PARTS.read_text(encoding="utf-8")
    nodes = ast.parse(source).body
    defined = {
        node.name: "".join(f"@{ast.get_source_segment(source, at)}\n" for at in node.decorator_list)
        + str(ast.get_source_segment(source, node))
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    used, copied = _names(test) | {"browser_type_launch_args"}, set[str]()
    while lacking := (used & defined.keys()) - copied:
        copied |= lacking
        used = used.union(*(_names(defined[name]) for name in lacking))
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [each for each in node.names if each.name in used]
            imports += [ast.unparse(node)] if node.names else []
    imports.insert(imports.index("import pytest"), "")
    return "\n".join(imports).lstrip(), [text for name, text in defined.items() if name in copied]
