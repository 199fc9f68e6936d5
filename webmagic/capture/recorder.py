"""Deciding, for each request that a hook sees, whether to replay, record, pass or refuse it."""

from __future__ import annotations

import contextlib
import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NamedTuple, TypeVar

from webmagic.broker import notebook_state, stored_secrets, uses
from webmagic.broker.recording_search import captured_subjects
from webmagic.broker.relay import Relay
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.broker.session import Session
from webmagic.capture import recordable
from webmagic.capture.activity import Activity, allow_hint
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.recordable import Refusal
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.stored_reply import StoredReply
from webmagic.capture.replies.tap import Tap
from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.guard import Guard
from webmagic.net.loopback_proxy import THREAD_NAME
from webmagic.request import dummies
from webmagic.request.dummies import Issued
from webmagic.request.identity import Identity
from webmagic.request.operation import UserRequest
from webmagic.request.operations.capture import (
    CAPTURE,
    CapturedRequest,
    CaptureRequest,
    CaptureSnapshot,
    by_name,
)
from webmagic.request.redaction import CAPTURED_ECHO_NOTICE
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import sync_files, syncing_later
from webmagic.storage.objects import WritableObjects
from webmagic.storage.recording import pin_of, subject_key
from webmagic.text.credentials import MASK
from webmagic.text.option_names import spell
from webmagic.text.urls import resolve

Result = TypeVar("Result")

_LOOK_UP_SECONDS = 10
_SEND_AGAIN_SECONDS = 60
_BURST_SECONDS = 2


class _Burst(NamedTuple):
    """Requests that follow each other closely share a context, and one listing of the archive."""

    context: Context
    archive: Archive
    started: float


class Recorder:
    """Serves the whole process for as long as one archive captures. Threads share it."""

    def __init__(
        self,
        session: Callable[[], Session],
        allowed: tuple[str, ...],
        activity: Activity,
        issued: Issued,
    ) -> None:
        self.session = session  # asked each time, since a forked worker gets one of its own
        self.allowed = allowed
        self.activity = activity
        self.issued = issued
        self.is_closed = False
        self._spelling = contextvars.copy_context()
        self._taps: dict[Tap, Outgoing | None] = {}  # with its request, until that is named
        self._unanswered: dict[object, tuple[Outgoing, Refusal]] = {}  # unless a retry succeeds
        self._unsynced: list[str] = []
        self._private: dict[str, bool] = {}
        self._outgrown: set[object] = set()  # partial recordings of which more is now wanted
        self._burst: _Burst | None = None
        self._burst_lock = threading.RLock()

    def start_cell(self, info: object = None) -> None:
        notebook_state.cell += 1
        self._end_burst()

    def end_cell(self, result: object = None) -> None:
        self._record_abandoned()
        for tap, sent in list(self._taps.items()):
            with contextlib.suppress(WebError):  # it has been noted
                tap.read_rest()
            if sent and not tap.is_done:
                self._taps[tap] = None
                self.activity.note(f"Not recorded yet: {_named(sent)}, whose reply is still open.")
        unanswered, self._unanswered = self._unanswered, {}
        for sent, refusal in unanswered.values():
            self._note_unrecorded(sent, refusal)
        unsynced, self._unsynced = self._unsynced, []
        sync_files(unsynced)
        self._end_burst()
        self.activity.show()

    def close(self) -> None:
        self.is_closed = True
        for tap in list(self._taps):
            with contextlib.suppress(WebError):  # it has been noted
                tap.close()
        self.end_cell()

    def after_fork(self) -> None:
        self._taps, self._unsynced, self._burst_lock = {}, [], threading.RLock()
        self.activity.has_cells = False

    def wants_body(self, sent: Outgoing) -> bool:
        """Say whether a streamed body should be read into memory, to identify its request."""
        length = sent.headers.get("content-length", "")
        return (
            recordable.is_allowed(sent.host, sent.port, self.allowed)
            and not recordable.refusal_by_address(sent, self.allowed)
            and not (length.isdecimal() and int(length) > recordable.LARGE_BODY_BYTES)
        )

    def begin(self, sent: Outgoing) -> Playback | Tap | None:
        """Return the recorded reply, a tap for the live one, or None to let it go unrecorded."""
        session = self.session()
        step = None
        if session.archive and session.capture == self.allowed:  # unless it has been closed
            self._record_abandoned()
            step = self._decide(session, session.archive, sent)
        if isinstance(step, Playback):
            return step
        if isinstance(step, Refusal):
            self.refuse(sent, step)
            if step.passes_offline:
                return None
        tap = step if isinstance(step, Tap) else None
        try:
            with self.noting_errors():
                asked = sent.as_request()
                redeemed = dummies.redeemed(asked, self._send_again, self.issued)
                sent.redeemed = None if redeemed is asked else redeemed
        except BaseException:
            if tap:
                tap.drop(Refusal("it was not sent"))
            raise
        return tap

    def _decide(
        self, session: Session, archive: Archive, sent: Outgoing
    ) -> Playback | Tap | Refusal:
        refusal = recordable.refusal_by_address(sent, self.allowed)
        if refusal and (refusal.passes_offline or "authorization" not in sent.headers):
            return refusal
        context = self._context_for(session, archive)
        identity = Identity(sent.as_request(), session.home.rules(archive), is_captured=True)
        is_allowed = recordable.is_allowed(sent.host, sent.port, self.allowed)
        for message in stored_secrets.exposures(archive, identity):
            self.activity.note(message)
        if refusal:
            return refusal
        if not is_allowed and (identity.has_credentials or sent.body != b""):
            what = "a credential or cookie" if identity.has_credentials else "a body"
            return Refusal(f"it carries {what}", needs_allow=True)
        if sent.body is None:
            return Refusal("its own body is over 100 MB")
        relay = Relay(context, archive, CapturedRequest(identity))
        with self.noting_errors():
            if playback := self._replay(context, archive, sent, relay):
                return playback
        if not archive.writable:
            return Refusal(f"{archive.name} is read-only")
        if not is_allowed and self._is_private(context, sent.host):
            return recordable.PRIVATE
        destination = _Destination(self, relay, context.store.objects, sent, identity)
        limit = None if is_allowed else recordable.LARGE_BODY_BYTES
        tap = Tap(destination, sent.method, session.home.store.root, limit)
        self._taps[tap] = sent
        return tap

    def _send_again(self, request: Request) -> dummies.Reply:
        with self.session().context() as context:
            context.check_may_send()
            connection = context.request_context(_SEND_AGAIN_SECONDS)
            with context.home.client.send(request, connection) as response:
                body = response.whole_body(dummies.LARGEST_SIGN_IN_BYTES)
                return dummies.Reply(response.status, response.header_lines, body or b"")

    def refuse(self, sent: Outgoing, refusal: Refusal) -> None:
        """Note that a request goes unrecorded. Offline, raise instead of letting it go."""
        if self.session().is_offline and not refusal.passes_offline:
            cause = (
                f"Offline, so {_named(sent)} was not sent. It is not recorded: {refusal.reason}."
            )
            with self.noting_errors(are_faults=not refusal.brings_no_data):
                raise WebError(Code.NOT_RECORDED, cause, self._hint(sent, refusal))
        self._note_unrecorded(sent, refusal)

    def dropped(self, sent: Outgoing, job: Job, refusal: Refusal) -> None:
        if job.turn:
            job.turn.give_back()
        if refusal.may_be_retried:
            self._unanswered[job.request.key] = (sent, refusal)
        else:
            self._note_unrecorded(sent, refusal)

    def recorded(self, sent: Outgoing, job: Job, unsynced: list[str]) -> None:
        self._unsynced.extend(unsynced)
        self._unanswered.pop(job.request.key, None)
        self.activity.answered(sent.address, job)

    def _hint(self, sent: Outgoing, refusal: Refusal) -> str:
        return self._spelt(allow_hint, sent.address) if refusal.needs_allow else ""

    def _note_unrecorded(self, sent: Outgoing, refusal: Refusal) -> None:
        text = f"Not recorded: {_named(sent)}, as {refusal.reason}. {self._hint(sent, refusal)}"
        if refusal.passes_offline:
            self.activity.note(text.strip())
        else:
            self.activity.went_out(text.strip(), is_fault=not refusal.brings_no_data)

    @contextlib.contextmanager
    def noting_errors(self, *, are_faults: bool = True) -> Iterator[None]:
        """Libraries disguise our errors, as fsspec does with FileNotFoundError, or swallow them."""
        try:
            yield
        except WebError as error:
            if are_faults:
                uses.note_fault(f"{error.code}: {error}")
            # A script gets the error itself, unless it was the proxy's client that asked.
            if self.activity.has_cells or threading.current_thread().name == THREAD_NAME:
                self.activity.note(f"{error.code}: {error}")
            raise

    def _replay(
        self, context: Context, archive: Archive, sent: Outgoing, relay: Relay
    ) -> Playback | None:
        offline, request = context.offline, relay.job.request
        is_final = offline or not archive.writable
        playback = None

        def serve(job: Job) -> bool:
            nonlocal playback
            snapshot = job.snapshot
            assert isinstance(snapshot, CaptureSnapshot) and request.identity
            name = (request.key, request.repeat)
            # 0.4.0's dummies cannot be exchanged, so online its sign-ins are made again.
            if not offline and (snapshot.sign_in or (name in self._outgrown and not is_final)):
                self._outgrown.discard(name)
                return False
            past_the_end = partial(self._past_the_end, request, is_final)
            found = Playback(
                snapshot, archive.objects, sent, request.identity, past_the_end, offline=offline
            )
            if not offline and _leads_nowhere(archive, request.identity, found.head):
                return False
            if found.lacks_masked:
                self.activity.note(f"{request.description}: {CAPTURED_ECHO_NOTICE}")
            self.activity.answered(sent.address, job)
            playback = found
            return True

        self._spelt(relay.replay, serve)
        return playback

    def _past_the_end(self, request: UserRequest, is_final: bool) -> WebError:
        self._outgrown.add((request.key, request.repeat))
        cause = f"`{request.description}` was recorded only as far as it was read at the time."
        fix = "Run it again, to record the whole reply in its place."
        if is_final:
            offline = self._spelt(spell, "offline")
            fix = f"To record the whole reply, open the archive's folder without {offline}."
        error = WebError(Code.NOT_RECORDED, cause, fix)
        uses.note_fault(f"{error.code}: {error}")
        self.activity.note(f"{error.code}: {error}")
        return error

    def _context_for(self, session: Session, archive: Archive) -> Context:
        with self._burst_lock:
            burst, now = self._burst, time.monotonic()
            if not (
                burst
                and burst.archive is archive
                and burst.context.offline == session.is_offline
                and now - burst.started < _BURST_SECONDS
            ):
                with self.noting_errors():
                    self._end_burst()
                    archive.rescan()
                    burst = self._burst = _Burst(session.context().__enter__(), archive, now)
            return burst.context

    def _end_burst(self) -> None:
        with self._burst_lock:
            burst, self._burst = self._burst, None
        if burst:
            burst.context.__exit__()

    def _record_abandoned(self) -> None:
        for tap in list(self._taps):
            if tap.is_abandoned:
                with contextlib.suppress(WebError):  # it has been noted
                    tap.close()
            if tap.is_done:
                self._taps.pop(tap, None)

    def _is_private(self, context: Context, host: str) -> bool:
        if host not in self._private:
            try:
                Guard().check_unpinned(host, context.request_context(_LOOK_UP_SECONDS))
            except WebError as error:
                return self._private.setdefault(host, error.code == Code.BLOCKED_URL)
        return self._private.setdefault(host, False)

    def _spelt(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call it so that its messages name flags if a magic opened the archive."""
        return self._spelling.copy().run(function, *arguments)


@dataclass
class _Destination:
    """Where one live reply goes: the archive that was open when it was asked for."""

    recorder: Recorder
    relay: Relay
    store: WritableObjects
    sent: Outgoing
    identity: Identity

    def begin(self, head: ReplyHead) -> None:
        self._reply = StoredReply(self.sent, self.identity, head)

    def record(self, body: BinaryIO, size: int, *, partial: bool) -> None:
        job = self.relay.job
        asked = CaptureRequest(job.request.redacted, **job.request.options)
        # Five files synced one by one would take longer than many a request does.
        with self.recorder.noting_errors(), syncing_later() as written:
            self.relay.record(self._reply.store(self.store, body, size, asked, partial=partial))
        in_archive = [path for path in written if not path.startswith(self.store.tree.where(""))]
        self.recorder.recorded(self.sent, job, in_archive)

    def refuse(self, refusal: Refusal) -> None:
        self.recorder.dropped(self.sent, self.relay.job, refusal)


def _leads_nowhere(archive: Archive, identity: Identity, head: ReplyHead) -> bool:
    """A link whose signature is a dummy cannot be followed, unless its target was recorded too."""
    location = by_name(head.headers).get("location", "") if 300 <= head.status < 400 else ""
    if MASK not in location or identity.is_sign_in:  # whose dummies can be exchanged
        return False
    try:
        target = Outgoing("", "GET", resolve(identity.request.url, location), ()).as_request()
    except ValueError:
        return False
    subjects = captured_subjects(target, identity.rules)
    return not any(pin_of(archive.about(subject_key(CAPTURE.name, one))) for one in subjects)


def _named(sent: Outgoing) -> str:
    """Name only the host: the rest of an address that is not recorded may be private."""
    return f"{'a connection' if sent.method == 'CONNECT' else sent.method} to {sent.address}"
