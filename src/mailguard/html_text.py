"""HTML -> what a reader sees of it: text, links and pictures."""

import re
from dataclasses import dataclass
from html import unescape
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from mailguard.html_hiding import remove_hidden
from mailguard.limits import MAX_LINKS

_UNSEEN_TAGS = ["script", "style", "title", "template"]
# Only these separate words: spammers split words with empty inline tags.
_BREAK = re.compile(r"<(?=/?(?:br|p|div|t[dh]|li|d[dt]|h[1-6r]|center|blockquote|option|pre|section)\b)", re.I | re.A)
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)>?|<[a-z/!][^<>]*+>?", re.IGNORECASE | re.DOTALL
)
_TARGET = re.compile(r"\b(href|src)\s*+=[\s\"']*+([^\s\"'<>]++)", re.IGNORECASE)
# int() refuses a reference with thousands of digits.
_LONG_NUMBER = re.compile(r"&#0*+(?=\d)(\d{1,8})\d*+|&#0++")


class Link(NamedTuple):
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    hidden_text: str
    links: list[Link]
    picture_urls: list[str]


def read_html(html: str) -> Page:
    tree = LexborHTMLParser(_BREAK.sub(" <", html))
    style_sheet = " ".join(node.text() for node in tree.tags("style"))
    tree.strip_tags(_UNSEEN_TAGS, recursive=True)
    picture_urls = [url.strip() for node in tree.tags("img") if (url := node.attrs.get("src"))]
    hidden_text = remove_hidden(tree, style_sheet)
    links, room = [], len(html)
    for node in tree.css("a,area"):
        if url := node.attrs.get("href"):
            # Links nested in table cells would each repeat the whole text.
            text = node.text() if room > 0 else ""
            room -= len(text)
            links.append(Link(url.strip(), text.strip()))
    return Page(tree.body.text() if tree.body else "", hidden_text, links, picture_urls)


def read_markup(html: str) -> Page:
    """Tags dropped in one pass, for a page that is too costly to parse."""
    targets = [(found[1].lower(), _unescaped(found[2])) for found in islice(_TARGET.finditer(html), MAX_LINKS)]
    return Page(
        _unescaped(_MARKUP.sub("", _BREAK.sub(" <", html))),
        "",
        [Link(url, "") for attribute, url in targets if attribute == "href"],
        [url for attribute, url in targets if attribute == "src"],
    )


def _unescaped(text: str) -> str:
    return unescape(_LONG_NUMBER.sub(r"&#0\1", text))
