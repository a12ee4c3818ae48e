// Keeping the window's review current. That of a live run looks at the work tree, so it is asked
// for sparingly.

import { call } from "../daemon.js";
import { explain } from "../dom.js";
import { ReviewPanel } from "./review.js";

/** How old a live review may get: once a step has begun or ended, and if none has. */
const STALE_MS = { busy: 5000, quiet: 30_000 };

export class ReviewFeed {
  /** The one that is chosen, if any. @type {number | null} */
  turn = null;
  /** @type {Review | null} */
  #whole = null;
  #isOpen = false;
  #asked = { at: -Infinity, progress: "" };
  #showings = 0;

  /**
   * @param {string} id
   * @param {(id: string) => void} showStep
   */
  constructor(id, showStep) {
    this.id = id;
    this.panel = new ReviewPanel(showStep, (turn) => {
      this.turn = turn;
      this.#show();
    });
  }

  /**
   * The review of the whole recording, fetched again if that is due.
   * @param {Recording} recording As it is now.
   */
  async follow({ state, events }) {
    const progress = events.map((event) => event.status ?? event.severity ?? "").join("");
    const age = performance.now() - this.#asked.at;
    const isFresh = age < (progress === this.#asked.progress ? STALE_MS.quiet : STALE_MS.busy);
    this.#isOpen = state === "recording";
    if (this.#isOpen && (isFresh || (document.hidden && this.#whole))) return this.#whole;
    this.#asked = { at: performance.now(), progress };
    this.#whole = await this.#fetch(null);
    await this.#show();
    return this.#whole;
  }

  async #show() {
    const showing = ++this.#showings;
    const review = this.turn ? await this.#fetch(this.turn) : this.#whole;
    if (review && showing === this.#showings)
      this.panel.show(review, this.#isOpen, this.#whole?.turns);
  }

  /**
   * A verdict that could not be renewed is taken down, since it may no longer hold.
   * @param {number | null} turn
   * @returns {Promise<Review | null>}
   */
  #fetch(turn) {
    return call("rec_review", { recording_id: this.id, turn, patch: true }).catch((error) => {
      this.panel.lack(explain(error));
      return null;
    });
  }
}
