"""Finding the stored pages that a cited address stands for. Nothing is sent or recorded."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from webmagic.broker.recording_search import captured_subjects
from webmagic.broker.runtime.home import Home
from webmagic.capture.messages import Outgoing
from webmagic.citations.manuscripts.paragraph import Citation
from webmagic.errors import WebError
from webmagic.request.identity import Identity
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.recording import by_request, offline_choice
from webmagic.storage.snapshot_codec import read_snapshot
from webmagic.text.urls import mask, resolve
from webmagic.works.identifiers import canonical_url, doi_of

_PAGES = ("fetch", "capture")
_MAX_REDIRECTS = 10


class Resolution(NamedTuple):
    hashes: tuple[str, ...] = ()  # each reading of the page, such as a direct and a rendered one
    reason: str = ""  # why there is none
    redirects: tuple[str, ...] = ()  # the captured replies that lead there, and must be kept too


class _Answer(NamedTuple):
    """What one request got."""

    objects: Objects
    hash: str
    kind: str
    asked: tuple[str, ...]  # its address as it is shown, and with the fingerprints of secrets
    is_withheld_page: bool = False

    def snapshot(self) -> Snapshot | None:
        with contextlib.suppress(WebError):  # `verify` reports damage in a row of its own
            return read_snapshot(self.objects, self.hash)
        return None

    def asked_for(self) -> Iterable[str | None]:
        """A supplied file counts, as it may be the paper whose address gave only an abstract."""
        return self.names() if self.kind == "file" else self.asked if self.kind in _PAGES else ()

    def names(self) -> Iterator[str | None]:
        if isinstance(snapshot := self.snapshot(), FetchSnapshot):
            yield from (snapshot.url, snapshot.final_url)
            yield snapshot.doi and f"https://doi.org/{snapshot.doi}"
        elif isinstance(snapshot, SearchSnapshot):
            yield from (row.url for row in snapshot.rows)


class Resolver:
    """Lasts for one check. An archive answers with its pins, and the store with its latest.

    The store answers where no archive is given, or `with_store` where none has the page.
    """

    def __init__(self, home: Home, archives: Sequence[Archive], with_store: bool = False) -> None:
        self._home = home
        self._holders = [_Holder(home, archive) for archive in archives]
        self._holders += [_Holder(home, None)] * (with_store or not archives)
        self._resolved: dict[str, Resolution] = {}
        # `pack --for` leaves out a fetch that failed, so an archive's silence proves no more.
        self._absent = "it was never fetched" + ", or was left out of the archive" * bool(archives)

    def hashes(self, citation: Citation) -> tuple[str, ...]:
        """Return what a citation stands for. A hash outranks an address."""
        pages = (digest for url in citation.urls for digest in self.resolve(url).hashes)
        return citation.hashes or tuple(dict.fromkeys(pages))

    def resolve(self, url: str) -> Resolution:
        if url not in self._resolved:
            reason = ""
            for holder in self._holders:
                if (found := holder.resolve(url)).hashes:
                    break
                reason = reason or found.reason
            else:
                found = Resolution((), reason or self._absent)
            self._resolved[url] = found
        return self._resolved[url]

    def masked(self, typed: str) -> str:
        return mask(typed, self._secrets)

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return frozenset(self._home.known_secrets())


class _Holder:
    """An archive, or the user's own store."""

    def __init__(self, home: Home, archive: Archive | None) -> None:
        self._home, self._archive = home, archive

    def resolve(self, url: str, redirects: int = 0) -> Resolution:
        keys = sorted(map(page_key, self._spellings(url)))
        asked = [one for key in keys for one in self._by_request.get(key, ())]
        if (found := self._best(asked, redirects)).hashes:
            return found
        # Only now is every snapshot read.
        named = [one for key in keys for one in self._by_content.get(key, ())]
        return self._best([*asked, *named], redirects)

    def _spellings(self, url: str) -> set[str]:
        with contextlib.suppress(ValueError, WebError):
            request = Outgoing("", "GET", url.partition("#")[0], ()).as_request()
            rules = self._home.rules(self._archive)
            fetched = Identity(request, rules).parts["url"] if self._archive else mask(url)
            masked = {fetched, *captured_subjects(request, rules)}
            return {url, *(one for one in masked if page_key(one) != page_key(request.url))}
        return {url}

    def _best(self, answers: Sequence[_Answer], redirects: int) -> Resolution:
        hashes: list[str] = []
        steps: list[str] = []
        reasons = []
        for answer in answers:
            snapshot = answer.snapshot()
            if isinstance(snapshot, CaptureSnapshot) and snapshot.outcome == "redirect":
                with contextlib.suppress(ValueError):
                    target = resolve(snapshot.subject, snapshot.headers["location"])
                    is_onward = page_key(target) != page_key(snapshot.subject)
                    if is_onward and redirects < _MAX_REDIRECTS:
                        found = self.resolve(target, redirects + 1)
                        hashes += found.hashes
                        steps += [answer.hash, *found.redirects] if found.hashes else []
                reasons.append("it redirects to a page that was not read")
            elif not answer.is_withheld_page and (reason := _why_unread(snapshot)):
                reasons.append(reason)
            else:
                hashes.append(answer.hash)
        reason = "" if hashes else "".join(reasons[:1])
        return Resolution(tuple(dict.fromkeys(hashes)), reason, tuple(dict.fromkeys(steps)))

    @cached_property
    def _answers(self) -> list[_Answer]:
        if not (archive := self._archive):
            store = self._home.store
            entries = sorted(store.audit.entries(), key=lambda one: (not one.error, one.time))
            latest = {(one.kind, one.request, one.provider): one.hash for one in entries}
            return [
                _Answer(store.objects, digest, kind, (request,))
                for (kind, request, _), digest in reversed(latest.items())
                if digest and store.objects.has(digest)
            ]
        pins = filter(None, map(offline_choice, by_request(archive.recordings())))
        return [
            _Answer(
                *(archive.objects, one.hash, one.kind, (one.subject, one.asks["url"])),
                is_withheld_page=one.hash in one.withheld and one.outcome == "ok",
            )
            for one in sorted(pins, key=lambda one: (one.recorded_at, one.hash))
        ]

    @cached_property
    def _by_request(self) -> dict[str, list[_Answer]]:
        return _indexed(self._answers, _Answer.asked_for)

    @cached_property
    def _by_content(self) -> dict[str, list[_Answer]]:
        return _indexed(self._answers, _Answer.names)


def _indexed(
    answers: Iterable[_Answer], addresses_of: Callable[[_Answer], Iterable[str | None]]
) -> dict[str, list[_Answer]]:
    found = defaultdict(list)
    for answer in answers:
        for key in set(map(page_key, filter(None, addresses_of(answer)))):
            found[key].append(answer)
    return found


def page_key(url: str) -> str:
    """Return what the spellings of one page's address have in common."""
    key = canonical_url(url)
    return doi_of("", key) or key


def _why_unread(snapshot: Snapshot | None) -> str:
    if snapshot is None:
        return "its snapshot is damaged or withheld"
    if isinstance(snapshot, CaptureSnapshot):
        is_get = snapshot.method == "GET"
    elif isinstance(snapshot, FetchSnapshot):
        is_get = not snapshot.request.is_post
    else:
        return "it was only a search result, and was never fetched"
    if not is_get:
        return "it was never fetched with a plain GET"
    if snapshot.error:
        return f"fetching it failed ({snapshot.error.cause.rstrip('.')})"
    if snapshot.is_gone:
        return f"it was gone when it was fetched (HTTP {snapshot.http_status})"
    if snapshot.outcome == "blocked" or snapshot.http_status in (401, 403, 429):
        return "the site blocked the request, so the page may well exist"
    if snapshot.outcome == "empty":
        return "it had no text to read"
    return "" if snapshot.outcome == "ok" else f"the site answered HTTP {snapshot.http_status}"
