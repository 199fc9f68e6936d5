"""The user's own store: objects, and the cache's refs into them."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from webmagic.errors import WebError
from webmagic.model import canonical_json
from webmagic.request.snapshot import Snapshot
from webmagic.storage.atomic_files import AtomicFile, read_file, unwritable, write_file
from webmagic.storage.audit import Audit
from webmagic.storage.cooldowns import SharedCooldowns
from webmagic.storage.damage import corrupt
from webmagic.storage.objects import WritableObjects
from webmagic.storage.snapshot_codec import read_snapshot
from webmagic.storage.unfinished import UnfinishedSearches
from webmagic.text.hashes import is_hash

_CLOCK_SKEW_SECONDS = 300  # between machines that share a home


def cache_key(*parts: Any) -> str:
    return hashlib.sha256(canonical_json(parts)).hexdigest()


class Store:
    """The store of one home. It holds no state but the name of this process's audit file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.objects = WritableObjects(root)
        self.downloads = WritableObjects(root / "downloads")  # strangers' zips, kept apart
        self.audit = Audit(root / "audit")
        self.cooldowns = SharedCooldowns(root / "providers")
        self.unfinished = UnfinishedSearches(root / "unfinished")
        self._refs = os.fspath(root / "refs")

    def cached(
        self, key: str, subject: str, lifetime: float, *, verify_body: bool = False
    ) -> Snapshot | None:
        """Return the fresh snapshot for `key`. A damaged entry is dropped, and raises."""
        try:
            if (digest := self.ref(key)) is None:
                return None
            snapshot = read_snapshot(self.objects, digest)
            if snapshot.subject != subject:
                raise corrupt(self._ref_path(key), "points at the answer to another request")
            if not (lifetime and -_CLOCK_SKEW_SECONDS < snapshot.age < lifetime):
                self.drop_ref(key)
                return None
            for body in snapshot.bodies:
                if verify_body or not self.objects.has(body):
                    self.objects.open(body).close()
        except WebError:
            self.drop_ref(key)
            raise
        return snapshot

    def ref(self, key: str) -> str | None:
        path = self._ref_path(key)
        # Most look-ups miss, and asking is cheaper than an exception.
        if not os.access(path, os.F_OK):
            return None
        with contextlib.suppress(OSError):
            if (content := read_file(path)) is None:
                return None
            if is_hash(digest := content.decode("latin-1")):
                return digest
        raise corrupt(path, "is damaged")

    def set_ref(self, key: str, digest: str) -> None:
        # Not synced: a ref that a power cut loses costs one more request, and no result.
        write_file(self._ref_path(key), digest.encode(), durable=False)

    def drop_ref(self, key: str) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._ref_path(key))

    def keep_private(self, is_shared: Callable[[], bool | None]) -> bool:
        """Close the top folder to other users, and so every query and page within it.

        `is_shared` gives None if it cannot tell. Returns whether others could write until now.
        """
        # One that cannot be written is reported by the first write. Windows goes by the ACL.
        with contextlib.suppress(OSError):
            try:
                status = os.stat(self.root)
            except FileNotFoundError:
                self.root.mkdir(0o777 if is_shared() else 0o700, parents=True)
                return False
            is_open = os.name == "posix" and status.st_mode & 0o077
            if is_open and status.st_uid == os.getuid() and is_shared() is False:
                os.chmod(self.root, stat.S_IMODE(status.st_mode) & ~0o077)
                return bool(status.st_mode & 0o022)
        return False

    def check_writable(self) -> None:
        """Fail before a paid request is sent, rather than after."""
        try:
            with AtomicFile(self.root / "objects") as atomic:
                atomic.file.write(b"\n")
                atomic.file.flush()
        except OSError as error:
            raise unwritable(self.root, error) from None

    def _ref_path(self, key: str) -> str:
        return f"{self._refs}{os.sep}{key[:2]}{os.sep}{key[2:]}"
