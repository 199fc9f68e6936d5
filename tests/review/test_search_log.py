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


def test_screening_ends_the_log_at_what_was_kept(web, hits, saved):
    merged = web.dedupe(hits)
    included = merged[merged["provider"] == "crossref"].head(3)

    log = web.search_log(saved(hits), kept=saved(included))

    assert log[FLOW].values.tolist() == [[5, 0, 2, 3], [5, 2, 3, 0], [2, 2, 0, 0]]
    assert "12 retrieved, 4 duplicates, 5 dropped, 3 kept" in log._repr_html_()
    assert_frame_equal(web.search_log(merged, kept=included[["title", "doi"]]), log)
    assert web.search_log(hits, kept=included.head(0))["dropped"].sum() == 8


def test_a_kept_work_must_come_from_the_hits(web, hits, listed):
    with fails("INVALID_INPUT", "1 work that the hits lack", "kelp 1"):
        web.search_log(hits, kept=listed(works(1, "kelp", "10.5555/kelp"), query="kelp"))
    with fails("INVALID_INPUT", "kept takes a table"):
        web.search_log(hits, kept=hits["year"] > 2003)
    with fails("INVALID_INPUT", "search_log(hits, kept="):
        web.search_log(kept=hits)


def test_an_abandoned_search_takes_no_credit(web, listed):
    web.archive("evidence")
    listed(works(9), query="a first try")
    listed(works(9), query="coral", limit=3)
    hits = pd.concat([listed(works(7), query="coral"), listed(works(11)[5:], query="reef")])
    assert web.search_log(hits)[FLOW].sum().tolist() == [13, 2, 0, 11]


def test_both_runs_of_a_refreshed_search_are_logged(web, listed):
    web.archive("evidence")
    runs = [listed(works(3)), listed(works(9), refresh=True)]

    log = web.search_log()

    assert log["hash"].tolist() == [run["hash"][0] for run in runs]
    assert log[FLOW].values.tolist() == [[3, 0, 0, 3], [9, 3, 0, 6]]
    assert log["notice"].str.contains("and replays this one").tolist() == [True, False]


def test_searches_that_found_nothing_stay_in_the_log(web, hits, listed, server):
    listed([], query="abandoned")
    nothing = listed([], query="nothing")
    server.on("/arxiv", Answer("down", 500))
    with pytest.warns(UserWarning, match="failed"):
        partly = web.search("kelp", provider="arxiv,crossref", keep_going=True)
    stacked = pd.concat([hits, nothing, pd.DataFrame(hits.head(0)), partly, nothing])

    log = web.search_log(stacked, kept=hits.head(2))

    assert log["query"].tolist()[3:] == ["nothing", "kelp", "kelp"]
    assert log["outcome"].tolist()[3:] == ["empty", "failed", "empty"]
    assert log[FLOW].sum().tolist() == [12, 4, 6, 2]
    assert_frame_equal(web.search_log(web.dedupe(stacked), kept=hits.head(2)), log)
    assert web.search_log(nothing)[FLOW].values.tolist() == [[0, 0, 0, 0]]


def test_an_archive_counts_its_exports(web, tmp_path):
    (tmp_path / "one.ris").write_text("TY  - JOUR\nTI  - Coral\nER  - \n")
    archive = web.archive("evidence")
    web.add_records("one.ris")
    assert "1 export, recorded" in repr(archive)
