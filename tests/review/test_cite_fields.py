"""What an entry says of a work, and what citing again must not lose."""

import json
from pathlib import Path

import pandas as pd
import pytest
import rispy

from tests.review.test_cite import HOSTILE, items, run
from tests.support.checks import fails
from tests.support.documents import FILLER
from tests.support.replies import works

FILES = ["refs.bib", "refs.ris", "refs.json"]
LUND = {"family": "Lund", "given": "Bo"}


@pytest.fixture
def from_crossref(web, server):
    """Cite one record. Like Crossref, the stand-in sends only the fields that were selected."""

    def cite(fields):
        work = {
            "DOI": "10.5555/reef.1",
            "type": "journal-article",
            "title": ["Reef survey"],
            "published": {"date-parts": [[2019, 11, 20]]},
        } | fields
        reply = {"message": {"items": [work], "total-results": 1}}
        server.on("/crossref", json.dumps(reply))
        hits = web.search("reef", provider="crossref")
        assert set(work) <= set(server.requests[-1].params["select"].split(","))
        return items(web, hits)[0]

    return cite


def test_every_part_of_a_name_is_text_in_bibtex(web):
    author = LUND | {"suffix": r"}\input{secret}%"}
    Path("in.json").write_text(json.dumps([{"title": "Reefs", "author": [author]}]), "utf-8")
    web.cite(web.add_records("in.json"), "refs.bib")

    assert r"\input" not in Path("refs.bib").read_text("utf-8")
    assert web.add_records("refs.bib")["author"][0] == f"Lund, {author['suffix']}, Bo"


@pytest.fixture
def from_tags(web, read):
    """Cite a page for each list of tags, and return their entries in that order."""

    def page(tags):
        head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags)
        return f"<title>Reef survey</title>{head}<h1>Reef survey</h1>{FILLER}"

    def cite(*lists):
        pages = read(*map(page, lists))
        by_url = {item["URL"]: item for item in items(web, pages)}
        return [by_url[url] for url in pages["url"]]

    return cite


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"published-print": {"date-parts": [[2020, 3]]}}, {"issued": {"date-parts": [[2020]]}}),
        ({"article-number": "044501"}, {"page": "044501"}),
        ({"article-number": "7", "page": "1-9"}, {"page": "1-9"}),
        (
            {"author": [{"name": "Reef Watch"}, LUND | {"suffix": "III"}, {"family": "Okoro"}]},
            {"author": [{"literal": "Reef Watch"}, LUND | {"suffix": "III"}, {"literal": "Okoro"}]},
        ),
        (
            {"author": [{"family": "Bank", "given": "Ann of"}, LUND | {"family": "Lund, PhD"}]},
            {"author": [{"family": "Bank", "given": "Ann of"}, LUND]},
        ),
        (
            {
                "type": "edited-book",
                "editor": [LUND],
                "publisher": "Tide",
                "container-title": ["S"],
            },
            {"type": "book", "editor": [LUND], "publisher": "Tide", "collection-title": "S"},
        ),
        (
            {"type": "book-chapter", "container-title": ["Series", "Book"], "ISBN": ["123"]},
            {"container-title": "Book", "collection-title": "Series", "ISBN": "123"},
        ),
        (
            {"type": "proceedings-article", "event": {"name": "Reefs 2019"}},
            {"type": "paper-conference", "container-title": "Reefs 2019"},
        ),
        ({"type": "dissertation", "degree": ["MSc"]}, {"type": "thesis", "genre": "MSc"}),
    ],
)
def test_a_catalogues_fields_are_kept(from_crossref, fields, expected):
    item = from_crossref(fields)
    assert {name: item.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    "fields", [{"updated-by": [{"type": "withdrawal"}]}, {"title": ["WITHDRAWN: Reef survey"]}]
)
def test_a_withdrawn_work_is_marked_and_warned_of(from_crossref, fields):
    with pytest.warns(UserWarning, match="1 withdrawn work"):
        assert from_crossref(fields)["note"].startswith("WITHDRAWN. ")


def test_a_paper_about_withdrawal_is_not_marked(from_crossref):
    assert from_crossref({"title": ["Withdrawn children"]})["note"].startswith("Listed")


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (
            {"journal_title": "J", "volume": 12, "issue": 4, "firstpage": 33, "lastpage": 41},
            {"type": "article-journal", "volume": "12", "issue": "4", "page": "33-41"},
        ),
        (
            {"conference_title": "Reefs", "firstpage": "e7", "lastpage": "e7", "pmid": 9},
            {"type": "paper-conference", "container-title": "Reefs", "page": "e7", "PMID": "9"},
        ),
        ({"dissertation_institution": "U"}, {"type": "thesis", "publisher": "U"}),
        ({"technical_report_institution": "Lab"}, {"type": "report", "publisher": "Lab"}),
        ({"inbook_title": "B", "editor": "Lund, Bo"}, {"type": "chapter", "editor": [LUND]}),
        ({"online_date": "2019/11/20", "year": 2020}, {"issued": {"date-parts": [[2020]]}}),
        ({"abstract": "<p>It fell.</p>"}, {"abstract": "It fell."}),
        ({"keywords": "a; b"}, {"keyword": "a, b"}),
    ],
)
def test_a_pages_citation_tags_are_kept(from_tags, tags, expected):
    (item,) = from_tags([(f"citation_{name}", value) for name, value in tags.items()])
    assert {name: item.get(name) for name in expected} == expected


@pytest.mark.parametrize("tag", ["citation_author", "citation_authors", "DC.creator", "author"])
def test_each_person_in_any_author_tag_is_cited_once_by_their_family_name(from_tags, tag):
    cases = {
        ("Robles Quintana, María Elena",): ["Robles Quintana"],
        ("van der Berg, Jan Willem",): ["van der Berg"],
        ("Ferreira Lopes, Xisto A.",): ["Ferreira Lopes"],
        ("Robles Quintana, M.A.",): ["Robles Quintana"],
        ("Ada Okoro, PhD", "Bo Lund, MD, MPH", "Dr. Cy Rao Ph.D."): ["Okoro", "Lund", "Rao"],
        ("Xisto Lopes, MS, RD",): ["Lopes"],
        ("Ada Okoro, Senior Editor",): ["Okoro"],
        ("Okoro, Ada, RN", "Lund, MD"): ["Okoro", "Lund"],
        ("Ada Okoro, MD, Bo Lund, Jr., and Cy Rao",): ["Okoro", "Lund", "Rao"],
        ("Okoro ABC", "de la Cruz JPAM", "Lund B Jr", "Rao J.-P."): [
            *("Okoro", "de la Cruz", "Lund", "Rao")
        ],
        ("Jean DUPONT", "Wei LI"): ["DUPONT", "LI"],
        ("Okoro, Ada", "Lund, Bo", "Ada Okoro", "Bo Lund")[: 2 if tag == "author" else 4]: [
            *("Okoro", "Lund")
        ],
        ("Okoro, Ada; Lund, Bo", "Rao, Cy"): ["Okoro", "Lund", "Rao"],
        ("Okoro, A., Lund, B.",): ["Okoro", "Lund"],
        ("Okoro A, Lund BC",): ["Okoro", "Lund"],
        ("Ada Okoro, Bo Lund",): ["Okoro", "Lund"],
        ("Ministry of Health and Social Care",): ["Ministry of Health and Social Care"],
    }
    found = {}
    cited = from_tags(*([(tag, content) for content in contents] for contents in cases))
    for contents, item in zip(cases, cited, strict=True):
        names = item.get("author", [])
        parts = ("non-dropping-particle", "family", "literal")
        found[contents] = [" ".join(name[x] for x in parts if x in name) for name in names]
    assert found == cases


@pytest.mark.parametrize("label", ["Username", "Username or email address *", "Your name:"])
def test_a_forms_label_is_not_an_author(web, label):
    form = f'<form><div class="username"><label>{label}</label><input></div></form>'
    assert (
        web.read_page(f"<title>Reef survey</title><h1>Reef survey</h1>{form}{FILLER}").authors == ()
    )


LIBRARY = [
    {
        "type": "article-journal",
        "author": [LUND | {"suffix": "Jr."}, {"literal": "Reef, Rock and Sand Watch"}],
        "container-title": "R&D",
        "volume": "12",
        "issue": "4",
        "page": "33-41",
        "PMID": "123",
        "DOI": "10.5555/a_b",
        "keyword": "Reefs, Coral; heat",
        "URL": "https://example.org/a_b",
    },
    {"type": "chapter", "editor": [LUND], "container-title": "Book", "collection-title": "Series"},
    {"type": "book", "editor": [LUND], "publisher": "Tide Press", "ISBN": "9780000000002"},
    {"type": "paper-conference", "author": [LUND], "container-title": "Reefs 2019"},
    {"type": "thesis", "author": [LUND], "publisher": "Tide University", "genre": "MSc thesis"},
    {"type": "software", "author": [{"literal": "Reefkit"}], "version": "1.2", "publisher": "Us"},
    {"type": "report", "author": [{"family": "Ødegård", "given": "Émile"}], "publisher": "Lab"},
]


@pytest.fixture
def library(web):
    full = [
        item | {"title": title, "abstract": f"On {title}", "issued": {"date-parts": [[2020, 3, 4]]}}
        for item, title in zip(LIBRARY, [" ".join(one.split()) for one in HOSTILE], strict=True)
    ]
    Path("library.json").write_text(json.dumps(full), encoding="utf-8")
    return full, web.add_records("library.json")


@pytest.mark.parametrize("name", FILES)
def test_what_cite_writes_is_read_back_whole(web, library, name):
    full, frame = library
    web.cite(frame.assign(decision="include"), name, notes="decision")
    read_back = web.add_records(name)
    web.cite(read_back, "again.json")
    again = json.loads(Path("again.json").read_bytes())
    for item in again:
        for ours in ("id", "accessed", "note", "custom"):
            del item[ours]
    by_type = {item["type"]: item for item in again}
    assert [by_type[item["type"]] | {"URL": ""} for item in full] == [x | {"URL": ""} for x in full]
    assert by_type["article-journal"]["URL"] == full[0]["URL"]


def test_other_readers_get_every_abstract_and_note(web, library):
    full, frame = library
    frame = frame.assign(decision="include", reason=["Off\ntopic } 5%", *[None] * 6])
    for name in FILES:
        web.cite(frame, name, notes=["decision", "reason"])
    # ASReview reads RIS with rispy, and screens on these two fields.
    entries = rispy.load(Path("refs.ris"), encoding="utf-8")
    assert {(one["title"], one["abstract"]) for one in entries} == {
        (one["title"], one["abstract"]) for one in full
    }
    assert sum(one["notes"][1:] == ["decision: include"] for one in entries) == 6
    for name, form in (("refs.bib", "biblatex"), ("refs.json", "csljson")):
        read = json.loads(run("pandoc", name, f"--from={form}", "--to=csljson"))
        assert {one["type"] for one in read} >= {"thesis", "chapter", "paper-conference", "report"}
        assert all(one["abstract"].startswith("On ") for one in read)
        assert "decision: include; reason: Off topic } 5%" in {one["annote"] for one in read}
    with fails("INVALID_INPUT", "notes", "'decison'", "decision"):
        web.cite(frame, "refs.bib", notes=["decison"])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("refs.bib", "@article", "% Ask about this one\n@article"),
        ("refs.bib", "\n}\n", "\n}\n% Ask about this one\n"),
        ("refs.bib", "  year", "  annote = {Weak design},\n  year"),
        ("refs.bib", "bleaching", "Bleaching"),
        ("refs.ris", "ER  -", "N1  - Weak design\r\nER  -"),
        ("refs.ris", "TY  -", "My list\r\nTY  -"),
        ("refs.json", '"type"', '"annote": "Weak design", "type"'),
    ],
)
def test_an_edit_to_the_file_is_never_lost(web, listed, name, old, new):
    hits, file = listed(works(2)), Path(name)
    web.cite(hits, file)
    file.write_bytes(edited := file.read_bytes().replace(old.encode(), new.encode(), 1))
    with fails("INVALID_INPUT", "would be lost"):
        web.cite(hits, file)
    assert file.read_bytes() == edited


@pytest.mark.parametrize("name", FILES)
def test_an_untouched_file_is_replaced_but_not_by_an_empty_one(web, library, name):
    (_, frame), file = library, Path(name)
    web.cite(frame, file)
    as_git_gives_it = file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    file.write_bytes(b"\xef\xbb\xbf" + as_git_gives_it)
    assert len(web.cite(frame.head(2), file)) == 2
    before = file.read_bytes()
    with fails("INVALID_INPUT", "no rows"):
        web.cite(frame.head(0), file)
    assert file.read_bytes() == before


NOTE = f"Read. Accessed 2026-01-02. webmagic snapshot sha256:{'0' * 64}"
FORMER = {
    "refs.bib": f"@misc{{a,\n  title = {{A}},\n  key = {{a}},\n  note = {{{NOTE}}},\n}}\n",
    "refs.ris": f"TY  - ELEC\r\nID  - a\r\nTI  - A\r\nN1  - {NOTE}\r\nER  - \r\n",
    "refs.json": json.dumps([{"id": "a", "author": [LUND], "title": "A", "note": NOTE}], indent=2),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_from_before_checksums_is_replaced_unless_it_has_additions(web, listed, name):
    hits, file = listed(works(1)), Path(name)
    file.write_bytes(FORMER[name].replace("title", "annote").replace("TI ", "KW ").encode())
    with fails("INVALID_INPUT", "would be lost"):
        web.cite(hits, file)
    file.write_bytes(FORMER[name].encode())
    assert len(web.cite(hits, file)) == 1


def test_works_that_were_fetched_and_then_screened_out_are_not_cited(web, server, listed):
    urls = [server.on(f"/paper/{n}", f"<title>Page {n}</title>{FILLER}") for n in range(4)]
    found = [work | {"url": url, "doi": None} for work, url in zip(works(4), urls, strict=True)]
    hits = listed(found, "openalex")
    pages, included = web.fetch(hits), hits.head(2)

    cited = web.cite(web.dedupe(pd.concat([hits, pages])).head(2), "refs.bib")
    with pytest.warns(UserWarning, match="Left out 2 fetched pages"):
        web.cite(pd.concat([included, pages]), "stacked.bib")

    assert cited["hash"].tolist() == pages["hash"][:2].tolist()
    assert cited["title"].tolist() == included["title"].tolist()
    assert Path("stacked.bib").read_bytes() == Path("refs.bib").read_bytes()


@pytest.mark.parametrize(
    ("cell", "cited"),
    [
        *((date, "10--12") for date in ("10-Dec", "Oct-12", "10. Dez", "2027-10-12 00:00:00")),
        ("10-13", "10--13"),
        ("S10-S12", "S10--S12"),
    ],
)
def test_pages_that_a_spreadsheet_made_a_date_are_no_correction(web, tmp_path, cell, cited):
    (tmp_path / "one.ris").write_text(
        "TY  - JOUR\nTI  - Reefs\nSP  - 10\nEP  - 12\nER  - \n", "utf-8"
    )
    web.cite(web.add_records("one.ris").assign(pages=cell), "refs.bib")
    assert f"pages = {{{cited}}}" in (tmp_path / "refs.bib").read_text("utf-8")
