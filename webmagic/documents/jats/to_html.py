"""Write JATS elements, stripped of their namespaces, as plain HTML."""

from __future__ import annotations

import re
from collections import Counter
from html import escape
from xml.etree.ElementTree import Element, tostring

from webmagic.documents.jats.front_matter import text_of

_SAME_IN_HTML = {
    **{tag: tag for tag in ("sub", "thead", "tbody", "tfoot", "tr")},
    **dict.fromkeys(("p", "caption", "def", "speech", "verse-line", "attrib", "aff"), "div"),
    **dict.fromkeys(("bold", "speaker", "term"), "b"),
    "italic": "i", "strike": "del", "monospace": "code", "preformat": "pre", "code": "pre",
    "disp-quote": "blockquote", "list-item": "li",
}  # fmt: skip
# Each has its heading, if the file gives none.
_SECTIONS = {
    "ack": "Acknowledgements", "ref-list": "References", "glossary": "Glossary",
    "fn-group": "Notes", "sec": "", "app": "", "app-group": "", "notes": "", "bio": "",
    "boxed-text": "", "def-list": "",
}  # fmt: skip
_FIGURES = ("fig", "fig-group", "supplementary-material", "media", "graphic", "table-wrap-group")
_LABELLED = ("fn", "ref", "statement", "def-item", "chem-struct-wrap")
_CITATIONS = ("element-citation", "nlm-citation", "citation", "mixed-citation")
_UNREAD = frozenset(
    ("object-id", "alt-text", "long-desc", "permissions", "sec-meta", "institution-id", "colgroup")
)
_NAMES = ("name", "string-name", "collab", "collab-name", "collab-wrap", "etal")
_TEX_DOCUMENT = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)
_TEX_DELIMITED = re.compile(r"\$\$(.*)\$\$|\$(.*)\$|\\\[(.*)\\\]|\\\((.*)\\\)", re.DOTALL)


class HtmlWriter:
    """Writes the elements of one file, and counts what it holds only as pictures."""

    def __init__(self, *, notes_in_tables: bool = False) -> None:
        self.pictured: Counter[str] = Counter()
        self._notes_in_tables = notes_in_tables  # as last rows, which become a frame's notes
        self._in_superscript = False

    def content(self, element: Element, level: int, skip: tuple[str, ...] = ()) -> str:
        """Write what is inside an element. `level` is that of a heading here."""
        parts = [escape(element.text or "")]
        follows_reference = False
        for child in element:
            if follows_reference and child.tag == "xref":  # or 5 and 7 would read as 57
                parts.append(" ")
            follows_reference = child.tag == "xref" and not child.tail
            if child.tag not in skip:
                parts.append(self._element(child, level, parts[-1][-1:]))
            parts.append(escape(child.tail or ""))
        return "".join(parts)

    def section(self, element: Element, level: int, usual_title: str = "") -> str:
        heading = self._joined(element, "label", "title") or usual_title
        tag = f"h{min(level, 6)}"
        inside = self.content(element, level + bool(heading), skip=("label", "title"))
        return f"<{tag}>{heading}</{tag}><div>{inside}</div>"

    def _element(self, element: Element, level: int, before: str = "") -> str:
        tag = element.tag
        if tag in _UNREAD:
            return ""
        if tag == "sup":
            outer, self._in_superscript = self._in_superscript, True
            inside = self.content(element, level)
            self._in_superscript = outer
            return f"<sup>{inside}</sup>"
        if name := _SAME_IN_HTML.get(tag):
            return f"<{name}>{self.content(element, level)}</{name}>"
        if tag in _SECTIONS:
            return self.section(element, level, _SECTIONS[tag])
        if tag in _FIGURES:
            rest = self.content(element, level, skip=("label", "caption"))
            caption = self._caption(element)
            return f"<div>{caption}</div><div>{rest}</div>" if caption else rest
        if tag in _LABELLED:
            label = self._joined(element, "label", "title")
            return f"<div>{label} {self._run_on(element, skip=('label', 'title'))}</div>"
        if tag in _CITATIONS:
            return self._citation(element) + " "
        match tag:
            case "inline-formula" | "disp-formula" | "math" | "tex-math":
                return self._formula(element)
            case "table-wrap" | "table" | "array":
                return self._tables(element, level)
            case "td" | "th":
                spans = (
                    f'{key}="{escape(element.get(key, "1"))}"' for key in ("rowspan", "colspan")
                )
                return f"<{tag} {' '.join(spans)}>{self.content(element, level)}</{tag}>"
            case "list":
                kind = "ol" if element.get("list-type") == "order" else "ul"
                items = self.content(element, level, skip=("label", "title"))
                return (
                    f"<div>{self._joined(element, 'label', 'title')}</div><{kind}>{items}</{kind}>"
                )
            case "xref":
                return self._cross_reference(element, before)
            case "ext-link" | "uri":
                address = escape(element.get("href") or text_of(element))
                inside = self.content(element, level) or address
                return f'<a href="{address}">{inside}</a>' if "://" in address else inside
            case "alternatives" | "citation-alternatives" | "name-alternatives":
                return next(filter(None, (self._element(one, level) for one in element)), "")
            case "name":
                return " ".join(escape(text_of(part)) for part in element)
            case "person-group" if not _has_own_text(element):
                return ", ".join(self._element(one, level) for one in element)
            case "etal":
                return escape(text_of(element) or "et al")
            case "break":
                return "<br>"
            case "label" | "title":
                return self.content(element, level) + " "
        return self.content(element, level)

    def _joined(self, element: Element, *tags: str) -> str:
        return " ".join(self._run_on(child) for child in element if child.tag in tags).strip()

    def _run_on(self, element: Element, skip: tuple[str, ...] = ()) -> str:
        """Write an element's paragraphs as one, so that a label stays with its text."""
        return re.sub("</?div>", " ", self.content(element, 6, skip))

    def _caption(self, element: Element) -> str:
        return self._joined(element, "label", "caption")

    def _cross_reference(self, element: Element, before: str) -> str:
        """A note's or a citation's number must not become part of the word or number before it."""
        inside = self.content(element, 6)
        kind = element.get("ref-type")
        is_mark = kind in ("fn", "table-fn") or (kind == "bibr" and text_of(element).isdecimal())
        if not is_mark:
            return inside
        if self._in_superscript or inside.startswith("<sup>"):
            return f'<a href="#note">{inside}</a>'
        is_raised = before.isalnum() or before == "." or (kind != "bibr" and len(inside) < 4)
        return f'<sup><a href="#note">[{inside}]</a></sup>' if is_raised else inside

    def _formula(self, element: Element) -> str:
        display = "block" if element.tag == "disp-formula" else "inline"
        if tex := _tex_in(next(element.iter("tex-math"), None)):
            formula = f'<math display="{display}" alttext="{escape(tex)}"></math>'
        elif (mathml := next(element.iter("math"), None)) is not None:
            copy = Element("math", {"display": display})
            copy.extend(mathml)
            formula = tostring(copy, encoding="unicode")
        else:
            formula = self.content(element, 6, skip=("label",)) if element.tag != "tex-math" else ""
            if not formula.strip():
                self.pictured["formula"] += 1
                formula = "[formula]"
        if display == "inline":
            return formula
        return f"<div>{formula} {self._joined(element, 'label')}</div>"

    def _tables(self, wrap: Element, level: int) -> str:
        caption = self._caption(wrap)
        notes = [
            note for foot in wrap.findall("table-wrap-foot") for note in self._notes(foot) if note
        ]
        tables = [wrap] if wrap.tag != "table-wrap" else list(wrap.iter("table"))
        after = "".join(f"<div>{note}</div>" for note in notes)
        if not tables:
            rest = self.content(wrap, level, skip=("label", "caption", "table-wrap-foot"))
            self.pictured.update(["table"] if not rest.strip() else [])
            return f"<div>{caption}</div><div>{rest}</div>{after}"
        last_rows = ""
        if self._notes_in_tables:
            last_rows = "".join(f'<tr><td colspan="1000">{note}</td></tr>' for note in notes)
        written = (
            f"<table><caption>{caption}</caption>{self.content(table, level, ('caption',))}"
            f"<tfoot>{last_rows}</tfoot></table>"
            for table in tables
        )
        return "".join(written) + after

    def _notes(self, foot: Element) -> list[str]:
        notes = [note for child in foot for note in (child if child.tag == "fn-group" else [child])]
        return [self._run_on(note).strip() for note in notes]

    def _citation(self, citation: Element) -> str:
        """A mixed citation has its own punctuation, and the others are only fields."""
        if _has_own_text(citation):
            return self.content(citation, 6)
        text, previous = "", ""
        for field in citation:
            if not (value := self._element(field, 6).strip()):
                continue
            if field.tag == "pub-id":
                value = f"{escape(field.get('pub-id-type', 'id'))}:{value}"
            if not text:
                text = value
            elif field.tag == "lpage" and previous == "fpage":
                text += f"–{value}"
            elif field.tag == "issue" and previous == "volume":
                text += f"({value})"
            elif field.tag in ("fpage", "elocation-id") and previous in ("volume", "issue"):
                text += f": {value}"
            elif field.tag in _NAMES and previous in _NAMES:
                text += f", {value}"
            else:
                text += f" {value}" if text[-1] in ".?!" else f". {value}"
            previous = field.tag
        return text


def _has_own_text(element: Element) -> bool:
    return any((text or "").strip() for text in (element.text, *(child.tail for child in element)))


def _tex_in(source: Element | None) -> str:
    """Some publishers wrap each formula in a whole LaTeX document."""
    tex = "" if source is None else "".join(source.itertext())
    tex = (document[1] if (document := _TEX_DOCUMENT.search(tex)) else tex).strip()
    delimited = _TEX_DELIMITED.fullmatch(tex)
    return delimited[delimited.lastindex or 0] if delimited else tex
