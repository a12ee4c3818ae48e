// The files that changed, each of which opens to its diff.

import { h, icon, plain, prose, quoted } from "../dom.js";
import { batched } from "../excerpt.js";
import { count } from "../words.js";
import { diff } from "./diff.js";

/** What is shown at first. On a phone the checks come below, and must not be pushed out of view. */
const ROOM = { wide: { files: 12, lines: 60 }, narrow: { files: 4, lines: 8 } };
const LINE_CHARACTERS = 100;

/** @type {Record<string, [string, string]>} */
const WITHHELD = {
  secrets: ["holds secrets", "This file holds secrets, so only its name is shown."],
  binary: ["binary", "This is a binary file, so only its name is shown."],
  too_large: ["too large", "This diff is too large to be shown in full."],
  denied: ["withheld", "The contents of this file are withheld."],
};

/** @param {Review["changes"]} changes */
export function totals({ basis, files }) {
  const sum = (/** @type {"added" | "removed"} */ side) =>
    files.reduce((total, file) => total + file[side], 0);
  const lines = { added: sum("added"), removed: sum("removed") };
  const source = basis !== "git" && " · from the agent's own edits, not from git";
  return files.length > 0 && [count(files.length, "file"), tally(lines), source];
}

/**
 * @param {Review["changes"]} changes
 * @param {Map<string, boolean>} chosen Whether a path is open, where the reader has decided that.
 */
export function changeList({ basis, files, notices = [] }, chosen) {
  const isNarrow = matchMedia("(width < 860px)").matches;
  const room = { ...(isNarrow ? ROOM.narrow : ROOM.wide) };

  /** @param {ChangedFile} file */
  function build(file) {
    const patch = file.patch ?? "";
    const lines = isNarrow ? file.added + file.removed : patch.split("\n").length;
    const cost = Math.max(lines, patch.length / LINE_CHARACTERS);
    const isSmall = !!patch && cost <= room.lines;
    if (isSmall) room.lines -= cost;
    return fileRow(file, chosen.get(file.path) ?? isSmall, isNarrow && isSmall, chosen);
  }

  return [
    !files.length && h("p", {}, basis === "git" ? "No file changed." : "No edit was seen."),
    ...batched(h("ul", { class: "files" }), files, room.files, build),
    ...notices.map((words) => h("p", { class: "caveat" }, prose(plain(words)))),
  ];
}

/**
 * @param {ChangedFile} file
 * @param {boolean} open
 * @param {boolean} terse Whether to leave out the unchanged lines until they are asked for.
 * @param {Map<string, boolean>} chosen
 */
function fileRow(file, open, terse, chosen) {
  const { path, old_path, status, patch, withheld } = file;
  const [tag, why] = withheld ? (WITHHELD[withheld] ?? [withheld, WITHHELD.denied[1]]) : [];
  const summary = h(
    "summary",
    { onclick: () => chosen.set(path, !details.open) },
    icon("open"),
    h("code", {}, old_path && [quoted(old_path), " → "], quoted(path)),
    status !== "modified" && h("span", { class: "badge" }, status),
    tag && h("span", { class: "badge doubtful" }, tag),
    tally(file),
  );
  const details = h("details", { open, ontoggle: draw }, summary);
  function draw() {
    if (!details.open || summary.nextSibling) return;
    const lines = patch && diff(patch);
    if (lines) details.append(lines);
    if (lines && terse && lines.querySelector(".context")) hideContext(lines);
    if (why || !lines) details.append(h("p", { class: "caveat" }, why ?? "No lines to show."));
  }
  draw();
  return h("li", {}, details);
}

/** @param {HTMLElement} lines */
function hideContext(lines) {
  const onclick = () => {
    button.ariaExpanded = String(!lines.classList.toggle("terse"));
  };
  const looks = { type: "button", class: "link rest", "aria-expanded": "false" };
  const button = h("button", { ...looks, onclick }, "Surrounding lines");
  lines.classList.add("terse");
  lines.append(button);
}

/** @param {{added: number, removed: number}} lines */
const tally = ({ added, removed }) =>
  h(
    "span",
    { class: "tally" },
    added > 0 && h("span", { class: "added" }, `+${added.toLocaleString("en")}`),
    removed > 0 && h("span", { class: "removed" }, `−${removed.toLocaleString("en")}`),
  );
