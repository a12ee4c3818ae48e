"""A pull request on GitHub, and the one comment there that is ours."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from gapreel.features.pull_requests.gh import Gh
from gapreel_sdk.errors import GapreelError

UPLOAD_PATIENCE_S = 300.0
# These three are the conditions of gh's own --attach.
_HOSTS_THAT_ATTACH = re.compile(r"github\.com|github\.localhost|.+\.ghe\.com")
_TOKENS_THAT_ATTACH = (b"gho_", b"ghp_", b"github_pat_")
_PERMISSIONS_THAT_ATTACH = ("WRITE", "MAINTAIN", "ADMIN")

_IN_REPOSITORY = """query($owner: String!, $repo: String!, $number: Int!%s) {
  repository(owner: $owner, name: $repo) { %s }
}"""
_FACTS = _IN_REPOSITORY % (
    "",
    """databaseId visibility viewerPermission pullRequest(number: $number) {
      id state headRefOid baseRefOid baseRefName
      commits(last: 100) { totalCount nodes { commit { oid } } }
    }""",
)
_COMMENTS = _IN_REPOSITORY % (
    ", $endCursor: String",
    """pullRequest(number: $number) { comments(first: 100, after: $endCursor) {
      nodes { id url body viewerDidAuthor } pageInfo { hasNextPage endCursor }
    } }""",
)
_ADD = """mutation($input: AddCommentInput!) {
  addComment(input: $input) { commentEdge { node { id url } } }
}"""
_EDIT = """mutation($input: UpdateIssueCommentInput!) {
  updateIssueComment(input: $input) { issueComment { url } }
}"""
_DELETE = """mutation($input: DeleteIssueCommentInput!) {
  deleteIssueComment(input: $input) { clientMutationId }
}"""


@dataclass(frozen=True)
class Comment:
    id: str
    url: str


def _marker(key: str | None, comment_id: str = "new") -> str:
    """A comment's first line, where no recorded text can stand.

    It names the comment itself, so a copy that the user pastes elsewhere names another.
    """
    owner = f" for {key}" if key else ""
    return f"<!-- gapreel:review {comment_id}{owner} -->"


class PullRequest:
    def __init__(
        self, gh: Gh, number: int | None, repo: str | None, key: str | None = None
    ) -> None:
        """Finds it: by default, that of the workflow's event or of the branch."""
        self._gh, self._comment_key = gh, key
        if repo:
            # With --repo, gh would no longer look for the branch's.
            gh.environment["GH_REPO"] = repo
        number = number or _number_in_actions(gh)
        with _understanding():
            found = gh.run("pr", "view", *([str(number)] if number else []), "--json", "url")
            self.url: str = json.loads(found)["url"]
            self._address = urlsplit(self.url)
            _, owner, name, _, digits = self._address.path.split("/")
            self.repo, self.number = f"{owner}/{name}", int(digits)
            self._key = {"owner": owner, "repo": name, "number": self.number}
            repository = self._ask(_FACTS, **self._key)["repository"]
            self._repository_id: int = repository["databaseId"]
            self._permission: str | None = repository["viewerPermission"]
            self.visibility: str = repository["visibility"].lower()
            pull = repository["pullRequest"]
            self._id: str = pull["id"]
            self.state: str = pull["state"].lower()
            self.head: str = pull["headRefOid"]
            self.base: str = pull["baseRefOid"]
            self.base_name: str = pull["baseRefName"]
            listed = [each["commit"]["oid"] for each in pull["commits"]["nodes"]]
            self.commits = listed if len(listed) == pull["commits"]["totalCount"] else None
            """None if there are too many for one answer."""

    def why_not_attach(self) -> str | None:
        host = self._address.netloc
        if not _HOSTS_THAT_ATTACH.fullmatch(host):
            return "GitHub Enterprise Server takes no video from gh"
        try:
            token = self._gh.run("auth", "token", "--hostname", host)
        except GapreelError as error:
            if error.code != "remote_refused":
                raise
            return "this gh is too old"
        if not token.startswith(_TOKENS_THAT_ATTACH):
            return "GitHub takes a video only with a person's token, not Actions' or an app's"
        if self._permission not in _PERMISSIONS_THAT_ATTACH:
            return f"GitHub takes a video only from those who can write to {self.repo}"
        return None

    def upload(self, video: Path) -> str:
        """Its address, which GitHub plays where it is a paragraph by itself.

        This is the request that `gh pr comment --attach` makes. That command can edit only the
        user's last comment, whatever it is.
        """
        query = urlencode(
            {"content_type": "video/mp4", "name": "reel.mp4", "repository_id": self._repository_id}
        )
        where = f"{self._address.scheme}://uploads.{self._address.netloc}/user-attachments/assets"
        answer = self._gh.run(
            *("api", f"{where}?{query}", "--hostname", self._address.netloc, "--input", str(video)),
            *("--header", "Content-Type: application/octet-stream"),
            *("--header", "Accept: application/vnd.github+json"),
            patience_s=UPLOAD_PATIENCE_S,
        )
        with _understanding():
            if not re.fullmatch(r"https?://\S+", url := json.loads(answer)["url"]):
                raise ValueError
            return str(url)

    def our_comment(self) -> Comment | None:
        unnamed = None
        with _understanding():
            for each in self._comments():
                first_line = each["body"].partition("\n")[0].strip()
                if each["viewerDidAuthor"] and first_line == _marker(self._comment_key, each["id"]):
                    return Comment(each["id"], each["url"])
                if each["viewerDidAuthor"] and first_line == _marker(self._comment_key):
                    unnamed = unnamed or Comment(each["id"], each["url"])
        return unnamed

    def add(self, body: str) -> Comment:
        with _understanding():
            marked = f"{_marker(self._comment_key)}\n{body}"
            added = self._ask(_ADD, input={"subjectId": self._id, "body": marked})
            node = added["addComment"]["commentEdge"]["node"]
            comment = Comment(node["id"], node["url"])
        # If any of this fails, the comment is there, and is still found as a new one.
        with suppress(GapreelError), _understanding():
            first = self.our_comment() or comment
            self.edit(first, body)
            if first != comment:
                # Another run posted at the same moment. A second comment would never be updated.
                self._ask(_DELETE, input={"id": comment.id})
            return first
        return comment

    def edit(self, comment: Comment, body: str) -> None:
        with _understanding():
            marker = _marker(self._comment_key, comment.id)
            self._ask(_EDIT, input={"id": comment.id, "body": f"{marker}\n{body}"})

    def _comments(self) -> Iterator[dict[str, Any]]:
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = self._ask(_COMMENTS, **self._key, endCursor=page["endCursor"])
            comments = found["repository"]["pullRequest"]["comments"]
            yield from filter(None, comments["nodes"])
            page = comments["pageInfo"]

    def _ask(self, query: str, **variables: Any) -> Any:
        given = json.dumps({"query": query, "variables": variables}).encode()
        words = ("api", "graphql", "--hostname", self._address.netloc, "--input", "-")
        return json.loads(self._gh.run(*words, given=given))["data"]


def _number_in_actions(gh: Gh) -> int | None:
    """A workflow's checkout is on no branch."""
    if named := re.match(r"refs/pull/(\d+)/", gh.environment.get("GITHUB_REF", "")):
        return int(named[1])
    with suppress(OSError, ValueError, LookupError, TypeError):
        event = json.loads(Path(gh.environment["GITHUB_EVENT_PATH"]).read_bytes())
        return int(event["pull_request"]["number"])
    return None


@contextmanager
def _understanding() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise GapreelError(
            "remote_refused",
            "gh's answer was not what GitHub gives.",
            "Check that `gh pr view --json url` prints JSON here, and run this again.",
        ) from None
