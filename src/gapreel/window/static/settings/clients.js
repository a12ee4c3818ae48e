import { call } from "../daemon.js";
import { h, plain, prose } from "../dom.js";
import { worker } from "../parts.js";

/** @typedef {{part: string, client: string | null, label: string, state: string, detail: string | null}} Part */

/** Each state's name and tone, and whether the part can then be installed, and removed. */
const STATES = /** @type {Record<string, [string, string, boolean, boolean]>} */ ({
  connected: ["Connected", "good", false, true],
  current: ["Installed", "good", false, true],
  plugin: ["From the plugin", "good", false, false],
  stale: ["Out of date", "doubtful", true, true],
  untrusted: ["Not yet trusted", "doubtful", false, true],
  missing: ["Not set up", "", true, false],
  not_installed: ["Client not found", "", false, false],
  foreign: ["Not Gapreel's", "doubtful", false, false],
  failed: ["Failed", "bad", true, false],
});
/** Each part's name, what it is for, and what adding and removing it are called. */
const PARTS = /** @type {Record<string, string[]>} */ ({
  connect: ["tools", "Lets it record and export, over MCP.", "Connect", "Disconnect"],
  hooks: ["hooks", "Make each of its tool calls a step, in every project.", "Install", "Remove"],
  skill: ["Skill", "Teaches agents when and how to record.", "Install", "Remove"],
  launcher: [
    "Launcher",
    "A path to Gapreel that outlasts upgrades. Install it first.",
    "Install",
    "Remove",
  ],
});

/** @type {import("./settings.js").Section} */
export const clients = {
  title: "Set-up",
  about: "Gapreel adds its own entries to your clients' settings, and touches no others.",
  async build(again) {
    /** @type {Part[]} */
    const items = (await call("setup_status")).items;
    return items.map((item) => line(item, again));
  },
};

/**
 * @param {Part} item
 * @param {() => void} again
 */
function line({ part, client, label, state, detail }, again) {
  const [word, tone, addable, removable] = STATES[state] ?? [state, "", false, false];
  const [thing, purpose, add, remove] = PARTS[part];
  const name = client ? `${label} ${thing}` : thing;
  const button = (/** @type {string} */ verb, /** @type {boolean} */ removing) =>
    worker(
      { "aria-label": `${verb} ${name}`, "data-key": name, class: removing ? "quiet" : "" },
      () => call("setup_change", { part, client, remove: removing }).finally(again),
      verb,
    );
  return h(
    "div",
    { class: "line part" },
    h(
      "div",
      {},
      h("b", {}, name),
      h("p", { class: "muted" }, prose(plain(detail ?? purpose, 600))),
    ),
    h("span", { class: `badge ${tone}` }, word),
    h(
      "span",
      { class: "row" },
      addable && button(state === "stale" ? "Update" : add, false),
      removable && button(remove, true),
    ),
  );
}
