"""Working with results: duplicates, passages, quotations and bibliographies."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webmagic.api.base import LazyModule, WebBase
from webmagic.storage.atomic_files import StrPath

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from webmagic.citations.quotations import quote as quotes
    from webmagic.frames.views import page_view
    from webmagic.review import flow as flows
else:
    pd = LazyModule("pandas")
    page_view = LazyModule("webmagic.frames.views.page_view")
    quotes = LazyModule("webmagic.citations.quotations.quote")
    flows = LazyModule("webmagic.review.flow")
    Figure = Any  # matplotlib is an extra


class ReviewMethods(WebBase):
    def dedupe(self, frame: pd.DataFrame, *, titles: bool = True) -> pd.DataFrame:
        """Merge rows that are the same work, keeping every query, provider and hash.

        Rows match by identifier or, unless `titles` is false, by title with author, year and pages.
        """
        from webmagic.review.duplicates.dedupe import dedupe

        return dedupe(frame, titles=titles)

    def passages(
        self, frame: pd.DataFrame, text: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """Rank the passages of pages or abstracts against `text`, and return the best `limit`.

        That is 10 unless given. With no `text`, every passage is listed in order.
        """
        from webmagic.frames.passages_table import passages

        return passages(self.session, frame, text, limit=limit)

    def quote(self, hash: str, text: str) -> quotes.Match:
        """Check that `text` really is in a stored page or file. The result is true only if so."""
        return quotes.quote(self.session, hash, text)

    def check_quotes(
        self,
        text_or_path: StrPath,
        pages: pd.DataFrame | pd.Series | str | Iterable[str] | None = None,
    ) -> pd.DataFrame:
        """Check each quotation in a string, Markdown, LaTeX or a notebook against its source.

        That is the hash cited next in its paragraph, or else any of `pages`: a table of fetched
        pages, or hashes. A row's `status` is exact, edited, other source or not found.
        """
        from webmagic.citations.quotations.check import check_quotes

        return check_quotes(self.session, text_or_path, pages)

    def show(self, hash_or_row: str | pd.Series | pd.DataFrame) -> page_view.PageView:
        """Display the whole of a fetched page, typeset. Nothing is sent, and no image loads."""
        from webmagic.frames.show import show

        return show(self.session, hash_or_row)

    def cite(
        self,
        frame: pd.DataFrame,
        path: StrPath,
        *,
        notes: str | Iterable[str] | None = None,
        titles: bool = True,
    ) -> pd.DataFrame:
        """Write a bibliography: BibTeX (.bib), RIS (.ris) or CSL-JSON (.json).

        `notes` names columns of your own, such as a screening decision, to carry into each entry.
        """
        from webmagic.review.bibliography import cite

        return cite(self.session, frame, Path(path), notes=notes, titles=titles)

    def search_log(
        self,
        frame: pd.DataFrame | None = None,
        *,
        kept: pd.DataFrame | None = None,
        titles: bool = True,
    ) -> pd.DataFrame:
        """Tabulate searches for a methods section: a frame's, or else the open archive's.

        `kept` is what screening left of the frame. The other works count as dropped.
        """
        from webmagic.review.search_log import search_log

        return search_log(self.session, frame, kept=kept, titles=titles)

    def flow(
        self,
        hits: pd.DataFrame,
        stages: Mapping[str, pd.DataFrame] | None = None,
        *,
        titles: bool = True,
    ) -> flows.Flow:
        """Count what de-duplication and each stage of screening kept, as a PRISMA-style diagram.

        `stages` maps each stage's name to the table that it kept, in order.
        """
        return flows.flow(self.session, hits, stages, titles=titles)

    def timeline(self, frame: pd.DataFrame) -> Figure:
        """Chart results by year and provider. It needs matplotlib."""
        from webmagic.review.timeline import timeline

        return timeline(frame)
