"""The panel in a real shell, driven by the messages that a browser would send."""

import json
import os
import re
import threading
import time

import pytest

from tests.support.checks import fails
from tests.support.keys import KEY, key_sent
from tests.support.replies import bing_page, duckduckgo_block, rows, tavily_results, tavily_usage
from tests.support.standin import Answer
from webmagic.diagnostics.probe import QUERY

BAD_KEY = Answer({"detail": {"error": "bad key"}}, 401)


class Panel:
    """The browser's end. `panel["Bing"]` is the part with that title, in the latest view."""

    def __init__(self, shell):
        self.widget = shell.run("%web_settings")
        self.heard = []
        self.widget.send = self.heard.append
        self.ask("look")

    def ask(self, action, secret="", **request):
        content = {"id": object(), "action": action, **request}
        data = {"method": "custom", "content": content}
        self.widget._handle_msg({"content": {"data": data}, "buffers": [secret.encode()]})
        return next(one for one in self.heard if one.get("id") is content["id"])

    @property
    def view(self):
        return [one["view"] for one in self.heard if one][-1]

    def parts(self):
        view = self.view
        for part in view["choosers"] + [one for page in view["pages"] for one in page["parts"]]:
            yield from filter(None, [part, part.get("entry")])

    def __getitem__(self, title):
        (found,) = (part for part in self.parts() if part["title"] == title)
        return found

    def enter(self, title, value):
        """Change a setting, and return why that was refused, if it was."""
        part = self[title].get("switch") or self[title]
        return self.ask("set", name=part["name"], value=value, shown=part["list"]).get("refusal")

    def row(self, title):
        """Return a provider's words, once its requests have been answered."""
        finish_background_work()
        part = self[title]
        return " | ".join([part["status"], part["quota"], *(text for text, _ in part["notes"])])

    def test(self, title):
        self.ask("test", name=self[title]["name"])
        return self.row(title)


def wait_until(holds):
    for _ in range(3000):
        if holds():
            return
        time.sleep(0.02)
    pytest.fail("It never came about.")


def finish_background_work():
    while working := [one for one in threading.enumerate() if one.name == "webmagic-panel"]:
        working[0].join()


@pytest.fixture
def open_panel(shell, monkeypatch):
    monkeypatch.setattr("webmagic.notebook.panel.panel._POLL_SECONDS", 0.1)
    opened = []

    def another():
        opened.append(Panel(shell))
        return opened[-1]

    yield another
    finish_background_work()
    for panel in opened:
        panel.widget.close()


@pytest.fixture
def tavily(web, server):
    """Tavily has a key, and counts each search against its quota."""
    server.on("/tavily/usage", lambda _: tavily_usage(250 + len(server.received("/tavily/search"))))
    server.on("/tavily/search", tavily_results(rows()))
    web.set_key("tavily", KEY)


def test_opening_it_saves_nothing_and_lists_the_chain_in_order(open_panel, server, home):
    switches = [part["title"] for part in open_panel().parts() if part.get("switch")]

    assert switches[:2] == ["Tavily", "Exa"]
    assert switches[3:7] == ["Firecrawl", "SearXNG", "DuckDuckGo", "Bing"]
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
        ("E-mail for catalogues", "a@example.org", "search.contact", "a@example.org"),
        ("E-mail for sites", "b@example.org", "fetch.contact", "b@example.org"),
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
        assert panel.enter(control, typed) is None

    saved = web.settings().query("source == 'state.json'")["value"].to_dict()
    assert saved == {name: value for _, _, name, value in changes}
    assert panel["Only these domains"]["value"] == "gov.uk, nhs.uk"
    for time_ in ("90 min", "24 h", "36 h", "7 days"):
        panel.enter("Keep pages", time_)
        assert panel["Keep pages"]["value"] == time_


def test_the_contact_field_names_the_catalogues_that_get_it(open_panel, web, server):
    panel = open_panel()
    panel.enter("E-mail for catalogues", "canary@example.org")
    catalogues = [part for part in panel.parts() if part["kind"] == "provider"]
    catalogues = [part for part in catalogues if not part["switch"] and part["is_testable"]]
    told = set()
    for part in catalogues:
        if part["name"] not in panel["Fetch with"]["choices"]:
            before = len(server.requests)
            panel.test(part["title"])
            told |= {part["title"] for one in server.requests[before:] if "canary" in str(one)}

    assert told == set(re.findall(r"(?<= )[A-Z]\w+", panel["E-mail for catalogues"]["hint"]))


def test_a_slip_is_refused_in_the_panels_words(open_panel, home):
    panel = open_panel()
    for control, typed, said in [
        ("Keep pages", "1.5", "it must be a whole number"),
        ("Keep searches", "", "a time such as"),
        ("Rows per query", "2.7", "it must be a whole number"),
        ("E-mail for sites", "me", "it must be an e-mail address"),
        ("SearXNG address", "https://user:hunter2@search.test", "no user name"),
        ("Never these domains", "spam .org", "has a space"),
        ("Never these domains", "-reddit.com", "minus sign"),
        ("Always deny", "a.com and b.com", "is not a domain"),
    ]:
        refusal = panel.enter(control, typed)
        assert said in refusal
        assert not re.search(r"quotes|search\.|fetch\.|permissions\.|hunter2", refusal)
    assert not (home / "state.json").exists()


def test_a_domain_cannot_be_both_wanted_and_ruled_out(open_panel, web):
    panel = open_panel()
    panel.enter("Only these domains", "a.test, docs.b.test")

    for typed in ("a.test", "b.test"):
        assert "“Only these domains”" in panel.enter("Never these domains", typed)
    assert panel.enter("Never these domains", "ads.a.test") is None
    assert "ruled out" in panel.enter("Only these domains", "ads.a.test")
    with fails("INVALID_INPUT", "ruled out"):
        web.configure({"search.include_domains": ["c.test"], "search.exclude_domains": ["c.test"]})
    web.configure({"search.include_domains": ["ads.a.test"], "search.exclude_domains": []})
    web.configure({"search.include_domains": None, "search.exclude_domains": ["a.test"]})


def test_an_edit_to_a_list_keeps_what_another_kernel_did_meanwhile(open_panel, web, home):
    old = {"format": 1, "settings": {"permissions.deny_hosts": ["org", "-old.test", "gone.test"]}}
    (home / "state.json").write_text(json.dumps(old))
    panel = open_panel()
    part = panel["Always deny"]
    assert part["value"] == ".org, -old.test, gone.test"

    web.configure({"permissions.deny_hosts": ["org", "-old.test", "a.test"]})
    panel.ask("set", name=part["name"], value=f"{part['value']}, b.test", shown=part["list"])

    assert panel["Always deny"]["value"] == ".org, -old.test, b.test, a.test"


def test_it_follows_changes_made_elsewhere(open_panel, web, home):
    panel = open_panel()
    web.configure({"permissions.search": "deny"})  # as another kernel would, with no cell run
    wait_until(lambda: panel["Searching"]["value"] == "deny")

    config = (home / "config.toml").read_bytes()
    (home / "config.toml").write_text("[search", encoding="utf-8")
    assert "not valid TOML" in panel.ask("set", name="permissions.search", value="ask")["refusal"]
    assert "not valid TOML" in panel.view["error"]
    with fails("INVALID_INPUT", "config.toml"):
        open_panel()
    (home / "config.toml").write_bytes(config)
    wait_until(lambda: not panel.view["error"])
    assert panel["Searching"]["value"] == "deny"


def test_a_panel_closes_for_the_next_and_when_the_extension_is_unloaded(open_panel, shell):
    first, second = open_panel(), open_panel()
    assert (first.widget.comm, bool(second.widget.comm)) == (None, True)
    shell.run("%reload_ext webmagic")
    wait_until(lambda: second.widget.comm is None)


def test_a_warning_lasts_as_long_as_its_cause(open_panel):
    panel = open_panel()
    panel.enter("Search with", "exa")
    assert "Exa is chosen, but has no key" in panel.view["warnings"][0]
    panel.ask("save_secret", KEY, name="exa")
    assert not panel.view["warnings"]
    panel.enter("Exa", False)
    assert "Exa is switched off, but is still used" in panel.view["warnings"][0]
    panel.enter("Search with", "auto")
    panel.enter("Proxy mode", "custom")
    (warning,) = panel.view["warnings"]
    assert "has no address" in warning


def test_a_proxy_must_be_an_address_and_shows_its_host_alone(open_panel):
    panel = open_panel()
    for slip in ("hello", "hello.world", KEY):
        assert "not a proxy's address" in panel.ask("save_secret", slip, name="proxy")["refusal"]
    assert panel["proxy address"]["place"] is None

    reply = panel.ask("save_secret", "someone:hunter2@127.0.0.1:9", name="proxy")

    assert "used only once the setting “Proxy mode” is" in reply["caveat"]
    assert panel["proxy address"]["place"] == "http://127.0.0.1:9"
    assert not re.search("someone|hunter2", str(panel.heard))


def test_a_key_is_never_state_and_never_sent_back(open_panel, web, server, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", KEY)
    panel = open_panel()
    state = panel.widget.get_state()
    assert "holds a space" in panel.ask("save_secret", f"{KEY} x", name="tavily")["refusal"]
    panel.ask("save_secret", KEY, name="tavily")

    assert key_sent(web, server) == KEY
    keys = [(panel[one]["place"], panel[one]["is_deletable"]) for one in ("Tavily key", "Exa key")]
    assert keys == [("In the vault", True), ("In $EXA_API_KEY", False)]
    assert panel.widget.get_state() == state
    assert KEY not in str(panel.heard)


def test_a_test_speaks_only_for_the_key_that_it_sent(open_panel, web, server, tavily):
    released = threading.Event()
    server.on("/tavily/search", lambda _: released.wait(60) and tavily_results(rows()))
    panel = open_panel()

    panel.ask("test", name="tavily")
    panel.ask("test", name="tavily")
    assert panel["Tavily"]["status"] == "Testing…"
    wait_until(lambda: server.received("/tavily/search"))
    web.set_key("tavily", "second-key")
    released.set()
    assert "It works" not in panel.row("Tavily")
    assert "It works with the key in the vault" in panel.test("Tavily")
    assert len(server.received("/tavily/search")) == 2


def test_a_quota_is_shown_only_until_the_provider_is_used(open_panel, shell, web, server, tavily):
    server.on("/bing", bing_page(rows()))
    panel = open_panel()
    finish_background_work()
    shell.run("%web_search --provider bing heat pumps")
    assert panel.row("Tavily") == "Ready | 750 of 1,000 left"

    shell.run("%web_search heat pump")
    assert panel.row("Tavily") == "Ready | Reload for the quota"
    panel.ask("reload")
    finish_background_work()
    shell.run("%web_search heat pump")  # from the cache
    assert panel.row("Tavily") == "Ready | 749 of 1,000 left"
    assert "748 of 1,000 left" in panel.test("Tavily")
    key_sent(web, server)  # as another kernel would
    wait_until(lambda: panel.row("Tavily") == "Ready | Reload for the quota")


def test_a_refused_key_is_not_ready_until_it_works_or_is_replaced(open_panel, web, server, tavily):
    server.on("/tavily/search", BAD_KEY, tavily_results(rows()), BAD_KEY)
    with fails("WEB_PROVIDER_UNAUTHORIZED"):
        web.search("heat pump", provider="tavily")
    panel = open_panel()
    assert panel.row("Tavily").startswith("Key refused")

    assert re.match("Ready.*It works", panel.test("Tavily"))
    assert re.match("Key refused.*Check the key here", panel.test("Tavily"))
    panel.ask("save_secret", "another-key", name="tavily")
    assert panel.row("Tavily") == "Ready | 747 of 1,000 left"


def test_a_good_search_overturns_what_was_found_before(open_panel, shell, server, tavily):
    server.on("/tavily/usage", BAD_KEY)
    server.on("/bing", Answer("", 500), bing_page(rows()))
    panel = open_panel()
    assert panel.row("Tavily").startswith("Key refused")
    assert panel.test("Bing").startswith("Test failed")

    shell.run("%web_search heat pump", "%web_search --provider bing heat pump")

    assert panel.row("Bing") == "Ready | "
    assert panel.row("Tavily") == "Ready | Reload for the quota"
    panel.ask("reload")
    assert panel.row("Tavily").startswith("Ready | quota unknown")


def test_what_an_earlier_key_did_does_not_clear_a_refusal(open_panel, shell, web, server, tavily):
    server.on("/bing", bing_page(rows()))
    shell.run("%web_search heat pump")
    for path in web.session.home.store.audit.files():
        os.utime(path, (0, 0))
    web.set_key("tavily", "another-key")
    server.on("/tavily/usage", BAD_KEY)
    panel = open_panel()
    assert panel.row("Tavily").startswith("Key refused")

    shell.run("%web_search --provider bing heat pump")

    assert panel.row("Tavily").startswith("Key refused")


def test_offline_is_said_only_while_it_is_so(open_panel, shell, study, tavily):
    shell.run("%web_archive evidence --offline")
    panel = open_panel()
    assert "offline" in panel.row("Tavily")
    assert "Offline" in panel.test("Bing")

    shell.run("import webmagic; webmagic.archive(None)")

    assert (panel.row("Tavily"), panel.row("Bing")) == ("Ready | Reload for the quota", "Ready | ")


def test_a_slow_quota_holds_nothing_up_and_an_old_keys_is_dropped(open_panel, server, tavily):
    released = threading.Event()

    def usage(request):
        if KEY in request.headers["authorization"]:
            return released.wait(60) and tavily_usage(used=999)
        return tavily_usage(used=250)

    server.on("/tavily/usage", usage)
    panel = open_panel()
    assert "asking for the quota" in panel["Tavily"]["quota"]
    wait_until(lambda: server.requests)

    panel.ask("save_secret", "another-key", name="tavily")
    wait_until(lambda: "750" in panel["Tavily"]["quota"])
    released.set()
    assert panel.row("Tavily") == "Ready | 750 of 1,000 left"


@pytest.mark.parametrize(
    "bar", [{"providers.tavily.enabled": False}, {"permissions.search": "deny"}]
)
def test_no_key_is_sent_for_a_quota_where_searching_is_barred(open_panel, web, server, tavily, bar):
    web.configure(bar)
    panel = open_panel()
    panel.ask("reload")

    assert re.search("Switched off|searching is denied", panel.row("Tavily"))
    assert not server.requests


def test_changing_the_proxy_clears_its_error_and_sends_nothing(open_panel, web, server, tavily):
    web.configure({"proxy.mode": "custom"})
    panel = open_panel()
    assert "Quota: " in panel.row("Tavily")

    panel.enter("Proxy mode", "direct")
    assert "Quota: " not in panel.row("Tavily")
    assert not server.requests


def test_a_click_on_test_answers_ask_but_not_deny(open_panel, web, server):
    server.on("/bing", bing_page(rows(topic=QUERY)))
    web.configure({"permissions.search": "ask"})
    panel = open_panel()

    assert "It works: 3 results" in panel.test("Bing")
    panel.enter("Searching", "deny")
    assert re.search("DENIED.*the setting “Searching” forbids it", panel.test("Bing"))
    assert len(server.requests) == 1
    panel.enter("Searching", "allow")
    assert panel.row("Bing") == "Ready | "


def test_a_cooldown_shows_its_cause_and_time_and_ends_by_itself(open_panel, server, tavily):
    server.on("/duckduckgo", duckduckgo_block())
    server.on("/tavily/search", Answer({"detail": {"error": "over the plan's limit"}}, 432))
    server.on("/crossref", Answer("", 429, {"Retry-After": 30}))
    server.on("/bing", Answer("", 429, {"Retry-After": 1}))
    panel = open_panel()

    assert panel.test("DuckDuckGo").startswith("Rate-limited, paused for 15 min")
    assert panel.test("Tavily").startswith("Out of credit")
    assert panel.test("Crossref").startswith("Rate-limited")
    assert len(server.received("/crossref")) == 1
    assert "HTTP 429" in panel.test("Bing")
    wait_until(lambda: panel["Bing"]["status"] == "Test failed")
