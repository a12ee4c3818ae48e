// Times, sizes and states as a person reads them.

import { h, icon, quoted } from "./dom.js";

/** @param {number} ms */
export function length(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** As on a player: 1:05, or 2:01:05. @param {number} ms */
export function clock(ms) {
  const seconds = Math.floor(Math.max(0, ms) / 1000);
  const two = (/** @type {number} */ n) => String(n % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.max(1, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 1 && amount < 10 ? 1 : 0)} ${" kMGT"[power]}B`;
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} moment */
export const when = (moment) => DATE.format(new Date(moment));

/**
 * @param {number} number
 * @param {string} thing
 */
export const count = (number, thing) =>
  `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

/** @type {Record<string, [string, string, import("./dom.js").Icon | null]>} */
export const OUTCOMES = {
  ok: ["OK", "plain", null],
  failed: ["Failed", "bad", "cross"],
  damaged: ["Damaged", "doubtful", "warning"],
  interrupted: ["Interrupted", "doubtful", "warning"],
  recording: ["Recording", "live", null],
};

/** What is to be said of a recording apart from its verdict. */
export const STATES = ["recording", "interrupted", "damaged"];

/** @param {Pick<Summary, "outcome" | "damaged">} recording */
export function stateBadge({ outcome, damaged }) {
  const state = damaged ? "damaged" : outcome;
  const [word, tone, sign] = OUTCOMES[state] ?? [state, "doubtful", "warning"];
  const isPlain = ["ok", "failed"].includes(state);
  return !isPlain && h("span", { class: `badge ${tone}` }, sign && icon(sign), word);
}

/**
 * Who made a recording, where and when.
 * @param {Pick<Summary, "agent" | "project" | "started_at">} recording
 */
export const provenance = ({ agent, project, started_at }) =>
  [agent, project, when(started_at)].map((fact) => fact && h("span", {}, quoted(fact, 60)));
