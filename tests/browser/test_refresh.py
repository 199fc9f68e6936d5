"""`/web-refresh URL` reads a page in the way that last worked."""

from tests.support.checks import PROSE, article

APP = f"<div id=app></div><script>app.innerHTML = '<p>{PROSE * 3}</p>'</script>"


def test_a_page_that_the_browser_read_is_refreshed_by_it(shell, browsing, server):
    browsing({"fetch.provider": "direct"})
    app, plain = server.on("/app", APP), server.on("/plain", article())
    shell.run("%web_archive evidence", f"%web_fetch --provider browser {app}")
    assert shell.run(f"%web_fetch {app}")["status"][0] == "empty"

    fresh = shell.run(f"/web-refresh {app}")

    assert (fresh["provider"][0], len(server.received("/app"))) == ("browser", 3)
    assert PROSE in fresh["text"][0]
    assert shell.run(f"/web-refresh {plain}")["provider"][0] == "direct"
    assert shell.run(f"/web-refresh --provider direct {app}")["provider"][0] == "direct"
