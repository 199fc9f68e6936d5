"""Following citations backwards and forwards from works that are already known."""

from __future__ import annotations

from datetime import date
from typing import Any, Literal

from webmagic.broker.search.unrecorded_look_ups import replayable
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.request.options import CacheOptions
from webmagic.request.typed.work_names import chase_queries


class ChaseOptions(CacheOptions, total=False):
    limit: int | Literal["all"] | None
    since: str | int | date | None
    until: str | int | date | None
    keep_going: bool


def chase(session: Session, direction: str, works: object, options: ChaseOptions) -> dict[str, Any]:
    """Return the arguments of the search that lists these works' references, or what cites them."""
    if unknown := set(options) - set(ChaseOptions.__annotations__):
        fix = f"It takes {', '.join(ChaseOptions.__annotations__)}."
        raise WebError(Code.INVALID_INPUT, f"Citation chasing has no option {min(unknown)}.", fix)
    if keep_going := options.get("keep_going", False):
        works = replayable(session, works, direction)
    queries = chase_queries(direction, works, keep_going=keep_going)
    if not queries:
        raise WebError(Code.INVALID_INPUT, "No work was given.", "Give a table, or a DOI.")
    if options.get("limit") is None:
        options["limit"] = "all"
    return {"queries": queries, "provider": "openalex", **options}
