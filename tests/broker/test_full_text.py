"""`full_text=True`: the routes in turn, and what may be called the work's full text."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.checks import fails
from tests.support.formats import pdfs
from tests.support.needs import shared
from tests.support.replies import openalex_page, pubmed_record
from tests.support.standin import Answer, StandIn, redirect
from webmagic import WebWarning

DOI, TITLE = "10.5555/reef.1", "Thermal tolerance of corals on a warming reef"
SENTENCE = "Colonies on the outer slope were surveyed each month, and most of them recovered. "
BODY = f"<body><sec><title>Methods</title><p>{SENTENCE * 9}</p></sec></body>"
REST = "/europepmc/europepmc/webservices/rest"
PMC = "/pubmed/entrez/eutils/efetch"


def jats(doi=DOI, title=TITLE, body=BODY, meta=""):
    xml = f"""<?xml version="1.0"?><pmc-articleset><article><front><article-meta>
    <article-id pub-id-type="doi">{doi}</article-id>{meta}
    <title-group><article-title>{title}</article-title></title-group>
    <abstract><p>We surveyed a reef.</p></abstract></article-meta></front>{body}</article>
    </pmc-articleset>"""
    return Answer(xml, headers={"Content-Type": "application/xml"})


REFERENCES = (
    "References",
    *(f"Lund B, Rao C. Reefs. Reef Lett. 201{n};4:1{n}-29." for n in range(4)),
)
NO_RECORD = Answer("<eFetchResult><ERROR>ID list is empty!</ERROR></eFetchResult>", 400)
LATER = "<eFetchResult><ERROR>Failed to connect. Try again later</ERROR></eFetchResult>"


def pdf(title=TITLE, pages=4, end=REFERENCES):
    def prose(page):
        return pdfs.lines(*(f"On day {'abcd'[page]}{n}, {SENTENCE.lower()}" for n in range(20)))

    first = pdfs.text(72, 90, title, 16, "B") + prose(0)
    last = [pdfs.text(72, 90, end[0], 14, "B") + pdfs.lines(*end[1:])] if end else []
    return pdf_of(first, *map(prose, range(1, pages)), *last)


def pdf_of(*pages):
    content = pdfs.document(*pages)
    return Answer(content, headers={"Content-Type": "application/pdf"})


def page(title=TITLE, sections=("Abstract",), pdf_url="", end=""):
    def prose(name):
        return "".join(f"<p>In part {n} of {name}: {SENTENCE * 8}</p>" for n in range(5))

    meta = f'<meta name="citation_pdf_url" content="{pdf_url}">' if pdf_url else ""
    body = "".join(f"<h2>{name}</h2>{prose(name)}" for name in sections)
    return f"<title>{title}</title>{meta}<article><h1>{title}</h1>{body}{end}</article>"


def location(url, version="acceptedVersion", field="pdf_url"):
    return {"is_oa": True, field: url, "version": version}


@pytest.fixture
def listed(server, sites, monkeypatch):
    """Have OpenAlex know the work. doi.org shows its abstract, and nothing else is open."""
    server.on(f"{REST}/search", {"resultList": {"result": []}})
    server.on(f"{REST}/PMC", Answer("", 500))
    server.on("/arxiv/", Answer("", 404))
    server.on("/openalex/", Answer("", 404))
    server.on(PMC, NO_RECORD)
    sites.on(f"/{DOI}", page())

    def know(*locations, pmcid=None, **fields):
        ids = {"pmcid": pmcid and f"https://www.ncbi.nlm.nih.gov/pmc/articles/{pmcid}"}
        work = {"id": "https://openalex.org/W1", "doi": f"https://doi.org/{DOI}", "title": TITLE}
        for name in (f"doi:{DOI}", "pmid:11"):
            server.on(
                f"/openalex/works/{name}", work | {"ids": ids, "locations": locations} | fields
            )

    know()
    return know


def fetched(web, work=DOI):
    return web.fetch(work, full_text=True).iloc[0]


def test_europe_pmc_comes_first_and_replays(web, new_web, server, sites, listed):
    listed(pmcid="77", is_retracted=True)
    server.on(f"{REST}/PMC77/fullTextXML", jats())
    web.archive("evidence")

    found = web.fetch(DOI, full_text=True)

    row = found.iloc[0]
    assert (row.url, row.doi, row.full_text) == (f"https://doi.org/{DOI}", DOI, True)
    assert row.notice.startswith("Full text from Europe PMC (PMC77): the published version.")
    assert "retracted" in row.notice
    assert not sites.requests
    assert web.session.snapshot(row["hash"]).format == 2
    assert list(web.changes(found).change) == ["same"]

    elsewhere = new_web(home="elsewhere")
    elsewhere.archive("evidence", offline=True)
    assert_frame_equal(elsewhere.fetch(DOI, full_text=True), found)
    assert b"<body>" in elsewhere.open(row["hash"]).read()
    for plain_request in (elsewhere.fetch, elsewhere.open):
        with pytest.raises(Exception, match="evidence"):
            plain_request(DOI)


def test_a_plain_fetch_has_a_cache_entry_of_its_own(web, server, listed):
    listed(pmcid="77")
    server.on(f"{REST}/PMC77/fullTextXML", jats())
    assert fetched(web).full_text
    assert "Methods" not in web.fetch(DOI).text[0]
    asked = len(server.requests)
    assert fetched(web).full_text
    assert len(server.requests) == asked


def test_pmc_has_manuscripts_that_europe_pmc_lacks(new_web, server, listed):
    server.on(f"{REST}/search", {"resultList": {"result": [{"doi": DOI, "pmcid": "PMC77"}]}})
    server.on(PMC, jats(meta='<article-id pub-id-type="manuscript">NIHMS1</article-id>'))
    mine = {"providers.pubmed.api_key": "key-0123456789", "search.contact": "a@example.org"}

    row = fetched(new_web(mine), "pmid:11")

    assert row.notice == "Full text from PMC (PMC77): the accepted manuscript."
    assert row.final_url.endswith("efetch.fcgi?db=pmc&id=77")


def test_an_article_that_only_pubmed_knows_yet(web, server, sites, listed):
    record = pubmed_record({"title": TITLE, "doi": DOI}, 42)
    server.on(PMC, f"<PubmedArticleSet>{record}</PubmedArticleSet>")
    sites.on(f"/{DOI}", pdf())
    row = fetched(web, "pmid:42")
    assert (row.url, row.doi, row.full_text) == ("https://pubmed.ncbi.nlm.nih.gov/42/", DOI, True)


def test_a_closed_article_is_only_an_abstract_and_that_is_an_answer(web, server, sites, listed):
    listed(pmcid="77")
    server.on(PMC, jats(body=""))
    sites.on(f"/{DOI}", Answer("No robots", 403))

    row = fetched(web)

    assert (row.status, row.full_text) == ("ok", False)
    assert row.notice.startswith("Only an abstract, or too little to call the full text, at PMC")
    assert "doi.org: HTTP 403" in row.notice
    assert fetched(web)["hash"] == row["hash"]


def test_a_body_that_only_points_to_a_pdf_is_not_the_full_text(web, server, listed):
    listed(pmcid="77")
    pointer = "<body><p>The Full Text of this article is available as a PDF (1 MB).</p></body>"
    server.on(PMC, jats(body=pointer))
    assert not fetched(web).full_text


def test_a_bibliography_does_not_call_an_abstract_read(web, new_web, listed, tmp_path):
    found = web.fetch(DOI, full_text=True)
    assert list(web.cite(found, "works.bib").evidence) == ["partial"]
    assert "Only an abstract or an excerpt was read" in (tmp_path / "works.bib").read_text()
    found.to_csv("works.csv")
    with pytest.warns(WebWarning):  # that the snapshot is not stored there
        cited = new_web(home="elsewhere").cite(pd.read_csv("works.csv"), "other.bib")
    assert list(cited.evidence) == ["partial"]


def test_an_abstract_is_not_kept_as_the_answer_while_a_route_is_down(web, server, listed):
    web.archive("evidence")
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", Answer("Down", 503))
    assert not fetched(web).full_text
    server.on(f"{REST}/PMC77", jats())
    assert fetched(web).full_text


def test_an_arxiv_id_gives_that_versions_pdf(web, server, listed):
    server.on("/arxiv/pdf/2401.00001v2", pdf())
    assert "from arXiv (2401.00001v2): a preprint." in fetched(web, "arXiv:2401.00001v2").notice
    assert len(server.requests) == 1


def test_a_published_works_preprint(web, server, listed):
    listed(location("https://arxiv.org/abs/2401.00001", "submittedVersion", "landing_page_url"))
    server.on("/arxiv/pdf/2401.00001", pdf())
    row = fetched(web)
    assert (row.doi, row.notice) == (DOI, "Full text from arXiv (2401.00001): a preprint.")


@pytest.mark.parametrize(
    "other",
    [
        pdf("Thermal tolerance of sponges on a warming reef"),
        pdf(f"Correction: {TITLE}"),
        pdf(f"Supplementary Information for {TITLE}"),
        pdf(pages=1, end=()),
        page("Repository home", ("News", "About", "Help"), end=f"<p>New: {TITLE}</p>"),
        Answer("Gone", 404),
    ],
    ids=["another", "a correction", "a supplement", "a first page", "a home page", "a dead link"],
)
def test_a_location_that_is_not_the_whole_work_is_passed_over(web, sites, listed, other):
    sites.on("/first", other)
    sites.on("/second", pdf())
    listed(
        location("https://b.example.org/second"),
        location("https://a.example.org/first", "publishedVersion"),
    )
    row = fetched(web)
    assert [request.path for request in sites.requests] == ["/first", "/second"]
    assert row.notice.startswith(
        "Full text from b.example.org (listed as open by OpenAlex): the acc"
    )


@pytest.mark.parametrize(
    ("last_page", "end", "whole"),
    [
        ("104", (), True),
        ("112", (), False),
        ("112", REFERENCES, True),
        ("112", ("References", "As Lund (2011) says, and Rao (2012), and Okoro (2013)."), False),
        (
            None,
            ("Notes", *(f"[{n}] B. Lund, Reef Lett. {n}, 12 (2011)." for n in range(1, 9))),
            True,
        ),
        ("400", REFERENCES, False),
        (None, (), False),
        ("104", ("The other pages are not included in this preview.",), False),
    ],
)
def test_a_preview_of_several_pages_is_not_the_full_text(web, sites, listed, last_page, end, whole):
    listed(biblio={"first_page": "101", "last_page": last_page})
    sites.on(f"/{DOI}", pdf(end=end))
    assert fetched(web).full_text == whole


@pytest.mark.parametrize("last_page", [None, "103"])
@pytest.mark.parametrize("later_page", ["", pdfs.text(72, 90, "Corals are warm", 20)])
def test_slides_or_a_cover_sheet_are_not_the_full_text(web, sites, listed, last_page, later_page):
    listed(biblio={"first_page": "101", "last_page": last_page})
    cover = pdfs.text(72, 90, TITLE, 16, "B") + pdfs.lines("Deposited by its authors.")
    sites.on(f"/{DOI}", pdf_of(cover, later_page, later_page))
    row = fetched(web)
    assert (row.status, row.full_text) == ("ok", False)


@pytest.mark.parametrize(
    ("europe_pmc", "pmc"),
    [
        (Answer("", 404), Answer(LATER, 400)),
        (Answer("", 404), Answer(LATER)),
        (Answer("", 404), Answer("", 500)),
        (Answer("", 404), Answer("", 403)),
        (Answer("", 404), page("Down for maintenance")),
        ({"version": "6.9"}, jats(body="")),
    ],
)
def test_only_an_answer_from_every_route_is_pinned(web, server, listed, europe_pmc, pmc):
    web.archive("evidence")
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", europe_pmc)
    server.on(PMC, pmc)
    assert not fetched(web).full_text
    server.on(PMC, jats())
    assert fetched(web).full_text


def test_europe_pmcs_404_for_an_article_that_it_calls_open_is_no_answer(web, server, listed):
    web.archive("evidence")
    listed(pmcid="77")
    server.on(
        f"{REST}/search", {"resultList": {"result": [{"pmcid": "PMC77", "isOpenAccess": "Y"}]}}
    )
    server.on(f"{REST}/PMC77", Answer("", 404), jats())
    assert [fetched(web).full_text, fetched(web).full_text] == [False, True]


def test_a_spent_search_budget_does_not_stop_a_free_look_up(web, server, listed):
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", jats())
    server.on("/openalex/works", Answer({"reason": "daily_budget"}, 429))
    with fails("WEB_PROVIDER_QUOTA_EXCEEDED"):
        web.search("coral", provider="openalex")
    assert fetched(web).full_text


def test_a_record_with_no_identifier_is_looked_up(web, new_web, server, sites, listed):
    work = {
        "url": "",
        "title": TITLE,
        "authors": ["Lund, Bo"],
        "published": "2019-03-15",
        "doi": DOI,
    }
    server.on("/openalex/works", openalex_page([work]))
    server.on("/openalex/works/W1", {"id": "W1", "doi": DOI, "title": TITLE})
    sites.on(f"/{DOI}", pdf())
    table = pd.DataFrame(
        {
            "url": [None, "https://www.scopus.com/record?id=1", None],
            "title": TITLE,
            "author": ["Lund, B.", "Lund, Bo", "Rao, Cy"],
            "year": 2019,
        }
    )
    web.archive("evidence")

    found = web.fetch(table, full_text=True)

    assert list(found.full_text) == [True, True, False]
    assert (found.doi[0], found.author[0]) == (DOI, "Lund, B.")
    assert "no one work" in found.error[2]
    elsewhere = new_web(home="elsewhere")
    elsewhere.archive("evidence", offline=True)
    assert_frame_equal(elsewhere.fetch(table.head(2), full_text=True), found.head(2))
    stacked = pd.concat([table.head(1), found.head(1)])
    assert len(web.dedupe(stacked)) == 1
    cited = web.cite(stacked, "refs.bib")
    assert list(cited.evidence) == ["read"]
    assert "openalex.org/works" not in Path("refs.bib").read_text(encoding="utf-8")


def test_offline_a_look_up_that_was_never_recorded_is_left_out(web, server, sites, listed):
    listed()
    sites.on(f"/{DOI}", pdf())
    sites.on("/record", page())
    urls = [f"https://doi.org/{DOI}", None, "https://www.scopus.com/record?id=1"]
    table = pd.DataFrame({"url": urls, "title": TITLE, "year": 2019}, index=[0, 0, 0])
    web.archive("evidence")
    recorded = web.fetch(table["url"].dropna(), full_text=True)  # what 0.4.0 asked for

    web.archive("evidence", offline=True)
    with pytest.warns(WebWarning, match="no look-up by title for 2 works"):
        assert_frame_equal(web.fetch(table, full_text=True), recorded)


def test_a_wrong_pmc_link_is_not_believed(web, server, listed):
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", jats("10.5555/other", "Something else"))
    row = fetched(web)
    assert not row.full_text
    assert "Europe PMC: not recognised as this work" in row.notice


def test_the_pdf_that_a_landing_page_declares(web, server, sites, listed):
    sites.on(f"/{DOI}", redirect("https://press.example.org/article"))
    sites.on("/article", page(pdf_url="/paper.pdf"))
    sites.on("/paper.pdf", pdf())
    row = fetched(web)
    assert row.final_url == "https://press.example.org/paper.pdf"
    assert "press.example.org (the publisher), by its citation_pdf_url" in row.notice
    # With no catalogue's help, the page's own title is what the file must bear.
    assert fetched(web, "https://press.example.org/article").full_text


@pytest.mark.parametrize(
    ("sections", "end", "whole"),
    [
        (("Abstract", "Introduction", "Methods", "Results"), "", True),
        (("Abstract", "References", "Cited by", "Similar articles"), "", False),
        (("Abstract", "Introduction", "Section snippets", "Methods"), "", False),
    ],
)
def test_the_publishers_page(web, sites, listed, sections, end, whole):
    sites.on(f"/{DOI}", page(sections=sections, end=end))
    row = fetched(web)
    assert (row.status, row.full_text, row.notice.startswith("Full text")) == ("ok", whole, whole)


def test_a_doi_that_no_catalogue_knows_must_be_on_the_page_it_leads_to(web, sites, listed):
    sections = ("Introduction", "Methods", "Results")
    sites.on("/10.5555/new", page(sections=sections, end="<p>Cite as doi:10.5555/NEW</p>"))
    sites.on("/10.5555/lost", page("Welcome to the press", sections))
    found = web.fetch(["10.5555/new", "10.5555/lost"], full_text=True)
    assert list(found.full_text) == [True, False]
    assert "not recognised as this work" in found.error[1]


def test_pmcs_pages_are_never_read_even_by_a_redirect(web, server, sites, listed):
    pages = [
        "https://www.ncbi.nlm.nih.gov/pmc/articles/PMC77",
        "https://europepmc.org/articles/pmc77",
    ]
    listed(*map(location, pages))
    sites.on(f"/{DOI}", redirect("https://pmc.ncbi.nlm.nih.gov/articles/PMC77/"))
    with pytest.raises(Exception, match="scripts may not read"):
        fetched(web)
    assert [one.target for one in server.requests if one.method == "CONNECT"] == ["doi.org:443"]
    assert server.received(f"{REST}/PMC77")


def test_the_guard_and_the_host_rules_hold_for_every_route(new_web, server, sites, listed):
    rules = {"fetch.allow_networks": ["127.0.0.1/32"], "permissions.deny_hosts": ["a.example.org"]}
    with StandIn("127.0.0.2") as private:
        listed(location(private.on("/paper", pdf())), location("https://a.example.org/paper"))
        sites.on("/paper", pdf())
        row = fetched(new_web(rules | {"providers.europepmc.base_url": private.url}))
    assert not (row.full_text or private.requests or sites.received("/paper"))
    assert "a.example.org is not allowed" in row.notice


def test_a_table_of_works(web, server, sites, listed):
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", jats())
    sites.on("/10.5555/closed", Answer("No robots", 403))
    urls = ["https://example.org/record/5", "https://pubmed.ncbi.nlm.nih.gov/11/", None, None]
    table = pd.DataFrame({"url": urls, "doi": [DOI, None, "10.5555/closed", None]})

    with pytest.warns(WebWarning, match="Left out 1 work"):
        found = web.fetch(table, full_text=True)

    assert list(found.full_text) == [True, True, False]
    assert list(found.status) == ["ok", "ok", "http_error"]
    assert found.notice[2].startswith("No open copy was found.")


def test_the_flag(shell, cli, server, listed):
    listed(pmcid="77")
    server.on(f"{REST}/PMC77", jats())
    assert "Full text from Europe PMC" in cli("fetch", "--full-text", DOI).out
    assert shell.run(f"%web_fetch --full-text {DOI}").full_text[0]


@pytest.mark.parametrize("options", [{"provider": "jina"}, {"headers": {"a": "b"}}])
def test_it_takes_no_other_route(web, options):
    with fails("INVALID_INPUT", "full_text", *options):
        web.fetch(DOI, full_text=True, **options)


def test_a_real_record_and_a_real_article(web, server, listed):
    record = shared("scholarly", "replies", "openalex", "work-by-doi.200.json").read_bytes()
    article = shared("scholarly", "jats", "pmc-pone.0000217.xml").read_bytes()
    server.on("/openalex/works/doi:10.1073", record)
    server.on(
        f"{REST}/PMC4234579",
        article.replace(b"10.1371/journal.pone.0000217", b"10.1073/pnas.1414271111"),
    )
    assert "Europe PMC (PMC4234579)" in fetched(web, "10.1073/pnas.1414271111").notice
