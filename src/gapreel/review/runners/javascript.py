"""The test runners, linters and type checker of JavaScript and TypeScript."""

import re

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_JEST = r"(?P<counts>(?:\d+ [a-z]+, )*)"
_VITEST = r"(?P<counts>\d+ [a-z ]+(?: \| \d+ [a-z ]+)*) \((?P<of>\d{1,9})\)"
_SCRIPT = r"\S+\.[cm]?[jt]sx?"
_NO_DIRECTIVE = r"(?!.* # (?:TODO|SKIP))"
_PLAYWRIGHT_TEST = rf"(?:\[[^]]+\] › )?{_SCRIPT}:\d+:\d+ › .+"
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
        Sign("ok |✔ ", rf"ok \d+ - {_SCRIPT}|✔ {_SCRIPT}{_MS}", "hollow", "vague"),
    ), prepare=lambda words: words if words and words[0].startswith("-") else None),
    Runner("mocha", "test", ("mocha", "_mocha"), Options(
        plain="-R= --reporter= -O= --reporter-option= -r= --require= -t= --timeout= -u= --ui= "
        "--extension= --file= --import= --loader= -n= --node-option=",
        places="--spec=",
        filters="-g= --grep= -f= --fgrep= --config=",
        exclusions="-i --invert --ignore= --exclude=",
        lenient="--pass-on-failing-test-suite",
        no_check="-V -w --watch --dry-run --list-reporters --list-interfaces init",
    ), (
        Sign(" passing (", r" *(?P<counts>\d+ passing) \(\d+(?:ms|s|m|h)\)", "closes", "tail"),
        Sign(" failing", r"  (?P<counts>\d+ failing)", "sums"),
        Sign(" failing", r" *(?P<counts>\d+ failing)", "sums", "vague"),
        Sign(" pending", r" *(?P<counts>\d+ pending)", "sums", "vague"),
        Sign("Exception during run", r" *(?:✖ ERROR: )?Exception during run: .*", "fails"),
        Sign("No test files found", r"Error: No test files found(?:: .*)?", "nothing"),
        Sign("ERROR: Coverage for", r"ERROR: Coverage for .* threshold .*", "fails", "vague"),
        Sign(") ", r" {4,}\d+\) (?P<name>.+)", "vague"),
    )),
    Runner("playwright", "test", ("playwright test",), Options(
        plain="--reporter= -j= --workers= --output= --trace= --browser= --tsconfig=",
        filters="-g= --grep= --project= --shard= --last-failed --only-changed= -c= --config= "
        "--test-list=",
        exclusions="-G= --grep-invert= --test-list-invert= --ignore-snapshots",
        rewrites="-u --update-snapshots",
        no_check="--list --ui --debug",
    ), (
        # Failures are counted above passes, so a tail must reach a line from before the summary.
        Sign(" worker", r"Running \d+ tests? using \d+ worker.*", "begins", "tail"),
        Sign(" › ", rf" *(?:✓ +\d+|\[\d+/\d+\]) {_PLAYWRIGHT_TEST}", "tail"),
        Sign(" passed (", r" *(?P<counts>\d+ passed) \([\d.]+(?:ms|s|m|h)\)", "closes"),
        Sign(" did not run", r" *(?P<counts>\d+ did not run)", "sums", "doubts", "vague"),
        *(Sign(word, rf" *(?P<counts>\d+{word})", "sums", "vague")
          for word in (" failed", " interrupted", " flaky", " skipped")),
        Sign("a part of any test", r" *\d+ errors? (?:was|were) not a part of any .*", "fails"),
        Sign("Timed out waiting", r"Timed out waiting .* to run", "fails"),
        Sign("Error: No tests found", r"Error: No tests found\.?", "nothing"),
        Sign(" › ", rf"(?:  \d+\) |    )(?P<name>{_PLAYWRIGHT_TEST}?)(?: ─+)?"),
    )),
    Runner("bun test", "test", ("bun test",), Options(
        plain="--preload= --reporter= --reporter-outfile=",
        filters="-t= --test-name-pattern= --only", rewrites="-u --update-snapshots",
        no_check="--watch",
    )),
    Runner("deno test", "test", ("deno test",), Options(
        plain="--reporter=", filters="--filter= -c= --config=", exclusions="--ignore=",
        no_check="--watch --no-run",
    )),
    Runner("eslint", "lint", ("eslint",), Options(
        plain="-f= --format= -o= --output-file= --ext= --cache-location= --max-warnings= --parser=",
        filters="-c= --config= --no-eslintrc --no-config-lookup --stdin-filename=",
        exclusions="--ignore-pattern= --ignore-path= --rule=",
        rewrites="--fix --suppress-all --suppress-rule=",
        no_check="-v --init --print-config= --env-info --inspect-config --fix-dry-run",
    ), (
        Sign(" problem", r"✖ \d+ problems? \((?P<counts>\d+ errors?), \d+ warnings?\)", "closes",
             "tail"),
        Sign("ESLint found too many", r"ESLint found too many warnings .*", "fails"),
        Sign("Oops! Something went wrong!", r"Oops! Something went wrong! :\(", "fails"),
        Sign("  error  ", r" +(?P<name>\d+:\d+ +error  .*)", "fails"),
    )),
    Runner("biome", "lint", ("biome check", "biome lint", "biome ci"), Options(
        plain="--reporter= --max-diagnostics=",
        filters="--only= --changed --staged --config-path=",
        exclusions="--skip=", rewrites="--write --fix --apply --apply-unsafe",
    ), (
        Sign("Checked ", r"Checked [1-9]\d* files? in \S+\. (?:No fixes|Fixed) .*", "closes",
             "tail"),
        Sign("Found ", r"(?P<counts>Found \d+) errors?\.", "sums", "vague"),
        Sign(" were emitted", r" *× Some (?:errors|warnings) were emitted while .*", "fails"),
    )),
    Runner("prettier", "lint", ("prettier",), Options(
        plain="--config= --log-level= --parser= --plugin=", exclusions="--ignore-path=",
        rewrites="-w --write", needs="-c --check -l --list-different",
    ), (
        Sign("All matched files use", r"All matched files use Prettier code style!", "closes"),
        Sign("Code style issues found", r"\[warn\] Code style issues found .*", "fails"),
        Sign("[error] ", r"\[error\] (?P<name>.*)", "fails", "vague"),
    )),
    Runner("tsc", "types", ("tsc", "vue-tsc", "tsgo"), Options(
        plain="-t= --target= -m= --module= --moduleResolution= --lib= --jsx= --outDir= --types= "
        "--rootDir= --outFile= --tsBuildInfoFile=",
        places="-p= --project=",
        no_check="-v -w --watch --init --all --showConfig --listFilesOnly --noCheck --clean --dry",
        joins_letters=False,
    ), (
        Sign("error TS", r"(?P<name>(?:\S.*(?:\d\):|\d -) )?error TS\d+: .*)", "fails"),
        Sign("Found ", r"(?P<counts>Found \d+) errors? in (?:\d+ files\.|the same file.*|\S+:\d+)",
             "closes"),
        Sign("Found ", r"(?P<counts>Found \d+) errors?\.", "closes", "vague"),
    ), prepare=lambda words: [re.sub(r"(?<![^/=])tsconfig\.json$", ".", word) for word in words]),
)
# fmt: on
