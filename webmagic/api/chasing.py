"""Following citations backwards and forwards from works that are already known."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Literal, Unpack

from webmagic.api.base import LazyModule, takes_options
from webmagic.api.requests import RequestMethods
from webmagic.errors import Code, WebError, hide_traceback
from webmagic.request.operations.search import SEARCH
from webmagic.request.options import CacheOptions
from webmagic.request.typed.work_names import CITING, REFERENCES, chase_queries

if TYPE_CHECKING:
    import pandas as pd
else:
    pd = LazyModule("pandas")


class ChaseOptions(CacheOptions, total=False):
    limit: int | Literal["all"] | None
    since: str | int | date | None
    until: str | int | date | None
    keep_going: bool


class ChasingMethods(RequestMethods):
    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def references(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """List what these works cite, by OpenAlex: a recorded search for each, with no limit.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids.
        """
        return self._chase(REFERENCES, works, options)

    @hide_traceback
    @takes_options(SEARCH, ChaseOptions)
    def cited_by(
        self, works: str | Iterable[str | None] | pd.DataFrame, **options: Unpack[ChaseOptions]
    ) -> pd.DataFrame:
        """List what cites these works, by OpenAlex: a recorded search for each, with no limit.

        Give a table of results, or DOIs, `pmid:` ids, `arxiv:` ids or OpenAlex ids.
        """
        return self._chase(CITING, works, options)

    def _chase(self, direction: str, works: object, options: ChaseOptions) -> pd.DataFrame:
        if unknown := set(options) - set(ChaseOptions.__annotations__):
            fix = f"It takes {', '.join(ChaseOptions.__annotations__)}."
            raise WebError(
                Code.INVALID_INPUT, f"Citation chasing has no option {min(unknown)}.", fix
            )
        queries = chase_queries(direction, works, keep_going=options.get("keep_going", False))
        if not queries:
            raise WebError(Code.INVALID_INPUT, "No work was given.", "Give a table, or a DOI.")
        if options.get("limit") is None:
            options["limit"] = "all"
        return self.search(queries, provider="openalex", **options)
