// The reader makes a document's accessibility tree. The files of this folder, in order, are the body
// of one function, which runs once in the sampler's world. Nothing here changes the DOM.
//
// This part says what is drawn. A form's controls hide its properties by their names, so no part
// reads one such as `children`, `title` or `id` from an element that may be a form.
"use strict";

// The last holds a copy of what is chosen in a list, which may be secure.
const NEVER_TEXT = new Set(["script", "style", "noscript", "template", "selectedcontent"]);

// What one reading has found out, which the next must not trust.
let looks = new Map();
let labels = new Map();

const words = (list) => new Set(list.trim().split(/\s+/));
const plain = (text) => text.replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim().toWellFormed();
const is = (element, selector) => Element.prototype.matches.call(element, selector);
const isTrue = (element, name) => element.getAttribute(name)?.toLowerCase() === "true";

// Asking the browser about style is most of a reading's time, so each element is asked once.
function lookOf(element) {
  let look = looks.get(element);
  if (look) return look;
  const style = getComputedStyle(element);
  const { display } = style;
  const tag = element.localName;
  const hasNoBox = display === "contents" || element instanceof HTMLOptionElement;
  const isDrawn = display !== "none" && !NEVER_TEXT.has(tag) && (hasNoBox || element.checkVisibility());
  look = {
    style,
    display,
    isDrawn,
    // Unlike `isDrawn`, this says nothing of the elements within.
    isShown: isDrawn && style.visibility === "visible",
    gap: display === "inline" && tag !== "br" ? "" : " ",
    contents: null,
  };
  looks.set(element, look);
  return look;
}

function isLargerThan(least, element) {
  const { isShown, display } = lookOf(element);
  if (!isShown || display === "contents") return isShown;
  const { width, height } = element.getBoundingClientRect();
  return width > least && height > least;
}

// The text that a style sheet puts before or after an element's own.
function generated(element, side) {
  const style = getComputedStyle(element, side);
  const { content } = style;
  if (!content.includes('"') || style.display === "none" || style.visibility !== "visible") return "";
  // What follows a slash is the text to read in place of an icon.
  const pieces = content.match(/\w+\((?:"(?:[^"\\]|\\.)*"|[^)])*\)|"(?:[^"\\]|\\.)*"|\//g);
  const strings = pieces.slice(pieces.lastIndexOf("/") + 1).filter((piece) => piece[0] === '"');
  const unescaped = (_, code, sign) => sign ?? String.fromCodePoint(parseInt(code, 16));
  const text = strings.map((each) => each.slice(1, -1).replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, unescaped)).join("");
  return style.display === "inline" ? text : ` ${text} `;
}

// The texts and elements within an element, as it is drawn: through shadow roots and slots.
function contentsOf(element) {
  const look = lookOf(element);
  if (look.contents) return look.contents;
  const tag = element.localName;
  if (tag === "input" || tag === "textarea" || tag === "iframe") return (look.contents = []);
  if (element instanceof HTMLOptionElement) return (look.contents = [element.label]);
  if (element instanceof HTMLSelectElement) return (look.contents = [...element.options]);
  const contents = [generated(element, "::before")];
  const hasText = tag !== "details" || element.open;
  const add = (node) => {
    if (node.nodeType === Node.ELEMENT_NODE) contents.push(node);
    else if (node.nodeType === Node.TEXT_NODE && hasText) contents.push(node.data);
  };
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (slotted.length) slotted.forEach(add);
  else for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) add(node);
  for (const id of element.getAttribute("aria-owns")?.split(/\s+/) ?? []) {
    const owned = element.getRootNode().getElementById(id);
    if (owned) contents.push(owned);
  }
  contents.push(generated(element, "::after"));
  return (look.contents = contents);
}

// Not `control.labels`, which searches the whole document for each control.
function labelsOf(control) {
  const root = control.getRootNode();
  if (!labels.has(root)) labels.set(root, Map.groupBy(root.querySelectorAll("label"), (label) => label.control));
  return labels.get(root).get(control) ?? [];
}

// A checkbox, radio or file input is often hidden, and drawn by its label.
const isDrawnByLabel = (control) =>
  control.localName === "input" &&
  /^(checkbox|radio|file)$/.test(control.type) &&
  labelsOf(control).some((label) => isLargerThan(2, label));
