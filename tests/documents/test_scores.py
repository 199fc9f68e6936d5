"""Floors just under the scores on public labelled sets. That for duplicates is with `dedupe`."""

from importlib import import_module
from pathlib import Path
from statistics import fmean

import webmagic
from benchmarks import pdf
from benchmarks.reader import dataset
from tests.support.needs import shared


def test_main_text(monkeypatch):
    monkeypatch.syspath_prepend(Path(dataset.__file__).parent)  # its scripts import one another
    page_f1 = import_module("overlap").page_f1
    labelled = dataset.labelled_pages(shared("labelled-pages"))
    pages = [page for page in labelled if page["expected_text"] is not None][::3]

    scores = [page_f1(webmagic.read_page(page["html"], page["url"]).text, page) for page in pages]

    assert len(scores) == 281
    # It scores .918. The shipped model learned from these pages, so that is above the manual's
    # figures, which come from models that are trained anew without the sites that they read.
    assert fmean(scores) >= 0.914


def test_pdf_tables():
    bodies, labels = pdf.labelled(shared("pdf-tables"))

    f1, _, _ = pdf.table_score([pdf.read(body).text for body in bodies], labels)

    assert len(bodies) == 45
    assert f1 >= 0.98  # it scores .983
