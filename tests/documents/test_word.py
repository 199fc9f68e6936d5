"""A Word file reads as Word shows it."""

import pytest

from tests.documents.test_documents import read, tables
from tests.support.formats.office import docx, paragraph, run

SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
COMPATIBILITY = 'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'


def field(*instruction, shown="", data=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    pieces = "".join(f"<w:r><w:instrText>{piece}</w:instrText></w:r>" for piece in instruction)
    result = shown and mark("separate", "") + run(shown)
    return mark("begin", f"<w:ffData>{data}</w:ffData>") + pieces + result + mark("end", "")


@pytest.mark.parametrize(
    ("instruction", "address"),
    [
        (r'HYPERLINK "https://a.example/p" \l "s2"', "https://a.example/p#s2"),
        (r' HYPERLINK \l "s2" \o "A tip" "https://a.example/p" \h', "https://a.example/p#s2"),
        (r'HYPERLINK "https://a.example/p#s1" \t "_blank"', "https://a.example/p#s1"),
        (r"hyperlink https://a.example/p \l s2 \* MERGEFORMAT", "https://a.example/p#s2"),
        (r'HYPERLINK "https://a.example/" \l ":~:text=a b"', "https://a.example/#:~:text=a%20b"),
    ],
)
def test_a_link_field_gives_its_whole_address(instruction, address):
    split = field(instruction[:14], instruction[14:], shown="here")
    simple = f"<w:fldSimple w:instr='{instruction}'>{run('here')}</w:fldSimple>"
    for link in (split, simple):
        assert read(docx(paragraph("See ", link, "."))).text == f"See [here]({address})."


def test_text_in_a_font_of_signs_is_those_signs():
    styles = (
        f'<w:style w:type="character" w:styleId="Greek"><w:rPr>{SYMBOL}</w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Unit"><w:basedOn w:val="Greek"/></w:style>'
        f'<w:style w:type="paragraph" w:styleId="Signs"><w:rPr>{SYMBOL}</w:rPr></w:style>'
    )
    ways = [run("m", SYMBOL), run("\uf06d", SYMBOL), run("μ", SYMBOL)]
    ways.append(run("m", '<w:rStyle w:val="Unit"/><w:rFonts w:hint="eastAsia"/>'))
    latin = run("g", '<w:rFonts w:ascii="Arial"/>')
    body = docx(
        *(paragraph("50 ", way, "g") for way in ways),
        paragraph("50 m", latin, properties='<w:pStyle w:val="Signs"/>'),
        styles=styles,
    )
    assert read(body).text.split("\n\n") == ["50 μg"] * 5


def test_a_symbol_that_cannot_be_read_is_counted():
    page = read(docx(paragraph("5 ", '<w:r><w:sym w:font="Signs" w:char="F041"/></w:r>', " 7")))
    assert "Left out 1 symbol" in page.notice


def test_a_form_shows_its_answers():
    control = (
        '<w:sdt xmlns:x="http://schemas.microsoft.com/office/word/2010/wordml"><w:sdtPr>'
        '<x:checkbox><x:checked x:val="{}"/></x:checkbox></w:sdtPr>'
        f"<w:sdtContent>{run('o')}</w:sdtContent></w:sdt>"
    ).format
    ticked = field("FORMCHECKBOX", data="<w:checkBox><w:checked/></w:checkBox>")
    blank = field("FORMCHECKBOX", data='<w:checkBox><w:default w:val="0"/></w:checkBox>')
    entries = '<w:result w:val="1"/><w:listEntry w:val="North"/><w:listEntry w:val="South"/>'
    body = docx(
        paragraph(control(0), " Yes ", control(1), " No"),
        paragraph(ticked, " Yes ", blank, " No"),
        paragraph("Site: ", field("FORMDROPDOWN", data=f"<w:ddList>{entries}</w:ddList>")),
    )
    assert read(body).text == "☐ Yes ☒ No\n\n☒ Yes ☐ No\n\nSite: South"


def test_a_name_merged_downwards_takes_the_next_row_into_the_header():
    def row(*cells, properties=""):
        pairs = (cell if isinstance(cell, tuple) else (cell, "") for cell in cells)
        inside = (f"<w:tc><w:tcPr>{how}</w:tcPr>{paragraph(text)}</w:tc>" for text, how in pairs)
        return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(inside)}</w:tr>"

    top = ("Site", '<w:vMerge w:val="restart"/>'), ("Cover", '<w:gridSpan w:val="2"/>')
    rows = row(*top, properties="<w:tblHeader/>") + row(("", "<w:vMerge/>"), "Mean", "SD")
    (table,) = tables(docx(f"<w:tbl>{rows}{row('North', '41', '3')}</w:tbl>"))
    assert table.to_dict("list") == {"Site": ["North"], "Cover / Mean": [41], "Cover / SD": [3]}


def test_a_text_box_is_read_once_and_other_drawn_words_are_counted():
    box = f"<oval><w:txbxContent>{paragraph('Cover fell.')}</w:txbxContent></oval>"
    newer, older = f"<w:drawing>{box}</w:drawing>", f"<w:pict>{box}</w:pict>"
    both = (
        f"<mc:AlternateContent {COMPATIBILITY}><mc:Choice>{newer}</mc:Choice>"
        f"<mc:Fallback>{older}</mc:Fallback></mc:AlternateContent>"
    )
    for drawn in (newer, older, both):
        page = read(docx(paragraph("Finding:", f"<w:r>{drawn}</w:r>")))
        assert (page.text, page.notice) == ("Finding:\n\nCover fell.", None)
    smart_art = paragraph("Steps:", "<w:r><w:drawing><relIds/></w:drawing></w:r>")
    assert "words in 1 drawing" in read(docx(smart_art)).notice


@pytest.mark.parametrize(
    ("fonts", "shown"),
    [
        ("", "μγ ≤"),
        ('w:asciiTheme="minorHAnsi" w:hAnsiTheme="minorHAnsi"', "mg £"),
        ('w:ascii="Arial"', "mg ≤"),
        ('w:hAnsi="Arial"', "μγ £"),
    ],
)
def test_a_runs_own_fonts_replace_the_symbol_font_of_its_style(fonts, shown):
    style = f'<w:style w:type="character" w:styleId="Signs"><w:rPr>{SYMBOL}</w:rPr></w:style>'
    signs = run("mg £", f'<w:rStyle w:val="Signs"/><w:rFonts {fonts}/>')
    assert read(docx(paragraph(signs), styles=style)).text == shown
