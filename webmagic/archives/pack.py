"""Writing an archive as one zip, evidence page or WARC file, with the same bytes each time."""

from __future__ import annotations

import io
import os
import shutil
import stat
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import msgspec
import pandas as pd

from webmagic.archives.contents import tally, without_readings
from webmagic.archives.evidence_page.page import EvidencePage
from webmagic.archives.pack_selection import needed_by
from webmagic.archives.runs.recorded_run import FoundRun, read_run, run_files
from webmagic.archives.secret_scan import check_for_secrets
from webmagic.archives.stamps.stamp_files import StampFolder
from webmagic.archives.verify.check_objects import ObjectCheck
from webmagic.archives.verify.check_pins import PinCheck
from webmagic.archives.verify.check_runs import is_notebook, replay_remark, run_of, untested
from webmagic.archives.warc import is_our_warc, is_page, write_warc
from webmagic.broker.open_archive import open_archive
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.citations.manuscripts.given_paths import read_sources
from webmagic.errors import Code, WebError, warn
from webmagic.frames.noted_table import NotedTable, size
from webmagic.storage.archive import GIT_ATTRIBUTES, MARKER, MARKER_CONTENT, Archive
from webmagic.storage.atomic_files import AtomicFile, StrPath, unwritable
from webmagic.storage.damage import NeedsNewerVersion
from webmagic.storage.objects import object_name
from webmagic.storage.pins import conflict, lost_pin, rivals_of
from webmagic.storage.recording import Recording, by_request, pin_of
from webmagic.storage.trees.zip_reader import MAX_EXPANSION, expands_too_far
from webmagic.text import count
from webmagic.text.hashes import hash_of_file
from webmagic.text.option_names import spell

_UNIX = 3
_WARC_SUFFIX = ".warc.gz"

Opener = Callable[[], BinaryIO]


def pack(
    home: Home,
    location: StrPath,
    output: StrPath | None,
    only_for: Sequence[StrPath],
    *,
    hashes_only: bool,
    not_secret: Collection[str] = (),
) -> pd.DataFrame:
    archive = open_archive(home, location, create=False, may_send=False)
    recordings = everything = archive.recordings()
    sources = read_sources(home, only_for)
    runs = {one: found for one in sources.documents if (found := run_of(one, archive))}
    if only_for:
        recordings = needed_by(sources, runs, archive, everything)
    if not without_readings(recordings):
        cause = f"{archive.name} holds nothing{' that those files need' * bool(everything)}."
        raise WebError(Code.INVALID_INPUT, cause, "Run `webmagic record` on the notebook first.")
    beside = f"{archive.path}.zip" if archive.path.is_dir() else archive.location
    path = Path(output or beside).expanduser()
    _check_destination(archive, path)
    as_warc, as_page = _is_warc(path), path.suffix.lower() == ".html"
    if as_page and not only_for:
        cause = "An evidence page shows the citations of a manuscript, and none was named."
        raise WebError(Code.INVALID_INPUT, cause, f"Add {spell('only_for', 'paper.docx')}.")
    if as_warc and not (recordings := list(filter(is_page, recordings))):
        cause = f"A WARC file holds pages, and {archive.name} has none to put in it."
        raise WebError(Code.INVALID_INPUT, cause, "Pack its searches as a zip.")
    _check_pins(archive, recordings, everything)
    shipped = [_as_shipped(archive, one, hashes_only) for one in recordings]
    check_for_secrets(archive, shipped, home.known_secrets(), not_secret)
    stamps = StampFolder(archive).files_about(one.hash for one in shipped)
    # A run claims a replay, which neither a WARC file nor hashes alone can give.
    can_replay = not (as_warc or hashes_only)
    files = [one.file for one in runs.values()] if only_for else run_files(archive)
    kept_runs = dict(_contents_of_runs(archive, files)) if can_replay else {}
    page = EvidencePage(Session(home, archive), sources, shipped) if as_page else None
    write = write_warc if as_warc else _write_zip
    # Everything is checked on the way, and a fault leaves no file behind.
    try:
        with AtomicFile(path.absolute().parent) as atomic:
            write(atomic.file, archive, shipped, stamps | kept_runs)
            if page:
                page.wrap(atomic.file)
            written = atomic.file.tell()
            atomic.file.seek(0)
            digest = hash_of_file(atomic.file)
            atomic.commit(path.absolute())
    except OSError as error:
        raise unwritable(path, error) from None
    listed = without_readings(shipped)
    rows = [
        (
            *(one.operation.name, one.description, one.version, one.outcome),
            *("withheld" if one.hash in one.withheld else "included", one.hash),
        )
        for one in sorted(listed, key=lambda one: one.recorded_at)
    ]
    left = len(without_readings(everything)) - len(listed)
    left_out = f" Left out {count(left, 'recording')}." if left else ""
    replies = sum(name.endswith(".tsr") for name in stamps)
    extras = {"stamp": replies, "recorded run": len(kept_runs)}
    also = "".join(f", and {count(number, noun)}" for noun, number in extras.items() if number)
    notebooks = list(filter(is_notebook, sources.documents))
    remarks = list(_replay_remarks(path, notebooks, runs)) if can_replay else []
    if hashes_only and not as_warc:
        remarks.append("Pages and files are withheld, so nothing that reads them replays from it.")
    if page:
        remarks += [
            page.remark(),
            f"It cannot vouch for itself, so send its hash separately: {digest}",
        ]
    elif as_warc:
        remarks.append(
            "It holds no searches, and a notebook cannot replay from it: for that, pack a zip."
        )
    else:
        remarks.append(f"To have it checked, end its address with #{digest.replace(':', '=')}")
    listing = NotedTable.of(
        rows,
        ["kind", "request", "version", "outcome", "content", "hash"],
        f"Wrote {path} ({size(written)}), with {tally(listed)}{also}.{left_out}",
        *remarks,
    )
    listing.attrs |= {"path": os.fspath(path), "hash": digest}
    return listing


def _contents_of_runs(archive: Archive, files: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for file in files:
        try:
            read_run(archive, file)
        except NeedsNewerVersion as error:
            warn(f"Left out a recorded run: {error.finding}.")
            continue
        with archive.tree.open(file) or io.BytesIO() as opened:
            yield file, opened.read()


def _replay_remarks(
    path: Path, notebooks: Sequence[Path], runs: Mapping[Path, FoundRun]
) -> Iterator[str]:
    """Say what `verify` would of the zip itself, whose pins need not be the folder's."""
    yield from (untested(one) for one in notebooks if one not in runs)
    if runs:
        packed = Archive.open(path.absolute())
        objects, pins = ObjectCheck(packed.objects, packed), PinCheck(packed)
        for notebook, found in runs.items():
            yield replay_remark(notebook, found, objects, pins)
            if found.run.files:
                yield f"Send these with {notebook} and the zip: {', '.join(found.run.files)}"


def _check_pins(
    archive: Archive, shipped: Sequence[Recording], everything: Sequence[Recording]
) -> None:
    """Readers of a zip cannot choose between rival pins, so its author must."""
    requests = {one.key for one in shipped}
    for versions in by_request(one for one in everything if one.key in requests):
        if pin := pin_of(versions):
            if loss := lost_pin(archive, pin):
                raise loss
            if rivals := rivals_of(archive, pin, versions):
                raise conflict(archive, pin, rivals)


def _write_zip(
    file: BinaryIO, archive: Archive, shipped: Sequence[Recording], others: Mapping[str, bytes]
) -> None:
    small = {".gitattributes": GIT_ATTRIBUTES, MARKER: MARKER_CONTENT, **others}
    small |= {f"requests/{one.name}": one.encode() for one in shipped}
    entries: dict[str, Opener] = {name: partial(io.BytesIO, small[name]) for name in small}
    for one in shipped:
        for digest in set(one.hashes) - set(one.withheld):
            entries[object_name(digest)] = partial(archive.objects.open, digest)
    written = _write(file, entries, stored=())
    if expands_too_far(file.tell(), sum(entry.file_size for entry in written)):
        # Readers would take it for a zip bomb.
        stored = {
            entry.filename
            for entry in written
            if entry.file_size > MAX_EXPANSION * entry.compress_size
        }
        _write(file, entries, stored)


def _is_warc(path: Path) -> bool:
    return path.name.lower().endswith(_WARC_SUFFIX)


def _check_destination(archive: Archive, path: Path) -> None:
    fix = f"Name another, as in {spell('output', 'evidence.zip')}."
    if path.suffix.lower() not in (".zip", ".html") and not _is_warc(path):
        cause = f"{path} does not end in .zip, .html or {_WARC_SUFFIX}."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    if path.resolve().is_relative_to(archive.path.resolve()):
        raise WebError(Code.INVALID_INPUT, f"{path} is the archive itself, or inside it.", fix)
    if os.path.lexists(path) and not _was_packed(path):
        cause = f"{path} exists and is not a packed archive, so it is not replaced."
        raise WebError(Code.INVALID_INPUT, cause, fix)


def _was_packed(path: Path) -> bool:
    if _is_warc(path):
        return is_our_warc(path)
    try:
        Archive.open(path)
    except WebError:
        return False
    return True


def _as_shipped(archive: Archive, recording: Recording, hashes_only: bool) -> Recording:
    if recording.hash not in recording.withheld:
        archive.snapshot(recording)
    # A page's snapshot holds its text. One with no body holds only an error.
    if hashes_only and recording.operation.bodies_travel and recording.bodies:
        recording = msgspec.structs.replace(recording, withheld=recording.hashes)
    return recording.named()


def _write(
    file: BinaryIO, entries: Mapping[str, Opener], stored: Collection[str]
) -> list[zipfile.ZipInfo]:
    file.seek(0)
    file.truncate()
    with zipfile.ZipFile(file, "w") as packed:
        for name in sorted(entries):
            # Nothing of this machine or this moment goes in: the date is zip's earliest.
            entry = zipfile.ZipInfo(name)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            entry.compress_type = zipfile.ZIP_STORED if name in stored else zipfile.ZIP_DEFLATED
            with entries[name]() as source:
                entry.file_size = source.seek(0, os.SEEK_END)  # it decides whether zip64 is needed
                source.seek(0)
                with packed.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
        return packed.infolist()
