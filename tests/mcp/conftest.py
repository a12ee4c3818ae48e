import uuid

import pytest

from tests.support.mcp import McpClient


@pytest.fixture(scope="session")
def _server(shared):
    with McpClient(shared) as client:
        yield client


@pytest.fixture
def stranger(_server, shared):
    """The one shared server, under a client name and a session that the daemon has never met."""
    _server.name = _server.session = f"agent-{uuid.uuid4().hex}"
    _server.tasks = False
    yield _server
    owner = shared.client(_server.session)
    if owner.rec_status().state == "recording":
        owner.rec_stop()
    for question in owner.approval_list().items:
        owner.approval_decide(question.approval_id, allow=False)


@pytest.fixture
def allowed(stranger, shared):
    shared.client().grant_add(stranger.name, ["rec:*", "rec:delete"])
    return stranger
