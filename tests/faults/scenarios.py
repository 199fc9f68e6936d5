"""Fault scenarios, at any size: the suite runs them small and `benchmarks/faults.py` large.

Each raises AssertionError if the product misbehaves, and returns what it counted.
"""

import contextlib
import gc
import hashlib
import os
import random
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest import mock

import psutil

import webmagic
from tests.support import replies
from tests.support.checks import files_in, wait_until
from tests.support.home import write_config
from tests.support.kernel import Kernel
from tests.support.standin import Answer
from webmagic.storage.recording import subject_key

# Imports once, then forks a writer for each line of input, so that a kill costs no start-up.
WRITERS = """
import os, random, sys, threading, warnings, webmagic
home, archive, site, acknowledged = sys.argv[1:]
web = webmagic.Web(home)
web.archive(archive)
web.fetch(site + "/file/0")
# The call's threads may still be ending, and the system counts one for a moment after it has.
for thread in set(threading.enumerate()) - {threading.main_thread()}:
    thread.join()
warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
for _ in sys.stdin:
    if child := os.fork():
        os.waitpid(child, 0)
        continue
    print(os.getpid(), flush=True)
    receipts = os.open(acknowledged, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    while True:
        urls = [f"{site}/file/{random.randrange(50_000)}" for _ in range(2)]
        urls.append(f"{site}/file/{random.randrange(20)}")  # one that others want as well
        for row in web.fetch(urls, refresh=random.random() < 0.3).itertuples():
            os.write(receipts, f"{row.url} {row.hash} {row.body_hash}\\n".encode())
"""


def content_of(path):
    return hashlib.sha256(path.encode()).digest() * 2000


def kill_writers(folder, server, processes, kills):
    """Kill processes that share one home and one archive, at random moments."""
    server.on("/file/", lambda request: content_of(request.path))
    home, archive = write_config(folder / "home", server.url), folder / "archive"
    receipts = folder / "acknowledged"
    receipts.touch()

    def torment(seed):
        chance = random.Random(seed)
        command = [sys.executable, "-c", WRITERS, home, archive, server.url, receipts]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, text=True, **pipes) as parent:
            for turn in range(kills // processes):
                before = receipts.stat().st_size
                print(file=parent.stdin, flush=True)
                writer = int(parent.stdout.readline())
                if turn == 0:  # on any machine, some work gets done
                    wait_until(lambda size=before: receipts.stat().st_size > size)
                time.sleep(chance.uniform(0.01, 0.4))
                os.kill(writer, signal.SIGKILL)
            errors = parent.communicate()[1]
            assert not errors, errors

    with ThreadPoolExecutor(processes) as pool:
        list(pool.map(torment, range(processes)))

    objects = files_in(home / "store" / "objects") + files_in(archive / "objects")
    whole = [path for path in objects if not path.name.startswith(".")]
    for path in whole:
        assert hashlib.sha256(path.read_bytes()).hexdigest() == path.parent.name + path.name
    stranger = webmagic.Web(folder / "stranger")
    stranger.archive(archive, offline=True)
    owner = webmagic.Web(home)
    acknowledged = [line.split() for line in receipts.read_text(encoding="utf-8").splitlines()]
    assert acknowledged
    for url, digest, body_hash in acknowledged:
        for web in (owner, stranger):
            with web.open(digest) as body:
                assert body.read() == content_of(url.removeprefix(server.url))
        assert stranger.session.archive.objects.has(body_hash)
    assert set(stranger.fetch([url for url, *_ in acknowledged])["status"]) == {"ok"}
    assert set(stranger.verify(archive)["status"]) == {"ok"}
    assert {digest for _, digest, _ in acknowledged} <= set(owner.log()["hash"])
    return {
        "acknowledged": len(acknowledged),
        "objects": len(whole),
        **_run_again(owner, archive, server),
    }


def _run_again(web, archive, server):
    """Record what each lock that was left behind stood for, and what all the writers wanted."""
    locks = {path.name.removeprefix(".lock-") for path in archive.glob(".lock-*")}
    urls = [f"{server.url}/file/{number}" for number in range(50_000)]
    urls = urls[:20] + [url for url in urls[20:] if subject_key("fetch", url) in locks]
    web.archive(archive)
    slowest = 0
    for url in urls:
        started = time.monotonic()
        assert web.fetch(url, refresh=True)["status"][0] == "ok"
        slowest = max(slowest, time.monotonic() - started)
    assert not list(archive.glob(".lock*"))
    assert set(web.verify(archive)["status"]) == {"ok"}
    return {"locks left": len(locks), "slowest": slowest}


def share_a_pace(folder, server, kernels, interval):
    """Have kernels search at the same moment: first to be served, then to be blocked."""
    settings = {"providers.duckduckgo.min_interval_seconds": interval}
    home = write_config(folder / "home", server.url, settings)
    server.on("/tavily-keyless", replies.tavily_results(replies.rows()))

    def all_search(word):
        started = [
            (kernel, kernel.start(f"%web_search --provider duckduckgo {word} {number}"))
            for number, kernel in enumerate(everyone)
        ]
        errors = [kernel.finish(request).error for kernel, request in started]
        return {error["traceback"][0].partition(":")[0] if error else "ok" for error in errors}

    with mock.patch.dict(os.environ, WEBMAGIC_HOME=str(home)), contextlib.ExitStack() as stack:
        everyone = [stack.enter_context(Kernel()) for _ in range(kernels)]
        for kernel in everyone:
            kernel.run("%web_search --provider tavily-keyless --refresh warm up")
        server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
        began = time.monotonic()
        assert all_search("served") == {"ok"}
        arrivals = sorted(request.at for request in server.received("/duckduckgo"))
        server.on("/duckduckgo", replies.duckduckgo_block())
        assert all_search("blocked") == {"WEB_PROVIDER_RATE_LIMITED"}
    return {
        "shortest gap": min(later - earlier for earlier, later in pairwise(arrivals)),
        # Load can bring two arrivals together, but cannot bring one forward.
        "pace from the start": min((arrivals[n] - began) / n for n in range(1, kernels)),
        "mean gap": (arrivals[-1] - arrivals[0]) / (kernels - 1),
        "requests once blocked": len(server.received("/duckduckgo")) - kernels,
    }


def serve_mixed_calls(server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
    server.on("/page", "<title>A page</title><p>Some words on a page.</p>")
    server.on("/moved", Answer("", 302, {"Location": "/page"}))
    server.on("/cut", Answer(b"\x1f\x8b\x08", headers={"Content-Encoding": "gzip"}))


def count_leaks(home, site, calls):
    """Make live, cached and failing calls. Run it apart from the server, which has threads too."""
    web = webmagic.Web(home)
    threads_at_start = threading.active_count()

    def work(numbers):
        for number in numbers:
            web.search(f"query {number // 2}")
            web.fetch([f"{site}/moved?{number}", f"{site}/cut"])

    def held():
        # Workers that have answered may not have ended yet. One that has leaked never will.
        with contextlib.suppress(AssertionError):
            wait_until(lambda: threading.active_count() <= threads_at_start, seconds=20)
        gc.collect()
        process = psutil.Process()
        return threading.active_count(), process.num_fds(), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    work(range(-160, 0))  # long enough to fill the standard library's own small caches
    before = held()
    work(range(calls // 2))
    names = ("threads", "descriptors", "bytes")
    return {name: now - then for name, now, then in zip(names, held(), before, strict=True)}
