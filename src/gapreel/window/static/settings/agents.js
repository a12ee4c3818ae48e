import { call } from "../daemon.js";
import { h, icon, quoted } from "../dom.js";
import { askingTwice, complain, scopeToggle, worker } from "../parts.js";
import { count, when } from "../words.js";

/**
 * @typedef {Record<"agent" | "kind" | "since", string>
 *   & Record<"scopes" | "suspended", {scope: string, expires_at: string | null}[]>
 *   & Record<"sites_expire_at" | "switched_off", Record<string, string>>
 *   & {sites: string[]}} Grant
 */

/** @type {import("./settings.js").Section} */
export const agents = {
  title: "Agents",
  about: "What each agent may do. Revoking one also ends its recordings.",
  news: /^grants\./,
  async build(again) {
    /** @type {{items: Grant[], scopes: ScopeTerms[]}} */
    const { items, scopes } = await call("grant_list");
    const lines = items
      .filter(({ kind }) => kind === "agent")
      .map((each) => line(each, scopes, again));
    const nobody = "No agent has been allowed yet. You are asked when one first calls.";
    return lines.length ? lines : [h("p", { class: "line muted" }, nobody)];
  },
};

/**
 * @param {Grant} grant
 * @param {ScopeTerms[]} all
 * @param {() => void} again
 */
function line(grant, all, again) {
  const { agent, since, sites, suspended, switched_off } = grant;
  const scopes = [...grant.scopes, ...suspended];
  const ends = scopes.map(({ expires_at }) => (expires_at ? Date.parse(expires_at) : Infinity));
  const lastEnd = scopes.length ? Math.max(...ends) : Infinity;

  /** A scope that is switched on keeps its own limit, or else ends with the rest. */
  function switchOn(/** @type {string} */ scope) {
    const left_s = Math.max(1, Math.floor((lastEnd - Date.now()) / 1000));
    const expires_in_s = switched_off[scope] || left_s === Infinity ? undefined : left_s;
    return call("grant_add", { agent, scopes: [scope], expires_in_s });
  }

  const switches = all.map((terms) => {
    const held = scopes.find(({ scope }) => scope === terms.scope);
    const until = held ? held.expires_at : switched_off[terms.scope];
    const end = until && h("span", { class: "badge" }, `until ${when(until)}`);
    const halted = held && suspended.includes(held) && stoppedBadge();
    const { input, element } = scopeToggle(terms, !!held, halted, end);
    input.dataset.key = `${agent} ${terms.scope}`;
    input.addEventListener("change", () => {
      const change = input.checked
        ? switchOn(terms.scope)
        : call("grant_revoke", { agent, scopes: [terms.scope] });
      change.catch(complain).finally(again);
    });
    return element;
  });
  const visits = sites.map((site) =>
    worker(
      { "aria-label": `Revoke ${site}`, title: "Revoke" },
      () => call("grant_revoke", { agent, sites: [site] }),
      quoted(site, 60),
      grant.sites_expire_at[site] && ` until ${when(grant.sites_expire_at[site])}`,
      icon("cross"),
    ),
  );
  const risky = all.filter(
    (terms) => terms.dangerous && scopes.some((x) => x.scope === terms.scope),
  );
  const revoke = h("button", { type: "button", "aria-label": `Revoke ${agent}` }, "Revoke");
  return h(
    "div",
    { class: "line top" },
    h(
      "details",
      { "data-key": agent },
      h(
        "summary",
        { "data-key": `${agent} summary` },
        h("b", {}, quoted(agent)),
        h("span", { class: "muted" }, `${count(scopes.length, "scope")} since ${when(since)}`),
        risky.length > 0 && h("span", { class: "badge doubtful" }, `${risky.length} dangerous`),
        suspended.length > 0 && stoppedBadge(),
      ),
      sites.length > 0 && h("div", { class: "row sites" }, "May visit", visits),
      h("div", { class: "scopes" }, switches),
    ),
    suspended.length > 0 && resumer(agent),
    askingTwice(revoke, "Revoke all", () => call("grant_revoke", { agent })),
  );
}

export const stoppedBadge = () => h("span", { class: "badge bad" }, "Stopped");

/** @param {string} agent */
export const resumer = (agent) =>
  worker({ "aria-label": `Resume ${agent}` }, () => call("control_resume", { agent }), "Resume");
