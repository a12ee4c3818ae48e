/// <reference lib="esnext.disposable" preserve="true" />

import { inspect, stripVTControlCharacters } from "node:util";

import type { ClientOptions, Issue, Profile, Severity } from "../arguments.js";
import { checkedSeverity, checkedText, refusal } from "../arguments.js";
import { GapreelError, warn } from "../errors.js";
import type { Export, Reported, Stopped } from "../results.js";
import { Wire } from "../wire.js";
import { Camera } from "./camera.js";
import type { PlaywrightPage, PlaywrightSession } from "./playwright.js";
import { playwrightCdpSession, unfilmable } from "./playwright.js";
import { CdpError, type CdpSession, type Json } from "./sessions.js";
import { wallClock, within } from "./tasks.js";
import { Uplink } from "./uplink.js";

const DEFAULT_SIZE = [1280, 720];
const START_TIMEOUT_S = 30;
const OPTIONS = ["label", "project", "profile", "secure", "followTabs", "session", "home"];

export interface RecorderOptions extends ClientOptions {
  label?: string | undefined;
  project?: string | undefined;
  profile?: Profile | undefined;
  /** CSS selectors of further elements to black out. */
  secure?: string | readonly string[] | undefined;
  /** False films only the page and what it opens, not other new tabs of its context. */
  followTabs?: boolean | undefined;
}

/**
 * Films a Chromium page, its popups and its new tabs. Get one from `start` or `startPlaywright`.
 *
 * If its session has an open recording, as inside `gapreel run`, it joins that one.
 */
export class BrowserRecorder {
  readonly #wire: Wire;
  readonly #uplink: Uplink;
  readonly #camera: Camera;
  #owned: PlaywrightSession | undefined;
  #started = { recording_id: "", joined: false };
  #steps = 0;
  #stopping: Promise<Stopped> | undefined;

  private constructor(session: CdpSession, options: RecorderOptions) {
    const selectors = [options.secure ?? []].flat();
    this.#wire = new Wire(options);
    this.#uplink = new Uplink(this.#wire);
    this.#camera = new Camera(session, this.#uplink, selectors, options.followTabs ?? true);
  }

  /** Attach through a page's session, which nothing else should use. */
  static async start(
    session: CdpSession | PromiseLike<CdpSession>,
    options: RecorderOptions = {},
  ): Promise<BrowserRecorder> {
    const ready = await session;
    if (typeof ready?.send !== "function") {
      throw refusal("start() takes a DevTools session; for a page there is startPlaywright().");
    }
    return new BrowserRecorder(ready, checkedOptions(options)).#start(options);
  }

  /** Attach to a live Playwright page. */
  static async startPlaywright(
    page: PlaywrightPage,
    options: RecorderOptions = {},
  ): Promise<BrowserRecorder> {
    checkedOptions(options);
    const session = await playwrightCdpSession(page);
    const recorder = new BrowserRecorder(session, options);
    recorder.#owned = session;
    return recorder.#start(options);
  }

  get recordingId(): string {
    return this.#started.recording_id;
  }

  /** Whether the recording was open already, and so goes on after `stop`. */
  get joined(): boolean {
    return this.#started.joined;
  }

  /** Run `action` as a labelled step, and give its result. If it throws, the step failed. */
  async step<T>(label: string, action: () => T | PromiseLike<T>): Promise<T> {
    const key = this.#steps++;
    this.#say("begin", { key, label: checkedText("label", label) });
    try {
      const result = await action();
      this.#say("end", { key, status: "ok" });
      return result;
    } catch (error) {
      this.#say("end", { key, status: "failed", error: described(error) });
      throw error;
    }
  }

  /** Note this moment, which the reel keeps. */
  async mark(note: string, severity: Severity = "info"): Promise<void> {
    this.#say("mark", { note: checkedText("note", note), severity: checkedSeverity(severity) });
  }

  /** Film the page as it ended, and stop. A joined recording goes on. Safe to repeat. */
  stop(): Promise<Stopped> {
    return (this.#stopping ??= this.#stop());
  }

  /** Stop if need be, and wait for the reel. `maxSeconds` limits highlights. */
  async export(profile?: Profile, maxSeconds?: number): Promise<Export> {
    type Progress = Export & { error?: string | null };
    // What was filmed before a daemon died can still be exported.
    await this.#stopOrTell();
    const asked = { recording_id: this.recordingId, profile, max_seconds: maxSeconds };
    let reel = await this.#wire.call<Progress>("rec_export", asked);
    while (reel.status === "rendering") {
      reel = await this.#wire.call("export_get", { export_id: reel.export_id, wait_ms: 30_000 });
    }
    if (reel.status !== "ready") {
      const reason = reel.error || `The export was ${reel.status}.`;
      throw new GapreelError("export_failed", reason, "Call export() again.", "safe");
    }
    return reel;
  }

  /** The plain `reportIssue`, about this recording unless the issue names another. */
  async reportIssue(issue: Issue): Promise<Reported> {
    const recording_id = issue?.recording_id ?? this.recordingId;
    return this.#wire.call("report_issue", { ...issue, recording_id });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const failure = await this.#stopOrTell();
    if (failure) warn(`${this.recordingId} did not stop cleanly: ${failure.message}`);
  }

  async #start({ label, project, profile }: RecorderOptions): Promise<this> {
    try {
      await this.#wire.call("rec_status");
      if (!(await within(START_TIMEOUT_S, this.#camera.start()))) {
        throw new CdpError("it does not answer");
      }
      this.#started = await this.#uplink.open({
        label,
        project,
        profile: profile ?? undefined,
        size: this.#camera.screencast.size ?? DEFAULT_SIZE,
        pictured: this.#uplink.hasFrame,
      });
      return this;
    } catch (error) {
      await this.#letGo();
      throw error instanceof CdpError ? unfilmable(error) : error;
    }
  }

  #say(type: string, fields: Json): void {
    if (this.#stopping) return;
    this.#camera.screencast.hurry();
    this.#camera.frameQueue.put({ type, at: wallClock(), ...fields });
  }

  async #stop(): Promise<Stopped> {
    try {
      await this.#camera.stop();
      return await this.#uplink.finish();
    } finally {
      await this.#letGo();
    }
  }

  async #stopOrTell(): Promise<GapreelError | undefined> {
    try {
      await this.stop();
      return undefined;
    } catch (error) {
      if (error instanceof GapreelError) return error;
      throw error;
    }
  }

  async #letGo(): Promise<void> {
    await this.#camera.release();
    this.#uplink.close();
    // Whatever stops this, the page has gone or is too busy to be waited for.
    await within(1, Promise.allSettled([this.#owned?.detach()]));
  }
}

/** A misspelt `secure`, or a locator in it, must not pass for nothing to black out. */
function checkedOptions(options: RecorderOptions): RecorderOptions {
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw refusal(`There is no option \`${unknown}\`, only ${OPTIONS.join(", ")}.`);
  if ([options.secure ?? []].flat().some((selector) => typeof selector !== "string")) {
    throw refusal("`secure` takes CSS selectors, as strings.");
  }
  return options;
}

function described(error: unknown): string {
  const text = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
  // The colours of an assertion's diff would split a secret, and so hide it from the scrubber.
  // Playwright's call log quotes what was to be typed, even if it never was.
  return stripVTControlCharacters(text).split("\nCall log:", 1)[0]!.slice(0, 100_000);
}
