import io
import json
import os
import subprocess
import sys

import pytest

from tests.support.keys import KEY, key_sent
from webmagic.cli import main


@pytest.fixture
def run(web, capsys, monkeypatch):
    """Run the command in this process, which is quicker, and return its status and output."""

    def command(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        return main(words), "".join(capsys.readouterr())

    return command


def test_a_key_is_piped_in_listed_and_deleted(run, web, server):
    assert run("key", "set", "tavily", stdin=f"\ufeff{KEY}\r\n".encode())[0] == 0
    assert key_sent(web, server) == KEY
    assert "tavily,set,vault\n" in run("key", "--format", "csv")[1]

    assert run("key", "delete", "tavily")[0] == 0
    assert "tavily,not set,default\n" in run("key", "list", "--format", "csv")[1]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_key_typed_at_a_terminal_is_not_echoed(web, server):
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "webmagic", "key", "set", "tavily"]
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(words, start_new_session=True, **ends), open(ours, "r+b", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"key: " not in shown:
            shown += terminal.read(1000)
        terminal.write(f"{KEY}\n".encode())
        while b"vault." not in shown:
            shown += terminal.read(1000)

    assert KEY.encode() not in shown
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize(
    "words",
    [
        ("key", "set", "tavily", KEY),
        ("key", "set", KEY),
        ("key", "tavily", KEY),
        ("key", KEY),
        ("config", "set", "providers.tavily.api_key", KEY),
    ],
)
def test_a_key_on_the_command_line_is_neither_saved_nor_printed(run, home, words):
    status, output = run(*words)
    assert (status, KEY in output) == (2, False)
    assert [path.name for path in home.iterdir()] == ["config.toml"]


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("search.provider", ["exa"], "exa"),
        ("search.limit", ["25"], 25),
        ("fetch.max_bytes", ["1_000"], 1000),
        ("providers.bing.enabled", ["false"], False),
        ("providers.bing.timeout_seconds", ["2.5"], 2.5),
        ("search.include_domains", ["a.org,b.org", "c.org"], ["a.org", "b.org", "c.org"]),
        ("search.include_domains", ['["a.org"]'], ["a.org"]),
        ("search.include_domains", [".org *.ac.uk; gov"], ["org", "ac.uk", "gov"]),
        (
            "permissions.deny_hosts",
            ["localhost, [::1], a.org, .io"],
            ["localhost", "::1", "a.org", "io"],
        ),
        ("fetch.cache_seconds", ["1.1h"], 3960),
        ("fetch.cache_seconds", ["7", "Days"], 604800),
        ("fetch.allow_networks", [""], []),
    ],
)
def test_a_value_is_read_as_its_settings_type(run, name, typed, value):
    def got():
        (record,) = json.loads(run("config", "get", name, "--format", "json")[1])
        return record

    assert run("config", "set", name, *typed) == (0, "")
    assert got() == {"setting": name, "value": value, "source": "state.json"}
    run("config", "unset", name)
    assert got()["source"] != "state.json"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("set", "search.limit", "many"), "whole number"),
        (("set", "fetch.cache_seconds", "1 month"), "a time such as"),
        (("set", "search.exclude_domains", "spam .org"), "has a space"),
        (("set", "search.exclude_domains", "my.spam", ".org"), "has a space"),
        (("set", "search.exclude_domains", "a.com,-reddit.com"), "minus sign"),
        (("set", "permissions.deny_hosts", "a.com and b.com"), "'and' is not a domain"),
        (("set", "search.limit"), "set NAME VALUE"),
        (("get", "search.limt"), "Did you mean search.limit?"),
        (("unset", "search.limt"), "Did you mean search.limit?"),
    ],
)
def test_a_bad_config_command_says_what_to_do(run, words, said):
    status, output = run("config", *words)
    assert status == 2
    assert said in output


def test_config_prints_every_setting_and_its_files_place(run, web, home):
    assert len(run("config")[1].splitlines()) == 1 + len(web.settings())
    assert run("config", "path")[1].strip() == str(home / "config.toml")


def test_doctor_exits_non_zero_only_when_something_failed(run):
    assert run("doctor", "--offline")[0] == 0
    status, output = run("doctor", "--format", "csv")
    assert status == 1
    assert "crossref,failed,WEB_PROVIDER_BAD_REQUEST: HTTP 404" in output
