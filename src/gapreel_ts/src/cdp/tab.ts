/** One tab: a sampler in each of its documents, and what they have said. */

import { readdirSync, readFileSync } from "node:fs";

import { reportDiagnostics } from "./diagnostics.js";
import { Document } from "./document.js";
import type { Json, Session } from "./sessions.js";
import type { Tasks } from "./tasks.js";
import type { History } from "./verdict.js";

const HISTORY_MS = 10_000;
/** A popup's last page often does nothing but close it. */
const GLIMPSE_MS = 250;
const PARTS = new URL("sampler/", import.meta.url);
const BODY = readdirSync(PARTS)
  .filter((name) => name.endsWith(".js"))
  .sort()
  .map((name) => readFileSync(new URL(name, PARTS), "utf8"));
const SAMPLER = `(config) => {\n${BODY.join("")}}`;

/** What a tab needs from whoever films it. */
export interface Crew {
  /** The binding's and the isolated world's, unique to one recorder. */
  readonly name: string;
  readonly selectors: readonly string[];
  readonly tasks: Tasks;
  readonly secrets: readonly string[];
  /** A sampler's report of a secret, the pointer, a screenshot or the page's activity. */
  heard(tab: Tab, document: Document, report: Json): void;
  navigated(tab: Tab): void;
  diagnosed(at: number, message: Json): void;
}

export class Tab {
  readonly histories = new Map<string, History[]>();
  readonly zooms = new Map<number, number>();
  isPopup = false;
  /** When the latest of its pictures that were let out was drawn. */
  shownAt = -1;
  readonly #crew: Crew;
  readonly #documents = new Set<Document>();
  readonly #confirming = new WeakMap<Document, Promise<void>>();
  #scripts: string[] = [];

  constructor(
    crew: Crew,
    readonly session: Session,
    /** Also the id of its top frame. */
    readonly target: string,
  ) {
    this.#crew = crew;
  }

  /** Whether it is a popup, which may close at any moment, whose page is in no picture yet. */
  get isUrgent(): boolean {
    return this.isPopup && this.shownAt < this.#opened();
  }

  /** Whether, for a while, nothing has moved in any of its documents but a spinner. */
  get isOnlySpinning(): boolean {
    const activities = [...this.#documents].map((each) => each.activity);
    return activities.includes("spinning") && !activities.includes("busy");
  }

  /** For a popup that had this time on air: from when, if its last page is in no picture. */
  unfilmedFrom(since: number, until: number): number | undefined {
    if (this.shownAt < 0) return since;
    const opened = this.#opened();
    return this.isUrgent && opened < until - GLIMPSE_MS ? Math.max(since, opened) : undefined;
  }

  async prepare(): Promise<void> {
    this.#scripts = await this.#instrument(this.session);
  }

  /** Ask every document to confirm what it has said. The promises resolve as each has. */
  confirm(): Promise<void>[] {
    return [...this.#documents].map(async (document) => {
      await this.#confirm(document);
      await document.catchUp();
    });
  }

  forgetBefore(at: number): void {
    at -= HISTORY_MS;
    const live = new Set([this.target, ...[...this.#documents].map((document) => document.frame)]);
    for (const [frame, histories] of this.histories) {
      while (histories[1] && histories[1].painted < at) histories.shift();
      for (const history of histories) history.forgetBefore(at);
      const heard = histories.map((each) => each.samples.at(-1)?.at ?? 0);
      if (!live.has(frame) && Math.max(...heard, histories.at(-1)!.confirmed) < at) {
        this.histories.delete(frame);
      }
    }
  }

  /** The page has gone, and will answer nothing more. */
  abandon(): void {
    for (const { session } of this.#documents) this.#gone(session);
  }

  /** Leave the page as it was found. */
  async release(): Promise<void> {
    const { session } = this;
    await Promise.allSettled([
      ...this.#scripts.map((identifier) =>
        session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier }),
      ),
      ...[...this.#documents].map((document) => document.stop()),
      session.send("Runtime.removeBinding", { name: this.#crew.name }),
    ]);
    const off = { autoAttach: false, waitForDebuggerOnStart: false };
    await session.send("Target.setAutoAttach", off);
  }

  async #instrument(session: Session): Promise<string[]> {
    const { name } = this.#crew;
    session.on("Runtime.executionContextCreated", (event) => this.#born(session, event.context));
    session.on("Runtime.executionContextDestroyed", (event) => this.#gone(session, event));
    session.on("Runtime.executionContextsCleared", () => this.#gone(session));
    session.on("Runtime.bindingCalled", (event) => this.#hear(session, event));
    session.on("Target.attachedToTarget", (event) => this.#attached(session, event));
    session.on("Page.frameNavigated", (event) => this.#navigated(session, event));
    reportDiagnostics(session, (at, message) => this.#crew.diagnosed(at, message));

    const script = (world: string) => ({ source: this.#source(world), runImmediately: true });
    // Sent together, and carried out in this order. No frame is ever made to wait for them.
    const add = "Page.addScriptToEvaluateOnNewDocument";
    const answers = await Promise.all([
      session.send("Page.enable"),
      session.send("Runtime.enable"),
      session.send("Runtime.addBinding", { name, executionContextName: name }),
      session.send(add, script("main")),
      session.send(add, { ...script("isolated"), worldName: name }),
      session.send("Log.enable"),
      session.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: false,
        flatten: false,
        filter: [{ type: "iframe" }],
      }),
    ]);
    return answers.flatMap((answer) => answer.identifier ?? []);
  }

  #opened(): number {
    return Math.max(0, ...(this.histories.get(this.target) ?? []).map((each) => each.opened));
  }

  #source(world: string): string {
    const { name, selectors } = this.#crew;
    const own = world === "isolated" ? { selectors } : {};
    return `(${SAMPLER})(${JSON.stringify({ world, name, ...own })})`;
  }

  /**
   * A popup or a frame keeps its window when its first, empty document gives way to one of the
   * same origin. No script is run anew, and the sampler would watch the empty one.
   */
  #navigated(session: Session, event: Json): void {
    for (const { context, frame } of this.#meant(session)) {
      if (frame !== event.frame.id || event.type !== "Navigation") continue;
      this.#gone(session, { executionContextId: context });
      this.#crew.tasks.spawn(() => this.#renew(session, context, frame));
    }
  }

  async #renew(session: Session, context: number, frame: string): Promise<void> {
    const { name } = this.#crew;
    const run = (expression: string) =>
      session.send("Runtime.evaluate", { expression, contextId: context, silent: true });
    const sampler = `globalThis[${JSON.stringify(`${name}_sampler`)}]`;
    if ((await run(`${sampler}.stop(); delete ${sampler}`)).exceptionDetails) return;
    // Sent first, so that the new sampler is there for whatever its document is asked.
    const starting = run(this.#source("isolated"));
    this.#born(session, { id: context, name, auxData: { frameId: frame } });
    await starting.catch(() => this.#gone(session, { executionContextId: context }));
  }

  #attached(parent: Session, event: Json): void {
    if (event.targetInfo.type !== "iframe") return;
    const child = parent.child(event.sessionId, () => this.#gone(child));
    this.#crew.tasks.spawn(() => this.#instrument(child));
  }

  #born(session: Session, context: Json): void {
    if (context.name !== this.#crew.name) return;
    const frame: string = context.auxData.frameId;
    const document = new Document(session, context.id, frame, this.#crew.name);
    const earlier = this.histories.get(frame) ?? [];
    this.#gone(session, { executionContextId: context.id });
    this.#documents.add(document);
    this.histories.set(frame, [...earlier, document.history]);
    this.#crew.tasks.spawn(() => document.prepare());
    if (frame === this.target && earlier.length) this.#crew.navigated(this);
  }

  #gone(session: Session, event?: Json): void {
    for (const document of this.#meant(session, event)) {
      this.#documents.delete(document);
      document.abandon();
    }
  }

  /** The document that an event names, or with no event, all of the session's. */
  #meant(session: Session, event?: Json): Document[] {
    return [...this.#documents].filter(
      (each) => each.session === session && (!event || each.context === event.executionContextId),
    );
  }

  #hear(session: Session, event: Json): void {
    const [document] = this.#meant(session, event);
    if (!document || event.name !== this.#crew.name) return;
    for (const report of JSON.parse(event.payload)) {
      document.hear(report);
      if (["secret", "pointer", "screenshot", "activity"].includes(report.type)) {
        this.#crew.heard(this, document, report);
      } else if (report.type === "parsed") {
        // Now, and not when a frame needs it: a quick script is about to move on.
        void this.#confirm(document);
      }
    }
  }

  #confirm(document: Document): Promise<void> {
    const earlier = this.#confirming.get(document);
    const { done } = this.#crew.tasks.spawn(async () => {
      await earlier;
      await document.confirm(this.#crew.secrets);
      const ratio = document.history.samples.at(-1)?.ratio;
      if (document.frame === this.target && ratio && !this.zooms.has(ratio)) {
        const metrics = await this.session.send("Page.getLayoutMetrics");
        this.zooms.set(ratio, metrics.cssVisualViewport.zoom ?? 1);
      }
    });
    this.#confirming.set(document, done);
    return done;
  }
}
