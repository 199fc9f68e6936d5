"""Saving and deleting secrets. Nothing here returns one."""

from __future__ import annotations

import getpass

from webmagic.broker.home import Home
from webmagic.config.keys import PROXY, Keys, tidy_secret
from webmagic.errors import Code, WebError, suggestion, warn
from webmagic.net.proxies import parse_proxy
from webmagic.providers import registry


def set_key(home: Home, name: str, key: str | None) -> None:
    _check_name(name)
    if key is None:
        key = _prompt(name)
    if not isinstance(key, str):
        raise WebError(Code.INVALID_INPUT, "A key must be text.", "Leave it out to be prompted.")
    secret = tidy_secret(name, key)
    if name == PROXY:
        parse_proxy(secret, "what was entered")
    home.vault.put(name, secret)
    if _source(home, name) == "config.toml":
        warn(f"Saved, but providers.{name}.api_key in config.toml comes first. Remove it there.")


def delete_key(home: Home, name: str) -> None:
    # An uninstalled plugin's key can still be deleted.
    if name not in home.vault.sealed():
        _check_name(name)
    else:
        home.vault.delete(name)
    if (name == PROXY or name in registry.every()) and (source := _source(home, name)):
        warn(f"{name} still has a key, from {source}.")


def _source(home: Home, name: str) -> str | None:
    return Keys(home.settings_files.load(), home.vault).source(name)


def _check_name(name: str) -> None:
    names = [*(name for name, found in registry.every().items() if found.key_env), PROXY]
    if name not in names:
        # Not quoted back: with the arguments swapped, it would be the key.
        fix = f"{suggestion(str(name), names)}Choose from {', '.join(names)}."
        raise WebError(Code.INVALID_INPUT, "That is not a provider that takes a key.", fix)


def _prompt(name: str) -> str:
    try:
        return getpass.getpass("Proxy address: " if name == PROXY else f"{name} key: ")
    except (EOFError, NotImplementedError):
        cause = "Nobody is here to type the key."
        fix = "Run `webmagic key set` in a terminal, or use the provider's environment variable."
        raise WebError(Code.INVALID_INPUT, cause, fix) from None
