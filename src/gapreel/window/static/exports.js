// The export menu, and the progress of the exports that take a while.

import { call, download } from "./daemon.js";
import { fill, h, icon, iconButton } from "./dom.js";
import { worker } from "./parts.js";

const POLL_MS = 250;
const URL_KEPT_MS = 60_000;

/**
 * @param {Recording} recording
 * @param {() => Promise<Recording>} whole The recording with its steps' inputs and outputs.
 * @param {() => number | null} turn The one that is chosen, if any.
 * @param {AbortSignal} until
 */
export function exportMenu(recording, whole, turn, until) {
  const { recording_id, label, masking } = recording;
  const hasHighlights = recording.profile === "highlights";
  const packed = {
    profile: /** @type {Profile} */ (hasHighlights ? "highlights" : "clips_only"),
    package: true,
  };
  const stem =
    label
      .slice(0, 60)
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? recording_id;
  const opener = h(
    "button",
    { type: "button", popovertarget: "exports" },
    icon("download"),
    "Export",
  );
  const running = h("span", { class: "exporting" });

  /**
   * @param {string | Blob} file
   * @param {string} ending
   */
  function save(file, ending) {
    const href = file instanceof Blob ? URL.createObjectURL(file) : file;
    h("a", { href, download: stem + ending }).click();
    setTimeout(() => URL.revokeObjectURL(href), URL_KEPT_MS);
  }

  /**
   * @param {string} name
   * @param {string} kind
   * @param {() => Promise<unknown>} work
   */
  function choice(name, kind, work) {
    function chosen() {
      menu.hidePopover();
      return work();
    }
    return worker({ class: "quiet" }, chosen, name, h("span", { class: "muted" }, kind));
  }

  const reel = (
    /** @type {string} */ name,
    /** @type {Profile} */ profile,
    /** @type {string} */ ending,
  ) =>
    choice(name, "MP4", async () =>
      save((await call("rec_playback", { recording_id, profile })).url, ending),
    );

  /**
   * @param {string} name
   * @param {{profile?: Profile, purpose?: string, format?: string, package?: boolean, turn?: number}} options
   * @param {string} ending
   */
  const slow = (name, options, ending) =>
    choice(name, ending.slice(-3).toUpperCase(), async () => {
      const cancelling = new AbortController();
      const meter = progressOf(name, () => cancelling.abort());
      running.append(meter.element);
      try {
        const asked = { recording_id, ...options };
        const file = await make(asked, meter.show, cancelling.signal, until);
        if (file) save(file, ending);
      } finally {
        if (meter.element.contains(document.activeElement)) opener.focus();
        meter.element.remove();
      }
    });

  const ofTurn = h("div");
  function offerTurn() {
    const chosen = turn();
    const ending = `-turn-${chosen}-evidence.zip`;
    if (ofTurn.dataset.turn === String(chosen)) return;
    ofTurn.dataset.turn = String(chosen);
    fill(ofTurn, chosen && slow(`Package of turn ${chosen}`, { ...packed, turn: chosen }, ending));
  }

  const menu = h(
    "div",
    { id: "exports", class: "menu", popover: true, onbeforetoggle: offerTurn },
    masking.modes.includes("none") &&
      h("p", {}, "This recording is not masked. Watch it before you share it."),
    masking.modes.length > 0 &&
      (hasHighlights || !!recording.agent) && [
        slow("Highlights", { profile: "highlights" }, "-highlights.mp4"),
        slow("Highlights loop", { profile: "highlights", format: "gif" }, "-highlights.gif"),
      ],
    masking.modes.length > 0 && [
      reel(hasHighlights ? "Reel, all steps" : "Reel, waits cut", "clips_only", ".mp4"),
      reel("Reel, wall time", "padded", "-wall-time.mp4"),
      slow("Demo reel", { profile: "clips_only", purpose: "demo" }, "-demo.mp4"),
      slow("Demo loop", { profile: "clips_only", purpose: "demo", format: "gif" }, "-demo.gif"),
    ],
    slow("Evidence package", packed, "-evidence.zip"),
    ofTurn,
    choice("Timeline", "JSON", async () =>
      save(new Blob([JSON.stringify(await whole(), null, 1)]), ".json"),
    ),
  );
  return [running, opener, menu];
}

/**
 * The export's file, or nothing if it was cancelled. If the view is left, the daemon carries on.
 * @param {{recording_id: string, package?: boolean}} asked
 * @param {(progress: number) => void} show
 * @param {AbortSignal} cancelled
 * @param {AbortSignal} left
 */
async function make(asked, show, cancelled, left) {
  /** @type {Export} */
  let made = await call("rec_export", { ...asked, wait_ms: 0 });
  const { export_id } = made;
  while (made.status === "rendering" && !left.aborted) {
    show(made.progress);
    made = await (cancelled.aborted
      ? call("export_cancel", { export_id })
      : call("export_get", { export_id, wait_ms: POLL_MS }));
  }
  if (made.status === "failed") throw new Error(made.error ?? "The export failed.");
  if (made.status !== "ready") return null;
  show(1);
  const name = made.artifact?.path.split(/[\\/]/).pop();
  const path = asked.package ? `packages/${export_id}` : `files/exports/${export_id}/${name}`;
  return download(asked.recording_id, path, cancelled).catch((error) => {
    if (!cancelled.aborted) throw error;
  });
}

/**
 * @param {string} name
 * @param {() => void} cancel
 */
function progressOf(name, cancel) {
  const bar = h("progress", { max: 1, value: 0, "aria-label": name });
  const share = h("span", { class: "share" }, "0%");
  const stop = iconButton("cross", `Cancel ${name}`, cancel);
  return {
    element: h("span", { class: "row" }, name, bar, share, stop),
    /** @param {number} progress */
    show(progress) {
      bar.value = progress;
      fill(share, `${Math.round(100 * progress)}%`);
    },
  };
}
