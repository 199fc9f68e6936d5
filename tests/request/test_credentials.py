"""One rule for credentials: what is masked, where a secret may go, and who can replay."""

import itertools
import json
import random
import string
import uuid

import pandas as pd
import pytest

from tests.support.archives import CSV, hash_of, serve_search
from tests.support.checks import article, fails, files_in
from tests.support.standin import Answer, StandIn, redirect

KEY, OTHER, THIRD = "c4n4ry7f3a9b2c51d8e6", "0th3r9d8c7b6a5f4e3d2", "th1rd1a2b3c4d5e6f7a8"
GUID = "3F2504E0-4F89-41D3-9A0C-0305E82C3301"

PLACES = {
    "parameter": lambda key: {"params": {"series_id": "CPI", "api_key": key}},
    "header": lambda key: {"headers": {"Authorization": key and f"Bearer {key}"}},
    "vendor's header": lambda key: {"headers": {"Ocp-Apim-Subscription-Key": key}},
    "cookie": lambda key: {"headers": {"Cookie": f"a=1; session={key}" if key else "a=1"}},
    "json": lambda key: {"json": {"series": ["CPI"], "auth": {"registrationkey": key}}},
    "form": lambda key: {"data": {"series": "CPI", "password": key}},
}
in_every_place = pytest.mark.parametrize("given", PLACES.values(), ids=PLACES)


def on_disk(folder, secret):
    return [path for path in files_in(folder) if secret.encode() in path.read_bytes()]


def everything(request):
    return f"{request.target} {request.headers} {request.body}"


@pytest.fixture
def counter(server):
    """An address whose every answer is new."""
    return server.on("/data", lambda request: {"answer": len(server.requests)})


@pytest.fixture
def colleague(new_web):
    def start(*, offline):
        web = new_web(home=f"colleague-{uuid.uuid4().hex}")
        web.archive("evidence", offline=offline)
        return web

    return start


@in_every_place
@pytest.mark.parametrize("status", [200, 401])
def test_a_canary_is_sent_and_appears_nowhere_on_disk(web, server, tmp_path, given, status):
    def echo(request):
        headers = {"Link": f"<{request.target}>", "ETag": KEY}
        return Answer(everything(request).encode(), status, headers)

    web.archive("evidence")
    frame = web.fetch(server.on("/api", echo), **given(KEY))
    assert KEY in everything(server.requests[0])
    assert KEY not in frame.to_csv() + web.log().to_csv()
    assert not on_disk(tmp_path, KEY)


def test_no_part_of_a_body_is_stored(web, server, tmp_path):
    web.archive("evidence")
    web.fetch(server.on("/api", CSV), json={"note": "a private remark"})
    assert not on_disk(tmp_path, "private remark")


@in_every_place
@pytest.mark.parametrize("status", [302, 307])
@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"], ids=["other port", "other host"])
def test_a_canary_never_crosses_a_redirect(new_web, server, given, status, host):
    web = new_web({"fetch.allow_networks": ["127.0.0.0/8"]})
    with StandIn(host) as elsewhere:
        elsewhere.on("", CSV)
        url = server.on("/api", lambda request: redirect(elsewhere.url + request.target, status))
        if status == 307 and given(KEY).keys() & {"json", "data"}:
            with fails("WEB_BLOCKED_URL", "POST"):
                web.open(url, **given(KEY))
            assert not elsewhere.requests
        else:
            assert web.open(url, **given(KEY)).read() == CSV
            assert KEY not in everything(elsewhere.requests[0])


def test_a_redirect_cannot_carry_the_key_out_in_its_path(web, server):
    with StandIn() as elsewhere:
        url = server.on("/api", redirect(f"{elsewhere.url}/{KEY}/file"))
        with fails("WEB_BLOCKED_URL", "your credential") as caught:
            web.fetch(url, headers={"X-Api-Key": KEY})
    assert not elsewhere.requests
    assert KEY not in str(caught.value)


def test_a_credential_follows_a_redirect_within_its_site(web, server):
    server.on("/new", CSV)
    web.open(server.on("/old", redirect("/new")), headers={"X-Api-Key": KEY})
    assert server.requests[1].headers["x-api-key"] == KEY


@in_every_place
def test_a_recording_replays_with_any_key(web, colleague, counter, server, given):
    web.archive("evidence")
    recorded = web.fetch(counter, **given(KEY))
    for offline, key in itertools.product([True, False], [KEY, OTHER, None, ""]):
        replayed = colleague(offline=offline).fetch(counter, **given(key))
        pd.testing.assert_frame_equal(replayed, recorded, obj=f"{key=}, {offline=}")
    assert len(server.requests) == 1


def test_the_status_line_tells_of_the_other_key(web, cli, counter):
    with web.archive("evidence"):
        web.fetch(f"{counter}?api_key={KEY}&id=1")
    for query, is_told in ((f"api_key={KEY}&id=1", False), ("id=1", True)):
        done = cli("fetch", f"{counter}?{query}", "--archive", "evidence", "--offline")
        assert (done.code, "another key" in done.err) == (0, is_told)
    assert cli("fetch", f"{counter}?id=2", "--archive", "evidence", "--offline").code


@in_every_place
def test_two_keys_in_one_kernel_record_separately(web, colleague, counter, given):
    web.archive("evidence")
    hashes = {key: hash_of(web.fetch(counter, **given(key))) for key in (KEY, OTHER)}
    assert hashes[KEY] != hashes[OTHER]
    reader = colleague(offline=True)
    assert {key: hash_of(reader.fetch(counter, **given(key))) for key in hashes} == hashes
    for key in (THIRD, None):
        with fails("WEB_NOT_RECORDED", "2 other keys"):
            reader.fetch(counter, **given(key))


def test_the_cache_is_per_key(web, counter, server):
    for key in (KEY, OTHER, None, KEY):
        web.fetch(counter, headers={"X-Api-Key": key})
    assert len(server.requests) == 3


def test_a_recording_made_with_no_key_replays_for_someone_who_has_one(web, colleague, counter):
    web.archive("evidence")
    recorded = hash_of(web.fetch(counter, params={"api_key": None}))
    assert hash_of(colleague(offline=True).fetch(counter, params={"api_key": KEY})) == recorded


@pytest.mark.parametrize("status", [401, 404])
@pytest.mark.parametrize("wrong", [None, OTHER])
def test_a_refusal_does_not_outlive_the_corrected_key(colleague, server, status, wrong):
    url = server.on("/api", lambda r: CSV if KEY in r.target else Answer(b"no", status))
    colleague(offline=False).fetch(url, params={"api_key": wrong})
    assert colleague(offline=False).open(url, params={"api_key": KEY}).read() == CSV
    if status == 401:
        assert colleague(offline=True).open(url).read() == CSV


def test_a_second_keys_refusal_replays_as_a_refusal(web, colleague, server):
    url = server.on("/api", lambda r: CSV if KEY in r.target else Answer(b"no", 403))
    for one in (web, None):
        (one := one or colleague(offline=True)).archive("evidence", offline=one is not web)
        rows = [one.fetch(f"{url}?api_key={key}")["http_status"][0] for key in (KEY, OTHER)]
        assert rows == [200, 403]


@pytest.mark.parametrize("key", [OTHER, None])
def test_a_refresh_with_another_key_keeps_the_pin(web, colleague, counter, key):
    web.archive("evidence")
    pinned = hash_of(web.fetch(counter, params={"api_key": KEY}))
    latest = hash_of(colleague(offline=False).fetch(counter, params={"api_key": key}, refresh=True))
    reader = colleague(offline=True)
    assert hash_of(reader.fetch(counter, params={"api_key": key})) == pinned != latest
    assert hash_of(reader.fetch(counter, params={"api_key": key}, refresh=True)) == latest
    assert set(web.verify("evidence")["status"]) == {"ok"}


@pytest.mark.parametrize(
    "data",
    [
        *("signature=HALLMARK_APOPTOSIS", "signature=BENPORATH_ES_WITH_H3K27ME3", "token=ethereum"),
        *("key=ENSG00000141510", "key=unemploymentRate2020", "UserID=1234567890123456789"),
        "prior_authorization=required",
        "token=0xdAC17F958D2ee523a2206206994597C13D831ec7",
    ],
)
def test_an_ambiguous_name_that_holds_data_is_left_alone(web, server, data):
    value = data.partition("=")[2]
    table = f"<table><tr><th>set<th>n<tr><td>{value}<td>1<tr><td>b<td>2</table>"
    url = f"{server.on('/sig', table)}?{data}"
    assert web.tables(url)[0]["set"][0] == value
    assert web.fetch(url)["url"][0] == url


def test_random_values_under_ambiguous_names_are_masked(web, server):
    chance = random.Random(14)
    alphabets = ("0123456789abcdef", string.ascii_letters + string.digits + "-_")
    values = ["".join(chance.choices(one, k=k)) for one in alphabets for k in (20, 32, 64) * 10]
    url = server.on("/data", CSV)
    frame = web.fetch([f"{url}?token={value}" for value in (*values, GUID)])
    assert set(frame["url"]) == {f"{url}?token=REDACTED"}


@pytest.mark.parametrize("name", ["token", "UserID"])
def test_an_ambiguous_value_stays_in_the_identity(web, colleague, counter, tmp_path, name):
    web.archive("evidence")
    recorded = hash_of(web.fetch(counter, params={name: GUID, "api_key": KEY}))
    assert not on_disk(tmp_path, GUID)
    reader = colleague(offline=True)
    assert hash_of(reader.fetch(counter, params={name: GUID})) == recorded
    for other in (OTHER, None):
        with fails("WEB_NOT_RECORDED"):
            reader.fetch(counter, params={name: other, "api_key": KEY})


KNOWN_PLACES = {
    "ambiguous name": lambda url, key: {"urls": url, "params": {"UserID": key}},
    "any name": lambda url, key: {"urls": url, "params": {"k": key}},
    "path": lambda url, key: {"urls": f"{url}/v6/{key}/latest"},
    "header": lambda url, key: {"urls": url, "headers": {"token": key}},
    "body": lambda url, key: {"urls": url, "json": {"who": key}},
}


@pytest.mark.parametrize("call", KNOWN_PLACES.values(), ids=KNOWN_PLACES)
@pytest.mark.parametrize("source", ["environment", "vault"])
def test_a_known_secret_is_a_key_anywhere(
    web, colleague, server, tmp_path, monkeypatch, call, source
):
    url = server.on("/data", lambda request: [everything(request)])
    web.archive("evidence")
    with monkeypatch.context() as patch:
        patch.setenv("BEA_API_KEY", KEY) if source == "environment" else web.set_key("exa", KEY)
        recorded = hash_of(web.fetch(**call(url, KEY)))
    assert not on_disk(tmp_path, KEY)
    for key in (KEY, OTHER, None):
        assert hash_of(colleague(offline=True).fetch(**call(url, key))) == recorded


@pytest.mark.parametrize(
    "call",
    [
        lambda year: {"json": {"query": f'{{ gdp(key: "{KEY}", year: {year}) }}'}},
        lambda year: {"json": {"arguments": [KEY, year]}},
        lambda year: {"params": {"q": f"{KEY} {year}"}},
        lambda year: {"params": {"arg": [KEY, year]}},
    ],
)
def test_what_stands_beside_a_known_secret_is_part_of_the_request(
    web, colleague, counter, tmp_path, monkeypatch, call
):
    monkeypatch.setenv("BEA_API_KEY", KEY)
    web.archive("evidence")
    recorded = hash_of(web.fetch(counter, **call(2020)))
    assert not on_disk(tmp_path, KEY)
    reader = colleague(offline=True)
    assert hash_of(reader.fetch(counter, **call(2020))) == recorded
    with fails("WEB_NOT_RECORDED"):
        reader.fetch(counter, **call(2021))


def test_a_known_secret_is_masked_however_it_is_escaped(web, counter, monkeypatch):
    monkeypatch.setenv("BEA_API_KEY", f"{KEY}+/=")
    assert web.fetch(f"{counter}?k={KEY}%2b/%3D")["url"][0] == f"{counter}?k=REDACTED"


def test_a_key_is_found_after_thousands_of_ambiguous_names(web, counter):
    url = counter + "?token=a" * 3000
    assert web.fetch(f"{url};api_key={KEY}")["url"][0] == f"{url};api_key=REDACTED"


def test_a_header_named_as_a_token_is_masked_whatever_it_holds(web, counter, tmp_path):
    web.fetch(counter, headers={"X-Figma-Token": "correct-horse-battery"})
    assert not on_disk(tmp_path, "correct-horse")


def test_a_secret_that_became_known_later_still_replays(web, counter, monkeypatch):
    web.archive("evidence")
    recorded = hash_of(web.fetch(f"{counter}?UserID={GUID}"))
    monkeypatch.setenv("BEA_API_KEY", GUID)
    web.archive("evidence", offline=True)
    assert hash_of(web.fetch(f"{counter}?UserID={GUID}")) == recorded


def test_a_word_in_the_environment_is_not_redacted(web, server, monkeypatch):
    monkeypatch.setenv("FTP_PASSWORD", "anonymous")
    monkeypatch.setenv("SORT_KEY", "donor_name_2020")
    url = server.on("/anonymous", ["anonymous donor_name_2020"]) + "?by=donor_name_2020"
    assert json.load(web.open(url)) == ["anonymous donor_name_2020"]


@pytest.mark.parametrize("read", ["open", "tables"])
def test_open_and_tables_say_when_the_body_was_redacted(web, server, read):
    url = server.on("/t", f"<table><tr><th>a<th>b<tr><td>{KEY}<td>1<tr><td>x<td>2</table>")
    for _ in ("live", "cached"):
        with pytest.warns(UserWarning, match="echoed a secret"):
            getattr(web, read)(f"{url}?api_key={KEY}")


@pytest.mark.parametrize("query", ["https://example.org/f?sig={}&v=1", "why is {} refused"])
def test_a_secret_in_a_query_reaches_nobody(web, server, tmp_path, monkeypatch, query):
    if "://" not in query:
        monkeypatch.setenv("GITHUB_TOKEN", KEY)
    serve_search(server)
    web.archive("evidence")
    assert web.search(query.format(KEY))["query"][0] == query.format("REDACTED")
    assert not [one for one in server.requests if KEY in everything(one)]
    assert not on_disk(tmp_path, KEY)


def test_a_query_that_only_resembles_an_address_is_sent_as_typed(web, server):
    serve_search(server)
    query = "from:me@example.org heat pump? token=ethereum api_key=YOUR_KEY"
    assert web.search(query)["query"][0] == query


def test_pack_stops_on_a_value_that_looks_like_a_secret(web, cli, counter, tmp_path):
    with web.archive("evidence"):
        web.fetch([f"{counter}?UserID={GUID}", f"{counter}?cursor={OTHER}&v=dQw4w9WgXcQ"])
        web.pack("evidence", "fine.zip")
        web.fetch(f"{counter}?licence={KEY}")
    with fails("INVALID_INPUT", "licence", "not_secret") as caught:
        web.pack("evidence")
    assert KEY not in str(caught.value)
    assert not (tmp_path / "evidence.zip").exists()
    assert cli("pack", "evidence", "--not-secret", "licence").code == 0


def test_pack_stops_on_a_known_secret_in_a_page(web, server, monkeypatch):
    with web.archive("evidence"):
        page = web.fetch(server.on("/account", article(text=f"Your key is {KEY}, so keep it.")))
    monkeypatch.setenv("FRED_API_KEY", KEY)
    with fails("INVALID_INPUT", "vault or environment", hash_of(page)[:19]):
        web.pack("evidence")
    web.pack("evidence", hashes_only=True)


def test_forget_finds_an_address_by_its_known_secret(web, counter, monkeypatch, tmp_path):
    monkeypatch.setenv("FRED_API_KEY", KEY)
    web.archive("evidence")
    web.fetch(f"{counter}?k={KEY}")
    web.forget(f"{counter}?k={KEY}", yes=True)
    assert not files_in(tmp_path / "evidence" / "requests")
