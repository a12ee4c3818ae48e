// Finds, checks and holds an element of the top document. It gives up on anything unusual.
(describe, byCss, faceOf) => {
  const UNUSABLE = ":disabled, [aria-disabled=true i], [aria-hidden=true i], [inert], [readonly], [aria-readonly=true i]";
  const PRESS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
  let held = null;
  let guard = null;

  const outwards = (node) => (node ? [node, ...outwards(node.assignedSlot ?? node.parentElement ?? node.parentNode?.host)] : []);
  const liesIn = (element, css) => outwards(element).some((each) => each.matches(css));
  const isUsable = (element) =>
    element.isConnected && !liesIn(element, UNUSABLE) && !liesIn(element.closest("label")?.control, UNUSABLE);
  const inEveryTree = (css, tree = document) => [
    ...tree.querySelectorAll(css),
    ...[...tree.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? inEveryTree(css, each.shadowRoot) : [])),
  ];
  const nextPlace = (element) =>
    new Promise((done) => requestAnimationFrame(() => done(JSON.stringify(element.getBoundingClientRect()))));

  // The middle of its first line or box, if the pointer would reach it there.
  function pointOf(element) {
    const box = [...element.getClientRects()].find(({ width, height }) => width > 2 && height > 2);
    const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [-1, -1];
    let hit = document.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    const isReached = outwards(hit).includes(element) && !hit.matches("iframe, frame, object, embed");
    return isReached ? { x, y } : null;
  }

  function hasRival(element, css, { role, text, isLoose }) {
    const kinds = `${CSS.escape(element.localName)}, ${role === "link" ? "a" : "button, input"}, [role]`;
    return inEveryTree(isLoose ? kinds : css.split(" >> ").at(-1)).some((other) => {
      const facts = other !== element && describe(other);
      return facts.is_visible && (!role || facts.role === role) && (!text || [facts.name, facts.label, facts.text].includes(text));
    });
  }

  return {
    get held() {
      if (!held?.isConnected) throw new Error("The element is not attached");
      return held;
    },
    glance(css, sought) {
      held = byCss(css);
      return isUsable(held) && !hasRival(held, css, sought) ? describe(held) : null;
    },
    // Whether it is in the same place in two frames running, and can be clicked there.
    async stands(css) {
      const element = (held = byCss(css));
      if ((await nextPlace(element)) !== (await nextPlace(element)) || !isUsable(element)) return false;
      if (!pointOf(element)) element.scrollIntoViewIfNeeded();
      return !!pointOf(element);
    },
    // Where to press. If the press then goes to another element, the page does not hear of it.
    aim(css, checked) {
      const element = held;
      const point = element === byCss(css) && isUsable(element) && pointOf(element);
      if (!point) return null;
      if (element.checked === checked) return {};
      const own = (guard = { listening: new AbortController(), missed: false });
      const judge = (event) => {
        if (!event.isTrusted) return;
        own.missed ||= !event.composedPath().includes(element);
        if (!own.missed) return own.listening.abort();
        event.preventDefault();
        event.stopImmediatePropagation();
      };
      for (const type of PRESS) addEventListener(type, judge, { capture: true, signal: own.listening.signal });
      return point;
    },
    lower() {
      const missed = guard?.missed;
      guard?.listening.abort();
      guard = null;
      return { missed, checked: held?.isConnected ? held.checked : null };
    },
    // True if one text node has these words in view. Else they may still be somewhere.
    shows(words) {
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const { data, parentElement: parent } = texts.currentNode;
        const hasThem = data.replace(/\s+/g, " ").toLowerCase().includes(words);
        if (hasThem && parent.checkVisibility() && faceOf(parent) && !parent.closest("script, style, noscript")) return true;
      }
      return false;
    },
    focus() {
      if (!isUsable(held)) return false;
      held.select();
      held.focus();
      return held.getRootNode().activeElement === held;
    },
  };
}
