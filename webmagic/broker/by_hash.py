"""Stored answers: the rows that `fetch` gives for hashes, and how to ask for them again."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from webmagic.broker import notebook_state
from webmagic.broker.batch_errors import raise_if_all_failed, raise_if_any_failed
from webmagic.broker.runtime.context import Mode
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations import FETCH, OPERATIONS
from webmagic.request.operations.supplied import FileOperation
from webmagic.request.snapshot import Snapshot
from webmagic.storage.snapshot_codec import read_snapshot
from webmagic.text.credentials import MASK
from webmagic.text.option_names import spell


def fetch_by_hash(
    session: Session, hashes: list[str], options: Mapping[str, Any]
) -> list[Snapshot]:
    FETCH.parse_options(options)
    if unused := [name for name in options if options[name] and name not in Mode._fields]:
        cause = f"A hash names one stored request, so {spell(unused[0])} cannot apply to it."
        raise WebError(Code.INVALID_INPUT, cause, "Give its address instead.")
    snapshots = [session.snapshot(digest) for digest in hashes]
    kinds = {OPERATIONS[one.kind] for one in snapshots}
    if len({one.rows_like if isinstance(one, FileOperation) else one for one in kinds}) > 1:
        cause = "Those are the hashes of both searches and pages, whose tables differ."
        raise WebError(Code.INVALID_INPUT, cause, "Give them in two calls.")
    mode = Mode.of(options)
    if not (mode.refresh or mode.repin or notebook_state.refresh):
        return snapshots
    report = session.run(_requests_of(session, snapshots), mode)
    if snapshots[0].kind == FETCH.name:
        raise_if_all_failed(report)
    else:
        raise_if_any_failed(report, keep_going=False)
    return report.snapshots


def needs_the_browser(session: Session, url: str) -> bool:
    """Say whether the browser was the last to read this address, and would not be asked by default.

    A hosted reader is not repeated in this way, since nothing goes to a third party unasked.
    """
    subject = FETCH.requests(url, {})[0].under(session.home.rules(session.archive)).redacted
    hashes = {one.hash for one in session.home.store.audit.entries() if one.request == subject}
    # The archive must decide alike on a machine that has no audit of it.
    recordings = session.archive.recordings() if session.archive else ()
    hashes |= {one.hash for one in recordings if one.request.get("url") == subject}
    answers = []
    for digest in filter(None, hashes):
        with contextlib.suppress(WebError):  # it may have been deleted since
            answers.append(read_snapshot(*session.locate(digest)))
    read = [one for one in answers if one.kind == FETCH.name and one.outcome == "ok"]
    if not read or max(read, key=lambda one: one.retrieved_at).provider != "browser":
        return False
    with session.context() as context:
        return bool(context.settings["fetch.provider"] != "browser")


def _requests_of(session: Session, snapshots: list[Snapshot]) -> list[UserRequest]:
    recordings = session.archive.recordings() if session.archive else ()
    recorded = {recording.hash: recording.request for recording in recordings}
    requests = []
    for snapshot in snapshots:
        operation = OPERATIONS[snapshot.kind]
        if MASK in snapshot.subject:
            cause = f"{snapshot.subject} held a secret, which is not stored."
            raise WebError(Code.INVALID_INPUT, cause, "Refresh the original request instead.")
        request = operation.repeat(snapshot)
        if request.error:
            raise request.error
        # As it was typed, the request joins its earlier versions, and `repin` moves their pin.
        if typed := recorded.get(snapshot.hash):
            options = {name: typed[name] for name in operation.options if name in typed}
            (request,) = operation.requests([request.text], options)
        requests.append(request)
    return requests
