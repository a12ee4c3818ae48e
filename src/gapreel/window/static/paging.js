// A long list, a page at a time. The address holds the page and the filters.

import { addressed, h } from "./dom.js";

export const PAGE = 50;

export const offset = () => Math.max(0, Number.parseInt(addressed().get("offset") ?? "", 10) || 0);

/**
 * @param {string} path
 * @param {{name: string, value: string}[]} filters
 * @param {number} from
 */
export function readdress(path, filters, from) {
  const chosen = filters.map(({ name, value }) => [name, value.trim()]);
  const search = new URLSearchParams(chosen.filter(([, value]) => value));
  if (from > 0) search.set("offset", String(from));
  history.replaceState(null, "", search.size ? `#${path}?${search}` : `#${path}`);
}

/**
 * The buttons that turn the page.
 * @param {[string, string]} names
 * @param {(from: number) => void} go
 */
export function pager(names, go) {
  const buttons = [-PAGE, PAGE].map((by, n) =>
    h("button", { type: "button", hidden: true, onclick: () => go(offset() + by) }, names[n]),
  );
  const [back, on] = buttons;
  return {
    buttons,
    /** Gives the page's place in words. @param {number} from @param {number} total */
    show(from, total) {
      back.disabled = !from;
      on.disabled = from + PAGE >= total;
      back.hidden = on.hidden = total <= PAGE;
      const numbers = [from + 1, Math.min(from + PAGE, total), total];
      const [first, last, all] = numbers.map((each) => each.toLocaleString("en"));
      return `${first}–${last} of ${all}`;
    },
  };
}

/**
 * A filter's choices, with the address's chosen. They are left alone if they are the same, since
 * replacing them would close the menu.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 * @param {(value: string) => string} name The empty value stands for any.
 */
export function offerChoices(select, values, name) {
  const chosen = addressed().get(select.name) ?? "";
  const all = [...new Set(["", ...values, chosen])];
  if (JSON.stringify(all) !== JSON.stringify(choicesOf(select)))
    select.replaceChildren(...all.map((value) => h("option", { value }, name(value))));
  select.value = chosen;
}

/** @param {HTMLSelectElement} select */
export const choicesOf = (select) => [...select.options].map((option) => option.value);
