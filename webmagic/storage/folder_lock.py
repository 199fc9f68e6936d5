"""A lock that is made of empty folders, which work on NFS and Windows and which git never sees."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import time
from collections.abc import Iterator

_ABANDONED_AFTER_SECONDS = 10
_UNSIGNED_SECONDS = 0.5  # its taker names itself at once, unless it is killed first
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
    holders: list[str] = []
    since = time.monotonic()
    while True:
        # Whoever waits may take an unsigned lock away, and then this one is tried again.
        with contextlib.suppress(FileExistsError):
            os.mkdir(path)
            with contextlib.suppress(FileNotFoundError):
                return os.mkdir(os.path.join(path, ours))
        with contextlib.suppress(FileNotFoundError):
            if (now := os.listdir(path)) != holders:
                holders, since = now, time.monotonic()
            patience = _ABANDONED_AFTER_SECONDS if holders else _UNSIGNED_SECONDS
            # One that was left long ago, as by a container that is gone, is not waited for.
            age = time.time() - os.stat(path).st_mtime - _CLOCK_SKEW_SECONDS
            if max(age, time.monotonic() - since) > patience or any(map(_has_died, holders)):
                for holder in holders:
                    os.rmdir(os.path.join(path, holder))
                os.rmdir(path)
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
