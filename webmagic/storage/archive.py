"""An archive: recordings and their objects, in a folder or a zip that travels with a notebook."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import orjson

from webmagic.errors import Code, WebError, warn
from webmagic.request.operation import UserRequest
from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Snapshot, timestamp
from webmagic.storage import recording as recordings
from webmagic.storage.atomic_files import read_file, write_file
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion, check_format, corrupt
from webmagic.storage.key_index import KeyIndex
from webmagic.storage.objects import Objects, WritableObjects
from webmagic.storage.recording import Recording, Role, pin_of
from webmagic.storage.snapshot_codec import read_snapshot
from webmagic.storage.trees.folder_reader import FolderTree, Tree
from webmagic.text import count
from webmagic.text.hashes import HASH
from webmagic.text.option_names import spell
from webmagic.text.urls import is_web_url

FORMAT = 1  # of the folder's layout; each kind of record in it has a number of its own
MARKER = "archive.json"
MARKER_CONTENT = b'{"format": %d}\n' % FORMAT
STAMPS = "stamps"  # the folder of timestamps
# Without it, git's autocrlf changes the bytes of text objects, and so their hashes.
GIT_ATTRIBUTES = b"* -text\n"

_COARSEST_MTIME_NS = 2_000_000_000
_LOCK_ABANDONED_AFTER_SECONDS = 10


class Archive:
    """An open archive, with an index of its file names. Threads share it until it is closed."""

    def __init__(self, path: Path, tree: Tree, *, writable: bool) -> None:
        self.path = path
        self.tree = tree
        self.writable = writable
        self.objects = Objects(tree)
        self.key_index = KeyIndex(self)
        self._names: dict[str, list[str]] = {}
        self._parsed: dict[str, Recording] = {}  # since the last rescan
        self._listed: int | None = None
        self._lock = threading.Lock()
        self._check_marker()

    @classmethod
    def open(cls, path: Path, create: bool = False, label: str | None = None) -> Archive:
        """Open a folder or a zip. With `create`, a folder is made if need be, and recorded in."""
        if path.is_file():
            from webmagic.storage.trees.zip_reader import ZipTree

            return cls(path, ZipTree(os.fspath(path), MARKER, label), writable=False)
        tree = FolderTree(path)
        if not os.path.lexists(path / MARKER):
            if not create or path.suffix.lower() == ".zip":
                fix = f"Check the path. To record, open a folder without {spell('offline')}."
                raise WebError(Code.INVALID_INPUT, f"There is no archive at {path}.", fix)
            _create(tree)
        return cls(path, tree, writable=create)

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive.open, (self.path, self.writable, self.location)

    @property
    def location(self) -> str:
        return self.tree.root

    @property
    def name(self) -> str:
        path = self.location.partition("?")[0] if is_web_url(self.location) else self.location
        return path.replace("\\", "/").rstrip("/").rpartition("/")[2]

    @property
    def is_folder(self) -> bool:
        return isinstance(self.tree, FolderTree)

    def rescan(self) -> None:
        """Notice what other kernels, or git, have added or removed."""
        with self._lock:
            self._parsed = {}
            stamp = self.tree.stamp("requests")
            if stamp == self._listed:
                return
            # A folder that changed a moment ago may change again with the same time stamp.
            settled = time.time_ns() - stamp > _COARSEST_MTIME_NS
            names = defaultdict(list)
            for name in self.tree.names("requests"):
                if _is_listed(name):
                    parts = name.split(".")
                    if len(parts) != 4:
                        self._check_is_newer(name)
                    names[parts[1]].append(name)
            self._names, self._listed = dict(names), stamp if settled else None

    def names(self) -> list[str]:
        self.rescan()
        return sorted(self.listed_names())

    def listed_names(self) -> set[str]:
        """Return the name of every recording, as of the last `rescan`."""
        return set(chain.from_iterable(list(self._names.values())))

    def recordings(self) -> list[Recording]:
        """Return all that this version can read, and warn of any from a later one."""
        known, newer = self._read_all()
        if newer:
            number = count(len(newer), "recording")
            warn(f"Left out {number} of {self.name}, for which you need a newer webmagic.")
        return known

    def hashes_of_newer_recordings(self) -> list[str]:
        """Return whatever they mention, which must not be deleted from under them."""
        contents = (self._content(name).decode("latin-1") for name in self._read_all()[1])
        return [digest for content in contents for digest in HASH.findall(content)]

    def about(self, subject_key: str) -> list[Recording]:
        """Return every recording of a query or URL, as of the last `rescan`.

        One in a later format raises, since it could be the pin. One with an option that this
        version lacks is of another request.
        """
        found, parsed = [], self._parsed  # an API may have thousands of requests to one URL
        for name in self._names.get(subject_key, ()):
            try:
                found.append(parsed.get(name) or parsed.setdefault(name, self.recording(name)))
            except NeedsNewerVersion as error:
                if not error.is_unknown_kind:
                    raise
        return found

    def _read_all(self) -> tuple[list[Recording], list[str]]:
        known, newer = [], []
        for name in self.names():
            try:
                known.append(self.recording(name))
            except NeedsNewerVersion:
                newer.append(name)
        return known, newer

    def recording(self, name: str) -> Recording:
        return Recording.parse(self._content(name), name, self.where(name))

    def _content(self, name: str) -> bytes:
        if (content := self.tree.read(f"requests/{name}", recordings.MAX_BYTES)) is None:
            raise corrupt(self.where(name), "is missing")
        return content

    def where(self, name: str) -> str:
        return self.tree.where(f"requests/{name}")

    def withholds(self, recording: Recording) -> bool:
        return recording.hash in recording.withheld and not self.objects.has(recording.hash)

    def snapshot(self, recording: Recording) -> Snapshot:
        if self.withholds(recording):
            cause = f"{self.name} holds only the hash of {recording.subject[:160]}."
            raise WebError(Code.NOT_RECORDED, cause, "Its author withheld the page's content.")
        snapshot = read_snapshot(self.objects, recording.hash)
        if not recording.is_answered_by(snapshot):
            raise corrupt(self.where(recording.name), "points at the answer to another request")
        return snapshot

    @contextlib.contextmanager
    def locked(self, subject_key: str) -> Iterator[None]:
        """Keep other threads and kernels from recording a query or URL, and see what they did.

        The lock is an empty folder, which works on NFS and Windows and which git never sees.
        If it cannot be had, the worst that follows is a pin conflict, which is reported.
        """
        lock = self._lock_path(subject_key)
        give_up = time.monotonic() + _LOCK_ABANDONED_AFTER_SECONDS
        with contextlib.suppress(OSError):
            while time.monotonic() < give_up:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(lock)
                    break
                time.sleep(0.005)
        try:
            part = f".{subject_key}."
            names = [one for one in self.tree.names("requests") if part in one]
            with self._lock:
                self._names[subject_key] = [one for one in names if _is_listed(one)]
            yield
        finally:
            with contextlib.suppress(OSError):
                os.rmdir(lock)

    def is_locked(self, subject_key: str) -> bool:
        """Say whether a recording is being made, or was when its kernel was killed."""
        return os.path.isdir(self._lock_path(subject_key))

    def _lock_path(self, subject_key: str) -> Path:
        return self.path / f".lock-{subject_key}"

    def record(
        self,
        request: UserRequest,
        snapshot: Snapshot,
        source: Objects,
        earlier: Sequence[Recording],
        *,
        repin: bool = False,
        transient: bool = False,
    ) -> Recording:
        """Add a version beside the `earlier` ones: its objects first, then the recording."""
        role: Role
        pin = pin_of(earlier)
        if transient or not snapshot.is_definitive:
            role = "failure"
        else:
            role = "repin" if repin else "refresh" if pin else "first"
        withheld = [] if OPERATIONS[snapshot.kind].bodies_travel else snapshot.bodies
        if not self.tree.has(MARKER):
            # Deleted while open. Without this, the folder would come back as no archive at all.
            _create(FolderTree(self.location))
        objects = WritableObjects(self.location)
        for digest in [*snapshot.bodies, snapshot.hash]:
            if digest not in withheld:
                objects.copy_from(source, digest)
        new = Recording(
            format=min(snapshot.format, recordings.NEWEST_FORMAT),
            request=request.as_recorded(),
            credential=request.credential(),
            role=role,
            version=max((one.version for one in earlier), default=0),
            recorded_at=timestamp(),
            provider=snapshot.provider or "",
            outcome=snapshot.outcome,
            hash=snapshot.hash,
            bodies=snapshot.bodies,
            withheld=withheld,
        )
        if request.key_places:
            new.keys, new.keyless = request.key_places, request.keyless().identity
        if role == "refresh" and pin and pin.subject_key != new.subject_key:
            new.beside = pin.subject_key
        return self._add(new)

    def pin(self, recording: Recording) -> Recording:
        """Record an answer again, as a repin. No file changes, so this too merges cleanly."""
        return self._add(msgspec.structs.replace(recording, role="repin", recorded_at=timestamp()))

    def _add(self, recording: Recording) -> Recording:
        key = recording.subject_key
        # Across all options, because `open` chooses among the recordings of a URL.
        version = max(other.version for other in (recording, *self.about(key))) + 1
        new = msgspec.structs.replace(recording, version=version).named()
        write_file(FolderTree(self.location).path_to_write(f"requests/{new.name}"), new.encode())
        with self._lock:
            self._names[key] = sorted({*self._names.get(key, ()), new.name})
        self.key_index.add(new)
        return new

    def _check_is_newer(self, name: str) -> None:
        """Only a later version may name a recording in another way."""
        with contextlib.suppress(CorruptFile):
            try:
                self.recording(name)
            except NeedsNewerVersion:
                return
        raise corrupt(self.where(name), "is not named as a recording")

    def _check_marker(self) -> None:
        try:
            number = orjson.loads(self.tree.read(MARKER, 4096) or b"")["format"]
        except (ValueError, LookupError, TypeError):
            number = None
        check_format(self.tree.where(MARKER), number, FORMAT)


def _is_listed(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")


def is_archive(path: Path) -> bool:
    """Say whether a path is meant as an archive, intact or not."""
    return path.suffix.lower() == ".zip" or os.path.lexists(path / MARKER)


def _create(tree: FolderTree) -> None:
    ours = ("objects", "requests", STAMPS, MARKER)
    present = os.listdir(tree.root) if os.path.isdir(tree.root) else []
    if any(not name.startswith(".") and name not in ours for name in present):
        raise WebError(
            Code.INVALID_INPUT,
            f"{tree.root} holds other files and is not an archive.",
            "Name a new or empty folder, such as evidence.",
        )
    attributes = tree.path_to_write(".gitattributes")
    existing = read_file(attributes) or b""
    if not existing.endswith(GIT_ATTRIBUTES):
        write_file(attributes, (existing and existing + b"\n") + GIT_ATTRIBUTES)
    write_file(tree.path_to_write(MARKER), MARKER_CONTENT)
