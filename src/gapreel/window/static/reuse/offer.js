// What else a recording can become: the menu that offers it, and the frame of each offer.

import { call, Refusal } from "../daemon.js";
import { explain, fill, h, icon, plain, prose, quoted } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { worker } from "../parts.js";

/** @typedef {import("../dom.js").Child} Child */

/** @param {string} id A recording's. */
export function reuseMenu(id) {
  const choice = (/** @type {string[]} */ ...[name, kind, place]) =>
    h(
      "button",
      { type: "button", class: "quiet", onclick: () => location.assign(place) },
      name,
      h("span", { class: "muted" }, kind),
    );
  return [
    h("button", { type: "button", popovertarget: "reuse" }, icon("again"), "Reuse"),
    h(
      "div",
      { id: "reuse", class: "menu", popover: true },
      choice("Regression tape", ".tape", `#/tapes/${id}`),
      choice("Skill", "SKILL.md", `#/skills/from/${id}`),
    ),
  ];
}

/**
 * A view that is built again only while its recording is open. A form holds what the user has
 * typed, so `build` must then give the same parts each time.
 * @param {string} id A recording's.
 * @param {string} title
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 * @param {(recording: Recording) => Promise<Child[]>} build
 */
export function offerView(id, title, named, until, build) {
  named(title);
  const source = h("a", { href: `#/recordings/${id}` }, "The recording");
  const head = h("header", {}, h("div", {}, h("h1", {}, title), h("p", {}, source)));
  const view = h("main", { class: "settings reuse" }, head, h("p", { class: "muted" }, "Looking…"));
  let isBuilt = false;

  async function load() {
    if (isBuilt) return;
    let parts;
    try {
      const recording = await call("rec_get", { recording_id: id, limit: 1, details: false });
      fill(source, quoted(recording.label, 200));
      if (!until.aborted) named(`${title}: ${plain(recording.label, 60)}`);
      parts = await build(recording);
      isBuilt = recording.state !== "recording";
    } catch (error) {
      if (error instanceof Refusal && error.code === "daemon_unreachable") throw error;
      parts = [h("div", { class: "card" }, h("p", { class: "line" }, h("span", {}, why(error))))];
    }
    // Parts that are moved lose the focus.
    if (!parts.every((part) => part instanceof Node && part.parentNode === view))
      fill(view, head, parts);
  }

  keepFresh(load, (news) => news.recording_id === id, until);
  return view;
}

/** @param {unknown} error */
const why = (error) => prose(explain(error));

/**
 * A form's button, and the place below it that says what came of it. A complaint would lie over
 * the very controls that it asks for.
 * @param {string} words On the button.
 * @param {() => Promise<{said: Child[], notices: string[]}>} work
 * @param {string} ifTaken What to do in this form about a name that is taken.
 */
export function submitter(words, work, ifTaken) {
  const done = h("div", { class: "minted", role: "status" });
  const refused = h("div", { class: "minted refused", role: "alert" });

  async function submit() {
    fill(done);
    fill(refused);
    try {
      const { said, notices } = await work();
      const lines = [said, ...notices.map((notice) => prose(plain(notice)))];
      fill(
        done,
        lines.map((line) => h("p", {}, line)),
      ).scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (error instanceof Refusal && error.envelope.existing_path) error.next = ifTaken;
      fill(refused, h("p", {}, why(error))).scrollIntoView({ block: "nearest" });
    }
  }

  return { button: worker({ class: "primary" }, submit, words), answers: [done, refused] };
}
