// The step list. Only the rows in view exist, so its length costs nothing.

import { h, icon, quoted } from "../dom.js";
import { clock, length } from "../words.js";
import { firstWhere } from "./timing.js";

/** @typedef {import("./rows.js").Row} Row */

/**
 * One line of the list: a row, or the head of a run of looks and notes.
 * @typedef {object} Line
 * @property {Row} row The first, for a run.
 * @property {number} index That row's.
 * @property {boolean} [isMember] Whether it is one of a run.
 * @property {{size: number, titles: string, isUnfolded: boolean}} [run]
 */

const ROW_PX = 32;
const SPARE_ROWS = 8;
const HANDS_OFF_MS = 3000;

export class StepList {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Line[]} */
  #lines = [];
  /** The keys of the rows that begin an unfolded run. @type {Set<string>} */
  #unfolded = new Set();
  /** By line. @type {Map<number, HTMLElement>} */
  #shown = new Map();
  #current = -1;
  #touchedAt = -Infinity;
  #sheet = h("div", { class: "sheet" });

  /** @param {(index: number) => void} choose */
  constructor(choose) {
    this.choose = choose;
    const touched = () => {
      this.#touchedAt = performance.now();
    };
    const role = { class: "steps", role: "listbox", tabindex: 0, "aria-label": "Steps" };
    const listeners = {
      onscroll: () => this.#draw(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#key(event),
      onpointerdown: touched,
    };
    this.element = h("div", { ...role, ...listeners }, this.#sheet);
    this.element.addEventListener("wheel", touched, { passive: true });
    new ResizeObserver(() => this.#reveal(this.#lineOf(this.#current))).observe(this.element);
  }

  /**
   * @param {Row[]} rows
   * @param {number} current
   * @param {boolean} growing Whether to keep the newest in view.
   */
  show(rows, current, growing) {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const lines = linesOf(rows, this.#unfolded);
    // A live recording comes here each second, and a row that is replaced loses a click on it.
    for (const [index, element] of this.#shown) {
      element.ariaSetSize = String(lines.length);
      if (JSON.stringify(lines[index]) === JSON.stringify(this.#lines[index])) continue;
      element.remove();
      this.#shown.delete(index);
    }
    this.#rows = rows;
    this.#lines = lines;
    this.#current = current;
    this.#sheet.style.height = `${lines.length * ROW_PX}px`;
    const atEnd = scrollTop + clientHeight >= scrollHeight - ROW_PX;
    this.#reveal(growing && atEnd ? lines.length - 1 : -1);
  }

  /**
   * @param {number} index
   * @param {boolean} insist Scroll to it even if the user has just been scrolling.
   */
  highlight(index, insist) {
    this.#current = index;
    const line = this.#lines[this.#lineOf(index)];
    if (insist && line?.run) this.#toggle(line);
    const follows = insist || performance.now() - this.#touchedAt > HANDS_OFF_MS;
    this.#reveal(follows ? this.#lineOf(index) : -1);
  }

  /** The line of the row at this index, or of the folded run that holds it. @param {number} index */
  #lineOf(index) {
    return firstWhere(this.#lines.length, (n) => this.#lines[n].index > index) - 1;
  }

  /** @param {Line} head */
  #toggle({ row }) {
    if (!this.#unfolded.delete(row.key)) this.#unfolded.add(row.key);
    this.show(this.#rows, this.#current, false);
  }

  /** @param {number} index A line's. */
  #reveal(index) {
    const { element } = this;
    const top = index * ROW_PX;
    const inView =
      top >= element.scrollTop && top + ROW_PX <= element.scrollTop + element.clientHeight;
    if (index >= 0 && !inView) element.scrollTop = top - element.clientHeight / 2;
    this.#draw();
  }

  #draw() {
    const { element } = this;
    const first = Math.max(0, Math.floor(element.scrollTop / ROW_PX) - SPARE_ROWS);
    const room = Math.ceil(element.clientHeight / ROW_PX) + 2 * SPARE_ROWS;
    const end = Math.min(this.#lines.length, first + room);
    const current = this.#lineOf(this.#current);
    for (const [index, row] of this.#shown) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#shown.delete(index);
    }
    /** @type {HTMLElement | undefined} */
    let above;
    for (let index = first; index < end; index++) {
      const row = this.#shown.get(index) ?? this.#build(index);
      if (!this.#shown.has(index)) above ? above.after(row) : this.#sheet.prepend(row);
      row.ariaSelected = String(index === current);
      this.#shown.set(index, row);
      above = row;
    }
    const active = this.#shown.get(current);
    if (active) element.setAttribute("aria-activedescendant", active.id);
    else element.removeAttribute("aria-activedescendant");
  }

  /** @param {number} index */
  #build(index) {
    const line = this.#lines[index];
    const { row, run } = line;
    const looks = run
      ? ["group", run.isUnfolded && "unfolded"]
      : [row.tone, row.event.kind === "missing" && "missing", row.claimed && "claimed"];
    const state = run ? (run.isUnfolded ? "Unfolded" : "Folded") : row.state;
    const picture = icon(run ? "open" : row.sign);
    const sign = h("span", { class: "sign", role: "img", "aria-label": state }, picture);
    sign.style.marginLeft = `${Math.min(row.depth + (line.isMember ? 1 : 0), 4) * 14}px`;
    const element = h(
      "div",
      {
        id: `step-${index}`,
        class: ["step", ...looks].filter(Boolean).join(" "),
        role: "option",
        "aria-posinset": index + 1,
        "aria-setsize": this.#lines.length,
        onclick: () => (run ? this.#toggle(line) : this.choose(line.index)),
      },
      h("span", { class: "at" }, clock(row.start)),
      sign,
      run ? runTitle(run) : rowTitle(row),
    );
    element.style.top = `${index * ROW_PX}px`;
    return element;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const page = Math.floor(this.element.clientHeight / ROW_PX);
    const all = this.#rows.length;
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: all,
      Home: -all,
    };
    if (!(event.key in moves) || !all) return;
    event.preventDefault();
    this.choose(Math.min(all - 1, Math.max(0, this.#current + moves[event.key])));
  }
}

/**
 * @param {Row[]} rows
 * @param {Set<string>} unfolded
 */
function linesOf(rows, unfolded) {
  /** @type {Line[]} */
  const lines = [];
  for (let index = 0, end = 0; index < rows.length; index = end) {
    const row = rows[index];
    const joins = (/** @type {Row | undefined} */ each) =>
      each?.event.aside && each.tone === "plain" && each.depth === row.depth;
    end = index + 1;
    while (joins(row) && joins(rows[end])) end++;
    const isRun = end - index > 1;
    const isUnfolded = unfolded.has(row.key);
    if (isRun) {
      const titles = rows.slice(index, Math.min(end, index + 5)).map((each) => each.title);
      lines.push({ row, index, run: { size: end - index, titles: titles.join(", "), isUnfolded } });
    }
    if (isRun && !isUnfolded) continue;
    for (let n = index; n < end; n++) lines.push({ row: rows[n], index: n, isMember: isRun });
  }
  return lines;
}

/** @param {NonNullable<Line["run"]>} run */
const runTitle = ({ size, titles, isUnfolded }) =>
  h(
    "span",
    { class: "title" },
    `${size} looks and notes`,
    !isUnfolded && [": ", quoted(titles, 200)],
  );

/** @param {Row} row */
const rowTitle = ({ title, claimed, event, start, end }) => [
  h("span", { class: "title" }, quoted(title, 200)),
  claimed && h("span", { class: "tag" }, "claimed"),
  event.source === "import" && h("span", { class: "tag" }, "imported"),
  !!event.id && h("span", { class: "took" }, event.kind === "action" && length(end - start)),
];

/** What the signs of the list mean. @param {Recording} recording */
export function legend(recording) {
  const key = (/** @type {string} */ name, /** @type {string} */ title) =>
    h("span", { class: name, title }, h("i"), name);
  return h(
    "footer",
    { class: "legend" },
    recording.events.some((event) => event.source === "import")
      ? key("imported", "Read afterwards from the agent's own transcript")
      : key("observed", "Gapreel saw it happen"),
    key("claimed", "An agent or a script said so"),
    key("missing", "Not recorded in full"),
  );
}
