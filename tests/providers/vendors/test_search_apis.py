"""The paid vendors' searches, their keyless modes, and SearXNG."""

import json

import pytest

from tests.providers.helpers import KEY, fails, notice, recorded, values, with_defaults
from tests.support import replies
from tests.support.replies import rows
from tests.support.standin import Answer

RESULTS_AT = {
    "tavily": ["results"],
    "exa": ["results"],
    "searxng": ["results"],
    "brave": ["web", "results"],
    "firecrawl": ["data", "web"],
}


@pytest.mark.parametrize(
    "name",
    [
        "tavily/search-basic",
        "tavily/search-include-domains",
        "tavily/search-include-domains-5",
        "tavily/search-with-ids",
        "exa/search-date-filter-undated-results",
        "exa/search-deep-empty-title",
        "exa/search-highlights",
        "exa/search-include-domains",
        "exa/search-neural-with-score",
        "exa/search-no-contents",
        "brave/search-hello-world",
        "brave/search-two-results",
        "firecrawl/search-web",
        "firecrawl/search-web-images-news",
        "searxng/search-engines-down",
    ],
)
def test_a_recorded_reply_gives_its_results(search, name):
    provider, answer = name.split("/")[0], recorded(f"{name}.200.json")
    results = json.loads(answer.body)
    for key in RESULTS_AT[provider]:
        results = results[key]

    found = search(provider, answer, limit=20)

    assert list(found.url) == [result["url"] for result in results]
    assert values(found.title) == [" ".join(r["title"].split()) or None for r in results]
    for snippet in found.snippet.dropna():
        assert len(snippet) <= 400
        assert not any(mark in snippet for mark in ("\n", "<strong>", "&quot;", "**", "](", "## "))


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("tavily/bad-key.401", "UNAUTHORIZED", "invalid API key"),
        ("tavily/paygo-limit.433", "QUOTA_EXCEEDED", "pay-as-you-go"),
        ("tavily/plan-limit.432", "QUOTA_EXCEEDED", "usage limit"),
        ("tavily/query-too-long.400", "BAD_REQUEST", "400 characters"),
        ("tavily/rate-limited.429", "RATE_LIMITED", "excessive"),
        ("tavily/server-error.500", "UPSTREAM", "Internal"),
        ("exa/bad-key.401", "UNAUTHORIZED", "Invalid API key"),
        ("exa/bad-request.400", "BAD_REQUEST", "Invalid value"),
        ("exa/no-credits.402", "QUOTA_EXCEEDED", "top up"),
        ("exa/no-key.402", "UNAUTHORIZED", "Payment required"),
        ("exa/rate-limited-no-tag.429", "RATE_LIMITED", "10 requests"),
        ("brave/bad-token.422", "UNAUTHORIZED", "token is invalid"),
        ("brave/rate-limited.429", "RATE_LIMITED", "rate limit"),
        ("brave/usage-limit.402", "QUOTA_EXCEEDED", "Usage limit"),
        ("brave/validation.422", "BAD_REQUEST", "validate"),
        ("firecrawl/bad-key.401", "UNAUTHORIZED", "Invalid token"),
        ("firecrawl/no-credits.402", "QUOTA_EXCEEDED", "Payment required"),
    ],
)
def test_a_recorded_error_gives_its_code_and_the_vendors_words(search, name, code, said):
    with fails(code, said):
        search(name.split("/")[0], recorded(f"{name}.json"))


def brave_error(code, **meta):
    return {"type": "ErrorResponse", "error": {"code": code, "detail": "No.", "meta": meta}}


@pytest.mark.parametrize(
    ("provider", "status", "body", "code", "said"),
    [
        ("tavily", 422, {"detail": [{"msg": "Field required"}]}, "BAD_REQUEST", "Field required"),
        ("tavily", 434, {"detail": {"error": "Busy"}}, "UPSTREAM", "without a refresh"),
        (
            "tavily-keyless",
            403,
            {"error": {"code": "cap", "message": "Cap"}},
            "RATE_LIMITED",
            "Cap",
        ),
        ("exa", 403, {"error": "No", "tag": "PROHIBITED_CONTENT"}, "BAD_REQUEST", "No"),
        ("brave", 429, brave_error("QUOTA_LIMITED"), "QUOTA_EXCEEDED", "No"),
        (
            "brave",
            429,
            brave_error("RATE_LIMITED", quota_limit=2000, quota_current=2000),
            "QUOTA_EXCEEDED",
            "No",
        ),
        ("firecrawl", 200, {"success": False, "error": "Broke", "data": {}}, "UPSTREAM", "Broke"),
        ("firecrawl", 200, {"success": True, "data": []}, "UPSTREAM", "expected form"),
        ("searxng", 403, "<h1>Forbidden</h1>", "UNAUTHORIZED", "search.formats"),
        ("searxng", 200, replies.searxng_results([], down=["bing"]), "UPSTREAM", "bing .timeout"),
    ],
)
def test_the_status_alone_does_not_choose_the_code(search, provider, status, body, code, said):
    with fails(code, said):
        search(provider, Answer(body, status))


@pytest.mark.parametrize(
    ("provider", "header", "value"),
    [
        ("tavily", "authorization", f"Bearer {KEY}"),
        ("exa", "x-api-key", KEY),
        ("brave", "x-subscription-token", KEY),
        ("firecrawl", "authorization", f"Bearer {KEY}"),
        ("tavily-keyless", "authorization", None),
        ("firecrawl-keyless", "authorization", None),
    ],
)
def test_the_key_goes_in_its_header_and_never_to_a_keyless_mode(
    search, server, provider, header, value
):
    search(provider, replies.SEARCH_REPLIES[provider](rows()))
    assert server.requests[0].headers.get(header) == value


def test_a_query_that_tavily_finds_too_long_is_not_cut_and_the_chain_goes_on(ready_web, server):
    query = "x" * 386 + " site:arxiv.org"
    server.on("/tavily/", Answer({"detail": {"error": "Max query length is 400 characters."}}, 400))
    server.on("/exa/", replies.exa_results(rows()))

    found = ready_web().search(query)

    assert [request.json["query"] for request in server.requests] == [query, query]
    assert "400 characters" in notice(found)


def test_brave_is_paced_to_one_a_second_by_default():
    assert with_defaults("brave").pace() >= 1


def test_braves_second_long_limit_is_waited_out(ready_web, server):
    server.on("/brave/", Answer(brave_error("RATE_LIMITED"), 429), replies.brave_results(rows()))
    web = ready_web()
    with fails("RATE_LIMITED"):
        web.search("first", provider="brave")
    assert len(web.search("second", provider="brave")) == 3


def test_brave_gives_plain_text_and_the_day_behind_a_relative_age(search, server):
    found = search("brave", recorded("brave/search-hello-world.200.json"), limit=50, refresh=True)

    assert found.snippet[0].startswith('A "Hello, World!" program is usually a simple')
    assert list(found.published[:2]) == ["2024-12-27", "2019-09-06"]
    assert found.truncated.all()
    assert server.requests[0].params["count"] == "20"
    assert server.requests[0].headers["cache-control"] == "no-cache"


def test_exas_first_of_january_is_a_year_and_not_a_day(search):
    answer = replies.exa_results(rows(3))
    dates = ["1995-01-01T00:00:00.000Z", "2024-01-01T00:00:00.000Z", "2024-01-01T08:15:00.000Z"]
    for result, date in zip(answer["results"], dates, strict=True):
        result["publishedDate"] = date

    assert values(search("exa", answer).published) == [None, None, "2024-01-01"]
    assert len(search("exa", answer, since="2020-01-01")) == 2


def test_exa_gives_real_authors_only(search):
    deep = search("exa", recorded("exa/search-deep-empty-title.200.json"), "one")
    assert "Matt Swayne" in values(deep.author)
    assert search("exa", recorded("exa/search-neural-with-score.200.json")).author.isna().all()


@pytest.mark.parametrize(
    ("provider", "extra", "said"),
    [
        ("exa", {"notices": [{"message": "Restrictions were relaxed."}]}, "were relaxed"),
        ("firecrawl", {"warning": "Few results."}, "Few results"),
        ("brave", {"query": {"altered": "heat pumps"}}, "“heat pumps” instead"),
        ("brave", {"query": {"search_operators": {"applied": False}}}, "ignored them"),
        ("searxng", {"unresponsive_engines": [["bing", "CAPTCHA"]]}, "bing (CAPTCHA)"),
    ],
)
def test_a_vendors_warning_reaches_the_user(search, provider, extra, said):
    assert said in notice(search(provider, replies.SEARCH_REPLIES[provider](rows()) | extra))


@pytest.mark.parametrize(
    ("content", "snippet"),
    [
        ("## Costs\n\nA **heat pump** is `cheap`. # More", "Costs A heat pump is cheap. More"),
        ("![logo](/a.png) See [it](https://example.org/a_(b)) [...] now", "See it … now"),
        ("f[0](x), __init__, item # 5, 2**3 + 4**5", "f[0](x), __init__, item # 5, 2**3 + 4**5"),
    ],
)
def test_markdown_in_a_snippet_becomes_plain_text(search, content, snippet):
    answer = replies.tavily_results([rows(1)[0] | {"snippet": content}])
    assert search("tavily", answer).snippet[0] == snippet
