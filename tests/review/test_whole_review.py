"""The manual's review, at full size: online, and again from its archive alone."""

import re
from pathlib import Path

import pandas as pd

from tests.support.documents import FILLER, page
from tests.support.home import write_config
from tests.support.replies import openalex_page

MANUAL = Path(__file__).parents[2] / "docs" / "literature-review.md"
OUTPUTS = ("passages.csv", "search-log.csv", "flow.svg", "timeline.png", "references.bib")
EXPORT = """TY  - JOUR
TI  - A survey from before the cut-off
PY  - 1999
ER  -
"""


def test_forty_queries_and_their_pages_give_the_same_files_offline(
    shell, server, tmp_path, monkeypatch
):
    def studies(request):
        first = 5 * int(re.search(r"topic\D(\d+)", request.target)[1])
        return [
            {
                "url": f"{server.url}/study/{number % 200}",
                "title": f"Coral study {number % 200}",
                "published": f"{2000 + number % 20}-03-15",
                "authors": [f"Family{number % 200}, Given"],
                "venue": "Journal of Examples",
            }
            for number in range(first, first + 8)
        ]

    server.on("/openalex", lambda request: openalex_page(studies(request)))
    server.on("/study/", lambda request: page(FILLER, f"Recovery after bleaching: {request.path}"))
    Path("queries.txt").write_text("".join(f"- topic {n}\n" for n in range(40)), encoding="utf-8")
    Path("scopus.ris").write_text(EXPORT, encoding="utf-8")
    manual = MANUAL.read_text(encoding="utf-8").replace("pubmed,openalex", "openalex")
    *steps, update = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    cells = "\n".join(steps).split("\n\n")

    shell.run(*cells)

    files = {name: Path(name).read_bytes() for name in OUTPUTS}
    log = pd.read_csv("search-log.csv")
    assert (len(log), log["retrieved"].sum(), log["kept"].sum()) == (41, 321, 150)
    assert files["references.bib"].count(b"@article") == 150
    assert shell.names["included"]["status"].eq("ok").all()
    assert len(pd.read_csv("passages.csv")) == 10
    assert "Works included (n\u00a0=\u00a0150)" in files["flow.svg"].decode()

    newer = {"url": f"{server.url}/study/new", "title": "A later coral study"}
    server.on("/openalex", lambda request: openalex_page([newer, *studies(request)]))
    shell.run(update)
    assert shell.names["unseen"]["title"].tolist() == [newer["title"]]

    for name in (*OUTPUTS, "scopus.ris"):
        Path(name).unlink()
    server.requests.clear()
    monkeypatch.setenv("WEBMAGIC_HOME", str(write_config(tmp_path / "colleague", server.url)))
    shell.run(*(re.sub(r"%web_archive \w+", r"\g<0> --offline", cell) for cell in cells))

    assert {name: Path(name).read_bytes() for name in OUTPUTS} == files
    assert not server.requests
    assert set(shell.run("webmagic.verify('references.bib')")["status"]) <= {"ok", "withheld"}
