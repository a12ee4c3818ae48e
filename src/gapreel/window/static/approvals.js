// Agents' requests, shown at once above whatever view is open.

import { call, listen } from "./daemon.js";
import { fill, h, isTyping, plain, quoted } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { lifetimePicker, SETTLING_MS, scopeToggle, switchedOn, worker } from "./parts.js";
import { clock, count, when } from "./words.js";

/** @type {Record<string, string>} */
const ASKS = {
  access: "asks to use Gapreel",
  once: "asks you to confirm",
  resume: "was stopped, and asks to go on",
  site: "asks to visit a site",
};

/** @param {(waiting: number) => void} counted */
export function approvalsPanel(counted) {
  const panel = h("aside", { class: "approvals", "aria-label": "Requests", "data-own-keys": true });
  const more = h("p", { class: "more" });
  let shown = { id: "", over: new AbortController() };
  /** @type {Element | null} */
  let focusedBefore = null;

  /** @param {Approval[]} waiting */
  function show(waiting) {
    const [first] = waiting;
    counted(waiting.length);
    panel.hidden = !first;
    more.hidden = waiting.length < 2;
    fill(more, `${waiting.length - 1} more waiting`);
    // A request whose words have changed is as new to its reader.
    const id = first ? `${first.approval_id} ${first.cause}` : "";
    if (id === shown.id) return;
    const hadFocus = panel.contains(document.activeElement);
    if (!shown.id) focusedBefore = document.activeElement;
    shown.over.abort();
    shown = { id, over: new AbortController() };
    const next = first && card(first, shown.over.signal);
    fill(panel, next, more);
    if (next && document.fullscreenElement) document.exitFullscreen();
    if (next && !isTyping(document.activeElement)) next.focus();
    else if (hadFocus && focusedBefore instanceof HTMLElement) focusedBefore.focus();
  }

  show([]);
  listen(({ type }) => type.startsWith("link.") && type !== "link.online" && show([]));
  keepFresh(
    async () => show((await call("approval_list")).items),
    ({ type }) => type.startsWith("approval."),
  );
  return panel;
}

/**
 * @param {Approval} request
 * @param {AbortSignal} over
 */
function card(request, over) {
  const { approval_id, kind } = request;
  const resumes = kind === "resume";
  // One act, or a grant as it was, has nothing to switch.
  const fixed = resumes || !request.scopes.length;
  const needed = (/** @type {ScopeTerms} */ terms) => terms.scope === request.needs;
  const rank = (/** @type {ScopeTerms} */ terms) => (needed(terms) ? 0 : 1 + +terms.dangerous);
  const switches = (fixed ? [] : request.scopes)
    .toSorted((one, other) => rank(one) - rank(other))
    .map((terms) => {
      const tag = needed(terms) && h("span", { class: "badge note" }, "Needed now");
      return scopeToggle(terms, !terms.dangerous, tag).element;
    });
  const scopes = h("div", { class: "scopes", onchange: () => arm() }, switches);
  const lifetime = lifetimePicker("How long", request.until);
  const term = () =>
    request.until && lifetime.isEndless()
      ? { until_revoked: true }
      : { expires_in_s: lifetime.seconds() };
  const terms = () => (fixed ? {} : { scopes: switchedOn(scopes), ...term() });
  const allow = worker(
    { class: "primary" },
    () => call("approval_decide", { approval_id, allow: true, ...terms() }),
    resumes ? "Resume" : fixed ? "Allow once" : "Allow",
  );
  const until = request.until ? ` until ${when(request.until)}` : "";
  const always = worker(
    { hidden: !request.site, title: `Do not ask again about ${request.site}${until}` },
    () => call("approval_decide", { approval_id, allow: true, always: true }),
    "Always allow this site",
  );
  const deny = worker({}, () => call("approval_decide", { approval_id, allow: false }), "Deny");
  const left = h("span", { class: "left", role: "timer" });
  const endsAt = Date.now() + request.expires_in_s * 1000;
  const tally = h("span", { class: "tally" });
  const body = h(
    "div",
    {
      class: "body",
      onscroll: () => arm(),
      tabindex: 0,
      role: "group",
      "aria-label": "The request",
    },
    facts(request),
    fixed ? particulars(request) : scopes,
  );
  let inViewSince = performance.now();

  function arm() {
    const settled = performance.now() - inViewSince >= SETTLING_MS;
    const on = switchedOn(scopes).length;
    allow.ariaDisabled = always.ariaDisabled = String(!settled || !(fixed || on));
    deny.ariaDisabled = String(!settled);
    const edge = body.getBoundingClientRect().bottom;
    const below = switches.filter((each) => each.getBoundingClientRect().top + 20 > edge).length;
    const chosen = on
      ? `${on} of ${count(switches.length, "scope")} on`
      : "Switch on what you allow";
    write(tally, below && edge ? `${chosen} · ${below} more below ↓` : chosen);
    write(left, `${clock(endsAt - Date.now())} left`);
  }

  function cameIntoView() {
    inViewSince = performance.now();
    arm();
  }

  arm();
  const ticking = setInterval(arm, 200);
  over.addEventListener("abort", () => clearInterval(ticking));
  document.addEventListener("visibilitychange", cameIntoView, { signal: over });
  const asks = ASKS[kind] ?? "asks for more";
  return h(
    "section",
    { role: "alertdialog", tabindex: -1, "aria-labelledby": "asker", "aria-describedby": "cause" },
    h("header", {}, h("h2", { id: "asker" }, h("b", {}, quoted(request.agent)), ` ${asks}`), left),
    body,
    !fixed && tally,
    h("footer", {}, !fixed && lifetime.element, deny, always, allow),
  );
}

/** @param {Approval} request */
function facts({ scopes, operation, cause, purpose, project, site, stopped }) {
  const words = quoted(cause.replace(`${operation}: `, ""), 1000);
  const called = ["To call ", h("code", {}, operation)];
  const why = purpose
    ? [h("b", {}, words), h("p", { class: "muted" }, called)]
    : [...called, h("p", { class: "muted" }, words)];
  const doubt =
    !!stopped?.length &&
    h(
      "p",
      { class: "doubt" },
      `You have stopped ${plain(stopped.join(", "), 200)}. This may be one of them, under a new name.`,
    );
  return h(
    "dl",
    {},
    site && [h("dt", {}, "Site"), h("dd", {}, h("b", {}, quoted(site)))],
    h("dt", {}, !scopes.length ? "What" : purpose ? "Wants to" : "Why"),
    h("dd", { id: "cause" }, scopes.length ? why : words),
    project && [h("dt", {}, "Project"), h("dd", {}, quoted(project, 80))],
    h("dt", {}, "Name"),
    h("dd", {}, "Its own choice, which Gapreel cannot check", doubt),
  );
}

/** What a yes would allow, where there is nothing to choose. @param {Approval} request */
function particulars({ kind, scopes, texts, operation, arguments: exact }) {
  if (kind === "resume") {
    const lines = scopes.map(({ scope, allows, dangerous }) => {
      const risk = dangerous && h("span", { class: "badge doubtful" }, "Dangerous");
      return h("li", {}, h("code", {}, scope), " ", risk, h("p", { class: "muted" }, allows));
    });
    const lead = "It gets back what it held, with the same sites and time limits:";
    return [h("h3", {}, lead), h("ul", {}, lines)];
  }
  if (texts?.length) {
    return texts.flatMap(({ title, text }) => [h("h3", {}, quoted(title)), h("pre", {}, text)]);
  }
  return !!exact && h("pre", {}, plain(`${operation} ${JSON.stringify(exact, null, 2)}`));
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function write(element, text) {
  if (element.textContent !== text) fill(element, text);
}
