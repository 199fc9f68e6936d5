"""`robots=True`, and the manual's crawl."""

import re
import time
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from tests.support.checks import PROSE, article, fails
from tests.support.standin import Answer, StandIn, redirect

MANUAL = Path(__file__).parents[2] / "docs" / "guides/collect-a-site.md"


def robots(text, status=200):
    return Answer(text.encode(), status, {"Content-Type": "text/plain"})


def paths(server):
    return sorted(request.path for request in server.requests)


def test_a_disallowed_address_is_a_blocked_row_and_is_never_asked_for(web, server):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: WebMagic\nDisallow: /private\n"
    server.on("/robots.txt", robots(rules + "Allow: /private/open\nDisallow: /*.pdf$\n"))
    server.on("/", article())
    urls = [server.url + path for path in ("/a", "/private/b", "/private/open", "/c.pdf")]

    pages = web.fetch(urls, robots=True)

    assert pages["status"].tolist() == ["ok", "blocked", "ok", "blocked"]
    assert "robots.txt disallows" in pages["notice"][1]
    assert paths(server) == ["/a", "/private/open", "/robots.txt"]
    with web.open(pages["body_hash"][1]) as evidence:
        assert b"Disallow: /private" in evidence.read()


@pytest.mark.parametrize(
    ("rules", "path"),
    [
        ("User-agent: *\nDisallow: /private", "/x/../private"),
        ("User-agent: web\nAllow: /\n\nUser-agent: *\nDisallow: /", "/private"),
        ("User-agent: webmagic/1.0\nDisallow: /\n\nUser-agent: *\nAllow: /", "/private"),
    ],
)
def test_the_rules_are_those_for_our_whole_name_and_the_path_as_sent(web, server, rules, path):
    server.on("/robots.txt", robots(rules))
    assert web.fetch(server.url + path, robots=True)["status"][0] == "blocked"
    assert paths(server) == ["/robots.txt"]


def test_a_page_that_was_fetched_without_it_is_no_way_round(web, server):
    server.on("/robots.txt", robots("User-agent: *\nDisallow: /\n"))
    url = server.on("/page", article())
    web.archive("evidence")
    assert web.fetch(url)["status"][0] == "ok"
    assert paths(server) == ["/page"]
    assert web.fetch(url, robots=True)["status"][0] == "blocked"


def test_every_hop_obeys_its_own_sites_rules(web, server):
    with StandIn() as other:
        other.on("/robots.txt", robots("User-agent: *\nDisallow: /secret\n"))
        page = web.fetch(server.on("/go", redirect(other.on("/secret", article()))), robots=True)
        assert (page["status"][0], paths(other)) == ("blocked", ["/robots.txt"])


@pytest.mark.parametrize(("status", "expected"), [(404, "ok"), (403, "ok"), (500, "blocked")])
def test_no_file_allows_everything_and_a_server_error_nothing(web, server, status, expected):
    server.on("/robots.txt", robots("User-agent: *\nDisallow: /\n", status), robots(""))
    url = server.on("/page", article())
    assert web.fetch(url, robots=True)["status"][0] == expected
    assert web.fetch(url, robots=True)["status"][0] == "ok"


def test_the_crawl_delay_holds_across_calls(web, server):
    server.on("/robots.txt", robots("User-agent: *\nCrawl-delay: 0.3\n"))
    url = server.on("/page", article())
    web.fetch(f"{url}/0", robots=True)
    started = time.monotonic()
    web.fetch([f"{url}/1", f"{url}/2"], robots=True)
    web.fetch([f"{url}/3", f"{url}/4"], robots=True)
    assert time.monotonic() - started >= 0.9
    assert len(server.received("/robots.txt")) == 1


def test_it_is_refused_where_we_do_not_ask_the_site(web, server):
    with fails("INVALID_INPUT", "robots cannot apply"):
        web.fetch("https://example.org/", provider="jina", robots=True)
    with fails("INVALID_INPUT", "robots cannot apply"):
        web.fetch("10.1000/xyz", full_text=True, robots=True)
    assert not server.requests


def test_the_manuals_crawl_fetches_as_many_pages_as_its_limit(shell, sites):
    sites.on("/robots.txt", robots(""))
    sites.on("/", article("Index", PROSE + "".join(f"<a href={n}>{n}</a> " for n in range(9))))
    crawl = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
    assert len(shell.run(crawl.replace("500", "4"), "site")) == 4


def test_the_manuals_crawl_is_polite_and_replays_offline(shell, sites, monkeypatch):
    def page(request):
        onward = ["/docs/a#top", "/docs/b", "/docs/drafts/c", "/shop", "/docs/"]
        onward += ["/docs/loop"] if request.path == "/docs/b" else []
        return article(request.path, PROSE + "".join(f'<a href="{x}">{x}</a> ' for x in onward))

    sites.on("/robots.txt", robots("User-agent: *\nDisallow: /docs/drafts/\n"))
    sites.on("/", page)
    sites.on("/docs/loop", redirect("/docs/loop"))
    crawl = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]

    recorded = shell.run(crawl, "site")
    assert recorded["status"].tolist() == ["ok", "ok", "ok", "blocked", "failed"]
    asked = paths(sites)
    once = [path for path in asked if path != "/docs/loop"]
    assert once == ["/docs/", "/docs/a", "/docs/b", "/robots.txt"]

    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")
    monkeypatch.setenv("WEBMAGIC_HOME", "another-home")
    assert_frame_equal(shell.run(crawl, "site"), recorded)
    assert paths(sites) == asked
