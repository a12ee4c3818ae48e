// What one step did: its input and output, its pictures, and the page's errors while it ran.

import { explain, fill, h, icon, iconButton, plain, quoted } from "../dom.js";
import { diff } from "../review/diff.js";
import { clock, length } from "../words.js";
import { isStep } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */

/** @type {Record<string, string>} */
const SOURCES = {
  stream: "Observed in the command's output",
  hook: "Observed by a hook",
  browser: "Observed in the browser",
  verify: "Run by Gapreel",
  import: "Read from the agent's transcript",
  agent: "Claimed by the agent",
  sdk: "Claimed by a script",
};
const SIDES = ["Before", "After"];
const MOST_DIAGNOSTICS = 20;

export class Details {
  element = h("section", { class: "details", "aria-label": "The step", tabindex: 0 });
  /** Whether something that it shows could not be fetched. */
  hasFailed = false;
  #turn = 0;

  /**
   * @param {PlayerSource} source
   * @param {(row: Row) => string} linkTo
   */
  constructor(source, linkTo) {
    this.source = source;
    this.linkTo = linkTo;
  }

  /** @param {string} words */
  say(words) {
    this.#turn++;
    fill(this.element, h("p", { class: "muted" }, words));
  }

  /**
   * @param {Row | undefined} row
   * @param {Row[]} diagnostics
   * @param {boolean} pictured
   */
  show(row, diagnostics, pictured) {
    this.hasFailed = false;
    if (!row) return this.say("Choose a step to see what it did.");
    const turn = ++this.#turn;
    const { event } = row;
    const texts = h("div", { class: "texts" });
    const pictures = pictured && isStep(row) && h("div", { class: "pictures" }, SIDES.map(figure));
    const facts = [
      event.source && (SOURCES[event.source] ?? `Source: ${event.source}`),
      event.tool,
      event.url,
      `at ${clock(row.start)}`,
      event.kind === "action" && `took ${length(row.end - row.start)}`,
    ];
    fill(
      this.element,
      h(
        "header",
        {},
        h("span", { class: `badge ${row.tone}` }, icon(row.sign), row.state),
        h("h2", {}, quoted(row.title, 160)),
        isStep(row) && this.#linkButton(row),
      ),
      h(
        "p",
        { class: "facts" },
        facts.map((fact) => fact && h("span", {}, quoted(fact, 200))),
      ),
      texts,
      pictures,
      row.title.length > 160 && block("Label", row.title),
    );
    this.element.scrollTop = 0;
    const problems = diagnostics.slice(0, MOST_DIAGNOSTICS).map(({ event }) => {
      return [event.problem?.replace("_", " "), event.message, event.url]
        .filter(Boolean)
        .join(": ");
    });
    if (problems.length)
      texts.append(block(`Diagnostics (${diagnostics.length})`, problems.join("\n")));
    if (!isStep(row)) return;
    // A held arrow key passes many steps, and none of them needs its files.
    setTimeout(() => {
      if (turn !== this.#turn) return;
      void this.#addTexts(row, texts);
      if (pictures) void this.#addPictures(row, pictures);
    }, 80);
  }

  /**
   * @param {Row} row
   * @param {HTMLElement} into
   */
  async #addTexts(row, into) {
    try {
      const whole = await this.source.details(row.index);
      if (whole?.id !== row.event.id) return;
      // A package may lack the output, and a long one may have lost the runner's last words.
      const found = [row.check?.summary, ...(row.check?.failing ?? [])].filter(Boolean).join("\n");
      if (whole?.findings) into.prepend(block("From the rest of the output", whole.findings));
      if (whole?.output) into.prepend(block("Output", whole.output));
      if (whole?.input) into.prepend(block("Input", written(whole.input)));
      if (found) into.prepend(block("Result", found));
      if (whole?.patch) into.prepend(block("Change", diff(whole.patch)));
    } catch (error) {
      this.hasFailed = true;
      into.prepend(h("p", { class: "muted" }, explain(error)));
    }
  }

  /**
   * @param {Row} row
   * @param {HTMLElement} into
   */
  async #addPictures(row, into) {
    try {
      const urls = await this.source.frames(row.key);
      if (!urls.length) into.remove();
      into.querySelectorAll("button").forEach((button, n) => {
        const alt = `The picture ${SIDES[n].toLowerCase()} this step`;
        const image = h("img", { src: urls[n], alt });
        button.onclick = () =>
          document.fullscreenElement ? document.exitFullscreen() : image.requestFullscreen();
        fill(button, image).disabled = false;
      });
    } catch (error) {
      this.hasFailed = true;
      fill(into, h("p", { class: "muted" }, explain(error)));
    }
  }

  /** @param {Row} row */
  #linkButton(row) {
    const said = h("span", { class: "muted", role: "status" });
    const copy = async () => {
      try {
        await navigator.clipboard.writeText(this.linkTo(row));
        fill(said, "Copied");
      } catch {
        fill(said, "Copy it from the address bar");
      }
    };
    return h("span", { class: "copy" }, said, iconButton("link", "Copy a link to this step", copy));
  }
}

/** @param {string} side */
function figure(side) {
  const button = h("button", { type: "button", title: "Enlarge", disabled: true });
  return h("figure", {}, h("figcaption", {}, side), button);
}

/**
 * @param {string} name
 * @param {string | HTMLElement} text
 */
function block(name, text) {
  const body = typeof text === "string" ? h("pre", { tabindex: 0 }, plain(text)) : text;
  return h("div", { class: "block", "data-name": name }, h("h3", {}, name), body);
}

/** A tool's arguments, with a script's lines on lines of their own. @param {unknown} input */
function written(input) {
  const text = (/** @type {unknown} */ value) =>
    typeof value === "string" ? value : JSON.stringify(value, null, 2);
  if (typeof input !== "object" || !input || Array.isArray(input)) return text(input);
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${text(value).replaceAll("\n", "\n  ")}`)
    .join("\n");
}
