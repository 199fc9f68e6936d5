"""Tables that earlier releases returned: pickled, cited, or read from a stored page."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from tests.support.stored_values import assert_same
from webmagic import WebWarning

HERE = Path(__file__).parent
EXPECTED = {
    folder: json.loads((HERE / folder / "expected.json").read_bytes())
    for folder in ("tables-by-0.3.0", "written-by-0.4.0")
}
PICKLES = [(folder, name) for folder in EXPECTED for name in EXPECTED[folder]["pickled"]]


@pytest.fixture
def web_on_0_3_0(web):
    web.archive(shutil.copytree(HERE / "tables-by-0.3.0" / "archive", "old"), offline=True)
    return web


@pytest.mark.parametrize(("folder", "name"), PICKLES)
def test_a_pickled_table_loads_and_displays(folder, name, capsys):
    table = pd.read_pickle(HERE / folder / "pickles" / f"{name}.pickle")
    assert_same(table, EXPECTED[folder]["pickled"][name])

    shown, _ = DisplayFormatter().format(table)
    assert shown.keys() >= {"text/plain", "text/html"}
    assert capsys.readouterr() == ("", "")  # where IPython reports a view that failed


def test_a_page_that_0_3_0_stored_gives_the_same_tables(web_on_0_3_0):
    url, tables = EXPECTED["tables-by-0.3.0"]["tables"]["plain"]
    with pytest.warns(WebWarning, match="only the bytes of 1 page"):
        assert_same(web_on_0_3_0.tables(url), tables)


def test_a_table_that_0_3_0_read_otherwise_does_not_change_in_silence(web_on_0_3_0):
    url, (then,) = EXPECTED["tables-by-0.3.0"]["tables"]["struck"]
    with pytest.warns(WebWarning, match="may differ from those that an earlier webmagic gave"):
        (now,) = web_on_0_3_0.tables(url)
    assert [row[1] for row in then["data"]] == [90, 70]
    assert now["Price"].tolist() == ["~~90~~", "70"]


def test_citation_keys_are_those_of_0_3_0(web_on_0_3_0):
    hits = web_on_0_3_0.search("names", provider="openalex", limit=20)
    cited = pd.read_pickle(HERE / "tables-by-0.3.0" / "pickles" / "cite.pickle")
    assert web_on_0_3_0.cite(hits, "names.bib")["key"].tolist() == cited["key"].tolist()
