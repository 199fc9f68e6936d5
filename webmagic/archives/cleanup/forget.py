"""Taking one query or URL out of the store, the audit and an archive."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pandas as pd

from webmagic.archives.cleanup.deletion_plan import (
    Removal,
    file_removal,
    object_removals,
    ref_removals,
    report,
    take_inventory,
)
from webmagic.broker.recording_search import captured_subjects
from webmagic.broker.session import Session
from webmagic.capture.messages import Outgoing
from webmagic.errors import Code, WebError
from webmagic.request.operations import FETCH, OPERATIONS, READING
from webmagic.request.operations.search import SEARCH
from webmagic.request.options import bad_value
from webmagic.request.typed.pasted_lists import queries_in
from webmagic.storage.archive import RUNS, Archive
from webmagic.storage.atomic_files import read_file
from webmagic.storage.audit import Audit, AuditEntry, blanked_lines, overwrite_lines
from webmagic.storage.objects import Objects
from webmagic.storage.recording import subject_key
from webmagic.storage.trees.folder_reader import FolderTree
from webmagic.text import count, one_line
from webmagic.text.hashes import looks_like_hash
from webmagic.text.urls import is_web_url, mask, mask_as_format_1, mask_as_format_2, mask_in_text


def forget(session: Session, request: str, *, yes: bool) -> pd.DataFrame:
    if not isinstance(request, str):
        raise bad_value("what", request, "a query, a URL or a hash")
    copies = ["Saved notebooks, packed zips and git's history still hold their own copies."]
    return report(_plan(session, request), yes=yes, afterwards=copies if session.archive else [])


def _plan(session: Session, request: str) -> list[Removal]:
    """`request` is a query, a URL, or the hash of either. Every version and option goes."""
    archive, store = session.archive, session.home.store
    if archive and not isinstance(archive.tree, FolderTree):
        cause = f"{archive.name} is a zip, which is never changed."
        raise WebError(Code.INVALID_INPUT, cause, "Forget it in the folder, and pack that again.")
    keys = _keys(session, request)

    def is_unwanted(entry: AuditEntry) -> bool:
        return subject_key(entry.kind, entry.request) in keys

    # The reply that an attempt failed on may echo the request.
    failed = filter(is_unwanted, store.audit.entries())
    replies = [one for entry in failed for one in entry.reply_hashes]
    unfinished = store.unfinished.about(keys)
    replies += [page.body_hash for pages in unfinished.values() for page in pages]
    going = _objects(store.objects, keys, replies)
    plan = [*ref_removals(store, going), *going.values(), *_audit_lines(store.audit, is_unwanted)]
    plan += [file_removal("unfinished search", "", os.fspath(path)) for path in unfinished]
    if archive:
        plan += _in_archive(archive, keys)
    if not plan:
        shown = mask_in_text(mask(request), session.home.known_secrets())
        cause = f"Nothing is stored for `{one_line(shown, 120)}`."
        fix = "Give the query or URL exactly, with no flags; open its archive too."
        raise WebError(Code.NOT_RECORDED, cause, fix)
    return plan


def _keys(session: Session, request: str) -> set[str]:
    # A bare "2024" or "cafe" is a query.
    if looks_like_hash(request) and ":" in request:
        snapshot = session.snapshot(request)
        return {subject_key(snapshot.kind, snapshot.subject)}
    # As typed, and as a search or a fetch would tidy it. Any operation may have had either.
    subjects = {request.strip(), *queries_in(request)}
    rules, url = session.home.rules(session.archive), request.strip()
    for operation in (FETCH, SEARCH):
        with contextlib.suppress(WebError):
            for one in operation.requests(request, {}):
                subjects |= {
                    one.redacted,
                    *(alias.redacted for alias in one.under(rules).aliases()),
                }
                subjects |= {mask_as_format_2(one.text, known)[0] for known in (rules.known, ())}
                subjects.add(mask_as_format_1(one.text))
    if is_web_url(url):
        with contextlib.suppress(ValueError):
            subjects |= captured_subjects(Outgoing("", "GET", url, ()).as_request(), rules)
    return {subject_key(kind, subject) for kind in OPERATIONS for subject in subjects}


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
    others = archive.hashes_of_newer_recordings()
    recordings = archive.recordings() + archive.spare_copies()
    # What was read from a page holds its content, and so goes with it.
    pages = [
        x for one in recordings if subject_key(one.kind, one.subject) in keys for x in one.hashes
    ]
    keys = keys | {subject_key(READING.name, page) for page in pages}
    yield from _runs(archive, keys, pages)
    for one in recordings:
        if subject_key(one.kind, one.subject) in keys:
            theirs += one.hashes
            about = f"{one.operation.name} {one.description}"
            yield file_removal("recording", about, archive.where(one.name))
        else:
            others += one.hashes
    yield from _objects(archive.objects, keys, theirs, others).values()


def _runs(archive: Archive, keys: set[str], hashes: Sequence[str]) -> Iterator[Removal]:
    """A run names its recordings. Its bytes are searched, since copies and edited ones do too."""
    signs = [*(f".{key}.v" for key in keys), *hashes]
    for name in archive.tree.names(RUNS):
        path = archive.tree.where(f"{RUNS}/{name}")
        content = os.path.isfile(path) and read_file(path)
        if content and any(sign.encode() in content for sign in signs):
            yield file_removal("recorded run", "which would no longer replay", path)


def _audit_lines(audit: Audit, is_unwanted: Callable[[AuditEntry], bool]) -> Iterator[Removal]:
    for path in audit.files():
        if lines := blanked_lines(path, is_unwanted):
            about = f"{count(len(lines), 'entry', 'entries')} blanked, and still counted"
            yield Removal("audit", about, os.fspath(path), 0, partial(overwrite_lines, path, lines))
