"""A whole page can be read, and stays inert."""

import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support import replies
from tests.support.checks import PROSE, article, fails
from tests.support.standin import Answer


def typeset(page):
    return LexborHTMLParser(page._repr_mimebundle_()[0]["text/html"])


def test_the_card_points_to_the_whole_page(web, server):
    text = "".join(f"{n}: {PROSE}</p><p>" for n in range(99))
    text += "From $5 to $10 a m<sup>2</sup>.</p><h2>Prices</h2><table><tr><th>Home<th>Price"
    text += f"<tr><td>Flat<td>£11,450<br>£9,100</table><p>{PROSE}"
    pages = web.fetch(server.on("/page", article(text=text)))
    card = LexborHTMLParser(pages._repr_html_()).text()

    shown = web.show(re.search(r'webmagic\.show\("(.*?)"\)', card)[1])

    page = typeset(shown)
    assert "$5 to $10" in page.css_first(".mathjax_ignore.tex2jax_ignore").text()
    assert "$5 to $10" not in card
    assert page.css_first("[aria-level='2']").text() == "Prices"
    assert page.css_first("[style*=super]").text() == "^2"  # the mark shows only without styles
    assert [cell.text(separator=" ") for cell in page.css("td")][2:] == ["Flat", "£11,450 £9,100"]
    assert repr(shown).endswith(pages["text"][0])
    for row in (pages, pages.loc[0], next(pages.itertuples()), f"'{pages['hash'][0]}'"):
        assert typeset(web.show(row)).html == page.html
    assert len(server.requests) == 1


def test_nothing_in_a_page_loads_or_runs(web, server):
    markdown = (
        "![a chart](https://example.org/a.png) <img src=x onerror=alert(1)>\n\n"
        "<script>alert(1)</script>\n\n<sup onclick=x>[a](javascript:alert(1)) [b](/files/x)\n\n"
        '[c](https://example.org/"onclick="x) \x1b[2J\n\n[note]: kept\n\n```"><img src=x>\nz\n```'
    )
    url = server.on("/a.md", Answer(markdown, headers={"Content-Type": "text/markdown"}))

    shown = web.show(web.fetch(url))

    page = typeset(shown)
    assert not page.css("img, script, [onclick], [onerror], [src]")
    links = [link.attrs["href"] for link in page.css("a[href]")]
    assert links == [url, "https://example.org/%22onclick=%22x"]
    for kept in ("[image: a chart]", "<script>alert(1)</script>", "[note]: kept"):
        assert kept in page.text()
    assert "\x1b" not in repr(shown) + page.html


def test_plain_text_is_not_read_as_markdown(web, server):
    url = server.on("/a.txt", Answer("a*b*c\n- 5", headers={"Content-Type": "text/plain"}))
    assert "a*b*c\n- 5" in typeset(web.show(web.fetch(url))).text()


@pytest.mark.parametrize(
    ("pick", "cause"),
    [
        (lambda hits, pages: hits.loc[0], "lists pages"),
        (lambda hits, pages: pages, "has 2 rows"),
        (lambda hits, pages: pages.loc[1], "HTTP 404"),
        (lambda hits, pages: pages["url"][0], "needs one hash"),
        (lambda hits, pages: 0, "needs one hash"),
    ],
)
def test_what_is_no_page_is_refused(web, server, pick, cause):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(1)))
    pages = web.fetch([server.on("/page", article()), server.on("/gone", Answer("", 404))])
    with fails("INVALID_INPUT", cause):
        web.show(pick(web.search("heat"), pages))
