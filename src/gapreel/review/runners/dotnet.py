"""The .NET tool."""

from __future__ import annotations

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_OPTIONS = Options(
    plain="-c= --configuration= -r= --runtime= -v= --verbosity= -l= --logger= -o= --output= -a= "
    "--arch= --collect= --results-directory= -e= --environment= -p= --property= --solution=",
    places="--project=",
    filters="--filter= -f= --framework= -s= --settings= --filter-class= --filter-method=",
    exclusions="--filter-not-class= --filter-not-method=",
    lenient="--ignore-exit-code=",
    no_check="-t --list-tests",
    joins_letters=False,
)
_ERROR = r" *(?P<name>\S.*: error (?!TS)[A-Z]+\d+: .*?)(?: \[\S+proj\])?"
_BUILD_FAILED = r"Build FAILED\.|Build failed with \d+ error.*"


def _arguments(words: list[str]) -> list[str]:
    """A solution is the whole project, and `/p:Name=value` is an option."""
    words = [word for word in words if not word.endswith((".sln", ".slnx"))]
    return [f"-{word[1:]}" if word[:1] == "/" and ":" in word else word for word in words]


# fmt: off
RUNNERS = (
    Runner("dotnet test", "test", ("dotnet test",), _OPTIONS, (
        Sign("Test run for ", r"Test run for .* \(\.NET.*\)", "begins"),
        # Each project has its own summary and nothing adds them up, so these survive no cut.
        Sign("!  - Failed:|! - Failed:", r"\w+! +- (?P<counts>Failed: +\d+, Passed: .*), Total: .*",
             "closes"),
        Sign("Test Run Successful.", r"Test Run Successful\.", "closes"),
        Sign("Test Run Failed.|Test Run Aborted", r"Test Run (?:Failed|Aborted).*", "fails"),
        Sign("test run was aborted", r"The active test run was aborted\..*", "fails"),
        Sign("No test is available|No test matches", r"No test (?:is available in|matches the) .*",
             "closes", "nothing"),
        Sign("Test summary: ", r"Test summary: total: \d+[,;] (?P<counts>failed: .*)", "closes"),
        Sign("Test run summary: ", r"Test run summary: Passed!.*", "ends", *ANY_CUT),
        Sign("Test run summary: ", r"Test run summary: Zero tests ran.*", "closes", "nothing"),
        Sign("Test run summary: ", r"Test run summary: (?:Failed|Aborted).*", "fails"),
        *(Sign(cue, rf" +(?P<counts>(?:{cue}) +\d+)", "sums", "vague")
          for cue in ("Passed:|succeeded:", "Failed:|failed:", "Skipped:|skipped:")),
        Sign("  Failed ", r"  Failed (?P<name>.+) \[[<\d][^]]*s\]", "fails"),
        Sign("Build FAILED|Build failed", _BUILD_FAILED, "fails", "vague"),
        Sign(": error ", _ERROR, "fails", "vague"),
    ), closes_often=True, prepare=_arguments),
    Runner("dotnet build", "build", ("dotnet build",), _OPTIONS, (
        Sign("Build succeeded", r"Build succeeded(?:\.|(?: with \d+ warning\(s\))? in [\d.,]+s)",
             "closes", "common", *ANY_CUT),
        Sign("Build FAILED|Build failed", _BUILD_FAILED, "fails", "common"),
        Sign(": error CS|: error FS|: error MSB|: error NU", _ERROR, "fails", "common"),
    ), rivals=("dotnet test",), prepare=_arguments),
)
# fmt: on
