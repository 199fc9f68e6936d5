"""Finding Playwright and a browser, without starting either."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.net.tls import trust_now

NO_SANDBOX_FIX = (
    'To run pages without one, call webmagic.configure({"providers.browser.sandbox": False}).'
)

# A full browser builds a window for each page, though it shows none, which is 40% of the work.
_HEADLESS_SHELLS = ("chrome-headless-shell", "chromium-headless-shell")
_ON_PATH = (
    *("google-chrome", "google-chrome-stable", "microsoft-edge", "microsoft-edge-stable"),
    *("chromium", "chromium-browser"),
)
_MAC_APPS = ("Google Chrome", "Microsoft Edge", "Chromium")
_WINDOWS_PROGRAMS = (
    r"Google\Chrome\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"Chromium\Application\chrome.exe",
)


class NotSetUp(WebError):
    """The browser cannot run on this machine as it is. No path is named: failures are recorded."""

    def __init__(self, lack: str, cause: str, fix: str) -> None:
        super().__init__(Code.INVALID_INPUT, cause, fix)
        self.lack = lack  # in a word, for the panel

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.lack, self.cause, self.fix), self.__dict__


def find_browser(settings: Mapping[str, Any]) -> str:
    """Return the program to start, or raise `NotSetUp`."""
    if not find_spec("playwright"):
        raise NotSetUp("Playwright", "Playwright is not installed", "Run %pip install playwright")
    program: str | None
    if named := settings["executable"]:
        if not (program := shutil.which(os.path.expanduser(named))):
            cause = "providers.browser.executable names no program"
            raise NotSetUp("browser", cause, "Correct it, or empty it to search the usual places.")
    elif not (program := next(filter(None, map(shutil.which, _usual_places())), None)):
        fix = "Install one, or give its path in providers.browser.executable."
        raise NotSetUp("browser", "Chrome, Edge or Chromium was not found", fix)
    if settings["sandbox"] and sys.platform == "linux" and os.geteuid() == 0:
        raise NotSetUp("sandbox", "the browser has no sandbox when root runs it", NO_SANDBOX_FIX)
    return program


def _usual_places() -> Iterator[str]:
    if not trust_now(strict=True).bundles:  # a shell has no way to be told of other authorities
        yield from _HEADLESS_SHELLS
    yield from _ON_PATH
    if sys.platform == "darwin":
        for app in _MAC_APPS:
            for folder in ("/Applications", os.path.expanduser("~/Applications")):
                yield f"{folder}/{app}.app/Contents/MacOS/{app}"
    elif sys.platform == "win32":
        for program in _WINDOWS_PROGRAMS:
            for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
                if folder := os.environ.get(variable):
                    yield os.path.join(folder, program)
