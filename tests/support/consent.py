"""Callers other than the owner, and an owner who is there to be asked."""

import uuid
from contextlib import contextmanager

from gapreel_sdk import Client
from gapreel_sdk.home import Home
from gapreel_sdk.websocket import open_socket
from gapreel_sdk.wire import Wire
from tests.support.install import eventually


@contextmanager
def listening(install):
    with open_socket(Wire(Home(install.home)), "/events") as events:
        yield events


def holding(install, token, name, session=None):
    client = Client(home=install.home, session=session or name, token=token, autostart=False)
    client.name, client.token = name, token
    return client


def agent(install, name=None, *scopes, session=None):
    """A client with an agent's token. With no name, one that the daemon has never met."""
    owner = install.client()
    identity = owner.agent_token(name or f"agent-{uuid.uuid4().hex}")
    if scopes:
        owner.grant_add(identity.agent, list(scopes))
    return holding(install, identity.token, identity.agent, session)


def script(install, *scopes, **terms):
    minted = install.client().token_mint(uuid.uuid4().hex, list(scopes), **terms)
    return holding(install, minted.token, f"script:{minted.name}")


def question_from(owner, client):
    """The first that the owner has been asked for this client, once there is one."""
    return eventually(lambda: [x for x in owner.approval_list().items if x.agent == client.name])[0]
