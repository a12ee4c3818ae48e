"""The folder's tests share the `shared` daemon, and so its managed browser."""

import uuid
from contextlib import contextmanager

import pytest

from tests.browser.checkout import consenting
from tests.browser.conftest import LOOPBACK, USUAL_SCOPES, site, store, typist, visitor
from tests.support.components import require_program
from tests.support.consent import listening
from tests.support.mcp import McpClient

__all__ = ["site", "store", "typist", "visitor"]


@contextmanager
def over_mcp(install, *scopes):
    """Gives a function that calls a tool as a new agent, whose user agrees to everything."""
    require_program("chromium")
    owner, name = install.client(), f"agent-{uuid.uuid4().hex[:8]}"
    owner.grant_add(name, [*USUAL_SCOPES, *scopes], sites=LOOPBACK)
    try:
        with McpClient(install, name=name) as mcp, listening(install):
            yield consenting(mcp, owner)
    finally:
        owner.grant_revoke(name)


@pytest.fixture(scope="session")
def owner(shared):
    require_program("chromium")
    return shared.client(f"owner-{uuid.uuid4()}")
