import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import webmagic
from tests.documents.samples import URL, pdf, read_tables
from webmagic.documents import read_body
from webmagic.text import strip_controls

SEEDED = settings(max_examples=300, derandomize=True, deadline=None, database=None)

TOO_MUCH = {
    "bytes": "x" * 16_000_001,
    "tags": "<br>" * 300_001,
    "just too deep": "<div>" * 1_001,
    "far too deep": "<div>" * 100_000,
    "deep, with stray end tags": "<div></x>" * 50_000,
    "deep, with end tags that the parser ignores": "<span><div></span></div>" * 20_000,
    "deep, with formatting that opens again": "<h1><b></h1>x" * 50_000,
    "deep lists": "<ul><li>" * 50_000,
    "deep tables": "<table><tr><td>" * 5_000,
    "attributes": "<a " + " ".join(f"a{n}" for n in range(30_000)) + ">",
    "tag names": "".join(f"<x{n}></x{n}>" for n in range(20_000)),
    "formatting to reopen": "<p>" + "".join(f"<b id={n}>" for n in range(900)) + "<p>x" * 2_000,
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_page_past_a_limit_is_refused(name):
    with pytest.raises(webmagic.WebError) as raised:
        webmagic.read_page(TOO_MUCH[name])

    assert raised.value.code == "WEB_TOO_LARGE"


@pytest.mark.parametrize(
    "html",
    [
        "<div>" * 900 + "words",
        "<blockquote><ul><li><b><sup>" * 150 + "words",
        "<math>" + "<mrow>" * 900 + "<mi>words",
        "<table>" + "<tr><td><font size=2>words<td>x" * 6_000,
        "<svg>" + "<path/>" * 20_000 + "</svg>words",
        "<script>" + "'<div>'" * 20_000 + "</script>words",
    ],
    ids=["deep", "deep frames", "deep formula", "never closed", "self-closed", "in a script"],
)
def test_sloppy_pages_within_the_limits_are_read(html):
    assert "words" in webmagic.read_page(html).text


TAGS = (
    "a b i s q sup code pre p div span br hr img ul ol li table thead tfoot tr td th caption h1 h2 "
    "blockquote math mfrac msup mi annotation script svg nav footer button time meta title base "
    "noscript frameset select template body main"
)
ATTRIBUTES = [
    "", "", "", "hidden", "style", "class", "href", "href='//[x'", "href=#a", "rowspan=0",
    "colspan=3", "colspan=²", "start=-4", "value=٣", "reversed", "class='latex author' alt=x",
    "type=math/tex", "type=application/ld+json", "datetime=2020-13-45", "rel=author", "role",
    "name=author content=', and'", "name=citation_date content=0000", "style=display:none",
    "id=app",
]  # fmt: skip
TAG = st.sampled_from(TAGS.split())
SOUP = st.lists(
    st.builds("<{} {}>".format, TAG, st.sampled_from(ATTRIBUTES))
    | st.builds("</{}>".format, TAG)
    | st.sampled_from(["<table><tr><th>a<th>b<tr><td>", "<td>", "<tr>", "By ", "1,2", " ", "<!--"])
    | st.text(st.characters(), max_size=6),
    max_size=40,
).map("".join)


@SEEDED
@given(SOUP)
def test_no_markup_makes_the_reader_raise(html):
    page = webmagic.read_page(html, URL)

    assert bool(page.text) == (page.status == "ok")
    for text in (page.text, page.title or "", page.author or ""):
        assert text == strip_controls(text)


@SEEDED
@given(SOUP)
def test_no_markup_gives_a_table_with_clashing_names(html):
    body = f"<html><table><tr><th>a<th>a<tr><td>{html}".encode(errors="ignore")

    assert all(frame.columns.is_unique for frame in read_tables(body, "text/html", URL))


@SEEDED
@given(
    st.sampled_from([b"", b"<html>", b"\xff\xfe", pdf([["Some words"]], "/Title (A)")]),
    st.integers(0, 700),
    st.binary(max_size=30),
    st.sampled_from([None, "text/html", "text/plain; charset=utf-7", "application/pdf", "é;=;"]),
)
def test_no_bytes_make_the_reader_raise(body, position, noise, kind):
    body = body[:position] + noise + body[position + len(noise) :]
    page = read_body(io.BytesIO(body), kind, URL)

    assert page.text == strip_controls(page.text)
    assert page.text or page.notice or page.format == "data"
