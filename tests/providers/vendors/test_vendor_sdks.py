"""Our requests beside those of the vendors' own SDKs, both sent to the stand-in."""

import pytest

from tests.providers.helpers import KEY
from tests.support import replies

URL = "https://example.org/x"
SITES, EXCLUDED = ["example.net", "example.org"], ["old.example.org"]


def differences(server, *headers):
    """Return {field: (ours, theirs)}, having checked the method, the path and `headers`."""
    ours, theirs = server.requests
    assert (ours.method, ours.path) == (theirs.method, theirs.path)
    for name in ("authorization", "x-api-key", *headers):
        assert ours.headers.get(name) == theirs.headers.get(name)
    ours, theirs = (request.json if request.body else {} for request in server.requests)
    pairs = {field: (ours.get(field), theirs.get(field)) for field in ours | theirs}
    return {field: pair for field, pair in pairs.items() if pair[0] != pair[1]}


@pytest.fixture
def tavily(server):
    from tavily import TavilyClient

    return TavilyClient(KEY, api_base_url=f"{server.url}/tavily")


@pytest.fixture
def exa(server):
    from exa_py import Exa

    return Exa(KEY, base_url=f"{server.url}/exa")


@pytest.fixture
def firecrawl(server):
    from firecrawl import Firecrawl

    return Firecrawl(api_key=KEY, api_url=server.url)


@pytest.fixture
def at_the_root(server):
    """Firecrawl's SDK drops any path from its address."""
    return {"providers.firecrawl.base_url": server.url}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        (
            {"sites": SITES, "exclude": EXCLUDED, "since": "week"},
            {"include_domains": SITES, "exclude_domains": EXCLUDED, "time_range": "week"},
        ),
        (
            {"since": "2024-03-05", "region": "de-AT", "refresh": True},
            {
                "start_date": "2024-03-05",
                "language": "de",
                "country": "austria",
                "max_age_hours": 0,
            },
        ),
    ],
)
def test_tavily_search(search, server, tavily, ours, theirs):
    search("tavily", replies.tavily_results(replies.rows()), limit=7, **ours)
    tavily.search("heat pump", max_results=7, topic="general", search_depth="basic", **theirs)
    assert differences(server, "content-type") == {"include_published_date": (True, None)}


def test_tavily_keyless_search(search, server):
    from tavily import TavilyClient

    search("tavily-keyless", replies.tavily_results(replies.rows()))
    TavilyClient(api_base_url=f"{server.url}/tavily-keyless").search("heat pump", max_results=10)
    assert differences(server, "x-tavily-access-mode") == {"include_published_date": (True, None)}


def test_tavily_extract(read, server, tavily):
    read("tavily", replies.tavily_page("Text."))
    tavily.extract([URL], format="markdown")
    assert differences(server) == {"timeout": (None, 30)}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"contents": False}),
        (
            {"sites": SITES, "exclude": EXCLUDED, "since": "2024-03-05", "region": "de-AT"},
            {
                "contents": False,
                "include_domains": SITES,
                "exclude_domains": EXCLUDED,
                "start_published_date": "2024-03-05T00:00:00.000Z",
                "user_location": "AT",
            },
        ),
        (
            {"settings": {"providers.exa.highlights": True}, "refresh": True},
            {"contents": {"highlights": True, "max_age_hours": 0}},
        ),
    ],
)
def test_exa_search(search, server, exa, ours, theirs):
    search("exa", replies.exa_results(replies.rows()), limit=7, **ours)
    exa.search("heat pump", num_results=7, type="auto", **theirs)
    assert differences(server, "content-type") == {}


def test_exa_contents(read, server, exa):
    read("exa", replies.exa_page("Text."), refresh=True)
    exa.get_contents([URL], text=True, max_age_hours=0)
    assert differences(server) == {}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"sites": SITES, "since": "month"}, {"include_domains": SITES, "tbs": "qdr:m"}),
        ({"exclude": EXCLUDED, "region": "de-AT"}, {"exclude_domains": EXCLUDED, "country": "AT"}),
    ],
)
def test_firecrawl_search(ready_web, at_the_root, server, firecrawl, ours, theirs):
    server.on("/v2/search", replies.firecrawl_results(replies.rows()))
    ready_web(at_the_root).search("heat pump", provider="firecrawl", limit=7, **ours)
    firecrawl.search("heat pump", limit=7, sources=["web"], highlights=False, **theirs)

    differing = differences(server, "content-type")
    assert differing.pop("sources") == (["web"], [{"type": "web"}])  # the API takes both forms
    assert differing.keys() <= {"origin", "timeout"}
    assert all(ours is None for ours, _ in differing.values())


@pytest.mark.parametrize(("refresh", "max_age"), [(False, 48 * 3_600_000), (True, 0)])
def test_firecrawl_scrape(ready_web, at_the_root, server, firecrawl, refresh, max_age):
    server.on("/v2/scrape", replies.firecrawl_page("Text."))
    ready_web(at_the_root).fetch(URL, provider="firecrawl", refresh=refresh)
    firecrawl.scrape(
        URL,
        formats=["markdown"],
        only_main_content=True,
        max_age=max_age,
        skip_tls_verification=False,
    )

    differing = differences(server)
    # The SDK spells out the server's own defaults.
    assert differing.keys() <= {
        "origin",
        "removeBase64Images",
        "fastMode",
        "blockAds",
        "storeInCache",
        "mobile",
    }
    assert all(ours is None for ours, _ in differing.values())


def test_firecrawl_credits(new_web, at_the_root, server, firecrawl):
    server.on("/v2/team/credit-usage", replies.firecrawl_credits(400, 500))
    quota = new_web(at_the_root | {"providers.firecrawl.api_key": KEY}).quota()
    assert quota.remaining["firecrawl"] == firecrawl.get_credit_usage().remaining_credits
    assert differences(server) == {}
