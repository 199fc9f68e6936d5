"""Work ids, the screening sheet, and decisions on their way back."""

import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import webmagic
from tests.support.checks import fails
from tests.support.documents import FILLER
from tests.support.replies import works as papers


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def works(web, listed):
    return web.dedupe(listed(papers(4)))


def fill(path, **columns):
    book = openpyxl.load_workbook(path)
    headings = [cell.value for cell in book.active[1]]
    for name, values in columns.items():
        for row, value in enumerate(values, 2):
            book.active.cell(row, headings.index(name) + 1).value = value
    book.save(path)


def sheet(web, works, path, **columns):
    web.cite(works, path)
    fill(path, **columns)
    return path


def written(text, name="votes.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def cells(table, name):
    return table[name].fillna("").tolist()


def test_an_id_is_the_same_in_every_release(web):
    rows = pd.DataFrame({"title": ["Editorial", "Editorial"]})
    assert web.dedupe(rows)["work_id"].tolist() == ["wk0bbe4b3096bd", "wk0bbe4b3096bd-2"]


def test_a_work_takes_the_id_of_its_earliest_record_and_answers_to_the_others(web, listed, saved):
    early, late = listed(papers(2)), listed(papers(2), "openalex").assign(venue="J Ex")
    merged = web.dedupe(saved(pd.concat([late, early])))

    assert merged["work_id"].tolist() == web.dedupe(early)["work_id"].tolist()
    votes = written(f"work_id,screening\n{web.dedupe(late)['work_id'][1]},exclude\n")
    assert cells(web.add_decisions(merged, votes), "screening") == ["", "exclude"]


def test_a_merge_by_hand_counts_as_a_duplicate_and_outlasts_the_next_search(web, listed):
    hits = listed(papers(3))
    one, other, _ = web.dedupe(hits)["work_id"]

    merged = web.dedupe(hits, same=[(one, other)])

    assert (cells(merged, "duplicates"), cells(merged, "matched_on")) == ([1, 0], ["by hand", ""])
    assert web.flow(hits, {"Titles": merged})["kept"].tolist() == [3, 2, 2]
    assert web.search_log(hits, kept=merged)["duplicates"].tolist() == [1]
    again = web.dedupe(pd.concat([merged, listed(papers(3), query="reef")]))
    assert again["work_id"].tolist() == merged["work_id"].tolist()
    with fails("INVALID_INPUT", "'wk0', which no row has"):
        web.dedupe(hits, same=[(one, "wk0")])
    with fails("INVALID_INPUT", "pairs of ids"):
        web.dedupe(hits, same=(one, other))


def test_works_that_were_decided_differently_merge_to_a_conflict(web, works):
    decided = works.assign(screening=["include", "exclude", None, "exclude"])
    ids = works["work_id"]
    merged = web.dedupe(decided, same=[ids[:2], ids[2:]])
    assert cells(merged, "screening") == ["conflict", "exclude"]


def test_a_columns_type_does_not_depend_on_its_values(web, listed):
    def tables(hits, reason):
        works = web.dedupe(hits)
        votes = written(f"work_id,screening,reason\n{works['work_id'][0]},exclude,{reason}\n")
        return web.add_decisions(works, votes), web.cite(works, "a.bib"), web.search_log(hits)

    full = listed(papers(2), since=2000)
    sparse = listed(papers(2)).head(1).assign(doi=full["doi"][:0], author=full["author"][:0])
    text = full["title"].dtype

    for decided, cited, log in tables(pd.concat([full, full]), "mice"), tables(sparse, ""):
        assert set(decided[["matched_on", "screening", "reason"]].dtypes) == {text}
        assert set(cited.drop(columns="year").dtypes) == {text}
        assert set(log[["since", "sites", "notice"]].dtypes) == {text}
    assert set(web.dedupe(full[:0])[["queries", "merged_rows", "work_id"]].dtypes) == {text}


def test_a_supplied_file_joins_its_record_by_id(web, works):
    Path("copy.html").write_text(f"<title>Library copy</title><p>{FILLER}</p>", encoding="utf-8")
    stacked = pd.concat([works, web.add("copy.html").assign(work_id=works["work_id"][2])])

    assert web.cite(stacked, "a.bib")["evidence"].tolist() == ["listed", "listed", "read", "listed"]
    assert web.dedupe(stacked)["work_id"].tolist() == works["work_id"].tolist()
    assert web.flow(works, {"Read": stacked})["kept"].tolist() == [4, 4, 4]


def test_a_sheet_holds_text_as_text_and_blank_decisions(web, works):
    odd = works.assign(title="=1+1\x07\uffff", abstract="x" * 40_000, screening="conflict")
    web.cite(odd, "sheet.xlsx")

    first = openpyxl.load_workbook("sheet.xlsx").active[2]
    assert [cell.value or "" for cell in first[:5]] == [works["work_id"][0], "", "", "", "=1+1"]
    assert (first[4].data_type, len(first[5].value)) == ("s", 32_767)
    assert first[5].alignment.wrap_text


def test_only_a_sheet_that_nobody_saved_is_written_again(web, works):
    path = Path("sheet.xlsx")
    web.cite(works.head(1), path)
    web.cite(works.head(3), path)
    blank = path.stat()
    web.cite(works.head(3), path)
    assert (path.stat().st_ino, len(pd.read_excel(path, engine="calamine"))) == (blank.st_ino, 3)

    fill(path)  # it may have only gained a colour
    edited = path.read_bytes()
    with pytest.warns(UserWarning, match=f"left as it is. It lacks 1 work: {works['work_id'][3]}"):
        web.cite(works, path)
    assert path.read_bytes() == edited
    with fails("INVALID_INPUT", "other.xlsx cannot be read"):
        web.cite(works, written("my accounts", "other.xlsx"))
    assert Path("other.xlsx").read_text(encoding="utf-8") == "my accounts"


def test_votes_that_differ_are_a_conflict_until_a_final_one(web, works, capsys):
    ann = sheet(web, works, "ann.xlsx", screening=["Include ", "no", "include", "maybe"])
    bo = sheet(web, works, "bo.xlsx", screening=[1, 0, 0], reason=[None, "adults", "mice"])

    both = web.add_decisions(works, [ann, bo])

    assert cells(both, "screening") == ["include", "exclude", "conflict", "maybe"]
    assert "agree on 2 of 3 (66.7%). Cohen's kappa is 0.4000." in capsys.readouterr().out
    assert web.add_decisions(web.add_decisions(works, ann), bo).equals(both)
    assert "screening" not in works
    capsys.readouterr()
    web.add_decisions(works, [ann, f"./{ann}"])
    assert "kappa" not in capsys.readouterr().out
    agreed = sheet(web, both[2:], "agreed.xlsx", screening=["include"] * 2, eligibility=[1, 0])
    fill(agreed, reason=[None, "no control"])
    settled = web.add_decisions(both, agreed, final=True)
    assert cells(settled, "screening") == ["include", "exclude", "include", "include"]
    assert cells(settled, "eligibility") == ["", "", "include", "exclude"]
    assert cells(settled, "reason") == ["", "adults", "", "no control"]
    fill(agreed, eligibility=[0, 0])  # "mice" was said of the abstract, and overruled
    assert cells(web.add_decisions(both, agreed, final=True), "reason")[2] == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("work_id,screening\nID,incldue\n", "row 2 has 'incldue'"),
        ("work_id,screening\nID,2\n", "row 2 has '2'"),
        ("work_id,screening\nID,not retrieved\n", "no decision at the screening stage"),
        ("work_id,screening\nwk0,include\n", "row 2 ('wk0')"),
        ("title,year,decision\ncoral bleaching 1,1950,include\n", "row 2 ('coral bleaching 1')"),
        ("work_id,response\nID,include\n", "No column is headed screening"),
        ("work_id,screening,Screening\nID,include,exclude\n", "more than one column screening"),
        ("TY  - JOUR\nN1  - work_id: ID\nN1  - ASReview_relevant\n", "cut short"),
        ("", "No column is headed work_id"),
    ],
)
def test_what_cannot_be_read_or_matched_is_named(web, works, text, cause):
    with pytest.raises(webmagic.WebError) as raised:
        web.add_decisions(works, written(text.replace("ID", works["work_id"][0])))
    assert cause in raised.value.cause


def test_rows_with_no_id_are_matched_as_duplicates_are(web, works):
    text = f"Title;DOI;Notes\n;{works['doi'][1].upper()};Exclusion reason: Not an RCT\n"
    listed = written(f"{text}CORAL BLEACHING 4.;;\n")
    decided = web.add_decisions(works, listed, stage="eligibility", decision="exclude")
    assert cells(decided, "eligibility") == ["", "exclude", "", "exclude"]
    assert cells(decided, "reason") == ["", "Not an RCT", "", ""]
    with fails("INVALID_INPUT", "fits several"):
        twins = pd.DataFrame({"title": ["Editorial"] * 2})
        web.add_decisions(twins, written("title\nEditorial\n"), decision="include")


def test_the_id_goes_out_in_ris_and_comes_back_with_a_tools_votes(web, works):
    web.cite(works, "out.ris")
    text = Path("out.ris").read_text(encoding="utf-8")
    notes = [
        "ASReview_relevant",
        "ASReview_irrelevant\nN1  - asreview_tag_reason_wrong_drug: 1",
        'RAYYAN-INCLUSION: {"A "=>"Excluded", "B}"=>"Maybe"} | RAYYAN-EXCLUSION-REASONS: y,x',
        "ASReview_not_seen",
    ]
    for work_id, note in zip(works["work_id"], notes, strict=True):
        text = text.replace(f"work_id: {work_id}\n", f"work_id: {work_id}\nN1  - {note}\n")

    decided = web.add_decisions(works[["work_id"]].assign(title="?"), written(text, "back.ris"))

    assert cells(decided, "screening") == ["include", "exclude", "conflict", ""]
    assert cells(decided, "reason") == ["", "wrong drug", "x; y", ""]


def test_an_archive_replays_the_last_votes_and_holds_nothing_else_of_the_file(web, works):
    def export(vote):
        notes = (
            f'RAYYAN-INCLUSION: {{""Zelda""=>""{vote}""}} | USER-NOTES: {{""Zelda""=>[""dull""]}}'
        )
        return written(f'work_id,notes\n{works["work_id"][0]},"{notes}"\n', "zelda.csv")

    web.archive("evidence")
    for folder, vote in (("ann", "include"), ("bo", "exclude")):
        Path(folder).mkdir()
        sheet(web, works, f"{folder}/sheet.xlsx", screening=[None, vote])
    paths = ["zelda.csv", "ann/sheet.xlsx", Path("bo/sheet.xlsx").absolute()]
    for vote in ("Excluded", "Included", "Excluded", "Excluded"):
        export(vote)
        live = web.add_decisions(works, paths)
    assert len(list(Path("evidence/requests").glob("decisions*"))) == 5
    web.pack("evidence")
    with zipfile.ZipFile("evidence.zip") as packed:
        held = json.dumps([[name, str(packed.read(name))] for name in packed.namelist()]).lower()
    assert not [word for word in ("zelda", "dull", "sheet.xlsx") if word in held]
    assert web.verify("evidence.zip").ok

    for path in paths:
        Path(path).unlink()
    colleague = webmagic.Web("colleague")
    colleague.archive("evidence.zip", offline=True)
    colleague.cite(works, "ann/sheet.xlsx")
    assert colleague.add_decisions(works, paths).equals(live)
    assert cells(live, "screening") == ["exclude", "conflict", "", ""]
    with fails("WEB_NOT_RECORDED", "did not record"):
        colleague.add_decisions(works, export("Included"))
    with fails("WEB_NOT_RECORDED", "no file at cy.xlsx"):
        colleague.add_decisions(works, "cy.xlsx")
    with fails("INVALID_INPUT", "1 work that the table lacks"):
        colleague.add_decisions(works[2:], paths[1])


def test_a_blank_sheet_decides_nothing(web, works):
    web.cite(works, "sheet.xlsx")
    with pytest.warns(UserWarning, match="no decisions yet"):
        blank = web.add_decisions(works, "sheet.xlsx")
    with fails("INVALID_INPUT", "4 works undecided"):
        web.flow(blank)


def test_the_command_says_that_it_wrote_only_a_sheet_that_it_did(works, cli):
    works.to_csv("works.csv", index=False)
    assert "Wrote 4 entries" in cli("cite", "works.csv", "sheet.xlsx").err
    fill("sheet.xlsx")
    said = cli("cite", "works.csv", "sheet.xlsx").err
    assert "left as it is" in said
    assert "Wrote" not in said


def test_the_hash_of_decisions_is_no_page(web, works):
    web.archive("evidence")
    web.add_decisions(works, written(f"work_id,screening\n{works['work_id'][0]},include\n"))
    (recording,) = web.session.archive.recordings()
    for read in (web.open, web.tables, web.show, web.links, web.load, lambda x: web.quote(x, "a")):
        with fails("INVALID_INPUT", "holds screening decisions"):
            read(recording.hash)


def test_only_a_work_that_awaits_a_decision_is_counted_as_blank(web, works, capsys):
    first = sheet(web, works, "a.xlsx", screening=["include", "include", "exclude"])
    screened = web.add_decisions(works, first)
    web.add_decisions(screened, sheet(web, screened, "b.xlsx", eligibility=["include"]))

    said = capsys.readouterr().out.splitlines()
    assert said[0] == "Screening: 2 include, 1 exclude, 1 blank."
    assert said[-1] == "Eligibility: 1 include, 2 blank."
