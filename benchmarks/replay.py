"""Offline replay of 1,000 searches, beside vcrpy replaying the same replies from a cassette.

webmagic also checks each snapshot's hash, writes the audit and builds the tables. vcrpy only
hands back the replies.
"""

import tempfile
import time
from pathlib import Path

import httpx
import vcr

import webmagic
from benchmarks.timing import shown
from tests.support import replies
from tests.support.home import write_config
from tests.support.standin import StandIn

QUERIES = [f"heat pump {number}" for number in range(1000)]
ROWS = 10


def _results(request):
    return replies.searxng_results(replies.rows(ROWS, request.params["q"]))


def _ask_each(client, url):
    return sum(len(client.get(url, params={"q": query}).json()["results"]) for query in QUERIES)


def _record(folder):
    """Return the address that was recorded. Its server is gone before anything is replayed."""
    with StandIn() as server:
        url = server.on("/searxng", _results)
        author = webmagic.Web(write_config(folder / "author", server.url, _searxng(url)))
        author.archive(folder / "evidence")
        author.search(QUERIES, provider="searxng")
        author.pack(folder / "evidence")
        cassette = vcr.use_cassette(str(folder / "cassette.yaml"), record_mode="all")
        with cassette, httpx.Client(trust_env=False) as client:
            _ask_each(client, url)
    return url


def _searxng(url):
    return {"providers.searxng.base_url": url}


def _cpu_seconds(work):
    started = time.process_time()
    assert work() == ROWS * len(QUERIES)
    return time.process_time() - started


def _vcrpy(folder, url):
    """Return the time with, and without, loading the cassette."""
    started = time.process_time()
    cassette = vcr.use_cassette(str(folder / "cassette.yaml"), record_mode="none")
    with cassette, httpx.Client(trust_env=False) as client:
        replaying = _cpu_seconds(lambda: _ask_each(client, url))
    return time.process_time() - started, replaying


def _webmagic(folder, name, batches):
    def work():
        reader = webmagic.Web(tempfile.mkdtemp(dir=folder))
        reader.archive(folder / name, offline=True)
        return sum(len(reader.search(batch, provider="searxng")) for batch in batches)

    return sorted(_cpu_seconds(work) for _ in range(3))[1]


def measure() -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole, replaying = _vcrpy(folder, _record(folder))
        work = f"Replay {len(QUERIES):,} searches offline, CPU"
        rows = [(f"{work}: vcrpy", f"{shown(whole)} ({shown(replaying)} once loaded)")]
        for how, archive, batches in (
            ("one batch", "evidence", [QUERIES]),
            ("one batch, from a zip", "evidence.zip", [QUERIES]),
            ("a call and a table each", "evidence", QUERIES),
        ):
            taken = _webmagic(folder, archive, batches)
            rows.append((f"{work}: {how}", f"{shown(taken)}, {whole / taken:.0f} times faster"))
    return rows


if __name__ == "__main__":
    for row in measure():
        print(*row, sep=": ")
