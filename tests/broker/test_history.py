"""`history`, against a stand-in for the Wayback Machine's CDX server."""

from pandas.testing import assert_frame_equal

from tests.providers.helpers import with_defaults
from tests.support.checks import article, fails
from tests.support.standin import Answer
from webmagic.providers import Query
from webmagic.providers.fetchers.wayback import WaybackIndex

URL = "https://example.org/prices?a=1&b=2"
FIELDS = ["timestamp", "original", "statuscode", "mimetype"]
CDX = "/wayback/cdx/search/cdx"


def capture(stamp, status="200"):
    return [stamp, URL, status, "text/html" if status != "-" else "warc/revisit"]


def test_it_pages_to_the_end_and_each_row_fetches_that_very_capture(web, server, new_web):
    first = [FIELDS, capture("20120304050607"), capture("20120304050607"), [], ["k+/=="]]
    server.on(CDX, first, [FIELDS, capture("20120304180000", "-"), capture("20190000000000")])
    for stamp, hour in (("20120304050607", "05:06:07"), ("20120304180000", "18:00:00")):
        headers = {"Memento-Datetime": f"Sun, 04 Mar 2012 {hour} GMT"}
        server.on(f"/wayback/web/{stamp}id_/", Answer(article(f"At {hour}"), headers=headers))
    web.archive("evidence")

    captures = web.history(URL, since=2012, until="2019")
    pages = web.fetch(captures.head(2))

    asked, resumed = (request.params for request in server.received(CDX))
    assert (asked["url"], asked["from"], asked["to"]) == (URL, "20120101000000", "20191231235959")
    assert resumed == asked | {"resumeKey": "k+/=="}
    times = ["2012-03-04T05:06:07+00:00", "2012-03-04T18:00:00+00:00"]
    assert captures["captured_at"].fillna("").tolist() == [*times, ""]
    assert not captures["truncated"].any()
    assert captures["notice"].isna().all()
    assert pages["captured_at"].tolist() == times
    assert pages["title"].tolist() == ["At 05:06:07", "At 18:00:00"]
    assert set(zip(pages["provider"], pages["final_url"], strict=True)) == {("wayback", URL)}
    assert len(web.dedupe(captures)) == 3

    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert_frame_equal(reader.history(URL, since=2012, until=2019), captures)
    assert_frame_equal(reader.fetch(captures.head(2)), pages)


def test_the_index_is_not_asked_again_after_a_429(web, server):
    server.on(CDX, Answer("", 429), Answer([]))
    for said in ("HTTP 429", "cooling down"):
        with fails("WEB_PROVIDER_RATE_LIMITED", said):
            web.history(URL)
    assert len(server.requests) == 1


def test_the_index_is_asked_24_times_a_minute():
    index = WaybackIndex(with_defaults("wayback").settings)
    assert index.pace_for(index.request(Query(URL))) == 60 / 24


def test_no_capture_is_an_empty_table_and_a_failure_is_not(web, server):
    server.on(CDX, Answer([]), Answer("", 403), Answer("<h1>Temporarily offline</h1>"))
    none = web.history("example.org/never")
    assert none.empty
    assert none.columns[-1] == "captured_at"
    with fails("WEB_PROVIDER_BAD_REQUEST", "does not give out"):
        web.history("example.org/excluded")
    with fails("WEB_PROVIDER_UPSTREAM"):
        web.history("example.org/down")
    with fails("INVALID_INPUT", "not words"):
        web.history("heat pump costs")
    assert len(server.requests) == 3
