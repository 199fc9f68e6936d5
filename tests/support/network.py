"""Real proxies on loopback, and what a stand-in needs to play a proxy or an HTTPS site."""

import contextlib
import select
import socket
import ssl
import subprocess
import time
from typing import NamedTuple

from tests.support.needs import program
from tests.support.standin import Raw

PASSWORD = "canary-proxy-5f1c9e"


class RealProxy(NamedTuple):
    scheme: str
    port: int
    leaves_from: str  # its own loopback address, by which a site knows that it was used

    def address(self, password=PASSWORD):
        return f"{self.scheme}://user:{password}@127.0.0.1:{self.port}"


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def serving_as(authority, *names):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(*names).configure_cert(context)
    return context


@contextlib.contextmanager
def tinyproxy(folder):
    proxy = RealProxy("http", closed_port(), "127.0.0.2")
    config = folder / "tinyproxy.conf"
    config.write_text(
        f"Port {proxy.port}\nListen 127.0.0.1\nBind {proxy.leaves_from}\nTimeout 60\n"
        f"MaxClients 50\nBasicAuth user {PASSWORD}\n",
        encoding="utf-8",
    )
    with _running([program("tinyproxy"), "-d", "-c", config], proxy.port):
        yield proxy


@contextlib.contextmanager
def microsocks():
    proxy = RealProxy("socks5", closed_port(), "127.0.0.3")
    where = ["-i", "127.0.0.1", "-p", str(proxy.port), "-b", proxy.leaves_from]
    with _running([program("microsocks"), *where, "-u", "user", "-P", PASSWORD], proxy.port):
        yield proxy


@contextlib.contextmanager
def _running(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            assert process.poll() is None, f"{command[0]} did not start"
            yield
        finally:
            process.kill()


def tunnel_to(site):
    """Answer CONNECT with a tunnel to the stand-in `site`, whichever host was asked for."""

    def relay(near):
        with socket.create_connection(("127.0.0.1", site.port)) as far:
            near.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            while True:
                for source in select.select([near, far], [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    (far if source is near else near).sendall(data)

    return Raw(relay)
