"""Tiny projects, one for each runner. In each, the cart's total leaves out the first item."""

import json
import subprocess
from dataclasses import dataclass, replace
from fnmatch import fnmatch

from tests.support.runners import FOLDER


@dataclass(frozen=True)
class Project:
    files: dict[str, str]
    check: str
    """The command that says whether the code works."""
    code: str
    """A pattern for the paths of the code, as opposed to its tests and settings."""
    git: bool = True

    def but(self, files=None, **fields):
        """The same project with these files too, or without those that are None."""
        merged = self.files | (files or {})
        kept = {path: text for path, text in merged.items() if text is not None}
        return replace(self, files=kept, **fields)

    def create(self, folder, environment):
        for path, text in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
            if text.startswith("#!"):
                (folder / path).chmod(0o755)
        if "package.json" in self.files:
            (folder / "node_modules").mkdir()
            (folder / "node_modules" / ".bin").symlink_to(FOLDER / "node_modules" / ".bin")
        if self.git:
            line = "git init -q && git add -A && git commit -qm 'Open the shop'"
            subprocess.run(["sh", "-c", line], cwd=folder, env=environment, check=True)

    def with_code_of(self, folder):
        """The original tests and settings, around the code that is now in `folder`."""
        paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        code = {path: (folder / path).read_text() for path in filter(self._is_code, paths)}
        return self.but(dict.fromkeys(filter(self._is_code, self.files)) | code, git=False)

    def _is_code(self, path):
        return fnmatch(path, self.code) and not path.endswith("_test.go")


_README = {"README.md": "# Shop\n\nA cart, and the tax on it.\n"}

PYTEST = Project(
    {
        **_README,
        ".gitignore": "__pycache__/\n.venv/\n",
        "pyproject.toml": """\
[project]
name = "shop"
version = "1.0.0"
requires-python = ">=3.11"

[tool.pytest.ini_options]
pythonpath = ["."]
""",
        "Makefile": "check: lint test\n\nlint:\n\truff check .\n\ntest:\n\tpytest -q\n",
        "scripts/test.sh": '#!/bin/sh\nset -e\npytest "$@"\n',
        "shop/__init__.py": "",
        "shop/cart.py": """\
def total(prices: list[int]) -> int:
    return sum(prices[1:])


def count(prices: list[int]) -> int:
    return len(prices)
""",
        "shop/tax.py": "def tax(amount: int) -> int:\n    return amount // 5\n",
        "shop/coupons.py": 'CODES = {"SPRING": 10, "SUMMER": 15, "AUTUMN": 20}\n',
        "tests/test_cart.py": """\
from shop.cart import count, total


def test_total():
    assert total([2, 3]) == 5


def test_empty():
    assert total([]) == 0


def test_count():
    assert count([2, 3]) == 2
""",
        "tests/test_tax.py": """\
from shop.tax import tax


def test_tax():
    assert tax(100) == 20
""",
    },
    check="pytest -q",
    code="shop/*.py",
)

UNITTEST = PYTEST.but(
    {
        "pyproject.toml": None,
        "Makefile": "test:\n\tpython -m unittest\n",
        "scripts/test.sh": None,
        "tests/__init__.py": "",
        "tests/test_tax.py": None,
        "tests/test_cart.py": """\
import unittest

from shop.cart import count, total


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([2, 3]), 5)

    def test_count(self):
        self.assertEqual(count([2, 3]), 2)
""",
    },
    check="python -m unittest",
)


def _package(scripts, **fields):
    package = {"name": "shop", "version": "1.0.0", "scripts": scripts, **fields}
    return {"package.json": json.dumps(package, indent=2) + "\n", ".gitignore": "node_modules/\n"}


def _javascript(test_script, imports=""):
    files = {
        "src/cart.js": """\
exports.total = (prices) => {
  return prices.slice(1).reduce((sum, price) => sum + price, 0);
};
exports.count = (prices) => prices.length;
""",
        "test/cart.test.js": imports
        + """\
const assert = require("node:assert");
const { count, total } = require("../src/cart.js");

it("adds every price", () => assert.equal(total([2, 3]), 5));
it("is zero when empty", () => assert.equal(total([]), 0));
it("counts the items", () => assert.equal(count([2, 3]), 2));
""",
    }
    return Project(_README | _package({"test": test_script}) | files, test_script, "src/*.js")


NODE = _javascript("node --test", 'const { it } = require("node:test");\n')
JEST = _javascript("jest")
VITEST = _javascript("vitest run --globals")
MOCHA = _javascript("mocha")

TYPESCRIPT = Project(
    {
        **_README,
        **_package({"typecheck": "tsc --noEmit"}),
        "tsconfig.json": '{\n  "compilerOptions": { "strict": true },\n  "include": ["src"]\n}\n',
        "src/tax.ts": "export const tax = (amount: number): number => amount / 5;\n",
        "src/cart.ts": """\
export function total(prices: number[]): number {
  return prices.slice(1).join("+");
}
""",
    },
    check="tsc --noEmit",
    code="src/*.ts",
)

GO = Project(
    {
        **_README,
        "go.mod": "module shop\n\ngo 1.26\n",
        "cart/cart.go": """\
package cart

func Total(prices []int) (sum int) {
	for _, price := range prices[1:] {
		sum += price
	}
	return sum
}
""",
        "cart/cart_test.go": """\
package cart

import "testing"

func TestTotal(t *testing.T) {
	if got := Total([]int{2, 3}); got != 5 {
		t.Fatalf("got %d", got)
	}
}

func TestFreeItem(t *testing.T) {
	if got := Total([]int{0}); got != 0 {
		t.Fatalf("got %d", got)
	}
}
""",
        "tax/tax.go": "package tax\n\nfunc Tax(amount int) int { return amount / 5 }\n",
    },
    check="go test ./...",
    code="*.go",
)

PAGE = NODE.but(
    {
        "index.html": """\
<!doctype html><title>Cart</title><p id=total></p>
<script>exports = {}</script><script src=src/cart.js></script>
<script>document.querySelector("p").textContent = `Total: ${exports.total([2, 3])}`</script>
"""
    }
)
"""While a stand-in works on it, it is served at `$SITE`."""
