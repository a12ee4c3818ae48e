import { call } from "../daemon.js";
import { h, plain, quoted, spans } from "../dom.js";
import { recordingLink, settling, worker } from "../parts.js";
import { when } from "../words.js";

/**
 * @typedef {Record<"issue_id" | "kind" | "summary" | "reporter" | "last_at" | "state", string>
 *   & Record<"details" | "tool" | "error_code" | "recording_id", string | null>
 *   & {count: number}} Report
 */

const MOST = 50;

/** @type {import("./settings.js").Section} */
export const reports = {
  title: "Reports",
  about: "Problems with Gapreel that agents have met. They stay on this machine.",
  news: /^issue\./,
  async build() {
    /** @type {Report[]} */
    const all = (await call("issue_list", { all: true })).items;
    const items = all.filter(({ state }) => state === "open");
    const resolved = all.filter(({ state }) => state !== "open");
    const rest = items.length > MOST ? `${items.length - MOST} older ones wait behind these.` : "";
    const foot = items.length ? rest : "No open reports.";
    const summary = h("summary", { "data-key": "resolved summary" }, `${resolved.length} resolved`);
    const past = h(
      "details",
      { class: "past", "data-key": "resolved" },
      summary,
      resolved.slice(0, MOST).map(line),
    );
    return [
      ...items.slice(0, MOST).map(line),
      foot && h("p", { class: "line muted" }, foot),
      resolved.length > 0 && past,
    ];
  },
};

/** @param {Report} report */
function line(report) {
  const { issue_id, recording_id, details } = report;
  const [change, words] =
    report.state === "open" ? ["issue_resolve", "Resolve"] : ["issue_reopen", "Reopen"];
  const repeats = report.count > 1 && `${report.count} times`;
  const facts = [report.reporter, report.tool, report.error_code, repeats, when(report.last_at)];
  const said = facts.map((fact) => fact && quoted(fact, 60));
  return h(
    "div",
    { class: "line top" },
    h(
      "div",
      {},
      h("p", {}, h("span", { class: "badge" }, report.kind), " ", quoted(report.summary)),
      h("p", { class: "facts" }, spans([...said, recordingLink(recording_id, "Recording")])),
      details && h("pre", { tabindex: 0, role: "group", "aria-label": "Details" }, plain(details)),
    ),
    settling(
      worker({ "data-key": `${change} ${issue_id}` }, () => call(change, { issue_id }), words),
    ),
  );
}
