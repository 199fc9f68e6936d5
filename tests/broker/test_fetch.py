"""Direct fetch: rows, bytes, redirects, the cache and batches."""

import asyncio
import contextlib
import gzip
import hashlib
import sys
import threading
import time
import traceback
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.faults.servers import zstd
from tests.support.checks import PROSE, article, fails, files_in, wait_until
from tests.support.standin import Answer, Raw, StandIn, redirect

CSV = b"year,pumps\r\n2023,60\r\n2024,98\r\n"


def test_a_page_is_a_row_whose_hashes_resolve(web, server):
    frame = web.fetch(url := server.on("/page", article()))

    (row,) = frame.itertuples()
    assert (row.url, row.final_url, row.status, row.http_status) == (url, url, "ok", 200)
    assert (row.title, row.content_type, row.provider) == ("Heat pumps", "text/html", "direct")
    assert PROSE in row.text
    assert abs(pd.Timestamp.now("UTC") - row.retrieved_at) < pd.Timedelta(minutes=5)
    assert row.body_hash == "sha256:" + hashlib.sha256(article().encode()).hexdigest()
    assert_frame_equal(web.load(row.hash), frame)
    for name in (url, row.hash, row.body_hash, row.body_hash[7:19]):
        with web.open(name) as body:
            assert body.read() == article().encode()
    assert len(server.requests) == 1


def test_plain_text_is_passed_through_and_a_data_file_is_kept_whole(web, server):
    notes = server.on("/notes", Answer(b"a *b*\n  <c>", headers={"Content-Type": "text/plain"}))
    data = server.on("/data.csv", Answer(CSV, headers={"Content-Type": "text/csv"}))

    frame = web.fetch([notes, data])

    assert frame["status"].tolist() == ["ok", "ok"]
    assert frame["text"][0] == "a *b*\n  <c>"
    assert pd.isna(frame["text"][1])
    with web.open(data) as file:
        assert pd.read_csv(file)["pumps"].tolist() == [60, 98]


@pytest.mark.parametrize(
    ("coding", "sent"),
    [
        ("gzip", gzip.compress(CSV)),
        ("gzip", gzip.compress(CSV[:9]) + gzip.compress(CSV[9:])),
        ("gzip", gzip.compress(CSV) + b"\0\0"),
        ("gzip, gzip", gzip.compress(gzip.compress(CSV))),
        ("deflate", zlib.compress(CSV)),
        ("deflate", zlib.compress(CSV, wbits=-15)),
        ("br", brotli.compress(CSV)),
        ("zstd", zstd.compress(CSV)),
        ("zstd", zstd.compress(CSV[:9]) + zstd.compress(CSV[9:])),
        ("gzip, br", brotli.compress(gzip.compress(CSV))),
        ("gzip", CSV),
        ("identity", CSV),
    ],
    ids=[
        *("gzip", "two members", "padded", "twice", "deflate", "raw deflate", "Brotli", "zstd"),
        *("two frames", "two kinds", "mislabelled", "identity"),
    ],
)
def test_the_body_is_the_bytes_after_content_decoding(web, server, coding, sent):
    with web.open(server.on("/data", Answer(sent, headers={"Content-Encoding": coding}))) as file:
        assert file.read() == CSV


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (410, 1), (403, 2), (500, 2)])
def test_an_http_error_is_a_row_and_only_gone_is_cached(web, server, status, requests):
    url = server.on("/page", Answer(article("Sorry"), status))
    (row,) = web.fetch(url).itertuples()
    assert (row.status, row.http_status, row.error) == ("http_error", status, f"HTTP {status}")
    assert pd.isna(row.text)
    with fails(
        "WEB_PROVIDER_UPSTREAM" if status == 500 else "WEB_PROVIDER_BAD_REQUEST", str(status)
    ):
        web.open(url)
    assert len(server.requests) == requests


def test_a_collection_gives_one_row_for_each_input_in_order(web, server):
    slow = server.on("/slow", Answer(article("Slow"), delay=0.2))
    quick = server.on("/quick", article("Quick"))
    inputs = [slow, "ftp://example.org/x", quick, slow, f"{server.url}/none"]

    frame = web.fetch(inputs)

    assert frame["url"].tolist() == inputs
    assert frame["status"].tolist() == ["ok", "failed", "ok", "ok", "http_error"]
    assert frame["error"][1].startswith("WEB_INVALID_URL")
    assert pd.isna(frame["body_hash"][1])
    assert web.load(frame["hash"][1])["status"].tolist() == ["failed"]
    assert len(server.received("/slow")) == 1


def test_a_large_batch_keeps_each_text_with_its_row(web, server):
    def answer(request):
        return Answer(f"“é” {request.path}".encode(), headers={"Content-Type": "text/plain"})

    server.on("/", answer)
    frame = web.fetch([f"{server.url}/{number}" for number in range(230)])
    assert frame["text"].tolist() == [f"“é” /{number}" for number in range(230)]
    assert frame["text"].dtype == web.load(frame["hash"][0])["text"].dtype


def test_a_collection_raises_only_if_every_row_failed(web):
    with fails("WEB_INVALID_URL", "2 of 2"):
        web.fetch(["not a url", "nor this"])
    assert web.fetch([]).columns[0] == "url"


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/passwd", "javascript:alert(1)", "two words", "https://", "http://[::1"),
        *("https://a b.example/", "https://example.org:99999/", "https://example.org:0/"),
        *("https://example..org/", "https://example.org/a\tb", "https://example.org/\ud800"),
        "https://example.org/a https://example.org/b",
        "https://example.org/" + "x" * 40_000,
    ],
    ids=lambda url: ascii(url[:40]),
)
def test_a_malformed_url_is_refused(web, url):
    with fails("WEB_INVALID_URL"):
        web.fetch(url)


def test_redirects_are_followed(web, server):
    server.on("/b/", Answer("", 301, {"Location": "../çé?x=1"}))
    server.on("/%C3%A7", article())
    frame = web.fetch(server.on("/a", redirect("/b/c")))
    assert frame["final_url"][0] == f"{server.url}/%C3%A7%C3%A9?x=1"
    assert frame["status"][0] == "ok"
    assert all(r.headers["user-agent"].startswith("webmagic/") for r in server.requests)


def with_headers(status, headers, body=b""):
    head = b"HTTP/1.1 %d Said\r\n%s\r\nContent-Length: %d" % (status, headers, len(body))
    return Raw(lambda connection: connection.sendall(head + b"\r\n\r\n" + body))


@pytest.mark.parametrize(
    ("headers", "target"),
    [
        (b"Location: /new\r\nLocation: /new", "/new"),
        (b"Location: /new/caf\xe9", "/new/caf%E9"),
        (b"Server: caf\xe9\r\nLocation: /new/caf\xc3\xa9", "/new/caf%C3%A9"),
    ],
)
def test_a_redirect_leads_where_a_browser_would_go(web, server, headers, target):
    server.on("/new", article())
    frame = web.fetch(server.on("/old", with_headers(302, headers)))
    assert frame["final_url"][0] == server.url + target
    assert server.requests[-1].target == target


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("next?x=1", "/web/2020/https://example.org/a/next?x=1"),
        ("../b//c", "/web/2020/https://example.org/b//c"),
        ("./", "/web/2020/https://example.org/a/"),
    ],
)
def test_a_relative_address_keeps_its_double_slashes(web, server, location, target):
    server.on("/web", article())
    start = server.on("/web/2020/https://example.org/a/old", redirect(location))
    assert web.fetch(start)["final_url"][0] == server.url + target
    assert server.requests[-1].target == target
    linking = f"<p>See <a href='{location}'>this</a>."
    assert f"({server.url}{target})" in web.read_page(linking, start).text


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_content_type_is_one_type_with_its_charset(web, server, order):
    lines = [b"Content-Type: text/plain", b"Content-Type: text/plain; charset=koi8-r"][::order]
    answer = with_headers(200, b"\r\n".join(lines), "насос".encode("koi8-r"))
    (row,) = web.fetch(server.on("/note", answer)).itertuples()
    assert (row.content_type, row.text) == ("text/plain", "насос")


def test_only_a_refresh_asks_the_caches_on_the_way_for_a_new_copy(web, server):
    server.on("/page", article())
    url = server.on("/go", redirect("/page"))
    web.fetch(url)
    web.fetch(url, refresh=True)
    told = [request.headers.get("cache-control") for request in server.requests]
    assert told == [None, None, "no-cache", "no-cache"]


@pytest.mark.parametrize("name", ["X-Amz-Signature", "access_token", "api_key", "sig", "apikey"])
@pytest.mark.parametrize("typed", [True, False], ids=["typed", "by redirect"])
def test_a_signed_urls_secret_is_sent_and_never_kept(web, server, tmp_path, name, typed):
    secret = "s3cr3t%2Bvalue0123456789"
    server.on("/file", lambda request: article(text=f"{PROSE} You asked {request.target}"))
    signed = f"{server.url}/file?id=7&{name}={secret}"
    web.archive("evidence")

    frame = web.fetch(signed if typed else server.on("/go", redirect(signed)))

    assert secret in server.received("/file")[0].target
    assert frame["final_url"][0].endswith(f"?id=7&{name}=REDACTED")
    assert "masked" in frame["notice"][0]
    assert "value0123456789" not in frame.to_csv()
    assert not [path for path in files_in(tmp_path) if b"value0123456789" in path.read_bytes()]


def test_urls_that_differ_only_in_their_secret_are_different_requests(web, server):
    url = server.on("/list", article())
    frame = web.fetch([f"{url}?token=a1b2c3d4e5", f"{url}?token=f6e5d4c3b2"])
    assert frame["url"].nunique() == 1
    assert frame["hash"].nunique() == len(server.requests) == 2
    with fails("WEB_INVALID_URL", "masked"):
        web.fetch(frame["url"][0])


@pytest.mark.parametrize(
    "name", ["appid", "securityToken", "$$app_token", "serviceKey", "insttoken", "wskey"]
)
def test_data_services_own_names_for_a_key_are_masked(web, server, name):
    url = server.on("/data", CSV)
    assert web.fetch(f"{url}?{name}={'0f' * 16}")["url"][0] == f"{url}?{name}=REDACTED"


@pytest.mark.parametrize("rest", ["/@me/a:b@c", "?to=a:b@c.org", "/app?appid=440"])
def test_what_only_looks_like_a_secret_is_kept(web, server, rest):
    server.on("", CSV)
    assert web.fetch(server.url + rest)["url"][0] == server.url + rest


@pytest.mark.parametrize("scheme", ["https://", ""])
@pytest.mark.parametrize("start", ["", "a#", "a/", "a?", "a@b/"])
def test_a_password_in_a_url_is_refused_and_not_repeated(web, tmp_path, scheme, start):
    with fails("WEB_INVALID_URL") as caught:
        web.fetch(f"{scheme}me:{start}hunter2@example.org/")
    assert "hunter2" not in str(caught.value)
    assert not [path for path in files_in(tmp_path) if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(("hosts", "pages", "most"), [(1, 14, 6), (8, 6, 32)])
def test_a_batch_has_six_requests_on_one_host_and_32_in_all(web, hosts, pages, most):
    flying, peaks = [], []
    lock, full = threading.Lock(), threading.Event()

    def answer(request):
        with lock:
            flying.append(request.path)
            peaks.append(len(flying))
            if len(flying) >= most:
                full.set()
        full.wait(60)
        time.sleep(0.15)  # for one request too many to show itself
        with lock:
            flying.remove(request.path)
        return b"data"

    with contextlib.ExitStack() as stack:
        sites = [stack.enter_context(StandIn(f"127.0.0.{n + 1}")) for n in range(hosts)]
        web.fetch([site.on(f"/{page}", answer) for site in sites for page in range(pages)])
    assert max(peaks) == most


def test_a_host_that_asks_for_a_long_wait_is_left_alone(web, server):
    server.on("/busy", Answer("", 429, {"Retry-After": "3600"}))
    frame = web.fetch([f"{server.url}/busy/{number}" for number in range(30)])
    assert len(server.requests) <= 6
    assert frame["error"].str.contains("cooling down").sum() == 30 - len(server.requests)


def test_a_hosts_429_slows_the_rest_of_the_batch(web, server):
    all_arrived = threading.Barrier(6)

    def busy(request):
        all_arrived.wait(60)
        return Answer("", 429, {"Retry-After": "1"})

    # Whichever reply makes room for the seventh request, it is a 429.
    server.on("/", *[busy] * 6, b"data")
    frame = web.fetch([f"{server.url}/{number}" for number in range(7)])
    assert (frame["status"] == "ok").all()
    assert server.requests[6].at - server.requests[5].at >= 1


def once_shared(answer, followers):
    """Hold a reply back until that many other calls wait for it, or one sends its own request."""
    requests = []

    def is_following(frame):
        names = [caller.f_code.co_qualname for caller, _ in traceback.walk_stack(frame)]
        return names[0] == "Condition.wait" and any("SingleFlight." in name for name in names)

    def waiting():
        return sum(map(is_following, sys._current_frames().values()))

    def reply(request):
        requests.append(request)
        wait_until(lambda: len(requests) > 1 or waiting() >= followers)
        return answer

    return reply


def test_identical_requests_in_flight_share_one_call(web, server, home):
    with (home / "config.toml").open("a", encoding="utf-8") as settings:
        settings.write("\n#" * 100_000)  # so that the threads are all reading it at once
    not_cached = Answer("", 500)
    url = server.on("/page", once_shared(not_cached, followers=3))
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(web.fetch, [url] * 4))
    assert len(server.requests) == 1
    assert len({frame["hash"][0] for frame in frames}) == 1
    assert web.usage().loc["direct", "fetches"] == 4


def test_a_shared_failure_is_no_cache_hit_and_keeps_its_cause(web, server):
    corrupt = Answer(gzip.compress(CSV)[:-9], headers={"Content-Encoding": "gzip"})
    url = server.on("/page", once_shared(corrupt, followers=2))
    with ThreadPoolExecutor(3) as pool:
        errors = [call.exception() for call in [pool.submit(web.fetch, url) for _ in range(3)]]
    assert len(server.requests) == 1
    assert [error.attempts[0].outcome for error in errors] == ["WEB_PROVIDER_UPSTREAM"] * 3
    assert web.usage().loc["direct", ["cache_hits", "failures"]].tolist() == [0, 3]


def test_it_works_inside_a_running_event_loop(web, server):
    async def main():
        return web.fetch(server.on("/page", article()))

    assert asyncio.run(main())["status"].tolist() == ["ok"]


def test_hashes_that_do_not_resolve_say_why(web, server):
    row = web.fetch(server.on("/page", article())).iloc[0]
    with fails("WEB_NOT_RECORDED"):
        web.load("sha256:" + "0" * 64)
    with fails("INVALID_INPUT", "not a hash"):
        web.load("sha256:../../config.toml")
    with fails("INVALID_INPUT", "webmagic.open"):
        web.load(row["body_hash"])
