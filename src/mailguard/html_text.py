"""HTML -> what a reader sees of it: text, links and pictures."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

_UNSEEN_TAGS = ["script", "style", "title", "template"]
# Only these separate words: spammers split words with empty inline tags.
_BREAK = re.compile(r"<(?=/?(?:br|p|div|td|th|li|h[1-6]|hr|center|blockquote|option)\b)", re.IGNORECASE)
_MAY_HIDE = '[hidden],[style*="none" i],[style*="hidden" i],[style*="opacity" i]'
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?![.\d]))", re.I)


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
    tree.strip_tags(_UNSEEN_TAGS, recursive=True)
    picture_urls = [url for node in tree.tags("img") if (url := node.attrs.get("src"))]
    hidden = []
    # Innermost first, so that no node is touched after its parent has gone.
    for node in reversed(tree.css(_MAY_HIDE)):
        if node.tag not in ("html", "body") and (
            "hidden" in node.attrs or _HIDING_STYLE.search(node.attrs.get("style") or "")
        ):
            hidden.append(node.text())
            node.remove()
    links = [Link(url.strip(), node.text().strip()) for node in tree.tags("a") if (url := node.attrs.get("href"))]
    return Page(tree.body.text() if tree.body else "", " ".join(hidden), links, picture_urls)
