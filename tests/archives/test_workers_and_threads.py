"""The open archive, as the kernel's worker processes and threads meet it."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.checks import article, fails
from tests.support.kernel import Kernel
from tests.support.saved_notebooks import listed, ran

OWN_MODULE = """
def share(url):
    import webmagic
    return webmagic.open(url).read().decode()

def in_its_own(url):
    import webmagic
    with webmagic.archive("its-own"):
        share(url + "/own")
    return share(url)
"""
POOL = (
    "import multiprocessing; pool = multiprocessing.get_context('{}').Pool(1); spread = pool.apply"
)
POOLS = {
    "joblib": "import joblib\n"
    "def spread(f, args): return joblib.Parallel(2)([joblib.delayed(f)(*args)])[0]",
    "dask": "from dask.distributed import Client\n"
    "pool = Client(n_workers=1, host='127.0.0.1', dashboard_address='127.0.0.1:0')\n"
    "def spread(f, args): return pool.submit(f, *args, pure=False).result()",
    **{method: POOL.format(method) for method in ("spawn", "fork", "forkserver")},
}


@pytest.mark.parametrize("pool", POOLS)
def test_workers_started_before_anything_follow_the_kernel(web, server, pool):
    Path("own.py").write_text(OWN_MODULE, encoding="utf-8")
    url = server.on("/share", b"14%", b"99%")
    ask = f"print(spread(own.share, ['{url}']))"

    def outcome(code):
        cell = ran(kernel, code)
        said = "".join(one.get("text") or one.get("evalue", "") for one in cell.outputs)
        return said.strip(), list(listed(cell).values())

    with Kernel(load=False) as kernel:
        kernel.run(f"import own\n{POOLS[pool]}\nspread(abs, [1])")
        kernel.run("%load_ext webmagic")
        assert outcome(f"%web_archive evidence\n{ask}") == ("14%", ["pin"])
        assert outcome(f"/web-refresh\n{ask}") == ("99%", ["latest"])
        assert outcome(ask) == ("14%", ["pin"])
        assert outcome(f"%web_archive evidence --offline\n{ask}") == ("14%", ["pin"])
        assert "evidence is offline" in outcome(ask.replace("/share", "/share/new"))[0]
        assert outcome(f"%web_archive --close\n{ask}") == ("99%", ["unarchived"])
        kernel.run("%web_archive evidence")
        assert outcome(ask.replace("own.share", "own.in_its_own"))[0] == "14%"
        kernel.run("%env WEBMAGIC_OFFLINE=1")
        assert "evidence is offline" in outcome(ask.replace("/share", "/share/new"))[0]
        kernel.run("if 'pool' in dir(): pool.close()")
    assert [request.path for request in server.requests] == ["/share", "/share", "/share/own"]
    assert len(list(Path("its-own/requests").iterdir())) == 1


def test_a_function_that_a_worker_was_given_earlier_follows_too(web, server):
    url = server.on("/page", article())
    keeps = "def keep(function): global kept; kept = function\ndef call(url): return len(kept(url))"
    Path("keeper.py").write_text(keeps, encoding="utf-8")
    with Kernel() as kernel:  # its own, since workers start in the folder where it did
        kernel.run(f"import webmagic, keeper\n{POOLS['spawn']}")
        kernel.run("spread(keeper.keep, [webmagic.fetch])")
        kernel.run(f"%web_archive evidence\nspread(keeper.call, ['{url}']); pool.terminate()")
    assert recorded_in("evidence") == 1


def test_a_program_that_the_kernel_runs_is_no_worker(kernel, server):
    url = server.on("/page", article())
    kernel.run("import sys\n%web_archive evidence\n%web_archive evidence --offline")
    script = f"import webmagic; print(webmagic.fetch('{url}').status[0])"
    assert kernel.run(f'!{{sys.executable}} -c "{script}"').printed.strip() == "ok"


def recorded_in(folder):
    return len(list(Path(folder).glob("requests/*")))


def test_a_second_thread_cannot_open_an_archive_during_a_block(web, server):
    url = server.on("/page", article())
    with ThreadPoolExecutor(1) as other:
        with web.archive("private"):
            for path in ("public", None):
                with fails("INVALID_INPUT", "Another thread"):
                    other.submit(web.archive, path).result()
            other.submit(web.fetch, url).result()
            with web.archive("nested"):
                web.fetch(url)
        assert not Path("public").exists()
        other.submit(web.archive, "public").result()
    assert [recorded_in(one) for one in ("private", "nested", "public")] == [1, 1, 0]


def test_two_blocks_that_start_at_once_leave_one_error_and_nothing_open(web):
    with ThreadPoolExecutor(1) as other:
        ours = web.archive("private")
        theirs = other.submit(web.archive, "public").result()
        with fails("INVALID_INPUT", "Another thread"), ours:
            pass
        other.submit(theirs.__enter__).result()
        other.submit(theirs.__exit__).result()
    assert "No archive is open" in repr(web.archive())


def test_threads_that_fight_over_blocks_never_record_in_anothers(web, server):
    url = server.on("/page", article())
    start = threading.Barrier(4)

    def work(name):
        start.wait(60)
        done = 0
        while done < 3:
            try:
                with web.archive(name):
                    web.fetch(f"{url}/{name}/{done}")
                done += 1
            except Exception as error:
                assert "Another thread" in str(error)
                threading.Event().wait(0.005)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    for name in "abcd":
        found = [one.name for one in Path(name).glob("requests/*")]
        assert len(found) == 3 and all(f"-page-{name}-" in one for one in found)
    assert "No archive is open" in repr(web.archive())


def test_two_tasks_on_one_thread_overlap_too(web):
    async def work(name):
        with web.archive(name):
            await asyncio.sleep(0)

    async def both():
        return await asyncio.gather(work("a"), work("b"), return_exceptions=True)

    first, second = asyncio.run(both())
    assert first is None and "Another thread or task" in str(second)
