"""`python -m tests.benchmarks [NAME...]`: measure Gapreel beside its peers, on a quiet machine.

Numbers after a name go to its `run`: `tab:10:1` is one round of ten seconds.
"""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import (
    browser,
    cut,
    demo,
    diff,
    drawn,
    flood,
    highlights,
    hook,
    idle,
    importing,
    library_tui,
    mark,
    mcp,
    packs,
    pull_requests,
    refusals,
    replay,
    replay_list,
    review,
    scale,
    screen,
    scrub,
    skill_uses,
    start,
    stop,
    suggest,
    survey,
    tab,
    tenfold,
    tui,
    wayland,
    window,
)

BENCHMARKS = {
    "screen": screen.run,
    "wayland": wayland.run,
    "typing": screen.run_typing,
    "cut": cut.run,
    "drawn": drawn.run,
    "demo": demo.run,
    "highlights": highlights.run,
    "tab": tab.run,
    "tab-job": tab.run_job,
    "tui": tui.run,
    "hook": hook.run,
    "hooked-agents": hook.run_agents,
    "start": start.run,
    "mcp": mcp.run,
    "window": window.run,
    "library-tui": library_tui.run,
    "browser": browser.run,
    "replay": replay.run,
    "replay-list": replay_list.run,
    "import": importing.run,
    "packs": packs.run,
    "review": review.run,
    "pull_requests": pull_requests.run,
    "diff": diff.run,
    "suggest": suggest.run,
    "skill-uses": skill_uses.run,
    "scrub": scrub.run,
    "refusals": refusals.run,
    "stop": stop.run,
    "mark": mark.run,
    "flood": flood.run,
    "idle": idle.run,
    "scale": scale.run,
    "survey": survey.run,
    "tenfold": tenfold.run,
}

missed = 0
for asked in sys.argv[1:] or BENCHMARKS:
    name, *numbers = asked.split(":")
    with tempfile.TemporaryDirectory(prefix="gapreel-benchmark-") as scratch:
        for figure in BENCHMARKS[name](Path(scratch), *map(int, numbers)):
            verdict = {None: "", True: "met", False: "MISSED"}[figure.met]
            print(f"{figure.name:<46} {figure.value:<40} {figure.target:<16} {verdict}", flush=True)
            missed += figure.met is False
sys.exit(missed > 0)
