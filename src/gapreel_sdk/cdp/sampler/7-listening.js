// What changes the page, and what the user does in it.

const observer = new MutationObserver((records) => {
  const replaced = new Map();
  for (const { target, attributeName, oldValue, removedNodes } of records) {
    stale ||= attributeName !== "style" || is(target, CONTROLS);
    if (attributeName === "type" && /^password$/i.test(oldValue)) markSecure(target);
    // "Show password" may swap the field, or its wrapper, for one with no name in common.
    const gone = [...removedNodes].flatMap(inputsIn).filter((each) => !NO_TEXT.test(each.type));
    if (gone.some((each) => secure.has(each))) replaced.set(target, gone);
  }
  for (const { target, addedNodes } of records) {
    const gone = replaced.get(target);
    const added = gone && [...addedNodes].flatMap(inputsIn).filter((x) => !NO_TEXT.test(x.type));
    if (!gone || added.length !== gone.length) continue;
    added.forEach((each, n) => secure.has(gone[n]) && each.type === "text" && markSecure(each));
  }
  if (document.documentElement !== rootElement) opened();
  wake();
});

const listen = (target, types, listener, passive = true) => {
  const options = { capture: true, passive, signal: listening.signal };
  for (const type of types.split(" ")) target.addEventListener(type, listener, options);
};

function watch(root) {
  if (!root || ids.has(root)) return false;
  idOf(root);
  roots.add(new WeakRef(root));
  const everything = { childList: true, characterData: true, attributeOldValue: true };
  observer.observe(root, { ...everything, subtree: true });
  if (root !== document) listenIn(root);
  return (stale = true);
}

function listenIn(root) {
  listen(root, "scroll", scrolling);
  listen(root, "animationstart transitionrun", beginning);
  listen(root, "toggle focusin pointerover", wake);
  listen(root, "input", typed);
  listen(root, "play keydown pointerdown", stir);
}

function typed(event) {
  const [field] = event.composedPath();
  if (!(field instanceof Element)) return;
  if (is(field, CONTROLS) ? isSecure(field) : isPrivate(field)) reportValue(field);
  stale = true;
  wake();
}

function parsed() {
  stale = unswept = true;
  wake();
  send({ type: "parsed" });
}

// The document has begun, or has begun again by document.open(), which removes listeners.
function opened() {
  rootElement = document.documentElement;
  stale = unswept = true;
  send({ type: "opened", at: Date.now() }, false);
  listenIn(window);
  listen(window, "resize", wake);
  listen(window, "pointermove pointerdown keydown input", acted);
  listen(window, "DOMContentLoaded", parsed);
  listen(window, "pagehide", leaving);
  listen(window, "pageshow", returned);
  listen(window, `${config.name}:ask ${config.name}:hide`, asked, false);
}

// A driver holds its elements in another world, so it names one by sending it an event. Only
// the reassuring answer cancels that: the element is not secure, or it has been hidden.
function asked(event) {
  const [target] = event.composedPath();
  const element = (is(target, "label") && target.control) || target;
  const hiding = event.type.endsWith(":hide");
  if (hiding && is(element, CONTROLS)) markSecure(element);
  else if (hiding) chosen.add(element);
  stale = true;
  look();
  flush();
  const covered = isPrivate(element) || (is(element, CONTROLS) && fields.includes(element));
  if (hiding || !covered) event.preventDefault();
}

function leaving() {
  stir();
  sample();
  send({ type: "left", blank: location.href === "about:blank" && !document.querySelector("body *, :root > :not(head, body)") });
}

function returned(event) {
  if (!event.persisted) return;
  last.state = "";
  parsed();
  awaitPainting();
}

const painted = () => send({ type: "painted", at: Date.now() });
const awaitPainting = () => requestAnimationFrame(() => setTimeout(painted, PAINT_HOLDING_MS));

let actedOn = { element: null, at: 0 };
function acted(event) {
  const [target] = event.composedPath();
  const at = Date.now();
  const action = { pointermove: "move", pointerdown: "press" }[event.type] ?? "type";
  if (!event.isTrusted || !(target instanceof Element)) return;
  if (action === "move" && at - actedOn.at < BATCH_MS) return;
  if (action === "type" && target === actedOn.element) return;
  actedOn = { element: action === "type" ? target : null, at };
  const point = action === "type" ? null : placed(event.clientX, event.clientY);
  let element = null;
  if (action !== "move") {
    const control = target.closest(`a, button, label, summary, [role], ${CONTROLS}`) ?? target;
    const { left, top, right, bottom } = control.getBoundingClientRect();
    const hidden = isPrivate(control) || fields.some((field) => control.contains(field));
    const text = hidden || control.isContentEditable ? "" : control.textContent;
    const name = is(control, CONTROLS) ? namesOf(control)[0] : text;
    // Whole, or not at all: half of a secret would no longer be recognised.
    const short = name?.length <= 200 ? name.trim() : "";
    element = { tag: control.localName, name: short, box: placed(left, top, right, bottom) };
  }
  send({ type: "pointer", at, action, point, element }, action !== "move");
}

let courier = null;
listen(wire, `${config.name}:courier`, (event) => (courier = event.relatedTarget));
listen(wire, `${config.name}:root`, () => {
  const root = courier?.getRootNode();
  if (root instanceof ShadowRoot && watch(root)) wake();
});
listen(wire, `${config.name}:moved`, wake);
listen(wire, `${config.name}:parsed`, parsed);
listen(visualViewport, "resize scroll", scrolling);

// The browser passes on no question from the host until a navigation has its answer.
let navigating = 0;
function beatUnasked(until) {
  clearTimeout(navigating);
  if (stopped || Date.now() > until) return;
  look();
  reportActivity(judgeActivity());
  if (!unswept) send({ type: "beat", at: last.at, followed: catchUp() });
  navigating = setTimeout(beatUnasked, TIMER_MS, until);
}
if (globalThis.navigation) {
  listen(navigation, "navigate", ({ destination }) => {
    if (!destination.sameDocument) beatUnasked(Date.now() + LONGEST_NAVIGATION_MS);
  });
}

function look() {
  if (!isWatching() && !frameAskedAt && !stale) last.at = Date.now();
  if (sample()) wake();
  reportStall();
}
