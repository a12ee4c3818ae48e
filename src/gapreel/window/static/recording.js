// One recording: its review and its player, fed from the daemon, with downloading and deleting.

import { call, picture, Refusal } from "./daemon.js";
import { explain, fill, h, icon, iconButton, plain, prose } from "./dom.js";
import { exportMenu } from "./exports.js";
import { keepFresh } from "./fresh.js";
import { askingTwice, worker } from "./parts.js";
import { heading } from "./player/heading.js";
import { Player } from "./player/player.js";
import { reuseMenu } from "./reuse/offer.js";
import { ReviewFeed } from "./review/feed.js";

const PAGE = 10_000;
const LIVE_MS = 1000;
const LIVE_PICTURE_MS = 400;

/**
 * @param {string} id
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function recordingView(id, named, until) {
  const about = h("div", { class: "about" });
  const actions = h("div", { class: "actions" });
  const view = h("main", { class: "recording" });
  let playing = new AbortController();
  /** @type {Player | null} */
  let player = null;
  const reviews = new ReviewFeed(id, (step) => player?.showStep(step));

  async function load() {
    let recording;
    try {
      recording = await fetchWhole(id);
    } catch (error) {
      const code = error instanceof Refusal && error.code;
      if (code === "daemon_unreachable" || (player && code !== "not_found")) throw error;
      playing.abort();
      named("Not available");
      const home = h("a", { href: "#/" }, "Back to the library");
      const title = h("h1", {}, "This recording cannot be shown");
      fill(view, h("div", { class: "blank" }, title, h("p", {}, prose(explain(error))), home));
      return;
    }
    recording.review = await reviews.follow(recording);
    if (until.aborted || playing.signal.aborted) return;
    named(plain(recording.label, 60));
    fill(about, heading(recording));
    if (recording.state !== player?.recording.state)
      fill(
        actions,
        actionsFor(recording, () => reviews.turn, until),
      );
    if (player && player.recording.profile !== recording.profile) {
      // An open recording has had its agent's first call, and so has highlights.
      playing.abort();
      [playing, player] = [new AbortController(), null];
    }
    if (player) {
      player.update(recording);
    } else {
      player = new Player(
        recording,
        sourceFor(recording, until),
        AbortSignal.any([until, playing.signal]),
      );
      fill(view, h("header", {}, about, actions), reviews.panel.element, player.element);
      player.revealChosen();
    }
    return recording.state === "recording" ? LIVE_MS : undefined;
  }

  keepFresh(load, (news) => news.recording_id === id && !news.type.startsWith("export."), until);
  return view;
}

/**
 * @param {string} recording_id
 * @param {boolean} details Whether each step has its input and output.
 * @returns {Promise<Recording>}
 */
async function fetchWhole(recording_id, details = false) {
  /** @type {Moment[][]} */
  const pages = [];
  for (let offset = 0; ; ) {
    const page = await call("rec_get", { recording_id, offset, limit: PAGE, details });
    pages.push(page.events);
    offset = page.next_offset;
    if (!offset) return { ...page, events: pages.flat() };
  }
}

/**
 * @param {Recording} recording
 * @param {AbortSignal} until
 * @returns {PlayerSource}
 */
function sourceFor({ recording_id, profile }, until) {
  /** @type {string[]} */
  const held = [];
  const release = (/** @type {number} */ kept) => {
    for (const url of held.splice(0, held.length - kept)) URL.revokeObjectURL(url);
  };
  until.addEventListener("abort", () => release(0));
  return {
    profiles:
      profile === "highlights" ? [profile, "clips_only", "padded"] : ["clips_only", "padded"],
    reel: (profile) => call("rec_playback", { recording_id, profile }),
    details: async (offset) =>
      (await call("rec_get", { recording_id, offset, limit: 1 })).events[0],
    async frames(action_id) {
      await call("rec_frames", { recording_id, action_id });
      const side = (/** @type {string} */ name) =>
        picture(recording_id, `files/frames/${action_id}.${name}.jpg`, until);
      const urls = await Promise.all(["before", "after"].map(side));
      release(20);
      held.push(...urls);
      return urls;
    },
    async watch(image, watching) {
      while (!watching.aborted) {
        const url =
          !document.hidden && (await picture(recording_id, "live", watching).catch(() => ""));
        if (url) {
          URL.revokeObjectURL(image.src);
          image.src = url;
        }
        await new Promise((go) => setTimeout(go, LIVE_PICTURE_MS));
      }
      URL.revokeObjectURL(image.src);
    },
  };
}

/**
 * @param {Recording} recording
 * @param {() => number | null} turn The one that is chosen, if any.
 * @param {AbortSignal} until
 */
function actionsFor(recording, turn, until) {
  const { recording_id } = recording;
  if (recording.state === "recording") {
    return [
      worker({}, () => call("rec_stop", { recording_id }), icon("stop"), "End this recording"),
    ];
  }
  async function remove() {
    await call("rec_delete", { recording_id });
    location.hash = "#/";
  }
  return [
    askingTwice(
      iconButton("trash", "Delete", () => {}),
      "Delete for good",
      remove,
    ),
    ...reuseMenu(recording_id),
    ...exportMenu(recording, () => fetchWhole(recording_id, true), turn, until),
  ];
}
