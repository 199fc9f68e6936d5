"""The panel in a real shell, driven by the messages that a browser would send."""

import json
import re
import threading
import time

import ipywidgets
import pytest

from tests.support.checks import fails
from tests.support.keys import KEY, key_sent
from tests.support.replies import bing_page, duckduckgo_block, rows, tavily_usage
from tests.support.standin import Answer
from webmagic.admin.probe import QUERY


class Panel:
    def __init__(self, shell):
        self.root = shell.run("%web_settings")

    def parts(self, widget=None, hidden=False):
        widget = widget or self.root
        if hidden or "wm-hidden" not in widget._dom_classes:
            yield widget
            for child in getattr(widget, "children", ()):
                yield from self.parts(child, hidden)

    def __getitem__(self, name):
        (found,) = (part for part in self.parts() if getattr(part, "description", "") == name)
        return found

    def enter(self, name, value):
        part = self[name]
        is_choice = isinstance(part, ipywidgets.Dropdown)
        part.set_state({"index": part.options.index(value)} if is_choice else {"value": value})

    @property
    def html(self):
        return " ".join(part.value for part in self.parts() if isinstance(part, ipywidgets.HTML))

    @property
    def state(self):
        return json.dumps([part.get_state() for part in self.parts(hidden=True)], default=str)

    def wait_until(self, holds):
        for _ in range(3000):
            if holds(re.sub("<[^>]*>", "", self.html)):
                return
            time.sleep(0.02)
        pytest.fail(self.html)

    def wait_for(self, words):
        self.wait_until(lambda text: words in text)


def finish_background_work():
    for thread in threading.enumerate():
        if thread.name == "webmagic-panel":
            thread.join()


@pytest.fixture
def open_panel(shell):
    opened = []

    def another():
        opened.append(Panel(shell))
        return opened[-1]

    yield another
    finish_background_work()
    for panel in opened:
        panel.root.close()


def test_opening_it_saves_nothing_and_lists_the_chain_in_order(open_panel, server, home):
    panel = open_panel()

    switches = [part.description for part in panel.parts() if isinstance(part, ipywidgets.Checkbox)]
    assert switches[1:3] + switches[4:8] == [
        "Tavily",
        "Exa",
        "Firecrawl",
        "SearXNG",
        "DuckDuckGo",
        "Bing",
    ]
    assert not (home / "state.json").exists()
    assert not server.requests


def test_each_control_saves_its_own_setting(open_panel, web):
    panel = open_panel()
    changes = [
        ("Search with", "exa", "search.provider", "exa"),
        ("Fetch with", "jina", "fetch.provider", "jina"),
        ("Fall back to direct", False, "fetch.fallback_to_direct", False),
        ("Bing", False, "providers.bing.enabled", False),
        ("SearXNG address", "https://s.test/", "providers.searxng.base_url", "https://s.test"),
        ("Rows per query", 25, "search.limit", 25),
        ("Only these domains", "GOV.uk; *.nhs.uk,", "search.include_domains", ["gov.uk", "nhs.uk"]),
        ("Never these domains", "a.test", "search.exclude_domains", ["a.test"]),
        ("Keep searches", 0, "search.cache_seconds", 0),
        ("Keep pages", 60, "fetch.cache_seconds", 60),
        ("Proxy mode", "direct", "proxy.mode", "direct"),
        ("Searching", "ask", "permissions.search", "ask"),
        ("Fetching", "deny", "permissions.fetch", "deny"),
        ("Always allow", "b.test", "permissions.allow_hosts", ["b.test"]),
        ("Always deny", "c.test", "permissions.deny_hosts", ["c.test"]),
    ]
    for control, typed, _, _ in changes:
        panel.enter(control, typed)

    saved = web.settings().query("source == 'state.json'")["value"].to_dict()
    assert saved == {name: value for _, _, name, value in changes}
    assert panel["Only these domains"].value == "gov.uk, nhs.uk"


def test_a_refused_value_is_not_saved_and_stays_to_be_mended(open_panel, shell, web, home):
    panel = open_panel()
    panel.enter("Always deny", "a.test, <b>.test/path")
    panel.enter("Keep pages", -1)
    panel.enter("SearXNG address", "https://user:hunter2@search.test")
    shell.run("pass")

    assert panel.html.count("Not saved") == 3
    assert "&lt;b&gt;" in panel.html
    assert (panel["Always deny"].value, panel["Keep pages"].value) == (
        "a.test, <b>.test/path",
        86400,
    )
    assert "hunter2" not in panel.state
    assert not (home / "state.json").exists()

    panel.enter("Always deny", "a.test")
    assert panel.html.count("Not saved") == 2


def test_it_follows_changes_made_elsewhere_without_saving_them_back(
    open_panel, shell, new_web, home
):
    panel = open_panel()
    new_web({"search.provider": "bing"})
    shell.run("pass")
    assert panel["Search with"].value == "bing"
    assert not (home / "state.json").exists()

    (home / "config.toml").write_text("[search", encoding="utf-8")
    panel["Reload settings and quotas"].click()
    assert "not valid TOML" in panel.html
    with fails("INVALID_INPUT", "config.toml"):
        open_panel()


def test_a_key_is_saved_only_by_a_click_and_is_never_state(open_panel, web, server):
    panel = open_panel()
    panel.enter("Tavily key", KEY)
    assert KEY not in panel.state
    assert web.settings().loc["providers.tavily.api_key", "value"] == "not set"
    panel["Save Tavily key"].click()

    panel["Edit Tavily key"].click()
    panel.enter("Tavily key", "abandoned-key")
    panel["Cancel changing Tavily key"].click()
    panel["Edit Tavily key"].click()
    panel["Save Tavily key"].click()
    assert "is empty" in panel.html
    panel["Cancel changing Tavily key"].click()
    panel["Delete Tavily key"].click()
    panel["Cancel changing Tavily key"].click()

    assert key_sent(web, server) == KEY


def test_a_key_from_the_environment_says_so_and_cannot_be_deleted(open_panel, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", KEY)
    panel = open_panel()
    assert "In $EXA_API_KEY" in panel.html
    assert "quota not reported" in panel.html
    assert panel["Delete Exa key"].disabled
    assert KEY not in panel.state


def test_a_slow_quota_holds_nothing_up_and_an_old_keys_is_dropped(open_panel, web, server):
    released = threading.Event()

    def usage(request):
        if KEY in request.headers["authorization"]:
            return released.wait(60) and tavily_usage(used=999)
        return tavily_usage(used=250)

    server.on("/tavily/usage", usage)
    web.set_key("tavily", KEY)
    panel = open_panel()
    assert "asking for the quota" in panel.html
    panel.wait_until(lambda _: server.requests)

    panel["Edit Tavily key"].click()
    panel.enter("Tavily key", "another-key")
    panel["Save Tavily key"].click()
    panel.wait_for("750 of 1,000 left")
    released.set()
    finish_background_work()
    assert "750 of 1,000 left" in panel.html


def test_a_vendor_that_is_off_is_not_asked_and_its_words_stay_text(open_panel, web, server):
    server.on(
        "/tavily/usage", Answer({"detail": {"error": "<img src=x> bad key"}}, 401), tavily_usage()
    )
    web.configure({"providers.tavily.enabled": False})
    web.set_key("tavily", KEY)
    panel = open_panel()
    assert "asking for the quota" not in panel.html

    panel.enter("Tavily", True)
    panel.wait_for("&lt;img src=x&gt; bad key")
    panel["Reload settings and quotas"].click()
    panel.wait_for("750 of 1,000 left")
    assert "bad key" not in panel.html


def test_a_click_on_test_answers_ask_but_not_deny(open_panel, web, server):
    server.on("/bing", bing_page(rows(topic=QUERY)))
    web.configure({"permissions.search": "ask"})
    panel = open_panel()

    panel["Test Bing"].click()
    panel.wait_for("It works: 3 results")
    panel.enter("Searching", "deny")
    panel["Test Bing"].click()
    panel.wait_for("WEB_PERMISSION_DENIED")
    assert len(server.requests) == 1


def test_a_cooldown_shows_its_time_and_ends_by_itself(open_panel, server):
    server.on("/duckduckgo", duckduckgo_block())
    server.on("/bing", Answer("", 429, {"Retry-After": 1}))
    panel = open_panel()

    panel["Test DuckDuckGo"].click()
    panel.wait_for("Cooldown, 15 min left")
    panel["Test Bing"].click()
    finish_background_work()
    assert "HTTP 429" in panel.html
    panel.wait_until(lambda text: text.count("Cooldown") == 1)
