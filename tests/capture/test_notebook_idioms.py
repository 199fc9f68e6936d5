"""A notebook with no line of ours, which downloads in all the usual ways, records and replays."""

import io
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support import network
from tests.support.home import write_config
from tests.support.kernel import Kernel
from tests.support.needs import program
from tests.support.standin import StandIn, with_ranges

HELPER = """import requests

def size_of(url):
    return len(requests.get(url).content)
"""
CSV = b"year,cost\n2025,9400\n2026,8800\n"
POINT = {"type": "Point", "coordinates": [4, 52]}
FEATURE = {"type": "Feature", "properties": {"name": "Delft"}, "geometry": POINT}
# Each cell, with what it prints. The first to reach for a file finds it on the author's machine.
CELLS = {
    "import pandas as pd\nprint(pd.read_csv('URL/pandas.csv').cost.sum())": "18200",
    "import helper\nprint(helper.size_of('URL/requests.csv'))": "30",
    "!wget -q URL/wget.csv\n!tail -1 wget.csv": "2026,8800",
    "!curl -s URL/curl.csv | head -1": "year,cost",
    "%%bash\ncurl -sO URL/bash.csv && grep -c , bash.csv": "3",
    "import polars as pl\nprint(pl.scan_csv('URL/polars.csv').collect()['cost'].sum())": "18200",
    "print(pl.read_csv('URL/eager.csv')['cost'].min())": "8800",
    "print(pl.scan_parquet('URL/costs.parquet').select('cost').collect()['cost'].max())": "9400",
    "import geopandas\nprint(geopandas.read_file('URL/towns.geojson').name[0])": "Delft",
    "from joblib import Parallel, delayed\n"
    "print(Parallel(2)(delayed(helper.size_of)(f'URL/joblib{n}.csv') for n in (1, 2)))": "[30, 30]",
    "from distributed import Client\n"
    "with Client(n_workers=1, dashboard_address=None, host='127.0.0.1') as client:\n"
    "    print(client.submit(helper.size_of, 'URL/dask.csv').result())": "30",
    "import pooch\npooch.get_logger().setLevel('ERROR')\n"
    "print(len(pd.read_csv(pooch.retrieve('URL/pooch.csv', None, 'pooch.csv'))))": "2",
    "import os, urllib.request\nif not os.path.exists('kept.csv'):\n"
    "    urllib.request.urlretrieve('URL/kept.csv', 'kept.csv')\n"
    "print(os.path.getsize('kept.csv'))": "30",
    "!pip install -qq --no-index --disable-pip-version-check --root-user-action ignore pip": "",
}


def serve_files(site):
    parquet = io.BytesIO()
    pd.read_csv(io.BytesIO(CSV)).to_parquet(parquet)
    towns = json.dumps({"type": "FeatureCollection", "features": [FEATURE]}).encode()
    for name in re.findall(r"URL(/\w+)", "".join(CELLS)):
        site.on(name, with_ranges({"/costs": parquet.getvalue(), "/towns": towns}.get(name, CSV)))


@pytest.fixture
def move_in(tmp_path, monkeypatch, server):
    """Become a user with a folder and a home of their own."""

    def become(name):
        (folder := tmp_path / name / "study").mkdir(parents=True)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", str(folder.parent))
        monkeypatch.setenv("WEBMAGIC_HOME", str(write_config(folder.parent / "web", server.url)))
        (folder / "helper.py").write_text(HELPER)
        return folder

    program("curl"), program("wget")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return become


def run_each_cell(url, *flags):
    with Kernel() as kernel:
        kernel.run(" ".join(["%web_archive evidence --capture --allow 127.0.0.1", *flags]))
        ran = [kernel.run(code.replace("URL", url)) for code in CELLS]
    assert [cell.printed.strip() for cell in ran] == list(CELLS.values())
    return [cell.status for cell in ran[:-1]]


@pytest.mark.parametrize("route", ["directly", "through tinyproxy"])
def test_it_replays_for_a_colleague(
    route, move_in, authority, authority_file, tinyproxy, monkeypatch
):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, authority_file)
    if route != "directly":
        monkeypatch.setenv("https_proxy", tinyproxy.address())
    author = move_in("author")
    with StandIn(tls=network.serving_as(authority, "127.0.0.1")) as site:
        serve_files(site)
        run_each_cell(site.url)
    assert site.callers == {"127.0.0.1" if route == "directly" else tinyproxy.leaves_from}

    shutil.copytree(author / "evidence", move_in("colleague") / "evidence")
    with StandIn(port=site.port) as listening:
        for status in run_each_cell(site.url, "--offline"):
            assert "· replayed ·" in status and "\n" not in status
    assert not listening.callers
