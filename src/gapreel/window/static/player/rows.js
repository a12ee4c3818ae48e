// A recording's events as the player lists them.

import { checkLook, worstCheck } from "../verdicts.js";
import { length } from "../words.js";

/**
 * @typedef {object} Row
 * @property {Moment} event
 * @property {number} index Among the recording's events; -1 for a missing stretch.
 * @property {string} key
 * @property {number} start In recording time, as is `end`.
 * @property {number} end
 * @property {string} title
 * @property {"good" | "plain" | "bad" | "doubtful" | "note" | "wait"} tone
 * @property {import("../dom.js").Icon} sign
 * @property {string} state In words, for those who cannot see the sign.
 * @property {boolean} claimed
 * @property {number} depth
 * @property {Check} [check] The worst of those that it ran.
 */

/** @type {Record<string, [Row["tone"], Row["sign"], string]>} */
const LOOKS = {
  ok: ["plain", "check", "OK"],
  failed: ["bad", "cross", "Failed"],
  unfinished: ["doubtful", "dots", "Unfinished"],
  info: ["note", "mark", "Mark"],
  warning: ["doubtful", "mark", "Warning"],
  critical: ["bad", "mark", "Critical"],
  gap: ["wait", "clock", "Wait"],
  diagnostic: ["doubtful", "warning", "Page error"],
  missing: ["bad", "warning", "Missing"],
};
const UNCLAIMED = ["stream", "hook", "browser", "verify", "import"];
const SHORT_WAIT_MS = 10_000;

/** @param {Recording} recording */
export function rowsOf(recording) {
  /** @type {Map<string | undefined, number>} */
  const depths = new Map();
  const holes = recording.health.missing.map((hole) => ({ kind: "missing", ...hole }));
  const now = recording.state === "recording" ? recording.duration_ms : null;
  const checks = Map.groupBy(recording.review?.checks ?? [], (check) => check.action_id);
  return [...recording.events, ...holes]
    .map((/** @type {Moment} */ event, index) => {
      const start = event.start_ms ?? event.at_ms ?? 0;
      const end = event.end_ms ?? start;
      const runs = event.status === "unfinished" && end === now;
      const ran = checks.get(event.id ?? "");
      const check = ran && worstCheck(ran);
      const [tone, sign, state] = lookOf(event, check, recording.review?.verdict ?? "");
      const depth = event.parent_id ? (depths.get(event.parent_id) ?? 0) + 1 : 0;
      depths.set(event.id, depth);
      return /** @type {Row} */ ({
        event,
        index: event.kind === "missing" ? -1 : index,
        key: event.id ?? `${event.kind}-${start}`,
        start,
        end,
        title: titleOf(event, end - start),
        tone,
        sign,
        state: runs ? "Running" : state,
        // A source from a later release is not vouched for.
        claimed: !!event.source && !UNCLAIMED.includes(event.source),
        depth,
        check,
      });
    })
    .filter((row) => row.event.kind !== "gap" || row.end - row.start >= SHORT_WAIT_MS)
    .sort((one, other) => one.start - other.start);
}

/**
 * An exit code of 0 does not say that a check passed, so a check's own result comes first.
 * @param {Moment} event
 * @param {Check | undefined} check
 * @param {string} verdict
 * @returns {[Row["tone"], Row["sign"], string]}
 */
function lookOf(event, check, verdict) {
  const status = event.status ?? event.severity ?? event.kind;
  if (check && (status === "ok" || check.result === "failed")) {
    const { tone, sign, word } = checkLook(check, verdict);
    return [tone, sign, word];
  }
  const [tone, sign, state] = LOOKS[status] ?? ["note", "mark", status];
  // A search that found nothing is no failure of the run.
  return [event.aside && status === "failed" ? "plain" : tone, sign, state];
}

/**
 * @param {Moment} event
 * @param {number} ms
 */
function titleOf(event, ms) {
  if (event.kind === "gap") return `waited ${length(ms)}`;
  if (event.kind === "missing") return `Missing${ms ? ` ${length(ms)}` : ""}: ${event.reason}`;
  return event.label ?? event.note ?? event.message ?? event.kind;
}

/** @param {Row} row */
export const isStep = (row) => !!row.event.id;

/** @param {Row} row */
export const isFailure = (row) => isStep(row) && row.tone === "bad";
