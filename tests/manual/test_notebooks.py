"""The example notebooks: as saved, run offline by a newcomer, taken live, and recorded afresh."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from notebooks.recording import running
from notebooks.recording.__main__ import rebuild
from notebooks.recording.sample_site import article
from tests.support.documents import FILLER, page
from tests.support.replies import catalogue, duckduckgo_page, openalex_page, rows, works
from tests.support.standin import Answer

every_notebook = pytest.mark.parametrize("name", running.NAMES)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work in a copy of the notebooks and their archive."""
    copy = tmp_path / "notebooks"
    shutil.copytree(running.NOTEBOOKS / "sample", copy / "sample")
    for name in running.NAMES:
        shutil.copy(running.NOTEBOOKS / name, copy)
    monkeypatch.chdir(copy)
    return copy


def hashes_shown(notebook):
    return {
        cell.id: [
            digest
            for output in cell.get("outputs", ())
            for digest in output.get("metadata", {}).get("webmagic", {}).get("hashes", ())
        ]
        for cell in notebook.cells
    }


def shown_by(notebook, code):
    """Return the plain output of the last cell that holds `code`."""
    cell = [one for one in notebook.cells if one.cell_type == "code" and code in one.source][-1]
    return "".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)


def assert_verifies(web, path):
    report = web.verify(path)
    assert set(report["status"]) - {"withheld"} == {"ok"}
    return report


def check_tour(ran):
    assert shown_by(ran, "fell by 18%").startswith("Found")
    assert shown_by(ran, "fell by 80%").startswith("Not found")


def check_lesson(ran):
    assert "the fitter came back" in shown_by(ran, "fetch(winter)")
    assert re.findall(r"MISSING https://(\w+)", shown_by(ran, "MISSING")) == ["shop"]
    assert re.findall(r"Found in https://(\w+)", shown_by(ran, "Found in")) == ["blog"]
    assert re.search(r"Flat +59\.0.*Detached +41\.0", shown_by(ran, "costs["), re.DOTALL)
    assert "2 quotations: 1 edited, 1 exact." in shown_by(ran, "%web_verify")


def check_review(ran):
    assert shown_by(ran, "webmagic.quote").startswith("Found")
    assert shown_by(ran, "matched_on").count("by hand") == 1
    assert "agree on 13 of 15" in shown_by(ran, "voted =")
    for count in ("not retrieved: 1", "Citation searching: 2", "Included, reports: 7"):
        assert count in shown_by(ran, "prisma.svg")
    assert "Total, reports: 8" in shown_by(ran, "previous=")
    assert "dropped, 7 kept" in shown_by(ran, "search_log")
    bibliography = Path("review.bib").read_text(encoding="utf-8")
    assert (bibliography.count("@article"), bibliography.count("Supplied as a file")) == (7, 1)
    assert "Ten degrees" not in bibliography  # retracted


def check_analysis(ran):
    finding = next(cell.source for cell in ran.cells if "**Finding.**" in cell.source)
    claims = re.findall(r"([\d.]+) ppm in the (\d+)s", finding)
    assert len(claims) == 2
    for rise, decade in claims:
        assert re.search(rf"{decade} +{rise} ", shown_by(ran, "by_decade"))
    assert re.findall(r"^\d{4}", shown_by(ran, "versions"), re.M) == ["2023", "2024", "2025"]
    assert shown_by(ran, "equals(means)").startswith("True")
    assert "1 request captured · replayed" in shown_by(ran, "httpx.get")


# What each notebook's text tells the reader that its cells will show.
PROMISES = {
    "tour.ipynb": check_tour,
    "lesson.ipynb": check_lesson,
    "review.ipynb": check_review,
    "analysis.ipynb": check_analysis,
}


def test_every_notebook_is_covered():
    assert {path.name for path in running.NOTEBOOKS.glob("*.ipynb")} == set(running.NAMES)


@every_notebook
def test_it_runs_offline_and_shows_what_was_saved(name, folder, tmp_path):
    saved = running.read(name)

    ran = running.run(
        running.with_solutions(saved), folder, tmp_path / "empty", TESTS_NO_NETWORK="1"
    )

    assert any(hashes_shown(saved).values())
    assert hashes_shown(saved).items() <= hashes_shown(ran).items()
    assert "No fault among" in shown_by(ran, "%web_verify")
    assert not [
        output.text
        for cell in ran.cells
        for output in cell.get("outputs", ())
        if output.get("name") == "stderr" and "WebWarning" in output.text
    ]
    PROMISES[name](ran)


@every_notebook
def test_it_is_saved_whole_with_sound_hashes_and_no_local_path(name, folder, web):
    saved = running.read(name)

    counts = [cell.execution_count for cell in saved.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert_verifies(web, name)
    assert "in notebooks/sample" in shown_by(saved, running.OPENS_THE_SAMPLE)
    assert not re.search(r"/(tmp|home|Users|var)/\w+/|127\.0\.0\.1", json.dumps(saved))
    for target in re.findall(r"\]\((?!http)(.+?)\)", "".join(one.source for one in saved.cells)):
        assert (running.NOTEBOOKS / target).exists()


@every_notebook
def test_its_last_line_takes_it_live(name, folder, shell, server, request):
    plt.switch_backend("agg")
    request.addfinalizer(lambda: plt.close("all"))
    site = server.on(
        "/site", page(FILLER, "The cost of installing trees that are cooler at night.")
    )
    found = [one | {"url": f"{site}/{number}"} for number, one in enumerate(rows())]
    papers = []
    for number, one in enumerate(works()):
        text = article(one | {"abstract": "Trees."}, "<h2>Results</h2><p>Cooler at night.</p>")
        url = server.on(f"/paper/{number}", text)
        papers.append(one | {"url": url, "doi": None, "published": "2025-03-15"})
    server.on("/duckduckgo", duckduckgo_page(found))
    server.on("/openalex", openalex_page(papers))
    server.on("/pubmed", catalogue("pubmed", []))
    means = "# Notes\n\nyear,mean,unc\n1959,1.5,0.12\n1960,2.5,0.12\n1961,4,0.12\n"
    server.on("/webdata", Answer(means, headers={"Content-Type": "text/csv"}))
    server.on(
        "/v2/country",
        [{"pages": 1}, [{"date": "1961", "value": 9}, {"date": "1960", "value": None}]],
    )
    notebook = running.read(name)
    (live,) = running.code_in(notebook.cells[-1])
    assert "\n" not in live
    live = re.sub(r"https://(gml\.noaa\.gov|api\.worldbank\.org)", server.url, live)
    live = live.replace("capture=True", 'capture=True, allow="127.0.0.1"')
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    for cell in cells:
        for step in re.split(r"\n(?=.*add_decisions)", cell):
            shell.run(live if running.OPENS_THE_SAMPLE in step else step)
            for sheet in folder.glob("*.xlsx"):
                rows_in = pd.read_excel(sheet, engine="calamine")
                rows_in.assign(screening="include", eligibility="include").to_excel(
                    sheet, index=False
                )

    (archive,) = folder.glob("*evidence")
    recordings = [json.loads(path.read_bytes()) for path in archive.glob("requests/*.json")]
    assert {one["outcome"] for one in recordings} - {"empty"} == {"ok"}
    sender = "urllib" if name == "analysis.ipynb" else "direct"
    assert sender in {one["provider"] for one in recordings}
    assert not shell.run("webmagic.log()")["provider"].eq("sample").any()


def test_the_sample_is_labelled_and_names_only_reserved_domains(folder, web, command):
    assert_verifies(web, "sample")
    web.archive("sample", offline=True)
    for path in Path("sample").glob("requests/*.json"):
        recording = json.loads(path.read_bytes())
        if recording["request"]["kind"] in ("reading", "decisions"):  # which have no table
            continue
        table = web.load(recording["hash"])
        reserved = r"hash://|https://(\w+\.example\.(org|com|net)|doi\.org/10\.5555)/"
        assert table["url"].dropna().str.match(reserved).all()
        if recording["request"]["kind"] == "search":
            assert recording["provider"] == "sample"
            assert table["notice"].str.startswith("Sample data").all()

    done = command("search", "--archive", "sample", "--offline", "heat", "pump", "cost")

    assert done.returncode == 0
    assert "energy.example.org" in done.stdout


def test_the_guides_command_makes_a_handout_without_solutions(folder):
    guide = (running.NOTEBOOKS.parent / "docs" / "guides/teaching.md").read_text(encoding="utf-8")
    typed = re.search(r"jupyter (nbconvert.*?)```", guide, re.DOTALL)[1].replace("\\\n", "")

    subprocess.run([sys.executable, "-m", *shlex.split(typed)], check=True)

    cells = running.read("lesson.ipynb").cells
    kept = [cell.source for cell in cells if "Show a solution" not in cell.source]
    assert len(kept) < len(cells)
    assert [cell.source for cell in running.read("handout/lesson.ipynb").cells] == kept


def test_recording_afresh_renews_the_archive_the_outputs_and_the_citations(tmp_path, web):
    name = "lesson.ipynb"  # it searches, fetches, cites in its text, and verifies itself

    rebuild([name], tmp_path)

    fresh = running.read(tmp_path / name)
    report = assert_verifies(web, tmp_path / name)
    old = {
        digest
        for shown in hashes_shown(running.read(running.NOTEBOOKS / name)).values()
        for digest in shown
    }
    assert old.isdisjoint(report["hash"])
    assert f"No fault among {len(report)} hashes" in shown_by(fresh, "%web_verify")
    assert str(tmp_path.parent) not in json.dumps(fresh)


@every_notebook
def test_it_replays_and_its_quotations_hold(command, folder, name):
    replayed = command("replay", name)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr
    assert "Replayed." in replayed.stdout

    verified = command("verify", name, "sample", "--quotes")
    assert verified.returncode == 0, verified.stdout + verified.stderr
