// What a selector found and the look-alikes, in one round trip.
(describe, near, faceOf) => (found, [selected, sought]) => {
  const MOST = 8;
  // A hidden control has its role only while a label stands for it.
  const all = sought.role ? found.filter((each) => each.localName !== "input" || each.checkVisibility({ visibilityProperty: true }) || faceOf(each)) : found;
  // By text, a wrapper matches with what it wraps.
  const isWrapper = (each) => !selected.includes(each) && all.some((other) => other !== each && each.contains(other));
  const isInner = (each) => selected.some((other) => other !== each && all.includes(other) && other.contains(each));
  const alikes = sought.role ? all : all.filter((each) => !isWrapper(each) && !isInner(each));
  const words = near(alikes);
  const isInPlace = (each) => {
    const { x, y, width, height } = (faceOf(each) ?? each).getBoundingClientRect();
    const [left, top, right, bottom] = sought.rect;
    return x + scrollX < right && x + scrollX + width > left && y + scrollY < bottom && y + scrollY + height > top;
  };
  // Of a long list, only those that could be meant are described, and enough to show a doubt.
  const worth = (list) => {
    const shown = list.filter(faceOf);
    const couldBe = (each, place) =>
      place < MOST ||
      each === alikes[sought.nth] ||
      words[alikes.indexOf(each)]?.includes(sought.near) ||
      (sought.rect && isInPlace(each));
    return (shown.length ? shown : list).filter(couldBe);
  };
  const shapeOf = (each) => (each ? `${shapeOf(each.parentElement ?? each.getRootNode().host)}>${each.localName}` : "");
  const shapes = alikes.map(shapeOf);
  const areParted = (first, second) => {
    if (first.parentNode !== second.parentNode) return true;
    const between = document.createRange();
    between.setStartAfter(first);
    between.setEndBefore(second);
    return between.toString().trim() !== "";
  };
  const isInList = (place) =>
    shapes.some((shape, at) => shape === shapes[place] && areParted(alikes[Math.min(at, place)], alikes[Math.max(at, place)]));
  const isUncovered = (each) => {
    const { x, y, width, height } = each.getBoundingClientRect();
    return window === top && each.contains(each.getRootNode().elementFromPoint(x + width / 2, y + height / 2));
  };
  const known = new Map();
  const facts = (each) => {
    const place = alikes.indexOf(each);
    if (!known.has(each)) known.set(each, describe(each));
    return {
      ...known.get(each),
      nth: place < 0 ? null : place,
      words: words[place] ?? [],
      is_in_list: isInList(place),
      is_uncovered: isUncovered(each),
      is_enabled: !each.matches(":disabled"),
    };
  };
  const chosen = worth(selected);
  // Playwright's own serializer is slow for nested values.
  return JSON.stringify([chosen.map(facts), chosen.map((each) => selected.indexOf(each)), worth(alikes).map(facts)]);
}
