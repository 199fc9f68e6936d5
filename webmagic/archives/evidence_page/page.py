"""Laying out a manuscript's citations, each beside what its source says."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

from markupsafe import Markup

from webmagic.archives.evidence_page.markup import html, in_base64, whole_page, with_digest
from webmagic.archives.evidence_page.pdf_pictures import pictures_of
from webmagic.archives.evidence_page.shown_source import ShownSource
from webmagic.archives.stamps.stamp_files import StampFolder
from webmagic.broker.session import Session
from webmagic.citations.cited_passages import CitedPassage, cited_passages
from webmagic.citations.manuscripts.find_quotations import MIN_WORDS
from webmagic.citations.manuscripts.given_paths import Sources
from webmagic.citations.quotations.judge import NOT_FOLLOWED, CheckedQuotation
from webmagic.citations.quotations.source import Source
from webmagic.errors import Code, WebError
from webmagic.request.redactor import Redactor
from webmagic.storage.recording import Recording
from webmagic.storage.trees.embedded_zip import MAX_PAGE_BYTES
from webmagic.text import count, one_line
from webmagic.text.option_names import spell
from webmagic.text.urls import mask_in_text

# For each finding: its colour, its label on a citation, and how the summary counts it.
_FINDINGS = {
    "unread": ("bad", "No stored source", "citation", "with no stored source"),
    "not found": ("bad", "Not found", "quotation", "not found"),
    "other source": ("bad", "In another source", "quotation", "from another source"),
    "edited": ("doubt", "Edited", "quotation", "edited, for you to judge"),
    "unfollowed": ("doubt", "Source not followed", "quotation", "whose source was not followed"),
    "unchecked": ("doubt", "Not checked", "quotation", "not checked"),
    "exact": ("good", "Exact", "quotation", "exact"),
}
_QUOTED_AGAIN = 60  # characters


class EvidencePage:
    """The page for one call of `pack`. It shows nothing of a source that is not in the zip."""

    def __init__(self, session: Session, given: Sources, shipped: Sequence[Recording]) -> None:
        assert session.archive
        self._session = session
        self._shipped = {one.hash: one for one in shipped}
        self._objects = {x for one in shipped for x in one.hashes if x not in one.withheld}
        self._sources: dict[str, ShownSource] = {}
        self._findings: defaultdict[str, list[int]] = defaultdict(list)  # the citations with each
        manuscripts = given.manuscripts()
        passages = [
            # The author's folders are no part of the evidence.
            one._replace(place=one.place.removeprefix(f"{path.parent}{os.sep}"))
            for path in manuscripts
            for one in cited_passages(session, given, path)
        ]
        if not passages:
            cause = "An evidence page shows citations, and the text of those files has none."
            raise WebError(Code.INVALID_INPUT, cause, "Name the manuscript too, or pack a zip.")
        _check_for_secrets(passages, Redactor(session.home.known_secrets()))
        self._pictures = self._draw([each for one in passages for each in one.quotations])
        self._drawn: set[tuple[str, int]] = set()
        sentences = groupby(passages, lambda one: (one.place, one.sentence))
        self._citations = [
            self._citation(number, list(group)) for number, (_, group) in enumerate(sentences, 1)
        ]
        stamps = StampFolder(session.archive).stamps
        self._articles = [one.article(stamps) for one in self._sources.values()]
        self._title = "Evidence for " + ", ".join(one.name for one in manuscripts)

    def wrap(self, file: BinaryIO) -> None:
        """Replace the zip that a file holds with the page, which has that zip inside it."""
        _check_size(file.tell())
        file.seek(0)
        parts = self._summary(), self._citations, self._articles
        page = whole_page(self._title, *parts, file.read(), len(self._objects))
        _check_size(len(page))
        file.seek(0)
        file.write(page)

    def remark(self) -> str:
        """Tell the author what the reader will see first."""
        findings = "".join(f"; {words}" for _, words, _ in self._counts())
        return f"It shows {self._extent()}{findings}."

    def _extent(self) -> str:
        return (
            f"{count(len(self._citations), 'citation')} and {count(len(self._sources), 'source')}"
        )

    def _counts(self) -> Iterator[tuple[str, str, list[int]]]:
        for finding, (colour, _, noun, words) in _FINDINGS.items():
            if numbers := self._findings.get(finding):
                yield colour, f"{count(len(numbers), noun)} {words}", numbers

    def _summary(self) -> Markup:
        items = []
        for colour, words, numbers in self._counts():
            links = (html('<a href="#citation-{0}">{0}</a>', n) for n in dict.fromkeys(numbers))
            where = ": see " + Markup(", ").join(links) if colour != "good" else ""
            items.append(html('<li><b class="{}">{}</b>{}</li>', colour, words, where))
        content = html(
            "<p>Here are {}. Only quotations of {} words or more were compared with the sources, "
            "and not paraphrases or figures.</p><ul>{}</ul>",
            self._extent(),
            MIN_WORDS,
            Markup().join(items),
        )
        return with_digest("summary", "the-summary", content)

    def _citation(self, number: int, cited: list[CitedPassage]) -> Markup:
        first = cited[0]
        parts = [
            html("<h3>{}. {}{}</h3>", number, first.place, ", in the references" * first.is_listed),
            html('<p class="sentence" dir="auto">{}</p>', mask_in_text(first.sentence)),
        ]
        seen = set()
        for one in cited:
            if shown := self._shown(one.source):
                parts.append(html("<p>Cites {}</p>", shown.reference()))
            elif one.typed:
                # Why a hash cannot be read may name the author's folders.
                reason = one.reason if one.url else ""
                about = reason or f"{one.url or one.typed} names no readable page in this archive"
                parts.append(self._finding(number, "unread", about))
            for quotation in one.quotations:
                if quotation.row not in seen:
                    seen.add(quotation.row)
                    parts += self._quotation(
                        number, f"quotation-{number}-{len(seen)}", one, quotation
                    )
        return with_digest("citation", f"citation-{number}", Markup().join(parts))

    def _quotation(
        self, number: int, name: str, cited: CitedPassage, quotation: CheckedQuotation
    ) -> Iterator[Markup]:
        row, source = quotation.row, quotation.source
        # Its start is enough to tell it from another in the sentence above.
        limit = _QUOTED_AGAIN if row.quotation in cited.sentence else None
        words = html("“<bdi>{}</bdi>”", one_line(mask_in_text(row.quotation), limit))
        if any(one and not self._has_text(one) for one in (cited.source, source)):
            yield self._finding(number, "unchecked", words, "its source’s text is not here")
            return
        if row.status == "other source":
            remarks = "the words are not in the source that is cited"
        elif source or cited.source:
            remarks = "; ".join(row.where.split(" · ")[1:])  # the first is its place
        else:
            remarks = "its source is not stored" if cited.typed else cited.reason
        is_unfollowed = row.status == "exact" and row.where.endswith(NOT_FOLLOWED)
        yield self._finding(number, "unfollowed" if is_unfollowed else row.status, words, remarks)
        if not (source and quotation.span and (shown := self._shown(source))):
            return
        if not cited.source or source.snapshot.hash != cited.source.snapshot.hash:
            yield html("<p>This passage is from {}</p>", shown.reference())
        is_found = row.status != "not found"
        if not is_found:
            yield html("<small>The nearest passage:</small>")
        yield shown.excerpt(quotation.text, quotation.span, name if is_found else None)
        yield from (self._picture(shown, page) for page in _pages_of(quotation))

    def _finding(self, number: int, finding: str, about: str, remarks: str = "") -> Markup:
        self._findings[finding].append(number)
        colour, label, *_ = _FINDINGS[finding]
        template = '<p><b class="{}">{}:</b> {} <small>{}</small></p>'
        return html(template, colour, label, about, remarks and f"({remarks})")

    def _has_text(self, source: Source) -> bool:
        return source.snapshot.hash in self._objects

    def _shown(self, source: Source | None) -> ShownSource | None:
        if not source or (digest := source.snapshot.hash) not in self._shipped:
            return None
        if digest not in self._sources:
            number, is_withheld = len(self._sources) + 1, not self._has_text(source)
            self._sources[digest] = ShownSource(number, source, is_withheld=is_withheld)
        return self._sources[digest]

    def _draw(self, quotations: list[CheckedQuotation]) -> dict[str, dict[int, bytes]]:
        wanted: defaultdict[Source, set[int]] = defaultdict(set)
        for one in quotations:
            if one.source and self._has_text(one.source) and (pages := _pages_of(one)):
                wanted[one.source].update(pages)
        return {
            source.snapshot.hash: pictures_of(self._session, source.snapshot, sorted(pages))
            for source, pages in wanted.items()
        }

    def _picture(self, shown: ShownSource, page: int) -> Markup:
        digest, name = shown.source.snapshot.hash, f"source-{shown.number}-page-{page}"
        if not (png := self._pictures[digest].get(page)):
            return html("<p><small>Page {} of the PDF could not be drawn.</small></p>", page)
        if (digest, page) in self._drawn:
            return html(
                '<p><small><a href="#{}">Page {} is shown above</a></small></p>', name, page
            )
        self._drawn.add((digest, page))
        return html(
            '<figure id="{0}"><figcaption>{1}, as printed:</figcaption>'
            '<img alt="{1}" src="data:image/png;base64,{2}"></figure>',
            name,
            f"Page {page} of source {shown.number}",
            in_base64(png),
        )


def _check_size(size: int) -> None:
    if size > MAX_PAGE_BYTES:
        cause = f"The page would be over {MAX_PAGE_BYTES // 10**6} MB, too much for a browser."
        fix = f"Pack a zip, or add {spell('hashes_only', True)}."
        raise WebError(Code.TOO_LARGE, cause, fix)


def _check_for_secrets(passages: Sequence[CitedPassage], known: Redactor) -> None:
    """The zip has had its own scan, which did not see the manuscript."""
    for one in passages:
        quoted = (x for each in one.quotations for x in (each.row.quotation, each.row.where))
        words = [one.sentence, one.typed, one.url, *quoted]
        if known.is_in(["\n".join(words).encode()]):
            cause = f"Nothing was packed: a secret of your vault or environment is in {one.place}."
            raise WebError(Code.INVALID_INPUT, cause, "Take it out of the manuscript.")


def _pages_of(quotation: CheckedQuotation) -> list[int]:
    """Return the pages of a PDF on which it starts and ends."""
    source, span = quotation.source, quotation.span
    if not (source and span):
        return []
    return sorted({page for at in (span[0], span[1] - 1) if (page := source.page_at(at))})
