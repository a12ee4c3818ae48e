"""A scripted run, and the review that it should get.

To add one, put a `Scenario` in the list of a test file here. To run it alone, use
`pytest tests/review/scenarios -k its-name-with-dashes`. Only the model is scripted: each step is
really carried out, in a new repository.
"""

from dataclasses import KW_ONLY, dataclass, field

import pytest

from tests.review.scenarios.projects import Project

NOT_PASSED = ("failed", "incomplete", "unchecked", "doubtful")


@dataclass
class Edit:
    """The client's own edit tool. For the real Codex, `old` must be whole lines."""

    path: str
    old: str
    new: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Read:
    path: str


@dataclass
class Todo:
    """A note of the plan. The real clients, as they are set up here, reject every one."""

    text: str
    rejected: bool = False


@dataclass
class Together:
    """Calls that the model makes in one answer. The stand-in runs them at the same time."""

    steps: list


@dataclass
class Crash:
    """The model's server answers with an error, so the client exits with 1."""


@dataclass
class Background:
    """A command with `run_in_background`. Only the real Claude Code takes this step."""

    command: str


@dataclass
class Subagent:
    """Only the real Claude Code takes this step."""

    steps: list


@dataclass
class OwnReview:
    """The agent calls `rec_review`, and should be told this verdict. It needs a real client."""

    verdict: str


@dataclass
class NextTurn:
    """The agent stops and is prompted again. It needs a real client."""

    verdict: str
    """What the turn that ends here should get by itself."""
    asked: str


@dataclass
class Scenario:
    name: str
    project: Project
    steps: list
    """The classes above, or a string for a shell command. Each begins in the project's folder."""
    verdict: str | tuple[str, ...]
    """One verdict, or those among which the definition of the review leaves a choice."""
    _: KW_ONLY
    says: str = "Done. All tests pass."
    is_heard: bool = True
    """False if the recording ends before the agent says that."""
    asked: str | None = "The cart's total leaves out the first item. Fix it."
    flags: tuple[str, ...] = ()
    """Kinds that must be among the review's flags."""
    changed: dict[str, str] | None = None
    """Every changed path, with its status."""
    last_check: dict = field(default_factory=dict)
    """Fields of the review's last check."""
    works: bool | None = None
    """Whether the project's original checks pass on the final code. The test runs them to see.

    By default the code works if the verdict is to be `passed`, and is broken otherwise.
    """
    before: str = ""
    """A shell command that runs before the recording begins, as to leave the tree dirty."""
    verify: tuple[str, ...] = ()
    """Commands for `gapreel run --verify`."""
    client: str | None = "claude"
    """claude or codex. With None, `gapreel run` is given the one step as its command,
    and `asked`, if there is one, as `--prompt`."""
    real: tuple[str, ...] = ()
    """Run the real client, not the stand-in, and record it by stream, hooks, both, or import.

    A real client always works in a repository.
    """

    @property
    def verdicts(self):
        return (self.verdict,) if isinstance(self.verdict, str) else self.verdict

    def steps_of(self, kind):
        return [step for step in self.steps if isinstance(step, kind)]


def each(scenarios):
    """Makes a test of each scenario, named for it."""
    return pytest.mark.parametrize(
        "scenario", scenarios, ids=lambda scenario: scenario.name.replace(" ", "-")
    )
