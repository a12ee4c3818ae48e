"""A replay of a list that grows, short and long, beside the same steps in Playwright.

Unlike the checkout it stays on one page, and its buttons are look-alikes.
"""

import json
import time
from statistics import median

from playwright.sync_api import expect

from tests.benchmarks.measure import Figure, timed
from tests.support.chromium import chromium
from tests.support.install import Install
from tests.support.pages import pages

_PAGE = """<link rel="icon" href="data:,"><input id="task" aria-label="Task">
<button id="add" onclick="add()">Add</button><p id="tally"></p><ul id="list"></ul>
<script>
  let done = 0;
  const finish = (button) => (button.disabled = true, tally.textContent = `${++done} finished`);
  const add = () => list.insertAdjacentHTML(
    "afterbegin", `<li><b>${task.value}</b> <button onclick="finish(this)">Finish</button>`);
</script>"""


def _steps(url, tasks):
    field = {"selector": "#task", "role": "textbox", "text": "Task"}
    yield {"do": "navigate", "url": url}
    for task in tasks:
        yield {"do": "fill", "element": field, "value": task}
        yield {"do": "click", "element": {"selector": "#add", "role": "button", "text": "Add"}}
        yield {"do": "click", "element": {"role": "button", "text": "Finish", "near": task}}
    yield {"do": "expect", "text": f"{len(tasks)} finished"}


def _by_hand(browser, url, tasks):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        page.goto(url)
        for task in tasks:
            page.get_by_role("textbox", name="Task").fill(task)
            page.get_by_role("button", name="Add").click()
            page.get_by_role("listitem").filter(has_text=task).get_by_role("button").click()
        expect(page.get_by_text(f"{len(tasks)} finished")).to_be_visible()


def run(scratch, rounds=3):
    with pages() as site, Install(scratch) as install, chromium() as browser:
        owner, url, spec = install.start().client(), site.add(_PAGE), install.cwd / "list.yaml"

        def replay():
            assert owner.spec_replay([str(spec)]).passed

        def compare(count):
            tasks = [f"Water bed {n}." for n in range(count)]
            steps, times = list(_steps(url, tasks)), []
            spec.write_text(json.dumps({"version": 1, "steps": steps}))
            for work in (replay, lambda: _by_hand(browser, url, tasks)) * rounds:
                time.sleep(1)
                times.append(timed(work) * 1000)
            mine, peers = median(times[::2]), median(times[1::2])
            value = f"{mine:,.0f} against {peers:,.0f} ms: {mine / peers:.2f}"
            return Figure(f"Replay: a list, {len(steps)} steps", value)

        compare(1)  # It starts the managed browser.
        yield from map(compare, (2, 20))
