"""What a notebook user waits for: loading, a first search, and a cached one."""

import os
import statistics
from functools import partial
from unittest import mock

from benchmarks.timing import medians, new_home, seconds, shown
from tests.support.kernel import Kernel

NEW_KERNELS = 9
TIMED = "import time as _t; _s = _t.perf_counter()\n{}\nprint(_t.perf_counter() - _s)"
INSIDE = """
import gc, statistics, timeit
def median(*magic):
    run = lambda: get_ipython().run_line_magic(*magic)
    return statistics.median(timeit.repeat(run, gc.enable, number=1, repeat=300))
print(median("web_search", "heat pump") - median("nothing", ""))
"""


def in_new_kernel(*cells):
    with Kernel(load=False) as kernel:
        return sum(seconds(lambda cell=cell: kernel.run(cell)) for cell in cells)


def load_time():
    with Kernel(load=False) as kernel:
        return float(kernel.run(TIMED.format("%load_ext webmagic")).printed)


def measure(site):
    with mock.patch.dict(os.environ, WEBMAGIC_HOME=str(new_home(site))):
        yield "`%load_ext webmagic`", shown(statistics.median(load_time() for _ in range(5)))

        firsts, imports = [], []
        for number in range(NEW_KERNELS):
            firsts.append(in_new_kernel("%load_ext webmagic", f"%web_search first {number}"))
            imports.append(in_new_kernel("import pandas", "import httpx"))
        first, imported = statistics.median(firsts), statistics.median(imports)
        result = f"{shown(first)} against {shown(imported)}: {first / imported:.2f} times"
        yield (
            "First search (live, HTTPS) in a new kernel, beside importing pandas and httpx",
            result,
        )

        with Kernel() as kernel:
            kernel.run(
                "get_ipython().register_magic_function(lambda line: None, 'line', 'nothing')"
            )
            kernel.run("%web_search heat pump")
            inside = float(kernel.run(INSIDE).printed)
            cells = {
                "empty": "%nothing",
                "assigned": "hits = %web_search heat pump",
                "displayed": "%web_search heat pump",
            }
            with site.untouched():
                taken = medians({name: partial(kernel.run, cells[name]) for name in cells}, 300)
        label = "One cached `%web_search`, timed inside the kernel, beside an empty line magic"
        yield label, f"{shown(inside)} more"
        for name in ("assigned", "displayed"):
            more = taken[name] - taken["empty"]
            result = f"{shown(more)} more than {shown(taken['empty'])}"
            yield f"One cached `%web_search`, {name}, timed from the client", result
