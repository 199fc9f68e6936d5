import os
import shlex

import pytest

from tests.browser import sites
from tests.support.needs import program
from webmagic.browser import browser_process

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    program("npm")
    return sites.build(tmp_path_factory.mktemp("apps"))


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """Chromium, with WebRTC let onto loopback, so that the guard has something to stop there."""
    script = tmp_path_factory.mktemp("chromium") / "chromium"
    command = f'exec {shlex.quote(program("chromium"))} --allow-loopback-in-peer-connection "$@"'
    script.write_text(f"#!/bin/sh\n{command}\n", encoding="utf-8")
    script.chmod(0o755)
    return str(script)


@pytest.fixture(scope="module", autouse=True)
def stop_the_browser():
    yield
    browser_process.stop_all()


@pytest.fixture
def browsing(new_web, chromium):
    """Make a Web that fetches with the browser, and is patient enough for a loaded machine."""

    def make(settings=None, **where):
        usual = {
            "fetch.provider": "browser",
            "providers.browser.executable": chromium,
            "providers.browser.sandbox": not IS_ROOT,
            "providers.browser.max_wait_seconds": 90,
        }
        return new_web(usual | (settings or {}), **where)

    return make


@pytest.fixture
def web(browsing):
    return browsing()
