"""Where a bucket's keys come from: the daemon's environment or an AWS profile, and nowhere else."""

from __future__ import annotations

import logging
from datetime import datetime
from typing import Any, NamedTuple

import botocore.session
from botocore import credentials

from gapreel.features.sharing.refusals import GIVE_KEYS
from gapreel_sdk.errors import GapreelError

# A failed refresh is logged with a credential process's output, which can hold keys.
logging.getLogger("botocore").setLevel(logging.CRITICAL)

_SIGN_INS = ("role_arn", "sso_session", "sso_start_url", "login_session")


class Keys(NamedTuple):
    key_id: str
    secret: str
    token: str | None
    end: datetime | None


def session_for(profile: str, region: str) -> Any:
    """A new one each time, so that an edited profile counts with no restart."""
    session = botocore.session.Session(profile=profile or None)
    # The mode `auto` asks the metadata service for the region, in every client that is made.
    session.set_config_variable("defaults_mode", "legacy")
    region = region or session.get_config_variable("region") or "us-east-1"
    session.set_config_variable("region", region)
    return session


def keys_of(session: Any, *, named: bool) -> Keys:
    """botocore's own chain would go on to metadata services and to Amazon's sign-in hosts."""
    found = None if named else credentials.EnvProvider().load()
    found = found or _in_profile(session)
    if not found:
        raise GapreelError("not_configured", "There are no keys for the bucket.", GIVE_KEYS)
    key_id, secret, token = ((part or "").strip() for part in found.get_frozen_credentials()[:3])
    # botocore has no public name for the time.
    return Keys(key_id, secret, token or None, getattr(found, "_expiry_time", None))


def _in_profile(session: Any) -> Any:
    name = session.get_config_variable("profile") or "default"
    profile = session.get_scoped_config()
    if profile.keys() & _SIGN_INS:
        raise GapreelError(
            "not_configured",
            f"The AWS profile {name!r} signs in through a service, which Gapreel never asks.",
            "The user has to name in share.profile one that holds keys, or that has "
            f"`credential_process = aws configure export-credentials --profile {name}`.",
        )
    sources = [
        credentials.SharedCredentialProvider(session.get_config_variable("credentials_file"), name),
        credentials.ProcessProvider(name, lambda: session.full_config),
        credentials.ConfigProvider(session.get_config_variable("config_file"), name),
    ]
    return credentials.CredentialResolver(sources).load_credentials()
