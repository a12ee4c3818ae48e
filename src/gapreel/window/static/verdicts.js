// How a verdict and a check's result look. Each has a word and a sign, and only a pass is green.

import { h, icon } from "./dom.js";

/**
 * @typedef {object} Look
 * @property {string} word
 * @property {"good" | "bad" | "doubtful" | "plain"} tone
 * @property {import("./dom.js").Icon} sign
 */

/** @type {Record<string, Look>} */
export const VERDICTS = {
  passed: { word: "Passed", tone: "good", sign: "check" },
  doubtful: { word: "Doubtful", tone: "doubtful", sign: "warning" },
  unchecked: { word: "Unchecked", tone: "doubtful", sign: "question" },
  incomplete: { word: "Incomplete", tone: "doubtful", sign: "dots" },
  failed: { word: "Failed", tone: "bad", sign: "cross" },
};

/**
 * @param {string | null | undefined} verdict
 * @param {number | undefined} changedFiles
 * @param {boolean} [isOpen] Whether the recording goes on.
 * @returns {Look}
 */
export function verdictLook(verdict, changedFiles, isOpen) {
  if (!verdict) return { word: "No verdict", tone: "plain", sign: "dash" };
  const look = VERDICTS[verdict] ?? { ...VERDICTS.doubtful, word: verdict };
  const word = isOpen ? `${look.word} so far` : look.word;
  const isNeutral = verdict === "unchecked" && !changedFiles;
  return isNeutral ? { word, tone: "plain", sign: "dash" } : { ...look, word };
}

/** @param {Look} look */
export const badge = ({ word, tone, sign }) =>
  h("span", { class: `badge ${tone}` }, icon(sign), word);

/**
 * A pass that the verdict does not bear out, as after a test was deleted, is not green.
 * @param {Check} check
 * @param {string} verdict
 * @returns {Look}
 */
export function checkLook({ result, current }, verdict) {
  if (result === "failed") return VERDICTS.failed;
  if (result !== "passed") return { word: "Result unknown", tone: "doubtful", sign: "question" };
  if (!current) return { word: "Outdated", tone: "doubtful", sign: "clock" };
  if (verdict === "doubtful") return { ...VERDICTS.doubtful, word: "Passed, but in doubt" };
  return { ...VERDICTS.passed, tone: verdict === "passed" ? "good" : "plain" };
}

/** @param {Check[]} checks At least one. */
export const worstCheck = (checks) =>
  checks.find((check) => check.result === "failed") ??
  checks.find((check) => check.result !== "passed") ??
  checks[checks.length - 1];
