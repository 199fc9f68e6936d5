"""Refuse every connection and name look-up that is not loopback.

The suite puts this folder on PYTHONPATH, so that kernels and commands load it as well.
With TESTS_NO_NETWORK set, the product's process may not look up or connect to anything.
TESTS_REAL_NETWORK lifts the refusal. Only the live tests set it, and only when asked to.
"""

import ipaddress
import os
import socket
import sys


def _is_loopback(host):
    if isinstance(host, bytes):
        host = host.decode()
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _check(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host, error = arguments[0], socket.gaierror
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host, error = arguments[1][0], ConnectionRefusedError
    else:
        return
    if os.environ.get("TESTS_REAL_NETWORK"):
        return
    if os.environ.get("TESTS_NO_NETWORK") or not _is_loopback(host):
        raise error(f"the test suite refuses to reach {host!r}")


sys.addaudithook(_check)
