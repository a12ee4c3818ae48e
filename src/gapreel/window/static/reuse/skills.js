// The installed skills: how ready each one's text is and, apart from that, how its uses went.

import { call } from "../daemon.js";
import { explain, h, plain, prose, quoted, spans } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { recordingLink, refill } from "../parts.js";
import { count, when } from "../words.js";

/**
 * @typedef {{name: string, points: number, out_of: number, detail: string}} Check
 * @typedef {{at: string, delta: number, reasons: string[]}} Change
 * @typedef {Record<"name" | "description" | "path" | "origin" | "status", string>
 *   & {edited: boolean, recording_ids: string[], labels: string[],
 *   readiness: {score: number, checks: Check[], last_change: Change | null}}} Skill
 * @typedef {{uses: number, hits: number, hit_rate: number, interval: number[]}} Rate
 * @typedef {Record<"at" | "outcome", string> & Record<"retries" | "interventions", number>
 *   & Record<"recording_id" | "note", string | null>} Use
 * @typedef {Rate & {name: string, current: Rate, latest: Use[]}} Bench
 */

/** @type {Record<string, string>} */
const TONES = {
  ready: "good",
  success: "good",
  flagged: "bad",
  invalid: "bad",
  failure: "bad",
};

/**
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function skillsView(named, until) {
  named("Skills");
  const about = "Readiness judges a skill's text. Its hit rate counts the uses that were logged.";
  const body = h(
    "div",
    { class: "card", tabindex: -1 },
    h("p", { class: "line muted" }, "Looking…"),
  );
  let shown = "";

  async function load() {
    /** @type {[{items: Skill[], notices: string[]}, {items: Bench[]}]} */
    let answers;
    try {
      answers = await Promise.all([call("skill_list"), call("skill_bench")]);
    } catch (error) {
      if (!shown) refill(body, [h("p", { class: "line" }, explain(error))]);
      throw error;
    }
    // Building it again would end a selection, and coming back to copy one loads it.
    if (shown === JSON.stringify(answers)) return;
    shown = JSON.stringify(answers);
    const [{ items, notices }, bench] = answers;
    const rates = new Map(bench.items.map((each) => [each.name, each]));
    const none = "No skills yet. Open a recording of a good run, and choose Reuse, then Skill.";
    refill(body, [
      ...items.map((skill) => line(skill, rates.get(skill.name))),
      ...[...(items.length ? [] : [none]), ...notices].map((words) =>
        h("p", { class: "line muted" }, plain(words)),
      ),
    ]);
  }

  const reload = keepFresh(load, ({ type }) => type.startsWith("skill."), until);
  // A skill is edited in another program, which tells the daemon nothing.
  addEventListener("focus", reload, { signal: until });
  const head = h("div", {}, h("h1", {}, "Skills"), h("p", { class: "muted" }, about));
  return h("main", { class: "library reuse" }, h("header", {}, head), body);
}

/**
 * @param {Skill} skill
 * @param {Bench} [bench]
 */
function line(skill, bench) {
  const { name, readiness } = skill;
  const change = readiness.last_change;
  const figure = (/** @type {string} */ title, /** @type {(Node | string | null)[]} */ ...value) =>
    h("span", { class: "figure" }, h("span", { class: "muted" }, title), h("span", {}, value));
  const aside = (/** @type {string} */ words) => h("span", { class: "muted" }, ` ${words}`);
  const summary = h(
    "summary",
    { "data-key": `summary ${name}` },
    h(
      "span",
      { class: "about" },
      h("b", {}, quoted(name, 80)),
      h("span", { class: "muted" }, quoted(skill.description, 300)),
    ),
    figure("Origin", quoted(skill.origin, 20), skill.edited ? aside("(edited)") : null),
    figure("Readiness", `${readiness.score}`, change && aside(`(${signed(change.delta)})`)),
    bench?.uses
      ? figure("Hit rate", percent(bench.hit_rate), aside(`of ${count(bench.uses, "use")}`))
      : figure("Hit rate", "No uses"),
    h("span", { class: "state" }, badge(skill.status)),
  );
  const labels = skill.labels.map((label) => h("span", { class: "badge" }, quoted(label, 60)));
  const made = skill.recording_ids.map((id) => recordingLink(id, id));
  return h(
    "details",
    { class: "skill", "data-key": `skill ${name}` },
    summary,
    h(
      "div",
      { class: "more" },
      h("p", { class: "facts" }, h("code", {}, quoted(skill.path)), spans(made)),
      labels.length > 0 && h("p", { class: "row labels" }, labels),
      h("div", {}, h("h2", {}, "Readiness"), explanation(readiness)),
      h("div", {}, h("h2", {}, "Uses"), history(bench)),
    ),
  );
}

/** @param {Skill["readiness"]} readiness */
function explanation({ checks, last_change: change }) {
  const moved = change
    ? `Last change: ${signed(change.delta)} on ${when(change.at)} (${change.reasons.join(", ")}).`
    : "It has not changed since it was first seen.";
  const row = (/** @type {Check} */ { name, points, out_of, detail }) =>
    h(
      "div",
      { class: points === out_of ? "check muted" : "check" },
      h("span", {}, name),
      h("span", {}, `${points}/${out_of}`),
      h("span", {}, prose(plain(detail, 600))),
    );
  return [h("p", {}, plain(moved)), ...checks.map(row)];
}

/** @param {Bench} [bench] */
function history(bench) {
  if (!bench?.uses) {
    return [
      h("p", {}, prose("None is logged. Log one with `gapreel skill outcome NAME success`.")),
    ];
  }
  const row = (/** @type {Use} */ { at, outcome, retries, interventions, recording_id, note }) => {
    const facts = [
      when(at),
      retries && `${retries} ${retries === 1 ? "retry" : "retries"}`,
      interventions && count(interventions, "intervention"),
      note && quoted(note, 300),
      recordingLink(recording_id, "Recording"),
    ];
    return h("div", { class: "use" }, badge(outcome), h("p", { class: "facts" }, spans(facts)));
  };
  const now = bench.current.uses !== bench.uses && ` As its text is now: ${rate(bench.current)}`;
  return [h("p", {}, rate(bench), now), ...bench.latest.map(row)];
}

/** @param {Rate} rate */
const rate = ({ uses, hits, interval }) =>
  uses
    ? `${hits} of ${uses} succeeded (95% interval ${interval.map(percent).join(" to ")}).`
    : "no uses.";

/** Rounding must not hide the one miss, or the one hit. @param {number} share */
const percent = (share) =>
  `${Math.round(100 * (share % 1 ? Math.min(Math.max(share, 0.01), 0.99) : share))}%`;

/** @param {number} delta */
const signed = (delta) => `${delta < 0 ? "−" : "+"}${Math.abs(delta)}`;

/** @param {string} word */
const badge = (word) =>
  h("span", { class: `badge ${TONES[word] ?? "doubtful"}` }, word[0].toUpperCase() + word.slice(1));
