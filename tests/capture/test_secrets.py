"""No credential reaches an archive, and what was recorded with one replays without it."""

import gzip
import json

import pytest

import webmagic
from tests.support.archives import contents
from tests.support.standin import Answer, redirect

CANARY = "canary7Hq2Zp9Lx4Tb8Rw1"
OPEN = "%web_archive evidence --capture --allow 127.0.0.1"


@pytest.fixture(autouse=True)
def no_canary_is_stored(tmp_path):
    yield
    stored = contents(tmp_path / "evidence") | contents(tmp_path / "home" / "store")
    assert stored
    for name, content in stored.items():
        plain = gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
        assert b"canary" not in plain + name.encode(), name


def echo(request):
    """Repeat the whole request, compressed, as a debugging endpoint might."""
    said = json.dumps([request.target, request.headers, request.body.decode()])
    headers = {"Content-Encoding": "gzip", "Link": f"<{request.target}>", "X-Debug": CANARY}
    return Answer(gzip.compress(said.encode()), headers=headers)


@pytest.mark.parametrize(
    ("method", "keyed", "keyless"),
    [
        ("get", "headers={'Authorization': f'Bearer {K}'}", ""),
        ("get", "headers={'X-Api-Key': K}", "headers={'X-Api-Key': 'another'}"),
        ("get", "cookies={'session': K}", ""),
        ("get", "params={'q': 1, 'api_key': K}", "params={'q': 1}"),
        ("get", "params={'token': K}", "params={'token': K}"),
        ("get", "auth=('ann', K)", ""),
        ("post", "json={'q': 1, 'api_key': K}", "json={'q': 1, 'api_key': None}"),
        ("post", "data={'q': 1, 'password': K}", "data={'q': 1}"),
        ("post", "data={'api_key': K}, files={'f': b'1'}", "files={'f': b'1'}"),
    ],
)
def test_a_credential_stays_out_even_if_echoed(run, server, method, keyed, keyless):
    run(f"U, K = {server.on('/echo', echo)!r}, {CANARY!r}", OPEN)
    live = run(f"requests.{method}(U, {keyed}).text")
    is_restored = "'token'" in keyed  # it must match, so the replay can put it back
    assert ("repeated a secret" in run.shown) != is_restored
    replayed = run(f"{OPEN} --offline", f"requests.{method}(U, {keyless}).json()")
    assert replayed[0].startswith("/echo")
    assert (replayed == json.loads(live)) == is_restored
    assert ("key or address other than yours" in run.shown) == (keyed != keyless)
    assert len(server.requests) == 1


def test_a_known_secret_in_a_path_or_under_any_name(run, server, monkeypatch):
    monkeypatch.setenv("RATES_API_KEY", CANARY)
    run(f"U = {server.on('/v6', lambda request: {'rate': 1.5, 'for': request.target})!r}", OPEN)
    cell = """
key = os.environ.get('RATES_API_KEY')
[requests.get(url).json()['rate'] for url in (f'{U}/{key}/latest', f'{U}?zzz={key}')]"""
    assert run(cell) == [1.5, 1.5]
    monkeypatch.delenv("RATES_API_KEY")
    assert run(OPEN, cell) == run(f"{OPEN} --offline", cell) == [1.5, 1.5]
    assert len(server.requests) == 2
    # Online, a real word in the key's place is another request.
    run(OPEN, "requests.get(f'{U}/public/latest')")
    assert len(server.requests) == 3


def test_a_secret_from_the_vault_is_known(run, server, web):
    web.set_key("tavily", CANARY)
    run(OPEN, f"requests.get('{server.on('/x', CANARY)}/{CANARY}')")
    assert "/x/REDACTED" in repr(webmagic.archive())


def serve_private(server, is_signed_in):
    server.on("/me", lambda request: request.path if is_signed_in(request) else Answer(status=401))


def test_a_token_reply_keeps_a_dummy_that_is_exchanged_when_needed(run, server, tmp_path):
    issued = []

    def grant(request):
        issued.append(f"{CANARY}/{len(issued)}")
        return {"access_token": issued[-1], "token_type": "bearer", "expires_at": len(issued)}

    server.on("/oauth", grant)
    serve_private(
        server, lambda request: request.headers["authorization"] == f"Bearer {issued[-1]}"
    )
    run(f"U, secret = {server.url!r}, 'canary-client-99Zq'", OPEN)
    sign_in = """
token = requests.post(f'{U}/oauth', data={'client_secret': secret}).json()['access_token']
def get(path): return requests.get(U + path, headers={'Authorization': f'Bearer {token}'}).text"""
    assert run(sign_in, "get('/me/1')") == "/me/1"
    # A new token is the same user: the old request replays, and a new one really works.
    assert run(sign_in, "get('/me/1'), get('/me/2')") == ("/me/1", "/me/2")
    assert len(server.received("/me")) == 2
    assert len(list((tmp_path / "evidence" / "requests").iterdir())) == 3
    assert run(f"{OPEN} --offline", "secret = None", sign_in, "get('/me/2')") == "/me/2"
    assert run.names["token"].startswith("REDACTED")
    assert len(issued) == 2


def test_a_session_cookie_replays_as_a_dummy(run, server):
    def sign_in(request):
        cookie = f"sessionid={CANARY}{len(server.received('/login'))}"
        return Answer("Welcome", headers={"Set-Cookie": cookie})

    server.on("/login", sign_in)
    serve_private(server, lambda request: CANARY in request.headers.get("cookie", ""))
    run(f"U = {server.url!r}", OPEN)
    start = "s = requests.Session(); s.post(f'{U}/login', data={'password': 'canary-pass-1'})"
    assert run(start, "s.get(f'{U}/me/1').text") == "/me/1"
    assert run(start, "s.get(f'{U}/me/1').text, s.get(f'{U}/me/2').text") == ("/me/1", "/me/2")
    assert len(server.received("/me")) == 2
    assert run(f"{OPEN} --offline", start, "s.get(f'{U}/me/2').text") == "/me/2"
    assert run("s.cookies['sessionid']").startswith("REDACTED")


def test_a_public_file_that_sets_a_cookie_still_replays_online(run, public):
    cookie = {"Set-Cookie": f"PHPSESSID={CANARY}"}
    public.on("/rate", Answer("14", headers=cookie), Answer("99", headers=cookie))
    cell = "r = requests.get('https://example.org/rate'); r.text, len(r.cookies)"
    assert run("%web_archive evidence --capture", cell) == ("14", 1)
    assert run(cell) == ("14", 1)


def test_an_anonymous_download_through_a_signed_redirect(run, public):
    def sign(request):
        signature = f"{CANARY}{len(public.requests)}"
        return redirect(
            f"https://files.example.org/blob?X-Amz-Signature={signature}&sig={signature}"
        )

    public.on("/release", sign)
    public.on("/blob", Answer(status=503), "first", "second")
    get = "requests.get('https://example.org/release/{}').text".format
    # The first link led nowhere, and its dummy must not be followed online.
    assert run("%web_archive evidence --capture", get("a")) == ""
    assert (run(get("a")), run(get("b"))) == ("first", "second")
    assert all("REDACTED" not in request.target for request in public.requests)
    for flags in ("", "--offline"):
        run(f"%web_archive evidence --capture {flags}")
        assert (run(get("b")), run(get("a"))) == ("second", "first")
    assert len(public.requests) == 6


def test_a_401_does_not_outlive_the_corrected_key(run, server):
    serve_private(server, lambda request: request.headers.get("x-api-key") == CANARY)
    get = f"requests.get('{server.url}/me', headers={{{{'X-Api-Key': {{!r}}}}}}).status_code".format
    run(OPEN)
    assert [run(get(key)) for key in (None, "mistyped-key-1", CANARY)] == [401, 401, 200]
    assert run(f"{OPEN} --offline", get(None)) == 200


@pytest.fixture
def me(run, server):
    """`me(name)` asks, with that person's key, who they are."""
    url = server.on("/me", lambda request: request.headers["x-api-key"][-3:])
    headers = f"{{'X-Api-Key': name and '{CANARY}' + name}}"
    run(f"def me(name): return requests.get({url!r}, headers={headers}).text")


def test_two_keys_record_separately(run, server, me):
    assert (run(OPEN, "me('ann')"), run("me('bob')")) == ("ann", "bob")
    assert run(f"{OPEN} --offline", "me('bob'), me('ann')") == ("bob", "ann")
    with pytest.raises(webmagic.WebError, match="under 2 other keys"):
        run("me('eve')")


def test_two_keys_in_one_cell_replay_in_either_order_or_with_none(run, server, me):
    assert run(OPEN, "me('ann'), me('bob')") == ("ann", "bob")
    assert run(OPEN, "me('bob'), me('ann')") == ("bob", "ann")
    assert run(f"{OPEN} --offline", "me(None), me(None)") == ("ann", "bob")
    assert len(server.requests) == 2


def test_a_scrub_that_alters_data_is_reported_then_and_on_replay(run, server):
    url = server.on("/gifts", "From an anonymous donor")
    cell = f"requests.get({url!r}, params={{'api_key': 'anonymous'}}).text"
    assert run(OPEN, cell) == "From an anonymous donor"
    assert "repeated a secret" in run.shown
    assert run(cell) == "From an REDACTED donor"
    assert "repeated a secret" in run.shown


def test_data_is_stored_byte_for_byte(run, server):
    data = b'{"price": 1.10,  "password": "hunter2-2024x", "nextPageToken": "Zq8Lm2Xv9Rt4"}'
    cell = f"requests.get({server.on('/data', data)!r}).content"
    assert run(OPEN, cell) == run(cell) == data
    assert len(server.requests) == 1
