// Refs, and what the daemon calls.

const PLAINLY_CLICKABLE = words("link button checkbox radio tab menuitem option");
const numbered = new WeakMap();
const byNumber = new Map();
let lastNumber = 0;

// An element keeps its number for as long as it keeps its role and its name.
function numberOf({ element, role, name }) {
  let known = numbered.get(element);
  if (known?.role !== role || known.name !== name) {
    byNumber.delete(known?.number);
    numbered.set(element, (known = { role, name, number: ++lastNumber }));
  }
  byNumber.set(known.number, element);
  return known.number;
}

// Each as the daemon's `Line`.
function linesOf(tree, { portalId, isPrivate }) {
  const lines = [];
  const write = (node, depth, isUnderHand) => {
    if (isText(node)) return lines.push([depth, "text", "", "", node]);
    const { element, role, name, children, hasHand } = node;
    const isClickable = hasHand && !isUnderHand && !PLAINLY_CLICKABLE.has(role);
    const states = isClickable ? `${node.states} [clickable]` : node.states;
    const text = holdsOnlyText(node) ? children[0] : "";
    const isSilent = WRAPPERS.has(role) && children.length && !name && !text && /^( \[active\])?$/.test(states);
    if (!isSilent) {
      const url = role === "link" && element.hasAttribute("href") ? shortened(urlOf(element)) : "";
      const hint = role === "textbox" ? plain(attribute(element, "placeholder")) : "";
      const frame = role === "iframe" && node.hasRef ? [portalId(element), isPrivate(element)] : [];
      lines.push([depth, role, states, name, text, url, hint === name ? "" : hint, node.hasRef ? numberOf(node) : 0, ...frame]);
    }
    if (!text) for (const child of children) write(child, isSilent ? depth : depth + 1, isUnderHand || hasHand);
  };
  for (const node of tree) write(node, 0, false);
  return lines;
}

// As JSON, which the protocol carries far faster than objects. `more` adds to what is always told.
function reading(sampler, typed, more) {
  const secure = new Set(sampler.fields);
  const values = new Set(sampler.fields.filter((field) => is(field, "input, textarea")).map((field) => field.value));
  values.delete("");
  isSecret = (control) => !!control && (secure.has(control) || values.has(control.value) || sampler.isPrivate(control));
  try {
    const page = { url: location.href, title: document.title.toWellFormed() };
    return JSON.stringify({ ...page, ...more(), secrets: secretsOf(sampler, typed) });
  } finally {
    [looks, labels, isSecret] = [new Map(), new Map(), null];
  }
}

return {
  secrets: (sampler, typed) => reading(sampler, typed, () => ({})),
  // Of the element at the end of a path, or with none of the whole document, which ends older refs.
  tree(sampler, typed, path, isInPrivate) {
    const whole = document.body ?? document.documentElement;
    const top = path ? atPath(path) : whole;
    if (!path) byNumber.clear();
    if (isInPrivate && whole) sampler = { ...sampler, fields: [...sampler.fields, whole], isPrivate: () => true };
    return reading(sampler, typed, () => ({ lines: top ? linesOf(treeOf(top), sampler) : [] }));
  },
  pathTo: (_, number) => (byNumber.get(number)?.isConnected ? pathOf(byNumber.get(number)) : null),
};
