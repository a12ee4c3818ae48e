// The window's frame: the bar that is always in view, and the view that the address names.

import { approvalsPanel } from "./approvals.js";
import { call, connect, link, listen, signIn } from "./daemon.js";
import { fill, h, icon, quoted } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { libraryView } from "./library.js";
import { complaints, guardDoubleClicks, worker } from "./parts.js";
import { recordingView } from "./recording.js";
import { distillView } from "./reuse/distill.js";
import { skillsView } from "./reuse/skills.js";
import { tapeView } from "./reuse/tape.js";
import { tapesView } from "./reuse/tapes.js";
import { settingsView } from "./settings/settings.js";
import { count } from "./words.js";

const VIEWS = new Map([
  ["/tapes", tapesView],
  ["/skills", skillsView],
  ["/settings", settingsView],
]);
/** Their paths go on with a recording's id. */
const VIEWS_OF_ONE = new Map([
  ["/recordings", recordingView],
  ["/tapes", tapeView],
  ["/skills/from", distillView],
]);

const stage = h("div", { class: "view" });
const banner = h("div", { class: "banner", role: "status" });
const halt = h("div", { class: "banner halt", role: "status" });
const indicator = h("a", { class: "indicator" });
const places = Object.entries({
  Library: "/",
  Tapes: "/tapes",
  Skills: "/skills",
  Settings: "/settings",
}).map(([name, path]) => h("a", { href: `#${path}` }, name));
const title = { view: "Gapreel", waiting: 0 };
let current = { path: "", over: new AbortController() };

/** @param {Partial<typeof title>} change */
function entitle(change) {
  const { view, waiting } = Object.assign(title, change);
  document.title = `${waiting ? `(${waiting}) ` : ""}${view}`;
}

async function route() {
  const [path, query] = (location.hash.slice(1) || "/").split("?");
  const code = new URLSearchParams(query).get("code");
  if (code) {
    history.replaceState(null, "", `#${path}`);
    await signIn(code);
  }
  await connect();
  show();
}

function show() {
  if (link.state === "connecting" || link.state === "offline") return;
  const [wanted] = (location.hash.slice(1) || "/").split("?");
  const path = link.state === "online" ? wanted : "signed-out";
  if (path === current.path && link.state === "online") return;
  const isFirst = !current.path;
  current.over.abort();
  current = { path, over: new AbortController() };
  const until = current.over.signal;
  const named = (/** @type {string} */ name) => entitle({ view: `${name} · Gapreel` });
  const [, kind, recordingId] = path.match(/^(.+)\/(\w+)$/) ?? [];
  const viewOfOne = VIEWS_OF_ONE.get(kind);
  let view;
  if (path === "signed-out") view = signedOutView(named);
  else if (viewOfOne) view = viewOfOne(recordingId, named, until);
  else view = (VIEWS.get(path) ?? libraryView)(named, until);
  const here = places.findLast(({ hash }) => path.startsWith(hash.slice(1))) ?? places[0];
  for (const place of places) place.ariaCurrent = place === here ? "page" : null;
  fill(stage, view);
  view.tabIndex = -1;
  if (!isFirst) view.focus();
}

/** @param {(name: string) => void} named */
function signedOutView(named) {
  named("Signed out");
  return h(
    "main",
    { class: "blank" },
    h("h1", {}, "This window is not signed in"),
    link.trouble && h("p", {}, link.trouble),
    h("p", {}, "To sign in, run this in a terminal:"),
    h("pre", {}, "gapreel open"),
  );
}

/** @param {string} words */
function announce(words) {
  fill(banner, words && h("p", {}, words));
}

async function stopAll() {
  const { recording_ids } = await call("control_stop");
  const ended = recording_ids.length ? `${count(recording_ids.length, "recording")} ended. ` : "";
  const own = (await call("gapreel_status")).capture.recording_ids.length;
  const rest = own ? " What you started yourself goes on until you end it." : "";
  announce(`Stopped. ${ended}Agents and scripts can do nothing until you allow it.${rest}`);
  setTimeout(() => link.state === "online" && announce(""), 8000);
}

async function showState() {
  const { capture, stopped } = await call("gapreel_status");
  const open = capture.recording_ids;
  const isHalted = stopped.length > 0 && !open.length;
  const recordings = open.length === 1 ? `#/recordings/${open[0]}` : "#/?outcome=recording";
  indicator.href = isHalted ? "#/settings" : recordings;
  indicator.classList.toggle("on", open.length > 0);
  indicator.classList.toggle("halted", isHalted);
  const many = open.length > 1 ? ` (${open.length})` : "";
  fill(indicator, open.length ? `Recording${many}` : isHalted ? "Stopped" : "Idle");
  showStopped(stopped);
}

/** @param {string[]} names */
function showStopped(names) {
  if (halt.dataset.names === names.join()) return;
  halt.dataset.names = names.join();
  const others = names.length > 3 ? ` and ${count(names.length - 3, "other")}` : "";
  const who = h("b", {}, quoted(names.slice(0, 3).join(", "), 200), others);
  const resume = worker({}, resumeAll, names.length > 1 ? "Resume all" : "Resume");
  const words = h("span", {}, "Control is stopped for ", who, ".");
  fill(halt, names.length > 0 && h("p", {}, words, resume));
}

async function resumeAll() {
  await call("control_resume");
  announce("");
}

const stop = worker({ class: "stop" }, stopAll, icon("stop"), "Stop all control");
const owners = h("div", { class: "owners", hidden: true }, indicator, stop);
document.body.append(
  h(
    "header",
    { class: "bar" },
    h("span", { class: "brand" }, h("img", { src: "/window/icon.svg", alt: "" }), "Gapreel"),
    h("nav", {}, places),
    owners,
  ),
  halt,
  banner,
  approvalsPanel((waiting) => entitle({ waiting })),
  stage,
  complaints,
);
listen(({ type }) => {
  if (!type.startsWith("link.")) return;
  const offline = link.state === "offline";
  announce(offline ? "The daemon is not running. This page goes on as soon as it is back." : "");
  if (link.state === "online") fill(complaints);
  owners.hidden = link.state === "signed-out";
  if (link.state !== "online") showStopped([]);
  if (offline) fill(indicator, "Offline").classList.remove("on", "halted");
  show();
});
keepFresh(showState, ({ type }) => /^(recording|grants|control)\./.test(type));
guardDoubleClicks();
addEventListener("hashchange", route);
route();
