import pandas as pd
import pytest

import webmagic


@pytest.fixture
def tables(web, server):
    return lambda html: web.tables(server.on("/page", html))


def column(cells, language=""):
    rows = "".join(f"<tr><td>row<td>{cell}" for cell in cells)
    return f"<html lang='{language}'><table><tr><th>Name<th>Value{rows}</table>"


def values(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize(
    ("cells", "language", "expected"),
    [
        (["1,234", "5,678,901"], "", [1234, 5678901]),
        (["1.234", "5,5"], "en", [1234.0, 5.5]),
        (["1.234", "0.567"], "de", [1.234, 0.567]),
        (["1,234", "12"], "en", [1234, 12]),
        (["1,234", "12"], "de", [1.234, 12]),
        (["1,234", "12"], "", ["1,234", "12"]),
        (["1&nbsp;234", "−5", "—"], "", [1234, -5, None]),
        (["12<sup><a href='#n'>3</a></sup>", "4[b]", "5*", "6<sup>a</sup>"], "", [12, 4, 5, 6]),
        (["<span style='display:none'>007</span>7", "8"], "", [7, 8]),
        (["1.5 × 10<sup>3</sup>", "2e-1"], "", [1500.0, 0.2]),
        (["10<sup>3</sup>", "5"], "", ["10³", "5"]),
        (["02134", "10001"], "", ["02134", "10001"]),
        (["3.9", "3.10", "3.11"], "", ["3.9", "3.10", "3.11"]),
        (["12345678901234567890", "1"], "", ["12345678901234567890", "1"]),
        (["1<br>234", "5"], "", ["1\n234", "5"]),
        (["$5", "€6"], "", ["$5", "€6"]),
        (["<s>5</s>", "6"], "", ["~~5~~", "6"]),
        (["NA", "None"], "", ["NA", "None"]),
        (["<img alt=Yes src=y.png>", ""], "", ["Yes", None]),
    ],
)
def test_numbers_are_read_and_never_guessed(tables, cells, language, expected):
    [frame] = tables(column(cells, language))

    assert values(frame["Value"]) == expected


def test_a_frame_says_what_was_assumed_and_what_was_taken_off(tables):
    [frame] = tables(column(["$1,234", "$12"], "en"))

    assert frame.attrs["units"] == {"Value": "$"}
    assert "language (en)" in frame.attrs["notes"][0]


def test_another_column_settles_the_decimal_mark(tables):
    [frame] = tables("<html lang=en><table><tr><th>A<th>B<tr><td>1.234<td>0,5</table>")

    assert frame.iloc[0].tolist() == [1234, 0.5]


def test_spans_fill_their_slots_and_headers_join(tables):
    [frame] = tables(
        """<table><caption>Sales</caption>
        <thead><tr><th rowspan=9>Land<th colspan=2>Year<tr><th>2020<th>2021</thead>
        <tfoot><tr><td colspan=999>Source: us</tfoot>
        <tr><th rowspan=2>North<td>1<td>2<tr><td colspan=2>3<tr><td>South<td>4</table>"""
    )

    assert list(frame) == ["Land", "Year / 2020", "Year / 2021"]
    assert [values(row) for row in frame.to_numpy()] == [
        ["North", 1, 2],
        ["North", 3, 3],
        ["South", 4, None],
    ]
    assert (frame.attrs["caption"], frame.attrs["notes"]) == ("Sales", ["Source: us"])


@pytest.mark.parametrize("head", ["<td><b>Land</b><td><b>Sales</b>", "<td>Land<td>Sales"])
def test_a_header_needs_no_th(tables, head):
    [frame] = tables(f"<table><tr>{head}<tr><td>North<td>1<tr><td>South<td>2</table>")

    assert frame.to_dict("list") == {"Land": ["North", "South"], "Sales": [1, 2]}


def test_layout_tables_are_left_out(tables):
    inner = "<table><tr><th>A<th>B<tr><td>1<td>2</table>"
    found = tables(
        f"<table><tr><td>Logo<td>Menu<tr><td>Side<td>{inner}</table>"
        "<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>"
    )

    assert [frame.to_dict("list") for frame in found] == [{"A": [1], "B": [2]}]


def test_a_page_without_tables_has_none(tables):
    assert tables("<p>Only words.</p>") == []


def test_a_data_file_is_an_error_rather_than_no_tables(web, server):
    with pytest.raises(webmagic.WebError, match="read_csv"):
        web.tables(server.on("/a.csv", b"a,b\n1,2\n"))


def test_spans_cannot_blow_a_table_up(tables):
    html = "<table><tr><th>A<th>B" + "<tr><td colspan=1000 rowspan=999>x<td>y" * 300
    with pytest.raises(webmagic.WebError) as raised:
        tables(html)

    assert raised.value.code == "WEB_TOO_LARGE"
    assert len(webmagic.read_page(html).text) < len(html)


def test_a_numbered_name_never_takes_that_of_another_column(tables):
    (table,) = tables("<table><tr><th>Dose<th>Dose (2)<th>Dose<tr><td>1%<td>2<td>$3</table>")

    assert table.to_dict("records") == [{"Dose": 1, "Dose (2)": 2, "Dose (3)": 3}]
    assert table.attrs["units"] == {"Dose": "%", "Dose (3)": "$"}
