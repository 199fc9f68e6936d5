"""What the displays about archives have in common."""

from __future__ import annotations

from webmagic.frames import markup
from webmagic.frames.table import UncitedTable

WRAPPED = "max-width:720px;overflow-wrap:anywhere"


class ReportTable(UncitedTable):
    def _has_only(self, *layouts: tuple[str, ...]) -> bool:
        """Say whether the columns are still ours, so that a view would hide nothing."""
        return tuple(self.columns) in layouts and not any(self.index.names)


def footnote(note: str) -> str:
    return markup.line(markup.text(note), f"font-size:12px;opacity:0.75;{WRAPPED}")


def size(number: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if number < 999.5:
            return f"{number:.3g} {unit}"
        number /= 1000
    return f"{number:,.1f} GB"
