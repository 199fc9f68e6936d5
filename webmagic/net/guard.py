"""The public-address guard: which hosts a fetch may reach."""

from __future__ import annotations

import re
import socket
import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from webmagic.errors import Code, WebError
from webmagic.net.request_context import POLL_SECONDS, RequestContext
from webmagic.text.urls import is_on_domain

Address = IPv4Address | IPv6Address

# From IANA's special-purpose registries. `is_global` passes several of these, and which ones
# depends on the Python version.
_SPECIAL = [
    ip_network(network)
    for network in (
        *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
        *("172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16"),
        *("198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3"),
        *("2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"),
    )
]
_GLOBAL_UNICAST = ip_network("2000::/3")
_HOLDS_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]
_FAKE_IP = ip_network("198.18.0.0/15")
_SURELY_PUBLIC = ("example.com", "example.net")
_LOCAL_SUFFIXES = ("localhost", "local", "internal", "home.arpa", "lan", "corp", "localdomain")
# Resolvers read 2130706433, 0x7f000001 and 127.1 as addresses, though `ipaddress` does not.
_NUMERIC_LAST_LABEL = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)$")


@lru_cache(maxsize=4096)
def literal(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _unwrapped(address: Address) -> Address:
    if any(address in network for network in _HOLDS_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    routable = address.version == 4 or address in _GLOBAL_UNICAST
    return routable and not any(address in network for network in _SPECIAL)


def resolve(host: str, request_context: RequestContext) -> list[Address]:
    """Look a host up within the deadline. An unknown name gives no addresses."""
    if address := literal(host):
        return [address]
    found: list[Address] = []

    def look_up() -> None:
        try:
            answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            return
        found.extend(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))

    # getaddrinfo has no timeout of its own.
    thread = threading.Thread(target=look_up, name="webmagic-dns", daemon=True)
    started = time.monotonic()
    request_context.time_left(started)
    thread.start()
    while thread.is_alive():
        thread.join(min(POLL_SECONDS, request_context.time_left(started)))
    return found


class Guard:
    def __init__(self, allow_networks: Iterable[str] = ()) -> None:
        self.networks = tuple(map(ip_network, allow_networks))
        self._checked_hosts: set[str] = set()
        self._behind_fake_ip: bool | None = None

    def check_literal_host(self, host: str) -> None:
        """Refuse what can be refused without a look-up."""
        if host in self._checked_hosts:
            return
        if address := literal(host):
            if not self._admits(address):
                raise _blocked(host, address)
        elif _NUMERIC_LAST_LABEL.search(host):
            cause = f"{host} is an IP address in an unusual notation."
            raise WebError(Code.BLOCKED_URL, cause, "Write it as four plain numbers.")
        self._checked_hosts.add(host)

    def addresses(self, host: str, request_context: RequestContext) -> list[Address]:
        """Resolve `host` once, and return its addresses if every one is allowed."""
        host = host.rstrip(".")
        self.check_literal_host(host)
        found = resolve(host, request_context)
        for address in found:
            if (
                address in _FAKE_IP
                and not literal(host)
                and self._is_fake_ip(host, request_context)
            ):
                request_context.pinned = False  # the VPN resolves the name again, out of our sight
            elif not self._admits(address):
                raise _blocked(host, address)
        return found

    def check_unpinned(self, host: str, request_context: RequestContext) -> None:
        """Check a host that a proxy or a hosted reader will resolve for itself."""
        # Some networks have no outside DNS, so a name without a local answer may be fine.
        if not self.addresses(host, request_context) and is_local_name(host):
            raise WebError(Code.BLOCKED_URL, f"{host} is a local name.", "Give a public address.")

    def _admits(self, address: Address) -> bool:
        plain = _unwrapped(address)
        return any(plain in network for network in self.networks) or is_public(plain)

    def _is_fake_ip(self, host: str, request_context: RequestContext) -> bool:
        if is_local_name(host):
            return False
        if self._behind_fake_ip is None:
            witness = next(name for name in _SURELY_PUBLIC if name != host)
            self._behind_fake_ip = any(
                found in _FAKE_IP for found in resolve(witness, request_context)
            )
        return self._behind_fake_ip


def is_local_name(host: str) -> bool:
    host = host.rstrip(".")
    return "." not in host or any(is_on_domain(host, suffix) for suffix in _LOCAL_SUFFIXES)


def _blocked(host: str, address: Address) -> WebError:
    where = host if literal(host) else f"{host} resolves to {address}, which"
    fix = "To read your own network, add its range to fetch.allow_networks."
    if address in _FAKE_IP:
        fix = f'If a fake-IP VPN answers for it, add "{_FAKE_IP}" to fetch.allow_networks.'
    return WebError(Code.BLOCKED_URL, f"{where} is not a public address.", fix)
