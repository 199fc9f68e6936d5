"""`tables` and `links` replay what they returned, whatever a later reader makes of the page."""

import json
import urllib.request
from datetime import datetime, time, timedelta
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.documents.samples import read_tables
from tests.support.archives import contents, flip, object_in
from tests.support.checks import PROSE, article, fails
from tests.support.formats import office, pdfs
from tests.support.saved_notebooks import faults, run_and_save
from tests.support.standin import Answer
from webmagic import WebWarning
from webmagic.documents import formats
from webmagic.documents.tables.dataframes import TextGrid, data_frames
from webmagic.documents.tables.numbers import Typed
from webmagic.errors import Code

pytestmark = pytest.mark.filterwarnings("error::webmagic.WebWarning")

EVIDENCE = Path("evidence")
TABLE = """<table><caption>Prices</caption><tr><th>Model<th>Price<th><th>Sold<th>Blank
<tr><td>Air é<td>90<td>12.5%<td>3<td><tr><td><td>70<td><td><td><tr><td>Sea<td>5<td>0.1%<td>4<td>
</table>"""
PAGE = article(text=f'{PROSE} <a href="/next" rel="next">More</a>{TABLE}')
ROWS = [["Model", "Price"], ["Air", "90"], ["Ground", "70"], ["Sea", "5"]]
WORD_ROWS = (
    "".join(f"<w:tc>{office.paragraph(office.run(cell))}</w:tc>" for cell in row) for row in ROWS
)
DOCUMENTS = {
    "a.html": PAGE.encode(),
    "a.pdf": pdfs.document(pdfs.cells(ROWS) + pdfs.grid(4, 2)),
    "a.docx": office.docx(f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in WORD_ROWS)}</w:tbl>"),
    "a.xlsx": office.xlsx(Prices=ROWS),
}


@pytest.fixture
def upgrade(monkeypatch):
    """Stand in for a later release, whose readers find nothing."""

    def install():
        monkeypatch.setattr("webmagic.broker.runtime.body_reader.BodyReader.tables", lambda *_: [])
        monkeypatch.setattr("webmagic.frames.links_table.links_in_body", lambda *_: [])
        monkeypatch.setattr(formats, "_VERSIONS", dict.fromkeys(formats._VERSIONS, 99))

    return install


@pytest.fixture
def url(server):
    return server.on("/prices", PAGE)


def assert_same_tables(found, expected, page):
    assert len(found) == len(expected) > 0
    for one, other in zip(found, expected, strict=True):
        assert_frame_equal(one, other, check_exact=True, check_index_type=True)
        assert one.attrs == other.attrs | {"hash": page}


def readings():
    return [json.loads(x.read_bytes()) for x in sorted(Path("evidence/requests").glob("reading-*"))]


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize("is_supplied", [False, True])
def test_a_later_reader_changes_no_table(web, new_web, server, upgrade, name, is_supplied):
    content = DOCUMENTS[name]
    expected = read_tables(content, None, name)
    Path(name).write_bytes(content)
    url = server.on(f"/{name}", Answer(content))
    web.archive("evidence")
    page = (web.add(name) if is_supplied else web.fetch(url))["hash"][0]
    assert_same_tables(web.tables(page), expected, page)
    web.pack("evidence")
    before = contents(EVIDENCE)
    upgrade()

    reader = new_web(home="reader")
    for archive in ("evidence", "evidence.zip"):
        for offline in (False, True):
            reader.archive(archive, offline=offline)
            for asked in [page[:19]] if is_supplied else [page, url]:
                assert_same_tables(reader.tables(asked), expected, page)
    assert contents(EVIDENCE) == before


def test_every_type_that_a_workbook_gives_comes_back(web, url, monkeypatch, upgrade):
    columns = {
        "when": [datetime(1500, 1, 2, 3, 4, 5, 6), None],
        "at": [time(1, 2, 3), None],
        "for": [timedelta(days=2, microseconds=1), None],
        "sold": [True, None],
        "size": [0.1 + 0.2, 1e300],
        "count": [2**53, None],
    }
    rows = zip(*columns.values(), strict=True)
    cells = [["" if one is None else Typed.of(one) for one in row] + ["x"] for row in rows]
    grids = [TextGrid([[*columns, ""]], cells, attrs={"sheet": "One"})]
    reader = "webmagic.broker.runtime.body_reader.BodyReader.tables"
    monkeypatch.setattr(reader, lambda *_: data_frames(grids))
    web.archive("evidence")
    page = web.tables(url)[0].attrs["hash"]
    upgrade()
    assert_same_tables(web.tables(url), data_frames(grids), page)


def test_the_stored_form_is_the_documented_one(web, server):
    table = "<table><tr><th>Model<th>Share<tr><td>Air<td>12%<tr><td>Sea<td></table>"
    web.archive("evidence")
    page = web.tables(server.on("/shares", article(text=table)))[0].attrs["hash"]
    (recording,) = readings()
    assert recording["request"] == {"kind": "reading", "page": page, "function": "tables"}
    (stored,) = json.loads(object_in(EVIDENCE, recording["bodies"][0]).read_bytes())["tables"]
    assert stored == {
        "columns": [
            {"label": "Model", "dtype": "text", "values": ["Air", "Sea"]},
            {"label": "Share", "dtype": "Int64", "values": [12, None]},
        ],
        "attrs": {
            "dict": [["caption", None], ["units", {"dict": [["Share", "%"]]}], ["notes", []]]
        },
    }


def test_a_later_reader_changes_no_link(web, url, upgrade):
    unarchived = web.links(web.fetch(url))
    web.archive("evidence")
    assert_frame_equal(web.links(web.fetch(url)), unarchived)
    upgrade()
    web.archive("evidence", offline=True)
    assert_frame_equal(web.links(web.fetch(url)), unarchived)
    assert unarchived["text"].tolist() == ["More"]


def test_a_captured_page_and_a_body_keep_their_tables(web, url, upgrade):
    with web.archive("evidence", capture=True, allow="127.0.0.1"):
        urllib.request.urlopen(url).read()
        (captured,) = (json.loads(x.read_bytes()) for x in Path("evidence/requests").iterdir())
        live = {digest: web.tables(digest) for digest in (captured["hash"], *captured["bodies"])}
    upgrade()
    web.archive("evidence", offline=True)
    for digest, tables in live.items():
        assert_same_tables(web.tables(digest), tables, digest)


def test_bytes_alone_are_read_with_a_warning_once_the_reader_has_changed(web, url, server, upgrade):
    with web.archive("evidence"):
        pages = web.fetch([url, server.on("/other", PAGE)])
    before = contents(EVIDENCE)
    web.archive("evidence", offline=True)
    assert web.tables(url)[0]["Price"].tolist() == [90, 70, 5]
    upgrade()
    with pytest.warns(WebWarning, match="only the bytes of 2 pages.*links") as warned:
        assert web.links(pages).empty
    assert len(warned) == 1 and contents(EVIDENCE) == before

    web.archive("evidence")
    with pytest.warns(WebWarning, match="only the bytes of 1 page.*tables"):
        assert web.tables(url) == []
    assert web.tables(url) == []


def test_tables_follow_the_pin_of_their_page(web, server):
    url = server.on("/prices", PAGE, PAGE.replace("90", "95"), PAGE.replace("90", "99"))

    def price(**options):
        return web.tables(url, **options)[0]["Price"][0]

    web.archive("evidence")
    first = web.tables(url)[0].attrs["hash"]
    assert [price(refresh=True), price(), price(repin=True), price()] == [95, 90, 99, 99]
    web.pin(first)
    assert price() == 90


def test_readings_are_not_counted_as_requests(web, url):
    web.archive("evidence")
    page = web.fetch(url)

    def counts():
        packed = [web.pack("evidence", name) for name in ("a.zip", "a.warc.gz")]
        shown = [web.archive(), web.usage(), web.log(), packed[1]]
        return [*map(repr, shown), packed[0]["hash"].tolist(), packed[1].attrs["hash"]]

    before = counts()
    web.tables(page["hash"][0]), web.links(page)
    assert len(readings()) == 2 and counts() == before
    with fails("INVALID_INPUT", "not the page"):
        web.load(readings()[0]["hash"])


def test_readings_are_packed_withheld_and_forgotten_with_their_page(web, url, server, upgrade):
    web.archive("evidence")
    tables = web.tables(url)
    web.tables(server.on("/private", PAGE.replace("Sea", "Lake")))
    page = tables[0].attrs["hash"]
    Path("paper.md").write_text(f"Prices fell ({page}).", encoding="utf-8")
    web.pack("evidence", "paper.zip", only_for="paper.md")
    web.pack("evidence", "hashes.zip", hashes_only=True)
    assert set(web.verify("hashes.zip")["status"]) == {"withheld"}

    web.forget(url, yes=True)
    assert len(readings()) == 1 and set(web.verify("evidence")["status"]) == {"ok"}
    assert not any(b'"Sea"' in content for content in contents(EVIDENCE).values())

    upgrade()
    web.archive("paper.zip", offline=True)
    assert_same_tables(web.tables(url), tables, page)
    assert web.verify("paper.zip")["status"].tolist() == ["ok"] * 4


def test_a_damaged_reading_is_an_error_and_is_not_read_again(web, url):
    web.archive("evidence")
    web.tables(url)
    flip(object_in(EVIDENCE, readings()[0]["bodies"][0]))
    with fails(Code.STORE_DAMAGED, "altered"):
        web.tables(url)
    assert "altered" in set(web.verify("evidence")["status"])


def test_a_notebook_lists_its_readings(kernel, web, url):
    cells = ["import webmagic\n%web_archive evidence", f"webmagic.tables('{url}')[0]"]
    run_and_save(kernel, "paper.ipynb", *cells)
    assert not faults(web.verify("paper.ipynb"))
    next(Path("evidence/requests").glob("reading-*")).unlink()
    assert "missing" in set(web.verify("paper.ipynb")["status"])


def test_a_page_that_the_archive_lacks_leaves_no_reading_in_it(web, url):
    page = web.fetch(url)
    web.archive("evidence")
    assert isinstance(web.tables(page["hash"][0])[0], pd.DataFrame) and len(web.links(page)) == 1
    assert not readings()
