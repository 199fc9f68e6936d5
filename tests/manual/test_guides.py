"""The examples of the README, the quick start and the guides run, and show what those pages say.

The review is run in tests/review/test_whole_review.py,
and the lesson's handout in test_notebooks.py.
"""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import nbformat
import pytest

from notebooks.recording.sample_site import CONTENT, sample_site
from tests.support.checks import PROSE, article
from tests.support.documents import pdf
from tests.support.programs.tsa import Authority
from tests.support.replies import duckduckgo_page, wayback_capture
from tests.support.saved_notebooks import prose, run_and_save
from tests.support.standin import Answer

ROOT = Path(__file__).parents[2]
CSV = {"Content-Type": "text/csv"}


def blocks(name):
    """Return the language and text of each fenced block."""
    page = (ROOT / name).read_text(encoding="utf-8")
    return re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def cells(name):
    return [text for language, text in blocks(name) if language == "ipython"]


def save_notebook(path, *code):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(one) for one in code])
    nbformat.write(notebook, path)


@pytest.fixture
def follow(shell, cli, capsys):
    """Run blocks in turn, and return each command's exit status.

    Every line of a `text` block must be in the output of the block before it.
    """

    def run(steps):
        statuses, shown = [], ""
        for language, text in steps:
            if language in ("ipython", "python"):
                value = shell.run(text)
                shown = " ".join([*capsys.readouterr(), repr(value)])
            elif language == "sh":
                for line in text.splitlines():
                    done = cli(*shlex.split(line, comments=True)[1:])
                    statuses.append(done.code)
                    shown = done.out + done.err
            elif language == "text":
                for line in text.splitlines():
                    assert " ".join(line.split()) in " ".join(shown.split())
        return statuses

    return run


@pytest.fixture
def sample_web(server, tmp_path, monkeypatch):
    """Serve the sample's sites, and list them from a stand-in for DuckDuckGo."""
    entries = tomllib.loads((CONTENT / "pages.toml").read_text(encoding="utf-8"))["entries"]
    listed = [one for one in entries if "heat pump cost" in one["queries"]]
    server.on("/duckduckgo", duckduckgo_page(listed))
    with sample_site(tmp_path) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield


def test_the_readmes_notebook_records_and_replays(sample_web, follow):
    save_notebook("paper.ipynb", *cells("README.md"))
    (record,) = [text for _, text in blocks("README.md") if text.startswith("webmagic record")]

    # Recording ends with a replay, so the second command would only repeat it.
    assert follow([("sh", record.splitlines()[0])]) == [0]
    assert "4 pages read" in Path("paper.ipynb").read_text(encoding="utf-8")


def test_the_quick_start(sample_web, follow, kernel):
    *steps, replay = blocks("docs/quickstart.md")
    follow(steps)
    load, _, *work, offline = cells("docs/quickstart.md")
    run_and_save(kernel, "paper.ipynb", load, offline, *work)

    assert follow([replay]) == [0]


def test_the_quick_start_needs_no_network_with_the_sample(follow, shell, server):
    shutil.copytree(ROOT / "notebooks/sample", "evidence")

    follow(blocks("docs/quickstart.md")[:-1])

    assert set(shell.names["hits"]["provider"]) == {"sample"}
    assert not server.requests


def test_searching_and_reading(sample_web, follow, shell, cli):
    steps = blocks("docs/guides/search-and-read.md")

    follow(step for step in steps if "fetch(url" not in step[1])

    assert shell.names["hits"]["query"].nunique() == 2
    assert "year" in shell.names["means"]
    shell.names["sources"][["title", "url"]].to_csv("sources.csv", index=False)
    assert "2 pages read" in cli("fetch", "--from", "sources.csv", "--archive", "evidence").err


def test_refresh_repin_and_pin_give_the_prices_in_the_comments(shell, sites):
    first, later = [one for one in cells("docs/guides/search-and-read.md") if "fetch(url" in one]
    sites.on("/price", *(article(price, PROSE) for price in ("$2,999", "$3,999")))
    shell.run("%web_archive evidence", first)

    for line in later.splitlines():
        page = shell.run(line)
        if "fetch" in line:
            assert f"# {page['title'][0]}" in line

    assert len(sites.requests) == 3


def test_a_notebook_replays_from_its_folder_and_from_the_zip(sites, follow):
    (_, cell), record, replay, verdict, pack, fault, *capture = blocks("docs/guides/replay.md")
    sites.on("/rainfall.csv", Answer(b"mm\n12\n13\n", headers=CSV))
    save_notebook("analysis.ipynb", cell)

    assert follow([record, pack]) == [0, 0]
    shutil.rmtree("evidence")
    assert follow([replay, verdict]) == [0]
    assert len(sites.requests) == 1

    saved = Path("analysis.ipynb")
    saved.write_bytes(saved.read_bytes().replace(b"rainfall 12.5", b"rainfall 12.4"))
    assert follow([replay, fault]) == [1]

    Path("evidence.zip").unlink()
    follow([*capture, ("python", cell), ("text", "1 request captured")])


def test_checking_and_handing_over_citations(sample_web, follow, shell, server, new_web, tmp_path):
    authority = Authority(tmp_path / "tsa")
    server.on("/tsa", authority)
    new_web({"stamp.roots": [str(authority.root)]})
    (_, manuscript), *steps = blocks("docs/guides/citations.md")
    Path("paper.md").write_text(manuscript, encoding="utf-8")
    Path("smith.pdf").write_bytes(pdf(["A paper from the library."]).body)

    # The dead link and the false quotation fail both checks.
    assert follow(steps) == [0, 0, 1, 0, 1, 0]
    assert shell.names["checked"]["status"].tolist() == ["exact", "not found"]
    assert "Nine of the 300" in Path("evidence.html").read_text(encoding="utf-8")


def test_a_supplied_paper_is_cited_by_its_doi_when_that_gave_an_abstract(sites, web):
    sites.on("/10.5555", article("Abstract"))
    Path("smith.pdf").write_bytes(pdf(["Then corals recovered after the bleaching."]).body)
    web.archive("evidence")
    web.fetch("doi:10.5555/smith")
    web.add("smith.pdf", url="doi:10.5555/smith")

    claim = '"corals recovered after the bleaching" (doi:10.5555/smith).'

    assert web.check_quotes(claim)["status"].tolist() == ["exact"]


def test_a_lesson_opens_from_an_address_and_from_a_shared_zip(server, sites, follow, shell):
    _, load, lesson, pack, _, colab, result, hub, mark = blocks("docs/guides/teaching.md")
    listed = [{"url": f"https://example.org/{n}", "title": f"Page {n}"} for n in range(5)]
    server.on("/duckduckgo", duckduckgo_page([one | {"snippet": "Pumps"} for one in listed]))
    sites.on("/", article(text="Heat pumps work in winter. " + PROSE))

    assert follow([load, lesson, pack]) == [0]
    sites.on("/evidence.zip", Answer(Path("evidence.zip").read_bytes()))
    follow([colab, result, ("ipython", hub[1].replace("/srv/shared/", ""))])
    assert len(shell.run("webmagic.fetch(hits)")) == 5
    assert len(server.received("/duckduckgo")) == 1

    for season, status in [("winter", 0), ("summer", 1)]:
        answer = prose(f'"Heat pumps work in {season}" (https://example.org/0).')
        nbformat.write(nbformat.v4.new_notebook(cells=[answer]), "answer.ipynb")
        assert follow([mark]) == [status]


def test_collecting_a_site(server, sites, follow, shell):
    links = "".join(
        f'<a href="{to}">{to}</a> ' for to in ("intro#top", "gone", "drafts/a", "/shop")
    )
    sites.on("/docs/", article("Docs", PROSE + links))
    sites.on("/docs/gone", Answer("", 404))
    rules = "User-agent: *\nDisallow: /docs/drafts/\n"
    sites.on("/robots.txt", Answer(rules, headers={"Content-Type": "text/plain"}))
    listed = "".join(
        f"<url><loc>https://example.org/news/{year}</loc><lastmod>{year}-05-01</lastmod></url>"
        for year in (2025, 2026)
    )
    listed += "<url><loc>https://example.org/undated</loc></url>"
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</urlset>'
    sites.on("/sitemap.xml", Answer(sitemap, headers={"Content-Type": "application/xml"}))
    sites.on("/news/2026", article(), article(text=PROSE + " It was corrected later."))
    stamps = ("20150304050607", "20150904050607", "20190504102030")
    captures = [[stamp, "https://example.org/prices", "200", "text/html"] for stamp in stamps]
    server.on("/wayback/cdx", [["timestamp", "original", "statuscode", "mimetype"], *captures])
    server.on("/wayback/web/", wayback_capture(article()))

    assert follow(blocks("docs/guides/collect-a-site.md")) == [0]

    assert shell.names["recent"]["url"].tolist() == ["https://example.org/news/2026"]
    assert shell.names["changed"]["change"].tolist() == ["changed"]
    assert shell.names["yearly"]["status"].tolist() == ["ok", "ok"]
