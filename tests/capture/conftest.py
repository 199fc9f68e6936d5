import urllib.request

import pytest

import webmagic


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
    urllib.request.install_opener(None)  # which remembers the proxy of its first use
    yield sites
    urllib.request.install_opener(None)
