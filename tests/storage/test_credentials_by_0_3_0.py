"""An archive in which 0.3.0 recorded keys, data that it took for secrets, and placeholders."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.archives import CSV, hash_of
from tests.support.checks import fails, files_in

SITE = "https://example.org"
KEY = "c4n4ry7f3a9b2c51d8e6"
GUID = "3F2504E0-4F89-41D3-9A0C-0305E82C3301"
SIGNATURE = f"{SITE}/sig?signature=HALLMARK_APOPTOSIS"


@pytest.fixture(autouse=True)
def evidence(web, tmp_path):
    shutil.copytree(Path(__file__).parent / "credentials-by-0.3.0", tmp_path / "evidence")
    web.archive("evidence", offline=True)
    return tmp_path / "evidence"


@pytest.mark.parametrize("key", [f"&api_key={KEY}", "&api_key=another", "&api_key=", ""])
def test_a_keyed_request_replays_with_any_key(web, key):
    assert json.load(web.open(f"{SITE}/series?series_id=CPI{key}")) == {"CPI": [1, 2]}


def test_its_own_key_is_recognised(cli):
    url = f"{SITE}/series?series_id=CPI&api_key="
    told = [cli("fetch", url + key, "--archive", "evidence", "--offline").err for key in (KEY, "b")]
    assert ["another key" in line for line in told] == [False, True]


def test_what_was_masked_differently_replays_as_it_did(web):
    with pytest.warns(UserWarning, match="echoed a secret"):
        assert web.tables(SIGNATURE)[0]["set"][0] == "REDACTED"
    assert json.load(web.open(f"{SITE}/bea?UserID={GUID}")) == {"GDP": 3}
    assert len(web.search(f"{SITE}/f?sig={KEY}", provider="duckduckgo")) == 3
    for other in (f"{SITE}/sig?signature=HALLMARK_HYPOXIA", f"{SITE}/sig"):
        with fails("WEB_NOT_RECORDED"):
            web.fetch(other)


def test_a_repin_mends_the_redacted_table(web, sites):
    sites.on("/sig", "<table><tr><th>set<th>n<tr><td>HALLMARK_APOPTOSIS<td>1<tr><td>b<td>2</table>")
    pinned = hash_of(web.fetch(SIGNATURE))
    web.archive("evidence")
    web.fetch(SIGNATURE, refresh=True)
    assert hash_of(web.fetch(SIGNATURE)) == pinned
    web.tables(SIGNATURE, repin=True)
    web.archive("evidence", offline=True)
    assert web.tables(SIGNATURE)[0]["set"][0] == "HALLMARK_APOPTOSIS"


@pytest.mark.parametrize(("name", "held"), [("pending", b"pending"), ("portal", b"data portal")])
def test_a_pinned_placeholder_replays_offline_with_a_warning(web, name, held):
    with pytest.warns(UserWarning, match="not the file"):
        assert held in web.open(f"{SITE}/{name}.csv").read()


@pytest.mark.parametrize("name", ["pending", "portal", "empty"])
def test_a_pinned_placeholder_gives_way_to_the_file(web, sites, name):
    sites.on(f"/{name}.csv", CSV, b"later")
    for offline in (False, False, True):
        web.archive("evidence", offline=offline)
        assert web.open(f"{SITE}/{name}.csv").read() == CSV


def test_pack_stops_until_the_secrets_that_it_stored_are_forgotten(web, evidence):
    web.archive("evidence")
    for name, typed in (("UserID", f"{SITE}/bea?UserID={GUID}"), ("sig", f"{SITE}/f?sig={KEY}")):
        with fails("INVALID_INPUT", f"value of {name}"):
            web.pack("evidence")
        web.forget(typed, yes=True)
    web.pack("evidence")
    stored = b"".join(path.read_bytes() for path in files_in(evidence))
    assert GUID.encode() not in stored
    assert KEY.encode() not in stored
