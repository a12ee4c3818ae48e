"""The result of each operation.

Unknown fields are kept and enumerations are plain strings, so that this release can read the
answers of a later one. Times are milliseconds from the recording's start, except in `Placement`
and `Artifact`, where they are from the reel's.
"""

from gapreel_sdk.api import *  # noqa: F403
