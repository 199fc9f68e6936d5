"""Replaying and recording through `requests`, beside vcrpy and requests-cache.

Each contender runs in a new process, and its time includes opening its store. webmagic also
checks every body's hash and writes the audit.
"""

import contextlib
import multiprocessing
import statistics
import time

from benchmarks.timing import in_new_process, memory_mb, new_folder, shown
from tests.support.standin import Answer, Raw, StandIn

REQUESTS = 1000
LARGE_BYTES = 200_000_000
ROUNDS = 3


def _serve(pipe):
    def record(request):
        rows = [{"id": request.params["n"], "year": year, "mean": year / 5} for year in range(40)]
        return Answer(rows)

    def large(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % LARGE_BYTES)
        for _ in range(LARGE_BYTES // 1_000_000):
            connection.sendall(b"2024,1234\n" * 100_000)

    with StandIn() as server:
        server.on("/api", record)
        server.on("/large", Raw(large))
        pipe.send(server.url)
        pipe.recv()


@contextlib.contextmanager
def _server():
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=[theirs])
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


def _opener(tool, folder, *, offline):
    """Import the tool, and return what opens its store and gives a session."""
    import requests
    import requests_cache
    import vcr

    import webmagic.archives.contents  # these two load on opening, and no import is timed
    import webmagic.capture.running  # noqa: F401

    @contextlib.contextmanager
    def opened():
        if tool == "requests-cache":
            yield requests_cache.CachedSession(str(folder / "cache"), only_if_cached=offline)
            return
        store = contextlib.nullcontext()
        if tool == "vcrpy":
            mode = "none" if offline else "all"
            store = vcr.use_cassette(str(folder / "cassette.yaml"), record_mode=mode)
        elif tool == "webmagic":
            web = webmagic.Web(new_folder())
            store = web.archive(
                folder / "evidence", offline=offline, capture=True, allow="127.0.0.1"
            )
        with store:
            yield requests.Session()

    return opened


def _many(tool, folder, url, offline):
    """Return the wall and CPU seconds."""
    opened = _opener(tool, folder, offline=offline)
    wall, cpu = time.perf_counter(), time.process_time()
    with opened() as session:
        for number in range(REQUESTS):
            assert session.get(f"{url}/api?n={number}").json()[0]["id"] == str(number)
    return time.perf_counter() - wall, time.process_time() - cpu


def _large(tool, folder, url, offline):
    """Return the CPU seconds, and the megabytes by which the process's peak grew."""
    opened = _opener(tool, folder, offline=offline)
    before, cpu = memory_mb("VmRSS"), time.process_time()
    with opened() as session:
        chunks = session.get(f"{url}/large", stream=True).iter_content(1_000_000)
        assert sum(map(len, chunks)) == LARGE_BYTES
    return time.process_time() - cpu, memory_mb("VmHWM") - before


def _medians(runs):
    return [statistics.median(values) for values in zip(*runs, strict=True)]


def measure() -> list[tuple[str, str]]:
    many, large = new_folder(), new_folder()
    recording = {"plain": [], "webmagic": []}
    with _server() as url:
        for folder in [*(new_folder() for _ in range(ROUNDS - 1)), many]:
            for tool, runs in recording.items():
                runs.append(in_new_process(_many, tool, folder, url, False))
        for tool in ("requests-cache", "vcrpy"):
            in_new_process(_many, tool, many, url, False)
        _, recording_memory = in_new_process(_large, "webmagic", large, url, False)
        in_new_process(_large, "requests-cache", large, url, False)
    replaying = {"webmagic": [], "requests-cache": []}
    for _ in range(ROUNDS):
        for tool, runs in replaying.items():
            runs.append(in_new_process(_many, tool, many, url, True))
    ours, cache = (_medians(runs)[1] for runs in replaying.values())
    _, vcrpy = in_new_process(_many, "vcrpy", many, url, True)  # once, as it is slow
    plain, captured = map(_medians, recording.values())
    wall, cpu = ((after - before) / REQUESTS for before, after in zip(plain, captured, strict=True))
    work = f"Replay {REQUESTS:,} captured requests, CPU"
    rows = [
        (f"{work}: webmagic", shown(ours)),
        (
            f"{work}: requests-cache",
            f"{shown(cache)}; webmagic takes {ours / cache:.2f} times that",
        ),
        (f"{work}: vcrpy", f"{shown(vcrpy)}; webmagic is {vcrpy / ours:.0f} times faster"),
        ("Recording adds, to each request", f"{shown(wall)} ({shown(cpu)} of CPU)"),
        ("Record a 200 MB body: webmagic", f"{recording_memory:.0f} MB more memory"),
    ]
    for tool in replaying:
        taken, memory = in_new_process(_large, tool, large, url, True)
        result = f"{shown(taken)} of CPU, {memory:.0f} MB more memory"
        rows.append((f"Replay a 200 MB body: {tool}", result))
    return rows
