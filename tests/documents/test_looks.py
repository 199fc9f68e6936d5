"""What style sheets hide, and raised or struck figures in workbooks and titles."""

import io
from html import escape

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

import webmagic
from tests.documents.samples import paragraphs
from tests.documents.test_documents import jats, read, rss, tables
from tests.support.formats.office import docx, paragraph, run, zipped

DEPTH = '<span class="m md:inline">12</span>'
DEPTH += '<span class="ft big md:hidden" id="f" data-unit="ft">39</span>'


@pytest.mark.parametrize(
    ("css", "shown"),
    [
        (".ft { display: none }", "12"),
        ("#f{visibility:hidden}", "12"),
        ("/* .m{display:none} */ a:hover,.metric .ft{color:red;display:none}", "12"),
        (".metric span:not(.m){display:none}", "12"),
        ("span[data-unit=ft]{display:none}", "12"),
        (".m,.ft{display:none}.metric .m{display:inline}", "12"),
        (".big.ft{display:inline}.ft{display:none!important}", "12"),
        (".m{display:none}@media (min-width:40em){.ft{display:none}.m{display:inline}}", "12"),
        ("@media print{.m{display:none}}.ft{display:none}", "12"),
        (".ft{display:none}@media (max-width:600px){.ft{display:inline}.m{display:none}}", "12"),
        (".imperial .m{display:none}.m:hover{display:none}.ft{display:none}", "12"),
        (r".m{display:none}.md\:inline{display:inline}.md\:hidden{display:none}", "12"),
        (".m,.ft{display:none}@layer a{@media (width>=48rem){.m{display:inline}}}", "12"),
        (".m{display:none}.metric span{display:inline}#f{display:none}", "12"),
        ("@supports not (display:grid){.m{display:none}}.ft{display:none}", "12"),
        (".imperial{color:red;.m{display:none}}.ft{display:none}", "12"),
        (".ft{display:none}.big{display:inline}.m{display:none}", "39"),
    ],
)
def test_words_that_the_pages_own_sheet_hides_are_left_out(css, shown):
    rows = f"<tr><th>Site<th>Depth<tr><td>North<td>{DEPTH}<tr><td>South<td>20"
    html = f"<style>{css}</style><div class=metric><p>It is {DEPTH} deep.</p><table>{rows}</table>"
    assert tables(html)[0]["Depth"].tolist() == [int(shown), 20]
    assert f"It is {shown} deep." in read(html).text


def test_a_hidden_column_goes_whole():
    rows = "<tr><th>Site<th class=k>Key<th>Fish<tr><td>North<td class=k>1<td>41"
    (table,) = tables(f"<style>.k{{display:none}}</style><table>{rows}</table>")
    assert table.to_dict("list") == {"Site": ["North"], "Fish": [41]}


@pytest.mark.parametrize(
    ("fold", "is_read"),
    [
        ("<dl class=accordion><dt>Permit?<dd hidden>{}</dl>", True),
        ("<ul id=faq><li><h3>Permit?</h3><div style='display:none'>{}</div></ul>", True),
        ("<h3 aria-controls=a>Permit?</h3> <div id=a hidden>{}</div>", True),
        ("<style>.a{{display:none}}</style><h3>Permit?</h3><div class=a>{}</div>", True),
        ("<dl><dt>Permit?<dd hidden>{}</dl>", False),
        ("<dl class=accordion><dt>Permit?<dd>No. <span hidden>{}</span></dl>", False),
    ],
)
def test_a_closed_fold_is_read(fold, is_read):
    answer = "Every diver needs a permit from the park office before the first dive."
    text = webmagic.read_page(f"<main>{paragraphs()}{fold.format(answer)}</main>").text
    assert (answer in text) == is_read


def test_raised_and_struck_figures_in_a_workbook_are_no_extra_digits():
    raised, struck = InlineFont(vertAlign="superscript"), InlineFont(strike=True)
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    sheet = workbook.create_sheet("Counts")
    sheet["B2"], sheet["C2"] = "Cells", "Fish"
    sheet["B3"] = CellRichText("10", TextBlock(raised, "6"))
    sheet["B4"] = CellRichText(TextBlock(struck, "90"), "65")
    sheet["B5"] = CellRichText("90", TextBlock(InlineFont(b=True), "65"))
    sheet["B6"] = 90
    sheet["B5"].font = sheet["B6"].font = Font(strike=True)  # as Excel saves a struck first run
    for row in range(3, 7):
        sheet[f"C{row}"] = CellRichText("1", TextBlock(InlineFont(b=True), str(row)))
    workbook.save(file)

    (table,) = tables(file.getvalue())

    assert table["Cells"].tolist() == ["10⁶", "~~90~~65", "~~90~~65", "~~90~~"]
    assert table["Fish"].tolist() == [13, 14, 15, 16]


def test_a_workbooks_shared_strings_keep_their_raised_figures():
    cells = "".join(f'<row r="{n + 1}"><c r="A{n + 1}" t="s"><v>{n}</v></c></row>' for n in (0, 1))
    power = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>-3</t></r>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relation = f'<Relationship Id="{{0}}" Type="{kind}/{{0}}" Target="{{1}}"/>'.format
    parts = {
        "_rels/.rels": f"<Relationships>{relation('officeDocument', 'xl/workbook.xml')}"
        "</Relationships>",
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>'
        '<sheet name="A" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": "<Relationships>"
        f"{relation('worksheet', 'worksheets/a.xml')}</Relationships>",
        "xl/worksheets/a.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst><si><t>Dose</t></si><si>{power}</si></sst>",
    }
    assert tables(zipped(parts))[0]["Dose"].tolist() == ["10⁻³"]


TITLE = "<s>Old</s> CO<sub>2</sub> at 10<sup>4</sup> sites"
WORD_TITLE = (
    run("Old", "<w:strike/>"),
    " CO",
    run("2", '<w:vertAlign w:val="subscript"/>'),
    " at 10",
    run("4", '<w:vertAlign w:val="superscript"/>'),
    " sites",
)


@pytest.mark.parametrize(
    "body",
    [
        f"<title>CO2 at 104 sites</title><h1>{TITLE}</h1>{paragraphs()}",
        f'<meta name=citation_title content="{TITLE[11:]}">{paragraphs()}',
        f'<meta name=citation_title content="CO2 at 104 sites"><h1>{TITLE[11:]}</h1>{paragraphs()}',
        jats().replace("Reefs", TITLE.replace("s>", "strike>")),
        jats().replace("Reefs", "CO₂ at <msup><mn>10</mn><mn>4</mn></msup> sites"),
        rss().replace("Reef news", escape(TITLE)),
        docx(
            paragraph(*WORD_TITLE, properties='<w:pStyle w:val="T"/>'),
            styles='<w:style w:type="paragraph" w:styleId="T"><w:name w:val="Title"/></w:style>',
        ),
    ],
    ids=["heading", "tag", "flat tag", "jats", "mathml", "feed", "word"],
)
def test_a_title_keeps_raised_figures_and_drops_struck_words(body):
    assert read(body).title == "CO₂ at 10⁴ sites"


def test_words_stay_when_there_are_too_many_rules_to_tell():
    others = "".join(f".page{n} .m{{display:inline}}" for n in range(300))
    css = f".m{{display:none}}{others}.metric .m{{display:inline}}"
    html = f"<style>{css}</style><p class=metric>It is <span class=m>12</span> deep."
    assert "It is 12 deep." in read(html).text
