"""An archive: recordings and their objects, in a folder or a zip that travels with a notebook."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import orjson

from webmagic.errors import Code, WebError, warn
from webmagic.request.operation import UserRequest
from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Snapshot, timestamp
from webmagic.storage import recording as recordings
from webmagic.storage.atomic_files import AtomicFile, read_file, sync_folder, unwritable, write_file
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion, check_format, corrupt
from webmagic.storage.filed_recordings import FiledRecordings
from webmagic.storage.folder_lock import folder_lock
from webmagic.storage.objects import Objects, WritableObjects
from webmagic.storage.recording import Recording, Role, pin_of, role_of_failure
from webmagic.storage.recording_index import RecordingIndex
from webmagic.storage.snapshot_codec import read_snapshot
from webmagic.storage.trees.embedded_zip import is_evidence_page
from webmagic.storage.trees.folder_reader import FolderTree, Tree
from webmagic.text import count
from webmagic.text.hashes import HASH
from webmagic.text.option_names import spell
from webmagic.text.urls import is_web_url

FORMAT = 1  # of the folder's layout; each kind of record in it has a number of its own
MARKER = "archive.json"
MARKER_CONTENT = b'{"format": %d}\n' % FORMAT
STAMPS = "stamps"  # the folder of timestamps
RUNS = "runs"  # the folder of notebooks' recorded runs
_SECRETS = "secrets"  # has an empty file for each snapshot that proved to hold one
# Without it, git's autocrlf changes the bytes of text objects, and so their hashes.
GIT_ATTRIBUTES = b"* -text\n"


class Archive:
    """An open archive. Threads share it until it is closed."""

    def __init__(self, path: Path, tree: Tree, *, writable: bool) -> None:
        self.path = path
        self.tree = tree
        self.writable = writable
        self.objects = Objects(tree)
        self.ignored: Collection[str] = ()  # what this opening leaves out of a request's identity
        self._index = RecordingIndex(tree, self._check_is_newer)
        self._parsed: dict[str, Recording] = {}  # since the last rescan
        self._filed: dict[tuple[str, ...], FiledRecordings] = {}
        self._filing = threading.Lock()
        self._check_marker()

    @classmethod
    def open(cls, path: Path, create: bool = False, label: str | None = None) -> Archive:
        """Open a folder, a zip or an evidence page. `create` makes a folder, to be recorded in."""
        if path.is_file():
            from webmagic.storage.trees.zip_reader import ZipTree

            return cls(path, ZipTree(os.fspath(path), MARKER, label), writable=False)
        tree = FolderTree(path)
        if not os.path.lexists(path / MARKER):
            if not create or path.suffix.lower() in (".zip", ".html"):
                fix = f"Check the path. To record, open a folder without {spell('offline')}."
                raise WebError(Code.INVALID_INPUT, f"There is no archive at {path}.", fix)
            _create(tree)
        return cls(path, tree, writable=create)

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive.open, (self.path, self.writable, self.location), {"ignored": self.ignored}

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

    @property
    def caveat(self) -> str:
        """What to tell someone who has read an evidence page, and now opens or verifies it."""
        words = f"Only the zip inside {self.name} was read. What the page displays was not checked."
        return words if self.tree.is_in_page else ""

    @property
    def listing(self) -> object:
        """Another one whenever the files have been listed anew."""
        return self._index.listing

    def rescan(self) -> None:
        """Notice what other kernels, or git, have added or removed."""
        self._parsed = {}
        self._index.refresh()

    def names(self) -> list[str]:
        self.rescan()
        return sorted(self.listed_names())

    def listed_names(self) -> set[str]:
        """Return the name of every recording, as of the last `rescan`."""
        return self._index.names()

    def recordings(self) -> list[Recording]:
        """Return all that this version can read, and warn of any from a later one."""
        known, newer = self._read_all()
        if newer:
            number = count(len(newer), "recording")
            warn(f"Left out {number} of {self.name}, for which you need a newer webmagic.")
        return known

    def spare_copies(self) -> list[Recording]:
        """Return the intact conflict copies that stand beside their originals."""
        copies = []
        for name in self._index.spare_copies:
            with contextlib.suppress(CorruptFile, NeedsNewerVersion):
                copies.append(self.recording(name))
        return copies

    def hashes_of_newer_recordings(self) -> list[str]:
        """Return whatever they mention, which must not be deleted from under them."""
        contents = (self._content(name).decode("latin-1") for name in self._read_all()[1])
        return [digest for content in contents for digest in HASH.findall(content)]

    def about(self, subject_key: str) -> list[Recording]:
        """Return every recording of a query or URL, as of the last `rescan`."""
        return self.read(self._index.by_key.get(subject_key, ()))

    def filed_under(self, subject_key: str, ignored: Collection[str] = ()) -> FiledRecordings:
        """Like `about`, but each file is read only once, so later damage goes unseen."""
        key = (subject_key, *ignored)
        with self._filing:
            names, filed = self._index.by_key.get(subject_key, ()), self._filed.get(key)
            if not filed or (filed.names is not names and not filed.added.issubset(names)):
                filed = self._filed[key] = FiledRecordings(ignored)
            if filed.names is not names:
                for recording in self.read(sorted(set(names) - filed.added)):
                    filed.add(recording)
                filed.names = names
        return filed

    def read(self, names: Iterable[str]) -> list[Recording]:
        """Return these recordings, each as its file has been since the last `rescan`.

        One in a later format raises, since it could be the pin. One with an option that this
        version lacks is of another request.
        """
        found, parsed = [], self._parsed
        for name in names:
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
        if (content := self.tree.read(self._file(name), recordings.MAX_BYTES)) is None:
            raise corrupt(self.where(name), "is missing")
        return content

    def where(self, name: str) -> str:
        return self.tree.where(self._file(name))

    def _file(self, name: str) -> str:
        return f"requests/{self._index.stand_ins.get(name, name)}"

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

        If the lock cannot be had, the worst that follows is a pin conflict, which is reported.
        """
        with folder_lock(self.tree.where(f".lock-{subject_key}")):
            self._index.refresh()
            yield

    def is_unfinished(self, digest: str, subject_key: str) -> bool:
        """Say whether a snapshot is being recorded, or was when its kernel was killed."""
        # Up to 0.4.0 only the lock showed that, and it named no holder.
        lock = f".lock-{subject_key}"
        return self.tree.has(_unfinished(digest)) or (
            self.tree.has(lock) and not self.tree.names(lock)
        )

    def flag_secret(self, digest: str) -> None:
        write_file(FolderTree(self.location).path_to_write(f"{_SECRETS}/{digest[7:]}"), b"")

    def holds_secret(self, digest: str) -> bool:
        return self.tree.has(f"{_SECRETS}/{digest[7:]}")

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
            role = role_of_failure(snapshot.outcome, earlier)
        else:
            role = "repin" if repin else "refresh" if pin else "first"
        withheld = [] if OPERATIONS[snapshot.kind].bodies_travel else snapshot.bodies
        if not self.tree.has(MARKER):
            # Deleted while open. Without this, the folder would come back as no archive at all.
            _create(FolderTree(self.location))
        objects = WritableObjects(self.location)
        for digest in snapshot.bodies:
            if digest not in withheld:
                objects.copy_from(source, digest)
        new = Recording(
            format=3 if role == "attempt" else snapshot.format,
            request=request.as_recorded(),
            role=role,
            version=max((one.version for one in earlier), default=0),
            recorded_at=timestamp(),
            provider=snapshot.provider or "",
            outcome=snapshot.outcome,
            hash=snapshot.hash,
            bodies=snapshot.bodies,
            withheld=withheld,
        )
        identity = request.identity
        if identity and (identity.keys or identity.parts != new.asks or new.is_earlier):
            new.format, new.identity, new.credential = 3, identity.parts, identity.credential
            new.keys = identity.key_places or None
            new.repeat = request.repeat if request.repeat > 1 else None
        if role == "refresh" and pin and pin.subject_key != new.subject_key:
            new.beside = pin.subject_key
        return self._add(new.named(keyed=bool(identity and identity.has_unnamed_key)), source)

    def pin(self, recording: Recording) -> Recording:
        """Record an answer again, as a repin. No file changes, so this too merges cleanly."""
        again = msgspec.structs.replace(recording, role="repin", recorded_at=timestamp())
        return self._add(again, self.objects)

    def _add(self, recording: Recording, source: Objects) -> Recording:
        # Across all options, because `open` chooses among the recordings of a URL.
        version = max(recording.version, self.filed_under(recording.subject_key).last_version) + 1
        new = msgspec.structs.replace(recording, version=version).named()
        tree = FolderTree(self.location)
        path = tree.path_to_write(f"requests/{new.name}")
        # A snapshot that no recording names is a sign of a loss, unless this file excuses it.
        excuse = Path(tree.path_to_write(_unfinished(new.hash)))
        try:
            # Not within requests/, whose time must change only when a recording comes or goes.
            with AtomicFile(self.location) as written:
                written.file.write(new.encode())
                written.finish()
                excuse.touch()
                WritableObjects(self.location).copy_from(source, new.hash)
                self._index.add(written, new.name, path)
            sync_folder(os.path.dirname(path))
            excuse.unlink(missing_ok=True)
        except OSError as error:
            raise unwritable(path, error) from None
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


def _unfinished(digest: str) -> str:
    return f".unfinished-{digest[7:23]}"


def is_archive(path: Path) -> bool:
    """Say whether a path is meant as an archive, intact or not."""
    return path.suffix.lower() == ".zip" or os.path.lexists(path / MARKER) or is_evidence_page(path)


def _create(tree: FolderTree) -> None:
    ours = ("objects", "requests", STAMPS, RUNS, _SECRETS, MARKER)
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
