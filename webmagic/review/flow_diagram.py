"""A review's flow as boxes and arrows, laid out once and drawn as SVG or by matplotlib."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import escape

from webmagic.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In points, from the top left. The whole is 16 cm wide, which fills a printed page's text.
_WIDTH, _MARGIN, _GAP = 454, 6, 24
_FONT, _LEADING, _PADDING = 10, 13, 9
_BAND, _MAIN, _SIDE = (6, 22), (38, 214), (286, 162)  # each column's left edge and width
_LINE_WIDTH, _ARROWHEAD = 0.8, 6
_FIRST_BOX, _OTHER_BOXES = 90, 66  # least heights, which leave room for the labels beside them
_CHARACTERS = 32  # to a line of the main column
_INK, _PAPER, _TINT = "#000000", "#ffffff", "#dce8f5"

Point = tuple[float, float]


class Shape(NamedTuple):
    corners: list[Point]
    fill: str


class Label(NamedTuple):
    text: str
    centre: Point
    bold: bool
    upright: bool = True


class Diagram(NamedTuple):
    height: float
    shapes: list[Shape]
    labels: list[Label]


def lay_out(stages: Sequence[str], kept: Sequence[int], sources: Mapping[str, int]) -> Diagram:
    """`kept` has the records identified, those that are distinct, and what each stage left."""
    listed = [f"{one_line(name, 60)} {_n(number)}" for name, number in sources.items()]
    steps = [("Identification", f"Records identified {_n(kept[0])}", listed)]
    for name, number in zip(stages, kept[1:], strict=False):
        steps.append(("Screening", name, [f"Records screened {_n(number)}"]))
    if stages:
        steps.append(("Included", f"Works included {_n(kept[-1])}", []))
    else:
        steps.append(("Screening", f"Records to screen {_n(kept[-1])}", []))

    diagram = Diagram(0, [], [])
    bands: dict[str, Point] = {}
    top: float = _MARGIN
    for at, (phase, heading, details) in enumerate(steps):
        lines = [(part, line is heading) for line in (heading, *details) for part in _wrap(line)]
        least = _OTHER_BOXES if at else _FIRST_BOX
        bottom = top + max(least, len(lines) * _LEADING + 2 * _PADDING)
        _box(diagram, _MAIN, top, bottom, lines)
        bands[phase] = (bands.get(phase, (top, top))[0], bottom)
        if at + 1 < len(steps):
            middle, centre = (top + bottom) / 2, _MAIN[0] + _MAIN[1] / 2
            gone = "Records excluded" if at else "Duplicates removed"
            aside = [(gone, False), (_n(kept[at] - kept[at + 1]), False)]
            _box(diagram, _SIDE, middle - 22, middle + 22, aside)
            _arrow(diagram, (sum(_MAIN), middle), (_SIDE[0], middle))
            _arrow(diagram, (centre, bottom), (centre, bottom + _GAP))
        top = bottom + _GAP
    for phase, (start, end) in bands.items():
        diagram.shapes.append(_rectangle(_BAND, start, end, _TINT))
        diagram.labels.append(
            Label(phase, (_BAND[0] + _BAND[1] / 2, (start + end) / 2), True, False)
        )
    return diagram._replace(height=top - _GAP + _MARGIN)


def _n(number: int) -> str:
    return f"(n\u00a0=\u00a0{number:,})"


def _wrap(line: str) -> list[str]:
    is_wide = any(ord(character) >= 0x2E80 for character in line)  # Chinese, Japanese or Korean
    return textwrap.wrap(line, _CHARACTERS * 5 // 9 if is_wide else _CHARACTERS)


def _rectangle(column: Point, top: float, bottom: float, fill: str) -> Shape:
    left, right = column[0], sum(column)
    return Shape([(left, top), (right, top), (right, bottom), (left, bottom)], fill)


def _box(
    diagram: Diagram, column: Point, top: float, bottom: float, lines: list[tuple[str, bool]]
) -> None:
    diagram.shapes.append(_rectangle(column, top, bottom, _PAPER))
    first = (top + bottom - (len(lines) - 1) * _LEADING) / 2
    for at, (text, bold) in enumerate(lines):
        diagram.labels.append(Label(text, (column[0] + column[1] / 2, first + at * _LEADING), bold))


def _arrow(diagram: Diagram, start: Point, end: Point) -> None:
    """Point right, or down."""
    (x, y), half = end, _ARROWHEAD / 2.5
    if start[1] == y:
        head = [(x - 1, y), (x - 1 - _ARROWHEAD, y - half), (x - 1 - _ARROWHEAD, y + half)]
    else:
        head = [(x, y - 1), (x - half, y - 1 - _ARROWHEAD), (x + half, y - 1 - _ARROWHEAD)]
    diagram.shapes.extend([Shape([start, head[0]], _INK), Shape(head, _INK)])


def _baseline(label: Label) -> Point:
    (x, y), drop = label.centre, 0.35 * _FONT
    return (x, y + drop) if label.upright else (x + drop, y)


def as_svg(diagram: Diagram) -> str:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}pt" height="{diagram.height}pt" '
        f'viewBox="0 0 {_WIDTH} {diagram.height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="{_FONT}" text-anchor="middle">',
        f'<rect width="100%" height="100%" fill="{_PAPER}"/>',
    ]
    for corners, fill in diagram.shapes:
        points = " ".join(f"{x:g},{y:g}" for x, y in corners)
        stroke = f'stroke="{_INK}" stroke-width="{_LINE_WIDTH}"'
        parts.append(f'<polygon points="{points}" fill="{fill}" {stroke}/>')
    for label in diagram.labels:
        x, y = _baseline(label)
        weight = ' font-weight="bold"' if label.bold else ""
        turn = "" if label.upright else f' transform="rotate(-90 {x:g} {y:g})"'
        parts.append(f'<text x="{x:g}" y="{y:g}"{weight}{turn}>{escape(label.text)}</text>')
    return "\n".join([*parts, "</svg>\n"])


def as_figure(diagram: Diagram) -> Figure:
    from matplotlib.figure import Figure
    from matplotlib.patches import Polygon

    figure = Figure(figsize=(_WIDTH / 72, diagram.height / 72), facecolor=_PAPER)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(diagram.height, 0))
    axes.set_axis_off()
    for corners, fill in diagram.shapes:
        axes.add_patch(Polygon(corners, facecolor=fill, edgecolor=_INK, linewidth=_LINE_WIDTH))
    for label in diagram.labels:
        axes.text(
            *_baseline(label),
            label.text,
            color=_INK,
            size=_FONT * 0.88,  # matplotlib's own font is wider than Helvetica
            weight="bold" if label.bold else "normal",
            ha="center",
            rotation=0 if label.upright else 90,
            rotation_mode="anchor",
            parse_math=False,
        )
    return figure
