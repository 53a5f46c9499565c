"""Finding the text that CSS hides. In doubt text counts as visible, or a false "hidden" would be a way to hide spam."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

_DECLARATION = re.compile(r"(?:^|;)\s*+(display|visibility|opacity|font-size|font)\s*+:\s*+([^;]*+)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_ZERO = re.compile(r"(?:0++\.?0*+|\.0++)[a-z%]*+(?![\d.])")
_ONE_PIXEL = re.compile(r"(?:1(?:\.0*+)?|0?\.\d++)p[xt]")
# A multiple of an unreadable size is unreadable too.
_RELATIVE_SIZE = re.compile(r"(?:[012]?\.\d++|[012])em|[12]?\d\d%|inherit|smaller|larger")
_SHOWING = re.compile(r"display\s*+:\s*+(?!none)|visibility\s*+:\s*+visible|opacity\s*+:\s*+[0.]*+[1-9]", re.I | re.A)
_RULE = re.compile(r"(?:^|(?<=[{}]))([^{}]++)\{([^{}]*+)\}")
_SIMPLE_SELECTOR = re.compile(r"[a-z]*+[.#]([a-z_][\w-]*+)", re.IGNORECASE | re.ASCII)
_NAME = re.compile(r"[\w-]+|\*")
_MOST_RULES = 50
_CACHED_STYLE_CHARACTERS = 1000
# Without a doctype, tables do not inherit the font size.
_RESETTING_TAGS = ("table", "button", "input", "select", "textarea")


class _Look(Enum):
    INHERITED = auto()
    READABLE = auto()
    # Children can undo this one. Layout containers set font-size: 0 to close the gaps between their columns.
    UNREADABLE = auto()
    GONE = auto()


_HIDING = (_Look.UNREADABLE, _Look.GONE)


def remove_hidden(tree: LexborHTMLParser, style_sheet: str) -> str:
    """Take hidden text out of `tree`, and return it."""
    rules = _RULE.findall(_COMMENT.sub("", style_sheet)) if style_sheet else []
    showing = [rule for rule in rules if _SHOWING.search(rule[1])]
    shown, forced = _subjects(showing), _subjects(rule for rule in showing if "!" in rule[1])
    if rules:
        _apply_hiding_rules(tree, rules, style_sheet, shown)
    gone: list[LexborNode] = []
    unreadable: list[LexborNode] = []
    for node in tree.css("[style],[hidden]"):
        attributes = node.attrs
        style = attributes.get("style") or ""
        look = _look(style)
        if look in _HIDING:
            if not _is_among(node, forced):
                (gone if look is _Look.GONE else unreadable).append(node)
        elif "hidden" in attributes and "display" not in style.lower() and not _is_among(node, shown):
            gone.append(node)
    hidden = []
    if unreadable:
        resized = _subjects(rule for rule in rules if "font" in rule[1].lower()) | shown
        hidden = [_take_unreadable(node, resized) for node in reversed(unreadable)]
    # Innermost first, so that no node is touched after its parent has gone.
    for node in reversed(gone):
        if node.tag not in ("html", "body"):
            hidden.append(node.text())
            node.remove()
    return " ".join(" ".join(reversed(hidden)).split())


def _look(style: str) -> _Look:
    return (_known_look if len(style) <= _CACHED_STYLE_CHARACTERS else _look_of)(style)


def _look_of(style: str) -> _Look:
    declarations = _DECLARATION.findall((_COMMENT.sub("", style) if "/*" in style else style).lower())
    if not declarations:
        return _Look.INHERITED
    values = {"display": "", "visibility": "", "opacity": "", "font-size": ""}
    important = set()
    for name, declared in declarations:
        name = "font-size" if name == "font" else name
        value, bang, _ = declared.partition("!")
        if bang:
            important.add(name)
        if bang or name not in important:
            values[name] = value.strip()
    display, visibility, opacity, size = values.values()
    if display == "none" or _ZERO.fullmatch(opacity):
        return _Look.GONE
    if visibility in ("hidden", "collapse") or _ZERO.match(size) or _ONE_PIXEL.match(size):
        return _Look.UNREADABLE
    return _Look.READABLE if visibility or (size and not _RELATIVE_SIZE.fullmatch(size)) else _Look.INHERITED


_known_look = lru_cache(maxsize=4096)(_look_of)


def _apply_hiding_rules(
    tree: LexborHTMLParser, rules: list[tuple[str, str]], style_sheet: str, shown: set[str]
) -> None:
    """Only rules for one class or id, outside @media, that no other rule mentions: those cannot be overruled."""
    hiding = [rule for rule in rules if _look(rule[1].strip()) in _HIDING][:_MOST_RULES]
    if not hiding:
        return
    mentions = Counter(name for selector, _ in rules for name in _names(selector))
    chosen: dict[str, list[str]] = {}
    for selectors, style in hiding:
        at = style_sheet.find(selectors + "{")
        if at < 0 or style_sheet.count("{", 0, at) != style_sheet.count("}", 0, at):
            continue
        simple = (_SIMPLE_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(",")[:_MOST_RULES])
        unreadable = "visibility:hidden" if "visibility" in style.lower() else "font-size:0"
        effect = "display:none" if _look(style.strip()) is _Look.GONE else unreadable
        chosen.setdefault(effect, []).extend(match[0] for match in simple if match and mentions[match[1].lower()] == 1)
    for effect, names in chosen.items():
        for node in tree.css(",".join(names[:_MOST_RULES])) if names else ():
            if not _is_among(node, shown):
                node.attrs["style"] = f"{effect};{node.attrs.get('style') or ''}"


def _names(selector: str) -> list[str]:
    return _NAME.findall(selector.lower())


def _subjects(rules: Iterable[tuple[str, str]]) -> set[str]:
    """The tags, classes and ids that the rules may apply to: those in the last step of each selector."""
    last_steps = (step for selectors, _ in rules for selector in selectors.split(",") for step in selector.split()[-1:])
    return {name for step in last_steps for name in _names(step)}


def _is_among(node: LexborNode, names: set[str]) -> bool:
    attributes = node.attrs
    return bool(names) and not names.isdisjoint(
        _names(f"* {node.tag} {attributes.get('class') or ''} {attributes.get('id') or ''}")
    )


def _take_unreadable(root: LexborNode, resized: set[str]) -> str:
    """Remove the text that inherits its look from `root`. `resized` names what the style sheet gives another."""
    by_visibility = "visibility" in (root.attrs.get("style") or "").lower()
    pieces = []
    waiting = [*root.iter(include_text=True)][::-1]
    while waiting:
        node = waiting.pop()
        if node.is_text_node:
            if (text := node.text_content or "").strip():
                pieces.append(text)
                node.remove()
        elif node.is_element_node and not _has_own_look(node, resized, by_visibility):
            waiting += [*node.iter(include_text=True)][::-1]
    return " ".join(pieces)


def _has_own_look(node: LexborNode, resized: set[str], by_visibility: bool) -> bool:
    attributes = node.attrs
    style = attributes.get("style") or ""
    look = _look(style)
    if look in _HIDING:  # it has its own turn
        return True
    if by_visibility:
        return "visible" in style.lower() or _is_among(node, resized)
    if look is _Look.READABLE or node.tag in _RESETTING_TAGS or (node.tag == "font" and "size" in attributes):
        return True
    return _is_among(node, resized)
