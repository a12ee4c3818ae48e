// The small controls that the window's views share.

import { explain, fill, h, icon, iconButton, prose } from "./dom.js";
import { when } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */

/** A click or a key that was meant for what was there before must not answer what is there now. */
export const SETTLING_MS = 600;

export const complaints = h("div", { class: "complaints", role: "alert" });

/** @param {unknown} error */
export function complain(error) {
  const dismiss = iconButton("cross", "Dismiss", () => fill(complaints));
  fill(complaints, h("div", {}, icon("warning"), h("p", {}, prose(explain(error))), dismiss));
}

/**
 * A button that waits for its work, and shows why if it fails. It keeps the focus meanwhile.
 * @param {Record<string, unknown>} attributes
 * @param {() => Promise<unknown>} work
 * @param {...Child} children
 */
export function worker(attributes, work, ...children) {
  /** @param {MouseEvent} click */
  async function onclick({ detail: clicks }) {
    if (button.ariaDisabled === "true" || button.ariaBusy || clicks > 1) return;
    button.ariaBusy = "true";
    fill(complaints);
    await work().catch(complain);
    button.ariaBusy = null;
  }
  const button = h("button", { type: "button", ...attributes, onclick }, ...children);
  return button;
}

/**
 * For a button in a list, which may have just taken the place of another.
 * @param {HTMLButtonElement} button
 */
export function settling(button) {
  button.ariaDisabled = "true";
  setTimeout(() => button.removeAttribute("aria-disabled"), SETTLING_MS);
  return button;
}

/** The second half of a double click works no control that the first half has uncovered. */
export function guardDoubleClicks() {
  /** @type {Element | null} */
  let first = null;
  /** @param {MouseEvent} click */
  function judge(click) {
    const control = /** @type {Element} */ (click.target).closest("button, label, a, summary");
    if (click.detail < 2) first = control;
    else if (control && control !== first) {
      click.preventDefault();
      click.stopPropagation();
    }
  }
  document.addEventListener("click", judge, { capture: true });
}

/**
 * A button that asks again in its own place. No dialog, so that Stop stays within reach.
 * @param {HTMLButtonElement} opener
 * @param {string} words On the button that goes through with it.
 * @param {() => Promise<unknown>} work
 */
export function askingTwice(opener, words, work) {
  const back = () => {
    fill(place, opener);
    opener.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && back();
  const place = h("span", { class: "twice", onkeydown }, opener);
  opener.addEventListener("click", () => {
    const cancel = h("button", { type: "button", onclick: back }, "Cancel");
    fill(place, worker({ class: "danger" }, work, words), cancel);
    cancel.focus();
  });
  return place;
}

/**
 * @param {Record<string, unknown>} attributes
 * @param {...Child} children Its label.
 */
export function toggle(attributes, ...children) {
  const input = h("input", { type: "checkbox", role: "switch", ...attributes });
  return { input, element: h("label", { class: "toggle" }, input, h("span", {}, ...children)) };
}

/**
 * @param {ScopeTerms} terms
 * @param {boolean} checked
 * @param {...Child} tags
 */
export function scopeToggle(terms, checked, ...tags) {
  const risk = terms.dangerous && h("span", { class: "badge doubtful" }, "Dangerous");
  return toggle(
    { value: terms.scope, checked },
    h("span", { class: "what" }, h("code", {}, terms.scope), risk, ...tags),
    h("span", {}, terms.allows),
    h("span", { class: "muted" }, whereItGoes(terms.data)),
  );
}

/** @param {string} data "To somewhere", or "Stays somewhere". */
const whereItGoes = (data) =>
  `Data ${data.startsWith("To ") ? "goes " : ""}${data[0].toLowerCase()}${data.slice(1)}`;

/** @param {ParentNode} holder */
export const switchedOn = (holder) =>
  [...holder.querySelectorAll("input")].filter((each) => each.checked).map((each) => each.value);

/**
 * @param {string} label
 * @param {string | null} [until] The limit that stands unless another is chosen.
 */
export function lifetimePicker(label, until) {
  const hours = { "until revoked": 0, "for 1 hour": 1, "for 8 hours": 8, "for 30 days": 720 };
  const options = Object.entries(hours).map(([name, n]) => h("option", { value: n * 3600 }, name));
  const kept = until && h("option", { value: "kept" }, `until ${when(until)}`);
  const element = h("select", { "aria-label": label }, kept, options);
  return {
    element,
    seconds: () => Number(element.value) || undefined,
    isEndless: () => element.value === "0",
  };
}

/**
 * Nothing, unless what an agent gave is a recording's id.
 * @param {string | null} id
 * @param {string} words
 */
export const recordingLink = (id, words) =>
  /^rec_\w{1,40}$/.test(id ?? "") && h("a", { href: `#/recordings/${id}` }, words);

/**
 * A card under its title.
 * @param {string} title
 * @param {string} about
 * @param {HTMLElement | Child[]} card Or its lines.
 */
export function section(title, about, card) {
  const head = h("div", {}, h("h2", {}, title), h("p", { class: "muted" }, about));
  const body = Array.isArray(card) ? h("div", { class: "card" }, card) : card;
  return h("section", { "aria-label": title }, head, body);
}

/**
 * Like `fill`, but what has a `data-key` keeps its focus, and stays open.
 * @param {HTMLElement} body
 * @param {Child[]} children
 */
export function refill(body, children) {
  const keyed = (/** @type {string} */ selector) =>
    /** @type {HTMLElement[]} */ ([...body.querySelectorAll(`${selector}[data-key]`)]);
  const open = keyed("details[open]").map((each) => each.dataset.key);
  const focused = body.contains(document.activeElement) && document.activeElement;
  fill(body, children);
  for (const each of keyed("details"))
    each.toggleAttribute("open", open.includes(each.dataset.key));
  if (!(focused instanceof HTMLElement)) return;
  const twin = keyed("").find((each) => each.dataset.key === focused.dataset.key);
  (focused.isConnected ? focused : (twin ?? body)).focus({ preventScroll: true });
}
