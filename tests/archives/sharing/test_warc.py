"""The WARC export, read by warcio and replayed by pywb."""

import gzip
import hashlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from warcio.archiveiterator import ArchiveIterator

from tests.support import replies
from tests.support.archives import (
    CSV,
    flip,
    hash_of,
    object_in,
    recording_of,
    rewrite_recording,
    rewrite_snapshot,
    run,
    serve_search,
)
from tests.support.checks import PROSE, article, fails, wait_until
from tests.support.needs import program
from tests.support.programs.tsa import Authority
from tests.support.standin import Answer, redirect

KOI8 = article("Тепло", "Тепловой насос переносит тепло с улицы в дом.").encode("koi8-r")
BINARY = bytes(range(256)) * 40
ZIPPED = gzip.compress(b'{"pumps": 98}', mtime=0)
MODIFIED = "Tue, 05 May 2026 10:00:00 GMT"


def records_of(path):
    with open(path, "rb") as file:
        return [
            SimpleNamespace(
                type=one.rec_type,
                fields=dict(one.rec_headers.headers),
                uri=one.rec_headers["WARC-Target-URI"],
                label=one.rec_headers["Webmagic-Content"],
                http=one.http_headers,
                body=one.raw_stream.read(),
            )
            for one in ArchiveIterator(file, check_digests="raise")
        ]


def labelled(label, path="evidence.warc.gz"):
    return [one for one in records_of(path) if one.label == label]


@pytest.fixture
def pages(web, server):
    """Export one of every kind, and return what each address must replay: a status and bytes."""
    kept = {"Last-Modified": MODIFIED, "Set-Cookie": "visitor=1234", "X-Cache": "HIT"}
    served = {
        "/page": Answer(article().encode(), 200, {"Content-Type": "text/html", **kept}),
        "/koi8": Answer(KOI8, 200, {"Content-Type": "text/html; charset=koi8-r"}),
        "/costs.csv?year=2026&unit=%C2%A3": Answer(CSV, 200, {"Content-Type": "text/csv"}),
        "/caf%C3%A9": Answer(BINARY),
        "/gone": Answer(b"No such page.", 404),
    }
    for target, answer in served.items():
        server.on(target.partition("?")[0], answer)
    server.on("/moved", redirect("/koi8", 301))
    # Replay tools index these two addresses as one.
    server.on("/folder", redirect("/folder/", 301))
    server.on("/folder/", Answer(b"In a folder."))
    server.on("/squeezed", Answer(gzip.compress(CSV), headers={"Content-Encoding": "gzip"}))
    server.on("/api", Answer(ZIPPED, headers={"Content-Encoding": "gzip"}))
    server.on("/old-api", redirect("/api", 307))
    server.on("/empty", Answer())
    server.on("/part", Answer(CSV[:4], 206, {"Content-Range": f"bytes 0-3/{len(CSV)}"}))
    server.on("/form", lambda request: Answer(request.method.encode()))
    server.on("/jina", replies.jina_page("A reader's words, which are not the site's bytes."))
    server.on("/wayback", replies.wayback_capture(article("As it was")))
    Path("mine.html").write_text(article("Mine"), encoding="utf-8")
    serve_search(server)
    with web.archive("evidence", capture=True, allow=[f"127.0.0.1:{server.port}"]):
        web.search("heat pump")
        web.fetch([server.url + target for target in (*served, "/moved", "/squeezed", "/form")])
        web.fetch(f"{server.url}/folder#part")
        web.fetch(f"{server.url}/form", data="a=1")
        for provider in ("jina", "wayback"):
            web.fetch("https://example.org/page", provider=provider)
        web.add("mine.html", url=f"{server.url}/page")
        requests.get(f"{server.url}/old-api")
        requests.head(f"{server.url}/empty")
        requests.get(f"{server.url}/part", headers={"Range": "bytes=0-3"})
        requests.post(f"{server.url}/form", data="b=2")
    web.pack("evidence", "evidence.warc.gz")
    expected = {target: (answer.status, answer.body) for target, answer in served.items()}
    expected |= {"/squeezed": (200, CSV), "/api": (200, ZIPPED), "/form": (200, b"GET")}
    expected |= {"/folder/": (200, b"In a folder.")}
    return {server.url + target: reply for target, reply in expected.items()}


def test_warcio_checks_every_record(pages):
    said = run(Path(sys.executable).with_name("warcio"), "check", "-v", "evidence.warc.gz")
    records = records_of("evidence.warc.gz")
    assert said.count("digest pass") == len(records)
    assert len({one.fields["WARC-Record-ID"] for one in records}) == len(records)


@pytest.fixture
def pywb(pages, tmp_path):
    """Ask pywb for an address's unmodified bytes."""
    collection = tmp_path / "replay"
    collection.mkdir()
    run(program("wb-manager"), "init", "pages", cwd=collection)
    run(program("wb-manager"), "add", "pages", tmp_path / "evidence.warc.gz", cwd=collection)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program("wayback"), "--bind", "127.0.0.1", "--port", str(port)]

    def is_listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def get(url):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET", f"/pages/2099id_/{url}", headers={"Accept-Encoding": "gzip"})
        with connection.getresponse() as reply:
            return SimpleNamespace(status=reply.status, headers=reply.headers, body=reply.read())

    with subprocess.Popen(command, cwd=collection) as process:
        try:
            wait_until(is_listening)
            yield get
        finally:
            process.kill()


def test_pywb_replays_the_sites_own_bytes_and_status(pages, pywb, server):
    sent = len(server.requests)
    assert {url: ((got := pywb(url)).status, got.body) for url in pages} == pages
    assert pywb(f"{server.url}/koi8").headers["Content-Type"] == "text/html; charset=koi8-r"
    for start, status, end in [("/moved", 302, "/koi8"), ("/old-api", 307, "/api")]:
        moved = pywb(server.url + start)
        assert (moved.status, moved.headers["Location"].endswith(end)) == (status, True)
    assert pywb(f"{server.url}/folder").headers["Location"].endswith("/folder/")
    for label in ("supplied", "reader-reply", "archived-copy"):
        (record,) = labelled(label)
        assert pywb(record.uri).body == record.body
    assert len(server.requests) == sent


def test_only_the_headers_that_were_kept_are_there(pages, server):
    (page,) = [one for one in labelled("served") if one.uri == f"{server.url}/page"]
    length = str(len(page.body))
    assert page.http.headers == [
        *[("Content-Type", "text/html"), ("Last-Modified", MODIFIED)],
        *[("X-Cache", "HIT"), ("Content-Length", length)],
    ]
    assert b"visitor" not in gzip.decompress(Path("evidence.warc.gz").read_bytes())


def test_what_the_site_did_not_serve_is_labelled_and_not_at_its_address(pages):
    records = records_of("evidence.warc.gz")[1:]
    at_an_address = {one.label for one in records if not one.uri.startswith("urn:webmagic:")}
    assert at_an_address == {"served", "redirect"}
    assert labelled("supplied")[0].body == Path("mine.html").read_bytes()
    assert labelled("reader-reply")[0].fields["Webmagic-Provider"] == "jina"
    assert "2019-05-04" in labelled("archived-copy")[0].fields["Webmagic-Notice"]
    assert [one.body for one in labelled("post-reply")] == [b"POST", b"POST"]
    assert [one.body for one in (*labelled("partial"), *labelled("head-reply"))] == [CSV[:4], b""]


def test_each_cited_hash_can_be_checked_from_the_warc_alone(study, web, new_web, server, tmp_path):
    authority = Authority(tmp_path / "tsa")
    server.on("/tsa", authority)
    new_web({"stamp.roots": [str(authority.root)]}).stamp("evidence")

    listing = web.pack("evidence", "evidence.warc.gz")

    cited = {hash_of(study.page), hash_of(study.data)}
    found = {f"sha256:{hashlib.sha256(one.body).hexdigest()}" for one in labelled("snapshot")}
    assert found == cited == set(listing["hash"])
    bodies = {one.fields["WARC-Payload-Digest"] for one in labelled("served")}
    assert bodies == {study.page["body_hash"][0], study.data["body_hash"][0]}
    stamps = sorted(path.read_bytes() for path in (study.folder / "stamps").iterdir())
    assert sorted(one.body for one in labelled("stamp")) == stamps
    assert "no searches" in listing._repr_mimebundle_()[0]["text/plain"]


def test_a_rendered_document_never_stands_for_the_page(study, web):
    document = b"<p>Made by scripts"
    digest = f"sha256:{hashlib.sha256(document).hexdigest()}"
    object_in(study.folder, digest).parent.mkdir(exist_ok=True)
    object_in(study.folder, digest).write_bytes(document)
    bodies = [study.page["body_hash"][0], digest]
    rewrite_recording(recording_of(study.folder, hash_of(study.page)), bodies=bodies)
    rewrite_snapshot(study.folder, hash_of(study.page), rendered_hash=digest, format=2)
    web.pack("evidence", "evidence.warc.gz")
    (rendered,) = labelled("rendered")
    assert (rendered.body, rendered.uri[:4]) == (document, "urn:")
    assert [one.body for one in labelled("served") if one.uri == study.url] == [article().encode()]


def test_a_full_text_is_not_shown_as_a_redirect_from_the_work(web, server):
    text = "".join(f"<p>{number}. {PROSE * 9}</p>" for number in range(40))
    file = server.on("/whole", article(text=text))
    with web.archive("evidence"):
        web.fetch(server.on("/work", redirect(file)), full_text=True)
    web.pack("evidence", "evidence.warc.gz")
    assert ([one.uri for one in labelled("served")], labelled("redirect")) == ([file], [])


def test_withheld_pages_are_named_and_absent(study, web):
    web.pack("evidence", "evidence.warc.gz", hashes_only=True)
    web.pack("evidence", hashes_only=True)
    web.pack("evidence.zip", "again.warc.gz")
    assert Path("again.warc.gz").read_bytes() == Path("evidence.warc.gz").read_bytes()
    _, *records = records_of("evidence.warc.gz")
    assert [(one.type, one.label) for one in records] == [("metadata", "withheld")] * 2
    assert {one.fields["Webmagic-Request"] for one in records} == {study.url, study.data_url}
    assert json.loads(records[0].body)["hash"] == hash_of(study.page)
    assert b"warmth" not in gzip.decompress(Path("evidence.warc.gz").read_bytes())


def test_the_bytes_are_the_same_each_time(study, web, cli):
    assert cli("pack", "evidence", "-o", "evidence.warc.gz").code == 0
    first = Path("evidence.warc.gz").read_bytes()
    assert first[4:8] == bytes(4)  # gzip's own date
    shutil.copytree("evidence", "copy")
    web.pack("evidence")
    for source in ("copy", "evidence.zip"):
        web.pack(source, "OTHER.WARC.GZ")
        assert Path("OTHER.WARC.GZ").read_bytes() == first


def test_only_for_takes_what_is_cited_once(study, web):
    with web.archive("evidence"):
        web.pin(hash_of(study.page))
    Path("paper.md").write_text(hash_of(study.page), encoding="utf-8")
    web.pack("evidence", "evidence.warc.gz", only_for="paper.md")
    assert [one.uri for one in labelled("served")] == [study.url]


def test_a_strangers_header_cannot_start_a_line(study, web):
    headers = {"etag": '"a"\r\nSet-Cookie: x=1\r\n\r\n<b>', "bad\r\nname": "1"}
    rewrite_snapshot(study.folder, hash_of(study.page), headers=headers, notices=["a\r\nb: c"])
    web.pack("evidence", "evidence.warc.gz")
    (page,) = [one for one in labelled("served") if one.uri == study.url]
    assert [name for name, _ in page.http.headers] == ["Content-Type", "Etag", "Content-Length"]
    assert (page.body, "b" in page.fields) == (article().encode(), False)


def test_a_failure_leaves_every_file_as_it_was(study, web, server):
    crawl = gzip.compress(b"WARC/1.1\r\nWARC-Type: warcinfo\r\n\r\nsoftware: Wget/1.21\r\n")
    Path("crawl.warc.gz").write_bytes(crawl)
    with fails("INVALID_INPUT", "not replaced"):
        web.pack("evidence", "crawl.warc.gz")
    with fails("INVALID_INPUT", ".zip, .html or .warc.gz"):
        web.pack("evidence", "evidence.warc")
    with web.archive("searches"):
        web.search("heat pump")
    with fails("INVALID_INPUT", "holds pages"):
        web.pack("searches", "searches.warc.gz")
    before = set(os.listdir())
    flip(object_in(study.folder, study.data["body_hash"][0]))
    with fails("WEB_STORE_DAMAGED", "altered"):
        web.pack("evidence", "evidence.warc.gz")
    assert (set(os.listdir()), Path("crawl.warc.gz").read_bytes()) == (before, crawl)


def test_a_large_body_is_never_held_whole(study, web, server):
    body = BINARY * 2000
    with web.archive("evidence"):
        web.fetch(server.on("/large.bin", Answer(body)))
    web.pack("evidence", "evidence.warc.gz", hashes_only=True)  # which does the imports
    tracemalloc.start()
    try:
        web.pack("evidence", "evidence.warc.gz")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(body) / 5
    assert labelled("served")[-1].body == body


@pytest.mark.parametrize("folder", ["notebooks/sample", "tests/archives/format-1/archive"])
def test_older_archives_export(web, folder):
    listing = web.pack(Path(__file__).parents[3] / folder, "evidence.warc.gz")
    assert {one.fields["Webmagic-Hash"] for one in labelled("snapshot")} == set(listing["hash"])


def test_a_fetched_body_is_not_said_to_be_still_compressed(web, server):
    packed = Answer(gzip.compress(CSV), headers={"Content-Encoding": "gzip"})
    with web.archive("evidence"):
        web.fetch(server.on("/costs.csv", packed))
    web.pack("evidence", "evidence.warc.gz")
    (page,) = labelled("served")
    assert (page.body, page.http.get_header("Content-Encoding")) == (CSV, None)
