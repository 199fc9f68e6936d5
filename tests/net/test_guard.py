"""The public-address guard, with an injected resolver and sockets that only record."""

import ipaddress
import socket

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import webmagic
from tests.support.checks import article, fails
from tests.support.standin import redirect

PUBLIC = "93.184.215.14"
NOT_PUBLIC = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.1.1", "172.16.0.1", "192.0.0.8"),
    *("192.0.2.1", "192.88.99.1", "192.168.1.1", "198.18.0.1", "203.0.113.1", "224.0.0.1"),
    *("255.255.255.255", "::", "::1", "::127.0.0.1", "::ffff:127.0.0.1", "::ffff:100.64.0.1"),
    *("::ffff:0:7f00:1", "64:ff9b::7f00:1", "64:ff9b:1::1", "2001:db8::1", "2002:7f00:1::"),
    *("3fff::1", "4000::1", "5f00::1", "fc00::1", "fe80::1", "fec0::1", "ff02::1"),
]


class Network:
    """Names resolve as `answers` says. A connection is recorded, and goes to the stand-in."""

    def __init__(self, monkeypatch, server):
        self.answers = {}
        self.lookups = []
        self.connections = []
        self._server = server
        monkeypatch.setattr(socket, "getaddrinfo", self._resolve)
        monkeypatch.setattr(socket, "create_connection", self._connect)

    def _resolve(self, host, *args, **kwargs):
        self.lookups.append(host)
        answer = self.answers.get(host) or self.answers.get("*")
        if not answer:
            raise socket.gaierror("unknown name")
        addresses = answer() if callable(answer) else answer
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (one, 0)) for one in addresses]

    def _connect(self, address, *args, **kwargs):
        self.connections.append(address)
        connection = socket.socket()
        connection.connect(("127.0.0.1", self._server.port))
        return connection


@pytest.fixture
def network(monkeypatch, server):
    server.on("/", article())
    return Network(monkeypatch, server)


@pytest.fixture
def web(new_web):
    return new_web({"fetch.allow_networks": []})


def as_host(address):
    return f"[{address}]" if ":" in address else address


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_however_it_is_reached(
    web, network, server, address
):
    network.answers = {"mixed.example": [PUBLIC, address], "open.example": [PUBLIC]}
    server.on("/go", redirect(f"http://{as_host(address)}/"))
    for url in (f"http://{as_host(address)}/", "http://mixed.example/", "http://open.example/go"):
        with fails("WEB_BLOCKED_URL", "not a public address"):
            web.fetch(url)
    assert network.connections == [(PUBLIC, 80)]


@pytest.mark.parametrize(
    "host", ["2130706433", "0x7f000001", "0177.0.0.1", "127.1", "127。0。0。1", "127.0.0.1."]
)
def test_other_spellings_of_an_address_are_refused_without_a_look_up(web, network, host):
    with fails("WEB_BLOCKED_URL"):
        web.fetch(f"http://{host}/")
    assert not network.lookups + network.connections


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1111", "64:ff9b::5db8:d70e"])
def test_a_public_name_is_looked_up_once_and_connected_to_at_that_address(
    web, network, server, address
):
    answers = iter([[address], ["127.0.0.1"]])
    network.answers = {"xn--bcher-kva.example": lambda: next(answers)}

    assert web.fetch("http://Bücher.example/")["status"][0] == "ok"

    assert network.connections == [(address, 80)]
    assert server.requests[0].headers["host"] == "xn--bcher-kva.example"
    assert web.log()["pinned"].tolist() == [True]


def test_a_typed_address_means_https(web, network):
    with fails("WEB_PROVIDER_UNREACHABLE", "https://nowhere.example/page", "does not resolve"):
        web.fetch("nowhere.example/page")


@pytest.mark.parametrize("target", ["file:///etc/passwd", "ftp://open.example/"])
def test_a_redirect_to_another_scheme_is_refused(web, network, server, target):
    network.answers = {"*": [PUBLIC]}
    server.on("/go", redirect(target))
    with fails("WEB_BLOCKED_URL", "not http"):
        web.fetch("http://open.example/go")


def test_allow_networks_admits_its_range_only_while_it_is_set(web, network):
    network.answers = {"wiki.example": ["10.1.2.3"], "other.example": ["10.2.0.1"]}
    web.configure({"fetch.allow_networks": ["10.1.0.0/16"]})
    frame = web.fetch(["http://wiki.example/", "http://other.example/"])
    assert frame["status"].tolist() == ["ok", "failed"]

    web.configure({"fetch.allow_networks": None})
    with fails("WEB_BLOCKED_URL"):  # neither the cache nor the open connection serves it
        web.fetch("http://wiki.example/")


def test_a_fake_ip_vpn_works_for_names_and_is_audited_as_unpinned(web, network):
    network.answers = {"*": ["198.18.0.84"]}
    assert web.fetch("http://site.example/")["status"][0] == "ok"
    assert web.log()["pinned"].tolist() == [False]
    for url in ("http://198.18.0.84/", "http://printer.local/", "http://localhost/"):
        with fails("WEB_BLOCKED_URL"):
            web.fetch(url)


def test_one_name_in_the_fake_ip_range_is_refused_with_the_opt_in(web, network):
    network.answers = {"site.example": ["198.18.0.84"], "*": [PUBLIC]}
    with fails("WEB_BLOCKED_URL", "198.18.0.0/15", "allow_networks"):
        web.fetch("http://site.example/")


PIECES = [*NOT_PUBLIC[:8], "[::1]", PUBLIC, "localhost", "open.example", "0x7f", "1", "%31", "%00"]
PIECES += [*"@:/\\.#?[] %。①", "%2e", "80", "\u200b", "xn--"]


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join), st.booleans())
def test_no_spelling_of_a_url_connects_to_a_private_address(
    web, network, server, rest, by_redirect
):
    network.answers = {"open.example": [PUBLIC], "*": ["127.0.0.1"]}
    server.on("/go", redirect(f"http://{rest}"))
    try:
        web.fetch("http://open.example/go" if by_redirect else f"http://{rest}", refresh=True)
    except webmagic.WebError as error:
        assert error.code.startswith("WEB_")
    assert all(ipaddress.ip_address(host).is_global for host, _ in network.connections)


def test_the_suite_itself_refuses_the_outside():
    with pytest.raises(socket.gaierror, match="test suite refuses"):
        socket.getaddrinfo("name.invalid", 80)
