// Showing the beginning of a long text or list, with a button for the rest.

import { fill, h, plain } from "./dom.js";

const CLAMPED_CHARACTERS = 2000;
const BATCH = 500;

/** Someone's words, cut to as many lines as the style allows. @param {string} words */
export function clamped(words) {
  const whole = words.trim();
  const text = h("p", { class: "words", dir: "auto" });
  const button = h("button", { type: "button", class: "link", onclick: () => show(!isOpen) });
  let isOpen = false;
  /** @param {boolean} open */
  function show(open) {
    isOpen = open;
    fill(text, plain(whole, open ? Infinity : CLAMPED_CHARACTERS));
    text.classList.toggle("clamped", !open);
    fill(button, open ? "Show less" : "Show all").ariaExpanded = String(open);
  }
  show(false);
  new ResizeObserver(() => {
    const isCut = whole.length > CLAMPED_CHARACTERS || text.scrollHeight > text.clientHeight + 1;
    button.hidden = !isOpen && !isCut;
  }).observe(text);
  return h("div", { class: "excerpt" }, text, button);
}

/**
 * Fills `list` with the first items. The others are not built until someone asks for them.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLElement} build
 */
export function batched(list, items, first, build) {
  const button = h("button", { type: "button", class: "link rest", onclick: more });
  let shown = 0;
  /** @param {number} amount */
  function add(amount) {
    list.append(...items.slice(shown, shown + amount).map(build));
    shown += amount;
    const left = items.length - shown;
    button.hidden = left <= 0;
    const share = left > BATCH ? `${BATCH} of ` : "";
    fill(button, left > 0 && `Show ${share}${left.toLocaleString("en")} more`);
  }
  function more() {
    add(BATCH);
    if (!button.hidden) return;
    list.tabIndex = -1;
    list.focus({ preventScroll: true });
  }
  // The button would take as much room as one more item.
  add(items.length === first + 1 ? items.length : first);
  return [list, button];
}
