"""Every row is reachable, and no failure is hidden."""

import json

import pandas as pd
import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support import replies
from tests.support.checks import PROSE, article
from tests.support.standin import Answer
from webmagic import WebWarning


def shown(frame):
    bundle, _ = frame._repr_mimebundle_()
    return LexborHTMLParser(bundle["text/html"]), bundle["text/plain"]


def unfolded(frame):
    page, _ = shown(frame)
    for box in page.css(".folded"):
        box.decompose()
    return page


def labels(page):
    return [cell.text() for cell in page.css("tr:not([class]) td:first-child")]


@pytest.fixture
def hits(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(10)))
    return web.search(["one", "two", "three"])


@pytest.fixture
def many_pages(web, server):
    page = web.fetch(server.on("/page", article(text=PROSE * 9)))
    hashes = [f"sha256:{number:064x}" for number in range(5000)]
    return page.loc[[0] * 5000].reset_index(drop=True).assign(hash=hashes)


def test_the_third_query_is_in_the_folded_rows(hits):
    page, plain = shown(hits)
    assert page.css_first(".folded").prev.text() == "10 more rows:"
    assert page.css_first(".folded .group").text() == "three"
    assert labels(page) == [str(number) for number in range(30)]
    assert "\n29. " in plain
    assert shown(hits.iloc[5:])[0].css_first(".folded .group").text() == "three"


def test_max_rows_unfolds_and_draws_that_many(hits, many_pages):
    with pd.option_context("display.max_rows", None):
        assert len(labels(unfolded(hits))) == 30
    with pd.option_context("display.max_rows", 400):
        assert len(labels(unfolded(many_pages))) == 400


def test_the_number_shown_selects_the_row(hits):
    page, _ = shown(hits.sort_values("position", ascending=False).head(12))
    titles = [link.text() for link in page.css("a")]
    assert titles == hits.loc[list(map(int, labels(page))), "title"].tolist()


def test_failures_past_the_fold_are_listed(web, server):
    good = server.on("/page", article())
    bad = [server.on("/gone", Answer("", 404)), "not an address"]
    pages = web.fetch([f"{good}?{number}" for number in range(24)] + bad)

    visible = unfolded(pages).text()

    assert f"Row 24 was not read: {bad[0]} · HTTP 404" in visible
    assert "Row 25 was not read: not an address · " in visible
    assert "it is not an http(s) address" in visible
    with pd.option_context("display.max_rows", 5):
        assert "Row 24 was not read" in shown(pages)[1]


def test_empty_and_failed_queries_are_listed(new_web, server):
    answers = {"some": replies.exa_results(replies.rows(2)), "none": replies.exa_results([])}
    server.on("/exa", lambda request: answers.get(request.json["query"], Answer({}, 400)))
    web = new_web({"providers.exa.api_key": "key"})
    with pytest.warns(WebWarning):
        hits = web.search(["some", "none", "bad"], provider="exa", keep_going=True)

    for text in (unfolded(hits.head(1)).text(), shown(hits)[1]):
        assert "No results for “none” from exa." in text
        assert "The search for “bad” failed: exa:" in text


@pytest.mark.parametrize("which", [0, 1], ids=["read", "failed"])
def test_five_thousand_rows_add_under_a_megabyte(web, many_pages, which):
    pages = web.fetch([many_pages["url"][0], "not an address"]).loc[[which] * 5000]
    output = pages.reset_index(drop=True).assign(hash=many_pages["hash"])._repr_mimebundle_()
    assert len(json.dumps(output, indent=1, ensure_ascii=False).encode()) < 1_000_000
    assert len(output[1]["webmagic"]["hashes"]) == 5000
    assert ".iloc[300:]" in output[0]["text/html"]
    assert ".iloc[60:]" in output[0]["text/plain"]
