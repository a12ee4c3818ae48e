"""Listing many skills, and reading and appending to a long log of their uses."""

import time

from gapreel.features.skills.ledger import Use
from gapreel_sdk.home import Home
from tests.benchmarks.measure import Figure, cpu_s
from tests.support.install import Install
from tests.support.written_skills import WHOLE, write_skill


def run(scratch, skills=100, uses=100_000):
    def timed(name, work, most_ms):
        began, spent = time.perf_counter(), cpu_s(user.address["pid"])
        work()
        ms = (time.perf_counter() - began) * 1000
        value = f"{ms:,.0f} ms, {cpu_s(user.address['pid']) - spent:.2f} CPU-s"
        return Figure(name, value, f"at most {most_ms:,} ms", ms <= most_ms)

    with Install(scratch / "user") as user:
        owner = user.start().client()
        for n in range(skills):
            write_skill(user.root / "home", f"s{n}", WHOLE + "\n- Run `make lint` again.\n" * 150)
        yield timed(f"skill list: {skills:,} skills of 4 kB", owner.skill_list, 3000)
        with Home(user.home).skill_outcomes.open("w") as log:
            for n in range(uses):
                use = Use(skill=f"s{n % skills}", use_id=str(n), outcome="success", revision="a")
                print(use.model_dump_json(), file=log)
        yield timed(f"skill bench: {uses:,} uses, first read", owner.skill_bench, 3000)
        yield timed("skill bench: again", owner.skill_bench, 1000)
        yield timed("skill outcome", lambda: owner.skill_outcome("s0", "success"), 100)
