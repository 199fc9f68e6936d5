"""Credentials under unusual names, in unusual requests, and repeated in unusual replies."""

import base64
import bz2
import gzip
import io
import json
import lzma
import zipfile

import pytest

from tests.support.standin import Answer
from webmagic import WebError

KEY = "Zq8xK2mP9vL4tR7wYb3N"
ECHO = b"a,b\n1,2\n" * 500 + f"# made for {KEY}\n".encode()


def is_on_disk(folder):
    return any(KEY.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", "first")
        archive.writestr("data.csv", content)
    return file.getvalue()


def basic(pair):
    return {"headers": {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()}}


@pytest.mark.parametrize(
    "options",
    [
        {"data": json.dumps({"api_key": KEY}).encode()},
        {"data": f"q=1&api_key={KEY}".encode()},
        basic(f"{KEY}:"),
        basic(f"ann:{KEY}"),
        *({"params": {name: KEY}} for name in ("user_token", "X-Plex-Token", "pwd", "sessionid")),
    ],
)
def test_a_credential_that_the_reply_repeats_is_not_stored(web, server, tmp_path, options):
    web.archive("evidence")
    reply = Answer({"you": KEY}, headers={"content-type": f"application/json; for={KEY}"})
    assert web.fetch(server.on("/api", reply), **options)["status"][0] == "ok"
    assert not is_on_disk(tmp_path)


def test_a_page_token_stays_readable(web, server):
    assert KEY in web.fetch(server.on("/api", {}), params={"nextPageToken": KEY})["url"][0]


def test_true_and_false_are_never_keys(web, server):
    url = server.on("/users", {"n": 1})
    web.archive("evidence")
    web.fetch(url, json={"has_password": True})
    web.archive("evidence", offline=True)
    with pytest.raises(WebError, match="has no fetch"):
        web.fetch(url, json={"has_password": False})


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_compressed_file_that_repeats_the_key_is_whole_and_is_not_packed(web, server, compress):
    url = server.on("/export", body := compress(ECHO))
    web.archive("evidence")
    with pytest.warns(match="repeats your credential"):
        file = web.open(url, params={"api_key": KEY})
    with file:
        assert file.read() == body
    with pytest.raises(WebError, match="repeats your credential"):
        web.pack("evidence")
    web.pack("evidence", hashes_only=True)


def test_pack_finds_a_known_secret_in_a_compressed_file(web, server, monkeypatch):
    web.archive("evidence")
    web.fetch([server.on("/damaged", gzip.compress(b"a,b\n" * 99)[:-12])], params={"api_key": KEY})
    monkeypatch.setenv("MY_API_KEY", KEY)
    web.pack("evidence")
    web.fetch(server.on("/export", zipped(ECHO)))
    with pytest.raises(WebError, match="a secret of your vault or environment"):
        web.pack("evidence", "second.zip")


def test_an_address_given_for_a_hash_is_masked_in_the_error(web):
    with pytest.raises(WebError, match="api_key=REDACTED"):
        web.load(f"https://example.org/?api_key={KEY}")
