// What a selector found and the look-alikes, in one round trip.
(describe, near) => (all, [selected, sought]) => {
  const MOST = 8;
  // By text, a wrapper matches with what it wraps.
  const isWrapper = (each) => !selected.includes(each) && all.some((other) => other !== each && each.contains(other));
  const isInner = (each) => selected.some((other) => other !== each && all.includes(other) && other.contains(each));
  const alikes = sought.role ? all : all.filter((each) => !isWrapper(each) && !isInner(each));
  const words = near(alikes);
  const isVisible = (each) => {
    const { width, height } = each.getBoundingClientRect();
    return width > 0 && height > 0 && getComputedStyle(each).visibility === "visible";
  };
  const isInPlace = (each) => {
    const { x, y, width, height } = each.getBoundingClientRect();
    const [left, top, right, bottom] = sought.rect;
    return x + scrollX < right && x + scrollX + width > left && y + scrollY < bottom && y + scrollY + height > top;
  };
  // Of a long list, only those that could be meant are described, and enough to show a doubt.
  const worth = (list) => {
    const shown = list.filter(isVisible);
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
  const known = new Map();
  const facts = (each) => {
    const place = alikes.indexOf(each);
    if (!known.has(each)) known.set(each, describe(each));
    return {
      ...known.get(each),
      nth: place < 0 ? null : place,
      words: words[place] ?? [],
      is_in_list: isInList(place),
      is_visible: isVisible(each),
      is_enabled: !each.matches(":disabled"),
    };
  };
  const chosen = worth(selected);
  // Playwright's own serializer is slow for nested values.
  return JSON.stringify([chosen.map(facts), chosen.map((each) => selected.indexOf(each)), worth(alikes).map(facts)]);
}
