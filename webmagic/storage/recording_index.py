"""The names of an archive's recordings, kept true without listing the folder for each new one."""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import chain

from webmagic.storage.atomic_files import AtomicFile
from webmagic.storage.folder_lock import folder_lock
from webmagic.storage.trees.folder_reader import Tree

_COARSEST_MTIME_NS = 2_000_000_000
# A sync tool names its conflict copy by adding words, dots and all, before the first or last dot.
_NAME = re.compile(r"([^. ]*).*?(\.[0-9a-f]{12}\.v\d+-[0-9a-f]{12})")
_KEY = re.compile(r"[~.]([0-9a-f]{12})")


def key_in(name: str) -> str:
    """Return the subject key that a recording's name files it under."""
    found = _KEY.search(name)
    return found[1] if found else ""


class RecordingIndex:
    """Lasts while an archive is open. Threads share it.

    A conflict copy stands in for an original that is absent, under the original's name.
    """

    def __init__(self, tree: Tree, check_odd_name: Callable[[str], None]) -> None:
        self.by_key: dict[str, list[str]] = {}
        self.stand_ins: dict[str, str] = {}  # the file of each name that has only a copy
        self.spare_copies: list[str] = []
        self.listing = object()  # another one whenever the files have been listed anew
        self._tree = tree
        self._check_odd_name = check_odd_name
        self._listed: int | None = None  # the folder's time, if any change would alter that
        self._lock = threading.Lock()

    def names(self) -> set[str]:
        return set(chain.from_iterable(list(self.by_key.values())))

    def refresh(self) -> None:
        with self._lock:
            self._list_if_changed()

    def add(self, written: AtomicFile, name: str, path: str) -> None:
        """Give a finished file its name, and the folder a time that no later change would."""
        with self._lock, folder_lock(self._tree.where(".lock")):
            # Git and sync tools take no lock, and may have added a file during a long listing.
            is_current = self._list_if_changed() == self._tree.stamp("requests")
            written.commit(path, durable=False)
            if name not in (filed := self.by_key.get(key_in(name), [])):
                self.by_key[key_in(name)] = [*filed, name]  # a new list, which shows the change
            # NTFS counts in 100 ns. A file system that rounds this off, or a folder of somebody
            # else's, is listed each time.
            self._listed, stamp = None, (time.time_ns() // 100 - 1 - secrets.randbelow(9999)) * 100
            with contextlib.suppress(OSError):
                os.utime(os.path.dirname(path), ns=(stamp, stamp))
                self._listed = stamp if is_current else None

    def _list_if_changed(self) -> int:
        """Return the folder's time, as of which the index is now true."""
        stamp = self._tree.stamp("requests")
        if stamp == self._listed:
            return stamp
        # A folder that changed a moment ago may change again with the same time stamp.
        settled = time.time_ns() - stamp > _COARSEST_MTIME_NS
        by_key, stand_ins, spare_copies, seen = defaultdict(list), {}, [], set()
        # An original's name is shorter than any copy's.
        for file in sorted(self._tree.names("requests"), key=len):
            if file.startswith(".") or not file.endswith(".json"):
                continue
            if not (found := _NAME.match(file)):
                self._check_odd_name(file)
                by_key[key_in(file)].append(file)
            elif found[2] in seen:
                spare_copies.append(file)
            else:
                seen.add(found[2])
                if (name := f"{found[1]}{found[2]}.json") != file:
                    stand_ins[name] = file
                by_key[key_in(name)].append(name)
        self.stand_ins, self.spare_copies, self.by_key = stand_ins, spare_copies, dict(by_key)
        self._listed, self.listing = stamp if settled else None, object()
        return stamp
