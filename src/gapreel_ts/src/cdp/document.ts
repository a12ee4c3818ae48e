/** The host's side of one document's sampler. */

import { isDeepStrictEqual } from "node:util";

import { CdpError, type Json, type Session } from "./sessions.js";
import { Flag, within } from "./tasks.js";
import { History } from "./verdict.js";

const CLOSED_ROOT = 'shadowrootmode="closed"';
const [WAIT_S, WAITS] = [0.1, 10];
let lastSerial = 0;

export class Document {
  readonly history = new History();
  readonly serial = ++lastSerial;
  activity: "busy" | "spinning" | "still" = "busy";
  readonly #sampler: string;
  readonly #waiting = new Set<(error: CdpError) => void>();
  #told: readonly string[] = [];
  #document = "";
  #gone = false;
  #parsings = 0;
  /** Up to this time, all that the page's own thread did has been reported. */
  #heard = 0;
  /** The same for what the compositor did. */
  #followed = 0;
  #awaited = 0;
  readonly #news = new Flag();

  constructor(
    readonly session: Session,
    readonly context: number,
    readonly frame: string,
    name: string,
  ) {
    this.#sampler = `globalThis[${JSON.stringify(`${name}_sampler`)}]`;
  }

  hear(report: Json): void {
    const { history } = this;
    switch (report.type) {
      case "sample": {
        const { since, at, boxes, portals, width, height, ratio, ghosts } = report;
        const { scroll = null, early = Infinity, lost = false } = report;
        const state = { boxes, portals, width, height, ratio, ghosts, scroll };
        history.add({ since, at, ...state, early, lost }, report.fromBirth);
        history.unswept ||= report.unswept;
        break;
      }
      case "stall":
        history.addStall(report.since, report.at);
        break;
      case "painted":
        history.painted = Math.min(history.painted, report.at);
        break;
      case "parsed":
        history.unswept = true;
        this.#parsings++;
        break;
      case "beat":
        if (!history.unswept) this.#advance(report.at, report.followed);
        break;
      case "followed":
        this.#advance(0, report.at);
        break;
      case "left":
        history.left = true;
        history.leftBlank = report.blank;
        break;
      case "opened":
        history.opened = report.at;
        break;
      case "activity":
        this.activity = report.activity;
    }
  }

  /** Hear everything up to now, and find what the sampler cannot find for itself. */
  async confirm(secrets: readonly string[]): Promise<void> {
    const { history } = this;
    const news = isDeepStrictEqual(secrets, this.#told) ? "" : JSON.stringify(secrets);
    // Both at once: a page that a quick script is about to leave has time for one round trip.
    const [{ value: beat }, markup] = await Promise.all([
      this.#evaluate(`${this.#sampler}.beat(${news})`, { returnByValue: true }),
      history.unswept && this.#document ? this.#markup() : undefined,
    ]);
    const parsings = this.#parsings;
    this.#told = secrets;
    this.#distrustIfRevealed(beat);
    if (beat.sweep !== null) {
      const html: string = (markup ?? (await this.#markup())).outerHTML;
      // Counting them in the markup is far cheaper than describing every node.
      if (html.split(CLOSED_ROOT).length - 1 > beat.sweep) await this.#adoptClosedRoots();
    }
    this.#advance(beat.at, beat.followed);
    this.#awaited = beat.drawn ? beat.at : 0;
    history.unswept = beat.unswept || parsings !== this.#parsings;
    for (const name of Object.keys(history.samples.at(-1)?.portals ?? {})) {
      if (!history.frames.get(name)) await this.#place(name);
    }
  }

  /** Give the sampler a moment to follow the compositor as far as the last `confirm`. */
  async catchUp(): Promise<void> {
    // In slices: a blocking script stops this loop, and that time is not the page's doing.
    for (let n = 0; n < WAITS && !this.#gone && this.#followed < this.#awaited; n++) {
      this.#news.clear();
      await within(WAIT_S, this.#news.wait());
    }
  }

  /** The id of the document's object, which lasts as long as the document. */
  async prepare(): Promise<string> {
    return (this.#document ||= (await this.#evaluate("document")).objectId);
  }

  async stop(): Promise<void> {
    await this.#evaluate(`${this.#sampler}.stop()`);
  }

  /** Fail what is being asked of it: a document in another process may get its context's id. */
  abandon(): void {
    this.#gone = true;
    this.#news.set();
    for (const fail of this.#waiting) fail(new CdpError("the document has gone"));
  }

  #advance(heard: number, followed: number): void {
    this.#heard = Math.max(this.#heard, heard);
    this.#followed = Math.max(this.#followed, followed);
    this.history.confirmed = Math.min(this.#heard, this.#followed);
    this.#news.set();
  }

  async #markup(): Promise<Json> {
    const objectId = await this.prepare();
    return this.#send("DOM.getOuterHTML", { objectId, includeShadowDOM: true });
  }

  /** Hand the sampler those that it did not see being made. */
  async #adoptClosedRoots(): Promise<void> {
    const objectId = await this.prepare();
    const tree = await this.#send("DOM.describeNode", { objectId, depth: -1, pierce: true });
    for (const backendNodeId of closedRoots(tree.node)) {
      const root = await this.#send("DOM.resolveNode", {
        backendNodeId,
        executionContextId: this.context,
      });
      const answer = await this.#send("Runtime.callFunctionOn", {
        objectId: root.object.objectId,
        functionDeclaration: `function () { return ${this.#sampler}.adopt(this); }`,
        returnByValue: true,
      });
      this.#distrustIfRevealed(resultOf(answer).value);
    }
  }

  async #place(portal: string): Promise<void> {
    const { objectId } = await this.#evaluate(`${this.#sampler}.portal(${Number(portal)})`);
    if (objectId) {
      const { node } = await this.#send("DOM.describeNode", { objectId });
      this.history.frames.set(portal, node.frameId ?? null);
      await this.#send("Runtime.releaseObject", { objectId });
    }
  }

  #distrustIfRevealed(answer: Json): void {
    if (answer.revealed) this.history.trustedFrom = answer.at;
  }

  async #evaluate(expression: string, options: Json = {}): Promise<Json> {
    const where = { contextId: this.context, silent: true };
    return resultOf(await this.#send("Runtime.evaluate", { expression, ...where, ...options }));
  }

  #send(method: string, params: Json): Promise<Json> {
    return new Promise((resolve, reject) => {
      if (this.#gone) throw new CdpError("the document has gone");
      this.#waiting.add(reject);
      const answer = this.session.send(method, params).then(resolve, reject);
      void answer.then(() => this.#waiting.delete(reject));
    });
  }
}

function resultOf({ result, exceptionDetails }: Json): Json {
  if (exceptionDetails) throw new CdpError(result.description ?? "the sampler failed");
  return result;
}

/** Those of this document; a frame's document is swept by itself. */
function* closedRoots(document: Json): Generator<number> {
  const nodes = [document];
  for (let node; (node = nodes.pop());) {
    if (node.shadowRootType === "closed") yield node.backendNodeId;
    for (const each of [...(node.children ?? []), ...(node.shadowRoots ?? [])]) nodes.push(each);
  }
}
