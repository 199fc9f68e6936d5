"""A lock that is made of empty folders, which work on NFS and Windows and which git never sees."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator

_ABANDONED_AFTER_SECONDS = 10
_CLOCK_SKEW_SECONDS = 60  # between machines that share a folder


@contextlib.contextmanager
def folder_lock(path: str) -> Iterator[None]:
    """Exclude other threads and processes, but go on without it if it cannot be had."""
    ours = f"{os.getpid()}@{socket.gethostname()}@{threading.get_ident()}"
    with contextlib.suppress(OSError):
        _take(path, ours)
    try:
        yield
    finally:
        _release(path, ours)


def _take(path: str, ours: str) -> None:
    """Its holder is whoever is named alone in it. So an empty one, as a kill may leave, is free."""
    holders: list[str] = []
    since = time.monotonic()
    while True:
        with contextlib.suppress(FileExistsError):
            os.mkdir(path)
        with contextlib.suppress(FileNotFoundError):  # it was released meanwhile
            if (now := os.listdir(path)) != holders:
                holders, since = now, time.monotonic()
            if not holders:
                os.mkdir(os.path.join(path, ours))
                if os.listdir(path) == [ours]:
                    return
                os.rmdir(os.path.join(path, ours))
            # One that was left long ago, as by a container that is gone, is not waited for.
            age = time.time() - os.stat(path).st_mtime - _CLOCK_SKEW_SECONDS
            is_abandoned = max(age, time.monotonic() - since) > _ABANDONED_AFTER_SECONDS
            for holder in holders:
                if is_abandoned or _has_died(holder):
                    os.rmdir(os.path.join(path, holder))
        time.sleep(0.002)


def _release(path: str, ours: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(os.path.join(path, ours))
        os.rmdir(path)


def _has_died(holder: str) -> bool:
    process, _, rest = holder.partition("@")
    is_here = rest.startswith(f"{socket.gethostname()}@")
    if not (is_here and process.isdecimal()) or int(process) == os.getpid():
        return False
    import psutil

    try:
        return bool(psutil.Process(int(process)).status() == psutil.STATUS_ZOMBIE)
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)
