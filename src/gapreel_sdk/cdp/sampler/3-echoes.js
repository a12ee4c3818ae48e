// Where a page repeats a value that was typed into a secure field.

// From this length a form is also found regrouped. A shorter one could be part of any word or
// number, so it counts only where it stands alone.
const SHORTEST_ECHO = 6;
const ENDS_IN_WORD = /[A-Za-z0-9]$/;
const STARTS_IN_WORD = /^[A-Za-z0-9]/;

let soughtBefore = new Map();

// Each value's forms, less those that hold another, since each costs a pass over the page's text.
function soughtFor(values) {
  const find = (value) => {
    const all = formsOf(value).map((form) => ({ form, tight: squeezed(form) }));
    const long = all.filter(({ tight }) => tight.length >= SHORTEST_ECHO);
    const holds = (one, other) => one.tight !== other.tight && one.tight.includes(other.tight);
    return all.filter((one) => !long.some((other) => holds(one, other)));
  };
  soughtBefore = new Map(values.map((value) => [value, soughtBefore.get(value) ?? find(value)]));
  return [...soughtBefore.values()].flat();
}

function foundIn(text, sought) {
  const tightText = squeezed(text);
  return sought.filter(({ form, tight }) =>
    tight.length >= SHORTEST_ECHO ? tightText.includes(tight) : text.includes(form),
  );
}

function shows(text, sought) {
  const standsAlone = (form) => {
    const around = text.split(form);
    return around.slice(1).some((after, n) => !ENDS_IN_WORD.test(around[n].slice(-1)) && !STARTS_IN_WORD.test(after));
  };
  return foundIn(text, sought).some(({ form }) => form.length >= SHORTEST_ECHO || standsAlone(form));
}

// The innermost elements whose text shows one.
function echoes(node, sought) {
  const found = [];
  // What no child shows by itself, which may be spread over several.
  let rest = "";
  for (const child of node.childNodes) {
    if (!(child instanceof Element || child instanceof Text)) continue;
    const text = child.textContent;
    const near = text ? foundIn(text, sought) : [];
    const within = child instanceof Element && near.length ? echoes(child, near) : [];
    if (child instanceof Text && near.length && shows(text, near)) within.push(holderOf(node));
    for (const each of within) found.push(each);
    rest += within.length ? "\0" : text;
  }
  return node !== document && shows(rest, sought) ? [...found, holderOf(node)] : found;
}

function echoesInPage(sought) {
  const inText = connectedRoots().flatMap((root) => echoes(root, sought));
  // A closed list draws its option, which has no box of its own.
  return inText.map((each) => (is(each, "select *") ? each.closest("select") : each));
}

// A field that shows one is taken for secure, so a short form, which may be chance, will not do.
function holdsEcho(control, sought) {
  const long = sought.filter(({ form }) => form.length >= SHORTEST_ECHO);
  return shows(`${control.value}\0${control.getAttribute("placeholder") ?? ""}`, long);
}
