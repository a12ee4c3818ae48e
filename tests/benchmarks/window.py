"""The window with a large library, and with a long recording."""

import time
from datetime import UTC, datetime, timedelta
from statistics import median, quantiles

from gapreel.timeline.journal import unseal
from tests.benchmarks.measure import Figure
from tests.support.chromium import chromium
from tests.support.install import Install
from tests.support.staged import Staged, sealed

_LONG = "rec_ffffffff00000000"
_WORDS = ("cart", "login", "search", "invoice", "upload", "profile", "billing")

# Milliseconds from doing something until the page shows the words, or the video has a picture.
_UNTIL = """async ([action, value, wanted]) => {
    const began = action === "load" ? 0 : performance.now();
    if (action === "go") location.hash = value;
    if (action === "search") {
        const box = document.querySelector("[type=search]");
        box.value = value;
        box.dispatchEvent(new Event("input", {bubbles: true}));
    }
    const times = [];
    for (const words of wanted) {
        const shown = () => words === "video"
            ? document.querySelector("video")?.readyState >= 2
            : document.body.textContent.includes(words);
        do await new Promise(requestAnimationFrame); while (!shown());
        times.push(performance.now() - began);
    }
    return times;
}"""
_SCROLL = """async () => {
    const list = document.querySelector("[role=listbox]");
    const times = [];
    for (let frame = 0; frame < 300; frame++) {
        list.scrollTop += 200;
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, n) => time - times[n]);
}"""


def stock(root, recordings):
    """Copies of one recording of twenty steps, each under a name of its own."""
    first = datetime(2026, 1, 2, tzinfo=UTC)
    model = Staged(root.parent / "model", label="LABEL", started_at=first)
    for n in range(20):
        step = model.begin(n * 5000, f"Shell: pytest tests/test_{_WORDS[n % 7]}.py -k case_{n}")
        model.show(n * 5000)
        model.end(n * 5000 + 300, step)
    model.stop(100_000)
    lines = model.folder.journal.read_bytes().splitlines()
    journal = "\n".join(unseal(line).content.decode() for line in lines)
    video = model.folder.video.read_bytes()
    for n in range(recordings):
        folder = root / f"rec_{n:016x}"
        folder.mkdir()
        own = journal.replace(model.folder.id, folder.name).replace("LABEL", f"Run {n} done")
        moment = f"{first + timedelta(minutes=n):%Y-%m-%dT%H:%M}"
        contents = own.replace("2026-01-02T00:00", moment).encode().splitlines()
        (folder / model.folder.journal.name).write_bytes(sealed(*contents))
        (folder / model.folder.video.name).write_bytes(video)


def _stage_long(root, actions):
    run = Staged(root, _LONG)
    for n in range(actions):
        step = run.begin(n * 1500, f"Edit src/{_WORDS[n % 7]}_{n}.py")
        run.show(n * 1500)
        run.end(n * 1500 + 300, step, "ok" if n % 500 else "failed")
    run.stop(actions * 1500)


def _within(name, times_ms, most_ms):
    ms = median(times_ms)
    return Figure(name, f"{ms:,.0f} ms", f"at most {most_ms:,} ms", ms <= most_ms)


def run(scratch, recordings=10_000, actions=10_000):
    with Install(scratch / "user") as user, chromium() as browser:
        owner = user.start().client()
        stock(user.home / "recordings", recordings - 1)
        _stage_long(user.home / "recordings", actions)
        began = time.perf_counter()
        owner.catalog_reindex()
        yield Figure(f"reindexing {recordings:,}", f"{time.perf_counter() - began:.1f} s")

        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(owner.window_link().url)
        page.locator(".entry img").first.wait_for()
        loads = []
        for _ in range(5):
            page.reload()
            loads.append(page.evaluate(_UNTIL, ["load", "", ["1–50 of", "B used"]]))
        yield _within("library: first view", [each[0] for each in loads], 1000)
        yield _within("library: disk use shown", [each[1] for each in loads], 2000)
        names = [f"Run {n * recordings // 20} done" for n in range(1, 10)]
        searches = [page.evaluate(_UNTIL, ["search", name, [name]])[0] for name in names]
        yield _within("library: a search of labels and steps", searches, 300)

        for when, most_ms in (("first", 15_000), ("later", 3000)):
            wanted = [f"{actions:,} steps", "video"]
            steps_ms, video_ms = page.evaluate(_UNTIL, ["go", f"/recordings/{_LONG}", wanted])
            yield _within(f"{actions:,} actions, {when} visit: steps", [steps_ms], 2000)
            yield _within(f"{actions:,} actions, {when} visit: video", [video_ms], most_ms)
            if when == "first":
                page.evaluate(_UNTIL, ["go", "/", ["B used"]])
        frames_ms = page.evaluate(_SCROLL)
        yield _within("scrolling the steps: median frame", frames_ms, 17)
        yield _within("scrolling the steps: 95th percentile", quantiles(frames_ms, n=20)[-1:], 34)
