"""Subprocesses are captured through the proxy, and online get what they get without it.

Native clients escape the suite's ban on leaving loopback, so each is given a loopback address,
or a name that only a stand-in proxy resolves.
"""

import hashlib
import os
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import trustme
from websockets.sync.server import serve

import webmagic
from tests.support import network
from tests.support.kernel import Kernel
from tests.support.needs import program
from tests.support.standin import Answer, Raw, StandIn, with_ranges
from webmagic.capture.proxy import capturing_proxy
from webmagic.text.credentials import basic_credential

OPEN = "%web_archive evidence --capture --allow 127.0.0.1"


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    return done.returncode, done.stdout


def curl(*arguments, **options):
    return output_of(program("curl"), "-q", "-s", *arguments, **options)


def python(code):
    return output_of(sys.executable, "-c", code)


def tunnel_to(site, trust=None):
    """A client that keeps its connection through the proxy, as polars does."""
    proxy = urlsplit(os.environ["https_proxy"])
    context = ssl.create_default_context(cafile=trust or os.environ["SSL_CERT_FILE"])
    client = HTTPSConnection(proxy.hostname, proxy.port, context=context, timeout=30)
    credential = basic_credential(f"{proxy.username}:{proxy.password}")
    client.set_tunnel("127.0.0.1", site.port, {"Proxy-Authorization": credential})
    return client


def get(client, path):
    client.request("GET", path)
    return client.getresponse().read()


@pytest.fixture
def site(secure_site, trusted):
    secure_site.on("/data", b"first", b"revised")
    return secure_site


@pytest.fixture
def stranger(tmp_path):
    """A site whose authority the environment does not name."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "stranger.pem")
    with StandIn(tls=network.serving_as(authority, "127.0.0.1")) as site:
        site.on("/data", b"first")
        yield site


@pytest.mark.parametrize("command", [("curl", "-sL"), ("wget", "-qO-")], ids=["curl", "wget"])
def test_a_download_replays_and_a_miss_fails(evidence, public, command):
    program(command[0])
    public.on("/costs.csv", b"first", b"revised")
    for offline in (False, False, True):
        evidence(allow=(), offline=offline)
        assert output_of(*command, "https://example.org/costs.csv") == (0, "first")
    status, text = output_of(*command, "https://example.org/other.csv")
    assert status != 0 and text == ""
    assert "WEB_NOT_RECORDED" in evidence.said()
    assert len(public.requests) == 1


def test_only_the_client_judges_a_certificate_that_cannot_be_verified(evidence, stranger):
    url = f"{stranger.url}/data"
    ways = [(), ("-k",), ("--cacert", "stranger.pem")]
    without = [curl(*way, url) for way in ways]
    evidence()
    for verify in (False, "stranger.pem"):
        with requests.Session() as session:
            session.verify = verify
            assert session.get(f"{url}?{verify}").text == "first"
    with pytest.raises(requests.exceptions.SSLError):
        requests.get(url)
    assert [curl(*way, url) for way in ways] == without == [(60, ""), (0, "first"), (0, "first")]
    assert python(f"import requests; print(requests.get('{url}', verify=False).text)")[0] == 0
    assert "its certificate cannot be verified" in evidence.said()


def test_wget_keeps_the_authority_in_its_own_settings(evidence, stranger, monkeypatch, tmp_path):
    (tmp_path / "wgetrc").write_text(f"ca-certificate = {tmp_path}/stranger.pem\nquiet = on\n")
    monkeypatch.setenv("WGETRC", str(tmp_path / "wgetrc"))
    evidence()
    assert output_of(program("wget"), "-O-", f"{stranger.url}/data") == (0, "first")


@pytest.mark.parametrize("method", ["POST", "PUT"])
@pytest.mark.parametrize("header", ["Expect: 100-continue", "Transfer-Encoding: chunked"])
def test_a_large_upload_arrives_whole(evidence, site, tmp_path, header, method):
    (tmp_path / "upload").write_bytes(content := b"2024,1234\n" * 300_000)
    url = site.on("/up", lambda request: hashlib.sha256(request.body).hexdigest())
    arguments = ("-X", method, "-T", "upload", "-H", header, "--expect100-timeout", "99", url)
    expected = (0, hashlib.sha256(content).hexdigest())
    evidence()
    assert curl(*arguments) == expected
    evidence(offline=True)
    assert (curl(*arguments) == expected) == (method == "POST")
    assert len(site.requests) == 1


@pytest.mark.parametrize("scheme", ["ws", "wss"])
def test_a_websocket_passes_and_is_named(evidence, authority, trusted, scheme):
    tls = network.serving_as(authority, "127.0.0.1") if scheme == "wss" else None
    with serve(lambda peer: peer.send(peer.recv().upper()), "127.0.0.1", 0, ssl=tls) as echo:
        threading.Thread(target=echo.serve_forever, daemon=True).start()
        url = f"{scheme}://127.0.0.1:{echo.socket.getsockname()[1]}"
        talk = (
            "import os; from websockets.sync.client import connect\n"
            f"with connect('{url}', proxy=os.environ['https_proxy']) as one:\n"
            "    one.send('hello'); print(one.recv())"
        )
        evidence()
        assert python(talk) == (0, "HELLO\n")
        assert "Not recorded" in evidence.said()
        evidence(offline=True)
        assert python(talk) == (1, "")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refused_connection_fails_and_is_named(evidence, scheme):
    url = f"{scheme}://127.0.0.1:{network.closed_port()}/"
    evidence()
    assert curl(url)[0] != 0 and output_of(program("wget"), "-q", url)[0] != 0
    catching = (
        f"import requests\ntry: requests.head('{url}')\nexcept requests.ConnectionError: exit(7)"
    )
    assert python(catching) == (7, "")
    webmagic.archive(None)
    assert "it got no reply" in evidence.said()


@pytest.mark.parametrize(("lines", "is_whole"), [(100_000, True), (1_000_000, False)])
def test_a_download_into_head_replays_however_soon_curl_left(
    run, site, monkeypatch, lines, is_whole
):
    def slow_to_start(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        for _ in range(10):  # so that curl has gone before it was sent as much as a pipe holds
            connection.sendall(b"year,cost\n")
            time.sleep(0.01)
        connection.sendall(b"year,cost\n" * lines)

    url = site.on("/long", Raw(slow_to_start))
    cell = f"lines = !curl -sN {url} | head -2\nlines"
    assert run(OPEN, cell) == run(f"{OPEN} --offline", cell) == ["year,cost"] * 2
    assert "· replayed ·" in run.shown and "WEB_NOT_RECORDED" not in run.shown
    monkeypatch.setattr(capturing_proxy, "_SETTLE_SECONDS", 0.1)  # this curl will never hang up
    assert (curl("-o", os.devnull, url)[0] == 0) == is_whole


def test_a_download_that_stalls_after_its_client_has_gone_is_recorded_that_far(run, site):
    def stalling(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n")
        for _ in range(20):
            connection.sendall(b"year,cost\n" * 2000)
            time.sleep(0.01)
        connection.recv(1)

    cell = f"lines = !curl -sN {site.on('/long', Raw(stalling))} | head -2\nlines"
    assert run(OPEN, cell) == run(f"{OPEN} --offline", cell) == ["year,cost"] * 2
    assert "· replayed ·" in run.shown and "WEB_NOT_RECORDED" not in run.shown


def test_a_stream_is_kept_though_its_process_exits_at_once(evidence, site, tmp_path):
    def events(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: 1\n\n")
        connection.recv(1)

    url = site.on("/events", Raw(events))
    client = (
        f"import os, urllib.request as u; os.write(1, u.urlopen('{url}').readline()); os._exit(0)"
    )
    script = (
        "import subprocess, sys, webmagic\n"
        "webmagic.archive('evidence', capture=True, allow='127.0.0.1')\n"
        f"subprocess.run([sys.executable, '-c', {client!r}])"
    )
    (scratch := tmp_path / "scratch").mkdir()
    recording = output_of(sys.executable, "-c", script, env=os.environ | {"TMPDIR": str(scratch)})
    evidence(offline=True)
    assert recording == python(client) == (0, "data: 1\n")
    assert len(site.requests) == 1 and not list(scratch.iterdir())


@pytest.mark.parametrize("exceptions", ["", "127.0.0.0/8"])
def test_the_users_own_proxy_is_followed(evidence, site, server, proxy, monkeypatch, exceptions):
    monkeypatch.setenv("ALL_PROXY", proxy.address())
    monkeypatch.setenv("NO_PROXY", exceptions)
    evidence()
    for one in (site, server):
        assert curl(one.on("/by-curl", b"first")) == (0, "first")
    if proxy.scheme == "http":  # requests needs another package for SOCKS
        assert requests.get(server.on("/by-requests", b"first")).text == "first"
    assert site.callers == server.callers == {"127.0.0.1" if exceptions else proxy.leaves_from}
    assert network.PASSWORD not in evidence.stored()


def test_a_proxy_that_the_notebook_names_later_is_followed(run, site, tinyproxy, monkeypatch):
    monkeypatch.setenv("https_proxy", "")  # so that it is put back
    run(OPEN, f"os.environ['https_proxy'] = '{tinyproxy.address()}'", f"!curl -s {site.url}/data")
    assert "1 request captured" in run.shown and site.callers == {tinyproxy.leaves_from}
    run("webmagic.archive(None)")
    assert os.environ["https_proxy"] == tinyproxy.address()


def test_a_client_that_kept_the_proxy_outlives_the_archive(evidence, site):
    before = dict(os.environ)
    evidence()
    kept, decrypted, tunnelled = dict(os.environ), tunnel_to(site), tunnel_to(site)
    assert get(decrypted, "/data") == b"first"
    webmagic.archive(None)
    assert dict(os.environ) == before
    assert get(decrypted, "/data") == get(tunnelled, "/data") == b"revised"
    assert curl(f"{site.url}/data", env=kept) == (0, "revised")
    evidence(offline=True)
    assert get(decrypted, "/data") == b"first"
    with pytest.raises(OSError):
        get(tunnelled, "/data")
    assert len(site.requests) == 4
    decrypted.close(), tunnelled.close()


def test_each_cell_that_uses_a_kept_tunnel_is_told(run, site, stranger):
    run(OPEN, f"!curl -s {site.url}/data")
    client = tunnel_to(stranger, "stranger.pem")
    run.names["ask"] = lambda: get(client, "/data")
    assert run("ask()", OPEN, f"!curl -s {site.url}/data\nask()") == b"first"
    assert "Not recorded" in run.shown and "replayed" not in run.shown
    with pytest.raises(OSError):
        run(f"{OPEN} --offline", "ask()")
    assert "WEB_NOT_RECORDED" in run.shown and len(stranger.requests) == 2
    client.close()


@pytest.mark.parametrize("how", ["with an alert", "in silence"])
def test_a_client_that_refuses_our_authority_fails_once(run, site, authority_file, how):
    def hang_up():
        client = tunnel_to(site)
        client.connect()
        client.close()

    pinned = f"lines = !curl -s --cacert {authority_file} {site.url}/data\nlines"
    run.names["hang_up"] = hang_up
    assert not run(OPEN, pinned if how == "with an alert" else "hang_up()")
    assert "refused capture's certificate" in run.shown and "capture.proxy" in run.shown
    assert run(pinned) == ["first"] and "Not recorded" in run.shown
    assert run(f"{OPEN} --offline", pinned) == [] and "WEB_NOT_RECORDED" in run.shown
    assert len(site.requests) == 1


def test_a_spare_connection_is_no_refusal(evidence, site):
    evidence()
    spare, used = tunnel_to(site), tunnel_to(site)
    spare.connect()
    assert get(used, "/data") == b"first"
    spare.close(), used.close()
    webmagic.archive(None)
    assert "Not recorded" not in evidence.said()


def test_a_host_that_is_never_recorded_is_not_decrypted(evidence, sites, tmp_path):
    sites.on("/simple", b"index")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "index.pem")
    sites.tls = network.serving_as(authority, "pypi.example.org")
    with open(tmp_path / "ca.pem", "ab") as trusted:
        trusted.write(authority.cert_pem.bytes())
    evidence(allow="pypi.example.org")
    assert curl("--cacert", "index.pem", "https://pypi.example.org/simple") == (0, "index")
    assert "a package index is never recorded" in evidence.said()


def test_a_request_is_recorded_once_whoever_sends_it(evidence, site):
    evidence()
    ours = {"https": os.environ["https_proxy"]}
    assert requests.get(f"{site.url}/data", proxies=ours, verify=os.environ["SSL_CERT_FILE"]).ok
    urls = [site.on(f"/many/{n}/", str(n)) for n in range(24)]
    for offline in (False, True):
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(curl, urls)) == [(0, str(n)) for n in range(24)]
        evidence(offline=not offline)
    assert len(site.requests) == len(list(evidence.folder.glob("requests/*"))) == 25


def test_webmagics_own_requests_go_past_the_proxy_and_stay_offline(evidence, site, command):
    evidence()
    webmagic.open(f"{site.url}/data")
    assert command("fetch", site.on("/online", b"text")).stderr.count("WEB_NOT_RECORDED") == 0
    assert len(site.requests) == 2 and not list(evidence.folder.glob("requests/capture-*"))
    evidence(offline=True)
    refused = command("fetch", site.on("/offline", b"text"))
    assert refused.returncode and "Offline" in refused.stdout + refused.stderr
    assert len(site.requests) == 2


def test_the_proxy_is_this_users_alone_and_keeps_no_key_on_disk(evidence, server):
    url = server.on("/echo", lambda request: request.headers)
    evidence()
    proxy = urlsplit(os.environ["http_proxy"])
    for address in (f"127.0.0.1:{proxy.port}", f"webmagic:guess@127.0.0.1:{proxy.port}"):
        assert curl("-x", address, "-w", "%{http_code}", url) == (0, "407")
    assert curl(url)[0] == 0
    assert [request.headers.get("proxy-authorization") for request in server.requests] == [None]
    assert proxy.password not in evidence.stored() + evidence.said() + repr(webmagic.archive())
    folder = Path(os.environ["SSL_CERT_FILE"]).parent
    assert folder.stat().st_mode & 0o077 == 0
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in folder.iterdir())


def test_a_sign_in_with_a_cookie_jar_replays_and_goes_on_live(evidence, site, tmp_path):
    cookie = "sid=canary7Qx91LmZ04TbW2"
    site.on("/in", Answer("welcome", headers={"Set-Cookie": cookie}))
    site.on("/me", lambda request: str(request.headers.get("cookie") == cookie))
    for offline, page in ((False, 1), (True, 1), (False, 2)):
        evidence(offline=offline)
        assert curl("-c", "jar", "-d", "password=canary-P4ss9", f"{site.url}/in") == (0, "welcome")
        assert curl("-b", "jar", f"{site.url}/me/{page}") == (0, "True")
    assert [request.path for request in site.requests] == ["/in", "/me/1", "/in", "/me/2"]
    assert "canary" not in evidence.stored()


def test_the_setting_turns_the_proxy_off_and_the_banner_says_what_escapes(new_web, site):
    with new_web().archive("evidence", capture=True) as opened:
        assert "ignore a proxy, or were started earlier, go out" in repr(opened)
    before = dict(os.environ)
    with new_web({"capture.proxy": False}).archive("evidence", capture=True) as opened:
        assert dict(os.environ) == before
        assert "subprocesses, spawned workers and native libraries go out" in repr(opened)


def test_workers_and_native_clients_that_outlive_an_archive_follow_the_next(site, web, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", os.environ["SSL_CERT_FILE"])
    url = site.on("/costs.csv", with_ranges(b"cost\n9400\n"))
    own = site.on("/own", b"own")
    both = "print(pl.scan_csv(url).collect().item(), *in_workers(lambda: requests.get(url).ok))"
    with Kernel() as kernel:
        kernel.run(
            f"import polars as pl, requests, webmagic, joblib\nurl = '{url}'\n"
            "in_workers = lambda call: joblib.Parallel(2)([joblib.delayed(call)()])"
        )
        for opening in (OPEN, "webmagic.archive(None)", f"{OPEN} --offline"):
            kernel.run(opening)
            before = len(site.requests)
            assert kernel.run(both).printed == "9400 True\n"
        assert len(site.requests) == before
        fetching = f"in_workers(lambda: webmagic.open('{own}').read())"
        assert kernel.run(fetching, fails=True).error["ename"] == "WebError"
        assert not site.received("/own")
        kernel.run(OPEN)
        assert kernel.run(fetching).result["text/plain"] == "[b'own']"
        kernel.run("joblib.externals.loky.get_reusable_executor().shutdown()")
    assert [path.name[:5] for path in Path("evidence/requests").glob("*-own*")] == ["fetch"]


def test_a_download_goes_on_while_one_archive_closes_and_another_opens(evidence, site, monkeypatch):
    monkeypatch.setattr(capturing_proxy, "_SETTLE_SECONDS", 0.1)  # which closing waits in full
    may_finish = threading.Event()

    def slowly(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n1\n\r\n")
        may_finish.wait(60)
        connection.sendall(b"2\r\n2\n\r\n0\r\n\r\n")

    evidence()
    command = [program("curl"), "-q", "-sN", site.on("/slow", Raw(slowly))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as download:
        assert download.stdout.readline() == b"1\n"
        evidence()
        may_finish.set()
        assert download.stdout.read() == b"2\n"
    assert download.returncode == 0
