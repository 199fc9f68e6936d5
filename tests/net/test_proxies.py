import base64
import os

import pytest
import trustme

from tests.support.checks import PROSE, article, fails, files_in
from tests.support.keys import KEY
from tests.support.network import PASSWORD, closed_port, serving_as, tunnel_to
from tests.support.replies import duckduckgo_page, jina_page, rows, tavily_usage
from tests.support.standin import Answer, StandIn
from webmagic import WebWarning

UNREACHABLE = "WEB_PROVIDER_UNREACHABLE"
HERE = "127.0.0.1"


def use_custom(web, address):
    web.configure({"proxy.mode": "custom"})
    web.set_key("proxy", address)


def audited(web):
    return set(web.log()[["proxy_mode", "proxied"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("mode", ["custom", "environment"])
def test_every_kind_of_request_passes_through(
    web, server, secure_site, trusted, proxy, mode, monkeypatch
):
    if mode == "custom":
        use_custom(web, proxy.address())
    else:
        monkeypatch.setenv("ALL_PROXY", proxy.address())
    web.set_key("tavily", KEY)
    server.on("/duckduckgo", duckduckgo_page(rows()))
    server.on("/jina", jina_page(PROSE))
    server.on("/tavily/usage", tavily_usage())
    environment = dict(os.environ)

    assert len(web.search("heat pump", provider="duckduckgo")) == 3
    assert web.fetch("https://example.org/", provider="jina")["provider"][0] == "jina"
    pages = web.fetch([site.on("/page", article()) for site in (server, secure_site)])
    assert web.quota().loc["tavily", "remaining"] == 750

    assert pages["text"].str.contains(PROSE).all()
    assert server.callers == secure_site.callers == {proxy.leaves_from}
    assert not any("proxy-authorization" in request.headers for request in server.requests)
    assert audited(web) == {(mode, True)}
    assert web.log().query("provider == 'direct'")["pinned"].tolist() == [False, False]
    assert dict(os.environ) == environment


@pytest.mark.parametrize("timeout", [0.3, 60], ids=["past the deadline", "past the greeting's"])
def test_a_socks_address_for_an_http_proxy_names_the_proxy(
    new_web, tinyproxy, monkeypatch, timeout
):
    monkeypatch.setattr("webmagic.net.backend._SOCKS_GREETING_SECONDS", 0.6)
    web = new_web({"providers.crossref.timeout_seconds": timeout})
    use_custom(web, tinyproxy.address().replace("http://", "socks5://"))
    for _ in range(2):  # and the provider is not left to cool down
        with fails(UNREACHABLE, "the proxy from", "socks5") as caught:
            web.search("coral", provider="crossref")
        assert "timeout_seconds" not in str(caught.value)


def test_none_is_no_proxy_address(web, monkeypatch):
    with fails("INVALID_INPUT", "proxy address", "direct"):
        web.set_key("proxy", "none")
    monkeypatch.setenv("ALL_PROXY", "None")
    with fails(UNREACHABLE, "ALL_PROXY", "not an address"):
        web.search("coral", provider="crossref")


def test_a_corrected_proxy_address_ends_the_cooldowns(new_web, server, tinyproxy):
    web = new_web({"providers.duckduckgo.timeout_seconds": 0.3})
    server.on("/duckduckgo", duckduckgo_page(rows()))
    with StandIn() as silent:
        silent.on("", Answer(delay=5))
        use_custom(web, silent.url)
        for said in ("no whole answer", "cooling down"):
            with fails(UNREACHABLE, said):
                web.search("heat pump", provider="duckduckgo")

    web.configure({"providers.duckduckgo.timeout_seconds": 60})
    web.set_key("proxy", tinyproxy.address())
    assert len(web.search("heat pump", provider="duckduckgo")) == 3


def test_direct_ignores_every_proxy_even_on_a_warm_connection(web, server, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.address())
    page = server.on("/page", article())
    web.fetch(page)
    server.callers.clear()

    web.configure({"proxy.mode": "direct"})
    web.fetch(page, refresh=True)

    assert server.callers == {HERE}
    assert audited(web) == {("environment", True), ("direct", False)}


def test_no_proxy_bypasses_the_environments_proxy_but_not_a_custom_one(
    web, server, proxy, monkeypatch
):
    monkeypatch.setenv("http_proxy", proxy.address())
    monkeypatch.setenv("no_proxy", HERE)
    page = server.on("/page", article())

    web.fetch(page)
    assert (server.callers, audited(web)) == ({HERE}, {("environment", False)})

    use_custom(web, proxy.address())
    web.fetch(page, refresh=True)
    assert server.callers == {HERE, proxy.leaves_from}


@pytest.mark.parametrize(
    ("no_proxy", "host", "bypassed"),
    [
        ("*", "www.example.org", True),
        ("example.org", "www.example.org", True),
        (".example.org", "example.org", True),
        ("*.example.org", "www.example.org", True),
        ("a.test, EXAMPLE.org.", "example.org", True),
        ("a.test;example.org", "example.org", True),
        ("http://example.org/", "example.org", True),
        ("example.org:80", "example.org", True),
        ("example.org:8080", "example.org", False),
        ("example.org", "notexample.org", False),
        ("[::1],fd00::/8,,.", "example.org", False),
        ("127.0.0.0/8", "127.0.0.9:{port}", True),
        ("127.0.*", "127.0.0.9:{port}", True),
        ("127.0.0.1", "127.0.0.9:{port}", False),
        ("0.9", "127.0.0.9:{port}", False),
        ("[::1]", "[::1]:{port}", True),
    ],
)
def test_the_forms_of_no_proxy(new_web, server, monkeypatch, no_proxy, host, bypassed):
    # The stand-in plays the proxy. Going round it fails, as nothing else can be reached.
    server.on("/page", article())
    monkeypatch.setenv("HTTP_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    web = new_web({"fetch.allow_networks": ["127.0.0.0/8", "::1/128"]})
    page = f"http://{host.format(port=closed_port())}/page"

    if bypassed:
        with fails(UNREACHABLE, "cannot connect"):
            web.fetch(page)
    else:
        web.fetch(page)
    assert bool(server.requests) != bypassed


def test_a_socks_scheme_in_the_environment_is_read_as_socks5(
    shell, server, microsocks, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", microsocks.address().replace("socks5", "socks"))
    server.on("/duckduckgo", duckduckgo_page(rows()))

    assert len(shell.run("%reload_ext webmagic", "%web_search heat pump")) == 3
    assert server.callers == {microsocks.leaves_from}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda proxy: proxy.address("wrong-password"),
        lambda proxy: f"{proxy.scheme}://{HERE}:{proxy.port}",
        lambda proxy: proxy._replace(port=closed_port()).address(),
        lambda proxy: proxy._replace(scheme="socks4").address(),
        lambda proxy: proxy._replace(port=0).address(),
        lambda proxy: proxy.address(f"{PASSWORD}/#"),
        lambda proxy: f"{proxy.scheme}://user:{PASSWORD}@proxy.invalid:8080",
    ],
    ids=["password", "no login", "closed", "socks4", "port 0", "unescaped", "unknown"],
)
def test_a_bad_proxy_is_an_error_and_never_a_direct_connection(
    web, server, secure_site, trusted, proxy, spoil, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", spoil(proxy))

    for call in (
        lambda: web.fetch(server.on("/page", article())),
        lambda: web.fetch(secure_site.on("/page", article())),
        lambda: web.search("heat pump", provider="bing"),
    ):
        with fails(UNREACHABLE, "ALL_PROXY") as caught:
            call()
        assert PASSWORD not in str(caught.value)

    assert not server.callers | secure_site.callers
    monkeypatch.delenv("ALL_PROXY")
    with fails("WEB_PROVIDER_BAD_REQUEST", "404"):  # the provider was not rested for it
        web.search("heat pump", provider="bing")


def test_a_proxy_of_another_kind_than_its_scheme_is_named(web, server, microsocks):
    for scheme in ("https", "http"):
        use_custom(web, microsocks._replace(scheme=scheme).address())
        with fails(UNREACHABLE, "the custom proxy setting"):
            web.fetch(f"https://{HERE}:{server.port}/")
    assert not server.callers


def test_a_proxys_own_error_page_is_not_the_sites_answer(web, server, tinyproxy):
    use_custom(web, tinyproxy.address())
    pages = web.fetch([f"http://{HERE}:{closed_port()}/", server.on("/down", Answer("Down", 500))])
    assert pages["status"].tolist() == ["failed", "http_error"]
    assert "the proxy" in pages["error"][0]


def test_an_unknown_proxys_error_page_is_stored_without_the_password(web, server, home):
    token = base64.b64encode(f"user:{PASSWORD}".encode())
    server.on("/", lambda request: Answer(f"<p>Denied: {request.headers} {PASSWORD}", 403))
    use_custom(web, f"http://user:{PASSWORD}@{HERE}:{server.port}")

    assert "may come from the proxy" in web.fetch("http://example.org/")["notice"][0]

    assert token.decode() in server.requests[0].headers["proxy-authorization"]
    stored = b"".join(path.read_bytes() for path in files_in(home))
    assert b"Denied" in stored
    assert token not in stored
    assert PASSWORD.encode() not in stored


def test_a_custom_proxy_is_never_half_on(web, server, tinyproxy):
    with pytest.warns(WebWarning, match='only once proxy.mode is "custom"'):
        web.set_key("proxy", tinyproxy.address())
    web.configure({"proxy.mode": "custom"})
    with pytest.warns(WebWarning, match="nothing is sent"):
        web.delete_key("proxy")

    with fails(UNREACHABLE, "no proxy address is saved"):
        web.fetch(server.on("/page", article()), provider="jina")
    assert not server.callers


def test_a_redirect_through_a_proxy_is_still_guarded(new_web, server, tinyproxy):
    web = new_web({"fetch.allow_networks": [HERE]})
    use_custom(web, tinyproxy.address())
    with StandIn(host="127.0.0.9") as inner, fails("WEB_BLOCKED_URL"):
        web.fetch(server.on("/go", Answer(status=302, headers={"Location": inner.url})))
    assert not inner.callers


def test_an_https_proxy_carries_both_schemes(web, secure_site, authority, trusted):
    long_page = article(text=PROSE * 2000)
    secure_site.on("/page", long_page)
    with StandIn(tls=serving_as(authority, HERE)) as proxy:
        proxy.on("", tunnel_to(secure_site))
        proxy.on("/page", long_page)
        use_custom(web, f"https://user:p%40ss@{HERE}:{proxy.port}")
        pages = web.fetch(["https://example.com/page", "http://example.com/page"])

    assert pages["text"].str.count(PROSE).tolist() == [2000, 2000]
    assert {one.target for one in proxy.requests} == {"example.com:443", "http://example.com/page"}
    login = f"Basic {base64.b64encode(b'user:p@ss').decode()}"
    assert {one.headers["proxy-authorization"] for one in proxy.requests} == {login}


def test_an_https_proxys_certificate_is_checked_and_its_address_kept_back(web, authority, trusted):
    with StandIn(tls=serving_as(authority, "other.test")) as proxy:
        use_custom(web, f"https://user:{PASSWORD}@localhost:{proxy.port}")
        with fails(UNREACHABLE, "the proxy's certificate"):
            web.fetch("https://example.com/")
    assert not proxy.requests
    assert "localhost" not in web.log().to_csv()


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_private_authority_works_once_it_is_named(
    new_web, secure_site, authority_file, monkeypatch, variable
):
    secure_site.on("/duckduckgo", duckduckgo_page(rows()))
    web = new_web({"providers.duckduckgo.base_url": f"{secure_site.url}/duckduckgo"})
    with fails(UNREACHABLE, "certificate", "SSL_CERT_FILE"):
        web.search("heat pump", provider="duckduckgo")

    monkeypatch.setenv(variable, authority_file)
    assert len(web.search("heat pump", provider="duckduckgo")) == 3


def test_verification_stays_on_beside_a_private_authority(new_web, authority, trusted):
    web = new_web({"proxy.strict_certificates": False})
    for context in (serving_as(trustme.CA(), HERE), serving_as(authority, "other.test")):
        with StandIn(tls=context) as site, fails(UNREACHABLE, "cannot be verified"):
            web.fetch(site.on("/page", article()))
        assert not site.requests


def test_a_bad_bundle_is_named_and_fixing_it_needs_no_restart(
    web, secure_site, authority, tmp_path, monkeypatch
):
    page, bundle = secure_site.on("/page", article()), tmp_path / "bundle.pem"
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    with fails(UNREACHABLE, "SSL_CERT_FILE", "No such file"):
        web.fetch(page)
    bundle.write_text("<html>Sign in</html>", encoding="utf-8")
    with fails(UNREACHABLE, "SSL_CERT_FILE", "holds none"):
        web.fetch(page)
    trustme.CA().cert_pem.write_to_path(bundle)
    os.utime(bundle, (0, 0))
    with fails(UNREACHABLE, "cannot be verified"):
        web.fetch(page)

    authority.cert_pem.write_to_path(bundle, append=True)
    assert web.fetch(page)["status"][0] == "ok"
