"""Python's test runners, linters and type checkers."""

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_OUTCOME = r"\d+ (?:subtests )?[a-z]+"
_TIME = r" in \d+\.\d+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?"
_NODE = r"(?P<name>[^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)"
_RUFF = "--config= --target-version= --line-length= --output-format= --cache-dir= --color= "

# fmt: off
RUNNERS = (
    Runner("pytest", "test", ("pytest", "py.test"), Options(
        plain="-n= --numprocesses= --dist= -p= -r= -W= --tb= --maxfail= --rootdir= --basetemp= "
        "--durations= --color= --capture= --import-mode= --junitxml= --junit-xml= --html= --cov= "
        "--cov-report= --cov-config= --cov-fail-under= --timeout= --log-level= --log-cli-level= "
        "--log-file= --show-capture= --asyncio-mode= --ds= --browser= --base-url= --confcutdir=",
        filters="-k= -m= -c= --config-file= -o= --override-ini= --lf --last-failed --sw --stepwise "
        "--testmon --picked --group=",
        exclusions="--deselect= --ignore= --ignore-glob= --sw-skip --stepwise-skip",
        rewrites="--snapshot-update --inline-snapshot= --force-regen",
        no_check="-V --co --collect-only --collectonly --fixtures --fixtures-per-test --markers "
        "--setup-plan --setup-only --cache-show -f --looponfail",
    ), (
        Sign("test session starts", r"=+ test session starts =+", "begins"),
        Sign("no tests ran in", rf"(?:=+ )?no tests ran{_TIME}", "closes", "nothing"),
        Sign(
            "passed|failed| error in| errors in|skipped|deselected| warning in| warnings in",
            r"(?:=+ |(?!.*=))"  # With one bar only, the start of the line was cut off.
            r"(?P<counts>\d+ (?:x?passed|x?failed|errors?|skipped|deselected|warnings?)"
            rf"(?:, {_OUTCOME})*){_TIME}",
            "closes", *ANY_CUT,
        ),
        Sign("FAILED ", rf"FAILED (?=\S+::){_NODE}(?: - .*| …)?", "fails"),
        Sign("ERROR ", rf"ERROR (?=\S+\.py\b){_NODE}(?: - .*| …)?", "fails", "vague"),
        Sign(" FAILED| ERROR", rf"(?=\S+::){_NODE} (?:FAILED|ERROR)(?: +\[ *\d+%\])?", "fails"),
        Sign("] FAILED|] ERROR", rf"\[gw\d+\] \[ *\d+%\] (?:FAILED|ERROR) {_NODE}", "fails"),
        Sign("%]", r"(?:\S+\.py )?[.sxX]*[FE][.sxXFE]* +\[ *\d+%\]", "fails"),
        Sign("= FAILURES =|= ERRORS =", r"=+ (?:FAILURES|ERRORS) =+", "fails"),
        Sign("! Interrupted: ", r"!+ Interrupted: .* !+", "fails"),
        Sign("! Keyboard|! _pytest.", r"!+ (?:KeyboardInterrupt|_pytest\.\S+Exit).* !+", "doubts"),
        Sign("INTERNALERROR>", r"INTERNALERROR> .*", "fails"),
        Sign("while loading conftest", r"ImportError while loading conftest .*", "fails"),
        Sign("ERROR: ", r"ERROR: (?:file or directory )?not found: .*", "fails", "vague"),
        Sign("FAIL Required", r"FAIL Required test coverage of .*", "fails"),
    )),
    Runner("unittest", "test", ("unittest", "manage.py test", "django-admin test", "django test"),
    Options(
        plain="-t= --top-level-directory= --durations= --settings= --pythonpath= --parallel= "
        "--verbosity= --testrunner= --shuffle=",
        places="-s= --start-directory=",
        filters="-k= -p= --pattern= --tag=",
        exclusions="--exclude-tag=",
    ), (
        Sign("Ran ", r"(?P<counts>Ran \d+) tests? in \d+\.\d+s", "begins", "sums"),
        Sign("OK", r"OK(?: \((?P<counts>[a-z =,\d]+=\d+)\))?", "closes", "vague", *ANY_CUT),
        Sign("NO TESTS RAN", r"NO TESTS RAN(?: \((?P<counts>skipped=\d+)\))?", "closes", "nothing"),
        Sign("FAILED (", r"FAILED \((?P<counts>[a-z =,\d]+=\d+)\)", "closes", "fails"),
        Sign("FAIL: |ERROR: ", r"(?:FAIL|ERROR): (?P<name>\w+ \(\w+\.[\w.]+\))(?: [(\[].*)?",
             "fails"),
        Sign("... FAIL|... ERROR", r"(?P<name>\w+ \([\w.]+\)) \.\.\. (?:FAIL|ERROR)", "fails"),
    ), prepare=lambda words: [word for word in words if word != "discover"]),
    Runner("ruff", "lint", ("ruff check",), Options(
        plain=_RUFF + "--extend-select= --fixable= --unfixable= -o= --output-file=",
        filters="--select= --config= --isolated --stdin-filename=",
        exclusions="--ignore= --extend-ignore= --exclude= --extend-exclude= --per-file-ignores= "
        "--extend-per-file-ignores=",
        lenient="-e --exit-zero",
        rewrites="--fix",
        no_check="-w --watch --show-files --show-settings --add-noqa --fix-only --diff",
    ), (
        Sign("All checks passed!", r"All checks passed!", "closes", *ANY_CUT),
        Sign(" remaining).", r"Found \d+ errors? \(\d+ fixed, 0 remaining\)\.", "closes", *ANY_CUT),
        Sign(" remaining).", r"Found \d+ errors? \(\d+ fixed, \d+ remaining\)\.", "fails"),
        Sign("Found ", r"(?P<counts>Found [1-9]\d*) errors?\.", "closes", "common"),
        Sign(" fixable with ", r"\[\*\] \d+ fixable with .*", "fails"),
        Sign("No fixes available", r"No fixes available \(\d+ hidden fix.*", "fails"),
        Sign("No Python files", r"warning: No Python files found under .*", "nothing", "vague"),
        Sign("ruff failed", r"ruff failed", "fails"),
        Sign(".py:|.pyi:", r"(?P<name>\S+:\d+:\d+: (?:[A-Z]+\d{3,4}|invalid-syntax:) .*)", "vague"),
        Sign(" [*] ", r"(?P<name>[A-Z]{1,5}\d{3,4} \[\*\] .*)", "fails"),
        Sign("0 |1 |2 |3 |4 |5 |6 |7 |8 |9 |invalid-syntax",
             r"(?P<name>(?:[A-Z]{1,5}\d{3,4}|invalid-syntax:) [A-Z`].*)", "vague"),
    ), rivals=("tsc", "biome")),
    Runner("ruff format", "lint", ("ruff format",), Options(
        plain=_RUFF, exclusions="--exclude= --extend-exclude=", needs="--check --diff",
    ), (
        Sign("be reformatted", r"\d+ files? would be reformatted(?:, .*formatted)?", "fails"),
        Sign("Would reformat: ", r"Would reformat: (?P<name>.+)", "fails"),
        Sign("unformatted: ", r"unformatted: File would be reformatted", "fails"),
        # A file that cannot be parsed is left out of the count, so this survives no cut.
        Sign(" already formatted", r"\d+ files? already formatted", "closes"),
        Sign("invalid-syntax: |error: Failed to ", r"(?:invalid-syntax:|error: Failed to) .*",
             "fails", "vague"),
    )),
    Runner("mypy", "types", ("mypy", "dmypy run", "dmypy check"), Options(
        plain="--python-version= --python-executable= --platform= --cache-dir= --junit-xml= "
        "--enable-error-code= -n= --num-workers= -O= --output=",
        places="-p= --package= -m= --module=",
        filters="--config-file= --follow-imports= -c= --command= --ignore-missing-imports",
        exclusions="--exclude= --disable-error-code=",
        no_check="-V",
    ), (
        Sign("Success: no issues", r"Success: no issues found in \d+ source files?", "closes",
             *ANY_CUT),
        Sign("Found ", r"(?P<counts>Found \d+) errors? in \d+ files? \((?:checked|errors) .*\)",
             "closes"),
        Sign(": error: ", r"(?P<name>\S+\.pyi?(?::\d+){0,4}: error: .*)", "fails"),
    )),
    Runner("pyright", "types", ("pyright", "basedpyright"), Options(
        plain="--pythonversion= --pythonpath= --pythonplatform= -v= --venvpath= --level=",
        places="-p= --project=", no_check="-w --watch --createstub",
    )),
    Runner("ty", "types", ("ty check",), Options(
        plain="--python= --python-version= --output-format=", exclusions="--exclude= --ignore=",
        lenient="--exit-zero", no_check="-W --watch",
    )),
    Runner("flake8", "lint", ("flake8",), Options(
        plain="--format= --max-line-length=", filters="--select= --config=", lenient="--exit-zero",
        exclusions="--ignore= --extend-ignore= --exclude= --extend-exclude= --per-file-ignores=",
    )),
    Runner("pylint", "lint", ("pylint",), Options(
        plain="-f= --output-format=", filters="--rcfile= -E --errors-only -e= --enable=",
        exclusions="-d= --disable= --ignore= --ignore-paths=", lenient="--exit-zero",
    )),
    Runner("black", "lint", ("black",), Options(
        plain="-t= --target-version= --config=", exclusions="--exclude= --extend-exclude=",
        needs="--check",
    )),
    Runner("isort", "lint", ("isort",), Options(
        plain="--profile=", exclusions="-s= --skip=", needs="-c --check --check-only",
    )),
)
# fmt: on
