import os

import pytest

from tests.support.checks import PROSE, article, fails, files_in, object_path
from tests.support.keys import KEY
from tests.support.network import PASSWORD, tunnel_to
from tests.support.replies import SEARCH_REPLIES, jina_page, wayback_capture, works
from tests.support.standin import Answer, StandIn
from webmagic.diagnostics.probe import QUERY
from webmagic.providers import built_in

PAID = ["tavily", "exa", "brave", "firecrawl"]
FREE = [name for name in built_in() if name not in (*PAID, "browser")]
FREE_REQUESTS = len(FREE) + 1  # pubmed is asked for ids, and then for their records


@pytest.fixture
def healthy(new_web, server, secure_site, trusted, monkeypatch):
    """Make a Web for which every provider answers, and a stand-in plays the test page."""
    for name, reply in SEARCH_REPLIES.items():
        server.on(f"/{name}/", reply(works(topic=QUERY)))
    server.on("/jina", jina_page(PROSE))
    server.on("/wayback", wayback_capture(article()))
    secure_site.on("/", article())
    with StandIn() as proxy:
        proxy.on("", tunnel_to(secure_site))
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:{PASSWORD}@localhost:{proxy.port}")
        ready = {f"providers.{name}.api_key": KEY for name in PAID}
        ready["providers.searxng.base_url"] = f"{server.url}/searxng"
        yield lambda settings=None, **where: new_web(ready | (settings or {}), **where)


def test_each_free_provider_is_probed_once_and_the_paid_on_request(healthy, server, secure_site):
    web = healthy({"search.include_domains": ["elsewhere.test"]})

    report = web.doctor()
    assert report.loc[FREE, "status"].eq("ok").all(), report
    assert report.loc[PAID, "status"].eq("skipped").all()
    assert len(server.requests) + len(secure_site.requests) == FREE_REQUESTS

    assert web.doctor(paid=True)["status"].drop("browser").eq("ok").all()
    assert len(server.requests) + len(secure_site.requests) == 2 * FREE_REQUESTS + len(PAID)


def test_a_probe_has_no_fallback_and_stays_out_of_the_archive(healthy, server, tmp_path):
    server.on("/jina", Answer({}, 500))
    web = healthy()
    with web.archive(tmp_path / "evidence"):
        before = files_in(tmp_path / "evidence")
        assert web.doctor().loc["jina", "detail"] == "WEB_PROVIDER_UPSTREAM: HTTP 500"
    assert files_in(tmp_path / "evidence") == before


def test_what_is_off_cooling_down_denied_or_offline_is_sent_nothing(healthy, server, monkeypatch):
    web = healthy({"providers.bing.enabled": False})
    server.on("/duckduckgo/", Answer("", 429))
    web.doctor()
    assert "cooling down" in web.doctor().loc["duckduckgo", "detail"]
    assert (len(server.received("/duckduckgo")), server.received("/bing")) == (1, [])

    server.requests.clear()
    web.configure({"permissions.search": "deny", "permissions.fetch": "ask"})
    assert web.doctor().loc[["arxiv", "jina"], "detail"].str.contains("not allowed").all()
    web.configure({"permissions.search": None, "permissions.fetch": None})
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")
    assert "Offline" in web.doctor().loc["providers", "detail"]
    assert not server.requests


def test_the_report_says_nothing_of_its_user(healthy, server, tmp_path, monkeypatch):
    contact, query, address = "private.person@private.test", "private illness", "203.0.113.77"
    web = healthy(
        {
            "search.contact": contact,
            "permissions.deny_hosts": ["private.test"],
            "providers.exa.api_key_env": "PRIVATE_KEY",
        },
        home="private user/webmagic",
    )
    web.set_key("jina", KEY)
    (tmp_path / "private user/webmagic/keys/master.key").unlink()
    server.on("/tavily/", Answer({"detail": {"error": f"Slow down: {query}"}}, 429))
    with fails("WEB_PROVIDER_RATE_LIMITED", query):
        web.search(query, provider="tavily")
    said = f"{KEY} of {contact} at {address}, in /srv/private user/x, see https://private.test/a"
    server.on("/exa/", Answer({"error": said}, 401))
    web.archive(tmp_path / "private project")

    report = web.doctor(paid=True)

    assert report.loc[["tavily", "exa", "jina key"], "status"].eq("failed").all()
    assert "REDACTED of <e-mail> at <ip>" in report.loc["exa", "detail"]
    for shown in (report.to_csv(), *report._repr_mimebundle_()[0].values()):
        for secret in (KEY, PASSWORD, "private", "localhost", "127.0.0.1", address, tmp_path.name):
            assert secret not in shown.lower()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[search", "not valid TOML"),
        ('search.include_domains = ["private.test/a"]', "not a domain"),
    ],
)
def test_a_broken_config_is_reported_with_the_rest(web, home, content, said):
    (home / "config.toml").write_text(content, encoding="utf-8")
    report = web.doctor()

    assert report.loc[["store", "settings", "providers"], "status"].tolist() == [
        "ok",
        "failed",
        "skipped",
    ]
    assert said in report.loc["settings", "detail"]
    assert "<config>/config.toml" in report.loc["settings", "detail"].replace(os.sep, "/")
    assert "private" not in report.to_csv()


def test_local_faults_are_found(web, server, home, monkeypatch):
    object_path(home, web.fetch(server.on("/page", article()))["hash"][0]).write_bytes(b"rot")
    web.set_key("tavily", KEY)
    (home / "keys" / "master.key").chmod(0o644)
    monkeypatch.setenv("HTTPS_PROXY", "ftp://proxy.test")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "absent.pem"))
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")

    failed = web.doctor().query("status == 'failed'").index.tolist()
    assert failed == ["objects", "vault", "proxy", "certificates"]


def test_a_store_that_cannot_be_written_is_reported(web, server, home):
    (home / "store").write_text("in the way", encoding="utf-8")
    assert web.doctor().loc["store", "detail"].startswith("WEB_STORE_UNWRITABLE")
    assert not server.requests
