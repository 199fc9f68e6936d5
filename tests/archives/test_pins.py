"""Pins that a merge or a race would make rivals of, and `pin`."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import webmagic
from tests.support import replies
from tests.support.archives import contents, hash_of, serve_search
from tests.support.checks import article, fails
from tests.support.saved_notebooks import faults, run_and_save
from tests.support.standin import Answer


def numbers(server):
    answers = (Answer(f"{n}", headers={"Content-Type": "text/csv"}) for n in (14, 99, 50, 60))
    return server.on("/share.csv", *answers)


@pytest.fixture
def merged(new_web):
    """Have Alice and then Bob each ask in an archive of their own, and merge the two."""

    def merge(alice, bob=None):
        answers = []
        for name, ask in (("alice", alice), ("bob", bob or alice)):
            web = new_web(home=f"{name}-home")
            web.archive(name)
            answers.append(ask(web))
        for name in ("alice", "bob"):
            shutil.copytree(name, "evidence", dirs_exist_ok=True)
        return answers

    return merge


def test_a_merge_is_a_conflict_until_pin_chooses(merged, server, web, cli):
    url = numbers(server)
    alice, bob = map(hash_of, merged(lambda web: web.fetch(url)))
    for offline in (False, True):
        web.archive("evidence", offline=offline)
        for ask in (web.fetch, web.open):
            with fails("WEB_PIN_CONFLICT", alice[:19], bob[:19]):
                ask(url)
    assert [status for status, _ in faults(web.verify())] == ["moved", "moved"]
    assert "1 fault" in web.verify()._repr_html_()
    with fails("WEB_PIN_CONFLICT"):
        web.pack("evidence")

    assert cli("pin", bob[:19], "--archive", "evidence").code == 0

    assert (hash_of(web.fetch(url)), web.open(url).read()) == (bob, b"99")
    assert not faults(web.verify()) and len(web.pack("evidence")) == 3
    before = contents(Path("evidence"))
    web.pin(bob)
    assert contents(Path("evidence")) == before
    web.pin(alice)
    assert [hash_of(web.fetch(url, refresh=one)) for one in (False, True)] == [alice, alice]
    assert len(server.requests) == 2


def test_a_notebook_verifies_again_once_its_own_number_is_pinned(kernel, server, new_web, web):
    url = numbers(server)
    alice = new_web(home="alice-home")
    alice.archive("alice")
    theirs = hash_of(alice.fetch(url))
    run_and_save(kernel, "paper.ipynb", "%web_archive evidence", f"%web_fetch {url}")
    ours = web.verify("paper.ipynb")["hash"][0]
    shutil.copytree("alice", "evidence", dirs_exist_ok=True)
    assert "pins that differ" in faults(web.verify("paper.ipynb"))[0][1]
    with fails("WEB_PIN_CONFLICT"):
        web.pack("evidence", only_for="paper.ipynb")
    web.archive("evidence")
    web.pin(theirs)
    assert "now replays" in faults(web.verify("paper.ipynb"))[0][1]
    web.pin(ours)
    assert not faults(web.verify("paper.ipynb"))


def test_rival_repins_and_a_fetch_against_an_open_conflict_too(merged, server, web):
    url, other = numbers(server), server.on("/other", b"1", b"2")
    merged(
        lambda web: (web.fetch(url, repin=True), web.fetch(other)),
        lambda web: (web.fetch(url, repin=True), web.open(other).close()),
    )
    web.archive("evidence", offline=True)
    for ask, address in ((web.fetch, url), (web.open, other)):
        with fails("WEB_PIN_CONFLICT"):
            ask(address)


def test_a_page_that_differs_only_in_a_nonce_conflicts_only_for_its_bytes(merged, server, web):
    url = server.on("/page", *(f"{article()}<script>nonce={n}</script>" for n in range(2)))
    alice, _ = merged(lambda web: web.fetch(url))
    web.archive("evidence", offline=True)
    assert hash_of(web.fetch(url)) == hash_of(alice)
    assert not faults(web.verify())
    with fails("WEB_PIN_CONFLICT"):
        web.open(url)


def test_searches_conflict_when_their_results_do(merged, server, web):
    serve_search(server, replies.rows(), replies.rows()[::-1])
    merged(lambda web: web.search("heat pump"))
    web.archive("evidence", offline=True)
    with fails("WEB_PIN_CONFLICT", "heat pump"):
        web.search("heat pump")


def test_a_zip_with_a_conflict_replays_the_earliest_with_a_warning(merged, server, web):
    url = numbers(server)
    _, bob = merged(lambda web: web.fetch(url))
    web.archive(shutil.make_archive("by-hand", "zip", "evidence"), offline=True)
    with pytest.warns(webmagic.WebWarning, match="pins that differ"):
        assert web.open(url).read() == b"14"
    with fails("INVALID_INPUT", "is a zip"):
        web.pin(hash_of(bob))


def test_pinning_an_old_answer_leaves_the_latest_refresh_as_it_was(server, web):
    url = numbers(server)
    web.archive("evidence")
    _, second, third = (hash_of(web.fetch(url, refresh=True)) for _ in range(3))
    web.archive("evidence", offline=True)
    web.pin(web.load(second)["body_hash"][0])
    assert [hash_of(web.fetch(url, refresh=one)) for one in (False, True)] == [second, third]


def test_pin_refuses_what_cannot_be_a_pin(server, web):
    loose = hash_of(web.fetch(server.on("/page", article())))
    with fails("INVALID_INPUT", "none is open"):
        web.pin(loose)
    web.archive("evidence")
    with fails("WEB_NOT_RECORDED", "no recording"):
        web.pin(loose)
    with fails("INVALID_INPUT", "not a hash"):
        web.pin(None)


def test_kernels_that_race_on_one_folder_agree_on_one_recording(server, new_web, tmp_path):
    racers, pages = 3, 5
    barriers = {f"/race/{page}": threading.Barrier(racers) for page in range(pages)}
    server.on("/race", lambda request: f"Place {barriers[request.path].wait(120)} of the racers.")
    script = (
        "import sys, webmagic; web = webmagic.Web(sys.argv[1]); web.archive('evidence')\n"
        f"for n in range({pages}): print(web.open(f'{server.url}/race/{{n}}').read())"
    )
    for number in range(racers):
        new_web(home=f"racer-{number}")
    running = [
        subprocess.Popen([sys.executable, "-c", script, f"racer-{n}"], stdout=subprocess.PIPE)
        for n in range(racers)
    ]
    (printed,) = {one.communicate(timeout=300)[0] for one in running}
    assert printed.count(b"Place") == pages
    assert len(list(Path("evidence/requests").iterdir())) == pages
    assert not faults(new_web().verify("evidence"))
    assert not list(Path("evidence").glob(".lock*"))


def test_a_lock_that_a_killed_kernel_left_is_taken_over(study, web, monkeypatch):
    monkeypatch.setattr("webmagic.storage.folder_lock._ABANDONED_AFTER_SECONDS", 0.05)
    (recording,) = study.folder.glob("requests/*page*")
    lock = study.folder / f".lock-{recording.name.split('.')[1]}"
    lock.mkdir()
    web.archive("evidence")
    web.fetch(study.url, refresh=True)
    assert len(list(study.folder.glob("requests/*page*"))) == 2 and not lock.exists()
