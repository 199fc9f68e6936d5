"""Paragraphs, headings and lists come in the order in which they are read."""

import io

import pypdfium2
import pytest

from tests.support.formats.pdfs import cells, document, grid, lines, scatter_plot, text
from tests.support.needs import shared
from webmagic.documents import read_body
from webmagic.documents.pdf import read_pdf
from webmagic.documents.pdf.plots import without_dense_plots

FULL = "the divers counted corals along each transect and"


def prose(first, last, **place):
    return lines(first, FULL, FULL, last, **place)


def test_headings_paragraphs_and_lists(fetch):
    page = (
        text(72, 130, "Reef survey", 20)
        + text(72, 170, "Methods", font="B")
        + prose("On the first day of the season in the lagoon all", "rested.", y=182)
        + lines("• Masks", y=250)
        + lines("• Spare straps", x=90, y=262)
        + lines("• Fins", y=274)
        + lines("# is not a heading", y=310)
    )

    assert fetch(document(page)).text == (
        "# Reef survey\n\n## Methods\n\n"
        f"On the first day of the season in the lagoon all {FULL} {FULL} rested.\n\n"
        "- Masks\n    - Spare straps\n- Fins\n\n\\# is not a heading"
    )


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3), (3, 2, 1, 0)])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(fetch, order):
    paragraphs = [
        prose("First of all in the northern part of the lagoon", "one."),
        prose("Second of all in the southern part of the bay", FULL, y=220),
        prose("then in the eastern part of the lagoon as well", "two.", x=320),
        prose("Third of all in the western part of the lagoon", "three.", x=320, y=220),
    ]
    pdf = fetch(document("".join(paragraphs[at] for at in order)))

    assert [part.split()[0] for part in pdf.text.split("\n\n")] == ["First", "Second", "Third"]
    assert pdf.quote("each transect and then in the eastern part")


def test_a_sentence_crosses_a_page_past_all_that_stands_between(fetch):
    def page(number, content):
        return (
            text(72, 40, f"Reef Letters 12, page {number}") + content + text(300, 760, str(number))
        )

    first = prose("On the first day of the season in the lagoon all", FULL, y=600)
    note = text(72, 690, "A note on the divers.", 8)
    table = cells([["Site", "Cover"], ["North", "41"]], y=110) + grid(2, 2, y=110)
    second = prose("then they went home to write it all down, while", "slept.", y=200)
    pdf = fetch(document(page(33, first + note), page(34, table + second), page(35, lines("End."))))

    assert pdf.quote("each transect and then they went home").page == 1
    assert [pdf.quote(words).page for words in ("A note on", "went home", "North")] == [1, 2, 2]
    assert pdf.text.count("Reef Letters") == 1
    assert "34" not in pdf.text


def test_values_that_differ_from_page_to_page_are_not_running_text(fetch):
    totals = ["Total: 17", "Total: 95", "Total: 40"]
    pdf = fetch(document(*(lines("A site.") + text(72, 740, total) for total in totals)))

    assert all(map(pdf.quote, totals))


def test_line_numbers_do_not_break_a_sentence(fetch):
    numbers = lines(*map(str, range(21, 33)), x=45)

    assert fetch(document(numbers + lines(*[FULL] * 12))).text == " ".join([FULL] * 12)


def test_a_drop_capital_starts_its_word(fetch):
    page = text(72, 142, "T", 30) + lines("he survey began in the lagoon where all of", FULL, x=91)

    assert fetch(document(page)).quote("The survey began in the lagoon where all of the divers")


@pytest.mark.parametrize(
    ("matrix", "keys"),
    [
        ("0 1 -1 0 792 0", "/Rotate 90"),
        ("0 1 -1 0 792 0", ""),
        ("0 -1 1 0 -200 792", ""),
        ("1 0 0 1 0 0", "/Rotate 180"),
        ("1 0 0 1 0 0", "/CropBox[50 100 600 700]"),
    ],
)
def test_a_turned_or_cropped_page_reads_as_an_upright_one(fetch, matrix, keys):
    rows = [["Site", "Note"], ["North", "calm"]]
    page = f"{matrix} cm " + lines("Two sites.", y=220) + cells(rows, y=250) + grid(2, 2, y=250)

    assert fetch(document(page, page=keys)).text == (
        "Two sites.\n\n| Site | Note |\n| --- | --- |\n| North | calm |"
    )


def test_a_real_two_column_paper(fetch):
    pdf = fetch(shared("sample-pages", "paper_bmc_2014.pdf").read_bytes())
    crossing = "In order to validate the questions before posing them to the study interviewees"
    headings = [line.lstrip("# ") for line in pdf.text.split("\n") if line.startswith("#")]
    wanted = ["Background", "Methods", "Setting", "Results", "Discussion", "References"]

    assert pdf.quote(crossing).page == 2
    assert [heading for heading in headings if heading in wanted] == wanted
    assert pdf.tables()[0].iloc[0].tolist() == ["Privacy given", 99, 1, 97]
    assert not pdf.notice


TITLE = "Coral cover in the northern lagoon"
FIRST_PAGE = text(72, 100, TITLE, 24) + prose("On the first day of the season Okoro and", "left.")


@pytest.mark.parametrize(
    "leftover",
    [
        "PowerPoint Presentation",
        "Slide 1",
        "Document1",
        "final_v3",
        "C:\\\\a",
        "Annual budget memo",
    ],
)
def test_a_leftover_title_gives_way_to_the_printed_one(fetch, leftover):
    assert fetch(document(FIRST_PAGE, info=f"/Title({leftover})")).row.title == TITLE


@pytest.mark.parametrize(
    ("author", "kept"),
    [
        *((name, False) for name in ("jsmith", "BLund2", "Microsoft Office User", "Dell Inc.")),
        ("Tide Writer", False),
        *((name, True) for name in ("Ada King", "Okoro", "World Health Organization", "山田太郎")),
    ],
)
def test_a_login_or_a_brand_is_not_an_author(fetch, author, kept):
    info = f"/Author<feff{author.encode('utf-16-be').hex()}>/Producer(Tide Writer 9.1)"

    assert (fetch(document(FIRST_PAGE, info=info)).row.author == author) is kept


def test_a_long_book_is_read_to_its_end():
    pages = [lines(f"Entry {number * 7}.", y=300) for number in range(1_400)]
    pages[150:1_250] = [""] * 1_100  # blank pages are quicker to read, and count as much
    page = read_body(io.BytesIO(document(*pages)), None, "")

    assert page.text[page.page_starts[1_399] :] == "Entry 9793."
    assert page.notice == read_pdf.NO_TEXT.format("1,100 of 1,400 pages (151–1250)")


def test_past_the_limit_the_notice_names_it():
    page = read_body(io.BytesIO(document(*[""] * (read_pdf.MAX_PAGES + 1))), None, "")

    assert not page.text
    assert f"more than {read_pdf.MAX_PAGES:,} pages" in page.notice


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize(
    "drawing",
    [
        {},
        {"mark": "{x:.3f} {y:.3f} m 100.5 100.5 l S\n", "around": "{}"},
        {"mark": "q 1 0 0 1 {x:.2f} {y:.2f} cm 0 0 1 1 re f Q\n", "around": "{}"},
    ],
    ids=["markers", "strokes", "boxes"],
)
def test_a_dense_plot_leaves_its_text_and_none_of_its_marks(drawing, packed):
    body = scatter_plot(40_000, packed=packed, **drawing)

    with pypdfium2.PdfDocument(without_dense_plots(body)) as thinned:
        assert len(list(thinned[0].get_objects())) == 2
    assert read_body(io.BytesIO(body), None, "").text == "Depth (in q ET) by site.\n\nBelow it."
