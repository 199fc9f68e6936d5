import gc
import os
import runpy
import signal
import ssl
import subprocess
import sys
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import trustme
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import webmagic
from tests.support import network
from tests.support.archives import CSV, serve_search
from tests.support.checks import article
from tests.support.home import write_config
from tests.support.kernel import Kernel, Shell
from tests.support.replies import catalogue
from tests.support.standin import Answer, Raw, StandIn
from webmagic.capture import switch
from webmagic.cli import main
from webmagic.net.tls import CA_VARIABLES

LOOPBACK_ONLY = Path(__file__).parent / "support" / "loopback_only"
runpy.run_path(str(LOOPBACK_ONLY / "sitecustomize.py"))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(LOOPBACK_ONLY), os.environ.get("PYTHONPATH")])
)
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every library that the tests have imported


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """Keep the developer's keys, proxies, authorities and folders out of every test."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith("WEBMAGIC_"):
            monkeypatch.delenv(name)
    for name in CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WEBMAGIC_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    urllib.request.install_opener(None)  # which remembers the proxy of its first use


@pytest.fixture(autouse=True)
def closed_archives(clean_environment):
    """Close the archive of every Web, however a test made it.

    Any open archive watches the whole process's connections, and a Web that is no longer used
    lives until the garbage collector finds it, or for good if it captures.
    """
    yield
    webmagic.archive(None)
    for web in [*switch._watched, *switch._capturing]:
        web.archive(None)


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    """Many tests serve a 503, and would each spend seconds waiting to retry it."""
    monkeypatch.setattr("webmagic.broker.sending.retry.FIRST_BACKOFF", 0.002)


@pytest.fixture
def server():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def sites(server, monkeypatch, tmp_path):
    """A stand-in for named HTTPS hosts, at the end of a tunnel through the usual one."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("doi.org", "arxiv.org", "example.org", "*.example.org").configure_cert(tls)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("HTTPS_PROXY", server.url)

    def tunnel(connection):
        connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        far_end.finish_request(connection, connection.getpeername())

    with StandIn(tls=tls) as far_end:
        server.on("", Raw(tunnel))
        yield far_end


@pytest.fixture
def new_web(server, tmp_path):
    """Make a Web on the stand-in: new_web({"search.limit": 3}, home="other")."""

    def make(settings=None, home="home"):
        return webmagic.Web(write_config(tmp_path / home, server.url, settings))

    return make


@pytest.fixture
def web(new_web):
    """A Web on the same home as WEBMAGIC_HOME, which magics and the command use."""
    return new_web()


@pytest.fixture
def kernel(web):
    """A real kernel on the same home as `web`, with the extension loaded."""
    with Kernel() as started:
        yield started


@pytest.fixture
def shell(web):
    """IPython in this process, on the same home as `web`, with the extension loaded."""
    main_module = sys.modules["__main__"]
    ipython = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    ipython.run_line_magic("load_ext", "webmagic")
    yield Shell(ipython)
    ipython.run_line_magic("unload_ext", "webmagic")
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main_module


@pytest.fixture
def command(web):
    """Run the real `webmagic` command on the same home as `web`."""

    def run(*arguments, stdin=""):
        return subprocess.run(
            [sys.executable, "-m", "webmagic", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run


@pytest.fixture
def cli(web, capsys):
    """The command in this process, since starting Python each time would take most of the run."""

    def run(*arguments):
        capsys.readouterr()
        code = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def study(web, server, tmp_path):
    """An archive, evidence, with a search, a page and a data file. `web` no longer has it open."""
    serve_search(server)
    url = server.on("/page", article())
    data_url = server.on("/costs.csv", Answer(CSV, headers={"Content-Type": "text/csv"}))
    with web.archive("evidence"):
        hits, page, data = web.search("heat pump"), web.fetch(url), web.fetch(data_url)
    folder = tmp_path / "evidence"
    return SimpleNamespace(
        folder=folder, url=url, data_url=data_url, hits=hits, page=page, data=data
    )


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(scope="session")
def tinyproxy(tmp_path_factory):
    with network.tinyproxy(tmp_path_factory.mktemp("tinyproxy")) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def microsocks():
    with network.microsocks() as proxy:
        yield proxy


@pytest.fixture(params=["tinyproxy", "microsocks"])
def proxy(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def authority_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    return str(path)


@pytest.fixture
def trusted(authority_file, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", authority_file)


@pytest.fixture
def secure_site(authority):
    with StandIn(tls=network.serving_as(authority, "127.0.0.1", "example.com")) as site:
        yield site


@pytest.fixture
def listed(web, server):
    """Search a catalogue that holds just these rows."""

    def search(rows, provider="crossref", query="coral", **options):
        server.on(f"/{provider}", catalogue(provider, rows))
        return web.search(query, provider=provider, **{"limit": 100} | options)

    return search


@pytest.fixture
def read(web, server):
    """Fetch pages that have these bodies."""

    def fetch(*bodies):
        start = len(server.requests)
        return web.fetch([server.on(f"/page/{n}/", body) for n, body in enumerate(bodies, start)])

    return fetch


@pytest.fixture(params=["as it is", "csv", "parquet"])
def saved(request, tmp_path):
    """Return a frame as it comes back from a file."""

    def round_trip(frame):
        if request.param == "csv":
            frame.to_csv(tmp_path / "saved.csv", index=False)
            return pd.read_csv(tmp_path / "saved.csv")
        if request.param == "parquet":
            frame.to_parquet(tmp_path / "saved.parquet")
            return pd.read_parquet(tmp_path / "saved.parquet")
        return frame

    return round_trip
