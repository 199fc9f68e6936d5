"""A PDF's tables, in its text and as frames."""

import pandas as pd
import pytest

from tests.support.formats.pdfs import cells, document, grid, lines, rule, text
from webmagic.errors import WebError

ROWS = [
    ["Site", "Cover", "Fish", "Divers"],
    ["North", "41.5", "1,200", "2"],
    ["South", "", "950", "4"],
    ["East", "29.0", "", "3"],
    ["West", "12.5", "2,300", "7"],
    ["Far | out", "3.5", "15", "1"],
]
ZEBRA = "0.9 g " + "".join(f"72 {576 - 32 * at} 440 16 re f " for at in range(3)) + "0 g "
# Word shades a cell, and then each line of text within it.
PADDED = "0.9 g 72 576 440 16 re f " + "".join(
    f"{77 + 110 * at} 577 100 14 re f " for at in range(4)
)


@pytest.mark.parametrize(
    "drawing",
    [
        "",
        grid(6, 4),
        "".join(rule(72, y, 512, y) for y in (200, 216, 296)),
        grid(1, 4) + "".join(rule(x, 200, x, 296) for x in range(72, 513, 110)),
        ZEBRA,
        PADDED + "0 g " + grid(6, 4),
    ],
    ids=["bare", "grid", "three rules", "columns ruled", "zebra", "shaded head"],
)
def test_a_blank_cell_never_shifts_a_column(fetch, drawing):
    page = lines("Table 1. Counts by site", y=185) + drawing + cells(ROWS)
    pdf = fetch(document(lines("A first page."), page + lines("Source: our own dives.", y=340)))

    (table,) = pdf.tables()
    expected = pd.DataFrame(
        {
            "Site": [row[0] for row in ROWS[1:]],
            "Cover": [41.5, None, 29.0, 12.5, 3.5],
            "Fish": pd.array([1200, 950, None, 2300, 15], "Int64"),
            "Divers": [2, 4, 3, 7, 1],
        }
    )
    pd.testing.assert_frame_equal(table, expected)
    assert (table.attrs["page"], table.attrs["caption"]) == (2, "Table 1. Counts by site")
    assert "\n| South |  | 950 | 4 |\n" in pdf.text


def test_a_name_over_several_columns_is_part_of_each(fetch):
    body = [["Site", "2019", "2020", "Divers"], *ROWS[1:]]
    rules = rule(72, 184, 512, 184) + rule(184, 200, 340, 200) + rule(72, 216, 512, 216)
    page = text(235, 196, "Cover") + rules + cells(body) + rule(72, 296, 512, 296)

    (table,) = fetch(document(page)).tables()

    assert list(table.columns) == ["Site", "Cover / 2019", "Cover / 2020", "Divers"]
    assert len(table) == 5


def test_a_wrapped_label_stays_in_its_row(fetch):
    rows = [*ROWS[:2], ["South of the", "", "", ""], ["old pier", "7.5", "950", "4"], *ROWS[3:]]

    (table,) = fetch(document(cells(rows))).tables()

    assert table.iloc[1].tolist() == ["South of the old pier", 7.5, 950, 4]


def test_two_numbers_in_one_cell_never_fuse(fetch):
    page = cells([["Site", "Fish"], ["North", "12"], ["", "700"]]) + grid(1, 2)
    page += "".join(rule(x, 216, x, 248) for x in (72, 182, 292)) + rule(72, 248, 292, 248)

    assert fetch(document(page)).tables()[0]["Fish"].tolist() == ["12\n700"]


def test_a_table_that_goes_on_overleaf_loses_no_row_to_its_header(fetch):
    (table,) = fetch(document(cells(ROWS[1:]) + grid(5, 4))).tables()

    assert table[3].tolist() == [2, 4, 3, 7, 1]


def test_a_title_inside_the_frame_is_the_caption(fetch):
    title = text(80, 196, "Table 2: Counts") + grid(1, 1, y=184, width=440)

    (table,) = fetch(document(title + cells(ROWS) + grid(6, 4))).tables()

    assert (table.attrs["caption"], list(table.columns)) == ("Table 2: Counts", ROWS[0])


def test_prose_in_columns_or_in_a_box_is_no_table(fetch):
    column = ["the divers counted corals along each transect and"] * 8
    page = (
        lines(*column) + lines(*column, x=320) + rule(72, 110, 540, 110) + rule(72, 240, 540, 240)
    )
    page += text(80, 412, "| A boxed | remark |") + grid(1, 1, y=400)

    assert fetch(document(page)).tables() == []


def test_a_scan_is_not_said_to_have_no_tables(fetch):
    with pytest.raises(WebError, match="OCR"):
        fetch(document("")).tables()


def test_a_caption_off_to_one_side_names_its_own_table(fetch):
    page = "".join(
        text(200, y - 3, f"Table {number}: Counts by site")
        + grid(6, 4, y=y, width=50)
        + cells(ROWS, y=y, width=50)
        for number, y in enumerate((120, 280, 440), 1)
    )
    page += (
        text(460, 297, "Table 4: Counts by site")
        + grid(6, 4, 330, 300, 50)
        + cells(ROWS, 330, 300, 50)
    )
    pdf = fetch(document(page))

    captions = sorted(table.attrs["caption"] or "" for table in pdf.tables())
    assert captions == [f"Table {number}: Counts by site" for number in (1, 2, 3, 4)]


@pytest.mark.parametrize(("caption", "tables"), [("Figure 1. Cover", 0), ("Table 1. Cover", 1)])
def test_the_labels_of_a_chart_are_no_table(fetch, caption, tables):
    labels = [
        ["40", "", "38", ""],
        ["30", "27", "", "31"],
        ["20", "", "22", ""],
        ["10", "9", "", "8"],
    ]

    pdf = fetch(document(grid(4, 4) + cells(labels) + lines(caption, y=290)))

    assert len(pdf.tables()) == tables


def test_three_rules_show_a_table_that_has_only_words(fetch):
    rows = [["Site", "Habitat"], ["North", "Lagoon"], ["South", "Slope"], ["East", "Crest"]]
    rules = "".join(rule(72, y, 292, y) for y in (200, 216, 264))

    (table,) = fetch(document(rules + cells(rows))).tables()

    assert [list(table.columns), *table.to_numpy().tolist()] == rows


def test_two_cells_that_nearly_touch_stay_apart(fetch):
    rows = [["Site", "Reef", "Fish", "Divers"]]
    rows += [[site, "Slope", "950", "4"] for site in ("North", "South", "East", "West")]
    rows += [["Outer harbour breakwall", "Crest", "15", "1"]]

    (table,) = fetch(document(cells(rows))).tables()

    assert table.iloc[-1].tolist() == ["Outer harbour breakwall", "Crest", 15, 1]


def test_running_text_beside_a_table_is_no_column_of_it(fetch):
    prose = [
        "the divers went out at dawn and counted",
        "all of the fish that they saw on the reef,",
        "and then came back to the boat to write",
        "down what they had seen, before they all",
        "went on to the next of the sites that day",
        "and did the same again until it was dark.",
    ]
    page = cells([[line] for line in prose]) + cells(ROWS, x=300, width=60)

    (table,) = fetch(document(page)).tables()

    assert list(table.columns) == ROWS[0]
