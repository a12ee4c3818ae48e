// The forms in which a value turns up. A test holds them to those of the text scrubber.

const SHORTEST_FORM = 4;
const SHORTEST_BASE64 = 6;
const BASE64_LINE = /.{1,76}/g;
const IN_URI = '"<>`^{}|\\[]%';
const IN_URI_COMPONENT = `${IN_URI}#$&+,/:;=?@`;
const PUNCTUATION = `${IN_URI_COMPONENT}!'()*`;
// What each part of a URL, and each program that writes one, escapes of the punctuation.
const URL_ESCAPES = [
  ...['"<>`', "\"<>'", '"<>`^{}', '"<>`^{}|'],
  ...[IN_URI, `${IN_URI}'`, IN_URI_COMPONENT, `${IN_URI_COMPONENT}'`],
  ...[PUNCTUATION, PUNCTUATION.replace("/", "")],
];

// The value as it is, line by line, and as URLs, JSON, shells and base64 write it.
function formsOf(given) {
  const value = given.trim();
  const isLongEnough = (form) => form.length >= 2 * SHORTEST_FORM || [...form].length >= SHORTEST_FORM;
  if (!isLongEnough(value)) return [];
  const bytes = Array.from(new TextEncoder().encode(value), (byte) => String.fromCharCode(byte)).join("");
  const lines = value.split(/[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/).map((line) => line.trim());
  const lowered = (url) => url.replace(/%../g, (escape) => escape.toLowerCase());
  const urlSafe = (encoded) => encoded.replaceAll("+", "-").replaceAll("/", "_");
  const forms = [
    ...[value, value.replaceAll("'", "'\\''"), ...lines, ...inJson(value)],
    ...inUrls(bytes).flatMap((url) => [url, lowered(url)]),
    ...inBase64(bytes).flatMap((encoded) => [encoded, urlSafe(encoded)]),
  ];
  return [...new Set(forms)].filter(isLongEnough);
}

const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, "0");

function inJson(value) {
  const quoted = (text) => JSON.stringify(text).slice(1, -1);
  const ascii = quoted(value).replace(/[^ -~]/g, (each) => `\\u${hex(each, 4)}`);
  return [quoted(value), ascii, ascii.replaceAll("/", "\\/"), quoted(ascii)];
}

function inUrls(bytes) {
  const quoted = (escaped) =>
    bytes.replace(/[^\w.-]/g, (each) =>
      each <= " " || each > "~" || escaped.includes(each) ? `%${hex(each, 2).toUpperCase()}` : each,
    );
  const inForms = [PUNCTUATION, PUNCTUATION.replace("*", "~")];
  return [...URL_ESCAPES.map(quoted), ...inForms.map((each) => quoted(each).replaceAll("%20", "+"))];
}

function inBase64(bytes) {
  const whole = btoa(bytes);
  // As the base64 program wraps it, after printf and after echo.
  const wrapped = [whole, btoa(`${bytes}\n`)].flatMap((each) => each.match(BASE64_LINE));
  // Inside longer data the value has one of three alignments, and shares its outer characters.
  const inner = [0, 1, 2].map((shift) =>
    btoa("\0".repeat(shift) + bytes).slice(Math.ceil((shift * 8) / 6), Math.floor(((shift + bytes.length) * 8) / 6)),
  );
  const all = [whole, whole.replace(/=+$/, ""), ...wrapped, ...inner];
  return all.filter((each) => each.length >= SHORTEST_BASE64);
}
