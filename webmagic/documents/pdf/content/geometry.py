"""What is on a page. Positions are in points from its top left corner, with its text upright."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

# Raised and lowered letters stand between these control codes, which a page's text never keeps.
SUPERSCRIPT, SUBSCRIPT, END_SCRIPT = "\x0e", "\x10", "\x0f"
Placed: TypeAlias = "Box | Word | Line"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, items: Iterable[Placed]) -> Box:
        sides = [(item.left, item.top, item.right, item.bottom) for item in items]
        lefts, tops, rights, bottoms = zip(*sides, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    def holds(self, item: Placed) -> bool:
        """Is the item's centre inside?"""
        return (
            self.top <= (item.top + item.bottom) / 2 <= self.bottom
            and self.left <= (item.left + item.right) / 2 <= self.right
        )


def overlap(one: Placed, other: Placed) -> float:
    """Return the width that two things share, which is negative for a gap between them."""
    return min(one.right, other.right) - max(one.left, other.left)


@dataclass(slots=True, eq=False)
class Word:
    """Characters in one size on one baseline, with no space between them."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    baseline: float
    size: float
    font: str = ""
    bold: bool = False
    spaced: bool = True  # PDFium saw a space before it
    upright: bool = True
    index: int = 0  # its place in the order of drawing


@dataclass(slots=True, eq=False)
class Line:
    """Words side by side, from left to right. Its baseline and size are those of most of them."""

    words: list[Word]
    left: float
    top: float
    right: float
    bottom: float
    baseline: float
    size: float
    text: str


class Rule(NamedTuple):
    """A drawn line: `at` is its y if it is horizontal, and its x if it is vertical."""

    at: float
    start: float
    end: float


class PdfTable(NamedTuple):
    """A spanning cell is repeated in each slot. A cell's lines are joined by line feeds."""

    rows: list[list[str]]
    box: Box


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, heading, list item, listing or table of one page, until the text is written."""

    kind: Literal["paragraph", "heading", "item", "code", "table"]
    box: Box
    lines: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    size: float = 0
    font: str = ""
    bold: bool = False
    level: int = 0  # of a heading
    ends_full: bool = False  # its last line reaches the right edge, so it may go on elsewhere
    aside: bool = False  # in a margin or turned, and so outside the flow of the text
    continues: bool = False  # the rest of the block before it, in another column or on a new page

    @property
    def all_lines(self) -> list[str]:
        return self.lines + [cell for row in self.rows for cell in row]
