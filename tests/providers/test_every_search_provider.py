"""What holds for all the search providers, and how each takes the common options."""

import json
from datetime import date
from urllib.parse import unquote_plus

import pytest

from tests.providers.helpers import fails, notice, values
from tests.support.replies import SEARCH_REPLIES, rows, works
from tests.support.standin import Answer
from webmagic.providers import SearchProvider, Tier, built_in

TIERS = {name: p.tier for name, p in built_in().items() if issubclass(p, SearchProvider)}
WEB = [name for name, tier in TIERS.items() if tier is not Tier.SCHOLARLY]
APIS = [name for name in TIERS if name not in ("duckduckgo", "bing", "brave-web")]


def sent(request):
    """Return a request's fields, wherever it carries them."""
    cookies = request.headers.get("cookie", "").split("; ")
    body = request.json if request.body.startswith(b"{") else request.form
    return request.params | body | dict(cookie.split("=") for cookie in cookies if cookie)


@pytest.mark.parametrize("provider", TIERS)
def test_rows_arrive_in_order_as_plain_text(search, provider):
    listed = works(3, "heat pump")
    listed[0] |= {"title": "Heat & pumps: p < 0.05, 热泵", "snippet": 'C# "List<T>" costs 2**8 $'}

    found = search(provider, SEARCH_REPLIES[provider](listed))

    assert list(found.title) == [row["title"] for row in listed]
    assert list(found.snippet) == [row["snippet"] for row in listed]
    assert list(found.position) == [1, 2, 3]
    assert not found.truncated.any()
    if not provider.startswith(("firecrawl", "wikipedia")):  # which give no dates
        assert values(found.published) == [row["published"] for row in listed]


@pytest.mark.parametrize("provider", [name for name in TIERS if name != "bing"])
def test_a_confirmed_none_is_an_empty_table(search, provider):
    assert search(provider, SEARCH_REPLIES[provider]([])).empty


@pytest.mark.parametrize("provider", APIS)
def test_a_reply_of_the_wrong_shape_is_never_no_results(ready_web, server, provider):
    web, hollow = ready_web(), {"results": {}, "data": "", "web": {}}
    for body in (b"", b"null", {}, [], "<h1>Sign in</h1>", hollow):
        server.on(f"/{provider}/", body)
        with fails("UPSTREAM"):
            web.search("heat pump", provider=provider)


@pytest.mark.parametrize("provider", TIERS)
@pytest.mark.parametrize(("status", "code"), [(429, "RATE_LIMITED"), (502, "UPSTREAM")])
def test_a_gateways_error_page_keeps_its_status(search, provider, status, code):
    with fails(code, f"HTTP {status}"):
        search(provider, Answer("<html><body>Try <b>later</body>", status))


@pytest.mark.parametrize("provider", WEB)
def test_the_query_is_sent_as_typed(search, server, provider):
    query = '"heat pump" $100 {x} #1 -site:x.org 热泵?'
    search(provider, SEARCH_REPLIES[provider](rows(1, query)), query)
    fields = sent(server.requests[0])
    assert fields.get("q", fields.get("query")) == query


@pytest.mark.parametrize("provider", WEB)
def test_domain_filters_are_sent_and_leaks_removed(search, server, provider):
    listed = rows(1) + rows(1, host="example.net") + rows(1, host="old.example.org")
    options = {"sites": ["example.org"], "exclude": ["old.example.org"]}

    found = search(provider, SEARCH_REPLIES[provider](listed), **options)

    assert list(found.url) == ["https://example.org/1"]
    assert "example.org" in unquote_plus(json.dumps(sent(server.requests[0])))


@pytest.mark.parametrize("provider", WEB)
def test_a_long_block_list_neither_refuses_the_search_nor_lets_a_row_through(search, provider):
    blocked = [f"spam{number:03}.example.net" for number in range(200)]
    answer = SEARCH_REPLIES[provider](rows(1, host=blocked[-1]) + rows(1))
    assert list(search(provider, answer, exclude=blocked).url) == ["https://example.org/1"]


@pytest.mark.parametrize(
    ("provider", "region", "fields"),
    [
        ("tavily", "en-GB", {"language": "en", "country": "united kingdom"}),
        ("tavily-keyless", "zh-TW", {"language": "zh", "country": "taiwan"}),
        ("tavily", "en", {"language": "en", "country": None}),
        ("exa", "en-GB", {"userLocation": "GB"}),
        ("firecrawl", "zh-TW", {"country": "TW"}),
        ("brave", "zh-TW", {"search_lang": "zh-hant", "country": "TW"}),
        ("brave", "ja-JP", {"search_lang": "jp", "country": "JP"}),
        ("brave", "pt-BR", {"search_lang": "pt-br", "country": "BR"}),
        ("brave", "en", {"search_lang": "en", "country": "ALL"}),
        ("searxng", "zh-TW", {"language": "zh-TW"}),
        ("duckduckgo", "zh-TW", {"kl": "tw-tzh"}),
        ("duckduckgo", "ko", {"kl": "kr-kr"}),
        ("bing", "zh-TW", {"setlang": "zh-hant", "cc": "TW"}),
        ("bing", "en", {"setlang": "en", "cc": None}),
        ("brave-web", "en-GB", {"country": "gb"}),
    ],
)
def test_a_region_is_translated(search, server, provider, region, fields):
    search(provider, SEARCH_REPLIES[provider](rows()), region=region)
    assert {name: sent(server.requests[0]).get(name) for name in fields} == fields


@pytest.mark.parametrize("provider", ["exa", "firecrawl", "brave-web", "bing"])
def test_half_a_region_is_not_dropped_in_silence(search, provider):
    assert "en-US" in notice(search(provider, SEARCH_REPLIES[provider](rows()), region="en-US"))


@pytest.mark.parametrize(
    ("provider", "since", "field", "value"),
    [
        ("tavily", "week", "time_range", "week"),
        ("tavily", "2024-03-05", "start_date", "2024-03-05"),
        ("exa", "2024-03-05", "startPublishedDate", "2024-03-05T00:00:00.000Z"),
        ("brave", "month", "freshness", "pm"),
        ("brave", "2024-03-05", "freshness", "2024-03-05to20"),
        ("firecrawl", "day", "tbs", "qdr:d"),
        ("firecrawl", "2024-03-05", "tbs", "cdr:1,cd_min:03/05/2024,cd_max:"),
        ("searxng", "year", "time_range", "year"),
        ("brave-web", "year", "tf", "py"),
        ("openalex", "2024-03-05", "filter", "from_publication_date:2024-03-05"),
        ("crossref", "2024-03-05", "filter", "from-pub-date:2024-03-05"),
        ("semanticscholar", "2024-03-05", "publicationDateOrYear", "2024-03-05:"),
        ("europepmc", "2024-03-05", "query", "(heat pump) AND FIRST_PDATE:[2024-03-05 TO 20"),
        (
            "arxiv",
            "2024-03-05",
            "search_query",
            "(all:heat AND all:pump) AND submittedDate:[202403050000 TO 20",
        ),
    ],
)
def test_since_is_translated(search, server, provider, since, field, value):
    listed = [rows(1)[0] | {"published": date.today().isoformat()}]
    search(provider, SEARCH_REPLIES[provider](listed), since=since)
    assert sent(server.requests[0])[field].startswith(value)


@pytest.mark.parametrize(
    ("provider", "options", "reason"),
    [
        ("duckduckgo", {"region": "wt-wt"}, "not a region"),
        ("duckduckgo", {"region": "en"}, "no region en"),
        ("duckduckgo", {"region": "sw-KE"}, "no region sw-KE"),
        ("duckduckgo", {"since": "2024-03-05"}, "only day, week"),
        ("duckduckgo", {"query": "x" * 500}, "499"),
        ("bing", {"since": "week"}, "since"),
        ("brave-web", {"since": "2024-03-05"}, "only day, week"),
        ("brave", {"region": "en-KE"}, "no region en-KE"),
        ("brave", {"query": "x" * 401}, "400 characters"),
        ("brave", {"query": "x " * 50, "sites": ["example.org"]}, "50 words"),
        ("exa", {"region": "en"}, "needs a country"),
        ("firecrawl", {"query": "x" * 501}, "500 characters"),
        ("tavily", {"query": "x" * 1501}, "1,500 characters"),
        ("tavily", {"region": "zh-HK"}, "no region zh-HK"),
        ("tavily", {"region": "en-GB", "settings": {"providers.tavily.topic": "news"}}, "topic"),
        ("tavily-keyless", {"query": "x" * 386 + " site:arxiv.org"}, "400 characters.* 401"),
        ("searxng", {"since": "2024-03-05"}, "only day, week"),
        ("openalex", {"sites": ["example.org"]}, "sites"),
        ("openalex", {"query": "???"}, "needs a word"),
        ("crossref", {"query": "coral NOT reef"}, "cannot leave words out"),
        ("semanticscholar", {"query": "coral -reef"}, "cannot leave words out"),
        ("arxiv", {"query": "NOT reef"}, "NOT only after"),
        ("europepmc", {"query": "x" * 1500}, "1,499"),
        ("wikipedia", {"since": "year"}, "since"),
        ("wikipedia", {"region": "de"}, "English edition"),
    ],
)
def test_what_cannot_be_honoured_is_refused_unsent(search, server, provider, options, reason):
    with fails("INVALID_INPUT", reason):
        search(provider, {}, **options)
    assert not server.requests
