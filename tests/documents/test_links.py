"""`links`: what a browser would follow, from stored pages, sitemaps and feeds."""

import gzip
import re
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support import replies
from tests.support.archives import serve_search
from tests.support.checks import PROSE, article, fails
from tests.support.lab import CHROMIUM_FLAGS
from tests.support.needs import missing, program
from tests.support.standin import Answer, redirect
from webmagic import WebWarning

PYTHON_DOCS = Path("/usr/share/doc/python3/html")
PAGE = f"""<title>Pumps</title><nav><a href="/">Home</a> <a href="costs">Prices</a></nav>
<article><h1>Pumps</h1><p>{PROSE} See <a href=" costs " rel="NoFollow">what they
  <em>cost</em></a>, <a href="//Example.ORG:80/a b?x=1&amp;y=é#top">a report</a>,
<a href="mailto:a@example.org">us</a> and <a href="javascript:go()">more</a>. {PROSE}</p>
<p>{PROSE} <a name="anchor">No link.</a></p></article>
<footer><a href="../logo"><img src="l.png" alt="Our logo"></a></footer>"""
SITEMAP = """<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"
xmlns:i="http://www.google.com/schemas/sitemap-image/1.1"><url><loc> https://example.org/a?x=1&amp;y=2
</loc><i:image><i:loc>https://example.org/a.png</i:loc></i:image></url></urlset>"""
# A page that is parsed and not shown costs the browser no layout.
LINKS_AT = """async url => {
    const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
    page.head.append(Object.assign(page.createElement("base"), {href: url}));
    return [...page.links].map(link => link.href);
}"""


def typed(body, content_type):
    content = body if isinstance(body, bytes) else body.encode()
    return Answer(content, headers={"Content-Type": content_type})


def test_links_resolve_against_the_final_address_and_say_where_they_stand(web, server):
    server.on("/guide/pumps", PAGE)
    page = web.fetch(server.on("/old", redirect("/guide/pumps")))
    server.requests.clear()

    found = web.links(page)

    assert list(found.columns) == ["url", "text", "rel", "in_main", "source", "hash", "date"]
    assert found[["url", "text", "in_main"]].values.tolist() == [
        [f"{server.url}/", "Home", False],
        [f"{server.url}/guide/costs", "Prices", False],
        [f"{server.url}/guide/costs", "what they cost", True],
        ["http://example.org/a%20b?x=1&y=%C3%A9#top", "a report", True],
        [f"{server.url}/logo", "Our logo", False],
    ]
    assert found["rel"].dropna().to_dict() == {2: "nofollow"}
    assert set(zip(found["source"], found["hash"], strict=True)) == {
        (page["url"][0], page["hash"][0])
    }
    assert not server.requests
    for same in (page.iloc[0], page["hash"], page["hash"][0], pd.concat([page, page])):
        assert_frame_equal(web.links(same), found)


def test_a_base_element_applies_and_a_page_of_links_alone_has_them(web, server):
    menu = '<base href="/docs/v2/"><script>go()</script><nav><a href="intro">Intro</a></nav>'
    assert web.links(web.fetch(server.on("/", menu)))["url"].tolist() == [
        f"{server.url}/docs/v2/intro"
    ]


@pytest.mark.parametrize(
    ("body", "content_type", "rel"),
    [
        (SITEMAP, "application/xml", ""),
        (gzip.compress(SITEMAP.encode()), "application/gzip", ""),
        (re.sub(r"\burl\b", "sitemap", SITEMAP.replace("urlset", "sitemapindex")), "", "sitemap"),
        ("https://example.org/a?x=1&y=2\r\n", "text/plain", ""),
        ("Disallow: /b\nSitemap: https://example.org/a?x=1&y=2\n", "text/plain", "sitemap"),
    ],
    ids=["xml", "gzip", "index", "text", "robots.txt"],
)
def test_a_sitemap_gives_its_pages(web, server, body, content_type, rel):
    found = web.links(web.fetch(server.on("/map", typed(body, content_type or "text/xml"))))
    assert found[["url", "rel"]].fillna("").values.tolist() == [
        ["https://example.org/a?x=1&y=2", rel]
    ]


def test_a_feed_gives_its_entries(web, server):
    feed = """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>
    <link rel="next" href="?page=2"/><entry><title>Grants &amp; loans</title>
    <link href="/grants"/></entry></feed>"""
    found = web.links(web.fetch(server.on("/feed", typed(feed, "application/atom+xml"))))
    assert found[["url", "text", "rel", "in_main"]].values.tolist() == [
        [f"{server.url}/feed?page=2", "News", "next", False],
        [f"{server.url}/grants", "Grants & loans", "alternate", True],
    ]


def test_a_hosted_readers_page_gives_the_links_in_its_text(web, server):
    server.on("/jina", replies.jina_page(f"{PROSE} ![A pump](/p.png) [Costs](https://a.example/c)"))
    page = web.fetch("https://example.org/pumps", provider="jina")
    assert web.links(page)[["url", "text"]].values.tolist() == [["https://a.example/c", "Costs"]]


def test_unread_pages_have_none_and_bad_input_is_named(web, server):
    unread = web.fetch([f"{server.url}/absent", server.on("/plain", article())])
    linked = web.links(web.fetch(server.on("/page", PAGE)))
    assert_frame_equal(web.links(unread), linked.head(0))

    bomb = '<!DOCTYPE x [<!ENTITY a "b">]>' + SITEMAP.partition("?>")[2]
    with pytest.warns(WebWarning, match="are left out.*entities"):
        assert web.links(web.fetch(server.on("/bomb", typed(bomb, "text/xml")))).empty
    serve_search(server)
    with fails("INVALID_INPUT", "Fetch those rows first"):
        web.links(web.search("heat pump"))
    with fails("INVALID_INPUT", "not list"):
        web.links(["https://example.org"])


def test_links_are_those_of_the_browser_on_real_pages(web, server):
    from playwright.sync_api import sync_playwright

    if not PYTHON_DOCS.exists():
        missing("python3-doc is not installed")
    paths = sorted(PYTHON_DOCS.rglob("*.html"))[::20]
    urls = [
        server.on(f"/{path.relative_to(PYTHON_DOCS)}", path.read_text("utf-8")) for path in paths
    ]
    found = web.links(web.fetch(urls))

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        tab = browser.new_page()
        tab.goto(server.on("/blank", "<title>Blank</title>"))
        for url in urls:
            theirs = tab.evaluate(LINKS_AT, url)
            expected = [href for href in theirs if href.startswith(("http://", "https://"))]
            assert found["url"][found["source"] == url].tolist() == expected
        browser.close()
    assert len(found) > 1000


@pytest.mark.parametrize(
    "body",
    [
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>https://a.example/1'
        "</loc><lastmod> 2020-03-02T23:30:00-08:00 </lastmod></url><url><loc>https://a.example/2"
        "</loc></url></urlset>",
        '<rss version="2.0"><channel><item><link>https://a.example/1</link><pubDate>Mon, 02 Mar '
        "2020 23:30:00 -0800</pubDate></item><item><link>https://a.example/2</link></item>"
        "</channel></rss>",
    ],
    ids=["sitemap", "feed"],
)
def test_dates_are_in_the_last_column(web, server, body):
    answer = Answer(body.encode(), headers={"Content-Type": "application/xml"})
    found = web.links(web.fetch(server.on("/list", answer)))
    assert found.columns[-1] == "date"
    assert found["date"].fillna("none").tolist() == ["2020-03-02", "none"]


def test_a_sitemaps_date_is_as_exact_as_it_is_given(web, server):
    entries = "".join(
        f"<url><loc>https://a.example/{date}</loc><lastmod>{date}</lastmod></url>"
        for date in ("2020", "2020-03", "2020-13", "0000")
    )
    found = web.links(
        web.fetch(server.on("/map", typed(f"<urlset>{entries}</urlset>", "text/xml")))
    )
    assert found["date"].fillna("none").tolist() == ["2020", "2020-03", "none", "none"]
