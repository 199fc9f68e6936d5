import csv
import io
import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import rispy

from tests.support import needs
from tests.support.checks import fails
from tests.support.documents import FILLER, page, pdf
from tests.support.replies import duckduckgo_page, rows, wayback_capture, works
from webmagic.cli import main

HOSTILE = [
    r"Braces } in { the wrong order",
    r"An open { brace and a {pair}",
    r"100% of R&D costs $5 #1 a_b x^2 ~y <z> | w",
    r"\input{secret} \immediate\write18{echo} ^^5cinput",
    "A line\nER  - \nTY  - JOUR\n@misc{extra, title={x}}",
    "=1+1 and a trailing \\",
    "Dashes -- and --- with mRNA in Australia",
]
NAMES = [
    ["Fämily, Émile", "van der Example, Given"],
    ["Example and Sample Study Group"],
    ["O’Placeholder, Łucja-Ève"],
]
TITLES = [*HOSTILE, "Récifs à Curaçao: β-diversity", "p53 and β", "珊瑚白化的研究", "Кораллы"]
EVERY_NAME = [*NAMES, ["示例甲", "예시"]]


def papers(titles, names):
    return [
        work | {"title": title, "authors": names[number % len(names)]}
        for number, (work, title) in enumerate(zip(works(len(titles)), titles, strict=True))
    ]


def items(web, frame):
    web.cite(frame, "refs.json")
    return json.loads(Path("refs.json").read_bytes())


def run(program, *arguments, stdin=""):
    done = subprocess.run(
        [needs.program(program), *arguments], input=stdin.encode(), capture_output=True, timeout=120
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-2000:]
    return done.stdout.decode()


STYLE = """<style xmlns="http://purl.org/net/xbiblio/csl" class="in-text" version="1.0">
<info><title>t</title><id>t</id><updated>2020-01-01T00:00:00Z</updated></info>
<citation><layout><text variable="title"/></layout></citation>
<bibliography><layout><group delimiter=" ¦ ">
<names variable="author"><name name-as-sort-order="all" delimiter="; "/></names>
<text variable="title"/><date variable="issued"><date-part name="year"/></date>
</group></layout></bibliography></style>"""


def test_pandoc_renders_the_same_authors_titles_and_years_from_every_format(web, listed):
    hits = listed(papers(TITLES, EVERY_NAME))
    Path("style.csl").write_text(STYLE, encoding="utf-8")
    rendered = {}
    reads_ris = "ris" in run("pandoc", "--list-input-formats").split()  # from version 2.18
    for name in ["refs.bib", "refs.json"] + ["refs.ris"] * reads_ris:
        cited = web.cite(hits, name)
        options = ["--citeproc", "--csl=style.csl", f"--bibliography={name}", "--fail-if-warnings"]
        source = f"---\nnocite: '{', '.join('@' + cited['key'])}'\n---\n"
        text = run("pandoc", *options, "--to=plain", "--wrap=none", stdin=source)
        rendered[name] = sorted(
            (line.split(" ¦ ") for line in text.splitlines() if line), key=lambda parts: parts[-1]
        )

    for name, entries in rendered.items():
        assert entries == rendered["refs.json"], name
    authors, shown_titles, years = zip(*rendered["refs.json"], strict=True)
    assert list(shown_titles) == [" ".join(title.split()) for title in TITLES]
    assert list(map(int, years)) == hits["year"].tolist()
    assert authors[0].startswith("Fämily, Émile; ")
    assert authors[1] == "Example and Sample Study Group"


def test_an_independent_reader_gets_the_same_from_ris(web, listed):
    hits = listed(papers(TITLES, EVERY_NAME))
    keys = web.cite(hits, "refs.ris")["key"]
    entries = {one["id"]: one for one in rispy.load(Path("refs.ris"), encoding="utf-8")}
    assert len(entries) == len(hits)
    assert [
        [
            entries[key]["title"],
            "; ".join(entries[key]["authors"]).rstrip(","),
            int(entries[key]["year"]),
        ]
        for key in keys
    ] == hits[["title", "author", "year"]].values.tolist()


@pytest.mark.parametrize("style", ["abbrv", "plainnat"])
def test_latex_typesets_hostile_text_and_runs_none_of_it(web, listed, style):
    hits = listed(papers(HOSTILE, [*NAMES, ["Sample, Given, Jr.", r"\input{secret}}, %Given"]]))
    hits["venue"] = r"R&D } \input{secret}"
    hits.loc[0, "url"] = r"https://example.org/a_b%20c}\input{secret}^^5c#x~$&"
    hits.loc[1, "doi"] = r"10.5555/a_b<c>#}\input{secret}"
    web.cite(hits, "refs.bib")
    Path("secret.tex").write_text(r"\errmessage{a title was run}", encoding="utf-8")
    packages = "url,natbib" if style == "plainnat" else "url"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}\nocite{{*}}"
        rf"\bibliographystyle{{{style}}}\bibliography{{refs}}\end{{document}}",
        encoding="utf-8",
    )
    latex = ("pdflatex", "-draftmode", "-halt-on-error", "-no-shell-escape", "paper")

    run(*latex)
    assert "Warning" not in run("bibtex", "paper")
    run(*latex)

    assert Path("paper.bbl").read_text(encoding="utf-8").count(r"\bibitem") == len(HOSTILE)


def test_a_paper_is_cited_as_a_paper_with_its_evidence(web, listed, saved):
    hits = listed(works(1))
    (item,) = items(web, saved(hits))
    today = hits["retrieved_at"][0]
    assert item["type"] == "article-journal"
    assert item["author"] == [{"family": "Family1", "given": "Given"}]
    assert (item["DOI"], item["container-title"]) == ("10.5555/work.1", "Journal of Examples")
    assert item["issued"] == {"date-parts": [[2001, 3, 15]]}
    assert item["accessed"] == {"date-parts": [[today.year, today.month, today.day]]}
    assert "not read" in item["note"]
    assert hits["hash"][0] in item["note"]


def test_only_a_fetch_that_worked_counts_as_read(web, server, saved):
    urls = [server.on("/kept", page(FILLER)), f"{server.url}/gone", f"{server.url}/never"]
    server.on("/duckduckgo", duckduckgo_page([{"url": url, "title": "T"} for url in urls]))
    hits = web.search("anything", provider="duckduckgo")
    pages = web.fetch([*urls[:2], f"{server.url}/unlisted"])
    both = pd.concat([hits, pages])

    cited = web.cite(saved(both), "refs.ris")

    assert cited["evidence"].tolist() == ["read", "listed", "listed", "unread"]
    assert cited["hash"].tolist() == [pages["hash"][0], *hits["hash"][1:], pages["hash"][2]]
    assert set(cited["type"]) == {"webpage"}
    web.cite(saved(web.dedupe(both).drop(columns="work_id")), "merged.ris")
    assert Path("merged.ris").read_bytes() == Path("refs.ris").read_bytes()


def test_a_pdf_that_gave_no_text_is_not_cited_as_read(web, server, tmp_path):
    fetched = web.fetch([server.on("/scan.pdf", pdf([])), server.on("/text.pdf", pdf([FILLER]))])
    assert web.cite(fetched, tmp_path / "a.bib")["evidence"].tolist() == ["unread", "read"]


def test_a_publishers_page_joins_the_catalogues_record(web, listed, read):
    tags = {"citation_doi": "10.5555/WORK.1", "citation_journal_title": "J. Ex."}
    pages = read(page(FILLER, citation_title="Short", citation_author="Family1, G.", **tags))
    assert items(web, pages)[0]["type"] == "article-journal"

    (item,) = items(web, pd.concat([pages, listed(works(1))]))

    assert (item["title"], item["container-title"]) == ("coral bleaching 1", "Journal of Examples")
    assert item["note"].startswith("Read.")


def test_different_works_that_give_one_doi_are_each_cited(web, listed, read):
    chapters = read(*(page(FILLER, title=title, citation_doi="10.5555/book") for title in "AB"))
    assert web.cite(chapters, "refs.bib")["title"].tolist() == ["A", "B"]
    preprints = listed([work | {"doi": "10.5555/same"} for work in works(2)], "arxiv")
    cited = web.cite(preprints, "refs.bib")
    assert cited[["title", "url"]].values.tolist() == preprints[["title", "url"]].values.tolist()


def test_a_page_read_from_a_web_archive_gives_the_day_of_its_copy(web, server):
    server.on("/wayback", wayback_capture(page(FILLER), "2019-05-04T10:20:30"))
    (item,) = items(web, web.fetch("https://example.org/dead", provider="wayback"))
    assert "Copy of 2019-05-04" in item["note"]


def test_the_journals_record_outranks_the_preprints(web, listed):
    preprint = listed([works(1)[0] | {"published": "1999-01-02", "title": "Draft"}], "arxiv")
    assert items(web, preprint)[0]["type"] == "article"
    (item,) = items(web, web.dedupe(pd.concat([preprint, listed(works(1))])))
    assert (item["type"], item["title"]) == ("article-journal", "coral bleaching 1")
    assert item["issued"]["date-parts"][0][0] == 2001


def test_keys_are_unique_and_do_not_depend_on_the_other_rows(web, listed):
    hits = listed(papers(["The same title"] * 60, [["Fämily, Given"]]))
    keys = web.cite(hits, "all.bib")["key"].tolist()
    assert len(set(keys)) == 60
    assert re.fullmatch(r"family2001same-[0-9a-f]{6}", keys[0])
    assert web.cite(hits.iloc[::-7], "some.bib")["key"].tolist() == keys[::-7]
    web.cite(hits.iloc[::-1], "reversed.bib")
    assert Path("reversed.bib").read_bytes() == Path("all.bib").read_bytes()


def test_names_are_split_only_where_that_is_safe(web, listed):
    expected = {
        "Given M. Family": {"family": "Family", "given": "Given M."},
        "Given van der Family": {
            "family": "Family",
            "given": "Given",
            "non-dropping-particle": "van der",
        },
        "Given Family Jr.": {"family": "Family", "given": "Given", "suffix": "Jr."},
        "Family AB": {"family": "Family", "given": "AB"},
        "Example Health Organization": {"literal": "Example Health Organization"},
        "Department for Examples, Samples": {"literal": "Department for Examples, Samples"},
        "示例, 乙": {"literal": "示例乙"},
        "示例 甲": {"literal": "示例 甲"},
    }
    hits = listed(works(1)).assign(author="; ".join(expected))
    assert items(web, hits)[0]["author"] == list(expected.values())


def test_a_correction_in_the_table_is_cited(web, listed):
    (item,) = items(web, listed(works(1)).assign(title="Corrected", year=1998))
    assert (item["title"], item["issued"]) == ("Corrected", {"date-parts": [[1998]]})


def test_a_table_is_enough_without_its_snapshots(web, new_web, listed, saved):
    hits = listed(works(2))
    with pytest.warns(UserWarning, match="could not be found"):
        assert items(new_web(home="colleague"), saved(hits)) == items(web, hits)


def test_a_retracted_work_is_marked_and_warned_of(web, listed):
    with pytest.warns(UserWarning, match="1 retracted work"):
        (item,) = items(web, listed([works(1)[0] | {"retracted": True}]))
    assert item["note"].startswith("RETRACTED")


def test_nobody_elses_entries_are_overwritten(web, listed):
    hits, file = listed(works(2)), Path("refs.bib")
    web.cite(hits, file)
    web.cite(hits.head(1), file)
    mine = file.read_bytes() + b"@book{mine, title={Mine}}\n"
    file.write_bytes(mine)
    with fails("INVALID_INPUT", "would be lost"):
        web.cite(hits, file)
    assert file.read_bytes() == mine
    with fails("INVALID_INPUT", ".bib", ".ris"):
        web.cite(hits, "refs.txt")
    with fails("INVALID_INPUT", "Cannot write"):
        web.cite(hits, "refs.bib/inside.bib")
    assert items(web, hits.iloc[:0]) == []


def test_the_command_cites_a_saved_table_hashes_or_an_archive(web, server, command, capsys):
    titles = ["=HYPERLINK(1)", "NA", 'Two, with "quotes"']
    found = [row | {"title": title} for row, title in zip(rows(3), titles, strict=True)]
    server.on("/duckduckgo", duckduckgo_page(found))
    with web.archive("evidence"):
        hits = web.search("heat pump", provider="duckduckgo")
    web.cite(hits, "expected.bib")
    main(["show", hits["hash"][0], "--format", "csv"])
    table = capsys.readouterr().out

    piped = command("cite", "-", "piped.bib", "--format", "csv", stdin=table)
    main(["cite", hits["hash"][0][:20], "hashed.bib"])
    main(["cite", "--archive", "evidence", "archived.bib"])

    for name in ("piped.bib", "hashed.bib", "archived.bib"):
        assert Path(name).read_bytes() == Path("expected.bib").read_bytes()
    assert next(csv.DictReader(io.StringIO(piped.stdout)))["title"] == "'=HYPERLINK(1)"
    assert main(["cite", "refs.bib"]) == 2
    assert "nothing to cite" in capsys.readouterr().err
