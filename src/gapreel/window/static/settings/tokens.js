import { call } from "../daemon.js";
import { fill, h, quoted } from "../dom.js";
import { askingTwice, lifetimePicker, scopeToggle, switchedOn, worker } from "../parts.js";
import { when } from "../words.js";
import { resumer, stoppedBadge } from "./agents.js";

/** @typedef {{name: string, expires_at: string | null, scopes: string[], suspended: string[]}} Token */

/**
 * Its form, and a token just made, outlast each build and go with the view.
 * @returns {import("./settings.js").Section}
 */
export function tokens() {
  const minted = h("div", { class: "minted", role: "status" });
  /** @type {HTMLElement | undefined} */
  let form;
  return {
    title: "Script tokens",
    about: "For a script that should not hold your own token.",
    news: /^grants\./,
    async build() {
      // Taken first, since the list may not know of a token that is made meanwhile.
      const shown = minted.querySelector("input");
      /** @type {Token[]} */
      const items = (await call("token_list")).items;
      if (shown?.isConnected && !items.some(({ name }) => name === shown.name)) fill(minted);
      form ??= mintingForm((await call("grant_list")).scopes, minted);
      return [...items.map(line), minted, form];
    },
  };
}

/** @param {Token} token */
function line({ name, expires_at, scopes, suspended }) {
  const revoke = h("button", { type: "button", "aria-label": `Revoke ${name}` }, "Revoke");
  const terms = `${[...scopes, ...suspended].join(" ") || "No scopes"}${expires_at ? `, until ${when(expires_at)}` : ""}`;
  return h(
    "div",
    { class: "line" },
    h(
      "div",
      {},
      h("b", {}, quoted(name)),
      " ",
      suspended.length > 0 && stoppedBadge(),
      h("p", { class: "muted" }, terms),
    ),
    suspended.length > 0 && resumer(`script:${name}`),
    askingTwice(revoke, "Revoke for good", () => call("token_revoke", { name })),
  );
}

/**
 * @param {ScopeTerms[]} all
 * @param {HTMLElement} minted
 */
function mintingForm(all, minted) {
  const name = h("input", {
    "aria-label": "Token name",
    placeholder: "Name, such as nightly",
    maxlength: 64,
  });
  const usual = ["rec:read", "rec:write"];
  const switches = all.map((terms) => scopeToggle(terms, usual.includes(terms.scope)).element);
  const scopes = h("div", { class: "scopes" }, switches);
  const lifetime = lifetimePicker("How long the token lasts");

  async function mint() {
    const chosen = switchedOn(scopes);
    if (!name.value.trim() || !chosen.length) throw new Error("Give the token a name and a scope.");
    const asked = { name: name.value, scopes: chosen, expires_in_s: lifetime.seconds() };
    const { token, name: given } = await call("token_mint", asked);
    const value = h("input", {
      readonly: true,
      name: given,
      value: token,
      "aria-label": "The new token",
    });
    const copy = worker({}, () => navigator.clipboard.writeText(token), "Copy");
    const advice = "Give this to the script as GAPREEL_CORE_TOKEN. It cannot be shown again.";
    fill(minted, h("p", {}, advice), h("div", { class: "row" }, value, copy));
    name.value = "";
    form.open = false;
    value.focus();
    value.select();
  }

  const make = worker({ class: "primary" }, mint, "Make token");
  name.addEventListener("keydown", ({ key }) => key === "Enter" && make.click());
  const form = h(
    "details",
    {},
    h("summary", {}, "New token"),
    h("div", { class: "row" }, name, lifetime.element, make),
    scopes,
  );
  return h("div", { class: "line" }, form);
}
