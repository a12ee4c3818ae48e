// What a document's secure elements could put into the tree by way of other elements.

const ATTRIBUTES = ["aria-label", "aria-valuetext", "aria-valuenow", "alt", "label", "summary", "title", "placeholder", "value"];
const squeezed = (text) => text.replace(/[\s-]+/g, "");
const isControl = (element) => /^(input|textarea|select)$/.test(element.localName);

function secretsOf({ fields, isPrivate, soughtFor, echoesInPage, shows }, typed) {
  const found = { values: [], selects: [], texts: [], links: [] };

  function read(node) {
    if (node instanceof Text) return found.texts.push(plain(node.data));
    if (!(node instanceof Element) || /^(script|style)$/.test(node.localName)) return;
    for (const name of ATTRIBUTES) if (node.hasAttribute(name)) found.texts.push(plain(node.getAttribute(name)));
    found.texts.push(plain(generated(node, "::before")), plain(generated(node, "::after")));
    if (node.hasAttribute("href")) found.links.push(urlOf(node));
    const slotted = node.assignedNodes?.({ flatten: true }) ?? [];
    [...node.childNodes, ...(node.shadowRoot?.childNodes ?? []), ...slotted].forEach(read);
  }

  // Inline text runs into its neighbours, where a short piece could not be told apart.
  function readWhole(element) {
    read(element);
    const text = element.textContent;
    if (!text.trim()) return;
    if (text.length >= 4) return found.texts.push(plain(text));
    const before = element.previousSibling?.textContent.match(/[\p{L}\p{N}]{0,3}$/u)[0] ?? "";
    const after = element.nextSibling?.textContent.match(/^[\p{L}\p{N}]{0,3}/u)[0] ?? "";
    found.texts.push(plain(before + text + after));
  }

  const controls = fields.filter(isControl);
  for (const { options, value } of controls) {
    if (options) found.selects.push([...options].map((option) => nameOf(option, "option", true)));
    else found.values.push(plain(value));
  }
  const boxes = controls.filter((control) => control.maxLength === 1);
  found.values.push(plain(boxes.map((box) => box.value).join("")));
  fields.filter((field) => isPrivate(field)).forEach(readWhole);

  // The daemon finds a form that is whole within one text, and a value that is regrouped there.
  // Any other is hidden with all the text of its element.
  const values = [...typed, ...found.values];
  const sought = soughtFor(values);
  const regrouped = values.map(squeezed).filter((value) => value.length >= 6 && value.length <= 100);
  const without = (text, pieces) => pieces.reduce((rest, each) => rest.replaceAll(each, "\0"), text);
  const forms = sought.map(({ form }) => form);
  const unfound = (node) =>
    node instanceof Text ? without(squeezed(without(plain(node.data), forms)), regrouped) : node.textContent;
  for (const echo of sought.length ? echoesInPage(sought) : []) {
    const nodes = [...echo.childNodes, ...(echo.shadowRoot?.childNodes ?? [])];
    if (shows(nodes.map(unfound).join(""), sought)) read(echo);
  }
  return Object.fromEntries(
    Object.entries(found).map(([name, all]) => [name, [...new Set(all)].filter((x) => x.length)]),
  );
}
