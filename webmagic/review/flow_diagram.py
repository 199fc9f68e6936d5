"""A review's flow as boxes and arrows, laid out once and drawn as SVG or by matplotlib."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import escape

from webmagic.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In points, from the top left. One arm is 16 cm wide, which fills a printed page's text.
_MARGIN, _GAP, _BAND, _BOX, _BESIDE = 6, 24, 22, 193, 24
_FONT, _LEADING, _PADDING = 10, 13, 9
_LINE_WIDTH, _ARROWHEAD = 0.8, 6
_PHASE_HEIGHT = 76  # the least that leaves room for a phase's name beside its boxes
_CHARACTERS, _BOLD_CHARACTERS = 35, 29  # to a line of a box, even in a font as wide as DejaVu Sans
_INK, _PAPER, _TINT, _HEADING = "#000000", "#ffffff", "#dce8f5", "#fbe3a1"

Point = tuple[float, float]


class Shape(NamedTuple):
    corners: list[Point]
    fill: str


class Label(NamedTuple):
    text: str
    centre: Point
    bold: bool
    upright: bool = True
    size: float = _FONT


class Diagram(NamedTuple):
    width: float
    height: float
    shapes: list[Shape]
    labels: list[Label]


class Step(NamedTuple):
    """A box, and the one beside it for what left there. The first line of each is its heading."""

    phase: str
    kept: Sequence[str]
    removed: Sequence[str]


class Arm(NamedTuple):
    heading: str
    steps: Sequence[Step | None]  # None passes over a row


def counted(words: str, number: int) -> str:
    return f"{one_line(words, 200)} (n\u00a0=\u00a0{number:,})"


def lay_out(arms: Sequence[Arm], previous: Sequence[str] = (), credit: str = "") -> Diagram:
    """A later arm joins the first at the row below its own last, and `previous` at the last row."""
    start, span = _MARGIN + _BAND + 10, 2 * _BOX + _BESIDE
    lefts = [start + bool(previous) * (_BOX + _GAP) + at * (span + _GAP) for at in range(len(arms))]
    diagram = Diagram(lefts[-1] + span + _MARGIN, 0, [], [])
    top: float = _MARGIN
    if arms[0].heading:
        headings = [(left, span, arm.heading) for left, arm in zip(lefts, arms, strict=True)]
        for left, width, words in headings + [(start, _BOX, "Previous studies")] * bool(previous):
            diagram.shapes.append(_rectangle(left, width, top, top + _BAND, _HEADING))
            diagram.labels.append(Label(words, (left + width / 2, top + _BAND / 2), True))
        top += _BAND + 10
    rows: list[Point] = []  # the top and bottom of each
    bands: dict[str, Point] = {}
    for at, lead in enumerate(arms[0].steps):
        assert lead
        steps = [step for arm in arms for step in arm.steps[at : at + 1] if step]
        boxes = [box for step in steps for box in (step.kept, step.removed)]
        height = max(map(_height, boxes if at else [*boxes, previous]))
        is_alone = sum(bool(one and one.phase == lead.phase) for one in arms[0].steps) == 1
        rows.append((top, top + max(height, _PHASE_HEIGHT * is_alone)))
        bands[lead.phase] = (bands.get(lead.phase, rows[-1])[0], rows[-1][1])
        top = rows[-1][1] + _GAP
    for left, arm in zip(lefts, arms, strict=True):
        end = _draw_arm(diagram, left, arm, rows)
        if arm is not arms[0]:
            middle = sum(rows[len(arm.steps)]) / 2
            _arrow(diagram, end, (end[0], middle), (lefts[0] + _BOX, middle))
    if previous:
        _box(diagram, start, *rows[0], previous)
        centre, middle = start + _BOX / 2, sum(rows[-1]) / 2
        _arrow(diagram, (centre, rows[0][1]), (centre, middle), (lefts[0], middle))
    for phase, band in bands.items():
        diagram.shapes.append(_rectangle(_MARGIN, _BAND, *band, _TINT))
        diagram.labels.append(Label(phase, (_MARGIN + _BAND / 2, sum(band) / 2), True, False))
    if credit:
        diagram.labels.append(Label(credit, (diagram.width / 2, top - 8), False, size=8))
    return diagram._replace(height=top + _MARGIN - (0 if credit else _GAP))


def _draw_arm(diagram: Diagram, left: float, arm: Arm, rows: Sequence[Point]) -> Point:
    """Return the foot of its last box."""
    centre, foot = left + _BOX / 2, 0.0
    for step, (top, bottom) in zip(arm.steps, rows, strict=False):
        if not step:
            continue
        if foot:
            _arrow(diagram, (centre, foot), (centre, top))
        _box(diagram, left, top, foot := bottom, step.kept)
        if step.removed:
            middle, half = (top + bottom) / 2, _height(step.removed) / 2
            side = left + _BOX + _BESIDE
            _box(diagram, side, middle - half, middle + half, step.removed)
            _arrow(diagram, (left + _BOX, middle), (side, middle))
    return centre, foot


def _wrapped(lines: Sequence[str]) -> list[tuple[str, bool]]:
    """Return the lines as they are drawn, and whether each is bold."""
    return [(part, not at) for at, line in enumerate(lines) for part in _wrap(line, not at)]


def _wrap(line: str, is_bold: bool) -> list[str]:
    is_wide = any(ord(character) >= 0x2E80 for character in line)  # Chinese, Japanese or Korean
    has_capitals = sum(map(str.isupper, line)) > len(line) / 3
    characters = _BOLD_CHARACTERS if is_bold else _CHARACTERS
    return textwrap.wrap(line, int(characters * (0.5 if is_wide else 0.75 if has_capitals else 1)))


def _height(lines: Sequence[str]) -> float:
    return max(2, len(_wrapped(lines))) * _LEADING + 2 * _PADDING


def _rectangle(left: float, width: float, top: float, bottom: float, fill: str) -> Shape:
    return Shape([(left, top), (left + width, top), (left + width, bottom), (left, bottom)], fill)


def _box(diagram: Diagram, left: float, top: float, bottom: float, lines: Sequence[str]) -> None:
    diagram.shapes.append(_rectangle(left, _BOX, top, bottom, _PAPER))
    drawn = _wrapped(lines)
    first = (top + bottom - (len(drawn) - 1) * _LEADING) / 2
    for at, (text, bold) in enumerate(drawn):
        diagram.labels.append(Label(text, (left + _BOX / 2, first + at * _LEADING), bold))


def _arrow(diagram: Diagram, *path: Point) -> None:
    """Each leg is level or upright."""
    (from_x, from_y), (x, y) = path[-2:]
    across, down = (x > from_x) - (x < from_x), (y > from_y) - (y < from_y)
    tip, half = (x - across, y - down), _ARROWHEAD / 2.5
    x, y = tip[0] - across * _ARROWHEAD, tip[1] - down * _ARROWHEAD
    head = [tip, (x - down * half, y - across * half), (x + down * half, y + across * half)]
    diagram.shapes.extend(Shape(list(leg), _INK) for leg in pairwise([*path[:-1], tip]))
    diagram.shapes.append(Shape(head, _INK))


def _baseline(label: Label) -> Point:
    (x, y), drop = label.centre, 0.35 * _FONT
    return (x, y + drop) if label.upright else (x + drop, y)


def as_svg(diagram: Diagram) -> str:
    width, height = diagram.width, diagram.height
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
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
        size = "" if label.size == _FONT else f' font-size="{label.size}"'
        parts.append(f'<text x="{x:g}" y="{y:g}"{weight}{size}{turn}>{escape(label.text)}</text>')
    return "\n".join([*parts, "</svg>\n"])


def as_figure(diagram: Diagram) -> Figure:
    from matplotlib.figure import Figure
    from matplotlib.patches import Polygon

    figure = Figure(figsize=(diagram.width / 72, diagram.height / 72), facecolor=_PAPER)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, diagram.width), ylim=(diagram.height, 0))
    axes.set_axis_off()
    for corners, fill in diagram.shapes:
        axes.add_patch(Polygon(corners, facecolor=fill, edgecolor=_INK, linewidth=_LINE_WIDTH))
    for label in diagram.labels:
        axes.text(
            *_baseline(label),
            label.text,
            color=_INK,
            size=label.size * 0.88,  # matplotlib's own font is wider than Helvetica
            weight="bold" if label.bold else "normal",
            ha="center",
            rotation=0 if label.upright else 90,
            rotation_mode="anchor",
            parse_math=False,
        )
    return figure
