"""Find a formula's TeX: its source where the page kept it, or else a translation of its MathML."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborNode

from webmagic.documents.html.dom.document import Formula

_TEX_IMAGE = re.compile(r"(?:^|\s)(?:latex|tex|math|ql-img-\S+|mwe-math-fallback-\S+)(?:\s|$)")
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style\b\s*(.*)\}")
_COMMENT = re.compile(r"(?<!\\)%[^\n]{0,200}\n")
_SPECIAL = str.maketrans(
    {"\\": r"\backslash ", "−": "-", "\u2061": "", "\u2062": "", "\u2063": "", "\u2064": ""}
    | {character: "\\" + character for character in "{}#$%&_"}
    | {"∑": r"\sum ", "∏": r"\prod ", "∫": r"\int ", "∞": r"\infty ", "×": r"\times "}
)
_TEMPLATES = {
    "mfrac": r"\frac{%s}{%s}",
    "mroot": r"\sqrt[%s]{%s}",
    "msup": "%s^{%s}",
    "msub": "%s_{%s}",
    "msubsup": "%s_{%s}^{%s}",
    "munder": r"\underset{%s}{%s}",
    "mover": r"\overset{%s}{%s}",
    "munderover": "%s_{%s}^{%s}",
}
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "bar", "‾": "bar", "~": "tilde", "˜": "tilde", "→": "vec"}
_MAX_DEPTH = 60


def formula_of(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> Formula | None:
    """Return the formula that a <math>, <script> or <img> holds, if it holds one."""
    if tag == "img":
        names = attributes.get("class")
        if not names or not ("tex" in names or "math" in names or "ql-" in names):
            return None
        if not _TEX_IMAGE.search(names) or _follows_mathml(node):
            return None
        return _formula(attributes.get("alt") or "", "display" in names)
    if tag == "script":
        kind = attributes.get("type") or ""
        return _formula(node.text(), "display" in kind) if kind.startswith("math/tex") else None
    source = node.css_first('annotation[encoding*="tex" i]')
    tex = source.text() if source else attributes.get("alttext") or _translate(node, 0)
    return _formula(tex, attributes.get("display") == "block")


def is_typeset_copy(node: LexborNode) -> bool:
    """Whether this is MathJax's drawing of a formula whose source follows in a script."""
    for start in (node, node.parent):
        after = start.next if start else None
        if after is not None and after.tag == "script":
            return True
    return False


def _follows_mathml(image: LexborNode) -> bool:
    before = image.prev
    if before is not None and before.is_text_node:
        before = before.prev
    return before is not None and before.is_element_node and before.css_first("math") is not None


def _formula(tex: str, display: bool) -> Formula | None:
    tex = " ".join(_COMMENT.sub(" ", tex).split())
    if wrapped := _STYLE_WRAPPER.fullmatch(tex):
        tex = wrapped[1].strip()
    if (len(tex) - len(tex.rstrip("\\"))) % 2:  # the rest of a "\ ", which would escape the "$"
        tex = tex[:-1].rstrip()
    return Formula(tex, display) if tex else None


def _translate(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom", "-comment"):
        return ""
    children = list(node.iter())
    if not children or depth > _MAX_DEPTH:
        text = node.text().strip().translate(_SPECIAL)
        if text and tag == "mtext":
            return rf"\text{{{node.text().translate(_SPECIAL)}}}"
        return rf"\mathrm{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text
    terms = [_translate(child, depth + 1) for child in children if child.is_element_node]
    template = _TEMPLATES.get(tag, "")
    if template and template.count("%s") == len(terms):
        if tag == "mover" and terms[1] in _ACCENTS:
            return rf"\{_ACCENTS[terms[1]]}{{{terms[0]}}}"
        if tag == "mfrac" and node.attributes.get("linethickness") in ("0", "0pt", "0px", "0em"):
            return rf"{{{terms[0]} \atop {terms[1]}}}"
        if tag in ("mroot", "munder", "mover"):
            terms.reverse()
        elif tag != "mfrac" and not re.fullmatch(r".|\\[a-z]+ ", terms[0]):
            terms[0] = f"{{{terms[0]}}}"
        return template % tuple(terms)
    if tag == "msqrt":
        return rf"\sqrt{{{''.join(terms)}}}"
    if tag == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(terms) + r"\end{matrix}"
    if tag == "mfenced":
        left, right = (
            (node.attributes.get(side, usual) or "").translate(_SPECIAL)
            for side, usual in (("open", "("), ("close", ")"))
        )
        return left + (node.attributes.get("separators", ",") or "")[:1].join(terms) + right
    return (" & " if tag in ("mtr", "mlabeledtr") else "").join(terms)
