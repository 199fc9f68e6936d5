"""Only a real answer is pinned, and one request replays however it is spelt."""

import pytest

from tests.support.archives import CSV, hash_of, serve_search
from tests.support.checks import article, fails, files_in
from tests.support.standin import Answer
from webmagic import WebError

LOGIN = """<title>Sign in</title><form method=post><input name=user><input type=password name=pw>
<button>Sign in</button></form>"""
PLACEHOLDERS = {
    "202": Answer({"status": "pending"}, 202),
    "empty": Answer(b"", headers={"Content-Type": "text/csv"}),
    "login form": Answer(LOGIN),
    "web page": Answer(article("Our data portal")),
}


def recordings(tmp_path):
    return files_in(tmp_path / "evidence" / "requests")


@pytest.mark.parametrize("placeholder", PLACEHOLDERS.values(), ids=PLACEHOLDERS)
@pytest.mark.parametrize("fetch_first", [False, True], ids=["open", "fetch then open"])
def test_the_file_replaces_a_placeholder(web, server, placeholder, fetch_first):
    url = server.on("/data.csv", placeholder)
    web.archive("evidence")
    if fetch_first:
        web.fetch(url)
    for offline in (False, True):
        web.archive("evidence", offline=offline)
        with pytest.raises(WebError):
            web.open(url)

    server.on("/data.csv", CSV, b"later")
    for offline in (False, False, True):
        web.archive("evidence", offline=offline)
        assert web.open(url).read() == CSV


@pytest.mark.parametrize("name", ["202", "empty"])
def test_a_placeholder_is_neither_ok_nor_cached(web, server, name):
    url = server.on("/export", PLACEHOLDERS[name], CSV)
    row = web.fetch(url).iloc[0]
    assert row["status"] == "empty"
    assert "asked for again" in row["notice"]
    assert web.fetch(url)["status"][0] == "ok"


def test_a_page_about_a_file_is_still_a_page(web, server):
    url = server.on("/blob/main/costs.csv", article())
    web.archive("evidence")
    page = web.fetch(url)
    with fails("WEB_PROVIDER_UPSTREAM", "web page", "Heat pumps"):
        web.open(url)
    assert hash_of(web.fetch(url)) == hash_of(page)
    assert b"Heat pumps" in web.open(hash_of(page)).read()


def test_the_same_failure_is_recorded_once(web, server, tmp_path):
    url = server.on("/page", lambda request: Answer(f"<p>No entry. Ray {request.at}", 403))
    web.archive("evidence")
    hashes = {hash_of(web.fetch(url)) for _ in range(4)}
    assert (len(server.requests), len(recordings(tmp_path)), len(hashes)) == (4, 1, 1)

    server.on("/page", Answer("<p>Your quota is used up.", 403), article())
    assert "quota" in web.fetch(url)["notice"][0]
    assert web.fetch(url)["status"][0] == "ok"
    assert len(recordings(tmp_path)) == 3


def test_an_offline_refresh_gives_the_latest_good_version(web, server):
    busy = Answer(b"", 503, {"Retry-After": 0})
    url = server.on("/page", article("One"), article("Two"), busy)
    web.archive("evidence")
    assert [web.fetch(url, refresh=True)["http_status"][0] for _ in range(3)] == [200, 200, 503]
    web.archive("evidence", offline=True)
    assert web.fetch(url, refresh=True)["title"][0] == "Two"
    assert web.fetch(url)["title"][0] == "One"


@pytest.mark.parametrize("offline", [True, False])
def test_fetch_replays_what_open_recorded(web, new_web, server, offline):
    url = server.on("/costs.csv", CSV)
    web.archive("evidence")
    recorded = web.open(url).hash
    reader = new_web(home="reader")
    reader.archive("evidence", offline=offline)
    assert hash_of(reader.fetch(url)) == recorded
    assert len(server.requests) == 1


def test_online_a_chosen_reader_is_not_answered_by_open(new_web, server):
    web = new_web({"fetch.provider": "jina"})
    web.archive("evidence")
    web.open(url := server.on("/page", article()))
    assert hash_of(web.fetch(url)) != web.open(url).hash


@pytest.mark.parametrize(("recorded", "asked"), [({}, {"limit": 10}), ({"limit": 10}, {})])
def test_spelling_out_the_default_limit_changes_nothing(web, server, recorded, asked):
    serve_search(server)
    web.archive("evidence")
    first = hash_of(web.search("heat pump", **recorded))
    web.search("heat pump", refresh=True, **asked)
    web.archive("evidence", offline=True)
    assert hash_of(web.search("heat pump", **asked)) == first
    with fails("WEB_NOT_RECORDED"):
        web.search("heat pump", limit=9)


def test_a_limit_from_the_authors_settings_is_not_taken_for_the_default(new_web, server):
    serve_search(server)
    web = new_web({"search.limit": 2})
    web.archive("evidence")
    first = hash_of(web.search("heat pump"))
    web.archive("evidence", offline=True)
    assert hash_of(web.search("heat pump", limit=2)) == first
    with fails("WEB_NOT_RECORDED"):
        web.search("heat pump", limit=10)
