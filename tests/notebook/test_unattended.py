"""Notebooks run by nbconvert, which has nobody to ask and saves all widget state."""

import base64
import json
from urllib.parse import quote

from tests.support.checks import PROSE, article, files_in
from tests.support.keys import KEY, nbconvert
from tests.support.network import PASSWORD, closed_port
from tests.support.replies import firecrawl_page, jina_page, rows, tavily_results
from tests.support.standin import Answer, Raw, redirect

SIGNATURE = "canary/signature+77aa01"
SIGNED = f"X-Amz-Signature={quote(SIGNATURE, safe='')}"
LOGIN = base64.b64encode(f"user:{PASSWORD}".encode()).decode()

OPENING = """\
%xmode Verbose
%load_ext webmagic
import logging, os, webmagic
logging.basicConfig(level=1, handlers=[logging.StreamHandler(), logging.FileHandler("debug.log")])
%web_archive evidence"""
RETHROWN = """\
try:
    webmagic.search("refused", provider="tavily")
except webmagic.WebError as error:
    print(repr(error), vars(error))
    raise RuntimeError("my own") from error"""


def raw(text):
    return Raw(lambda connection: connection.sendall(text.encode()))


def outcome_of(cell):
    """Return the cell's error code, or its exception's name, or None."""
    for output in cell.outputs:
        if output.get("ename") == "WebError":
            return output.traceback[0].partition(":")[0]
        if "ename" in output:
            return output.ename
    return None


def vendor_cells(server):
    """Yield cells and their outcomes, for a vendor that echoes the key in every way it can."""
    complaint = {"detail": {"error": f"Not for {KEY}"}, "error": f"Not for {KEY}"}
    answers = {
        "fine": (tavily_results([rows()[0] | {"title": KEY, "snippet": KEY}]), None),
        "refused": (Answer(complaint, 401, {"X-Key": KEY}), "WEB_PROVIDER_UNAUTHORIZED"),
        "bad": (Answer(complaint, 400), "WEB_PROVIDER_BAD_REQUEST"),
        "broken": (Answer(complaint, 500), "WEB_PROVIDER_UPSTREAM"),
        "shapeless": ({"results": KEY}, "WEB_PROVIDER_UPSTREAM"),
        "moved": (redirect(f"{server.url}/{KEY}"), "WEB_PROVIDER_UPSTREAM"),
        "cut": (
            raw(f"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{KEY}"),
            "WEB_PROVIDER_UPSTREAM",
        ),
        "garbled": (raw(f"{KEY}\r\n\r\n"), "WEB_PROVIDER_UPSTREAM"),
        "huge": (KEY * 150_000, "WEB_TOO_LARGE"),
        "spent": (Answer(complaint, 432), "WEB_PROVIDER_QUOTA_EXCEEDED"),
    }
    server.on("/tavily/search", lambda request: answers[request.json["query"]][0])
    server.on("/tavily/usage", Answer(complaint, 401))
    server.on("/exa", Answer(complaint, 429))
    yield RETHROWN, "RuntimeError"
    for query, (_, outcome) in answers.items():
        yield f"%web_search --provider tavily {query}", outcome
    yield "%web_search --provider exa limited", "WEB_PROVIDER_RATE_LIMITED"
    yield "%web_search --provider brave unreachable", "WEB_PROVIDER_UNREACHABLE"


def redirect_cells(server):
    """Yield cells and their outcomes, for pages that redirect to a signed address."""
    server.on("/signed/fine", lambda request: article(text=f"{PROSE} {request.target}"))
    server.on("/signed/expired", Answer(f"<Error>{SIGNATURE}</Error>", 403))
    server.on("/signed/loop", redirect(f"/signed/loop?{SIGNED}"))
    server.on("/signed/garbled", raw(f"{SIGNED}\r\n\r\n"))
    ends = {
        "/signed/fine": None,
        "/signed/expired": None,
        "/signed/loop": "WEB_PROVIDER_UPSTREAM",
        "/signed/garbled": "WEB_PROVIDER_UPSTREAM",
        f"http://127.0.0.1:{closed_port()}/": "WEB_PROVIDER_UNREACHABLE",
        f"http://127.0.0.8:{server.port}/": "WEB_BLOCKED_URL",
        f"ftp://127.0.0.1:{server.port}/": "WEB_BLOCKED_URL",
    }
    for number, (end, outcome) in enumerate(ends.items()):
        yield f"%web_fetch {server.on(f'/go{number}', redirect(f'{end}?{SIGNED}'))}", outcome
    landed = f"https://example.org/file?a=1&{SIGNED}"
    server.on("/jina", jina_page(f"{PROSE} {landed}", finalUrl=landed))
    server.on(
        "/firecrawl/v2/scrape",
        json.dumps(firecrawl_page(PROSE, url=landed)).replace("&", r"\u0026").encode(),
        Answer({"success": False, "error": f"Timed out at {landed}"}, 500),
    )
    yield "%web_fetch --provider jina example.org/1", None
    yield "%web_fetch --provider firecrawl example.org/2", None
    yield "%web_fetch --provider firecrawl example.org/3", "WEB_PROVIDER_UPSTREAM"


def test_no_canary_is_left_anywhere(new_web, server, tinyproxy, microsocks, tmp_path, monkeypatch):
    web = new_web(
        {
            "fetch.allow_networks": ["127.0.0.1"],
            "fetch.fallback_to_direct": False,
            "providers.exa.api_key": KEY,
            "providers.brave.base_url": f"http://127.0.0.1:{closed_port()}",
            "providers.brave.storage_rights": True,
        }
    )
    web.configure({"proxy.mode": "custom"})
    for name in ("tavily", "firecrawl", "jina"):
        web.set_key(name, KEY)
    web.set_key("proxy", microsocks.address())
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    proxies = {
        "WORKING": tinyproxy.address(),
        "REFUSING": tinyproxy.address(f"{PASSWORD}x"),
        "REFUSING_SOCKS": microsocks.address(f"{PASSWORD}x"),
        "MALFORMED": tinyproxy.address(f"{PASSWORD}/x"),
    }
    cells = [(OPENING, None), *vendor_cells(server), *redirect_cells(server)]
    cells += [
        ("webmagic.quota()", None),
        ("webmagic.settings()", None),
        ("%web_settings", None),
        # A real proxy must not be handed the doctor's public test page.
        ("webmagic.configure({'permissions.deny_hosts': ['example.com']})", None),
        ("webmagic.doctor(paid=True)", None),
        ("webmagic.set_key('proxy', os.environ['MALFORMED'])", "INVALID_INPUT"),
        ("webmagic.configure({'proxy.mode': 'environment'})", None),
    ]
    for name, address in proxies.items():
        monkeypatch.setenv(name, address)
        use = f"os.environ['ALL_PROXY'] = os.environ['{name}']"
        outcome = None if name == "WORKING" else "WEB_PROVIDER_UNREACHABLE"
        cells.append((f"{use}\n%web_fetch --refresh {server.url}/go0", outcome))
    cells.append(("print(webmagic.log().to_csv())", None))

    notebook, printed = nbconvert(tmp_path / "canary.ipynb", *(code for code, _ in cells))

    assert [(cell.source, outcome_of(cell)) for cell in notebook.cells] == cells
    assert server.callers == {microsocks.leaves_from, tinyproxy.leaves_from}
    assert server.received("/tavily/search")[0].headers["authorization"] == f"Bearer {KEY}"
    assert "AnyModel" in json.dumps(notebook.metadata.widgets)
    kept = {path: path.read_bytes() for path in files_in(tmp_path) if path.name != "config.toml"}
    kept["what nbconvert printed"] = printed.encode()
    leaks = [
        (place, canary)
        for place, content in kept.items()
        for canary in ("canary-", "77aa01", LOGIN)
        if canary.encode() in content
    ]
    assert leaks == []


def test_ask_refuses_and_the_panel_is_a_summary(new_web, server, tmp_path):
    new_web({"permissions.search": "ask", "permissions.fetch": "ask"})
    notebook, _ = nbconvert(
        tmp_path / "unattended.ipynb",
        "%load_ext webmagic",
        "%web_search heat pump",
        f"%web_fetch {server.url}/page",
        "import webmagic; webmagic.set_key('tavily')",
        "%web_settings",
    )

    search, fetch, key = (
        next(one for one in cell.outputs if one.output_type == "error")
        for cell in notebook.cells[1:4]
    )
    panel = notebook.cells[4].outputs[-1]
    assert [outcome_of(cell) for cell in notebook.cells[1:3]] == ["WEB_PERMISSION_DENIED"] * 2
    assert 'permissions.search is "ask", and nobody is here' in search.evalue
    assert 'permissions.fetch is "ask", and nobody is here' in fetch.evalue
    assert "webmagic key set tavily" in key.evalue
    assert not server.requests
    for kind in ("text/plain", "text/html"):
        assert all(words in panel.data[kind] for words in ("Search with auto (ask)", "no key"))
