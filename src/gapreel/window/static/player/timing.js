// How the time of a reel and the time of its recording map to each other.

/**
 * The first index from which `holds` is true, or `length`.
 * @param {number} length
 * @param {(index: number) => boolean} holds
 */
export function firstWhere(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Clip} clip */
const reelEnd = (clip) => clip.reel_at + clip.end_ms - clip.start_ms + clip.freeze_ms;

export class Timing {
  /** @param {Pick<Reel, "clips" | "placements" | "duration_ms" | "scenes">} reel */
  constructor({ clips, placements, duration_ms = 0, scenes = [] }) {
    this.clips = clips;
    this.scenes = scenes;
    this.placed = new Map(placements.map((each) => [each.id, each]));
    this.length = Math.max(
      duration_ms,
      scenes.at(-1)?.end_at_ms ?? reelEnd(clips[clips.length - 1]),
    );
  }

  /**
   * @param {Reel} reel
   * @param {Moment[]} events
   */
  static of(reel, events) {
    return reel.scenes?.length ? new SceneTiming(reel, events) : new Timing(reel);
  }

  /**
   * For a recording with no reel, or none yet.
   * @param {number} duration
   */
  static wall(duration, start_ms = 0) {
    const whole = { start_ms, end_ms: start_ms + duration + 1, reel_at: 0, freeze_ms: 0 };
    return new Timing({ clips: [whole], placements: [] });
  }

  /** For a moment that was cut, where the reel resumes. @param {number} wallMs */
  toReel(wallMs) {
    const clip = this.#clipWhere((each) => each.end_ms > wallMs);
    return clip.reel_at + Math.min(Math.max(wallMs, clip.start_ms), clip.end_ms) - clip.start_ms;
  }

  /** @param {number} reelMs */
  toWall(reelMs) {
    const clip = this.#clipWhere((each) => reelEnd(each) > reelMs);
    return Math.max(
      clip.start_ms,
      Math.min(clip.start_ms + reelMs - clip.reel_at, clip.end_ms - 1),
    );
  }

  /** @param {import("./rows.js").Row} row */
  startOf(row) {
    return this.placed.get(row.key)?.at_ms ?? this.toReel(row.start);
  }

  /** @param {import("./rows.js").Row} row */
  endOf(row) {
    return this.placed.get(row.key)?.end_at_ms ?? this.toReel(row.end);
  }

  /** Whether the row has a place in the reel. @param {import("./rows.js").Row} row */
  shows(row) {
    return !this.scenes.length || typeof this.placed.get(row.key)?.at_ms === "number";
  }

  /** Where the reel jumps, and over how much. */
  cuts() {
    return this.clips
      .map((clip, n) => ({
        at: clip.reel_at,
        ms: clip.start_ms - (this.clips[n - 1]?.end_ms ?? 0),
      }))
      .filter((cut) => cut.ms > 0);
  }

  /** @param {(clip: Clip) => boolean} holds */
  #clipWhere(holds) {
    const { clips } = this;
    return clips[firstWhere(clips.length - 1, (n) => holds(clips[n]))];
  }
}

/** Highlights do not follow the clock. They meet it only at the steps that they show. */
class SceneTiming extends Timing {
  /**
   * @param {Reel} reel
   * @param {Moment[]} events
   */
  constructor(reel, events) {
    super(reel);
    /** In the order of the recording. */
    this.shown = events.flatMap((event) => {
      const reelMs = this.placed.get(event.id ?? "")?.at_ms;
      const wallMs = event.start_ms ?? event.at_ms ?? 0;
      return typeof reelMs === "number" ? [{ reelMs, wallMs }] : [];
    });
  }

  /** @override @param {number} wallMs */
  toReel(wallMs) {
    return this.shown.findLast((each) => each.wallMs <= wallMs)?.reelMs ?? 0;
  }

  /** @override @param {number} reelMs */
  toWall(reelMs) {
    const passed = this.shown.filter((each) => each.reelMs <= reelMs);
    return passed.sort((one, other) => one.reelMs - other.reelMs).at(-1)?.wallMs ?? 0;
  }

  /** @override */
  cuts() {
    return [];
  }
}
