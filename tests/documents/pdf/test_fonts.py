"""What a font draws is read, whatever it says that it draws, or else is not confirmed."""

from string import ascii_lowercase

import pytest

from tests.support.formats.pdfs import document, lines, stream, text

SENTENCE = "the survey covered twelve reefs by pairs of divers making good maps"
BAR, LOW_BAR = "80 {} 620 50 re f ".format, "80 0 620 50 re f "
SHAPES = {
    "−": BAR(260),
    "=": BAR(160) + BAR(360),
    "+": BAR(285) + "365 0 50 620 re f",
    "±": BAR(380) + "365 130 50 550 re f " + LOW_BAR,
    "×": "50 w 120 40 m 660 580 l 120 580 m 660 40 l S",
    "<": "50 w 1 j 680 570 m 100 300 l 680 30 l S",
    "≥": "50 w 1 j 100 660 m 680 410 l 100 160 l S " + LOW_BAR,
    "�": "50 w 100 30 m 680 30 l 390 650 l s",
}


def type3(glyphs, name="", mapped=True):
    """`glyphs` has the drawing and the ink's bottom and top for each character."""
    names = {c: f"uni{ord(c):04X}" if mapped else f"g{at}" for at, c in enumerate(glyphs)}
    codes = " ".join(f"{ord(c)}/{glyph}" for c, glyph in names.items())
    procedures = "".join(f"/{glyph} {7 + at} 0 R" for at, glyph in enumerate(names.values()))
    font = (
        f"<</Type/Font/Subtype/Type3{name and '/BaseFont/' + name}/FontBBox[0 -220 800 720]"
        f"/FontMatrix[.001 0 0 .001 0 0]/FirstChar 32/LastChar 255/Widths[{'800 ' * 224}]"
        f"/Encoding<</Differences[{codes}]>>/CharProcs<<{procedures}>>>>"
    )
    return [font, *(stream(f"800 0 60 {lo} 720 {hi} d1 {ink}") for ink, lo, hi in glyphs.values())]


def with_sign(code, font, turn="1 0 0 1 0 0 cm", **options):
    drawn = f"{turn} BT /F 11 Tf 72 500 Td (Cover changed by ) Tj /G 11 Tf ({code}) Tj "
    return document(drawn + "/F 11 Tf (1.6 points a year.) Tj ET", objects=font, **options)


def to_unicode(pairs, font="Helvetica"):
    listed = "".join(f"<{ord(code):02x}> <{ord(said):04x}>\n" for code, said in pairs.items())
    cmap = stream(f"{len(pairs)} beginbfchar\n{listed}endbfchar")
    return [f"<</Type/Font/Subtype/Type1/BaseFont/{font}/ToUnicode 7 0 R>>", cmap]


@pytest.mark.parametrize("sign", SHAPES)
def test_a_sign_font_is_read_by_its_shapes(fetch, sign):
    pdf = fetch(with_sign("2", type3({"2": (SHAPES[sign], -20, 700)}, "ABCDEF+AdvP7DA6")))

    assert pdf.text.replace("\\", "") == f"Cover changed by {sign}1.6 points a year."
    assert bool(pdf.notice) is (sign == "�")
    assert not pdf.quote("changed by 21.6 points")


@pytest.mark.parametrize("code", "5¼")
def test_a_figure_that_floats_above_the_line_gives_any_font_away(fetch, code):
    pdf = fetch(with_sign(code, type3({code: (SHAPES["="], 160, 410)}, "Unheard")))

    assert pdf.quote("changed by =1.6 points")


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_sign_is_read_however_its_page_is_turned(fetch, rotation):
    font = type3({"2": (SHAPES["≥"], -20, 700)}, "AdvP7DA6")
    page = f"/Rotate {rotation}/CropBox[20 30 600 780]"

    assert "≥1.6" in fetch(with_sign("2", font, "0 1 -1 0 612 0 cm", page=page)).text


def test_nothing_that_touches_an_unread_sign_is_confirmed(fetch, web):
    pdf = fetch(with_sign("2", type3({"2": (SHAPES["�"], 0, 700)}, "AdvP7DA6")))

    assert "could not be read" in pdf.notice
    assert pdf.quote("points a year")
    assert not pdf.quote("by �1.6 points")
    assert not pdf.quote("1.6 points a year")
    cited = f'"1.6 points a year" ({pdf.row.hash}) and "Cover changed by �1.6" ({pdf.row.hash})'
    assert web.check_quotes(cited)["status"].tolist() == ["not found"] * 2


@pytest.mark.parametrize("said", ["m", "\uf06d"])
def test_a_letter_of_the_symbol_font_is_greek(fetch, said):
    drawn = "BT /F 11 Tf 72 500 Td (Each had 50 ) Tj /G 11 Tf (m) Tj /F 11 Tf (g.) Tj ET"

    assert (
        fetch(document(drawn, objects=to_unicode({"m": said}, "Symbol"))).text == "Each had 50 μg."
    )


def test_a_font_that_names_the_wrong_letters_is_not_believed(fetch):
    wrong = dict(zip(ascii_lowercase, ascii_lowercase[2:] + "ab", strict=True))
    page = lines("This line is sound.") + text(72, 300, SENTENCE + " 14", font="G")
    pdf = fetch(document(page, objects=to_unicode(wrong | {"4": "9"}, "Times-Roman")))

    assert "garbled" in pdf.notice
    assert pdf.quote("This line is sound")
    assert not pdf.quote("19")


def test_capitals_that_are_named_as_small_letters_are_believed(fetch):
    small = dict(zip("ACEMNORS", "acemnors", strict=True))
    drawn = SENTENCE.translate(str.maketrans("acemnors", "ACEMNORS"))

    assert (
        fetch(document(text(72, 300, drawn, font="G"), objects=to_unicode(small))).text == SENTENCE
    )


@pytest.mark.parametrize(("shift", "is_read"), [(0, True), (3, False)])
def test_a_font_with_no_map_is_believed_if_its_letters_have_the_right_heights(
    fetch, shift, is_read
):
    glyphs = {}
    for code, drawn in zip(ascii_lowercase, (ascii_lowercase * 2)[shift:], strict=False):
        low, high = -200 if drawn in "gjpqy" else 0, 690 if drawn in "bdfhkl" else 450
        glyphs[code] = f"60 {low} 660 {high - low} re f", low, high
    pages = [text(72, 300, words, font="G") for words in (SENTENCE, "pumps were very big")]
    pdf = fetch(document(*pages, objects=type3(glyphs, mapped=False)))

    assert bool(pdf.quote("twelve reefs")) is bool(pdf.quote("were very big")) is is_read


def test_a_fonts_own_raised_figure_is_not_one_more_digit(fetch):
    drawn = text(72, 300, "Each held 10\xb3 cells.", font="G")
    font, cmap = to_unicode({"\xb3": "3"})

    pdf = fetch(document(drawn, objects=[font[:-2] + "/Encoding/WinAnsiEncoding>>", cmap]))

    assert pdf.text == "Each held 10³ cells."


@pytest.mark.parametrize("said", "\u2010\u2011\xad")
def test_a_word_is_joined_however_its_hyphen_is_coded(fetch, said):
    page = text(72, 130, "It took the detec-", font="G") + text(72, 142, "tion of bleaching.")

    assert fetch(document(page, objects=to_unicode({"-": said}))).quote(
        "the detection of bleaching"
    )


@pytest.mark.parametrize("said", ["002d", "00ad", "2011"])
def test_a_tagged_hyphen_stays_in_its_line(fetch, said):
    hyphen = f"/Span<</ActualText<feff{said}>>> BDC (-) Tj EMC"
    drawn = f"(An ever) Tj {hyphen} (rising detec) Tj {hyphen} (tion rate.) '"
    page = f"BT /F 11 Tf 13 TL 72 600 Td {drawn} ET"

    assert fetch(document(page)).text.split() == ["An", "ever-rising", "detection", "rate."]
