import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import webmagic
from tests.support.checks import fails
from tests.support.keys import KEY, at_once
from tests.support.replies import bing_page, duckduckgo_page, rows
from webmagic.providers import built_in


def test_an_argument_beats_the_saved_value_which_beats_the_file(new_web, server):
    server.on("/duckduckgo", duckduckgo_page(rows(10)))
    web = new_web({"search.limit": 5})
    web.configure({"search": {"limit": np.int64(3)}})

    assert len(web.search("heat pump", limit=2)) == 2
    assert len(web.search("heat pump")) == 3
    assert web.settings().loc["search.limit"].tolist() == [3, "state.json"]
    web.configure({"search.limit": None})
    assert web.settings().loc["search.limit"].tolist() == [5, "config.toml"]
    assert new_web().settings().loc["search.limit"].tolist() == [10, "default"]


def test_a_change_reaches_a_running_kernel_on_its_next_call(web, kernel, server):
    server.on("/duckduckgo", duckduckgo_page(rows()))
    server.on("/bing", bing_page(rows()))
    answered_by = "__import__('webmagic').search('heat pump').provider[0]"

    assert kernel.value(answered_by) == "duckduckgo"
    web.configure({"search.provider": "bing"})
    assert kernel.value(answered_by) == "bing"


def test_kernels_and_threads_saving_at_once_lose_nothing(web):
    def changes(field):
        return [{f"providers.{name}.{field}": 7} for name in built_in()]

    with ThreadPoolExecutor(4) as threads:
        saves = threads.map(web.configure, [{"search.limit": 7}, {"fetch.max_bytes": 7}] * 20)
        fields = ["timeout_seconds", "min_interval_seconds"]
        at_once([f"for change in {changes(field)}: web.configure(change)" for field in fields])
        list(saves)

    saved = web.settings().query("source == 'state.json'")
    assert saved["value"].tolist() == [7] * (2 + 2 * len(built_in()))


BAD = [
    ("search.limt", 5, "Did you mean search.limit?"),
    ("search.limit", "5", "whole number"),
    ("search.limit", 0, "from 1 to 50000"),
    ("search.limit", True, "whole number"),
    ("search.limit", {}, "whole number"),
    ("search.provider", "exxa", "Did you mean exa?"),
    ("search.provider", "jina", "cannot search"),
    ("search.include_domains", "gov.uk", "list"),
    ("search.exclude_domains", ["gov.uk/path"], "not a domain"),
    ("search.contact", "nobody", "e-mail"),
    ("fetch.fallback_to_direct", "no", "true or false"),
    ("fetch.allow_networks", ["intranet"], "not a network"),
    ("permissions.fetch", "never", "allow, ask, deny"),
    ("proxy.url", "http://user:hunter2@proxy.test", "set_key('proxy')"),
    ("providers.tavly.enabled", False, "Did you mean tavily?"),
    ("providers.tavily.topic", "sport", "general, news, finance"),
    ("providers.jina.base_urls", [], "at least one"),
    ("providers.searxng.base_url", "https://user:hunter2@search.test", "no user name"),
    ("providers.jina.api_key_env", "jina_hunter2a0b1c2d3e4f5a6b7c8d9", "not a key"),
    ("providers.bing.api_key", "hunter2", ""),
]


@pytest.mark.parametrize(("name", "value", "said"), BAD)
def test_a_bad_setting_names_the_field_and_the_file(web, new_web, home, name, value, said):
    with fails("INVALID_INPUT", name, said) as refused:
        web.configure({"search.cache_seconds": 5, name: value})
    assert not (home / "state.json").exists()

    with fails("INVALID_INPUT", "config.toml", name, said) as unread:
        new_web({name: value}).search("heat pump")
    assert "hunter2" not in f"{refused.value} {unread.value}"


def test_a_key_never_enters_the_saved_state(web, home):
    with fails("INVALID_INPUT", "set_key('tavily')"):
        web.configure({"providers": {"tavily": {"api_key": KEY}}})
    assert not (home / "state.json").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf[search]\r\nlimit = 4\r\n",
        b"search.limit = 4.0 # rows",
        b"[providers.tavily]\n\n[search]\n\tlimit=4",
    ],
)
def test_config_is_read_as_editors_save_it(home, content):
    home.mkdir()
    (home / "config.toml").write_bytes(content)
    assert webmagic.settings().loc["search.limit", "value"] == 4


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[search]\nlimit = 4".encode("utf-16"), "not UTF-8"),
        ("[search]\nprovider = “exa”".encode(), "left double quotation mark"),
        (
            "[search]\r\nlimit\u00a0= 4".encode(),
            "line 2, column 6), where it has this character: no-break",
        ),
        (b"[search]\nlimit =", "end of document"),
        (b'"search.limit" = 3\n[search]\nlimit = 4', "search.limit is given twice"),
        (b"[providers.tavily]\napi_key = hunter2", "line 2"),
    ],
)
def test_config_that_cannot_be_read_says_why(home, content, said):
    home.mkdir()
    (home / "config.toml").write_bytes(content)
    with fails("INVALID_INPUT", "config.toml", said) as caught:
        webmagic.settings()
    assert "hunter2" not in str(caught.value)


def test_a_choice_may_be_typed_in_any_case(new_web):
    table = new_web({"search.provider": " Exa", "permissions.fetch": "Deny"}).settings()
    assert table.loc[["search.provider", "permissions.fetch"], "value"].tolist() == ["exa", "deny"]


def test_a_config_beside_the_notebook_is_not_read(web, tmp_path):
    (tmp_path / "config.toml").write_text("search.limit = 4", encoding="utf-8")
    assert web.settings().loc["search.limit", "source"] == "default"


def test_what_an_uninstalled_plugin_left_can_be_forgotten(web, home):
    state = {"format": 1, "settings": {"search.provider": "gone", "search.limit": 4}}
    (home / "state.json").write_text(json.dumps(state), encoding="utf-8")

    with fails("INVALID_INPUT", "state.json", "configure({'search.provider': None})"):
        web.settings()
    web.configure({"search.provider": None})
    assert web.settings().loc["search.limit", "value"] == 4


@pytest.mark.parametrize("content", ["", '{"format": 1, "sett', '{"format": 9, "settings": {}}'])
def test_damaged_state_stops_all_sending_and_is_not_overwritten(web, server, home, content):
    web.set_key("tavily", KEY)
    (home / "state.json").write_text(content, encoding="utf-8")

    for call in (lambda: web.search("heat pump"), lambda: web.configure({"search.limit": 3})):
        with fails("INVALID_INPUT", "state.json"):
            call()
    assert "state.json" in web.quota().loc["tavily", "error"]
    assert web.doctor().loc["settings", "status"] == "failed"
    with pytest.warns(webmagic.WebWarning, match="state.json"):
        web.settings()

    assert not server.requests
    assert (home / "state.json").read_text(encoding="utf-8") == content


def test_the_table_is_shown_whole_and_holds_no_secret(new_web):
    domains = [f"department-{number}.example.org" for number in range(9)]
    table = new_web({"search.include_domains": domains, "providers.exa.api_key": KEY}).settings()

    for shown in (repr(table), *table._repr_mimebundle_()[0].values()):
        assert all(word in shown for word in [*table.index, *domains])
        assert KEY not in shown
    assert KEY not in table.to_csv()


def test_changing_the_table_changes_no_setting(web):
    web.settings().loc["permissions.allow_hosts", "value"].append("example.org")
    assert web.settings().loc["permissions.allow_hosts", "value"] == []
