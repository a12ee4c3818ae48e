import { call, Refusal } from "../daemon.js";
import { fill, h, quoted } from "../dom.js";
import { askingTwice, worker } from "../parts.js";

/**
 * Its form outlasts each build, so that nothing half typed is lost.
 * @returns {import("./settings.js").Section}
 */
export function secrets() {
  const form = storingForm();
  return {
    title: "Stored secrets",
    about: "An agent can fill one in on its site without asking, and never sees it.",
    news: /^secrets\./,
    build: async () => [...(await call("secret_list")).items.map(line), form],
  };
}

/** @param {{name: string, site: string}} secret */
function line({ name, site }) {
  const forget = h("button", { type: "button", "aria-label": `Delete ${name}` }, "Delete");
  return h(
    "div",
    { class: "line" },
    h("div", {}, h("b", {}, quoted(name)), h("p", { class: "muted" }, quoted(site))),
    askingTwice(forget, "Delete for good", () => call("secret_delete", { name })),
  );
}

function storingForm() {
  const field = (/** @type {string} */ label, /** @type {string} */ placeholder, type = "text") =>
    h("input", { type, size: 10, autocomplete: "off", "aria-label": label, placeholder });
  const fields = [
    field("Secret's name", "SHOP_PASSWORD"),
    field("Secret's site", "shop.example.com"),
    field("Secret's value", "Value", "password"),
  ];

  const question = h("div", { class: "replacing", role: "status" });

  /** @param {Refusal} refusal */
  function ask({ message }) {
    const back = () => {
      fill(question);
      fields[0].focus();
    };
    const keep = h("button", { type: "button", onclick: back }, "Keep the old one");
    const replace = worker({ class: "danger" }, () => store(true), "Replace it");
    fill(question, h("p", {}, `${message} Replacing it destroys the old value.`), replace, keep);
    keep.focus();
  }

  async function store(replace = false) {
    const [name, site, value] = fields.map((each) => each.value);
    if (!/^[\w.-]+$/.test(name.trim()) || !site.trim() || value.length < 4) {
      throw new Error("Give a name with no spaces, a site, and a value of 4 or more characters.");
    }
    try {
      await call("secret_set", { name: name.trim(), site, value, replace });
    } catch (error) {
      if (error instanceof Refusal && error.code === "already_exists") return ask(error);
      throw error;
    }
    fill(question);
    for (const each of fields) each.value = "";
  }

  const save = worker({ class: "primary" }, store, "Store");
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && save.click();
  // The question was about the name as it stood.
  const row = h("div", { class: "row", onkeydown, oninput: () => fill(question) }, fields, save);
  return h(
    "div",
    { class: "line" },
    h("details", {}, h("summary", {}, "New secret"), row, question),
  );
}
