"""Name the elements that are not main text: those that the walk need not enter, and the rest."""

from __future__ import annotations

import re
from typing import TypeAlias

from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.document import SegmentedPage

Attributes: TypeAlias = dict[str, str | None]

# The attribute that says how a style makes an element look: "hidden", "struck", or "" for neither.
# browser/in_page.js writes it, and otherwise `StyleSheets` does.
LOOKS = "data-webmagic-looks"

ROLES = frozenset(
    {"alertdialog", "contentinfo", "dialog", "listbox", "menu", "menubar", "navigation", "search"}
)
# Bare "menu" and "menu-item" are left to the model: a restaurant's menu is content.
BOX_CLASSES = frozenset({
    "comment-respond", "comments-area", "dropdown-menu", "footer-menu", "gform_wrapper",
    "mega-menu", "menu-item-has-children", "menu-item-type-custom", "menu-item-type-post_type",
    "menu-item-type-taxonomy", "mobile-menu", "mobile-nav", "mw-portlet", "nav-item", "nav-menu",
    "navbar", "navbar-nav", "navbox", "site-footer", "sr-only", "sub-menu", "toc",
    "main-menu", "visually-hidden", "widget-area",
})  # fmt: skip
# Among them, the second rendering that a formula library puts beside the source.
INLINE_CLASSES = frozenset({
    "hash-link", "headerlink", "katex-html", "material-icons", "material-symbols-outlined",
    "MathJax_Preview", "mw-cite-backlink", "mw-editsection", "mw-jump-link", "screen-reader-text",
    "skip-link", "sortkey", "sr-only", "visually-hidden", "visuallyhidden",
})  # fmt: skip

_UNSEEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
FOLDED = re.compile(r"tab(?!le)|accordion|collaps|faq|answer|panel|spoiler|toggle", re.IGNORECASE)
_HOLDS_FOLDS = re.compile(r"accordion|faq|(?<![a-z])tabs|tab-?content", re.IGNORECASE)
_STREAMED = re.compile(r"S:[0-9a-f]+")  # the id of a part that React sends late, and moves in
_PART_OF_TEXT = re.compile(r"note|entry|post|article|card")
_APART = re.compile(
    r"(?<![a-z])(?:aside|footer|header|nav|form|button|label|noscript|menu|sidebar|cookies?|consent"
    r"|banner|share|social|related|ads?|advert\w*|promo|newsletter|subscribe|comments?|breadcrumbs?"
    r"|popup|modal|widget|copyright)(?![a-z])"
)


def is_hidden(attributes: Attributes) -> bool:
    """A tab or a fold is hidden only until a click, and does not count."""
    if LOOKS in attributes:
        if attributes[LOOKS] != "hidden":
            return False
    elif "hidden" in attributes:
        if attributes["hidden"] == "until-found":
            return False
    else:
        style = (attributes.get("style") or "").lower()
        if not (("none" in style or "hidden" in style) and _UNSEEN_STYLE.search(style)):
            return False
    role = attributes.get("role")
    if role == "region" and "aria-labelledby" in attributes:  # ARIA's pattern for an accordion
        return False
    return not FOLDED.search(f"{attributes.get('class')} {role}")


def is_closed_fold(hidden: LexborNode) -> bool:
    """Whether a hidden box follows a heading that opens it, or is one of a named list of folds."""
    before, parent = hidden.prev, hidden.parent
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is None or parent is None or hidden.tag in ("td", "th"):
        return False
    if hidden.id and before.attributes.get("aria-controls") == hidden.id:
        return True
    around = (one.attributes.get for one in (parent, parent.parent) if one is not None)
    return any(_HOLDS_FOLDS.search(f"{get('class')} {get('id')}") for get in around)


def awaits_script(hidden: LexborNode, *, has_run: bool) -> bool:
    """Whether a hidden element holds so much that a script must be meant to reveal it."""
    if hidden.tag in ("tr", "td", "th", "table"):
        return False
    if has_run:  # but a formula's source stays hidden beside its picture
        return hidden.css_first("math") is not None
    if _STREAMED.fullmatch(hidden.id or ""):
        return True
    return hidden.css_first("body, main, article, h1, p + p + p, th, math") is not None


def is_page_footer(names: str) -> bool:
    return not _PART_OF_TEXT.search(names)


def blocks_apart(doc: SegmentedPage) -> list[bool]:
    """Return whether each block is in something that calls itself a header, banner or the like."""
    apart = [_APART.search(label.lower()) is not None for label in doc.own_labels]
    for start, end, label in zip(doc.starts, doc.ends, doc.labels, strict=True):
        if end - start < len(apart) and _APART.search(label.lower()):
            apart[start:end] = [True] * (end - start)
    return apart
