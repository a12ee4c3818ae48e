// Building elements. Text only ever becomes a text node, so nothing here can run what it shows.

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown>} attributes Those named on… are listeners.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value || value === 0 || value === "") {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...present.map((each) => (each instanceof Node ? each : String(each))));
  return element;
}

/**
 * Someone else's words, made safe to read: a character that would reorder them is shown instead.
 * @param {string} text
 * @param {number} most
 */
export function plain(text, most = Infinity) {
  const short = text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
  return short.replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd");
}

/**
 * Someone else's words, in their own direction, which does not spread to what is around them.
 * @param {string} text
 * @param {number} [most]
 */
export const quoted = (text, most) => h("bdi", {}, plain(text, most));

/** Those that are there, each in an element of its own, for a line of `facts`. @param {Child[]} facts */
export const spans = (facts) => facts.filter(Boolean).map((fact) => h("span", {}, fact));

/** The daemon's words, with its `commands` set as code. @param {string} text */
export const prose = (text) =>
  text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? h("code", {}, part) : part));

const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  previous: "M4 3v10M12 3.5L6.5 8l5.5 4.5z",
  next: "M12 3v10M4 3.5L9.5 8 4 12.5z",
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  dots: "M3.5 8h.01M8 8h.01M12.5 8h.01",
  mark: "M8 3l5 5-5 5-5-5z",
  warning: "M8 2.5l6 11H2zM8 7v2.5M8 11.6v.01",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 5v3l2 1.5",
  link: "M7 4.5l1-1a3.2 3.2 0 014.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 013.5 8l1-1M6 10l4-4",
  download: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  trash: "M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
  stop: "M4 4h8v8H4z",
  list: "M6 4h7M6 8h7M6 12h7M3 4h.01M3 8h.01M3 12h.01",
  again: "M13 8a5 5 0 11-1.7-3.8M12 1.8v3H9",
  question: "M5.5 5.5a2.5 2.5 0 113.7 2.2C8.4 8.2 8 8.7 8 9.7M8 12.7v.01",
  dash: "M4.5 8h7",
  flag: "M4 14V2.5h8.5l-2 3 2 3H4",
  open: "M6 4l4 4-4 4",
  expand: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const picture = document.createElementNS(space, "svg");
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("class", `icon icon-${name}`);
  picture.setAttribute("aria-hidden", "true");
  picture.appendChild(document.createElementNS(space, "path")).setAttribute("d", ICONS[name]);
  return picture;
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  const looks = { class: "quiet square", "aria-label": label, title: label };
  return h("button", { type: "button", ...looks, onclick }, icon(name));
}

/** @param {unknown} error */
export function explain(error) {
  const { message, next } = /** @type {{message?: string, next?: string}} */ (error);
  return plain([message ?? String(error), next].filter(Boolean).join(" "), 600);
}

/** What the address says after its view's path. */
export const addressed = () => new URLSearchParams(location.hash.split("?")[1]);

/** Whether a key belongs to what is being typed. @param {EventTarget | null} target */
export const isTyping = (target) =>
  target instanceof Element &&
  target.matches("input:not([type=range], [type=checkbox]), textarea, select");
