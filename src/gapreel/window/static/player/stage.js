// Where the picture is: a reel, a live recording's present picture, or why there is neither.

import { explain, fill, h, icon } from "../dom.js";

const SETTLED_MS = 250;
/** Far enough to count as a seek, and too little to reach another picture. */
const NUDGE_S = 0.0002;

export class Stage {
  video = h("video", { playsinline: true, preload: "auto", hidden: true });
  #image = h("img", { alt: "The present picture", hidden: true });
  #message = h("div", { class: "message", role: "status" });
  /** Clicks go through it to the video, and the controls have the same button for the keyboard. */
  #cover = h("div", { class: "cover", "aria-hidden": "true", hidden: true });
  #aside = h("div", { class: "aside", role: "status", hidden: true });
  element = h(
    "div",
    { class: "stage" },
    this.video,
    this.#image,
    this.#message,
    this.#cover,
    this.#aside,
  );
  /** @type {AbortController | null} */
  #watching = null;
  #nudgedTo = -1;
  #nudging = 0;

  constructor() {
    this.video.addEventListener("seeked", () => {
      clearTimeout(this.#nudging);
      this.#nudging = setTimeout(() => this.#repaint(), SETTLED_MS);
    });
  }

  /** @param {Reel} reel */
  play({ url, poster }) {
    this.#showOnly(this.video);
    this.video.src = url;
    fill(this.#cover, poster && h("img", { src: poster, alt: "" }), h("span", {}, icon("play")));
  }

  /** @param {boolean} isUntouched Whether the reel has been neither played nor sought. */
  cover(isUntouched) {
    this.#cover.hidden = !isUntouched || !!this.video.hidden;
  }

  /**
   * Says, over the picture, that it is not of the chosen step.
   * @param {boolean} isLeftOut
   * @param {() => void} [showAll]
   */
  leaveOut(isLeftOut, showAll) {
    this.#aside.hidden = !isLeftOut;
    if (!isLeftOut) return;
    const button =
      showAll && h("button", { type: "button", onclick: showAll }, "Show it among all steps");
    fill(
      this.#aside,
      h("p", {}, "The highlights leave this step out. Its details are on this page."),
      button,
    );
  }

  /** @param {PlayerSource} source */
  watch(source) {
    if (this.#watching) return;
    this.#showOnly(this.#image);
    this.#watching = new AbortController();
    source.watch?.(this.#image, this.#watching.signal);
  }

  /** @param {string} words */
  say(words) {
    this.#showOnly(this.#message);
    fill(this.#message, icon("list"), h("p", {}, words));
  }

  /**
   * @param {unknown} error
   * @param {() => void} again
   */
  fail(error, again) {
    this.#showOnly(this.#message);
    const button = h("button", { type: "button", onclick: again }, "Try again");
    fill(this.#message, icon("warning"), h("p", {}, explain(error)), button);
  }

  close() {
    this.#showOnly(this.#message);
    this.video.removeAttribute("src");
    this.video.load();
  }

  /** A busy Chromium can leave the picture from before a seek on show, and tells nobody. */
  #repaint() {
    const { video } = this;
    const isDone = Math.abs(video.currentTime - this.#nudgedTo) < NUDGE_S / 2;
    if (isDone || !video.paused || video.seeking || video.ended) return;
    this.#nudgedTo = video.currentTime + NUDGE_S;
    video.currentTime = this.#nudgedTo;
  }

  /** @param {HTMLElement} shown */
  #showOnly(shown) {
    this.#watching?.abort();
    this.#watching = null;
    this.video.pause();
    this.#cover.hidden = this.#aside.hidden = true;
    for (const each of [this.video, this.#image, this.#message]) each.hidden = each !== shown;
  }
}
