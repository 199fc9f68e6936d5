"""Reasons that several providers share for not taking a query. None means no objection."""

from __future__ import annotations

from webmagic.model import Query


def too_long(text: str, limit: int) -> str | None:
    if len(text) > limit:
        return f"takes at most {limit:,} characters in a query, and this one has {len(text):,}"
    return None


def too_many_sites(query: Query, limit: int) -> str | None:
    return f"takes at most {limit:,} --site domains" if len(query.sites) > limit else None


def needs_period(query: Query) -> str | None:
    if query.since and not query.since.period:
        return "takes only day, week, month or year for --since"
    return None


def needs_country(query: Query) -> str | None:
    if query.region and not query.region.country:
        return "needs a country in --region, as in en-GB"
    return None


def unknown_region(query: Query, known: object) -> str | None:
    return f"has no region {query.region}" if query.region and not known else None
