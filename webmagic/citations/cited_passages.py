"""A manuscript's citations in order, each with its stored page and its checked quotations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from webmagic.broker.session import Session
from webmagic.citations.manuscripts.given_paths import Sources
from webmagic.citations.manuscripts.paragraph import Citation
from webmagic.citations.quotations.check import judge_of
from webmagic.citations.quotations.judge import CheckedQuotation, Judge
from webmagic.citations.quotations.source import Source
from webmagic.text.urls import mask_in_text


class CitedPassage(NamedTuple):
    place: str
    sentence: str  # plain text, as the manuscript's reader sees it
    typed: str  # nothing, for a quotation that has no citation
    url: str
    source: Source | None
    reason: str  # why there is no source
    is_listed: bool  # it stands in a reference list or a note
    quotations: tuple[CheckedQuotation, ...]


def cited_passages(session: Session, sources: Sources, path: Path) -> list[CitedPassage]:
    """Return an item for each page that each citation names, and for each uncited quotation."""
    assert session.archive
    manuscript = sources.manuscript(path)
    judge = judge_of(session, sources, path, [session.archive])
    checked: defaultdict[int, list[CheckedQuotation]] = defaultdict(list)
    found: list[tuple[tuple[int, int], CitedPassage]] = []
    for quotation in manuscript.quotations:
        if one := judge.check(quotation):
            if cited := quotation.cited:
                holders = [x for x in cited if one.source in judge.sources([x])]
                checked[(holders or cited)[0].number].append(one)
            else:
                words = (quotation.place, mask_in_text(quotation.sentence), "", "")
                passage = CitedPassage(*words, None, "no page is cited for it", False, (one,))
                found.append((quotation.order, passage))
    for mention in manuscript.mentions:
        pages = list(_pages(judge, mention.citation))
        own = defaultdict(list)
        for one in checked[mention.citation.number]:
            holding = (at for at, (_, source, _) in enumerate(pages) if source is one.source)
            own[next(holding, 0)].append(one)
        typed, sentence = judge.resolver.masked(mention.citation.label), mention.sentence
        for at, page in enumerate(pages):
            words = (mention.place, mask_in_text(sentence), typed, page[0])
            passage = CitedPassage(*words, *page[1:], mention.is_listed, tuple(own[at]))
            found.append((mention.order, passage))
    return [passage for _, passage in sorted(found, key=lambda pair: pair[0])]


def _pages(judge: Judge, citation: Citation) -> Iterator[tuple[str, Source | None, str]]:
    parts = [citation._replace(hashes=(digest,), urls=()) for digest in citation.hashes]
    for part in parts or [citation._replace(urls=(url,)) for url in citation.urls] or [citation]:
        source = next(iter(judge.sources([part])), None)
        reason = "" if source else "; ".join(judge.why_unread([part]))
        yield judge.resolver.masked("".join(part.urls)), source, reason
