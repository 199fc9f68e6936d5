"""Translate Word's equations (OMML) to MathML, which the Markdown writer turns into TeX."""

from __future__ import annotations

from html import escape
from xml.etree.ElementTree import Element

from webmagic.documents.safe_xml import local_name

# The MathML element, and the parts that are its arguments.
_SHAPES = {
    "f": ("mfrac", "num", "den"),
    "sSup": ("msup", "e", "sup"),
    "sSub": ("msub", "e", "sub"),
    "sSubSup": ("msubsup", "e", "sub", "sup"),
    "limLow": ("munder", "e", "lim"),
    "limUpp": ("mover", "e", "lim"),
}
_ACCENTS = {"\u0302": "^", "\u0303": "~", "\u0304": "¯", "\u0305": "¯", "\u20d7": "→"}


def mathml_of(element: Element | None) -> str:
    """Return one MathML element."""
    if element is None:
        return "<mrow></mrow>"
    tag = local_name(element.tag)

    def part(name: str) -> str:
        return mathml_of(element.find(f"{{*}}{name}"))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        return default if found is None else escape(next(iter(found.attrib.values()), "1"))

    def each(name: str, wrapper: str = "{}") -> str:
        return "".join(wrapper.format(mathml_of(one)) for one in element.findall(f"{{*}}{name}"))

    if tag in _SHAPES:
        name, *parts = _SHAPES[tag]
        no_bar = ' linethickness="0"' if setting("type", "") == "noBar" else ""
        return f"<{name}{no_bar}>{''.join(map(part, parts))}</{name}>"
    match tag:
        case "t":
            return f"<mo>{escape(element.text or '')}</mo>"
        case "rad" if _is_blank(element.find("{*}deg")):
            return f"<msqrt>{part('e')}</msqrt>"
        case "rad":
            return f"<mroot>{part('e')}{part('deg')}</mroot>"
        case "nary":
            limits = f"<mo>{setting('chr', '∫')}</mo>{part('sub')}{part('sup')}"
            return f"<mrow><msubsup>{limits}</msubsup>{part('e')}</mrow>"
        case "sPre":
            return f"<mrow><msubsup><mi></mi>{part('sub')}{part('sup')}</msubsup>{part('e')}</mrow>"
        case "d":
            ends = f'open="{setting("begChr", "(")}" close="{setting("endChr", ")")}"'
            return f'<mfenced {ends} separators="{setting("sepChr", "|")}">{each("e")}</mfenced>'
        case "acc" | "bar":
            mark = "¯" if tag == "bar" else setting("chr", "\u0302")
            return f"<mover>{part('e')}<mo>{_ACCENTS.get(mark, mark)}</mo></mover>"
        case "m":
            return f"<mtable>{each('mr')}</mtable>"
        case "mr":
            return f"<mtr>{each('e')}</mtr>"
        case "eqArr":
            return f"<mtable>{each('e', '<mtr>{}</mtr>')}</mtable>"
    shown = (one for one in element if not one.tag.endswith(("Pr", "}del", "}moveFrom")))
    return f"<mrow>{''.join(map(mathml_of, shown))}</mrow>"


def _is_blank(element: Element | None) -> bool:
    return element is None or not "".join(element.itertext()).strip()
