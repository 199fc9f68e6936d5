"""The one way that stored bodies get read: here when that is quick and safe, else in a worker."""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from webmagic.errors import Code, WebError
from webmagic.net.request_context import check_interrupt
from webmagic.pages.page import Page
from webmagic.pages.read import Read, format_of, read_body, read_file, warm_up

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.broker.runtime.context import Context

_BACKLOG = 16  # pages waiting to be read, from which workers repay their start
_WORKERS_FOR_PAGES = 4  # more would wait for the kernel, which downloads and stores

Result = TypeVar("Result")


class BodyReader:
    """Reads the bodies of one batch, for all its threads.

    Documents always go to a worker process. Web pages have limits of their own, and are read in
    this process until they arrive faster than that can manage.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        # One thread, which the GIL leaves no slower. The allocator keeps what each thread once
        # needed, so reading on all of them would hold the largest page's memory many times over.
        self._thread = ThreadPoolExecutor(1, "webmagic-reader")  # started on first use
        self._waiting: list[None] = []
        self._starting_workers = threading.Lock()
        self._workers_ready = False
        self._no_workers = False

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def page(self, file: BinaryIO, content_type: str | None, url: str) -> Page:
        """Read a body. One that cannot be read has a notice and no text."""
        found = format_of(file, content_type, url)
        is_page = found.name == "html"
        if not ((found.isolated and found.text_reader) or (is_page and self._workers_ready)):
            page = self._page_here(partial(read_body, file, content_type, url), is_page)
            if page is not None:
                return page
        try:
            return self._in_worker(read_body, file, content_type, url)
        except WebError as error:
            if error.code == Code.ABORTED:
                raise
            return Page(format=found.name, notice=str(error))

    def tables(self, file: BinaryIO, content_type: str | None, url: str) -> list[pd.DataFrame]:
        found = format_of(file, content_type, url)
        if found.isolated and found.table_reader:
            return self._in_worker(found.read_tables, file, content_type, url)
        return found.read_tables(file, content_type, url)

    def _page_here(self, read: Callable[[], Page], may_hand_over: bool) -> Page | None:
        """Return None if workers became ready while the page waited for its turn."""
        self._waiting.append(None)
        try:
            if len(self._waiting) >= _BACKLOG and self._starting_workers.acquire(blocking=False):
                threading.Thread(target=self._start_workers, daemon=True).start()
            return self._here(lambda: None if may_hand_over and self._workers_ready else read())
        finally:
            self._waiting.pop()

    def _here(self, read: Callable[[], Result]) -> Result:
        try:
            return self._thread.submit(read).result()
        except (CancelledError, RuntimeError):
            check_interrupt(self._context.stop)
            raise

    def _start_workers(self) -> None:
        from webmagic.broker.runtime import process_pool as workers

        pool = workers.process_pool()

        def start_one() -> None:
            with contextlib.suppress(Exception):  # the pages are then read here
                pool.run(warm_up, workers.Limits(60, float("inf")), self._context.stop)
                self._workers_ready = True

        for _ in range(min(pool.size, _WORKERS_FOR_PAGES) if pool.size > 1 else 0):
            threading.Thread(target=start_one, daemon=True).start()

    def _in_worker(
        self, read: Read[Result], file: BinaryIO, content_type: str | None, url: str
    ) -> Result:
        """Raises a WebError for whatever the body does to its worker."""
        from webmagic.broker.runtime import process_pool as workers

        context = self._context
        seconds = context.settings["fetch.max_read_seconds"]
        megabytes = context.settings["fetch.max_read_memory_mb"]
        if self._no_workers:
            return self._here(partial(read, file, content_type, url))
        try:
            with _on_disk(file) as path:
                task = partial(read_file, read, path, content_type, url)
                limits = workers.Limits(seconds, megabytes * 1e6)
                return workers.process_pool().run(task, limits, context.stop)
        except workers.CannotStart as error:
            context.warn(
                f"No worker process could start ({error}), so documents are read in this one, "
                "with no limit on time or memory."
            )
            self._no_workers = True
            return self._in_worker(read, file, content_type, url)
        except workers.OutOfTime:
            raise _past_limit(f"took over {seconds:g} s", "max_read_seconds") from None
        except workers.OutOfMemory:
            raise _past_limit(f"needed over {megabytes:,} MB", "max_read_memory_mb") from None
        except workers.WorkerCrashed:
            cause = "This file was not read: its reader crashed or ran out of memory."
            raise WebError(Code.TOO_LARGE, cause, "webmagic.open() gives its bytes.") from None


def _past_limit(what: str, setting: str) -> WebError:
    return WebError(
        Code.TOO_LARGE,
        f"This file was not read: that {what}.",
        f"webmagic.open() gives its bytes. To read it, raise fetch.{setting} and refresh.",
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
