"""The tab that a replay leaves ready for the next."""

from contextlib import suppress

import psutil
import pytest

from tests.features.replay.test_engine import go, see, write
from tests.support.install import eventually

__all__ = ["write"]

VISIT = """<body><script>
    document.write(`[${[document.cookie, localStorage.length, innerWidth]}]`);
    document.cookie = "seen=1; max-age=60";
    localStorage.seen = 1</script>"""


def test_each_replay_has_a_fresh_context_and_its_own_viewport(owner, site, write):
    page, before = site.add(VISIT), owner.browser_tab_list().items
    specs = [write(go(page), see(f"[,0,{n}]"), viewport=[n, 720]) for n in (1280, 900, 1280)]
    assert owner.spec_replay(specs).passed
    assert owner.spec_replay(specs[:1]).passed
    assert {tab.ref for tab in owner.browser_tab_list().items} <= {tab.ref for tab in before}


@pytest.mark.long
def test_a_replay_does_without_a_spare_that_has_died(fresh, site, write):
    owner, spec = fresh.start().client(), write(go(site.add(VISIT)), see("[,0,1280]"))
    daemon = psutil.Process(fresh.address["pid"])
    for part in ("--type=renderer", "run-driver"):
        assert owner.spec_replay([spec]).passed
        doomed = eventually(lambda part=part: _running(daemon, part))
        for each in doomed:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        psutil.wait_procs(doomed, 10)
    assert owner.spec_replay([spec]).passed


def _running(daemon, part):
    found = []
    for each in daemon.children(recursive=True):
        with suppress(psutil.Error):
            found += [each] if part in " ".join(each.cmdline()) else []
    return found
