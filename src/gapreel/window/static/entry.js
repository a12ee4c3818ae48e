// One recording's line in the library.

import { call, picture } from "./daemon.js";
import { fill, h, icon, iconButton, plain, prose, quoted } from "./dom.js";
import { askingTwice } from "./parts.js";
import { badge, verdictLook } from "./verdicts.js";
import { count, length, provenance, stateBadge } from "./words.js";

export class Entry {
  #poster = h("span", { class: "poster" }, icon("list"));
  #image = h("img", { alt: "" });
  #facts = h("p", { class: "facts" });
  #finding = h("p", { class: "finding" });
  #times = h("dl", { class: "times" });
  #gone = new AbortController();
  /** @type {Summary | null} */
  #item = null;
  #inView = false;
  #posterState = "";
  #watcher = new IntersectionObserver((changes) => {
    this.#inView = changes[changes.length - 1].isIntersecting;
    this.#loadPoster();
  });

  /**
   * @param {string} id
   * @param {AbortSignal} until
   */
  constructor(id, until) {
    this.id = id;
    this.link = h("a", { href: `#/recordings/${id}` });
    this.bin = iconButton("trash", "Delete", () => {});
    const remove = () => call("rec_delete", { recording_id: id });
    this.element = h(
      "li",
      { class: "entry" },
      this.#poster,
      h("div", { class: "about" }, this.link, this.#finding, this.#facts),
      this.#times,
      askingTwice(this.bin, "Delete for good", remove),
    );
    this.#watcher.observe(this.element);
    until.addEventListener("abort", () => this.remove(), { signal: this.#gone.signal });
  }

  /** @param {Summary} item */
  show(item) {
    if (JSON.stringify(item) !== JSON.stringify(this.#item)) {
      const time = (
        /** @type {string} */ name,
        /** @type {number | null | undefined} */ ms,
        sign = "",
      ) => h("div", {}, h("dt", {}, name), h("dd", {}, ms || ms === 0 ? sign + length(ms) : "–"));
      const tally = `${count(item.actions, "action")}${item.failures ? `, ${count(item.failures, "failure")}` : ""}`;
      if (item.label !== this.#item?.label) fill(this.link, quoted(item.label, 200));
      const { verdict, reason, changed_files = 0, state } = item;
      const changed = changed_files > 0 && h("span", {}, `${count(changed_files, "file")} changed`);
      const look = verdictLook(verdict, changed_files, state === "recording");
      const why = plain(reason ?? "", 600);
      fill(this.#facts, provenance(item), changed, h("span", {}, tally));
      fill(this.#finding, badge(look), stateBadge(item), prose(why));
      fill(
        this.#times,
        time("Wall", item.duration_ms),
        time("Reel", item.reel_ms, item.reel_ms_is_limit ? "≤ " : ""),
      );
      this.bin.ariaLabel = `Delete ${plain(item.label, 60)}`;
      this.bin.disabled = item.state === "recording";
      this.#item = item;
    }
    this.#loadPoster();
  }

  remove() {
    this.#gone.abort();
    this.#watcher.disconnect();
    this.element.remove();
    URL.revokeObjectURL(this.#image.src);
  }

  async #loadPoster() {
    const item = this.#item;
    const isLive = item?.state === "recording";
    if (!item || !this.#inView || !(isLive ? item.target !== "none" : item.reel_ms)) return;
    if (this.#posterState === item.state && !isLive) return;
    this.#posterState = item.state;
    try {
      const url = await picture(this.id, "thumbnail", this.#gone.signal);
      URL.revokeObjectURL(this.#image.src);
      this.#image.src = url;
      fill(this.#poster, this.#image);
    } catch {
      // The line is of use without its picture, and the next look tries again.
      this.#posterState = "";
    }
  }
}
