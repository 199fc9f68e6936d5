"""What the tables of `verify` and `check_quotes` share: a verdict that a program can test."""

from __future__ import annotations

from typing import Any

from webmagic.frames.table import Table

PASSING = ("ok", "withheld", "exact", "edited")


class CheckedTable(Table):
    """A table with a `status` for each thing that was checked."""

    @property
    def ok(self) -> bool:
        """Whether there are rows and all of them passed. A filtered table speaks of its own."""
        return "status" in self and not self.empty and bool(self["status"].isin(PASSING).all())

    def __getstate__(self) -> dict[str, Any]:
        # A pickle loads as one of the base classes, which cannot work this out.
        return {**super().__getstate__(), "ok": self.ok}  # type: ignore[dict-item]
