// A recording's name and facts, above its review.

import { h, icon, plain, quoted, spans } from "../dom.js";
import { clock, count, length, provenance, size, stateBadge } from "../words.js";

/** @param {Recording} recording */
export function heading(recording) {
  const { label, reel_ms, size_bytes, health, masking, range, git } = recording;
  const caution = (/** @type {string} */ words, /** @type {string} */ title) =>
    h("span", { class: "badge doubtful", title }, icon("warning"), words);
  const facts = [
    `took ${length(recording.duration_ms)}`,
    reel_ms && !recording.reel_ms_is_limit && `video of ${length(reel_ms)}`,
    size_bytes && size(size_bytes),
    git?.start && began(git.start),
    git?.stop && ended(git.stop, git.start),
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
    h("p", { class: "facts" }, provenance(recording), spans(facts)),
  );
}

/** @typedef {{commit: string | null, dirty: boolean | null}} Tree */

/** @param {Tree} tree */
function began({ commit, dirty }) {
  const place = commit ? `from commit ${commit.slice(0, 7)}` : "before the first commit";
  if (dirty === null) return `started ${place}, perhaps with uncommitted changes`;
  return `started ${place}${dirty ? ", with uncommitted changes" : ""}`;
}

/**
 * Nothing if it is as it began.
 * @param {Tree} tree
 * @param {Tree | undefined} before
 */
function ended({ commit, dirty }, before) {
  const hasMoved = commit && commit !== before?.commit;
  if (!hasMoved && dirty === before?.dirty) return null;
  const state = dirty === null ? "perhaps with" : dirty ? "with" : "with no";
  return `ended ${hasMoved ? `at commit ${commit.slice(0, 7)}, ` : ""}${state} uncommitted changes`;
}
