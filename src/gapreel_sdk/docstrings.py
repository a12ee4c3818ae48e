"""A field's docstring as its description in a JSON schema, read only when a schema is asked for.

Pydantic's `use_attribute_docstrings` reads each class's source as the class is made, which every
program that imports a model would pay for.
"""

from __future__ import annotations

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import GetJsonSchemaHandler


class Documented:
    __slots__ = ()

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler, /) -> Any:
        schema = handler(core)
        for name, field in handler.resolve_ref_schema(schema)["properties"].items():
            owner = next((c for c in cls.__mro__ if name in inspect.get_annotations(c)), cls)
            if text := _docstrings(owner.__module__).get((owner.__name__, name)):
                field.setdefault("description", text)
        return schema


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By the names of the class and the field."""
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except (OSError, TypeError):  # A frozen program has no source, nor has the interactive prompt.
        return {}
    found = {}
    for owner in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        for pair in pairwise(owner.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[owner.name, name] = inspect.cleandoc(text)
    return found
