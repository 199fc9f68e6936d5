"""The bounded thread pool of a batch. The calling thread stays free for progress and prompts."""

from __future__ import annotations

import contextvars
import queue
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from webmagic.net.request_context import POLL_SECONDS, check_interrupt

MAX_THREADS = 32

_GRACE_SECONDS = 0.2  # after an interrupt, for storing what has already arrived

Item = TypeVar("Item")
Result = TypeVar("Result")


class ThreadPool:
    """Daemon threads that live for one batch. It belongs to the thread that made it."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._callbacks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._caller = threading.current_thread()

    def run(
        self,
        items: Sequence[Item],
        work: Callable[[Item], None],
        host_of: Callable[[Item], str] = lambda item: "",
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        """Do `work` on every item. An interrupt or an exception stops the rest."""
        waiting = _FairQueue(items, host_of)
        failures: list[BaseException] = []
        ended: list[None] = []

        def serve() -> None:
            try:
                for item in waiting.for_one_thread():
                    if self.stop.is_set():
                        break
                    work(item)
            except BaseException as error:
                failures.append(error)
                self.stop.set()
            finally:
                self._callbacks.put(lambda: ended.append(None))

        # Daemon threads, since an executor would make an exit wait for a slow server.
        threads = [
            threading.Thread(
                target=contextvars.copy_context().run,
                args=[serve],
                name="webmagic-worker",
                daemon=True,
            )
            for _ in range(min(MAX_THREADS, len(items)))
        ]
        try:
            for thread in threads:
                thread.start()
            while len(ended) < len(threads):
                try:
                    callback = self._callbacks.get(timeout=2 * POLL_SECONDS)
                except queue.Empty:
                    tick()
                else:
                    callback()
        except BaseException:
            self.stop.set()
            give_up = time.monotonic() + _GRACE_SECONDS
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(max(0, give_up - time.monotonic()))
            raise
        if failures:
            raise failures[0]

    def on_calling_thread(self, action: Callable[[], Result]) -> Result:
        """Run `action` where the batch was started. A kernel takes input only there."""
        if threading.current_thread() is self._caller:
            return action()
        outcome: Future[Result] = Future()

        def callback() -> None:
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

        self._callbacks.put(callback)
        while not outcome.done():
            check_interrupt(self.stop, POLL_SECONDS)
        return outcome.result()


class _FairQueue(Generic[Item]):
    """Shares the threads evenly among hosts, so that a slow host holds up no other."""

    def __init__(self, items: Sequence[Item], host_of: Callable[[Item], str]) -> None:
        self._waiting: defaultdict[str, deque[Item]] = defaultdict(deque)
        for item in items:
            self._waiting[host_of(item)].append(item)
        self._unserved = deque(self._waiting)
        self._threads: Counter[str] = Counter()  # of each host that is being served
        self._lock = threading.Lock()

    def for_one_thread(self) -> Iterator[Item]:
        """Yield one host's items until it has none, and then those of the least served host."""
        host = None
        while True:
            with self._lock:
                if host is None or host not in self._threads:
                    if not (self._unserved or self._threads):
                        return
                    host = self._least_served()
                    self._threads[host] += 1
                item = self._waiting[host].popleft()
                if not self._waiting[host]:
                    del self._threads[host]
            yield item

    def _least_served(self) -> str:
        return self._unserved.popleft() if self._unserved else self._threads.most_common()[-1][0]
