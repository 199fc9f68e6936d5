import os
import runpy
from pathlib import Path

import pytest

import webmagic
from tests.support.standin import StandIn

LOOPBACK_ONLY = Path(__file__).parent / "support" / "loopback_only"
runpy.run_path(str(LOOPBACK_ONLY / "sitecustomize.py"))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(LOOPBACK_ONLY), os.environ.get("PYTHONPATH")])
)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """Keep the developer's keys, proxies and folders out of every test."""
    for name in list(os.environ):
        if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith("WEBMAGIC_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WEBMAGIC_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def new_web(server, tmp_path):
    """Make a Web on the stand-in: new_web({"search.limit": 3}, home="other")."""
    from tests.support.home import write_config

    def make(settings=None, home="home"):
        return webmagic.Web(write_config(tmp_path / home, server.url, settings))

    return make


@pytest.fixture
def web(new_web):
    """A Web on the same home as WEBMAGIC_HOME, which magics and the command use."""
    return new_web()
