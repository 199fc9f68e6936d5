"""How `dedupe` and `passages` grow with the size of a review."""

from __future__ import annotations

import hashlib
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pydoc_data.topics import topics

import pandas as pd

import webmagic
from benchmarks.timing import seconds, shown

PAGE_CHARACTERS = 20_000
QUESTION = "when is an exception raised while a class attribute is assigned?"


def _hash(number: int) -> str:
    return "sha256:" + hashlib.sha256(str(number).encode()).hexdigest()


def search_results(size: int) -> pd.DataFrame:
    """Rows drawn from 0.7 works each, which go by several names."""
    draw = random.Random(size)
    rows = []
    for row in range(size):
        work = draw.randrange(size * 7 // 10)
        doi = f"10.5555/journal.{work}"
        url, known_doi = draw.choice(
            [
                (f"https://doi.org/{doi}", doi),
                (f"https://arxiv.org/abs/2401.{work:05}v{draw.randint(1, 3)}", doi),
                (f"https://arxiv.org/pdf/2401.{work:05}", None),
                (f"https://www.site{work % 900}.example/caf%C3%A9/{work}/?utm_source={row}", None),
                (f"http://site{work % 900}.example/café/{work}", doi.upper()),
            ]
        )
        rows.append(
            {
                "query": f"query {row // 100}",
                "title": f"Work {work}",
                "url": url,
                "snippet": f"All about work {work}. " * 12,
                "published": f"{1990 + work % 35}-03-15",
                "year": 1990 + work % 35,
                "doi": known_doi,
                "retracted": work % 500 == 0,
                "provider": draw.choice(["openalex", "crossref", "arxiv"]),
                "hash": _hash(row // 100),
            }
        )
    return pd.DataFrame(rows)


def fetched_pages(size: int) -> pd.DataFrame:
    """Pages of real prose: paragraphs of Python's own reference manual, shuffled."""
    draw = random.Random(size)
    paragraphs = "\n\n".join(topics.values()).split("\n\n")
    each = PAGE_CHARACTERS * len(paragraphs) // sum(map(len, paragraphs))
    return pd.DataFrame(
        {
            "url": f"https://example.org/{page}",
            "text": "\n\n".join(draw.choices(paragraphs, k=each)),
            "hash": _hash(page),
        }
        for page in range(size)
    )


def _seconds(work: Callable[[], object]) -> str:
    return shown(seconds(work))


def measure() -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as home:
        web = webmagic.Web(home)
        web.dedupe(search_results(10))  # imports are not what grows
        web.passages(fetched_pages(1), QUESTION)
        return [
            (f"dedupe, {size:,} rows", _seconds(partial(web.dedupe, search_results(size))))
            for size in (10_000, 100_000)
        ] + [
            (
                f"passages, {size:,} pages of {PAGE_CHARACTERS:,} characters",
                _seconds(partial(web.passages, fetched_pages(size), QUESTION)),
            )
            for size in (200, 2_000)
        ]


if __name__ == "__main__":
    for what, result in measure():
        print(f"{what}: {result}")
