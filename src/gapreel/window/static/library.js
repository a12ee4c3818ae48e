// The library: a page of recordings, and the ways to narrow it.

import { call } from "./daemon.js";
import { addressed, fill, h, icon, plain } from "./dom.js";
import { Entry } from "./entry.js";
import { keepFresh } from "./fresh.js";
import { choicesOf, offerChoices, offset, PAGE, pager, readdress } from "./paging.js";
import { VERDICTS } from "./verdicts.js";
import { count, OUTCOMES, STATES, size } from "./words.js";

const LIVE_MS = 2000;
const FILTERS = ["query", "project", "agent", "verdict", "outcome"];
/** The verdict says how a run went, which leaves the outcome to say what state it is in. */
const nameOf = (/** @type {string} */ filter) => (filter === "outcome" ? "state" : filter);

/** Where the library was left, for coming back to it. */
const left = { address: "", scrollTop: 0 };

/** @param {News} news */
const changesDiskUse = ({ type }) => /^(recording\.|export\.ready)/.test(type);

/**
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function libraryView(named, until) {
  named("Library");
  const picker = (/** @type {string} */ name) =>
    h("select", { name, "aria-label": nameOf(name).replace(/^./, (x) => x.toUpperCase()) });
  const query = h("input", {
    type: "search",
    name: "query",
    maxlength: 200,
    placeholder: "Search labels, steps and errors",
    "aria-label": "Search",
  });
  const [project, agent, verdict, outcome] = FILTERS.slice(1).map(picker);
  const controls = [query, project, agent, verdict, outcome];
  const form = h(
    "form",
    {
      role: "search",
      oninput: () => go(0),
      onsubmit: (/** @type {Event} */ e) => e.preventDefault(),
    },
    h("span", { class: "search" }, icon("search"), query),
    project,
    agent,
    verdict,
    outcome,
  );
  const use = h("span", { class: "muted" });
  const list = h("ul", { class: "entries" });
  const foot = h("div", { class: "pages" });
  const range = h("span", { class: "muted", role: "status" });
  const pages = pager(["Newer", "Older"], go);
  const view = h(
    "main",
    { class: "library" },
    h("header", {}, h("h1", {}, "Library"), use),
    form,
    list,
    foot,
  );
  /** @type {Map<string, Entry>} */
  let entries = new Map();
  let isMeasuring = false;
  let address = "";

  /** @param {number} from */
  function go(from) {
    readdress("/", controls, from);
    view.scrollTop = 0;
    reload();
  }

  /**
   * @param {HTMLSelectElement} select
   * @param {string[]} values
   * @param {(value: string) => string} name
   */
  function offer(select, values, name = (value) => plain(value, 40)) {
    offerChoices(select, values, (value) => (value ? name(value) : `Any ${nameOf(select.name)}`));
  }

  function readAddress() {
    query.value = addressed().get("query") ?? "";
    for (const select of [project, agent]) offer(select, choicesOf(select));
    offer(verdict, Object.keys(VERDICTS), (value) => VERDICTS[value]?.word ?? value);
    offer(outcome, STATES, (value) => OUTCOMES[value]?.[0] ?? value);
  }

  async function load() {
    const filters = Object.fromEntries([...addressed()].filter(([name]) => FILTERS.includes(name)));
    const from = offset();
    const wanted = `?${addressed()}`;
    /** @type {{items: Summary[], total: number}} */
    const { items, total } = await call("rec_list", { ...filters, limit: PAGE, offset: from });
    if (until.aborted) return;
    if (from && !items.length) return go(from - PAGE);
    arrange(items);
    // Only now, since adding up every file would hold the list back.
    if (!isMeasuring) keepFresh(measure, changesDiskUse, until);
    isMeasuring = true;
    const isEmpty = !total && !Object.keys(filters).length;
    form.hidden = isEmpty;
    list.hidden = !total;
    const place = pages.show(from, total);
    fill(range, total ? place : "No recording matches.");
    if (isEmpty) fill(foot, firstSteps());
    else if (!foot.contains(range)) fill(foot, range, pages.buttons);
    if (!address && left.address === wanted) view.scrollTop = left.scrollTop;
    address = wanted;
    return items.some((item) => item.state === "recording") ? LIVE_MS : undefined;
  }

  /** Entries that stay are not moved, so they keep the focus. @param {Summary[]} items */
  function arrange(items) {
    const before = entries;
    entries = new Map(
      items.map(({ recording_id: id }) => [id, before.get(id) ?? new Entry(id, until)]),
    );
    for (const [id, entry] of before) {
      if (entries.has(id)) continue;
      if (entry.element.contains(document.activeElement)) view.focus();
      entry.remove();
    }
    items.forEach((item, n) => {
      const entry = /** @type {Entry} */ (entries.get(item.recording_id));
      entry.show(item);
      if (list.children[n] !== entry.element)
        list.insertBefore(entry.element, list.children[n] ?? null);
    });
  }

  async function measure() {
    const overview = await call("library_overview");
    const room = `${size(overview.size_bytes)} used · ${size(overview.free_bytes)} free`;
    fill(use, overview.recordings > 0 && `${count(overview.recordings, "recording")} · ${room}`);
    offer(project, overview.projects);
    offer(agent, overview.agents);
  }

  readAddress();
  const reload = keepFresh(load, ({ type }) => type.startsWith("recording."), until);
  const moved = () => {
    readAddress();
    reload();
  };
  addEventListener("hashchange", moved, { signal: until });
  until.addEventListener("abort", () =>
    Object.assign(left, { address, scrollTop: view.scrollTop }),
  );
  return view;
}

function firstSteps() {
  const way = (/** @type {string} */ what, /** @type {Node} */ how) =>
    h("li", {}, h("p", {}, what), how);
  return h(
    "section",
    { class: "blank" },
    h("h2", {}, "Nothing has been recorded yet"),
    h("p", { class: "muted" }, "A recording appears here as soon as it starts."),
    h(
      "ol",
      {},
      way("See what a reel looks like", h("pre", {}, "gapreel demo")),
      way("Record any command, or an agent's run", h("pre", {}, "gapreel run -- npm test")),
      way("Let an agent record its own work", h("a", { href: "#/settings" }, "Connect your agent")),
    ),
  );
}
