// The player: one place in a recording, which the video, the track and the steps all show.
// It knows no daemon, only its PlayerSource, so that a package can carry it.

import { addressed, fill, h, icon, plain } from "../dom.js";
import { isBare } from "../review/review.js";
import { count } from "../words.js";
import { Controls } from "./controls.js";
import { Details } from "./details.js";
import { isFailure, isStep, rowsOf } from "./rows.js";
import { Stage } from "./stage.js";
import { legend, StepList } from "./steps.js";
import { firstWhere, Timing } from "./timing.js";
import { Track } from "./track.js";

/** @typedef {import("./rows.js").Row} Row */

const SAME_FAILURE_MS = 30_000;
/** How long after a step's end its result is drawn. */
const DRAWN_MS = { least: 50, most: 200 };

export class Player {
  /** @type {Row[]} */
  #rows = [];
  /** The rows that the playhead passes through, each with its reel time. */
  #stops = [{ index: -1, at: 0 }];
  #timing = Timing.wall(0);
  #current = -1;
  #reelMs = 0;
  /** Where the user put the playhead. It outlasts a reel that has cut that moment. */
  #pinned = /** @type {{wallMs: number, key?: string} | null} */ (null);
  /** @type {Profile} */
  #profile;
  #hasReel = false;
  #isUntouched = true;
  #loads = 0;
  #failedAt = -Infinity;
  #stage = new Stage();
  #tally = h("span", { class: "muted" });
  #panels = h("div", { class: "player" });
  #folder = h("button", {
    type: "button",
    class: "folder",
    onclick: () => this.#unfold(!!this.#panels.hidden),
  });

  /**
   * @param {Recording} recording
   * @param {PlayerSource} source
   * @param {AbortSignal} until
   */
  constructor(recording, source, until) {
    this.recording = recording;
    this.source = source;
    this.#profile = source.profiles[0];
    const { video } = this.#stage;
    const rowAt = (/** @type {number} */ reelMs) => this.#rows[this.#indexAt(reelMs)];
    this.track = new Track((reelMs) => this.#seek(reelMs), rowAt, until);
    this.list = new StepList((index) => {
      this.#choose(index);
      this.#revealDetails();
    });
    this.details = new Details(source, (row) => this.#address(row.key));
    const commands = {
      toggle: () => {
        this.#toggle();
        this.#reveal(this.#stage.element);
      },
      step: (/** @type {number} */ by) => {
        this.#advance(by, isStep);
        this.#reveal(this.controls.element);
      },
      skip: (/** @type {number} */ byMs) => this.#seek(this.#reelMs + byMs),
      nextFailure: () => {
        if (!this.#advance(1, isFailure)) this.#choose(this.#rows.findIndex(isFailure));
        this.#revealDetails();
      },
      use: (/** @type {Profile} */ profile) => this.#use(profile),
      speed: (/** @type {number} */ rate) => {
        video.defaultPlaybackRate = video.playbackRate = rate;
      },
      enlarge: () => this.#stage.element.requestFullscreen(),
    };
    this.controls = new Controls(commands, source.profiles, until);
    const viewer = [this.#stage.element, this.track.element, this.controls.element];
    const heading = h("header", {}, h("h2", {}, "Steps"), this.#tally);
    this.#panels.append(
      h("section", { class: "viewer", "aria-label": "Reel" }, viewer),
      h("section", { class: "listing" }, heading, this.list.element, legend(recording)),
      this.details.element,
    );
    this.element = h("div", { class: "replay" }, this.#folder, this.#panels);
    this.#unfold(this.#hasVideo || this.#isLive || !recording.review || isBare(recording.review));
    video.addEventListener("click", commands.toggle);
    video.addEventListener("play", () => this.#followVideo());
    video.addEventListener("pause", () => this.#paused());
    video.addEventListener("loadeddata", () => this.#moveTo(this.#reelMs));
    video.addEventListener("error", () => this.#videoFailed());
    const readdressed = () => {
      this.#readAddress();
      this.revealChosen();
    };
    addEventListener("hashchange", readdressed, { signal: until });
    until.addEventListener("abort", () => {
      this.#loads++;
      this.#stage.close();
    });
    this.#lay();
    this.#describe();
    this.#readAddress();
    this.#load();
  }

  /** @param {Recording} recording As it is now: it was still being made, or was imported again. */
  update(recording) {
    const isReplaced = !this.#isLive && contents(recording) !== contents(this.recording);
    const before = this.#rows[this.#current];
    this.recording = recording;
    if (isReplaced) this.#dropReel();
    if (!this.#hasReel) this.#lay();
    const hasChanged = isReplaced || before?.state !== this.#rows[this.#current]?.state;
    if (hasChanged || this.details.hasFailed) this.#describe();
    if (!this.#hasReel) this.#load();
  }

  /** Go to a step, and bring what it did into view. @param {string} key */
  showStep(key) {
    this.#chooseByKey(key);
    this.#revealDetails(true);
    this.details.element.focus({ preventScroll: true });
  }

  /** If the address names a step, bring it into view. */
  revealChosen() {
    if (addressed().has("step")) this.#revealDetails(true);
  }

  /** The row that the user has chosen, as against the one that the playhead has reached. */
  get #chosen() {
    const key = this.#pinned?.key;
    return key ? this.#rows.find((row) => row.key === key) : undefined;
  }

  get #isLive() {
    return this.recording.state === "recording";
  }

  get #isPictured() {
    return this.recording.masking.modes.length > 0;
  }

  get #hasVideo() {
    return this.#isPictured && !!this.#profile;
  }

  /** @param {boolean} [playing] */
  async #load(playing = false) {
    const turn = ++this.#loads;
    if (!this.#hasVideo) return;
    if (this.#isLive) return this.#stage.watch(this.source);
    if (!this.#hasReel) this.#stage.say("Making the reel…");
    try {
      const reel = await this.source.reel(this.#profile);
      if (turn !== this.#loads) return;
      this.#pinned ??= this.#hasReel ? { wallMs: this.#timing.toWall(this.#reelMs) } : null;
      this.#hasReel = true;
      this.#timing = Timing.of(reel, this.recording.events);
      this.#stage.play(reel);
      this.#lay();
      if (playing) this.#toggle();
    } catch (error) {
      if (turn === this.#loads) this.#fail(error);
    }
  }

  /** A reel's URL is short-lived, so a first failure only means that a new one is needed. */
  #videoFailed() {
    const { video } = this.#stage;
    const isFirst = performance.now() - this.#failedAt > SAME_FAILURE_MS;
    this.#failedAt = performance.now();
    if (isFirst) this.#load(!video.paused);
    else this.#fail(new Error(`The video cannot be played here. ${video.error?.message}`));
  }

  /** @param {unknown} error */
  #fail(error) {
    this.#dropReel();
    this.#stage.fail(error, () => this.#load());
    this.#lay();
  }

  #dropReel() {
    this.#pinned ??= { wallMs: this.#timing.toWall(this.#reelMs) };
    this.#hasReel = false;
  }

  /** @param {boolean} open */
  #unfold(open) {
    this.#panels.hidden = !open;
    this.#folder.ariaExpanded = String(open);
  }

  /** @param {HTMLElement} part */
  #reveal(part) {
    this.#unfold(true);
    part.scrollIntoView({ block: "nearest" });
  }

  /**
   * On a phone they lie below the list.
   * @param {boolean} [fromAfar] Whether to bring in as much of the rest as fits.
   */
  #revealDetails(fromAfar) {
    if (fromAfar) this.#reveal(this.element);
    this.#reveal(this.details.element);
  }

  /** Lay the rows out along the present reel, and find the user's place in it. */
  #lay() {
    const key = this.#rows[this.#current]?.key;
    const rows = rowsOf(this.recording);
    const { duration_ms, range } = this.recording;
    if (!this.#hasReel) this.#timing = Timing.wall(duration_ms, range?.start_ms);
    const timing = this.#timing;
    const waitsPlay = !this.#hasReel || this.#profile === "padded";
    this.#rows = rows;
    this.#stops = [{ index: -1, at: 0 }];
    rows.forEach((row, index) => {
      const passed = isStep(row) || (waitsPlay && row.event.kind === "gap");
      if (passed && timing.shows(row)) this.#stops.push({ index, at: timing.startOf(row) });
    });
    // A scene begins with no step, unless one is placed there: the sort keeps them in that order.
    this.#stops.unshift(...timing.scenes.map((scene) => ({ index: -1, at: scene.at_ms })));
    if (timing.scenes.length) this.#stops.sort((one, other) => one.at - other.at);
    this.#current = rows.findIndex((row) => row.key === key);
    this.#tally.textContent = count(rows.filter(isStep).length, "step");
    fill(this.#folder, icon("open"), !this.#hasVideo && this.#tally.textContent);
    this.element.classList.toggle("unfilmed", !this.#hasVideo);
    this.list.show(rows, this.#current, this.#isLive && !this.#pinned);
    this.track.show(rows, timing);
    this.track.highlight(rows[this.#current]);
    this.controls.offer(this.#hasReel ? this.#profile : null, rows.some(isFailure));
    const [pin, row] = [this.#pinned, this.#chosen];
    const unpinned = this.#isLive ? timing.length : 0;
    this.#moveTo(row ? this.#resultOf(row) : pin ? timing.toReel(pin.wallMs) : unpinned);
  }

  /** @param {Profile} profile */
  #use(profile) {
    if (profile === this.#profile || !this.#hasReel) return;
    const playing = !this.#stage.video.paused;
    this.#stage.video.pause();
    this.#profile = profile;
    // A story is watched from its beginning.
    if (profile === "highlights") this.#pinned = { wallMs: -1 };
    this.#writeAddress();
    this.#load(playing);
  }

  #toggle() {
    const { video } = this.#stage;
    if (!this.#hasReel) return;
    const chosen = video.paused && this.#chosen;
    if (chosen && this.#timing.shows(chosen)) this.#moveTo(this.#timing.startOf(chosen));
    // A play that the next command interrupts is no failure.
    if (video.paused) video.play().catch(() => {});
    else video.pause();
  }

  #followVideo() {
    const { video } = this.#stage;
    if (video.paused) return;
    this.#pinned = null;
    this.#point(video.currentTime * 1000);
    this.#highlight(this.#indexAt(this.#reelMs), false);
    requestAnimationFrame(() => this.#followVideo());
  }

  #paused() {
    this.#point(this.#pinned ? this.#reelMs : this.#stage.video.currentTime * 1000);
    this.#describe();
  }

  /** @param {number} reelMs */
  #seek(reelMs) {
    this.#pinned = { wallMs: this.#timing.toWall(reelMs) };
    this.#moveTo(reelMs);
    this.#highlight(this.#indexAt(this.#reelMs), true);
  }

  /** @param {number} index */
  #choose(index) {
    const row = this.#rows[index];
    if (!row) return;
    this.#stage.video.pause();
    this.#pinned = { wallMs: row.start, key: row.key };
    this.#moveTo(this.#resultOf(row));
    this.#highlight(index, true);
    this.#writeAddress();
  }

  /** Where the reel shows what came of a step, and little of the next. @param {Row} row */
  #resultOf(row) {
    const timing = this.#timing;
    if (!timing.shows(row)) return timing.toReel(row.start);
    if (timing.scenes.length) return Math.floor((timing.startOf(row) + timing.endOf(row)) / 2);
    if (!isStep(row)) return timing.startOf(row);
    const next = this.#rows.find((each) => each !== row && isStep(each) && each.start >= row.end);
    const room = (next?.start ?? Infinity) - row.end - 1;
    const wallMs = row.end + Math.max(DRAWN_MS.least, Math.min(room, DRAWN_MS.most));
    return Math.max(timing.startOf(row), timing.toReel(wallMs));
  }

  /**
   * @param {number} by
   * @param {(row: Row) => boolean} fits
   */
  #advance(by, fits) {
    let index = this.#current + by;
    while (this.#rows[index] && !fits(this.#rows[index])) index += by;
    this.#choose(index);
    return !!this.#rows[index];
  }

  /** @param {number} reelMs */
  #moveTo(reelMs) {
    this.#point(Math.max(0, Math.min(reelMs, this.#timing.length)));
    // Half a millisecond in, or rounding could show the picture before.
    if (this.#hasReel) this.#stage.video.currentTime = (this.#reelMs + 0.5) / 1000;
  }

  /** @param {number} reelMs */
  #point(reelMs) {
    this.#reelMs = reelMs;
    this.track.point(reelMs);
    this.controls.point(reelMs, this.#timing.length, !this.#stage.video.paused);
    this.#isUntouched &&= !this.#pinned && this.#stage.video.paused;
    this.#stage.cover(this.#isUntouched);
    const chosen = this.#chosen;
    const showAll = this.source.profiles.length > 1 ? () => this.#use("clips_only") : undefined;
    this.#stage.leaveOut(!!chosen && !this.#timing.shows(chosen), showAll);
  }

  /** @param {number} reelMs */
  #indexAt(reelMs) {
    const stops = this.#stops;
    const following = firstWhere(stops.length, (n) => stops[n].at > reelMs);
    return stops[Math.max(0, following - 1)].index;
  }

  /**
   * @param {number} index
   * @param {boolean} chosen
   */
  #highlight(index, chosen) {
    if (index === this.#current) return;
    this.#current = index;
    this.list.highlight(index, chosen);
    this.track.highlight(this.#rows[index]);
    this.#describe();
  }

  #describe() {
    const row = this.#rows[this.#current];
    const following = this.#rows.find((each, n) => n > this.#current && isStep(each));
    const end = row && Math.max(row.end, following?.start ?? Infinity);
    const during = this.#rows.filter(
      (each) =>
        row && each.event.kind === "diagnostic" && each.start >= row.start && each.start < end,
    );
    const pictured = this.#isPictured && this.#stage.video.paused;
    this.details.show(row, row && isStep(row) ? during : [], pictured);
  }

  /** @param {string} [key] */
  #address(key) {
    const query = new URLSearchParams(key ? { step: key } : {});
    if (this.#profile !== this.source.profiles[0]) query.set("time", this.#profile);
    const url = new URL(location.href);
    url.hash = `${url.hash.split("?")[0]}${query.size ? `?${query}` : ""}`;
    return url.href;
  }

  #writeAddress() {
    history.replaceState(null, "", this.#address(this.#pinned?.key));
  }

  #readAddress() {
    const query = addressed();
    const profile = this.source.profiles.find((each) => each === query.get("time"));
    if (profile && this.#hasReel) this.#use(profile);
    else this.#profile = profile ?? this.#profile;
    this.#chooseByKey(query.get("step"));
  }

  /** @param {string | null} key */
  #chooseByKey(key) {
    const index = this.#rows.findIndex((row) => row.key === key);
    this.#choose(index);
    if (!key || index >= 0) return;
    this.#highlight(-1, false);
    this.details.say(`This recording has no step ${plain(key, 40)}. Choose one from the list.`);
  }
}

/** @param {Recording} recording */
const contents = ({ duration_ms, events, health, review }) =>
  JSON.stringify([duration_ms, events, health, review?.checks]);
