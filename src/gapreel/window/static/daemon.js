// The way to the daemon: signing in, calls, and announcements, across the daemon's restarts.

const STORED_AS = "gapreel.bearer";
const ID = { from: 4, to: 20 };
const GREETING_MS = 10_000;
const RETRY_MS = { least: 250, most: 3000 };

/** @typedef {"connecting" | "online" | "offline" | "signed-out"} State */

export class Refusal extends Error {
  /** @param {{code: string, message: string, next: string} & Record<string, unknown>} envelope */
  constructor(envelope) {
    super(envelope.message);
    this.code = envelope.code;
    this.next = envelope.next;
    this.envelope = envelope;
  }
}

const unreachable = () =>
  new Refusal({ code: "daemon_unreachable", message: "The daemon does not answer.", next: "" });

/** @type {Set<(news: News) => void>} */
const listeners = new Set();
/** Only set while the daemon that proved itself is still connected. */
let bearer = "";
let retryMs = RETRY_MS.least;
let retry = 0;
let busy = false;

export const link = {
  state: /** @type {State} */ ("connecting"),
  /** Why the last sign-in failed, if it did. */
  trouble: "",
};

/**
 * @param {(news: News) => void} listener
 * @param {AbortSignal} [until]
 */
export function listen(listener, until) {
  listeners.add(listener);
  until?.addEventListener("abort", () => listeners.delete(listener));
}

/**
 * @param {string} name
 * @param {object} given
 * @returns {Promise<any>}
 */
export async function call(name, given = {}) {
  const answer = await asOwner(`/tools/${name}`, { method: "POST", body: JSON.stringify(given) });
  return (await answer.json()).data;
}

/**
 * A picture as a URL of this page's own, which its caller revokes.
 * @param {string} recordingId
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function picture(recordingId, path, signal) {
  const answer = await asOwner(`/library/recordings/${recordingId}/${path}`, { signal });
  // With its type fixed, not even a tab of its own would run it.
  return URL.createObjectURL(new Blob([await answer.blob()], { type: "image/jpeg" }));
}

/**
 * A file to be saved. Its type is fixed, so that its URL runs nothing.
 * @param {string} recordingId
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function download(recordingId, path, signal) {
  const answer = await asOwner(`/library/recordings/${recordingId}/${path}`, { signal });
  return new Blob([await answer.blob()], { type: "application/octet-stream" });
}

/** @param {string} code */
export async function signIn(code) {
  try {
    const answer = await request("/sign-in", { method: "POST", body: code });
    localStorage.setItem(STORED_AS, (await answer.json()).data.token);
    link.trouble = "";
  } catch (error) {
    link.trouble = /** @type {Error} */ (error).message;
  }
}

export async function connect() {
  if (busy) return;
  busy = true;
  clearTimeout(retry);
  const token = localStorage.getItem(STORED_AS);
  if (!token) return lost("signed-out");
  try {
    await requireProof(token);
  } catch (error) {
    return lost(
      error instanceof Refusal && error.code === "unauthorized" ? "signed-out" : "offline",
    );
  }
  const socket = new WebSocket(`ws://${location.host}/events`, ["bearer", token]);
  socket.addEventListener("message", ({ data }) => tell(JSON.parse(data)));
  socket.addEventListener("close", () => {
    if (!bearer) return lost("offline");
    // Being signed out closes it too, and only asking tells the two apart.
    bearer = "";
    busy = false;
    connect();
  });
  socket.addEventListener("open", () => {
    bearer = token;
    retryMs = RETRY_MS.least;
    become("online");
  });
}

addEventListener("storage", connect);
document.addEventListener("visibilitychange", connect);

/**
 * The port that a dead daemon left may be anybody's by now.
 * @param {string} token
 */
async function requireProof(token) {
  const bytes = (/** @type {string} */ text) => new TextEncoder().encode(text);
  const hex = (/** @type {ArrayBuffer} */ data) =>
    [...new Uint8Array(data)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const nonce = crypto.randomUUID();
  const greeting = await request(`/hello?window=${token.slice(ID.from, ID.to)}&nonce=${nonce}`, {
    signal: AbortSignal.timeout(GREETING_MS),
  });
  const secret = bytes(hex(await crypto.subtle.digest("SHA-256", bytes(token))));
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", secret, hmac, false, ["sign"]);
  const proof = await crypto.subtle.sign(hmac, key, bytes(`${nonce}:${location.port || 80}`));
  if ((await greeting.json()).data.proof !== hex(proof)) throw unreachable();
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function asOwner(path, options) {
  if (!bearer) throw unreachable();
  // A session of its own, so that it is never taken for the one that is making a recording.
  const headers = { Authorization: `Bearer ${bearer}`, "Gapreel-Session": "window" };
  return request(path, { ...options, headers });
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const answer = await fetch(path, { ...options, cache: "no-store" }).catch(() => null);
  if (answer?.ok) return answer;
  const envelope = await answer?.json().catch(() => null);
  throw envelope?.code ? new Refusal(envelope) : unreachable();
}

/** @param {State} state */
function lost(state) {
  bearer = "";
  busy = false;
  if (state === "offline") retry = setTimeout(connect, retryMs);
  retryMs = Math.min(2 * retryMs, RETRY_MS.most);
  become(state);
}

/** @param {State} state */
function become(state) {
  if (state === link.state && state === "offline") return;
  link.state = state;
  tell({ type: `link.${state}` });
}

/** @param {News} news */
function tell(news) {
  for (const listener of [...listeners]) listener(news);
}
