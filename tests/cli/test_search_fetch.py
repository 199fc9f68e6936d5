"""The `webmagic` command's search, fetch, show and usage."""

import csv
import io
import json

from tests.support import replies
from tests.support.checks import PROSE, article


def test_search_prints_a_table_and_its_status_apart(command, server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(3, "热泵")))
    done = command("search", "--limit", 2, "heat", "pump?")
    assert done.returncode == 0
    assert "1. 热泵 2\n   https://example.org/2\n" in done.stdout
    assert done.stderr.startswith("duckduckgo · 2 results · live")
    assert server.requests[0].form["q"] == "heat pump?"


def test_csv_keeps_formulas_as_text_and_json_keeps_values(cli, server):
    titles = ["=1+1", "+x", "-x", "@x", 'a, "b"']
    listed = [{"url": f"https://example.org/{n}", "title": t} for n, t in enumerate(titles)]
    server.on("/duckduckgo", replies.duckduckgo_page(listed))

    table = list(csv.DictReader(io.StringIO(cli("search", "x", "--format", "csv").out)))
    records = json.loads(cli("--format", "json", "search", "x").out)

    assert [row["title"] for row in table] == ["'=1+1", "'+x", "'-x", "'@x", 'a, "b"']
    assert [row["title"] for row in records] == titles
    assert (records[0]["position"], records[0]["published"]) == (1, None)
    assert table[0]["hash"] == records[0]["hash"]


def test_fetch_show_and_usage(command, cli, server):
    url = server.on("/page", article(text=f"{PROSE}</p><p>" * 40 + "The very end of it all."))
    (row,) = json.loads(command("fetch", "--format", "json", stdin=f"{url}\n").stdout)

    shown = cli("show", row["hash"][:19]).out
    assert row["hash"] in shown
    assert shown.endswith(row["text"] + "\n")
    assert cli("show", "--body", row["hash"]).out.startswith("<title>Heat pumps")
    assert cli("usage", "--format", "csv").out.splitlines()[1:] == [
        "direct,0,1,0,0,0,0,1",
        "total,0,1,0,0,0,0,1",
    ]


def test_failures_exit_non_zero_without_a_traceback(command, cli, server):
    bad = command("search", "--limit", "many", "x")
    assert (bad.returncode, bad.stdout, len(bad.stderr.splitlines())) == (2, "", 2)
    assert cli("search", "--provider", "bing", "x").code == 1
    assert cli("fetch", server.on("/page", article()), "not-a-url").code == 1
    assert cli("fetch", f"{server.url}/gone").code == 0  # a 404 is an answer
