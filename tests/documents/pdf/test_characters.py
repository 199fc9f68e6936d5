"""The text is what the page prints, or a notice says that it may not be."""

import pytest

from tests.support.formats.pdfs import document, lines, stream, text

SENTENCE = "The survey covered twelve reefs over three seasons."


def shifted(before, small, after, rise, size=7):
    return (
        f"BT /F 11 Tf 72 600 Td ({before}) Tj /F {size} Tf {rise} Ts ({small}) Tj "
        f"/F 11 Tf 0 Ts ({after}) Tj ET"
    )


@pytest.mark.parametrize(
    ("content", "written"),
    [
        (shifted("It held 10", "6", " cells.", 4), "It held 10⁶ cells."),
        (shifted("It held 10", "-12", " g.", 4), "It held 10⁻¹² g."),
        (shifted("It held 10", "6", " cells.", 4, size=11), "It held 10⁶ cells."),
        (shifted("Seen in 2019", "3,4", " too.", 4), "Seen in 2019³,⁴ too."),
        (shifted("More CO", "2", " here.", -2), "More CO₂ here."),
        (shifted("About 2", "n", " steps.", 4), "About 2<sup>n</sup> steps."),
        (shifted("On the 2", "nd", " dive.", 4), "On the 2nd dive."),
        (shifted("", "14", "C dating", 4), "¹⁴C dating"),
    ],
)
def test_what_is_raised_or_lowered_stays_so(fetch, content, written):
    assert fetch(document(content)).text == written


def test_a_power_is_not_one_more_digit(fetch):
    pdf = fetch(document(shifted("It held 10", "6", " cells.", 4)))

    assert pdf.quote("held 10⁶ cells")
    assert not pdf.quote("held 106 cells")
    assert not pdf.quote("held 10")


@pytest.mark.parametrize(
    ("drawn", "word"),
    [
        (r"[(by M) -111 (\250) 444 (uller)] TJ", "by Müller"),
        (r"[(by Jose) 444 (\264) -111 ( Lund)] TJ", "by José Lund"),
        (r"[(a fac) 416 (\270) -83 (ade)] TJ", "a façade"),
        (r"[(by ) -167] TJ 2.5 Ts (\264) Tj 0 Ts [500 (Emile)] TJ", "by Émile"),
        (r"(x^2 and ~5) Tj", "x^2 and ~5"),
    ],
)
def test_an_accent_drawn_over_a_letter_joins_it(fetch, drawn, word):
    assert fetch(document(f"BT /F 11 Tf 72 600 Td {drawn} ET")).text == word


def test_punctuation_is_the_pages_own_and_is_not_markup(fetch):
    printed = "It’s “odd”—a*b*c, 3–5, <b>x</b> and [a](b) | _c_"
    pdf = fetch(document(lines(printed)))

    assert pdf.text.startswith("It’s “odd”—a\\*b\\*c, 3–5, \\<b>")
    assert pdf.quote(printed)
    assert not pdf.quote("abc")


@pytest.mark.parametrize(
    ("first", "second", "quotation"),
    [
        ("Divers saw a long-", "term decline.", "a long-term decline"),
        ("Divers saw a sub-", "stantial loss.", "a substantial loss"),
        ("Divers saw a reef-", "building coral.", "a reef-building coral"),
        ("Divers saw the last reef-", "builder.", "the last reef-builder."),
        ("Divers saw a short-", "age of fish.", "a shortage of fish"),
        ("Divers stayed for 10-", "20 minutes.", "for 10-20 minutes"),
        ("Divers came in 1990–", "2005 only.", "in 1990–2005 only"),
        ("Divers saw COVID-", "19 cases.", "COVID-19 cases"),
        ("Divers did pre-", "and post-dive checks.", "pre- and post-dive"),
    ],
)
def test_a_true_quotation_is_found_across_a_hyphen(fetch, first, second, quotation):
    assert fetch(document(lines(first, second))).quote(quotation)


def test_a_hyphen_within_a_line_must_be_quoted_as_it_is(fetch):
    pdf = fetch(
        document(lines("They re-signed it, and then they all had a sub-", "stantial meal."))
    )

    assert not pdf.quote("They resigned it")


def test_the_rest_of_the_document_settles_a_hyphen(fetch):
    pdf = fetch(
        document(lines("A reef-builder is a reef-", "builder, and lowland is low-", "land."))
    )

    assert pdf.text == "A reef-builder is a reef-builder, and lowland is lowland."


def in_font(*glyphs):
    """Draw glyphs from left to right, in a font that maps each to the letters given."""
    codes = {glyph: 97 + number for number, glyph in enumerate(dict.fromkeys(glyphs))} | {" ": 32}
    pairs = "".join(f"<{code:02x}> <{g.encode('utf-16-be').hex()}>\n" for g, code in codes.items())
    cmap = (
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
        f"{len(codes)} beginbfchar\n{pairs}endbfchar endcmap"
    )
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 7 0 R>>"
    drawn = "".join(chr(codes[glyph]) for glyph in glyphs)
    return document(text(200, 200, drawn, font="G"), objects=[font, stream(cmap)])


@pytest.mark.parametrize(
    "glyphs",
    [
        ["س", "لا", "م"],
        ["ا", "لأ", "م", "ل", " ", "و", "ا", "ل", "س", "لا", "م"],
        [*"שלום עולם"],
    ],
)
def test_right_to_left_text_is_in_reading_order(fetch, glyphs):
    assert fetch(in_font(*reversed(glyphs))).text == "".join(glyphs)


def test_a_number_keeps_its_order_in_right_to_left_text(fetch):
    assert fetch(in_font(*"םוי 120 ירחא")).text == "אחרי 120 יום"


def test_ligatures_are_spelled_out_and_rare_letters_kept(fetch):
    assert fetch(in_font("ﬁ", "n", " ", "𝛼", " ", "n")).text == "fin 𝛼 n"


@pytest.mark.parametrize("shift", [-29, 3, 200])
def test_a_font_with_no_map_is_noticed_on_its_own_page(fetch, shift):
    font = [
        "<</Type/Font/Subtype/Type0/BaseFont/AAAAAA+B/Encoding/Identity-H/DescendantFonts[7 0 R]>>",
        "<</Type/Font/Subtype/CIDFontType2/BaseFont/AAAAAA+B/CIDToGIDMap/Identity/DW 600"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>",
    ]
    glyphs = "".join(f"{ord(letter) + shift:04x}" for letter in SENTENCE)
    garbled = f"BT /G 11 Tf 72 100 Td <{glyphs}> Tj ET " + lines(*[SENTENCE] * 30)

    pdf = fetch(document(lines(SENTENCE), garbled, lines("The end."), objects=font))

    assert "garbled on 1 of 3 pages (2)" in pdf.notice


def test_a_font_that_drops_half_of_a_ligature_is_noticed(fetch):
    cmap = (
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
        "1 beginbfchar <23> <0069> endbfchar endcmap"
    )
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 7 0 R>>"
    page = text(
        72, 200, "nine divers in six pairs lived in this tiny inn since its #rst night", 9, "G"
    )

    assert "Letters may be missing" in fetch(document(page, objects=[font, stream(cmap)])).notice


def test_the_hidden_text_of_a_scan_is_read_with_a_notice(fetch):
    pdf = fetch(document(lines("Typed."), *["3 Tr " + lines(SENTENCE, y=300)] * 2))

    assert pdf.quote(SENTENCE).page == 2
    assert "2 of 3 pages (2–3), as OCR leaves" in pdf.notice


@pytest.mark.parametrize(
    ("field", "shown"),
    [
        ("/FT/Tx/V(412)", "Answer: 412"),
        ("/FT/Ch/Ff 131072/Opt[(North)(South)]/V(South)", "Answer: South"),
        ("/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 7 0 R>>>>", "Answer: ☒"),
        ("/FT/Btn/V/Off/AS/Off/AP<</N<</Yes 7 0 R>>>>", "Answer: ☐"),
        ("/FT/Tx/V(412)/AP<</N 7 0 R>>", "Answer: 412"),
        ("/FT/Tx/Ff 8192/V(secret)", "Answer:"),
    ],
)
def test_a_forms_answer_follows_its_label(fetch, field, shown):
    widget = f"<</Type/Annot/Subtype/Widget/T(answer)/F 4/Rect[200 587 320 604]{field}>>"
    look = stream("BT /F 11 Tf 2 5 Td (412) Tj ET", "/Subtype/Form/BBox[0 0 120 17]")
    form = {"page": "/Annots[6 0 R]", "catalog": "/AcroForm<</Fields[6 0 R]>>"}

    assert fetch(document(text(72, 200, "Answer:"), objects=[widget, look], **form)).text == shown


def test_a_lowered_figure_under_a_raised_one_keeps_its_place_in_the_sentence(fetch):
    page = (
        text(72, 130, "The reef lies at a depth of 5.1")
        + text(202, 126, "+0.35", size=7)
        + text(202, 133, "-0.25", size=7)
        + text(225, 130, "metres at low tide, and was")
        + text(72, 142, "surveyed by divers in each of the three seasons of the study.")
    )
    written = fetch(document(page)).text
    assert written.replace("⁵ ₋", "⁵₋").startswith(
        "The reef lies at a depth of 5.1⁺⁰.³⁵₋₀.₂₅ metres at low tide, and was surveyed"
    )


def test_signs_as_tex_draws_them_stay_with_their_numbers(fetch):
    names = "/Encoding<</Differences[65/radical/slash]>>/ToUnicode 7 0 R"
    letters = stream("2 beginbfchar <41> <221A> <42> <0338> endbfchar")
    widths = "/FirstChar 65/LastChar 66/Widths[800 280]"
    font = f"<</Type/Font/Subtype/Type1/BaseFont/Symbol{names}{widths}>>"
    page = (
        text(72, 118, SENTENCE)
        + text(72, 130, "The ratio was")
        + text(136, 122, "A", font="G")
        + text(144, 130, "2 for n")
        + text(177, 130, "B", font="G")
        + text(177, 130, "= 5 in every one.")
    )
    assert (
        "The ratio was √2 for n ≠ 5 in every one."
        in fetch(document(page, objects=[font, letters])).text
    )


def test_a_thin_space_may_be_quoted_or_not_except_within_a_number(fetch):
    pdf = fetch(document(lines("Each pup (n=12) had 5 mg at P < 0.05 on days 1 2 and 3.")))

    assert pdf.quote("Each pup (n = 12) had 5mg at P<0.05")
    assert not pdf.quote("Each pup (n = 1")
    assert not pdf.quote("P<0.05 on days 12 and 3")
