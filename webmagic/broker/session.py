"""A home with the archive that is open on it: what a `Web` is underneath."""

from __future__ import annotations

import contextlib
import copy
import io
import re
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

from webmagic.broker import pipeline, uses
from webmagic.broker.batch_errors import error_of
from webmagic.broker.runtime.context import Context, Mode, offline_by_environment
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import Report
from webmagic.errors import Code, WebError, warn
from webmagic.request import dummies
from webmagic.request.operation import UserRequest
from webmagic.request.operations.capture import CaptureSnapshot
from webmagic.request.operations.decisions import DecisionsSnapshot, not_a_table
from webmagic.request.operations.fetch import (
    FETCH,
    ApiOptions,
    FetchSnapshot,
)
from webmagic.request.operations.search import SearchSnapshot
from webmagic.request.redaction import (
    ECHO_NOTICE,
    KEPT_ECHO_NOTICE,
    SIGN_IN_NOTICE,
    SIGNED_LINK_NOTICE,
)
from webmagic.request.snapshot import Snapshot
from webmagic.storage.archive import Archive
from webmagic.storage.objects import Objects
from webmagic.storage.snapshot_codec import is_snapshot, read_snapshot
from webmagic.text import count, one_line
from webmagic.text.hashes import PREFIX, chunks_of, looks_like_hash, typed_digits
from webmagic.text.option_names import spell
from webmagic.text.urls import mask_in_text


class Body(NamedTuple):
    file: BinaryIO
    hash: str  # the one to cite: its snapshot's, unless it was asked for by its own
    content_type: str | None = None
    url: str = ""
    names: tuple[str, ...] = ()  # whatever may tell what kind of file it is


class Session(NamedTuple):
    """Immutable: opening or closing an archive makes another, so a running batch keeps its own."""

    home: Home
    archive: Archive | None = None
    offline: bool = False
    capture: tuple[str, ...] | None = None  # if it captures, the hosts that `allow` names

    @property
    def is_offline(self) -> bool:
        return self.offline or offline_by_environment()

    def run(self, requests: list[UserRequest], mode: Mode) -> Report:
        return pipeline.run(self.home, requests, mode, self.archive, offline=self.offline)

    def context(self, mode: Mode | None = None) -> Context:
        """Return what it takes to send outside the pipeline, for requests that are no evidence."""
        return Context(self.home, mode, offline=self.offline)

    def moved_to(self, home: Home) -> Session:
        # The copy opens the archive anew: a zip's file position must not be shared.
        return self._replace(home=home, archive=copy.copy(self.archive))

    def locate(self, typed: str) -> tuple[Objects, str]:
        """Find an object by its hash or a unique prefix: in the archive, then in the store."""
        if not (digits := typed_digits(str(typed))):
            cause = f"{one_line(mask_in_text(str(typed)), 80)!r} is not a hash."
            raise WebError(Code.INVALID_INPUT, cause, "Give sha256: and 4 to 64 hex digits.")
        found: dict[str, Objects] = {}
        for objects in self._object_stores():
            if len(digits) < 64:
                found |= dict.fromkeys(objects.hashes(digits), objects)
            elif objects.has(PREFIX + digits):
                found[PREFIX + digits] = objects
        if not found:
            raise self._absent(PREFIX + digits)
        if len(found) > 1:
            cause = f"{PREFIX}{digits} begins {count(len(found), 'hash', 'hashes')}."
            raise WebError(Code.INVALID_INPUT, cause, "Give more of its digits.")
        digest, objects = found.popitem()
        return objects, digest

    def snapshot(self, typed: str) -> Snapshot:
        objects, digest = self.locate(typed)
        uses.note_hash(self.archive, digest)
        if not is_snapshot(objects, digest):
            cause = f"{digest} names a body, not a snapshot."
            raise WebError(Code.INVALID_INPUT, cause, "Read its bytes with webmagic.open.")
        return read_snapshot(objects, digest)

    def body(
        self, url_or_hash: str, options: Mapping[str, Any] | None = None, *, as_file: bool = False
    ) -> Body:
        """Return the original bytes behind a URL, a snapshot's hash or a body's.

        With `as_file`, a web page is refused where the address names a data file.
        """
        found = self._find(url_or_hash, options, as_file=as_file)
        return found if isinstance(found, Body) else self.body_of(found)

    def document(self, url_or_hash: str, options: Mapping[str, Any] | None = None) -> Body:
        """Return what `document_of` does, for a URL, a snapshot's hash or a body's."""
        found = self._find(url_or_hash, options, as_file=False)
        return found if isinstance(found, Body) else self.document_of(found)

    def document_of(self, snapshot: Snapshot) -> Body:
        """Return what a page's text was read from: the rendered document, or else the body."""
        body = self.body_of(snapshot)
        if not (isinstance(snapshot, FetchSnapshot) and snapshot.rendered_hash):
            return body
        body.file.close()
        file = self._open_beside(snapshot, snapshot.rendered_hash)
        return body._replace(file=file, content_type=snapshot.document_type)

    def _find(
        self, url_or_hash: str, options: Mapping[str, Any] | None, *, as_file: bool
    ) -> Snapshot | Body:
        given = _checked_options(options or {})
        if looks_like_hash(url_or_hash):
            if given:
                cause = f"A hash names stored bytes, so it takes no {spell(next(iter(given)))}."
                raise WebError(Code.INVALID_INPUT, cause, "Give the URL instead.")
            objects, digest = self.locate(url_or_hash)
            uses.note_hash(self.archive, digest)
            if not is_snapshot(objects, digest):
                return Body(objects.open(digest), digest)
            return read_snapshot(objects, digest)
        is_text = isinstance(url_or_hash, str)
        requests = FETCH.requests(url_or_hash, given | {"provider": "direct"}) if is_text else []
        if len(requests) != 1:
            raise WebError(Code.INVALID_INPUT, "One URL or hash is needed.", "Give just one.")
        mode = Mode.of(given)._replace(need_body=True, need_file=as_file)
        (job,) = self.run(requests, mode).jobs
        if job.error or not job.snapshot:
            raise error_of(job)
        snapshot = job.snapshot
        if (
            isinstance(snapshot, FetchSnapshot)
            and snapshot.status == "ok"
            and not (mode.accepts(snapshot) or snapshot.request.is_post)
        ):
            _refuse_stand_in(snapshot)
        return snapshot

    def body_of(self, snapshot: Snapshot) -> Body:
        if snapshot.error:
            raise snapshot.error.exception()
        if isinstance(snapshot, CaptureSnapshot):
            return self._captured_body(snapshot)
        if not isinstance(snapshot, FetchSnapshot):
            raise no_page(snapshot, "Use webmagic.load, or open a row's url.")
        if snapshot.status != "ok" or not snapshot.body_hash:
            raise _not_ok(snapshot)
        if not snapshot.original:
            cause = f"That is {snapshot.provider}'s rendering, not the page's own bytes."
            raise WebError(Code.INVALID_INPUT, cause, "Give the URL, which is fetched directly.")
        url = snapshot.final_url or snapshot.subject
        if ECHO_NOTICE in snapshot.notices:
            warn(
                f"{one_line(snapshot.subject, 120)} echoed a secret, so this is not quite what the "
                "site sent: REDACTED stands in the secret's place."
            )
        for notice in (KEPT_ECHO_NOTICE, SIGN_IN_NOTICE, SIGNED_LINK_NOTICE):
            if notice in snapshot.notices:
                warn(f"{one_line(snapshot.subject, 120)}: {notice}")
        file_name = (snapshot.headers or {}).get("content-disposition", "")
        names = (snapshot.subject, url, snapshot.content_type or "", file_name)
        file = self._open_body(snapshot)
        if SIGN_IN_NOTICE in snapshot.notices and not self.is_offline:
            with file as stored:
                file = io.BufferedReader(io.BytesIO(dummies.with_tokens(stored.read())))
        return Body(file, snapshot.hash, snapshot.content_type_header, url, names)

    def _captured_body(self, snapshot: CaptureSnapshot) -> Body:
        """Undo the Content-Encoding, as a fetch does before it stores a body."""
        status, url = snapshot.http_status, snapshot.subject
        if snapshot.truncated or status >= 300 or snapshot.method == "HEAD":
            what = "read only in part" if snapshot.truncated else f"HTTP {status}"
            cause = f"{snapshot.method} {url} has no content to open: {what}."
            raise WebError(Code.INVALID_INPUT, cause, "webmagic.load shows the whole row.")
        masked = ["Dummies stand where it repeated its address."] if snapshot.masked else []
        for notice in [*snapshot.notices, *masked]:
            warn(f"{one_line(url, 120)}: {notice}")
        file = self._open_body(snapshot)
        if encoding := snapshot.headers.get("content-encoding"):
            file = _decoded_copy(file, encoding)
        names = (url, snapshot.content_type or "", snapshot.headers.get("content-disposition", ""))
        return Body(file, snapshot.hash, snapshot.headers.get("content-type"), url, names)

    def _open_body(self, snapshot: Snapshot) -> BinaryIO:
        assert snapshot.body_hash
        return self._open_beside(snapshot, snapshot.body_hash)

    def _open_beside(self, snapshot: Snapshot, digest: str) -> BinaryIO:
        objects = self._object_stores()[-1]
        if not (objects.has(digest) or objects.has(snapshot.hash)):
            objects = self.home.store.objects  # a body lies beside its snapshot
        return objects.open(digest)

    def _object_stores(self) -> list[Objects]:
        return [self.home.store.objects, *([self.archive.objects] if self.archive else [])]

    def _absent(self, start: str) -> WebError:
        for recording in self.archive.recordings() if self.archive else ():
            for digest in (recording.hash, *recording.bodies):
                if self.archive and digest.startswith(start):
                    if digest not in recording.withheld:
                        return self.archive.objects.damaged(digest, "missing")
                    cause = f"{self.archive.name} lists {digest} but withholds its content."
                    return WebError(Code.NOT_RECORDED, cause, "Ask its author, or fetch it again.")
        if self.home.store.audit.mentions(start):
            cause = f"{start} was stored in {self.home.store.root}, and is no longer there."
            return WebError(Code.STORE_DAMAGED, cause, "Open an archive or a backup that has it.")
        return WebError(
            Code.NOT_RECORDED,
            f"Nothing is stored under {start}.",
            "Check the hash, and open the archive that it came from: %web_archive PATH",
        )


def no_page(snapshot: Snapshot, fix: str) -> WebError:
    """Return the error for a hash that was given where a fetched page's is needed."""
    if isinstance(snapshot, DecisionsSnapshot):
        return not_a_table(snapshot)
    kind = "an export" if snapshot.kind == "records" else f"a {snapshot.kind}"
    why = "not of a fetch"
    if isinstance(snapshot, SearchSnapshot):
        why = "which lists pages, and a snippet is not the page"
    return WebError(Code.INVALID_INPUT, f"{snapshot.hash[:19]} is the hash of {kind}, {why}.", fix)


def _decoded_copy(file: BinaryIO, content_encoding: str) -> BinaryIO:
    import tempfile

    from webmagic.net.content_decoding import decoded

    with file, contextlib.ExitStack() as on_failure:
        copied = on_failure.enter_context(tempfile.TemporaryFile())
        copied.writelines(decoded(chunks_of(file), content_encoding))
        copied.flush()
        copied.seek(0)
        on_failure.pop_all()
    return io.BufferedReader(copied.detach())


def _checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    known = ApiOptions.__annotations__
    if unknown := [name for name in options if name not in known]:
        cause = f"open and tables have no option {unknown[0]}."
        raise WebError(Code.INVALID_INPUT, cause, f"They take {', '.join(known)}.")
    return {
        name: value for name, value in options.items() if value is not None and value is not False
    }


def _refuse_stand_in(snapshot: FetchSnapshot) -> None:
    """What 0.3.0 recorded replays as it did, with a warning."""
    title = f' ("{one_line(snapshot.title, 60)}")' if snapshot.title else ""
    what = "a placeholder" if snapshot.is_placeholder else f"a web page{title}"
    cause = f"{snapshot.subject} gave {what}, not the file that it names."
    if snapshot.headers is None:
        warn(f"{cause} Run this with the archive's folder open for recording, to get the file.")
        return
    fix = f'Use its download address. For the page itself, open "{snapshot.hash[:19]}".'
    raise WebError(Code.UPSTREAM, cause, fix)


def _not_ok(snapshot: FetchSnapshot) -> WebError:
    status = snapshot.http_status or 0
    if snapshot.outcome == "blocked" or status == 429:
        code = Code.RATE_LIMITED
    elif snapshot.outcome == "empty":
        code = Code.EMPTY
    else:
        code = Code.BAD_REQUEST if 400 <= status < 500 else Code.UPSTREAM
    cause = f"{snapshot.subject} has no content to open: {snapshot.outcome}, HTTP {status}."
    cause = " ".join([cause, *snapshot.notices])
    # A stored notice is the same for every caller, and names flags.
    cause = re.sub(r"--provider (\w+)", lambda flag: spell("provider", flag[1]), cause)
    return WebError(code, cause, "Check the address; webmagic.fetch shows the whole row.")
