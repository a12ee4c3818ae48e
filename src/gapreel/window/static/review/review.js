// The review: the verdict, then what was asked, changed and checked, and what the agent says.
// Like the player it knows no daemon, so that a package can carry it.

import { fill, h, icon, plain, prose, spans } from "../dom.js";
import { batched, clamped } from "../excerpt.js";
import { badge, verdictLook } from "../verdicts.js";
import { count } from "../words.js";
import { changeList, totals } from "./changes.js";
import { checkList } from "./checks.js";

/** @typedef {import("../dom.js").Child} Child */

const FIRST_FLAGS = 3;
const FIRST_TURNS = 2;

/** @type {Record<string, import("../verdicts.js").Look>} The graver comes first. */
const DISPUTES = {
  claim_contradicted: { word: "Contradicted by the checks", tone: "bad", sign: "cross" },
  claim_unsupported: { word: "No check supports this", tone: "doubtful", sign: "warning" },
};

export class ReviewPanel {
  #verdict = h("section", { "aria-label": "Verdict" });
  #finding = h("div", { class: "finding" });
  #asked = h("section", { class: "asked", "aria-label": "Asked" });
  #changed = h("section", { class: "changed", "aria-label": "Changed" });
  #checked = h("section", { class: "checked", "aria-label": "Checked" });
  #says = h("section", { "aria-label": "The agent says" });
  #usage = h("p", { class: "facts usage" });
  #parts = h("div", { class: "parts" }, this.#asked, this.#changed, this.#checked, this.#says);
  element = h("div", { class: "review", hidden: true }, this.#verdict, this.#parts);
  /** @type {Map<HTMLElement, string>} */
  #drawnFrom = new Map();
  /** @type {Map<string, boolean>} */
  #openFiles = new Map();

  /**
   * @param {(id: string) => void} showStep
   * @param {(turn: number | null) => void} [chooseTurn] Null is the whole recording.
   */
  constructor(showStep, chooseTurn) {
    this.showStep = showStep;
    this.chooseTurn = chooseTurn;
    const onchange = () => chooseTurn?.(Number(this.chooser.value) || null);
    /** @type {HTMLSelectElement} */
    this.chooser = h("select", { "aria-label": "Turn", hidden: true, onchange });
    fill(this.#verdict, this.#finding, this.chooser);
    this.#parts.append(this.#usage);
  }

  /**
   * @param {Review} review
   * @param {boolean} isOpen Whether the recording goes on.
   * @param {Turn[]} turns All of the recording's, even if the review is of one.
   */
  show(review, isOpen, turns = review.turns) {
    const { verdict, reason, flags, asked, answer, changes, checks, turn, usage } = review;
    const isUnderWay = isOpen && (!turn || turn === turns.at(-1)?.turn);
    const look = verdictLook(verdict, changes.files.length, isUnderWay);
    this.#headline(look, reason, flags, review.faults);
    this.#parts.hidden = isBare(review);
    this.chooser.hidden = !this.chooseTurn || turns.length < 2;
    this.#draw(this.chooser, turnNames(turns), (names) =>
      names.map(([value, name]) => h("option", { value }, name)),
    );
    this.chooser.value = String(turn ?? "");

    const listed = !turn && turns.length > 1 ? turns : [];
    this.#draw(this.#asked, [asked, turn, listed.map((x) => ({ ...x, end_ms: 0 })), isOpen], () => [
      title("Asked", turn ? `turn ${turn}` : listed.length > 0 && count(listed.length, "turn")),
      listed.length ? prompts(listed, isOpen) : prompt(asked),
    ]);
    this.#draw(this.#changed, changes, () => [
      title("Changed", totals(changes)),
      changeList(changes, this.#openFiles),
    ]);
    this.#draw(this.#checked, [checks, verdict], () => [
      title("Checked", checks.length > 1 && count(checks.length, "run")),
      checkList(checks, verdict, this.showStep),
    ]);
    const dispute = Object.entries(DISPUTES).find(([kind]) => flags.some((x) => x.kind === kind));
    const claim = verdict === "passed" ? "its own claim" : "its own claim, unconfirmed";
    this.#says.hidden = !answer;
    this.#says.className = `says ${dispute ? `disputed ${dispute[1].tone}` : ""}`;
    this.#draw(this.#says, [answer, dispute, claim], () => [
      title("The agent says", dispute ? badge(dispute[1]) : claim),
      h("blockquote", {}, clamped(answer ?? "")),
    ]);
    this.#usage.hidden = !usage;
    fill(this.#usage, usage && spans(spent(usage)));
  }

  /** @param {string} why There is no review to show. */
  lack(why) {
    this.#headline(verdictLook(null, 0), why, []);
    this.#parts.hidden = true;
  }

  /**
   * @param {import("../verdicts.js").Look} look
   * @param {string} reason
   * @param {Flag[]} flags
   * @param {Flag[]} faults
   */
  #headline(look, reason, flags, faults = []) {
    const link = (/** @type {string | null | undefined} */ id) => {
      const looks = { type: "button", class: "link" };
      return id && h("button", { ...looks, onclick: () => this.showStep(id) }, "See the step");
    };
    const told = (/** @type {Flag} */ { message, action_id }) =>
      h("p", {}, prose(plain(message, 600)), " ", link(action_id));
    const flagged = (/** @type {Flag} */ flag) => h("li", {}, icon("flag"), told(flag));
    const injected = (/** @type {Flag} */ fault) => h("li", {}, h("b", {}, "Fault"), told(fault));
    // The reason may be a flag's own words, which are not said twice.
    const cited = flags.find((flag) => reason.includes(flag.message.replace(/\.$/, "")));
    const others = flags.filter((flag) => flag !== cited);
    this.element.hidden = false;
    this.#verdict.className = `verdict ${look.tone}`;
    this.#draw(this.#finding, [look, reason, flags, faults], () => [
      h("h2", {}, h("span", { class: "seal" }, icon(look.sign)), look.word),
      h("p", { class: "reason" }, prose(plain(reason, 600)), " ", link(cited?.action_id)),
      batched(h("ul", { class: "flags", "aria-label": "Flags" }), others, FIRST_FLAGS, flagged),
      batched(h("ul", { class: "faults", "aria-label": "Faults" }), faults, FIRST_FLAGS, injected),
    ]);
  }

  /**
   * A live review comes again and again, and a part that is the same keeps what was opened in it.
   * @template T
   * @param {HTMLElement} part
   * @param {T} facts All that its contents depend on.
   * @param {(facts: T) => (Child | Child[])[]} contents
   */
  #draw(part, facts, contents) {
    const key = JSON.stringify(facts);
    if (this.#drawnFrom.get(part) === key) return;
    this.#drawnFrom.set(part, key);
    fill(part, ...contents(facts));
  }
}

/** Whether the verdict is all that there is to say, as for a film of a screen. @param {Review} review */
export const isBare = ({ asked, answer, changes, checks }) =>
  !asked && !answer && !changes.files.length && !changes.notices?.length && !checks.length;

/**
 * @param {string} name
 * @param {Child | Child[]} aside
 */
const title = (name, aside) => h("header", {}, h("h2", {}, name), h("span", {}, aside));

/** @param {string | null | undefined} asked */
const prompt = (asked) =>
  asked ? clamped(asked) : h("p", { class: "muted" }, "The prompt was not recorded.");

/**
 * @param {Turn[]} turns
 * @param {boolean} isOpen
 */
function prompts(turns, isOpen) {
  /** @param {Turn} each */
  function build(each) {
    const look = verdictLook(each.verdict, each.changed_files, isOpen && each === turns.at(-1));
    return h(
      "li",
      {},
      h("p", { class: "muted" }, `Turn ${each.turn} `, badge(look)),
      prompt(each.asked),
    );
  }
  return batched(h("ul", { class: "turns" }), turns, FIRST_TURNS, build);
}

/** @param {Turn[]} turns */
const turnNames = (turns) => [
  ["", `All ${count(turns.length, "turn")}`],
  ...turns.map(({ turn, verdict, asked }) => [
    String(turn),
    `Turn ${turn}, ${verdict}${asked ? `: ${plain(asked, 50)}` : ""}`,
  ]),
];

/** @param {NonNullable<Review["usage"]>} usage */
const spent = ({ input_tokens, output_tokens, cost_usd }) => [
  `${count(input_tokens, "token")} in`,
  `${output_tokens.toLocaleString("en")} out`,
  typeof cost_usd === "number" && `$${cost_usd.toFixed(cost_usd && cost_usd < 0.01 ? 4 : 2)}`,
];
