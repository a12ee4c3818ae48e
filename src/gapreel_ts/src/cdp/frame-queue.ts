/**
 * Frames and words wait here, in order, until the samplers have caught up with them.
 *
 * A frame needs the samples from just after it. A label or a console line needs every secret that
 * was typed before it.
 */

import { isDeepStrictEqual } from "node:util";

import { type Screencast, Shot } from "./screencast.js";
import type { Json } from "./sessions.js";
import type { Tab } from "./tab.js";
import { Flag, monotonic, sleep, within } from "./tasks.js";
import type { Uplink } from "./uplink.js";
import { AFTER_MS, BEFORE_MS, judge, type Verdict } from "./verdict.js";

/** A frame's time is when it is due on the screen, which can be a frame after it gets here. */
const RIPE_S = (AFTER_MS + 35) / 1000;
const BATCH_S = 0.1;
const LEISURELY_BATCH_S = 0.25;
/** A page answers nothing while it navigates, shows a dialog or is busy. */
const PATIENCE_S = 5;
const PARTING_PATIENCE_S = 1;
const MOST_WAITING = 400;
const UNFILMED = "the picture was held: a popup closed before its page could be filmed";

/** It waits behind the popup's last frames. Its times are the browser's. */
export class ClosedPopup {
  constructor(
    /** None if it closed before it could be reached. */
    readonly tab: Tab | undefined,
    readonly since: number,
    readonly until: number,
  ) {}
}

export class FrameQueue {
  parting = false;
  readonly #uplink: Uplink;
  readonly #screencast: Screencast;
  readonly #tabs: () => readonly Tab[];
  readonly #waiting: { since: number; item: Shot | ClosedPopup | Json }[] = [];
  readonly #work = new Flag();
  readonly #empty = new Flag();
  readonly #released = new Flag();
  #closed = false;
  #newest: Shot | undefined;
  #unsettled: number[] = [];
  #shownAt = -1;
  /** The newest frame has been sent, and no better one is to be expected. */
  #atRest = false;
  #last: [jpeg: string, verdict: Verdict] | undefined;

  constructor(uplink: Uplink, screencast: Screencast, tabs: () => readonly Tab[]) {
    this.#uplink = uplink;
    this.#screencast = screencast;
    this.#tabs = tabs;
    this.#empty.set();
  }

  put(item: Shot | ClosedPopup | Json): void {
    if (this.#closed) return;
    if (item instanceof Shot) {
      this.#atRest = false;
      const before = this.#newest;
      this.#newest = item;
      const resized = before?.width !== item.width || before.height !== item.height;
      if (before?.tab === item.tab && resized) this.unsettle(item.at);
      // Its first frames are usually withheld, and the verdict takes too long to wait for.
      if (item.tab.isUrgent) this.#screencast.wantAnother(item);
      if (this.#waiting.length >= MOST_WAITING) {
        this.#screencast.wantAnother(item);
        item = { type: "withheld", at: this.#screencast.seconds(item.at) };
      }
    }
    this.#waiting.push({ since: monotonic(), item });
    this.#empty.clear();
    this.#work.set();
  }

  /** A change may not have arrived yet, so only a fresh frame shows the page at rest. */
  askAgain(): void {
    this.#atRest = false;
    this.#screencast.switch(this.#screencast.tab);
  }

  /** Around this time of the browser's, pictures may not be of the viewport. */
  unsettle(at: number): void {
    this.#unsettled = [...this.#unsettled.slice(1 - MOST_WAITING), at];
  }

  /** Wait until the page's picture is at rest, or one from that time on has been sent. */
  async picture(fromS: number, withinS: number): Promise<void> {
    const deadline = monotonic() + withinS;
    // A popup that has just closed says nothing of the tab that the reel returns to.
    const atRest = () => this.#atRest && this.#newest?.tab === this.#screencast.tab;
    while (!atRest() && this.#shownAt < fromS && monotonic() < deadline) {
      this.#released.clear();
      await within(deadline - monotonic(), this.#released.wait());
    }
  }

  /** Take nothing more, and wait until the rest has gone. */
  emptied(): Promise<void> {
    this.#closed = true;
    return this.#empty.wait();
  }

  /** Runs until cancelled. */
  async develop(signal: AbortSignal): Promise<never> {
    const waiting = this.#waiting;
    for (;;) {
      await this.#work.wait();
      // Each confirmation costs CPU in three processes, so there are fewer when nobody waits.
      const isAwaited = this.parting || this.#shownAt < 0 || this.#screencast.tab?.isUrgent;
      const batchS = isAwaited ? BATCH_S : LEISURELY_BATCH_S;
      await sleep(waiting[0]!.since + batchS - monotonic(), signal);
      const ripe = monotonic() - RIPE_S;
      await this.#hearEveryone(signal);
      while (waiting[0] && waiting[0].since <= ripe) {
        const { item } = waiting.shift()!;
        if (item instanceof Shot) this.#release(item);
        else if (item instanceof ClosedPopup) this.#nameIfUnfilmed(item);
        else this.#uplink.send(item);
      }
      if (!waiting.length) {
        this.#work.clear();
        this.#empty.set();
      }
    }
  }

  async #hearEveryone(signal: AbortSignal): Promise<void> {
    const pending = Promise.all(this.#tabs().flatMap((tab) => tab.confirm()));
    const patienceS = () => (this.parting ? PARTING_PATIENCE_S : PATIENCE_S);
    // In slices: a blocking script stops this loop, and that time is not the page's doing.
    for (let waitedS = 0; waitedS < patienceS(); waitedS += BATCH_S) {
      const heard = await within(BATCH_S, pending);
      signal.throwIfAborted();
      if (heard) return;
    }
  }

  #nameIfUnfilmed(popup: ClosedPopup): void {
    const since = popup.tab ? popup.tab.unfilmedFrom(popup.since, popup.until) : popup.since;
    if (since === undefined) return;
    const [at, until] = [since, popup.until].map((each) => this.#screencast.seconds(each));
    this.#uplink.send({ type: "missing", at, until, reason: UNFILMED });
  }

  #release(shot: Shot): void {
    const { tab, width, height } = shot;
    const at = this.#screencast.seconds(shot.at);
    const steady = this.#unsettled.every((each) => Math.abs(shot.at - each) > BEFORE_MS);
    const screen = { width, height, zooms: tab.zooms, steady, scroll: shot.scroll };
    const verdict = judge(tab.histories, tab.target, shot.at, screen, shot.age);
    tab.forgetBefore(shot.at);
    let sent = true;
    if (!verdict) {
      this.#uplink.send({ type: "withheld", at });
      this.#last = undefined;
    } else if (!isDeepStrictEqual([shot.jpeg, verdict], this.#last)) {
      const head = { at, verdict: { boxes: verdict.boxes, blind: verdict.blind } };
      sent = this.#uplink.sendFrame(head, Buffer.from(shot.jpeg, "base64"));
      this.#last = sent ? [shot.jpeg, verdict] : undefined;
    }
    if (!(verdict?.settled && sent)) this.#screencast.wantAnother(shot);
    else if (shot === this.#newest && !shot.crowded) this.#atRest = true;
    if (verdict && sent) [this.#shownAt, tab.shownAt] = [at, shot.at];
    this.#released.set();
  }
}
