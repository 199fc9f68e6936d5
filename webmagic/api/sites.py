"""Whole sites: the links of fetched pages, and the past of an address."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

from webmagic.api.base import LazyModule
from webmagic.api.requests import RequestMethods
from webmagic.errors import hide_traceback
from webmagic.request.typed.pasted_lists import addresses_in

if TYPE_CHECKING:
    import pandas as pd
else:
    pd = LazyModule("pandas")


class SiteMethods(RequestMethods):
    @hide_traceback
    def links(self, pages: pd.DataFrame | str) -> pd.DataFrame:
        """List the http(s) links of fetched pages, sitemaps and feeds. Nothing is sent.

        Give a table from `fetch`, one of its rows, or a hash. The result can go to `fetch`.
        """
        from webmagic.frames.links_table import links

        return links(self.session, pages)

    @hide_traceback
    def history(
        self,
        url: str | Iterable[str | None] | pd.DataFrame,
        since: str | int | date | None = None,
        until: str | int | date | None = None,
        *,
        refresh: bool = False,
        repin: bool = False,
    ) -> pd.DataFrame:
        """List the Wayback Machine's captures of an address, oldest first, as a recorded search.

        Give its rows to `fetch` to read those very captures.
        """
        return self.search(
            addresses_in(url),
            provider="wayback",
            limit="all",
            since=since,
            until=until,
            refresh=refresh,
            repin=repin,
        )
