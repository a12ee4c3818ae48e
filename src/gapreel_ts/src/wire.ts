/** Finding the daemon, proving that it is ours, and exchanging JSON with it. */

import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

import type { ClientOptions } from "./arguments.js";
import { Connection } from "./connection.js";
import { GapreelError, messageOf, unwrap, warn } from "./errors.js";
import { expandUser, Home } from "./home.js";
import { mayAutostart, startDaemon } from "./launch.js";

const DEFAULT_SESSION = "cli";
const MAX_BODY_BYTES = 1 << 20;
const GREETING_TIMEOUT_S = 5;
const CALL_TIMEOUT_S = 120;
const SESSION_VARIABLES = [
  "GAPREEL_SESSION",
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_THREAD_ID",
  "MUSE_SESSION_ID",
];
const VERSION: string = readJson(new URL("../package.json", import.meta.url)).version;
const warned = new Set<string>();

/** JSON in which half of a surrogate pair, which the daemon would refuse, has become `?`. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each) => (typeof each === "string" ? wellFormed(each) : each));
}

/**
 * The way to one data folder's daemon, for one session.
 *
 * Each call has a connection of its own, on which the daemon proves itself before the token
 * is sent: a port that a dead daemon left behind may belong to anybody.
 */
export class Wire {
  readonly #home: Home;
  readonly #session: string;
  readonly #givenSession: string;

  constructor({ home, session }: ClientOptions) {
    const named = SESSION_VARIABLES.map((variable) => process.env[variable]).find(Boolean);
    this.#home = new Home(home);
    this.#session = session || named || DEFAULT_SESSION;
    this.#givenSession = session || process.env.GAPREEL_SESSION || "";
  }

  /** The `data` of an operation's answer. */
  async call<T>(name: string, args: object = {}): Promise<T> {
    const body = toJson(args);
    if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
      throw new GapreelError("too_large", "A request may hold at most 1 MiB.", "Send less.");
    }
    const patienceS = CALL_TIMEOUT_S + ("wait_ms" in args ? Number(args.wait_ms) / 1000 : 0);
    const connection = await this.connect();
    try {
      const headers = { ...this.headers(), "Content-Type": "application/json" };
      return unwrap(await connection.exchange(`/tools/${name}`, { headers, body, patienceS }));
    } catch (error) {
      if (error instanceof GapreelError) throw error;
      throw new GapreelError(
        "daemon_unreachable",
        `The daemon did not finish answering ${name}: ${messageOf(error)}.`,
        "Run `gapreel daemon start`, check whether the call took effect, and see " +
          `${this.#home.log}.`,
      );
    } finally {
      connection.close();
    }
  }

  /** An open connection on which the daemon has proved itself. A missing daemon is started. */
  async connect(): Promise<Connection> {
    try {
      return await this.#greet();
    } catch (error) {
      // A daemon that is there but silent would only be waited for a second time.
      const silent = ((error as Error).cause as Error | undefined)?.name === "AbortError";
      if (silent || !(await mayAutostart(this.#home))) throw error;
    }
    await startDaemon(this.#home);
    return this.#greet();
  }

  headers(): Record<string, string> {
    return {
      Authorization: `Bearer ${quote(this.#readToken())}`,
      "Gapreel-Session": quote(this.#session),
      "Gapreel-Given-Session": quote(this.#givenSession),
      "Gapreel-Context": quote(toJson(ownContext())),
    };
  }

  fellSilent(): GapreelError {
    const next = `See ${this.#home.log}.`;
    return new GapreelError("daemon_unreachable", "The daemon stopped answering.", next);
  }

  async #greet(): Promise<Connection> {
    const { port, key, version } = this.#readAddress();
    const connection = new Connection(port);
    const nonce = randomBytes(16).toString("hex");
    let answer = "";
    try {
      const limits = { patienceS: GREETING_TIMEOUT_S, mostBytes: 4096 };
      answer = await connection.exchange(`/hello?nonce=${nonce}`, limits);
    } catch (cause) {
      connection.close();
      throw Object.assign(this.#unreachable(`No daemon answers on port ${port}`), { cause });
    }
    if (!proves(answer, key, nonce, port)) {
      connection.close();
      throw this.#unreachable(`The program on port ${port} is not the daemon`);
    }
    const notice =
      version === VERSION
        ? unwrap<{ outdated?: string }>(answer).outdated
        : `The daemon is version ${version} and @gapreel/sdk is ${VERSION}. Install both from ` +
          "one release, and when nothing is recording, run `gapreel daemon stop`.";
    if (notice && !warned.has(notice)) {
      warned.add(notice);
      warn(notice);
    }
    return connection;
  }

  #readAddress(): { port: number; key: string; version: string } {
    try {
      const { port, key, version, folder } = readJson(this.#home.address);
      // A copy of a data folder has the address of the original's daemon.
      const isOwn = folder === undefined || folder === this.#home.identity();
      if (isOwn && Number.isInteger(port) && typeof key === "string") return { port, key, version };
    } catch {
      // A missing file and a damaged one mean the same.
    }
    throw this.#unreachable("No daemon is running");
  }

  #unreachable(what: string): GapreelError {
    const message = `${what} for ${this.#home.path}.`;
    return new GapreelError("daemon_unreachable", message, "Run `gapreel daemon start`.");
  }

  #readToken(): string {
    const path = expandUser(process.env.GAPREEL_CORE_TOKEN_PATH || this.#home.token);
    try {
      return (process.env.GAPREEL_CORE_TOKEN || readFileSync(path, "utf8")).trim();
    } catch (error) {
      throw new GapreelError(
        "unauthorized",
        `The token in ${path} cannot be read: ${messageOf(error)}.`,
        "Correct GAPREEL_CORE_TOKEN_PATH, or restart the daemon to get a new token.",
      );
    }
  }
}

/** Only the author of `daemon.json` can answer. The port defeats a relay to the daemon. */
function proves(answer: string, key: string, nonce: string, port: number): boolean {
  const expected = createHmac("sha256", key).update(`${nonce}:${port}`).digest("hex");
  try {
    const { proof } = unwrap<{ proof: string }>(answer);
    return typeof proof === "string" && timingSafeEqual(Buffer.from(proof), Buffer.from(expected));
  } catch {
    return false;
  }
}

/** What belongs to the caller and not to the daemon, which outlives the shell that began it. */
function ownContext(): object {
  const { env } = process;
  const cwd = workingFolder();
  return {
    cwd,
    display: env.DISPLAY || null,
    xauthority: resolve(cwd ?? "/", env.XAUTHORITY || expandUser("~/.Xauthority")),
    wayland: Boolean(env.WAYLAND_DISPLAY) || env.XDG_SESSION_TYPE === "wayland",
    bus:
      env.DBUS_SESSION_BUS_ADDRESS ||
      (env.XDG_RUNTIME_DIR ? `unix:path=${encodeURIComponent(env.XDG_RUNTIME_DIR)}/bus` : null),
  };
}

function workingFolder(): string | null {
  try {
    return process.cwd();
  } catch {
    return null;
  }
}

function readJson(path: string | URL) {
  return JSON.parse(readFileSync(path, "utf8"));
}

function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "?");
}

function quote(text: string): string {
  return encodeURIComponent(wellFormed(text));
}
