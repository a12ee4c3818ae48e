"""`gapreel pr comment` and `pr_comment`, through the real gh against the stand-in."""

import os
import pty
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

from gapreel.features.pull_requests import gh as gh_module
from gapreel.features.pull_requests.commenting import Commenting
from gapreel.features.pull_requests.gh import Gh
from gapreel_sdk import GapreelError
from gapreel_sdk.arguments import PrComment
from gapreel_sdk.home import Home
from gapreel_sdk.wire import Wire
from tests.pull_requests.checkout import CHECK, FIX, begin_branch, git, push
from tests.support.github import ACTIONS_TOKEN, OTHER_TOKEN, REPO, TOKEN, github, remote
from tests.support.install import PATIENCE_S, Install, eventually
from tests.support.mcp import McpClient
from tests.support.seaweed import seaweed

ARTIFACT = "https://ci.example/runs/7/artifacts/9"


@pytest.fixture(scope="module")
def shared_hub(tmp_path_factory):
    with github(tmp_path_factory.mktemp("github")) as hub:
        yield hub


@pytest.fixture(scope="module")
def user(tmp_path_factory, shared_hub):
    with Install(tmp_path_factory.mktemp("commenter")) as user:
        user.env |= shared_hub.env(user.env["PATH"])
        begin_branch(user.cwd)
        done = user.cli(
            "run", "--prompt", "Fix the total", "--verify", CHECK, "--", "sh", "-c", FIX
        )
        assert done.returncode == 0, done
        git(user.cwd, "commit", "-qam", "Fix the total")
        yield user


@pytest.fixture
def hub(shared_hub):
    shared_hub.reset()
    return shared_hub


@pytest.fixture
def pull(user, hub):
    return push(user.cwd, hub.open_pull("fix-total"))


@pytest.fixture
def post(user):
    """What the verb does, without the time that starting it takes."""
    wire = Wire(Home(user.home), "test")

    def call(name, **arguments):
        return wire.call(name, arguments)

    def post(env=None, cwd=user.cwd, confirm=lambda _: None, **asked):
        gh = Gh(str(cwd), user.env | (env or {}))
        return Commenting(PrComment(**asked), gh, call, call).run(confirm)

    return post


def refusal(post, **asked):
    with pytest.raises(GapreelError) as caught:
        post(**asked)
    return caught.value


def test_the_reel_plays_in_one_comment_that_notifies_once(user, hub, pull):
    first = user.data("pr", "comment")
    [comment] = pull.comments
    assert (first["status"], first["url"], first["verdict"]) == ("created", comment.url, "passed")
    assert hub.videos(comment) == [Path(first["reel_path"]).read_bytes()]
    assert comment.body.partition("\n")[2] == first["body"]

    again = user.cli("pr", "comment")
    assert (again.returncode, again.out) == (0, f"{comment.url}\n")
    assert "updated the comment. passed" in again.err
    old, new = hub.uploads
    assert new.url in comment.body and old.url not in comment.body
    assert (pull.comments, hub.notifications) == ([comment], 1)


def test_the_upload_is_the_request_that_gh_itself_makes(user, hub, pull, post, tmp_path):
    (tmp_path / "reel.mp4").write_bytes(Path(post().reel_path).read_bytes())
    attach = ["gh", "pr", "comment", "--body", "x", "--attach", tmp_path / "reel.mp4"]
    subprocess.run(attach, cwd=user.cwd, env=user.env, check=True, capture_output=True)
    ours, its_own = hub.uploads
    assert (ours.query, ours.headers, ours.data) == (its_own.query, its_own.headers, its_own.data)


def test_only_our_own_comment_is_ever_edited(hub, pull, post):
    for number in range(150):
        hub.comment(pull, f"Remark {number}")
    post(env={"GH_TOKEN": OTHER_TOKEN})
    post()
    theirs, ours = pull.comments[-2:]
    assert (theirs.author, ours.author) == ("reviewer", "author")
    hub.comment(pull, ours.body)
    hub.comment(pull, f"{ours.body}\n\nI pasted this.")
    hub.comment(pull, "\n".join(f"> {line}" for line in ours.body.split("\n")))
    hub.comment(pull, "<!-- gapreel:review new -->\nA forgery", "reviewer")
    # GitHub's editor saves a comment with CRLF.
    ours.body = ours.body.replace("\n", "\r\n")
    others = {each.id: each.body for each in pull.comments if each is not ours}

    assert post().url == ours.url
    assert hub.uploads[-1].url in ours.body
    pull.comments.remove(ours)
    assert post().status == "created"
    assert {each.id: each.body for each in pull.comments[:-1]} == others


def test_a_comment_is_found_again_if_naming_it_failed(hub, pull, post):
    hub.before = lambda request: setattr(hub, "may_comment", request != "edit")
    url = post().url
    hub.before, hub.may_comment = lambda _: None, True
    assert (post().url, len(pull.comments)) == (url, 1)


def test_two_runs_at_once_leave_one_comment(hub, pull, post):
    both = threading.Barrier(2, timeout=PATIENCE_S)
    hub.before = lambda request: request == "add" and both.wait()
    with ThreadPoolExecutor() as pool:
        urls = set(pool.map(lambda _: post().url, range(2)))
    [comment] = pull.comments
    assert (urls, len(hub.videos(comment))) == ({comment.url}, 1)


def test_a_comment_deleted_during_the_question_is_posted_anew(hub, pull, post):
    post()
    assert post(confirm=lambda _: pull.comments.clear()).status == "created"
    assert len(pull.comments) == 1


def test_a_forks_pull_request_is_found_and_gets_the_text(user, hub, post, tmp_path):
    git(tmp_path, "clone", "-q", str(user.cwd), ".")
    git(tmp_path, "remote", "set-url", "origin", remote("author/cart"))
    hub.open_pull("fix-total", fork_owner="stranger")
    pull = push(user.cwd, hub.open_pull("fix-total", fork_owner="author"))
    hub.permission = "READ"
    asked = {"cwd": tmp_path, "recording_id": user.client().rec_list().items[0].recording_id}
    assert "--repo" in refusal(post, **asked).next
    done = post(repo=REPO, **asked)
    assert (done.url, done.reel, hub.uploads) == (pull.comments[0].url, "none", [])
    assert all(words in done.notices[0] for words in ("can write to", "--link", done.reel_path))
    git(tmp_path, "remote", "add", "upstream", remote())
    assert post(**asked).url == done.url


def test_in_actions_the_text_links_to_the_artifact(user, hub, pull, post, tmp_path):
    git(user.cwd, "checkout", "-q", "--detach")
    try:
        env = {"GH_TOKEN": ACTIONS_TOKEN}
        assert "--pr N" in refusal(post, env=env).next
        done = post(env=env | {"GITHUB_REF": "refs/pull/1/merge"}, link=ARTIFACT)
        assert (done.reel, done.notices, "upload" in hub.requests) == ("linked", [], False)
        (event := tmp_path / "event.json").write_text('{"pull_request": {"number": 1}}')
        assert post(env=env | {"GITHUB_EVENT_PATH": str(event)}).url == done.url
        assert post(env=env, pr=1, link=f"{ARTIFACT})<b>`").url == done.url
    finally:
        git(user.cwd, "checkout", "-q", "fix-total")
    assert pull.comments[0].body.endswith(f"\n\n[Watch the reel]({ARTIFACT}%29%3Cb%3E%60)")


def test_an_update_without_a_reel_drops_the_old_one(hub, pull, post):
    post()
    post(reel=False)
    assert (hub.videos(pull.comments[0]), len(hub.uploads)) == ([], 1)


@pytest.mark.long
def test_a_share_is_made_only_after_a_yes_and_kept_only_with_its_comment(hub, tmp_path):
    with seaweed(tmp_path, "reels") as store, Install(tmp_path / "sharer") as user:
        user.env |= store.env | hub.env(user.env["PATH"], ACTIONS_TOKEN)
        begin_branch(user.cwd)
        user.cli("run", "--verify", CHECK, "--", "sh", "-c", FIX)
        git(user.cwd, "commit", "-qam", "Fix the total")
        pull = push(user.cwd, hub.open_pull("fix-total"))
        user.data("config", "set", "share.endpoint", store.endpoint)
        user.data("config", "set", "share.bucket", "reels")
        assert "anyone who has the link? [y/N]" in on_a_terminal(user, "n")[1]
        hub.may_comment = False
        assert user.cli("pr", "comment").returncode == 1
        assert user.data("share", "list")["items"] == []
        hub.may_comment = True
        assert user.data("pr", "comment")["reel"] == "shared"
        [share] = user.data("share", "list")["items"]
        assert f"]({share['url']})" in pull.comments[0].body
        assert "too short" in user.envelope("share", "revoke", share["share_id"][-7:])[1]["message"]
        user.data("share", "revoke", share["share_id"][-8:])
        assert user.data("share", "list")["items"] == []


MISHAPS = {
    "a refused token": ({"logins": {}}, {}, "refused gh's token", "GH_TOKEN"),
    "not signed in": ({}, {"env": {"GH_TOKEN": "", "GH_HOST": ""}}, "not signed", "gh auth login"),
    "no gh": ({}, {"env": {"PATH": "/nowhere"}}, "not on the PATH", "cli.github.com"),
    "no pull request": ({"pulls": []}, {}, "has no pull request", "gh pr create"),
    "a wrong number": ({}, {"pr": 9}, "number of 9", "Check --pr"),
    "a failed upload": ({"upload_status": 422}, {}, "nothing was posted", "--no-reel"),
    "a read-only token": ({"may_comment": False}, {}, "not accessible", "pull-requests: write"),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_failure_posts_nothing_and_names_the_next_step_and_the_reel(hub, pull, post, mishap):
    state, asked, cause, step = MISHAPS[mishap]
    vars(hub).update(state)
    error = refusal(post, **asked)
    assert cause in error.message and step in error.next
    assert error.details["reel_path"] in error.next and Path(error.details["reel_path"]).is_file()
    assert pull.comments == []


def test_a_failed_update_leaves_the_old_verdict_with_its_own_reel(hub, pull, post):
    post()
    before, hub.upload_status = pull.comments[0].body, 500
    assert "The earlier comment" in refusal(post).message
    assert pull.comments[0].body == before


def test_a_closed_pull_request_no_repository_and_no_recording_are_named(hub, pull, post, tmp_path):
    assert "no git repository" in refusal(post, cwd=tmp_path).message
    assert refusal(post, recording_id=f"rec_{'0' * 16}").code == "not_found"
    pull.state = "MERGED"
    assert refusal(post).message == f"{pull.url} is merged."
    assert (pull.comments, hub.uploads) == ([], [])


def test_a_gh_that_hangs_is_ended(hub, pull, post, monkeypatch):
    monkeypatch.setattr(gh_module, "PATIENCE_S", 0.3)
    hub.hangs = True
    assert refusal(post).code == "remote_timeout"
    assert not [each for each in psutil.Process().children() if each.name() == "gh"]


def test_what_a_broken_gh_says_is_passed_on_without_a_token(post, tmp_path):
    script = tmp_path / "gh"
    script.touch(0o755)
    broken = partial(refusal, post, env={"PATH": str(tmp_path), "GH_TOKEN": "0123456789abcdef"})
    script.write_text('#!/bin/sh\necho "bad header $GH_TOKEN ghp_stored" >&2; exit 1')
    assert broken().message == "gh said: bad header [token] [token]."
    script.write_text("#!/bin/sh\necho Welcome")
    assert "not what GitHub gives" in broken().message


def test_a_dry_run_needs_no_gh_and_no_grant(user, hub, pull, post):
    done = user.cli("pr", "comment", "--dry-run", env={"PATH": "/usr/bin", "CLAUDECODE": "1"})
    assert (done.returncode, hub.requests) == (0, [])
    assert done.out == post(reel=False).body + "\n"


@pytest.mark.parametrize("words", [["--link", "javascript:x"], ["--repo", "evil.example/a/b"]])
def test_a_link_must_be_a_web_address_and_a_repository_names_no_host(user, hub, words):
    done = user.cli("pr", "comment", *words)
    assert (done.returncode, hub.requests) == (2, [])
    assert f"{words[0]} cannot take that value" in done.err


def on_a_terminal(user, answer, *, is_piped=False):
    ours, theirs = pty.openpty()
    errors = subprocess.DEVNULL if is_piped else theirs
    with user.popen("pr", "comment", stdin=theirs, stderr=errors) as process:
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 65536)
        os.write(ours, f"{answer}\n".encode())
        process.wait()
    os.close(ours)
    return process.returncode, shown.decode().replace("\r\n", "\n")


def test_a_terminal_shows_what_will_be_public_and_asks(user, hub, pull):
    code, shown = on_a_terminal(user, "", is_piped=True)
    assert (code, set(hub.requests)) == (1, {"read"})
    assert f"{REPO}, which is public" in shown and pull.url in shown
    assert on_a_terminal(user, "y") == (0, shown)
    [upload], [comment] = hub.uploads, pull.comments
    posted = comment.body.partition("\n")[2].replace(upload.url, "(the reel, playing here)")
    assert shown.startswith(f"{posted}\n\npull request:")
    assert Path(shown.split("reel:  ")[1].split()[0]).read_bytes() == upload.data


def test_an_agent_in_its_shell_needs_the_scope_and_can_be_stopped(user, hub, pull):
    as_codex = partial(user.envelope, "pr", "comment", "--yes", env={"CODEX_THREAD_ID": "t"})
    code, answer = as_codex()
    assert (code, hub.requests) == (1, [])
    assert "`gapreel grants add codex --scope share:create`" in answer["next"]

    user.data("grants", "add", "codex", "--scope", "share:create")
    hub.before = lambda request: request == "upload" and user.client().control_stop()
    assert (as_codex()[1]["code"], pull.comments) == ("control_stopped", [])
    hub.before = lambda _: None
    user.data("resume")
    assert as_codex()[1]["data"]["status"] == "created"


def test_whatever_runs_inside_gapreel_run_needs_the_scope(user, hub, pull):
    done = user.cli("run", "--", "gapreel", "pr", "comment", "--session", "other")
    user.data("rec", "delete", "last")
    assert (done.returncode, hub.requests) == (1, [])
    assert "gapreel grants add gapreel-run --scope share:create" in done.err


def test_a_script_is_held_to_its_tokens_scopes(user, hub, pull):
    token = user.data("tokens", "mint", "reader", "--scope", "rec:read")["token"]
    _, answer = user.envelope("pr", "comment", env={"GAPREEL_CORE_TOKEN": token})
    assert (answer["code"], answer["scope"], hub.requests) == ("scope_denied", "share:create", [])


def test_the_verb_uses_the_callers_gh_and_not_the_daemons(user, hub, pull):
    user.data("pr", "comment", env={"GH_TOKEN": OTHER_TOKEN})
    assert [each.author for each in pull.comments] == ["reviewer"]
    stored = user.stored_bytes()
    assert OTHER_TOKEN.encode() not in stored and TOKEN.encode() not in stored


@pytest.mark.long
def test_over_mcp_it_posts_the_same_comment_until_it_is_stopped(user, hub, pull, post):
    user.data("grants", "add", "poster", "--scope", "share:create")
    with McpClient(user, name="poster") as client:
        assert client.error("pr_comment", dry_run=True)["code"] == "scope_denied"
        assert client.data("pr_comment")["url"] == post().url
        before, stopped = pull.comments[0].body, threading.Event()

        def stop(request):
            if request == "upload":
                user.client().control_stop()
                stopped.wait()

        hub.before = stop
        assert client.error("pr_comment")["code"] == "control_stopped"
        daemon, running = user.address["pid"], partial(psutil.process_iter, ["ppid", "name"])
        eventually(lambda: {"ppid": daemon, "name": "gh"} not in (p.info for p in running()))
        stopped.set()
    user.data("resume")
    assert [each.body for each in pull.comments] == [before]
