"""One call to each provider: to the stand-in, or with WEBMAGIC_LIVE=1 to the real service."""

import os

import pytest

import webmagic
from tests.support.checks import article
from tests.support.keys import KEY
from tests.support.replies import READER_REPLIES, SEARCH_REPLIES, wayback_capture, works
from webmagic.diagnostics.probe import PAGE, QUERY
from webmagic.providers import built_in
from webmagic.providers.provider import FetchProvider, SearchProvider

# Taken before the suite's own fixture clears keys, proxies and folders from it.
ENVIRONMENT = dict(os.environ)
IS_LIVE = ENVIRONMENT.get("WEBMAGIC_LIVE") == "1"
SENTENCE = "This domain is for use in documentation examples."


def providers(kind):
    services = {name: declared for name, declared in built_in().items() if name != "browser"}
    return [name for name, declared in services.items() if issubclass(declared, kind)]


@pytest.fixture
def web(new_web, server, monkeypatch):
    if not IS_LIVE:
        keys = {f"providers.{name}.api_key": KEY for name, one in built_in().items() if one.key_env}
        return new_web({**keys, "providers.searxng.base_url": f"{server.url}/searxng"})
    monkeypatch.delenv("WEBMAGIC_HOME")
    for name, value in {**ENVIRONMENT, "TESTS_REAL_NETWORK": "1"}.items():
        monkeypatch.setenv(name, value)
    return webmagic.Web()


def skip_unless_set_up(message):
    if IS_LIVE and ("no key is set" in message or "has no address" in message):
        pytest.skip(message)


@pytest.mark.parametrize("provider", providers(SearchProvider))
def test_a_search_gives_titled_links_on_the_subject(web, server, provider):
    server.on(f"/{provider}/", SEARCH_REPLIES[provider](works(topic=QUERY)))
    try:
        found = web.search(QUERY, provider=provider, limit=3, refresh=True)
    except webmagic.WebError as error:
        skip_unless_set_up(error.cause)
        raise

    assert 1 <= len(found) <= 3
    assert found["url"].str.match("https?://").all()
    assert found["title"].str.contains("climat", case=False).any()
    requests = 2 if provider == "pubmed" else 1  # its ids, and then their records
    assert len(server.requests) == (0 if IS_LIVE else requests)


@pytest.mark.parametrize("provider", providers(FetchProvider))
def test_a_fetch_gives_the_pages_text(web, server, provider):
    url, page = PAGE, article(text=SENTENCE)
    if provider != "direct":
        replies = {**READER_REPLIES, "wayback": lambda text: wayback_capture(page)}
        server.on(f"/{provider}", replies[provider](SENTENCE))
    elif not IS_LIVE:
        url = server.on("/page", page)

    (row,) = web.fetch(url, provider=provider, refresh=True).itertuples()

    skip_unless_set_up(str(row.notice))
    assert (row.provider, row.status) == (provider, "ok"), row.notice
    assert "this domain is for use" in row.text.lower()
    assert len(server.requests) == (0 if IS_LIVE else 1)
