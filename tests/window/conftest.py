import shutil

import pytest

from tests.support.chromium import chromium
from tests.support.install import Install
from tests.window.looking import sign_in, tab
from tests.window.stock import stage_hostile, stage_run


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """Not the shared daemon, since these tests press Stop and count the library."""
    with Install(tmp_path_factory.mktemp("window")) as install:
        install.start()
        stage_run(install.home / "recordings")
        stage_hostile(install.home / "recordings")
        install.client().catalog_reindex()
        yield install


@pytest.fixture
def user(stocked):
    owner = stocked.client()
    before = {item.recording_id for item in owner.rec_list().items}
    yield stocked
    owner.control_stop()
    for grant in owner.grant_list().items:
        owner.grant_revoke(grant.agent)
    shutil.rmtree(stocked.home / "issues", ignore_errors=True)
    for denial in owner.approval_list().denied:
        owner.approval_lift(denial.approval_id)
    for still_open in owner.rec_list(outcome="recording").items:
        owner.rec_stop(recording_id=still_open.recording_id)
    for added in {item.recording_id for item in owner.rec_list().items} - before:
        owner.rec_delete(added)


@pytest.fixture
def page(browser):
    with tab(browser) as page:
        yield page


@pytest.fixture
def window(user, page):
    return sign_in(page, user)
