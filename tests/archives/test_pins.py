"""Pins that a merge or a race would make rivals of, and `pin`."""

import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import requests

import webmagic
from tests.support import replies
from tests.support.archives import contents, hash_of, recording_of, rewrite_recording, serve_search
from tests.support.checks import article, fails
from tests.support.saved_notebooks import faults, run_and_save
from tests.support.standin import Answer, Raw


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


def ask_by(way, web, url):
    """Return the status that the site gave, or what stood in its place."""
    try:
        if way == "capture":
            return requests.get(url).status_code
        if way == "open":
            return web.open(url).read()
        found = (
            web.search("heat pump", provider="duckduckgo") if way == "search" else web.fetch(url)
        )
    except webmagic.WebError as error:
        return error.code, error.cause
    except requests.ConnectionError:
        return "no network"
    return found.to_dict("records")


@pytest.mark.parametrize("way", ["fetch", "open", "search", "capture"])
def test_a_run_with_no_network_does_not_displace_a_recorded_failure(way, new_web, server):
    answers = [Answer("It broke.", 500)]
    url = server.on("/page", lambda request: answers[-1])
    server.on("/duckduckgo", lambda request: answers[-1])
    capture = {"capture": True, "allow": "127.0.0.1"} if way == "capture" else {}

    def run(home, **mode):
        web = new_web(home=home)
        with web.archive("evidence", **mode, **capture):
            return ask_by(way, web, url)

    run("author")
    before = run("reader", offline=True)
    assert re.search(r"\b500\b", str(before))
    answers.append(Raw(lambda connection: None))
    assert run("on-a-train") != before
    assert run("reader", offline=True) == before
    assert not faults(new_web().verify("evidence"))


def test_pin_puts_back_a_failure_that_0_4_0_displaced(web, server):
    answers = [Answer("It broke.", 500)]
    urls = [server.on("/page", lambda request: answers[-1]), server.on("/fine", article())]
    web.archive("evidence")
    published = hash_of(web.fetch(urls))
    answers.append(Raw(lambda connection: None))
    attempt = hash_of(web.fetch(urls))
    rewrite_recording(recording_of(Path("evidence"), attempt), role="failure", format=1)
    web.archive("evidence", offline=True)
    assert hash_of(web.fetch(urls)) == attempt != published

    web.pin(published)

    assert hash_of(web.fetch(urls)) == published
    assert not faults(web.verify())


def test_verify_says_that_a_saved_row_is_a_failed_attempt(kernel, server, web):
    answers = [Answer("It broke.", 500)]
    urls = [server.on("/page", lambda request: answers[-1]), server.on("/fine", article())]
    with web.archive("evidence"):
        published = hash_of(web.fetch(urls))
    answers.append(Raw(lambda connection: None))
    lines = "\n".join(urls)
    run_and_save(kernel, "paper.ipynb", "%web_archive evidence", f"%%web_fetch\n{lines}")
    ((status, where),) = faults(web.verify("paper.ipynb"))
    assert status == "moved"
    assert f"failed when it was saved, and evidence replays {published[:19]}" in where
