"""A skill as its readers take it: the specification's validator, and a Markdown parser."""

import html
import re

import cmarkgfm
import skills_ref


def valid(folder):
    """Its properties, as the reference library reads them."""
    assert skills_ref.validate(folder) == []
    return skills_ref.read_properties(folder)


def page(text):
    return cmarkgfm.markdown_to_html(text.split("\n---\n", 1)[1])


def headings(text):
    return re.findall(r"<h2>(.*?)</h2>", page(text))


def blocks(text, language=None):
    found = re.findall(
        r'<pre[^>]*?(?:lang="(\w+)")?><code(?: class="language-(\w+)")?>(.*?)</code>',
        page(text),
        re.S,
    )
    return [html.unescape(code)[:-1] for a, b, code in found if language in (None, a, b)]
