"""Cargo."""

from __future__ import annotations

from dataclasses import replace

from gapreel.review.runners.runner import ANY_CUT, Options, Runner, Sign

_BUILD = Options(
    plain="-F= --features= --target= --target-dir= --profile= -j= --jobs= --color= --config= -Z= "
    "--message-format= --format= --test-threads= -D= --deny= -W= --warn= --retries= -P=",
    places="-p= --package= --manifest-path=",
    filters="--lib --bins --bin= --tests --test= --doc --examples --example= --benches --bench= "
    "--no-default-features --ignored --exact -E= --filterset= --partition=",
    exclusions="--exclude= --skip= -A= --allow=",
    lenient="--cap-lints=",
    rewrites="--fix",
    no_check="-V --list --explain=",
    operands="filters",
)
_TEST = replace(_BUILD, no_check="--list --no-run")
_BUILDING = ("cargo build", "cargo b", "cargo check", "cargo c", "cargo test")
_FINISHED = r" *Finished (?:`\w+` profile|\w+) \[.*\] target\(s\) in .*"
_NOT_COMPILED = r"error: could not compile `.*"
_FINDING = r"(?P<name>error(?:\[E\d+\])?: (?!could not compile|aborting).*)"


def _without_toolchain(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("+")]


# fmt: off
RUNNERS = (
    Runner("cargo test", "test", ("cargo test", "cargo t"), _TEST, (
        Sign("running ", r"running \d+ tests?", "continues", "vague"),
        Sign("Running |Doc-tests ", r" +(?:Running .* \(\S*deps\S+\)|Doc-tests \S+)", "continues"),
        # Cargo stops at the first target that fails, or else lists the failed ones at the end.
        Sign("test result: ", r"test result: ok\. (?P<counts>\d+ passed; .*)", "closes", "tail"),
        Sign("test result: ", r"test result: FAILED\. (?P<counts>\d+ .*)", "closes", "fails"),
        Sign("... FAILED", r"test (?P<name>.+) \.\.\. FAILED", "fails"),
        Sign(" stdout ----", r"---- (?P<name>.+) stdout ----", "vague"),
        Sign("test failed, to", r"error: (?:doc)?test failed, to rerun pass .*", "fails"),
        Sign(" target failed:| targets failed:", r"error: \d+ targets? failed:", "fails"),
        Sign("could not compile", r"error: could not compile `\S+` \(.*\btest\b.*", "fails"),
        Sign("could not compile", _NOT_COMPILED, "fails", "vague"),
    ), closes_often=True, prepare=_without_toolchain),
    Runner("cargo nextest", "test", ("cargo nextest run", "cargo nextest r"), _TEST, (
        Sign("Summary [", r" *Summary \[.*\] \d+ tests? run: (?P<counts>.*)", "closes", *ANY_CUT),
        Sign("Summary [", r" *Summary \[.*\] \d+/\d+ tests? run: (?P<counts>.*)", "closes",
             "doubts"),
        Sign(" across ", r" *Starting \d+ tests? across \d+ binar.*", "begins"),
        Sign("FAIL [|TIMEOUT [|ABRT [|SEGV [",
             r" *(?:FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\] (?:\(.*?\) )?(?P<name>.+)", "fails"),
        Sign("test run failed", r"error: test run failed", "fails"),
    ), prepare=_without_toolchain),
    Runner("cargo clippy", "lint", ("cargo clippy",), _BUILD, (
        Sign("rust-clippy/", r" *= help: for further information visit \S+rust-clippy/\S+"),
        Sign("Finished ", _FINISHED, "closes", "vague", *ANY_CUT),
        Sign("could not compile", _NOT_COMPILED, "fails", "vague"),
        Sign("error", _FINDING, "vague"),
    ), prepare=_without_toolchain),
    Runner("cargo fmt", "lint", ("cargo fmt",), replace(_BUILD, needs="--check"),
           prepare=_without_toolchain),
    Runner("cargo build", "build", _BUILDING, _BUILD, (
        Sign("Finished ", r"(?!.*\b(?:test|bench)\b)" + _FINISHED, "closes", "common", *ANY_CUT),
        Sign("could not compile", _NOT_COMPILED, "fails", "common"),
        Sign("error", _FINDING, "vague"),
    ), rivals=("cargo test", "cargo nextest", "cargo clippy"), prepare=_without_toolchain),
)
# fmt: on
