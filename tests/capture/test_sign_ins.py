"""What a server grants or a request carries reaches neither the folder nor the zip."""

import base64
import json
import re
from urllib.parse import parse_qs, quote

import pytest
import requests

import webmagic
from tests.capture.clients import CLIENTS, LIBRARIES, connect
from tests.support.standin import Answer
from webmagic import WebError

TOKEN = "canary7Hq2Zp9Lx4Tb8Rw1"
PASSWORD = {"user": "ann", "password": "canary-pass-1"}
SHAPES = {
    **{name: {name: TOKEN} for name in ("access_token", "key", "accessJwt", "sessionId", "zugang")},
    "list": [TOKEN],
    "nested": {"data": [{"auth": {"value": TOKEN}}]},
    "as a name": {TOKEN: True},
    "plain text": TOKEN.encode(),
    "prose": f"Your ticket is {TOKEN}.".encode(),
    "after a line break": {"message": f"Ticket:\n{TOKEN}"},
    "escaped": b'{"next": "/home?t\\u003d%b"}' % TOKEN.encode(),
    "form": f"ok=1&t={TOKEN}%2Bx%3D".encode(),
    "xml": f"<r><t>{TOKEN}</t></r>".encode(),
    "html": f'<p>Welcome back.</p><input type="hidden" value="{TOKEN}">',
    "jwt": {"id": f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{TOKEN}"},
    "base64": b'{"t": "ab\\/%b+9=="}' % TOKEN.encode(),
    "with a scheme": {"header": f"Bearer {TOKEN}"},
    "in two parts": {"t": f"17|{TOKEN}"},
    "address": {"go": f"https://example.org/in/{TOKEN}"},
    "short": {"token": "canary-7"},
    "header": Answer(["ok"], headers={"X-Subject": TOKEN}),
    "cookie": Answer(["ok"], headers={"Set-Cookie": f"anything={TOKEN}"}),
}

every_client = pytest.mark.parametrize("client", CLIENTS)


def basic(pair):
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


@pytest.mark.parametrize("client", ["urllib", "fetch"])  # the other clients are stored as these are
def test_a_token_of_any_shape_becomes_a_dummy(client, evidence, server):
    for number, (shape, reply) in enumerate(SHAPES.items()):
        evidence.folder = evidence.folder.with_name(f"evidence{number}")  # which knows no token
        evidence()
        assert connect(client)(server.on(f"/in/{number}/", reply), form=PASSWORD).status == 200
        assert "canary" not in evidence.stored(), shape
        assert "REDACTED-" in evidence.stored() or shape == "cookie", shape


@pytest.mark.parametrize(
    "sign_in",
    [
        {"json": {"login": {"pwd": "canary-pass-1"}}},
        {"data": {"refresh_token": "canary-pass-1"}},
        {"data": {"client_secret": "canary-pass-1"}, "files": {"f": b"1"}},
        {"data": "password=canary-pass-1&remember"},
        {"auth": ("ann", "canary-pass-1")},
    ],
)
def test_each_kind_of_sign_in_is_said(sign_in, evidence, server):
    url = server.on("/in", {"t": TOKEN, "key": "Germany_West", "n": 1234567890123})
    evidence()
    assert requests.post(url, **sign_in).json()["t"] == TOKEN
    assert "This is a sign-in" in evidence.said()
    evidence(offline=True)
    token, *data = requests.post(url, **sign_in).json().values()
    assert (token[:9], data) == ("REDACTED-", ["Germany_West", 1234567890123])
    assert "canary" not in evidence.stored()


@every_client
@pytest.mark.parametrize("closes", [False, True])
@pytest.mark.parametrize(
    "carry", [lambda x: {"Authorization": f"Bearer {x}"}, lambda x: basic(f"{x}:")]
)
def test_a_live_request_gets_a_real_token(client, closes, carry, evidence, server):
    server.on("/in", lambda request: {"t": f"{TOKEN}{len(server.received('/in'))}"})

    def me(request):
        wanted = carry(f"{TOKEN}{len(server.received('/in'))}")["Authorization"]
        return [request.headers["authorization"] == wanted]

    url, send = server.on("/me", me), connect(client)
    for _ in range(2):
        evidence()
        token = send(f"{server.url}/in", form=PASSWORD).json()["t"]
        assert send(f"{url}/1", carry(token)).json() == [True]
    assert len(server.requests) == 2
    if closes:
        webmagic.archive(None)
    assert send(f"{url}/2", carry(token)).json() == [True]
    assert [request.path for request in server.requests[2:]] == ["/in", "/me/2"]
    assert len(list(evidence.folder.glob("requests/*-in[~.]*"))) == 1
    assert "canary" not in evidence.stored()


def test_open_gives_a_token_as_it_was_written(evidence, server):
    url = server.on("/in", f"t={quote(TOKEN + '+x')}".encode())
    evidence()
    assert parse_qs(connect("open")(url, form=PASSWORD).text) == {"t": [f"{TOKEN}+x"]}


def test_a_token_is_hidden_among_hundreds_however_it_is_escaped(evidence, server):
    granted = [f"\n{TOKEN}{n}/x" for n in range(200)]
    server.on("/log", {"lines": granted, "link": f"?a%3D{quote(granted[7][1:], safe='')}"})
    evidence()
    requests.post(server.on("/in", granted), data=PASSWORD)
    requests.get(f"{server.url}/log")
    assert "canary" not in evidence.stored()


def test_an_id_that_has_moved_is_not_exchanged_for_its_neighbour(evidence, server):
    ids = [f"{n}Hq2Zp9Lx4Tb8Rw1" for n in range(3000)]
    url = server.on("/search", ids, ids[::-1])
    server.on("/item", lambda request: [request.path[6:] == ids[0]])
    for _ in range(2):
        evidence()
        found = requests.post(url, auth=("ann", "canary-pass-1")).json()
    assert len(set(found) - set(ids)) == 3000
    assert requests.get(f"{server.url}/item/{found[0]}").json() == [True]


@every_client
def test_what_a_request_carries_is_not_stored_when_repeated(client, evidence, server):
    def echo(request):
        user = base64.b64decode(request.headers.get("authorization", "")[6:]).decode()
        return [request.target, request.params, user]

    url, send = server.on("/x", echo), connect(client)
    asks = [(f"{url}?{name}=canary-pass-1", {}) for name in ("pwd", "pass")]
    asks += [(f"{url}?MAP_KEY={TOKEN}", {}), (url, basic(f"{TOKEN}:X"))]
    if client in LIBRARIES:  # a fetch's address is cited, so it is not masked on suspicion
        asks += [(f"{url}/{TOKEN}/rates", {}), (f"{url}?to=canary@example.org", {})]
    for offline in (False, True):
        evidence(offline=offline)
        assert [send(*one).json()[0][:2] for one in asks] == ["/x"] * len(asks)
    assert "canary" not in evidence.stored()
    with pytest.raises(WebError, match="parameter pwd"):
        send(f"{url}?pwd=another-pass-2")


@pytest.mark.parametrize(
    ("query", "headers"), [(f"?token={TOKEN}", {}), ("", {"Authorization": f"Bearer {TOKEN}"})]
)
def test_an_opaque_or_ignored_credential_still_needs_consent(query, headers, evidence, public):
    public.on("/me", "Ann")
    evidence(allow=(), ignore="authorization")
    requests.get(f"https://example.org/me{query}", headers=headers)
    assert "it carries a credential" in evidence.said()
    assert not (evidence.folder / "requests").exists()


@every_client
def test_a_stored_value_that_returns_as_a_credential_stops_pack(client, evidence, server):
    send = connect(client)
    evidence()
    token = send(server.on("/guest", {"t": TOKEN})).json()["t"]
    for number in range(101 if client == "urllib" else 0):
        send(server.on(f"/page/{number}", [number]))
    send(server.on("/me", ["Ann"]), {"Authorization": f"Bearer {token}"})
    assert "stored as it came" in evidence.said()
    with pytest.raises(WebError, match="later sent as a key"):
        webmagic.pack(evidence.folder)
    webmagic.forget(re.search(r"sha256:\w+", evidence.said())[0], yes=True)
    webmagic.pack(evidence.folder)
    assert "canary" not in evidence.stored()


@every_client
@pytest.mark.parametrize("in_header", [False, True])
def test_a_signed_link_is_said_and_stops_pack(client, in_header, evidence, server):
    link = f"https://files.example.org/a?X-Amz-Signature={TOKEN}"
    reply = Answer(["ok"], headers={"X-Download": link}) if in_header else Answer([link])
    url = server.on("/export", reply)
    evidence()
    assert connect(client)(url).text.strip() == json.dumps(reply.body)
    said = webmagic.fetch(url)["notice"][0] if client == "fetch" else evidence.said()
    assert "signed link" in said
    with pytest.raises(WebError, match="X-Amz-Signature looks like a secret"):
        webmagic.pack(evidence.folder)
