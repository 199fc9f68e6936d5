"""Fitting a query to a service's limits, and reasons for not taking one. None is no objection."""

from __future__ import annotations

from collections.abc import Callable

from webmagic.model import Query
from webmagic.text.option_names import spell


def with_site_operators(
    query: Query, fits: Callable[[str], bool], *, group: str = "({})", negation: str = "-"
) -> str:
    """Add every wanted site, and as many excluded ones as fit, for engines with no such field.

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


def too_long(text: str, limit: int) -> str | None:
    if len(text) > limit:
        return f"takes at most {limit:,} characters in a query, and this one has {len(text):,}"
    return None


def too_many_sites(query: Query, limit: int) -> str | None:
    if len(query.sites) > limit:
        return f"takes at most {limit:,} domains in {spell('sites')}"
    return None


def needs_period(query: Query) -> str | None:
    if query.since and not query.since.period:
        return f"takes only day, week, month or year for {spell('since')}"
    return None


def needs_country(query: Query) -> str | None:
    if query.region and not query.region.country:
        return f"needs a country in {spell('region')}, as in en-GB"
    return None


def unknown_region(query: Query, known: object) -> str | None:
    return f"has no region {query.region}" if query.region and not known else None
