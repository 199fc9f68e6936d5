from types import SimpleNamespace

import pytest

from tests.support.checks import PROSE, article, fails, files_in
from tests.support.keys import KEY, at_once, key_sent
from tests.support.replies import duckduckgo_page, jina_page, rows
from tests.support.standin import StandIn, redirect

DENIED = "WEB_PERMISSION_DENIED"


@pytest.fixture
def elsewhere():
    with StandIn(host="127.0.0.9") as site:
        site.on("/", article())
        yield site


def test_deny_stops_searches_even_from_the_cache_but_not_a_replay(web, server, tmp_path):
    server.on("/duckduckgo", duckduckgo_page(rows()))
    with web.archive(tmp_path / "evidence"):
        web.search("heat pump")
    web.configure({"permissions.search": "deny"})

    with fails(DENIED, "permissions.search"):
        web.search("heat pump")
    with web.archive(tmp_path / "evidence"):
        assert len(web.search("heat pump")) == 3
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("host", "setting"),
    [
        ("example.org", None),
        ("www.example.org", None),
        ("notexample.org", "permissions.fetch"),
        ("example.org.other.test", "permissions.fetch"),
        ("private.example.org", "permissions.deny_hosts"),
        ("a.PRIVATE.example.org.", "permissions.deny_hosts"),
        ("bücher.example.org", "permissions.deny_hosts"),
        ("xn--bcher-kva.example.org", "permissions.deny_hosts"),
    ],
)
def test_a_denial_beats_an_allowance_which_beats_the_default(new_web, server, host, setting):
    server.on("/jina", jina_page(PROSE))
    web = new_web(
        {
            "fetch.provider": "jina",
            "permissions.fetch": "deny",
            "permissions.allow_hosts": ["*.example.org"],
            "permissions.deny_hosts": ["private.example.org", "Bücher.example.org"],
        }
    )
    if setting:
        with fails(DENIED, setting):
            web.fetch(f"https://{host}/")
    else:
        web.fetch(f"https://{host}/")
    assert bool(server.requests) != bool(setting)


def test_a_rule_holds_on_a_redirect_and_on_its_cached_copy(web, server, elsewhere):
    onward = server.on("/go", redirect(elsewhere.url))
    web.fetch(onward)
    web.configure({"permissions.deny_hosts": ["127.0.0.9"]})

    for refresh in (False, True):
        with fails(DENIED, "127.0.0.9", "deny_hosts"):
            web.fetch(onward, refresh=refresh)
    assert len(elsewhere.requests) == 1


def test_a_denied_host_is_one_failed_row_of_a_batch(new_web, server, elsewhere):
    web = new_web({"permissions.deny_hosts": ["127.0.0.9"]})
    pages = web.fetch([elsewhere.url, server.on("/page", article())])
    assert pages["status"].tolist() == ["failed", "ok"]
    assert not elsewhere.requests


def test_what_a_reader_was_redirected_to_is_checked_and_not_kept(new_web, server, home):
    server.on("/jina", jina_page(PROSE, finalUrl="https://denied.test/"))
    with fails(DENIED, "denied.test"):
        new_web({"permissions.deny_hosts": ["denied.test"]}).fetch("example.org", provider="jina")
    assert not any(PROSE.encode() in path.read_bytes() for path in files_in(home))


def test_piped_input_is_not_taken_for_an_answer(web, server, command):
    web.configure({"permissions.search": "ask"})
    done = command("search", "heat pump", stdin="yes\n")
    assert done.returncode == 1
    assert 'permissions.search is "ask", and nobody is here' in done.stderr
    assert not server.requests


def test_kernels_that_allow_hosts_at_once_keep_them_all(web):
    hosts = [[f"{kernel}{number}.test" for number in range(15)] for kernel in "ab"]
    allow = "web.session.home.settings_files.extend('permissions.allow_hosts', [host])"
    at_once([f"for host in {some}: {allow}" for some in hosts])
    assert set(web.settings().loc["permissions.allow_hosts", "value"]) == {*hosts[0], *hosts[1]}


def test_prompts_in_a_kernel(web, kernel, server, elsewhere):
    """One kernel for them all, as starting it is the slow part."""
    web.configure({"permissions.search": "ask", "permissions.fetch": "ask"})
    server.on("/duckduckgo", duckduckgo_page(rows()))
    searches = "%%web_search\nheat pump\nheat pump cost"

    def refused(code, answers=()):
        return kernel.run(code, answers, fails=True).error["evalue"]

    for answer in ("n", "", "okay then"):
        assert "the answer was no" in refused(searches, [answer])
    many = "webmagic.search([f'pump {n}' for n in range(8)], provider=['bing', 'arxiv'])"
    refused(f"import webmagic; {many}", ["n"])
    assert "“pump 4” and 3 more to bing and arxiv?" in kernel.prompts[0]
    assert not server.requests
    kernel.run(searches, ["o"])
    assert (
        "send “heat pump”, “heat pump cost” to duckduckgo (failing that, bing" in kernel.prompts[0]
    )
    assert len(server.requests) == 2
    assert "nobody is here" in refused(searches)

    kernel.run(searches, ["Always"])
    assert web.settings().loc["permissions.search"].tolist() == ["allow", "state.json"]
    web.configure({"permissions.search": "ask"})
    assert "nobody is here" in refused(searches)

    threaded = (
        "import concurrent.futures as futures, webmagic\n"
        "futures.ThreadPoolExecutor().submit(webmagic.search, 'heat pump').result()"
    )
    assert "nobody is here" in kernel.finish(kernel.start(threaded, stdin=True)).error["evalue"]

    # One prompt for the batch, and another for the host that only a redirect reveals.
    pages = f"%%web_fetch\n{server.on('/go', redirect(elsewhere.url))}\n{server.url}/go2"
    kernel.run(pages, ["k", "a"])
    assert ["127.0.0.1" in kernel.prompts[0], "127.0.0.9" in kernel.prompts[1]] == [True, True]
    kernel.run(f"/web-refresh\n{pages}")
    assert web.settings().loc["permissions.allow_hosts", "value"] == ["127.0.0.9"]
    with fails(DENIED):
        web.fetch(f"{server.url}/go")

    request = kernel.start("webmagic.set_key('tavily')", stdin=True)
    assert kernel.client.get_stdin_msg(timeout=60)["content"]["password"]
    kernel.client.input(KEY)
    assert KEY not in str(kernel.finish(request).messages)
    web.configure({"permissions.search": "allow"})
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize(
    "denial",
    [
        {"permissions.search": "deny"},
        {"permissions.fetch": "deny"},
        {"permissions.deny_hosts": ["127.0.0.9"]},
    ],
)
def test_a_grant_for_the_kernel_ends_with_a_denial_even_one_undone(
    new_web, shell, server, elsewhere, denial, monkeypatch
):
    server.on("/duckduckgo", duckduckgo_page(rows()))
    other_kernel = new_web({"permissions.search": "ask", "permissions.fetch": "ask"})
    prompts = []
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("builtins.input", lambda prompt: prompts.append(prompt) or "k")
    cells = ("%web_search heat pump", f"%web_fetch {elsewhere.url}/")
    shell.run(*cells)
    other_kernel.configure({"search.limit": 5, "permissions.allow_hosts": ["a.test"]})
    shell.run(*cells)
    assert len(prompts) == 2

    other_kernel.configure(denial)
    other_kernel.configure(dict.fromkeys(denial))
    shell.run(*cells, *cells)

    assert prompts[2:] == [prompts[0 if "permissions.search" in denial else 1]]
