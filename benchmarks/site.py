"""The benchmarks' server: the stand-in on 50 loopback hosts, in a process of its own."""

import contextlib
import gzip
import json
import lzma
import multiprocessing
import os
import ssl
import tempfile
from pathlib import Path
from unittest import mock

import trustme

from tests.support import replies
from tests.support.needs import SHARED_DATA
from tests.support.standin import Answer, Raw, StandIn

HOSTS = [f"127.0.0.{number}" for number in range(1, 51)]
PAGES = SHARED_DATA / "labelled-pages" / "pages.jsonl.xz"
DELAY = 0.075
LARGE_BYTES = 100_000_000

_CACHEABLE = {"Cache-Control": "max-age=86400"}
_SENTENCE = "A snippet of the usual length says what the page is about in a line or two. "


def _routes(server, pages):
    def page(request):
        number = int(request.path.rpartition("/")[2])
        # Distinct bytes for each address, so that no store can save work by deduplicating.
        body = pages[number % len(pages)] + gzip.compress(b"<!-- %d -->" % number)
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Encoding": "gzip"}
        if "whole" in request.params:  # one gzip member, which is all that some peers read
            body = pages[number % len(pages)]
        return Answer(body, headers=headers | _CACHEABLE, delay=DELAY * ("slow" in request.params))

    def results(request):
        rows = replies.rows(10, request.params["q"])
        rows = [row | {"snippet": row["snippet"] + _SENTENCE * 2} for row in rows]
        return Answer(replies.searxng_results(rows), headers=_CACHEABLE)

    def large(connection):
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/csv\r\nContent-Length: %d\r\n\r\n"
        connection.sendall(head % LARGE_BYTES)
        for _ in range(LARGE_BYTES // 1_000_000):
            connection.sendall(b"2024,1234\n" * 100_000)

    server.on("/page/", page)
    server.on("/searxng", results)
    server.on("/large", Raw(large))


def _serve(pipe, certificate):
    with lzma.open(PAGES, "rt", encoding="utf-8") as lines:
        everything = [json.loads(line)["html"] for line in lines]
    spread = [everything[number * len(everything) // 500] for number in range(500)]
    pages = [gzip.compress(html.encode(errors="replace"), 5) for html in spread]
    del everything, spread
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    servers = [StandIn(host, tls=tls, poll=60).__enter__() for host in HOSTS]
    for server in servers:
        _routes(server, pages)
    pipe.send([server.url for server in servers])
    while pipe.recv():
        pipe.send(sum(len(server.requests) for server in servers))


class Site:
    def __init__(self, pipe):
        self._pipe = pipe
        self.origins = pipe.recv()

    def pages(self, count, query=""):
        origins = self.origins
        return [f"{origins[n % len(origins)]}/page/{n}{query}" for n in range(count)]

    def requests(self):
        self._pipe.send(True)
        return self._pipe.recv()

    @contextlib.contextmanager
    def untouched(self):
        """Prove that the block is served from a cache."""
        before = self.requests()
        yield
        assert self.requests() == before, "a cached run reached the server"


@contextlib.contextmanager
def running_site():
    """Serve HTTPS with a private authority, which is trusted beside the usual ones."""
    import certifi

    with tempfile.TemporaryDirectory() as name:
        authority, folder = trustme.CA(), Path(name)
        bundle = Path(certifi.where()).read_bytes() + authority.cert_pem.bytes()
        (folder / "ca.pem").write_bytes(bundle)
        certificate = authority.issue_cert(*HOSTS).private_key_and_cert_chain_pem
        certificate.write_to_path(folder / "server.pem")
        ours, theirs = multiprocessing.Pipe()
        server = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(theirs, folder / "server.pem"), daemon=True
        )
        server.start()
        trust = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(folder / "ca.pem"))
        try:
            with mock.patch.dict(os.environ, trust):
                yield Site(ours)
        finally:
            server.kill()
