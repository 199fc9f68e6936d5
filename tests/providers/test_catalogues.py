"""The scholarly providers."""

import pytest

from tests.providers.helpers import fails, notice, pages_of, recorded, values, with_defaults
from tests.support import replies
from tests.support.replies import SEARCH_REPLIES, catalogue, window, works
from tests.support.standin import Answer
from webmagic.model import Region
from webmagic.providers import Query, Reply

CATALOGUES = ["openalex", "crossref", "arxiv", "europepmc", "semanticscholar", "wikipedia"]


def hits(name):
    """Parse a recorded reply, for the fields that reach a bibliography and not the table."""
    provider, query, answer = with_defaults(name.split("/")[0]), Query("x", 1), recorded(name)
    return provider.parse(Reply(200, {}, answer.body, "", provider.request(query)), query).rows


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        (
            "openalex/search.200.json",
            3,
            {
                "url": "https://doi.org/10.1016/j.neucom.2021.03.091",
                "title": "A review on the attention mechanism of deep learning",
                "doi": "10.1016/j.neucom.2021.03.091",
                "year": 2021,
                "venue": "Neurocomputing",
                "retracted": False,
            },
        ),
        (
            "openalex/title-search.200.json",
            1,
            {
                "published": None,
                "year": 2023,
                "cited_by": 27,
                "open_access_url": "https://arxiv.org/abs/2312.07559",
            },
        ),
        ("openalex/title-search-two.200.json", 2, {"published": "2024-05-08"}),
        ("crossref/search.200.json", 2, {"title": "Communicating Ecology", "author": None}),
        (
            "crossref/search-select.200.json",
            3,
            {"url": "https://doi.org/10.1093/obo/9780199830060-0238", "year": 2022, "venue": None},
        ),
        (
            "crossref/search-jats-abstracts.200.json",
            3,
            {"published": "2021-07-08", "cited_by": 0, "retracted": None},
        ),
        ("arxiv/search.200.xml", 10, {"doi": "10.1109/icstw55395.2022.00035", "venue": "arXiv"}),
        ("arxiv/search-words-become-or.200.xml", 3, {"doi": None}),
        (
            "arxiv/old-style-id.200.xml",
            1,
            {"url": "https://arxiv.org/abs/astro-ph/0601001v1", "published": "2006-01-02"},
        ),
        (
            "arxiv/title-is-zero.200.xml",
            1,
            {"title": "0", "open_access_url": "https://arxiv.org/pdf/2104.12255v1"},
        ),
        (
            "europepmc/search-core.200.json",
            3,
            {
                "url": "https://europepmc.org/article/MED/41792208",
                "doi": "10.1038/s41598-026-43147-x",
                "published": "2026-03-06",
                "venue": "Scientific reports",
                "open_access_url": None,
            },
        ),
        (
            "semanticscholar/search.200.json",
            3,
            {"doi": "10.1016/j.neucom.2021.03.091", "cited_by": 2865, "abstract": None},
        ),
        ("semanticscholar/search-last-page.200.json", 21, {"title": None, "year": 1936}),
        (
            "wikipedia/search.200.json",
            10,
            {
                "url": "https://en.wikipedia.org/wiki/Python_(programming_language)",
                "published": None,
            },
        ),
        ("wikipedia/search-no-searchinfo.200.json", 1, {"snippet": None, "truncated": False}),
    ],
)
def test_a_recorded_reply_gives_its_works(search, server, name, count, first):
    found = search(name.split("/")[0], recorded(name), limit=max(count, 25))

    assert len(found) == count
    assert values(found.iloc[0][list(first)]) == list(first.values())
    assert not found.snippet.dropna().str.contains(r"</|<jats|<span|&lt;").any()


@pytest.mark.parametrize(
    "name",
    [
        "crossref/search-empty.200.json",
        "arxiv/empty.200.xml",
        "semanticscholar/search-empty.200.json",
    ],
)
def test_a_recorded_none_is_an_empty_table(search, name):
    assert search(name.split("/")[0], recorded(name)).empty


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("openalex/work-not-found.404.txt", "BAD_REQUEST", "HTTP 404"),
        ("crossref/bad-cursor.404.json", "BAD_REQUEST", "Cursor specified"),
        ("crossref/bad-parameter.400.json", "BAD_REQUEST", "does not support"),
        ("crossref/work-not-found.404.txt", "BAD_REQUEST", "HTTP 404"),
        ("crossref/work.200.json", "UPSTREAM", "expected form"),
        ("arxiv/bad-id.400.xml", "BAD_REQUEST", "incorrect id format"),
        ("arxiv/rate-limited.429.txt", "RATE_LIMITED", "Rate exceeded"),
        ("europepmc/bad-cursor.200.json", "UPSTREAM", "nothing in it.*start over"),
        ("europepmc/bad-page-size.200.json", "BAD_REQUEST", "Invalid page size"),
        ("semanticscholar/bad-field.400.json", "BAD_REQUEST", "unsupported fields"),
        ("semanticscholar/forbidden.403.json", "UNAUTHORIZED", "Forbidden"),
        ("semanticscholar/paper-not-found.404.json", "BAD_REQUEST", "not found"),
        ("semanticscholar/rate-limited.429.json", "RATE_LIMITED", "Too Many"),
        ("wikipedia/search-error.200.json", "BAD_REQUEST", "is disabled"),
    ],
)
def test_a_recorded_error(search, name, code, said):
    with fails(code, said):
        search(name.split("/")[0], recorded(name))


@pytest.mark.parametrize(
    ("name", "position", "details"),
    [
        ("openalex/search.200.json", 1, ("Meng-Hao Guo", "article-journal", "8", "3", "331-368")),
        ("openalex/title-search.200.json", 0, ("Jakub Lála", "article", None, None, None)),
        (
            "crossref/search-jats-abstracts.200.json",
            1,
            ("Liu, Yifeng", "article-journal", "24", "24", "8187"),
        ),
        ("europepmc/search-core.200.json", 1, ("Dai, Lihong", "article-journal", "11", "2", "103")),
        ("arxiv/old-style-id.200.xml", 0, ("Andrew Gould", "article", None, None, None)),
    ],
)
def test_a_work_has_what_a_citation_needs(name, position, details):
    hit = hits(name)[position]
    assert (str(hit.authors[0]), hit.work_type, hit.volume, hit.issue, hit.pages) == details


def test_arxivs_error_entry_is_not_a_paper_under_status_200_either(search):
    error = {"url": "https://arxiv.org/api/errors#bad", "title": "Error", "snippet": "bad query"}
    with fails("BAD_REQUEST", "bad query"):
        search("arxiv", replies.arxiv_feed([error]))


@pytest.mark.parametrize("provider", CATALOGUES)
@pytest.mark.parametrize(("held", "limit"), [(2.4, 2), (2.4, 1.1), (1.2, 2), (0.03, 2)])
def test_pages_are_followed_to_the_limit(search, server, provider, held, limit):
    scale = 5 if provider == "semanticscholar" else 1  # up to where it refuses to page
    held, limit = (pages_of(provider, scale * pages) for pages in (held, limit))
    listed = works(held)
    limit = min(limit, with_defaults(provider).max_limit)

    found = search(provider, catalogue(provider, listed), limit=limit)

    assert list(found.title) == [row["title"] for row in listed[:limit]]
    assert set(found.truncated) == {held > limit}
    starts = [window(provider, request)[0] for request in server.requests]
    assert starts == sorted(set(starts))
    assert all(sum(window(provider, request)) <= 1000 for request in server.requests)


@pytest.mark.parametrize("provider", CATALOGUES)
@pytest.mark.parametrize("fault", ["status", "garbage", "empty"])
def test_a_later_page_that_fails_fails_the_search(search, provider, fault):
    limit, held = pages_of(provider, 1.1), pages_of(provider, 2)
    whole = catalogue(provider, works(held))

    def answer(request):
        if not (start := window(provider, request)[0]):
            return whole(request)
        empty = SEARCH_REPLIES[provider]([], held, start)
        return {"status": Answer("Down", 503), "garbage": {"version": "1"}, "empty": empty}[fault]

    with fails("UPSTREAM"):
        search(provider, answer, limit=limit)
    assert len(search(provider, whole, limit=limit)) == limit  # nothing shorter was cached


def test_an_empty_later_page_is_asked_for_again(ready_web, server):
    whole = catalogue("arxiv", works(300))
    server.on("/arxiv/", whole, replies.arxiv_feed([], total=0), whole)
    assert len(ready_web().search("coral", provider="arxiv", limit=300)) == 300


def test_a_short_page_loses_no_work(ready_web, server):
    listed = works(300)
    server.on("/arxiv/", replies.arxiv_feed(listed[:37], 300), catalogue("arxiv", listed))
    found = ready_web().search("coral", provider="arxiv", limit=300)
    assert list(found.title) == [row["title"] for row in listed]


def test_a_short_page_that_cannot_be_made_up_for_is_an_error(ready_web, server):
    listed = works(300)
    server.on(
        "/openalex/", *(replies.openalex_page(p, 300) for p in (listed[:100], listed[100:150]))
    )
    with fails("UPSTREAM", "broke off after 150"):
        ready_web().search("coral", provider="openalex", limit=300)


@pytest.mark.parametrize("provider", CATALOGUES)
def test_a_count_without_rows_is_not_no_results(search, provider):
    with fails("UPSTREAM"):
        search(provider, SEARCH_REPLIES[provider]([], 50))


@pytest.mark.parametrize(
    ("provider", "typed", "sent"),
    [
        ("arxiv", "coral bleaching", "all:coral AND all:bleaching"),
        ("arxiv", "The role of vitamin A?", "all:role AND all:vitamin AND all:A"),
        ("arxiv", "non-invasive “brain scan”", 'all:"non invasive" AND all:"brain scan"'),
        (
            "arxiv",
            "(coral OR reef) heat -fish",
            "(all:coral OR all:reef) AND all:heat ANDNOT all:fish",
        ),
        ("arxiv", "ti:(deep net) AND NOT cat:cs.CV", "(ti:deep AND ti:net) ANDNOT cat:cs.CV"),
        (
            "arxiv",
            'PaperQA: 1) f() "agent (RAG',
            "all:PaperQA AND all:1 AND all:f AND all:agent AND all:RAG",
        ),
        (
            "arxiv",
            "au:del_maestro submittedDate:[2020 TO 2021]",
            "au:del_maestro AND submittedDate:[2020 TO 2021]",
        ),
        ("openalex", "why do corals bleach?", "why do corals bleach"),
        ("openalex", '"coral reef" -fish (a OR b', '"coral reef" NOT fish a OR b'),
        ("europepmc", "PaperQA: cats or dogs?", 'PaperQA cats "or" dogs'),
        (
            "europepmc",
            'TITLE:"coral reef" AND PUB_YEAR:[2020 TO 2021]',
            'TITLE:"coral reef" AND PUB_YEAR:[2020 TO 2021]',
        ),
        ("semanticscholar", "non-invasive scan", "non invasive scan"),
    ],
)
def test_words_mean_the_same_everywhere(search, server, provider, typed, sent):
    search(provider, SEARCH_REPLIES[provider](works()), typed)
    params = server.requests[0].params
    assert sent in (params.get("search_query"), params.get("search"), params.get("query"))


@pytest.mark.parametrize(
    ("provider", "query", "said"),
    [
        ("crossref", "coral bleaching", "any of the words"),
        ("semanticscholar", '"coral reef" OR kelp', "ignores quotation marks"),
    ],
)
def test_where_they_cannot_a_notice_says_so(search, provider, query, said):
    assert said in notice(search(provider, SEARCH_REPLIES[provider](works()), query))


@pytest.mark.parametrize(
    ("provider", "otherwise"), [("openalex", False), ("europepmc", False), ("crossref", None)]
)
def test_a_retracted_work_is_marked(search, provider, otherwise):
    listed = works(2)
    listed[0]["retracted"] = True
    assert values(search(provider, SEARCH_REPLIES[provider](listed)).retracted) == [True, otherwise]


@pytest.mark.parametrize(
    ("provider", "date"),
    [
        ("openalex", "1996-01-01"),
        ("openalex", "1996-06-01"),
        ("europepmc", "1996-06-01"),
        ("semanticscholar", "1996-06-01"),
        ("crossref", "1996-06"),
        ("crossref", "1996"),
    ],
)
def test_a_day_is_never_guessed(search, provider, date):
    found = search(provider, SEARCH_REPLIES[provider]([works(1)[0] | {"published": date}]))
    assert values(found.iloc[0][["published", "year"]]) == [None, 1996]


@pytest.mark.parametrize(
    ("deposited", "plain"),
    [
        (
            "<jats:title>Abstract</jats:title><jats:p>One.</jats:p><jats:p>Two.</jats:p>",
            "One. Two.",
        ),
        (
            "CO<sub>2</sub> in <i>E. coli</i> &amp; 10<sup>6</sup> cells",
            "CO2 in E. coli & 10^6 cells",
        ),
        ("&lt;i&gt;In vivo&lt;/i&gt;, p &lt; 0.05", "In vivo, p < 0.05"),
        ("a<b and c>d in List<T>", "a<b and c>d in List<T>"),
    ],
)
def test_publishers_markup_becomes_plain_text(search, deposited, plain):
    page = replies.crossref_page(works(1))
    page["message"]["items"][0] |= {"abstract": deposited}
    assert search("crossref", page).abstract[0] == plain


def test_an_odd_crossref_record_keeps_its_place(search):
    page = replies.crossref_page(works(2))
    page["message"]["items"][0] = {
        "DOI": "10.1002/(SICI)1<3::A>2;2-#",
        "issued": {"date-parts": [[None]]},
    }
    found = search("crossref", page)
    assert found.url[0] == "https://doi.org/10.1002/(sici)1%3C3::a%3E2;2-%23"
    assert values(found.year) == [None, 2002]


@pytest.mark.parametrize(
    ("status", "headers", "code"),
    [
        (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "7200"}, "QUOTA_EXCEEDED"),
        (429, {"X-RateLimit-Remaining": "90"}, "RATE_LIMITED"),
        (403, {}, "RATE_LIMITED"),
    ],
)
def test_openalex_tells_haste_from_a_spent_allowance(search, status, headers, code):
    with fails(code):
        search("openalex", Answer({"error": "Too many requests"}, status, headers))


@pytest.mark.parametrize("provider", ["crossref", "wikipedia"])
def test_the_contact_address_is_sent_and_never_stored(search, server, tmp_path, provider):
    contact = "librarian@example.org"
    search(provider, SEARCH_REPLIES[provider](works()), settings={"search.contact": contact})

    (request,) = server.requests
    assert contact in request.params.get("mailto", request.headers["user-agent"])
    files = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"librarian" in path.read_bytes()] == ["config.toml"]


def test_a_region_chooses_wikipedias_edition():
    request = with_defaults("wikipedia").request(Query("Koralle", region=Region("de", "AT")))
    assert request.url == "https://de.wikipedia.org/w/api.php"


def test_a_wikipedia_title_becomes_a_working_link(search):
    found = search("wikipedia", replies.wikipedia_page([{"title": "AC/DC & 100% Who?"}]))
    assert found.url[0] == "https://en.wikipedia.org/wiki/AC/DC_%26_100%25_Who%3F"
