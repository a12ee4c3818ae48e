import { call } from "../daemon.js";
import { h, plain } from "../dom.js";
import { complain, toggle, worker } from "../parts.js";

/** @typedef {{name: string, value: unknown, overridden_by: string | null}} Setting */

const SWITCHES = {
  autostart: [
    "Start on demand",
    "A run, an agent or a script starts the daemon when it needs one.",
  ],
  "consent.open_window": ["Open for requests", "This window opens when an agent needs an answer."],
  "clip.history": ["Clipboard history", "Remember copied text, for agents that hold clip:read."],
};

/** @type {import("./settings.js").Section} */
export const general = {
  title: "General",
  about: "The other settings are under gapreel config.",
  async build(again) {
    /** @type {Setting[]} */
    const settings = (await call("setting_list")).items;
    const lines = Object.entries(SWITCHES).map(([name, [title, about]]) => {
      const setting = settings.find((each) => each.name === name);
      const overrider = setting?.overridden_by;
      const { input, element } = toggle(
        { checked: setting?.value === true, disabled: !!overrider, "data-key": name },
        h("b", {}, title),
        h("span", { class: "muted" }, overrider ? `${overrider} decides this.` : about),
      );
      input.addEventListener("change", () => {
        call("setting_set", { name, value: String(input.checked) })
          .catch(complain)
          .finally(again);
      });
      return h("div", { class: "line" }, element);
    });
    const lasts = h("p", { class: "muted" }, "A browser stays signed in for 30 days.");
    const signOut = worker({}, () => call("window_sign_out"), "Sign out everywhere");
    return [
      ...lines,
      collector(settings, again),
      h("div", { class: "line" }, h("div", {}, h("b", {}, "Windows"), lasts), signOut),
    ];
  },
};

/**
 * @param {Setting[]} settings
 * @param {() => void} again
 */
function collector(settings, again) {
  const name = "otlp.endpoint";
  const setting = settings.find((each) => each.name === name);
  const overrider = setting?.overridden_by;
  const address = h("input", {
    "aria-label": "Trace collector",
    placeholder: "None",
    value: setting?.value,
    disabled: !!overrider,
    "data-key": name,
  });
  const save = worker(
    { "aria-label": "Save the collector", disabled: !!overrider, "data-key": `${name} save` },
    () => call("setting_set", { name, value: address.value.trim() }).then(again),
    "Save",
  );
  address.addEventListener("keydown", ({ key }) => key === "Enter" && save.click());
  const about = setting?.value
    ? `Traces go to ${plain(String(setting.value), 200)}.`
    : "The OTLP/HTTP address that traces go to.";
  const words = h("p", { class: "muted" }, overrider ? `${overrider} decides this.` : about);
  return h(
    "div",
    { class: "line" },
    h("div", {}, h("b", {}, "Trace collector"), words, h("div", { class: "row" }, address, save)),
  );
}
