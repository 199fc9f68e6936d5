"""`web_search` and `web_read`: plain functions, in the shape that every agent framework takes.

That shape is strict. A tool is synchronous, has `str` and `int` parameters and an `Args:` section,
returns a string, and never raises: some frameworks stop at an error, and others hide its message.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from webmagic.broker.batch_errors import raise_if_all_failed
from webmagic.broker.runtime.context import Mode
from webmagic.broker.session import Session
from webmagic.citations.quotations.source import Source
from webmagic.documents.passages import PassageSource, question_terms, rank, unranked
from webmagic.errors import Code, WebError
from webmagic.frames.passages_table import is_markdown
from webmagic.request.operation import Operation
from webmagic.request.operations import FETCH, SEARCH
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.text import count, one_line
from webmagic.text.markdown import LINK, address_of, rendered
from webmagic.text.offsets import OffsetMappedText

# Even at two tokens to a character, this is within the 25,000 at which MCP clients cut a result.
PART_CHARACTERS = 12_000
_PASSAGES = 5
_LINKS = 20  # for each passage
# Only a comparison with a number is spared, so that "p < 0.05" can be quoted as it stands.
_TAG_START = re.compile(r"<(?!=? ?[-−$£€]?\.?\d)")


def agent_tools(session: Callable[[], Session]) -> list[Callable[..., str]]:
    """`session` is asked at each call, so that the tools follow an archive that is opened later."""

    def web_search(query: str) -> str:
        """Search the web, and list the title, address and a snippet of each result.

        A snippet is not the page. Read a result with web_read before you cite or quote it.

        Args:
            query: The words to search for.
        """
        try:
            snapshot = _run(session(), SEARCH, query)
            assert isinstance(snapshot, SearchSnapshot)
            return _results(snapshot)
        except WebError as error:
            return _escaped(f"Error {error.code}: {error}")

    def web_read(url: str, part: int = 1, find: str = "") -> str:
        """Read a web page, PDF or other document. A long one comes in parts.

        Cite it by the address or the hash that is given, and quote its words exactly.

        Args:
            url: One http(s) address, DOI or arXiv id.
            part: Which part to read, counted from 1.
            find: Words to look for. In place of a part, you get the best passages of the whole
                document, with the addresses of their links.
        """
        try:
            if type(part) is not int or part < 1 or not isinstance(find, str):
                cause = "part must be a whole number from 1 up, and find must be text."
                raise WebError(Code.INVALID_INPUT, cause)
            now = session()
            snapshot = _run(now, FETCH, url)
            assert isinstance(snapshot, FetchSnapshot)
            document = _Document(now, snapshot)
            return document.passages(find) if find.strip() else document.part(part)
        except WebError as error:
            return _escaped(f"Error {error.code}: {error}")

    return [web_search, web_read]


def _run(session: Session, operation: Operation, typed: str) -> Snapshot:
    # On several lines it would be a batch.
    requests = operation.requests(one_line(typed), {}) if isinstance(typed, str) else []
    if len(requests) != 1:
        raise WebError(Code.INVALID_INPUT, f"Give one {operation.subject}, as text.")
    report = session.run(requests, Mode())
    raise_if_all_failed(report)
    return report.snapshots[0]


def _results(snapshot: SearchSnapshot) -> str:
    results = [
        _lines(f"{number}. {row.title or ''}", row.url, row.published, row.snippet)
        for number, row in enumerate(snapshot.rows, 1)
    ]
    found = f"{count(len(results), 'result')} from {snapshot.provider}."
    about = _lines(found, f"The search is stored as {snapshot.hash[:19]}.", snapshot.notice)
    return _reply(about, "\n\n".join(results), "Read a result with web_read before you cite it.")


class _Document:
    """A page as its reader sees it, which is also how its quotations are checked."""

    def __init__(self, session: Session, snapshot: FetchSnapshot) -> None:
        if snapshot.status != "ok":
            why = snapshot.error_text or snapshot.status
            cause = f"{snapshot.subject} was not read ({why}). {snapshot.notice or ''}"
            raise WebError(Code.UPSTREAM, cause, "Do not cite it.")
        self._snapshot, self._source = snapshot, Source(session, snapshot)
        stored = self._source.page.text
        has_markup = bool(snapshot.text) and is_markdown(snapshot)
        self._shown = rendered(stored) if has_markup else OffsetMappedText(stored)
        self._markdown = stored if has_markup else ""
        self._starts = [0]  # of each part
        for passage in unranked([PassageSource(self._shown.text)]):
            if passage.end - self._starts[-1] > PART_CHARACTERS:
                self._starts.append(passage.start)

    def part(self, number: int) -> str:
        parts = len(self._starts)
        if number > parts:
            cause = f"{self._snapshot.subject} has only {count(parts, 'part')}."
            raise WebError(Code.INVALID_INPUT, cause)
        start, end = [*self._starts, len(self._shown.text)][number - 1 : number + 1]
        place = f"Part {number} of {parts}{self._pages(start, end)}."
        more = f"For more, call web_read with part={number + 1}, or with find." * (number < parts)
        return self._reply(place, self._shown.text[start:end].strip(), more)

    def passages(self, words: str) -> str:
        found = list(self._passages(words))
        what = count(len(found), "passage") if found else "No passage"
        place = f"{what} with any of those words, in the whole document."
        return self._reply(place, "\n\n".join(found), "")

    def _passages(self, words: str) -> Iterator[str]:
        links = list(LINK.finditer(self._markdown))
        for best in rank([PassageSource(self._shown.text)], question_terms(words), _PASSAGES):
            first, last = self._shown.origin(best.start, best.end)
            within = [one for one in links if one.end() > first and one.start() < last][:_LINKS]
            part = bisect_right(self._starts, best.start)
            yield _lines(
                f"(In part {part}{self._pages(best.start, best.end)})",
                self._shown.text[best.start : best.end],
                *(one_line(f"Link: {one['label']}: {address_of(one)}", 300) for one in within),
            )

    def _pages(self, start: int, end: int) -> str:
        if not self._source.page.page_starts:
            return ""
        start, end = self._shown.origin(start, start + len(self._shown.text[start:end].rstrip()))
        first, last = self._source.page_at(start), self._source.page_at(end - 1)
        return f", page {first}" if first == last else f", pages {first} to {last}"

    def _reply(self, place: str, text: str, next_step: str) -> str:
        page = self._snapshot
        about = _lines(
            _facts(Address=page.subject, Hash=page.hash[:19], Retrieved=page.retrieved_at[:10]),
            _facts(Notice=page.notice),
            "Only the start of this page was stored." * page.truncated,
            place,
        )
        # The page wrote these too, so they must not read as the tool's own words.
        claimed = _facts(Title=page.title, Author=page.author, Published=page.published)
        return _reply(about, f"{claimed}\n\n{text}".strip(), next_step)


def _facts(**facts: str | None) -> str:
    return _lines(*(f"{name}: {one_line(value, 2000)}" for name, value in facts.items() if value))


def _reply(about: str, remote: str, next_step: str) -> str:
    """Remote text can hold no tag, so it cannot close the one that marks it as remote."""
    marked = remote and f"<untrusted_web_text>\n{_escaped(remote)}\n</untrusted_web_text>"
    return _lines(_escaped(about), marked, next_step)


def _escaped(text: str) -> str:
    return _TAG_START.sub("&lt;", text)


def _lines(*lines: str | None) -> str:
    return "\n".join(filter(None, lines))
