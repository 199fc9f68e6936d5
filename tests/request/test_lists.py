import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import rows, tavily_results
from webmagic.cli import main

PHRASES = ['"heat pump" cost', "grants, loans", '"air source"']


@pytest.fixture
def sent(server, monkeypatch):
    """Return the queries that reached the provider."""
    monkeypatch.setenv("TAVILY_API_KEY", "placeholder-key")
    server.on("/tavily", tavily_results(rows(1)))
    return lambda: sorted(request.json["query"] for request in server.received("/tavily"))


@pytest.mark.parametrize(
    ("pasted", "queries"),
    [
        ("- one\n\n* two\r\n• three\n- [x] four", ["one", "two", "three", "four"]),
        ("```text\r\none\r\ntwo\r\n```", ["one", "two"]),
        ("11. one\n12. two\n14) three", ["one", "two", "three"]),
        ("\ufeffone\u2028two\x0bthree\u00a0", ["one", "two", "three"]),
        (pd.Series(["one", None, float("nan"), " ", pd.NA, "two"]), ["one", "two"]),
        (["1. FC Köln", "-site:x y", "#metoo", "* is the new black"], None),
        (["1. Bundesliga", "2. Bundesliga"], None),
        (["1914. The war", "1939. The next"], None),
        (["[2019] UKSC 41", "[2020] EWCA Civ 214"], None),
    ],
)
def test_queries_as_people_paste_them(web, sent, pasted, queries):
    assert web.search(pasted)["query"].tolist() == (queries or pasted)
    assert sent() == sorted(queries or pasted)


def test_addresses_as_people_paste_them(web, server):
    url = server.on("/a_(b)", page(FILLER))
    forms = [
        *("- {}", "3. {}", "[4] {}", "<{}>", '"{}",', "`{}`", "({})", "Report: {}", "{} (draft)"),
        *("Node.js ({})", "Title (see {}).", "Smith (2020). Title. {}.", 'Title "{}"'),
        *(
            "[Title [2]]({})",
            '* [T](<{}> "tip").',
            "- [T]({}) - remark",
            "{} - remark",
            "[{0}]({0})",
        ),
    ]
    assert web.fetch([form.format(url) for form in forms])["url"].tolist() == [url] * len(forms)
    assert web.fetch(f"{url},\n{url},\n{url}")["url"].tolist() == [url] * 3
    assert web.fetch(rf"[T]({server.url}/a\_\(b\))")["url"].tolist() == [url]
    whole = [f"{url}/Inc.", f"{url}/Report - final.pdf", f"{url}/{url}", f"{url}?u={url},{url}"]
    assert web.fetch(whole)["url"].tolist() == whole


@pytest.mark.parametrize("form", ["{0} {0}", "{0},{0}", "<{0}> <{0}>", "[a]({0}) and [b]({0})"])
def test_two_addresses_on_a_line_are_refused_rather_than_halved(web, server, form):
    with fails("WEB_INVALID_URL"):
        web.fetch(form.format(f"{server.url}/a"))
    assert not server.requests


def test_a_doubled_column_is_not_read_as_its_own_name(web):
    with fails("INVALID_INPUT", "more than one query column"):
        web.search(pd.DataFrame([["a", "b"]], columns=["query", "query"]))


@pytest.fixture(params=["file", "standard input"])
def search_from(request, web, monkeypatch, capsys):
    def search(text, name="list.csv"):
        Path(name).write_bytes(text.encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"))
        status = main(["search", "--from", name if request.param == "file" else "-"])
        return status, capsys.readouterr().err

    return search


@pytest.mark.parametrize(
    "text",
    [
        'query\n"heat pump" cost\ngrants, loans\n"air source"\n',
        '```csv\nsep=,\n# Exported\nquery\n"heat pump" cost\ngrants, loans\n"air source"\n```',
        'Query\r\n"""heat pump"" cost"\r\n"grants, loans"\r\n\r\n"""air source"""\r\n',
        'sep=;\nMy searches;\n;\nid; Query \n1;"""heat pump"" cost"\n2;grants, loans\n3;\n'
        '4;"""air source"""',
    ],
)
def test_the_command_reads_a_column_and_keeps_phrases(search_from, sent, text):
    assert search_from(text)[0] == 0
    assert sent() == sorted(PHRASES)


def test_a_heading_below_a_title_is_never_sent_as_a_query(web, sent):
    for name in ("list.txt", "list.csv"):
        Path(name).write_text("My searches\nquery\ngrants\n", encoding="utf-8")
    assert [main(["search", "--from", name]) for name in ("list.txt", "list.csv")] == [2, 0]
    assert sent() == ["grants"]


def test_the_commands_own_csv_gives_back_the_same_queries(search_from, sent):
    search_from("query,position\n'-site:x y,1\n'-site:x y,2\n- z,1\n")
    assert sent() == ["- z", "-site:x y"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("query,topic\ngrants, loans,money\n", "Line 2 has more cells"),
        ('query,topic\n"heat pump" cost,money\n', "Line 2 has quotation marks"),
        ('query,topic\na,b\n"open,money\nnext,row\n', "Line 3"),
        ("terms\ttopic\ngrants\tmoney\n", "No column is headed query"),
        (json.dumps([{"query": "a"}], indent=2), "JSON"),
    ],
)
def test_an_ambiguous_table_sends_nothing(search_from, sent, text, words):
    status, complaint = search_from(text)
    assert (status, sent()) == (2, [])
    assert words in complaint
