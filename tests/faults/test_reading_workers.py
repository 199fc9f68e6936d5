"""The worker processes that read documents and large batches."""

import os
import random
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.checks import article, fails, wait_until
from tests.support.documents import FILLER, pdf
from tests.support.formats import office
from tests.support.formats.pdfs import scatter_plot
from tests.support.standin import Answer
from webmagic.broker.runtime import body_reader, process_pool

QUICK = pdf(["Cover fell."])


def workers_of(pid=None):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        try:
            if "popen_loky" in " ".join(child.cmdline()):
                found.append(child)
        except psutil.Error:
            continue
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def busy_worker(pid=None):
    """Wait for a worker that has a stored body open."""
    found = []

    def look():
        for worker in workers_of(pid):
            try:
                found.extend(worker for one in worker.open_files() if "objects" in one.path)
            except psutil.Error:
                continue
        return found

    wait_until(look)
    return found[0]


@pytest.fixture(scope="module")
def slow():
    """A Word file that takes many seconds to read."""
    draw = random.Random(1)
    return Answer(office.docx(*(office.paragraph(str(draw.random())) for _ in range(150_000))))


@pytest.fixture
def own_pool(monkeypatch):
    """No worker of an earlier test takes part."""
    monkeypatch.setattr(process_pool, "_pools", {})
    before = workers_of()
    return lambda: [worker for worker in workers_of() if worker not in before]


def test_a_lone_page_starts_no_worker_and_a_document_does(web, server, own_pool):
    web.tables(web.fetch(server.on("/page", article()))["hash"][0])
    assert not own_pool()
    for number in range(3):
        assert web.fetch(server.on(f"/{number}.pdf", QUICK))["text"][0] == "Cover fell."
    assert len(own_pool()) == 1


def test_a_large_batch_reads_the_same_in_workers(new_web, server, own_pool, monkeypatch):
    urls = [server.on(f"/{n}/", article(f"Page {n}", FILLER * (n + 1))) for n in range(12)]
    here = new_web(home="other").fetch(urls)
    assert not own_pool()
    monkeypatch.setattr(process_pool.loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(process_pool, "_CONTAINER_LIMITS", ())
    monkeypatch.setattr(body_reader, "LARGE_BATCH", 10)
    monkeypatch.delattr(body_reader.BodyReader, "_here")

    there = new_web().fetch(urls)

    assert there[["title", "text"]].equals(here[["title", "text"]])
    assert 1 <= len(own_pool()) <= 2


def test_a_small_container_lowers_the_memory_cap(web, server, slow, own_pool, monkeypatch):
    Path("memory.max").write_text("400000000\n", encoding="ascii")
    monkeypatch.setattr(process_pool, "_CONTAINER_LIMITS", ("memory.max",))
    assert "more memory than this server gives" in web.fetch(server.on("/large", slow))["notice"][0]


def test_a_document_past_the_deadline_costs_only_its_own_row(new_web, server, slow):
    web = new_web({"fetch.max_read_seconds": 0.2})
    (row,) = web.fetch(server.on("/slow", slow)).fillna({"text": ""}).itertuples()
    assert (row.status, row.text) == ("empty", "")
    assert "fetch.max_read_seconds" in row.notice
    with fails("WEB_TOO_LARGE", "took over 0.2 s"):
        web.tables(row.hash)
    with web.open(row.hash) as file:
        assert file.read() == slow.body
    assert new_web(home="other").fetch(server.on("/quick", QUICK))["text"][0] == "Cover fell."


def test_a_document_past_the_memory_cap_costs_only_its_own_row(new_web, server, slow):
    web = new_web({"fetch.max_read_memory_mb": 200})
    rows = web.fetch([server.on("/large", slow), server.on("/quick", QUICK)])
    assert "needed over 200 MB" in rows["notice"][0]
    assert rows["text"][1] == "Cover fell."


def test_a_million_point_plot_harms_neither_the_kernel_nor_the_next_file(new_web, server):
    web = new_web({"fetch.max_read_memory_mb": 300})
    rows = web.fetch(
        [server.on("/plot", Answer(scatter_plot(1_000_000))), server.on("/quick", QUICK)]
    )
    assert rows["status"].tolist() == ["ok", "ok"]
    assert rows["text"].notna()[0] or "needed over 300 MB" in rows["notice"][0]
    assert rows["text"][1] == "Cover fell."


def test_a_crash_costs_only_its_own_row(web, server, slow, own_pool):
    killer = threading.Thread(target=lambda: busy_worker().kill())
    killer.start()
    rows = web.fetch([server.on("/crash", slow), server.on("/page", article())])
    killer.join()
    assert "crashed" in rows["notice"][0]
    assert rows["text"].notna().tolist() == [False, True]
    assert web.fetch(server.on("/quick", QUICK))["text"][0] == "Cover fell."


def test_changes_does_not_take_an_unread_document_for_a_deletion(new_web, server, slow):
    web = new_web({"fetch.max_read_memory_mb": 200})
    before = web.fetch(server.on("/report", Answer(office.docx(office.paragraph("Cover fell.")))))
    server.on("/report", slow)
    (found,) = web.changes(before).itertuples()
    assert found.change == "changed"
    assert "not read" in found.diff
    assert "Cover fell" not in found.diff


def test_tables_are_read_from_a_zip(web, new_web, server):
    url = server.on("/sheet", Answer(office.xlsx(Sites=[["Site", "N"], ["North", 3]])))
    with web.archive("evidence"):
        web.fetch(url)
    web.pack("evidence", "evidence.zip")
    colleague = new_web(home="other")
    with colleague.archive("evidence.zip", offline=True):
        assert colleague.tables(url)[0]["N"].tolist() == [3]


def test_an_idle_worker_stops_and_another_takes_its_place(web, server, own_pool, monkeypatch):
    monkeypatch.setattr(process_pool, "IDLE_SECONDS", 2.0)
    web.fetch(server.on("/1.pdf", QUICK))
    wait_until(lambda: all(map(has_ended, own_pool())))
    assert web.fetch(server.on("/2.pdf", QUICK))["text"][0] == "Cover fell."


def test_where_no_process_can_start_documents_are_still_read(web, server, own_pool, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no-such-python")
    with pytest.warns(UserWarning, match="No worker process could start"):
        assert web.fetch(server.on("/1.pdf", QUICK))["text"][0] == "Cover fell."


@pytest.mark.parametrize("call", ["fetch", "tables"])
def test_an_interrupt_ends_the_reading(new_web, kernel, server, slow, call):
    url = server.on("/slow", slow)
    if call == "tables":
        url = new_web({"fetch.max_read_seconds": 0.1}).fetch(url)["hash"][0]
        new_web()
    request = kernel.start(f"import webmagic; webmagic.{call}({url!r})")
    worker = busy_worker(kernel.manager.provisioner.pid)

    kernel.manager.interrupt_kernel()

    assert kernel.finish(request).error["ename"] in ("Interrupted", "KeyboardInterrupt")
    wait_until(lambda: has_ended(worker), 20)
    cell = kernel.run(f"print(webmagic.fetch({server.on('/quick', QUICK)!r})['text'][0])")
    assert cell.printed == "Cover fell.\n"


def test_workers_die_with_a_kernel_that_is_killed(web, server, slow):
    code = f"import webmagic; webmagic.fetch({server.on('/slow', slow)!r})"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as kernel:
        worker = busy_worker(kernel.pid)
        os.kill(kernel.pid, signal.SIGKILL)
    wait_until(lambda: has_ended(worker), 20)


SCRIPT = """
import multiprocessing, sys
import webmagic

def read(url):
    return webmagic.fetch(url, refresh=True)["text"][0]

def in_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply(read, [URL])

def in_executor():
    from concurrent.futures import ProcessPoolExecutor
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(read, URL).result()

def in_joblib():
    import joblib
    own = multiprocessing.get_context("loky")
    read(URL)
    assert multiprocessing.get_context("loky") is own
    return joblib.Parallel(2)([joblib.delayed(read)(URL)])[0]

def in_dask():
    from distributed import Client
    with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        return client.submit(read, URL).result()

URL = sys.argv[1]
"""


@pytest.mark.parametrize(
    "ending",
    [
        "print(read(URL))",
        "if __name__ == '__main__': print(in_pool('spawn'))",
        "read(URL); print(in_pool('fork'))",
        "if __name__ == '__main__': print(in_executor())",
        "print(in_joblib())",
        "if __name__ == '__main__': print(in_dask())",
    ],
    ids=["unguarded", "spawn", "fork", "executor", "joblib", "dask"],
)
def test_documents_are_read_wherever_the_call_is_made(web, server, ending):
    Path("scripts").mkdir()
    Path("scripts/run.py").write_text(SCRIPT + ending, encoding="utf-8")
    if ending == "print(read(URL))":
        Path("random.py").write_text("raise SystemExit('not the standard one')", encoding="utf-8")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "scripts/run.py"]
    done = subprocess.run(
        [*command, server.on("/paper", QUICK)], capture_output=True, text=True, timeout=240
    )
    assert done.stdout == "Cover fell.\n", done.stderr
    assert "Warning" not in done.stderr
    assert "Traceback" not in done.stderr


def test_a_reading_that_was_stopped_is_not_cached_or_called_read(web, cli, server, monkeypatch):
    def out_of_time(*arguments):
        raise process_pool.OutOfTime

    url = server.on("/paper", QUICK)
    Path("paper.pdf").write_bytes(QUICK.body)
    with monkeypatch.context() as loaded:
        loaded.setattr(type(process_pool.process_pool()), "run", out_of_time)
        assert "1 not read" in cli("fetch", url).err
        assert "1 not read" in cli("add", "paper.pdf").err

    assert web.fetch(url)["text"][0] == web.add("paper.pdf")["text"][0] == "Cover fell."
