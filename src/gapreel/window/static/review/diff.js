// A patch's hunks in colour. Each line keeps its sign, so that what is copied is the patch.

import { h, plain } from "../dom.js";
import { batched } from "../excerpt.js";

/**
 * @typedef {object} Line
 * @property {"added" | "removed" | "context" | "hunk"} kind
 * @property {string} text
 * @property {number} [number] In the old file if it was removed, and otherwise in the new.
 * @property {string} [twin] The line that it replaces, or that replaces it.
 */

const FIRST_LINES = 400;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** @param {string} patch */
export function diff(patch) {
  const lines = linesOf(patch);
  const isNumbered = lines.some((line) => line.number);
  return h(
    "div",
    { class: `diff ${isNumbered ? "numbered" : ""}`, dir: "ltr" },
    batched(h("div"), lines, FIRST_LINES, build),
  );
}

/** @param {string} patch */
function linesOf(patch) {
  // An edit that is known only from its tool call has no line numbers.
  let [before, after] = [Number.NaN, Number.NaN];
  const texts = patch.replace(/\n$/, "").split("\n");
  const hasFiles = patch.startsWith("+++ ");
  /** @type {Line[]} */
  const lines = texts.map((text, n) => {
    const namesFile = hasFiles && text.startsWith("+++ ") && texts[n + 1]?.startsWith("@@");
    if (namesFile || /^[^-+ ]/.test(text)) {
      if (text.startsWith("@@")) [before, after] = [1, 2].map((k) => Number(HUNK.exec(text)?.[k]));
      return { kind: "hunk", text };
    }
    if (text[0] === "-") return { kind: "removed", text, number: before++ };
    if (text[0] === "+") return { kind: "added", text, number: after++ };
    before++;
    return { kind: "context", text, number: after++ };
  });
  pair(lines);
  return lines;
}

/** Where some lines give way to as many others, each is taken to replace one. @param {Line[]} lines */
function pair(lines) {
  const signs = lines.map(({ kind }) => kind[0]).join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let n = index; n < index + removed.length; n++) {
      const [old, fresh] = [lines[n], lines[n + removed.length]];
      [old.twin, fresh.twin] = [fresh.text, old.text];
    }
  }
}

/** @param {Line} line */
function build({ kind, text, number, twin }) {
  const [same, changed, rest] = twin ? partsOf(text, twin) : [text, "", ""];
  const parts = [plain(same), changed && h("mark", {}, plain(changed)), plain(rest)];
  return h("div", { class: `diff-line ${kind}`, "data-number": number }, h("code", {}, parts));
}

/**
 * A line's start that its twin shares, the words that differ, and the end that they share.
 * @param {string} text
 * @param {string} twin
 */
function partsOf(text, twin) {
  const [own, other] = [text, twin].map((each) => each.slice(1).match(/\w+|./gsu) ?? []);
  const most = Math.min(own.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === other[start]) start++;
  while (start + end < most && own.at(-1 - end) === other.at(-1 - end)) end++;
  const [same, changed, rest] = [[0, start], [start, own.length - end], [own.length - end]].map(
    (range) => own.slice(...range).join(""),
  );
  return (same + rest).trim() ? [text[0] + same, changed, rest] : [text, "", ""];
}
