"""How tables display, and that remote text stays text."""

import contextlib
import io
import pickle

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from selectolax.lexbor import LexborHTMLParser

from tests.support import replies
from tests.support.checks import PROSE, article

HOSTILE = '<img src=x onerror=alert(1)> "from $5 to $10" \x1b[2J\x9b31m\u202e \ud83d'


def shown(frame):
    bundle, _ = frame._repr_mimebundle_()
    return LexborHTMLParser(bundle["text/html"]), bundle["text/plain"]


@pytest.fixture
def hits(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(8)))
    return web.search(["one", "two", "three"])


def test_remote_text_is_never_markup_maths_or_a_control_code(new_web, server):
    listed = [
        {"url": 'https://example.org/"onclick="alert(1)', "title": HOSTILE, "snippet": "a"},
        {"url": "javascript:alert(1)", "title": "script"},
    ]
    server.on("/exa", replies.exa_results(listed))
    frame = new_web({"providers.exa.api_key": "key"}).search("<b>q</b>")
    assert len(frame) == 1

    for view in (frame, frame[["title", "url", "query"]], frame.assign(**{"<i>": HOSTILE[:-1]})):
        page, _ = shown(view)
        assert not page.css("img, script, i, [onclick], [onerror]")
        assert {"mathjax_ignore", "tex2jax_ignore"} == set(page.body.child.attrs["class"].split())
    page, plain = shown(frame)
    assert "from $5 to $10" in page.text()
    assert page.css_first("a").attrs["href"] == listed[0]["url"]
    assert not {"\x1b", "\x9b", "\u202e"} & set(plain + page.text() + frame["title"][0])


def test_a_table_folds_after_twenty_rows_and_keeps_every_hash(hits):
    page, _ = shown(hits)
    assert (len(page.css("a")), len(page.css(".folded a"))) == (24, 4)
    assert "24 results, listed by duckduckgo" in page.text()
    assert hits["hash"][0] in page.text()
    assert hits._repr_mimebundle_()[1]["webmagic"]["hashes"] == list(hits["hash"].unique())


def test_a_notice_displays_once(web, server):
    server.on("/bing", replies.bing_page(replies.rows(5)))
    assert shown(web.search("heat pump", limit=3))[0].text().count("Fell back to bing") == 1


def test_what_pandas_makes_of_a_table_still_displays(hits):
    assert "0.25" in shown(hits.assign(score=0.25))[0].text()
    for derived in (
        hits.isna(),
        hits.describe(include="all"),
        hits.set_index("url"),
        hits.groupby("query").count(),
        hits.T,
        pd.concat([hits, hits], axis=1),
    ):
        assert 'class="dataframe"' in derived._repr_html_()
    assert "No results" in shown(hits[hits["position"] > 99])[0].text()


def test_renaming_a_column_in_place_leaves_later_tables_alone(web, hits):
    with contextlib.suppress(ValueError):  # newer versions of pandas refuse
        hits.columns.values[0] = "question"
    assert web.search("one").columns[0] == "query"


def test_other_frames_look_as_they_did(shell):
    other = pd.DataFrame({"url": ["https://example.org"]})
    formats, _ = shell.ipython.display_formatter.format(other)
    assert formats == {"text/plain": repr(other), "text/html": other._repr_html_()}


def test_a_table_is_saved_with_whole_hashes(hits):
    assert pd.read_csv(io.StringIO(hits.to_csv()))["hash"].tolist() == hits["hash"].tolist()
    assert_frame_equal(pickle.loads(pickle.dumps(hits)), hits)
    assert pd.read_parquet(io.BytesIO(hits.to_parquet()))["retrieved_at"].equals(
        hits["retrieved_at"]
    )


def test_a_page_displays_as_an_excerpt_that_loads_nothing(web, server):
    text = f'{PROSE} <img src="/pixel.png" alt="x"> See <a href="/more">the <b>rest</b></a>. '
    frame = web.fetch(
        server.on("/page", article(text=text + "".join(f"</p><p>{n}: {PROSE}" for n in range(99))))
    )

    page, plain = shown(frame)

    assert not page.css("img, iframe, link, script, style")
    assert [link.attrs["href"] for link in page.css("a")] == [frame["url"][0]]
    for wanted in (PROSE, "See the rest.", frame["hash"][0], "UTC"):
        assert wanted in page.text()
    assert len(plain) < 2000 < len(frame["text"][0])


def test_a_table_in_an_excerpt_is_a_table_whose_cells_stay_text(web, server):
    table = (
        "<table><tr><th>Home<th>Price<th>Note<tr><td>a | b<td><td>&lt;img src=x&gt;"
        "<tr><td><a href=/flat>Flat</a><td>8,300<br>9,100<td>- 5"
        "<tr><td># 1<td>&gt; 100<td>+ 2</table>"
    )
    page, plain = shown(
        web.fetch(server.on("/page", article(text=f"{PROSE}</p>{table}<p>{PROSE}")))
    )

    assert [[cell.text() for cell in row.css("td")] for row in page.css("tr")] == [
        ["Home", "Price", "Note"],
        ["a | b", "", "<img src=x>"],
        ["Flat", "8,300; 9,100", "- 5"],
        ["# 1", "> 100", "+ 2"],
    ]
    assert "Home │ Price │ Note" in plain


def test_an_opening_keeps_headings_apart_and_cuts_no_number(web, server):
    text = f"{PROSE[:90]}</p><h2>Prices</h2><p>Each cost {'$11,400 ' * 60}in all."
    url = server.on("/page", article(text=text))

    page, plain = shown(web.fetch([url, url + "/again"]))

    assert " · Prices · Each cost $11,400" in page.text()
    assert "$11,400…" in page.text()
    assert "$11,400…" in plain
