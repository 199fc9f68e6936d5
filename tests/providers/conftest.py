import pytest

from tests.providers.helpers import KEY


@pytest.fixture
def ready_web(new_web, server):
    """Make a Web in which every provider can be named, and no reader falls back."""

    def make(settings=None):
        keys = {
            f"providers.{name}.api_key": KEY for name in ("tavily", "exa", "brave", "firecrawl")
        }
        ready = {
            "providers.searxng.base_url": f"{server.url}/searxng",
            "fetch.fallback_to_direct": False,
        }
        return new_web(keys | ready | (settings or {}))

    return make


@pytest.fixture
def search(ready_web, server):
    """search("exa", answer, limit=3) asks that provider, which replies with `answer`."""

    def ask(provider, answer, query="heat pump", settings=None, **options):
        server.on(f"/{provider}/", answer)
        return ready_web(settings).search(query, provider=provider, **options)

    return ask


@pytest.fixture
def read(ready_web, server):
    """read("exa", answer) returns the row that the reader's `answer` becomes."""

    def ask(provider, answer, url="https://example.org/x", settings=None, **options):
        server.on(f"/{provider}", answer)
        return ready_web(settings).fetch(url, provider=provider, **options).iloc[0]

    return ask
