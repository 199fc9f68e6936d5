"""Working with results: duplicates, passages, quotations and bibliographies."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from webmagic.api.base import LazyModule, WebBase
from webmagic.atomic_files import StrPath

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from webmagic.display import page_view
    from webmagic.review.passages import quotes
else:
    pd = LazyModule("pandas")
    page_view = LazyModule("webmagic.display.page_view")
    quotes = LazyModule("webmagic.review.passages.quotes")
    Figure = Any  # matplotlib is an extra


class ReviewMethods(WebBase):
    def dedupe(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Merge rows that are the same work, keeping every query, provider and hash."""
        from webmagic.review.works.dedupe import dedupe

        return dedupe(frame)

    def passages(
        self, frame: pd.DataFrame, text: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """Rank the passages of pages or abstracts against `text`, and return the best `limit`.

        That is 10 unless given. With no `text`, every passage is listed in order.
        """
        from webmagic.review.passages.passages import passages

        return passages(self.session, frame, text, limit=limit)

    def quote(self, hash: str, text: str) -> quotes.Match:
        """Check that `text` really is in a fetched page. The result is true only if so."""
        return quotes.quote(self.session, hash, text)

    def show(self, hash_or_row: str | pd.Series | pd.DataFrame) -> page_view.PageView:
        """Display the whole of a fetched page, typeset. Nothing is sent, and no image loads."""
        from webmagic.review.passages.show import show

        return show(self.session, hash_or_row)

    def cite(self, frame: pd.DataFrame, path: StrPath) -> pd.DataFrame:
        """Write a bibliography: BibTeX (.bib), RIS (.ris) or CSL-JSON (.json)."""
        from webmagic.review.citations import cite

        return cite(self.session, frame, Path(path))

    def search_log(self, frame: pd.DataFrame | None = None) -> pd.DataFrame:
        """Tabulate searches for a methods section: a frame's, or else the open archive's."""
        from webmagic.review.works.search_log import search_log

        return search_log(self.session, frame)

    def timeline(self, frame: pd.DataFrame) -> Figure:
        """Chart results by year and provider. It needs matplotlib."""
        from webmagic.review.works.timeline import timeline

        return timeline(frame)
