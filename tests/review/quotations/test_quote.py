from tests.support.checks import fails
from tests.support.documents import FILLER, page, pdf
from tests.support.replies import works
from tests.support.standin import Answer

PARAGRAPHS = (
    "The “ﬁrst” trial’s café opened&nbsp;in   May. ＡＢＣ was co&shy;operative.",
    'See <a href="https://example.org/a_(b)">the <b>full</b> report</a> for <i>all</i> of it.',
    "It costs $5 to $10, or 2*3 for snake_case_ and <code>x[0]</code> &lt;b&gt; users.",
    "The drug is unsafe at 2.5 mg, at -4 degrees, and it can’t be stored for 100 days.",
    "We counted 10<sup>6</sup> cells, 10⁹ phages and 1½ litres of CO<sub>2</sub> there.",
    "Sales were 1 000 000, and in 2019 300 shops opened.",
    "The site is un<b>suitable</b> for homes.",
    "Keep <b>it on <i>yours</i></b> and <i>not <b>on</b> theirs</i> today.",
    "The old rule is <del>not</del> binding on anybody.",
    "研究表明，安装热泵需要较高成本。",
    FILLER,
)


def test_typography_and_markdown_do_not_hide_a_quotation(web, read):
    pages = read(page(*PARAGRAPHS))
    digest, text = pages["hash"][0], pages["text"][0]
    for quotation in (
        'The "first" trial\'s cafe\u0301 opened in\nMay.',
        "ABC was cooperative.",
        "See the full report for all of it.",
        "It costs $5 to $10, or 2*3 for snake_case_ and x[0] <b> users.",
        "all of it. It costs",
        "2.5 mg",
        "300 shops",
        "Keep it on yours and not on theirs today.",
        "We counted 10⁶ cells, 10^9 phages and 1½ litres of CO₂ there.",
        "安装热泵需要",
        text,
    ):
        match = web.quote(digest, quotation)
        assert match, quotation
        assert match.passage == text[match.start : match.end]
    assert web.quote(digest[:19], 'The "first" trial').passage == "The “ﬁrst” trial"
    assert web.quote(digest, "report for all of").passage.endswith("(b)) for *all* of")


def test_nothing_else_is_forgiven(web, read):
    digest = read(page(*PARAGRAPHS))["hash"][0]
    for quotation in (
        "The drug is safe",
        "safe at 2.5 mg",
        "the drug is unsafe",
        "5 mg",
        "unsafe at 2",
        "4 degrees",
        "and it can",
        "stored for 10",
        "Sales were 1",
        "000 000",
        "cafe opened",
        "We counted 106 cells",
        "We counted 10",
        "109 phages",
        "rule is not binding",
        "See the report",
        "suitable",
        "安装热泵需要较低成本",
    ):
        match = web.quote(digest, quotation)
        assert not match, quotation
        assert match.start is None


def test_a_miss_shows_the_nearest_passage(web, read):
    digest = read(page(FILLER, f"Cover fell by 14% in &lt;b&gt; a decade. {FILLER}"))["hash"][0]
    miss = web.quote(digest, "Cover fell by 41%")
    assert miss.nearest.startswith("Cover fell by 14%")
    assert repr(miss).startswith("Not found")
    assert "<mark>Cover fell by</mark> 14% in &lt;b&gt;" in miss._repr_html_()
    assert web.quote(digest, "zebra").nearest is None


def test_a_quotation_in_a_pdf_crosses_lines_and_names_its_page(web, read):
    digest = read(pdf(["Opening."], ["Corals bleach in", "warm water."]))["hash"][0]
    assert web.quote(digest, "Corals bleach in warm water.").page == 2


def test_only_a_page_that_was_read_can_be_quoted(web, read, listed, server):
    hits = listed(works(1))
    with fails("INVALID_INPUT", "snippet is not the page"):
        web.quote(hits["hash"][0], hits["snippet"][0])
    with fails("INVALID_INPUT", "No text"):
        web.quote(web.fetch(f"{server.url}/gone")["hash"][0], "No such page.")
    with fails("INVALID_INPUT", "some text"):
        web.quote(read(page(FILLER))["hash"][0], " \u200b ")
    with fails("WEB_NOT_RECORDED"):
        web.quote("sha256:" + "0" * 64, "anything")


def test_a_plain_text_file_is_not_read_as_markdown(web, read):
    body = b"The volume is a*b*c in all. It changed by\n- 5 degrees."
    kinds = ("text/plain", "text/markdown")
    plain, markdown = read(*(Answer(body, headers={"Content-Type": kind}) for kind in kinds))[
        "hash"
    ]
    assert web.quote(plain, "The volume is a*b*c in all.")
    for quotation in ("The volume is abc", "changed by 5 degrees"):
        assert web.quote(markdown, quotation)
        miss = web.quote(plain, quotation)
        assert not miss and "a*b*c" in repr(miss)
