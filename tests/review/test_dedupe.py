import random

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import wayback_capture, works
from tests.support.standin import redirect


def rows_left(web, *rows):
    return len(web.dedupe(pd.DataFrame([{"url": r} if type(r) is str else r for r in rows])))


@pytest.mark.parametrize(
    "pair",
    [
        ("http://www.Example.org:80/a/", "https://example.org/a#part-2"),
        ("https://example.org/a?y=2&x=1&utm_source=feed", "https://example.org/a?x=1&y=2"),
        ("https://example.org/caf%C3%A9%7e", "https://example.org/café~"),
        ("https://bücher.example/a", "https://xn--bcher-kva.example/a"),
        ("https://arxiv.org/abs/2401.00001v1", "http://arxiv.org/pdf/2401.00001v3.pdf"),
        ("https://arxiv.org/abs/math.GT/0309136", "https://doi.org/10.48550/arXiv.math/0309136"),
        ("http://dx.doi.org/10.5555%2FAB", {"url": "https://example.org/x", "doi": "10.5555/ab"}),
        ("https://doi.org/10.5555/ab", "https://journal.example/doi/full/10.5555/AB?af=R"),
        (
            {"url": "https://a.example/1", "doi": "https://doi.org/10.5555/AB"},
            {"url": "https://b.example/2", "doi": "doi: 10.5555/ab"},
        ),
        (
            {"url": "https://a.example/1", "open_access_url": "https://arxiv.org/pdf/2401.00001"},
            "https://arxiv.org/abs/2401.00001v2",
        ),
    ],
)
def test_two_names_of_one_work_are_merged(web, pair):
    assert rows_left(web, *pair) == 1


@pytest.mark.parametrize(
    "rows",
    [
        ("https://example.org/a?id=1", "https://example.org/a?id=2"),
        ("https://example.org/a?ref=main", "https://example.org/a?ref=old"),
        ("https://example.org/Ab", "https://example.org/aB"),
        ("https://example.org/a%2Fb", "https://example.org/a/b"),
        ("https://example.org/%B0%A1", "https://example.org/%B0%A2"),
        ("https://example.org/#/report/1", "https://example.org/#/report/2"),
        ("https://example.org/s#gid=1", "https://example.org/s#gid=2"),
        ("https://example.org:8443/a", "https://example.org/a"),
        ("https://example.org/?k=1&k=2", "https://example.org/?k=2&k=1"),
        ("https://doi.org/10.5555/a", "https://blog.example/on/10.5555/a"),
        ("https://doi.org/10.5555/a", "https://journal.example/doi/10.5555/a/figure-1"),
        ("https://arxiv.org/abs/2401.0001", "https://arxiv.org/abs/2401.00011"),
        ("https://arxiv.org/abs/2401.00001", "https://notarxiv.org/abs/2401.00001"),
        ({"url": None}, {"url": None}, {"url": ""}),
        [{"url": f"https://example.org/{n}", "doi": "n/a", "title": "Editorial"} for n in (1, 2)],
        [{"url": f"https://arxiv.org/abs/2401.0000{n}", "doi": "10.5555/a"} for n in (1, 2)],
        [
            {"url": "https://example.org/issue", "doi": doi}
            for doi in ("10.5555/a", None, "10.5555/b")
        ],
        [
            {"url": f"https://a.example/{n}", "open_access_url": "https://a.example/3"}
            for n in "123"
        ],
        [{"url": "https://example.org/f?token=REDACTED", "hash": digest} for digest in "ab"],
    ],
)
def test_different_works_stay_apart(web, rows):
    assert rows_left(web, *rows) == len(rows)


def test_no_chain_of_shared_names_joins_two_dois(web):
    draw = random.Random(6)
    for _ in range(30):
        dois = [draw.choice([None, None, "10.5555/a", "10.5555/b", "10.5555/c"]) for _ in range(9)]
        hosts = [draw.choice(["arxiv.org", "example.org"]) for _ in dois]
        urls = [f"https://{host}/abs/2401.0000{draw.randrange(3)}" for host in hosts]
        merged = web.dedupe(pd.DataFrame({"url": urls, "doi": dois, "hash": list("012345678")}))
        groups = [list(map(int, cell.split())) for cell in merged["hashes"]]
        assert sorted(row for group in groups for row in group) == list(range(9))
        assert all(len({dois[row] for row in group} - {None}) <= 1 for group in groups)


def test_every_query_provider_and_hash_is_kept(web, listed, saved):
    first = listed(works(3), "crossref", "coral; reef")
    second = listed([works(2)[1] | {"retracted": True}], "openalex", "bleaching")

    merged = saved(web.dedupe(saved(pd.concat([first, second]))))

    assert merged["title"].tolist() == first["title"].tolist()
    assert merged["duplicates"].tolist() == [0, 1, 0]
    assert merged["retracted"].astype("boolean").fillna(False).tolist() == [False, True, False]
    assert merged["queries"][1].splitlines() == ["coral; reef", "bleaching"]
    assert merged["providers"][1].splitlines() == ["crossref", "openalex"]
    assert merged["hashes"][1].splitlines() == [first["hash"][0], second["hash"][0]]


def test_merging_in_two_steps_equals_merging_at_once(web, listed):
    a, b, c = (listed(works(size), query=f"query {size}") for size in (2, 3, 4))
    at_once = web.dedupe(pd.concat([a, b, c]))
    for again in (web.dedupe(pd.concat([web.dedupe(pd.concat([a, b])), c])), web.dedupe(at_once)):
        assert_frame_equal(again.drop(columns="merged_rows"), at_once.drop(columns="merged_rows"))


def test_a_page_that_was_read_keeps_the_hash_of_its_text(web, listed, server, saved):
    url = server.on("/paper", page(FILLER))
    hits = listed([{"url": url, "title": "Listed", "venue": "Journal of Examples"}], "openalex")
    pages = web.fetch(hits)

    merged = web.dedupe(saved(pd.concat([hits, pages])))

    assert merged[["hash", "text", "venue"]].values.tolist() == [
        [pages["hash"][0], pages["text"][0], "Journal of Examples"]
    ]
    assert "not yet read" not in merged._repr_html_()


def test_a_redirect_joins_its_target_unless_several_lead_there(web, server):
    article, login = server.on("/article", page(FILLER)), server.on("/login", page(FILLER))
    short = server.on("/short", redirect(article))
    walled = [server.on(f"/walled/{number}", redirect(login)) for number in (1, 2)]

    merged = web.dedupe(web.fetch([short, article, *walled, login]))

    assert merged["url"].tolist() == [short, *walled, login]


def test_the_result_displays_as_the_search_did(web, listed):
    hits = pd.concat([listed(works(30)), listed(works(2), "openalex")])
    merged = web.dedupe(hits)
    html = merged._repr_html_()
    assert '<a href="https://doi.org/10.5555/work.1"' in html
    assert "crossref, openalex" in html
    assert "2 duplicates" in html
    assert set(merged._repr_mimebundle_()[1]["webmagic"]["hashes"]) == set(hits["hash"])
    assert "coral bleaching 1" in merged[["title"]]._repr_html_()
    assert "False" in merged.isna()._repr_html_()
    assert web.dedupe(hits.iloc[:0]).columns.tolist() == merged.columns.tolist()


@pytest.mark.parametrize(
    ("function", "arguments", "named"),
    [
        ("dedupe", (), "url"),
        ("passages", ("cost",), "url, text, hash"),
        ("cite", ("refs.bib",), "url, title, retrieved_at, hash"),
        ("search_log", (), "query, provider, url, hash"),
        ("timeline", (), "provider, published"),
    ],
)
def test_missing_columns_are_named(web, function, arguments, named):
    with fails("INVALID_INPUT", named, "colour"):
        getattr(web, function)(pd.DataFrame({"colour": ["red"]}), *arguments)
    with fails("INVALID_INPUT", "not list"):
        getattr(web, function)(["https://example.org"], *arguments)


@pytest.mark.parametrize(
    "spelling",
    [
        "DOI 10.5555/reef_2(17)3",
        "doi:10.5555/REEF_2(17)3.",
        "(DOI: 10.5555/reef_2(17)3).",
        "10.5555/reef_2(17)3 [doi]",
        "<https://doi.org/10.5555/reef_2(17)3>",
        "dx.doi.org/10.5555%2Freef_2%2817%293?via=feed",
        "https://doi-org.proxy.library.example/10.5555/reef_2(17)3/",
        "https://journal.example/doi/10.5555/reef_2%252817%25293/abstract",
        "info:doi/10.5555/reef\\_2(17)3;",
        "\u200b10.5555/reef_2(17)3\u200b\u00a0",
    ],
)
def test_a_doi_is_one_however_it_is_spelled(web, spelling):
    dois = ["10.5555/reef_2(17)3", spelling, "10.5555/reef_2(17)"]
    rows = [{"url": f"https://example.org/{n}", "doi": doi} for n, doi in enumerate(dois)]
    assert web.dedupe(pd.DataFrame(rows))["merged_rows"].tolist() == ["0\n1", "2"]


def test_ncbis_old_and_new_addresses_name_one_record(web):
    pubmed = [
        "https://pubmed.ncbi.nlm.nih.gov/123456/?dopt=Abstract",
        "http://www.ncbi.nlm.nih.gov/pubmed/123456",
        "https://www.ncbi.nlm.nih.gov/m/pubmed/123456/",
        "https://www.ncbi.nlm.nih.gov/pubmed/?term=123456",
        "http://www.ncbi.nlm.nih.gov/entrez/query.fcgi?cmd=Retrieve&db=PubMed&list_uids=123456",
        "https://europepmc.org/abstract/MED/123456",
        {"url": "https://example.org/paper", "pmid": 123456.0},
    ]
    pmc = [
        "https://www.ncbi.nlm.nih.gov/pmc/articles/PMC123456/",
        "https://www.ncbi.nlm.nih.gov/pmc/articles/123456",
        "https://pmc.ncbi.nlm.nih.gov/articles/PMC123456/pdf/main.pdf",
        "https://europepmc.org/articles/pmc123456?pdf=render",
    ]
    others = [
        "https://pubmed.ncbi.nlm.nih.gov/1234567/",
        "https://www.ncbi.nlm.nih.gov/gene/123456",
        "https://pmc.ncbi.nlm.nih.gov/articles/PMC123456/figure/F1/",
    ]
    assert rows_left(web, *pubmed) == rows_left(web, *pmc) == 1
    assert rows_left(web, *pubmed, *pmc, *others) == 5


def test_waybacks_captures_of_a_page_stay_apart(web, server, listed, saved, tmp_path):
    url, years = "https://example.org/policy", ["2012", "2019", "2020"]
    captures = []
    for year in years:
        text = page(FILLER + year, citation_doi="10.5555/policy", citation_author="Okoro, Ada")
        server.on("/wayback", wayback_capture(text, f"{year}-05-04T10:20:30"))
        captures.append(web.fetch(url, provider="wayback", at=f"{year}-06-01"))
    rows = saved(pd.concat([listed([{"url": url, "title": "Policy"}], "openalex"), *captures * 2]))

    assert web.dedupe(rows)["merged_rows"].tolist() == ["0\n3\n6", "1\n4", "2\n5"]
    assert len(web.cite(rows, tmp_path / "policy.bib")) == 3
    written = (tmp_path / "policy.bib").read_text(encoding="utf-8")
    assert all(f"Copy of {year}-05-04" in written for year in years)
