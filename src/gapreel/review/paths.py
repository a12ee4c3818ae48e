"""What a file's path says about its part in a project."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import PurePosixPath

_LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": ".py .pyi",
        "javascript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
        "go": ".go",
        "rust": ".rs",
        "java": ".java .kt .kts .groovy .scala",
        "csharp": ".cs .fs .vb",
        "php": ".php",
        "ruby": ".rb",
    }.items()
    for suffix in suffixes.split()
}
_TEST_NAME = re.compile(
    r"(test[^.]*|.*_test)\.py|.*_test\.(go|exs|dart|c|cc|cpp)|tests?\.rs|.*_tests?\.rs"
    r"|(.*[._-](test|spec)|.*\.(cy|e2e|test-d)|test|test-.*)\.[cm]?[jt]sx?"
    r"|(.*_(spec|test)|test_.*)\.rb|.*\.(bats|feature|phpt)"
    r"|(Test[A-Z].*|.*(Tests?|TestCase|[a-z]IT))\.(java|kt|groovy|scala|cs|fs|vb|php)"
)
_TEST_FOLDER = re.compile(
    r"(?i:tests?|specs?|e2e|cypress|testdata|__(tests|mocks|snapshots|fixtures)__"
    r"|.*[._-]tests?|tests?[_-](data|files|fixtures))|[\w.]*[a-z]Tests?"
)
# Text in these folders is read by a program, whatever the file is called.
_DATA_FOLDER = re.compile(
    r"_*(fixtures?|snapshots?|goldens?|templates?|test[_-]?data|expected|cassettes|prompts?)_*"
)
_SOURCE_FOLDER = re.compile(r"src|lib|app|pkg|internal|resources|assets|static|public|data|content")
_DOCS_FOLDER = re.compile(r"docs?|documentation|notes|man|manual|changelog\.d|changes|news")
_PROSE_NAME = re.compile(
    r"(readme|change_?log|changes|history|news|release[_-]?notes|licen[cs]e|unlicense|copying"
    r"|copyright|notice|authors|contributors|contributing|maintainers|credits|thanks|todo|notes?"
    r"|code_of_conduct|claude|agents)([._-][\w.-]*)?"
)
_MARKUP = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".rdoc", ".org", ".textile")
_LIST_FOR_A_TOOL = re.compile(r"requirements|constraints|cmakelists")


@lru_cache(maxsize=256)
def pure(path: str) -> PurePosixPath:
    return PurePosixPath(re.sub(r"^[A-Za-z]:(?=/)", "", path.replace("\\", "/")))


def language(path: str) -> str | None:
    """Languages whose tests look alike count as one, such as Java and Kotlin."""
    return _LANGUAGES.get(pure(path).suffix.lower())


@lru_cache(maxsize=4096)
def is_prose(path: str) -> bool:
    """A change to it alone outdates no check."""
    name, suffix = pure(path).name.lower(), pure(path).suffix.lower()
    folders = [folder.lower() for folder in _folders(path)]
    if any(map(_DATA_FOLDER.fullmatch, folders)) or re.search(r"\.(snap|golden|tmpl)\b", name):
        return False
    is_text = suffix in (*_MARKUP, ".txt")
    is_licence = re.fullmatch(r"(LICEN[CS]E|COPYING)[.-][A-Z\d.-]+", pure(path).name)
    # `bin/notes` is a program, and `data/history.txt` is data.
    is_plain = pure(path).stem.isupper() or (is_text and not _is_beside_code(path))
    if is_licence or (_PROSE_NAME.fullmatch(name) and (is_text or not suffix) and is_plain):
        return True
    if not is_text or (suffix == ".txt" and _LIST_FOR_A_TOOL.search("/".join([*folders, name]))):
        return False
    if any(map(_DOCS_FOLDER.fullmatch, folders)):
        return not any(folder in ("test", "tests", "__tests__") for folder in folders)
    return suffix != ".txt" and not _is_beside_code(path)


def is_test(path: str) -> bool:
    """It holds tests, or something that only they use."""
    is_support = pure(path).name == "conftest.py"
    return is_support or has_test_name(path) or any(map(_TEST_FOLDER.fullmatch, _folders(path)))


def has_test_name(path: str) -> bool:
    return bool(_TEST_NAME.fullmatch(pure(path).name))


def is_collected(path: str) -> bool:
    """A runner with its usual settings would look for tests in it."""
    folders, name = _folders(path), pure(path).name
    if any(_DATA_FOLDER.fullmatch(each) for each in folders[-1:]) and not has_test_name(path):
        return False
    match language(path):
        case "javascript":
            return has_test_name(path) or "__tests__" in folders or "test" in folders
        case "rust":
            return has_test_name(path) or folders[-1:] == ("tests",)
        case "go" if name.startswith(("_", ".")) or "testdata" in folders:
            return False
    return has_test_name(path)


def _is_beside_code(path: str) -> bool:
    folders = _folders(path)
    if pure(path).is_absolute():
        folders = folders[-2:]
        # Projects are often kept in `/app` or `~/src/name`.
        return is_test(path) or (len(pure(path).parts) > 4 and folders[-1] in ("src", "lib"))
    return is_test(path) or any(map(_SOURCE_FOLDER.fullmatch, folders))


def _folders(path: str) -> tuple[str, ...]:
    """Of an absolute path only the nearest, since the others are probably above the project."""
    folders = pure(path).parts[:-1]
    if not pure(path).is_absolute() or "/src/test/" in str(pure(path)):
        return folders
    return folders[1:][-3:]
