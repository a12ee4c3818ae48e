"""`skill suggest` over a library of made-up runs, and over one ten times its size."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from statistics import median

from gapreel.recording.account import rfc3339, summary
from gapreel.recording.catalog import Catalog, Entry
from gapreel.recording.entries import stamp_of
from gapreel.recording.folder import Folder
from gapreel.timeline.model import read_timeline
from gapreel_sdk.home import Home
from gapreel_sdk.results import SkillSuggestions
from tests.benchmarks.measure import Figure, cpu_s, peak_mb
from tests.support.install import Install
from tests.support.staged import header, sealed

# Each task's commands, and the steps that a suggestion of it should list.
TASKS = [
    {
        "npm version {version} --no-git-tag-version": "npm version",
        "npm run build": "npm run build",
        'git commit -am "Release {version}"': "git commit",
        "git tag v{version}": "git tag",
        "npm publish": "npm publish",
    },
    {
        "docker build -t shop/{word}:{version} .": "docker build",
        "docker push shop/{word}:{version}": "docker push",
        "kubectl apply -f deploy/{word}.yaml": "kubectl apply",
        "kubectl rollout status deploy/{word}": "kubectl rollout status",
    },
    {
        "alembic revision --autogenerate -m '{word}'": "alembic revision",
        "alembic upgrade head": "alembic upgrade",
        "python scripts/seed.py --only {word}": "python seed.py",
    },
]
_OTHER_COMMANDS = [
    "ls -la src/{word}",
    "cat src/{word}.py | head -50",
    'rg -n "{word}" src',
    "git status --short",
    "git diff src/{word}.py",
    "pytest tests/test_{word}.py -q 2>&1 | tail -20",
    "ruff check src/{word}.py",
    "mypy src",
    'git add -A && git commit -m "Mend {word}"',
    "curl -s localhost:8000/{word}",
    "python scripts/job_{number}.py --on {word}",
    "make step{number}",
]


def _noise(chance):
    """Nearly every command is one of a kind, so that no cache flatters the figure."""
    word = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7))
    if chance.random() < 0.45:
        return chance.choice(["Read", "Read", "Edit"]), f"src/{word}.{chance.choice(['py', 'ts'])}"
    return "Shell", chance.choice(_OTHER_COMMANDS).format(word=word, number=chance.randrange(100))


def _steps(chance, count):
    steps = [_noise(chance) for _ in range(count)]
    for part, task in enumerate(TASKS):
        if chance.random() < 0.2:
            version = f"{chance.randrange(9)}.{chance.randrange(30)}.0"
            done = [("Shell", line.format(version=version, word="cart")) for line in task]
            done.insert(chance.randrange(1, len(done)), _noise(chance))
            at = part * count // 3 + chance.randrange(count // 3 - len(done))
            steps[at : at + len(done)] = done
    return steps


def _began(n):
    return datetime(2026, 1, 2, tzinfo=UTC) + timedelta(minutes=n)


def stock(root, numbers, steps):
    """Journals as an agent's stream leaves them, with about 1 KB for each step."""
    for n in numbers:
        chance, name = random.Random(n), f"rec_{n:016x}"
        lines = []
        for at, (verb, subject) in enumerate(_steps(chance, steps)):
            ids = {"id": f"evt-{at + 1:03}", "at_ms": at * 1000}
            tool, key = ("Bash", "command") if verb == "Shell" else (verb, "file_path")
            call = {"label": f"{verb}: {subject}", "tool": tool, "input": {key: subject}}
            trace = {"source": "stream", "trace_id": "1" * 32, "span_id": f"{at:016x}"}
            status = "failed" if chance.random() < 0.03 else "ok"
            output = f"{subject}\n" * (600 // len(subject))
            lines.append({"kind": "action_begin", **ids, **call, **trace})
            lines.append({"kind": "action_end", **ids, "status": status, "output": output})
        lines.append({"kind": "stop", "at_ms": steps * 1000})
        first = header(name, started_at=_began(n), target="none").model_dump_json()
        (root / name).mkdir()
        contents = map(str.encode, [first, *map(json.dumps, lines)])
        (root / name / "journal.jsonl").write_bytes(sealed(*contents))


def _measured(user):
    """The answer, its seconds and CPU-seconds, and how long other calls took meanwhile."""
    daemon, other, waits_ms = user.address["pid"], user.client("other"), []
    before, began = cpu_s(daemon), time.perf_counter()

    def ask():
        with user.http() as http:
            data = http.post("/tools/skill_suggest", timeout=None).json()["data"]
        return SkillSuggestions(**data), time.perf_counter() - began

    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(ask)
        while not call.done():
            asked = time.perf_counter()
            other.rec_status()
            waits_ms.append((time.perf_counter() - asked) * 1000)
            time.sleep(0.1)
    return *call.result(), cpu_s(daemon) - before, waits_ms


def run(scratch, recordings=1000, steps=200, factor=10):
    with Install(scratch) as user:
        user.start()
        stocked, first_cpu_s = 0, None
        for size in dict.fromkeys([recordings, recordings * factor]):
            stock(user.home / "recordings", range(stocked, size), steps)
            user.data("daemon", "stop")
            _catalogue(user, range(stocked, size))
            stocked = size
            user.start()
            answer, took, cpu, waits_ms = _measured(user)
            name, value = f"suggest, {size:,} runs: first call", f"{took:.1f} s, {cpu:.1f} CPU-s"
            if first_cpu_s is None:
                first_cpu_s = cpu
                yield Figure(name, value, "at most 5 s", took <= 5)
            else:
                value += f": {cpu / first_cpu_s:.1f} times"
                most = 1.3 * factor
                yield Figure(name, value, f"at most {most:g} times", cpu <= most * first_cpu_s)
            value = f"median {median(waits_ms):.0f} ms, longest {max(waits_ms):.0f} ms"
            yield Figure("  other calls meanwhile", value, "under 250 ms", max(waits_ms) < 250)
            _, took, cpu, _ = _measured(user)
            yield Figure("  second call", f"{took:.1f} s, {cpu:.1f} CPU-s")
            listed = [item.steps for item in answer.items]
            found = sum(list(task.values()) in listed for task in TASKS)
            value = f"{found} of {len(TASKS)}, among {answer.total} suggestions"
            yield Figure(
                "  planted tasks found", value, "all, no other", found == answer.total == len(TASKS)
            )
            yield Figure("  daemon's peak memory", f"{peak_mb(user.address['pid']):.0f} MB")


def _catalogue(user, numbers):
    """As recording them would have. A daemon would first read each journal to do so."""
    catalog, home = Catalog(Home(user.home).catalog), user.home / "recordings"
    model = Folder(home / f"rec_{numbers[0]:016x}")
    entry = summary(model, read_timeline(model.journal))
    for n in numbers:
        own = {"recording_id": f"rec_{n:016x}", "started_at": rfc3339(_began(n))}
        folder = Folder(home / own["recording_id"])
        catalog.put(Entry(entry.model_copy(update=own), [], [], stamp_of(folder)))
    catalog.close()
