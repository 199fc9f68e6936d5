"""What release 0.4.0 wrote opens to the same values. Later columns may only follow its own."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

import webmagic
from tests.support import replies
from tests.support.archives import contents
from tests.support.home import write_config
from tests.support.stored_values import as_json, assert_same

FIXTURES = Path(__file__).parent / "written-by-0.4.0"
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
PROGRAM = runpy.run_path(str(FIXTURES / "calls.py"))
REPLAYED, HOME = EXPECTED["replayed"], EXPECTED["home"]

pytestmark = pytest.mark.filterwarnings("ignore:.*(echoed|repeated) a secret")


@pytest.fixture(scope="module", params=["archive", "archive.zip"])
def old_archive(request, tmp_path_factory):
    """One copy serves every test, since none may change it."""
    folder = tmp_path_factory.mktemp("written") / "copy"
    shutil.copytree(FIXTURES, folder, ignore=shutil.ignore_patterns("home", "pickles"))
    before = contents(folder)
    yield folder / request.param
    assert contents(folder) == before


@pytest.fixture
def old_home(tmp_path):
    home = shutil.copytree(FIXTURES / "home", tmp_path / "old-home")
    (home / "keys" / "master.key").chmod(0o600)  # git keeps no such mode
    return home


@pytest.mark.parametrize("name", PROGRAM["CALLS"])
def test_the_archive_replays_each_call(old_archive, name):
    web = webmagic.Web()
    web.archive(old_archive, offline=True)
    assert_same(PROGRAM["CALLS"][name](web), REPLAYED[name])


@pytest.mark.parametrize("client", PROGRAM["CLIENTS"])
def test_the_archive_replays_what_it_captured(web, old_archive, client):
    web.archive(old_archive, offline=True, **PROGRAM["CAPTURE"])
    assert_same(PROGRAM["captured"](client), REPLAYED[client])


def test_versions_that_are_not_pinned_load_by_hash(web, old_archive):
    web.archive(old_archive, offline=True)
    for digest, table in EXPECTED["unpinned"].items():
        assert_same(web.load(digest), table)


def test_the_archive_verifies_with_its_stamp(new_web, old_archive):
    report = new_web({"stamp.roots": [str(FIXTURES / "stamp-root.pem")]}).verify(old_archive)
    assert sorted(report[["hash", "status"]].values.tolist()) == EXPECTED["verified"]
    stamped = report["stamped_at"][report["status"] == "ok"]
    assert set(map(as_json, stamped)) == {EXPECTED["stamped_at"]}


def test_a_manuscripts_quotation_is_still_found(web, old_archive):
    web.archive(old_archive, offline=True)
    assert web.check_quotes(FIXTURES / "paper.md")["status"].tolist() == ["exact"]


@pytest.mark.parametrize("source", ["replayed", "imported again"])
def test_citation_keys_are_the_same(web, source, tmp_path):
    if source == "replayed":
        web.archive(shutil.copy(FIXTURES / "archive.zip", tmp_path), offline=True)
    else:
        shutil.copy(FIXTURES / "names.ris", tmp_path)
    entries = web.cite(PROGRAM["CALLS"]["add_records"](web), "names.bib")
    cited = EXPECTED["pickled"]["cite"]
    assert entries["key"].tolist() == [row[cited["columns"].index("key")] for row in cited["data"]]
    if source == "replayed":
        assert Path("names.bib").read_bytes() == (FIXTURES / "names.bib").read_bytes()


def test_the_store_gives_each_snapshot_and_its_audit(old_home):
    web = webmagic.Web(old_home)
    web.archive(None, offline=True)
    assert_same(web.log(), HOME["log"])
    assert_same(web.usage(), HOME["usage"])
    for digest, table in HOME["snapshots"].items():
        assert_same(web.load(digest), table)


def test_the_saved_key_and_settings_still_apply(old_home, server):
    web = webmagic.Web(old_home)
    values = web.settings()["value"]
    assert {name: values[name] for name in HOME["settings"]} == HOME["settings"]
    assert values["fetch.allow_networks"] == ["127.0.0.0/8"]  # from config.toml

    write_config(old_home, server.url)
    server.on("/tavily", replies.tavily_results(replies.rows(10)))
    assert len(web.search("something new", provider="tavily")) == 3
    assert server.requests[0].headers["authorization"] == f"Bearer {HOME['key']}"
