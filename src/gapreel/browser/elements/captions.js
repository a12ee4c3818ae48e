// For each field, the words that say what it is for, where no markup ties them to it: its caption,
// and that with its section's heading. A field that has a name gets only the heading.
(faceOf) => (all) => {
  const FIELDS = "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), textarea, select, [contenteditable]";
  const UNREAD = "[data-private], [contenteditable], script, style, textarea, select, button";
  const HEADINGS = "h1, h2, h3, h4, h5, h6, legend";
  const MOST_TEXTS = 1000;
  const LONGEST = 95;
  const OVERLAP = 3;

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const isUnread = (node) => !!node && (node.matches(UNREAD) || isUnread(parentOf(node)));
  const precedes = (one, other) => one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;
  const remembering = (find, known = new Map()) => (key) => known.get(key) ?? known.set(key, find(key)).get(key);

  const textsIn = remembering((top) => {
    const [walker, range, found] = [document.createTreeWalker(top, NodeFilter.SHOW_TEXT), new Range(), []];
    while (found.length < MOST_TEXTS && walker.nextNode()) {
      const node = walker.currentNode;
      const text = node.data.replace(/\s+/g, " ").trim();
      if (!/\p{L}/u.test(text) || text.length > LONGEST || isUnread(parentOf(node))) continue;
      range.selectNode(node);
      const box = range.getBoundingClientRect();
      if (box.width) found.push({ node, text, box });
    }
    return found;
  });
  const fieldsIn = remembering((top) =>
    [...top.querySelectorAll(FIELDS)].flatMap((node) => {
      const face = faceOf(node);
      return face ? [{ node, box: face.getBoundingClientRect() }] : [];
    }),
  );
  const headingsIn = remembering((root) => [...root.querySelectorAll(HEADINGS)].filter((each) => textsIn(each).length));

  // How far one box lies to that side of another. Negative if it is not there.
  const inLine = (a, b) => a.top < b.bottom - OVERLAP && b.top < a.bottom - OVERLAP;
  const inColumn = (a, b) => a.left < b.right && b.left < a.right;
  const left = (box, of) => (inLine(box, of) ? of.left - box.right + OVERLAP : -1);
  const right = (box, of) => left(of, box);
  const above = (box, of) => (inColumn(box, of) ? of.top - box.bottom + OVERLAP : -1);

  function captionOf(field) {
    let [top, inner] = [field.parentNode, field];
    while (top && !textsIn(top).length) [top, inner] = top.host ? [top.host.parentNode, top.host] : [top.parentNode, inner];
    if (!top) return null;
    const [texts, fields] = [textsIn(top), fieldsIn(top)];
    const others = fields.filter(({ node }) => node !== field);
    const isToggle = /^(checkbox|radio)$/.test(field.type);
    if (!others.length && inner === field) {
      const [before, after] = [texts.findLast(({ node }) => precedes(node, field)), texts.find(({ node }) => precedes(field, node))];
      return (isToggle ? (after ?? before) : (before ?? after)).text;
    }
    // Among several, the markup's order says little: a grid may list all its captions first.
    const own = faceOf(field).getBoundingClientRect();
    const line = [...texts, ...others, { box: own }].filter(({ box }) => inLine(box, own));
    line.sort((one, other) => one.box.left - other.box.left);
    // Captions follow their fields on a line that begins with a field and ends with words. After a
    // line's only text field, those words may be just its unit.
    const trails = line.at(-1)?.text && (isToggle || (!line[0].text && line.filter(({ text }) => !text).length > 1));
    for (const side of trails ? [right, left, above] : [left, above, right]) {
      const there = [...texts, ...others].filter(({ box }) => side(box, own) >= 0);
      const [nearest] = there.sort((one, other) => side(one.box, own) - side(other.box, own));
      if (nearest?.text) return nearest.text;
    }
    return null;
  }

  function wordsFor(field) {
    if (!field.matches(FIELDS) || !faceOf(field)) return [];
    const heading = headingsIn(field.getRootNode()).findLast((each) => precedes(each, field));
    const section = heading && textsIn(heading)[0].text;
    const isLabelled = [...(field.labels ?? [])].some((label) => textsIn(label).length);
    if (isLabelled || field.matches("[aria-label], [aria-labelledby], [placeholder], [title]")) return section ? [section] : [];
    const cell = field.closest("td");
    const column = cell?.closest("table")?.rows[0]?.cells[cell.cellIndex];
    if (column?.localName === "th" && fieldsIn(cell.parentNode).length > 1) {
      const [[row], [title]] = [textsIn(cell.parentNode), textsIn(column)];
      if (title) return [row ? `${row.text} > ${title.text}` : title.text];
    }
    const caption = captionOf(field);
    return caption ? [caption, ...(section ? [`${section} > ${caption}`] : [])] : [];
  }

  const found = all.map(wordsFor);
  const counts = new Map();
  for (const words of found.flat()) counts.set(words, (counts.get(words) ?? 0) + 1);
  return found.map((each) => each.filter((words) => counts.get(words) === 1));
}
