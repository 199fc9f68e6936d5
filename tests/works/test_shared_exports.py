"""Real exports, against labels that were made without a parser."""

import json

import pandas as pd

from tests.support import needs


def described(row):
    values = {name: None if pd.isna(row[name]) else row[name] for name in ("title", "year", "doi")}
    return values | {"family": None if pd.isna(row["author"]) else row["author"].split(",")[0]}


def test_each_real_export_gives_its_count_and_its_first_and_last_records(web):
    folder = needs.shared("scholarly", "exports")
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        rows = web.add_records(folder / name).to_dict("records")
        found = len(rows), described(rows[0]), described(rows[-1])
        assert found == (expected["count"], expected["first"], expected["last"]), name


def test_one_search_exported_in_two_formats_gives_the_same_rows(web):
    folder = needs.shared("scholarly", "exports")
    columns = ["title", "url", "year", "venue", "volume", "issue", "pages", "pmid", "abstract"]
    ris, table = (web.add_records(folder / f"scopus.{suffix}") for suffix in ("ris", "csv"))
    assert ris[columns].astype(object).equals(table[columns].astype(object))
