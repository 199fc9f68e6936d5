"""Adding a recording: beside other kernels, after one was killed, and for an earlier release."""

import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest

from tests.support.archives import canonical, hash_of, recording_of
from tests.support.checks import article
from tests.support.saved_notebooks import faults
from webmagic.storage.recording import subject_key

# It dies with both locks held and its snapshot copied, just before the recording gets its name.
KILLED = """
import os, sys, webmagic
replace = os.replace
os.replace = lambda old, new: os._exit(9) if "requests" in str(new) else replace(old, new)
webmagic.archive("evidence")
webmagic.fetch(sys.argv[1])
"""


@pytest.fixture
def no_waiting(monkeypatch):
    """Fail whoever goes on trying for a lock. Taking one over needs a single pause."""
    pauses = mock.Mock(side_effect=[None, None, AssertionError("it waited for the lock")])
    monkeypatch.setattr("webmagic.storage.folder_lock.time", mock.Mock(wraps=time, sleep=pauses))


@pytest.mark.parametrize("refresh", [False, True], ids=["from the cache", "a new answer"])
def test_a_kill_leaves_no_fault_and_nothing_to_wait_for(web, server, no_waiting, refresh):
    url = server.on("/page", article())
    assert subprocess.run([sys.executable, "-c", KILLED, url]).returncode == 9
    assert len(list(Path("evidence").glob(".lock*"))) == 2
    assert not faults(web.verify("evidence"))

    web.archive("evidence")
    again = hash_of(web.fetch(url, refresh=refresh))

    assert not faults(web.verify()) and not list(Path("evidence").glob(".lock*"))
    # The kill excuses no later loss.
    recording_of(Path("evidence"), again).unlink()
    assert [status for status, _ in faults(web.verify())] == ["missing"]


@pytest.mark.parametrize("holder", ["", "7@a-container-that-is-gone@1"], ids=["empty", "elsewhere"])
def test_an_old_lock_is_not_waited_for(study, web, no_waiting, holder):
    lock = study.folder / f".lock-{subject_key('fetch', study.url)}"
    (lock / holder).mkdir(parents=True)
    if holder:
        os.utime(lock, (0, 0))
    web.archive("evidence")
    web.fetch(study.url, refresh=True)
    assert len(list(study.folder.glob("requests/*page*"))) == 2 and not lock.exists()


def test_a_recent_lock_of_another_machine_is_taken_over_in_the_end(study, web, monkeypatch):
    monkeypatch.setattr("webmagic.storage.folder_lock._ABANDONED_AFTER_SECONDS", 0.05)
    lock = study.folder / f".lock-{subject_key('fetch', study.url)}"
    (lock / "7@elsewhere@1").mkdir(parents=True)
    web.archive("evidence")
    web.fetch(study.url, refresh=True)
    assert not lock.exists()


def test_recording_lists_the_folder_only_after_someone_else_changed_it(
    new_web, server, monkeypatch
):
    server.on("/page", lambda request: article(request.path))
    ours, theirs = new_web(), new_web(home="theirs")
    for web in (ours, theirs):
        web.archive("evidence")
    ours.fetch(f"{server.url}/page/first")
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(str(path)) or listdir(path))
    for number in range(3):
        ours.fetch(f"{server.url}/page/{number}")
    assert not [path for path in listed if path.endswith("requests")]

    for number, (one, other) in enumerate([(ours, theirs), (theirs, ours)] * 3):
        url = f"{server.url}/page/shared/{number}"
        assert hash_of(one.fetch(url)) == hash_of(other.fetch(url))
    assert len(server.requests) == 10


def test_a_post_is_named_where_0_4_0_looks_for_it(web, server):
    """Or that release would replay an older answer, or report this one's snapshot as a loss."""
    url = server.on("/api", {"answer": 1})
    web.archive("evidence")
    path = recording_of(Path("evidence"), hash_of(web.fetch(url, json={"question": 1})))
    _, subject, _, _ = path.name.split(".")
    assert subject == hashlib.sha256(canonical(["fetch", url])).hexdigest()[:12]
    assert json.loads(path.read_bytes())["format"] == 3
