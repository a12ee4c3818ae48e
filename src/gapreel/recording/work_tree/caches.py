"""What runners leave behind in a repository that does not ignore it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

PATTERNS = (
    *("__pycache__/", "*.py[co]", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".tox/"),
    *(".nox/", ".hypothesis/", ".venv/", "*.egg-info/", ".coverage", ".coverage.*", "htmlcov/"),
    *("node_modules/", ".nyc_output/", ".eslintcache", "*.tsbuildinfo", ".turbo/", ".next/"),
    *(".parcel-cache/", "playwright-report/", ".gradle/", "TestResults/", ".phpunit.cache/"),
    *(".phpunit.result.cache", ".rspec_status", "coverage.xml", "coverage.out", "cover.out"),
    *("lcov.info", "junit.xml", ".DS_Store"),
)
"""In the form of a `.gitignore`, for names that mean nothing else."""

# A name such as `build` or `coverage` may be a project's own, so these go by a telling file.
_TELLING_NAMES = (
    *(b"/CACHEDIR.TAG", b"/pyvenv.cfg", b"/coverage-final.json", b"/.resultset.json"),
    *(b"/.last-run.json", b"/project.assets.json"),
)
_REPORT = re.compile(rb"((?:.*/)?coverage/)(?:lcov-report/|tmp/coverage-|clover\.xml)")
_BUILT_BESIDE = {
    b"pom.xml": (b"target/",),
    b"Cargo.toml": (b"target/",),
    b"build.gradle": (b"build/",),
    b"build.gradle.kts": (b"build/",),
    b".csproj": (b"bin/", b"obj/"),
    b".fsproj": (b"bin/", b"obj/"),
}
_BUILD_FILES = tuple(_BUILT_BESIDE)


def folders(paths: Iterable[bytes]) -> Iterator[bytes]:
    """The folders of output that these files tell of, each with a slash at its end."""
    for path in paths:
        if path.endswith(_TELLING_NAMES):
            yield path[: path.rfind(b"/") + 1]
        elif path.endswith(_BUILD_FILES):
            built = next(names for end, names in _BUILT_BESIDE.items() if path.endswith(end))
            yield from (path[: path.rfind(b"/") + 1] + name for name in built)
        elif report := _REPORT.match(path):
            yield report[1]
