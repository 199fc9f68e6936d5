"""The evidence page of a manuscript that quotes 200 real sources: its making, size and opening."""

import os
import random
import subprocess
import sys
import time
from itertools import islice

import numpy
import psutil
from playwright.sync_api import sync_playwright

import webmagic
from benchmarks.quotations import Trial, manuscript, page_sentences, pdf_sentences
from benchmarks.reader.dataset import labelled_pages
from benchmarks.timing import new_folder, shown
from tests.support.lab import CHROMIUM_FLAGS
from tests.support.needs import SHARED_DATA, program

SOURCES = 200


def _sources(folder, papers, draw):
    """Yield each file, and a sentence of it to quote."""
    pdfs = sorted(SHARED_DATA.glob("papers/*.pdf"))
    draw.shuffle(pdfs)
    quotable = ((path, found) for path in pdfs if (found := pdf_sentences(path)))
    yield from ((path, draw.choice(found)) for path, found in islice(quotable, papers))
    pages = [one for one in labelled_pages(SHARED_DATA / "labelled-pages") if one["expected_text"]]
    draw.shuffle(pages)
    for number, page in enumerate(pages):
        if found := page_sentences(page):
            path = folder / f"{number}.html"
            path.write_text(page["html"], encoding="utf-8-sig")  # the mark outranks a stale <meta>
            yield path, draw.choice(found)


def _write_paper(folder, papers):
    paths, sentences = zip(
        *islice(_sources(folder, papers, random.Random(1)), SOURCES), strict=True
    )
    web = webmagic.Web(folder / "home")
    with web.archive(folder / "evidence"):
        hashes = web.add(paths)["hash"]
    trials = [Trial("exact", "none", *pair) for pair in zip(sentences, hashes, strict=True)]
    (folder / "paper.md").write_text(manuscript(trials), encoding="utf-8")


def _clocks():
    """Return the time, and the CPU time of every process that this one has started."""
    running = (one.cpu_times() for one in psutil.Process().children(recursive=True))
    cpu = sum(os.times()[2:4]) + sum(sum(times[:4]) for times in running)
    return numpy.array([time.perf_counter(), cpu])


def _both(taken):
    return f"{shown(taken[0])} ({shown(taken[1])} of CPU time)"


def _opening(browser, path):
    page = browser.new_page()
    started = _clocks()
    page.goto(path.as_uri())
    loaded = _clocks() - started
    page.wait_for_selector("#check.good")
    checked = _clocks() - started
    page.close()
    return loaded, checked


def _measure(papers):
    folder = new_folder()
    _write_paper(folder, papers)
    path = folder / "evidence.html"
    command = [sys.executable, "-m", "webmagic", "pack", folder / "evidence", "--output", path]
    command += ["--for", folder / "paper.md"]
    environment = os.environ | {"WEBMAGIC_HOME": str(folder / "home")}
    started = _clocks()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    work = f"An evidence page that quotes {SOURCES - papers} web pages and {papers} papers in PDF"
    yield work, f"{_both(_clocks() - started)}, {path.stat().st_size / 1e6:.1f} MB"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        loaded, checked = numpy.median([_opening(browser, path) for _ in range(3)], axis=0)
    yield "Opening it in Chromium", f"loaded in {_both(loaded)}, and checked by {_both(checked)}"


def measure():
    for papers in (0, 10):
        yield from _measure(papers)
