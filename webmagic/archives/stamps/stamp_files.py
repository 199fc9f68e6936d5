"""An archive's `stamps/` folder: manifests, and authorities' replies to them."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from webmagic.errors import warn
from webmagic.storage.archive import STAMPS, Archive
from webmagic.storage.atomic_files import write_file
from webmagic.storage.damage import CorruptFile, NeedsNewerVersion, check_format, corrupt
from webmagic.storage.trees.folder_reader import FolderTree
from webmagic.text.hashes import is_hash

if TYPE_CHECKING:
    from webmagic.archives.stamps.rfc3161 import Token

FORMAT = 1
MAX_REPLY_BYTES = 1_000_000
_MAX_MANIFEST_BYTES = 256_000_000

_HEADING = re.compile(rb"webmagic manifest (\d{1,9})\n")
_MANIFEST_NAME = re.compile(r"[0-9a-f]{16}\.txt")
_REPLY_NAME = re.compile(r"([0-9a-f]{16})\.([0-9a-f]{8})-([0-9a-f]{16})\.tsr")


class Manifest(NamedTuple):
    """Snapshots' hashes. Bodies' are left out: that of a public file would tell what was read."""

    content: bytes
    hashes: frozenset[str]

    @classmethod
    def of(cls, hashes: Iterable[str]) -> Manifest:
        listed = frozenset(hashes)
        lines = [f"webmagic manifest {FORMAT}", *sorted(listed), ""]
        return cls("\n".join(lines).encode(), listed)

    @property
    def name(self) -> str:
        return f"{STAMPS}/{_check_digits(self.content)}.txt"


class Stamp(NamedTuple):
    """One authority's reply to one manifest. It is intact, but may be from anyone."""

    manifest: Manifest
    authority: str  # the `authority_key` of the address that was asked
    reply: bytes
    token: Token

    @property
    def name(self) -> str:
        stem = self.manifest.name.removesuffix(".txt")
        return f"{stem}.{self.authority}-{_check_digits(self.reply)}.tsr"


def authority_key(url: str) -> str:
    return _check_digits(url.encode())[:8]


def _check_digits(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class StampFolder:
    """What the folder held when this was made, for one call."""

    def __init__(self, archive: Archive) -> None:
        self._tree = archive.tree
        self.stamps: list[Stamp] = []
        self.unusable: list[CorruptFile | NeedsNewerVersion] = []
        self.missing: list[CorruptFile] = []
        try:
            names = [name for name in self._tree.names(STAMPS) if not name.startswith(".")]
        except CorruptFile as error:
            self.unusable.append(error)
            return
        manifests: dict[str, Manifest | None] = {}
        for name in filter(_MANIFEST_NAME.fullmatch, names):
            manifests[name[:16]] = self._manifest(f"{STAMPS}/{name}")
        originals = tuple(
            name.removesuffix(".tsr") for name in filter(_REPLY_NAME.fullmatch, names)
        )
        # A sync tool's conflict copy is ignored beside its original.
        replies = [
            name
            for name in names
            if _REPLY_NAME.fullmatch(name)
            or (name.endswith(".tsr") and not name.startswith(originals))
        ]
        for name in replies:
            try:
                self._add_reply(name, manifests)
            except CorruptFile as error:
                self.unusable.append(error)
        answered = {name[:16] for name in replies}
        for stem, manifest in manifests.items():
            if manifest and stem not in answered:
                self.missing.append(self._fault(manifest.name, "has lost its timestamps"))

    def files_about(self, hashes: Iterable[str]) -> dict[str, bytes]:
        """Return, by name, the stamps that list any of `hashes`. Raises if any stamp is damaged."""
        for error in [*self.unusable, *self.missing]:
            if isinstance(error, CorruptFile):
                raise error
            warn(f"Left out a stamp: {error.finding}.")
        wanted = set(hashes)
        return _files_of(one for one in self.stamps if not wanted.isdisjoint(one.manifest.hashes))

    def _manifest(self, name: str) -> Manifest | None:
        try:
            content = self._tree.read(name, _MAX_MANIFEST_BYTES) or b""
            if _check_digits(content) not in name:
                raise self._fault(name, "has been altered: its content does not match its name")
            heading = _HEADING.match(content)
            check_format(self._tree.where(name), heading and int(heading[1]), FORMAT)
            hashes = content.decode("latin-1").splitlines()[1:]
            if not all(map(is_hash, hashes)):
                raise self._fault(name, "is not a well-formed manifest")
        except (CorruptFile, NeedsNewerVersion) as error:
            self.unusable.append(error)
            return None
        return Manifest(content, frozenset(hashes))

    def _add_reply(self, file: str, manifests: Mapping[str, Manifest | None]) -> None:
        # An archive with no stamp does not pay for importing the libraries.
        from webmagic.archives.stamps.rfc3161 import BadReply, Token

        name = f"{STAMPS}/{file}"
        if file[:16] in manifests and not manifests[file[:16]]:
            return  # its manifest is already reported, and may be of a later format
        if not (parts := _REPLY_NAME.fullmatch(file)):
            raise self._fault(name, "is not named as a stamp")
        stem, authority, check = parts.groups()
        if not (manifest := manifests.get(stem)):
            self.missing.append(self._fault(f"{STAMPS}/{stem}.txt", "is missing"))
            return
        reply = self._tree.read(name, MAX_REPLY_BYTES) or b""
        if _check_digits(reply) != check:
            raise self._fault(name, "has been altered: its content does not match its name")
        try:
            token = Token(reply)
        except BadReply as problem:
            raise self._fault(name, str(problem)) from None
        if not token.is_of(manifest.content):
            raise self._fault(name, "is a stamp of something other than its manifest")
        self.stamps.append(Stamp(manifest, authority, reply, token))

    def _fault(self, name: str, problem: str) -> CorruptFile:
        fix = "Restore it from a backup or from git, or remove that stamp's files and stamp again."
        return corrupt(self._tree.where(name), problem, fix)


def _files_of(stamps: Iterable[Stamp]) -> dict[str, bytes]:
    """A manifest comes before its replies."""
    files: dict[str, bytes] = {}
    for one in stamps:
        files |= {one.manifest.name: one.manifest.content, one.name: one.reply}
    return files


def add_stamps(archive: Archive, stamps: Iterable[Stamp]) -> None:
    """Write them all, or none."""
    tree = FolderTree(archive.location)
    with contextlib.ExitStack() as undo:
        if not os.path.exists(folder := tree.path_to_write(STAMPS)):
            undo.callback(_remove, folder)
        for name, content in _files_of(stamps).items():
            if not os.path.exists(path := tree.path_to_write(name)):
                undo.callback(_remove, path)
            write_file(path, content)
        undo.pop_all()


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        (os.rmdir if os.path.isdir(path) else os.unlink)(path)
