"""Which providers `auto` tries, and what their answers add up to."""

import socket
import time

import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support import replies
from tests.support.checks import fails, move_clock
from tests.support.replies import rows
from tests.support.standin import Answer

PAID = ["tavily", "exa", "brave", "firecrawl"]
FREE = ["duckduckgo", "bing", "brave-web", "tavily-keyless", "firecrawl-keyless"]
KEYS = {f"providers.{name}.api_key": f"{name}-key-0123456789" for name in PAID}


def asked(server):
    return [request.path.split("/")[1] for request in server.requests]


def test_every_provider_is_tried_in_order_and_the_error_lists_them_all(new_web, server):
    server.on("/", Answer("", 500))
    server.on("/tavily/", Answer({"detail": {"error": "bad key"}}, 401))
    web = new_web(KEYS | {"providers.searxng.base_url": f"{server.url}/searxng"})
    order = [*PAID, "searxng", *FREE]

    with fails("WEB_PROVIDER_UNAUTHORIZED", *order) as caught:
        web.search("heat pump")

    assert asked(server) == order == [attempt.provider for attempt in caught.value.attempts]


def test_paid_providers_without_keys_get_no_request(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows()))
    assert set(web.search("heat pump")["provider"]) == {"duckduckgo"}
    assert asked(server) == ["duckduckgo"]


def test_a_keyless_mode_needs_its_vendors_switch(new_web, server):
    with pytest.raises(webmagic.WebError):
        new_web({"providers.tavily.enabled": False, "providers.bing.enabled": False}).search("x")
    assert asked(server) == ["duckduckgo", "brave-web", "firecrawl-keyless"]


def test_with_every_switch_off_nothing_is_sent_but_a_name_still_works(new_web, server):
    server.on("/bing", replies.bing_page(rows()))
    web = new_web({f"providers.{name}.enabled": False for name in FREE})
    with fails("INVALID_INPUT", "%web_settings"):
        web.search("heat pump")
    assert not server.requests
    assert len(web.search("heat pump", provider="bing")) == 3


def test_a_named_provider_never_falls_back(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows()))
    with fails("WEB_PROVIDER_CREDENTIAL_MISSING", "EXA_API_KEY"):
        web.search("heat pump", provider="exa")
    server.on("/bing", Answer("", 503))
    with fails("WEB_PROVIDER_UPSTREAM", "bing", "503"):
        web.search("heat pump", provider="bing")
    assert asked(server) == ["bing"]


def test_a_fallback_is_noticed_counted_and_logged(web, server):
    server.on("/duckduckgo", replies.duckduckgo_block())
    server.on("/bing", replies.bing_page(rows()))

    frame = web.search("heat pump")

    assert "duckduckgo" in frame["notice"][0]
    assert web.usage().loc["total"].tolist() == [1, 0, 0, 0, 1, 0, len(server.requests)]
    log = web.log()
    assert log["outcome"].tolist() == ["WEB_PROVIDER_RATE_LIMITED", "ok"]
    assert set(log["invocation"]) == set(frame["invocation"])
    assert log["hash"][1] == frame["hash"][0]


def test_no_results_is_an_empty_frame_only_when_the_first_provider_confirms_it(new_web, server):
    server.on("/duckduckgo", replies.duckduckgo_page([]))
    web = new_web()
    empty = web.search("heat pump")
    assert empty.empty
    assert asked(server) == FREE

    server.on("/duckduckgo", replies.duckduckgo_page(rows()))
    assert empty.dtypes.equals(web.search("heat pump").dtypes)  # and the empty one was not cached

    server.on("/duckduckgo", replies.duckduckgo_block())
    server.on("/brave-web", replies.brave_page([]))
    with fails("WEB_PROVIDER_RATE_LIMITED"):
        web.search("something else")


def test_rows_that_our_filter_removed_confirm_nothing(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows(host="notgov.uk")))
    with fails("WEB_PROVIDER_EMPTY", "filter"):
        web.search("heat pump", sites="gov.uk")


def test_filters_are_applied_again_and_say_what_they_did(web, server):
    listed = [
        {"url": "https://www.gov.uk/new", "published": "2024-05-01"},
        {"url": "https://www.gov.uk/old", "published": "2023-12-31"},
        {"url": "https://blog.gov.uk/x", "published": "2024-05-01"},
        {"url": "https://gov.uk.example.org/", "published": "2024-05-01"},
        {"url": "https://gov.uk/undated"},
    ]
    server.on("/tavily-keyless", replies.tavily_results(listed))
    options = {"sites": "GOV.uk", "exclude": ["blog.gov.uk"], "since": "2024-01-01"}

    frame = web.search("heat pump", provider="tavily-keyless", **options)

    assert frame["url"].tolist() == ["https://www.gov.uk/new", "https://gov.uk/undated"]
    assert frame["position"].tolist() == [1, 2]
    for said in ("2 rows outside", "1 row older", "1 undated row"):
        assert said in frame["notice"][0]


def test_limit_is_a_ceiling_and_truncated_says_there_was_more(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows(5)))
    assert web.search("heat pump", limit=2)["truncated"].tolist() == [True, True]
    assert web.search("heat pump", limit=9)["truncated"].tolist() == [False] * 5


def test_an_option_is_never_dropped_in_silence(new_web, server):
    server.on("/brave-web", replies.brave_page(rows()))
    web = new_web({"providers.duckduckgo.enabled": False})
    assert set(web.search("heat pump", since="week")["provider"]) == {"brave-web"}
    with fails("INVALID_INPUT", "bing", "since"):
        web.search("heat pump", since="week", provider="bing")
    assert asked(server) == ["brave-web"]


def test_a_query_that_a_free_engine_answered_is_not_billed_later(new_web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows()))
    first = new_web().search("heat pump")
    assert_frame_equal(new_web(KEYS).search("heat pump"), first)
    assert asked(server) == ["duckduckgo"]


def test_every_option_that_changes_the_answer_is_in_the_cache_key(new_web, server):
    server.on("/tavily", replies.tavily_results(rows()))
    web = new_web(KEYS)
    variants = [{}, {"limit": 5}, {"since": "year"}, {"since": "month"}, {"region": "en-GB"}]
    variants += [{"sites": ["example.org"]}, {"exclude": ["example.net"]}]
    for options in variants * 2:
        web.search("heat pump", **options)
    assert len(server.requests) == len(variants)
    for change in ({"providers.tavily.topic": "news"}, {"search.exclude_domains": ["a.example"]}):
        web.configure(change)
        web.search("heat pump")
    assert len(server.requests) == len(variants) + 2


def test_a_search_expires_after_an_hour_and_its_hash_still_resolves(web, server, monkeypatch):
    server.on("/duckduckgo", replies.duckduckgo_page(rows(3)), replies.duckduckgo_page(rows(1)))
    first = web.search("heat pump")
    move_clock(monkeypatch, 3500)
    assert len(web.search("heat pump")) == 3
    move_clock(monkeypatch, 3700)
    assert len(web.search("heat pump")) == 1
    assert_frame_equal(web.load(first["hash"][0][:15]), first)


def test_a_refresh_replaces_the_cached_answer_whoever_gave_it(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(rows(3)), Answer("", 500))
    server.on("/bing", replies.bing_page(rows(2)))
    web.search("heat pump")
    fresh = web.search("heat pump", refresh=True)
    assert len(fresh) == 2
    assert_frame_equal(web.search("heat pump"), fresh)


def test_a_blocked_engine_cools_down_across_kernels_and_for_longer_each_time(
    new_web, server, monkeypatch
):
    server.on("/duckduckgo", replies.duckduckgo_block())
    server.on("/bing", replies.bing_page(rows()))
    new_web().search([f"heat pump {number}" for number in range(6)])
    with fails("WEB_PROVIDER_RATE_LIMITED", "cooling down for 15 min"):
        new_web().search("heat pump", provider="duckduckgo")
    assert asked(server).count("duckduckgo") == 1

    move_clock(monkeypatch, 16 * 60)
    for said in ("challenge", "cooling down for 30 min"):
        with fails("WEB_PROVIDER_RATE_LIMITED", said):
            new_web().search("heat pump", provider="duckduckgo")


@pytest.mark.parametrize("told", ["7200", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_retry_after_is_honoured_up_to_a_day(new_web, server, told):
    server.on("/exa", Answer({"error": "slow down"}, 429, {"Retry-After": told}))
    web = new_web(KEYS)
    for said in (
        "slow down",
        f"cooling down for {2 if told.isdigit() else 24} h",
    ):
        with fails("WEB_PROVIDER_RATE_LIMITED", said):
            web.search("heat pump", provider="exa")


@pytest.mark.parametrize("status", [200, 202])
def test_retry_after_on_a_challenge_page_is_honoured(web, server, status):
    block = replies.duckduckgo_block(status)
    block.headers["Retry-After"] = "7200"
    server.on("/duckduckgo", block)
    for said in ("challenge", "cooling down for 2 h"):
        with fails("WEB_PROVIDER_RATE_LIMITED", said):
            web.search("heat pump", provider="duckduckgo")


def test_a_new_key_ends_the_rest_of_a_spent_one(new_web, server):
    server.on("/exa", Answer({"error": "no credit"}, 402), replies.exa_results(rows()))
    for _ in range(2):
        with fails("WEB_PROVIDER_QUOTA_EXCEEDED"):
            new_web(KEYS).search("heat pump", provider="exa")
    assert len(new_web({"providers.exa.api_key": "another-key-1"}).search("heat pump")) == 3
    assert asked(server) == ["exa", "exa"]


def test_an_engine_that_never_answers_is_skipped_for_a_while(new_web, server):
    server.on("/bing", replies.bing_page(rows()))
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        settings = {"base_url": address, "timeout_seconds": 0.2}
        web = new_web({f"providers.duckduckgo.{name}": settings[name] for name in settings})
        assert "no whole answer" in web.search("heat pump 1")["notice"][0]
        assert "cooling down" in web.search("heat pump 2")["notice"][0]


def test_requests_keep_to_the_pace(new_web, server):
    server.on("/exa", replies.exa_results(rows()))
    web = new_web(KEYS | {"providers.exa.min_interval_seconds": 0.3})
    web.search("warm up", provider="exa")
    started = time.monotonic()
    web.search(["a", "b", "c"], provider="exa")
    # Load can bring two arrivals together, but cannot bring one forward.
    _, second, third = sorted(request.at - started for request in server.requests[1:])
    assert second >= 0.3
    assert third >= 0.6


def test_a_batch_stores_its_successes_and_resumes(web, server):
    def answer(request):
        return Answer("", 500) if request.form["q"] == "bad" else replies.duckduckgo_page(rows(2))

    server.on("/duckduckgo", answer)
    queries = ["one", "bad", "two"]
    with fails("WEB_PROVIDER_UPSTREAM", "1 of 3", '"bad"', "keep_going=True"):
        web.search(queries, provider="duckduckgo")
    with pytest.warns(webmagic.WebWarning, match='"bad"'):
        frame = web.search(queries, provider="duckduckgo", keep_going=True)

    assert frame["query"].tolist() == ["one", "one", "two", "two"]
    assert frame["position"].tolist() == [1, 2, 1, 2]
    assert sorted(request.form["q"] for request in server.requests) == ["bad", "bad", "one", "two"]


def test_a_providers_redirect_is_not_followed_with_its_key(new_web, server):
    server.on("/exa", Answer("", 307, {"Location": f"{server.url}/elsewhere"}))
    with fails("WEB_PROVIDER_UPSTREAM", "redirected"):
        new_web(KEYS).search("heat pump", provider="exa")
    assert asked(server) == ["exa"]


def test_a_search_reply_has_a_size_cap(web, server):
    server.on("/bing", "<p>" + "x" * 4_000_001)
    with fails("WEB_TOO_LARGE", "4,000,000"):
        web.search("heat pump", provider="bing")


@pytest.mark.parametrize(
    ("queries", "options", "cause"),
    [
        ("", {}, "empty"),
        (" \n\t", {}, "empty"),
        ([], {}, "empty"),
        (7, {}, "must be text"),
        ("a\x1b[2Jb", {}, "control code"),
        ("half \ud83d", {}, "broken character"),
        ("x" * 10_001, {}, "10,000"),
        ("x", {"provider": "bong"}, "Did you mean bing?"),
        ("x", {"provider": "jina"}, "cannot search"),
        ("x", {"provider": "bing,nope"}, "nope"),
        ("x", {"provider": "auto,bing"}, "provider"),
        *[("x", {"limit": bad}, "limit") for bad in (0, -1, 50_001, 2.5, "ten", True)],
        *[("x", {"region": bad}, "en-GB") for bad in ("wt-wt", "en-UK", "us-en", "english", "")],
        *[
            ("x", {"region": country}, "a country or a language")
            for country in ("uk", "UK", "CA", "FR", "ca", "br", "ar", "se", "us")
        ],
        *[("x", {"since": bad}, "since") for bad in ("01/02/2024", "2024-02-30", "2999-01-01")],
        ("x", {"sites": "gov.uk/path"}, "sites"),
        ("x", {"exclude": [1]}, "exclude"),
        ("x", {"repin": True}, "archive"),
    ],
)
def test_bad_input_is_named_and_nothing_is_sent(web, server, queries, options, cause):
    with fails("INVALID_INPUT", cause):
        web.search(queries, **options)
    assert not server.requests


def test_a_broken_config_is_named_and_nothing_is_sent(web, server, tmp_path):
    (tmp_path / "home" / "config.toml").write_text("[search\n", encoding="utf-8")
    with fails("INVALID_INPUT", "config.toml", "line 1"):
        web.search("heat pump")
    assert not server.requests


def test_a_ranking_that_shifts_between_pages_is_noticed(web, server):
    works = replies.works(150)
    works[100] = works[99]
    server.on("/semanticscholar", replies.catalogue("semanticscholar", works))
    frame = web.search("coral bleaching", provider="semanticscholar", limit=150)
    assert "1 row came again" in frame["notice"][0]
