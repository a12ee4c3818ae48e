// A recording's name and facts, above its review.

import { h, icon, plain, quoted } from "../dom.js";
import { clock, count, length, provenance, size, stateBadge } from "../words.js";

/** @param {Recording} recording */
export function heading(recording) {
  const { label, reel_ms, size_bytes, health, masking, range, git } = recording;
  const caution = (/** @type {string} */ words, /** @type {string} */ title) =>
    h("span", { class: "badge doubtful", title }, icon("warning"), words);
  const facts = [
    `${length(recording.duration_ms)} wall time`,
    reel_ms && `${length(reel_ms)} reel`,
    size_bytes && size(size_bytes),
    git?.start && `began on ${tree(git.start)}`,
    git?.stop && tree(git.stop) !== (git.start && tree(git.start)) && `ended on ${tree(git.stop)}`,
  ];
  return h(
    "div",
    { class: "heading" },
    h(
      "div",
      { class: "name" },
      h("h1", { title: plain(label, 1000) }, quoted(label, 300)),
      stateBadge(recording),
      range &&
        caution(
          `Only ${clock(range.start_ms)} to ${clock(range.end_ms)}`,
          "The rest of the recording was left out, and the verdict is this part's.",
        ),
      masking.modes.includes("none") &&
        caution("Not masked", "Any secret that was in view is in the pictures."),
      !health.complete &&
        caution(count(health.missing.length, "hole"), "The step list says what is missing."),
    ),
    h(
      "p",
      { class: "facts" },
      provenance(recording),
      facts.map((fact) => fact && h("span", {}, fact)),
    ),
  );
}

/** @param {{commit: string | null, dirty: boolean | null}} state */
function tree({ commit, dirty }) {
  const state = dirty === null ? "not known to be clean" : dirty ? "dirty" : "clean";
  return `${commit?.slice(0, 7) ?? "no commit"}, ${state}`;
}
