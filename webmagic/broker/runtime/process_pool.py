"""Worker processes, so that reading uses every core and a bad document cannot harm the kernel.

Each worker is a loky executor of its own, because an executor fails all its tasks when one of its
processes is killed. loky starts a fresh interpreter and never imports `__main__`.
"""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import psutil

from webmagic.net.request_context import POLL_SECONDS, check_interrupt

if TYPE_CHECKING:
    from webmagic.config.settings import Settings

# Importing loky takes over the start method of that name. joblib has its own copy of loky, whose
# workers would then lose track of their shared arrays.
_start_methods = multiprocessing.context._concrete_contexts  # type: ignore[attr-defined]
_earlier = dict(_start_methods)
import loky  # noqa: E402
from loky.backend.context import LokyContext  # noqa: E402

_start_methods.update(_earlier)

MAX_WORKERS = 8
IDLE_SECONDS = 30.0

_START_SECONDS = 120
_BYTES_EACH = 1_500_000_000  # the usual cap
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BLOATED_BYTES = 400_000_000  # a worker that keeps this much after a task is replaced
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky's own replacing of workers prints a warning
}
# These are for loky's resource tracker too, which takes its environment from this process.
_INHERITED = {
    "PYTHONSAFEPATH": "1",  # or a user's random.py would stand in for the standard one
    "PYTHONWARNINGS": "ignore:resource_tracker",  # tidying up after a killed kernel is no news
}

Result = TypeVar("Result")


class WorkerLimits(NamedTuple):
    seconds: float
    memory: float  # bytes


class OutOfTime(Exception):
    pass


class OutOfMemory(Exception):
    pass


class WorkerCrashed(Exception):
    pass


class CannotStart(Exception):
    """This machine gives no worker processes, which is no fault of the task."""


class ProcessPool:
    """The workers of this process, shared by every `Web` and thread. They start when needed."""

    def __init__(self) -> None:
        # A container that runs out of memory may be killed whole. Half is left for the kernel.
        share = _container_memory() / 2
        self.size = int(max(1, min(loky.cpu_count(), MAX_WORKERS, share / _BYTES_EACH)))
        self.max_memory = share
        self._idle: list[_Worker] = []
        self._free = threading.Semaphore(self.size)

    def limits(self, settings: Settings) -> WorkerLimits:
        """Return what one document may take."""
        memory = min(settings["fetch.max_read_memory_mb"] * 1e6, self.max_memory)
        return WorkerLimits(settings["fetch.max_read_seconds"], memory)

    def run(
        self, task: Callable[[], Result], limits: WorkerLimits, stop: threading.Event
    ) -> Result:
        """Run `task` in a worker, which is killed at a limit or an interrupt."""
        while not self._free.acquire(timeout=4 * POLL_SECONDS):  # a release wakes it sooner
            check_interrupt(stop)
        try:
            check_interrupt(stop)
            worker = self._reused() or _Worker(stop)
            try:
                return worker.run(task, limits, stop)
            finally:
                self._idle.append(worker)
        finally:
            self._free.release()

    def _reused(self) -> _Worker | None:
        with contextlib.suppress(IndexError):
            while not (worker := self._idle.pop()).is_usable:
                worker.kill()
            return worker
        return None


def _container_memory() -> float:
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError), open(path, "rb") as limit:
            return int(limit.read())
    return math.inf


class _Worker:
    """One process, used by one thread at a time, until it is killed or has idled too long."""

    def __init__(self, stop: threading.Event) -> None:
        self._context = _Context()
        self._executor: Any = None
        self._process: Any = None
        self._usable_until = 0.0
        try:
            with _starting_a_process():
                self._executor = loky.ProcessPoolExecutor(
                    max_workers=1,
                    timeout=IDLE_SECONDS,
                    context=self._context,
                    initializer=_set_up,
                    initargs=(os.getpid(),),
                    env=_ENVIRONMENT,
                )
                started = self._executor.submit(os.getpid)
            self._process = psutil.Process(self._context.process.pid)
            self._wait(started, WorkerLimits(_START_SECONDS, math.inf), stop)
        except (OSError, RuntimeError, psutil.Error, WorkerCrashed, OutOfTime) as error:
            self.kill()
            raise CannotStart(str(error) or "it ended at once") from None
        except BaseException:
            self.kill()
            raise

    @property
    def is_usable(self) -> bool:
        return time.monotonic() < self._usable_until and self._context.process.is_alive()

    def run(
        self, task: Callable[[], Result], limits: WorkerLimits, stop: threading.Event
    ) -> Result:
        self._usable_until = 0.0
        try:
            future = self._executor.submit(_run, task, limits.seconds)
            memory = self._wait(future, limits, stop)
        except BaseException:
            self.kill()
            raise
        if memory > _BLOATED_BYTES:
            self.kill()
        else:  # with a margin, so that a task never meets a worker that is just leaving
            self._usable_until = time.monotonic() + 0.8 * IDLE_SECONDS
        result: Result = future.result()
        return result

    def kill(self) -> None:
        if self._process:
            with contextlib.suppress(psutil.Error):
                self._process.kill()
        if self._executor:
            self._executor.shutdown(wait=False, kill_workers=True)

    def _wait(self, future: Future[Any], limits: WorkerLimits, stop: threading.Event) -> int:
        """Wait for the task to end, and return the worker's memory as last seen."""
        deadline, memory = time.monotonic() + limits.seconds, 0
        while True:
            with contextlib.suppress(TimeoutError):
                error = future.exception(POLL_SECONDS)
                break
            check_interrupt(stop)
            # Measured from outside, since only Linux enforces a process's own limit.
            with contextlib.suppress(psutil.Error):
                memory = self._process.memory_info().rss
            if memory > limits.memory:
                raise OutOfMemory
            if time.monotonic() > deadline:
                raise OutOfTime
        if isinstance(error, BrokenExecutor | MemoryError):
            check_interrupt(stop)
            raise WorkerCrashed
        return memory


class _Context(LokyContext):  # type: ignore[misc]
    """Keeps hold of the one process that its executor starts."""

    process: Any = None

    def Process(self, **arguments: Any) -> Any:
        # A daemon, or a parent that is itself a pool's worker would wait for it when exiting.
        self.process = LokyContext.Process(daemon=True, **arguments)
        return self.process


_starting = threading.Lock()


@contextlib.contextmanager
def _starting_a_process() -> Iterator[None]:
    with _starting:
        before = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        os.environ.update(_INHERITED)
        # Dask's and multiprocessing's workers are daemons, which may not start processes. That
        # rule guards against orphans, and ours end with their parent.
        current = multiprocessing.current_process()
        was_daemon, current.daemon = current.daemon, False
        try:
            yield
        finally:
            current.daemon = was_daemon
            for name in _INHERITED:
                del os.environ[name]
            os.environ.update(before)


_pools: dict[int, ProcessPool] = {}


def process_pool() -> ProcessPool:
    # By process id, because a forked child must not use its parent's workers.
    return _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), ProcessPool())


# What follows runs in the worker.


def _set_up(parent: int) -> None:
    # Ctrl-C and Jupyter interrupt the whole process group, and the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with open(os.devnull, "wb") as nowhere:  # a parser's complaints would land in the notebook
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb") as score:
        score.write(b"1000")  # when memory runs out, Linux should kill this and not the kernel
    gc.set_threshold(50_000)  # a page's many tuples would set off a collection again and again
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    os._exit(1)


def _run(task: Callable[[], Result], seconds: float) -> Result:
    # This timer needs no GIL, so it ends even an orphan that is stuck in native code.
    faulthandler.dump_traceback_later(seconds + 10, exit=True)
    try:
        return task()
    finally:
        faulthandler.cancel_dump_traceback_later()
