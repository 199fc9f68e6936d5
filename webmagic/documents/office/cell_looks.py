"""Find a workbook's raised, lowered and struck text, which calamine gives as plain text."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from webmagic.documents.html.dom.plain_text import small, struck
from webmagic.documents.office.package import xml_part
from webmagic.documents.safe_xml import local_name

Look = tuple[bool, str]  # whether it is struck out, and "sup", "sub" or ""
Runs = list[tuple[str, Look | None]]  # a run with no look has that of its cell

_PLAIN: Look = (False, "")
_REFERENCE = re.compile(r"([A-Z]{1,3})[0-9]+")


class CellLooks:
    """The fonts and the formatted strings of one open workbook."""

    def __init__(self, package: ZipFile) -> None:
        self._package = package
        relations = xml_part(package, "xl/_rels/workbook.xml.rels")
        targets = {one.get("Id"): one.get("Target", "") for one in relations}
        self._parts = {
            sheet.get("name"): posixpath.join("/xl", targets.get(value, "")).lstrip("/")
            for sheet in xml_part(package, "xl/workbook.xml").iterfind("{*}sheets/*")
            for name, value in sheet.items()
            if local_name(name) == "id"
        }
        styles = xml_part(package, "xl/styles.xml")
        fonts = {str(n): _look(font) for n, font in enumerate(styles.iterfind("{*}fonts/*"))}
        self._styles = {
            str(n): look
            for n, style in enumerate(styles.iterfind("{*}cellXfs/*"))
            if (look := fonts.get(style.get("fontId", ""), _PLAIN)) != _PLAIN
        }
        strings = self._elements("xl/sharedStrings.xml", "si", only_with_runs=True)
        self._strings = {str(n): runs for n, one in enumerate(strings) if (runs := _runs(one))}
        self._has_looks = bool(self._styles) or any(map(_is_marked, self._strings.values()))

    def cells(self, sheet: str) -> Iterator[tuple[int, int, Runs, Look]]:
        """Yield the row and column, from 0, of each cell with a look, and any runs that it has."""
        part, row = self._parts.get(sheet, ""), 0
        for line in self._elements(part, "row", only_with_runs=not self._has_looks):
            row, column = int(line.get("r", row + 1)), 0
            for cell in line:
                column = _column(cell.get("r", "")) or column + 1
                look, runs = self._styles.get(cell.get("s", "0"), _PLAIN), []
                if cell.get("t") == "s":
                    runs = self._strings.get(cell.findtext("{*}v", ""), [])
                elif cell.get("t") == "inlineStr":
                    runs = _runs(next(cell.iterfind("{*}is"), cell))
                if look != _PLAIN or _is_marked(runs):
                    yield row - 1, column - 1, runs, look

    def _elements(self, part: str, tag: str, *, only_with_runs: bool) -> Iterator[Element]:
        """Most parts have no formatted run, and a search of their bytes spares parsing them."""
        if part not in self._package.namelist():
            return
        with self._package.open(part) as xml:
            chunks = iter(lambda: xml.read(2**20), b"")
            if only_with_runs and not any(b"rPr" in chunk for chunk in chunks):
                return
            xml.seek(0)
            for _, element in iterparse(xml):
                if local_name(element.tag) == tag:
                    yield element
                    element.clear()


def written(runs: Runs, usual: Look) -> str:
    """Return a cell's text as a page's table would have it: 10⁶, or ~~90~~65."""
    pieces = []
    for (is_struck, style), alike in groupby(runs, lambda run: run[1] or usual):
        text = "".join(text for text, _ in alike)
        text = small(style, text) if style else text
        pieces.append(struck(text) if is_struck else text)
    return "".join(pieces)


def _runs(string: Element) -> Runs:
    runs: Runs = []
    for run in string.iterfind("{*}r"):
        font = run.find("{*}rPr")
        runs.append((run.findtext("{*}t", ""), None if font is None else _look(font)))
    return runs and [(string.findtext("{*}t", ""), None), *runs]


def _is_marked(runs: Runs) -> bool:
    return any(look not in (None, _PLAIN) for _, look in runs)


def _look(font: Element) -> Look:
    settings = {local_name(one.tag): one.get("val", "1") for one in font}
    style = {"superscript": "sup", "subscript": "sub"}.get(settings.get("vertAlign", ""), "")
    return settings.get("strike") in ("1", "true"), style


def _column(reference: str) -> int:
    letters = found[1] if (found := _REFERENCE.fullmatch(reference)) else ""
    return sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters)))
