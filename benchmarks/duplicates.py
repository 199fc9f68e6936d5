"""`dedupe` on records with no identifier: labelled searches beside bib-dedupe, and growth."""

import contextlib
import io
import random
import re
import time
from importlib.util import find_spec
from pydoc_data.topics import topics

import pandas as pd

import webmagic
from benchmarks.timing import in_new_process, memory_mb, new_folder, seconds, shown
from tests.support.needs import SHARED_DATA

LABELLED = SHARED_DATA / "duplicates"
SETS = ("cytology_screening", "haematology", "digital_work")


def labelled(folder):
    """Return a search's records under our column names, and its true groups of IDs."""
    records = pd.read_csv(folder / "records.csv", dtype=str)
    venue = records["journal"].fillna(records.get("booktitle", ""))
    groups = pd.read_csv(folder / "duplicates.csv")["merged_ids"].str.split(";").tolist()
    return records.assign(venue=venue, issue=records["number"]), groups


def groups_in(works, records):
    ids = records["ID"].tolist()
    return [[ids[int(row)] for row in rows.split()] for rows in works["merged_rows"]]


def score(groups, true_groups):
    """Return how many duplicates were found, how many exist, and how many works were lost."""
    work_of = {record: group[0] for group in true_groups for record in group}
    distinct = [len({work_of.get(record, record) for record in group}) for group in groups]
    found = sum(map(len, groups)) - sum(distinct)
    return found, len(work_of) - len(set(work_of.values())), sum(distinct) - len(groups)


def bib_dedupe_groups(records):
    from bib_dedupe.bib_dedupe import block, cluster, match, prep

    with contextlib.redirect_stdout(io.StringIO()):
        return cluster(match(block(prep(records.drop(columns=["venue", "issue"])))))


def invented_records(size):
    """Records of 0.7 works each, respelled. Names, journals and openings recur, as real ones do."""
    words = sorted(set(re.findall("[a-z]{4,}", " ".join(topics.values()))))
    rows = []
    for row in range(size):
        copy = random.Random(f"row {row}")
        work = random.Random(copy.randrange(size * 7 // 10))
        opening = work.choice(["", "", "A randomised controlled trial of ", "Effects of "])
        title = opening + " ".join(work.choices(words, k=work.randint(5, 14)))
        names = [words[int(work.paretovariate(0.4)) % len(words)].title() for _ in range(5)]
        year, first = work.randint(1995, 2025), work.randint(1, 1500)
        rows.append(
            {
                "title": copy.choice([title, title.title(), f"{title}. [Review]", title[:-1]]),
                "author": "; ".join(name + copy.choice([", A.", ", Ada"]) for name in names),
                "year": year,
                "venue": f"{copy.choice(['Journal of', 'J'])} {work.choice(words[:300])}",
                "volume": str(year - 1990),
                "pages": copy.choice([f"{first}-{first + 9}", str(first), None]),
            }
        )
    return pd.DataFrame(rows)


def growth(size):
    records, web = invented_records(size), webmagic.Web(new_folder())
    web.dedupe(records.head())
    return f"{shown(seconds(lambda: web.dedupe(records)))}, {memory_mb('VmHWM'):,.0f} MB at most"


def measure():
    if LABELLED.is_dir():
        web = webmagic.Web(new_folder())
        contenders = {"webmagic": lambda records: groups_in(web.dedupe(records), records)}
        if find_spec("bib_dedupe"):
            contenders["bib-dedupe"] = bib_dedupe_groups
        searches = [labelled(LABELLED / name) for name in SETS]
        for name, dedupe in contenders.items():
            started = time.perf_counter()
            scores = [score(dedupe(records), truth) for records, truth in searches]
            taken = time.perf_counter() - started
            found, total, lost = map(sum, zip(*scores, strict=True))
            result = f"{found / total:.3f} of {total:,} found, {lost} lost, {shown(taken)}"
            yield f"Duplicates in three labelled searches, {name}", result
    for size in (10_000, 100_000):
        yield f"dedupe, {size:,} records with no identifier", in_new_process(growth, size)
