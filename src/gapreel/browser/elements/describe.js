// An element as a person would name it, and a selector for it. It never reads a field's value.
(faceOf) => (element) => {
  const PRIVATE = "[data-private]";
  const FIELDS = "input, textarea, select";
  const LONGEST = 200;
  const INPUT_ROLES = {
    button: "button", submit: "button", reset: "button", image: "button", file: "button",
    checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
  };
  const ROLES = {
    button: "button", textarea: "textbox", option: "option", img: "img", li: "listitem",
    td: "cell", tr: "row", dialog: "dialog", nav: "navigation", main: "main", table: "table",
  };
  const NAMED_BY_CONTENT = /^(button|link|heading|option|cell|row|tab|menuitem.*|treeitem|checkbox|radio|switch)$/;
  const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
  // An id that may be made anew on each load. Any other attribute is a better name.
  const GENERATED = /\d{3}|[-_:]\d|^ember\d|[:«]r\w+[:»]|_r_\w+_|\d[a-z]+\d/i;

  const root = element.getRootNode();
  const tag = element.localName;
  const attribute = (name) => element.getAttribute(name) || null;
  // Long text is dropped, since a cut could leave half of a secret.
  const tidy = (text) => {
    const words = (text ?? "").replace(/\s+/g, " ").trim();
    return words && words.length <= LONGEST ? words : null;
  };

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const isPrivate = (node) => !!node && (node.matches(PRIVATE) || isPrivate(parentOf(node)));

  function textOf(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || node.isContentEditable) return "";
    if (node.matches(`${FIELDS}, script, style, [aria-hidden=true]`) || isPrivate(node)) return "";
    const { display } = getComputedStyle(node);
    if (display === "none") return "";
    const assigned = node.assignedNodes?.() ?? [];
    const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
    const own = node !== element && (node.getAttribute("aria-label") ?? node.getAttribute("alt"));
    const text = own || children.map(textOf).join("");
    return /^(inline|contents)$/.test(display) && node.localName !== "br" ? text : ` ${text} `;
  }

  function roleOf() {
    if (attribute("role")) return attribute("role").trim().split(/\s+/)[0];
    if (tag === "input") return INPUT_ROLES[element.type] ?? (element.list ? "combobox" : "textbox");
    if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
    if (tag === "a") return element.hasAttribute("href") ? "link" : null;
    return /^h[1-6]$/.test(tag) ? "heading" : (ROLES[tag] ?? null);
  }

  const withInner = (tree) => [
    tree,
    ...[...tree.querySelectorAll("*")].filter((each) => each.shadowRoot).flatMap((host) => withInner(host.shadowRoot)),
  ];

  // Each tree has a part of its own, since CSS does not lead into a shadow root. Playwright's
  // does, so a part must match nothing in the roots below, nor among the host's own children.
  function cssOf(target) {
    const tree = target.getRootNode();
    const searched = [tree, tree.host].filter(Boolean).flatMap(withInner);
    const isOnly = (css) => searched.reduce((sum, each) => sum + each.querySelectorAll(css).length, 0) === 1;
    const steps = [];
    for (let at = target; at; at = at.parentElement) {
      const kind = CSS.escape(at.localName);
      const by = (name) => {
        const value = at.getAttribute(name);
        return value && value.length <= LONGEST && `${kind}[${name}=${JSON.stringify(value)}]`;
      };
      const id = at.getAttribute("id");
      const [byId, others] = [id && `#${CSS.escape(id)}`, ["name", "aria-label", "href"].map(by)];
      const forms = [...TEST_IDS.map(by), ...(GENERATED.test(id) ? [...others, byId] : [byId, ...others]), kind];
      const only = forms.find((form) => form && !form.includes("\\n") && isOnly([form, ...steps].join(" > ")));
      const twins = [...at.parentNode.children].filter((each) => each.localName === at.localName);
      steps.unshift(only ?? (twins.length > 1 ? `${kind}:nth-of-type(${twins.indexOf(at) + 1})` : kind));
      if (only || isOnly(steps.join(" > "))) break;
    }
    return (tree.host ? `${cssOf(tree.host)} >> ` : "") + steps.join(" > ");
  }

  const role = roleOf();
  const labelledBy = (attribute("aria-labelledby") ?? "").split(/\s+/).map((id) => root.getElementById?.(id));
  const joined = (nodes) => tidy(nodes.filter(Boolean).map(textOf).join(" "));
  const label = joined(labelledBy) ?? tidy(attribute("aria-label")) ?? joined([...(element.labels ?? [])]);
  const isButton = tag === "input" && /^(button|submit|reset)$/.test(element.type);
  const isSmall = element.getElementsByTagName("*").length < 50;
  const text = tidy(isButton ? attribute("value") : isSmall ? textOf(element) : "");
  const content = NAMED_BY_CONTENT.test(role ?? "") ? text : null;
  const isField = element.matches(FIELDS) || element.isContentEditable;
  const control = isField ? null : element.closest("label")?.control;
  const { x, y, width, height } = (faceOf(element) ?? element).getBoundingClientRect();
  return {
    tag,
    type: tag === "input" ? element.type : null,
    test_id: tidy(attribute("data-testid")),
    role,
    name: label ?? content ?? tidy(attribute("alt") ?? attribute("title") ?? attribute("placeholder")),
    label,
    text,
    // Made only if it is read, since it takes a search of the whole document.
    get css() {
      return cssOf(element);
    },
    box: [x + scrollX, y + scrollY, x + scrollX + width, y + scrollY + height].map(Math.round),
    viewport: [innerWidth, innerHeight],
    is_field: isField,
    is_visible: !!faceOf(element),
    control_css: control ? cssOf(control) : null,
  };
}
