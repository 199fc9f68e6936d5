"""What a page says by its looks and not in its text: struck-out words, and icons as values."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webmagic.pages.dom.boilerplate import is_hidden
from webmagic.text import one_line

# An element's own style, and the classes that CSS frameworks and shops use for it.
_STRUCK = """[style*="line-through" i], [data-a-strike="true"], .line-through, .text-line-through,
    .text-decoration-line-through, .strikethrough, .strike-through, .text-strike, .a-text-strike"""
_DECORATION = re.compile(r"text-decoration(?:-line)?\s*:([^;}]*)", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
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


def struck_elements(tree: LexborHTMLParser, html: str) -> set[int]:
    """Return the `mem_id` of each element that a style strikes out. Linked sheets are not seen."""
    has_style = "line-through" in html or "LINE-THROUGH" in html
    if not (has_style or "strike" in html):
        return set()
    found = set()
    for selector in (_STRUCK, *islice(_striking_rules(tree), _MAX_RULES if has_style else 0)):
        try:
            nodes = tree.css(selector)
        except SelectolaxError:
            continue
        for node in nodes:
            if _strikes(node.attributes.get("style") or "") is not False:
                found.add(node.mem_id)
    return found


def _striking_rules(tree: LexborHTMLParser) -> Iterator[str]:
    for sheet in tree.css("style"):
        if "line-through" in (css := sheet.text()):
            for rule in _COMMENT.sub("", css).split("}"):
                if "line-through" in rule and _strikes(rule.rpartition("{")[2]):
                    selectors = rule.rpartition("{")[0].rpartition("{")[2].rpartition(";")[2]
                    # With a colon, it is for a state such as :hover, or for a pseudo-element.
                    plain = [one for one in selectors.split(",") if ":" not in one]
                    if 0 < len(selector := ",".join(plain).strip()) < _MAX_SELECTOR:
                        yield selector


def _strikes(declarations: str) -> bool | None:
    """Return None if they say nothing about it."""
    values = _DECORATION.findall(declarations)
    return "line-through" in values[-1].lower() if values else None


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
