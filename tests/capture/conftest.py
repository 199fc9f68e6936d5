import gzip
import warnings

import pytest

import webmagic
from tests.support.archives import contents
from webmagic.capture import running
from webmagic.capture.hooks import hook_support


@pytest.fixture(autouse=True)
def no_session_outlives_a_test():
    """The hooks stay for as long as a session might hold a dummy, which is for good."""
    remove_hooks()
    yield
    remove_hooks()


def remove_hooks():
    webmagic.archive(None)
    if hook_support.recorder:
        hook_support.recorder.issued.gave_dummies = False
        running.stop()


@pytest.fixture
def evidence(web, tmp_path):
    """Open the archive anew, as a new run of a script would."""

    def reopen(**options):
        options = {"capture": True, "allow": "127.0.0.1"} | options
        webmagic.archive(reopen.folder, **options)

    def stored():
        files = contents(reopen.folder)
        plain = (gzip.decompress(x) if x[:2] == b"\x1f\x8b" else x for x in files.values())
        return "\n".join([*files, *(content.decode("latin-1") for content in plain)])

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        reopen.folder, reopen.stored = tmp_path / "evidence", stored
        reopen.said = lambda: "\n".join(str(one.message) for one in caught)
        yield reopen


@pytest.fixture
def run(shell):
    """Run cells, and return the last one's value. `run.shown` is what the last one displayed."""

    def run_cells(*cells):
        for cell in cells:
            displayed.clear()
            try:
                value = shell.run(cell)
            finally:
                run_cells.shown = "\n".join(filter(None, displayed))
        return value

    displayed = []
    shell.ipython.display_pub.publish = lambda data, *_, **__: displayed.append(data["text/plain"])
    shell.run("import io, os, requests, httpx, urllib3, urllib.request, webmagic, pandas as pd")
    run_cells.names = shell.names
    yield run_cells
    webmagic.archive(None)


@pytest.fixture
def public(sites, monkeypatch, tmp_path):
    """The stand-in for https://*.example.org, which requests trusts too."""
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    return sites
