"""Many processes on one home."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest
from dask.distributed import Client
from pandas.testing import assert_frame_equal

from tests.faults import scenarios
from tests.support.checks import article

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


@needs_fork
def test_killed_writers_lose_nothing_acknowledged_and_tear_nothing(tmp_path, server):
    assert scenarios.kill_writers(tmp_path, server, processes=4, kills=24)["acknowledged"] > 0


def test_kernels_on_one_home_keep_one_pace_and_one_rest(tmp_path, server):
    seen = scenarios.share_a_pace(tmp_path, server, kernels=4, interval=0.6)
    assert seen["pace from the start"] > 0.55
    # Usually 1, but a slow kernel may not have read its block by the next one's turn.
    assert 1 <= seen["requests once blocked"] < 4


@needs_fork
def test_calls_leak_no_threads_sockets_or_memory(web, server, tmp_path):
    scenarios.serve_mixed_calls(server)
    code = (
        "import json, sys; from tests.faults.scenarios import count_leaks;"
        "print(json.dumps(count_leaks(*sys.argv[1:], calls=300)))"
    )
    command = [sys.executable, "-c", code, tmp_path / "home", server.url]
    grown = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    assert grown["threads"] <= 0
    assert grown["descriptors"] <= 2  # idle connections, kept for the next request
    assert grown["bytes"] < 300 * 500


def in_joblib(fetch, batches):
    return joblib.Parallel(n_jobs=2)(joblib.delayed(fetch)(batch) for batch in batches)


def in_dask(fetch, batches):
    with Client(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        return client.gather(client.map(fetch, batches))


@pytest.mark.parametrize("spread", [in_joblib, in_dask])
def test_workers_that_share_a_folder_give_the_frames_of_one_kernel(web, new_web, server, spread):
    server.on("/page", lambda request: article(request.path))
    urls = [f"{server.url}/page/{number}" for number in range(12)]
    web.archive("evidence")

    parts = pd.concat(spread(web.fetch, [urls[:4], urls[4:8], urls[8:]]), ignore_index=True)

    alone = new_web(home="elsewhere")
    alone.archive("evidence", offline=True)
    assert_frame_equal(parts, alone.fetch(urls))
    assert_frame_equal(parts, new_web().fetch(urls))
    assert len(server.requests) == 12


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_web_survives_a_fork_with_its_connections_left_to_the_parent(web, server):
    server.on("/page", lambda request: article(request.path))
    web.fetch(f"{server.url}/page/parent")

    def child(name):
        urls = [f"{server.url}/page/{name}/{number}" for number in range(10)]
        titles = [web.fetch(url)["title"][0] for url in urls]
        assert titles == [url.removeprefix(server.url) for url in urls]

    children = [multiprocessing.get_context("fork").Process(target=child, args=n) for n in "ab"]
    for process in children:
        process.start()
    child("parent")
    for process in children:
        process.join(60)
    assert [process.exitcode for process in children] == [0, 0]
    assert web.usage().loc["total", "fetches"] == 31


def test_an_error_survives_pickling(web):
    with pytest.raises(Exception, match="bing") as caught:
        web.search("x", provider="bing")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.code, copy.attempts) == (
        str(caught.value),
        caught.value.code,
        caught.value.attempts,
    )
