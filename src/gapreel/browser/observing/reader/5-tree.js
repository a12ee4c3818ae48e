// The tree. A child is a node or a text, and whatever says nothing gives its place to its children.

const WRAPPERS = words("generic rowgroup");
// These are known by their names even when their content is told as well.
const ALWAYS_NAMED = words("columnheader rowheader");
const isText = (child) => typeof child === "string";
const holdsOnlyText = (node) => node.children.length === 1 && isText(node.children[0]);
const isBare = (node) => node.role === "generic" && !node.name && !node.states;
// An icon is left to speak through the name of its button or link.
const speaks = (node) =>
  !isText(node) &&
  (node.role === "generic" ? node.children.some(speaks) : node.element.localName !== "svg" && !!(node.name || node.children.length));
const isLooseText = (node) => node.role === "generic" && (holdsOnlyText(node) || node.children.some(isLooseText));

const urlOf = (link) => URL.parse(link.getAttribute("href"), document.baseURI)?.href ?? plain(link.getAttribute("href"));

// Without what it shares with the page's own address.
function shortened(url) {
  if (url.startsWith("data:")) return `${url.split(/[;,]/, 1)[0]},…`;
  const [page] = document.baseURI.split("#", 1);
  if (url.startsWith(`${page}#`)) return url.slice(page.length);
  const origin = page.match(/^https?:\/\/[^/]*/)?.[0];
  return origin && url.startsWith(`${origin}/`) && url[origin.length + 1] !== "/" ? url.slice(origin.length) : url;
}

// Neighbouring texts become one.
function joined(children) {
  const kept = [];
  let text = "";
  const end = () => {
    if (text && (text = plain(text))) kept.push(text);
    text = "";
  };
  for (const child of children) {
    if (isText(child)) text += child;
    else end(), kept.push(child);
  }
  end();
  return kept;
}

function treeOf(top) {
  const seen = new Set();
  const active = document.hasFocus() ? document.activeElement : null;

  // `isUnderHand` says that something around it already shows the pointing hand.
  function addContents(element, siblings, isUnderHand, withText) {
    const { gap, isShown } = lookOf(element);
    siblings.push(gap);
    for (const each of contentsOf(element)) {
      if (!isText(each)) add(each, siblings, isUnderHand);
      else if (isShown && withText) siblings.push(each);
    }
    siblings.push(gap);
  }

  function add(element, siblings, isUnderHand) {
    if (seen.has(element)) return;
    seen.add(element);
    const { isDrawn, isShown, display, style } = lookOf(element);
    const tag = element.localName;
    const control = tag === "label" && isShown && element.control;
    if (control && !lookOf(control).isShown) add(control, siblings, isUnderHand);
    const isStyled = isDrawnByLabel(element);
    if (!isDrawn && !isStyled) return;
    const role = /^(i?frame|object)$/.test(tag) && element.contentWindow ? "iframe" : roleOf(element);
    if (role === "none" || !(isShown || isStyled)) return addContents(element, siblings, isUnderHand, true);

    const hasRef = isStyled || (isLargerThan(0, element) && (role === "iframe" || style.pointerEvents !== "none"));
    const hasHand = hasRef && style.cursor === "pointer";
    const isTarget = hasHand && !isUnderHand;
    const isInline = display === "inline" || display === "contents";
    const isPhrase = isInline && element.firstChild instanceof Text && !element.firstChild.nextSibling;
    if (!role && isPhrase && !isTarget) return addContents(element, siblings, isUnderHand, true);

    const found = [valueOf(element)];
    if (role !== "iframe") addContents(element, found, isUnderHand || hasHand, role !== "textbox");
    const node = { element, role: role || "generic", name: "", states: "", children: joined(found), hasRef, hasHand };
    const isToldBelow = node.children.some(speaks) && !node.children.some(isLooseText) && !ALWAYS_NAMED.has(role);
    if (role !== "iframe") node.name = nameOf(element, role, !isToldBelow);
    node.states = statesOf(element, role, element === active);
    siblings.push(...simplified(node, isTarget));
  }

  const root = [];
  add(top, root, false);
  return joined(root);
}

// What stands for a node: itself, its only child, or nothing.
function simplified(node, isTarget) {
  const repeatsName = (child) =>
    child.role === "generic" && !child.states && holdsOnlyText(child) && child.children[0] === node.name;
  if (node.name) node.children = node.children.filter((child) => !repeatsName(child));
  const [first, second] = node.children;
  if (node.role === "generic" && first && !second && isBare(first) && holdsOnlyText(first)) node.children = first.children;
  if (holdsOnlyText(node) && node.children[0] === node.name) node.children = [];
  if (node.name || second || (node.role !== "generic" && node.role !== "img")) return [node];
  if (!first) return isTarget ? [node] : [];
  return node.role === "generic" && node.children[0].hasRef ? node.children : [node];
}
