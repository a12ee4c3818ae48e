"""Installed skills: the one way in which any gets installed, how ready each is, and its uses.

What reads a skill is imported on first use, so that the daemon starts without it.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from gapreel.features import services as s
from gapreel.features.skills.ledger import SkillLedger
from gapreel.features.skills.outcomes import bench
from gapreel.setup import skill as own
from gapreel_sdk import operations as o
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

if TYPE_CHECKING:
    from gapreel.features.skills.store import Installed

log = logging.getLogger(__name__)


@dataclass
class InstalledSkills:
    user: s.User
    announcer: s.Announcer
    ledger: SkillLedger
    consent: s.Gate

    def rewrite_those_from(
        self, recording_id: str, change: Callable[[str], str]
    ) -> tuple[list[Path], list[Path]]:
        """Gives the files that changed, and the skills that could not in full. It blocks."""
        from gapreel.features.skills import store

        changed, left = list[Path](), list[Path]()
        for skill in store.installed(self.user):
            if skill.provenance and recording_id in skill.provenance.recordings:
                files, is_whole = store.rewrite(skill, change)
                changed += files
                if not is_whole or change(skill.name) != skill.name:
                    left.append(skill.folder)
        return changed, left

    async def install(
        self,
        caller: s.Caller,
        operation: o.Operation[..., Any, Any],
        files: Mapping[str, str],
        *,
        draft: bool = False,
        overwrite: bool = False,
        source: str | None = None,
    ) -> r.DistilledSkill:
        """Through the gate, and past the user unless the owner asks. A `draft` is only examined."""
        from gapreel.features.skills import gate, store
        from gapreel.features.skills.document import CAUTION, SKILL_FILE, check_name, read_document

        document = read_document(files[SKILL_FILE])
        assert document.provenance
        made = r.DistilledSkill(
            name=check_name(document.name),
            text=files[SKILL_FILE],
            installed=not draft,
            files=list(files),
            origin=document.provenance.origin,
            recording_ids=list(document.provenance.recordings),
        )
        # Lines are counted in the text that its writer has, whose front matter may differ.
        examined = {**files, SKILL_FILE: source} if source else files
        made.findings = await asyncio.to_thread(gate.findings, examined, self.user)
        if draft:
            return made
        gate.refuse(made.findings)
        folder, change = await asyncio.to_thread(
            store.examine, self.user, files, overwrite=overwrite
        )
        if change != "same":
            verb = "Replace" if change == "replaces" else "Install"
            cause = f"{verb} the skill {made.name}, which your agents will follow in every project."
            if (lead := document.body.lstrip().partition("\n")[0]).startswith(CAUTION):
                cause = f"{lead.removeprefix(CAUTION)[:300]} {cause}"
            if tools := document.optional.get("allowed-tools"):
                cause += f" It lets them use these without asking: {tools[:300]}."
            shown: JsonValue = {path: [*text.split("\n")] for path, text in files.items()}
            self.consent.confirm(
                caller, operation, {"change": change, "files": shown}, cause, files
            )
            await asyncio.to_thread(store.install, self.user, files, overwrite=change == "replaces")
            await self._note_installed(made.name)
        made.path = str(folder / SKILL_FILE)
        return made

    async def _note_installed(self, name: str) -> None:
        """So that its first edit shows as a change. Failing to is no reason to fail the install."""
        try:
            await asyncio.to_thread(self.listing, name)
        except (GapreelError, OSError) as error:
            log.warning("%s was not evaluated: %s", name, error)
        self.announcer.tell_owner("skill.changed")

    def reindex(self) -> tuple[r.SkillsReindexed | None, list[str]]:
        """Reads both logs afresh and evaluates each skill; what goes wrong is a notice. Blocks."""
        ledger = self.ledger
        try:
            with ledger.lock:
                ledger.outcomes.rebuild()
                ledger.evaluations.rebuild()
                listed = self.listing(None)
                return r.SkillsReindexed(
                    installed=len(listed.items),
                    evaluations=sum(each.count for each in ledger.evaluations.skills().values()),
                    uses=sum(len(each.uses) for each in ledger.outcomes.skills().values()),
                ), listed.notices
        except (GapreelError, OSError) as error:
            refusal = GapreelError.from_exception(error)
            return None, [f"Skills were left out. {refusal.message} {refusal.next}"]

    def named(self, name: str | None) -> list[Installed]:
        from gapreel.features.skills import store

        return [store.find(self.user, name)] if name else store.installed(self.user)

    def listing(self, name: str | None) -> r.SkillListing:
        from gapreel.features.skills.readiness import evaluate

        return r.SkillListing(
            folder=str(own.store(self.user)),
            items=[evaluate(self.ledger, skill, self.user) for skill in self.named(name)],
            notices=[*self.ledger.evaluations.notices(), *self.ledger.outcomes.notices()],
        )

    def hit_rates(self, name: str | None) -> r.SkillBench:
        """A skill that has been removed keeps its uses."""
        history = self.ledger.outcomes
        with self.ledger.lock:
            used = {each for each, found in history.skills().items() if found.logged}
            installed = self.named(None if name in used else name)
            revisions = {skill.name: skill.revision for skill in installed}
            names = [name] if name else sorted({*used, *revisions})
            items = [bench(each, history.of(each), revisions.get(each)) for each in names]
            return r.SkillBench(items=items, notices=history.notices())
