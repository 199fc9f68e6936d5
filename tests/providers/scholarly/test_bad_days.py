"""Catalogues that fail now and then, slow a caller down, or would misread a query."""

import random
import threading
import time

import pytest

from tests.providers.helpers import fails, notice
from tests.support.replies import catalogue, openalex_page, works
from tests.support.standin import Answer

TIMEOUT = "<eFetchResult><ERROR>Error: Empty Response. Status: Timeout</ERROR></eFetchResult>"
FAILURES = {
    "europepmc": [{"version": "6.9"}, Answer("", 404), {"errCode": 500}, Answer("", 503)],
    "pubmed": [Answer("", 500), Answer(TIMEOUT, 400), Answer(TIMEOUT), Answer("", 502)],
}


def unsteady(provider, rows, seed):
    """Fail one request in five."""
    chance, answer = random.Random(seed), catalogue(provider, rows)
    return lambda asked: (
        chance.choice(FAILURES[provider]) if chance.random() < 0.2 else answer(asked)
    )


@pytest.mark.parametrize("provider", FAILURES)
def test_a_long_search_outlasts_one_failure_in_five(search, server, provider):
    listed = works(2000)
    found = search(provider, unsteady(provider, listed, seed=1), "coral", limit="all")
    assert list(found.title) == [row["title"] for row in listed]
    assert len({request.target for request in server.requests}) < len(server.requests)


@pytest.mark.parametrize(("provider", "failure"), [(x, y) for x in FAILURES for y in FAILURES[x]])
def test_each_failure_is_retried_but_not_for_ever(web, server, provider, failure):
    server.on(f"/{provider}/", failure)
    with fails("UPSTREAM"):
        web.search("coral", provider=provider)
    assert len(server.requests) == 8


def test_a_new_openalex_account_is_slowed_down_and_not_stopped(web, server):
    lock, answer, next_turn = threading.Lock(), catalogue("openalex", works(300)), [0]
    message = {"message": "Your daily budget is unchanged: retry in 3 seconds."}

    def paced(request):
        with lock:
            if time.monotonic() < next_turn[0]:
                return Answer(message, 429, {"Retry-After": "0.05"})
            next_turn[0] = time.monotonic() + 0.04
        return answer(request)

    server.on("/openalex/", paced)
    assert len(web.search(["coral", "reef", "kelp"], provider="openalex", limit="all")) == 900


def test_a_query_that_openalex_gave_up_on_is_not_sent_again(search, server):
    with fails("UPSTREAM", "Narrow the query"):
        search("openalex", Answer({"reason": "query_timeout"}, 504))
    assert len(server.requests) == 1


def test_a_list_of_authors_that_may_be_cut_is_said_to_be(search):
    crowded = works(1)[0] | {"authors": [f"Family{n}, Given" for n in range(100)]}
    assert "only the first 100" in notice(search("openalex", openalex_page([crowded])))


@pytest.mark.parametrize(
    ("typed", "sent"),
    [("psoriati?", {"search.exact": "psoriati?"}), ("is it warm?", {"search": "is it warm"})],
)
def test_a_last_question_mark_is_a_wildcard_only_in_a_lone_word(search, server, typed, sent):
    search("openalex", openalex_page(works()), typed)
    assert sent.items() <= server.requests[0].params.items()


@pytest.mark.parametrize("provider", ["openalex", "pubmed"])
def test_another_databases_syntax_is_refused(web, server, provider):
    for query in (
        *("TITLE-ABS-KEY(coral)", "TS=(coral)", "coral NEAR/3 reef", "coral W/2 reef"),
        *("coral adj3 reef", "'coral'/exp", "coral:ti,ab", "coral.ti,ab.", '"coral reef".mp.'),
        *("exp Coral Reefs/", '(MH "Coral")'),
    ):
        with fails("INVALID_INPUT", "another database's syntax"):
            web.search(query, provider=provider)
    assert not server.requests


def test_words_that_only_resemble_such_syntax_are_sent(web, server):
    server.on("/pubmed/", catalogue("pubmed", works(1)))
    queries = ['"TS=1 zeolite"', "near 3 reefs", "W/O emulsion", "www.ab.ca", "exp growth mg/l"]
    assert len(web.search(queries, provider="pubmed")) == len(queries)


def test_the_saved_domain_lists_are_for_web_searches(new_web, server):
    web = new_web({"search.exclude_domains": ["doi.org"], "search.include_domains": ["a.org"]})
    server.on("/openalex/works", catalogue("openalex", works(3)))
    server.on("/openalex/works/W1", {"id": "W1"})
    server.on("/wayback/", Answer([]))
    found = web.search("coral", provider="openalex")
    assert len(found) == len(web.cited_by("W1")) == 3
    assert set(web.changes(found).change) == {"same"}
    assert web.history("example.org").empty
    with fails("INVALID_INPUT", "has no exclude"):
        web.search("coral", provider="openalex", exclude="doi.org")
