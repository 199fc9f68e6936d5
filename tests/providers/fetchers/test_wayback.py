import hashlib

import pytest

from tests.providers.helpers import fails, recorded, values
from tests.support.replies import wayback_capture
from tests.support.standin import Answer, redirect

PAGE = "<title>Gone</title><p>This page was taken down, and only the archive has its words.</p>"


def test_the_nearest_capture_is_read_and_its_real_time_shown(read, server):
    nearest = server.on("/wayback/web/20190504", wayback_capture(PAGE, "2019-05-04T10:20:30"))

    row = read("wayback", redirect(f"{nearest}102030id_/https://example.org/y"), at="2020-01-31")

    assert server.requests[0].target == "/wayback/web/20200131120000id_/https://example.org/x"
    assert values(row[["status", "title", "final_url"]]) == ["ok", "Gone", "https://example.org/y"]
    assert "2019-05-04 10:20" in row.notice
    assert row.body_hash == f"sha256:{hashlib.sha256(PAGE.encode()).hexdigest()}"


def test_a_recorded_capture(read):
    headers = {"memento_datetime": "Tue, 31 Dec 1996 23:58:47 GMT", "content_type": "text/html"}
    row = read("wayback", recorded("wayback/snapshot-raw.200.txt", **headers))
    assert "substitute for the usual NASA Home Page" in row.text
    assert "1996-12-31" in row.notice


def test_an_archived_429_is_the_pages_and_does_not_rest_the_archive(read):
    headers = {"memento_datetime": "Thu, 29 Jan 2015 03:49:04 GMT", "content_type": "text/html"}
    row = read("wayback", recorded("wayback/snapshot-of-a-429.429.txt", **headers))

    assert values(row[["http_status", "text"]]) == [429, None]
    assert read("wayback", wayback_capture(PAGE), "https://example.org/y").status == "ok"


def test_an_archived_404_suggests_an_earlier_date(read):
    row = read("wayback", wayback_capture(PAGE, status=404))
    assert values(row[["status", "http_status"]]) == ["http_error", 404]
    assert "--at" in row.notice


@pytest.mark.parametrize(
    ("status", "code", "said"),
    [
        (404, "EMPTY", "no capture"),
        (403, "BAD_REQUEST", "does not give out"),
        (429, "RATE_LIMITED", "429"),
        (503, "UPSTREAM", "503"),
        (200, "UPSTREAM", "no capture"),
    ],
)
def test_the_archives_own_status_is_never_the_pages(read, status, code, said):
    with fails(code, said):
        read("wayback", Answer(PAGE, status))


@pytest.mark.parametrize("path", ["/live", "/wayback/web/20190504102030/https://example.org/x"])
def test_a_redirect_to_anything_but_original_bytes_is_not_followed(read, server, path):
    with fails("UPSTREAM"):
        read("wayback", redirect(server.url + path))
    assert len(server.requests) == 1
