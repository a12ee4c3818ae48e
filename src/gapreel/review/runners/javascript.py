"""The test runners, linters and type checker of JavaScript and TypeScript."""

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_JEST = r"(?P<counts>(?:\d+ [a-z]+, )*)"
_VITEST = r"(?P<counts>\d+ [a-z ]+(?: \| \d+ [a-z ]+)*) \((?P<of>\d{1,9})\)"
_SCRIPT = r"\S+\.[cm]?[jt]sx?"
_TEST_FILE = rf"(?=\S*(?:/|test|spec)){_SCRIPT}"
_NO_DIRECTIVE = r"(?!.* # (?:TODO|SKIP))"
_MS = r" \(\d+\.\d+ms\)"

# fmt: off
RUNNERS = (
    Runner("jest", "test", ("jest", "react-scripts test"), Options(
        plain="-w= --maxWorkers= --env= --testEnvironment= --reporters= --coverageReporters= "
        "--coverageDirectory= --collectCoverageFrom= --coverageThreshold= --outputFile= "
        "--cacheDirectory= --rootDir=",
        places="--testPathPattern= --testPathPatterns=",
        filters="-t= --testNamePattern= -o --onlyChanged -f --onlyFailures --lastCommit -c= "
        "--config= --changedSince= --findRelatedTests --shard= --selectProjects= --projects= "
        "--testMatch= --testRegex= --roots=",
        exclusions="--testPathIgnorePatterns= --modulePathIgnorePatterns= --ignoreProjects=",
        lenient="--testFailureExitCode=",
        rewrites="-u --updateSnapshot",
        no_check="-v --watch --watchAll --listTests --showConfig --init --clearCache "
        "--collectTests",
    ), (
        # A file that fails to load is counted only among the suites.
        Sign("Test Suites: ", rf"Test Suites: {_JEST}(?:\d+ of )?(?P<of>\d{{1,9}}) total",
             "confirms"),
        Sign("Tests:  ", rf"Tests: +{_JEST}\d+ total", "closes", *ANY_CUT),
        Sign("No tests found", r"No tests found(?:, exiting with code \d| related to .*)",
             "nothing"),
        Sign("FAIL ", rf" ?FAIL +(?:\S+ +)?{_SCRIPT}(?: \([\d.]+ m?s\))?", "fails"),
        Sign("● ", r" *● (?!Console$|Validation Warning|Deprecation)(?P<name>.+)", "vague"),
        Sign("Jest: ", r"Jest: .*(?:threshold|[Cc]overage data).*", "fails"),
    )),
    Runner("vitest", "test", ("vitest run", "vitest"), Options(
        plain="--reporter= --outputFile= --environment= --pool= --mode= --maxWorkers= --browser= "
        "--coverage.reporter= --coverage.provider= --coverage.include=",
        places="-r= --root= --dir=",
        filters="-t= --testNamePattern= --changed= --shard= --project= -c= --config=",
        exclusions="--exclude= --dangerouslyIgnoreUnhandledErrors",
        rewrites="-u --update",
        no_check="-v -w --watch --ui --standalone --clearCache watch dev list init bench",
    ), (
        Sign(" RUN  v", r" *RUN  v\d+\.\d+\.\d+\S* .*", "begins"),
        Sign("Test Files  ", rf" *Test Files +{_VITEST}", "confirms"),
        # Unhandled errors and missed coverage are told after the counts.
        Sign("Tests  ", rf" *Tests +{_VITEST}", "closes", "tail"),
        Sign("Tests  no", r" *Tests +no tests", "closes", "nothing"),
        Sign("No test files found", r"No test files found, exiting with code \d", "nothing"),
        Sign("FAIL  ", rf" *FAIL  (?P<name>(?:\S+ +)?{_SCRIPT} > .+)", "fails"),
        Sign("FAIL  ", rf" *FAIL  (?:\S+ +)?(?P<name>{_SCRIPT}) \[ .* \]", "fails"),
        Sign("Errors  ", r" *(?:Type )?Errors  \d+ (?:errors?|failed).*", "fails", "vague"),
        Sign("⎯ Failed |⎯ Unhandled |⎯ Startup ", r"⎯+ (?:Failed|Unhandled|Startup) .*⎯", "fails"),
        Sign("ERROR: Coverage for", r"ERROR: Coverage for .* threshold .*", "fails", "vague"),
        Sign("❯ ", r" *❯ .+ \(\d+ tests? \| \d+ failed.*", "fails"),
    )),
    Runner("node --test", "test", ("node", "tsx"), Options(
        plain="--test-reporter= --test-reporter-destination= --import= -r= --require= --loader= "
        "--experimental-loader= --env-file= -C= --conditions= --test-isolation=",
        filters="--test-name-pattern= --test-only --test-shard= --test-rerun-failures=",
        exclusions="--test-skip-pattern=",
        rewrites="--test-update-snapshots",
        no_check="--watch",
        needs="--test",
    ), (
        Sign("# pass |ℹ pass ", r"[#ℹ] (?P<counts>pass \d+)", "closes", "tail"),
        Sign("# fail |ℹ fail ", r"[#ℹ] (?P<counts>fail \d+)", "confirms", "sums"),
        Sign("# cancelled |ℹ cancelled ", r"[#ℹ] (?P<counts>cancelled [1-9]\d*)", "sums"),
        Sign(" skipped ", r"[#ℹ] (?P<counts>skipped [1-9]\d*)", "sums", "vague"),
        Sign(" todo ", r"[#ℹ] (?P<counts>todo [1-9]\d*)", "sums", "vague"),
        Sign("# Subtest: ", r" *# Subtest: .*"),
        Sign("TAP version", r"TAP version 13", "begins", "vague"),
        Sign("not ok ", rf" *not ok \d+ - {_NO_DIRECTIVE}(?P<name>.+)", "fails", "vague"),
        Sign("✖ ", rf" *✖ (?P<name>.+){_MS}", "fails"),
        Sign(" does not meet ", r"[#ℹ] Error: .* does not meet threshold .*", "fails"),
        # A file that has no tests is counted as one test that passed.
        Sign("ok |✔ ", rf"ok \d+ - {_TEST_FILE}|✔ {_TEST_FILE}{_MS}", "hollow", "vague"),
    )),
)
# fmt: on
