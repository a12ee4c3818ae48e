// The settings view. A section is one file, and one entry here.

import { Refusal } from "../daemon.js";
import { explain, h } from "../dom.js";
import { keepFresh } from "../fresh.js";
import { refill, section } from "../parts.js";
import { agents } from "./agents.js";
import { clients } from "./clients.js";
import { decisions } from "./decisions.js";
import { denials } from "./denials.js";
import { general } from "./general.js";
import { pairing } from "./pairing.js";
import { reports } from "./reports.js";
import { secrets } from "./secrets.js";
import { tokens } from "./tokens.js";

/**
 * @typedef {object} Section
 * @property {string} title
 * @property {string} about
 * @property {RegExp} [news] The announcements after which it is built again.
 * @property {(again: () => void) => Promise<import("../dom.js").Child[]>} build
 *   What has a `data-key` keeps its focus, and stays open, from one build to the next.
 */

/**
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export function settingsView(named, until) {
  named("Settings");
  const sections = [
    clients,
    agents,
    denials,
    tokens(),
    secrets(),
    pairing(),
    reports,
    general,
    decisions,
  ];
  const built = sections.map((each) => place(each, until));
  return h("main", { class: "settings" }, h("header", {}, h("h1", {}, "Settings")), built);
}

/**
 * @param {Section} section
 * @param {AbortSignal} until
 */
function place({ title, about, news, build }, until) {
  const waiting = h("p", { class: "line muted" }, "Looking…");
  const body = h("div", { class: "card", tabindex: -1 }, waiting);

  async function load() {
    const children = await build(() => again()).catch((error) => {
      if (error instanceof Refusal && error.code === "daemon_unreachable") throw error;
      return [h("p", { class: "line" }, explain(error))];
    });
    refill(body, children);
  }

  const again = keepFresh(load, ({ type }) => news?.test(type), until);
  return section(title, about, body);
}
