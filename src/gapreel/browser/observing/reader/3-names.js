// An element's name, by the Accessible Name Computation. Acts find an element by the name that
// Playwright gives it, so the tests hold this one against that.

const REDACTED = "[redacted]";
const NAMED_BY_CONTENT = words(`button cell checkbox columnheader gridcell heading link menuitem
  menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem`);
const UNNAMED = words(`caption code definition deletion emphasis generic insertion mark none paragraph
  strong subscript superscript term time`);
// Their text is part of the name of what they are in.
const READ_THROUGH = new Set(["", ...NAMED_BY_CONTENT, ...UNNAMED, ...words("contentinfo list listitem region rowgroup table")]);
const RANGES = words("meter progressbar scrollbar slider spinbutton");
const LABELABLE = words("button input meter output progress select textarea");
const CAPTION_TAGS = new Map(Object.entries({ fieldset: "legend", figure: "figcaption", table: "caption" }));
const BUTTON_WORDS = new Map(Object.entries({ button: "", submit: "Submit", reset: "Reset", image: "Submit", file: "Choose File" }));

// Whether a control's value must not leave the page. Each reading sets it.
let isSecret = null;

const attribute = (element, name) => (element.getAttribute(name)?.trim() ? element.getAttribute(name) : "");
const isHidden = (element) => !lookOf(element).isShown || isTrue(element, "aria-hidden");

// The only place where the tree reads a field.
function valueOf(field) {
  if (field.localName !== "input" && field.localName !== "textarea") return "";
  if (BUTTON_WORDS.has(field.type) || field.type === "checkbox" || field.type === "radio") return "";
  return field.value && isSecret(field) ? REDACTED : field.value;
}

// What a control gives to the name of another element. Null if this is no control.
function embeddedText(element, role, path) {
  const tag = element.localName;
  const texts = (options) => [...options].map((option) => textOf(option, path)).join(" ");
  if (tag === "select") return isSecret(element) ? REDACTED : texts(element.selectedOptions);
  if (role === "menu") return "";
  if (RANGES.has(role)) {
    const given = ["aria-valuetext", "aria-valuenow"].map((name) => attribute(element, name)).find(Boolean);
    return isSecret(element) ? REDACTED : given || valueOf(element) || attribute(element, "value");
  }
  if (!/^(textbox|searchbox|combobox|listbox)$/.test(role)) return null;
  if (tag === "input" || tag === "textarea") return valueOf(element);
  return /^(text|search)/.test(role) ? textWithin(element, path) : texts(element.querySelectorAll("[aria-selected=true]"));
}

// The text of the elements that label another. One that is hidden counts, with all that is in it.
function textOfLabels(elements, path) {
  const isAway = (each) => !lookOf(each).isShown || !!each.closest("[aria-hidden=true]");
  return elements.map((each) => textOf(each, { ...path, inLabel: true, withHidden: isAway(each) })).join(" ");
}

// The name that HTML or SVG gives it. Null where that leaves it to the element's content.
function nativeText(element, path) {
  const tag = element.localName;
  const isButton = tag === "input" && BUTTON_WORDS.has(element.type);
  if (isButton && !/file|image/.test(element.type)) return attribute(element, "value") || BUTTON_WORDS.get(element.type);
  const own = LABELABLE.has(tag) || tag.includes("-") ? labelsOf(element) : [];
  if (own.length) return textOfLabels(own, path);
  if (isButton) return attribute(element, "alt") || BUTTON_WORDS.get(element.type);
  if (tag === "input" || tag === "textarea") return attribute(element, "title") || attribute(element, "placeholder");
  if (tag === "img") return attribute(element, "alt");
  if (LABELABLE.has(tag) && tag !== "button") return "";
  const captionTag = element instanceof SVGElement ? "title" : CAPTION_TAGS.get(tag);
  const caption = captionTag && element.querySelector(`:scope > ${captionTag}`);
  return caption ? textOfLabels([caption], path) : (tag === "table" && attribute(element, "summary")) || null;
}

function textWithin(element, path) {
  let text = "";
  for (const each of contentsOf(element)) {
    const gap = typeof each === "string" ? null : lookOf(each).gap;
    text += gap === null ? each : gap + textOf(each, path) + gap;
  }
  return text;
}

// The name that the page has given it, apart from its content and its title. Null if there is none.
function givenText(element, role, path) {
  const referred = !path.isReferred && element.ariaLabelledByElements;
  const labelled = referred?.length ? textOfLabels(referred, { ...path, isReferred: true }) : "";
  if (labelled.trim()) return labelled;
  path.seen.add(element);
  const embedded = element === path.named ? null : embeddedText(element, role, path);
  return embedded ?? (attribute(element, "aria-label") || (role === "none" ? null : nativeText(element, path)));
}

// What it gives to the name of `path.named`.
function textOf(element, path) {
  if (path.seen.has(element) || NEVER_TEXT.has(element.localName)) return "";
  if (!path.withHidden && isHidden(element)) return "";
  const role = roleOf(element);
  const given = givenText(element, role, path);
  const text = given ?? (path.inLabel || READ_THROUGH.has(role) ? textWithin(element, path) : "");
  return text || (role === "none" ? "" : attribute(element, "title"));
}

// `withContent` is false where the element's content is to be told by the nodes below it.
function nameOf(element, role, withContent) {
  if (UNNAMED.has(role)) return "";
  const path = { named: element, seen: new Set(), inLabel: false, isReferred: false, withHidden: false };
  const given = givenText(element, role, path);
  const isByContent = given === null && (NAMED_BY_CONTENT.has(role) || element.localName === "summary");
  if (isByContent && !withContent) return "";
  return plain(isByContent ? textWithin(element, path) : (given ?? "")) || plain(attribute(element, "title"));
}
