"""Score page extraction beside trafilatura: text, CPU time and metadata.

python benchmarks/reader/score.py DATA               # the shipped model, on every labelled page
python benchmarks/reader/score.py DATA --hold-out 0  # unseen sites, after the same for train.py
"""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

import trafilatura
from dataset import FOLDS, Labelled, fold_of, labelled_pages, model_without
from overlap import page_f1, word_f1, words

import webmagic
from webmagic.documents.html.main_text import select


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
        [word for word in words(text) if word not in ("and", "und")] for text in (got or "", label)
    )
    return word_f1(found, wanted) >= 0.8


def score_text(pages: Iterable[Labelled]) -> None:
    extractors = {"webmagic": read_with_webmagic, "trafilatura": read_with_trafilatura}
    groups: dict[str, list[list[float]]] = defaultdict(list)
    cpu: dict[str, list[float]] = {name: [] for name in extractors}
    for page in pages:
        scores = []
        for name, extract in extractors.items():
            started = time.process_time()
            text = extract(page["html"], page["url"])
            cpu[name].append(1000 * (time.process_time() - started))
            scores.append(page_f1(text, page))
        groups[f"{page['set']}/{page['page_type']}"].append(scores)
        if page["expected_text"] is not None:
            groups["all with a full text"].append(scores)
    print(f"{'F1':<22}{'pages':>6}" + "".join(f"{name:>13}" for name in extractors))
    for group, rows in sorted(groups.items()):
        means = "".join(f"{fmean(column):>13.3f}" for column in zip(*rows, strict=True))
        print(f"{group:<22}{len(rows):>6}{means}")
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
    """Yield each fold's pages while webmagic uses the model that never saw their sites."""
    if not folds:
        read_with_webmagic(pages[0]["html"], "")
        yield from pages
    for fold in folds:
        select.MODEL_FILE = model_without(fold)
        select.shipped_model.cache_clear()
        read_with_webmagic(pages[0]["html"], "")  # keeps loading out of the timings
        yield from (page for page in pages if fold_of(page) == fold)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score page extraction beside trafilatura.")
    parser.add_argument("data", type=Path, help="the folder of labelled pages")
    parser.add_argument("--hold-out", nargs="+", type=int, choices=range(FOLDS), default=[])
    args = parser.parse_args()
    pages, folds = labelled_pages(args.data), args.hold_out
    read_with_trafilatura(pages[0]["html"], "")
    score_text(with_their_models(pages, folds))
    score_metadata(with_their_models(pages, folds))


if __name__ == "__main__":
    main()
