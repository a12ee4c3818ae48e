// The player's buttons and keys.

import { fill, h, icon, iconButton, isTyping } from "../dom.js";
import { clock } from "../words.js";

/**
 * @typedef {object} Commands
 * @property {() => void} toggle
 * @property {(by: number) => void} step
 * @property {(byMs: number) => void} skip
 * @property {() => void} nextFailure
 * @property {(profile: Profile) => void} use
 * @property {(rate: number) => void} speed
 * @property {() => void} enlarge
 */

const NAMES = { highlights: "Highlights", clips_only: "Waits cut", padded: "Wall time" };
const SKIP_MS = 2000;

export class Controls {
  #time = h("span", { class: "time" });
  /** @type {Profile | null} */
  #profile = null;
  #playing = false;

  /**
   * @param {Commands} commands
   * @param {Profile[]} profiles
   * @param {AbortSignal} until
   */
  constructor(commands, profiles, until) {
    this.play = iconButton("play", "Play (Space)", commands.toggle);
    this.play.className = "primary square";
    this.failure = h(
      "button",
      {
        type: "button",
        class: "failure",
        title: "Next failure (F)",
        onclick: commands.nextFailure,
      },
      icon("cross"),
      h("span", {}, "Next failure"),
    );
    const names = profiles.includes("highlights") ? { ...NAMES, clips_only: "All steps" } : NAMES;
    this.modes = profiles.map((profile) => {
      const looks = { type: "button", value: profile, title: `${names[profile]} (W)` };
      return h("button", { ...looks, onclick: () => commands.use(profile) }, names[profile]);
    });
    const speed = h(
      "select",
      { "aria-label": "Speed", onchange: () => commands.speed(Number(speed.value)) },
      [0.5, 1, 2, 4, 8].map((rate) =>
        h("option", { value: rate, selected: rate === 1 }, `${rate}×`),
      ),
    );
    this.viewing = h(
      "span",
      { class: "viewing" },
      h("span", { class: "segments", role: "group", "aria-label": "Time" }, this.modes),
      speed,
      iconButton("expand", "Full screen", commands.enlarge),
    );
    this.element = h(
      "div",
      { class: "controls" },
      this.play,
      iconButton("previous", "Previous step (K)", () => commands.step(-1)),
      iconButton("next", "Next step (J)", () => commands.step(1)),
      this.#time,
      this.failure,
      this.viewing,
    );
    const other = () => profiles[profiles.indexOf(this.#profile ?? profiles[0]) + 1];
    /** @type {Record<string, () => void>} */
    const keys = {
      " ": commands.toggle,
      j: () => commands.step(1),
      k: () => commands.step(-1),
      f: commands.nextFailure,
      w: () => commands.use(other() ?? profiles[0]),
      arrowleft: () => commands.skip(-SKIP_MS),
      arrowright: () => commands.skip(SKIP_MS),
    };
    /** A control has keys of its own only for those who came to it by the keyboard. */
    let clicked = /** @type {Element | null} */ (null);
    const pointed = (/** @type {PointerEvent} */ { target }) => {
      clicked = /** @type {Element} */ (target).closest("button, summary, select");
    };
    const pressed = (/** @type {KeyboardEvent} */ event) => {
      const { target, key } = event;
      if (key === "Tab") clicked = null;
      const command = keys[key.toLowerCase()];
      if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!(target instanceof Element) || target.closest("[data-own-keys]")) return;
      const isOwn = isTyping(target) || (key === " " && target.matches("button, summary"));
      if (isOwn && target !== clicked) return;
      // With nothing to play, Space scrolls the page.
      if (key === " " && !this.#profile) return;
      event.preventDefault();
      command();
    };
    document.addEventListener("pointerdown", pointed, { signal: until });
    document.addEventListener("keydown", pressed, { signal: until });
  }

  /**
   * @param {Profile | null} profile Null if there is nothing to play.
   * @param {boolean} hasFailure
   */
  offer(profile, hasFailure) {
    this.#profile = profile;
    this.play.hidden = this.viewing.hidden = !profile;
    this.failure.hidden = !hasFailure;
    for (const mode of this.modes) mode.ariaPressed = String(mode.value === profile);
  }

  /**
   * @param {number} reelMs
   * @param {number} length
   * @param {boolean} playing
   */
  point(reelMs, length, playing) {
    const time = `${clock(reelMs)} / ${clock(length)}`;
    if (this.#time.textContent !== time) fill(this.#time, time);
    if (playing === this.#playing) return;
    this.#playing = playing;
    this.play.ariaLabel = this.play.title = playing ? "Pause (Space)" : "Play (Space)";
    fill(this.play, icon(playing ? "pause" : "play"));
  }
}
