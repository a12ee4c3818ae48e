"""A handler for each declared operation. Importing a module binds those that it has."""

import gapreel.features.administration.installers
import gapreel.features.administration.settings
import gapreel.features.administration.status
import gapreel.features.administration.window
import gapreel.features.agent_runs.handlers
import gapreel.features.browsing.acts
import gapreel.features.browsing.looks
import gapreel.features.browsing.managed
import gapreel.features.browsing.pairing
import gapreel.features.browsing.tabs
import gapreel.features.desktop_tools.clipboard
import gapreel.features.desktop_tools.stills
import gapreel.features.evidence.handlers
import gapreel.features.exports.handlers
import gapreel.features.issues.handlers
import gapreel.features.narration.handlers
import gapreel.features.permissions.approvals
import gapreel.features.permissions.grants
import gapreel.features.recordings.importing
import gapreel.features.recordings.library
import gapreel.features.recordings.writing
import gapreel.features.replay.handlers
import gapreel.features.replay.transpile_handlers
import gapreel.features.sharing.handlers
import gapreel.features.skills.handlers
import gapreel.features.skills.mining_handlers
import gapreel.features.skills.use_handlers
import gapreel.features.tapes.handlers
import gapreel.features.traces.handlers  # noqa: F401
