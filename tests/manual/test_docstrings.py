"""Every public function has an example that runs, and names the columns that it returns."""

import inspect
import re
import textwrap
from pathlib import Path

import nbformat
import pandas as pd

import webmagic
from tests.support import replies
from tests.support.checks import PROSE, article
from tests.support.documents import pdf
from tests.support.programs.tsa import Authority
from tests.support.standin import Answer

FUNCTIONS = [name for name in dir(webmagic) if name.islower() and name[0] != "_"]
PRICES = f"""{PROSE} See <a href="/grants">the grants</a>.</p><table><tr><th>Year<th>Price
<tr><td>2023<td>12,500<tr><td>2024<td>11,900</table><p>"""


def example_in(documented):
    found = re.search(r"^Example::\n\n((?: {4}.*\n?)+)", inspect.getdoc(documented), re.MULTILINE)
    assert found, f"{documented.__name__} has no example"
    return textwrap.dedent(found[1])


def names_in(function):
    """Return the names in its docstring, and in those of the functions whose columns it has."""
    text = " ".join(inspect.getdoc(function).split())
    others = re.findall(r"(?:those|that|columns) of `(\w+)`(?: or `(\w+)`)?", text)
    borrowed = (names_in(getattr(webmagic, name)) for pair in others for name in pair if name)
    return set(re.findall(r"`(\w+)`", text)).union(*borrowed)


def serve_the_examples(server, sites):
    works = replies.works(24)[-6:]
    server.on("/", Answer("", 404))  # the providers that `doctor` probes
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(3)))
    for provider in ("openalex", "crossref"):
        server.on(f"/{provider}", replies.catalogue(provider, works))
    server.on("/openalex/works/doi:", {"id": "https://openalex.org/W1"})
    capture = ["20190504102030", "https://example.org/prices", "200", "text/html"]
    server.on("/wayback", [["timestamp", "original", "statuscode", "mimetype"], capture])
    sites.on("/", article(text=PRICES))
    sites.on("/data.csv", Answer(b"year,pumps\n2024,98\n", headers={"Content-Type": "text/csv"}))
    return works


def write_the_examples_files(works):
    with webmagic.archive("evidence"):
        cited = webmagic.fetch("https://example.org/prices")["hash"][0]
    votes = f"doi,title,screening\n{works[0]['doi']},{works[0]['title']},include\n"
    cell = nbformat.v4.new_code_cell("print(6 * 7)")
    for name, text in {
        "paper.md": f"Prices fell ({cited}).",
        "scopus.ris": "TY  - JOUR\nTI  - Coral bleaching\nPY  - 2021\nER  - \n",
        "screener-1.csv": votes,
        "screener-2.csv": votes,
        "analysis.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=[cell])),
    }.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("report.pdf").write_bytes(pdf([PROSE]).body)


def test_every_example_runs_and_every_column_is_named(
    shell, new_web, server, sites, tmp_path, monkeypatch
):
    authority = Authority(tmp_path / "tsa")
    server.on("/tsa", authority)
    new_web({"stamp.roots": [str(authority.root)]})
    write_the_examples_files(serve_the_examples(server, sites))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda *_, **__: "k3y0123456789abcdef")

    shell.run("import pandas as pd")
    given = set(shell.names)
    for name in ["Web", *FUNCTIONS]:
        function = getattr(webmagic, name)
        example = example_in(function)
        assert f"webmagic.{name}(" in example
        result = shell.run(example)
        if isinstance(result, pd.DataFrame) and name not in ("Web", "archive"):
            assert set(result.columns) - names_in(function) == set(), name
            assert getattr(result, "ok", True), name
        webmagic.archive(None)
        for variable in set(shell.names) - given:  # each example stands alone
            if not variable.startswith("_"):
                del shell.names[variable]
