"""A server that misbehaves gives the right error, and never a shorter file."""

import tracemalloc

import pytest

from tests.faults import servers
from tests.support.checks import article, fails, files_in
from tests.support.standin import Answer, Raw

CASES = servers.misbehaviours()
TIMEOUT = "providers.direct.timeout_seconds"


@pytest.mark.parametrize("case", CASES)
def test_the_right_error_in_little_memory_with_nothing_kept(new_web, server, tmp_path, case):
    answer, code = CASES[case]
    web = new_web({"fetch.max_bytes": servers.CAP})
    web.fetch(server.on("/warm", Answer(b"", 404, {"Connection": "close"})))
    stored = len(files_in(tmp_path / "home" / "store" / "objects"))
    # Only a request that is meant to time out gets the short deadline.
    if case.startswith(("stalls", "drips")):
        web.configure({TIMEOUT: servers.DEADLINE})

    tracemalloc.start()
    try:
        with fails(code):
            web.fetch(server.on("/bad", answer))
        assert tracemalloc.get_traced_memory()[1] < 16_000_000
    finally:
        tracemalloc.stop()

    assert len(files_in(tmp_path / "home" / "store" / "objects")) == stored + 1  # the failed row
    web.configure({TIMEOUT: 120})
    assert web.fetch(server.on("/bad", article()))["status"][0] == "ok"


def test_a_kept_connection_that_the_server_drops_is_opened_again(web, server):
    web.fetch(server.on("/first", article()))
    url = server.on("/second", Raw(lambda connection: None), article("Second"))
    assert web.fetch(url)["title"][0] == "Second"


def test_a_large_file_is_streamed(web, server):
    web.fetch(server.on("/warm", b"data"))

    def write(connection):
        connection.sendall(servers.OK + b"Content-Length: 40000000\r\n\r\n")
        for _ in range(100):
            connection.sendall(b"1,2\n" * 100_000)

    tracemalloc.start()
    try:
        with web.open(server.on("/large", Raw(write))) as file:
            assert file.seek(0, 2) == 40_000_000
        assert tracemalloc.get_traced_memory()[1] < 16_000_000
    finally:
        tracemalloc.stop()
