"""Tables and columns as journals set them."""

import pytest

from tests.support.formats.pdfs import document, lines, rule, text

NAMES = ["Reef", "Method", "Finding"]


def table(rows, centred=False):
    """Draw a captioned table cell by cell, with no more space between rows than between lines."""
    page, y = text(72, 120, "Table 1 Surveys") + rule(72, 128, 480, 128), 140
    for number, row in enumerate([NAMES, *rows]):
        height = max(cell.count("\n") for cell in row)
        for at, cell in enumerate(row):
            drop = 6 * (height - cell.count("\n")) * centred
            page += lines(*cell.split("\n"), x=72 + 120 * at, y=y + drop) if cell else ""
        y += 12 * (height + 1) + (6 if number == 0 else 0)
    return page + rule(72, 145, 480, 145) + rule(72, y - 6, 480, y - 6)


WRAPPED = [
    ["North\nLagoon", "Belt transect\nPhoto quadrat", "Cover fell"],
    ["", "diver tow", "no change\nSee text"],
    ["south wall", "drop camera", "cover rose"],
]
LONG = [[reef, "Tow", "\n".join(["and the cover of coral fell again there"] * 8)] for reef in "AB"]


@pytest.mark.parametrize(("rows", "centred"), [(WRAPPED, False), (WRAPPED, True), (LONG, False)])
def test_wrapped_cells_make_their_own_rows(fetch, rows, centred):
    (frame,) = fetch(document(table(rows, centred))).tables()

    assert frame.columns.tolist() == NAMES
    assert frame.fillna("").to_numpy().tolist() == [[c.replace("\n", " ") for c in r] for r in rows]


FULL = "divers counted the corals along each of the lines"


def test_columns_above_a_wide_table_stay_apart(fetch):
    left = lines("At first the divers counted corals on all of the lines", *[FULL] * 6, "by hand.")
    right = lines("Later the divers counted corals on all of the lines", "again.", x=310)
    right += lines("Then the divers counted corals on all of the lines", *[FULL] * 5, x=310, y=154)
    wide = "q 1 0 0 1 0 -130 cm " + table(WRAPPED) + " Q"

    pdf = fetch(document(left + right + wide))

    assert pdf.quote(" ".join([FULL] * 6) + " by hand.")
    assert pdf.quote("on all of the lines again.")


def test_a_sentence_goes_on_past_a_heading_below_its_column(fetch):
    left = lines("At first the divers counted corals on all of the lines", *[FULL] * 4)
    below = text(72, 220, "References", 14) + lines("Okoro A. Reefs of the north.", y=240, size=7)
    right = lines("that they had laid, and then they counted them again", *[FULL] * 11, x=310)

    assert fetch(document(left + below + right)).quote("each of the lines that they had laid")
