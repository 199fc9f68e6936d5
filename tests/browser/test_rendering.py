"""Pages that scripts build, in a real Chromium."""

import gzip
import json
import zipfile

from tests.browser import sites
from tests.support.checks import PROSE, article, fails, files_in, object_path
from tests.support.kernel import Kernel
from tests.support.network import serving_as
from tests.support.standin import Answer, Raw, StandIn, redirect

OTHER = "A second survey, made a month later by other wardens, counted far fewer of the plants."


def scripted(script, body=""):
    return f"<!doctype html><title>Notes</title><body>{body}<script>{script}</script>"


def writes(html):
    return f"document.body.insertAdjacentHTML('afterbegin', {json.dumps(html)});"


def test_a_kernel_reads_react_and_vue_by_each_route_and_replays_without_a_browser(
    web, server, bundles, secure_site, trusted, tinyproxy, authority, monkeypatch
):
    with StandIn("127.0.0.2") as plain, StandIn(tls=serving_as(authority, "127.0.0.1")) as secure:
        for site, other in ((server, plain), (secure_site, secure)):
            sites.serve(site, bundles, other.url)
            sites.serve(other, bundles)
        direct = [(server, kind, "Alder") for kind in sites.KINDS]
        direct += [(secure_site, kind, "Birch") for kind in ("chain", "frames")]
        proxied = [(server, "list", "Cedar"), (secure_site, "shadow", "Damson")]
        cells = [
            f"%%web_fetch --provider browser --to {variable}\n"
            + "\n".join(f"{site.url}/page/{kind}/{name}" for site, kind, name in pages)
            for variable, pages in (("direct", direct), ("proxied", proxied))
        ]
        everything = "[frame.to_json(date_format='iso') for frame in (direct, proxied)]"
        with Kernel() as kernel:
            kernel.run("%web_archive evidence")
            kernel.run(cells[0])
            assert tinyproxy.leaves_from not in server.callers | secure_site.callers
            server.callers.clear(), secure_site.callers.clear()
            kernel.run(f"import os; os.environ['ALL_PROXY'] = {tinyproxy.address()!r}")
            kernel.run(cells[1])
            assert server.callers == secure_site.callers == {tinyproxy.leaves_from}
            live = kernel.value(everything)

    for frame, pages in zip(map(json.loads, live), (direct, proxied), strict=True):
        assert set(frame["notice"].values()) == {None}
        for text, (_, kind, name) in zip(frame["text"].values(), pages, strict=True):
            found = [line for line in text.splitlines() if "survey" in line or "shown" in line]
            assert found == sites.paragraphs(kind, name)

    monkeypatch.setenv("WEBMAGIC_HOME", "another-home")
    with Kernel() as kernel:
        kernel.run("import sys, webmagic; sys.modules['playwright'] = None")
        kernel.run("%web_archive evidence --offline")
        kernel.run(cells[0]), kernel.run(cells[1])
        assert kernel.value(everything) == live
        table = f"webmagic.tables(direct.hash[{sites.KINDS.index('table')}])[0]"
        assert kernel.value(f"{table}['Site'].tolist()") == [f"Plot {one}" for one in "ABCD"]


def test_both_documents_are_kept_verified_packed_and_forgotten(web, server, home, tmp_path):
    table = "<table><tr><th>Город<th>Year<tr><td>Омск<td>1716<tr><td>Тула<td>1146</table>"
    script = f"document.body.innerHTML = '<p>{PROSE}</p>{table}'"
    served = scripted(script, '<meta charset="koi8-r">').encode("koi8-r")
    url = server.on("/page", Answer(served, headers={"Content-Type": "text/html"}))
    with web.archive("evidence"):
        (row,) = web.fetch(url).itertuples()
    snapshot = json.loads(object_path(home, row.hash).read_bytes())
    rendered = snapshot["rendered_hash"]

    assert web.open(row.hash).read() == served
    assert "<td>Омск</td>" in web.open(rendered).read().decode()
    assert web.tables(row.hash)[0]["Город"].tolist() == ["Омск", "Тула"]
    assert web.quote(row.hash, "Тула")
    assert (snapshot["format"], snapshot["options"]) == (2, {"max_wait_seconds": 90})
    assert len(server.received("/page")) == 1
    assert web.fetch(url)["hash"][0] == row.hash

    web.pack("evidence", "evidence.zip")
    with zipfile.ZipFile("evidence.zip") as packed:
        assert any(name.endswith(rendered[9:]) for name in packed.namelist())
    kept = tmp_path / "evidence" / "objects" / rendered[7:9] / rendered[9:]
    intact = kept.read_bytes()
    assert web.verify("evidence")["status"].eq("ok").all()
    kept.chmod(0o644), kept.write_bytes(intact.replace(b"1716", b"1717"))
    assert not web.verify("evidence")["status"].eq("ok").all()
    kept.write_bytes(intact)

    with web.archive("evidence"):
        web.forget(url, yes=True)
    assert not kept.exists() and not object_path(home, rendered).exists()


def test_changes_compares_what_was_rendered(web, server):
    script = "fetch('/text').then(async reply => document.body.innerText = await reply.text())"
    url = server.on("/page", scripted(script))
    server.on("/text", PROSE, PROSE, OTHER)
    page = web.fetch(url)
    assert web.changes(page)["change"].tolist() == ["same"]
    (row,) = web.changes(page).itertuples()
    assert row.change == "changed" and OTHER in row.diff


def test_the_row_is_about_where_redirects_and_scripts_lead(web, server):
    def admit(request):
        if request.headers.get("cookie") == "by_header=1; by_script=1":
            return article()
        page = scripted("document.cookie = 'by_script=1'; location.reload()")
        return Answer(page, 403, {"Set-Cookie": "by_header=1"})

    server.on("/gate", admit)
    server.on("/stub", scripted("location.replace('/gate')"))
    route = "document.body.innerText = location.hash + ' ' + " + json.dumps(PROSE)
    data = Answer(b"a,b\n1,\xff\n", headers={"Content-Type": "text/csv"})
    urls = [
        server.on("/moved", redirect("/stub")),
        server.on("/app", scripted(route)) + "#/second",
        server.on("/data.csv", data),
        server.on("/packed", Answer(gzip.compress(data.body), 200, {"Content-Encoding": "gzip"})),
        server.url + "/absent",
        server.on("/private", Answer("", 401, {"WWW-Authenticate": 'Basic realm="staff"'})),
        server.on("/landing", scripted("onload = () => location = '/data.csv'", f"<p>{PROSE}")),
    ]
    moved, routed, file, packed, absent, private, landing = web.fetch(urls).itertuples()

    assert (moved.status, moved.http_status, moved.final_url) == ("ok", 200, server.url + "/gate")
    assert web.open(moved.hash).read().decode() == article()
    assert "/second" in routed.text and routed.final_url.endswith("#/second")
    assert web.open(file.hash).read() == web.open(packed.hash).read() == data.body
    assert len(server.received("/packed")) == 2 and "fetched directly" in packed.notice
    assert (absent.status, absent.http_status) == ("http_error", 404)
    assert (private.status, private.http_status) == ("http_error", 401)
    assert not any("authorization" in request.headers for request in server.requests)
    assert landing.text == PROSE and landing.notice.endswith("/data.csv")
    assert "HeadlessChrome" in server.received("/gate")[0].headers["user-agent"]


def test_long_framed_and_awkward_pages_are_read_whole(web, server):
    gap = '<div style="height:300000px"></div>'
    watches = (
        "new IntersectionObserver(([entry]) => entry.isIntersecting && "
        f"(far.textContent = {json.dumps(OTHER)})).observe(far)"
    )
    server.on("/frames/inner", f'<p>{OTHER} See <a href="beside">the counts</a>.')
    form = f'<form><input name="nodeType"><input name="attributes"><p>{PROSE}<p>{OTHER}</form>'
    urls = [
        server.on("/long", scripted(watches, f'<p>{PROSE}</p>{gap}<p id="far">…</p>{gap}')),
        server.on("/framed", f'<p>{PROSE}</p>{gap}<iframe loading="lazy" src="/frames/inner">'),
        server.on("/form", scripted("alert('Welcome')", form)),
        server.on("/restless", scripted("location.reload()")),
    ]
    *read, restless = web.fetch(urls).itertuples()

    assert [(PROSE in row.text, OTHER in row.text, row.truncated) for row in read] == [
        (True, True, False)
    ] * 3
    assert f"{server.url}/frames/beside" in read[1].text
    assert "more than 20 times" in restless.error


def test_a_page_that_may_be_incomplete_says_so_and_a_blank_one_is_not_pinned(web, server):
    server.on("/down", Answer({}, 503))
    rows = """
        const draw = () => list.innerHTML = Array.from({length: 60}, (_, row) =>
            `<p>Plot ${Math.floor(scrollY / 20) + row} was counted by the wardens.`).join("");
        onscroll = draw; draw();"""
    box = '<div style="height:9000px"><div id="list" style="position:sticky;top:0"></div></div>'
    urls = [
        server.on("/part", scripted("fetch('/down')", f"<p>{PROSE}")),
        server.on("/rows", scripted(rows, box)),
    ]
    part, windowed = web.fetch(urls).itertuples()
    assert part.notice == "Text may be missing, because requests failed: 127.0.0.1 (HTTP 503)."
    assert windowed.truncated and "only the rows that are in view" in windowed.notice
    assert windowed.text.startswith("Plot 0 was")

    web.configure({"providers.browser.max_wait_seconds": 4})
    grows = f"setInterval(() => {{ {writes(f'<p>{PROSE}')} }}, 50)"
    urls = [
        server.on("/feed", scripted(grows, f"<p>{OTHER}")),
        server.on("/blank", scripted("")),
        server.on("/broken", '<!doctype html><div id="app"></div><script src="/down"></script>'),
    ]
    feed, blank, broken = web.fetch(urls).itertuples()
    assert feed.truncated and "still loading after 4 s" in feed.notice
    assert blank.status == "empty" and "even after its JavaScript ran" in blank.notice
    assert broken.status == "failed" and "127.0.0.1 failed: HTTP 503" in broken.error


def cut_short(content_type, framing):
    start = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n{framing}"
    return Raw(lambda connection: connection.sendall(start.encode()))


def test_a_reply_that_is_cut_short_or_too_large_fails(browsing, server, secure_site, trusted):
    chunked = "Transfer-Encoding: chunked\r\n\r\n7\r\n<p>Half\r\n"
    sized = "Content-Length: 900\r\n\r\n<p>Half"

    def endless(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
        while True:
            connection.sendall(b"<p>word" * 9000)

    cut = [
        server.on("/cut", cut_short("text/html", sized)),
        secure_site.on("/page", cut_short("text/html", chunked)),
        secure_site.on("/data", cut_short("text/csv", chunked)),
        secure_site.on("/sized", cut_short("text/csv", sized)),
    ]
    large = [
        server.on("/large", "<p>" + "word " * 2000),
        secure_site.on("/endless", Raw(endless)),
        server.on("/grows", scripted("document.body.innerText = 'word '.repeat(2000)")),
    ]
    web = browsing({"fetch.max_bytes": 9000})
    errors = web.fetch([*cut, *large, server.on("/fine", article())])["error"]

    assert errors[:4].str.contains("cut short", na=False).all(), errors.tolist()
    assert errors[4:7].str.contains("is over 9,000 bytes", na=False).all(), errors.tolist()


def test_a_certificate_from_an_unknown_authority_is_refused(web, secure_site):
    with fails("WEB_PROVIDER_UNREACHABLE", "certificate cannot be verified", "SSL_CERT_FILE"):
        web.fetch(secure_site.on("/page", article()))
    assert not secure_site.requests


def test_robots_txt_holds_wherever_the_page_leads(web, server):
    server.on("/robots.txt", b"User-agent: *\nDisallow: /private")
    urls = [
        server.url + "/private",
        server.on("/moved", redirect("/private")),
        server.on("/stub", scripted("location = '/private'")),
        server.on("/open", article()),
    ]
    assert web.fetch(urls, robots=True)["status"].tolist() == ["blocked"] * 3 + ["ok"]
    assert not server.received("/private")


def test_a_secret_in_the_address_is_stored_in_neither_document(web, server, home):
    secret = "canary-7d1e55a0c3b94f62"
    page = scripted(f"document.body.innerText = {json.dumps(PROSE)} + location.search // {secret}")
    (row,) = web.fetch(server.on("/page", page) + f"?access_token={secret}").itertuples()

    assert "REDACTED" in row.text
    assert not any(secret.encode() in file.read_bytes() for file in files_in(home))


def test_the_browser_says_what_is_hidden_or_struck_and_nothing_is_guessed(web, server):
    css = (
        ".a{text-decoration:line-through}.b{display:none}.c{visibility:hidden}"
        ".d{visibility:visible}.e{display:inline!important}"
    )
    server.on("/sheet.css", Answer(css.encode(), headers={"Content-Type": "text/css"}))
    in_shadow = (
        "<span><template shadowrootmode=open>7<b style=visibility:visible>12</template></span>"
    )
    cells = {
        "<span class=a>90</span>65": "~~90~~65",
        "12<span class=b>39</span>": "12",
        "12<span class=c><b>39</b></span>": "12",
        "<span class=c><b class=d>12</b></span>": "12",
        "<span class=c>39<b class=d>12</b><i>7</i></span>": "12",
        "<span class=c><i>39<b class=d>12</b></i>7<b class=d>kg</b></span>": "12 kg",
        f"<span class=c>39{in_shadow}</span>": "12",
        "1<span class=e style='display:none'>2</span>": "12",
        "<span class=line-through>12</span>": "12",  # which no sheet here defines
    }
    rows = "".join(f"<tr><td>Mask<td>{cell}" for cell in cells)
    body = (
        f"<link rel=stylesheet href=/sheet.css><p>{PROSE}<table><tr><th>Item<th>Price{rows}</table>"
        f"<div class=b>{'<p>An old draft of the report, which nobody is shown.' * 3}</div>"
        "<table><tr><th>Item<th>Was<th>Price"
        "<tr class=c><td class=d>Fins<td>39<td class=d>12</table>"
        f"<div class=c>An old draft.<p>A second old draft.<p class=d>{PROSE.upper()}</div>"
        f"<dl class=accordion><dt>And later?<dd class=c><p>{OTHER}</dl>"
    )

    pages = web.fetch(server.on("/prices", scripted("", body)))

    prices, with_a_gap = web.tables(pages)
    assert prices["Price"].tolist() == [*cells.values()]
    assert with_a_gap["Price"].tolist() == [12] and with_a_gap["Was"].isna().all()
    assert PROSE.upper() in pages["text"][0]
    assert OTHER in pages["text"][0] and "old draft" not in pages["text"][0]
