import pytest

from tests.support.keys import KEY, key_sent
from tests.support.replies import firecrawl_credits, tavily_usage
from tests.support.standin import Answer

PAID = ["tavily", "exa", "brave", "firecrawl"]


@pytest.fixture
def web(new_web, server):
    server.on("/tavily/usage", tavily_usage())
    server.on("/firecrawl", firecrawl_credits())
    return new_web({f"providers.{name}.api_key": KEY for name in PAID})


def test_each_paid_provider_has_a_row_and_nothing_is_counted(web):
    quota = web.quota()

    assert quota.index.tolist() == PAID
    assert quota["remaining"].dropna().to_dict() == {"tavily": 750, "firecrawl": 400}
    assert quota.loc[["exa", "brave"], "note"].str.contains("not reported").all()
    assert not web.usage().to_numpy().any()


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer({"detail": {"error": f"Bad key {KEY}"}}, 401), "UNAUTHORIZED"),
        (Answer({}, 429, {"Retry-After": 600}), "RATE_LIMITED"),
        ("<p>Sign in", "UPSTREAM"),
        (tavily_usage(limit="many"), "UPSTREAM"),
    ],
)
def test_a_failure_spoils_only_its_own_row_and_starts_no_rest(web, server, answer, code):
    server.on("/tavily/usage", answer)
    quota = web.quota()

    assert quota.loc["tavily", "error"].startswith(f"WEB_PROVIDER_{code}: ")
    assert quota.loc["firecrawl", "remaining"] == 400
    assert KEY not in quota.to_csv()
    assert key_sent(web, server) == KEY


def test_nothing_is_sent_offline_or_without_a_key(web, new_web, server, monkeypatch):
    assert new_web(home="other").quota().loc["tavily", "note"] == "no key"
    with web.archive(None, offline=True):
        assert "offline" in web.quota().loc["tavily", "note"]
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")
    assert "offline" in web.quota().loc["firecrawl", "note"]
    assert not server.requests
