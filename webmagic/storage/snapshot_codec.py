"""Snapshots as stored objects: canonical JSON, checked by hash and by type when read."""

from __future__ import annotations

import contextlib
from functools import reduce
from operator import or_
from typing import Any, TypeVar

import msgspec

from webmagic.model import canonical_json
from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Snapshot
from webmagic.storage.damage import check_format, corrupt
from webmagic.storage.objects import Objects, WritableObjects

MAX_BYTES = 256_000_000
# Keys are sorted and this one sorts first, so a snapshot is known by its first bytes.
_TYPE = {"@type": "webmagic snapshot"}
OPENING = canonical_json(_TYPE)[:-1]

AnySnapshot = TypeVar("AnySnapshot", bound=Snapshot)

_KNOWN_KINDS: Any = reduce(or_, (operation.snapshot_type for operation in OPERATIONS.values()))
_DECODER: msgspec.json.Decoder[Snapshot] = msgspec.json.Decoder(_KNOWN_KINDS)


class _Header(msgspec.Struct):
    """All that a snapshot from a later version is sure to have."""

    kind: str
    format: Any


def store_snapshot(objects: WritableObjects, snapshot: AnySnapshot) -> AnySnapshot:
    fields = msgspec.to_builtins(snapshot) | _TYPE
    del fields["hash"]
    content = canonical_json(fields)
    # Parsed back, so that a live table is built from the very values that a replay will see.
    stored = msgspec.json.decode(content, type=type(snapshot))
    stored.hash = objects.put(content)
    return stored


def read_snapshot(objects: Objects, digest: str) -> Snapshot:
    content = objects.read(digest, MAX_BYTES)
    if content.startswith(OPENING):
        with contextlib.suppress(msgspec.DecodeError, ValueError, RecursionError):
            snapshot = _DECODER.decode(content)
            if 1 <= snapshot.format <= snapshot.NEWEST_FORMAT and snapshot.is_consistent:
                snapshot.hash = digest
                return snapshot
        with contextlib.suppress(msgspec.DecodeError, ValueError, RecursionError):
            header = msgspec.json.decode(content, type=_Header)
            operation = OPERATIONS.get(header.kind)
            newest = operation.snapshot_type.NEWEST_FORMAT if operation else None
            check_format(objects.where(digest), header.format, newest)
    raise corrupt(objects.where(digest), "is not a well-formed snapshot")


def is_snapshot(objects: Objects, digest: str) -> bool:
    """Tell a snapshot from a body. Raises if the object is corrupt."""
    with objects.open(digest) as file:
        return file.read(len(OPENING)) == OPENING
