/** Following a page, its popups and its new tabs, and keeping one of them on air. */

import { randomBytes } from "node:crypto";

import { GapreelError } from "../errors.js";
import { ClosedPopup, FrameQueue } from "./frame-queue.js";
import type { Document } from "./document.js";
import { Screencast } from "./screencast.js";
import { CdpError, type CdpSession, type Json, Session } from "./sessions.js";
import { type Crew, Tab } from "./tab.js";
import { sleep, Tasks, wallClock, within } from "./tasks.js";
import type { Uplink } from "./uplink.js";
import { BEFORE_MS, type Box, locate, type Screen } from "./verdict.js";

const FIRST_PICTURE_S = 3;
const LAST_PICTURE_S = 1.5;
/** How long what a script has just done may take to arrive as a frame. */
const LAST_CHANGE_S = 0.08;
const SAME_CLOCK_MS = 1000;
const MOST_SECRETS = 200;
/** The first whose `DOM.getOuterHTML` shows closed shadow roots. */
const OLDEST_CHROMIUM = 140;

export class Camera implements Crew {
  readonly name = `gapreel_${randomBytes(6).toString("hex")}`;
  readonly tasks = new Tasks();
  readonly screencast: Screencast;
  readonly frameQueue: FrameQueue;
  readonly #root: Session;
  readonly #uplink: Uplink;
  readonly #followTabs: boolean;
  readonly #typed = new Map<string, string>();
  /** The one on air is last. */
  #tabs: Tab[] = [];
  #knownTargets = new Set<string>();
  #context: string | undefined;
  #beganMs = 0;
  #developing = Promise.resolve();

  constructor(
    raw: CdpSession,
    uplink: Uplink,
    readonly selectors: readonly string[],
    followTabs: boolean,
  ) {
    this.screencast = new Screencast(
      this.tasks,
      (shot) => this.frameQueue.put(shot),
      (at, until) => this.#late(at, until),
    );
    this.frameQueue = new FrameQueue(uplink, this.screencast, () => this.#tabs);
    this.#root = new Session(raw);
    this.#uplink = uplink;
    this.#followTabs = followTabs;
  }

  get secrets(): readonly string[] {
    return [...new Set(this.#typed.values())].slice(-MOST_SECRETS);
  }

  /** Resolves once there is a picture that is safe to show, or none seems to be near. */
  async start(): Promise<void> {
    const root = this.#root;
    await this.#checkPage();
    const { targetInfo } = await root.send("Target.getTargetInfo");
    this.#context = targetInfo.browserContextId;
    this.#developing = this.tasks.spawn((signal) => this.frameQueue.develop(signal)).done;
    root.on("close", () => this.#closeAll());
    root.on("Inspector.detached", () => this.#closeAll());
    await this.#add(new Tab(this, root, targetInfo.targetId));
    try {
      const { targetInfos } = await root.send("Target.getTargets");
      this.#knownTargets = new Set(targetInfos.map((each: Json) => each.targetId));
      root.on("Target.targetCreated", (event) => this.#created(event.targetInfo));
      await root.send("Target.setDiscoverTargets", { discover: true, filter: [{ type: "page" }] });
    } catch (error) {
      // A session that is confined to one tab can still film that tab.
      if (!(error instanceof CdpError)) throw error;
    }
    await this.frameQueue.picture(0, FIRST_PICTURE_S);
  }

  /** Wait for the picture that the page has come to, and for all that is still on its way. */
  async stop(): Promise<void> {
    this.frameQueue.parting = true;
    if (this.#tabs.length) {
      await sleep(LAST_CHANGE_S);
      this.frameQueue.askAgain();
      await this.frameQueue.picture(wallClock() + BEFORE_MS / 1000, LAST_PICTURE_S);
    }
    this.screencast.switch(undefined);
    await Promise.race([this.frameQueue.emptied(), this.#developing]);
  }

  async release(): Promise<void> {
    this.screencast.switch(undefined);
    const parting = [
      ...this.#tabs.map((tab) => tab.release()),
      this.#root.send("Target.setDiscoverTargets", { discover: false }),
    ];
    await within(1, Promise.allSettled(parting));
    this.#tabs = [];
    this.#typed.clear();
    this.#root.end();
    this.tasks.cancel();
  }

  heard(tab: Tab, document: Document, report: Json): void {
    if (report.type === "activity") {
      if (tab === this.screencast.tab && !tab.isOnlySpinning) this.screencast.resume();
      return;
    }
    if (report.type === "screenshot") return this.frameQueue.unsettle(report.at);
    if (report.type === "secret") {
      const field = `${document.serial}:${report.field}`;
      this.#typed.set(field, report.value);
      this.#uplink.send({ type: "secret", field, value: report.value });
      return;
    }
    if (report.action !== "move") this.navigated(tab);
    const { latest } = this.screencast;
    if (tab === this.screencast.tab && latest) {
      const { width, height } = latest;
      this.#point(tab, document, report, { width, height, zooms: tab.zooms });
    }
  }

  navigated(tab: Tab): void {
    if (this.#tabs.includes(tab) && tab !== this.screencast.tab) {
      this.#tabs = [...this.#tabs.filter((each) => each !== tab), tab];
      this.screencast.switch(tab);
    }
  }

  diagnosed(at: number, message: Json): void {
    // Enabling a domain repeats what the page said before the recording began.
    if (at >= this.#beganMs) this.frameQueue.put({ ...message, at: this.screencast.seconds(at) });
  }

  /** Check the browser and the selectors, and compare its clock with ours. */
  async #checkPage(): Promise<void> {
    const root = this.#root;
    const { product } = await root.send("Browser.getVersion");
    if (!(parseInt(product.split("/").at(-1)) >= OLDEST_CHROMIUM)) {
      throw new GapreelError(
        "capture_unavailable",
        `${product} cannot show Gapreel all of a page's secure fields.`,
        `Use Chromium ${OLDEST_CHROMIUM} or later.`,
      );
    }
    const frameId = (await root.send("Page.getFrameTree")).frameTree.frame.id;
    // In a world of its own, since a test may have replaced the page's clock.
    const world = await root.send("Page.createIsolatedWorld", { frameId });
    const askedMs = Date.now();
    // CSS forgives an unclosed quote or bracket, which swallows every selector after it.
    const answer = await root.send("Runtime.evaluate", {
      expression: `[Date.now(), ${JSON.stringify(this.selectors)}.filter(selector => {
        const last = document.createElement('gapreel-last');
        try { return !last.matches(selector + ',gapreel-last'); } catch { return true; }})]`,
      contextId: world.executionContextId,
      returnByValue: true,
    });
    const [beganMs, wrong]: [number, string[]] = answer.result.value;
    this.#beganMs = beganMs;
    if (wrong.length) {
      throw new GapreelError(
        "invalid_request",
        `\`secure\` holds something that is not a CSS selector: ${JSON.stringify(wrong[0])}.`,
        "Use plain CSS; Playwright's own selectors, such as text=, do not work here.",
      );
    }
    const nowMs = Date.now();
    if (!(askedMs - SAME_CLOCK_MS < beganMs && beganMs < nowMs + SAME_CLOCK_MS)) {
      this.screencast.skewMs = (askedMs + nowMs) / 2 - beganMs;
    }
  }

  async #add(tab: Tab): Promise<void> {
    tab.session.on("Inspector.targetCrashed", () => this.#remove(tab, "the page crashed"));
    this.screencast.listen(tab);
    this.#tabs.push(tab);
    await Promise.all([tab.prepare(), tab.session.send("Inspector.enable")]);
    this.navigated(tab);
  }

  #created({ targetId, openerId, browserContextId }: Json): void {
    const openedByOurs = this.#tabs.some((tab) => tab.target === openerId);
    const newTab = this.#followTabs && browserContextId === this.#context;
    if (!this.#knownTargets.has(targetId) && (openedByOurs || (newTab && !openerId))) {
      this.tasks.spawn(() => this.#attach(targetId, openedByOurs));
    }
  }

  async #attach(targetId: string, isPopup: boolean): Promise<void> {
    const browserMs = () => wallClock() * 1000 - this.screencast.skewMs;
    const since = browserMs();
    const closed = (tab?: Tab) => {
      if (isPopup) this.frameQueue.put(new ClosedPopup(tab, since, browserMs()));
      if (tab) this.#remove(tab);
    };
    const attaching = this.#root.send("Target.attachToTarget", { targetId, flatten: false });
    const attached = await attaching.catch(() => closed());
    if (!attached) return;
    const session = this.#root.child(attached.sessionId, () => closed(tab));
    const tab: Tab = new Tab(this, session, targetId);
    tab.isPopup = isPopup;
    await this.#add(tab);
  }

  #remove(tab: Tab, reason = "the page was closed"): void {
    if (!this.#tabs.includes(tab)) return;
    this.#tabs = this.#tabs.filter((each) => each !== tab);
    tab.abandon();
    if (reason.includes("crashed")) {
      this.frameQueue.put({
        type: "diagnostic",
        at: wallClock(),
        problem: "crash",
        message: reason,
      });
    }
    const next = this.#tabs.at(-1);
    if (tab === this.screencast.tab || !next) this.screencast.switch(next);
    if (!next) this.frameQueue.put({ type: "lost", at: wallClock(), reason });
  }

  #closeAll(): void {
    for (const tab of this.#tabs) this.#remove(tab);
  }

  #late(at: number, until: number): void {
    const reason = "the script was blocked, as by a synchronous call, while the page changed";
    this.frameQueue.put({ type: "missing", at, until, reason });
  }

  #point(tab: Tab, document: Document, report: Json, screen: Screen): void {
    const { point, element } = report;
    const placed = (box: Box) => locate(tab.histories, tab.target, document.frame, box, screen);
    this.frameQueue.put({
      type: "pointer",
      at: this.screencast.seconds(report.at),
      action: report.action,
      point: point && placed([point[0], point[1], point[0], point[1]])?.slice(0, 2),
      element: element && { ...element, box: placed(element.box) },
    });
  }
}
