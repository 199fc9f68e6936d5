"""What a heavy PDF costs the kernel: its memory, and the wait after an interrupt."""

import statistics
import time

import psutil

from benchmarks.timing import new_folder, shown
from tests.support.checks import wait_until
from tests.support.documents import pdf
from tests.support.formats import pdfs
from tests.support.home import write_config
from tests.support.kernel import Kernel
from tests.support.standin import Answer, StandIn

ROUNDS = 5
LINES = [
    f"Line {number} of a long report, with some more words to fill it." for number in range(50)
]


def is_reading(kernel):
    for child in psutil.Process(kernel.manager.provisioner.pid).children():
        try:
            if any("objects" in file.path for file in child.open_files()):
                return True
        except psutil.Error:
            continue
    return False


def interrupt(kernel, url):
    request = kernel.start(f"web.fetch({url!r}, refresh=True)")
    wait_until(lambda: is_reading(kernel))
    time.sleep(0.2)
    started = time.perf_counter()
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).error, "it was read before the interrupt"
    return time.perf_counter() - started


def peak_mb(kernel):
    with open(f"/proc/{kernel.manager.provisioner.pid}/status", encoding="ascii") as status:
        return next(int(x.split()[1]) for x in status if x.startswith("VmHWM")) * 1024 / 1e6


def measure():
    heavy = {
        "a million-point plot": Answer(pdfs.scatter_plot(1_000_000)),
        "1,400 pages": pdf(*[[f"Page {number}.", *LINES] for number in range(1400)]),
    }
    for name, answer in heavy.items():
        with StandIn() as server, Kernel(load=False) as kernel:
            home, url = write_config(new_folder(), server.url), server.on("/heavy", answer)
            kernel.run(f"import webmagic; web = webmagic.Web({str(home)!r})")
            kernel.run(f"web.fetch({server.on('/page', '<p>A first page.')!r});")
            before = peak_mb(kernel)
            waits = [interrupt(kernel, url) for _ in range(ROUNDS)]
            yield f"An interrupt while reading a PDF of {name}", shown(statistics.median(waits))
            started = time.perf_counter()
            characters = kernel.value(f"len(web.fetch({url!r})['text'].fillna('')[0])")
            taken, extra = time.perf_counter() - started, peak_mb(kernel) - before
            result = (
                f"{characters:,} characters in {shown(taken)}; {extra:.0f} MB more in the kernel"
            )
            yield "Reading it to the end", result
