"""When the browser starts and stops, and what is said when it cannot start."""

import contextlib
import os
import sys

import psutil
import pytest

import webmagic
from tests.support.checks import PROSE, article, wait_until
from tests.support.kernel import Kernel
from tests.support.standin import Answer
from webmagic.browser import browser_process
from webmagic.notebook.panel.static_summary import static_summary

ENDLESS = "<!doctype html><p>Wait<script>navigator.sendBeacon('/spinning'); for (;;);</script>"


def command_of(one):
    """Empty for a process that has ended."""
    with contextlib.suppress(psutil.Error):
        return " ".join(one.cmdline())
    return ""


def started_by(pid, having=""):
    below = psutil.Process(pid).children(recursive=True)
    ours = (
        one for one in below if any(word in command_of(one) for word in ("chrom", "playwright"))
    )
    return {one for one in ours if having in command_of(one)}


def test_an_endless_script_an_interrupt_and_a_killed_kernel_leave_no_process(web, server):
    endless, fine = server.on("/endless", ENDLESS), server.on("/fine", article())
    with Kernel() as kernel:
        pid = kernel.value("__import__('os').getpid()")

        def fetch_works():
            kernel.run(f"%web_fetch --refresh --to page {fine}")
            return PROSE in kernel.value("page.text[0]")

        def pages():
            return started_by(pid, "--type=renderer")

        assert not started_by(pid)
        assert fetch_works()
        browser = started_by(pid, "--remote-debugging-pipe") - started_by(pid, "--type=")

        request = kernel.start(f"%web_fetch {endless}")
        wait_until(lambda: server.received("/spinning"))
        spinning = max(pages(), key=psutil.Process.create_time)
        kernel.manager.interrupt_kernel()
        assert kernel.finish(request).error["ename"] == "Interrupted"
        wait_until(lambda: not command_of(spinning))
        assert fetch_works()

        limits = ["providers.browser.timeout_seconds", "providers.browser.max_wait_seconds"]
        web.configure(dict.fromkeys(limits, 1))
        error = kernel.run(f"%web_fetch {endless}", fails=True).error
        assert "a script in it, did not finish within 2 s" in error["evalue"]
        web.configure(dict.fromkeys(limits))
        wait_until(lambda: len(pages()) <= 1)  # the blank tab that it starts with
        assert fetch_works()
        assert browser and all(map(command_of, browser))  # one browser did it all

        server.requests.clear()
        kernel.start(f"%web_fetch {endless}")
        wait_until(lambda: server.received("/spinning"))
        everything = started_by(pid)
        psutil.Process(pid).kill()
        wait_until(lambda: not any(map(command_of, everything)))


def test_a_browser_that_died_is_replaced_and_an_idle_one_stops(web, server, monkeypatch):
    url = server.on("/fine", article())
    browser_process.stop_all()
    others = started_by(os.getpid())

    def ours(having=""):
        return started_by(os.getpid(), having) - others

    web.fetch(url)
    for part in ("--remote-debugging-pipe", "run-driver"):
        for one in ours(part):
            with contextlib.suppress(psutil.NoSuchProcess):
                one.kill()
        assert web.fetch(url, refresh=True)["status"][0] == "ok"

    arguments = (word for one in ours() for word in command_of(one).split())
    profile = next(word.partition("=")[2] for word in arguments if "--user-data-dir" in word)
    assert os.path.isdir(profile)
    monkeypatch.setattr(browser_process, "IDLE_SECONDS", 0)
    wait_until(lambda: not ours() and not os.path.exists(profile))


def program_that(tmp_path, says):
    script = tmp_path / "private-name"
    script.write_text(
        f"#!/bin/sh\necho run >> {tmp_path}/runs\necho '{says}' >&2\nexit 1\n", "utf-8"
    )
    script.chmod(0o755)
    return str(script)


@pytest.mark.parametrize(
    ("says", "fix"),
    [
        ("FATAL: No usable sandbox!", '"providers.browser.sandbox": False'),
        ("error while loading shared libraries", "providers.browser.executable"),
    ],
)
def test_a_browser_that_cannot_start_is_not_tried_for_each_page(
    browsing, server, tmp_path, monkeypatch, says, fix
):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    executable = program_that(tmp_path, says)
    web = browsing({"providers.browser.executable": executable, "providers.browser.sandbox": True})
    with pytest.raises(webmagic.WebError, match="20 of 20 fetches failed") as caught:
        web.fetch([f"{server.url}/{number}" for number in range(20)])

    assert fix in caught.value.fix and "private-name" not in str(caught.value)
    assert (tmp_path / "runs").read_text("utf-8").count("run") <= 6  # the pages that begin at once


@pytest.mark.parametrize(
    ("lack", "fix"),
    [
        ("Playwright", "%pip install playwright"),
        ("browser", "Install one, or give its path in providers.browser.executable"),
        ("sandbox", 'webmagic.configure({"providers.browser.sandbox": False})'),
    ],
)
def test_what_is_lacking_is_named_with_its_fix(new_web, server, monkeypatch, tmp_path, lack, fix):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(sys, "platform", "linux")
    if lack == "Playwright":
        monkeypatch.setitem(sys.modules, "playwright", None)
    elif lack == "sandbox":
        os.symlink(program_that(tmp_path, ""), tmp_path / "bin" / "chromium")
        monkeypatch.setattr(os, "geteuid", lambda: 0)
    web = new_web({"permissions.search": "deny"})

    with pytest.raises(webmagic.WebError) as caught:
        web.fetch(server.on("/page", article()), provider="browser")
    assert fix in caught.value.fix and not server.requests

    web.configure({"permissions.fetch": "deny"})
    assert web.doctor().loc["browser", "status"] == "skipped"
    web.configure({"fetch.provider": "browser"})
    status, detail = web.doctor().loc["browser"]
    assert status == "failed" and fix in detail
    assert f"no {lack.lower()}" in static_summary(web.session.context())["text/plain"]


@pytest.mark.parametrize("names_authorities", [False, True])
def test_the_headless_shell_comes_first_unless_authorities_are_named(
    browsing, server, tmp_path, monkeypatch, authority_file, names_authorities
):
    web = browsing()
    for name in ("chromium", "chromium-headless-shell"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name} > {tmp_path}/ran\n", "utf-8")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    if names_authorities:
        monkeypatch.setenv("SSL_CERT_FILE", authority_file)

    with pytest.raises(webmagic.WebError, match="did not start"):
        web.fetch(server.url)
    assert ("shell" not in (tmp_path / "ran").read_text("utf-8")) == names_authorities


def test_the_doctor_starts_no_browser(browsing, tmp_path):
    denied = {"permissions.search": "deny", "permissions.deny_hosts": ["example.com"]}
    web = browsing({"providers.browser.executable": program_that(tmp_path, ""), **denied})

    assert web.doctor(paid=True).loc["browser", "detail"].startswith("found, and not started")
    assert not (tmp_path / "runs").exists()


def test_an_empty_row_and_a_403_name_the_browser(new_web, server):
    shell = '<!doctype html><div id="root"></div><script src="/app.js"></script>'
    rows = new_web().fetch([server.on("/app", shell), server.on("/no", Answer("No", 403))])

    assert rows["status"].tolist() == ["empty", "http_error"]
    assert rows["notice"].str.contains("--provider browser").all()
