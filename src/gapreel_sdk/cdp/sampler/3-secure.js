// What is secure.

const LONGEST_LABEL = 60;
const PRIVATE = ["[data-private]", ...config.selectors].join(",");
const NO_TEXT = /^(button|checkbox|radio|submit|reset|image|file|range|color)$/;
const SECURE_AUTOCOMPLETE = /\b(cc-(number|exp|csc)|one-time-code|(current|new)-password)/i;
const SECURE_WORDS = new RegExp(
  [
    "pass ?(word|wd|phrase|code|wort)|\\b(pass|pwd?|pin|secret)\\b|contraseña|mot de passe|senha",
    "\\b(t?otp|2 ?fa|mfa)\\b|one ?time|(verif\\w*|auth\\w*|security|sms|recovery|backup) ?code",
    "\\d digit code|(card|cc|credit ?card) ?(num\\w*|no\\b|nr\\b|code|verif)|(credit|debit) ?card",
    "^card$|\\bpan\\b|kartennummer|\\b(cvv|cvc|csc|cvn|ccv)|expir|\\bexp\\b|valid (thru|until)",
    "\\bmm yy|\\bcc ?(exp|month|year)|api ?key|access ?token",
  ].join("|"),
);

const secure = new WeakSet();
const secureNames = new Set();
const treeIds = new WeakMap();
// Not idOf, by which `watch` knows the roots that it has seen.
const treeOf = (root) => treeIds.get(root) ?? (treeIds.set(root, ++lastId), lastId);
const chosen = new Set();

function isPrivate(element) {
  for (let at = element; at; at = parentOf(at)) if (is(at, PRIVATE) || chosen.has(at)) return true;
  return false;
}

// The controls in an element, those in open shadow roots included.
function* controlsIn(node) {
  if (!(node instanceof Element || node instanceof ShadowRoot)) return;
  if (is(node, CONTROLS)) yield node;
  yield* node.querySelectorAll(CONTROLS);
  yield* controlsIn(node.shadowRoot);
  for (const { shadowRoot } of node.querySelectorAll("*")) if (shadowRoot) yield* controlsIn(shadowRoot);
}

// A control, then each component that is nothing but that one field, and may carry its name.
function withHosts(control) {
  const all = [control];
  for (let root = control.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode()) {
    for (const other of controlsIn(root)) {
      if (other !== control && other.type !== "hidden" && !NO_TEXT.test(other.type)) return all;
    }
    all.push(root.host);
  }
  return all;
}

// An id means something only in its own tree.
function labelsOf(element) {
  const root = element.getRootNode();
  const named = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/);
  const own = element.labels ?? [
    element.closest("label:not([for])"),
    ...(element.id ? root.querySelectorAll(`label[for="${CSS.escape(element.id)}"]`) : []),
  ];
  const labelledBy = element.ariaLabelledByElements ?? named.map((id) => root.getElementById?.(id));
  return [...own, ...labelledBy].filter(Boolean).map(ownText);
}

function namesOf(control) {
  const all = withHosts(control);
  const attributes = ["aria-label", "placeholder", "title", "name", "id", "data-testid"];
  // Not a host's id or title, which may be that of a whole card or panel.
  const ofHosts = ["label", "aria-label", "placeholder", "name"];
  const tied = all.flatMap(labelsOf);
  const isLabelled = tied.length || all.some((each) => each.hasAttribute("label"));
  return [
    ...(isLabelled ? tied : [all.map(textBefore).find(Boolean)]),
    ...all.flatMap((each, n) => (n ? ofHosts : attributes).map((name) => each.getAttribute(name))),
  ].filter(Boolean);
}

// A label that nothing ties to its field: the short text just before the field or its wrapper.
function textBefore(control) {
  for (let at = control, up = 0; at && up < 3; at = at.parentElement, up++) {
    for (let node = at.previousSibling; node; node = node.previousSibling) {
      const isLong = !is(node, "script, style") && node instanceof Element && node.textContent.trim().length > LONGEST_LABEL;
      if (isLong || !controlsIn(node).next().done) return "";
      const text = ownText(node);
      if (text) return text.length <= LONGEST_LABEL ? text : "";
    }
  }
  return "";
}

// A code with a box for each character is one field, and its label is the group's.
function isInSecureCode(control) {
  if (control.maxLength !== 1) return false;
  const box = withHosts(control).at(-1);
  let group = box;
  while (group && !is(group, "fieldset, [role=group]")) group = parentOf(group);
  const row = box.parentNode;
  group ??= row instanceof ShadowRoot ? row : row?.parentNode;
  const title = group?.querySelector("legend")?.textContent ?? group?.getAttribute?.("aria-label");
  // A group that is drawn around a slot holds none of its boxes itself.
  const boxes = [...new Set([...controlsIn(group), ...controlsIn(row)])].filter((each) => each.maxLength === 1);
  return isSecureName(title ?? "") || boxes.some((each) => secure.has(each)) || boxes.length >= 4;
}

// Whatever its field is called: a length that cards have, and a right Luhn check digit.
function isCardNumber(value) {
  const digits = squeezed(value);
  if (!/^[2-6]\d{12,18}$/.test(digits)) return false;
  const weighed = [...digits].reverse().map((d, n) => +(n % 2 ? "0246813579"[d] : d));
  return weighed.reduce((sum, each) => sum + each) % 10 === 0;
}

function isSecureName(name) {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\s_\-./:*[\]]+/g, " ");
  return SECURE_WORDS.test(words.trim().toLowerCase());
}

// As it is drawn: a component's label often has its words in a slot.
function ownText(label) {
  const read = (node) => {
    if (node instanceof Text) return node.data;
    if (!(node instanceof Element) || is(node, `${CONTROLS}, script, style`)) return "";
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return [...(slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)].map(read).join("");
  };
  return read(label).trim();
}

// A field's id and name, each with its tree. A component that is made anew is known by its own.
function keysOf(element) {
  const root = element.getRootNode();
  const trees = root instanceof ShadowRoot ? [treeOf(root), ...keysOf(root.host)] : [""];
  const names = ["id", "name"].map((name) => element.getAttribute(name)).filter(Boolean);
  return trees.slice(0, 4).flatMap((tree) => names.map((name) => `${tree}\0${name}`));
}

function isSecure(control) {
  if (secure.has(control)) return true;
  if (NO_TEXT.test(control.type) || control.type === "hidden") return false;
  const found =
    control.type === "password" ||
    SECURE_AUTOCOMPLETE.test(control.getAttribute("autocomplete") ?? "") ||
    keysOf(control).some((key) => secureNames.has(key)) ||
    namesOf(control).some(isSecureName) ||
    isInSecureCode(control) ||
    isCardNumber(control.value) ||
    isPrivate(control) ||
    /disc|circle|square/.test(getComputedStyle(control).webkitTextSecurity);
  if (found) markSecure(control);
  return found;
}

// It stays secure whatever its type becomes, and so does a later field with its name in its tree.
function markSecure(control) {
  secure.add(control);
  for (const key of keysOf(control)) secureNames.add(key);
}

function reportValue(field) {
  const value = is(field, CONTROLS) ? field.value : field.isContentEditable && field.textContent;
  const before = reported.get(field);
  if (!value || value === before?.value || is(field, "select")) return;
  // The host keeps the last value of each id. One that is typed over or deleted may still be on
  // the page, so what follows it gets an id of its own.
  const shrinks = !!before?.value.startsWith(value);
  const goesOn = before && (value.startsWith(before.value) || (shrinks && before.shrinks));
  const id = goesOn ? before.id : ++lastId;
  reported.set(field, { value, id, shrinks });
  stale = true;
  send({ type: "secret", field: id, value: value.slice(0, 10_000) });
}

function scan() {
  const found = new Set([...chosen].filter((element) => element.isConnected));
  const controls = [];
  portals = [];
  for (const reference of roots) {
    const root = reference.deref();
    if (!root) roots.delete(reference);
    if (!root?.isConnected) continue;
    // The main world passes on roots that scripts make; the parser's have to be looked for.
    if (unswept || !walked.has(root)) {
      walked.add(root);
      for (const each of root.querySelectorAll("*")) watch(each.shadowRoot);
    }
    for (const element of root.querySelectorAll(PRIVATE)) found.add(element);
    controls.push(...root.querySelectorAll(CONTROLS));
    portals.push(...root.querySelectorAll(PORTALS));
  }
  for (const control of controls.filter(isSecure)) found.add(control);
  const typed = [...found].filter((field) => is(field, "input, textarea")).map((field) => field.value);
  const sought = soughtFor([...told, ...typed]);
  if (sought.length) {
    for (const each of echoesInPage(sought)) found.add(each);
    for (const control of controls) if (holdsEcho(control, sought)) found.add(control);
  }
  fields = [...found];
  stale = false;
}

const connectedRoots = () => [...roots].map((each) => each.deref()).filter((r) => r?.isConnected);
