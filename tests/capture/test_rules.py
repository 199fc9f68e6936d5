"""What may be recorded, and what counts as a connection, as rules alone: nothing is sent."""

import socket
from types import SimpleNamespace

import pytest

import webmagic
from webmagic.capture import escapes
from webmagic.capture.messages import Outgoing
from webmagic.capture.recordable import parse_allowed, refusal_by_address


def refusal(url, method="GET", allowed=(), **headers):
    return refusal_by_address(Outgoing("", method, url, headers.items()), parse_allowed(allowed))


@pytest.mark.parametrize(
    ("host", "kind"),
    [
        ("169.254.169.254", "metadata"),
        ("169.254.170.2", "metadata"),
        ("[fd00:ec2::254]", "metadata"),
        ("[::ffff:169.254.169.254]", "metadata"),
        ("metadata.google.internal", "metadata"),
        ("100.100.100.200", "metadata"),
        ("sts.eu-west-1.amazonaws.com", "credential service"),
        ("oauth2.googleapis.com", "credential service"),
        ("LOGIN.microsoftonline.com.", "credential service"),
        ("secretsmanager.us-east-1.amazonaws.com", "secret store"),
        ("lab.vault.azure.net", "secret store"),
        ("pypi.example.org", "package index"),
        ("o1.ingest.sentry.io", "telemetry"),
    ],
)
def test_some_hosts_are_never_recorded_even_when_named(host, kind):
    found = refusal(f"http://{host}/", allowed=[host])
    assert kind in found.reason
    assert not (found.needs_allow or found.passes_offline)


def test_a_secret_store_is_known_by_its_header():
    found = refusal("https://v.example.org/", allowed="v.example.org", **{"X-Vault-Token": "x"})
    assert "secret store" in found.reason


@pytest.mark.parametrize("method", ["PUT", "PATCH", "DELETE"])
def test_writes_are_never_recorded(method):
    assert not refusal("https://example.org/", method, "example.org").needs_allow


@pytest.mark.parametrize(
    ("url", "method"),
    [
        ("https://example.org/", "POST"),
        ("http://10.1.2.3/", "GET"),
        ("http://wiki/", "GET"),
        ("http://nas.local/", "GET"),
        ("https://huggingface.co/a/b", "GET"),
        ("http://localhost:8000/", "GET"),
        ("http://[::1]:8000/", "GET"),
    ],
)
def test_others_need_their_host_named(url, method):
    assert refusal(url, method).needs_allow
    assert refusal(url, method).passes_offline == (":8000" in url)
    assert refusal(url, method, [url]) is None
    assert refusal(url, method, ["other.example.org", "localhost:8001"])


@pytest.mark.parametrize(
    "host", ["example.org", "metadata.example.org", "sts.example.org", "data.s3.amazonaws.com"]
)
def test_public_reads_are_recorded(host):
    assert refusal(f"https://{host}/") is refusal(f"https://{host}/", "HEAD") is None


def test_allow_reads_hosts_as_people_type_them():
    typed = ["API.Example.org, localhost:8000", "https://bücher.example/x", "::1"]
    assert parse_allowed(typed) == (
        *("api.example.org", "localhost:8000", "xn--bcher-kva.example", "::1"),
    )


@pytest.mark.parametrize("typed", ["*", "*.example.org", "example.org:http", 7, [None]])
def test_allow_refuses_what_is_no_host(typed, web, tmp_path):
    with pytest.raises(webmagic.WebError, match="allow cannot be"):
        web.archive("evidence", capture=True, allow=typed)
    assert not (tmp_path / "evidence").exists()


def test_allow_needs_capture_and_capture_needs_an_archive(web):
    with pytest.raises(webmagic.WebError, match="Add capture=True"):
        web.archive("evidence", allow=["example.org"])
    with pytest.raises(webmagic.WebError, match="needs an archive"):
        web.archive(capture=True)


def test_which_audit_events_are_contacts():
    tcp, udp = (SimpleNamespace(type=kind) for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM))

    def contact(event, *arguments):
        return escapes.contact_in(f"socket.{event}", arguments)

    assert str(contact("connect", tcp, ("192.0.2.1", 5432))) == "192.0.2.1:5432"
    assert not contact("connect", tcp, ("192.0.2.1", 5432)).is_named_already
    assert not contact("connect", tcp, ("127.0.0.1", 8786)).leaves_this_machine
    assert contact("connect", udp, ("192.0.2.1", 80)) is None
    assert contact("connect", tcp, "/run/a.sock") is None
    assert contact("getaddrinfo", "db.example.org", None, 0, 0, 0) is None
    assert str(contact("getaddrinfo", b"db.example.org", 5433, 0, 1, 0)) == "db.example.org:5433"
    assert contact("connect", tcp, ("192.0.2.1", 5433)).is_named_already
