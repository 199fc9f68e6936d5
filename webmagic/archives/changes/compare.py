"""Asking the web again, and saying what differs from a stored table."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from webmagic.archives.changes.changes_view import COLUMNS, REDIRECTS, SEARCH_COLUMNS, Changes
from webmagic.broker.fetch.page_snapshot import snapshot_from_body
from webmagic.broker.runtime.body_reader import BodyReader
from webmagic.broker.runtime.context import Mode
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.frames.provenance import origins
from webmagic.frames.table import rowless_searches
from webmagic.request.operation import UserRequest
from webmagic.request.operations import FETCH, OPERATIONS
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.request.typed.addresses import has_masked_secret
from webmagic.text.diff import ADDED, REMOVED, sentence_diff
from webmagic.text.hashes import chunks_of
from webmagic.text.option_names import spell
from webmagic.text.urls import resolve
from webmagic.works.identifiers import canonical_url
from webmagic.works.work import Hit

_MARKDOWN_ESCAPE = re.compile(r"\\(?=[$*_<>#|&\[\]])")


class _Verdict(NamedTuple):
    change: str
    diff: str = ""


def changes(session: Session, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each page, and for each result that a search had or now has."""
    hashes = _hashes(frame)
    if session.is_offline:
        cause = "Finding changes needs the network, and webmagic is offline. Nothing was sent."
        fix = f"Open the archive without {spell('offline')}, and unset WEBMAGIC_OFFLINE."
        raise WebError(Code.NOT_RECORDED, cause, fix)
    before = {digest: session.snapshot(digest) for digest in hashes}
    requests = {digest: OPERATIONS[old.kind].repeat(old) for digest, old in before.items()}
    skipped = {key: why for key, one in requests.items() if (why := _why_not_repeated(one))}
    today = _ask_again(session, {key: one for key, one in requests.items() if key not in skipped})
    pages = [key for key in today if isinstance(before[key], FetchSnapshot | CaptureSnapshot)]
    verdicts: dict[str, _Verdict] = {}
    with session.context() as context:

        def compare(digest: str) -> None:
            old: Any = before[digest]
            how = _compare_captured if isinstance(old, CaptureSnapshot) else _compare_pages
            verdicts[digest] = how(session, context.reader, old, today[digest])

        context.pool.run(pages, compare)
    rows: list[tuple[str | None, ...]] = []
    for digest in hashes:
        old = before[digest]
        if not isinstance(old, SearchSnapshot):
            verdict = verdicts.get(digest) or _Verdict("skipped", skipped[digest])
            rows.append((old.subject, *verdict, None, None))
        elif digest in skipped:
            rows.append((None, "skipped", skipped[digest], old.query, old.provider))
        else:
            results = _compare_results(old, today[digest])
            rows += [(*row, old.query, old.provider) for row in results]
    table = Changes(rows, columns=list(SEARCH_COLUMNS))
    has_searches = any(isinstance(old, SearchSnapshot) for old in before.values())
    return table if has_searches else table[list(COLUMNS)]


def _hashes(frame: pd.DataFrame) -> list[str]:
    fix = "Give a table from search or fetch, with its hash column."
    if not isinstance(frame, pd.DataFrame) or list(frame.columns).count("hash") != 1:
        raise WebError(Code.INVALID_INPUT, "changes needs the hashes of what was seen before.", fix)
    if blank := int(frame["hash"].isna().sum()):
        cause = f"{blank:,} of the table's {len(frame):,} rows have no hash."
        raise WebError(Code.INVALID_INPUT, cause, 'Drop them with dropna(subset="hash").')
    # A row that `dedupe` merged stands for several searches or pages.
    listed = (origin.hash for row in origins(frame) for origin in row)
    # A search that found nothing then may find something now.
    return list(dict.fromkeys([*listed, *rowless_searches(frame)]))


def _why_not_repeated(request: UserRequest) -> str:
    if request.error and request.error.code == Code.INVALID_INPUT:
        return request.error.cause
    if request.operation is FETCH and has_masked_secret(request.text):
        return "A credential is not stored, so the request cannot be repeated."
    return ""


def _ask_again(session: Session, requests: Mapping[str, UserRequest]) -> dict[str, Any]:
    batches: defaultdict[str, dict[str, UserRequest]] = defaultdict(dict)
    for digest, request in requests.items():
        batches[request.operation.name][digest] = request
    past_the_archive = session._replace(archive=None)
    today: dict[str, Snapshot] = {}
    for batch in batches.values():
        report = past_the_archive.run(list(batch.values()), Mode(refresh=True, update_cache=False))
        today |= dict(zip(batch, report.snapshots, strict=True))
    return today


def _compare_pages(
    session: Session, reader: BodyReader, old: FetchSnapshot, new: FetchSnapshot
) -> _Verdict:
    if not new.is_definitive:
        return _Verdict("unreachable", _trouble(new))
    if old.body_hash and new.provider != old.provider:
        # Two readers never give the same text, so any verdict would be a guess.
        return _Verdict("unreachable", new.notice or "")
    if new.is_gone:
        if old.is_gone:
            return _Verdict("same", f"Still {_trouble(new)}")
        return _Verdict("gone", _trouble(new))
    if old.outcome not in ("ok", "empty"):
        return _Verdict("changed", f"It answers now. Before: {_trouble(old)}")
    verdict = _Verdict("same")
    if old.document_hash != new.document_hash:
        verdict = _compare_content(_read_today(session, reader, old), new)
    return verdict._replace(diff="\n".join(filter(None, [_redirect(old, new), verdict.diff])))


def _redirect(old: FetchSnapshot, new: FetchSnapshot) -> str:
    """Say so if the URL now leads elsewhere. A session's token in the query is not elsewhere."""
    then, now = old.final_url or old.subject, new.final_url or new.subject
    if then == now or (then != old.subject and then.partition("?")[0] == now.partition("?")[0]):
        return ""
    began, ended = REDIRECTS
    return f"{ended} {then}" if now == new.subject else f"{began} {now}"


def _compare_captured(
    session: Session, reader: BodyReader, old: CaptureSnapshot, new: FetchSnapshot
) -> _Verdict:
    """Code read its bytes, not its text, so any difference in them is a change."""
    if not new.is_definitive:
        return _Verdict("unreachable", _trouble(new))
    if new.is_gone:
        return _Verdict("same" if old.is_gone else "gone", _trouble(new))
    if old.outcome == "redirect":
        target = resolve(old.subject, old.headers["location"])
        if new.final_url == target:
            return _Verdict("same")
        return _Verdict("unreachable", f"It led on to {target}, and now ends at {new.final_url}.")
    if old.outcome != "ok":
        return _Verdict("changed", f"It answers now. Before: HTTP {old.http_status}.")
    objects = session.home.store.objects
    with session.body_of(old).file as file:
        body = objects.put_stream(chunks_of(file))
    if body == new.body_hash:
        return _Verdict("same")
    kind = old.headers.get("content-type")
    then = snapshot_from_body(reader, new.request, objects, body, 200, kind, old.subject)
    verdict = _compare_content(then, new)
    return _Verdict("changed", verdict.diff if verdict.change == "changed" else "Its bytes differ.")


def _read_today(session: Session, reader: BodyReader, old: FetchSnapshot) -> FetchSnapshot:
    """Read the old bytes afresh, so that a better parser is not mistaken for an edit."""
    if not (old.original and old.document_hash):
        return old
    objects, body = session.locate(old.document_hash)
    url = old.final_url or old.subject
    return snapshot_from_body(reader, old.request, objects, body, 200, old.document_type, url)


def _compare_content(old: FetchSnapshot, new: FetchSnapshot) -> _Verdict:
    then, now = old.text or "", new.text or ""
    if new.has_same_content(old):
        if then != now:
            return _Verdict("same", "Only the copyright year differs.")
        unseen = _what_was_not_compared(old, new) if now else "There is still no readable text."
        return _Verdict("same", unseen)
    bodies = f"{REMOVED}{old.body_hash}\n{ADDED}{new.body_hash}"
    # A document that could not be read has not lost its text.
    if unread := [one for one in (old, new) if one.status == "ok" and one.notice and not one.text]:
        return _Verdict("changed", f"The file's bytes differ. {unread[0].notice}\n{bodies}")
    lines = sentence_diff(then, now)
    if new.document != "text":
        lines = [_MARKDOWN_ESCAPE.sub("", line) for line in lines]
    if (old.title or "") != (new.title or ""):
        titles = ((REMOVED, old.title), (ADDED, new.title))
        unsaid = [(mark, title) for mark, title in titles if f"{mark}# {title}" not in lines]
        lines = [*(f"{mark}Title: {title}" for mark, title in unsaid if title), *lines]
    if lines:
        return _Verdict("changed", "\n".join(lines))
    if then != now:
        return _Verdict("changed", "Only the spacing or the order of the text differs.")
    return _Verdict("changed", f"The file's bytes differ.\n{bodies}")


def _what_was_not_compared(old: FetchSnapshot, new: FetchSnapshot) -> str:
    if old.truncated or new.truncated:
        return "Only the text up to max_chars was compared."
    # The parser's notices say so when it could read only part of the page.
    notes = new.notices if new.original else []
    if new.document in ("pdf", "docx", "jats"):
        notes = ["The text is the same, though the file's bytes differ.", *notes]
    return " ".join(notes)


def _trouble(snapshot: Snapshot) -> str:
    if error := snapshot.error:
        return f"{error.code}: {error.cause}"
    if snapshot.outcome == "blocked":
        return "The site answered with a challenge, sign-in or consent page."
    return f"HTTP {(isinstance(snapshot, FetchSnapshot) and snapshot.http_status) or 'error'}."


def _why_not_comparable(old: SearchSnapshot, new: SearchSnapshot) -> str | None:
    if new.outcome == "failed":
        return _trouble(new)
    if old.outcome == "failed":
        return f"The stored search had failed, so there is nothing to compare. {_trouble(old)}"
    for option, setting in (("sites", "include_domains"), ("exclude", "exclude_domains")):
        if set(getattr(old.request, option)) != set(getattr(new.request, option)):
            return f"The same search cannot be made while search.{setting} is set."
    return None


class _Listed(NamedTuple):
    position: int
    url: str
    title: str


def _compare_results(old: SearchSnapshot, new: SearchSnapshot) -> Iterator[tuple[str | None, ...]]:
    """Yield each result's URL, change and diff: today's results first, then those that went."""
    if reason := _why_not_comparable(old, new):
        urls = dict.fromkeys(row.url or None for row in old.rows)
        yield from ((url, "unreachable", reason) for url in urls or (None,))
        return
    if not (old.rows or new.rows):
        yield None, "same", "There are still no results."
    shared = _shared_urls(old) | _shared_urls(new)
    then, now = _ranked(old.rows, shared), _ranked(new.rows, shared)
    in_order = _in_order([then[key].position for key in now if key in then])
    for key, (position, url, title) in now.items():
        if key not in then:
            yield url, "new", f"{ADDED}Came in at {position}: {title}"
        elif (before := then[key].position) == position or before in in_order:
            yield url, "same", ""
        else:
            yield url, "moved", f"Moved from {before} to {position}: {title}"
    remark = "\nIt may only have fallen below the search's limit." if _was_cut(new) else ""
    for key, (position, url, title) in then.items():
        if key not in now:
            yield url, "gone", f"{REMOVED}Went from {position}: {title}{remark}"


def _was_cut(search: SearchSnapshot) -> bool:
    if search.total is not None:
        return search.total > len(search.rows)
    return len(search.rows) == search.request.limit


def _shared_urls(search: SearchSnapshot) -> set[str]:
    """Return the URLs of several records, as when a supplement's abstracts have one DOI."""
    listed = Counter(canonical_url(row.url) for row in search.rows if search.scholarly)
    return {url for url, times in listed.items() if times > 1}


def _ranked(rows: Sequence[Hit], shared: Container[str]) -> dict[object, _Listed]:
    ranks: dict[object, _Listed] = {}
    for position, row in enumerate(rows, 1):
        url = canonical_url(row.url)
        key = (url, row.title) if url in shared else url
        ranks.setdefault(key, _Listed(position, row.url, row.title or row.url))
    return ranks


def _in_order(positions: list[int]) -> set[int]:
    """Return the old positions that kept their order: those in every longest rising run.

    So a result that others merely pushed down has not moved, and two that swapped both have.
    """
    before = _run_lengths(positions)
    after = _run_lengths(-position for position in reversed(positions))[::-1]
    longest = max(before, default=0)
    steps = {
        position: up
        for position, up, down in zip(positions, before, after, strict=True)
        if up + down - 1 == longest
    }
    rivals = Counter(steps.values())
    return {position for position, step in steps.items() if rivals[step] == 1}


def _run_lengths(numbers: Iterable[int]) -> list[int]:
    """Return the length of the longest rising subsequence that ends at each number."""
    lowest_ends: list[int] = []
    lengths = []
    for number in numbers:
        place = bisect_left(lowest_ends, number)
        lowest_ends[place : place + 1] = [number]
        lengths.append(place + 1)
    return lengths
