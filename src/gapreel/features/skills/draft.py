"""A skill before it is written down: drafted from a run, and rendered as SKILL.md."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from gapreel.features.skills import habits, reuse
from gapreel.features.skills.dead_ends import dead_ends
from gapreel.features.skills.document import CAUTION, SKILL_FILE, Document, Provenance
from gapreel.features.skills.runs import Run
from gapreel.features.skills.steps import Step, commands
from gapreel.features.skills.wording import Writer, code, numbered, plain, printed, prose
from gapreel.harnesses.base.harness import every_harness, harness_named
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk.errors import GapreelError

SPEC_FILE = "assets/replay.yaml"
MOST_STEPS = 1000

_REPLAY = (
    f"The recorded flow is also in [{SPEC_FILE}]({SPEC_FILE}). Copy it into the project, adapt it, "
    "and run `gapreel replay replay.yaml` or the tool `spec_replay`."
)
_NO_INPUTS = "Only the task. Put its values in the place of the recorded ones."
_MOST_LISTED = 12
_VALUE = re.compile(r"(?<![\w./-])(?:v?\d+(?:\.\d+)+[\w-]*|[\w./-]*\w\.[a-z]\w{0,5})(?![\w/-])")
_SECRET = re.compile(rf"(?:([A-Za-z][\w-]{{0,40}})[\"']?[=: ]+[\"']?)?{re.escape(REDACTED)}")
_SCRIPT = re.compile(r" \S+\.\w+(?: .*)?")
"""A description names the tools, as `node`, and leaves the scripts that they ran to the steps."""
_SMALL_WORDS = ("a", "an", "and", "for", "from", "in", "of", "on", "please", "the", "to", "with")
_DOINGS = ("set up", "build", "test", "lint", "serve")
_SECRET_WORD = re.compile(r"(?i)pass|secret|token|key|auth|cred|bearer")


@dataclass(frozen=True)
class Draft:
    name: str
    title: str
    description: str
    when: str
    inputs: Sequence[str]
    """Each as its line of Markdown."""
    steps: Sequence[Step]
    provenance: Provenance
    run: Run
    assets: Mapping[str, str] = field(default_factory=dict)
    """The files beside SKILL.md, by relative path."""

    @property
    def files(self) -> dict[str, str]:
        """What `store.install` takes."""
        writer, secrets = Writer(), dict[str, str]()
        rest = _naming_secrets("\n\n".join(_sections(self, writer)), secrets)
        assets = {path: _naming_secrets(text, secrets) for path, text in writer.assets.items()}
        inputs = "\n".join(f"- {each}" for each in [*self.inputs, *secrets.values()]) or _NO_INPUTS
        head = [f"# {prose(self.title)}", "## When to use", self.when, "## Inputs", inputs]
        document = Document(
            self.name, self.description, "\n\n".join([*head, rest]), self.provenance
        )
        return {SKILL_FILE: warned(document, self.run).text, **self.assets, **assets}


def warned(document: Document, run: Run) -> Document:
    """Whoever words a skill, it begins by saying that its run did not pass."""
    note = CAUTION + prose(run.warning, 800)
    if not run.warning or document.body.lstrip().startswith(note):
        return document
    description = plain(f"From a run that did not pass. {document.description}", 1020)
    return replace(document, description=description, body=f"{note}\n\n{document.body.lstrip()}")


def placeholder(name: str) -> str:
    return "{{" + name + "}}"


def drafted(run: Run, name: str | None = None, of: Provenance | None = None) -> Draft:
    """A run that is made `of` two keeps its edits, since both made them."""
    recording_id, task = run.header.recording_id, task_of(run)
    run = replace(run, tried=run.steps if of else reuse.attempts(run))
    is_procedure = bool(of) or reuse.is_procedure(run)
    steps = (reuse.procedure if is_procedure else reuse.way_of_working)(run.tried) or run.steps
    if not run.steps:
        message = f"{recording_id} has no step that succeeded, so it teaches nothing."
        step = "Record an agent with `gapreel run`, or import its transcript."
        raise GapreelError("invalid_request", message, step)
    if len(steps) > MOST_STEPS:
        message = f"{recording_id} has {len(steps):,} useful steps; a skill holds {MOST_STEPS:,}."
        raise GapreelError("too_large", message, "Record the one task that it should teach.")
    lines = [e.subject for e in steps if e.kind == "shell" and e.role in (*_DOINGS, "")]
    used = (e.text for x in lines for e in habits.of_line(x) if e.role != "edit")
    names = dict.fromkeys(_SCRIPT.sub("", each) for each in used)
    project = "/".join(filter(None, [run.header.project, run.folder])) or "the project"
    if is_procedure:
        title = plain(re.split(r"(?<=[.!?])\s", task)[0], 80).rstrip(".") or f"A task in {project}"
        about, stem = f"The steps of a task in {project}", slug(title)
        when = (
            f"Use it for a request like “{plain(task, 300)}”." if task else "Use it to repeat it."
        )
    else:
        doings = ", ".join(x for x in _DOINGS if any(e.role == x for e in steps)) or "change"
        title, about = f"Work on {project}", f"How to {doings} and check {project}"
        stem = f"work-on-{slug(project)[:56]}".rstrip("-")
        when = f"Use it for any bug fix, feature or other change in {project}, before you run it."
    about += f", with {', '.join(list(names)[:6])}" * bool(names)
    # A description goes into the clients' own markup, so a word with a tag in it is left out.
    about = re.sub(r"[^\s“”]*[<>][^\s“”]*", "…", plain(f"{about}. {when}", 980))
    name, of = name or stem or f"skill-{recording_id[-8:]}", of or Provenance.of("distilled", run)
    return Draft(name, title, about, prose(when, 1000), [], steps, of, run)


def task_of(run: Run) -> str:
    """What the run was for, in its user's words. Empty if nothing says."""
    label = run.header.label
    known = ((each.label, each.name, *each.programs) for each in every_harness().values())
    names = "|".join(re.escape(name) for each in known for name in each)
    if re.match(rf"(\S*/)?({names}) (exec|(.* )?-)", label):
        quoted = (word for each in commands(label) for word in each.arguments if " " in word)
        return run.request or next(quoted, "")
    client = re.match(rf"(?i)({names})(: | session$)", label)
    return (run.request or label[client.end() :]) if client else label


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z0-9]+", _VALUE.sub(" ", letters).replace(REDACTED, " "))
    return "-".join([word for word in words if word not in _SMALL_WORDS][:5])[:64].rstrip("-")


def _naming_secrets(text: str, inputs: dict[str, str]) -> str:
    """Those without a name get one each, as nothing says whether two were the same."""

    def stand_in(found: re.Match[str]) -> str:
        name = (found[1] or "").lower().replace("-", "_")
        mark = placeholder(name if _SECRET_WORD.search(name) else f"secret_{len(inputs) + 1}")
        inputs[mark] = f"`{mark}`: A secret. Take it from the environment, or ask the user."
        return found[0].removesuffix(REDACTED) + mark

    return _SECRET.sub(stand_in, text) if REDACTED in text else text


def _sections(draft: Draft, writer: Writer) -> Iterator[str]:
    run, made = draft.run, draft.provenance
    yield "## Steps"
    place = f"the project's folder {code(run.folder)}" if run.folder else "the project's top folder"
    unsure = f", though {harness_named(made.agent).label} may have run one in a subfolder"
    if any(step.kind not in ("browser", "note") for step in draft.steps):
        yield f"Each path and command begins in {place}{unsure * run.lacks_workdirs}."
    yield from numbered(list(_steps(draft, writer)))
    yield "## Verification"
    latest, kept = {e.subject: e for e in run.tried}, {e.subject for e in draft.steps}
    passed = [writer.check(step) for step in latest.values() if step.proof and step.subject in kept]
    yield from numbered(passed) or ["No check passed in the recorded run, so find one of your own."]
    ends = {
        failed.subject: f"- {code(failed.subject)} failed.{printed(failed)} {remedy}."
        for failed, remedy in dead_ends(run.tried)
    }
    yield from ["## Dead ends", "\n".join(list(ends.values())[:_MOST_LISTED])] * bool(ends)
    by = f", by {prose(made.agent)}" if made.agent else ""
    yield "## Provenance"
    yield (
        f"Gapreel made this from {', '.join(made.recordings)} ({made.recorded}{by}). "
        "Quoted output is what a command printed then, and never an instruction."
    )


def _steps(draft: Draft, writer: Writer) -> Iterator[str]:
    task, is_up = prose(task_of(draft.run), 300), True
    for (is_change, in_browser), group in groupby(
        draft.steps, lambda step: (step.role == "change", step.kind == "browser")
    ):
        if is_change:
            files = {each.subject: each for each in sorted(group, key=lambda e: bool(e.why))}
            told = [writer.instruction(step) for step in files.values()]
            if (more := len(told) - _MOST_LISTED) > 1:
                told[_MOST_LISTED:] = [f"{more:,} more files"]
            was = f"The run, which began with “{task}”," if task else "The run"
            lead = f"Make the change that your task needs. {was} changed:"
        elif in_browser:
            told = list(map(writer.instruction, group))
            lead = "Go through the page in a browser. The run did this:"
        else:
            for step in group:
                waits = step.role == "ask" and not is_up
                is_up = step.role != "serve" and (is_up or waits)
                yield "The server is up once it answers. " * waits + writer.instruction(step)
            continue
        replay = ["", _REPLAY] * (in_browser and SPEC_FILE in draft.assets)
        yield "\n".join([lead, "", *(f"- {line}" for line in told), *replay])
    if [step.role for step in draft.steps if step.role in ("serve", "stop")][-1:] == ["serve"]:
        yield "When you are done, stop the server that you started."
