// What the host calls, and the start.

// Adopting a root or a value can reveal a field that has been in view for some time.
function reveals(learn) {
  sample();
  const known = new Set(fields);
  const frames = portals.length;
  learn();
  stale = true;
  sample();
  return portals.length > frames || fields.some((field) => !known.has(field) && boxOf(field));
}

globalThis[api] = {
  // Confirms that all up to now has been reported. `sweep`, if not null, is how many closed
  // roots are known: the parser can make others, and the host should look for them.
  beat(values) {
    look();
    const revealed = values ? reveals(() => (told = values)) : false;
    reportActivity(judgeActivity());
    flush();
    const closed = connectedRoots().filter((root) => root.mode === "closed");
    const sweep = unswept ? closed.length : null;
    // A clone of a clonable root is made with no call that the main world could pass on.
    unswept = document.readyState === "loading" || closed.some((root) => root.clonable);
    // A hidden tab, or a frame that is out of sight, gets no animation frames to wait for.
    const drawn = !document.hidden && innerWidth > 0 && last.at - (frameAskedAt || last.at) < UNDRAWN_MS;
    return { at: last.at, followed: catchUp(), drawn, revealed, sweep, unswept };
  },
  adopt(root) {
    const revealed = reveals(() => watch(root));
    flush();
    return { at: last.at, revealed };
  },
  // Reports what has been typed, and lets a host's own function read the secure elements.
  inspect(read) {
    look();
    flush();
    return read({ fields, isPrivate, soughtFor, echoesInPage, shows, portalId });
  },
  portal: (id) => portals.find((element) => portalId(element) === id),
  stop() {
    stopped = true;
    told = [];
    soughtBefore.clear();
    observer.disconnect();
    listening.abort();
    clearTimeout(timer);
  },
};

watch(document);
opened();
awaitPainting();
new PerformanceObserver((list) => {
  if (list.getEntriesByName("first-contentful-paint").length) painted();
}).observe({ type: "paint", buffered: true });
if (document.readyState === "loading") wake();
else parsed();
