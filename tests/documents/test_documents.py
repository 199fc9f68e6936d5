"""Word files, workbooks, JATS articles and feeds."""

import io
import re
import subprocess
from datetime import date
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.documents.samples import read_tables
from tests.support import needs
from tests.support.checks import fails
from tests.support.formats.office import docx, paragraph, run, xlsx, zipped
from tests.support.standin import Answer
from webmagic.documents import read_body
from webmagic.documents.page import NO_FULL_TEXT

ENTITIES = '<!DOCTYPE {} [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;">]>'


def read(body, content_type=None):
    body = body.encode() if isinstance(body, str) else body
    return read_body(io.BytesIO(body), content_type, "https://example.org/a/b")


def tables(body):
    return read_tables(body.encode() if isinstance(body, str) else body, None, "")


def jats(body="<body><p>Text.</p></body>", meta="", prolog=""):
    return (
        f'{prolog}<article xmlns:mml="http://www.w3.org/1998/Math/MathML"><front><article-meta>'
        f"<title-group><article-title>Reefs</article-title></title-group>{meta}"
        f"</article-meta></front>{body}</article>"
    )


def rss(*items, prolog=""):
    entries = "".join(f"<item>{item}</item>" for item in items)
    return f'{prolog}<rss version="2.0"><channel><title>Reef news</title>{entries}</channel></rss>'


def row(*cells, properties=""):
    inside = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{inside}</w:tr>"


@pytest.mark.parametrize(
    "body",
    [docx(paragraph("Cover fell.")), jats().encode(), rss("<title>Cover fell</title>").encode()],
    ids=["docx", "jats", "feed"],
)
def test_a_fetched_document_has_text_and_keeps_its_bytes(web, server, body):
    url = server.on("/file", Answer(body, headers={"Content-Type": "application/octet-stream"}))
    assert web.fetch(url)["text"][0] == read(body).text != ""
    with web.open(url) as file:
        assert file.read() == body


@pytest.mark.parametrize(
    "body",
    [
        zipped({"notes/word/document.xml": "<a/>"}),
        b'<?xml version="1.0"?><urlset><url/></urlset>',
        b"<feed><row/></feed>",
    ],
)
def test_other_zips_and_xml_stay_data(body):
    assert read(body, "application/xml").format == "data"


def test_a_word_file_from_another_program_reads_as_it_was_written():
    source = (
        "---\ntitle: Reef survey\n---\n\n# Methods\n\nAbout 10^6^ cells of *Acropora*[^n] "
        "cost ~~90~~ 65, by $\\frac{a^2}{\\sqrt{b}}$.\n\n3. Dive\n4. Count\n\n"
        "Table: Cover\n\n| Site | Cover |\n|---|---|\n| North | 1,234.5 |\n| South | |\n\n"
        "[^n]: A [genus](https://example.org/g).\n"
    )
    command = [needs.program("pandoc"), "--to", "docx", "--output", "-"]
    body = subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout

    page, (table,) = read(body), tables(body)

    assert (page.format, page.title, page.notice) == ("docx", "Reef survey", None)
    assert page.text == (
        "# Reef survey\n\n# Methods\n\nAbout 10<sup>6</sup> cells of *Acropora*<sup>[1]</sup> "
        "cost ~~90~~ 65, by $\\frac{a^{2}}{\\sqrt{b}}$.\n\n3. Dive\n4. Count\n\nCover\n\n"
        "| Site | Cover |\n| --- | --- |\n| North | 1,234.5 |\n| South |  |\n\n"
        "1. A [genus](https://example.org/g)."
    )
    assert (table["Cover"][0], table.attrs["caption"]) == (1234.5, "Cover")


def test_a_word_file_says_what_its_reader_sees():
    item = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    body = docx(
        paragraph("First", properties=item),
        paragraph("Table ", f'<w:fldSimple w:instr="SEQ">{run("2")}</w:fldSimple>'),
        paragraph("Second", run(" secret", "<w:vanish/>"), properties=item),
        paragraph(
            "12", '<w:r><w:br w:type="page"/></w:r>', "7 &lt;b&gt; ", run("9", "<w:dstrike/>")
        ),
        paragraph(f"<w:del>{run('90')}</w:del>", f"<w:ins>{run('65')}</w:ins>"),
        numbering='<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/>'
        '</w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
    )
    page = read(body)
    assert page.text == "1. First\n\nTable 2\n\n2. Second\n\n12  \n7 \\<b> ~~9~~\n\n65"
    assert "tracked changes" in page.notice


def test_a_power_in_a_word_file_stays_raised_however_it_was_set():
    ways = ['<w:rStyle w:val="Up"/>', '<w:position w:val="8"/>', '<w:sz w:val="20"/>']
    style = '<w:style w:type="character" w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/>'
    body = docx(
        *(paragraph("1", "0", run("6", way), " cells") for way in ways),
        styles=f"{style}</w:rPr></w:style>",
    )
    assert read(body).text.split("\n\n") == [*["10<sup>6</sup> cells"] * 2, "106 cells"]


def test_a_word_tables_header_is_known_by_its_style_or_its_years():
    look = '<w:tblPr><w:tblStyle w:val="Grid"/><w:tblLook w:firstRow="1"/></w:tblPr>'
    styled, dated, neither = tables(
        docx(
            f"<w:tbl>{look}{row('Name', 'Role')}{row('Ana', 'Diver')}</w:tbl>",
            f"<w:tbl>{row('Site', '2020', '2021')}{row('North', '1', '2')}</w:tbl>",
            f"<w:tbl>{row('Ana', '1950', '2001')}{row('Bo', '1948', '2010')}</w:tbl>",
            styles='<w:style w:type="table" w:styleId="Grid"><w:tblStylePr w:type="firstRow"/>'
            "</w:style>",
        )
    )
    assert styled.to_dict("list") == {"Name": ["Ana"], "Role": ["Diver"]}
    assert dated.to_dict("list") == {"Site": ["North"], "2020": [1], "2021": [2]}
    assert len(neither) == 2


def test_a_word_row_that_begins_late_does_not_shift():
    rows = [
        row("Site", "2020", "2021", properties="<w:tblHeader/>"),
        row("North", "1", "2"),
        row("4", properties='<w:gridBefore w:val="2"/>'),
    ]
    (table,) = tables(docx(f"<w:tbl>{''.join(rows)}</w:tbl>"))
    assert table["2021"].tolist() == [2, 4]
    assert table["2020"].isna().tolist() == [False, True]


def test_a_sheet_keeps_its_values_and_sets_its_title_and_notes_apart():
    rows = [
        ["Table 3: cover"],
        [],
        ["Site", "Cover", None, "Day", "Code", "Seen"],
        [None, 2020, 2021],
        ["North", 1.234, 0, date(2020, 1, 31), "007", True],
        ["South", "n/a", "2,500.5", None, "012", False],
        ["East"],
        [],
        ["Source: a survey."],
    ]
    (table,) = tables(xlsx(merged=["B3:C3", "A3:A4"], Reefs=rows, Blank=[]))

    assert list(table) == ["Site", "Cover / 2020", "Cover / 2021", "Day", "Code", "Seen"]
    assert table["Site"].tolist() == ["North", "South", "East"]
    assert table["Cover / 2020"].dropna().tolist() == [1.234]
    assert table["Cover / 2021"].dropna().tolist() == [0, 2500.5]
    assert table["Day"][0] == pd.Timestamp("2020-01-31")
    assert table["Code"].dropna().tolist() == ["007", "012"]
    assert table["Seen"].dropna().tolist() == [True, False]
    assert table.attrs == {
        "caption": "Table 3: cover",
        "units": {},
        "notes": ["Source: a survey."],
        "sheet": "Reefs",
    }


def test_a_stored_number_is_never_read_by_a_decimal_comma():
    (table,) = tables(xlsx(Sheet=[["Price"], [1.234], ["2,5"], [1e-7], [-0.5], [0.1 + 0.7]]))
    assert table["Price"].tolist() == [1.234, 2.5, 1e-7, -0.5, 0.1 + 0.7]


def test_a_sheet_with_no_names_loses_no_row():
    (table,) = tables(xlsx(Sheet=[[None, "a", 1.5], [None, "b", 2]]))
    assert table.to_dict("list") == {0: ["a", "b"], 1: [1.5, 2]}


def test_a_jats_article_keeps_its_maths_captions_and_references():
    body = """<body><sec><label>2</label><title>Results</title>
        <p>Over 10<sup>6</sup> cells &ge; 5 mm<xref ref-type="bibr">3</xref> died
        [<xref ref-type="bibr">5</xref><xref ref-type="bibr">7</xref>], where <inline-formula>
        <mml:math><mml:msup><mml:mi>x</mml:mi><mml:mn>2</mml:mn></mml:msup></mml:math>
        </inline-formula> is <disp-formula><label>(1)</label><alternatives><graphic/><tex-math>
        \\documentclass{minimal}\\begin{document}$$a &lt; b$$\\end{document}</tex-math>
        </alternatives></disp-formula><disp-formula><graphic/></disp-formula></p>
        <fig><label>Fig. 1</label><caption><title>Cover.</title><p>By year.</p></caption></fig>
        </sec></body><back><ref-list><ref><label>3</label><element-citation><person-group>
        <name><surname>Ito</surname><given-names>A</given-names></name><etal/></person-group>
        <source>Reefs</source><volume>7</volume><issue>2</issue><fpage>11</fpage><lpage>19</lpage>
        </element-citation></ref></ref-list></back>"""
    page = read(jats(body, prolog='<!DOCTYPE article PUBLIC "-//NLM//DTD JATS//EN" "a.dtd">'))
    assert page.text.split("\n\n") == [
        "# Reefs",
        "## 2 Results",
        "Over 10<sup>6</sup> cells ≥ 5 mm<sup>[3]</sup> died [5 7], where $x^{2}$ is",
        "$$a < b$$ (1)",
        "[formula]",
        "Fig. 1 Cover. By year.",
        "## References",
        "3 Ito A, et al. Reefs. 7(2): 11–19",
    ]
    assert page.notice == "Left out, since the file has only pictures: 1 formula."


def test_jats_metadata_is_the_articles_own():
    meta = """<article-id pub-id-type="doi">10.5555/Reef</article-id><contrib-group>
        <contrib contrib-type="author"><name><surname>van der Berg</surname>
        <given-names>Ana</given-names></name><xref>1</xref></contrib>
        <contrib contrib-type="author"><collab>Reef Group</collab></contrib>
        <contrib contrib-type="editor"><name><surname>Not</surname></name></contrib></contrib-group>
        <pub-date pub-type="pmc-release"><day>1</day><month>1</month><year>2019</year></pub-date>
        <pub-date pub-type="epub"><day>5</day><month>3</month><year>2020</year></pub-date>"""
    page = read(jats(meta=meta), "text/plain")
    assert (page.title, page.authors) == ("Reefs", ("van der Berg, Ana", "Reef Group"))
    assert (page.doi, page.published, page.year) == ("10.5555/Reef", "2020-03-05", 2020)


@pytest.mark.parametrize(
    "body",
    ["", "<body/>", "<body><supplementary-material><p>Scan</p></supplementary-material></body>"],
)
def test_an_abstract_alone_is_not_taken_for_the_article(body):
    article = jats(body, "<abstract><p>Cover fell.</p></abstract>")
    page = read(f"<pmc-articleset>{article}</pmc-articleset>")
    assert page.text.startswith("# Reefs\n\n## Abstract\n\nCover fell.")
    assert page.notice == NO_FULL_TEXT


def test_a_note_in_a_jats_table_is_no_part_of_a_number():
    wrap = """<table-wrap><label>Table 1</label><table>
        <thead><tr><th>Site</th><th>N</th></tr></thead>
        <tbody><tr><td>North</td><td>12<xref ref-type="table-fn">1</xref></td></tr>
        <tr><td/><td>1,200</td></tr></tbody></table>
        <table-wrap-foot><fn><label>1</label><p>Estimated.</p></fn></table-wrap-foot></table-wrap>"""
    (table,) = tables(jats(f"<floats-group>{wrap}</floats-group>"))
    assert table["N"].tolist() == [12, 1200]
    assert (table.attrs["caption"], table.attrs["notes"][0]) == ("Table 1", "1 Estimated.")
    with fails("INVALID_INPUT", "only pictures"):
        tables(jats("<body><table-wrap><graphic/></table-wrap></body>"))


def test_real_articles_lose_no_word_table_or_reference():
    for path in sorted(needs.shared("scholarly", "jats").glob("*.xml")):
        body = path.read_bytes()
        page, article = read(body), next(ElementTree.fromstring(body).iter("article"))
        kept = set(re.findall(r"[a-z]{5,}", page.text))
        for part in ("body", "back", "floats-group", "front/article-meta/abstract"):
            for element in article.findall(f"{part}//*"):
                if "}" not in element.tag and element.tag not in ("tex-math", "object-id"):
                    words = re.findall(r"\b[a-z]{5,}(?= )", element.text or "")
                    assert kept.issuperset(words[1:]), (path.name, element.tag)
        assert all([page.title, page.authors, page.doi, page.venue, page.published])
        assert len(tables(body)) == len(list(article.iter("table")))


def test_a_feed_has_a_section_for_each_entry():
    page = read(
        rss(
            "<title>Cover &amp; kelp</title><link>/posts/1</link>"
            "<pubDate>Mon, 02 Mar 2020 23:30:00 -0800</pubDate><description><![CDATA["
            "<p>Up 10<sup>2</sup>.<script>alert(1)</script><!-- never closed]]></description>",
            "<title>Second</title><description>Plain *words*.</description>",
            prolog='<?xml version="1.0"?><?xml-stylesheet href="a.xsl"?>',
        ),
        "text/html",
    )
    assert (page.title, page.notice) == ("Reef news", None)
    assert page.text == (
        "# Reef news\n\n## [Cover & kelp](https://example.org/posts/1)\n\n2020-03-02\n\n"
        "Up 10<sup>2</sup>.\n\n## Second\n\nPlain \\*words\\*."
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_pictures_words_never_replace_its_entrys_own(order):
    own = "<title>Storm</title><description>Urchins are back.</description>"
    picture = (
        '<m:content xmlns:m="http://search.yahoo.com/mrss/"><m:title>A diver</m:title>'
        '<m:description type="plain">A diver holds a slate above the reef.</m:description>'
        "</m:content>"
    )
    assert read(rss("".join([own, picture][::order]), picture)).text == (
        "# Reef news\n\n## Storm\n\nUrchins are back.\n\n"
        "## A diver\n\nA diver holds a slate above the reef."
    )


@pytest.mark.parametrize(
    "group",
    [
        "<collab-alternatives><collab>Reef Watch</collab><collab>Vigía</collab>"
        "</collab-alternatives>",
        "<collab-name>Reef Watch</collab-name>",
        "<collab-wrap><collab-name-alternatives><collab-name>Reef Watch</collab-name>"
        "<collab-name>Vigía</collab-name></collab-name-alternatives><contrib-group><contrib>"
        "<name><surname>Ito</surname></name></contrib></contrib-group></collab-wrap>",
    ],
)
def test_a_group_is_a_jats_author_in_each_form(group):
    meta = f"<contrib-group><contrib>{group}</contrib></contrib-group>"
    assert read(jats(meta=meta)).authors == ("Reef Watch",)


def test_an_atom_feeds_plain_text_stays_text():
    entry = "<entry><title>a &lt;b&gt; c</title><author><name>Ana</name></author></entry>"
    page = read(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>')
    assert page.text == "## a \\<b> c\n\nAna"


def test_a_feed_that_is_cut_short_says_so():
    page = read(rss("<title>One</title>", "<title>Two</title>")[:-40])
    assert "## One" in page.text
    assert "entries may be missing" in page.notice


@pytest.mark.parametrize(
    "body",
    [
        jats(prolog=ENTITIES.format("article")),
        jats(prolog=ENTITIES.format("article")).encode("utf-16"),
        jats(prolog='<!DOCTYPE article [<!ENTITY b SYSTEM "secret.txt">]>'),
        rss(prolog=f'\n<?xml version="1.0"?><!-- <a> -->{ENTITIES.format("rss")}'),
        docx(paragraph("&b;"), prolog=ENTITIES.format("w:document")),
    ],
    ids=["jats", "utf-16", "external", "feed", "docx"],
)
def test_entities_are_refused(body):
    page = read(body)
    assert not page.text
    assert "declares entities" in page.notice


@pytest.mark.parametrize("part", ["word/document.xml", "xl/workbook.xml"])
def test_a_zip_bomb_is_refused(part):
    with fails("WEB_TOO_LARGE", "would expand"):
        tables(zipped({part: b" " * 25_000_000}))
    with fails("INVALID_INPUT", "declares entities"):
        tables(zipped({part: ENTITIES.format("a") + "<a/>"}))


@pytest.mark.parametrize(
    "body",
    [
        jats()[:-20],
        jats("<body>" + "<p>" * 5000 + "</p>" * 5000 + "</body>"),
        "<pmc-articleset><error>No such id</error></pmc-articleset>",
        zipped({"word/document.xml": "<a/>"}),
        docx(paragraph("Text"))[:-10],
    ],
    ids=["cut", "deep", "no article", "no body", "cut zip"],
)
def test_a_damaged_document_has_a_notice(body):
    page = read(body)
    assert (page.status, page.text) == ("ok", "")
    assert page.notice.startswith("This file was not read")
