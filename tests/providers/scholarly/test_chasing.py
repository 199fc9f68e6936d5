"""`references` and `cited_by`."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.providers.helpers import fails
from tests.support.needs import shared
from tests.support.replies import catalogue, openalex_page, works
from tests.support.standin import Answer, redirect
from webmagic import WebWarning

SEED = "10.5555/seed(1)"


@pytest.fixture
def graph(server):
    """W1 cites 3 works, and is cited by 120. W2 has no references."""
    links = {
        "cited_by:W1": works(3, prefix="10.5555/old"),
        "cites:W1": works(120),
        "cited_by:W2": [],
    }

    def listing(request):
        return catalogue("openalex", links[request.params["filter"].split(",")[0]])(request)

    server.on("/openalex/works", listing)
    server.on("/openalex/works/", Answer("Not found", 404))
    for name in ("doi:10.5555/seed%281%29", "pmid:11", "W1", "doi:10.48550/arxiv.2401.00001"):
        server.on(f"/openalex/works/{name}", {"id": "https://openalex.org/W1"})
    server.on("/openalex/works/W2", {"id": "https://openalex.org/W2"})
    server.on("/openalex/works/W3", redirect("/openalex/works/W1", 301))
    return links


def test_each_direction_is_a_search_that_names_its_seed(web, graph):
    earlier, later = web.references(SEED), web.cited_by(SEED)

    assert list(earlier.doi) == [f"10.5555/old.{number}" for number in (1, 2, 3)]
    assert len(later) == 120
    log = web.search_log(pd.concat([earlier, later]))
    assert list(log["query"]) == [f"references_of:{SEED}", f"citing:{SEED}"]
    assert list(log.sent) == ["filter=cited_by:W1", "filter=cites:W1"]
    assert list(log.retrieved) == [3, 120]


@pytest.mark.parametrize(
    "seed",
    [
        "https://doi.org/10.5555/SEED(1)",
        "PMID: 11",
        "https://pubmed.ncbi.nlm.nih.gov/11/",
        "arXiv:2401.00001v2",
        "https://openalex.org/W1",
        "W3",
        pd.DataFrame({"url": ["https://example.org/x", None], "doi": [SEED, SEED]}),
        pd.DataFrame({"pmid": [11.0]}),
    ],
)
def test_the_ways_to_name_a_seed(web, graph, seed):
    assert len(web.references(seed)) == 3


def test_a_seed_that_cannot_be_followed_never_passes_for_one_with_no_citations(web, graph):
    with fails("EMPTY", "references_of:10.5555/unknown.*no such work"):
        web.references([SEED, "10.5555/unknown"])
    table = pd.DataFrame({"doi": [SEED, None], "title": ["A seed", "A leaflet"]})
    with fails("INVALID_INPUT", "A leaflet.*keep_going=True"):
        web.references(table)
    with pytest.warns(WebWarning, match="A leaflet"):
        assert len(web.references(table, keep_going=True)) == 3
    assert web.references("W2").empty


RECORD = {
    "title": "Thermal tolerance of corals: is a reef OR a lagoon warmer? [Review]",
    "author": "Lund, Bo",
    "year": 2019,
}
LISTED = {
    "url": "https://example.org/1",
    "title": "Thermal tolerance of corals: is a reef or a lagoon warmer?",
    "authors": ["Lund, Bo"],
    "published": "2019-03-15",
}


def by_title(server, graph, *listed):
    references = catalogue("openalex", graph["cited_by:W1"])

    def answer(request):  # by what is asked, since seeds are sent side by side
        return openalex_page(listed) if "search.title" in request.params else references(request)

    server.on("/openalex/works", answer)


def test_a_record_with_no_identifier_is_looked_up_and_replays(web, new_web, server, graph):
    by_title(server, graph, LISTED | {"authors": ["Rao, Cy"]}, LISTED)
    web.archive("evidence")
    found = web.references(pd.DataFrame([RECORD]))

    lookup, listing = (request.params for request in server.requests)
    assert lookup["search.title"] == "thermal tolerance of corals is a reef or a lagoon warmer"
    assert lookup["filter"] == "publication_year:2018-2020"
    assert (listing["filter"], listing["corpus"], len(found)) == ("cited_by:W2", "all", 3)
    elsewhere = new_web(home="elsewhere")
    elsewhere.archive("evidence", offline=True)
    assert_frame_equal(elsewhere.references(pd.DataFrame([RECORD | {"year": 2019.0}])), found)


def test_offline_a_look_up_that_was_never_recorded_is_left_out(web, server, graph):
    by_title(server, graph, LISTED)
    table = pd.DataFrame([{"doi": SEED}, RECORD, RECORD | {"title": "Another reef"}])
    web.archive("evidence")
    recorded = web.references(table.head(2))

    web.archive("evidence", offline=True)
    with pytest.warns(UserWarning, match="no look-up by title for 1 work"):
        assert_frame_equal(web.references(table, keep_going=True), recorded)
    with fails("WEB_NOT_RECORDED"):
        web.references(table)


@pytest.mark.parametrize(
    "listed",
    [
        [],
        [LISTED | {"authors": ["Rao, Cy"]}],
        [LISTED | {"title": f"Erratum: {LISTED['title']}"}],
        [LISTED | {"doi": "10.5555/a"}, LISTED | {"doi": "10.5555/b"}],
    ],
    ids=["nothing", "another author", "a notice", "two works"],
)
def test_only_what_dedupe_would_merge_is_taken_for_the_record(web, server, graph, listed):
    by_title(server, graph, *listed)
    with fails("EMPTY", "no one work"):
        web.cited_by(pd.DataFrame([RECORD]))


def test_options(web, server, graph):
    assert len(web.cited_by(SEED, limit=5, until=2024)) == 5
    assert server.requests[-1].params["filter"] == "cites:W1,to_publication_date:2024-12-31"
    with fails("INVALID_INPUT", "no option provider"):
        web.cited_by(SEED, provider="crossref")
    with fails("INVALID_INPUT", "cannot follow citations"):
        web.search(f"citing:{SEED}", provider="crossref")


def test_it_replays_and_shows_what_is_new(web, new_web, graph):
    web.archive("evidence")
    found = web.cited_by(SEED)
    elsewhere = new_web(home="elsewhere")
    elsewhere.archive("evidence", offline=True)
    assert_frame_equal(elsewhere.cited_by(SEED), found)

    graph["cites:W1"] = works(122)
    changes = web.changes(found)
    assert list(changes.url[changes.change == "new"]) == [row["url"] for row in works(122)[120:]]


def test_a_real_list_of_citing_works(web, server):
    replies = shared("scholarly", "replies", "openalex")
    server.on("/openalex/works/", (replies / "work-by-doi.200.json").read_bytes())
    server.on("/openalex/works", (replies / "cites.200.json").read_bytes())
    assert len(web.cited_by("10.1073/pnas.1414271111")) == 5
    assert server.requests[1].params["filter"] == "cites:W2109415576"
