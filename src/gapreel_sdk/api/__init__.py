"""A module for each feature, with its arguments, results and operations.

Routes, tools, clients, verbs and the reference derive from these, in this order.
"""

# ruff: noqa: F403, I001
from gapreel_sdk.api.common import *
from gapreel_sdk.api.table import *
from gapreel_sdk.api.importing import *
from gapreel_sdk.api.replay import *
from gapreel_sdk.api.tapes import *
from gapreel_sdk.api.skills import *
from gapreel_sdk.api.administration import *
from gapreel_sdk.api.recordings import *
from gapreel_sdk.api.review import *
from gapreel_sdk.api.redaction import *
from gapreel_sdk.api.evidence import *
from gapreel_sdk.api.exports import *
from gapreel_sdk.api.traces import *
from gapreel_sdk.api.narration import *
from gapreel_sdk.api.sharing import *
from gapreel_sdk.api.pull_requests import *
from gapreel_sdk.api.pull_request_comments import *
from gapreel_sdk.api.browsing import *
from gapreel_sdk.api.desktop_tools import *
from gapreel_sdk.api.agent_runs import *
from gapreel_sdk.api.issues import *
from gapreel_sdk.api.packs import *
from gapreel_sdk.api.permissions import *
