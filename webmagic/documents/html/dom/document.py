"""A parsed page as a row of text blocks, which is all that later steps look at."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from msgspec import Struct
from selectolax.lexbor import LexborNode


class Formula(NamedTuple):
    tex: str
    display: bool


class CodeBlock(NamedTuple):
    text: str
    language: str


# A long table has so many cells and rows that the garbage collector would take a fifth of its time.
class HtmlCell(Struct, eq=False, gc=False):
    start: int  # its range of parts
    end: int
    is_header: bool
    rowspan: int = 1
    colspan: int = 1


class HtmlRow(Struct, gc=False):
    section: str | None  # "thead", "tbody" or "tfoot"
    section_id: int
    cells: list[HtmlCell]


class HtmlTable(NamedTuple):
    rows: list[HtmlRow]
    caption: HtmlCell | None


# An inline element that Markdown can express: its style, and the element.
Span: TypeAlias = tuple[str, LexborNode]
# What a part stands for when it is not plain text: a span's start, or one of the following.
Mark: TypeAlias = Span | Formula | str
END, LINE_BREAK, IMAGE = "end", "line break", "image"

# A list item, quote or heading around a block: its tag, the item's number plus one (0 for a
# bullet), and the positions at which it and its list began.
Container: TypeAlias = tuple[str, int, int, int]

# Blocks and boxes are plain tuples, because a page has hundreds and named ones cost more.
# A block: its range of parts, the spans open at its start, and the containers around it.
Block: TypeAlias = tuple[int, int, tuple[Span, ...], tuple[Container, ...]]


@dataclass(slots=True)
class SegmentedPage:
    """One HTML page cut into text blocks. `segment.walk` fills it, and it lasts for one read."""

    parts: list[str] = field(default_factory=list)  # runs of text, in reading order
    marks: dict[int, Mark] = field(default_factory=dict)  # by position in `parts`
    alts: dict[int, str] = field(default_factory=dict)  # what an IMAGE mark shows

    # One entry a block.
    blocks: list[Block] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    linked: list[int] = field(default_factory=list)  # characters inside links
    own_labels: list[str] = field(default_factory=list)  # of the elements that hold it alone

    # One entry a box: an element with several blocks, and the wrappers that hold the same ones.
    # A box comes after those inside it, so the last is the whole page.
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # tags, classes, ids and roles

    wholes: dict[int, CodeBlock | HtmlTable] = field(default_factory=dict)  # never taken in part
    tables: list[tuple[int, HtmlTable]] = field(default_factory=list)  # each with its first part
    formulas: set[int] = field(default_factory=set)  # blocks that hold one
    has_quotes: bool = False
    boilerplate: list[LexborNode] = field(default_factory=list)  # what the walk passed over

    # Things met on the way, each with the block that it is in or just before.
    images: list[int] = field(default_factory=list)
    headings: list[tuple[int, str]] = field(default_factory=list)  # "h1" to "h6"
    times: list[tuple[int, str]] = field(default_factory=list)  # machine-readable dates
    authors: list[tuple[int, LexborNode]] = field(default_factory=list)

    def is_links(self, index: int) -> bool:
        return self.linked[index] > 0.8 * len(self.texts[index].strip())
