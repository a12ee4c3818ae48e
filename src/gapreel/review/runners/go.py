"""The Go tool and Go's linters."""

from __future__ import annotations

import re
from itertools import takewhile

from gapreel.review.runners.runner import Options, Runner, Sign

_BUILD = "-C= -o= -p= -tags= -mod= -ldflags= -gcflags= -coverprofile= -covermode= -coverpkg= "
_RUNS_NONE = re.compile(r"-run[ =]\^?\$(?: |$)")
_OK = r"ok +\t?\S+\s+(?:\d+\.\d+s|\(cached\))(?:\s+coverage: .*?)?"
_EVENT = r'\{"Time":"[^"]+","Action":"'
_OF_TEST = r'","Package":"[^"]+","Test":"'
_OF_PACKAGE = r'","Package":"[^"]+"(?:,"Elapsed".*|\})'
_TIME = r" \(\d+\.\d+s\)"


def _flags(words: list[str]) -> list[str]:
    """A flag may have one dash or two. Those after `-args` are the test program's."""
    return [re.sub(r"^--?(?:test\.)?", "-", word) for word in takewhile("-args".__ne__, words)]


def _test_flags(words: list[str]) -> list[str] | None:
    flags = _flags(words)
    names_more = any((word.strip("./") and "/" in word) or "..." in word for word in flags)
    # With no package, or with `.`, it tests one package and not the project.
    return None if _RUNS_NONE.search(" ".join(flags)) else flags + ["-here"] * (not names_more)


# fmt: off
RUNNERS = (
    Runner("go test", "test", ("go test",), Options(
        plain=_BUILD + "-timeout= -count= -cpu= -parallel= -shuffle= -vet= -exec= -bench= "
        "-benchtime= -fuzztime= -cpuprofile= -memprofile=",
        filters="-run= -short -fuzz= -here", exclusions="-skip=", rewrites="-update",
        no_check="-c -n -list=", joins_letters=False,
    ), (
        # A run of several packages ends with a bare FAIL if any of them failed.
        Sign("[no tests to run]", _OK + r" \[no tests to run\]", "closes", "nothing", "tail"),
        Sign("[no test files]", r"\? +\t?\S+\s+\[no test files\]", "closes", "nothing", "tail"),
        Sign("ok  ", _OK, "closes", "works", "tail"),
        Sign("FAIL\t|FAIL  ", r"FAIL\s+\S+\s+(?:\d+\.\d+s|\[\w+ failed\])", "closes", "fails"),
        Sign("FAIL", r"FAIL", "fails", "vague"),
        Sign("=== RUN ", r"=== RUN +\S+", "continues"),
        Sign("--- FAIL: ", rf" *--- FAIL: (?P<name>\S+){_TIME}", "failed"),
        Sign("--- PASS: ", rf" *--- PASS: \S+{_TIME}", "passed"),
        Sign("--- SKIP: ", rf" *--- SKIP: \S+{_TIME}", "skipped"),
        Sign('"Action":"start"', f"{_EVENT}start{_OF_PACKAGE}", "begins"),
        Sign('"Action":"fail"', f'{_EVENT}fail{_OF_TEST}(?P<name>.+)","Elapsed".*', "failed"),
        Sign('"Action":"pass"', f"{_EVENT}pass{_OF_TEST}.*", "passed"),
        Sign('"Action":"skip"', f"{_EVENT}skip{_OF_TEST}.*", "skipped"),
        Sign('"Action":"fail"', f'{_EVENT}fail","Package":"(?P<name>[^"]+)".*FailedBuild.*',
             "fails"),
        Sign('"Action":"fail"', f"{_EVENT}fail.*", "fails"),
        Sign('"Action":"pass"|"Action":"skip"', f"{_EVENT}(?:pass|skip){_OF_PACKAGE}", "ends"),
    ), closes_often=True, prepare=_test_flags),
    Runner("go vet", "lint", ("go vet",), Options(
        plain=_BUILD + "-vettool=", lenient="-json", no_check="-n", joins_letters=False,
    ), prepare=_flags),
    Runner("go build", "build", ("go build", "go test"), Options(
        plain=_BUILD + "-run= -bench= -benchtime= -timeout=", no_check="-n -list=",
        joins_letters=False,
    ), prepare=_flags),
    Runner("golangci-lint", "lint", ("golangci-lint run",), Options(
        plain="--timeout= -E= --enable= --build-tags=",
        filters="-c= --config= -n --new --new-from-rev= --enable-only=",
        exclusions="-D= --disable=", lenient="--issues-exit-code=", rewrites="--fix",
    )),
    Runner("staticcheck", "lint", ("staticcheck",), Options(
        plain="-tags= -f=", filters="-checks=", no_check="-version -explain=", joins_letters=False,
    )),
)
# fmt: on
