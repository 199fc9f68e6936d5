"""Subprocesses are captured through the proxy, and online get what they get without it."""

import subprocess

import pytest

from tests.support.needs import program


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout


@pytest.mark.parametrize("command", [("curl", "-sL"), ("wget", "-qO-")], ids=["curl", "wget"])
def test_a_download_replays_and_a_miss_fails(web, public, command):
    program(command[0])
    public.on("/costs.csv", b"first", b"revised")
    with web.archive("evidence", capture=True):
        assert output_of(*command, "https://example.org/costs.csv") == (0, "first")
    with web.archive("evidence", capture=True, offline=True):
        assert output_of(*command, "https://example.org/costs.csv") == (0, "first")
        status, text = output_of(*command, "https://example.org/other.csv")
    assert status != 0 and text == ""
    assert len(public.requests) == 1
