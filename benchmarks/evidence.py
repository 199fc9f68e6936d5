"""The evidence page of a manuscript that quotes 200 real sources: its making, size and opening."""

import os
import random
import resource
import statistics
import subprocess
import sys
import time
from itertools import islice

from playwright.sync_api import sync_playwright

import webmagic
from benchmarks.quotations import Trial, manuscript, page_sentences, pdf_sentences
from benchmarks.reader.dataset import labelled_pages
from benchmarks.timing import new_folder, seconds, shown
from tests.support.lab import CHROMIUM_FLAGS
from tests.support.needs import SHARED_DATA, program

SOURCES, PDFS = 200, 10


def _sources(folder, draw):
    """Yield each file, and a sentence of it to quote."""
    pdfs = sorted(SHARED_DATA.glob("papers/*.pdf"))
    draw.shuffle(pdfs)
    quotable = ((path, found) for path in pdfs if (found := pdf_sentences(path)))
    yield from ((path, draw.choice(found)) for path, found in islice(quotable, PDFS))
    pages = [one for one in labelled_pages(SHARED_DATA / "labelled-pages") if one["expected_text"]]
    draw.shuffle(pages)
    for number, page in enumerate(pages):
        if found := page_sentences(page):
            path = folder / f"{number}.html"
            path.write_text(page["html"], encoding="utf-8-sig")  # the mark outranks a stale <meta>
            yield path, draw.choice(found)


def _write_paper(folder):
    paths, sentences = zip(*islice(_sources(folder, random.Random(1)), SOURCES), strict=True)
    web = webmagic.Web(folder / "home")
    with web.archive(folder / "evidence"):
        hashes = web.add(paths)["hash"]
    trials = [Trial("exact", "none", *pair) for pair in zip(sentences, hashes, strict=True)]
    (folder / "paper.md").write_text(manuscript(trials), encoding="utf-8")


def _opening(browser, path):
    page = browser.new_page()
    started = time.perf_counter()
    page.goto(path.as_uri())
    loaded = time.perf_counter() - started
    page.wait_for_selector("#check.good")
    checked = time.perf_counter() - started
    page.close()
    return loaded, checked


def measure():
    folder = new_folder()
    _write_paper(folder)
    path = folder / "evidence.html"
    command = [sys.executable, "-m", "webmagic", "pack", folder / "evidence", "--output", path]
    command += ["--for", folder / "paper.md"]
    environment = os.environ | {"WEBMAGIC_HOME": str(folder / "home")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    taken = seconds(
        lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
    )
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    work = f"An evidence page of {SOURCES} quoted sources, {PDFS} of them PDFs"
    yield work, f"{shown(taken)} ({shown(cpu)} of CPU time), {path.stat().st_size / 1e6:.1f} MB"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        loaded, checked = zip(*(_opening(browser, path) for _ in range(3)), strict=True)
    loaded, checked = shown(statistics.median(loaded)), shown(statistics.median(checked))
    yield "Opening it in Chromium", f"loaded in {loaded}, and its hashes checked by {checked}"
