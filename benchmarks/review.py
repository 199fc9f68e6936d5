"""How `dedupe`, screening and `passages` grow with the size of a review."""

from __future__ import annotations

import contextlib
import hashlib
import io
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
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


def screening(web: webmagic.Web, folder: Path, size: int = 20_000) -> list[tuple[str, str]]:
    """Two full sheets, with abstracts, recorded in an archive. A tenth of the works are kept."""
    draw = random.Random(size)
    words = " ".join(topics.values()).split()
    records = pd.DataFrame(
        {
            "title": " ".join(draw.choices(words, k=12)),
            "abstract": " ".join(draw.choices(words, k=200)),
            "year": 1990 + work % 35,
            "doi": f"10.5555/journal.{work}",
        }
        for work in range(size)
    )
    records.to_csv(folder / "export.csv", index=False)
    works = web.dedupe(web.add_records(folder / "export.csv", "Database"))
    assert len(works) == size
    sheets = [folder / "one.xlsx", folder / "other.xlsx"]
    writing = _seconds(partial(web.cite, works, sheets[0]))
    votes = [draw.choice(["include", *["exclude"] * 9]) for _ in range(size)]
    filled = pd.read_excel(sheets[0], engine="calamine").assign(screening=votes, eligibility=votes)
    filled.to_excel(sheets[0], index=False)
    sheets[1].write_bytes(sheets[0].read_bytes())
    with web.archive(folder / "evidence"), contextlib.redirect_stdout(io.StringIO()):
        adding = _seconds(partial(web.add_decisions, works, sheets))
        decided = web.add_decisions(works, sheets)
    return [
        (f"cite, a sheet of {size:,} works", writing),
        (f"add_decisions, two sheets of {size:,} works", adding),
        (f"flow, {size:,} works", _seconds(partial(web.flow, decided))),
    ]


def measure() -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as home:
        web = webmagic.Web(home)
        web.dedupe(search_results(10))  # imports are not what grows
        web.passages(fetched_pages(1), QUESTION)
        return (
            screening(web, Path(home))
            + [
                (f"dedupe, {size:,} rows", _seconds(partial(web.dedupe, search_results(size))))
                for size in (10_000, 100_000)
            ]
            + [
                (
                    f"passages, {size:,} pages of {PAGE_CHARACTERS:,} characters",
                    _seconds(partial(web.passages, fetched_pages(size), QUESTION)),
                )
                for size in (200, 2_000)
            ]
        )


if __name__ == "__main__":
    for what, result in measure():
        print(f"{what}: {result}")
