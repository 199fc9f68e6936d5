"""Direct fetches from ordinary sites: cookies, forwarding pages, compression and busy spells."""

import contextlib
import random
import threading
import time
from collections import Counter

import brotli
import pytest

from tests.faults.servers import OK, resets, sends, zstd
from tests.support.checks import PROSE, article, fails, files_in
from tests.support.programs.nginx import nginx
from tests.support.standin import Answer, Raw, StandIn, redirect
from webmagic import WebError
from webmagic.broker.sending.rate_limit import RateLimiter

COOKIE = "canary0123456789"


def setting(location, *cookies):
    lines = [b"HTTP/1.1 302 Found", b"Location: " + location.encode(), b"Connection: close"]
    return sends(b"\r\n".join([*lines, *(b"Set-Cookie: " + one for one in cookies), b"", b""]))


def stub(content, more=""):
    return f'<title>Wait</title><meta http-equiv="Refresh" content="{content}">{more}'


@pytest.fixture
def real_site(new_web, tmp_path, monkeypatch):
    """Start an nginx whose every address is an article. Returns a Web and the site's address."""
    (root := tmp_path / "site").mkdir()
    (root / "page.html").write_text(article(), encoding="utf-8")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    web = new_web({"fetch.allow_networks": ["127.0.0.0/8", "::1/128"]})
    with contextlib.ExitStack() as stack:
        yield lambda **config: (web, stack.enter_context(nginx(root, tmp_path, **config)))


def served(tmp_path):
    return (tmp_path / "access.log").read_text(encoding="utf-8").splitlines()


def test_nginx_gets_back_the_cookie_that_it_set_and_nobody_keeps_it(real_site, tmp_path):
    web, site = real_site(
        server=f"""location / {{ if ($cookie_seen != {COOKIE}) {{
            add_header Set-Cookie "seen={COOKIE}; Path=/; Secure; HttpOnly";
            return 302 $uri; }} }}"""
    )
    web.archive("evidence")

    for refresh in (False, True):
        assert PROSE in web.fetch(f"{site}/page.html", refresh=refresh)["text"][0]

    assert len(served(tmp_path)) == 4  # the second fetch began with no cookie
    ours = [*files_in(tmp_path / "home"), *files_in(tmp_path / "evidence")]
    assert not [path for path in ours if COOKIE.encode() in path.read_bytes()]


def test_nginx_sends_brotli(real_site, tmp_path):
    web, site = real_site(http="brotli on;", server="gzip off;", brotli=True)
    with web.open(f"{site}/page.html") as body:
        assert body.read() == article().encode()
    web.fetch(f"{site}/page.html?after")  # by now the first is surely logged
    assert served(tmp_path)[0] == "/page.html br"


def test_nginxs_rate_limit_costs_no_row(real_site, tmp_path):
    web, site = real_site(
        http="limit_req_zone $server_port zone=all:1m rate=4r/s;",
        server="limit_req zone=all burst=3 nodelay; limit_req_status 429;",
    )
    frame = web.fetch([f"{site}/page.html?{number}" for number in range(8)])
    assert frame["status"].eq("ok").all()
    assert len(served(tmp_path)) <= 3 * 8


def test_a_cookie_goes_only_where_it_is_meant_for(web, server):
    with StandIn("127.0.0.2") as other:
        other.on("/away", redirect(f"{server.url}/paper/back"))
        server.on("/paper/next", redirect(f"{other.url}/away"))
        server.on("/paper/back", article())
        cookies = [
            b"a=caf\xe9; Path=/; Expires=Wed, 01 Jan 2098 00:00:00 GMT",
            b"b=2; Path=/elsewhere",
            b"c=3; Path=/; Secure",
            b"d=4; Path=/; Max-Age=0",
            b"e=5; Path=/; Domain=127.0.0.2",
        ]
        assert web.fetch(server.on("/start", setting("/paper/next", *cookies)))["status"][0] == "ok"

    assert [one.headers.get("cookie") for one in server.requests] == [None, "a=café", "a=café"]
    assert "cookie" not in other.requests[0].headers


def test_a_sites_cookie_joins_the_users_own(web, server):
    server.on("/next", article())
    web.fetch(server.on("/start", setting("/next", b"b=2")), headers={"Cookie": "a=1"})
    assert server.requests[-1].headers["cookie"] == "a=1; b=2"


@pytest.mark.parametrize(
    "answer",
    [
        stub("0; url=/paper?a=1&amp;b=2"),
        stub("2;URL='/paper?a=1&amp;b=2'"),
        stub("5, paper?a=1&amp;b=2", "<h1>Redirecting</h1>"),
        stub("0.5; url=?a=1&amp;b=2", "<base href=/paper>"),
        Answer("<p>Wait", headers={"Refresh": "0; url=/paper?a=1&b=2"}),
    ],
    ids=["plain", "quoted", "no url=", "under a base", "in a header"],
)
def test_a_meta_refresh_is_a_redirect(web, server, answer):
    server.on("/paper", article())
    (row,) = web.fetch(server.on("/doi", answer)).itertuples()
    assert (row.status, row.final_url) == ("ok", f"{server.url}/paper?a=1&b=2")
    assert PROSE in row.text


@pytest.mark.parametrize(
    "html",
    [
        stub("6; url=/other", "<p>Closed today."),
        stub("3", "<p>Closed today."),
        stub("3; url=/page#top", "<p>Closed today."),
        stub("0; url=app://open", "<p>Closed today."),
        stub("0; url=/other", f"<p>Closed today.<p>{'The divers counted every fish. ' * 20}"),
        '<noscript><meta http-equiv=refresh content="0;url=/other"></noscript><p>Closed today.',
        '<p>Closed today.</p><noscript><meta http-equiv=refresh content="0;url=/other"></noscript>',
        '<!-- <meta http-equiv=refresh content="0;url=/other"> --><p>Closed today.',
    ],
    ids=["slow", "reloads", "to itself", "app", "long", "noscript", "in the body", "comment"],
)
def test_any_other_refresh_leaves_the_page_as_it_is(web, server, html):
    assert "Closed today." in web.fetch(server.on("/page", html))["text"][0]
    assert len(server.requests) == 1


def test_a_meta_refresh_passes_the_guard_and_cannot_loop(new_web, server):
    web = new_web({"fetch.allow_networks": ["127.0.0.1/32"]})
    with StandIn("127.0.0.2") as private, fails("WEB_BLOCKED_URL"):
        web.fetch(server.on("/out", stub(f"0;url={private.url}/")))
    assert not private.requests
    server.on("/b", stub("0;url=/a"))
    with fails("WEB_PROVIDER_UPSTREAM", "loop"):
        web.fetch(server.on("/a", stub("0;url=/b")))


@pytest.mark.parametrize("kind", ["text/html", "text/csv"])
@pytest.mark.parametrize("coding", ["br", "zstd"])
def test_a_body_of_many_steps_is_decoded_whole(web, server, coding, kind):
    body = random.Random(1).randbytes(300_000) + bytes(3_000_000) + b"end"
    sent = brotli.compress(body, quality=1) if coding == "br" else zstd.compress(body)
    answer = Answer(sent, headers={"Content-Encoding": coding, "Content-Type": kind})
    with web.open(server.on("/large", answer)) as file:
        assert file.read() == body


@pytest.mark.parametrize(
    "failure",
    [*(Answer("Busy", status) for status in (502, 503, 504)), resets(b""), resets(OK + b"\r\n1,2")],
    ids=["502", "503", "504", "reset", "reset in the body"],
)
def test_a_passing_failure_is_retried_twice_and_no_more(web, server, failure):
    if isinstance(failure, Answer):
        failure.headers["Connection"] = "close"
    # In this order, no idle connection is left, on which a reset would earn one more try.
    with pytest.raises(WebError):
        web.open(server.on("/broken", failure))
    assert web.fetch(server.on("/recovers", failure, failure, article()))["status"][0] == "ok"
    assert (len(server.received("/recovers")), len(server.received("/broken"))) == (3, 3)


@pytest.mark.parametrize(
    "answer", [Answer("", 500), Answer("", 404), Answer("", 503, {"Retry-After": "61"})]
)
def test_any_other_failure_is_not_retried(web, server, answer):
    assert web.fetch(server.on("/page", answer))["status"][0] == "http_error"
    assert len(server.requests) == 1


@pytest.mark.parametrize("failure", [Answer("", 503), Raw(lambda connection: None)])
def test_a_post_is_never_retried(web, server, failure):
    with contextlib.suppress(WebError):
        web.fetch(server.on("/order", failure, {"done": True}), json={"item": 1})
    assert [request.method for request in server.requests] == ["POST"]


def test_one_503_among_25_costs_one_wait(web, server, monkeypatch):
    cooldowns, begin = [], RateLimiter._begin
    monkeypatch.setattr(
        RateLimiter, "_begin", lambda self, one: (cooldowns.append(one), begin(self, one))
    )
    server.on("/", article())
    server.on("/3/", Answer("", 503, {"Retry-After": "1"}), article())

    frame = web.fetch([f"{server.url}/{number}/" for number in range(25)])

    assert frame["status"].eq("ok").all() and len(server.requests) == 26
    refused, repeated = server.received("/3/")
    assert repeated.at - refused.at >= 1
    assert [round(one.until - one.since) for one in cooldowns] == [1]


def test_a_server_that_fails_one_request_in_ten_loses_next_to_no_rows(web, server):
    tries, lock = Counter(), threading.Lock()

    def answer(request):
        with lock:
            tries[request.path] += 1
            chance = random.Random(f"{request.path} {tries[request.path]}")
        failures = [Answer("", 502), Answer("", 503), Answer("", 504), resets(b"")]
        return chance.choice(failures) if chance.random() < 0.1 else b"1,2\n"

    server.on("/", answer)
    frame = web.fetch([f"{server.url}/{number}" for number in range(1000)])
    assert frame["status"].eq("ok").sum() >= 995
    assert sum(tries.values()) > 1080


def test_the_interval_for_direct_spaces_the_requests_to_a_host(new_web, server):
    web = new_web({"providers.direct.min_interval_seconds": 0.25})
    server.on("/", b"1,2\n")
    started = time.monotonic()
    web.fetch([f"{server.url}/{number}" for number in range(5)])
    assert server.requests[-1].at - started >= 4 * 0.25


def test_a_403_suggests_a_contact_which_is_then_sent_and_not_stored(web, server, tmp_path):
    def picky(request):
        return article() if "@" in request.headers["user-agent"] else Answer("No.", 403)

    url = server.on("/filing", picky)
    advice = web.fetch(url)["notice"][0]
    assert "fetch.contact" in advice and "--provider wayback" in advice

    web.configure({"fetch.contact": "librarian@example.org"})

    assert web.fetch(url)["status"][0] == "ok"
    assert server.requests[-1].headers["user-agent"].endswith("; librarian@example.org)")
    holders = [path.name for path in files_in(tmp_path) if b"librarian" in path.read_bytes()]
    assert holders == ["state.json"]  # the settings themselves
