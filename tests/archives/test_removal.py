"""gc and forget."""

import os
import time
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from tests.support import replies
from tests.support.archives import CSV, contents, flip, hash_of, serve_search
from tests.support.checks import article, fails, files_in, move_clock, object_path
from tests.support.standin import Answer

DAY = 86400


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * DAY,) * 2)


def test_plain_gc_takes_only_old_temporary_files_and_only_when_told(study, cli, home, tmp_path):
    stray, busy = home / "store/objects/.tmp-stray", home / "store/objects/.tmp-busy"
    for path in (stray, study.folder / "objects/.tmp-stray"):
        path.write_bytes(b"half")
    age(files_in(tmp_path), 900)
    busy.write_bytes(b"half")
    before = contents(tmp_path)
    listed = cli("gc")
    assert (stray.name in listed.out, "--yes" in listed.err) == (True, True)
    assert contents(tmp_path) == before
    cli("gc", "--yes", "--archive", "evidence")
    assert before.keys() - contents(tmp_path).keys() == {"home/store/objects/.tmp-stray"}


def test_gc_takes_old_results_but_not_the_cited_the_shared_or_an_archive(study, web, cli, home):
    age(files_in(home), 100)
    twin = web.fetch(study.data_url + "?again")
    age([object_path(home, twin["body_hash"][0])], 100)
    Path("paper.md").write_text(hash_of(study.page)[:19], encoding="utf-8")
    archived = contents(study.folder)
    assert cli("gc", "--older-than", "1y", "--yes").err.startswith("There is nothing")
    assert cli("gc", "--older-than", "90d", "--keep", "paper.md", "--yes").code == 0
    assert len(files_in(home / "store" / "objects")) == 4
    assert len(files_in(home / "store" / "refs")) == 2
    assert set(web.verify("paper.md")["status"]) == {"ok"}
    assert web.open(hash_of(twin)).read() == CSV
    assert contents(study.folder) == archived
    assert hash_of(web.search("heat pump")) != hash_of(study.hits)


def test_gc_spares_what_a_kept_archive_lists_and_what_a_damaged_snapshot_needs(study, cli, home):
    assert cli("gc", "--older-than", "0", "--keep", "evidence").err.startswith("There is nothing")
    flip(object_path(home, hash_of(study.page)), -1)
    Path("paper.md").write_text(hash_of(study.page), encoding="utf-8")
    assert "altered" in cli("gc", "--older-than", "0", "--keep", "paper.md", "--yes").err
    assert object_path(home, study.page["body_hash"][0]).exists()


@pytest.mark.parametrize("flags", [["--keep", "mistyped.md"], ["--older-than", "3m"]])
def test_gc_deletes_nothing_after_a_mistake(study, cli, home, flags):
    before = contents(home)
    assert cli("gc", "--older-than", "0", "--yes", *flags).code == 2
    assert contents(home) == before


@pytest.mark.parametrize("rights", [False, True])
def test_gc_drops_braves_expired_replies_unless_the_plan_allows_keeping_them(
    web, cli, server, home, monkeypatch, rights
):
    monkeypatch.setenv("BRAVE_API_KEY", "a-key-for-brave")
    server.on("/brave/", replies.brave_results(replies.rows()))
    web.configure({"providers.brave.storage_rights": rights})
    web.search("heat pump", provider="brave")
    cli("gc", "--yes")
    assert len(files_in(home / "store" / "objects")) == 2
    move_clock(monkeypatch, 3601)
    cli("gc", "--yes")
    assert len(files_in(home / "store" / "objects")) == 2 * rights


def test_forget_leaves_no_trace_of_a_query_and_keeps_the_counts(study, web, cli, server, tmp_path):
    serve_search(server, replies.rows(topic="private musing"))
    web.archive("evidence")
    for options in ({}, {"refresh": True}, {"limit": 2}):
        web.search("private musing", **options)
    usage, before = web.usage(), contents(tmp_path)
    assert "private musing" in cli("forget", "private musing", "--archive", "evidence").out
    assert contents(tmp_path) == before
    assert cli("forget", "private", "musing", "--archive", "evidence", "--yes").code == 0
    assert "musing" not in str(contents(tmp_path))
    assert_frame_equal(web.usage(), usage)
    assert "" in set(web.log()["request"])
    assert cli("verify", "evidence").code == 0
    web.archive("evidence", offline=True)
    assert_frame_equal(web.search("heat pump"), study.hits)
    with fails("WEB_NOT_RECORDED"):
        web.search("private musing")


def test_forget_by_hash_keeps_a_body_that_another_request_shares(study, web, cli, server):
    with web.archive("evidence"):
        twin = web.fetch(server.on("/twin", article()))
    assert twin["body_hash"][0] == study.page["body_hash"][0]
    assert cli("forget", hash_of(study.page), "--archive", "evidence", "--yes").code == 0
    assert cli("verify", "evidence").code == 0
    assert web.open(hash_of(twin)).read() == article().encode()
    with fails("WEB_NOT_RECORDED"):
        web.load(hash_of(study.page))


def test_forget_changes_only_an_archive_that_is_named_and_is_a_folder(study, cli, tmp_path):
    cli("pack", "evidence")
    before = contents(tmp_path)
    assert cli("forget", study.url, "--archive", "evidence.zip", "--yes").code == 2
    assert cli("forget", "heat", "--yes").code == 1
    assert contents(tmp_path) == before
    archived = contents(study.folder)
    assert cli("forget", study.url, "--yes").code == 0
    assert contents(study.folder) == archived


def test_a_query_that_a_vendor_echoed_is_in_no_other_record(new_web, server, cli, tmp_path):
    server.on("/exa", Answer({"error": "Too many requests for: private matter"}, 429))
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
    web = new_web({"providers.exa.api_key": "exa-key-0123456789"})
    with fails("WEB_PROVIDER_RATE_LIMITED", "private matter"):
        web.search("private matter", provider="exa")
    with web.archive("evidence"):
        assert "a block or a rate limit" in web.search("heat pump")["notice"][0]

    assert cli("forget", "private matter", "--yes").code == 0

    assert [name for name, held in contents(tmp_path).items() if b"private matter" in held] == []
