"""The browser's process: started on first use, shared by every batch, and stopped when idle."""

from __future__ import annotations

import asyncio
import atexit
import base64
import contextlib
import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from playwright.async_api import Browser, Error, async_playwright

from webmagic.browser.installation import NO_SANDBOX_FIX, NotSetUp
from webmagic.errors import Code, WebError
from webmagic.net.request_context import POLL_SECONDS, check_interrupt
from webmagic.net.tls import Trust, named_authorities

IDLE_SECONDS = 120

_START_SECONDS = 60
_STOP_SECONDS = 5
# Chromium heeds only one such list, so this repeats what we need of Playwright's.
_DISABLED_FEATURES = (
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "MediaRouter", "OptimizationHints", "PaintHolding"),
    "AutofillServerCommunication",  # it tells Google of a page's forms
    # Processes that each context would start and never use: over half of a small page's cost.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    "RenderDocument",  # which builds a tab's frame a second time for its first page
)
FLAGS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # Each page has a guarding proxy of its own. What the browser asks for itself goes nowhere.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # UDP would pass by any proxy.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
)
_SANDBOX_FAILURES = ("sandboxing failed", "No usable sandbox", "sandbox helper", "new namespace")

Result = TypeVar("Result")


class Launch(NamedTuple):
    """What a running browser cannot change."""

    executable: str
    sandbox: bool
    trust: Trust


class BrowserProcess:
    """One browser, with the thread and event loop that drive it, since a kernel's own is taken.

    Playwright's driver ends the browser when this process dies, however it dies.
    """

    browser: Browser  # once it has started

    def __init__(self, launch: Launch) -> None:
        self.users = 0  # this and `last_used` change under `_lock`
        self.last_used = time.monotonic()
        self.retired = False  # it takes no new page, and stops after its last one
        self.started: Future[None] = Future()
        self._launch = launch
        self._exiting = False
        self._thread = threading.Thread(target=self._main, name="webmagic-browser", daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, Result], stop: threading.Event) -> Result:
        """Run `work` on the browser's loop. An interrupt cancels it."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return _result(future, stop)
        finally:
            future.cancel()

    def stop(self) -> None:
        self.retired = self._exiting = True
        self._thread.join(_STOP_SECONDS)

    def _main(self) -> None:
        try:
            with (
                tempfile.TemporaryDirectory(
                    None, "webmagic-", ignore_cleanup_errors=True
                ) as folder,
                asyncio.Runner(loop_factory=_new_loop) as runner,
            ):
                self._loop = runner.get_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(32, "webmagic-browser"))
                # What fails in a page that is already closed must not be printed in some cell.
                self._loop.set_exception_handler(lambda loop, details: None)
                runner.run(self._serve(Path(folder)))
        except Exception as error:
            if not self.started.done():
                self.started.set_exception(_start_failure(error, self._launch))
        finally:
            self.retired = True

    async def _serve(self, profile: Path) -> None:
        async with async_playwright() as playwright:
            _add_authorities(profile, self._launch.trust)
            first = await playwright.chromium.launch_persistent_context(
                profile,
                executable_path=self._launch.executable,
                chromium_sandbox=self._launch.sandbox,
                args=FLAGS,
                handle_sigint=False,  # a kernel's interrupt goes to its whole process group
                timeout=_START_SECONDS * 1000,
            )
            assert first.browser
            self.browser = first.browser
            self.started.set_result(None)
            while not self._is_done():
                await asyncio.sleep(4 * POLL_SECONDS)
            await asyncio.wait_for(first.close(), _STOP_SECONDS)

    def _is_done(self) -> bool:
        with _lock:
            is_idle = not self.users and time.monotonic() - self.last_used > IDLE_SECONDS
            self.retired = self.retired or is_idle or not self.browser.is_connected()
            return self._exiting or (self.retired and not self.users)


_lock = threading.Lock()
_running: dict[Launch, BrowserProcess] = {}


@contextlib.contextmanager
def browser_process(launch: Launch, stop: threading.Event) -> Iterator[BrowserProcess]:
    """Give the running browser, which is started if need be, and keep it running meanwhile."""
    with _lock:
        process = _running.get(launch)
        if not process or process.retired:
            process = _running[launch] = BrowserProcess(launch)
        process.users += 1
    try:
        _result(process.started, stop)
        yield process
    finally:
        with _lock:
            process.users -= 1
            process.last_used = time.monotonic()


@atexit.register
def stop_all() -> None:
    while _running:
        _running.popitem()[1].stop()


def _forget_the_parents() -> None:
    global _lock
    _lock = threading.Lock()
    _running.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents)


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":  # where a kernel's own kind of loop cannot start a process
        return asyncio.ProactorEventLoop()
    return asyncio.SelectorEventLoop()


def _result(future: Future[Result], stop: threading.Event) -> Result:
    while not wait([future], POLL_SECONDS).done:
        check_interrupt(stop)
    return future.result()


def _add_authorities(profile: Path, trust: Trust) -> None:
    """Chromium reads no SSL_CERT_FILE. This is the preference behind its CACertificates policy."""
    encoded = [base64.b64encode(one).decode() for one in named_authorities(trust)]
    (profile / "Default").mkdir()
    preferences = json.dumps({"certificates": {"ca_certificates": encoded}})
    (profile / "Default" / "Preferences").write_text(preferences, encoding="utf-8")


def _start_failure(error: Exception, launch: Launch) -> WebError:
    """Playwright's message holds the browser's log, with the user's paths, so it is not quoted."""
    if isinstance(error, WebError):
        return error
    if not isinstance(error, Error):
        cause = f"Playwright did not start ({type(error).__name__})"
        return WebError(Code.INVALID_INPUT, cause, "Run %pip install --upgrade playwright")
    if launch.sandbox and any(sign in error.message for sign in _SANDBOX_FAILURES):
        return NotSetUp(
            "sandbox", "this system does not let the browser have a sandbox", NO_SANDBOX_FIX
        )
    fix = "Give the path of a working Chrome, Edge or Chromium in providers.browser.executable."
    return NotSetUp("browser", "the browser did not start", fix)
