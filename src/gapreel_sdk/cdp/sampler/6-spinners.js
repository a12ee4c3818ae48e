// Whether nothing moves here but a spinner, in which case the host need not film every frame.
//
// This only decides how often pictures are taken. What is masked in them does not depend on it.

const QUIET_MS = 1000;
// As much of a picture as a reel takes for flicker, and cuts.
const SPINNER_SHARE = 0.03;
// What these draw changes with no event.
const SELF_DRAWN = "canvas, video, object, embed, fencedframe";
// These may be animated, though no list of animations has them.
const LOOPING = 'img[src*=".gif" i], svg:has(animate, animateTransform, animateMotion)';

let activity = null;
let stirredAt = 0;

function reportActivity(now) {
  if (now === activity) return;
  activity = now;
  send({ type: "activity", activity });
}

function stir() {
  stirredAt = Date.now();
  reportActivity("busy");
}

// "still", "spinning" or "busy".
function judgeActivity() {
  const quiet = Date.now() - Math.max(stirredAt, changedAt);
  if (quiet < QUIET_MS) return "busy";
  const inRoots = (find) => connectedRoots().flatMap((root) => [...find(root)]);
  const all = (selector) => inRoots((root) => root.querySelectorAll(selector));
  if (all(SELF_DRAWN).some((each) => !each.paused && areaInView(each))) return "busy";
  const running = inRoots((root) => root.getAnimations()).filter((each) => each.playState === "running");
  // One that ends, or has not yet gone round once, still has something to show.
  const repeats = ({ iterations, duration }) => iterations === Infinity && duration <= quiet;
  if (!running.every(({ effect }) => repeats(effect.getComputedTiming()))) return "busy";
  const targets = new Set([...running.map(({ effect }) => effect.target), ...all(LOOPING)]);
  const area = [...targets].reduce((sum, each) => sum + areaInView(each), 0);
  return !area ? "still" : area <= SPINNER_SHARE * innerWidth * innerHeight ? "spinning" : "busy";
}

function areaInView(element) {
  const { left, top, right, bottom } = Element.prototype.getBoundingClientRect.call(element);
  const within = (from, to, most) => Math.max(0, Math.min(to, most) - Math.max(from, 0));
  return within(left, right, innerWidth) * within(top, bottom, innerHeight);
}
