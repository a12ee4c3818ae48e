"""The operations table, and each operation in it."""

from gapreel_sdk.api import *  # noqa: F403
