"""Drawing counts by year. Importing this needs matplotlib."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Mapping
from itertools import product

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999999")
_HATCHES = ("", "///", "...", "xxx")


class Chart(Figure):
    """Shows in a notebook by itself. Going through pyplot would show it twice, and keep it."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=180)
        return image.getvalue(), {"width": round(self.get_figwidth() * 90)}


def stacked_years(series: Mapping[str, Counter[int]], title: str) -> Figure:
    figure = Chart(figsize=(8, 3.6), layout=ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.12))
    axes = figure.subplots()
    axes.set_title(title, loc="left", fontsize=11)
    if not series:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No result has a date.", ha="center", transform=axes.transAxes)
        return figure
    below: Counter[int] = Counter()
    styles = list(product(_HATCHES, _COLOURS))
    for place, (name, counts) in enumerate(series.items()):
        hatch, colour = styles[place % len(styles)]
        years = sorted(counts)
        heights, bottoms = [counts[year] for year in years], [below[year] for year in years]
        axes.bar(years, heights, bottom=bottoms, label=name, color=colour, hatch=hatch)
        below += counts
    margin = max(0.9, (5 - max(below) + min(below)) / 2)  # or a lone year fills the frame
    axes.set_xlim(min(below) - margin, max(below) + margin)
    axes.set_ylim(0, max(below.values()) * 1.06)
    axes.set_ylabel("Results")
    for axis, style in ((axes.xaxis, "{x:.0f}"), (axes.yaxis, "{x:,.0f}")):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(StrMethodFormatter(style))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", alpha=0.3)
    legend = axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), reverse=True)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure
