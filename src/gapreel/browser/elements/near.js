// For each look-alike, the words of its own row or tile that no other's has. The best come first.
(captionsOf) => (all) => {
  const MOST_ALIKES = 500;
  const MOST_WORDS = 20;
  const LONGEST = 200;
  const UNREAD = "[data-private], [contenteditable], script, style, textarea, select";
  if (all.length > MOST_ALIKES) return all.map(() => []);

  const parentOf = (node) => node.parentElement ?? node.getRootNode().host;
  const closest = (node, css) => node && (node.closest(css) ?? closest(node.getRootNode().host, css));
  const holds = new Map();
  for (const each of all) for (let at = each; at; at = parentOf(at)) holds.set(at, (holds.get(at) ?? 0) + 1);

  function rowOf(element) {
    let row = element;
    if (all.length > 1) {
      while (holds.get(parentOf(row)) === 1) row = parentOf(row);
      return row;
    }
    // With no other to bound it, it ends at a list's item, or else at the first other words.
    while (parentOf(row) && row.textContent.trim() === element.textContent.trim()) row = parentOf(row);
    return closest(element, "li, tr, article, [role=row], [role=listitem]") ?? row;
  }

  // Icons without names are all alike, so several can share a row.
  function sharedRow(row) {
    for (let at = parentOf(row); holds.get(at) < all.length; at = parentOf(at)) {
      const isTwin = (each) => each !== at && each.localName === at.localName && holds.has(each);
      if ([...at.parentNode.children].some(isTwin)) return at;
    }
    return row;
  }

  // A title says which row it is. A status, a price or a row's number can pass to another.
  function rank(text, parent) {
    if (/^#?\d\d?\.?$/.test(text)) return 4;
    if (closest(parent, "h1, h2, h3, h4, h5, h6, legend, th")) return 0;
    return closest(parent, "a, td:first-child") ? 1 : /\d/.test(text) ? 3 : 2;
  }

  // Those of its own tree first, then those in its components.
  function* textsIn(top) {
    const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) yield walker.currentNode;
    for (const { shadowRoot } of [top, ...top.querySelectorAll("*")]) if (shadowRoot) yield* textsIn(shadowRoot);
  }

  function wordsIn(row) {
    const found = [];
    for (const node of textsIn(row)) {
      if (found.length === MOST_WORDS) break;
      const [parent, text] = [parentOf(node), node.data.replace(/\s+/g, " ").trim()];
      if (!text || text.length > LONGEST || closest(parent, UNREAD)) continue;
      const slot = parent === row ? "" : `${parent.localName}.${parent.classList[0]}`;
      found.push({ text, slot, rank: rank(text, parent) });
    }
    return found;
  }

  function ownWords(rows) {
    const words = new Map(rows.map((row) => [row, wordsIn(row)]));
    const rowsWith = (part) => {
      const counts = new Map();
      for (const found of words.values())
        for (const value of new Set(found.map((word) => word[part]))) counts.set(value, (counts.get(value) ?? 0) + 1);
      return counts;
    };
    const [texts, slots] = [rowsWith("text"), rowsWith("slot")];
    // What only some rows have is a badge.
    const order = (word) => word.rank + (slots.get(word.slot) < words.size ? 5 : 0);
    return rows.map((row) => {
      const own = words.get(row).filter(({ text }) => texts.get(text) === 1);
      return [...new Set(own.sort((one, other) => order(one) - order(other)).map(({ text }) => text))];
    });
  }

  const rows = all.map(rowOf);
  const own = ownWords(rows);
  const isBare = (place) => !own[place].length && !all[place].textContent.trim();
  const hasBare = all.some((_, place) => isBare(place));
  const shared = hasBare && ownWords(rows.map((row, place) => (isBare(place) ? sharedRow(row) : row)));
  return captionsOf(all).map((captions, place) => {
    if (isBare(place)) return [...new Set([...captions, ...shared[place]])];
    // In a list, what stands next to a field may be a status, and the row's title is surer.
    const isListed = closest(all[place], "li, tr, article, [role=row], [role=listitem]");
    return [...new Set(isListed ? [...own[place], ...captions] : [...captions, ...own[place]])];
  });
}
