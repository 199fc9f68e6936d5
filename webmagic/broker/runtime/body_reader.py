"""The one way that stored bodies get read: here when that is quick and safe, else in a worker."""

from __future__ import annotations

import contextlib
import io
import math
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from webmagic.config.settings import Settings
from webmagic.documents.formats import DecimalMark
from webmagic.documents.page import Page
from webmagic.documents.read import Read, format_of, read_body, read_file, warm_up
from webmagic.errors import Code, WebError
from webmagic.net.request_context import check_interrupt

if TYPE_CHECKING:
    import pandas as pd

LARGE_BATCH = 100  # pages, from which workers repay their start

_WORKERS_FOR_PAGES = 4  # more would only wait for this process, which downloads and stores
_AGAIN = "ask again, with repin if it is archived"

Result = TypeVar("Result")


class BodyReader:
    """Reads the bodies of one batch, for all its threads.

    Documents always go to a worker process. Web pages have limits of their own, and go there only
    in a large batch, for speed.
    """

    def __init__(
        self, stop: threading.Event, settings: Callable[[], Settings], warn: Callable[[str], None]
    ) -> None:
        self._stop = stop
        self._settings = settings  # read only when needed, since a replay needs none
        self._warn = warn
        # One thread, which the GIL leaves no slower. The allocator keeps what each thread once
        # needed, so reading on all of them would hold the largest page's memory many times over.
        self._thread = ThreadPoolExecutor(1, "webmagic-reader")  # started on first use
        self._page_workers: threading.Semaphore | None = None
        self._no_workers = False

    def expect(self, bodies: int) -> None:
        """Start the workers of a large batch, while its first pages are on their way."""
        if bodies < LARGE_BATCH:
            return
        from webmagic.broker.runtime import process_pool

        pool = process_pool.process_pool()

        def start_one() -> None:
            with contextlib.suppress(Exception):  # the first page will meet the same trouble
                pool.run(warm_up, process_pool.WorkerLimits(60, math.inf), self._stop)

        if (wanted := min(pool.size, _WORKERS_FOR_PAGES)) > 1:
            self._page_workers = threading.Semaphore(wanted)
            for _ in range(wanted):
                threading.Thread(target=start_one, name="webmagic-starter", daemon=True).start()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def page(self, file: BinaryIO, content_type: str | None, url: str) -> Page:
        """Read a body. One that cannot be read has a notice and no text."""
        found = format_of(file, content_type, url)
        try:
            if found.isolated and found.text_reader:
                return self._in_worker(read_body, file, content_type, url)
            if found.name == "html" and self._page_workers:
                with self._page_workers:
                    return self._in_worker(read_body, file, content_type, url)
        except WebError as error:
            if error.code == Code.ABORTED:
                raise
            return Page(format=found.name, notice=str(error), unread=error.code == Code.TOO_LARGE)
        return self._here(partial(read_body, file, content_type, url))

    def tables(
        self, file: BinaryIO, content_type: str | None, url: str, decimal: DecimalMark
    ) -> list[pd.DataFrame]:
        found = format_of(file, content_type, url)
        read = partial(found.read_tables, decimal=decimal)
        if found.isolated and found.table_reader:
            return self._in_worker(read, file, content_type, url)
        return read(file, content_type, url)

    def _here(self, read: Callable[[], Result]) -> Result:
        try:
            return self._thread.submit(read).result()
        except (CancelledError, RuntimeError):
            check_interrupt(self._stop)
            raise

    def _in_worker(
        self, read: Read[Result], file: BinaryIO, content_type: str | None, url: str
    ) -> Result:
        """Raises a WebError for whatever the body does to its worker."""
        from webmagic.broker.runtime import process_pool

        settings, pool = self._settings(), process_pool.process_pool()
        limits = pool.limits(settings)
        if self._no_workers:
            return self._here(partial(read, file, content_type, url))
        try:
            with _on_disk(file) as path:
                task = partial(read_file, read, path, content_type, url)
                return pool.run(task, limits, self._stop)
        except process_pool.CannotStart as error:
            self._warn(
                f"No worker process could start ({error}), so documents are read in this one, "
                "with no limit on time or memory."
            )
            self._no_workers = True
            return self._in_worker(read, file, content_type, url)
        except process_pool.OutOfTime:
            raise _past_limit(f"took over {limits.seconds:g} s", "max_read_seconds") from None
        except process_pool.OutOfMemory:
            if limits.memory == pool.max_memory:
                cause = "This file was not read: that needed more memory than this server gives."
                raise WebError(Code.TOO_LARGE, cause, "webmagic.open() gives its bytes.") from None
            megabytes = settings["fetch.max_read_memory_mb"]
            raise _past_limit(f"needed over {megabytes:,} MB", "max_read_memory_mb") from None
        except process_pool.WorkerCrashed:
            cause = "This file was not read: its reader crashed or ran out of memory."
            fix = f"webmagic.open() gives its bytes. If the machine was short of memory, {_AGAIN}."
            raise WebError(Code.TOO_LARGE, cause, fix) from None


def _past_limit(what: str, setting: str) -> WebError:
    return WebError(
        Code.TOO_LARGE,
        f"This file was not read: that {what}.",
        f"webmagic.open() gives its bytes. To read it, raise fetch.{setting} and {_AGAIN}.",
    )


@contextlib.contextmanager
def _on_disk(file: BinaryIO) -> Iterator[str]:
    """Give a worker a path, so that the kernel never holds the bytes."""
    if isinstance(getattr(file, "raw", None), io.FileIO):
        yield os.path.abspath(file.name)
        return
    with tempfile.TemporaryDirectory(prefix="webmagic-", ignore_cleanup_errors=True) as folder:
        path = os.path.join(folder, "body")
        file.seek(0)
        with open(path, "wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path
