import os

import pytest

from tests.browser import sites
from tests.support.needs import program
from webmagic.browser import browser_process

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    program("npm")
    return sites.build(tmp_path_factory.mktemp("apps"))


@pytest.fixture(scope="package", autouse=True)
def stop_the_browser():
    yield
    browser_process.stop_all()


@pytest.fixture
def browsing(new_web):
    """Make a Web that fetches with the browser, and is patient enough for a loaded machine.

    That is the headless shell, if there is one, and otherwise or with `trusted` the full browser.
    """
    program("chromium")

    def make(settings=None, **where):
        usual = {
            "fetch.provider": "browser",
            "providers.browser.sandbox": not IS_ROOT,
            "providers.browser.max_wait_seconds": 90,
        }
        return new_web(usual | (settings or {}), **where)

    return make


@pytest.fixture
def web(browsing):
    return browsing()
