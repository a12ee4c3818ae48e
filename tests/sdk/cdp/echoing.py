"""A page whose button repeats its password, in magenta, in many encodings and places."""

from tests.sdk.cdp.loud import STYLE

PASSWORD = 'qüince/"tart" it\'s>>>???~'
ECHOES = (
    STYLE
    + r"""<style>.loud{width:auto;height:auto} #o{font-size:11px} #o>*{margin:6px 0;display:table}
</style><input id=p type=password aria-label=Word><button onclick="send()">Send</button>
<div id=o></div><script>
const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
function add(tag, text, parent = o) {
  const made = Object.assign(document.createElement(tag), {className: 'loud', textContent: text});
  return parent.appendChild(made);
}
function send() {
  const value = p.value;
  for (const user of ['al:', 'bob:', 'cleo:']) add('p', base64(user + value + '.'));
  add('p', base64(value).replaceAll('+', '-').replaceAll('/', '_'));
  add('p', encodeURIComponent(value));
  add('p', new URLSearchParams({value}));
  add('p', JSON.stringify({value}));
  add('p', value.replaceAll("'", "'\\''"));
  add('p', base64(value).replace(/.{8}/g, '$& '));
  const spread = add('div', '');
  for (const piece of base64(value).match(/.{1,9}/g)) add('span', piece, spread);
  add('input', '').value = base64(value);
  add('input', '').placeholder = encodeURI(value);
  add('option', base64(value), add('select', '')).value = 'first';
}
</script>"""
)
