"""Saving and deleting secrets. Nothing here returns one."""

from __future__ import annotations

import re

from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.prompts import typed_answer
from webmagic.config.keys import PROXY, Keys, tidy_secret
from webmagic.errors import Code, Interrupted, WebError, suggestion, warn
from webmagic.net.proxies import parse_proxy
from webmagic.providers import registry


def secret_names() -> list[str]:
    return [*(name for name, found in registry.every().items() if found.key_env), PROXY]


def set_key(home: Home, name: str, key: str | None) -> None:
    _check_name(name)
    try:
        caveat = save_secret(home, name, _prompt(name) if key is None else key)
    except KeyboardInterrupt:
        # An ordinary traceback could show the key among its arguments.
        raise Interrupted("Interrupted. Run it again to save the key.") from None
    if caveat:
        warn(caveat)


def delete_key(home: Home, name: str) -> None:
    if caveat := delete_secret(home, name):
        warn(caveat)


def save_secret(home: Home, name: str, pasted: str) -> str | None:
    """Save it, and say why it will not be used yet, if that is so."""
    if not isinstance(pasted, str):
        raise WebError(Code.INVALID_INPUT, "A key must be text.", "Leave it out to be prompted.")
    secret = tidy_secret(name, pasted)
    if name == PROXY:
        parse_proxy(secret, "what was entered")
        # Any word is a well-formed host name, and so is a key that was pasted in the wrong place.
        if not re.search(r"://|:\d+/?$", secret):
            fix = "Give its scheme or its port too, as in http://proxy.example.org:3128."
            raise WebError(Code.INVALID_INPUT, "That is not a proxy's address.", fix)
    home.vault.put(name, secret)
    try:
        settings = home.settings_files.load()
    except WebError as error:
        return f"Saved, but the settings need fixing. {error}"
    if settings.literal_key(name):
        return f"Saved, but providers.{name}.api_key in config.toml comes first. Remove it there."
    if name == PROXY and settings["proxy.mode"] != "custom":
        return 'Saved, but it is used only once proxy.mode is "custom".'
    return None


def delete_secret(home: Home, name: str) -> str | None:
    """Delete it from the vault, and say what is left to know."""
    if isinstance(name, str) and name in home.vault.sealed():
        home.vault.delete(name)  # even an uninstalled plugin's
    else:
        _check_name(name)
    try:
        settings = home.settings_files.load()
    except WebError as error:
        return f"Deleted, but the settings need fixing. {error}"
    if name in secret_names() and (source := Keys(settings, home.vault).source(name)):
        return f"{name} still has a key, from {source}."
    if name == PROXY and settings["proxy.mode"] == "custom":
        return 'proxy.mode is still "custom", so nothing is sent until it has an address.'
    return None


def _check_name(name: str) -> None:
    if name not in (names := secret_names()):
        # Not quoted back: with the arguments swapped, it would be the key.
        fix = f"{suggestion(str(name), names)}Choose from {', '.join(names)}."
        raise WebError(Code.INVALID_INPUT, "That is not a provider that takes a key.", fix)


def _prompt(name: str) -> str:
    key = typed_answer("Proxy address: " if name == PROXY else f"{name} key: ", hidden=True)
    if key is None:
        fix = f"Run `webmagic key set {name}` in a terminal, or use an environment variable."
        raise WebError(Code.INVALID_INPUT, "Nobody is here to type the key.", fix)
    return key
