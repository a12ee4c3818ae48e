"""The arguments of each operation. Field order is public: the clients take them by position."""

from gapreel_sdk.api import *  # noqa: F403
