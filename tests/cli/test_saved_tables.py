"""--from and cite read the same tables, however they were saved."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from tests.support import replies

QUERIES = ["heat pump", 'the "big freeze", 1963', "0"]


@pytest.fixture
def sent(server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(3)))
    return lambda: sorted(request.form["q"] for request in server.requests)


@pytest.mark.parametrize(
    ("name", "how"),
    [(None, {}), (None, {"index": False}), (None, {"sep": ";"}), ("topic", {}), ("query", {})],
)
def test_a_saved_series_sends_its_values_alone(cli, sent, name, how):
    pd.Series(QUERIES[:2], name=name).to_csv("queries.csv", **how)
    assert cli("search", "--from", "queries.csv").code == 0
    assert sent() == sorted(QUERIES[:2])


@pytest.mark.parametrize("saved", ["cold;;\nheat;;\n", ",0,\n0,cold,\n1,heat,\n"])
def test_empty_columns_are_not_part_of_a_query(cli, sent, saved):
    Path("queries.csv").write_text(saved, encoding="utf-8")
    cli("search", "--from", "queries.csv")
    assert sent() == ["cold", "heat"]


def test_a_list_may_hold_a_nought(cli, sent):
    Path("queries.txt").write_text("\n".join(QUERIES), encoding="utf-8")
    cli("search", "--from", "queries.txt")
    assert sent() == sorted(QUERIES)


def test_a_table_with_gaps_and_no_query_column_is_not_sent(cli, sent):
    Path("topics.csv").write_text("topic,note\nheat,\ncold,later\n", encoding="utf-8")
    assert "No column is headed query" in cli("search", "--from", "topics.csv").err
    assert not sent()


@pytest.mark.parametrize("words", [("search", "--from", "a.xlsx"), ("cite", "a.xlsx", "a.bib")])
def test_a_workbook_is_named_as_one(cli, words):
    with zipfile.ZipFile("a.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    assert "Save the sheet as CSV" in cli(*words).err


@pytest.mark.parametrize(
    ("name", "separator", "above"),
    [
        ("a.csv", ";", ""),
        ("a.tsv", "\t", ""),
        ("a.txt", "\t", ""),
        ("a.csv", ";", "sep=;\nHits\n\n"),
    ],
)
def test_cite_takes_the_tables_that_from_takes(cli, web, sent, name, separator, above):
    hits = web.search(QUERIES[:2])
    web.cite(hits, "expected.bib")
    saved = hits.rename(columns={"url": "URL"}).to_csv(sep=separator)
    Path(name).write_text(above + saved, encoding="utf-8-sig")

    assert cli("cite", name, "got.bib").code == 0
    assert Path("got.bib").read_bytes() == Path("expected.bib").read_bytes()
    assert "6 results" in cli("search", "--from", name).err


@pytest.mark.parametrize("cell", ["1,400", "n/a"])
def test_a_column_that_no_entry_uses_may_hold_anything(cell, listed, cli, tmp_path):
    unused = dict.fromkeys(("position", "cited_by", "truncated", "http_status"), cell)
    listed(replies.works(2)).assign(**unused).to_csv(tmp_path / "sheet.csv", index=False)

    done = cli("cite", tmp_path / "sheet.csv", tmp_path / "a.ris", "--notes", "cited_by")

    assert done.code == 0, done.err
    assert (tmp_path / "a.ris").read_text(encoding="utf-8").count(f"cited_by: {cell}") == 2
