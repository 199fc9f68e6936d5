"""A notebook with no line of ours, which downloads in all the usual ways, records and replays."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pooch
import pytest

import webmagic
from tests.support import network
from tests.support.archives import save_notebook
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
# Each cell, with what it prints.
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
    "!curl -s NEAR/curl.csv | head -1\n"
    "print(helper.size_of('NEAR/requests.csv'), len(pd.read_csv('NEAR/pandas.csv')),"
    " len(pl.scan_csv('NEAR/polars.csv').collect()))": "year,cost\r\n30 2 2",
    "from joblib import Parallel, delayed\n"
    "print(Parallel(2)(delayed(helper.size_of)(f'URL/joblib{n}.csv') for n in (1, 2)))": "[30, 30]",
    "from distributed import Client\n"
    "with Client(n_workers=1, dashboard_address='127.0.0.1:0', host='127.0.0.1') as client:\n"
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


@pytest.fixture
def own_authority(authority_file, monkeypatch):
    for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(name, authority_file)


@pytest.mark.usefixtures("own_authority")
def test_it_replays_for_a_colleague(move_in, authority, tinyproxy, monkeypatch):
    """The author is behind a proxy, which one site is excepted from, and the colleague has none."""
    author, tls = move_in("author"), network.serving_as(authority, "127.0.0.1")
    with StandIn(tls=tls) as site, StandIn(tls=tls) as near, monkeypatch.context() as at_work:
        serve_files(site), serve_files(near)
        cells = [code.replace("URL", site.url).replace("NEAR", near.url) for code in CELLS]
        (author / "kept.csv").write_bytes(CSV)
        (cache := Path(pooch.os_cache("pooch"))).mkdir(parents=True)
        (cache / "pooch.csv").write_bytes(CSV)
        at_work.setenv("https_proxy", tinyproxy.address())
        at_work.setenv("no_proxy", f"127.0.0.1:{near.port}")
        notebook = save_notebook(author / "study.ipynb", *cells)
        recorded = webmagic.record(notebook, allow="127.0.0.1", files=["helper.py"], save=True)
    assert recorded.ok, list(recorded["detail"])
    assert (site.callers, near.callers) == ({tinyproxy.leaves_from}, {"127.0.0.1"})

    colleague = move_in("colleague")
    shutil.copytree(author / "evidence", colleague / "evidence")
    shutil.copy(notebook, colleague)
    replayed = webmagic.replay("study.ipynb")
    assert replayed.ok and set(replayed["status"]) == {"same"}, list(replayed["detail"])

    with StandIn(port=site.port) as listening, Kernel() as kernel:
        kernel.run("%web_archive evidence --capture --offline --allow 127.0.0.1")
        ran = [kernel.run(code) for code in cells]
        for reader in ("pl.scan_parquet('{}').collect()", "geopandas.read_file('{}')"):
            missed = kernel.run(reader.format(f"{site.url}/other"), fails=True)
            assert "WEB_NOT_RECORDED" in missed.status
    assert [cell.printed.strip() for cell in ran] == list(CELLS.values())
    assert all("· replayed ·" in cell.status and "\n" not in cell.status for cell in ran[:-1])
    assert not listening.callers


@pytest.mark.usefixtures("own_authority")
def test_record_fails_where_a_client_refuses_our_authority(move_in, secure_site, authority_file):
    url = secure_site.on("/costs.csv", CSV)
    cell = f"!curl -s --cacert {authority_file} {url} || echo fallback"
    notebook = save_notebook(move_in("author") / "study.ipynb", cell)
    recorded = webmagic.record(notebook, allow="127.0.0.1")
    assert not recorded.ok and "refused capture's certificate" in recorded["detail"][0]


def test_record_fails_where_a_client_ignores_the_proxy(move_in, server):
    if subprocess.run(
        [program("unshare"), "--user", "--map-root-user", "--net", "true"]
    ).returncode:
        pytest.skip("only a network namespace stops such a client")
    cell = f"!curl -s --noproxy '*' {server.on('/costs.csv', CSV)}"
    notebook = save_notebook(move_in("author") / "study.ipynb", cell)
    recorded = webmagic.record(notebook, allow="127.0.0.1")
    assert not recorded.ok and len(server.requests) == 1
