"""Writing files so that a crash, a full disk or another kernel never leaves half of one."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import BinaryIO

from webmagic.errors import Code, WebError

StrPath = str | os.PathLike[str]
TEMPORARY_PREFIX = ".tmp-"

_BINARY = getattr(os, "O_BINARY", 0)
_REPLACE_TRIES = 8
_thread_locks: dict[tuple[int, str], threading.Lock] = {}
_unsynced: ContextVar[list[str] | None] = ContextVar("unsynced", default=None)
_defer_folder: ContextVar[Callable[[str], bool] | None] = ContextVar("defer_folder", default=None)


def read_file(path: StrPath, likely_size: int = 4096) -> bytes | None:
    """Return a file's bytes, or None when there is no such file.

    A cache hit is mostly this, and `open` makes twice the system calls.
    """
    try:
        descriptor = os.open(path, os.O_RDONLY | _BINARY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        pieces = [os.read(descriptor, likely_size + 1)]
        while piece := os.read(descriptor, 65536):
            pieces.append(piece)
        return b"".join(pieces)
    finally:
        os.close(descriptor)


def unwritable(path: StrPath, error: OSError) -> WebError:
    return WebError(
        Code.STORE_UNWRITABLE,
        f"Cannot write to {os.fspath(path)}: {error.strerror or error}.",
        "Free some space or fix the folder's permissions; WEBMAGIC_HOME names another home.",
    )


def open_or_create(path: StrPath, flags: int, mode: int = 0o666) -> int:
    """Return a descriptor of the file, which is made if need be, and so is its folder."""
    flags |= os.O_CREAT | _BINARY
    try:
        return os.open(path, flags, mode)
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        return os.open(path, flags, mode)


class AtomicFile:
    """A temporary file that either gets its real name whole, or disappears."""

    def __init__(self, folder: StrPath, mode: int = 0o666) -> None:
        self.path = os.path.join(folder, TEMPORARY_PREFIX + os.urandom(8).hex())
        descriptor = open_or_create(self.path, os.O_RDWR | os.O_EXCL, mode)
        self.file: BinaryIO = os.fdopen(descriptor, "w+b")
        self._committed = False

    def finish(self, *, durable: bool = True) -> None:
        if self.file.closed:
            return
        self.file.flush()
        if durable and _unsynced.get() is None:
            os.fsync(self.file.fileno())
        self.file.close()

    def commit(self, path: StrPath, *, durable: bool = True) -> None:
        self.finish(durable=durable)
        folder = os.path.dirname(path)
        make_folder(folder)
        _replace(self.path, path)
        self._committed = True
        if (unsynced := _unsynced.get()) is not None:
            unsynced.append(os.fspath(path))
        elif durable:
            sync_folder(folder)

    def __enter__(self) -> AtomicFile:
        return self

    def __exit__(self, *exc_info: object) -> None:
        if not self._committed:
            with contextlib.suppress(OSError):
                self.file.close()
            with contextlib.suppress(OSError):
                os.unlink(self.path)


def write_file(path: StrPath, data: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    try:
        with AtomicFile(os.path.dirname(path), mode) as atomic:
            atomic.file.write(data)
            atomic.commit(path, durable=durable)
    except OSError as error:
        raise unwritable(path, error) from None


def make_folder(folder: StrPath) -> None:
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
        sync_folder(os.path.dirname(folder))


@contextlib.contextmanager
def syncing_later() -> Iterator[list[str]]:
    """List the files that this block commits, for `sync_files`, in place of syncing each."""
    paths: list[str] = []
    token = _unsynced.set(paths)
    try:
        yield paths
    finally:
        _unsynced.reset(token)


@contextlib.contextmanager
def syncing_folders_once(root: StrPath) -> Iterator[None]:
    """Sync each folder below `root` that this block changes as it ends, however it ends.

    Each file is still synced before it gets its name, so that a power cut leaves no half of one.
    """
    prefix, is_open = os.path.join(root, ""), True
    folders: set[str] = set()

    def defer(folder: str) -> bool:
        if is_below := folder.startswith(prefix):
            folders.add(folder)
        return is_below and is_open  # a thread may outlive an interrupted block

    token = _defer_folder.set(defer)
    try:
        yield
    finally:
        is_open = False
        _defer_folder.reset(token)
        with contextlib.ExitStack() as syncs:  # which an interrupt does not cut short
            for folder in list(folders):
                syncs.callback(sync_folder, folder)


def sync_files(paths: Iterable[str]) -> None:
    folders: set[str] = set()
    for path in paths:
        # It may have been deleted meanwhile, and Windows syncs only what is open for writing.
        with contextlib.suppress(OSError), open(path, "r+b", buffering=0) as file:
            os.fsync(file.fileno())
        folders |= {folder := os.path.dirname(path), os.path.dirname(folder)}
    for folder in folders:
        sync_folder(folder)


def sync_folder(folder: StrPath) -> None:
    defer = _defer_folder.get()
    if _unsynced.get() is not None or (defer and defer(os.fspath(folder))):
        return
    # Windows cannot open a folder, and some network file systems refuse to sync one.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _replace(source: StrPath, destination: StrPath) -> None:
    # Windows refuses while a reader or a virus scanner holds either file.
    for attempt in range(_REPLACE_TRIES):
        try:
            return os.replace(source, destination)
        except PermissionError:
            time.sleep(0.005 * 2**attempt)
    return os.replace(source, destination)


@contextlib.contextmanager
def locked(path: StrPath, timeout: float) -> Iterator[None]:
    """Exclude other threads and processes from `path`. Raises TimeoutError or OSError."""
    import fasteners

    name = f"{os.fspath(path)}.lock"
    # A file lock belongs to the whole process, so its threads need one of their own.
    thread_lock = _thread_locks.setdefault((os.getpid(), name), threading.Lock())
    file_lock = fasteners.InterProcessLock(name)
    with contextlib.ExitStack() as held:
        try:
            if got := thread_lock.acquire(timeout=timeout):
                held.callback(thread_lock.release)
                got = file_lock.acquire(delay=0.002, max_delay=0.02, timeout=timeout)
        except threading.ThreadError as error:
            raise OSError("the file system refuses locks") from error
        if not got:
            raise TimeoutError("another process holds its lock")
        held.callback(file_lock.release)
        yield
