"""Making skills, and following the installed ones.

Readiness judges a skill's text, and uses say how it fared. The two never mix.
"""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gapreel_sdk.api.common import Arguments, Name, Range, Result
from gapreel_sdk.api.table import OWNER, Operation, Verb

UseOutcome = Literal["success", "partial", "failure"]
_Times = Annotated[int, Field(ge=0, le=10_000)]
_Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
_Labels = Annotated[list[_Label], Field(max_length=20)]


class SkillDistill(Arguments):
    recording_id: Name | None = None
    name: Name | None = None
    draft: bool = False
    """Only return the text."""
    text: Annotated[str, Field(max_length=262_144)] | None = None
    """A refined SKILL.md to install instead."""
    auto: bool = False
    """Have the user's local model reword it."""
    overwrite: bool = False


class OneSkill(Arguments):
    name: Name | None = None
    """Default: every skill."""


class SkillOutcome(Arguments):
    name: Name
    outcome: UseOutcome | None = None
    """How one use went. Leave it out to change only labels."""
    retries: _Times = 0
    """How often a step had to be tried again."""
    interventions: _Times = 0
    """How often a person had to step in."""
    recording_id: Name | None = None
    """That of the use. A later outcome for the same recording replaces the earlier."""
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] | None = None
    labels: _Labels | None = None
    """To put on the skill, such as `reviewed`."""
    remove_labels: _Labels | None = None
    undo: bool = False
    """Take back the skill's latest use."""


class SkillDiff(Arguments):
    a: Name
    """A recording's id, or `last`."""
    b: Name
    range_a: Range | None = None
    """Only these steps of it, both ends included."""
    range_b: Range | None = None


class SkillParametrize(SkillDiff):
    name: Name | None = None
    rename: dict[Name, Name] | None = None
    """New names for inputs, by those that skill_diff gives."""
    draft: bool = False
    """Only return the text."""
    overwrite: bool = False


class SkillSuggest(Arguments):
    project: Name | None = None
    """Default: all."""
    min_runs: Annotated[int, Field(ge=2, le=10_000)] = 2
    limit: Annotated[int, Field(ge=1, le=200)] = 10


class SkillFinding(Result):
    file: str
    line: int
    kind: str
    """`secret`, `personal_path`, `destructive_command` or `runs_on_load`."""
    what: str
    """It never repeats a secret."""


class DistilledSkill(Result):
    notices: list[str] = []
    """If the run's verdict is not `passed`, the first says so."""
    name: str
    text: str
    """SKILL.md."""
    installed: bool
    path: str | None = None
    """Of the installed SKILL.md."""
    files: list[str]
    origin: str
    """`distilled`, `parametrized`, `refined` or `model`."""
    recording_ids: list[str]
    dropped: int = 0
    """The calls that are no step of the skill."""
    findings: list[SkillFinding] = []
    """What would keep a draft from being installed."""


class ReadinessCheck(Result):
    name: str
    points: int
    out_of: int
    detail: str
    """What was found and, if points were lost, how to win them."""


class ReadinessChange(Result):
    at: str
    """When the new score was first seen."""
    previous: int
    delta: int
    reasons: list[str]
    """The checks that moved, such as `verification +20`."""


class Readiness(Result):
    score: int
    """The checks' points, out of 100."""
    checks: list[ReadinessCheck]
    last_change: ReadinessChange | None


class ListedSkill(Result):
    name: str
    description: str
    path: str
    origin: str
    """As `skill_distill` gives it, else gapreel (its own) or external."""
    edited: bool
    """Whether it differs from what Gapreel installed."""
    recording_ids: list[str]
    """Those that it was made from."""
    status: str
    """ready, incomplete, flagged (by the gate) or invalid."""
    readiness: Readiness
    labels: list[str]


class SkillListing(Result):
    folder: str
    items: list[ListedSkill]
    notices: list[str]


class SkillUse(Result):
    use_id: str
    at: str
    outcome: str
    """success, partial or failure."""
    retries: int
    interventions: int
    recording_id: str | None
    note: str | None


class HitRate(Result):
    uses: int
    """The sample size."""
    hits: int
    """Uses whose outcome was success."""
    hit_rate: float | None
    """None with no uses."""
    interval: tuple[float, float] | None
    """Wilson's 95% interval for it."""


class BenchedSkill(HitRate):
    name: str
    installed: bool
    clean_hits: int
    """Hits with no retry and no intervention."""
    partial: int
    failures: int
    retries: int
    interventions: int
    current: HitRate
    """Only the uses of its text as it is now."""
    labels: list[str]
    latest: list[SkillUse]
    """At most ten, the newest first."""


class SkillBench(Result):
    items: list[BenchedSkill]
    notices: list[str]


class LoggedOutcome(Result):
    use: SkillUse | None
    undone: SkillUse | None
    """The use that no longer counts: taken back, or replaced."""
    skill: BenchedSkill
    notices: list[str]


class SkillsReindexed(Result):
    installed: int
    evaluations: int
    uses: int


class SkillParameter(Result):
    name: str
    kind: str
    """Such as `version`, `file` or `text`."""
    a: str
    b: str
    steps: list[int]
    """The numbers, from 1, of the aligned steps that hold it."""


class AlignedStep(Result):
    status: str
    """`constant`, `varies`, `only_a` or `only_b`."""
    kind: str
    text: str
    """The command or the path, with `{{name}}` for each parameter."""
    details: dict[str, str] = {}
    """Such as a file's `content`, likewise."""
    a: str | None = None
    """Its action's id in that recording."""
    b: str | None = None


class ComparedRuns(Result):
    a: str
    b: str
    parameters: list[SkillParameter]
    steps: list[AlignedStep]
    similarity: float
    """The share of their steps that have a partner, from 0 to 1."""
    notices: list[str] = []


class ParametrizedSkill(DistilledSkill):
    parameters: list[SkillParameter]


class RunPart(Result):
    recording_id: str
    from_action: str
    to_action: str


class SkillSuggestion(Result):
    name: str
    steps: list[str]
    """What each does, without its values: `git tag`, `Edit *.json`."""
    runs: int
    times: int
    last_seen: str
    """When the newest of those runs began."""
    examples: list[RunPart]
    """In up to five of them, newest first."""
    command: str
    """Makes the skill."""


class SkillSuggestions(Result):
    items: list[SkillSuggestion]
    """Those that would spare most steps come first."""
    total: int
    recordings: int
    """How many were searched."""
    covered_by: list[str] = []
    """The skills that already teach a recurring sequence."""
    notices: list[str] = []


_RUN = "A recording's id or `last`; ID:FROM..TO for a part."
_ONE = "NAME  One skill, in full."
_DRAFT = "Print it, and install nothing."
_FORCE = "--force  Replace an earlier one."

# fmt: off
SKILL_DISTILL = Operation(
    "skill_distill", SkillDistill, DistilledSkill, "rec:read", "writes",
    "Turn a good run into an Agent Skill. The user confirms each install.",
    of_the_library=True, defaults_to_last=True,
    profiles=("reuse",),
    verbs=[Verb(
        "skill distill [RECORDING_ID]", without="text", name="Default: from the run's task.",
        draft=_DRAFT, auto="Have a local model reword it.", overwrite=_FORCE,
    )],
)
SKILL_LIST = Operation(
    "skill_list", OneSkill, SkillListing, OWNER, "reads",
    "The installed skills, each with its origin, status and explained readiness.",
    of_the_library=True,
    verbs=[Verb("skill list [NAME]", name=_ONE)],
)
SKILL_OUTCOME = Operation(
    "skill_outcome", SkillOutcome, LoggedOutcome, OWNER, "writes",
    "Log how one use of a skill went, or label the skill.", begins_work=True,
    of_the_library=True,
    verbs=[Verb(
        "skill outcome NAME [OUTCOME]", name="The skill.", note="At most 1,000 characters.",
        recording_id="--recording ID  That of the use, or `last`.",
        labels="--label  Put this label on the skill.",
        remove_labels="--remove-label  Take this one off.",
    )],
)
SKILL_BENCH = Operation(
    "skill_bench", OneSkill, SkillBench, OWNER, "reads",
    "Each skill's hit rate over its logged uses, with the sample size.",
    of_the_library=True,
    verbs=[Verb("skill bench [NAME]", name=_ONE)],
)
SKILL_SUGGEST = Operation(
    "skill_suggest", SkillSuggest, SkillSuggestions, "rec:read", "reads",
    "Find step sequences that recur across recordings and have no skill yet.",
    of_the_library=True,
    profiles=("reuse",),
    verbs=[Verb(
        "skill suggest", project="Only its recordings.", min_runs="In how many runs it must recur.",
    )],
)
SKILL_DIFF = Operation(
    "skill_diff", SkillDiff, ComparedRuns, "rec:read", "reads",
    "Align two runs into constants and parameters.",
    of_the_library=True,
    unlisted=True,
    verbs=[Verb("skill diff A B", without="range_a range_b", a=_RUN, b=_RUN)],
)
SKILL_PARAMETRIZE = Operation(
    "skill_parametrize", SkillParametrize, ParametrizedSkill, "rec:read", "writes",
    "Make a skill of the steps that two runs share, with an input for each difference.",
    of_the_library=True,
    unlisted=True,
    verbs=[Verb(
        "skill parametrize A B", without="range_a range_b", a=_RUN, b=_RUN,
        name="Default: from the first run's task.", draft=_DRAFT, overwrite=_FORCE,
    )],
)
# fmt: on
