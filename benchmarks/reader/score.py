"""Score the page reader beside trafilatura: text, CPU time and metadata.

python benchmarks/reader/score.py               # the shipped model, on every labelled page
python benchmarks/reader/score.py --hold-out 0  # unseen sites, after train.py --hold-out 0
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any

import trafilatura
from dataset import FOLDS, Labelled, fold_of, labelled_pages, model_without, scorer

import webmagic
from webmagic.pages.content import select


def read_with_webmagic(html: str, url: str) -> str:
    return webmagic.read_page(html, url).text


def read_with_trafilatura(html: str, url: str) -> str:
    """Its defaults, which give neither Markdown nor metadata; comments would lower its score."""
    return trafilatura.extract(html, url=url, include_comments=False) or ""


def is_right(field: str, got: str | None, label: str) -> bool:
    """Dates must be equal. Titles and authors must share their words, to an F1 of 0.8."""
    if field == "date":
        return got == label[:10]
    found, wanted = (
        [word for word in scorer.words(text) if word not in ("and", "und")]
        for text in (got or "", label)
    )
    return bool(scorer.text_overlap(found, wanted, 1).f1 >= 0.8)


def score_text(pages: Iterable[Labelled]) -> None:
    readers = {"webmagic": read_with_webmagic, "trafilatura": read_with_trafilatura}
    groups: dict[str, dict[str, list[Any]]] = {name: defaultdict(list) for name in readers}
    cpu: dict[str, list[float]] = {name: [] for name in readers}
    for page in pages:
        for name, reader in readers.items():
            score = scorer.score_page(reader, page)
            cpu[name].append(score.cpu_ms)
            for group in scorer.groups_of(page):
                groups[name][group].append(score)
    for name in readers:
        scorer.print_report(name, groups[name])
    ours, theirs = map(fmean, cpu.values())
    print(f"\nCPU a page: {ours:.2f} ms against {theirs:.2f} ms, {theirs / ours:.1f} times as fast")


def score_metadata(pages: Iterable[Labelled]) -> None:
    answers: dict[str, list[tuple[str, str | None, str | None]]] = defaultdict(list)
    for page in pages:
        ours = webmagic.read_page(page["html"], page["url"])
        theirs = trafilatura.extract_metadata(page["html"], page["url"])
        fields = {"title": ours.title, "author": ours.author, "date": ours.published}
        for field, found in fields.items():
            if page.get(field):
                answers[field].append((page[field], found, getattr(theirs, field)))
    print("\nfield    pages   webmagic: right  wrong   trafilatura: right  wrong")
    for field, rows in answers.items():
        line = f"{field:<8}{len(rows):>6}"
        for side in (1, 2):
            right = fmean(is_right(field, row[side], row[0]) for row in rows)
            wrong = fmean(bool(row[side]) for row in rows) - right
            line += f"{right:>{15 + 3 * side}.1%}{wrong:>7.1%}"
        print(line)


def with_their_models(pages: list[Labelled], folds: list[int]) -> Iterator[Labelled]:
    """Yield each fold's pages while the reader uses the model that never saw their sites."""
    if not folds:
        read_with_webmagic(pages[0]["html"], "")
        yield from pages
    for fold in folds:
        select.MODEL_FILE = model_without(fold)
        select.shipped_model.cache_clear()
        read_with_webmagic(pages[0]["html"], "")  # keeps loading out of the timings
        yield from (page for page in pages if fold_of(page) == fold)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the page reader beside trafilatura.")
    parser.add_argument("--hold-out", nargs="+", type=int, choices=range(FOLDS), default=[])
    folds = parser.parse_args().hold_out
    pages = labelled_pages()
    read_with_trafilatura(pages[0]["html"], "")
    score_text(with_their_models(pages, folds))
    score_metadata(with_their_models(pages, folds))


if __name__ == "__main__":
    main()
