"""The real `gh`, and a stand-in GitHub on loopback. `python -m tests.support.github` installs gh.

The only `gh` that a test is given is a script that sends every request to the stand-in, as its
proxy. The stand-in forwards nothing, so real GitHub cannot be reached. Its answers follow
GitHub's published GraphQL schema and gh's source.
"""

import itertools
import json
import os
import shlex
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.components import from_conda_forge, require
from tests.support.install import CACHE
from tests.support.serving import serving

REQUIREMENT = "gh=2.102"
HOST = "github.localhost"
"""The one host that gh speaks plain HTTP to."""
REPO = "shop/cart"
TOKEN, OTHER_TOKEN, ACTIONS_TOKEN = "gho_author", "gho_reviewer", "ghs_actions"
LOGINS = {TOKEN: "author", OTHER_TOKEN: "reviewer", ACTIONS_TOKEN: "github-actions[bot]"}
_PREFIX = CACHE / "gh"
_PAGE = 100
_LONGEST_BODY = 65536


def real_gh():
    program = _PREFIX / "bin" / "gh"
    require(program.exists(), "gh", "python -m tests.support.github (needs micromamba)")
    return program


def remote(repo=REPO):
    return f"https://{HOST}/{repo}.git"


@dataclass
class Comment:
    id: str
    url: str
    author: str
    body: str


@dataclass
class Upload:
    url: str
    query: dict
    headers: dict
    data: bytes


@dataclass
class Pull:
    repo: str
    number: int
    branch: str
    head: str
    """The id of its last commit."""
    commits: list
    base: str = "main"
    base_id: str = "f" * 40
    fork_owner: str | None = None
    state: str = "OPEN"
    comments: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://{HOST}/{self.repo}/pull/{self.number}"


class Refusal(Exception):
    def __init__(self, kind, message):
        self.error = {"type": kind, "message": message}


class GitHub:
    def __init__(self, folder):
        self.bin = Path(folder) / "bin"
        """Holds `gh` and nothing else."""
        self.config = Path(folder) / "config"
        self._ids = itertools.count(4_000_000_001)
        self.reset()

    def reset(self):
        self.logins = dict(LOGINS)
        """Any other token is refused."""
        self.visibility = "PUBLIC"
        self.permission = "WRITE"
        self.may_comment = True
        """False is the read-only token that Actions gives to a fork's pull request."""
        self.upload_status = 201
        self.hangs = False
        self.before = lambda request: None
        """Called with each entry of `requests`, before it is answered."""
        self.pulls, self.uploads, self.requests = [], [], []
        self.notifications = 0
        """GitHub sends one for a new comment, and none for an edit."""

    def env(self, path="/usr/bin:/bin", token=TOKEN):
        """What a process needs to use this GitHub. With no token, gh is not signed in."""
        signed_in = {"GH_TOKEN": token} if token else {}
        return {"PATH": f"{self.bin}{os.pathsep}{path}", "GH_HOST": HOST, **signed_in}

    def open_pull(self, branch, head="0" * 40, commits=None, repo=REPO, **more):
        pull = Pull(repo, len(self.pulls) + 1, branch, head, commits or [head], **more)
        self.pulls.append(pull)
        return pull

    def comment(self, pull, body, author=LOGINS[TOKEN]):
        number = next(self._ids)
        comment = Comment(f"IC_{number}", f"{pull.url}#issuecomment-{number}", author, body)
        pull.comments.append(comment)
        self.notifications += 1
        return comment

    def videos(self, comment):
        """The uploads that GitHub would play: those whose address is a paragraph by itself."""
        paragraphs = [each.strip() for each in comment.body.split("\n\n")]
        return [upload.data for upload in self.uploads if upload.url in paragraphs]

    def answer(self, url, headers, data):
        where = urlsplit(url)
        if where.hostname not in (f"api.{HOST}", f"uploads.{HOST}"):
            return 502, {"message": "The stand-in forwards nothing"}
        token = headers.get("Authorization", "").rpartition(" ")[2]
        if token not in self.logins:
            return 401, {"message": "Bad credentials"}
        if (where.hostname, where.path) == (f"uploads.{HOST}", "/user-attachments/assets"):
            self._note("upload")
            return self._upload(token, dict(parse_qsl(where.query)), headers, data)
        if where.path != "/graphql":
            return 404, {"message": "Not Found"}
        asked = json.loads(data)
        try:
            return 200, {"data": self._graphql(token, asked["query"], asked.get("variables", {}))}
        except Refusal as refusal:
            return 200, {"data": None, "errors": [refusal.error]}

    def _note(self, request):
        self.requests.append(request)
        self.before(request)

    def _permission(self, token):
        return None if token.startswith("ghs_") else self.permission

    def _upload(self, token, query, headers, data):
        if self._permission(token) not in ("WRITE", "MAINTAIN", "ADMIN"):
            return 404, {"message": "Not Found"}
        if self.upload_status != 201:
            return self.upload_status, {"message": "The file could not be stored"}
        url = f"http://{HOST}/user-attachments/assets/{uuid.uuid4()}"
        self.uploads.append(Upload(url, query, dict(headers), data))
        return 201, {"url": url}

    def _graphql(self, token, query, variables):
        if query.lstrip().startswith("mutation"):
            if "deleteIssueComment" in query:
                self._note("delete")
                for pull in self.pulls:
                    pull.comments[:] = [
                        c for c in pull.comments if c.id != variables["input"]["id"]
                    ]
                return {"deleteIssueComment": {"clientMutationId": None}}
            self._note("add" if "addComment" in query else "edit")
            return self._write(self.logins[token], variables["input"], "node{url}" not in query)
        self._note("read")
        name = f"{variables['owner']}/{variables['repo']}"
        repository = {
            "databaseId": 42,
            "nameWithOwner": name,
            "visibility": self.visibility,
            "viewerPermission": self._permission(token),
            "defaultBranchRef": {"name": "main"},
        }

        def shown(pull):
            return self._shown(pull, token, variables.get("endCursor")) | {"repository": repository}

        pulls = [pull for pull in reversed(self.pulls) if pull.repo == name]
        if "headRefName" in variables:
            nodes = [shown(pull) for pull in pulls if pull.branch == variables["headRefName"]]
            return {"repository": repository | {"pullRequests": {"nodes": nodes}}}
        number = variables.get("pr_number") or variables["number"]
        for pull in pulls:
            if pull.number == number:
                return {"repository": repository | {"pullRequest": shown(pull)}}
        raise Refusal(
            "NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}."
        )

    def _shown(self, pull, token, cursor):
        start = int(cursor or 0)
        end = start + _PAGE
        comments = [
            vars(each)
            | {
                "author": {"login": each.author},
                "viewerDidAuthor": each.author == self.logins[token],
            }
            for each in pull.comments[start:end]
        ]
        return {
            "id": f"PR_{pull.number}",
            "number": pull.number,
            "url": pull.url,
            "state": pull.state,
            "baseRefName": pull.base,
            "baseRefOid": pull.base_id,
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "isCrossRepository": pull.fork_owner is not None,
            "headRepositoryOwner": {"login": pull.fork_owner or pull.repo.split("/")[0]},
            "commits": {
                "totalCount": len(pull.commits),
                "nodes": [{"commit": {"oid": oid}} for oid in pull.commits[-_PAGE:]],
            },
            "comments": {
                "nodes": comments,
                "pageInfo": {"hasNextPage": end < len(pull.comments), "endCursor": str(end)},
            },
        }

    def _write(self, login, given, wants_id):
        if not self.may_comment:
            raise Refusal("FORBIDDEN", "Resource not accessible by integration")
        if len(given["body"]) > _LONGEST_BODY:
            raise Refusal("UNPROCESSABLE", "Body is too long (maximum is 65536 characters)")
        for pull in self.pulls:
            if given.get("subjectId") == f"PR_{pull.number}":
                comment = self.comment(pull, given["body"], login)
                # gh refuses an answer to its own mutation that has a field it did not ask for.
                node = {"url": comment.url} | ({"id": comment.id} if wants_id else {})
                return {"addComment": {"commentEdge": {"node": node}}}
            # Whoever can write to a repository can edit anyone's comment there.
            for comment in pull.comments:
                if given.get("id") == comment.id:
                    comment.body = given["body"]
                    return {"updateIssueComment": {"issueComment": {"url": comment.url}}}
        raise Refusal("NOT_FOUND", "Could not resolve to a node with the global id")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        github = self.server.github
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            data += self.rfile.read(size + 2)[:size]
        if self.headers["Transfer-Encoding"]:
            self.rfile.readline()
        if github.hangs:
            self.rfile.read()  # Until gh has gone.
            return
        status, answer = github.answer(self.path, self.headers, data)
        body = json.dumps(answer).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_PATCH = do_DELETE = do_CONNECT = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def github(folder, program=None):
    hub = GitHub(folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), _Handler)) as server:
        server.github = hub
        proxy = f"http://127.0.0.1:{server.server_port}"
        fixed = {
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), ""),
            "GH_CONFIG_DIR": hub.config,
            "GH_NO_UPDATE_NOTIFIER": 1,
            "GH_TELEMETRY": 0,
        }
        words = [*(f"{name}={value}" for name, value in fixed.items()), str(program or real_gh())]
        hub.bin.mkdir(parents=True)
        (hub.bin / "gh").write_text(f'#!/bin/sh\nexec /usr/bin/env {shlex.join(words)} "$@"\n')
        (hub.bin / "gh").chmod(0o755)
        yield hub


if __name__ == "__main__":
    from_conda_forge(REQUIREMENT, _PREFIX, "GitHub's `gh`")
