// An element's role and states, by WAI-ARIA 1.2 and its mapping of HTML. None is the page's own text.

const LANDMARKS = ["article", "aside", "main", "nav", "section"].map((tag) => `${tag}:not([role])`).join();
const SECTIONS = `${LANDMARKS}, [role=article], [role=complementary], [role=main], [role=navigation], [role=region]`;
const INPUT_ROLES = new Map(Object.entries({
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton",
}));
const isLabelled = (element) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");
const ifLinked = (element) => element.hasAttribute("href") && "link";
const unlessInSection = (role) => (element) => !element.closest(SECTIONS) && role;

const TAG_ROLES = new Map(Object.entries({
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button",
  caption: "caption", code: "code", dd: "definition", del: "deletion", details: "group", dfn: "term",
  dialog: "dialog", dt: "term", em: "emphasis", fieldset: "group", figure: "figure", h1: "heading",
  h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", hr: "separator",
  html: "document", ins: "insertion", li: "listitem", main: "main", mark: "mark", math: "math",
  menu: "list", meter: "meter", nav: "navigation", ol: "list", option: "option", output: "status",
  p: "paragraph", progress: "progressbar", search: "search", strong: "strong", sub: "subscript",
  sup: "superscript", svg: "img", table: "table", tbody: "rowgroup", textarea: "textbox",
  tfoot: "rowgroup", thead: "rowgroup", time: "time", tr: "row", ul: "list",
  a: ifLinked,
  footer: unlessInSection("contentinfo"),
  header: unlessInSection("banner"),
  form: (form) => isLabelled(form) && "form",
  section: (section) => isLabelled(section) && "region",
  img: (image) => (image.getAttribute("alt") === "" && !image.title && !isExposed(image) ? "none" : "img"),
  input: ({ type, list }) =>
    type !== "hidden" && (INPUT_ROLES.get(type) ?? (list ? "combobox" : type === "search" ? "searchbox" : "textbox")),
  select: (select) => (select.multiple || select.size > 1 ? "listbox" : "combobox"),
  td: (cell) => (/^(tree)?grid$/.test(cell.closest("table")?.role) ? "gridcell" : "cell"),
  th: (cell) => {
    const isData = (other) => other?.localName === "td" && (other.firstElementChild || other.textContent.trim());
    const besideData = isData(cell.nextElementSibling) || isData(cell.previousElementSibling);
    return (cell.scope ? cell.scope.startsWith("row") : besideData) ? "rowheader" : "columnheader";
  },
}));
const CHECKABLE = words("checkbox menuitemcheckbox menuitemradio option radio switch treeitem");
const WIDGETS = words(`${[...CHECKABLE].join(" ")} application button columnheader combobox grid gridcell group
  link listbox menu menubar menuitem radiogroup row rowheader scrollbar searchbox separator slider
  spinbutton tab tablist textbox toolbar tree treegrid`);
const ROLES = new Set([
  ...[...TAG_ROLES.values()].filter((role) => typeof role === "string"),
  ...WIDGETS,
  ...words(`alert alertdialog banner cell contentinfo directory feed form generic log marquee none note
    presentation region tabpanel timer tooltip`),
]);
const PARTS = words("li dd dt tbody thead tfoot tr td th");
const WHOLES = words("ul ol dl table");

// Whether it keeps its role though the page says that it has none.
const isExposed = (element) =>
  is(element, `a[href], button, input, select, textarea, [tabindex], [aria-label], [aria-labelledby],
    [aria-describedby], [aria-live], [aria-controls], [aria-owns]`);

function givenRole(element) {
  const role = element.getAttribute("role")?.toLowerCase().split(/\s+/).find((each) => ROLES.has(each));
  return role === "none" || role === "presentation" ? !isExposed(element) && "none" : role;
}

// A list or a table that is only there for layout takes its parts' roles with it.
function isPartOfLayout(part) {
  const parent = part.parentElement;
  if (!parent || !PARTS.has(part.localName)) return false;
  const isWhole = WHOLES.has(parent.localName) || PARTS.has(parent.localName);
  return isWhole && (givenRole(parent) === "none" || isPartOfLayout(parent));
}

// Empty if it has none to speak of, and "none" if it is to be passed over.
function roleOf(element) {
  const given = givenRole(element);
  if (given) return given;
  if (isPartOfLayout(element)) return "none";
  const role = TAG_ROLES.get(element.localName);
  return (typeof role === "function" ? role(element) : role) || "";
}

function isMarkedDisabled(element) {
  const marked = element.closest("[aria-disabled=true i], [aria-disabled=false i]");
  const { host } = element.getRootNode();
  return marked ? isTrue(marked, "aria-disabled") : !!host && isMarkedDisabled(host);
}

// As they are written, such as " [checked] [level=2]".
function statesOf(element, role, isActive) {
  const tag = element.localName;
  const said = (name) => element.getAttribute(`aria-${name}`)?.toLowerCase();
  const written = (name, value) =>
    value === true || value === "true" ? ` [${name}]` : value === "mixed" ? ` [${name}=mixed]` : "";
  const rank = /^(heading|listitem|row|treeitem)$/.test(role) && +(/^h[1-6]$/.test(tag) ? tag[1] : said("level"));
  const level = Number.isInteger(rank) && rank > 0 ? ` [level=${rank}]` : "";
  if (!WIDGETS.has(role)) return written("active", isActive) + level;
  const isBox = tag === "input" && (element.type === "checkbox" || element.type === "radio");
  const checked = isBox ? (element.indeterminate ? "mixed" : element.checked) : said("checked");
  return (
    written("checked", CHECKABLE.has(role) && checked) +
    written("disabled", is(element, ":disabled:not(fieldset)") || isMarkedDisabled(element)) +
    written("expanded", said("expanded")) +
    written("active", isActive) +
    written("invalid", !/^(false)?$/.test(said("invalid") ?? "")) +
    level +
    written("pressed", said("pressed")) +
    written("required", element.hasAttribute("required") || said("required")) +
    written("selected", tag === "option" ? element.selected && !isSecret(element.closest("select")) : said("selected"))
  );
}
