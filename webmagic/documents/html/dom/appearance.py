"""What a page says by its looks and not in its text: an icon as a cell's value."""

from __future__ import annotations

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.boilerplate import is_hidden
from webmagic.text import one_line

_FOR_SCREEN_READERS = re.compile(r"sr-only|screen-reader|visually-?hidden")
_LIGATURES = ("material-icons", "material-symbols")  # fonts that draw a word as its icon
_ICON_CLASS = re.compile(
    r"(?<!\S)(?:fa|bi|icon|glyphicon|mdi|lucide|octicon)--?(?:circle-|square-)?"
    r"(?:(?P<tick>check|checkmark|tick|ok)|times|xmark|x|cross)"
    r"(?:-(?:circle|square|lg|fill|o))*(?!\S)"
)
_MAX_ICON_ELEMENTS = 40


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
