"""Finding a branch's work in a large library, all of which was made in the same repository."""

import time
from contextlib import closing

from gapreel.recording.library import Library
from gapreel.timeline.journal import unseal
from gapreel_sdk.home import Home
from tests.benchmarks.measure import Figure
from tests.features.pull_requests.shop import COMMIT, FIX, TAX, TEST, Shop
from tests.support.install import Install
from tests.support.staged import sealed


def run(scratch, recordings=10_000, turns=30):
    with Install(scratch) as user:
        with user.start().http() as user.hooks:
            shop = Shop(user, scratch / "shop")
            old = shop.work("Try another rate", TAX, TEST, "git checkout -q -- .").id
            session = shop.session().turn("Fix the total", FIX, TEST, COMMIT)
            for number in range(turns - 1):
                session.turn("Go on", f"echo 'STEP_{number} = 1' >> shop/cart.py", TEST, COMMIT)
            session.tell("SessionEnd", reason="other")
        user.kill()
        journal = user.home / "recordings" / old / "journal.jsonl"
        for number in range(recordings):
            copy = journal.parent.with_name(f"rec_{number:016x}")
            copy.mkdir()
            (copy / journal.name).write_bytes(_renamed(journal, old, copy.name))
        with closing(Library(Home(user.home))) as library:
            library.reconcile()
        user.start()
        for label, reel, most_s in (("first", False, 2), ("next", False, 1), ("reel", True, 5)):
            began = time.perf_counter()
            draft = shop.draft(reel=reel)
            took_s = time.perf_counter() - began
            assert (draft.verdict, len(draft.review.turns)) == ("passed", turns)
            label = f"draft of {turns} turns among {recordings:,} recordings, {label}"
            yield Figure(label, f"{took_s:.2f} s", f"under {most_s} s", took_s < most_s)


def _renamed(journal, old, new):
    lines = (unseal(line).content for line in journal.read_bytes().splitlines())
    return sealed(*(line.replace(old.encode(), new.encode()) for line in lines))
