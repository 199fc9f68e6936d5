"""What a kernel tells its own worker processes, and what they send back.

They meet in a private temporary folder, named after `multiprocessing`'s authentication key.
Every worker of joblib, a local Dask or `multiprocessing` inherits that key, however early it was
started, and no other process has it. This module is imported in every cell, so it stays light.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import hashlib
import json
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from webmagic.broker import notebook_state
from webmagic.errors import WebError, warn
from webmagic.storage.atomic_files import TEMPORARY_PREFIX, read_file, write_file

_STATE = "state.json"


class KernelState(NamedTuple):
    archive: list[Any] | None = None  # the arguments of `Archive.open`, for the default `Web`
    offline: bool = False
    offline_by_environment: bool = False  # a worker's own environment is as old as the worker
    refresh: bool = False
    lists_uses: bool = False


_published = KernelState()
_publisher: int | None = None  # a forked child finds its parent's process id here
_lock = threading.Lock()


def is_worker() -> bool:
    if _publisher is not None:
        return _publisher != os.getpid()
    module = sys.modules.get("multiprocessing.process")
    return bool(module and module.current_process().name != "MainProcess")


def publish(**changes: Any) -> None:
    """Bring the workers up to date with these changes, and with the notebook's state."""
    global _published, _publisher
    if is_worker():
        return
    with _lock:
        before, _published = (
            _published,
            _published._replace(
                offline_by_environment=_offline_by_environment(),
                refresh=notebook_state.refresh,
                lists_uses=notebook_state.note_answers is not None,
                **changes,
            ),
        )
        # A kernel can outlive a sweep of the temporary folder.
        if _published == before and (_publisher is None or os.path.exists(_path(_STATE))):
            return
        if _publisher is None:
            _publisher = os.getpid()
            atexit.register(_clean_up)
        try:
            os.makedirs(_folder(), mode=0o700, exist_ok=True)
            write_file(_path(_STATE), json.dumps(_published).encode(), durable=False)
        except (OSError, WebError):
            _clean_up()
            if _published.archive or _published.refresh:
                warn("Worker processes will ignore the archive: no temporary file can be written.")


def kernel_state() -> KernelState | None:
    """In a worker, return what its kernel has published."""
    content = read_file(_path(_STATE)) if is_worker() else None
    return KernelState(*json.loads(content)) if content else None


def send_to_kernel(message: Any) -> None:
    write_file(_path(os.urandom(8).hex()), json.dumps(message).encode(), durable=False)


def take_messages() -> Iterator[Any]:
    names = []
    if _publisher == os.getpid():
        with contextlib.suppress(OSError):
            names = os.listdir(_folder())
    for name in names:
        if name != _STATE and not name.startswith(TEMPORARY_PREFIX):
            yield json.loads(read_file(_path(name)) or b"[]")
            os.unlink(_path(name))


def _offline_by_environment() -> bool:
    if "WEBMAGIC_OFFLINE" not in os.environ:
        return False  # which spares most kernels the import
    from webmagic.broker.runtime.context import offline_by_environment

    return offline_by_environment()


@functools.cache
def _folder() -> str:
    from multiprocessing import current_process

    name = hashlib.sha256(b"webmagic" + current_process().authkey).hexdigest()[:24]
    return os.path.join(tempfile.gettempdir(), f"webmagic-{name}")


def _path(name: str) -> str:
    return os.path.join(_folder(), name)


def _clean_up() -> None:
    if _publisher == os.getpid():
        with contextlib.suppress(OSError):
            shutil.rmtree(_folder())
