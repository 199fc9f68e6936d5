"""A hash where an address may stand."""

import pytest
from pandas.testing import assert_frame_equal

from tests.support import replies
from tests.support.checks import article, fails


@pytest.fixture
def pages(web, server):
    return web.fetch([server.on(f"/{name}", article(name), article("New")) for name in "AB"])


@pytest.mark.parametrize(
    "cell",
    [
        "%web_fetch {0} {1}",
        '%web_fetch "{0}", "{1}"',
        "%%web_fetch\n{2}\n'{3:.12}'  # the second",
        "%%web_fetch\n- {0}\n- `{1}`",
        "cited = {4}\n%web_fetch --from cited",
    ],
)
def test_hashes_give_their_rows_however_they_are_pasted(shell, server, pages, cell):
    hashes = pages["hash"].tolist()
    bare = [digest.removeprefix("sha256:") for digest in hashes]
    assert_frame_equal(shell.run(cell.format(*hashes, *bare, hashes)), pages)
    assert len(server.requests) == 2


@pytest.mark.parametrize("prefix", ["%web_fetch --refresh", "/web-refresh"])
def test_refreshing_a_hash_makes_its_request_again(shell, web, server, pages, prefix):
    assert shell.run(f"{prefix} {pages['hash'][0]}")["title"].tolist() == ["New"]

    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(5)))
    hits = web.search("heat", limit=2)
    assert len(shell.run(f"{prefix} {hits['hash'][0]}")) == 2
    assert [request.form["q"] for request in server.received("/duckduckgo")] == ["heat"] * 2


def test_repinning_a_hash_moves_the_pin_of_its_own_request(web, server):
    url = server.on("/page", article("Old"), article("New"))
    web.archive("evidence")
    web.fetch(web.fetch(url)["hash"][0], repin=True)
    web.archive("evidence", offline=True)
    assert web.fetch(url)["title"][0] == "New"


def test_what_cannot_apply_to_a_hash_is_refused(web, pages):
    with fails("INVALID_INPUT", "both hashes and addresses"):
        web.fetch([pages["hash"][0], pages["url"][1]])
    with fails("INVALID_INPUT", "provider cannot apply"):
        web.fetch(pages["hash"][0], provider="wayback")
