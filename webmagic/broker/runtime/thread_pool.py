"""The bounded thread pool of a batch. The calling thread stays free for progress and prompts."""

from __future__ import annotations

import queue
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from webmagic.net.request_context import POLL_SECONDS, check_interrupt

IN_FLIGHT = 32
PER_HOST = 6

_GRACE_SECONDS = 0.2  # after an interrupt, for storing what has already arrived

Item = TypeVar("Item")
Result = TypeVar("Result")


class ThreadPool:
    def __init__(self) -> None:
        self.stop = threading.Event()
        self._callbacks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._caller = threading.current_thread()
        self._reader: ThreadPoolExecutor | None = None

    def run(
        self,
        items: Sequence[Item],
        work: Callable[[Item], None],
        host_of: Callable[[Item], str] = lambda item: "",
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        """Do `work` on every item. An interrupt or an exception stops the rest."""
        turns = _turns(items, host_of)
        failures: list[BaseException] = []
        ended: list[None] = []

        def serve() -> None:
            try:
                while not self.stop.is_set() and (lane := _next(turns)) is not None:
                    if (item := _next(lane)) is not None:
                        work(item)
                        turns.append(lane)
            except BaseException as error:
                failures.append(error)
                self.stop.set()
            finally:
                self._callbacks.put(lambda: ended.append(None))

        # Daemon threads, since an executor would make an exit wait for a slow server.
        threads = [
            threading.Thread(target=serve, name="webmagic-worker", daemon=True)
            for _ in range(min(IN_FLIGHT, len(turns)))
        ]
        self._reader = ThreadPoolExecutor(1, "webmagic-reader")  # starts no thread until used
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
        finally:
            self._reader.shutdown(wait=not self.stop.is_set(), cancel_futures=True)
        if failures:
            raise failures[0]

    def on_parser_thread(self, action: Callable[[], Result]) -> Result:
        """Run CPU work on the one thread that does it, which the GIL leaves no slower.

        The allocator keeps what each thread once needed, so parsing on all the workers would
        hold the largest page's memory many times over.
        """
        assert self._reader
        try:
            return self._reader.submit(action).result()
        except (CancelledError, RuntimeError):
            check_interrupt(self.stop)
            raise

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


def _turns(items: Sequence[Item], host_of: Callable[[Item], str]) -> deque[deque[Item]]:
    """Queue each host's lane once for every request that it may have in flight.

    A worker takes a turn, serves one item from that lane and puts the turn back, so a slow host
    never ties up more than its share of the workers.
    """
    lanes: defaultdict[str, deque[Item]] = defaultdict(deque)
    for item in items:
        lanes[host_of(item)].append(item)
    return deque(
        lane
        for depth in range(IN_FLIGHT)
        for host, lane in lanes.items()
        if depth < len(lane) and (depth < PER_HOST or not host)
    )


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
