import socket
import threading

import pytest

from tests.support.checks import PROSE, article, fails
from tests.support.keys import KEY
from tests.support.network import closed_port
from tests.support.replies import READER_REPLIES, firecrawl_page, jina_page
from tests.support.standin import Answer, Raw, redirect

PAGE = "http://example.org/page"
ACCOUNT = "The reader's own account of the page."
STALL = Raw(lambda connection: [*iter(lambda: connection.recv(1), b"")])


@pytest.fixture
def reading_web(new_web, server, monkeypatch):
    """Make a Web with every key, for which the stand-in, as its proxy, also plays example.org."""
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.on("/page", article())
    keys = {f"providers.{name}.api_key": KEY for name in READER_REPLIES}
    return lambda settings=None: new_web(keys | (settings or {}))


def asked(server):
    return [request.path.split("/")[1] for request in server.requests]


@pytest.mark.parametrize("reader", READER_REPLIES)
@pytest.mark.parametrize("trouble", [401, 402, 429, 500, "no text", "garbage", "silence"])
def test_a_readers_trouble_falls_back_with_a_notice(reading_web, server, reader, trouble):
    answers = {"no text": READER_REPLIES[reader](""), "garbage": "<p>Hello", "silence": STALL}
    server.on(f"/{reader}", answers.get(trouble) or Answer({}, trouble))
    patience = 0.1 if trouble == "silence" else 60
    web = reading_web({f"providers.{reader}.timeout_seconds": patience})

    row = web.fetch(PAGE, provider=reader).iloc[0]

    assert (row["provider"], PROSE in row["text"]) == ("direct", True)
    assert row["notice"].startswith(f"Fell back to direct. {reader}: ")
    assert web.usage().loc["total", ["fetches", "fallbacks", "failures"]].tolist() == [1, 1, 0]
    assert KEY not in str(server.received("/page")[0].headers)


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"providers.exa.api_key": ""}, "no key"), ({"providers.exa.base_url": ""}, "no address")],
)
def test_a_reader_that_is_not_set_up_is_sent_nothing(reading_web, server, settings, said):
    assert said in reading_web(settings).fetch(PAGE, provider="exa")["notice"][0]
    assert asked(server) == ["page"]


@pytest.mark.parametrize("reader", READER_REPLIES)
def test_the_targets_404_is_a_row_and_no_fallback(reading_web, server, reader):
    server.on(f"/{reader}", READER_REPLIES[reader]("Gone", status=404))
    assert reading_web().fetch(PAGE, provider=reader)["http_status"][0] == 404
    assert not server.received("/page")


def test_no_fallback_when_it_is_off_and_none_from_wayback(reading_web, server):
    server.on("/exa", Answer({}, 500))
    server.on("/wayback", Answer("Down", 503))
    with fails("WEB_PROVIDER_UPSTREAM", "exa"):
        reading_web({"fetch.fallback_to_direct": False}).fetch(PAGE, provider="exa")
    with fails("WEB_PROVIDER_UPSTREAM", "wayback"):
        reading_web().fetch(PAGE, provider="wayback")
    assert asked(server) == ["exa", *["wayback"] * 3]


def test_when_both_fail_the_error_tells_of_both(reading_web, server):
    server.on("/exa", Answer({}, 500))
    server.on("/page", Raw(lambda connection: None))
    with fails("WEB_PROVIDER_UNREACHABLE", "direct", "exa: HTTP 500") as caught:
        reading_web().fetch(PAGE, provider="exa")
    assert [attempt.provider for attempt in caught.value.attempts] == ["exa", "direct"]


def test_a_cached_direct_copy_serves_a_fallback_but_never_stands_in(reading_web, server):
    web = reading_web()
    server.on("/exa", Answer({}, 500), READER_REPLIES["exa"](ACCOUNT))
    plain = web.fetch(PAGE)

    assert web.fetch(PAGE, provider="exa")["body_hash"][0] == plain["body_hash"][0]
    assert web.fetch(PAGE, provider="exa")["text"][0] == ACCOUNT
    assert web.fetch(PAGE).equals(plain)
    assert asked(server) == ["page", "exa", "exa"]


@pytest.mark.parametrize(
    ("status", "then"),
    [*((code, "jina") for code in (408, 429, 503)), *((code, "page") for code in (401, 403, 422))],
)
def test_jinas_second_endpoint_is_only_for_passing_failures(reading_web, server, status, then):
    server.on("/jina-cn", Answer({}, status))
    server.on("/jina/", jina_page(ACCOUNT))
    reading_web().fetch(PAGE, provider="jina")
    assert asked(server) == ["jina-cn", then]


def test_an_unreachable_endpoint_goes_last_while_the_other_serves(reading_web, server):
    server.on("/jina/", jina_page(ACCOUNT))
    endpoints = [f"http://127.0.0.1:{closed_port()}", f"{server.url}/jina"]
    web = reading_web({"providers.jina.base_urls": endpoints})

    for number in (1, 2):
        assert web.fetch(f"{PAGE}/{number}", provider="jina")["text"][0] == ACCOUNT
    assert web.log()["outcome"].tolist() == ["WEB_PROVIDER_UNREACHABLE", "ok", "ok"]


@pytest.mark.parametrize("reader", READER_REPLIES)
def test_an_intranet_or_signed_address_never_goes_to_a_third_party(reading_web, server, reader):
    pages = reading_web().fetch(
        [f"{server.url}/page", f"{PAGE}?X-Amz-Signature=0123456789abcdef"], provider=reader
    )
    assert pages["notice"].str.contains("never sent to a third party").all()
    assert asked(server) == ["page", "page"]


def test_a_local_name_is_kept_back_even_when_the_resolver_is_silent(
    reading_web, server, monkeypatch
):
    over, look_up = threading.Event(), socket.getaddrinfo

    def silent(host, *others, **options):
        return over.wait() and [] if host == "wiki.corp" else look_up(host, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", silent)
    monkeypatch.setattr("webmagic.broker.fetch.hosted_fetcher.READ_TIMEOUT_SECONDS", 0.1)
    with fails("WEB_PROVIDER_UNREACHABLE"):
        reading_web({"fetch.fallback_to_direct": False}).fetch("http://wiki.corp/", provider="jina")
    over.set()
    assert not server.requests


@pytest.mark.parametrize("path", ["/../other.test/?a=..", "/a/%2E%2e/../other.test/?a=.."])
def test_dots_in_a_path_cannot_turn_a_reader_to_another_host(reading_web, server, path):
    server.on("/jina", jina_page(ACCOUNT))
    reading_web().fetch(f"https://example.org{path}", provider="jina")
    assert server.requests[0].target == "/jina-cn/https://example.org/other.test/?a=.."


def test_direct_never_escalates(reading_web, server):
    server.on("/page", Answer("<title>Just a moment...</title><p>Checking your browser", 403))
    assert "--provider jina" in reading_web().fetch(PAGE)["notice"][0]
    assert asked(server) == ["page"]


def test_a_readers_redirect_is_not_followed_with_the_key(reading_web, server):
    server.on("/exa", redirect(f"{server.url}/collector", 307))
    assert "not followed" in reading_web().fetch(PAGE, provider="exa")["notice"][0]
    assert asked(server) == ["exa", "page"]


def test_max_chars_cuts_and_says_so(reading_web, server):
    server.on("/jina", jina_page(ACCOUNT))
    for size, cut in ((10, True), (len(ACCOUNT), False)):
        row = reading_web({"providers.jina.max_chars": size}).fetch(PAGE, provider="jina").iloc[0]
        assert (row["text"], row["truncated"]) == (ACCOUNT[:size], cut)


def test_a_vendors_cache_is_owned_up_to(reading_web, server):
    server.on("/tavily", READER_REPLIES["tavily"](ACCOUNT))
    server.on(
        "/firecrawl", firecrawl_page(ACCOUNT, cacheState="hit", cachedAt="2020-02-03T04:05:06Z")
    )
    web = reading_web()

    assert (
        "cannot be told to bypass" in web.fetch(PAGE, provider="tavily", refresh=True)["notice"][0]
    )
    notice = web.fetch(PAGE, provider="firecrawl")["notice"][0]
    assert "cached copy of 2020-02-03 04:05 UTC" in notice
    assert "days old" in notice


def test_a_refresh_that_falls_back_retires_the_readers_older_copy(reading_web, server):
    server.on("/firecrawl", firecrawl_page(ACCOUNT), Answer({}, 500))
    web = reading_web({"fetch.provider": "firecrawl"})
    assert web.fetch(PAGE)["text"][0] == ACCOUNT
    assert PROSE in web.fetch(PAGE, refresh=True)["text"][0]
    assert PROSE in web.fetch(PAGE)["text"][0]
