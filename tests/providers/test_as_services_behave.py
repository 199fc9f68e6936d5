"""Where services' own documents and users' reports differ from a tidy server."""

import gzip

import brotli
import pytest

from tests.providers.helpers import KEY, fails, notice, pages_of, with_defaults
from tests.support import replies
from tests.support.checks import PROSE, article
from tests.support.replies import SEARCH_REPLIES, catalogue, window, works
from tests.support.standin import Answer, Raw, StandIn, redirect
from webmagic.providers import Query

CATALOGUES = ["openalex", "crossref", "arxiv", "europepmc", "semanticscholar", "wikipedia"]
CAPTURED = {"Memento-Datetime": "Wed, 01 Jan 2020 00:00:00 GMT", "Content-Type": "text/html"}
HANGS_UP = Raw(lambda connection: None)
REVIEW = "(a1 OR a2 OR a3) AND (b1 OR b2 OR b3) NOT c1"


def starts(server, provider):
    return [window(provider, request)[0] for request in server.requests]


@pytest.mark.parametrize("provider", CATALOGUES)
@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_a_busy_catalogue_is_asked_for_that_page_again(ready_web, server, provider, status):
    whole = catalogue(provider, listed := works(pages_of(provider, 1.1)))
    server.on(f"/{provider}/", whole, Answer("Busy", status), Answer("Busy", status), whole)

    found = ready_web().search("coral", provider=provider, limit=len(listed))

    assert list(found.title) == [row["title"] for row in listed]
    assert starts(server, provider).count(0) == 1


def test_a_dropped_connection_is_retried_too(ready_web, server):
    server.on("/crossref/", HANGS_UP, catalogue("crossref", works(3)))
    assert len(ready_web().search("coral", provider="crossref")) == 3


@pytest.mark.parametrize(
    ("shed", "seconds"),
    [(Answer({}, 429, {"Retry-After": "0.3"}), 0.3), (Answer({"retryAfter": 1}, 503), 1)],
    ids=["in a header", "in the body"],
)
def test_openalex_is_given_the_time_that_it_asks_for(ready_web, server, shed, seconds):
    whole = catalogue("openalex", works(300))
    server.on("/openalex/", whole, whole, shed, whole)
    assert len(ready_web().search("coral", provider="openalex", limit=300)) == 300
    assert starts(server, "openalex") == [0, 100, 200, 200]
    assert server.requests[3].at - server.requests[2].at >= seconds


@pytest.mark.parametrize(("refresh", "again"), [(False, [200]), (True, [0, 100, 200])])
def test_a_search_that_broke_off_resumes_from_that_page(ready_web, server, refresh, again):
    web, whole = ready_web(), catalogue("openalex", listed := works(300))
    server.on("/openalex/", whole, whole, *[Answer("Down", 503)] * 8, whole)
    with fails("UPSTREAM", "page 3 failed.*resumes from that page"):
        web.search("coral", provider="openalex", limit=300)

    found = web.search("coral", provider="openalex", limit=300, refresh=refresh)

    assert list(found.title) == [row["title"] for row in listed]
    assert starts(server, "openalex") == [0, 100, *[200] * 8, *again]
    assert ("Resumed at page 3" in notice(found)) != refresh


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        ("openalex", Answer({}, 429, {"Retry-After": "61"})),
        ("openalex", Answer({"message": "Insufficient budget"}, 429)),
        ("wikipedia", Answer("", 403)),
        ("brave", Answer("", 429)),
        ("duckduckgo", Answer("", 429)),
    ],
    ids=["a long wait", "a spent allowance", "a block", "a paid provider", "a result page"],
)
def test_what_would_not_pass_is_not_retried(search, server, provider, answer):
    with pytest.raises(Exception, match="HTTP 4"):
        search(provider, answer)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("query", "has_key", "seconds"),
    [(REVIEW, False, 1.1), (REVIEW, True, 0.55), ("a OR b OR c OR d OR e OR f", False, 0.1)],
)
def test_openalex_paces_a_query_with_over_five_operators(query, has_key, seconds):
    provider = with_defaults("openalex", has_key)
    assert provider.pace_for(provider.request(Query(query))) == seconds


def test_that_pace_holds_between_pages(search, server):
    search("openalex", catalogue("openalex", works(200)), REVIEW, limit=200)
    # Arrival can lag behind the turn on a busy machine, so this is well under the interval.
    assert server.requests[1].at - server.requests[0].at > 0.3


@pytest.mark.parametrize(
    ("typed", "parameter", "sent", "said"),
    [
        ('"coral reef"~5 heat', "search", '"coral reef"~5 heat', ""),
        ('"coral reef"~5~"heat wave"', "search", '"coral reef"~5~"heat wave"', ""),
        ("wom?n divers?", "search.exact", "wom?n divers", "no plurals"),
        ('"smart* phone" bleach*', "search.exact", '"smart* phone" bleach*', "no plurals"),
        ("A* search", "search", "A search", "was left out"),
        ("coral AND heat", "search", "coral AND heat", "title_and_abstract:"),
        ("title_and_abstract:(a OR b) AND c", "search.title_and_abstract", "(a OR b) AND c", ""),
        ("title_and_abstract: coral*", "search.title_and_abstract.exact", "coral*", "no plurals"),
    ],
)
def test_openalex_gets_its_own_syntax(search, server, typed, parameter, sent, said):
    found = search("openalex", replies.openalex_page(works()), typed)
    params = server.requests[0].params
    assert {name: params[name] for name in params if "search" in name} == {parameter: sent}
    assert said in notice(found) if said else not notice(found)


@pytest.mark.parametrize(
    ("provider", "typed", "said"),
    [
        ("europepmc", '"Coral Reefs"[Mesh] AND bleach*[tiab]', r"field tags such as \[Mesh\]"),
        ("europepmc", "Okoro A[au]", "field tags"),
        ("openalex", "coral [Title/Abstract]", "field tags"),
        ("crossref", "coral[MeSH Terms]", "field tags"),
        ("openalex", "wo?en", "three letters"),
        ("openalex", "coral AND title_and_abstract:heat", "at the start"),
        ("arxiv", '"coral reef"~5', "proximity"),
    ],
)
def test_syntax_that_would_be_misread_is_refused(search, server, provider, typed, said):
    with fails("INVALID_INPUT", said):
        search(provider, SEARCH_REPLIES[provider](works()), typed)
    assert not server.requests


@pytest.mark.parametrize("typed", ["benzo[a]pyrene", "[18F]FDG uptake", "[Au] nanoparticles"])
def test_chemistry_is_not_a_field_tag(search, typed):
    assert len(search("europepmc", SEARCH_REPLIES["europepmc"](works(2)), typed)) == 2


def test_a_page_of_works_with_many_authors_is_read(search):
    page = replies.openalex_page(works(100))
    for work in page["results"]:
        author = {"author": {"display_name": "Ada Okoro"}, "raw_affiliation_strings": ["x" * 500]}
        work["authorships"] = [author] * 100
    assert len(search("openalex", page, limit=100)) == 100


def test_arxivs_empty_406_is_a_rate_limit_and_it_is_left_alone(search, server):
    with fails("RATE_LIMITED", "406"):
        search("arxiv", Answer(b"", 406))
    asked = len(server.requests)
    with fails("RATE_LIMITED", "cooling down"):
        search("arxiv", Answer(b"", 406), "another query")
    assert len(server.requests) == asked


def test_semantic_scholar_is_kept_under_its_bound(search, server):
    found = search("semanticscholar", catalogue("semanticscholar", works(1200)), limit=1000)
    assert len(found) == 999 and "at most 999" in notice(found)
    assert max(sum(window("semanticscholar", request)) for request in server.requests) == 999


@pytest.mark.parametrize("held", [168, 200])
@pytest.mark.parametrize("offers_more", [True, False])
def test_europe_pmc_may_count_a_few_rows_that_it_does_not_serve(search, held, offers_more):
    listed = works(held)

    def answer(request):
        start, size = window("europepmc", request)
        page = SEARCH_REPLIES["europepmc"](listed[start : start + size], held + 2, start)
        if start + size >= held and not offers_more:
            page.pop("nextCursorMark", None)
        return page

    found = search("europepmc", answer, limit=500)
    assert len(found) == held and found.truncated.all()
    assert f"listed only {held}" in notice(found)


def test_searxng_is_sent_no_commands(search, server):
    search("searxng", SEARCH_REPLIES["searxng"](works()), "sbp <120 !important :hover !!g a<3 b!")
    assert server.requests[0].params["q"] == "sbp < 120 ! important : hover ! ! g a<3 b!"


def test_keyless_firecrawl_is_left_alone_once_it_refuses_the_network(search, server):
    refusal = Answer({"success": False, "error": "Your IP looks suspicious"}, 403)
    with fails("RATE_LIMITED", "without a key") as caught:
        search("firecrawl-keyless", refusal)
    assert "Check the key" not in str(caught.value)
    with fails("RATE_LIMITED", "cooling down"):
        search("firecrawl-keyless", refusal, "another query")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("coding", "encode"), [("br", brotli.compress), ("gzip", gzip.compress), ("gzip", bytes)]
)
def test_wayback_is_read_however_it_encodes_a_capture(read, coding, encode):
    answer = Answer(encode(article().encode()), headers={**CAPTURED, "Content-Encoding": coding})
    assert PROSE in read("wayback", answer).text


def test_wayback_is_retried_but_an_archived_503_is_the_capture(ready_web, server):
    server.on("/wayback", Answer("Busy", 503), HANGS_UP, Answer("Down", 503, CAPTURED))
    (row,) = ready_web().fetch("https://example.org/x", provider="wayback").itertuples()
    assert (row.status, row.http_status, len(server.requests)) == ("http_error", 503, 3)


def test_wayback_gets_one_connection_for_many_pages(ready_web):
    class Counting(StandIn):
        connections = 0

        def finish_request(self, request, client_address):
            self.connections += 1
            super().finish_request(request, client_address)

    with Counting() as archive:
        archive.on("/web/2999", redirect("/web/20200101000000id_/https://example.org/x"))
        archive.on("/web/2020", Answer(article(), headers=CAPTURED))
        web = ready_web({"providers.wayback.base_url": archive.url})
        for number in range(5):
            web.fetch(f"https://example.org/{number}", provider="wayback")
    assert (len(archive.requests), archive.connections) == (10, 1)


def test_jinas_own_host_comes_first():
    assert with_defaults("jina").settings["base_urls"][0] == "https://r.jina.ai"


def test_the_jina_host_that_worked_is_remembered(ready_web, server, time_machine):
    with StandIn() as gone:
        pass
    server.on("/mirror", {"code": 200, "data": {"content": PROSE}})
    settings = {"providers.jina.base_urls": [gone.url, f"{server.url}/mirror"]}
    time_machine.move_to("2030-01-01 12:00")
    first = ready_web(settings)
    first.fetch("https://example.org/1", provider="jina")
    time_machine.shift(3600)  # long after the cooldown

    ready_web(settings).fetch("https://example.org/2", provider="jina")

    assert first.log()["outcome"].tolist().count("WEB_PROVIDER_UNREACHABLE") == 1


@pytest.mark.parametrize(
    ("chosen", "paid", "sent"),
    [("direct", False, False), ("jina", False, True), ("direct", True, True)],
)
def test_the_doctor_sends_a_readers_key_only_if_asked_to(new_web, server, chosen, paid, sent):
    web = new_web(
        {"providers.jina.api_key": KEY, "fetch.provider": chosen, "providers.direct.enabled": False}
    )
    web.doctor(paid=paid)
    assert any(KEY in str(request.headers) for request in server.requests) == sent


def test_a_spent_quota_is_asked_again_on_a_refresh_and_only_once(ready_web, server):
    web, spent = ready_web(), Answer({"detail": {"error": "Plan limit"}}, 432)
    server.on("/tavily/", spent, spent, SEARCH_REPLIES["tavily"](works(2)))
    with fails("QUOTA_EXCEEDED"):
        web.search("a", provider="tavily")
    with fails("QUOTA_EXCEEDED", "cooling down.*refresh=True"):
        web.search("b", provider="tavily")
    with fails("QUOTA_EXCEEDED", "Plan limit"):
        web.search("b", provider="tavily", refresh=True)

    assert len(web.search("b", provider="tavily", refresh=True)) == 2
    assert len(web.search("c", provider="tavily")) == 2


def test_a_refresh_of_many_queries_stops_at_a_spent_quota(ready_web, server):
    server.on("/tavily/", Answer({}, 432))
    with fails("QUOTA_EXCEEDED"):
        ready_web().search([f"q{number}" for number in range(40)], provider="tavily", refresh=True)
    assert len(server.requests) <= 6


def test_testing_a_provider_asks_it_in_spite_of_a_spent_quota(ready_web, server):
    web = ready_web({"providers.direct.enabled": False})
    server.on("/tavily/", Answer({}, 432), SEARCH_REPLIES["tavily"](works(2)))
    with fails("QUOTA_EXCEEDED"):
        web.search("a", provider="tavily")
    assert web.doctor(paid=True)["status"]["tavily"] == "ok"


def test_a_rate_limit_holds_even_on_a_refresh(search, server):
    for said in ("429", "cooling down"):
        with fails("RATE_LIMITED", said):
            search("tavily", Answer({}, 429), refresh=True)
    assert len(server.requests) == 1
