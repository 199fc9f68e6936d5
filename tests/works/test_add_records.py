"""Exports as databases write them, in small files of our own."""

import csv
import io
import json
import shutil
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

from tests.support.checks import fails
from tests.support.replies import works

TITLE = "Récifs & reefs: 5% of cover"
ABSTRACT = "Cover fell. It may recover."
RIS = f"""TY  - JOUR
AU  - van der Berg, Åsa
AU  - Reef Watch,
TI  - {TITLE}
T2  - Reef Letters
PY  - 2020
VL  - 12
IS  - 4
SP  - 33
EP  - 41
DO  - 10.5555/Reef_1
AN  - PMID:123
AB  - Cover fell.
It may recover.
KW  - coral
KW  - heat stress
ER  -
"""
SAME_RECORD = {
    "RIS": RIS,
    "RIS with one space": RIS.replace("  - ", " - "),
    "RIS from a word processor": unicodedata.normalize("NFD", RIS).replace("  - ", "\xa0 – "),
    "RIS with no type": RIS.replace("TY  - JOUR\n", ""),
    "Ovid": "1.\n"
    + RIS.replace("AU ", "A1 ").replace("TI ", "T1 ").replace("T2 ", "JF ").replace("AB ", "N2 ")
    .replace("PY  - 2020", "Y1  - 2020//\nA2  - Cited, Also, Others")
    .replace("DO  - ", "DO  - https://dx.doi.org/")
    + "NL  - Reef Lett\n\nLink to the Ovid Full Text or citation: https://example.org/x\n",
    "EBSCO": RIS.replace("DO ", "L3 ").replace("AN  - PMID:", "N1  - Language: en. PMID: NLM")
    .replace("ER  -", "UR  - https://search.ebscohost.com/login.aspx?AN=9\nER  -"),
    "Embase": RIS.replace("AN  - PMID:", "U2  - L2001\nC5  - ").replace("AB ", "N2 ")
    .replace("ER  -", "UR  - https://www.embase.com/search/results?id=L2001\nER  -"),
    "Dimensions": RIS.replace("AN  - PMID:", "U1  - ")
    .replace("ER  -", "UR  - https://app.dimensions.ai/details/publication/pub.9\nER  -"),
    "Zoological Record": RIS.replace("SP  - 33\nEP  - ", "U1  - 7\nPS  - 33-"),
    "Cochrane": "Record #1 of 1\nProvider: Example\n\n"
    + RIS.replace("  - ", "  -  ").replace("AN  -  PMID:123", "C3  -  PUBMED 123,EMBASE 9")
    .replace("33\nEP  -  ", "33‐"),
    "PubMed": """PMID- 123
OWN - NLM
VI  - 12
IP  - 4
DP  - 2020 Mar-Apr
TI  - Récifs & reefs: 5%
      of cover
PG  - 33-41
LID - S1 [pii]
LID - 10.5555/Reef_1 [doi]
AB  - Cover fell. It
      may recover.
FAU - van der Berg, Åsa
AU  - van der Berg Å
CN  - Reef
      Watch
JT  - Reef Letters
OT  - *coral
MH  - heat stress
""",
    "Web of Science": f"""FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU van der Berg, A
AF van der Berg, Åsa
CA Reef Watch
TI {TITLE.replace(": ", ":" + chr(10) + "   ")}
SO Reef Letters
DE coral; heat
   stress
AB {ABSTRACT}
PY 2020
VL 12
IS 4
BP 33
EP 41
DI 10.5555/Reef_1
PM 123
ER

EF
""",
    "EndNote": f"""%0 Journal Article
%A van der Berg, Åsa
%A Reef Watch,
%T {TITLE}
%J Reef Letters
%D 2020
%V 12
%N 4
%P 33-41
%R 10.5555/Reef_1
%M PMID:123
%X {ABSTRACT}
%K coral
heat stress
""",
    "BibTeX": r"""% Encoding: UTF-8
@string{reef = "Reef"}
%@article{gone, title = {Commented out}}
@Article{a,
  Author = {{\AA}sa van der Berg and {Reef Watch} and others},
  title = "{R}\'{e}cifs \& reefs: 5\% of \emph{cover}",
  journal = reef # " Letters", year = 2020, month = mar, volume = {12}, number = {4},
  pages = {33--41}, doi = {10.5555/Reef\_1}, pmid = {123},
  funding = {one}, funding = {two}, funding text 1 = {three},
  abstract = {Cover fell.
    It may recover.}, keywords = {coral, heat stress},
}
""",
    "CSL-JSON": json.dumps(
        [
            {
                "type": "article-journal",
                "author": [
                    {"family": "Berg", "given": "Åsa", "non-dropping-particle": "van der"},
                    {"literal": "Reef Watch"},
                ],
                "title": "<i>Récifs</i> &amp; reefs: 5% of cover",
                "container-title": ["Reef Letters"],
                "issued": {"date-parts": [["2020", 3]]},
                "volume": 12, "issue": "4", "page": "33–41", "DOI": "10.5555/Reef_1",
                "note": "PMID: 123", "abstract": ABSTRACT, "keyword": "coral, heat stress",
            }
        ]
    ),
}  # fmt: skip
HEADINGS = {
    "Scopus": "Author full names,Title,Source title,Year,Volume,Issue,Page start,Page end,DOI,"
    "PubMed ID,Abstract,Author Keywords,Source",
    "IEEE": "Authors,Document Title,Publication Title,Publication Year,Volume,Issue,Start Page,"
    "End Page,DOI,PMID,Abstract,Author Keywords,Publisher",
    "OpenAlex": "authorships.author.display_name,display_name,primary_location.source.display_name,"
    "publication_year,biblio.volume,biblio.issue,biblio.first_page,biblio.last_page,doi,ids.pmid,"
    "abstract,keywords.display_name,is_retracted",
    "Lens": "Author/s,Title,Source Title,Date Published,Volume,Issue Number,Start Page,End Page,"
    "DOI,PMID,Abstract,Keywords,Lens ID",
    "Web of Science": "AF,TI,SO,PY,VL,IS,BP,EP,DI,PM,AB,DE,UT",
}


def table(headings, delimiter=",", authors="van der Berg, Åsa (5500); Reef Watch,"):
    cells = [authors, TITLE, "Reef Letters", 2020, 12, 4, 33, 41, "10.5555/Reef_1", 123, ABSTRACT]
    out = io.StringIO()
    quoting = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_ALL
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([headings.split(","), [*cells, "coral; heat stress", ""]])
    return out.getvalue()


SAME_RECORD |= {
    "Scopus CSV": table(HEADINGS["Scopus"]),
    "CSV with a title and semicolons": "My search\n\n" + table(HEADINGS["IEEE"], ";"),
    "CSV from a spreadsheet": table(HEADINGS["Scopus"].replace(" ", "_"))
    .replace('"123"', "123.0")
    .replace('"12"', "1.2E+01"),
    "OpenAlex CSV": table(HEADINGS["OpenAlex"], authors="Åsa van der Berg|Reef Watch,")
    .replace('"123"', "https://pubmed.ncbi.nlm.nih.gov/123")
    .replace("coral; ", "coral|"),
    "Lens CSV": table(HEADINGS["Lens"]),
    "CINAHL CSV": table(HEADINGS["IEEE"].replace("Publication Title", "Journal Title")),
    "Google Scholar CSV": table(HEADINGS["IEEE"].replace("Publication Title", "Publication")),
    "Cochrane CSV": table(HEADINGS["Scopus"]).replace('"123"', "PUBMED 123"),
    "BibTeX with remarks": SAME_RECORD["BibTeX"]
    .replace("number = {4},", 'number = {4}, % or {5, as "Lund = says')
    .replace("year = 2020,", "year = 2020 % in print\n,")
    .replace("5\\%", "5%"),
    "Web of Science, with tabs": table(HEADINGS["Web of Science"], "\t"),
}


def added(web, content, name="export.txt", **arguments):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return web.add_records(name, **arguments)


def cited(web, frame):
    web.cite(frame, "refs.json")
    return json.loads(Path("refs.json").read_bytes())


@pytest.mark.parametrize("kind", SAME_RECORD)
def test_every_format_gives_the_same_row_and_citation(web, kind):
    frame = added(web, SAME_RECORD[kind])
    (row,) = frame.to_dict("records")
    expected = {
        "title": TITLE,
        "author": "van der Berg, Åsa; Reef Watch",
        "url": "https://doi.org/10.5555/reef_1",
        "year": 2020,
        "venue": "Reef Letters",
        "volume": "12",
        "issue": "4",
        "pages": "33-41",
        "doi": "10.5555/reef_1",
        "pmid": "123",
        "abstract": ABSTRACT,
    }
    assert {name: row[name] for name in expected} == expected
    (item,) = cited(web, frame)
    assert item["author"][1] == {"literal": "Reef Watch"}
    assert (item["type"], item["keyword"]) == ("article-journal", "coral, heat stress")
    assert "editor" not in item
    assert item["note"].startswith("Listed in a supplied export, not read. Added")


@pytest.mark.parametrize("kind", ["RIS", "PubMed", "Web of Science", "BibTeX", "Scopus CSV"])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_joined_files_lose_no_record_however_they_were_saved(web, kind, encoding, newline):
    one = SAME_RECORD[kind].replace("\n", newline).encode(encoding)
    assert added(web, one * 3)["title"].tolist() == [TITLE] * 3


@pytest.mark.parametrize(
    ("content", "line"),
    [(RIS + "TY  - JOUR\nVL  - 2\nER  -\n", 18), (table(HEADINGS["Scopus"]) + ",,,2020\n", 3)],
    ids=["RIS", "CSV"],
)
def test_a_blank_record_is_left_out_and_counted(web, content, line):
    frame = added(web, content)
    assert "Left out 1 blank record" in frame.notice[0]
    assert f"line {line}" in frame.notice[0]
    assert (len(frame), web.search_log(frame).total[0]) == (1, 2)


def test_a_pmid_that_a_spreadsheet_rounded_is_not_invented(web):
    frame = added(web, "Title,PMID\nOne,3.12E+07\nTwo,3.1234567E+07\n")
    assert frame.pmid.fillna("").tolist() == ["", "31234567"]
    assert "Left out 1 PMID" in frame.notice[0]


def test_erics_records_have_no_pmid(web):
    one = (
        "OWN - ERIC\nTI  - Reefs in class\nAU  - Lund, Bo\nJT  - Reef Letters\nDP  - Jun 2020\n"
        "AID - http://dx.doi.org/10.5555/class\nLID - http://eric.ed.gov/?id=EJ1\n\n"
    )
    frame = added(web, one * 2)
    assert frame[["doi", "year"]].values.tolist() == [["10.5555/class", 2020]] * 2
    assert frame.pmid.isna().all()


def test_a_record_may_follow_on_the_line_of_the_last_ones_end(web):
    assert len(added(web, (RIS.rstrip() + " ") * 3)) == 3


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (RIS + RIS.replace("ER  -\n", ""), "line 18 (“Récifs"),
        (RIS.replace("ER  -\n", "") + RIS, "line 1 (“Récifs"),
        ("TY  - JOUR\nVL  - 2\nER  -\n", "no record with a title"),
        (SAME_RECORD["Web of Science"].replace("ER\n", ""), "cut short"),
        (SAME_RECORD["PubMed"] + "\nOWN - NLM\nTI  - Lost\n", "“Lost”"),
        (SAME_RECORD["PubMed"] + "\nPMID- 9\nOWN - NLM\nVI  - 1", "PMID- 9"),
        ("@article{a, title={A}}\n@article{b, title={B}\n@article{c, title={C}}", "@article{b"),
        ("@article{a, title={A}},\n year={2020}}", "a brace too many"),
        ("@article{a, title={A}}\n\narticle{b,\n title={B}}", "for want of an @"),
        ("@article{a, title={A}\n year={2020}}", "lacks a comma after its title"),
        ('[{"title": "A"}, 7]', "item 2"),
        ('[{"title": "A"}, {"title": "B", "author": [7]}]', "item 2 (“B”)"),
        ('[{"title": "A"},\n{"title"', "line 2"),
        (table(HEADINGS["Scopus"])[:-30], "line 2"),
        (table(HEADINGS["Scopus"])[:-1] + ',"more"', "Line 2 has more cells"),
        (table(HEADINGS["Scopus"]) + "Total,,,2020\n", "line 3 (“Total"),
        (RIS + "\n" + SAME_RECORD["PubMed"], "turns to PubMed at line 19"),
        ("<!DOCTYPE html><title>Sign in</title>", "a web page"),
        ("Some notes\non my search\n", "holds no records"),
        (RIS.encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04 a workbook", "workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 32 else "",
)
def test_what_cannot_be_read_is_an_error_that_names_it(web, content, named):
    with fails("INVALID_INPUT", "export.txt", named):
        added(web, content)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Lund B., Rao C.D., van Dyke E.", "Lund, B.; Rao, C.D.; van Dyke, E."),
        ("Lund, B., Rao, C.D.", "Lund, B.; Rao, C.D."),
        ("Lund B, Rao CD.", "Lund, B; Rao, CD"),
        ("B. Lund; C. D. Rao", "Lund, B.; Rao, C. D."),
        ("Lund, Bo and Rao, Cy", "Lund, Bo; Rao, Cy"),
        ("Robles Quintana, MD", "Robles Quintana, MD"),
        ("Robles Quintana, María Elena", "Robles Quintana, María Elena"),
        ("Food and Drug Administration", "Food and Drug Administration"),
    ],
)
def test_a_tables_authors_are_told_apart(web, cell, expected):
    assert added(web, table(HEADINGS["Scopus"], authors=cell))["author"][0] == expected


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("A 5% rise & a $5 to $10 cost, of ~3 mm", "A 5% rise & a $5 to $10 cost, of ~3 mm"),
        (r"{\v S}eva, M\"uller and Sa{\"\i}d", "Ševa, Müller and Saïd"),
        (r"$\beta$-cells at p {\textless} 0.05 and $10^{6}$", "β-cells at p < 0.05 and 10^6"),
        (r"10\textsuperscript{6} in \unknown{} Fig.~2", r"10^6 in \unknown{} Fig. 2"),
        (r"Gro\ss e Riffe --- ``alt''", "Große Riffe — “alt”"),
    ],
)
def test_tex_is_read_and_bare_text_is_left_alone(web, written, plain):
    assert added(web, f"@article{{a, title = {{{written}}}}}")["title"][0] == plain


def test_an_export_replays_without_its_file_and_is_logged_as_a_search(web, new_web, listed):
    strategy = "1 coral/\n2 bleach*.ti,ab.\n3 1 and 2"
    Path("private").mkdir()
    with web.archive("evidence"):
        with fails("INVALID_INPUT"):
            added(web, RIS[:-8], "private/embase.ris", source="Embase", query=strategy)
        first = added(web, RIS * 2, "private/embase.ris", source="Embase", query=strategy)
        web.add_records("private/embase.ris", "Embase", strategy, refresh=True)
        hits = pd.concat([first, listed(works(2))])
        assert list(first.columns) == list(hits.columns)
        logs = [web.search_log(hits), web.search_log()]
    shutil.rmtree("private")
    colleague = new_web(home="colleague")

    with colleague.archive("evidence", offline=True):
        again = colleague.add_records("private/embase.ris", "Embase", strategy)
        with fails("WEB_NOT_RECORDED", "with these arguments"):
            colleague.add_records("private/embase.ris", "Scopus")
        with fails("WEB_NOT_RECORDED"):
            colleague.search(strategy.splitlines()[0])

    pd.testing.assert_frame_equal(again, first)
    for log in logs:
        columns = ["provider", "query", "retrieved", "duplicates", "kept"]
        assert log[columns].values.tolist() == [
            ["Embase", strategy, 2, 1, 1],
            ["crossref", "coral", 2, 0, 2],
        ]
    checked = web.verify("evidence")
    assert set(checked.loc[checked["hash"] == first["hash"][0], "status"]) == {"ok"}
    assert not any(b"private" in one.read_bytes() for one in Path("evidence").rglob("*.json"))
    assert set(web.changes(first)["change"]) == {"skipped"}


def test_records_with_no_address_are_each_cited(web, saved):
    notes = "".join(f"TY  - JOUR\nTI  - Editorial\nKW  - k{n}\nER  -\n" for n in range(3))
    frame = added(web, notes + "TY  - GEN\nAU  - Lund, Bo\nER  -\n")
    assert frame["url"].isna().all()
    assert frame["notice"][0].endswith("No title in 1 record. It has no abstracts.")
    assert web.cite(saved(frame), "refs.ris")["key"].nunique() == 4
    assert web.flow(frame, {})["kept"].tolist() == [4, 4]


def test_the_command_reads_several_files(cli):
    Path("a.ris").write_text(RIS, encoding="utf-8")
    Path("b.nbib").write_text(SAME_RECORD["PubMed"], encoding="utf-8")
    done = cli("add-records", "a.ris", "b.nbib", "--source", "Ovid", "--format", "csv")
    assert "2 records added" in done.err
    assert pd.read_csv(io.StringIO(done.out))[["query", "provider"]].values.tolist() == [
        ["a.ris", "Ovid"],
        ["b.nbib", "Ovid"],
    ]
    assert cli("add-records", "a.ris", "absent.ris").code == 2


def test_pubmeds_table_puts_groups_after_its_people(web):
    authors = "Lund BA, van Dyk C; Reef Study Group; Kelp Consortium."
    Path("pubmed.csv").write_text(f'PMID,Title,Authors\n12,Reefs,"{authors}"\n', "utf-8")
    (author,) = web.add_records("pubmed.csv")["author"]
    assert author == "Lund, BA; van Dyk, C; Reef Study Group; Kelp Consortium"


def test_ris_is_written_as_zotero_reads_it(web):
    preprint = RIS.replace("JOUR", "UNPB")
    paper = RIS.replace("JOUR", "CPAPER").replace("Reef_1", "Reef_2").replace(":123", ":124")
    web.cite(added(web, preprint + paper), "out.ris")
    second, first, _ = Path("out.ris").read_text(encoding="utf-8-sig").split("ER  -")
    assert "TY  - UNPD" in first
    assert "C3  -" not in first
    assert "C3  - Reef Letters" in second
    assert list(web.add_records("out.ris").venue) == ["Reef Letters"] * 2
