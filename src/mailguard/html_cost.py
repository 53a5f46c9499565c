"""Telling beforehand whether an HTML5 parser can afford a page.

The standard's algorithm is quadratic in nesting depth and in attributes, and it copies every unclosed formatting tag
into each later paragraph: 20 KB of such markup took 840 MB. Parsing cannot be interrupted, so the check comes first.
"""

import re
from collections import Counter

_MOST_COPIED_BYTES = 200_000_000
_NODE_BYTES = 400
_ATTRIBUTE_BYTES = 150
# Shorter pages have no room for enough attributes, or for enough copies, to matter.
_SHORT_CHARACTERS = 50_000
_SMALL_PRODUCT = 10_000_000
_MOST_OF = {"html": 50, "body": 50, "option": 2_000}

_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]{0,200}+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]{0,4000}+(?![^\s>])))?+"""
_ENDLESS_TAG = re.compile(rf"</?[a-zA-Z](?!(?:{_ATTRIBUTE}){{0,200}}+[\s/]*+(?:>|\Z))", re.ASCII)
_COSTLY_TAG = re.compile(
    r"<(?=(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u|html|body|option)(?![^\s/>])"
    rf"((?:{_ATTRIBUTE})*+))",
    re.ASCII | re.IGNORECASE,
)


def is_affordable(html: str, tags: int) -> bool:
    """`tags` is how often "<" occurs in `html`."""
    is_small = tags * len(html) <= _SMALL_PRODUCT
    if (len(html) > _SHORT_CHARACTERS or not is_small) and _ENDLESS_TAG.search(html):
        return False
    if is_small:
        return True
    found, room = [], 2 * len(html)
    for match in _COSTLY_TAG.finditer(html):
        found.append(tag := match.groups())
        room -= len(tag[1])
        if room < 0:  # tags inside tags, each of which would repeat the rest
            return False
    names: Counter[str] = Counter()
    copied = longest_link = 0
    for (written, attributes), times in Counter(found).items():
        name = written.lower()
        names[name] += times
        size = _NODE_BYTES + len(attributes) + _ATTRIBUTE_BYTES * min(len(attributes) // 3, _gaps(attributes))
        # One link is open at a time, and at most three of any other tag that is written the same way.
        if name == "a":
            longest_link = max(longest_link, size)
        elif name not in _MOST_OF:
            copied += size * min(times, 3)
    is_crowded = any(names[name] > most for name, most in _MOST_OF.items())
    return not is_crowded and (copied + longest_link) * tags <= _MOST_COPIED_BYTES


def _gaps(attributes: str) -> int:
    """No fewer than there are attributes."""
    return len(attributes.split()) + attributes.count("/") + attributes.count('"') + attributes.count("'")
