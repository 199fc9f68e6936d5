import gzip
from pathlib import Path

import requests

from tests.support.checks import fails
from tests.support.documents import FILLER, page, pdf
from tests.support.formats.office import docx, paragraph, run
from tests.support.replies import works
from tests.support.standin import Answer

AS_CSV, GZIP = {"Content-Type": "text/csv"}, {"Content-Encoding": "gzip"}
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
    assert ">Cover fell by</strong> 14% in &lt;b&gt;" in miss._repr_html_()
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


def test_the_whole_page_is_searched_but_not_what_it_does_not_show(web, read):
    hidden = (
        "<script>var a = 'only a script says this'</script><!-- only a comment says this -->"
        "<p hidden>only a hidden part says this</p><template>only a template says this</template>"
        "<table><tr><td><img alt='only an image says this'><td>1<tr><td>2<td>3</table>"
        "<a href='/only-an-address-says-this' title='only a title says this'>More</a>"
        "<s>only a struck line says this</s>"
    )
    footer = (
        f"<footer class='site-footer'>Photo: a <i>reef</i> at low tide.{hidden}</footer></html>"
    )
    pages = read(page(*[FILLER] * 3, description="only a tag says this").replace("</html>", footer))
    digest = pages["hash"][0]
    assert "low tide" not in pages["text"][0]
    match = web.quote(digest, "a reef at low tide")
    assert (bool(match), match.in_main, match.start) == (True, False, None)
    assert "outside the main text" in repr(match)
    assert web.quote(digest, "weather, gardens and trains").in_main
    others = read(page(FILLER))["hash"][0]
    (row,) = web.check_quotes('"a reef at low tide"', [others, digest]).itertuples()
    assert row.status == "exact" and "outside the main text" in row.where
    for what in ("script", "comment", "hidden part", "template", "title", "struck line", "tag"):
        assert not web.quote(digest, f"only a {what} says this")
    assert not web.quote(digest, "only an image says this")
    assert not web.quote(digest, "only-an-address-says-this")


def test_markdown_that_is_copied_with_its_marks_is_held_to_whole_words(web, read):
    link = '<a href="https://example.org/a_secret_word">it</a>'
    digest = read(page(f"The site is un<b>suitable</b> for {link}.", FILLER))["hash"][0]
    assert web.quote(digest, "un**suitable** for")
    assert not web.quote(digest, "**suitable** for")
    assert not web.quote(digest, "a_secret_word")


def test_an_images_description_in_markdown_is_not_the_pages_text(web, read):
    body = b"Before it. ![A reef at low tide](reef.png) After it."
    digest = read(Answer(body, headers={"Content-Type": "text/markdown"}))["hash"][0]
    assert web.quote(digest, "After it.") and not web.quote(digest, "reef at low tide")


def test_a_sentence_may_be_pasted_with_its_quotation_marks(web, read):
    digest = read(page("Cover fell by 14% in a decade. It is not safe to dive.", FILLER))["hash"][0]
    for pasted in ('"Cover fell by 14%"', "“Cover fell by 14%”.", "« Cover fell by 14% »"):
        assert web.quote(digest, pasted).passage == "Cover fell by 14%"
    assert not web.quote(digest, '"Cover fell by 41%"')
    assert not web.quote(digest, '"Cover fell … in a decade."')
    assert "But this drops the negation “not”" in repr(web.quote(digest, "safe to dive"))


def test_a_table_is_quoted_as_it_is_copied(web, read):
    rows = "<tr><th>Town<th>Homes<th>Cost<tr><td>Old Leeds<td>12<td>700<tr><td>York<td>9<td>650"
    digest = read(page(FILLER, f"</p><table>{rows}</table><p>{FILLER}"))["hash"][0]
    for found in ("Old Leeds\t12", "Old Leeds | 12 | 700", "700"):
        assert web.quote(digest, found)
    assert not web.quote(digest, "12 700")


def test_data_files_are_quoted_by_whole_fields(web, read):
    commas, semicolons, values = read(
        Answer(b'town,homes,cost\r\nLeeds,300,12\r\n450,York,"1,250"\r\n', headers=AS_CSV),
        Answer("town;share\nMalmö;1,55\n".encode("utf-16"), headers=AS_CSV),
        {"note": "Prices rose by 25% in May"},
    )["hash"]
    for found in ("Leeds,300", "300,12", "450,York", "1,250"):
        assert web.quote(commas, found).passage == found
    for absent in ("Leeds,30", "250", "Leeds,301"):
        assert not web.quote(commas, absent)
    assert web.quote(semicolons, "Malmö;1,55") and not web.quote(semicolons, "Malmö;1")
    checked = web.check_quotes(f'"Prices rose by 25%" ({values})')
    assert (checked["status"][0], checked["where"][0]) == ("exact", "line 1 · line 1 of the file")
    image = read(Answer(b"\x89PNG\0\0\1", headers={"Content-Type": "image/png"}))["hash"][0]
    with fails("INVALID_INPUT", "No text"):
        web.quote(image, "PNG")


def test_supplied_documents_are_quoted_with_their_captions_and_references(web):
    said = "Corals bleach in warm water."
    Path("a.docx").write_bytes(docx(paragraph("Corals ", run("bleach", "<w:b/>"), said[13:])))
    Path("a.pdf").write_bytes(pdf(["Opening."], [said]).body)
    Path("a.txt").write_text("Corals bleach\nin warm water.", encoding="utf-8")
    for name, part in (
        ("caption", "<body><p>Text.</p><fig><caption><p>{}</p></caption></fig></body>"),
        (
            "reference",
            "<back><ref-list><ref><mixed-citation>{}</mixed-citation></ref></ref-list></back>",
        ),
    ):
        Path(f"a.{name}").write_text(
            f"<article><front/>{part.format(said)}</article>", encoding="utf-8"
        )
    hashes = web.add(sorted(Path().glob("a.*")))["hash"]
    text = "\n\n".join(f'"{said}" "{said.replace("warm", "cold")}" ({one})' for one in hashes)
    checked = web.check_quotes(text)
    assert checked["status"].tolist() == ["exact", "not found"] * 5
    assert checked["where"].str.contains("page 2 of the PDF").sum() == 2


def test_what_another_library_read_can_be_quoted(web, server):
    said = "Corals bleach in warm water."
    zipped = Answer(gzip.compress(f"a,b\n1,{said}".encode()), headers=AS_CSV | GZIP)
    urls = [server.on(f"/{n}", body) for n, body in enumerate([page(said), pdf([said]), zipped])]
    with web.archive("evidence", capture=True, allow="127.0.0.1"):
        for url in urls:
            requests.get(url, timeout=60)
        hashes = [one.hash for one in web.session.archive.recordings()]
        assert [bool(web.quote(digest, said)) for digest in hashes] == [True] * 3
        assert not any(web.quote(digest, "Corals thrive") for digest in hashes)
