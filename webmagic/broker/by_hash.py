"""`fetch`, given hashes: the stored rows, or with `refresh` their requests made again."""

from __future__ import annotations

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
