"""Planning to take one query or URL out of the store, the audit and an archive."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import orjson

from webmagic.archives.cleanup.plan import (
    Removal,
    file_removal,
    object_removals,
    ref_removals,
    take_inventory,
)
from webmagic.archives.documents.scan_code import subject_keys
from webmagic.broker.replay import describe
from webmagic.broker.session import Session, looks_like_hash
from webmagic.errors import Attempt, Code, WebError
from webmagic.storage.archive import Archive
from webmagic.storage.audit import Audit
from webmagic.storage.folder_reader import FolderTree
from webmagic.storage.objects import Objects
from webmagic.storage.recording import subject_key, subject_key_of
from webmagic.text import count, one_line
from webmagic.urls import mask


def plan_forget(session: Session, request: str) -> list[Removal]:
    """`request` is a query, a URL, or the hash of either. Every version and option goes."""
    archive, store = session.archive, session.home.store
    if archive and not isinstance(archive.tree, FolderTree):
        cause = f"{archive.name} is a zip, which is never changed."
        raise WebError(Code.INVALID_INPUT, cause, "Forget it in the folder, and pack that again.")
    keys = _keys(session, request)
    going = _objects(store.objects, keys)
    plan = [*ref_removals(store, going), *going.values(), *_audit_lines(store.audit, keys)]
    if archive:
        plan += _in_archive(archive, keys)
    if not plan:
        cause = f"Nothing is stored for `{one_line(mask(request), 120)}`."
        fix = "Give the query or URL exactly, with no flags; name an archive with --archive."
        raise WebError(Code.NOT_RECORDED, cause, fix)
    return plan


def _keys(session: Session, request: str) -> set[str]:
    # A bare "2024" or "cafe" is a query.
    if looks_like_hash(request) and ":" in request:
        return {subject_key_of(session.snapshot(request))}
    return set(subject_keys(request))


def _objects(
    objects: Objects, keys: set[str], also: Sequence[str] = (), spared: Sequence[str] = ()
) -> dict[str, Removal]:
    items = take_inventory(objects)
    unwanted = [*also]
    for digest, item in items.items():
        if item.subject_key in keys:
            unwanted += [digest, *item.bodies]
    return object_removals(objects, items, unwanted, spared)


def _in_archive(archive: Archive, keys: set[str]) -> Iterator[Removal]:
    theirs: list[str] = []
    others: list[str] = []
    for one in archive.recordings():
        if subject_key(one.request) in keys:
            theirs += one.hashes
            about = f"{one.request['kind']} {describe(one.request)}"
            yield file_removal("recording", about, archive.where(one.name))
        else:
            others += one.hashes
    yield from _objects(archive.objects, keys, theirs, others).values()


def _audit_lines(audit: Audit, keys: set[str]) -> Iterator[Removal]:
    for path in audit.files():
        blanks, offset = {}, 0
        with path.open("rb") as file:
            for line in file:
                if blank := _blanked(line, keys):
                    blanks[offset] = blank
                offset += len(line)
        if blanks:
            about = f"{count(len(blanks), 'entry', 'entries')} blanked, and still counted"
            yield Removal("audit", about, os.fspath(path), 0, partial(_overwrite, path, blanks))


def _blanked(line: bytes, keys: set[str]) -> bytes | None:
    """Return the entry without its request, padded to its old length."""
    with contextlib.suppress(ValueError, LookupError, TypeError):
        entry = orjson.loads(line)
        subject = dict.fromkeys(("query", "url"), entry["request"])
        if line.endswith(b"\n") and subject_key({"kind": entry["kind"], **subject}) in keys:
            tries = [Attempt(*one)._replace(detail="", endpoint="") for one in entry["attempts"]]
            entry |= {"request": "", "hash": None, "attempts": list(map(tuple, tries))}
            blank = orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)
            if len(blank) <= len(line):
                return blank.replace(b'"request":', b'"request":' + b" " * (len(line) - len(blank)))
    return None


def _overwrite(path: Path, lines: dict[int, bytes]) -> None:
    # In place, since a running kernel may be appending to this very file.
    with path.open("r+b") as file:
        for offset, line in lines.items():
            file.seek(offset)
            file.write(line)
