"""Flows on applications by others, recorded on one new server and replayed on another."""

import re

import pytest

from gapreel.features.replay.spec.reader import read_spec
from tests.features.replay.conftest import over_mcp
from tests.features.replay.recorded import environment, transpile
from tests.support.web_apps import ADMIN, ADMIN_PASSWORD, django_admin, django_rows, jupyterlab

NEW_PASSWORD = "damson-Plover-29"
COLLEAGUES = """
select username, first_name, is_staff, auth_group.name from auth_user
join auth_user_groups on user_id = auth_user.id join auth_group on group_id = auth_group.id
"""


def record(install, url, flow, path):
    with over_mcp(install) as call:
        call("browser_tab_new", url=url, private=True)
        call("rec_start", target={"kind": "browser_tab"})
        flow(call)
        return transpile(install, call("rec_stop")["recording_id"], path)


def replay(install, path, url, *secrets):
    """`secrets` are in the order in which the flow asks for them."""
    params = dict(zip(read_spec(path).spec.params, secrets, strict=True))
    assert [secret for secret in secrets if secret in path.read_text()] == []
    install.data("replay", path, "--base-url", url, env=environment(params))


def ref(call, pattern):
    return re.search(rf"(?s){pattern}.*?ref=(\w+)", call("browser_snapshot")["snapshot"])[1]


def add_a_colleague(call):
    def fill(values):
        for label, value in values.items():
            call("browser_fill", role="textbox", text=label, value=value)

    fill({"Username:": ADMIN, "Password:": ADMIN_PASSWORD})
    call("browser_press", key="Enter")
    call("browser_click", ref=ref(call, 'link "Users".*?link "Add"'))
    fill({"Username:": "grace", "Password:": NEW_PASSWORD, "Password confirmation:": NEW_PASSWORD})
    call("browser_click", role="button", text="Save")
    fill({"First name:": "Grace"})
    call("browser_click", role="checkbox", text="Staff status", checked=True)
    call("browser_click", role="link", text="Add another group")
    fill({"Name:": "Editors"})
    call("browser_click", role="button", text="Save")
    call("browser_expect", text="Editors")
    call("browser_click", role="button", text="Save")
    call("browser_expect", text="was changed successfully")


def test_adding_a_user_and_a_group_in_djangos_admin_replays(shared, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    with django_admin(first) as url:
        spec = record(shared, f"{url}/admin/", add_a_colleague, tmp_path / "colleague.yaml")
    with django_admin(second) as url:
        replay(shared, spec, url, ADMIN_PASSWORD, NEW_PASSWORD, NEW_PASSWORD)
    for folder in (first, second):
        assert django_rows(folder, COLLEAGUES) == [("grace", "Grace", 1, "Editors")]


def write_a_note(call):
    call("browser_fill", role="textbox", text="Password or token", value=ADMIN_PASSWORD)
    call("browser_click", role="button", text="Log in")
    call("browser_expect", text="Text File", timeout_ms=60_000)
    call("browser_expect", text="Jupyter news", timeout_ms=20_000)
    call("browser_click", role="button", text="No")
    call("browser_click", text="Text File")
    call("browser_expect", text="Spaces: 4", timeout_ms=20_000)
    call("browser_fill", selector=".cm-content", value="Buy lamp oil")
    call("browser_click", role="menuitem", text="File")
    call("browser_click", ref=ref(call, 'menuitem "Save Text '))
    call("browser_fill", selector=".jp-Dialog input[type=text]", value="errands.txt")
    call("browser_click", role="button", text="Rename and Save")
    renamed = "/api/contents/untitled.txt"
    call("browser_wait_for_request", url_pattern=renamed, method="PATCH", status=200)


@pytest.mark.long
def test_writing_a_file_in_jupyterlab_replays(shared, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    with jupyterlab(first) as url:
        spec = record(shared, f"{url}/lab", write_a_note, tmp_path / "note.yaml")
    with jupyterlab(second) as url:
        replay(shared, spec, url, ADMIN_PASSWORD)
    for folder in (first, second):
        assert (folder / "errands.txt").read_text() == "Buy lamp oil"
