// Runs as tapes, the failed ones first.

import { call } from "../daemon.js";
import { addressed, fill, h, plain, quoted } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { choicesOf, offerChoices, offset, PAGE, pager, readdress } from "../paging.js";
import { refill } from "../parts.js";
import { badge, verdictLook } from "../verdicts.js";
import { count, provenance } from "../words.js";

/**
 * @typedef {Pick<Summary, "recording_id" | "label" | "project" | "agent" | "started_at"
 *   | "verdict" | "changed_files">
 *   & {status: string, tool_calls: number, first_failure: string | null, confidence: string}} Run
 */

/**
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function tapesView(named, until) {
  named("Tapes");
  const looks = { name: "project", "aria-label": "Project", hidden: true };
  const project = h("select", { ...looks, oninput: () => go(0) });
  const list = h("ul", { class: "entries", tabindex: -1, hidden: true });
  const range = h("span", { class: "muted", role: "status" }, "Looking…");
  const pages = pager(["Previous", "Next"], go);
  const about = "A tape is a run's structure, kept as a regression test. Failed runs come first.";
  const view = h(
    "main",
    { class: "library reuse" },
    h("header", {}, h("div", {}, h("h1", {}, "Tapes"), h("p", { class: "muted" }, about)), project),
    list,
    h("div", { class: "pages" }, range, pages.buttons),
  );

  /** @param {number} from */
  function go(from) {
    readdress("/tapes", [project], from);
    view.scrollTop = 0;
    reload();
  }

  /** @param {string[]} names */
  function offer(names) {
    offerChoices(project, names, (value) => plain(value, 40) || "Any project");
    project.hidden = project.options.length < 2;
  }

  async function load() {
    const [from, chosen] = [offset(), addressed().get("project")];
    offer(choicesOf(project));
    const which = chosen ? { project: chosen } : { all_projects: true };
    /** @type {{items: Run[], total: number}} */
    const { items, total } = await call("list_tapes", { ...which, limit: PAGE, offset: from });
    if (until.aborted) return;
    if (from && from >= total) return go(0);
    refill(list, items.map(line));
    list.hidden = !items.length;
    const place = pages.show(from, total);
    const how = ["No runs yet. Record one with ", h("code", {}, "gapreel run -- <agent>")];
    fill(range, total ? place : how);
  }

  const reload = keepFresh(load, ({ type }) => type.startsWith("recording."), until);
  const projects = async () => offer((await call("library_overview")).projects);
  keepFresh(projects, ({ type }) => type.startsWith("recording."), until);
  addEventListener("hashchange", () => location.hash.startsWith("#/tapes") && reload(), {
    signal: until,
  });
  return view;
}

/** @param {Run} run */
function line(run) {
  const { recording_id: id, first_failure } = run;
  const link = h("a", { href: `#/tapes/${id}`, "data-key": id }, quoted(run.label, 200));
  const tally = `${count(run.tool_calls, "call")}, ${run.confidence} confidence`;
  return h(
    "li",
    { class: "entry" },
    h("div", { class: "about" }, link, h("p", { class: "facts" }, provenance(run))),
    first_failure &&
      h(
        "div",
        { class: "about failure" },
        h("p", { class: "muted" }, "First failure"),
        h("code", {}, quoted(first_failure, 200)),
      ),
    h(
      "div",
      { class: "outcome" },
      badge(verdictLook(run.verdict, run.changed_files, run.status === "recording")),
      h("span", { class: "muted" }, tally),
    ),
  );
}
