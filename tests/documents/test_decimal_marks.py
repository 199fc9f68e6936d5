"""A column such as 51,544 is read by the rest of its document, or as the caller says."""

import pytest

from tests.documents.samples import PARAGRAPHS
from tests.documents.test_documents import row, tables
from tests.support.checks import fails
from tests.support.formats.office import docx, paragraph

TABLE = "<table><tr><th>Site<th>Fish<tr><td>North<td>51,544<tr><td>South<td>1,200</table>"
WHOLE, FRACTIONS, TEXT = [51544, 1200], [51.544, 1.2], ["51,544", "1,200"]


@pytest.mark.parametrize(
    ("prose", "values"),
    [
        ("Anteil 0.75 oder 0.5 von 1,250,000 Fischen", WHOLE),
        ("Anteil 12,5 % oder 0,5 von 1.250.000 Fischen", FRACTIONS),
        ("Version 0.9 um 0.30 Uhr", TEXT),
        (" ".join(PARAGRAPHS), WHOLE),
        (" ".join([*PARAGRAPHS, "It was 0,75 or 0,5 or 0,2."]), FRACTIONS),
        (" ".join([*PARAGRAPHS, "It lies in (0,1), (0,5) or {0,2}."]), WHOLE),
        (" ".join([*PARAGRAPHS, "It weighs 12,5 kg."]), TEXT),
        (" ".join([*PARAGRAPHS, "The host is 10.100.200.123."]), TEXT),
        ("0.75 oder 0.5 oder 0.2 oder 0,75", TEXT),
        ("Abschnitt 3.1 [1,2] am 12.03.2020, doi 10.5555/0.1", TEXT),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_the_documents_text_settles_the_mark(prose, values):
    rows = row("Site", "Fish", properties="<w:tblHeader/>") + row("A", TEXT[0]) + row("B", TEXT[1])
    for body in (f"<p>{prose}</p>{TABLE}", docx(paragraph(prose), f"<w:tbl>{rows}</w:tbl>")):
        (table,) = tables(body)
        assert table["Fish"].tolist() == values
        assert ("stays text" in table.attrs["notes"][0]) == (values is TEXT)


def test_the_caller_settles_the_mark_and_each_choice_is_recorded(new_web, server):
    url = server.on("/fish", f"<html lang=de>{TABLE}")
    for web, offline in ((new_web(), False), (new_web(), True)):
        with web.archive("evidence", offline=offline):
            assert web.tables(url)[0]["Fish"].tolist() == FRACTIONS
            assert web.tables(url, thousands=",")[0]["Fish"].tolist() == WHOLE
            assert web.tables(url, decimal=".")[0]["Fish"].tolist() == WHOLE
            assert web.tables(url, thousands=".", decimal=",")[0]["Fish"].tolist() == FRACTIONS


@pytest.mark.parametrize(
    "marks", [{"decimal": ";"}, {"thousands": True}, {"thousands": ",", "decimal": ","}]
)
def test_impossible_marks_are_refused_before_anything_is_sent(web, server, marks):
    with fails("INVALID_INPUT", "cannot be"):
        web.tables(server.on("/fish", TABLE), **marks)
    assert not server.requests


def test_tables_takes_a_row_or_a_table_of_one_row(web, server, tmp_path):
    rows = row("Site", "Fish", properties="<w:tblHeader/>") + row("A", TEXT[0]) + row("B", TEXT[1])
    (tmp_path / "fish.docx").write_bytes(docx(f"<w:tbl>{rows}</w:tbl>"))
    added = web.add(tmp_path / "fish.docx")
    fetched = web.fetch([server.on("/a", TABLE), server.on("/b", TABLE)])
    for given in (added, fetched.iloc[1], fetched.tail(1)):
        assert web.tables(given, thousands=",")[0]["Fish"].tolist() == WHOLE
    with fails("INVALID_INPUT", "2 rows"):
        web.tables(fetched)
