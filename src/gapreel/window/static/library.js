// The library: a page of recordings, and the ways to narrow it.

import { call } from "./daemon.js";
import { fill, h, icon, plain } from "./dom.js";
import { Entry } from "./entry.js";
import { keepFresh } from "./fresh.js";
import { VERDICTS } from "./verdicts.js";
import { count, OUTCOMES, STATES, size } from "./words.js";

const PAGE = 50;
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
  const asked = () => new URLSearchParams(location.hash.split("?")[1]);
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
  const offset = () => Math.max(0, Number.parseInt(asked().get("offset") ?? "", 10) || 0);
  const turner = (/** @type {string} */ name, /** @type {number} */ by) =>
    h("button", { type: "button", onclick: () => go(Math.max(0, offset() + by)) }, name);
  const [newer, older] = [turner("Newer", -PAGE), turner("Older", PAGE)];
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
    const chosen = controls.map(({ name, value }) => [name, value.trim()]);
    const search = new URLSearchParams(chosen.filter(([, value]) => value));
    if (from) search.set("offset", String(from));
    history.replaceState(null, "", search.size ? `#/?${search}` : "#/");
    view.scrollTop = 0;
    reload();
  }

  /**
   * @param {HTMLSelectElement} select
   * @param {string[]} values
   * @param {(value: string) => string} name
   */
  function offer(select, values, name = (value) => plain(value, 40)) {
    const chosen = asked().get(select.name) ?? "";
    const all = [...new Set(["", ...values, chosen])];
    const offered = [...select.options].map((option) => option.value);
    if (JSON.stringify(all) !== JSON.stringify(offered)) {
      fill(
        select,
        all.map((value) =>
          h("option", { value }, value ? name(value) : `Any ${nameOf(select.name)}`),
        ),
      );
    }
    select.value = chosen;
  }

  function readAddress() {
    query.value = asked().get("query") ?? "";
    for (const select of [project, agent]) {
      offer(
        select,
        [...select.options].map((option) => option.value),
      );
    }
    offer(verdict, Object.keys(VERDICTS), (value) => VERDICTS[value]?.word ?? value);
    offer(outcome, STATES, (value) => OUTCOMES[value]?.[0] ?? value);
  }

  async function load() {
    const filters = Object.fromEntries([...asked()].filter(([name]) => FILTERS.includes(name)));
    const from = offset();
    const wanted = `?${asked()}`;
    /** @type {{items: Summary[], total: number}} */
    const { items, total } = await call("rec_list", { ...filters, limit: PAGE, offset: from });
    if (until.aborted) return;
    if (from && !items.length) return go(Math.max(0, from - PAGE));
    arrange(items);
    // Only now, since adding up every file would hold the list back.
    if (!isMeasuring) keepFresh(measure, changesDiskUse, until);
    isMeasuring = true;
    const isEmpty = !total && !Object.keys(filters).length;
    form.hidden = isEmpty;
    list.hidden = !total;
    newer.disabled = !from;
    older.disabled = from + PAGE >= total;
    newer.hidden = older.hidden = total <= PAGE;
    const span = `${(from + 1).toLocaleString("en")}–${(from + items.length).toLocaleString("en")}`;
    fill(range, total ? `${span} of ${total.toLocaleString("en")}` : "No recording matches.");
    if (isEmpty) fill(foot, firstSteps());
    else if (!foot.contains(range)) fill(foot, range, newer, older);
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
