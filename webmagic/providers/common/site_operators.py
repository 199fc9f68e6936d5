"""Write domain filters into the query, for engines that have no field for them."""

from __future__ import annotations

from collections.abc import Callable

from webmagic.model import Query


def with_site_operators(
    query: Query, fits: Callable[[str], bool], *, group: str = "({})", negation: str = "-"
) -> str:
    """Add every wanted site, and as many excluded ones as fit.

    The broker filters the rows again, so an exclusion that is left out is still applied.
    """
    text = query.text
    if query.sites:
        wanted = " OR ".join(f"site:{domain}" for domain in query.sites)
        text += " " + (group.format(wanted) if len(query.sites) > 1 else wanted)
    for domain in query.exclude:
        longer = f"{text} {negation}site:{domain}"
        if not fits(longer):
            break
        text = longer
    return text
