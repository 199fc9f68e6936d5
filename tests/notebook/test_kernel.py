"""What only a real kernel shows: outputs, help, completion and interrupts."""

import threading

import IPython
import pytest

from tests.support import replies
from tests.support.checks import article, fails, wait_until
from tests.support.kernel import Kernel
from tests.support.standin import Answer


def test_progress_ends_as_one_status_line(kernel, server):
    shown = threading.Event()

    def once_progress_shows(request):
        shown.wait(60)
        return replies.bing_page(replies.rows())

    def watch(message):
        if message["msg_type"] == "display_data":
            shown.set()

    server.on("/duckduckgo", replies.duckduckgo_block())
    server.on("/bing", once_progress_shows)
    cell = "%%web_search\nheat pump\npump heat"

    live = kernel.finish(kernel.start(cell), on_message=watch)

    assert not live.error
    assert len([one for one in live.of("display_data") if one["data"]["text/plain"]]) == 1
    assert live.displays[0]["text/plain"].startswith("Searching… ")
    expected = "bing · 6 results for 2 searches · live · after trying duckduckgo · not archived · "
    assert live.status.startswith(expected)
    assert "bing · 6 results for 2 searches · cached · not archived" in kernel.run(cell).status
    assert not kernel.run("import webmagic; webmagic.search('heat pump')").displays


@pytest.fixture(scope="module")
def idle_kernel(tmp_path_factory):
    """One kernel for the tests that send and store nothing."""
    folder = tmp_path_factory.mktemp("idle")
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("WEBMAGIC_HOME", str(folder / "home"))
        environment.setenv("WEBMAGIC_OFFLINE", "1")
        environment.setenv("IPYTHONDIR", str(folder / "ipython"))
        started = Kernel()
    with started:
        yield started


def test_an_error_is_two_lines_and_still_an_error(idle_kernel):
    idle_kernel.run("%xmode Verbose")
    error = idle_kernel.run("%web_search --region nowhere x", fails=True).error
    cause, _ = "\n".join(error["traceback"]).splitlines()
    assert cause == "INVALID_INPUT: 'nowhere' is not a region."


def test_help_has_examples(idle_kernel):
    reply = idle_kernel.client.execute("%web_search?", reply=True, timeout=60)
    assert "%%web_search --to hits" in reply["content"]["payload"][0]["data"]["text/plain"]


def test_flags_providers_and_slash_commands_complete(idle_kernel):
    if IPython.version_info < (8, 6):
        assert idle_kernel.complete("%web_se") == ["%web_search", "%%web_search", "%web_settings"]
        return
    for typed, endings in {
        "%%web_search --to x --re": ["fresh", "gion", "pin"],
        "x = %web_fetch --provider ji": ["na"],
        "%web_search --provider openalex,ar": ["xiv"],
        "%web_search --provider brave-": ["web"],
        "%web_search --since w": ["eek"],
        "/web-": ["refresh", "usage"],
    }.items():
        assert sorted(idle_kernel.complete(typed)) == [typed + ending for ending in endings]


@pytest.mark.parametrize("call", ["%web_fetch --from urls", "__import__('webmagic').fetch(urls)"])
def test_an_interrupt_stops_sending_and_keeps_what_arrived(kernel, server, web, call):
    server.on("/", *[article()] * 10, Answer(article(), delay=60))
    urls = [f"{server.url}/{number}" for number in range(60)]
    kernel.run(f"urls = {urls}")
    running = kernel.start(call)
    wait_until(lambda: len(server.requests) == 16 and len(web.log()) == 10)

    kernel.manager.interrupt_kernel()
    cell = kernel.finish(running, timeout=30)

    assert cell.error["traceback"] == [
        "WEB_ABORTED: Interrupted, with 10 of 60 stored. Run it again to resume."
    ]
    wait_until(lambda: (web.log()["outcome"] == "WEB_ABORTED").sum() >= 6)
    assert len(server.requests) == 16
    assert web.usage().loc["total", ["fetches", "failures", "sent"]].tolist() == [16, 0, 16]
    server.on("/", article())
    assert "10 cached" in kernel.run(call).status
    assert len(server.requests) == 16 + 50


def test_an_interrupted_refresh_does_not_promise_to_resume(kernel, server):
    url = server.on("/", Answer(article(), delay=60))
    running = kernel.start(f"%web_fetch --refresh {url}")
    wait_until(lambda: server.requests)
    kernel.manager.interrupt_kernel()
    assert "A refresh does not resume" in kernel.finish(running, timeout=30).error["traceback"][0]


def test_a_lone_search_that_is_not_recorded_is_not_counted_like_a_batch(shell, capsys):
    shell.run("%web_archive evidence\n%web_archive evidence --offline")
    capsys.readouterr()

    with fails("WEB_NOT_RECORDED"):
        shell.run("%web_search heat pump")

    assert capsys.readouterr().out.startswith("failed · not archived")
