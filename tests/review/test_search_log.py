from datetime import date, timedelta

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import works
from tests.support.standin import Answer

FLOW = ["retrieved", "duplicates", "dropped", "kept"]


@pytest.fixture
def hits(listed):
    first = listed(works(50), "crossref", "coral", limit=5)
    return pd.concat(
        [first, listed(works(8)[3:], "arxiv", "coral reef"), listed(works(2), "openalex")]
    )


def test_the_log_has_what_a_methods_section_needs(web, hits, saved):
    log = web.search_log(saved(hits))

    assert log["provider"].tolist() == ["crossref", "arxiv", "openalex"]
    assert (log["query"][1], log["sent"][1]) == ("coral reef", "all:coral AND all:reef")
    assert (log["limit"][0], log["total"][0]) == (5, 50)
    assert log["date"][0] == str(hits["retrieved_at"].iloc[0].date())
    assert log[FLOW].values.tolist() == [[5, 0, 0, 5], [5, 2, 0, 3], [2, 2, 0, 0]]
    assert log["kept"].sum() == len(web.dedupe(hits))
    assert "12 retrieved, 4 duplicates, 8 kept" in log._repr_html_()
    assert_frame_equal(web.search_log(saved(web.dedupe(hits))), log)


def test_pages_and_repeats_of_a_table_are_not_more_searches(web, hits, read):
    stacked = pd.concat([hits, hits, read(page(FILLER))])
    assert_frame_equal(web.search_log(stacked), web.search_log(hits))


def test_rows_filtered_out_are_not_called_duplicates(web, hits):
    assert web.search_log(hits.head(2))[FLOW].values.tolist() == [[5, 0, 3, 2]]


def test_a_period_is_logged_as_a_date(web, listed):
    undated = [{"url": "https://example.org/1", "title": "coral"}]
    (entry,) = web.search_log(listed(undated, "openalex", since="week")).itertuples()
    assert date.fromisoformat(entry.date) - date.fromisoformat(entry.since) == timedelta(days=7)


def test_what_a_table_cannot_tell_is_left_blank(web, new_web, hits, saved):
    with pytest.warns(UserWarning, match="3 searches not stored"):
        log = new_web(home="colleague").search_log(saved(web.dedupe(hits)))
    assert log[["limit", "total", "retrieved"]].isna().all(axis=None)
    known = ["provider", "query", "duplicates", "kept", "hash"]
    assert_frame_equal(log[known], web.search_log(hits)[known])
    assert "8 kept" in log._repr_html_()


def test_the_archives_log_includes_empty_and_failed_searches(web, listed, server):
    with fails("INVALID_INPUT", "No archive"):
        web.search_log()
    web.archive("evidence")
    assert web.search_log().empty
    pinned = listed(works(3), query="coral")
    listed([], query="nothing")
    server.on("/openalex", Answer("down", 500))
    with fails("WEB_PROVIDER_UPSTREAM"):
        web.search("broken <b>", provider="openalex")

    log = web.search_log().set_index("query")

    assert log["outcome"].to_dict() == {"coral": "ok", "nothing": "empty", "broken <b>": "failed"}
    assert log["retrieved"].fillna(-1).tolist() == [3, 0, -1]
    assert log["hash"]["coral"] == pinned["hash"][0]
    assert "WEB_PROVIDER_UPSTREAM" in log["notice"]["broken <b>"]
    assert "broken &lt;b&gt;" in web.search_log()._repr_html_()
