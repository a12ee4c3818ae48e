// A recording's skill: its draft, to read and edit, and installing it.

import { call, Refusal } from "../daemon.js";
import { explain, fill, h, icon, plain, prose, quoted } from "../dom.js";
import { askingTwice, section, toggle } from "../parts.js";
import { count } from "../words.js";
import { offerView, submitter } from "./offer.js";

/** @typedef {{file: string, line: number, what: string}} Finding */

/**
 * @param {string} id
 * @param {(name: string) => void} named
 * @param {AbortSignal} until
 */
export const distillView = (id, named, until) =>
  offerView(id, "New skill", named, until, async ({ state }) => {
    if (state === "recording") throw new Error("It is still recording. Its skill follows its end.");
    const draft = await call("skill_distill", { recording_id: id, draft: true });
    const dropped = draft.dropped ? ` ${count(draft.dropped, "step")} left out.` : "";
    const about = `Your agents will follow it in every project, so read it first.${dropped}`;
    return [section("SKILL.md", about, form(id, draft))];
  });

/**
 * @param {string} recording_id
 * @param {{text: string, findings: Finding[], notices: string[]}} draft
 */
function form(recording_id, draft) {
  const text = h("textarea", { "aria-label": "SKILL.md", spellcheck: "false" }, draft.text);
  const untouched = text.value;
  const storedAs = `gapreel.skill.${recording_id}`;
  const discard = () => h("button", { type: "button" }, "Discard my edits");
  const discarding = h("div", { class: "line" });
  text.value = localStorage.getItem(storedAs) ?? untouched;
  text.addEventListener("input", keepEdits);
  keepEdits();
  const findings = h("div", { class: "findings", role: "status" });
  const replace = toggle({}, "Replace a skill of the same name");

  /** In the browser, so that they outlast the view, a reload and the tab. */
  function keepEdits() {
    const isEdited = text.value !== untouched;
    if (isEdited) localStorage.setItem(storedAs, text.value);
    else localStorage.removeItem(storedAs);
    discarding.hidden = !isEdited;
    fill(discarding, askingTwice(discard(), "Discard for good", restoreDraft));
  }

  async function restoreDraft() {
    text.value = untouched;
    keepEdits();
    text.focus();
  }

  /** @param {Finding} finding */
  function findingLine({ file, line, what }) {
    function onclick() {
      const lines = text.value.split("\n");
      const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
      text.setSelectionRange(start, start);
      text.focus();
      text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    }
    return h(
      "div",
      { class: "line" },
      h("p", { class: "row" }, icon("warning"), quoted(`${file}, line ${line}: ${what}`, 300)),
      file === "SKILL.md" &&
        h("button", { type: "button", "aria-label": `Show line ${line}`, onclick }, "Show"),
    );
  }

  async function install() {
    fill(findings);
    const sent = text.value;
    const edited = sent === untouched ? undefined : sent;
    try {
      const asked = { recording_id, text: edited, overwrite: replace.input.checked };
      const { name, path, notices } = await call("skill_distill", asked);
      if (text.value === sent) localStorage.removeItem(storedAs);
      // The skill is installed, whatever becomes of its links.
      await call("setup_change", { part: "link", skill: name }).catch((error) =>
        notices.push(explain(error)),
      );
      const all = h("a", { href: "#/skills" }, "See its readiness");
      return { said: ["Installed as ", h("code", {}, quoted(path)), ". ", all], notices };
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "skill_blocked")) throw error;
      fill(findings, /** @type {Finding[]} */ (error.envelope.findings).map(findingLine));
      throw new Error("The skill was not installed. Mend the lines that are listed.");
    }
  }

  const ifTaken = "Change the name at the top of the text, or turn on Replace.";
  const { button, answers } = submitter("Install", install, ifTaken);
  fill(findings, draft.findings.map(findingLine));
  return [
    ...draft.notices.map((notice) =>
      h("div", { class: "line" }, h("b", {}, prose(plain(notice, 600)))),
    ),
    text,
    discarding,
    findings,
    h("div", { class: "line" }, replace.element, button),
    ...answers,
  ];
}
