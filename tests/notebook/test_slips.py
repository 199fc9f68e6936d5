"""Slips that would otherwise pass for a path, an address, a query or a filter."""

import pytest

from tests.support.archives import serve_search
from tests.support.checks import article
from webmagic import WebError


@pytest.mark.parametrize("line", ["ev -offline", "-offline ev", "ev —offline", "ev --Offline"])
def test_a_mistyped_offline_opens_no_archive_online(shell, tmp_path, line):
    with pytest.raises(WebError, match="looks like --offline"):
        shell.run(f"%web_archive {line}")
    assert not list(tmp_path.glob("*ffline*"))
    shell.run(f'%web_archive "{line}"')
    assert (tmp_path / line).is_dir()


@pytest.mark.parametrize(
    "cell",
    [
        '%web_fetch -H "Accept: text/csv" URL',
        "%web_fetch URL -o page.html",
        "%web_fetch URL -refresh",
        "%web_search heat --Limit 3",
        "%%web_search --to hits #mine\nheat",
        '%web_search --exclude "spam .org" heat',
        '%web_search --site "a.com and b.com" heat',
        "%web_search --exclude -reddit.com heat",
        "%web_search heat pump -provider exa",
        "%web_search -provder exa heat",
        "%web_search heat pump -provider tavly",
        "%web_search heat pump -provider auto",
        "%web_search heat pump -since 2024",
        "%web_search heat pump -site gov.uk",
        "%web_search sha256:9f2c41d0aa",
        "%web_search hash://sha256/9f2c41d0aa",
        "%%web_search\nheat\nsha256:9f2c41d0aa…",
    ],
)
def test_a_slip_sends_nothing(shell, server, cell):
    with pytest.raises(WebError) as raised:
        shell.run(cell.replace("URL", server.url + "/page"))
    assert raised.value.code == "INVALID_INPUT"
    assert not server.requests


@pytest.mark.parametrize(
    "typed",
    [
        *("htp://{}", "ttps://{}", "https;//{}", "https//{}", "ftp://{}", "://{}", "h2://{}"),
        *("http:{}", "htps:\\\\{}", "http ://{}", "<htp://{}>", "htp://{} # mine", "htp://{} y"),
    ],
)
def test_a_mistyped_address_is_not_refreshed_as_a_query(shell, server, typed):
    with pytest.raises(WebError):
        shell.run("/web-refresh " + typed.format(f"{server.url.removeprefix('http://')}/x"))
    assert not server.requests


@pytest.mark.parametrize(
    "line",
    ["energy -provider reviews", "flights -to paris", "sha256: a guide", "-- sha256:9f2c41d0"],
)
def test_what_only_resembles_a_slip_goes_as_typed(shell, server, line):
    serve_search(server)
    assert shell.run(f"%web_search {line}")["query"][0] == line.removeprefix("-- ")


def test_a_comment_needs_no_space_where_it_can_be_nothing_else(shell, server):
    shell.names["url"] = url = server.on("/page", article("Tides"))
    for cell in f"%web_fetch {url} #mine", "%web_fetch --from url #mine", f"%%web_fetch #a\n{url}":
        assert list(shell.run(cell)["url"]) == [url]


def test_another_programs_exclude_goes_as_typed(shell, server):
    serve_search(server)
    with pytest.warns(match="sent as part of the query"):
        hits = shell.run("%web_search rsync --exclude node_modules")
    assert hits["query"][0] == "rsync --exclude node_modules"
