import pytest

from tests.providers.helpers import recorded, values
from tests.support.replies import tavily_usage


def test_recorded_balances(ready_web, server):
    server.on("/tavily/usage", recorded("tavily/usage.200.json"))
    server.on("/firecrawl/v2/team/credit-usage", recorded("firecrawl/credit-usage.200.json"))

    quota = ready_web().quota()[["remaining", "limit"]]

    assert values(quota.loc["tavily"]) == [850, 1000]  # the key's cap, not the plan's 14,500
    assert values(quota.loc["firecrawl"]) == [1000, 500000]


@pytest.mark.parametrize(
    ("account", "key", "balance"),
    [
        ({}, {}, [750, 1000]),
        ({"paygo_limit": None, "paygo_usage": 0}, {}, [750, 1000]),
        ({"plan_usage": 1030, "paygo_limit": 100, "paygo_usage": 30}, {}, [70, 1100]),
        ({}, {"limit": 300}, [50, 300]),
        ({}, {"limit": 5000}, [750, 1000]),
        ({"plan_limit": None}, {}, [None, None]),
    ],
)
def test_tavilys_balance_is_whichever_runs_out_first(ready_web, server, account, key, balance):
    usage = tavily_usage(used=250, limit=1000)
    server.on("/tavily/usage", {"account": usage["account"] | account, "key": usage["key"] | key})
    assert values(ready_web().quota().loc["tavily", ["remaining", "limit"]]) == balance
