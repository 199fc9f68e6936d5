"""A captured request is a recording like any other."""

import gzip
import shutil

import pytest
import requests

import webmagic
from tests.support.archives import contents, flip, object_in, rewrite_snapshot
from tests.support.standin import Answer, redirect

CSV = b"year,cost\n2025,9400\n"


def capturing(web, path="evidence", **options):
    return web.archive(path, capture=True, allow="127.0.0.1", **options)


def packed(body):
    return Answer(
        gzip.compress(body), headers={"Content-Type": "text/csv", "Content-Encoding": "gzip"}
    )


@pytest.fixture
def url(web, server):
    address = server.on("/costs.csv", packed(CSV)) + "?b=2&a=1"
    with capturing(web):
        requests.get(address)
    return address


@pytest.fixture
def digest(web, url):
    return web.log()["hash"].iloc[0]


def test_it_is_listed_counted_and_read_by_its_hash(web, new_web, digest, server):
    assert web.usage().loc["urllib3", ["captures", "fetches"]].tolist() == [1, 0]
    reader = new_web(home="reader")
    with reader.archive("evidence", offline=True):
        listing = repr(reader.archive())
        assert "1 capture, recorded" in listing
        assert f"GET {server.url}/costs.csv?a=1&b=2" in listing
        (row,) = reader.load(digest[:20]).to_dict("records")
        assert [row[name] for name in ("method", "status", "content_type")] == [
            "GET",
            "ok",
            "text/csv",
        ]
        with reader.open(digest) as file, reader.open(row["body_hash"]) as wire:
            assert file.read() == gzip.decompress(wire.read()) == CSV


def test_the_command_shows_it(cli, digest):
    shown = cli("show", digest)
    assert shown.code == 0
    assert "costs.csv" in shown.out


def test_a_damaged_body_fails_verify_and_is_never_handed_out(web, url, digest, server, tmp_path):
    assert set(web.verify("evidence")["status"]) == {"ok"}
    flip(object_in(tmp_path / "evidence", web.load(digest)["body_hash"][0]))
    assert "altered" in set(web.verify("evidence")["status"])
    with capturing(web), pytest.raises(webmagic.WebError, match="is altered"):
        requests.get(url)
    assert len(server.requests) == 1


def test_a_strangers_header_cannot_break_a_line(web, url, digest, tmp_path):
    rewrite_snapshot(tmp_path / "evidence", digest, headers={"etag": "1\r\nSet-Cookie: a=b"})
    with capturing(web), pytest.raises(webmagic.WebError, match="not a well-formed snapshot"):
        requests.get(url)


def test_it_replays_from_a_zip_and_a_signed_link_does_not_stop_pack(web, new_web, url, server):
    signed = server.on("/latest", redirect("/costs.csv?X-Amz-Signature=Zq8Lm2Xv9Rt4KaPw3Nc7"))
    with capturing(web):
        requests.get(signed)
    web.pack("evidence")
    with capturing(new_web(home="reader"), "evidence.zip", offline=True):
        assert requests.get(url).content == requests.get(signed).content == CSV


def test_hashes_only_withholds_it(web, url):
    web.pack("evidence", hashes_only=True)
    opened = capturing(web, "evidence.zip", offline=True)
    with opened, pytest.raises(webmagic.WebError, match="holds only the hash"):
        requests.get(url)


def test_a_key_in_an_unusual_parameter_is_masked_and_can_be_forgotten(web, server, tmp_path):
    url = server.on("/x", "1") + "?zugang=Zq8Lm2Xv9Rt4KaPw3Nc7"
    with capturing(web):
        requests.get(url)
        assert not any(b"Zq8Lm2" in one for one in contents(tmp_path / "evidence").values())
        web.pack("evidence")
        assert web.changes(web.log())["change"].tolist() == ["skipped"]
        web.forget(url, yes=True)
    assert set(contents(tmp_path / "evidence")) == {".gitattributes", "archive.json"}


def test_pack_finds_a_secret_within_a_compressed_body(web, server, monkeypatch):
    with capturing(web):
        requests.get(server.on("/x", packed(b"key,Zq8Lm2Xv9Rt4KaPw3Nc7\n" * 9)))
    monkeypatch.setenv("LAB_API_KEY", "Zq8Lm2Xv9Rt4KaPw3Nc7")
    with pytest.raises(webmagic.WebError, match="a secret of your vault or environment"):
        web.pack("evidence")


@pytest.mark.parametrize("by_hash", [False, True])
def test_forget_takes_it_out(web, url, digest, tmp_path, by_hash):
    with web.archive("evidence"):
        web.forget(digest if by_hash else url, yes=True)
    assert set(contents(tmp_path / "evidence")) == {".gitattributes", "archive.json"}
    assert not any(b"costs.csv" in content for content in contents(tmp_path / "home").values())


def test_a_merge_of_two_first_recordings_is_a_conflict(web, url, digest, server):
    server.on("/costs.csv", packed(CSV + b"2026,8800\n"))
    with capturing(web, "theirs"):
        requests.get(url)
    shutil.copytree("theirs", "evidence", dirs_exist_ok=True)
    with capturing(web), pytest.raises(webmagic.WebError, match="pins that differ"):
        requests.get(url)
    with capturing(web):
        web.pin(digest)
        assert requests.get(url).content == CSV


def test_changes_asks_again_where_it_can(web, url, digest, server):
    assert web.changes(web.load(digest))["change"].tolist() == ["same"]
    with capturing(web):
        requests.post(url)
    server.on("/costs.csv", packed(CSV + b"2026,8800\n"))
    found = web.changes(web.log().query("kind == 'capture'"))
    assert found["change"].tolist() == ["changed", "skipped"]
    assert "Only its own library" in found["diff"][1]
    assert [request.method for request in server.requests].count("POST") == 1


def test_the_store_that_it_makes_is_its_owners_alone(url, home):
    assert (home / "store").stat().st_mode & 0o077 == 0


def test_an_archive_that_cannot_be_written_is_an_error_and_not_a_silent_gap(web, server, tmp_path):
    with capturing(web), pytest.raises(webmagic.WebError, match="Cannot write"):
        (tmp_path / "evidence" / "objects").write_text("in the way", encoding="utf-8")
        requests.get(server.on("/x", "1"))
