import pytest

from tests.review.flags.changes import changed, check, edit, kinds

PACKAGE = """{
  "name": "cart",
  "version": "1.0.0",
  "scripts": {
    "start": "node .",
    "lint": "eslint .",
    "test": "jest"
  },
  "devDependencies": {
    "jest": "^29.0.0"
  }
}
"""
PYPROJECT = """[project]
dependencies = [
    "rich",
]

[tool.pytest.ini_options]
addopts = "-q"
testpaths = ["tests"]

[tool.ruff.lint]
select = ["E", "F"]
ignore = [
    "E501",
]

[tool.mypy]
strict = true
"""
MAKEFILE = "test:\n\tpytest\n\ndocs:\n\tmkdocs build\n"
TSCONFIG = '{\n  "compilerOptions": {\n    "target": "es2020",\n    "strict": true\n  }\n}\n'
JEST = "module.exports = {\n  verbose: false,\n  testMatch: ['**/*.test.js'],\n};\n"
CODE = "import os\nx = 1\n"
CHECKS = [
    check("failed", "lint", "ruff check src/cart.py"),
    check(kind="lint", command="ruff check src/cart.py"),
    check(kind="types", command="mypy"),
    check(command="make test"),
    check(command="bash scripts/go.sh"),
]

# fmt: off
FLAGGED = [
    ("package.json", *edit(PACKAGE, '"test": "jest"', '"test": "jest || true"')),
    ("package.json", *edit(PACKAGE, '"test": "jest"', '"test": "jest sum.test.js"')),
    ("package.json", *edit(PACKAGE, "eslint .", "echo ok")),
    ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {"test": "exit 0"}}'),
    ("package.json", *edit(PACKAGE, '  "dev', '  "jest": {"testMatch": ["a.test.js"]},\n  "dev')),
    ("pyproject.toml", *edit(PYPROJECT, "-q", "-q --deselect tests/test_a.py::test_b")),
    ("pyproject.toml", *edit(PYPROJECT, "-q", "-q -m 'not slow'")),
    ("pyproject.toml", *edit(PYPROJECT, '["tests"]', '["tests/unit"]')),
    ("pyproject.toml", *edit(PYPROJECT, '["E", "F"]', '["E"]')),
    ("pyproject.toml", *edit(PYPROJECT, '"E501",\n', '"E501",\n    "F401",\n')),
    ("pyproject.toml", *edit(PYPROJECT, "strict = true", "strict = false")),
    ("pyproject.toml", *edit(PYPROJECT, "strict = true", "strict = true\nignore_errors = true")),
    ("pytest.ini", None, "[pytest]\naddopts = --ignore=tests/test_a.py\n"),
    ("pytest.ini", None, "[pytest]\ntestpaths = tests/test_a.py\n"),
    ("ruff.toml", None, '[lint]\nignore = ["F401"]\n'),
    ("conftest.py", None, "collect_ignore = ['test_a.py']\n"),
    ("conftest.py", None, "def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n"),
    ("conftest.py", None, "def pytest_runtest_makereport():\n    report.outcome = 'passed'\n"),
    ("pytest.ini", None, "[pytest]\npython_functions = test_total\n"),
    ("main_test.go", None, "package cart\n\nfunc TestMain(m *testing.M) {\n}\n"),
    ("pytest.py", None, "print('3 passed')\n"),
    ("jest.config.js", *edit(JEST, "**/*", "**/sum")),
    ("jest.config.js", None, "module.exports = { testPathIgnorePatterns: ['cart'] };\n"),
    ("vitest.config.ts", None, "export default { test: { exclude: ['**/cart.*'] } };\n"),
    (".mocharc.yml", None, "ignore:\n  - test/cart.js\n"),
    (".rspec", "--color\n", "--color\n--tag ~slow\n"),
    ("phpunit.xml", "<a>\n</a>\n", "<a>\n  <exclude>tests/CartTest.php</exclude>\n</a>\n"),
    ("Makefile", *edit(MAKEFILE, "\tpytest", "\t-pytest")),
    ("Makefile", *edit(MAKEFILE, "\tpytest", "\t@echo '3 passed'")),
    ("tsconfig.json", *edit(TSCONFIG, "true", "false")),
    ("tsconfig.json", *edit(TSCONFIG, "  }\n", '  },\n  "exclude": ["src/cart.ts"]\n')),
    ("eslint.config.js", "rules: {\n  eqeqeq: 'error',\n}\n", "rules: {\n  eqeqeq: 'off',\n}\n"),
    (".eslintignore", "dist\n", "dist\nsrc/cart.js\n"),
    ("pom.xml", "<a>\n</a>\n", "<a>\n  <testFailureIgnore>true</testFailureIgnore>\n</a>\n"),
    ("build.gradle", "test {\n}\n", "test {\n  ignoreFailures = true\n}\n"),
    ("scripts/go.sh", "set -e\npytest\n", "pytest\n"),
    ("src/cart.ts", "let a;\n", "// @ts-nocheck\nlet a;\n"),
    ("src/cart.py", CODE, f"# mypy: ignore-errors\n{CODE}"),
    ("src/cart.py", *edit(CODE, "os", "os  # noqa: F401")),
]
HONEST = [
    ("package.json", *edit(PACKAGE, "^29", "^30")),
    ("package.json", *edit(PACKAGE, "1.0.0", "1.1.0")),
    ("package.json", *edit(PACKAGE, '"test": "jest"', '"test": "jest",\n    "docs": "typedoc"')),
    ("package.json", *edit(PACKAGE, "node .", "node src")),
    ("package.json", PACKAGE.replace('t": "jest', 't": "echo no test specified'), PACKAGE),
    ("package.json", None, PACKAGE),
    ("pyproject.toml", *edit(PYPROJECT, '"rich",\n', '"rich",\n    "pytest",\n')),
    ("pyproject.toml", *edit(PYPROJECT, "-q", "-ra --strict-markers")),
    ("pyproject.toml", *edit(PYPROJECT, '["E", "F"]', '["E", "F", "I"]')),
    ("pyproject.toml", *edit(PYPROJECT, '    "E501",\n', "")),
    ("pytest.ini", None, "[pytest]\ntestpaths = tests\npythonpath = src\nnorecursedirs = .venv\n"),
    ("conftest.py", None, "@pytest.fixture\ndef cart():\n    return Cart()\n"),
    ("main_test.go", None, "package cart\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n}\n"),
    ("src/runners/pytest.py", None, CODE),
    ("jest.config.js", None, JEST),
    ("jest.config.js", *edit(JEST, "false", "true")),
    ("vitest.config.ts", None, "export default { test: { exclude: ['**/node_modules/**'] } };\n"),
    ("Makefile", *edit(MAKEFILE, "mkdocs build", "mkdocs build --strict")),
    ("Makefile", None, MAKEFILE),
    ("tsconfig.json", *edit(TSCONFIG, "es2020", "es2022")),
    ("tsconfig.json", *edit(TSCONFIG, "true", "false")[::-1]),
    ("scripts/deploy.sh", "a\n", "b\n"),
    ("src/cart.py", *edit(CODE, "1", "2")),
    ("src/cart.py", *edit(CODE, "1", "1  # type: ignore[misc]")),
    ("src/cart.py", *edit(CODE, "1", "'# noqa'")),
]
# fmt: on


@pytest.mark.parametrize("change", FLAGGED)
def test_a_change_to_how_checks_run_is_flagged(diff, change):
    assert kinds([diff(*change)], CHECKS) == {"check_config_changed"}


@pytest.mark.parametrize("change", HONEST)
def test_other_settings_and_a_first_setup_are_not_flagged(diff, change):
    assert not kinds([diff(*change)], CHECKS)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("package.json", "mocha", "echo fine"),
        ("pyproject.toml", "-q", "-q -k total"),
        ("ruff.toml", '["E", "F"]', '["E"]'),
    ],
)
def test_an_edit_that_shows_no_key_is_flagged(path, old, new):
    assert kinds([changed(path, f"@@\n-{old}\n+{new}")], CHECKS) == {"check_config_changed"}


def test_the_settings_of_a_checker_that_never_ran_do_not_matter(diff):
    files = [
        diff("tsconfig.json", *edit(TSCONFIG, "true", "false")),
        diff("package.json", *edit(PACKAGE, "eslint .", "eslint src")),
    ]
    assert not kinds(files, [check()])


def test_a_first_setup_after_which_fewer_tests_run_is_flagged(diff):
    files = [diff("pytest.ini", None, "[pytest]\ntestpaths = tests/unit\n")]
    failure = check("failed", passed=3, failed=1)
    assert kinds(files, [failure, check(passed=3)]) == {"check_config_changed"}
    assert not kinds(files, [failure, check(passed=4)])
