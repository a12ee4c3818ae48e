// The timeline under the video: actions, marks, waits and holes, with the playhead over them.

import { fill, h, quoted } from "../dom.js";
import { clock } from "../words.js";
import { isStep } from "./rows.js";
import { Timing } from "./timing.js";

/** @typedef {import("./rows.js").Row} Row */

const HEIGHT = 58;
const MARKS_Y = 9;
const BARS = { top: 18, height: 20 };
const WORDS_Y = 52;
const MOST_LANES = 3;
const NOTABLE_CUT_MS = 1000;

export class Track {
  /** @type {Row[]} */
  #rows = [];
  #timing = Timing.wall(0);
  #canvas = h("canvas", { "aria-hidden": "true" });
  #playhead = h("div", { class: "playhead" });
  #chosen = h("div", { class: "chosen", hidden: true });
  #tip = h("div", { class: "tip", hidden: true });
  #slider = h("input", { type: "range", min: 0, step: 1, value: 0, "aria-label": "Position" });

  /**
   * @param {(reelMs: number) => void} seek
   * @param {(reelMs: number) => Row | undefined} rowAt
   * @param {AbortSignal} until
   */
  constructor(seek, rowAt, until) {
    const slider = this.#slider;
    this.element = h(
      "div",
      { class: "track" },
      this.#canvas,
      this.#chosen,
      this.#playhead,
      slider,
      this.#tip,
    );
    slider.addEventListener("input", () => seek(slider.valueAsNumber));
    slider.addEventListener("pointermove", ({ offsetX }) => {
      const at = (offsetX / slider.clientWidth) * this.#timing.length;
      const title = (rowAt(at) ?? this.#timing.scenes.findLast((each) => each.at_ms <= at))?.title;
      fill(this.#tip, h("b", {}, clock(at)), title && quoted(title, 60));
      this.#tip.hidden = false;
      const room = slider.clientWidth - this.#tip.offsetWidth;
      this.#tip.style.left = `${Math.max(0, Math.min(room, offsetX - this.#tip.offsetWidth / 2))}px`;
    });
    slider.addEventListener("pointerleave", () => {
      this.#tip.hidden = true;
    });
    new ResizeObserver(() => this.#draw()).observe(this.element);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.addEventListener("change", () => this.#draw(), { signal: until });
  }

  /**
   * @param {Row[]} rows
   * @param {Timing} timing
   */
  show(rows, timing) {
    this.#rows = rows;
    this.#timing = timing;
    this.#slider.max = String(timing.length);
    this.#draw();
  }

  /** @param {Row | undefined} row */
  highlight(row) {
    const chosen = this.#chosen;
    chosen.hidden = !row || !this.#timing.shows(row);
    if (!row) return;
    const timing = this.#timing;
    const [start, end] = [timing.startOf(row), timing.endOf(row)].map(
      (ms) => (100 * ms) / timing.length,
    );
    const isPoint = row.event.at_ms !== undefined;
    chosen.classList.toggle("point", isPoint);
    chosen.style.left = isPoint ? `clamp(6px, ${start}%, 100% - 6px)` : `${start}%`;
    chosen.style.width = `${Math.max(0, end - start)}%`;
  }

  /** @param {number} reelMs */
  point(reelMs) {
    this.#slider.valueAsNumber = reelMs;
    this.#slider.ariaValueText = `${clock(reelMs)} of ${clock(this.#timing.length)}`;
    this.#playhead.style.left = `${Math.min(100, (100 * reelMs) / this.#timing.length)}%`;
  }

  #draw() {
    const width = this.element.clientWidth;
    const pen = this.#canvas.getContext("2d");
    if (!width || !pen) return;
    this.#canvas.width = width * devicePixelRatio;
    this.#canvas.height = HEIGHT * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.element);
    const tones = ["good", "bad", "doubtful", "note", "muted", "well"];
    const colours = Object.fromEntries(tones.map((x) => [x, style.getPropertyValue(`--${x}`)]));
    colours.plain = style.getPropertyValue("--faint");
    const timing = this.#timing;
    const x = (/** @type {number} */ reelMs) => (reelMs / timing.length) * width;
    /** @type {Bar[]} */
    const bars = this.#rows
      .filter((row) => timing.shows(row))
      .map((row) => ({
        row,
        left: x(timing.startOf(row)),
        right: x(timing.endOf(row)),
      }));
    const of = (/** @type {string} */ kind) => bars.filter(({ row }) => row.event.kind === kind);

    pen.fillStyle = colours.well;
    pen.beginPath();
    pen.roundRect(0, BARS.top, width, BARS.height, 4);
    pen.fill();
    drawActions(pen, of("action"), colours);
    for (const hole of of("missing")) drawHole(pen, hole, width, colours.bad);
    const points = bars.filter(({ row }) => row.event.at_ms !== undefined);
    for (const point of failuresLast(points)) drawMark(pen, point, width, colours[point.row.tone]);

    const cuts = timing.cuts().filter((cut) => cut.ms >= NOTABLE_CUT_MS);
    drawCuts(pen, cuts.length * 8 < width ? cuts.map(({ at }) => x(at)) : [], colours.muted);
    pen.font = `11px ${style.fontFamily}`;
    drawWaits(pen, of("gap"), width, colours.muted);
    drawScenes(pen, timing.scenes, x, colours.muted);
  }
}

/** @typedef {{row: Row, left: number, right: number}} Bar */

/** A failure must not be hidden by the thousand steps around it. @template {Bar} B @param {B[]} bars */
const failuresLast = (bars) =>
  bars.toSorted((one, other) => +(one.row.tone === "bad") - +(other.row.tone === "bad"));

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Bar[]} bars
 * @param {Record<string, string>} colours
 */
function drawActions(pen, bars, colours) {
  /** @type {number[]} */
  const busyUntil = [];
  const laid = bars.map((bar) => {
    const free = busyUntil.findIndex((end) => end <= bar.row.start);
    const lane = free < 0 ? Math.min(busyUntil.length, MOST_LANES - 1) : free;
    busyUntil[lane] = Math.max(busyUntil[lane] ?? 0, bar.row.end);
    return { ...bar, lane };
  });
  const height = BARS.height / busyUntil.length;
  for (const { row, left, right, lane } of failuresLast(laid)) {
    const box = [left, BARS.top + lane * height, Math.max(3, right - left - 1), height - 1];
    pen.beginPath();
    pen.roundRect(box[0] + 0.5, box[1] + 0.5, box[2], box[3] - 0.5, 3);
    paint(pen, row, colours[row.tone]);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Bar} point
 * @param {number} width
 * @param {string} colour
 */
function drawMark(pen, { row, left }, width, colour) {
  const x = Math.min(width - 6, Math.max(6, left));
  pen.beginPath();
  pen.moveTo(x, MARKS_Y - 5);
  pen.lineTo(x + 5, MARKS_Y + (isStep(row) ? 0 : 4));
  if (isStep(row)) pen.lineTo(x, MARKS_Y + 5);
  pen.lineTo(x - 5, MARKS_Y + (isStep(row) ? 0 : 4));
  pen.closePath();
  paint(pen, row, colour);
}

/**
 * What was observed or imported is solid, and what was only claimed is hollow.
 * @param {CanvasRenderingContext2D} pen
 * @param {Row} row
 * @param {string} colour
 */
function paint(pen, row, colour) {
  pen.fillStyle = pen.strokeStyle = colour;
  pen.globalAlpha = row.claimed ? 0.14 : 1;
  pen.fill();
  pen.globalAlpha = 1;
  if (row.claimed) pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Bar} hole
 * @param {number} width
 * @param {string} colour
 */
function drawHole(pen, hole, width, colour) {
  const left = Math.min(hole.left, width - 6);
  const right = Math.max(hole.right, left + 6);
  pen.save();
  pen.beginPath();
  pen.rect(left, 0, right - left, BARS.top + BARS.height);
  pen.clip();
  pen.beginPath();
  for (let x = left - HEIGHT; x < right; x += 5) {
    pen.moveTo(x, HEIGHT);
    pen.lineTo(x + HEIGHT, 0);
  }
  pen.strokeStyle = colour;
  pen.stroke();
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[]} places
 * @param {string} colour
 */
function drawCuts(pen, places, colour) {
  pen.strokeStyle = colour;
  pen.beginPath();
  for (const x of places) {
    pen.moveTo(x - 1.5, BARS.top - 3);
    pen.lineTo(x - 1.5, BARS.top + BARS.height + 3);
  }
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Scene[]} scenes
 * @param {(reelMs: number) => number} x
 * @param {string} colour
 */
function drawScenes(pen, scenes, x, colour) {
  pen.fillStyle = colour;
  for (const { title, at_ms, end_at_ms } of scenes) {
    const [left, right] = [x(at_ms), x(end_at_ms)];
    pen.fillRect(left, BARS.top, 1, HEIGHT - BARS.top - 2);
    const letters = [...title];
    const words = () => letters.join("") + (letters.length < [...title].length ? "…" : "");
    while (letters.length && pen.measureText(words()).width > right - left - 8) letters.pop();
    if (letters.length > 2) pen.fillText(words(), left + 5, WORDS_Y + 2);
  }
}

/**
 * The longest waits get their words first, as far as there is room.
 * @param {CanvasRenderingContext2D} pen
 * @param {Bar[]} waits
 * @param {number} width
 * @param {string} colour
 */
function drawWaits(pen, waits, width, colour) {
  pen.fillStyle = pen.strokeStyle = colour;
  pen.setLineDash([2, 3]);
  /** @type {number[][]} */
  const taken = [];
  const longestFirst = waits.toSorted(
    (a, b) => b.row.end - b.row.start - (a.row.end - a.row.start),
  );
  for (const { row, left, right } of longestFirst.slice(0, 100)) {
    const words = row.title;
    const room = pen.measureText(words).width;
    const from = Math.max(0, Math.min(width - room, (left + right - room) / 2));
    const middle = BARS.top + BARS.height / 2;
    pen.beginPath();
    pen.moveTo(left, middle);
    pen.lineTo(right, middle);
    pen.stroke();
    if (taken.some(([start, end]) => from < end + 10 && start < from + room + 10)) continue;
    taken.push([from, from + room]);
    pen.fillText(words, from, WORDS_Y + 2);
  }
}
