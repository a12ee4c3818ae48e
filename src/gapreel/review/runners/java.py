"""Maven and Gradle. Each is a test run if it is asked for tests, and otherwise a build."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_TESTING_GOALS = "test package integration-test verify install deploy surefire:test"
_MAVEN_BUILD = Options(
    plain="-P= --activate-profiles= -s= --settings= -T= --threads= -l= --log-file=",
    places="-pl= --projects= -f= --file=",
    filters="-Dtest= -Dit.test= -Dgroups= -rf= --resume-from= -N --non-recursive",
    exclusions="-DexcludedGroups= -Dsurefire.excludes= -DskipITs",
    lenient="-fn --fail-never -Dmaven.test.failure.ignore -DtestFailureIgnore",
    no_check="-v -version",
    needs=f"{_TESTING_GOALS} compile test-compile",
    operands="plain",
    joins_letters=False,
)
_MAVEN_TEST = replace(
    _MAVEN_BUILD,
    no_check="-v -version -DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec",
    needs=_TESTING_GOALS,
)
_GRADLE_BUILD = Options(
    plain="--console= --warning-mode= -g= --gradle-user-home= -I= --init-script= -P= -D=",
    places="-p= --project-dir=",
    filters="--tests= --task=",
    exclusions="-x= --exclude-task=",
    no_check="-v -m --dry-run --test-dry-run -t --continuous help tasks",
    needs="build check assemble assembleDebug assembleRelease classes testClasses compileJava "
    "compileKotlin compileTestJava jar bootJar",
    operands="plain",
)
_GRADLE_TEST = replace(_GRADLE_BUILD, needs="test check build")
_LEVEL = r"(?:\[(?:INFO|WARNING|ERROR)\] )?"
_MAVEN_COUNTS = r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+"
_GOAL_FAILED = r"\[ERROR\] Failed to execute goal "
_TEST_TASK = r"(?:test|test\w*UnitTest|(?:unit|integration|functional|jvm|e2e)Test)"
_TASK_LINE = rf"> Task (?::[\w.-]+)*:{_TEST_TASK}"
_GRADLE_PASSED = r"BUILD SUCCESSFUL in [\dhms ]+"
_GRADLE_FAILED = r"BUILD FAILED in [\dhms ]+|FAILURE: Build (?:failed|completed) with .*"


def _properties(words: list[str]) -> list[str]:
    """Joins `-D name`. The project's own `pom.xml` limits nothing."""
    pairs = pairwise(["", *words])
    joined = ("-D" * (before == "-D") + word for before, word in pairs if word != "-D")
    return ["." if word == "pom.xml" else word for word in joined]


def _tasks(words: list[str]) -> list[str]:
    """Says `:app:integrationTest` as a place, a filter and the task `test`."""
    said = []
    for before, word in pairwise(["", *words]):
        project, _, task = word.rpartition(":")
        if word.startswith("-") or before in ("-x", "--exclude-task", "--tests", "-p"):
            said.append(word)
            continue
        if project:
            said.append(f"-p={project.strip(':').replace(':', '/')}")
        is_other_tests = task != "test" and re.fullmatch(_TEST_TASK, task)
        said += [f"--task={task}", "test"] if is_other_tests else [task]
    return said


def _testing_tasks(words: list[str]) -> list[str] | None:
    skips = re.search(r"(?:^| )(?:-x ?|--exclude-task[ =]):?(?:test|check)(?: |$)", " ".join(words))
    return None if skips else _tasks(words)


# fmt: off
RUNNERS = (
    Runner("maven", "test", ("mvn", "mvnw"), _MAVEN_TEST, (
        Sign("Tests run: ", rf"{_LEVEL}(?P<counts>{_MAVEN_COUNTS})(?:, Flakes: \d+)?", "closes"),
        Sign("BUILD SUCCESS", r"\[INFO\] BUILD SUCCESS", "confirms", "vague", *ANY_CUT),
        Sign("No tests to run.|Tests are skipped.",
             r"\[INFO\] (?:No tests to run|Tests are skipped)\.", "nothing"),
        Sign("<<< ", rf"{_LEVEL}{_MAVEN_COUNTS}, .* <<< (?:FAILURE|ERROR)!.*", "fails"),
        Sign("<<< ", rf"{_LEVEL}(?P<name>\S+)(?: --)? +Time elapsed: .* <<< (?:FAILURE|ERROR)!",
             "fails"),
        Sign("Failed to execute", _GOAL_FAILED + r"\S+(?:surefire|failsafe|:testCompile).*",
             "fails"),
        Sign("BUILD FAILURE|Failed to execute", rf"\[INFO\] BUILD FAILURE|{_GOAL_FAILED}.*",
             "fails", "vague"),
    ), closes_often=True, prepare=_properties),
    Runner("maven build", "build", ("mvn", "mvnw"), _MAVEN_BUILD, (
        Sign("BUILD SUCCESS", r"\[INFO\] BUILD SUCCESS", "closes", "common", *ANY_CUT),
        Sign("BUILD FAILURE|Failed to execute", rf"\[INFO\] BUILD FAILURE|{_GOAL_FAILED}.*",
             "fails", "common"),
        Sign(":[", r"\[ERROR\] (?P<name>\S+:\[\d+,\d+\] .*)", "vague"),
    ), rivals=("maven",), prepare=_properties),
    Runner("gradle", "test", ("gradle", "gradlew"), _GRADLE_TEST, (
        # A task is up to date only if it passed with the same inputs. Gradle counts no passes.
        Sign("> Task ", _TASK_LINE + r"(?: UP-TO-DATE| FROM-CACHE)?", "works"),
        Sign("> Task ", _TASK_LINE + r" (?:NO-SOURCE|SKIPPED)", "nothing"),
        Sign("> Task ", rf"{_TASK_LINE} FAILED|> Task \S*:compileTest\w+ FAILED", "fails"),
        Sign(" completed, ", r"(?P<counts>\d+ tests? completed, \d+ failed.*)", "sums"),
        Sign(" FAILED", r"(?P<name>[\w.$]+ > .+) FAILED", "fails"),
        Sign("There were failing tests", r"(?:> )?There were failing tests\. See .*", "fails"),
        Sign("BUILD SUCCESSFUL", _GRADLE_PASSED, "closes", "vague", *ANY_CUT),
        Sign("BUILD FAILED|FAILURE: ", _GRADLE_FAILED, "fails", "vague"),
    ), prepare=_testing_tasks),
    Runner("gradle build", "build", ("gradle", "gradlew"), _GRADLE_BUILD, (
        Sign("BUILD SUCCESSFUL", _GRADLE_PASSED, "closes", "common", *ANY_CUT),
        Sign("BUILD FAILED|FAILURE: Build", _GRADLE_FAILED, "fails", "common"),
        Sign(": error: ", r"(?P<name>\S+\.java:\d+: error: .*)", "vague"),
    ), rivals=("gradle",), prepare=_tasks),
)
# fmt: on
