"""What is left unrecorded, what is said about it, and how long the hooks last."""

import json
import subprocess
import sys
import threading
import warnings

import pytest

import webmagic
from tests.support import network
from tests.support.archives import run as run_program
from tests.support.standin import Answer, Raw, StandIn
from webmagic.capture import recordable

OPEN = "%web_archive evidence --capture"
URL = "https://api.example.org/x"


def recorded(tmp_path):
    return list((tmp_path / "evidence").glob("requests/*"))


def test_pandas_reads_a_public_file_once(run, public):
    public.on("/rate.csv", b"rate\n14\n", b"rate\n99\n")
    cell = "pd.read_csv('https://example.org/rate.csv')['rate'][0]"
    assert run(OPEN, cell) == 14
    assert run.shown.startswith("example.org · 1 request captured · live · archived in evidence · ")
    assert run(cell) == run(f"{OPEN} --offline", cell) == 14
    assert run("1 + 1") and run.shown == ""


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("post(URL)", "it is a POST"),
        ("get(URL, headers={'Authorization': 'Bearer x'})", "it carries a credential"),
        ("get(URL, params={'api_key': 'x'})", "it carries a credential"),
        ("get(URL, cookies={'a': 'b'})", "it carries a credential or cookie"),
        ("get(URL, data='q')", "it carries a body"),
    ],
)
def test_without_allow_it_passes_online_and_is_refused_offline(run, public, tmp_path, call, reason):
    public.on("/x", "private")
    cell = f"requests.{call}.text"
    assert run(f"URL = {URL!r}", OPEN, cell) == "private"
    assert reason in run.shown
    assert run.shown.endswith("Add --allow api.example.org to record it.")
    assert not recorded(tmp_path)
    with pytest.raises(webmagic.WebError, match=f"was not sent.*{reason}"):
        run(f"{OPEN} --offline", cell)
    assert len(public.requests) == 1
    run(f"{OPEN} --allow api.example.org", cell)
    assert run(f"{OPEN} --allow api.example.org --offline", cell) == "private"


def test_a_write_always_reaches_its_server_and_offline_never(run, server, tmp_path):
    cell = f"requests.put({server.on('/x', 'done')!r}, data=io.BytesIO(b'1')).text"
    assert run(f"{OPEN} --allow 127.0.0.1", cell) == run(cell) == "done"
    assert "PUT is never recorded" in run.shown
    with pytest.raises(webmagic.WebError, match="was not sent"):
        run(f"{OPEN} --allow 127.0.0.1 --offline", cell)
    assert [request.body for request in server.requests] == [b"1", b"1"]


def test_loopback_passes_offline_unless_it_is_named(run, server):
    cell = f"requests.get({server.on('/x', 'local')!r}).text"
    assert run(OPEN, f"{OPEN} --offline --allow 127.0.0.1:1", cell) == "local"
    assert "it goes to this machine" in run.shown
    with pytest.raises(webmagic.WebError, match="has no capture"):
        run(f"{OPEN} --offline --allow 127.0.0.1:{server.port}", cell)


def test_a_public_name_for_a_private_address_needs_allow(run, public, monkeypatch, tmp_path):
    from ipaddress import ip_address

    monkeypatch.setattr("webmagic.net.guard.resolve", lambda *_: [ip_address("127.0.0.2")])
    public.on("/x", "intranet")
    assert run(OPEN, f"requests.get({URL!r}).text") == "intranet"
    assert "private host" in run.shown
    assert not recorded(tmp_path)


@pytest.mark.parametrize("has_length", [True, False])
def test_a_large_body_is_recorded_only_when_asked(run, public, monkeypatch, tmp_path, has_length):
    monkeypatch.setattr(recordable, "LARGE_BODY_BYTES", 1000)
    endless = Raw(lambda sock: sock.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 2000))
    public.on("/x", b"x" * 2000 if has_length else endless)
    cell = f"len(requests.get({URL!r}).content)"
    assert run(OPEN, cell) == 2000
    assert "its reply is over 100 MB. Add --allow" in run.shown
    assert not recorded(tmp_path)
    assert run(f"{OPEN} --allow api.example.org", cell) == 2000
    assert recorded(tmp_path)


def test_a_zip_replays_and_names_what_it_lacks(run, public):
    public.on("/", lambda request: request.path)
    run(OPEN, f"requests.get({URL!r})", "webmagic.pack('evidence')")
    cell = f"requests.get({URL!r}).text, requests.get('{URL}2').text"
    assert run("%web_archive evidence.zip --capture", cell) == ("/x", "/x2")
    assert "evidence.zip is read-only" in run.shown
    assert len(public.requests) == 2


def test_a_request_with_no_reply_is_named(run):
    with pytest.raises(OSError):
        run(
            f"{OPEN} --allow 127.0.0.1", f"requests.get('http://127.0.0.1:{network.closed_port()}')"
        )
    assert "it got no reply" in run.shown


def test_http_client_is_named_and_offline_refused_even_when_already_connected(run, public, server):
    public.on("/x", "today")
    run(f"""
import http.client
connection = http.client.HTTPSConnection('127.0.0.1', {server.port})
connection.set_tunnel('api.example.org')
def get():
    connection.request('GET', '/x')
    return connection.getresponse().read()""")
    assert run(OPEN, "get()") == b"today"
    assert run.shown.startswith("Not recorded: a connection to api.example.org, which capture")
    assert "\n" not in run.shown
    with pytest.raises(webmagic.WebError, match=r"api\.example\.org was refused"):
        run(f"{OPEN} --offline", "get()")
    assert len(public.requests) == 1


def test_offline_a_raw_socket_is_refused_but_a_local_service_is_not(run, sites, server):
    connect = "import socket; socket.create_connection(('127.0.0.1', {})).close()".format
    run(OPEN, f"{OPEN} --offline --allow 127.0.0.1")
    with pytest.raises(webmagic.WebError, match=r"the proxy at 127\.0\.0\.1"):
        run(connect(server.port))
    with StandIn() as local:
        run(connect(local.port))
    assert run.shown == ""


def test_webmagics_own_requests_are_not_captured(run, public):
    public.on("/x", Answer(b"a\n1\n", headers={"Content-Type": "text/csv"}))
    run(OPEN, f"webmagic.fetch({URL!r})")
    assert "captur" not in run.shown
    assert "1 fetch, recorded" in repr(webmagic.archive())


def test_without_capture_each_host_is_warned_of_once(run, public, server):
    public.on("/", "a\n1\n")
    run("%web_archive evidence")
    banner = repr(run("%web_archive evidence --offline"))
    assert "webmagic sends nothing" in banner
    assert "Those of other code, such as pandas, go out" in banner
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for host in ("example.org", "example.org", "api.example.org"):
            run(f"pd.read_csv('https://{host}/a.csv')")
        run("%web_archive --close", "pd.read_csv('https://other.example.org/a.csv')")
    said = [str(one.message) for one in caught if one.category is webmagic.WebWarning]
    assert [text.split(",")[0] for text in said] == [
        "Other code contacted example.org",
        "Other code contacted api.example.org",
    ]
    assert "Open it with --capture" in said[0]


def test_the_banner_says_what_escapes(web):
    with web.archive("evidence", capture=True, allow=["api.example.org"]) as opened:
        assert "whatever obeys a proxy" in repr(opened)
        assert "api.example.org" in repr(opened)


def test_a_script_is_warned_at_once(web, server):
    import requests

    with (
        web.archive("evidence", capture=True),
        pytest.warns(webmagic.WebWarning, match=r'Add allow=\["127\.0\.0\.1:\d+"\]'),
    ):
        requests.get(server.url)


SCRIPT = """
import json, os, sys, webmagic
LIBRARIES = ["urllib.request", "urllib3", "requests", "httpx", "httpx2", "aiohttp"]
before = (list(sys.meta_path), dict(os.environ))
with webmagic.Web().archive("evidence", capture=True):
    imported = [name for name in LIBRARIES if name in sys.modules]
    import aiohttp, httpx, urllib3, urllib.request
    def hooked():
        methods = [
            urllib.request.AbstractHTTPHandler.do_open, urllib3.HTTPConnectionPool.urlopen,
            httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request,
            aiohttp.ClientSession._request,
        ]
        return ["webmagic" in method.__code__.co_filename.split(os.sep)[-4] for method in methods]
    during = hooked()
untouched = before == (sys.meta_path, dict(os.environ))
print(json.dumps([imported, during, hooked(), untouched, type(httpx.__loader__).__name__]))
"""


def test_hooks_import_nothing_catch_later_imports_and_go_on_closing():
    imported, during, after, untouched, loader = json.loads(
        run_program(sys.executable, "-c", SCRIPT)
    )
    assert imported == []
    assert all(during)
    assert not any(after)
    assert untouched  # a dead proxy in the environment would outlive the archive
    assert loader == "SourceFileLoader"


def test_a_block_puts_back_the_capture_that_it_interrupted(run, server, tmp_path):
    get = f"requests.get('{server.on('/', 'x')}{{}}')".format
    run(f"{OPEN} --allow 127.0.0.1", f"with webmagic.archive('other'): {get('a')}", get("b"))
    assert len(recorded(tmp_path)) == 1
    assert not (tmp_path / "other" / "requests").exists()


def test_two_threads_cannot_capture_into_two_archives(web, new_web):
    errors = []

    def open_another():
        try:
            new_web().archive("public", capture=True)
        except webmagic.WebError as error:
            errors.append(str(error))

    with web.archive("private", capture=True):
        thread = threading.Thread(target=open_another)
        thread.start()
        thread.join()
    assert "capture takes in the whole process" in errors[0]


@pytest.mark.parametrize(
    ("library", "missing", "reason"),
    [
        ("urllib3", "urllib3.response.HTTPResponse.read1", "needs version 2.2"),
        ("httpx", "httpx.HTTPTransport.handle_request", "not supported"),
    ],
)
def test_a_version_that_cannot_be_hooked_is_reported(web, monkeypatch, library, missing, reason):
    monkeypatch.delattr(missing)
    with pytest.warns(webmagic.WebWarning, match=f"through {library} .*{reason}"):
        opened = web.archive("evidence", capture=True)
    with opened:
        pass


FORKING = """
import multiprocessing, sys, urllib.request, webmagic
def read(n): return urllib.request.urlopen(f"{sys.argv[1]}?n={n}").read().decode()
for offline in (False, True):
    webmagic.archive("evidence", capture=True, allow="127.0.0.1", offline=offline)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(read, range(4)))
"""


def test_forked_workers_record_and_replay(server):
    url = server.on("/x", lambda request: request.params["n"])
    assert run_program(sys.executable, "-c", FORKING, url) == "['0', '1', '2', '3']\n" * 2
    assert len(server.requests) == 4


def test_a_stream_still_open_at_exit_is_recorded(server, tmp_path):
    url = server.on("/big", b"x" * 3_000_000)
    script = f"""
import urllib.request, webmagic
webmagic.archive("evidence", capture=True, allow="127.0.0.1")
reply = urllib.request.urlopen({url!r})
reply.read(10)"""
    run_program(sys.executable, "-c", script)
    assert [json.loads(path.read_bytes())["outcome"] for path in recorded(tmp_path)] == ["partial"]


def test_a_program_that_ends_while_capturing_ends_quietly():
    script = """
import IPython, webmagic
IPython.InteractiveShell.instance()
webmagic.archive("evidence", capture=True)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_cdns_cookie_within_a_redirect_is_no_credential(run, public):
    public.on("/x", Answer(status=302, headers={"Location": "/y", "Set-Cookie": "__cf_bm=a1"}))
    public.on("/y", "14")
    cell = f"requests.get({URL!r}).text"
    assert run(OPEN, cell) == run(f"{OPEN} --offline", cell) == "14"
    assert public.received("/y")[0].headers["cookie"] == "__cf_bm=a1"


def test_a_local_dask_and_its_downloads_through_webmagic_work_offline(kernel, server):
    url = server.on("/rate.csv", b"14", b"99")
    cell = f"""
import distributed
def rate(): return __import__("webmagic").open({url!r}).read().decode()
with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0") as dask:
    got = dask.submit(rate).result()"""
    kernel.run(f"{OPEN} --allow 127.0.0.1")
    kernel.run(f"import webmagic; webmagic.open({url!r}).close()")
    kernel.run(f"{OPEN} --allow 127.0.0.1 --offline")
    shown = kernel.run(cell).displays
    assert kernel.value("got") == "14"
    assert not [one for one in shown if "connection" in one["text/plain"]]
