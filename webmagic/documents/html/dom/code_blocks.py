"""Read preformatted text, and the language that the page says it is in."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.document import CodeBlock
from webmagic.documents.html.dom.parser_limits import too_deep

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush:\s*|sourceCode\s+)"
    r"(?!sourceCode)([A-Za-z][\w+#]{0,19})"
)
_NO_LANGUAGE = frozenset({"default", "none", "plain", "plaintext", "text", "undefined"})
_GUTTER = re.compile(r"(?:^|[\s_-])(?:lineno|linenos|line-?number|gutter|lnt?)(?:\s|$)")
_NEEDS_CARE = "br,div,p,li,tr,button,script,style,svg,.ln,.lnt,[class*=linen],[class*=-num],.gutter"
_NOT_CODE = frozenset({"button", "script", "style", "svg", "-comment"})


def read_code(pre: LexborNode, depth_left: int) -> CodeBlock:
    text = _lines(pre, depth_left) if pre.css_first(_NEEDS_CARE) else pre.text()
    return CodeBlock(text.replace("\xa0", " ").rstrip().lstrip("\n"), _language(pre))


def _lines(pre: LexborNode, depth_left: int) -> str:
    """Highlighters end lines with <br> or <div> as often as with a line feed, and number them."""
    pieces: list[str] = []
    stack: list[tuple[LexborNode, bool]] = []
    node = pre.first_child
    while node is not None or stack:
        if node is None:
            node, is_line = stack.pop()
            if is_line and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        elif (tag := node.tag) == "br":
            pieces.append("\n")
        elif tag not in _NOT_CODE and not _is_gutter(node):
            stack.append((node, tag in ("div", "p", "li", "tr")))
            if len(stack) > depth_left:
                raise too_deep()
            node = node.first_child
            continue
        node = node.next
    return "".join(pieces)


def _is_gutter(node: LexborNode) -> bool:
    names = node.attributes.get("class")
    if not names or not ("ln" in names or "linen" in names or "gutter" in names or "-num" in names):
        return False
    return _GUTTER.search(names) is not None and "".join(node.text().split()).isdigit()


def _language(pre: LexborNode) -> str:
    parent = pre.parent
    for node in (pre.last_child, pre.first_child, pre, parent, parent and parent.parent):
        if node is None or not node.is_element_node:
            continue
        attributes = node.attributes
        declared = attributes.get("data-language") or attributes.get("data-lang")
        names = f"lang-{declared}" if declared else attributes.get("class") or ""
        if (found := _LANGUAGE.search(names)) and found[1].lower() not in _NO_LANGUAGE:
            return found[1].lower()
    return ""
