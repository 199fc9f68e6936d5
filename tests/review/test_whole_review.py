"""The manual's review: online, and again from its archive alone."""

import re
from pathlib import Path

import pandas as pd

from tests.review.test_flow import words_in
from tests.support.documents import FILLER, page, pdf
from tests.support.home import write_config
from tests.support.replies import openalex_page

MANUAL = Path(__file__).parents[2] / "docs" / "guides/systematic-review.md"
OUTPUTS = ("passages.csv", "search-log.csv", "timeline.png", "references.bib")
OUTPUTS += ("prisma.svg", "update.svg")
EXPORT = """TY  - JOUR
TI  - A survey from before the cut-off
PY  - 1999
ER  -
"""


def decide(name, year):
    """Bo is stricter than Ann, and has to give way."""
    if name == "full-texts.xlsx":
        fates = {2005: {"eligibility": "not retrieved"}, 2006: {"eligibility": "exclude"}}
        return {"reason": "No control"} | fates.get(year, {"eligibility": "include"})
    if name == "update.xlsx":
        return {"screening": "include", "eligibility": "include"}
    return {"screening": "include" if year >= (2007 if name == "bo.xlsx" else 2005) else "exclude"}


def fill_in_blank_sheets():
    for path in Path().glob("*.xlsx"):
        sheet = pd.read_excel(path, engine="calamine")
        if sheet[["screening", "eligibility"]].isna().all(axis=None):
            votes = pd.DataFrame([decide(path.name, year) for year in sheet["year"]])
            sheet.assign(**votes).to_excel(path, index=False)


def test_a_review_and_its_update_give_the_same_files_offline(shell, server, tmp_path, monkeypatch):
    def studies(request):
        topic = re.search(r"topic\D(\d+)", request.target)
        first = 5 * int(topic[1]) if topic else 20  # what cites the key paper
        return [
            {
                "url": f"{server.url}/study/{number}",
                "title": f"Coral study {number}",
                "published": f"{2000 + number % 20}-03-15",
                "authors": [f"Family{number}, Given"],
                "venue": "Journal of Examples",
            }
            for number in range(first, first + 8)
        ]

    server.on("/openalex", lambda request: openalex_page(studies(request)))
    server.on("/study/", lambda request: page(FILLER, f"Recovery after bleaching: {request.path}"))
    Path("queries.txt").write_text("".join(f"- topic {n}\n" for n in range(4)), encoding="utf-8")
    Path("scopus.ris").write_text(EXPORT, encoding="utf-8")
    Path("library-copy.pdf").write_bytes(pdf(["Corals recovered after bleaching."]).body)
    server.on("/openalex/works/", {"id": "https://openalex.org/W1"})
    manual = MANUAL.read_text(encoding="utf-8").replace("pubmed,openalex", "openalex")
    manual = re.sub(r'"wk\w+"', 'sought["work_id"].iloc[2]', manual)
    cells = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    newer = {"url": f"{server.url}/new", "title": "A later study", "published": "2026-03-15"}

    for cell in cells:
        if cell.startswith("latest"):
            server.on("/openalex", openalex_page([newer]))
        shell.run(cell)
        fill_in_blank_sheets()

    files = {name: Path(name).read_bytes() for name in OUTPUTS}
    log = pd.read_csv("search-log.csv")
    assert (len(log), log["retrieved"].sum(), log["kept"].sum()) == (6, 41, 14)
    assert files["references.bib"].count(b"@article") == 14
    assert shell.names["included"]["providers"].str.contains("supplied").sum() == 1
    assert len(pd.read_csv("passages.csv")) == 10
    for box in ("not retrieved (n = 1)", "No control (n = 1)", "included studies (n = 14)"):
        assert box in words_in(files["prisma.svg"])
    assert "total included studies (n = 15)" in words_in(files["update.svg"])

    sheets = {path: path.read_bytes() for path in Path().glob("*.xlsx")}
    shell.run(*cells)
    assert {path: path.read_bytes() for path in sheets} == sheets
    assert {name: Path(name).read_bytes() for name in OUTPUTS} == files

    for name in (*OUTPUTS, *sheets, "scopus.ris", "library-copy.pdf"):
        Path(name).unlink()
    server.requests.clear()
    monkeypatch.setenv("WEBMAGIC_HOME", str(write_config(tmp_path / "colleague", server.url)))
    shell.run(*(re.sub(r"%web_archive \w+", r"\g<0> --offline", cell) for cell in cells))

    assert {name: Path(name).read_bytes() for name in OUTPUTS} == files
    assert not server.requests
    assert set(shell.run("webmagic.verify('references.bib')")["status"]) <= {"ok", "withheld"}
