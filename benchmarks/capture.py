"""Replaying and recording through `requests`, beside vcrpy and requests-cache.

Each contender runs in a new process, and its time includes opening its store. webmagic also
checks every body's hash and writes the audit.
"""

import contextlib
import importlib
import itertools
import multiprocessing
import os
import statistics
import subprocess
import time
from unittest import mock

from benchmarks.timing import in_new_process, memory_mb, new_folder, shown
from tests.support.home import write_config
from tests.support.standin import Answer, Raw, StandIn

REQUESTS = 1000
LARGE_BYTES = 200_000_000
ROUNDS = 3
ARCHIVE_SIZES = (2000, 20_000)
# Each makes a request that no other number makes.
NEW_RECORDINGS = {
    "captured addresses": lambda web, http, url, n: http.get(f"{url}/api?n={n}"),
    "captured POSTs to one address": lambda web, http, url, n: http.post(f"{url}/api?n=0", json=n),
    "captures with a key": lambda web, http, url, n: http.get(f"{url}/api?n={n}&api_key=k3y4Zq81"),
    "`fetch`": lambda web, http, url, n: web.fetch(f"{url}/api?n={n}"),
}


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

    import webmagic

    for name in ("web", "archives.contents", "capture.running"):
        importlib.import_module(f"webmagic.{name}")  # these load on opening, and no import is timed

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


def _large_by_curl(folder, url, offline):
    """Return the CPU seconds of opening the archive, and the megabytes added from before that."""
    opened = _opener("webmagic", folder, offline=offline)
    before, cpu = memory_mb("VmRSS"), time.process_time()
    with opened():
        opening = time.process_time() - cpu
        command = ["curl", "-q", "-sSo", os.devnull, "-w", "%{size_download}", f"{url}/large"]
        assert int(subprocess.check_output(command)) == LARGE_BYTES
    return opening, memory_mb("VmHWM") - before


def _fill(folder, size):
    """Copy the one real recording under other addresses or bodies. They share its objects."""
    import msgspec

    from webmagic.storage.archive import Archive

    (real,) = Archive.open(folder).recordings()
    for number in range(1, size):
        part = "body" if "body" in real.request else "url"
        change = {part: f"{real.request[part]}&copy={number}"}
        identity = real.identity and real.identity | change
        copy = msgspec.structs.replace(real, request=real.request | change, identity=identity)
        (folder / "requests" / copy.named().name).write_bytes(copy.encode())


def _growth(kind, url, calls=40, rounds=5):
    """Return, for each size, the CPU seconds of an opening's first recording and of a later one."""
    import requests

    import webmagic

    web = webmagic.Web(write_config(new_folder(), url))
    http, numbers = requests.Session(), itertools.count()
    runs = {new_folder() / str(size): [] for size in ARCHIVE_SIZES}

    def opened(folder):
        capture = {} if kind == "`fetch`" else {"capture": True, "allow": "127.0.0.1"}
        return web.archive(folder, **capture)

    def record(times):
        started = time.process_time()
        for number in itertools.islice(numbers, times):
            NEW_RECORDINGS[kind](web, http, url, number)
        return (time.process_time() - started) / times

    with mock.patch.object(os, "fsync", lambda descriptor: None):
        for folder in runs:
            with opened(folder):
                record(1)
            _fill(folder, int(folder.name))
        for _, folder in itertools.product(range(rounds), runs):
            with opened(folder):
                runs[folder].append((record(1), record(calls)))
    for folder in runs:
        assert len(os.listdir(folder / "requests")) == int(folder.name) + rounds * (calls + 1)
    return list(map(_medians, runs.values()))


def growth(url):
    for kind in NEW_RECORDINGS:
        (_, small), (first, large) = in_new_process(_growth, kind, url)
        yield (
            f"A new recording among 20,000, beside 2,000, CPU: {kind}",
            f"{shown(large)} against {shown(small)}: {large / small:.2f} times; "
            f"the first after opening takes {shown(first)}",
        )


def _medians(runs):
    return [statistics.median(values) for values in zip(*runs, strict=True)]


def measure() -> list[tuple[str, str]]:
    many, large, by_curl = new_folder(), new_folder(), new_folder()
    recording = {"plain": [], "webmagic": []}
    with _server() as url:
        for folder in [*(new_folder() for _ in range(ROUNDS - 1)), many]:
            for tool, runs in recording.items():
                runs.append(in_new_process(_many, tool, folder, url, False))
        for tool in ("requests-cache", "vcrpy"):
            in_new_process(_many, tool, many, url, False)
        _, recording_memory = in_new_process(_large, "webmagic", large, url, False)
        in_new_process(_large, "requests-cache", large, url, False)
        _, curl_recording = in_new_process(_large_by_curl, by_curl, url, False)
        growing = list(growth(url))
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
    opening, curl_replaying = in_new_process(_large_by_curl, by_curl, url, True)
    rows += [
        ("Record 200 MB through curl", f"{curl_recording:.0f} MB more memory"),
        ("Replay 200 MB through curl", f"{curl_replaying:.0f} MB more memory"),
        ("Open the first archive with capture, CPU", shown(opening)),
    ]
    return rows + growing
