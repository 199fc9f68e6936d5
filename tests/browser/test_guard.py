"""Every connection of a page passes the guard, the host rules and the user's proxy."""

import json
import shlex
import socket

import pytest

from tests.support.checks import PROSE, article, fails, wait_until
from tests.support.needs import program
from tests.support.standin import Answer, StandIn, redirect
from webmagic.browser.guarding_proxy import GuardingProxy

ONLY_THE_FIRST = {"fetch.allow_networks": ["127.0.0.1/32"]}
SCRIPT = {"Content-Type": "text/javascript"}

# TO stands for the other server's address, with the way's name as its path.
WAYS = {
    "script": '<script async src="TO"></script>',
    "module": "<script>import('TO')</script>",
    "style": '<link rel="stylesheet" href="TO">',
    "font": '<style>@font-face{font-family:f;src:url("TO")} i{font-family:f}</style><i>a</i>',
    "prefetch": '<link rel="prefetch" href="TO">',
    "frame": '<iframe src="TO"></iframe>',
    # On a busy machine, Chromium now and then never loads the one in the HTML.
    "object": '<object id="j" type="text/html" data="TO"></object>'
    "<script>setTimeout(() => j.after(j.cloneNode()), 300)</script>",
    "video": '<video autoplay muted src="TO"></video>',
    "form": '<iframe name="f"></iframe><form id="o" target="f" method="post" action="TO"></form>'
    "<script>o.submit()</script>",
    "fetch": "<script>fetch('TO')</script>",
    "xhr": "<script>x = new XMLHttpRequest(); x.open('GET', 'TO'); x.send()</script>",
    "beacon": "<script>navigator.sendBeacon('TO')</script>",
    "events": "<script>new EventSource('TO')</script>",
    "socket": "<script>new WebSocket('TO'.replace('http', 'ws'))</script>",
    "redirect": "<script>fetch('/redirect?to=TO')</script>",
    "frame-redirect": '<iframe src="/redirect?to=TO"></iframe>',
    "worker": "<script>new Worker('/worker?to=TO')</script>",
    "shared-worker": "<script>new SharedWorker('/worker?to=TO')</script>",
}
# These reach no server even where it is allowed, or only if they are quick enough.
SWITCHED_OFF = {
    "service-worker": "<script>navigator.serviceWorker.register('/worker?to=TO')</script>",
    "image": '<img src="TO">',
    "popup": "<script>open('TO')</script>",
    "preconnect": '<link rel="preconnect" href="TO">',
    "speculation": '<script type="speculationrules">{"prefetch": [{"urls": ["TO"]}]}</script>',
}


def page_that_tries_everything(server, other, udp_port):
    server.on("/redirect", lambda request: redirect(request.params["to"]))
    server.on("/worker", lambda request: Answer(f"fetch('{request.params['to']}')", 200, SCRIPT))
    server.on("/done", article())
    servers = [f"stun:127.0.0.2:{udp_port}", f"turn:127.0.0.2:{other.port}?transport=tcp"]
    settings = {"iceServers": [{"urls": servers, "username": "a", "credential": "b"}]}
    tries = [
        html.replace("TO", f"{other.url}/{way}") for way, html in (WAYS | SWITCHED_OFF).items()
    ]
    return server.on(
        "/page",
        f"<!doctype html><p>{PROSE}</p>{''.join(tries)}<script>"
        f"peer = new RTCPeerConnection({json.dumps(settings)}); peer.createDataChannel('c');"
        f"peer.setLocalDescription(); new WebTransport('https://127.0.0.2:{udp_port}/');"
        "</script><script>fetch('/hold').then(() => location = '/done')</script>",
    )


@pytest.fixture(params=["chromium", "chromium-headless-shell"])
def with_webrtc(request, tmp_path):
    """Each browser, with WebRTC let onto loopback, so that the guard has something to stop."""
    script = tmp_path / "browser"
    command = f'exec {shlex.quote(program(request.param))} --allow-loopback-in-peer-connection "$@"'
    script.write_text(f"#!/bin/sh\n{command}\n", encoding="utf-8")
    script.chmod(0o755)
    return {"providers.browser.executable": str(script)}


def test_no_kind_of_connection_reaches_a_forbidden_address(
    browsing, server, monkeypatch, with_webrtc
):
    with StandIn("127.0.0.2") as other, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.2", 0))
        udp.setblocking(False)
        url = page_that_tries_everything(server, other, udp.getsockname()[1])

        def arrived():
            return {request.path[1:] for request in other.requests}

        def hold(until):
            server.on("/hold", lambda request: wait_until(until, 40) or {})

        refused = []
        admit = GuardingProxy.admit
        monkeypatch.setattr(
            GuardingProxy, "admit", lambda proxy, host: refused.append(host) or admit(proxy, host)
        )
        hold(lambda: refused.count("127.0.0.2") >= len(WAYS))
        assert browsing(with_webrtc | ONLY_THE_FIRST).fetch(url)["final_url"][0].endswith("/done")
        assert not other.callers
        assert refused.count("127.0.0.2") >= len(WAYS)
        assert set(refused) == {"127.0.0.1", "127.0.0.2"}  # the browser asks for nothing itself

        # Where the address is allowed they all arrive, so it was the guard that stopped them.
        hold(lambda: arrived() >= set(WAYS))
        browsing(with_webrtc, home="allowing").fetch(url)
        assert arrived() >= set(WAYS)
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def test_the_page_itself_cannot_go_to_a_forbidden_address(browsing, server, authority):
    with StandIn("127.0.0.2") as other:
        urls = [
            server.on("/moved", redirect(other.url)),
            server.on("/secure", redirect(other.url.replace("http", "https"))),
            server.on("/script", f"<p>{PROSE}<script>location = '{other.url}'</script>"),
            other.url,
            server.on("/fine", article()),
        ]
        errors = browsing(ONLY_THE_FIRST).fetch(urls)["error"]
    assert errors[:4].str.match("WEB_BLOCKED_URL: .*127.0.0.2 is not a public address").all(), (
        errors
    )
    assert not other.callers


def test_a_denied_host_is_sent_nothing_and_an_unlisted_one_is_asked_about(
    browsing, server, monkeypatch
):
    prompts = []
    monkeypatch.setattr(
        "webmagic.broker.runtime.permissions.typed_answer", lambda text: prompts.append(text) or "o"
    )
    with StandIn("127.0.0.2") as other:
        script = other.on("/app.js", Answer(f"document.body.append({PROSE!r})", 200, SCRIPT))
        url = server.on(
            "/page", f'<!doctype html><p>{PROSE[:70]}</p><script src="{script}"></script>'
        )

        notice = browsing({"permissions.deny_hosts": ["127.0.0.2"]}).fetch(url)["notice"][0]
        assert "permissions.deny_hosts forbids it" in notice and not other.callers

        asking = browsing({"permissions.fetch": "ask"}, home="asking")
        assert PROSE in asking.fetch(url)["text"][0]
    assert ["127.0.0.2" in prompt for prompt in prompts] == [False, True]


def test_https_goes_through_the_users_proxy_and_never_around_it(
    web, proxy, secure_site, trusted, monkeypatch
):
    url = secure_site.on("/page", article())
    monkeypatch.setenv("HTTPS_PROXY", proxy.address("wrong-password"))
    with fails("WEB_PROVIDER_UNREACHABLE", "the proxy from HTTPS_PROXY refused the request"):
        web.fetch(url)
    assert not secure_site.callers

    monkeypatch.setenv("HTTPS_PROXY", proxy.address())
    assert web.fetch(url)["status"][0] == "ok"
    assert secure_site.callers == {proxy.leaves_from}


def test_a_page_finds_nothing_that_an_earlier_one_kept(web, server):
    server.on("/cached", Answer("once", headers={"Cache-Control": "max-age=600"}))
    script = """(async () => {
        const found = [document.cookie, localStorage.length, sessionStorage.length, name];
        found.push((await indexedDB.databases()).length, (await caches.keys()).length);
        document.cookie = "seen=1"; localStorage.seen = sessionStorage.seen = name = "1";
        indexedDB.open("seen"); await caches.open("seen"); await fetch("/cached");
        document.body.append(" Found: " + found.filter(Boolean).length);
    })()"""
    url = server.on("/page", f"<!doctype html><body>{PROSE}<script>{script}</script>")

    for visits in (1, 2):
        assert web.fetch(url, refresh=True)["text"][0].endswith("Found: 0")
        assert len(server.received("/cached")) == visits


def test_the_loopback_proxy_serves_nobody_without_its_password(web, server):
    with (
        web.session.context() as context,
        GuardingProxy(context, context.request_context(5)) as ours,
    ):
        for line in (f"GET {server.url}/", f"CONNECT 127.0.0.1:{server.port}"):
            with socket.create_connection(ours.server_address) as connection:
                connection.sendall(
                    f"{line} HTTP/1.1\r\nProxy-Authorization: Basic YTpi\r\n\r\n".encode()
                )
                assert connection.recv(100).startswith(b"HTTP/1.1 407")
    assert not server.callers
