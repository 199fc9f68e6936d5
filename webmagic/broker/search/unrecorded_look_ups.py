"""Replaying an archive of 0.4.0, which looked no work up by its title."""

from __future__ import annotations

from typing import Any

from webmagic.broker.session import Session
from webmagic.errors import warn
from webmagic.request.operations import FETCH, SEARCH
from webmagic.request.typed.work_names import look_ups
from webmagic.text import count


def replayable(session: Session, works: Any, direction: str = "") -> Any:
    """Return a table of works to fetch, or to chase in a `direction`, as the archive has them.

    Offline, a row whose look-up was not recorded is fetched at its own address, or else left out.
    """
    is_table = not {"url", "doi", "pmid"}.isdisjoint(getattr(works, "columns", ()))
    if not (is_table and session.is_offline and (archive := session.archive)):
        return works
    archive.rescan()
    operation, rules = SEARCH if direction else FETCH, session.home.rules(archive)
    recorded = {one.subject for one in archive.recordings() if one.operation is operation}

    def is_recorded(described: str) -> bool:
        (request,) = operation.requests([direction + described], {})
        return any(one.redacted in recorded for one in request.under(rules).aliases())

    rows = look_ups(works, to_fetch=not direction)
    lacking = [bool(described) and not is_recorded(described) for _, described in rows]
    # With no work left to chase, the usual error says what the archive lacks.
    if not any(lacking) or (direction and all(lacking)):
        return works
    fate = "left out" if direction else "read at its own address, or left out if it has none"
    warn(
        f"{archive.name} is offline, and has no look-up by title for "
        f"{count(sum(lacking), 'work')} with no identifier. As in webmagic 0.4.0, each is {fate}."
    )
    kept = [
        not lacks or bool(url and not direction)
        for (url, _), lacks in zip(rows, lacking, strict=True)
    ]
    return works.assign(title=works["title"].mask(lacking))[kept]
