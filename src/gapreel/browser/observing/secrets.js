// What a document's secure elements could put into an accessibility tree. The sampler calls it.
({ fields, isPrivate, soughtFor, echoesInPage, shows }, typed) => {
  const plain = (text) => text.replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
  const squeezed = (text) => text.replace(/[\s-]+/g, "");
  const isControl = (element) => /^(input|textarea|select)$/.test(element.localName);
  const optionName = (option) => plain(option.getAttribute("aria-label") ?? option.label);
  const ATTRIBUTES = ["aria-label", "aria-valuetext", "alt", "title", "placeholder", "value"];
  const found = { values: [], embedded: [], selects: [], texts: [], links: [] };

  // A label's text, and so a name, takes in the value of any field within it.
  function namesAnother(control) {
    for (let at = control; at; at = at.assignedSlot ?? at.parentElement ?? at.parentNode?.host) {
      const root = at.getRootNode();
      if (at.localName === "label" && at.control !== control) return true;
      if (at.id && root.querySelector(`[aria-labelledby~="${CSS.escape(at.id)}"]`)) return true;
    }
    return false;
  }

  function readControl(control) {
    const chosen = control.selectedOptions && [...control.selectedOptions].map(optionName);
    if (chosen) found.selects.push([...control.options].map(optionName));
    else found.values.push(plain(control.value));
    if (namesAnother(control)) found.embedded.push(...(chosen ?? [plain(control.value)]));
  }

  function read(node) {
    if (node instanceof Text) return found.texts.push(plain(node.data));
    if (!(node instanceof Element) || /^(script|style)$/.test(node.localName)) return;
    found.texts.push(...ATTRIBUTES.map((name) => plain(node.getAttribute(name) ?? "")));
    for (const side of ["::before", "::after"]) {
      const quoted = getComputedStyle(node, side).content.matchAll(/"((?:[^"\\]|\\.)*)"/g);
      for (const [, text] of quoted) found.texts.push(plain(text.replace(/\\(.)/g, "$1")));
    }
    if (node.hasAttribute("href")) found.links.push(node.getAttribute("href"), String(node.href));
    const slotted = node.assignedNodes?.({ flatten: true }) ?? [];
    [...node.childNodes, ...(node.shadowRoot?.childNodes ?? []), ...slotted].forEach(read);
  }

  // Inline text runs into its neighbours, where a short piece could not be told apart.
  function readWhole(element) {
    read(element);
    const before = element.previousSibling?.textContent.match(/[\p{L}\p{N}]{0,3}$/u)[0] ?? "";
    const after = element.nextSibling?.textContent.match(/^[\p{L}\p{N}]{0,3}/u)[0] ?? "";
    const text = element.textContent;
    if (text.trim()) found.texts.push(plain(text.length < 4 ? before + text + after : text));
  }

  const controls = fields.filter(isControl);
  controls.forEach(readControl);
  const boxes = controls.filter((control) => control.maxLength === 1);
  found.values.push(boxes.map((box) => box.value).join(""));
  fields.filter((field) => isPrivate(field)).forEach(readWhole);

  // The reader finds a form that is whole within one text, and a value that is regrouped there.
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
