"""Names that a feature's package offers to others, each loaded when it is first asked for.

The command line imports every feature's verbs, and so every `__init__`, which must therefore
load nothing. An `__init__` lists its imports once, under `if TYPE_CHECKING:`, where type checkers
and import-linter see them too.
"""

import sys
from collections.abc import Callable
from importlib import import_module


def on_first_use(package: str) -> Callable[[str], object]:
    """The `__getattr__` for a package."""

    def load(name: str) -> object:
        import ast
        from pathlib import Path

        module = sys.modules[package]
        for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
            if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
                setattr(module, name, getattr(import_module(str(node.module)), name))
                return getattr(module, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
