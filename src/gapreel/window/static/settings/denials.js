import { call } from "../daemon.js";
import { h, quoted } from "../dom.js";
import { settling, worker } from "../parts.js";
import { when } from "../words.js";

/** @type {import("./settings.js").Section} */
export const denials = {
  title: "Denied requests",
  about: "An agent cannot repeat these for a while. Lift a denial to let it ask again now.",
  news: /^approval\.(denied|lifted)/,
  async build() {
    /** @type {Approval[]} */
    const denied = (await call("approval_list")).denied;
    return denied.length ? denied.map(line) : [h("p", { class: "line muted" }, "None.")];
  },
};

/** @param {Approval} request */
function line({ approval_id, agent, cause, cooldown_s = 0 }) {
  const looks = { "aria-label": `Lift the denial of ${agent}`, "data-key": approval_id };
  const lift = settling(worker(looks, () => call("approval_lift", { approval_id }), "Lift"));
  const until = when(new Date(Date.now() + cooldown_s * 1000).toISOString());
  return h(
    "div",
    { class: "line" },
    h(
      "div",
      {},
      h("b", {}, quoted(agent)),
      h("span", { class: "muted" }, ` until ${until}`),
      h("p", { class: "muted" }, quoted(cause, 300)),
    ),
    lift,
  );
}
