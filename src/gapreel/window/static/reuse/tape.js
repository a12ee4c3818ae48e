// One run's tape: what it would assert, what it holds, and saving it in the run's project.

import { call } from "../daemon.js";
import { fill, h, quoted } from "../dom.js";
import { refill, section } from "../parts.js";
import { badge, verdictLook } from "../verdicts.js";
import { count, stateBadge } from "../words.js";
import { offerView, submitter } from "./offer.js";

/**
 * @typedef {{seq: number, type: string, event?: string, tool?: string, names?: string[],
 *   status?: string, failure?: string, exit_code?: number}} TapeEvent
 * @typedef {{type: string, catches?: boolean, note?: string} & Record<string, unknown>} Assertion
 * @typedef {object} Tape
 * @property {{status: string}} run
 * @property {{verdict: string, flags?: string[], failing?: string[], tests_passed?: number,
 *   files_changed?: number}} review
 * @property {Assertion[]} assertions
 * @property {TapeEvent | null} first_failure
 * @property {{level: string, reasons: string[]}} confidence
 * @property {{name: string, limits: string}[]} sources
 * @property {TapeEvent[]} events
 */

const MOST_EVENTS = 500;

/**
 * @param {string} id
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function tapeView(id, named, until) {
  const [run, events] = [h("div", { class: "card" }), h("div", { class: "card", tabindex: -1 })];
  const form = savingForm(id);
  const assertions = h("div", { class: "card" }, form);
  const sections = [
    section("Run", "How it went, and how well it was seen.", run),
    section("Assertions", "What a fresh run is held to. Edit them in the saved file.", assertions),
    section("Events", "A tape keeps no prompt, input or output, and none of these labels.", events),
  ];
  return offerView(id, "Regression tape", named, until, async () => {
    /** @type {{tape: Tape, steps: {seq: number, id: string, label: string}[], total_events: number}} */
    const { tape, steps, total_events } = await call("inspect_tape", {
      recording_id: id,
      limit: MOST_EVENTS,
    });
    const origins = new Map(steps.map((step) => [step.seq, step]));
    const more = total_events - tape.events.length;
    const rest = `${more.toLocaleString("en")} more follow. A saved tape has them all.`;
    fill(run, facts(tape));
    while (form[0].previousSibling) form[0].previousSibling.remove();
    assertions.prepend(...tape.assertions.map(assertionLine));
    refill(events, [
      ...tape.events.map((event) => eventLine(event, id, origins.get(event.seq))),
      !total_events && h("p", { class: "line muted" }, "The run has no events."),
      more > 0 && h("p", { class: "line muted" }, rest),
    ]);
    return sections;
  });
}

/** @param {Tape} tape */
function facts({ run, review, first_failure: failure, confidence, sources }) {
  const look = verdictLook(review.verdict, review.files_changed, run.status === "recording");
  const found = [
    ...(review.failing ?? []).map((kind) => `a ${kind} check was left failing`),
    ...(review.flags ?? []).map((flag) => flag.replaceAll("_", " ")),
    review.tests_passed && `${count(review.tests_passed, "test")} passed after the last change`,
  ];
  const state = stateBadge({ outcome: run.status, damaged: false });
  const fact = (/** @type {string} */ name, /** @type {(Node | string)[]} */ ...value) =>
    h("div", { class: "line fact" }, h("span", { class: "muted" }, name), h("div", {}, value));
  return [
    fact("Verdict", badge(look), " ", state || "", ` ${found.filter(Boolean).join(", ")}`),
    failure && fact("First failure", h("code", {}, what(failure)), ` ${how(failure)}`),
    fact("Confidence", h("b", {}, confidence.level), `. ${confidence.reasons.join(" ")}`),
    ...sources.map(({ name, limits }) => fact("Seen by", h("b", {}, name), `. ${limits}`)),
  ];
}

/** @param {Assertion} assertion */
function assertionLine({ type, catches, note, covers: _, ...terms }) {
  const words = Object.entries(terms).map(([name, term]) => (term === true ? name : String(term)));
  return h(
    "div",
    { class: "line" },
    h("code", {}, h("b", {}, type), " ", quoted(words.join(" "))),
    note && h("span", { class: "muted" }, note),
    catches && h("span", { class: "badge bad" }, "Catches this run"),
  );
}

/** @param {string} recording_id */
function savingForm(recording_id) {
  const name = h("input", {
    "aria-label": "Tape name",
    placeholder: "Name (optional)",
    maxlength: 200,
  });

  async function save() {
    const asked = { recording_id, name: name.value.trim() || undefined };
    const { path, notices } = await call("save_regression", asked);
    return { said: ["Saved as ", h("code", {}, quoted(path))], notices };
  }

  const { button, answers } = submitter("Save in its project", save, "Type another name.");
  name.addEventListener("keydown", ({ key }) => key === "Enter" && button.click());
  return [h("div", { class: "line" }, h("div", { class: "row" }, name, button)), ...answers];
}

/**
 * @param {TapeEvent} event
 * @param {string} recordingId
 * @param {{id: string, label: string}} [origin]
 */
function eventLine(event, recordingId, origin) {
  const href = origin && `#/recordings/${recordingId}?${new URLSearchParams({ step: origin.id })}`;
  return h(
    "div",
    { class: "line event" },
    h("span", { class: "muted" }, event.seq),
    h("code", {}, what(event)),
    h("span", {}, h("span", { class: event.failure ? "badge bad" : "muted" }, how(event))),
    origin && h("a", { href }, quoted(origin.label, 200)),
  );
}

/** @param {TapeEvent} event */
const what = ({ type, event, tool, names }) =>
  quoted(tool ? [tool, names?.join(" + ")].filter(Boolean).join(":") : `${type} ${event}`, 200);

/** @param {TapeEvent} event */
function how({ status, failure, exit_code }) {
  const word = failure === "error" ? "failed" : (failure ?? status ?? "");
  return word.replaceAll("_", " ") + (exit_code ? `, code ${exit_code}` : "");
}
