"""What the benchmarks share: clocks, fresh processes and homes."""

import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.home import write_config


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(contenders, rounds):
    """Time each in turn, round after round, so that a busy moment affects them alike."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            times[name].append(seconds(work))
    return {name: statistics.median(taken) for name, taken in times.items()}


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def new_folder():
    """Return a folder under the run's own temporary folder, which goes when the run ends."""
    return Path(tempfile.mkdtemp())


def new_home(site):
    """Return a home where `auto` reaches the site's search server first."""
    origin = site.origins[0]
    return write_config(new_folder(), origin, {"providers.searxng.base_url": f"{origin}/searxng"})


def memory_mb(field):
    """Return VmRSS (now) or VmHWM (the peak) of this process. Linux only."""
    lines = Path("/proc/self/status").read_text(encoding="ascii").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def shown(taken):
    return f"{taken * 1000:.3g} ms" if taken < 1 else f"{taken:.3g} s"
