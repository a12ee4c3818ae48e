// The checks: each command's latest run, with the runs before it.

import { h, icon, plain, prose, quoted } from "../dom.js";
import { batched } from "../excerpt.js";
import { badge, checkLook, worstCheck } from "../verdicts.js";

const FIRST_COMMANDS = 4;
const FIRST_NAMES = 3;
const FIRST_RUNS = 5;

const RUN_BY = new Map([
  ["gapreel", "run by Gapreel"],
  ["file", "the file says Gapreel ran it"],
]);

/**
 * @param {Check[]} checks
 * @param {string} verdict
 * @param {(id: string) => void} showStep
 */
export function checkList(checks, verdict, showStep) {
  if (!checks.length) return [h("p", {}, "No test or other check was run.")];
  const commands = Map.groupBy(checks, (each) => `${each.run_by} ${each.kind} ${each.command}`);
  const histories = [...commands.values()].map((runs) => {
    // One step can hold several runs, and a later one that passed must not hide one that failed.
    const lastStep = runs[runs.length - 1].action_id;
    const latest = worstCheck(runs.filter((run) => run.action_id === lastStep));
    return { latest, earlier: runs.filter((run) => run !== latest).reverse() };
  });
  const urgency = (/** @type {Check} */ { result, current }) =>
    2 * Number(current) + Number(result !== "passed") + 2 * Number(result === "failed");
  histories.sort((one, other) => urgency(other.latest) - urgency(one.latest));

  /** @param {Check} run */
  function earlierRun(run) {
    const { word, sign } = checkLook(run, verdict);
    const looks = { type: "button", class: "link", onclick: () => showStep(run.action_id) };
    const [first, ...more] = run.failing ?? [];
    const rest = more.length > 0 && ` and ${more.length} more`;
    return h(
      "button",
      { ...looks, class: `link ${run.result}`, title: "See its output" },
      icon(sign),
      h("span", {}, counts(run) || word.toLowerCase(), first && [": ", quoted(first, 80), rest]),
    );
  }

  /** @param {{latest: Check, earlier: Check[]}} history */
  function build({ latest, earlier }) {
    const { action_id, command, current, failing = [], summary } = latest;
    const said = summary && (latest.result === "unknown" || !counts(latest));
    const name = (/** @type {string} */ text) => h("li", {}, icon("cross"), quoted(text, 300));
    return h(
      "li",
      {},
      h(
        "div",
        { class: "run" },
        badge(checkLook(latest, verdict)),
        h("code", { title: plain(command, 2000) }, quoted(command, 300)),
        h(
          "button",
          { type: "button", class: "link", onclick: () => showStep(action_id) },
          "Output",
        ),
      ),
      h(
        "p",
        { class: "facts" },
        counts(latest) && h("b", {}, counts(latest)),
        h("span", {}, RUN_BY.get(latest.run_by) ?? "run by the agent"),
        h(
          "span",
          { class: !current && "outdated" },
          current ? "no code has changed since" : "files changed since",
        ),
      ),
      said && h("p", { class: "caveat" }, prose(plain(summary, 300))),
      batched(h("ul", { class: "failing" }), failing, FIRST_NAMES, name),
      earlier.length > 0 &&
        h(
          "p",
          { class: "history" },
          "Earlier: ",
          batched(h("span"), earlier, FIRST_RUNS, earlierRun),
        ),
    );
  }

  return batched(h("ul", { class: "checks" }), histories, FIRST_COMMANDS, build);
}

/** @param {Check} check */
const counts = (check) =>
  /** @type {const} */ (["failed", "passed", "skipped"])
    .filter((name) => check[name])
    .map((name) => `${check[name]?.toLocaleString("en")} ${name}`)
    .join(", ");
