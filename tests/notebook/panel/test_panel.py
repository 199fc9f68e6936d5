"""The panel in a real shell, driven by the messages that a browser would send."""

import json
import re
import threading
import time

import ipywidgets
import pytest

from tests.support.checks import fails
from tests.support.keys import KEY, key_sent
from tests.support.replies import bing_page, duckduckgo_block, rows, tavily_results, tavily_usage
from tests.support.standin import Answer
from webmagic.diagnostics.probe import QUERY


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

    def save_secret(self, name, secret):
        self.enter(name, secret)
        self[f"Save {name}"].click()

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
        ("Rows per query", "25", "search.limit", 25),
        ("Only these domains", "GOV.uk; *.nhs.uk,", "search.include_domains", ["gov.uk", "nhs.uk"]),
        ("Never these domains", "a.test", "search.exclude_domains", ["a.test"]),
        ("Keep searches", "0", "search.cache_seconds", 0),
        ("Keep pages", "1.5h", "fetch.cache_seconds", 5400),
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
    assert panel["Keep pages"].value == "90 min"
    assert "Saved: Always deny" in panel.html


def test_a_refused_value_is_not_saved_and_stays_to_be_mended(open_panel, shell, web, home):
    panel = open_panel()
    panel.enter("Always deny", "a.test, <b>.test/path")
    panel.enter("Keep pages", "-1")
    panel.enter("SearXNG address", "https://user:hunter2@search.test")
    shell.run("pass")

    assert panel.html.count("Not saved") == 3
    assert "&lt;b&gt;" in panel.html
    assert (panel["Always deny"].value, panel["Keep pages"].value) == (
        "a.test, <b>.test/path",
        "-1",
    )
    assert "hunter2" not in panel.state
    assert not (home / "state.json").exists()

    panel.enter("Always deny", "a.test")
    assert panel.html.count("Not saved") == 2
    panel.enter("Keep pages", "24 h")
    assert panel.html.count("Not saved") == 1
    panel["Reload settings and quotas"].click()
    assert "Not saved" not in panel.html
    assert panel["SearXNG address"].value == web.settings()["value"]["providers.searxng.base_url"]


def test_a_slip_is_refused_in_place_and_never_called_saved(open_panel, web):
    panel = open_panel()
    panel.enter("Bing", False)
    assert "Saved: Bing" in panel.html
    for control, typed, said in [
        ("Keep pages", "1.5", "it must be a whole number"),
        ("Keep searches", "0.5", "it must be a whole number"),
        ("Keep searches", "", "a time such as"),
        ("Rows per query", "2.7", "it must be a whole number"),
        ("Never these domains", "spam .org", "has a space"),
        ("Never these domains", "-reddit.com", "minus sign"),
        ("Always deny", "a.com and b.com", "is not a domain"),
    ]:
        panel.enter(control, typed)
        assert said in panel.html
        assert not re.search(r"Saved|quotes|search\.|fetch\.|permissions\.", panel.html)
        assert panel[control].value == typed
        panel["Reload settings and quotas"].click()
    assert list(web.settings().query("source == 'state.json'").index) == ["providers.bing.enabled"]


def test_panels_agree_and_an_edit_keeps_what_another_added(open_panel, web, home):
    old = {"format": 1, "settings": {"permissions.deny_hosts": ["org", "-old.test", "gone.test"]}}
    (home / "state.json").write_text(json.dumps(old))
    first, second = open_panel(), open_panel()
    shown = second["Always deny"].value
    assert shown == ".org, -old.test, gone.test"

    with second.root._showing:  # so that it has not yet heard of the first's edit
        first.enter("Always deny", ".org, -old.test, a.test")
        second.enter("Always deny", f"{shown}, b.test")
    web.configure({"permissions.search": "deny"})  # as another kernel would, with no cell run

    assert second["Always deny"].value == ".org, -old.test, b.test, a.test"
    first.wait_until(lambda _: first["Searching"].value == second["Searching"].value == "deny")
    assert first["Always deny"].value == second["Always deny"].value


def test_a_panel_is_locked_until_the_outermost_cell_ends(open_panel, shell):
    panel = open_panel()
    shell.names["locked"] = lambda: panel["Exa key"].disabled
    shell.run("get_ipython().run_cell('pass'); was_locked = locked()")
    assert shell.names["was_locked"]
    assert not panel["Exa key"].disabled


def test_a_panel_that_no_longer_follows_gives_way(open_panel, shell):
    panels = [open_panel() for _ in range(4)]
    assert ["wm-retired" in one.root._dom_classes for one in panels] == [True, False, False, False]
    shell.run("%reload_ext webmagic")
    panels[0].wait_until(lambda _: all("wm-retired" in one.root._dom_classes for one in panels))


def test_a_warning_lasts_as_long_as_its_cause(open_panel):
    panel = open_panel()
    panel.enter("Search with", "exa")
    assert "Exa is chosen, but has no key" in panel.html
    panel.save_secret("Exa key", KEY)
    assert "is chosen" not in panel.html
    panel.enter("Exa", False)
    assert "Exa is switched off, but is still used" in panel.html
    panel.enter("Search with", "auto")
    assert "is chosen" not in panel.html

    panel.enter("Proxy mode", "custom")
    assert "has no address" in panel.html
    panel.enter("Proxy mode", "direct")
    panel.save_secret("proxy address", "http://127.0.0.1:9")
    assert "used only once the setting “Proxy mode” is" in panel.html
    panel.enter("Proxy mode", "custom")
    assert not re.search("used only once|has no address", panel.html)


def test_a_key_can_be_typed_in_parts_and_corrected(open_panel, web, server):
    panel = open_panel()
    panel.enter("Tavily key", f"x{KEY[:9]}")
    panel.enter("Tavily key", panel["Tavily key"].value[1:] + KEY[9:])
    assert not set(KEY) & set(panel["Tavily key"].value)
    save = panel["Save Tavily key"]
    save.click()
    save.click()

    assert "Saved: Tavily key" in panel.html
    assert "is empty" not in panel.html
    assert key_sent(web, server) == KEY


def test_a_test_speaks_only_for_the_key_that_it_sent(open_panel, web, server):
    released = threading.Event()
    server.on("/tavily/usage", tavily_usage())
    server.on("/tavily/search", lambda _: released.wait(60) and tavily_results(rows()))
    web.set_key("tavily", KEY)
    panel = open_panel()

    panel["Test Tavily"].click()
    panel.wait_until(lambda _: server.received("/tavily/search"))
    web.set_key("tavily", "second-key")
    released.set()
    finish_background_work()
    assert "changed during the test" in panel.html
    assert "It works" not in panel.html

    panel["Test Tavily"].click()
    panel.wait_for("It works with the key in the vault")
    panel["Edit Tavily key"].click()
    panel.enter("Tavily key", "third-key")
    panel["Test Tavily"].click()
    assert "Not tested: save the key first" in panel.html
    panel["Save Tavily key"].click()
    assert not re.search("Not tested|It works", panel.html)
    assert len(server.received("/tavily/search")) == 2


def test_a_refused_key_is_not_ready_until_it_works_or_is_replaced(open_panel, web, server):
    refusal = Answer({"detail": {"error": "bad key"}}, 401)
    server.on("/tavily/usage", tavily_usage())
    server.on("/tavily/search", refusal, tavily_results(rows()), refusal)
    web.set_key("tavily", KEY)
    with fails("WEB_PROVIDER_UNAUTHORIZED"):
        web.search("heat pump", provider="tavily")
    panel = open_panel()
    finish_background_work()
    panel["Reload settings and quotas"].click()
    assert "Key refused" in panel.html

    panel["Test Tavily"].click()
    panel.wait_for("It works")
    assert "Key refused" not in panel.html
    with fails("WEB_PROVIDER_UNAUTHORIZED"):
        web.search("heat pump", provider="tavily")
    panel.wait_until(lambda text: "Key refused" in text and "It works" not in text)
    panel["Test Tavily"].click()
    panel.wait_for("Check the key here")
    assert "Key refused" in panel.html
    panel["Edit Tavily key"].click()
    panel.save_secret("Tavily key", "another-key")
    assert not re.search("Key refused|bad key", panel.html)


def test_it_follows_changes_made_elsewhere_without_saving_them_back(
    open_panel, shell, new_web, home
):
    panel = open_panel()
    new_web({"search.provider": "bing"})
    shell.run("pass")
    assert panel["Search with"].value == "bing"
    assert not (home / "state.json").exists()

    config = (home / "config.toml").read_bytes()
    (home / "config.toml").write_text("[search", encoding="utf-8")
    panel["Reload settings and quotas"].click()
    assert "not valid TOML" in panel.html
    with fails("INVALID_INPUT", "config.toml"):
        open_panel()
    panel.enter("Searching", "deny")
    assert ("Not saved" in panel.html, panel["Searching"].value) == (True, "allow")
    (home / "config.toml").write_bytes(config)
    panel.wait_until(lambda text: "TOML" not in text)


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
    assert "Key refused" in panel.html
    panel["Reload settings and quotas"].click()
    panel.wait_for("750 of 1,000 left")
    assert "bad key" not in panel.html


def test_changing_the_proxy_clears_its_error_and_sends_nothing(open_panel, web, server):
    web.configure({"proxy.mode": "custom"})
    web.set_key("tavily", KEY)
    panel = open_panel()
    panel.wait_for("Quota: ")

    panel.enter("Proxy mode", "direct")
    finish_background_work()
    assert "Quota: " not in panel.html
    assert not server.requests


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
    assert "the setting “Searching” forbids it" in panel.html
    assert "%web_settings" not in panel.html
    panel.enter("Searching", "allow")
    assert not re.search("DENIED|Test failed", panel.html)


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
