"""A review of 10,000 steps, and of ten times that, through the daemon."""

import random
import time

from gapreel.timeline import events as e
from tests.benchmarks.measure import Figure, peak_mb
from tests.review.journals import FAIL, PASS, Written
from tests.support.install import Install

_LOOKS = ["rg -n {word} src | head -20", "git diff src/{word}.py", "ls -la src/{word}"]
_OTHERS = ["python scripts/{word}.py --dry", 'git add -A && git commit -m "Mend {word}"']


def stock(folder, steps):
    """Nearly every command is one of a kind, so that no cache flatters the figure."""
    folder.mkdir(parents=True)
    run, chance = Written(folder, git=True, recording_id=folder.name), random.Random(steps)
    for number in range(steps):
        word, luck = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)), chance.random()
        path, text = f"src/part_{chance.randrange(steps // 50)}.py", f"{word} = 1\n" * 50
        if number % 100 == 0:
            run.look().add(e.Asked, text=f"Mend {word}")
        if luck < 0.4:
            run.end(run.begin("read", "Read", {"file_path": path}), text)
        elif luck < 0.6:
            run.edit(path, f"a\n{word} - 1\nb", f"a\n{word} + 1\nb")
        elif luck < 0.9:
            run.shell(chance.choice(_LOOKS * 2 + _OTHERS).format(word=word), text)
        else:
            command = f"pytest -q tests/test_{word}.py 2>&1 | tail -20"
            run.shell(command, text + chance.choice([PASS, PASS, FAIL]))
    run.shell("pytest", PASS).close()


def run(scratch, steps=10_000, factor=10):
    with Install(scratch) as user:
        user.start()
        first_s = None
        for size in (steps, steps * factor):
            name = f"rec_{size:016x}"
            stock(user.home / "recordings" / name, size)
            began = time.perf_counter()
            with user.http() as http:
                answer = http.post("/tools/rec_review", json={"recording_id": name}, timeout=None)
            took_s = time.perf_counter() - began
            label = f"review of {size:,} steps, read from disk"
            value = f"{took_s:.2f} s ({answer.json()['data']['verdict']})"
            if first_s is None:
                first_s = took_s
                yield Figure(label, value, "under 1 s", took_s < 1)
            else:
                most, times = 1.3 * factor, took_s / first_s
                yield Figure(label, f"{value}: {times:.1f} times", f"{most:g} times", times <= most)
            yield Figure("  daemon's peak memory", f"{peak_mb(user.address['pid']):.0f} MB")
