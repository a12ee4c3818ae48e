"""From a draft to a posted comment. The command line and the daemon each run this with their gh."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from gapreel.features.pull_requests.gh import Gh
from gapreel.features.pull_requests.github import Comment, PullRequest
from gapreel_sdk import arguments as a
from gapreel_sdk import results as r
from gapreel_sdk.errors import GapreelError

Call = Callable[..., Any]
"""Makes an operation's call, by its name and keywords, and gives the result as plain data."""
ReelWay = Literal["attached", "linked", "shared", "none"]

_TO_COME = {
    "attached": "(the reel, playing here)",
    "shared": "(a link to the reel in your bucket)",
}


@dataclass(frozen=True)
class Plan:
    """All that would be published. Posting adds only the reel's address."""

    pull: PullRequest
    earlier: Comment | None
    draft: r.Draft
    text: str
    reel: ReelWay
    why_not_attached: str | None

    @property
    def preview(self) -> str:
        return _paragraphs(self.text, _TO_COME.get(self.reel))


@dataclass(frozen=True)
class Commenting:
    asked: a.PrComment
    gh: Gh
    read: Call
    publish: Call
    """With the rights of whoever is publishing, which can be taken away at any moment."""

    def run(self, confirm: Callable[[Plan], None] = lambda _: None) -> r.Commented:
        """It blocks. `confirm` raises if the plan is not to be carried out."""
        if self.asked.dry_run:
            draft = self._draft(None, reel=False)
            way: ReelWay = "linked" if self.asked.link else "none"
            return _result("drafted", None, draft, self._text(draft), way)
        can_share = self.publish("pr_preflight")["can_share"]
        try:
            pull = self._find()
            earlier = pull.our_comment()
            why_not = pull.why_not_attach() if self.asked.reel else None
        except GapreelError as error:
            # The user can still drag the reel into a comment by hand.
            with suppress(GapreelError):
                _name_reel(error, self._draft(None, reel=self.asked.reel))
            raise
        draft = self._draft(pull, reel=self.asked.reel and not (why_not and self.asked.link))
        way = self._way(draft, can_attach=not why_not, can_share=can_share)
        plan = Plan(pull, earlier, draft, self._text(draft), way, why_not)
        try:
            confirm(plan)
            return self._post(plan)
        except GapreelError as error:
            if earlier:
                error.message += " The earlier comment may not tell of the latest work."
            _name_reel(error, draft)
            raise

    def _find(self) -> PullRequest:
        pull = PullRequest(self.gh, self.asked.pr, self.asked.repo, self.asked.key)
        if pull.state != "open":
            raise GapreelError(
                "not_found",
                f"{pull.url} is {pull.state}.",
                "Reopen it, open a new one with `gh pr create`, or name another with --pr N.",
            )
        return pull

    def _draft(self, pull: PullRequest | None, *, reel: bool) -> r.Draft:
        facts = ("base", "base_name", "commits", "head")
        known = {name: getattr(pull, name) for name in facts if pull}
        work = {"recording_id": self.asked.recording_id, "turn": self.asked.turn}
        drafted = self.read("pr_draft", cwd=self.gh.cwd, reel=reel, **work, **known)
        return r.Draft.model_validate(drafted)

    def _text(self, draft: r.Draft) -> str:
        return _paragraphs(draft.markdown, self.asked.link and _link(self.asked.link))

    def _way(self, draft: r.Draft, *, can_attach: bool, can_share: bool) -> ReelWay:
        if draft.reel and can_attach:
            return "attached"
        if self.asked.link:
            return "linked"
        return "shared" if draft.reel and can_share else "none"

    def _post(self, plan: Plan) -> r.Commented:
        self.publish("pr_preflight")
        with self._reel_published(plan) as reel:
            body = _paragraphs(plan.text, reel)
            # The question and the upload take time, in which comments come and go.
            comment = plan.pull.our_comment()
            self.publish("pr_preflight")
            if comment:
                plan.pull.edit(comment, body)
            url = (comment or plan.pull.add(body)).url
        result = _result("updated" if comment else "created", url, plan.draft, body, plan.reel)
        if plan.draft.reel and plan.reel == "none":
            result.notices.append(
                f"The comment has no reel, because {plan.why_not_attached}. Give its address with "
                "--link URL, or set share.endpoint and share.bucket for a link from your own "
                f"bucket. The reel is at {plan.draft.reel.path}"
            )
        return result

    @contextmanager
    def _reel_published(self, plan: Plan) -> Iterator[str | None]:
        """The paragraph that shows it."""
        reel = plan.draft.reel
        if not reel or plan.reel in ("linked", "none"):
            yield None
        elif plan.reel == "attached":
            yield _uploaded(plan.pull, reel)
        else:
            share = self.publish("share_create", export_id=reel.export_id, wait_ms=0)
            try:
                while share["status"] == "uploading":
                    share = self.publish("share_create", export_id=reel.export_id)
                yield f"{_link(share['url'])} (until {share['expires_at'][:10]})"
            except BaseException:
                with suppress(GapreelError):
                    self.publish("share_revoke", share_id=share["share_id"])
                raise


def _uploaded(pull: PullRequest, reel: r.DraftReel) -> str:
    try:
        return pull.upload(Path(reel.path))
    except GapreelError as error:
        raise GapreelError(
            error.code,
            f"The reel could not be uploaded, so nothing was posted. {error.message}",
            "Run this again, or post the text alone with --no-reel.",
        ) from None


def _name_reel(error: GapreelError, draft: r.Draft) -> None:
    if draft.reel:
        error.next += f" The reel is at {draft.reel.path}"
        error.details["reel_path"] = draft.reel.path


def _link(url: str) -> str:
    """Nothing in the address can end the link."""
    return f"[Watch the reel]({quote(url, safe='%/:?#@!$&*+,;=~')})"


def _paragraphs(*texts: str | None) -> str:
    return "\n\n".join(text.strip() for text in texts if text)


def _result(status: str, url: str | None, draft: r.Draft, body: str, way: ReelWay) -> r.Commented:
    return r.Commented(
        status=status,
        url=url,
        verdict=draft.verdict,
        reason=draft.reason,
        head_differs=draft.head_differs,
        body=body,
        reel=way,
        reel_path=draft.reel.path if draft.reel else None,
    )
