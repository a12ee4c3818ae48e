// When to measure, and what to report.

// Reports the state if it has changed, or if too long has passed since it was last seen.
function sample(lag = null) {
  if (stopped) return false;
  const watching = isWatching();
  if (stale) scan();
  fields.forEach(reportValue);
  // Playwright hides carets this way while it takes a screenshot, which may be of any region.
  const hidesCaret = ({ style }) =>
    style?.caretColor === "transparent" && style.getPropertyPriority("caret-color");
  if (fields.some(hidesCaret)) send({ type: "screenshot", at: Date.now() });
  const state = {
    boxes: measured(fields, idOf, boxOf),
    portals: measured(portals, portalId, portalOf),
    width: Math.round(visualViewport.width * visualViewport.scale),
    height: Math.round(visualViewport.height * visualViewport.scale),
    ratio: devicePixelRatio,
    scroll: isWatching() ? Math.round(visualViewport.pageTop) : null,
    // A view transition draws copies of elements, in places that nothing can measure.
    ghosts: CSS.supports("selector(:active-view-transition)") && !!rootElement?.matches(":active-view-transition"),
    unswept,
  };
  const now = { state: JSON.stringify(state), at: Date.now() };
  const changed = now.state !== last.state;
  if (changed || lag || (watching && now.at - last.at > HOLE_MS)) {
    // The first change after stillness goes at once, in case the document is about to end.
    const urgent = now.at - changedAt > BATCH_MS;
    send({ type: "sample", since: last.at, at: now.at, fromBirth, ...state, ...lag }, urgent);
  }
  if (changed) changedAt = now.at;
  last = now;
  clearTimeout(timer);
  // Much can move a field with no event at all: a font, an image, a hover, a style sheet.
  if (isWatching()) timer = setTimeout(() => sample() && wake(), TIMER_MS);
  return changed;
}

// Sampling on every animation frame costs a fifth of a core, so it ends once things are calm.
function wake() {
  // With nothing to watch there is no timer: the state has held until this moment.
  if (!frameAskedAt && !isWatching()) last.at = Date.now();
  framesLeft = CALM_FRAMES;
  askForFrame();
  stir();
}

function askForFrame() {
  if (frameAskedAt || stopped) return;
  frameAskedAt = Date.now();
  requestAnimationFrame(() => {
    reportStall();
    frameAskedAt = 0;
    if (sampleFrame()) framesLeft = CALM_FRAMES;
    else framesLeft = isWatching() || Date.now() - changedAt < HOLE_MS ? framesLeft - 1 : 0;
    if (framesLeft > 0 || awaited) askForFrame();
  });
}

// While frames are late, the screen may show what was measured long ago.
function reportStall() {
  const now = Date.now();
  if (frameAskedAt && now - frameAskedAt > STALL_MS) {
    send({ type: "stall", since: frameAskedAt, at: now }, false);
  }
}
