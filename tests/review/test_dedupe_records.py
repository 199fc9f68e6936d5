"""Records with no identifier, or with one that they share. All are invented."""

import random

import pandas as pd
import pytest

from benchmarks.duplicates import SETS, groups_in, labelled, score
from tests.support.documents import FILLER, page
from tests.support.needs import shared

TITLE = "Night feeding of parrotfish on a lagoon reef after haemorrhagic disease"
PAPER = {
    "title": TITLE,
    "author": "van der Müller, Ada; Lund, Bo",
    "year": 2019,
    "venue": "Journal of Marine Examples",
    "volume": "12",
    "issue": "3",
    "pages": "1223-1229",
}
UNPLACED = {"volume": None, "issue": None, "pages": None}
ABSTRACT = {"issue": "Suppl 1", "pages": "S41"}


def merged(web, *edits, **options):
    return web.dedupe(pd.DataFrame([PAPER | edit for edit in edits]), **options)


@pytest.mark.parametrize(
    ("edit", "evidence"),
    [
        ({}, "title and pages"),
        ({"title": TITLE.upper() + ". [Review] [33 refs]", "pages": "1223-9"}, "title and pages"),
        ({"title": TITLE.replace("parrotfish", "<i>parotfish</i>")}, "title and pages"),
        ({"title": TITLE + ": a survey", "author": "MULLER A and LUND B"}, "title and pages"),
        ({"title": TITLE[:60], "year": 2018, "venue": "J Mar Ex"}, "title and pages"),
        ({"title": TITLE + ".[Erratum appears in J Mar Ex. 2020;13(1):9]"}, "title and pages"),
        ({"author": "[Anonymous]", "issue": "UNKNOWN", "doi": "10.5555/a"}, "title and pages"),
        ({"volume": "21"}, "title and pages"),
        ({"year": 2009}, "title and pages"),
        ({"title": TITLE.replace("Night", "Nocturnal"), "pages": "1223"}, "title and pages"),
        ({"title": "Nächtliche Nahrungssuche bei Papageifischen"}, "author and pages"),
        ({"title": TITLE.replace("ae", "e"), **UNPLACED}, "title, author and year"),
        ({"year": 2018, "venue": "J. Mar. Ex.", **UNPLACED}, "title, author and year"),
        ({"author": "Ada van der Muller; Bo Lund", "pages": "e1754"}, "title, author and year"),
        ({"pages": "12-Mar"}, "title, author and year"),
        ({"author": None, **UNPLACED}, "title, venue and year"),
    ],
)
def test_a_record_is_matched_however_a_database_spells_it(web, edit, evidence):
    works = merged(web, {}, edit)
    assert works[["matched_on", "merged_rows"]].values.tolist() == [[evidence, "0\n1"]]
    assert len(merged(web, {}, edit, titles=False)) == 2


@pytest.mark.parametrize(
    "pair",
    [
        [dict.fromkeys(PAPER) | {"title": TITLE}] * 2,
        [dict.fromkeys(PAPER) | {"title": TITLE, "year": 2019}] * 2,
        ({"doi": "10.5555/a"}, {"doi": "10.5555/b"}),
        ({"pmid": "1"}, {"pmid": "2"}),
        ({}, ABSTRACT),
        ({}, {"title": "Sediment load after dredging", "venue": "Harbour Notes"}),
        ({"issue": None}, {"issue": None, "pages": "77"}),
        ({}, {"venue": "Reef Symposium", **UNPLACED}),
        ({}, {"venue": None, "url": "https://arxiv.org/abs/1901.00001", **UNPLACED}),
        ({}, {"title": f"Erratum: {TITLE}", **UNPLACED}),
        ({}, {"title": f"{TITLE} - Reply", "author": "Rao, Cy"}),
        ({}, {"year": 2016, **UNPLACED}),
        ({"title": f"{TITLE}. Part I"}, {"title": f"{TITLE}. Part 2"}),
        [{"title": f"{TITLE} in {who}", **ABSTRACT} for who in ("males", "females")],
        [{"title": f"{TITLE} type {kind}", **UNPLACED} for kind in (1, 2)],
        [{"title": f"{kind} {TITLE}", **UNPLACED} for kind in ("Typical", "Atypical")],
        [{"title": f"{TITLE} off {land}", **ABSTRACT} for land in ("Iran", "Iraq")],
        [{"title": f"{TITLE} and {salt}", **UNPLACED} for salt in ("nitrate", "nitrite")],
        [{"title": f"{TITLE} in HER2{sign} tumours", **ABSTRACT} for sign in "+−"],
        [{"title": f"{TITLE} at cover {sign}7%", **UNPLACED} for sign in "<>"],
        [{"author": name, "pages": "88"} for name in ("Rao, Cy", "Okoro, Cy")],
        [{"title": "Editorial introduction", "issue": n, "pages": "5-8"} for n in "12"],
        [{"title": "Editorial introduction", "issue": n, "pages": "1-8"} for n in "12"],
        [{"title": "Introduction to the special issue", "issue": n, "pages": "5-8"} for n in "12"],
        [{"title": "News and notes", "issue": n, "pages": "12-14"} for n in "12"],
        [{"title": "The back page", "issue": n, "pages": "96"} for n in "12"],
        [{"title": "Editorial", **UNPLACED}] * 2,
        [{"title": title, "pages": "1-12"} for title in (TITLE, "Sediment load after dredging")],
    ],
)
def test_works_that_only_look_alike_stay_apart(web, pair):
    assert len(merged(web, *pair)) == 2


@pytest.mark.parametrize(
    "edit", [{"title": "Parrotfish"}, {"pages": "3-19"}, {"title": TITLE[:42], "pages": "1-12"}]
)
def test_a_wrong_issue_number_does_not_part_records_with_one_run_of_pages(web, edit):
    assert len(merged(web, edit, edit | {"issue": "4"})) == 1


def test_a_sparse_record_does_not_chain_two_works(web):
    rows = [{}, UNPLACED, ABSTRACT, {"venue": "Reef Symposium", **UNPLACED}]
    for seed in range(6):
        assert len(merged(web, *random.Random(seed).sample(rows, 4))) == 3


def test_a_record_with_no_url_takes_its_duplicates(web):
    assert merged(web, {}, {"url": "https://a.example/1"})["url"].tolist() == [
        "https://a.example/1"
    ]


def test_web_pages_are_not_matched_by_title(web, read):
    tags = {"citation_title": TITLE, "citation_author": "Lund, Bo", "citation_date": "2019-01-02"}
    assert len(web.dedupe(read(page(FILLER, **tags), page(FILLER * 2, **tags)))) == 2


@pytest.mark.parametrize("titles", [True, False])
@pytest.mark.parametrize(
    "sibling",
    [
        {"title": "Sediment load after dredging", "author": "Rao, Cy"},
        {"title": "Sediment load after dredging"},
        {"title": TITLE.replace("parrotfish", "groupers")},
        {"author": "Rao, Cy", "pages": "S90"},
    ],
)
def test_a_shared_doi_does_not_merge_records_that_differ(web, sibling, titles):
    one_doi = {"doi": "10.5555/meeting", "url": "https://doi.org/10.5555/meeting", **ABSTRACT}
    works = merged(
        web, one_doi, one_doi | sibling, one_doi | {"title": TITLE.upper()}, titles=titles
    )
    assert works["merged_rows"].tolist() == ["0\n2", "1"]


@pytest.mark.parametrize("title", [f"{TITLE}: a survey", TITLE.replace("feeding", "feeds")])
def test_a_doi_still_merges_records_that_were_only_respelled(web, title):
    edits = [{}, {"title": title, "author": None, **UNPLACED}, {"title": None}, {"year": 2015}]
    works = merged(web, *(edit | {"doi": "10.5555/a"} for edit in edits), titles=False)
    assert works["matched_on"].tolist() == ["doi"]


def test_each_abstract_of_a_supplement_is_cited_as_itself(web, listed, tmp_path):
    one_doi = {"url": "https://doi.org/10.5555/meeting", "doi": "10.5555/meeting"}
    abstracts = {"Night feeding in parrotfish": "Okoro, Ada", "Sediment after dredging": "Lund, Bo"}
    hits = listed([one_doi | {"title": one, "authors": [who]} for one, who in abstracts.items()])
    cited = web.cite(web.dedupe(hits), tmp_path / "meeting.bib")
    assert dict(zip(cited["title"], cited["author"], strict=True)) == abstracts


def test_chapters_that_declare_their_books_doi_stay_apart(web, read):
    chapters = [
        page(FILLER, citation_title=title, citation_doi="10.5555/book", citation_author="Lund, Bo")
        for title in ("Night feeding in parrotfish", "Sediment after dredging")
    ]
    assert len(web.dedupe(read(*chapters))) == 2


def test_a_page_keeps_the_doi_that_its_catalogue_gave(web, listed, server):
    url = server.on("/paper", page(FILLER, citation_doi="10.5555/preprint"))
    hits = listed([{"url": url, "title": TITLE, "doi": "10.5555/paper"}], "openalex")
    hits["url"] = url
    stacked = pd.concat([hits, web.fetch(url)])
    assert web.dedupe(stacked)["doi"].tolist() == ["10.5555/paper"]
    cited = web.cite(stacked, "refs.bib")
    assert cited[["doi", "evidence"]].values.tolist() == [["10.5555/paper", "read"]]


def test_pages_are_cited_alike_without_their_doi_column(web, read):
    pages = read(*(page(FILLER, one, citation_doi="10.5555/paper") for one in ("One", "Two")))
    (key,) = web.cite(pages, "whole.bib")["key"]
    assert web.cite(pages.drop(columns="doi"), "as-in-0.3.0.bib")["key"].tolist() == [key]


def test_labelled_searches_lose_no_work(web):
    as_given, without_dois = [], []
    for name in SETS:
        records, truth = labelled(shared("duplicates", name))
        as_given.append(scored := score(groups_in(web.dedupe(records), records), truth))
        if "doi" in records:
            scored = score(groups_in(web.dedupe(records.drop(columns="doi")), records), truth)
        without_dois.append(scored)
    for scores in (as_given, without_dois):
        found, total, lost = map(sum, zip(*scores, strict=True))
        assert found / total >= 0.98
        assert lost == 0


def test_records_with_no_url_display_as_results(web, tmp_path):
    (tmp_path / "a.ris").write_text(f"TY  - JOUR\nTI  - {TITLE}\nER  - \n", encoding="utf-8")
    imported = web.add_records(tmp_path / "a.ris")
    for table in (imported, web.dedupe(imported)):
        for shown in table._repr_mimebundle_()[0].values():
            assert TITLE in shown
            assert "None" not in shown
