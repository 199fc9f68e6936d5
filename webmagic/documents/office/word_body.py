"""Rewrite a Word file's XML where mammoth would lose something or get it wrong."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from webmagic.documents.safe_xml import local_name

# Characters for private use carry an index through mammoth, which would escape markup.
_OPEN, _CLOSE = "\U0010fffc", "\U0010fffd"
_PLACEHOLDER = re.compile(f"{_OPEN}([0-9]{{1,9}}){_CLOSE}")
_NUMBERED_ITEM = re.compile(r"<li>(<!--([0-9]+)-->)")
_CHECK_BOX = re.compile(r'<input (checked="checked" )?type="checkbox" />')
_FIELD_WORD = re.compile(r'"([^"]*)"|(\\.|[^\s"]+)')
_SIGN_FONTS = {
    name.lower(): name for name in ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")
}
_INHERITED = ("vertAlign", "strike", "dstrike", "vanish", "rFonts")
# In a drawing: SmartArt, a chart, WordArt, and a shape's text that is not in a text box.
_DRAWN_WORDS = ("relIds", "chart", "textpath", "txBody")
_MAX_COLUMNS = 63  # Word's own limit
_LEAST_RAISED = 5  # half-points; less only lines up a symbol
# The rest, such as fonts and borders, are most of a file, and only cost time and memory.
_PROPERTIES_READ = {
    "rPr": ("b", "i", "strike", "vertAlign", "rStyle", "del"),
    "pPr": ("pStyle", "numPr", "rPr"),
    "tcPr": ("gridSpan", "vMerge"),
}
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


class BodyRewriter:
    """Prepares the parts of one file for mammoth, and completes the HTML that comes back."""

    def __init__(self, numbering: Element, styles: Element) -> None:
        named = (one for one in styles.findall("{*}style") if _attribute(one, "styleId"))
        self._styles = {_attribute(one, "styleId"): one for one in named}
        self._looks = {name: self._looks_of(name) for name in self._styles}
        self.drawings_left_out = 0
        self._markup: list[str] = []
        self._numbers = _ListNumbers(numbering)
        self._namespace = ""

    def rewrite(self, root: Element) -> None:
        self._namespace = root.tag.removesuffix(local_name(root.tag))
        self._open_drawings(root)
        self._simplify_fields(root)
        paragraph_styles: dict[Element, str | None] = {}  # by run
        for parent in list(root.iter()):
            name = local_name(parent.tag)
            if name in _PROPERTIES_READ:
                parent[:] = [x for x in parent if local_name(x.tag) in _PROPERTIES_READ[name]]
            elif name == "r":
                self._resolve_looks(parent, paragraph_styles.get(parent))
            elif name == "tr":
                self._fill_skipped_cells(parent)
            elif name == "tbl":
                self._mark_header_rows(parent)
            elif name == "p":
                style = _attribute(parent.find("{*}pPr/{*}pStyle"))
                paragraph_styles |= dict.fromkeys(parent.iter(self._namespace + "r"), style)
                self._number(parent, self._styles.get(style))
            elif name in ("oMathPara", "oMath"):
                self._replace_equation(parent, "block" if name == "oMathPara" else "inline")
        for paragraph in root.iter(self._namespace + "p"):
            self._join_runs(paragraph)

    def complete(self, html: str) -> str:
        markup = dict(enumerate(self._markup))
        html = _PLACEHOLDER.sub(lambda found: markup.get(int(found[1]), ""), html)
        html = _CHECK_BOX.sub(lambda box: "☒" if box[1] else "☐", html)
        return _NUMBERED_ITEM.sub(r'<li value="\2">', html)

    def _open_drawings(self, root: Element) -> None:
        """Leave of each drawing only its text boxes, which mammoth finds in just a few shapes."""
        word = self._namespace
        # Word writes a drawing twice. mammoth reads the older form, which may be only a picture.
        for forms in root.findall(".//{*}AlternateContent"):
            if (newer := forms.find("{*}Choice/{*}drawing/..")) is not None:
                newer.tag = newer.tag.removesuffix("Choice") + "Fallback"
                forms[:] = [newer]
        for drawing in [*root.iter(word + "drawing"), *root.iter(word + "pict")]:
            names = (local_name(one.tag) for one in drawing.iter())
            self.drawings_left_out += any(name in _DRAWN_WORDS for name in names)
            drawing.tag, drawing[:] = word + "pict", [*_outermost(drawing, word + "txbxContent")]

    def _simplify_fields(self, root: Element) -> None:
        """mammoth skips simple fields and drop-down lists, and misreads a link's switches."""
        word = self._namespace
        for field in root.findall(f".//{word}fldSimple"):
            field.tag = word + "smartTag"  # whose children are read as they stand
            before, after = Element(word + "r"), Element(word + "r")
            SubElement(before, word + "fldChar", {word + "fldCharType": "begin"})
            SubElement(before, word + "instrText").text = _attribute(field, "instr")
            SubElement(before, word + "fldChar", {word + "fldCharType": "separate"})
            SubElement(after, word + "fldChar", {word + "fldCharType": "end"})
            field[:] = [before, *field, after]
        for run in root.findall(f".//{word}ddList/../../.."):
            entries = dict(enumerate(map(_attribute, run.findall(".//{*}listEntry"))))
            SubElement(run, word + "t").text = entries.get(_integer(run.find(".//{*}result")) or 0)
        pieces: list[Element] = []  # of one field's instruction
        for element in root.iter():
            if element.tag == word + "instrText":
                pieces.append(element)
            elif element.tag == word + "fldChar" and pieces:
                instruction = "".join(piece.text or "" for piece in pieces)
                for piece in pieces:
                    piece.text = ""
                pieces[0].text, pieces = _without_switches(instruction), []

    def _looks_of(self, name: str | None) -> list[Element]:
        """Return what a style does to its text, and then what those that it is based on do."""
        chain: list[Element] = []
        while (style := self._styles.get(name)) is not None and style not in chain:
            chain.append(style)
            name = _attribute(style.find("{*}basedOn"))
        looks = (one for style in chain for one in style.findall("{*}rPr/*"))
        return [one for one in looks if local_name(one.tag) in _INHERITED]

    def _resolve_looks(self, run: Element, paragraph_style: str | None) -> None:
        """mammoth sees neither what a style does nor raised text, and 10⁶ would read as 106."""
        word = self._namespace
        if (looks := run.find(word + "rPr")) is None:
            run.insert(0, looks := Element(word + "rPr"))
        for style in (_attribute(looks.find(word + "rStyle")), paragraph_style):
            looks.extend(self._looks.get(style, ()))  # of two alike, the first counts
        raised = _integer(looks.find(word + "position")) or 0
        if raised >= _LEAST_RAISED and looks.find(word + "vertAlign") is None:
            SubElement(looks, word + "vertAlign", {word + "val": "superscript"})
        if _is_on(looks.find(word + "dstrike")):
            looks.insert(0, Element(word + "strike"))
        fonts = self._sign_font(looks, "ascii"), self._sign_font(looks, "hAnsi")
        if any(fonts):
            run[:] = [piece for child in run for piece in self._as_symbols(child, *fonts)]
        if _is_on(looks.find(word + "vanish")):
            run.clear()
        elif any(child.tag.endswith("noteReference") for child in run):  # mammoth raises those
            looks.clear()

    def _sign_font(self, looks: Element, characters: str) -> str:
        """A run has one font for ASCII and one for the rest, each by name or from the theme."""
        key = self._namespace + characters
        names = (one.get(key + "Theme") or one.get(key) for one in looks)
        return _SIGN_FONTS.get(next(filter(None, names), "").lower(), "")

    def _as_symbols(self, child: Element, for_ascii: str, for_rest: str) -> Iterator[Element]:
        """In Symbol, "m" and U+F06D both show μ. mammoth knows that only of an inserted symbol."""
        word = self._namespace
        if child.tag != word + "t":
            yield child
            return
        # By each run of 128 codes: ASCII, the rest of Latin-1, and both again from U+F000.
        fonts = {0: for_ascii, 1: for_rest} | dict.fromkeys((0x1E0, 0x1E1), for_rest or for_ascii)
        for font, characters in groupby(child.text or "", lambda c: fonts.get(ord(c) >> 7)):
            if font:
                for code in (f"{ord(character) & 0xFF:X}" for character in characters):
                    yield Element(word + "sym", {word + "font": font, word + "char": code})
            else:
                text = Element(word + "t")
                text.text = "".join(characters)
                yield text

    def _number(self, paragraph: Element, style: Element | None) -> None:
        place = paragraph.find("{*}pPr/{*}numPr")
        if place is None and style is not None:
            place = style.find("{*}pPr/{*}numPr")
        if place is not None and (number := self._numbers.next(place)) is not None:
            paragraph.insert(1, self._run(f"<!--{number}-->"))

    def _mark_header_rows(self, table: Element) -> None:
        """Few authors tell Word to repeat a header. Most let the table's style set it apart."""
        style = self._styles.get(_attribute(table.find("{*}tblPr/{*}tblStyle")))
        parts = () if style is None else style.findall("{*}tblStylePr")
        is_styled = any(_attribute(part, "type") == "firstRow" for part in parts)
        is_used = _attribute(table.find("{*}tblPr/{*}tblLook"), "firstRow") in ("1", "true")
        rows, depth = table.findall("{*}tr"), int(is_styled and is_used)
        # A name that is merged downwards takes the rows beside it into the header.
        while depth < len(rows) and (
            _is_on(rows[depth].find("{*}trPr/{*}tblHeader")) or (depth and _is_merged(rows[depth]))
        ):
            depth += 1
        if depth == len(rows):  # then no row is set apart from the others
            depth = int(depth > 1 and not _is_merged(rows[1]))
        for number, row in enumerate(rows):
            if (properties := row.find("{*}trPr")) is None:
                properties = SubElement(row, self._namespace + "trPr")
            properties[:] = [one for one in properties if local_name(one.tag) != "tblHeader"]
            if number < depth:
                SubElement(properties, self._namespace + "tblHeader")

    def _join_runs(self, paragraph: Element) -> None:
        """Word starts a new run at every edit, and mammoth takes kilobytes for each."""
        word, kept = self._namespace, []
        open_text, open_looks = None, None
        for child in paragraph:
            text = child[-1] if child.tag == word + "r" and len(child) else None
            properties = child.find(word + "rPr")
            if text is None or text.tag != word + "t" or len(child) > 1 + (properties is not None):
                open_text = None
            else:
                looks = [
                    (one.tag, one.attrib) for one in ([] if properties is None else properties)
                ]
                if open_text is not None and looks == open_looks:
                    open_text.text = (open_text.text or "") + (text.text or "")
                    continue
                open_text, open_looks = text, looks
            kept.append(child)
        paragraph[:] = kept

    def _run(self, markup: str) -> Element:
        run = Element(self._namespace + "r")
        SubElement(run, self._namespace + "t").text = f"{_OPEN}{len(self._markup)}{_CLOSE}"
        self._markup.append(markup)
        return run

    def _replace_equation(self, equation: Element, display: str) -> None:
        lines = equation.findall("{*}oMath") or [equation]
        markup = " ".join(f'<math display="{display}">{_mathml_of(one)}</math>' for one in lines)
        equation[:] = self._run(markup)
        equation.tag = self._namespace + "r"

    def _fill_skipped_cells(self, row: Element) -> None:
        """A row may begin some columns in, and its cells must not move left."""
        skipped = min(_integer(row.find("{*}trPr/{*}gridBefore")) or 0, _MAX_COLUMNS)
        row[:0] = [Element(self._namespace + "tc") for _ in range(skipped)]


class _ListNumbers:
    """Counts list items as Word does. In HTML, a list that is interrupted would start again."""

    def __init__(self, numbering: Element) -> None:
        self._lists = {_attribute(one, "numId"): one for one in numbering.findall("{*}num")}
        self._shared = {
            _attribute(one, "abstractNumId"): one for one in numbering.findall("{*}abstractNum")
        }
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def next(self, place: Element) -> int | None:
        name = _attribute(place.find("{*}numId"))
        if name is None or name not in self._lists:
            return None
        level = _integer(place.find("{*}ilvl")) or 0
        shared = _attribute(self._lists[name].find("{*}abstractNumId"))
        counts = self._counts[shared]
        restart = _at_level(self._lists[name], "lvlOverride", level, "startOverride")
        if restart is not None and (name, level) not in self._begun:
            number = restart
        elif level in counts:
            number = counts[level] + 1
        else:
            start = _at_level(self._shared.get(shared), "lvl", level, "start")
            number = 1 if start is None else start
        self._begun.add((name, level))
        self._counts[shared] = {n: counts[n] for n in counts if n < level} | {level: number}
        return number


def _without_switches(instruction: str) -> str:
    """Return a field's instruction, and for a link only its whole address."""
    words = (quoted or bare for quoted, bare in _FIELD_WORD.findall(instruction))
    if next(words, "").upper() != "HYPERLINK":
        return instruction
    address = place = ""
    for word in words:
        if word == r"\l":
            place = next(words, "")
        elif word in (r"\o", r"\t", r"\*"):  # a tooltip, a window and a format
            next(words, "")
        elif not word.startswith("\\"):
            address = address or word
    whole = f"{address.partition('#')[0]}#{place}" if place else address
    return f'HYPERLINK "{whole}"'


def _outermost(element: Element, tag: str) -> Iterator[Element]:
    for child in element:
        yield from [child] if child.tag == tag else _outermost(child, tag)


def _is_merged(row: Element) -> bool:
    """Whether one of a row's cells goes on from the row above."""
    return any(_attribute(one) != "restart" for one in row.findall("{*}tc/{*}tcPr/{*}vMerge"))


def _at_level(definition: Element | None, tag: str, level: int, setting: str) -> int | None:
    for one in () if definition is None else definition.findall(f"{{*}}{tag}"):
        if _attribute(one, "ilvl") == str(level):
            return _integer(one.find(f"{{*}}{setting}"))
    return None


def _attribute(element: Element | None, name: str = "val") -> str | None:
    attributes = () if element is None else element.attrib.items()
    return next((value for key, value in attributes if local_name(key) == name), None)


def _integer(element: Element | None) -> int | None:
    value = _attribute(element) or ""
    return int(value) if value.isdecimal() and len(value) < 9 else None


def _is_on(element: Element | None) -> bool:
    return element is not None and _attribute(element) not in ("0", "false", "off")


def _mathml_of(element: Element | None) -> str:
    """Translate an equation (OMML) to one MathML element, which Markdown will show as TeX."""
    if element is None:
        return "<mrow></mrow>"
    tag = local_name(element.tag)

    def part(name: str) -> str:
        return _mathml_of(element.find(f"{{*}}{name}"))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        return default if found is None else escape(next(iter(found.attrib.values()), "1"))

    def each(name: str, wrapper: str = "{}") -> str:
        return "".join(wrapper.format(_mathml_of(one)) for one in element.findall(f"{{*}}{name}"))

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
    return f"<mrow>{''.join(map(_mathml_of, shown))}</mrow>"


def _is_blank(element: Element | None) -> bool:
    return element is None or not "".join(element.itertext()).strip()
