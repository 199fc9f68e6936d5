"""Parameters, headers and bodies, and what is kept of the reply."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.archives import CSV, hash_of
from tests.support.checks import article, fails
from tests.support.standin import Answer


def test_params_are_added_as_people_pass_them(web, server):
    url = server.on("/data", {"ok": 1})
    params = {"q": "a b&c", "id": [1, np.int64(2)], "all": True, "day": date(2020, 1, 2), "x": None}
    frame = web.fetch(f"{url}?v=2#top", params=params)
    assert server.requests[0].target == "/data?v=2&q=a%20b%26c&id=1&id=2&all=true&day=2020-01-02"
    assert frame["url"][0] == server.url + server.requests[0].target + "#top"


@pytest.mark.parametrize(
    ("options", "content_type", "body"),
    [
        ({"json": {"q": "é", "n": np.int64(1)}}, "application/json", b'{"q":"\\u00e9","n":1}'),
        ({"json": {}}, "application/json", b"{}"),
        ({"data": {"q": "a b", "x": None}}, "application/x-www-form-urlencoded", b"q=a+b"),
        ({"data": "q=1&r=2"}, "application/x-www-form-urlencoded", b"q=1&r=2"),
        ({"data": b"\x00\x01"}, "application/octet-stream", b"\x00\x01"),
        ({"data": "ASK {}", "headers": {"Content-Type": "a/sparql"}}, "a/sparql", b"ASK {}"),
    ],
)
def test_a_body_makes_a_post(web, server, options, content_type, body):
    assert web.open(server.on("/api", CSV), **options).read() == CSV
    (sent,) = server.requests
    assert (sent.method, sent.headers["content-type"], sent.body) == ("POST", content_type, body)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"json": {}, "data": "a"}, "both"),
        ({"json": "{'a': 'hidden'}"}, "not JSON"),
        ({"json": {"a": float("nan")}}, "not JSON"),
        ({"json": {"a": object()}}, "not JSON"),
        ({"params": {"a": float("nan")}}, "missing value"),
        ({"params": {"a": {"b": "hidden"}}}, "cannot hold a dict"),
        ({"params": 3}, "cannot be"),
        ({"headers": "Bearer hidden"}, "not a name with a value"),
        ({"headers": {"X-Key": "hidden\r\nHost: a"}}, "line break"),
        ({"headers": {"Bearer hidden": "a"}}, "name"),
        ({"headers": {"Host": "a"}}, "cannot set host"),
        ({"headers": {"User-Agent": "Mozilla/5.0"}}, "fetch.contact"),
        ({"headers": {"Accept": "a/b"}, "provider": "jina"}, "Only direct"),
        ({"data": b"x" * 20_000_001}, "over 20,000,000 bytes"),
    ],
)
def test_bad_arguments_are_refused_without_repeating_them(web, server, options, words):
    with fails("INVALID_INPUT", words) as caught:
        web.fetch(server.on("/api", CSV), **options)
    assert "hidden" not in str(caught.value)
    assert not server.requests


def test_open_refuses_options_that_it_would_ignore(web, server):
    url = server.on("/api", CSV)
    with fails("INVALID_INPUT", "no option provider"):
        web.open(url, provider="wayback")
    with fails("INVALID_INPUT", "takes no params"):
        web.open(hash_of(web.fetch(url)), params={"a": 1})


def test_these_options_force_direct(new_web, server):
    web = new_web({"fetch.provider": "jina"})
    frame = web.fetch(server.on("/api", CSV), headers={"Accept": "text/csv"})
    assert frame["provider"][0] == "direct"
    assert [one.headers["accept"] for one in server.requests] == ["text/csv"]


def test_method_body_and_headers_each_make_another_request(web, new_web, server):
    def echo(request):
        return [request.method, request.headers.get("x-units"), request.body.decode()]

    url = server.on("/api", echo)
    calls = [{"json": {"a": 1, "b": 2}}, {}, {"json": {"a": 2}}, {"data": {"a": 2}}]
    calls += [{"headers": {"X-Units": "si"}}, {"headers": {"X-Units": "us"}}]
    with web.archive("evidence"):
        live = [web.open(url, **call).read() for call in calls]
    assert len(set(live)) == len(calls)

    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert [reader.open(url, **call).read() for call in calls] == live
    reader.archive("evidence", offline=True)  # or it would be that POST's second turn
    assert reader.open(url, json={"b": 2, "a": 1}).read() == live[0]
    assert reader.open(url, headers={"x-units": "si", "X-Other": None}).read() == live[4]


def test_a_post_never_answers_a_get(web, server):
    url = server.on("/api", lambda request: {"method": request.method})
    with web.archive("evidence"):
        web.fetch(url, json={"a": 1})
    with web.archive("evidence", offline=True):
        for get in (web.open, web.fetch):
            with fails("WEB_NOT_RECORDED"):
                get(url)
    assert json.load(web.open(url)) == {"method": "GET"}


def test_a_link_loses_a_key_that_the_environment_has(web, server, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", key := "c4n4ry7f3a9b2c51d8e6")
    url = server.on("/api", Answer([1], headers={"Link": f"</api?page=2&k={key}>; rel=next"}))
    (row,) = web.fetch(url, params={"k": key}).to_dict("records")
    assert json.loads(row["headers"])["link"] == "</api?page=2>; rel=next"


def test_a_post_is_recorded_and_never_cached(web, server):
    url = server.on("/api", {"n": 1})
    web.fetch(url, json=[1])
    web.fetch(url, json=[1])
    assert len(server.requests) == 2
    for _ in range(2):
        web.archive("evidence")
        assert web.open(url, json=[1]).read() == b'{"n": 1}'
    assert len(server.requests) == 3


def test_changes_repeats_accept_but_no_post_or_other_header(web, server):
    url = server.on("/api", CSV)
    calls = [{"headers": {"Accept": "text/csv"}}, {"json": [1]}, {"headers": {"X-Units": "si"}}]
    found = web.changes(pd.concat([web.fetch(url, **call) for call in calls]))
    assert found["change"].tolist() == ["same", "skipped", "skipped"]
    assert "not stored" in found["diff"][1]
    assert [one.headers["accept"] for one in server.requests[3:]] == ["text/csv"]


def test_a_range_may_be_answered_in_part(web, server):
    url = server.on("/rows", Answer([1, 2], 206))
    assert web.open(url, headers={"Range": "0-1"}).read() == b"[1, 2]"


def test_reply_headers_are_kept_unless_they_identify_the_caller(web, server):
    sent = {
        "X-Total-Pages": "3",
        "ETag": '"7"',
        "Set-Cookie": "s=1",
        "CF-Ray": "x",
        "Location": "/a?api_key=abc",
    }
    page = '<html lang="de"><meta name="citation_doi" content="10.5555/x1">' + article()
    frame = web.fetch(server.on("/page", Answer(page, headers=sent)))
    assert list(frame.columns[-4:]) == ["headers", "language", "doi", "captured_at"]
    assert json.loads(frame["headers"][0]) == {
        "content-length": str(len(page)),
        "content-type": "text/html; charset=utf-8",
        "etag": '"7"',
        "location": "/a?api_key=REDACTED",
        "x-total-pages": "3",
    }
    assert (frame["language"][0], frame["doi"][0]) == ("de", "10.5555/x1")


def test_link_paging_replays_without_the_key(web, new_web, server):
    cursors = ["", "Zm9vYmFyMTIzNDU2Nzg5", "YmF6cXV4OTg3NjU0MzIx"]

    def page(request):
        assert request.params["api_key"] == "k3y0123456789abcdef"
        at = cursors.index(request.params.get("token", ""))
        links = [f"?size=2&api_key=k3y0123456789abcdef&token={one}" for one in cursors[at + 1 :]]
        link = f'<{server.url}/rows{links[0]}>; rel="next"' if links else None
        return Answer([at], headers={"Link": link})

    def read_all(web, key):
        url, rows = server.on("/rows", page), []
        while url:
            row = web.fetch(url, params={"size": 2, "api_key": key}).iloc[0]
            rows += json.load(web.open(row["hash"]))
            link = re.search(r'<([^>]+)>; rel="next"', json.loads(row["headers"]).get("link", ""))
            url = link and link[1]
        return rows

    web.archive("evidence")
    assert read_all(web, "k3y0123456789abcdef") == [0, 1, 2]
    assert server.requests[1].target.count("size=") == 1
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert read_all(reader, None) == [0, 1, 2]


def test_an_address_keeps_its_own_parameter_and_says_so(web, server):
    with pytest.warns(UserWarning, match="its own page"):
        web.fetch(server.on("/rows", CSV) + "?page=2", params={"page": 1})
    assert server.requests[0].target == "/rows?page=2"


@pytest.mark.parametrize(
    "body",
    [
        {"error": "series_id is unknown"},
        article("Bad request", "The series_id is unknown. " * 50),
        b"<?xml version='1.0'?><error>series_id is unknown</error>",
    ],
    ids=["json", "html", "xml"],
)
def test_an_error_row_shows_the_start_of_the_sites_explanation(web, server, body):
    url = server.on("/api", Answer(body, 400))
    row = web.fetch(url).iloc[0]
    assert row["error"] == "HTTP 400"
    assert "series_id is unknown" in row["notice"]
    assert len(row["notice"]) < 250
    with fails("WEB_PROVIDER_BAD_REQUEST", "series_id is unknown"):
        web.open(url)


def test_the_magic_takes_text_or_a_variable(shell, server):
    url = server.on("/api", CSV)
    shell.run("auth = {'Authorization': 'Bearer abc'}; body = {'n': 1}")
    shell.run(f"%web_fetch --param a=1,2 --header auth --header 'X-Units: si' --json body {url}")
    shell.run(f"""%web_fetch {url} --json '{{"n": 2}}'""")
    first, second = server.requests
    assert (first.target, first.json, second.json) == ("/api?a=1,2", {"n": 1}, {"n": 2})
    assert (first.headers["authorization"], first.headers["x-units"]) == ("Bearer abc", "si")


def test_the_command_takes_the_same_flags(cli, server):
    url = server.on("/api", CSV)
    done = cli("fetch", url, "--param", "a=1", "--header", "X-Units: si", "--data", "q=x")
    (sent,) = server.requests
    assert (done.code, sent.target, sent.form) == (0, "/api?a=1", {"q": "x"})
    assert sent.headers["x-units"] == "si"


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        file.writestr("costs.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        *(("a.csv.gz", gzip.compress), ("a.csv.bz2", bz2.compress), ("a.csv.xz", lzma.compress)),
        *(("a.zip", zipped), ("download", gzip.compress), ("decoded.csv.gz", bytes)),
    ],
)
def test_pandas_reads_a_compressed_file_whose_bytes_stay_original(web, server, name, compress):
    url = server.on(f"/{name}", body := compress(CSV))
    with web.archive("evidence"):
        assert pd.read_csv(web.open(url))["cost"].tolist() == [9400, 8800]
    web.pack("evidence")
    web.archive("evidence.zip")
    with web.open(url) as file:
        assert file.read() == body
        assert file.hash.startswith("sha256:")
    assert pd.read_csv(web.open(url))["cost"].tolist() == [9400, 8800]


def test_a_compressed_file_still_suits_the_standard_library(web, server):
    with web.open(server.on("/a.csv.gz", gzip.compress(CSV))) as file, gzip.open(file) as inner:
        assert inner.read() == CSV
        copy = os.fspath(file)
    assert not os.path.exists(copy)
    with zipfile.ZipFile(web.open(server.on("/a.zip", zipped(CSV)))) as packed:
        assert packed.read("costs.csv") == CSV


@pytest.mark.parametrize("name", ["local.csv", "./local.csv"])
def test_a_local_file_is_not_taken_for_a_site(web, tmp_path, name):
    (tmp_path / "local.csv").write_bytes(CSV)
    for read in (web.fetch, web.open):
        with fails("WEB_INVALID_URL", "file on this machine"):
            read(name)
