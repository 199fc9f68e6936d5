"""A replay is the answer to this very request, as it first came, or else an error."""

import contextlib
import gzip
import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path

import httpx
import pytest
import requests

import webmagic
from tests.capture.clients import CLIENTS, LIBRARIES, connect
from tests.support import network
from tests.support.standin import Answer, Raw, StandIn
from webmagic import WebError

COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"

every_client = pytest.mark.parametrize("client", CLIENTS)
every_library = pytest.mark.parametrize("client", LIBRARIES)


@pytest.fixture
def counter(server):
    """An address that answers with how many requests it has had."""
    return server.on("/n", lambda request: [len(server.received("/n"))])


@every_client
def test_any_parameter_or_header_tells_requests_apart(client, evidence, counter):
    names = ("X-API-Version", "Notion-Version", "X-As-Of-Date", "Referer", "X-Timestamp")
    asks = [(f"{counter}?email={who}@example.org", {}) for who in ("ann", "bob")]
    asks += [(counter, {name: value}) for name in names for value in ("2024", "2025")]
    asks += [(counter, {}), (counter, {"Cookie": "region=uk"}), (counter, {"Cookie": "region=de"})]
    send, answers = connect(client), list(range(1, len(asks) + 1))
    evidence()
    assert [send(*one).json()[0] for one in asks] == answers
    for offline in (False, True):
        evidence(offline=offline)
        assert [send(*one).json()[0] for one in asks[::-1]] == answers[::-1]


@every_client
def test_a_miss_says_how_the_nearest_recording_differs(client, evidence, counter):
    send = connect(client)
    evidence()
    send(f"{counter}?at=1", {"X-Version": "1"})
    evidence(offline=True)
    with pytest.raises(WebError, match=r"differs in the header x-version\. .*ignore"):
        send(f"{counter}?at=1", {"X-Version": "2"})
    with pytest.raises(WebError, match=r"differs in the parameter at\. "):
        send(f"{counter}?at=2", {"X-Version": "1"})


@every_client
@pytest.mark.parametrize("when_recording", [True, False])
def test_what_is_ignored_plays_no_part(client, when_recording, evidence, counter):
    def ask(now, page=1):
        headers = {"X-Now": now, "Cookie": f"seen={now}"}
        return connect(client)(f"{counter}?page={page}&ts={now}", headers).json()

    ignore = ["ts", "X-Now", "seen"]
    evidence(ignore=ignore if when_recording else ())
    assert [ask("1"), ask("1", page=2)] == [[1], [2]]
    for offline in (False, True):
        evidence(ignore=ignore, offline=offline)
        assert [ask("2", page=2), ask("3")] == [[2], [1]]


def test_ignoring_never_chooses_between_recordings_that_differ(evidence, counter):
    evidence()
    assert [requests.get(f"{counter}?ts={now}").json() for now in (1, 2)] == [[1], [2]]
    evidence(ignore="ts", offline=True)
    with pytest.raises(WebError, match="pin"):
        requests.get(f"{counter}?ts=3")


@every_client
def test_a_scholarly_hosts_contact_is_neither_asked_nor_stored(client, evidence, scholarly):
    scholarly.on("/works", lambda request: {"n": len(scholarly.requests), "to": request.params})
    url = "https://api.openalex.org/works?mailto={}@example.org".format
    evidence(allow=())
    assert connect(client)(url("ann.lee")).json()["n"] == 1
    evidence(allow=(), offline=True)
    assert connect(client)(url("bob.ray")).json() == {"n": 1, "to": {"mailto": "REDACTED"}}
    assert "ann.lee" not in evidence.stored()


@pytest.fixture
def scholarly(server, authority, authority_file, monkeypatch):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, authority_file)
    # aiohttp read the system's authorities when it was imported.
    trusting = httpx.create_ssl_context()
    monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", trusting)
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    with StandIn(tls=network.serving_as(authority, "api.openalex.org")) as site:
        server.on("", network.tunnel_to(site))
        yield site


@pytest.mark.parametrize("client", [*LIBRARIES, "fetch"])
def test_a_loop_that_pages_by_any_header_gets_every_row(client, evidence, server):
    def page(request):
        start = int(request.headers.get("cmr-search-after", 0))
        more = {"CMR-Search-After": start + 10} if start < 20 else {}
        return Answer(list(range(start, start + 10)), headers=more | {"X-Total-Pages": 3})

    url, send = server.on("/rows", page), connect(client)
    for offline in (False, False, True):
        evidence(offline=offline)
        pages = [send(url)]
        while after := pages[-1].headers.get("cmr-search-after"):
            pages.append(send(url, {"CMR-Search-After": after}))
        assert [row for one in pages for row in one.json()] == list(range(30))
        assert pages[0].headers["x-total-pages"] == "3"
    assert len(server.requests) == 3


@pytest.fixture
def shop(server):
    """Its prices depend on a cookie that it sets."""
    server.on("/in", lambda x: Answer([], headers={"Set-Cookie": f"region={x.path[4:]}; Path=/"}))
    server.on("/price", lambda request: [request.headers.get("cookie")])
    return server.url


@every_library
def test_a_cookie_that_the_server_set_counts(client, evidence, shop, server):
    for offline, regions in ((False, ("uk", "de")), (False, ("de", "uk")), (True, ("de", "uk"))):
        evidence(offline=offline)
        for region in regions:
            send = connect(client)
            send(f"{shop}/in/{region}")
            assert send(f"{shop}/price").json() == [f"region={region}"]
    assert len(server.requests) == 4


@every_library
@pytest.mark.parametrize("then", ["still open", "closed", "another closed", "offline, closed"])
def test_a_live_request_gets_the_real_cookie(client, then, evidence, shop, server, tmp_path):
    evidence()
    connect(client)(f"{shop}/in/de")
    evidence(offline="offline" in then)
    (send := connect(client))(f"{shop}/in/de")
    if "another" in then:
        webmagic.archive(tmp_path / "another", capture=True)
    if "closed" in then:
        webmagic.archive(None)
    assert [send(f"{shop}/price/{n}").json() for n in (1, 2)] == [["region=de"]] * 2
    assert len(server.received("/in")) == 2
    assert len(list(evidence.folder.glob("requests/*in-de*"))) == 1


def test_a_cookie_that_changes_with_every_page_is_followed_to_its_end(evidence, server):
    def turn_page(request):
        page = int(request.headers.get("cookie", "page=0")[5:]) + 1
        return Answer([page], headers={"Set-Cookie": f"page={page}"})

    url = server.on("/next", turn_page)
    for pages in (3, 4):
        evidence()
        send = connect("urllib")
        assert [send(url).json()[0] for _ in range(pages)] == list(range(1, pages + 1))


@every_library
def test_a_post_that_set_a_cookie_is_not_sent_again(client, evidence, shop, server):
    for _ in range(2):
        evidence()
        (send := connect(client))(f"{shop}/in/de", form={"order": 1})
    with pytest.raises(WebError, match=r"POST .* is not safe to send again"):
        send(f"{shop}/price")
    assert len(server.requests) == 1


@every_client
@pytest.mark.parametrize("password", ["12345678", "123456789012"])
def test_data_is_never_rewritten(client, password, evidence, server, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", password)
    data = {"a": int(f"9{password}"), "b": float(f"{password}.5"), "id_token": "Zq8Lm2Xv9Rt4Ka7P"}
    url = server.on("/data", data)
    for offline in (False, True):
        evidence(offline=offline)
        assert connect(client)(url).json() == data


@every_library
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_id_in_the_address_replays_where_the_reply_repeats_it(client, pack, evidence, server):
    text = json.dumps({"sha": COMMIT, "url": f"/commits/{COMMIT}0", "by": "ann@example.org"})
    headers = {"ETag": f'"{COMMIT}"', "Content-Encoding": "gzip" if pack is not bytes else None}
    url = server.on("/commits", Answer(pack(text.encode()), headers=headers))
    url += f"/{COMMIT}?by=ann@example.org"
    if client == "urllib" and pack is not bytes:
        evidence()
        requests.get(url)  # urllib undoes no encoding, so another library records it
    for offline in (False, False, True):
        evidence(offline=offline)
        seen = connect(client)(url)
        assert (seen.text, seen.headers["etag"]) == (text, f'"{COMMIT}"')
    assert COMMIT not in evidence.stored()
    assert "secret" not in evidence.said()


@every_client
def test_offline_a_post_is_drawn_only_as_often_as_it_was_recorded(client, evidence, counter):
    send = connect(client)
    for offline in (False, False, True):
        evidence(offline=offline)
        assert [send(counter, form={"n": 1}).json() for _ in range(2)] == [[1], [2]]
    with pytest.raises(WebError, match="only 2 times"):
        send(counter, form={"n": 1})


@every_client
@pytest.mark.parametrize("form", [None, {"job": 1}])
@pytest.mark.parametrize("first", [Answer(["wait"], 202), Answer(b"")], ids=["202", "empty"])
def test_not_yet_is_never_pinned(client, form, first, evidence, server):
    url, send = server.on("/job", first, ["done"], ["later"]), connect(client)
    evidence()
    try:
        assert "done" not in send(url, form=form).text
    except WebError as error:
        assert (client, error.code) == ("open", "WEB_PROVIDER_EMPTY")
    for offline in (False, False, True):
        evidence(offline=offline)
        assert send(url, form=form).json() == ["done"]


def test_an_empty_reply_replays_with_the_session_that_it_last_started(evidence, server):
    server.on("/in", *(Answer(headers={"Set-Cookie": f"visit={n}"}) for n in (1, 2)))
    server.on("/page", lambda request: [request.path])
    for offline, page in ((False, "/page/1"), (False, "/page/2"), (True, "/page/2")):
        evidence(offline=offline)
        (send := connect("requests"))(f"{server.url}/in")
        assert send(server.url + page).json() == [page]


@pytest.mark.parametrize("client", [*LIBRARIES, "fetch"])
def test_a_failed_attempt_does_not_displace_what_replays(client, evidence, server):
    url = server.on("/x", Answer(["broken"], 500), Raw(lambda connection: None))
    evidence()
    assert connect(client)(url).status == 500
    evidence()
    with contextlib.suppress(Exception):  # each library has its own
        connect(client)(url)
    assert len(server.requests) > 1
    evidence(offline=True)
    assert connect(client)(url).status == 500


def test_of_two_processes_that_capture_at_once_the_loser_is_told(evidence, server):
    both_asked, draws = threading.Barrier(2), iter("12")
    url = server.on("/draw", lambda request: (both_asked.wait(60), next(draws))[1])
    script = f"""
import urllib.request, webmagic
webmagic.archive('evidence', capture=True, allow='127.0.0.1')
print(urllib.request.urlopen({url!r}).read().decode(), end='')"""
    evidence()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    both = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(2)]
    told = {out: "another process" in err for out, err in (one.communicate() for one in both)}
    evidence(offline=True)
    replayed = requests.get(url).text
    assert told == {draw: draw != replayed for draw in "12"}


def through_requests(url):
    yield from requests.get(url, stream=True).iter_content(1)


def through_httpx(url):
    with httpx.stream("GET", url, verify=False) as reply:
        yield from reply.iter_bytes(1)


def through_urllib(url):
    with urllib.request.urlopen(url) as reply:
        yield from iter(lambda: reply.read(1), b"")


@pytest.mark.parametrize("stream", [through_requests, through_httpx, through_urllib])
def test_a_small_reply_streams_as_it_arrives(stream, evidence, server):
    arrived = threading.Event()

    def slowly(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n1")
        connection.sendall(b"2" if arrived.wait(20) else b"!")

    url = server.on("/slow", Raw(slowly))
    for offline in (False, True):
        evidence(offline=offline)
        assert [(piece, arrived.set())[0] for piece in stream(url)] == [b"1", b"2"]


def test_the_status_line_says_that_an_earlier_release_made_the_recording(run):
    written = Path(__file__).parents[1] / "storage" / "written-by-0.4.0"
    shutil.copy(written / "archive.zip", "old.zip")
    run.names["old"] = runpy.run_path(str(written / "calls.py"))
    run("%web_archive old.zip --capture --offline")
    run("requests.get(old['SITE'] + '/gzip?by=requests')")
    assert "matched by an earlier release's looser rules" in run.shown
    run("url = old['API'] + '/count/fetch?in=header'")
    run("%web_fetch --to page --header 'Authorization: Bearer another' --from url")
    assert "matched by an earlier release's looser rules" in run.shown


@pytest.mark.parametrize("by_header", [False, True])
def test_a_request_reads_only_its_own_of_many_recordings_for_one_address(
    evidence, web, counter, monkeypatch, by_header
):
    def ask(number):
        options = {"headers": {"X-Page": str(number)}} if by_header else {"json": {"draw": 1}}
        return web.fetch(counter, **options)["hash"][0]

    web.archive(evidence.folder)
    recorded = [ask(number) for number in range(6)]
    web.archive(evidence.folder, offline=True)
    assert ask(0) == recorded[0]
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *x: opened.append(path) or real_open(path, *x))
    assert [ask(number) for number in range(1, 5)] == recorded[1:5]
    assert sum(Path(path).parent.name == "requests" for path in opened) == 4

    (last,) = evidence.folder.glob("requests/*.v6-*")
    last.write_bytes(b"{}")
    with pytest.raises(WebError, match="well-formed"):
        ask(5)
