"""What a fetch makes of each kind of body."""

import tracemalloc

import pytest

import webmagic
from tests.documents.samples import PARAGRAPHS, paragraphs, pdf, shop, site_page
from tests.support.standin import Answer
from webmagic.documents import read_body
from webmagic.documents.html.stand_ins.bot_challenge import is_challenge


@pytest.fixture
def fetch(web, server):
    def fetch(body, kind="text/html", status=200):
        body = body.encode() if isinstance(body, str) else body
        url = server.on("/thing", Answer(body, status, {"Content-Type": kind}))
        row = web.fetch(url).iloc[0]
        return row.where(row.notna(), "")

    return fetch


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("größe “x”", "cp1252", "iso-8859-1"),
        ("朱镕基", "gbk", "gb2312"),
        ("①日本", "cp932", "shift_jis"),
    ],
)
def test_an_encoding_may_be_declared_in_the_page_or_the_header(fetch, text, codec, label):
    assert webmagic.read_page(f"<meta charset={label}><p>{text}".encode(codec)).text == text
    assert fetch(f"<p>{text}".encode(codec), f"text/html; charset={label}").text == text


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ("a *b*\r\n<p>c\x1b", "text/plain", "a *b*\n<p>c"),
        ("The header is %PDF-1.7", "text/plain", "The header is %PDF-1.7"),
        ("<!DOCTYPE html><p>Hello", "application/octet-stream", "Hello"),
        ("<p>Hello".encode("utf-16"), "text/html", "Hello"),
        ("a,b\n1,2\n", "text/csv", ""),
        ('{"a": "<b>"}', "text/html", ""),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "text/html", ""),
        (b"PK\x03\x04\0\0<html>", "application/zip", ""),
    ],
)
def test_a_body_is_read_as_what_it_is(fetch, body, kind, text):
    row = fetch(body, kind)

    assert (row.status, row.text) == ("ok", text)


def test_a_pdf_is_known_by_its_content(fetch):
    row = fetch(pdf([["One"], ["Two"]], "/Title (Pumps) /Author (Ada King; Bo Li)"))

    assert (row.text, row.title, row.author) == ("One\n\nTwo", "Pumps", "Ada King; Bo Li")


def test_a_pdf_says_where_its_pages_start_and_which_have_no_text(tmp_path):
    (tmp_path / "a").write_bytes(pdf([["One"], [], ["The instal-", "lation"]]))
    with (tmp_path / "a").open("rb") as file:
        page = read_body(file, None, "")

    assert page.text[page.page_starts[2] :] == "The installation"
    assert "1 of 3 pages (2)" in page.notice


def test_a_file_name_gives_way_to_the_printed_title(fetch):
    lines = [(22, "Heat pumps in"), (22, "old houses"), "Ada King1, Bo Li2* and Cy de Vries1"]
    row = fetch(pdf([lines + [text[:90] for text in PARAGRAPHS]], "/Title (draft7.docx)"))

    assert (row.title, row.author) == ("Heat pumps in old houses", "Ada King; Bo Li; Cy de Vries")


LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32}) >>"


@pytest.mark.parametrize(
    ("body", "word"),
    [(pdf([[]]), "scan"), (pdf([["x"]], trailer=LOCK), "password"), (pdf([["x"]])[:60], "damaged")],
    ids=["scan", "locked", "damaged"],
)
def test_an_unreadable_pdf_says_why_and_keeps_its_bytes(fetch, web, body, word):
    row = fetch(body, "application/pdf")

    assert (row.status, row.text) == ("empty", "")
    assert word in row.notice
    with web.open(row.hash) as file:
        assert file.read() == body


@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize(
    "html",
    [
        "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>",
        "<title>example.org</title><p>Please verify that you are a human.</p>",
        "<title>Einen Augenblick</title><script>window._cf_chl_opt={}</script>",
    ],
)
def test_a_challenge_is_blocked(fetch, html, status):
    row = fetch(html, status=status)

    assert (row.status, row.text) == ("blocked", "")
    assert "--provider jina" in row.notice


def test_a_plain_refusal_is_no_challenge(fetch):
    assert (
        fetch("<title>403 Forbidden</title><h1>Forbidden</h1>", status=403).status == "http_error"
    )


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<title>App</title><div id=root></div><script src=app.js></script>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>",
        "<nav><a href=/>Home</a></nav><div id=app>Loading…</div><script src=app.js></script>",
        shop("<main></main>"),
        "<header><p>Free delivery</p></header><main></main>",
        shop("<app-root><p>Loading…</p></app-root>"),
        shop("<div id=root><div hidden>Something went wrong.</div><style>a{}</style></div>"),
        shop(f"<main><div class=old-browser hidden><p>{PARAGRAPHS[0] * 4}</div></main>"),
        shop(f"<main><div class=popup hidden><div>{'</div><div>'.join(PARAGRAPHS)}</div></main>"),
        shop("<div id=root><header><p>Welcome</p></header><main></main></div>"),
        shop("<main><noscript>Please enable JavaScript.</noscript></main>"),
    ],
)
def test_a_shell_is_empty(fetch, html):
    row = fetch(html)

    assert (row.status, row.text) == ("empty", "")
    assert ("--provider jina" if html else "is empty") in row.notice


@pytest.mark.parametrize(
    "html",
    [
        "<p>Closed today.</p><script src=analytics.js></script>",
        "<noscript>Please enable JavaScript.</noscript><p>Closed today.</p><p>Open again on Monday",
        "<title>Contact</title><p>Closed today.</p><div class=g-recaptcha></div>",
        "<p>Closed today.</p><script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>",
        site_page(
            f"<p>Closed today. Sites ask you to verify you are human.</p>{paragraphs() * 2}",
            "<title>Just a moment</title>",
        ),
        shop("<main><p>Closed today.</p></main>"),
        shop("<main><header><h1>Closed today.</h1></header></main>"),
        shop("<p>Closed today.</p><div id=app></div>"),
        "<header><h1>Closed today.</h1></header><script src=analytics.js></script>",
        "<p><a href=/news>Closed today.</a></p><div id=app></div><script src=app.js></script>",
        shop("<main><p>Closed today. Our booking form requires JavaScript.</p></main>"),
    ],
    ids=[
        "short", "noscript", "form", "passive script", "article about challenges", "in main",
        "header in main", "beside an empty app", "only a header", "only links",
        "about JavaScript",
    ],
)  # fmt: skip
def test_an_honest_page_is_ok(fetch, html):
    row = fetch(html)

    assert row.status == "ok"
    assert "Closed today." in row.text


def test_a_page_about_loading_is_not_still_loading(fetch):
    assert fetch("<main><h1>Loading bay rules</h1></main><script></script>").status == "ok"


def test_a_challenge_is_known_in_a_hosted_readers_markdown():
    assert is_challenge("Just a moment...", "## example.org\n\nVerifying you are human.")
    assert not is_challenge("Just a moment...", "\n\n".join(PARAGRAPHS * 2))


@pytest.mark.parametrize("kind", ["text/html", "text/plain", "text/csv", "application/pdf"])
def test_a_huge_body_is_never_held_in_memory(tmp_path, kind):
    path = tmp_path / "huge"
    with path.open("wb") as file:
        file.write(b"<p>a,b\n" * 1000)
        file.truncate(100_000_000)
    with path.open("rb") as file:
        read_body(file, kind, "")  # imports
        tracemalloc.start()
        page = read_body(file, kind, "")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    assert (page.status, page.text) == ("ok", "")
    assert peak < 1_000_000


def test_a_page_past_the_limits_keeps_its_bytes(fetch, web):
    row = fetch("<div>" * 20_000)

    assert (row.status, row.text) == ("empty", "")
    assert "nested" in row.notice
    with web.open(row.hash) as file:
        assert len(file.read()) == 100_000


def linked_data(free):
    item = f'{{"@type": "NewsArticle", "isAccessibleForFree": {free}}}'
    return f'<script type="application/ld+json">{item}</script>'


@pytest.mark.parametrize(
    ("mark", "warned"),
    [
        (linked_data("false"), True),
        (linked_data('"False"'), True),
        (linked_data('"https://schema.org/False"'), True),
        ('<meta itemprop="isAccessibleForFree" content="false">', True),
        ('<meta property="article:content_tier" content="locked">', True),
        (linked_data("true"), False),
        ('<meta property="article:content_tier" content="free">', False),
    ],
)
def test_the_opening_of_a_paywalled_article_does_not_pass_for_the_whole(fetch, mark, warned):
    row = fetch(f"<title>Prices</title>{mark}<article><p>{PARAGRAPHS[0]}</p></article>")
    assert (row["status"], row["text"]) == ("ok", PARAGRAPHS[0])
    assert ("for subscribers" in row["notice"]) == warned
