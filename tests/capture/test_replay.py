"""Which recording answers a request, and that the client cannot tell it from the server."""

import gzip
import threading

import brotli
import pytest

import webmagic
from tests.support.standin import Answer, Raw

OPEN = "%web_archive evidence --capture --allow 127.0.0.1"
OFFLINE = f"{OPEN} --offline"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Type: %b\r\n\r\n"


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


@pytest.fixture
def counter(run, server):
    """`get(...)` and `post(...)` return how many requests the server has had."""
    url = server.on("/n", lambda request: str(len(server.requests)))
    run(
        f"def get(query='', **more): return int(requests.get({url!r} + query, **more).text)",
        f"def post(**more): return int(requests.post({url!r}, **more).text)",
        OPEN,
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("get('?key=a')", "get('?key=b')"),
        ("get('?token=Zq8Lm2Xv9Rt4Ka')", "get('?token=Pw3Nc7Hd1Ys6Ue')"),
        ("get('?a=1&a=2')", "get('?a=2&a=1')"),
        ("get('?q=%E9')", "get('?q=%E8')"),
        ("get('?mailto=a@example.org')", "get()"),
        ("get('?email=a@example.org')", "get('?email=b@example.org')"),
        ("get(headers={'Range': 'bytes=0-1'})", "get(headers={'Range': 'bytes=2-3'})"),
        ("get(headers={'Accept': 'text/csv'})", "get(headers={'Accept': 'text/xml'})"),
        ("get(headers={'X-Page': '1'})", "get(headers={'X-Page': '2'})"),
        ("get(headers={'If-None-Match': 'a'})", "get()"),
        ("get(cookies={'lang': 'fr'})", "get(cookies={'lang': 'de'})"),
        ("post(json={'q': 1})", "post(json={'q': 2})"),
        ("post(data=b'[0.10000000000000001]')", "post(data=b'[0.1]')"),
        ("post(data=io.BytesIO(b'a'))", "post(data=io.BytesIO(b'b'))"),
        ("post(files={'f': b'a'})", "post(files={'f': b'b'})"),
    ],
)
def test_requests_that_differ_are_kept_apart_in_any_order(run, counter, first, second):
    assert (run(first), run(second)) == (1, 2)
    assert (run(OFFLINE, second), run(first)) == (2, 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("get('?a=x+y&b=2')", "get('?b=2&a=x%20y')"),
        ("get(headers={'User-Agent': 'a/1', 'X-Request-Id': '7'})", "get()"),
        ("post(json={'a': 1, 'b': 2})", "post(json={'b': 2, 'a': 1})"),
        ("post(files={'f': b'a'})", "post(files={'f': b'a'})"),  # each has its own boundary
    ],
)
def test_one_request_spelt_two_ways_is_sent_once(run, counter, first, second):
    assert run(first) == run(second) == 1


def test_repeats_are_numbered_within_a_cell(run, counter):
    assert run("[get(), get()]") == [1, 2]
    assert run("[get(), get(), get()]") == [1, 2, 3]
    assert "3 requests captured · 2 replayed, 1 live · archived in evidence" in run.shown
    assert run("get()") == 1
    assert run(OFFLINE, "[get() for _ in range(5)]") == [1, 2, 3, 3, 3]


def test_a_lost_repeat_is_not_papered_over(run, counter, tmp_path):
    run("[get(), get(), get()]")
    next((tmp_path / "evidence" / "requests").glob("*.v2-*")).unlink()
    with pytest.raises(webmagic.WebError, match=r"no capture for .*repeat 2"):
        run(OFFLINE, "[get(), get(), get()]")


def test_refresh_records_beside_the_pin_and_pin_moves_it(run, counter):
    assert (run("get()"), run("/web-refresh\nget()")) == (1, 2)
    assert "beside the pinned version" in run.shown
    newer = run.shown.split()[-1]
    assert run("get()") == 1
    assert (run(OFFLINE, "get()"), run("/web-refresh\nget()")) == (1, 2)
    assert run(OPEN, f"webmagic.pin({newer!r})", "get()") == 2


def test_a_failure_replays_offline_and_is_tried_again_online(run, server, tmp_path):
    url = server.on("/x", Answer("busy", 503), Answer("busy", 503), "14")
    cell = f"requests.get({url!r}).text"
    assert run(OPEN, cell) == run(cell) == run(OFFLINE, cell) == "busy"
    assert len(list((tmp_path / "evidence" / "requests").iterdir())) == 1
    assert run(OPEN, cell) == run(OFFLINE, cell) == "14"


def test_a_retry_that_worked_is_not_asked_again(run, server):
    url = server.on("/x", Answer("busy", 503), "14", "99")
    cell = f"[requests.get({url!r}).text for _ in range(2)]"
    assert run(OPEN, cell) == run(cell) == run(OFFLINE, cell) == ["busy", "14"]


def test_urllib3s_own_retries_make_one_recording(run, server):
    url = server.on("/x", Answer(status=503), "14", "99")
    cell = f"urllib3.request('GET', {url!r}, retries=urllib3.Retry(2, status_forcelist=[503])).data"
    assert run(OPEN, cell) == run(cell) == b"14"


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_a_body_is_decoded_for_a_client_that_did_not_ask_for_its_encoding(
    run, server, encoding, pack
):
    url = server.on("/costs.csv", Answer(pack(b"a\n1\n"), headers={"Content-Encoding": encoding}))
    run(OPEN, f"requests.get({url!r}, headers={{'Accept-Encoding': {encoding!r}}})")
    assert run(OFFLINE, f"pd.read_csv({url!r})['a'].tolist()") == [1]
    assert run(f"urllib.request.urlopen({url!r}).read()") == b"a\n1\n"


def test_every_header_replays_but_those_that_identify_the_caller(run, server):
    headers = {"x-total-count": "7", "cmr-search-after": "[2]", "link": "</x?page=2>; rel=next"}
    url = server.on("/x", Answer("1", headers=headers | {"CF-Ray": "8a-LHR"}))
    kept = run(OPEN, f"requests.get({url!r})", f"dict(requests.get({url!r}).headers)")
    assert kept == headers | {"content-type": "text/html; charset=utf-8", "content-length": "1"}


READ_LINES = {
    "urllib": "with urllib.request.urlopen(U) as r:\n  for line in r: seen(line)",
    "requests": "for line in requests.get(U, stream=True).iter_lines(): seen(line)",
    "httpx": "with httpx.stream('GET', U) as r:\n  for line in r.iter_lines(): seen(line)",
    "httpx, async": "async with httpx.AsyncClient() as c, c.stream('GET', U) as r:\n"
    "  async for line in r.aiter_lines(): seen(line)",
    "aiohttp": "import aiohttp\nasync with aiohttp.ClientSession() as s, s.get(U) as r:\n"
    "  async for line in r.content: seen(line)",
}


def as_cell(code):
    """Run it under asyncio, which a shell outside a kernel does not need for its cells."""
    body = "".join(f"  {line}\n" for line in code.splitlines())
    return f"import asyncio\nasync def main():\n{body}asyncio.run(main())"


@pytest.mark.parametrize("client", READ_LINES)
def test_a_stream_arrives_live_and_is_recorded_whole(run, server, client):
    arrived, lines = threading.Event(), []

    def events(connection):
        connection.sendall(CHUNKED % b"text/event-stream" + chunk(b"data: 1\n"))
        connection.sendall(chunk(b"data: 2\n" if arrived.wait(20) else b"held\n") + chunk(b""))

    def seen(line):
        lines.append((line if isinstance(line, str) else line.decode()).strip())
        arrived.set()

    run.names.update(U=server.on("/events", Raw(events)), seen=seen)
    run(OPEN, as_cell(READ_LINES[client]), OFFLINE, as_cell(READ_LINES[client]))
    assert lines == ["data: 1", "data: 2"] * 2


@pytest.mark.parametrize("client", READ_LINES)
def test_a_reply_read_in_part_never_passes_for_the_whole(run, server, client):
    lines = []

    def events(connection):
        connection.sendall(CHUNKED % b"text/plain" + chunk(b"first\n"))
        if len(server.requests) == 1:
            connection.recv(1)  # until the client hangs up
        connection.sendall(chunk(b"second\n") + chunk(b""))

    run.names.update(U=server.on("/lines", Raw(events)), seen=lines.append)
    whole = as_cell(READ_LINES[client])
    first_line = whole.replace("seen(line)", "seen(line); break")
    run(OPEN, first_line, OFFLINE, first_line)
    assert len(lines) == 2
    for opening, fix in ((OFFLINE, "without --offline"), (OPEN, "Run it again")):
        with pytest.raises(webmagic.WebError, match=f"only as far as it was read.*{fix}"):
            run(opening, whole)
    lines.clear()
    run(whole, OFFLINE, whole)
    assert len(lines) == 4


@pytest.mark.parametrize("client", READ_LINES)
@pytest.mark.parametrize(
    "reply", [b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n1\n", CHUNKED % b"a/b" + chunk(b"1\n")]
)
def test_a_reply_that_breaks_off_is_not_recorded(run, server, client, reply, tmp_path):
    run.names.update(U=server.on("/x", Raw(lambda sock: sock.sendall(reply))), seen=id)
    body = "".join(f"  {line}\n" for line in READ_LINES[client].splitlines())
    run(OPEN, as_cell(f"try:\n{body}except Exception: pass"))
    assert "Not recorded: GET to 127.0.0.1" in run.shown
    assert "cut short" in run.shown
    assert not (tmp_path / "evidence" / "requests").exists()


def test_an_interrupted_download_is_not_pinned(run, server, tmp_path):
    url = server.on("/big", b"x" * 3_000_000)
    cell = f"""
try:
    with urllib.request.urlopen({url!r}) as r:
        r.read(10)
        raise KeyboardInterrupt
except KeyboardInterrupt:
    pass"""
    run(OPEN, cell)
    assert "it was interrupted" in run.shown
    assert not (tmp_path / "evidence" / "requests").exists()


def test_a_reply_left_open_is_named_and_recorded_once_read(run, server):
    url = server.on("/big", b"x" * 3_000_000)
    run(OPEN, f"r = urllib.request.urlopen({url!r})")
    assert "Not recorded yet" in run.shown
    assert run("len(r.read())") == 3_000_000
    assert run(OFFLINE, f"len(requests.get({url!r}).content)") == 3_000_000


def test_a_look_at_the_status_does_not_spoil_a_later_download(run, server):
    url = server.on("/big", b"x" * 3_000_000)
    look = f"with requests.get({url!r}, stream=True) as r: status = r.status_code"
    download = f"len(requests.get({url!r}).content)"
    assert run(OPEN, look, download) == run(OFFLINE, look, download) == 3_000_000


def test_connections_are_still_reused_and_released(run, server):
    server.on("/x", b"x" * 2_000_000)
    cell = f"""
pool = urllib3.HTTPConnectionPool('127.0.0.1', {server.port}, maxsize=1, block=True)
for n in range(3): pool.request('GET', f'/x?{{n}}', pool_timeout=5)
pool.num_connections"""
    assert run(OPEN, cell) == 1


def test_a_warm_cache_hides_a_request_and_its_miss_is_listed(run, server):
    url = server.on("/costs.csv", b"a\n1\n")
    retrieve = f"import pooch; pooch.retrieve({url!r}, None, path={{!r}})".format
    run(retrieve("warm"), OPEN, retrieve("warm"))
    assert run.shown == ""
    with pytest.raises(webmagic.WebError, match="has no capture for"):
        run(OFFLINE, retrieve("cold"))


def test_a_miss_that_a_library_disguises_is_listed_after_the_cell(run, server):
    run(OPEN, OFFLINE)
    with pytest.raises(FileNotFoundError):
        run(f"import fsspec; fsspec.open('{server.url}/costs.csv').open()")
    assert (
        f"WEB_NOT_RECORDED: evidence is offline and has no capture for `HEAD {server.url}"
        in run.shown
    )
    assert server.requests == []


def test_a_retry_after_a_dropped_connection_leaves_no_gap(run, server):
    url = server.on("/x", Raw(lambda sock: None), "14")
    cell = f"""
for attempt in range(2):
    try:
        rate = requests.get({url!r}).text
        break
    except requests.ConnectionError:
        pass
rate"""
    assert run(OPEN, cell) == "14"
    assert "Not recorded" not in run.shown
    assert run(OFFLINE, cell) == "14"


def test_an_aiohttp_reader_that_timed_out_can_read_on(run, server):
    go_on = threading.Event()

    def events(connection):
        connection.sendall(CHUNKED % b"text/event-stream")
        go_on.wait(20)
        connection.sendall(chunk(b"late\n") + chunk(b""))

    run.names.update(U=server.on("/events", Raw(events)), go_on=go_on, got=[])
    code = """import aiohttp
async with aiohttp.ClientSession() as s, s.get(U) as r:
  try: await asyncio.wait_for(r.content.readline(), 0.01)
  except TimeoutError: go_on.set()
  got.append(await r.content.read())"""
    assert run(OPEN, as_cell(code), "got") == [b"late\n"]
    assert run(OFFLINE, "requests.get(U).text") == "late\n"


def test_a_reply_that_is_collected_unclosed_is_recorded_as_the_cell_ends(run, server):
    url = server.on("/big", b"x" * 3_000_000)
    look = f"""
import gc
r = httpx.Client().send(httpx.Request('GET', {url!r}), stream=True)
status, r.cycle = r.status_code, r
del r
gc.collect()
status"""
    assert run(OPEN, look) == 200
    assert "1 request captured" in run.shown
    assert run(OFFLINE, look) == 200
