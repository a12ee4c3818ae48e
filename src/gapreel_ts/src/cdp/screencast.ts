/**
 * Frames from the tab that is on air: at most 25 a second, and two while only a spinner moves.
 *
 * While its screencast is on, the browser reads back every frame that it draws, whether or not it
 * has room to send it. So holding back acknowledgements saves only the JPEG, and stopping saves all.
 */

import type { Json } from "./sessions.js";
import type { Tab } from "./tab.js";
import { monotonic, sleep, type Task, type Tasks, wallClock } from "./tasks.js";
import { BEFORE_MS, LONGEST_STALL_MS } from "./verdict.js";

const INTERVAL_S = 1 / 25;
const IN_FLIGHT = 2;
const QUALITY = 75;
/** Enough for a change to have left the window that a frame is judged over. */
const SOONEST_REFRESH_S = 0.2;
const MOST_DOUBLINGS = 4;
const NOTICEABLE_S = 0.5;
const SOON_S = 0.1;
const START_ATTEMPTS = 10;
const SILENCE_MS = 80;
const PAUSE_S = 0.5;
/** How long after a step, or a request for a picture, even a spinner is filmed in full. */
const ATTENTIVE_S = 1;

export class Shot {
  constructor(
    readonly tab: Tab,
    /** The browser's wall clock, in milliseconds. */
    readonly at: number,
    readonly width: number,
    readonly height: number,
    /** In base64. */
    readonly jpeg: string,
    /** The browser had no room for a frame after it, so a later change may have been skipped. */
    readonly crowded: boolean,
    readonly scroll: number,
    /** How long before `at` it may have been drawn. */
    readonly age: number,
  ) {}
}

export class Screencast {
  tab: Tab | undefined;
  /** That of the first frame, which later ones are scaled down to. */
  size: [width: number, height: number] | undefined;
  latest: Shot | undefined;
  /** What to add to the browser's clock to get ours. */
  skewMs = 0;
  readonly #tasks: Tasks;
  readonly #taken: (shot: Shot) => void;
  readonly #heldUp: (at: number, until: number) => void;
  #nextAck = 0;
  #hurryUntil = 0;
  #attentiveUntil = 0;
  #pausedAt: number | undefined;
  /** It was started between two pauses, with room for a single frame. */
  #oneFrame = false;
  #acknowledged: number[] = Array(IN_FLIGHT).fill(0);
  #unanswered = 0;
  #refresh: Task | undefined;
  #askedInARow = 0;
  #asked = false;
  #starting: Task | undefined;
  #startedMs = 0;
  #silences: [since: number, until: number][] = [];

  /** `heldUp` gets the stretch, in our seconds, whose frames this process was too late for. */
  constructor(
    tasks: Tasks,
    taken: (shot: Shot) => void,
    heldUp: (at: number, until: number) => void,
  ) {
    this.#tasks = tasks;
    this.#taken = taken;
    this.#heldUp = heldUp;
  }

  /** A time of the browser's, on our clock. */
  seconds(browserMs: number): number {
    return (browserMs + this.skewMs) / 1000;
  }

  listen(tab: Tab): void {
    tab.session.on("Page.screencastFrame", (event) => this.#frame(tab, event));
  }

  /** A still page sends nothing by itself, but starting again always gives a frame. */
  switch(tab: Tab | undefined): void {
    this.#attentiveUntil = wallClock() + ATTENTIVE_S;
    this.#restart(tab);
  }

  /** Something is happening, so film it, whatever else is spinning. */
  resume(): void {
    this.#attentiveUntil = wallClock() + ATTENTIVE_S;
    if (this.#pausedAt || this.#oneFrame) this.#restart(this.tab);
  }

  /** Take every frame for a moment: a step's result may be in view for only one. */
  hurry(): void {
    this.#hurryUntil = monotonic() + SOON_S;
    this.resume();
  }

  /** Unless a newer frame comes by itself, ask for one, less often each time. */
  wantAnother(shot: Shot): void {
    if (shot === this.latest && this.#pausedAt) return this.resume();
    if (shot !== this.latest || this.#refresh) return;
    const ageS = wallClock() - this.seconds(shot.at);
    const slower = 2 ** Math.min(Math.max(0, this.#askedInARow - 3), MOST_DOUBLINGS);
    this.#refreshIn(Math.max(0.02, SOONEST_REFRESH_S * slower - ageS));
  }

  #restart(tab: Tab | undefined, oneFrame = false): void {
    if (this.#pausedAt && wallClock() - this.#pausedAt > PAUSE_S + NOTICEABLE_S) {
      this.#heldUp(this.#pausedAt, wallClock());
    }
    this.#stop();
    if (tab !== this.tab) this.#askedInARow = 0;
    this.tab = tab;
    this.#asked = true;
    this.#pausedAt = undefined;
    this.#oneFrame = oneFrame;
    if (tab) this.#starting = this.#tasks.spawn((signal) => this.#start(tab, signal));
  }

  /** The next picture shows whatever changed in a way that no sampler notices. */
  #pause(): void {
    this.#stop();
    this.#askedInARow = 0;
    this.#pausedAt = wallClock();
    this.#refreshIn(PAUSE_S, true);
  }

  #stop(): void {
    const { tab } = this;
    this.#cancelRefresh();
    this.#starting?.cancel();
    if (tab && !this.#pausedAt) this.#tasks.spawn(() => tab.session.send("Page.stopScreencast"));
  }

  async #start(tab: Tab, signal: AbortSignal): Promise<void> {
    const limit = this.size && { maxWidth: this.size[0], maxHeight: this.size[1] };
    // Not `sendLastFrame`: with it the browser converts even the frames that it skips.
    const pacing = { maxFramesInFlight: this.#oneFrame ? 1 : IN_FLIGHT };
    const params = { format: "jpeg", quality: QUALITY, ...limit, ...pacing };
    // The browser refuses while a navigation is changing the page's process.
    for (let attempt = 0; attempt < START_ATTEMPTS; attempt++) {
      try {
        const askedMs = Date.now() - this.skewMs;
        await tab.session.send("Page.startScreencast", params);
        this.#startedMs = askedMs;
        return;
      } catch {
        await sleep(0.02 * 2 ** attempt, signal);
      }
    }
  }

  #frame(tab: Tab, { metadata, data, sessionId }: Json): void {
    if (tab !== this.tab) return;
    const before = this.latest;
    const at = metadata.timestamp * 1000;
    // When the browser had room for this frame: on the answer to the one IN_FLIGHT before.
    const roomAt = this.#acknowledged[Math.min(this.#unanswered, IN_FLIGHT - 1)]!;
    let crowded = this.#unanswered > 0 || this.seconds(at) < this.#acknowledged.at(-1)!;
    crowded ||= this.#oneFrame;
    const waitS = this.#pace();
    this.#tasks.spawn(async (signal) => {
      await sleep(waitS, signal);
      await this.#acknowledge(tab, sessionId);
    });
    let { deviceWidth: width, deviceHeight: height } = metadata;
    if ((before && at < before.at) || Math.min(width, height) < 1) return;
    const changed = before?.tab === tab && before.jpeg !== data;
    if (changed && roomAt - this.seconds(before.at) > NOTICEABLE_S) {
      this.#heldUp(this.seconds(before.at), roomAt);
    }
    this.#askedInARow = this.#asked ? this.#askedInARow + 1 : 0;
    this.#asked = false;
    if (!this.#pausedAt) {
      this.#cancelRefresh();
      // A spinner that cannot be seen changes nothing, and then pausing would only add frames.
      if (changed && tab.isOnlySpinning && this.seconds(at) > this.#attentiveUntil) this.#pause();
      else if (this.#oneFrame) this.#restart(tab);
      else if (crowded) this.#refreshIn(waitS + SOON_S);
    }
    crowded ||= !!this.#pausedAt;
    this.size ??= [Math.round(width), Math.round(height)];
    // During a screenshot the picture is of something else, which the metadata hides.
    const shownHeight = width * proportion(data);
    if (Math.abs(shownHeight - height) > 0.01 * height) height = shownHeight;
    const age = "monotonicTimestamp" in metadata ? 0 : this.#age(at);
    this.latest = new Shot(tab, at, width, height, data, crowded, metadata.scrollOffsetY, age);
    this.#taken(this.latest);
  }

  /**
   * Older browsers stamp a frame as their main process gets it, not as it is drawn.
   *
   * If that process was held up, the only sign is a silence, and then a burst of old frames.
   */
  #age(at: number): number {
    const before = this.latest?.at ?? 0;
    if (at - before > SILENCE_MS) this.#silences.push([before, at]);
    this.#silences = this.#silences.filter(([, until]) => until >= at - BEFORE_MS);
    const [first] = this.#silences;
    const drawn = first ? Math.max(first[0], this.#startedMs) : at;
    return Math.min(Math.max(0, at - drawn), LONGEST_STALL_MS);
  }

  /** How long to hold back an acknowledgement, which spares the frames in between. */
  #pace(): number {
    const now = monotonic();
    this.#unanswered++;
    this.#nextAck = now < this.#hurryUntil ? now : Math.max(now, this.#nextAck + INTERVAL_S);
    return this.#nextAck - now;
  }

  #refreshIn(delayS: number, oneFrame = false): void {
    this.#refresh = this.#tasks.spawn(async (signal) => {
      await sleep(delayS, signal);
      this.#restart(this.tab, oneFrame);
    });
  }

  async #acknowledge(tab: Tab, sessionId: number): Promise<void> {
    this.#unanswered--;
    this.#acknowledged = [...this.#acknowledged.slice(1), wallClock()];
    await tab.session.send("Page.screencastFrameAck", { sessionId });
  }

  #cancelRefresh(): void {
    this.#refresh?.cancel();
    this.#refresh = undefined;
  }
}

/** Height over width, from the start-of-frame segment; 0 if there is none near the start. */
function proportion(jpeg: string): number {
  const head = Buffer.from(jpeg.slice(0, 8192), "base64");
  for (let at = 2; at + 9 <= head.length; at += 2 + head.readUInt16BE(at + 2)) {
    if (head[at + 1] === 0xc0 || head[at + 1] === 0xc2) {
      return head.readUInt16BE(at + 5) / (head.readUInt16BE(at + 7) || 1);
    }
  }
  return 0;
}
