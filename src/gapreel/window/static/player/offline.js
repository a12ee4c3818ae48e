// The review and the player as a page of their own, with all that they show in it or beside it.

import { h } from "../dom.js";
import { ReviewPanel } from "../review/review.js";
import { heading } from "./heading.js";
import { Player } from "./player.js";

/**
 * @typedef {object} Carried
 * @property {Recording} recording
 * @property {Partial<Record<Profile, Reel>>} reels
 * @property {Record<string, string[]>} frames By step.
 */

const TOO_OLD = "This package was made before Gapreel gave verdicts. Export it again to get one.";

/** @type {Carried} */
const { recording, reels, frames } = JSON.parse(
  document.getElementById("carried")?.textContent ?? "",
);

const player = new Player(
  recording,
  {
    profiles: /** @type {Profile[]} */ (Object.keys(reels)),
    reel: async (profile) => /** @type {Reel} */ (reels[profile]),
    details: async (index) => recording.events[index],
    frames: async (id) => frames[id] ?? [],
  },
  new AbortController().signal,
);
const { review, turn_reviews = [] } = recording;
/** @param {number | null} turn */
function showTurn(turn) {
  const shown = turn_reviews.find((each) => each.turn === turn) ?? review;
  if (shown) panel.show(shown, recording.state === "recording", review?.turns);
}
const panel = new ReviewPanel(
  (id) => player.showStep(id),
  turn_reviews.length ? showTurn : undefined,
);
if (review) showTurn(null);
else panel.lack(recording.outcome === "failed" ? `The run failed. ${TOO_OLD}` : TOO_OLD);
const header = h("header", {}, heading(recording));
document.body.append(h("main", { class: "recording" }, header, panel.element, player.element));
player.revealChosen();
