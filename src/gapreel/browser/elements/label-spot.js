// Where to click for a control that the pointer cannot reach: which of its labels, and a point in
// that which no link or other control takes. Null if the control can be clicked itself.
(control) => {
  const INTERACTIVE = "a[href], button, input, select, textarea, summary, label";
  const at = (x, y) => control.getRootNode().elementFromPoint(x, y);
  const isReached = () => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return width > 2 && height > 2 && at(x + width / 2, y + height / 2) === control;
  };
  if (isReached()) return null;
  let covered = null;
  for (const [place, label] of [...control.labels].entries()) {
    const whole = label.getBoundingClientRect();
    if (whole.width <= 2 || whole.height <= 2 || !label.checkVisibility({ visibilityProperty: true })) continue;
    label.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    if (isReached()) return null;
    const corner = label.getBoundingClientRect();
    const spot = (x, y) => [place, { x: x - corner.x - label.clientLeft, y: y - corner.y - label.clientTop }];
    // Its start is where the box is drawn, and so is least likely to be a link.
    covered ??= spot(corner.x + Math.min(6, corner.width / 2), corner.y + Math.min(8, corner.height / 2));
    for (const { x, y, width, height } of label.getClientRects()) {
      for (const across of [width / 2, 4, width - 4, width / 4, width * 0.75]) {
        for (const down of [height / 2, 4, height - 4]) {
          const hit = at(x + across, y + down);
          const taker = hit?.closest(INTERACTIVE) ?? hit?.assignedSlot?.closest(INTERACTIVE);
          if (taker === label) return spot(x + across, y + down);
        }
      }
    }
  }
  return covered;
}
