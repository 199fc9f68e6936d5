import base64
import json
import os

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tests.support.checks import fails
from tests.support.keys import KEY, at_once, key_sent
from tests.support.replies import duckduckgo_page, rows
from webmagic import WebWarning

MISSING = "WEB_PROVIDER_CREDENTIAL_MISSING"
KEYED = ["tavily", "exa", "brave", "firecrawl"]


def shown(web, name="tavily"):
    return web.settings().loc[f"providers.{name}.api_key"].tolist()


def test_the_literal_comes_before_the_vault_and_that_before_the_environment(
    new_web, server, monkeypatch
):
    monkeypatch.setenv("TAVILY_API_KEY", " from-the-environment\n")
    web = new_web({"providers.tavily.api_key": "from-the-file"})
    with pytest.warns(WebWarning, match="config.toml comes first"):
        web.set_key("tavily", KEY)
    assert (key_sent(web, server), shown(web)) == ("from-the-file", ["set", "config.toml"])

    new_web()
    assert (key_sent(web, server), shown(web)) == (KEY, ["set", "vault"])

    with pytest.warns(WebWarning, match=r"still has a key, from \$TAVILY_API_KEY"):
        web.delete_key("tavily")
    assert key_sent(web, server) == "from-the-environment"

    web.configure({"providers.tavily.api_key_env": "LAB_KEY"})
    assert shown(web) == ["not set", "default"]
    with fails(MISSING, "LAB_KEY"):
        key_sent(web, server)


def test_the_vault_is_aes_gcm_under_an_owner_only_key_with_a_new_nonce_each_time(web, home):
    def sealed():
        web.set_key("tavily", KEY)
        return base64.b64decode(json.loads((home / "vault.json").read_bytes())["secrets"]["tavily"])

    first, second = sealed(), sealed()

    master = home / "keys" / "master.key"
    assert len(master.read_bytes()) == 32
    assert AESGCM(master.read_bytes()).decrypt(first[:12], first[12:], b"tavily") == KEY.encode()
    assert first[:12] != second[:12]
    assert list(master.parent.iterdir()) == [master]
    if os.name == "posix":
        modes = [
            path.stat().st_mode & 0o777 for path in (master.parent, master, home / "vault.json")
        ]
        assert modes == [0o700, 0o600, 0o600]


@pytest.mark.parametrize("pasted", [f" {KEY}\r\n", f'"{KEY}"', f"\u200b“{KEY}”\u00a0"])
def test_a_pasted_key_is_trimmed(web, server, pasted):
    web.set_key("tavily", pasted)
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize("pasted", ["", " \n", "Bearer hunter2", "hunter2\nmore", "hunter2é", 12])
def test_a_bad_key_is_refused_unquoted_and_the_old_one_stays(web, server, pasted):
    web.set_key("tavily", KEY)
    with fails("INVALID_INPUT") as caught:
        web.set_key("tavily", pasted)
    assert "hunter2" not in str(caught.value)
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize("name", [KEY, "bing", ["tavily"]])
def test_a_name_that_takes_no_key_is_not_quoted_back(web, name):
    for call in (lambda: web.set_key(name, "tavily"), lambda: web.delete_key(name)):
        with fails("INVALID_INPUT", "Choose from tavily") as caught:
            call()
        assert KEY not in str(caught.value)


def test_kernels_that_start_together_agree_on_one_master_key(web, tmp_path):
    homes = [str(tmp_path / f"shared{number}") for number in range(10)]
    at_once([f"for h in {homes}: webmagic.Web(h).set_key({name!r}, 'a-key')" for name in KEYED])

    for home in homes:
        assert [shown(type(web)(home), name) for name in KEYED] == [["set", "vault"]] * len(KEYED)


def test_a_file_system_without_hard_links_gets_a_master_key_too(web, server, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    web.set_key("tavily", KEY)
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize("content", [b"", b"short", None])
def test_a_master_key_that_fails_to_load_is_never_replaced(web, server, home, content):
    web.set_key("tavily", KEY)
    master = home / "keys" / "master.key"
    original = master.read_bytes()
    master.unlink() if content is None else master.write_bytes(content)

    for call in (lambda: web.set_key("exa", "another-key"), lambda: key_sent(web, server)):
        with fails(MISSING, "master.key", "Restore it"):
            call()

    assert (master.read_bytes() if master.exists() else None) == content
    assert shown(web) == ["unreadable", "vault"]
    master.write_bytes(original)
    assert key_sent(web, server) == KEY


@pytest.mark.parametrize("entry", [lambda secrets: secrets["exa"], lambda _: "", lambda _: None])
def test_a_moved_or_blanked_entry_is_never_sent(web, server, home, entry):
    web.set_key("exa", KEY)
    vault = json.loads((home / "vault.json").read_bytes())
    vault["secrets"]["tavily"] = entry(vault["secrets"])
    (home / "vault.json").write_text(json.dumps(vault), encoding="utf-8")

    with fails(MISSING, "does not open"):
        key_sent(web, server)
    assert not server.requests


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}', '{"format": 2, "secrets": {}}'])
def test_a_damaged_vault_is_kept_and_free_search_goes_on(web, server, home, content):
    (home / "vault.json").write_text(content, encoding="utf-8")
    server.on("/duckduckgo", duckduckgo_page(rows()))

    with fails(MISSING, "vault.json"):
        web.set_key("tavily", KEY)

    assert (home / "vault.json").read_text(encoding="utf-8") == content
    assert "vault.json" in web.search("heat pump")["notice"][0]


def test_a_key_is_saved_though_the_settings_are_broken(web, new_web, server, home):
    (home / "config.toml").write_text("[search", encoding="utf-8")
    with pytest.warns(WebWarning, match="Saved, but the settings need fixing"):
        web.set_key("tavily", KEY)
    assert key_sent(new_web(), server) == KEY


def test_with_nobody_to_type_it_the_error_names_the_command(web):
    with fails("INVALID_INPUT", "webmagic key set tavily"):
        web.set_key("tavily")


def test_an_interrupt_while_saving_shows_no_arguments(web, shell, monkeypatch, capsys):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    shell.names.update(web=web, keys=iter([KEY]))
    with pytest.raises(KeyboardInterrupt):
        shell.run("%xmode Verbose", "web.set_key('tavily', next(keys))")

    printed = capsys.readouterr().out
    assert "WEB_ABORTED" in printed
    assert KEY not in printed
