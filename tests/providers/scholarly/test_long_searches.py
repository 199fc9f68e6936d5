"""`until`, bare years, and searches that page to the end."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from pandas.testing import assert_frame_equal

from tests.providers.helpers import KEY, fails, notice, pages_of, with_defaults
from tests.providers.test_every_search_provider import sent
from tests.support.replies import SEARCH_REPLIES, catalogue, wayback_capture, window, works
from tests.support.standin import Answer
from webmagic.providers import built_in


@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        ("openalex", "filter", "from_publication_date:2001-01-01,to_publication_date:2002-12-31"),
        ("crossref", "filter", "from-pub-date:2001-01-01,until-pub-date:2002-12-31"),
        ("semanticscholar", "publicationDateOrYear", "2001-01-01:2002-12-31"),
        ("europepmc", "query", "(coral) AND FIRST_PDATE:[2001-01-01 TO 2002-12-31]"),
        ("arxiv", "search_query", "(all:coral) AND submittedDate:[200101010000 TO 200212312359]"),
        ("tavily", "end_date", "2002-12-31"),
        ("exa", "endPublishedDate", "2002-12-31T23:59:59.999Z"),
        ("brave", "freshness", "2001-01-01to2002-12-31"),
    ],
)
def test_bare_years_are_whole_and_leaks_are_dropped(search, server, provider, field, value):
    found = search(provider, SEARCH_REPLIES[provider](works(3)), "coral", since=2001, until="2002")
    assert sent(server.requests[0])[field] == value
    assert list(found.published) == ["2001-03-15", "2002-03-15"]
    assert "Dropped 1 row newer than 2002-12-31" in notice(found)


@pytest.mark.parametrize(
    ("provider", "field", "value"),
    [
        ("openalex", "filter", "to_publication_date:2020-06-30"),
        ("semanticscholar", "publicationDateOrYear", ":2020-06-30"),
        ("europepmc", "query", "(coral) AND FIRST_PDATE:[1000-01-01 TO 2020-06-30]"),
        ("pubmed", "mindate", "1000/01/01"),
        ("firecrawl", "tbs", "cdr:1,cd_max:06/30/2020"),
    ],
)
def test_until_alone(search, server, provider, field, value):
    search(provider, SEARCH_REPLIES[provider](works(3)), "coral", until="2020-06-30")
    assert sent(server.requests[0])[field] == value


@pytest.mark.parametrize(
    ("provider", "options", "reason"),
    [
        ("openalex", {"since": 2020, "until": 2019}, "is before"),
        ("openalex", {"until": "week"}, "until cannot be"),
        ("openalex", {"until": 20}, "until cannot be"),
        ("searxng", {"until": 2020}, "has no until"),
        ("duckduckgo", {"until": 2020}, "has no until"),
    ],
)
def test_an_until_that_cannot_work_is_refused(search, server, provider, options, reason):
    with fails("INVALID_INPUT", reason):
        search(provider, {}, **options)
    assert not server.requests


def test_at_a_bare_year_aims_at_its_middle(read, server):
    read("wayback", wayback_capture("<p>Then.</p>"), at=2012)
    assert "/20120702" in server.requests[0].target


@pytest.mark.parametrize("provider", ["openalex", "crossref", "arxiv", "europepmc", "pubmed"])
def test_all_pages_to_the_end(search, provider):
    listed = works(pages_of(provider, 2.3))
    found = search(provider, catalogue(provider, listed), "coral", limit="all")
    assert list(found.title) == [row["title"] for row in listed]
    assert not found.truncated.any()
    assert not notice(found)


@pytest.mark.parametrize(
    ("provider", "ceiling"), [("openalex", 10_000), ("pubmed", 9999), ("semanticscholar", 999)]
)
def test_all_says_where_a_ceiling_stopped_it(search, monkeypatch, provider, ceiling):
    assert with_defaults(provider).ceiling() == ceiling
    lower = ceiling % 100 + 200  # as far from a page's end, and sooner reached
    monkeypatch.setattr(built_in()[provider], "max_limit", lower)
    found = search(provider, catalogue(provider, works(1050)), "coral", limit="all")
    assert len(found) == lower
    assert found.truncated.all()
    assert f"at most {lower} results for a query, and this one has 1,050" in notice(found)


def test_with_a_key_openalex_goes_past_its_ceiling_by_cursor(search, server, monkeypatch):
    monkeypatch.setattr(built_in()["openalex"], "max_limit", 200)
    keyed = {"providers.openalex.api_key": KEY}
    found = search("openalex", catalogue("openalex", works(350)), "x", keyed, limit="all")
    assert found.doi.nunique() == 350
    assert not notice(found)
    assert not any("page" in request.params for request in server.requests)


@pytest.mark.parametrize(
    ("options", "number"),
    [({"limit": 1000, "since": 2001}, 1), ({"limit": "all"}, 2), ({"until": 2020}, 2)],
)
def test_only_what_0_3_0_would_misread_has_a_newer_format(web, server, tmp_path, options, number):
    server.on("/openalex/", catalogue("openalex", works(3)))
    web.archive("evidence")
    found = web.search("coral", provider="openalex", **options)
    assert web.session.snapshot(found["hash"][0]).format == number
    recordings = [json.loads(path.read_text()) for path in tmp_path.glob("evidence/*/**/*.json")]
    assert [one["format"] for one in recordings if "request" in one] == [number]


def test_a_kernel_shows_how_far_it_has_got(kernel, server):
    whole, shown = catalogue("openalex", works(300)), threading.Event()
    server.on("/openalex/", whole, whole, lambda request: shown.wait(30) and whole(request))
    running = kernel.start("%web_search --provider openalex --limit all coral")
    while "200 results so far" not in str(kernel.client.get_iopub_msg(timeout=30)["content"]):
        pass
    shown.set()
    assert not kernel.finish(running, timeout=30).error


def test_openalexs_scope_is_refused_where_it_would_be_a_word(search):
    with fails("INVALID_INPUT", "only openalex"):
        search("europepmc", {}, "title_and_abstract:coral")


def test_a_saved_page_that_was_cleared_away_is_asked_for_again(web, server):
    whole = catalogue("openalex", works(300))
    server.on("/openalex/", whole, whole, Answer("Down", 500), whole)
    with fails("UPSTREAM", "page 3 failed"):
        web.search("coral", provider="openalex", limit="all")
    web.gc(older_than="0h", yes=True)

    found = web.search("coral", provider="openalex", limit="all")

    assert found.doi.nunique() == 300
    assert not notice(found)


def test_ten_thousand_records_survive_shed_load_and_an_interrupt(new_web, server, tmp_path):
    web = new_web({"providers.openalex.min_interval_seconds": 0.02})
    whole, served, shed = catalogue("openalex", listed := works(10_000)), [], set()
    halfway, interrupted = threading.Event(), threading.Event()

    def answer(request):
        start, size = window("openalex", request)
        assert size <= 100
        assert start + size <= 10_000
        assert "cursor" not in request.params  # which would need a key
        if len(server.requests) > 10 and request.at - server.requests[-11].at < 0.1:
            return Answer({"error": "Too many requests"}, 403)  # twice the pace that it allows
        if start % 1700 == 800 and start not in shed:
            shed.add(start)
            return Answer({"retryAfter": 0}, 503 if start % 200 else 429, {"Retry-After": "0"})
        if start == 4000 and not halfway.is_set():
            halfway.set()
            interrupted.wait(60)
            return Answer("Too late", 500)
        served.append(start)
        return whole(request)

    server.on("/openalex/", answer)
    arguments = ["search", "--provider", "openalex", "--limit", "all", "coral"]
    with subprocess.Popen([sys.executable, "-m", "webmagic", *arguments]) as first_run:
        assert halfway.wait(60)
        first_run.send_signal(signal.SIGINT)
        assert first_run.wait(60) == 130
    interrupted.set()

    web.archive("evidence")
    found = web.search("coral", provider="openalex", limit="all")

    assert list(found.doi) == [row["doi"] for row in listed]
    assert served == list(range(0, 10_000, 100))
    assert len(shed) == 6
    assert "Resumed at page 41" in notice(found)
    assert not found.truncated.any()
    assert not list((tmp_path / "home" / "store" / "unfinished").iterdir())

    asked, elsewhere = len(server.requests), new_web(home="elsewhere")
    elsewhere.archive("evidence", offline=True)
    assert_frame_equal(elsewhere.search("coral", provider="openalex", limit="all"), found)
    assert len(server.requests) == asked


@pytest.mark.parametrize("status", [500, 400])
def test_forget_takes_the_pages_of_a_search_that_never_ended(web, server, tmp_path, status):
    whole = catalogue("openalex", listed := works(300))
    server.on("/openalex/", whole, whole, Answer("No", status))
    with fails("UPSTREAM" if status == 500 else "BAD_REQUEST", "page 3 failed"):
        web.search("coral", provider="openalex", limit="all")

    def holders():
        files = (one for one in (tmp_path / "home" / "store").rglob("*") if one.is_file())
        return [one for one in files if listed[0]["title"].encode() in one.read_bytes()]

    assert holders()
    web.forget("coral", yes=True)
    assert not holders()
    assert not list((tmp_path / "home" / "store" / "unfinished").iterdir())
