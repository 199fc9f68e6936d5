"""Recording, pins, going offline, and opening from an address."""

import hashlib
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support import replies
from tests.support.archives import (
    CSV,
    contents,
    flip,
    hash_of,
    object_in,
    recording_of,
    serve_search,
)
from tests.support.checks import article, fails, files_in
from tests.support.standin import Answer


def editions(server, number=5):
    return server.on("/news", *(article(text=f"Edition {n}.") for n in range(1, number + 1)))


def edition(frame):
    return int(frame["text"][0].rstrip(".")[-1])


def test_a_refresh_leaves_the_pin_and_a_repin_moves_it(web, server):
    url = editions(server)
    web.archive("evidence")
    first = web.fetch(url)
    assert [edition(web.fetch(url, refresh=True)), edition(web.fetch(url))] == [2, 1]
    assert [edition(web.fetch(url, repin=True)), edition(web.fetch(url))] == [3, 3]
    assert edition(web.fetch(url, refresh=True)) == 4
    web.archive("evidence", offline=True)
    modes = ({}, {"refresh": True}, {"repin": True})
    assert [edition(web.fetch(url, **mode)) for mode in modes] == [3, 4, 3]
    assert_frame_equal(web.load(hash_of(first)), first)
    assert len(server.requests) == 4


def test_open_follows_the_latest_repin_whichever_way_it_was_asked_for(web, server):
    url = editions(server)
    web.archive("evidence")
    for _ in range(3):
        web.fetch(url, provider="direct", repin=True)
    assert edition(web.fetch(url, repin=True)) == 4
    assert b"Edition 4" in web.open(url).read()


def test_a_passing_failure_replays_offline_and_is_tried_again_online(web, server):
    url = server.on("/flaky", Answer("Busy", 500), article())
    web.archive("evidence")
    failure = web.fetch(url)
    with web.archive("evidence", offline=True):
        assert_frame_equal(web.fetch(url), failure)
    success = web.fetch(url)
    assert (failure["status"][0], success["status"][0]) == ("http_error", "ok")
    web.archive("evidence", offline=True)
    assert_frame_equal(web.fetch(url), success)


def test_a_failed_search_fails_alike_offline(web, server):
    server.on("/openalex", Answer("Down", 500))
    for offline in (False, True):
        web.archive("evidence", offline=offline)
        with fails("WEB_PROVIDER_UPSTREAM", "openalex"):
            web.search("coral", provider="openalex")


def test_a_cache_hit_is_recorded(web, new_web, server):
    url = server.on("/page", article())
    page = web.fetch(url)
    with web.archive("evidence"):
        web.fetch(url)
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert_frame_equal(reader.fetch(url), page)
    assert len(server.requests) == 1


@pytest.mark.parametrize("by_environment", [False, True])
def test_an_offline_miss_names_the_nearest_and_touches_nothing(
    study, web, server, monkeypatch, by_environment
):
    web.search("heat pumps")  # in the cache, which must not stand in for the archive
    before, sent = contents(study.folder), len(server.requests)
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1" * by_environment)
    web.archive("evidence", offline=not by_environment)
    with fails("WEB_NOT_RECORDED", "`heat pumps`", "Nearest: `heat pump`"):
        web.search("heat pumps")
    with fails("WEB_NOT_RECORDED", "--limit 2"):
        web.search("heat pump", limit=2)
    with fails("INVALID_INPUT", "no archive"):
        web.archive("evidnce", offline=not by_environment)
    assert (contents(study.folder), len(server.requests)) == (before, sent)


def test_nothing_replayed_enters_the_readers_cache(study, new_web, server, tmp_path):
    reader = new_web(home="reader")
    with reader.archive("evidence"):
        reader.fetch(study.url)
    assert not files_in(tmp_path / "reader" / "store" / "objects")
    assert hash_of(reader.fetch(study.url)) != hash_of(study.page)


@pytest.mark.parametrize("harm", [flip, lambda path: path.unlink()], ids=["altered", "missing"])
def test_a_damaged_object_is_never_fetched_again(study, new_web, server, harm):
    harm(object_in(study.folder, hash_of(study.page)))
    harm(object_in(study.folder, study.data["body_hash"][0]))
    server.requests.clear()
    reader = new_web(home="reader")
    reader.archive("evidence")
    with fails("WEB_STORE_DAMAGED", hash_of(study.page)[9:]):
        reader.fetch(study.url)
    with fails("WEB_STORE_DAMAGED", study.data["body_hash"][0][9:]):
        reader.open(study.data_url)
    assert not server.requests


def test_brave_stays_out_of_an_archive_until_the_plan_allows_it(new_web, server, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key-for-brave")
    server.on("/brave/", replies.brave_results(replies.rows()))
    serve_search(server)
    web = new_web()
    assert web.search("heat pump")["provider"][0] == "brave"
    web.archive("evidence")
    assert web.search("heat pump")["provider"][0] != "brave"
    with fails("INVALID_INPUT", "storage_rights"):
        web.search("heat pump", provider="brave")
    web.configure({"providers.brave.storage_rights": True})
    assert web.search("heat pump", provider="brave")["provider"][0] == "brave"


def test_signed_addresses_replay_apart_and_keep_their_secrets(web, server, tmp_path):
    url = editions(server)
    signed = [f"{url}?access_token=secret-number-{number}" for number in (1, 2)]
    web.archive("evidence")
    recorded = [web.fetch(one) for one in signed]
    web.archive("evidence", offline=True)
    assert [edition(web.fetch(one)) for one in signed] == [1, 2] == list(map(edition, recorded))
    assert "secret-number" not in str(contents(tmp_path / "evidence"))


def test_threads_record_together_and_a_copy_of_the_web_replays(web, server):
    urls = [server.on(f"/page/{number}", article(f"Page {number}")) for number in range(8)]
    web.archive("evidence")
    with ThreadPoolExecutor(4) as pool:
        recorded = list(pool.map(web.fetch, urls))
    web.archive("evidence", offline=True)
    replayed = pickle.loads(pickle.dumps(web)).fetch(urls)
    assert list(replayed["hash"]) == list(map(hash_of, recorded))


def test_a_folder_deleted_while_open_comes_back_as_an_archive(study, web):
    web.archive("evidence")
    shutil.rmtree(study.folder)
    page = web.fetch(study.url)
    web.archive("evidence", offline=True)
    assert_frame_equal(web.fetch(study.url), page)


def test_a_folder_of_other_files_is_not_taken_over(web, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "chapter.tex").write_bytes(b"")
    with fails("INVALID_INPUT", "other files"):
        web.archive("thesis")
    assert list(contents(tmp_path / "thesis")) == ["chapter.tex"]


def test_status_lines_say_whether_a_result_is_archived(shell, study, capsys):
    def status(cell):
        capsys.readouterr()
        shell.run(f"frame = {cell}")
        return capsys.readouterr().out

    assert "not archived" in status("%web_search heat pump")
    shell.run("%web_archive evidence")
    assert "replayed · archived in evidence" in status("%web_search heat pump")
    assert "beside the pinned version" in status("/web-refresh heat pump")
    webmagic.configure({"search.exclude_domains": ["example.com"]})
    assert "other settings than today's (--repin" in status("%web_search heat pump")
    assert_frame_equal(shell.run(f"%web_fetch {hash_of(study.page)[:20]}"), study.page)


def test_opening_counts_requests_and_only_asking_lists_them(shell, study):
    assert "No archive is open" in repr(shell.run("%web_archive"))
    opened = shell.run("%web_archive evidence --offline")._repr_mimebundle_()[0]
    listed = shell.run("%web_archive")._repr_mimebundle_()[0]
    for kind in ("text/plain", "text/html"):
        for words in ("1 search and 2 fetches", str(study.folder), "offline"):
            assert words in opened[kind]
        assert "heat pump" not in opened[kind]
        assert "heat pump" in listed[kind]
        assert hash_of(study.page) in listed[kind]


@pytest.fixture
def published(study, cli, server, tmp_path):
    cli("pack", "evidence")
    content = (tmp_path / "evidence.zip").read_bytes()
    return server.on("/lesson.zip", content), hashlib.sha256(content).hexdigest()


def test_a_zips_address_is_downloaded_once(published, study, new_web, server):
    address, digest = published
    for location in (address, f"{address}#sha256={digest}", address):
        student = new_web(home="student")
        student.archive(location, offline=True)
        assert student.open(study.data_url).read() == CSV
    assert len(server.received("/lesson.zip")) == 1


def test_a_download_is_checked_and_guarded(published, new_web, server, monkeypatch):
    address, digest = published
    with fails("WEB_BLOCKED_URL"):
        new_web({"fetch.allow_networks": []}, home="guarded").archive(address)
    with fails("INVALID_INPUT", "64 hex digits"):
        new_web().archive(f"{address}#sha256={digest[:20]}")
    with fails("WEB_NOT_RECORDED", "sends nothing"):
        new_web().verify(address)
    with monkeypatch.context() as patch, fails("WEB_NOT_RECORDED", "WEBMAGIC_OFFLINE"):
        patch.setenv("WEBMAGIC_OFFLINE", "1")
        new_web().archive(address)
    assert not server.received("/lesson.zip")
    with fails("WEB_STORE_DAMAGED", digest):
        new_web().archive(f"{address}#sha256={'0' * 64}")


def test_a_login_page_in_a_zips_place_is_not_remembered(published, study, web, server, tmp_path):
    address = server.on("/lesson.zip", "<p>Sign in</p>", (tmp_path / "evidence.zip").read_bytes())
    with fails("WEB_STORE_DAMAGED", "not a readable zip"):
        web.archive(address)
    web.archive(address, offline=True)
    assert_frame_equal(web.fetch(study.url), study.page)


def test_a_damaged_download_is_replaced_only_by_the_same_zip(published, web, tmp_path):
    address, digest = published
    with web.archive(address):
        pass
    flip(object_in(tmp_path / "home" / "store" / "downloads", f"sha256:{digest}"))
    with fails("WEB_STORE_DAMAGED", f"#sha256={digest}"):
        web.archive(address)
    web.archive(f"{address}#sha256={digest}")
    assert "altered" not in set(web.verify()["status"])


def test_a_replayed_hash_is_absent_and_not_lost_once_the_archive_is_closed(study, new_web):
    reader = new_web(home="reader")
    with reader.archive("evidence", offline=True):
        page = reader.fetch(study.url)
    with fails("WEB_NOT_RECORDED", "open the archive"):
        reader.load(hash_of(page))
    with pytest.warns(UserWarning, match="Open the archive"):
        assert reader.cite(page, "refs.bib")["evidence"].tolist() == ["read"]


def test_the_saved_line_about_an_archive_does_not_name_its_author(web, monkeypatch, tmp_path):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "author"))
    shown = repr(web.archive(tmp_path / "author" / "paper" / "evidence"))
    assert shown.endswith(f" in {os.path.join('~', 'paper', 'evidence')}")
    assert str(tmp_path / "authority") in repr(web.archive(tmp_path / "authority"))


def test_errors_warnings_and_reports_do_not_name_their_author(web, server, monkeypatch, tmp_path):
    home = tmp_path.parent / f"{tmp_path.name}-author"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    web.archive(home / "evidence")
    page = web.fetch(editions(server))
    (home / "paper.md").write_text("No citation.", encoding="utf-8")
    flip(object_in(home / "evidence", hash_of(page)))
    short = os.path.join("~", "evidence")

    with fails("WEB_STORE_DAMAGED", short):
        web.fetch(page["url"][0])
    where = web.verify(home / "evidence", home / "paper.md")["where"]
    assert where.str.match(r"~.paper\.md cites no").any()
    assert where.str.startswith(short).any()
    recording_of(home / "evidence", hash_of(page)).write_bytes(b"{")
    for shown in (repr(web.archive()), " ".join(web.verify()["where"])):
        assert short in shown
        assert str(home) not in shown
    web.archive(home / "empty")
    web.archive(home / "empty", offline=True)
    with fails("WEB_NOT_RECORDED", address := f"{server.url}/in{home.as_posix()}/page"):
        web.fetch(address)
