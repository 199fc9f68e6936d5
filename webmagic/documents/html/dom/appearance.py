"""What a page says by its looks and not in its text: struck-out words, and icons as values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webmagic.documents.html.dom.boilerplate import is_hidden
from webmagic.text import one_line

_MAY_STRIKE = (
    'style, [style*="line-through" i], [class*="through"], [class*="strike"], [data-a-strike]'
)
# What CSS frameworks and shops call it.
_STRIKING_CLASS = re.compile(
    r"(?<!\S)(?:(?:text-(?:decoration-)?)?line-through|strike-?through|(?:a-)?text-strike)(?!\S)"
)
_DECORATION = re.compile(r"text-decoration(?:-line)?\s*:([^;}]*)", re.IGNORECASE)
_MAX_RULES = 40
_MAX_SELECTOR = 500  # characters

_FOR_SCREEN_READERS = re.compile(r"sr-only|screen-reader|visually-?hidden")
_LIGATURES = ("material-icons", "material-symbols")  # fonts that draw a word as its icon
_ICON_CLASS = re.compile(
    r"(?<!\S)(?:fa|bi|icon|glyphicon|mdi|lucide|octicon)--?(?:circle-|square-)?"
    r"(?:(?P<tick>check|checkmark|tick|ok)|times|xmark|x|cross)"
    r"(?:-(?:circle|square|lg|fill|o))*(?!\S)"
)
_MAX_ICON_ELEMENTS = 40


def struck_elements(tree: LexborHTMLParser) -> set[int]:
    """Return the `mem_id` of each element that a style strikes out. Linked sheets are not seen."""
    found, selectors = set(), list[str]()
    for node in tree.css(_MAY_STRIKE):
        if node.tag == "style":
            selectors += _striking_selectors(node.text())
            continue
        get = node.attributes.get
        is_named = get("data-a-strike") == "true" or _STRIKING_CLASS.search(get("class") or "")
        if _strikes(get("style") or "", bool(is_named)):
            found.add(node.mem_id)
    for selector in selectors[:_MAX_RULES]:
        with suppress(SelectolaxError):
            for node in tree.css(selector):
                if _strikes(node.attributes.get("style") or "", True):
                    found.add(node.mem_id)
    return found


def _striking_selectors(css: str) -> Iterator[str]:
    for before in css.split("line-through")[:-1]:
        opening, _, declarations = before.rpartition("{")
        if "}" not in declarations and _strikes(f"{declarations}line-through", False):
            selectors = opening[max(map(opening.rfind, "{};/")) + 1 :]
            if len(selectors) > _MAX_SELECTOR:
                continue
            # With a colon, it is for a state such as :hover, or for a pseudo-element.
            if plain := ",".join(one for one in selectors.split(",") if ":" not in one).strip():
                yield plain


def _strikes(declarations: str, otherwise: bool) -> bool:
    values = _DECORATION.findall(declarations)
    return "line-through" in values[-1].lower() if values else otherwise


def icon_value(cell: LexborNode) -> str:
    """Return what a cell with no text shows, in the words that a screen reader would say."""
    spoken, labels, drawn = [], [], []
    waiting = [cell]
    for _ in range(_MAX_ICON_ELEMENTS):
        if not waiting:
            break
        node = waiting.pop()
        attributes, tag = node.attributes, node.tag
        names = attributes.get("class") or ""
        if is_hidden(attributes) or tag in ("script", "style", "template", "table"):
            continue
        # A tooltip on the cell itself is often the column's name.
        tooltip = None if node is cell else attributes.get("title")
        if _FOR_SCREEN_READERS.search(names):
            spoken.append(node.text())
        elif label := attributes.get("aria-label") or tooltip or (tag == "title" and node.text()):
            labels.append(label)
        elif any(name in names for name in _LIGATURES):
            drawn.append(node.text())
        elif tag == "input" and attributes.get("type") == "checkbox":
            drawn.append("✓" if "checked" in attributes else "")
        else:
            if icon := _ICON_CLASS.search(names):
                drawn.append("✓" if icon["tick"] else "✗")
            waiting += reversed([*islice(node.iter(), _MAX_ICON_ELEMENTS)])
    return one_line(" ".join(spoken or labels or drawn), 200)
