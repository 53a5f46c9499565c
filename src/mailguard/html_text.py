"""HTML -> what a reader sees of it: text, links and pictures."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from mailguard.html_hiding import remove_hidden

_UNSEEN_TAGS = ["script", "style", "title", "template"]
# Only these separate words: spammers split words with empty inline tags.
_BREAK = re.compile(r"<(?=/?(?:br|p|div|t[dh]|li|d[dt]|h[1-6r]|center|blockquote|option|pre|section)\b)", re.IGNORECASE)
_LINK_TEXT_CHARACTERS = 1000


class Link(NamedTuple):
    url: str
    text: str


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    hidden_text: str
    links: list[Link]
    picture_urls: list[str]
    problem: str = ""


def read_html(html: str) -> Page:
    tree = LexborHTMLParser(_BREAK.sub(" <", html))
    style_sheet = " ".join(node.text() for node in tree.tags("style"))
    tree.strip_tags(_UNSEEN_TAGS, recursive=True)
    picture_urls = [url.strip() for node in tree.tags("img") if (url := node.attrs.get("src"))]
    hidden_text = remove_hidden(tree, style_sheet)
    links = [
        Link(url.strip(), node.text().strip()[:_LINK_TEXT_CHARACTERS])
        for node in tree.css("a,area")
        if (url := node.attrs.get("href"))
    ]
    return Page(tree.body.text() if tree.body else "", hidden_text, links, picture_urls)
