"""One source on the page: where and when it came from, and its text with the quotations marked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from markupsafe import Markup

from webmagic.archives.evidence_page.markup import address, html, with_digest
from webmagic.archives.stamps.stamp_files import Stamp
from webmagic.citations.quotations.searchable import Span
from webmagic.citations.quotations.source import Source
from webmagic.request.operations.add import SuppliedSnapshot
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line
from webmagic.text.hashes import PREFIX
from webmagic.text.markdown import rendered
from webmagic.text.offsets import OffsetMappedText
from webmagic.text.urls import host_of

_CONTEXT = 350  # characters on each side of a quotation
_LONGEST_TEXT = 500_000  # characters
# Anything else is saved as text: a web page, once saved, would run its scripts and load its images.
_SUFFIXES = {"pdf": ".pdf", "docx": ".docx", "xlsx": ".xlsx", "html": ".html.txt"}


class ShownSource:
    """Lasts for the making of one page. Of a source that `is_withheld`, it gives no word."""

    def __init__(self, number: int, source: Source, *, is_withheld: bool) -> None:
        self.number, self.source, self.is_withheld = number, source, is_withheld
        self._snapshot = snapshot = source.snapshot
        self._page = snapshot if isinstance(snapshot, FetchSnapshot) else None
        self._marks: list[tuple[int, int, str]] = []

    @property
    def title(self) -> str:
        title = self._page and not self.is_withheld and self._page.title
        return one_line(title or self._snapshot.subject, 200)

    def reference(self) -> Markup:
        how = "added" if isinstance(self._snapshot, SuppliedSnapshot) else "retrieved"
        template = (
            '<a href="#source-{0}">Source {0}: <bdi>{1}</bdi></a> <small>{2}, {3} {4}</small>'
        )
        site = host_of(self._snapshot.subject) or "the author’s file"
        return html(template, self.number, self.title, site, how, self._snapshot.retrieved_at[:10])

    def excerpt(self, text: str, span: Span, mark: str | None) -> Markup:
        """Show a span among the words around it. With the name of a `mark`, it is a quotation."""
        is_main = text == self.source.page.text
        shown = self._shown if is_main else rendered(text)
        words, (start, end) = shown.text, map(shown.offset_of, span)
        before = words[max(0, start - _CONTEXT) : start].rpartition("\n\n")[2]
        after = words[end : end + _CONTEXT].partition("\n\n")[0]
        before = "…" + re.sub(r"\A\S{0,20}\s", "", before) if len(before) == _CONTEXT else before
        after = re.sub(r"\s\S{0,20}\Z", "", after) + "…" if len(after) == _CONTEXT else after
        middle = html("<mark>{}</mark>", words[start:end]) if mark else words[start:end]
        excerpt = html(
            '<blockquote class="stored" dir="auto">{}{}{}</blockquote>', before, middle, after
        )
        if not (mark and is_main and end <= _LONGEST_TEXT):
            return excerpt
        self._marks.append((start, end, mark))
        return excerpt + html(
            '<small class="jump"><a href="#{}">See it in the whole text</a></small>', mark
        )

    def article(self, stamps: Sequence[Stamp]) -> Markup:
        """Call this last, when every excerpt has been made."""
        facts = (html("<dt>{}</dt><dd>{}</dd>", *fact) for fact in self._facts(stamps))
        heading = html("<h3>Source {}: <bdi>{}</bdi></h3>", self.number, self.title)
        content = heading + html("<dl>{}</dl>", Markup().join(facts))
        name = f"source-{self.number}"
        if self.is_withheld:
            return with_digest("source", name, content + html("<p>Its text is withheld.</p>"))
        content += self._whole_text() + self._original()
        return with_digest("source", name, content, [self._snapshot.hash, *self._snapshot.bodies])

    def _facts(self, stamps: Sequence[Stamp]) -> Iterator[tuple[str, str]]:
        snapshot, page = self._snapshot, self._page
        when = snapshot.retrieved_at[:16].replace("T", " ") + " UTC"
        if isinstance(snapshot, SuppliedSnapshot):
            if snapshot.request.url:
                yield "Address", address(snapshot.request.url) + ", by the author’s word"
            yield "Added", f"{when}, from the author’s file {snapshot.subject}"
        else:
            yield "Address", address(snapshot.subject)
            through = f", through {page.provider}" if page and page.provider != "direct" else ""
            yield "Retrieved", when + through
        if page and not self.is_withheld:
            if page.final_url and page.final_url != page.url:
                yield "Led to", address(page.final_url)
            if page.captured_at:
                yield "Copy made", page.captured_at[:10]
            if notice := page.notice or "Only its start was stored." * page.truncated:
                yield "Notice", notice
        tokens = [one.token for one in stamps if snapshot.hash in one.manifest.hashes]
        first = min(tokens, key=lambda token: token.time, default=None)
        stamp = first and f"{first.time:%Y-%m-%d %H:%M} UTC, signed as {first.signer}"
        yield "Timestamp", stamp or "None"
        yield "Hash", html("<code>{}</code>", snapshot.hash)

    @cached_property
    def _shown(self) -> OffsetMappedText:
        text = self.source.page.text
        return rendered(text) if self.source.main.syntax == "markdown" else OffsetMappedText(text)

    def _whole_text(self) -> Markup:
        text, pieces, done = self._shown.text, [], 0
        for start, end, name in sorted(self._marks):
            start, end = max(start, done), max(end, done)  # two quotations may overlap
            pieces.append(
                html('{}<mark id="{}">{}</mark>', text[done:start], name, text[start:end])
            )
            done = end
        is_cut = len(text) > _LONGEST_TEXT
        return html(
            '<details><summary>{}</summary><div class="stored" dir="auto">{}{}</div></details>',
            f"The first {_LONGEST_TEXT:,} characters of its text" if is_cut else "The stored text",
            Markup().join(pieces),
            text[done:_LONGEST_TEXT],
        )

    def _original(self) -> Markup:
        page = self._page
        if not (page and page.original and page.body_hash):
            return Markup()
        name = f"source-{self.number}{_SUFFIXES.get(self.source.page.format, '.txt')}"
        template = (
            '<p><button hidden data-object="{}" data-name="{}">Save the original</button></p>'
        )
        return html(template, page.body_hash.removeprefix(PREFIX), name)
