"""A table's cell, and what its text shows about its place."""

from __future__ import annotations

import re
from dataclasses import dataclass

from webmagic.documents.pdf.geometry import Line

_FIGURES = re.compile(
    r"[^\w]*\d[\d\W]*(?:[a-zA-Z]{1,2}|\x0e.*)?|[-–—.…*†‡#x]{1,3}|n\.?/?a\.?", re.I
)
_BARE_NUMBER = re.compile(r"[-−]?[\d.,]+")
_PERIOD = re.compile(r"\(?(?:1[89]|20)\d\d(?:[-–/]\d{2,4})?\W*[⁰¹²³⁴-⁹]*|\(\d{1,2}\)")


@dataclass(eq=False)
class Cell:
    """A cell of a table that is being built, which grows as lines are found to belong to it."""

    first: int  # column
    last: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


Row = list[Cell]


def is_figure(text: str) -> bool:
    """Is it a number, or a sign that stands in for one?"""
    return bool(_FIGURES.fullmatch(text))


def is_measurement(text: str) -> bool:
    """Is it a number other than a year or a column's own number, which headers have too?"""
    return is_figure(text) and any(map(str.isdigit, text)) and not _PERIOD.fullmatch(text)


def is_datum(text: str) -> bool:
    """A column's name may be "$10,000" or "15–24", but is seldom a bare number."""
    return is_measurement(text) and bool(_BARE_NUMBER.fullmatch(text))
