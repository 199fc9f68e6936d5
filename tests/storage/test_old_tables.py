"""Tables that earlier releases returned: pickled, cited, or read from a stored page."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

from tests.support.stored_values import assert_same

HERE = Path(__file__).parent
EXPECTED = {
    folder: json.loads((HERE / folder / "expected.json").read_bytes())
    for folder in ("tables-by-0.3.0", "written-by-0.4.0")
}
PICKLES = [(folder, name) for folder in EXPECTED for name in EXPECTED[folder]["pickled"]]
READ_AGAIN = pytest.mark.xfail(strict=True, reason="today's reader gives ~~90~~ for 0.3.0's 90")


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


@pytest.mark.parametrize("name", ["plain", pytest.param("struck", marks=READ_AGAIN)])
def test_a_page_that_0_3_0_stored_gives_the_same_tables(web_on_0_3_0, name):
    url, tables = EXPECTED["tables-by-0.3.0"]["tables"][name]
    assert_same(web_on_0_3_0.tables(url), tables)


def test_citation_keys_are_those_of_0_3_0(web_on_0_3_0):
    hits = web_on_0_3_0.search("names", provider="openalex", limit=20)
    cited = pd.read_pickle(HERE / "tables-by-0.3.0" / "pickles" / "cite.pickle")
    assert web_on_0_3_0.cite(hits, "names.bib")["key"].tolist() == cited["key"].tolist()
