"""The runners of the languages that have only one or two here."""

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_PHPUNIT_COUNTS = r"(?P<counts>Tests: \d+, Assertions: \d+(?:, [A-Za-z ]+: \d+)*)\."

# fmt: off
RUNNERS = (
    Runner("rspec", "test", ("rspec",), Options(
        plain="-f= --format= -o= --out= -r= --require= -I= --order= --seed=",
        filters="-e= --example= -E= --example-matches= -t= --tag= -P= --pattern= --only-failures "
        "-n --next-failure -O= --options=",
        exclusions="--exclude-pattern=",
        lenient="--failure-exit-code=",
        no_check="-v --dry-run --init --bisect",
    ), (
        Sign(" example, | examples, ",
             r"(?P<counts>\d+ examples?, \d+ failures?(?:, \d+ pending)?"
             r"(?:, \d+ errors? occurred outside of examples)?)", "closes", *ANY_CUT),
        Sign("rspec ./|rspec './", r"rspec (?P<name>'?\./\S+ # .*)", "fails"),
        Sign("Failure/Error: ", r"Failure/Error: .*", "fails"),
        Sign("RSpec is shutting down", r".*RSpec is shutting down .*", "doubts"),
        Sign("SimpleCov failed", r"SimpleCov failed with exit .*", "fails", "vague"),
    )),
    Runner("rubocop", "lint", ("rubocop", "standardrb"), Options(
        plain="-f= --format= -o= --out= -r= --require=",
        filters="--only= -c= --config= --fail-level=",
        exclusions="--except=",
        rewrites="-a -A -x --autocorrect --autocorrect-all --auto-correct --fix",
        no_check="-v -V -L --list-target-files --show-cops --auto-gen-config --init",
    )),
    Runner("phpunit", "test", ("phpunit", "simple-phpunit"), Options(
        plain="--bootstrap= -d= --log-junit= --coverage-html= --coverage-clover= --order-by= "
        "--cache-directory=",
        filters="--filter= --group= --testsuite= -c= --configuration= --covers=",
        exclusions="--exclude-group= --exclude-filter= --exclude-testsuite=",
        no_check="--list-tests --list-suites --list-groups --list-test-files --list-tests-xml= "
        "--generate-configuration --migrate-configuration",
    ), (
        Sign("by Sebastian Bergmann", r"PHPUnit \d\S+ by Sebastian Bergmann .*", "begins"),
        Sign("OK (", r"OK \((?P<counts>\d+ tests?), \d+ assertions?\)", "closes", *ANY_CUT),
        # Whether a warning fails the run depends on the version and the settings.
        Sign("Warnings: ", _PHPUNIT_COUNTS, "closes", "doubts"),
        Sign(", Assertions: ", _PHPUNIT_COUNTS, "closes", *ANY_CUT),
        Sign("No tests executed!", r"No tests executed!", "closes", "nothing"),
        Sign("FAILURES!|ERRORS!", r"(?:FAILURES|ERRORS)!", "fails", "vague"),
        Sign("Fatal error: ", r"(?:PHP )?Fatal error: .*", "fails", "vague"),
        Sign("%)", r"[.SIRWDN]*[FE][.SIRWDNFE]* +\d+ / \d+ \( *\d+%\)", "fails"),
        Sign("::", r"\d+\) (?P<name>[\w\\]+::\w+.*)", "vague"),
    )),
    Runner("phpstan", "types", ("phpstan analyse", "phpstan analyze"), Options(
        plain="--memory-limit= --error-format=", filters="-l= --level= -c= --configuration=",
        no_check="-b --generate-baseline",
    )),
    Runner("ctest", "test", ("ctest",), Options(
        plain="--test-dir= -C= --build-config= -j= --parallel= --preset=",
        filters="-R= --tests-regex= -L= --label-regex= -I= --rerun-failed",
        exclusions="-E= --exclude-regex= -LE= --label-exclude=",
        no_check="-N --show-only --print-labels",
        joins_letters=False,
    ), (
        Sign("No tests were found!!!|No test configuration file",
             r"No tests were found!!!|No test configuration file found!", "nothing"),
    )),
    Runner("shellcheck", "lint", ("shellcheck",), Options(
        plain="-s= --shell= -f= --format=", filters="-S= --severity= -i= --include=",
        exclusions="-e= --exclude=", no_check="-V",
    )),
)
# fmt: on
