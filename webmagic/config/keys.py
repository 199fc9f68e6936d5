"""Finding a provider's key: the config literal, then the vault, then the environment."""

from __future__ import annotations

import contextlib
import os
from functools import cached_property
from urllib.parse import unquote, urlsplit

from webmagic.config.settings import Settings
from webmagic.config.vault import Vault
from webmagic.errors import Code, WebError
from webmagic.text.credentials import is_searchable, secret_variables

PROXY = "proxy"  # the vault's name for the custom proxy's address

# White space, invisible marks and quotation marks come along when a key is pasted.
_PASTED_EDGES = " \t\r\n\u00a0\u200b\ufeff\"'“”‘’"


def tidy_secret(name: str, pasted: str, code: Code = Code.INVALID_INPUT) -> str:
    secret = pasted.strip(_PASTED_EDGES)
    if not (secret and secret.isascii() and secret.isprintable()) or " " in secret:
        problem = "holds a space, a line break or a non-ASCII character" if secret else "is empty"
        raise WebError(code, f"The {name} secret {problem}.", "Copy it again, on its own.")
    return secret


class Keys:
    """The keys as they stand for one call."""

    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault

    def source(self, name: str) -> str | None:
        """Say where a secret would come from: "config.toml", "vault" or "$VARIABLE"."""
        if self._settings.literal_key(name):
            return "config.toml"
        # An unreadable vault may hold it, and using it will say what is wrong.
        if self._sealed is None or name in self._sealed:
            return "vault"
        variable = "" if name == PROXY else self._settings.provider(name).get("api_key_env", "")
        return f"${variable}" if variable and os.environ.get(variable, "").strip() else None

    def reveal(self, name: str) -> str | None:
        source = self.source(name)
        if source is None:
            return None
        if source == "vault":
            sealed = (self._sealed or self._vault.sealed()).get(name)
            return None if sealed is None else self._vault.unseal(name, sealed)
        literal = source == "config.toml"
        pasted = self._settings.literal_key(name) if literal else os.environ[source[1:]]
        return tidy_secret(f"{name} ({source})", pasted, Code.CREDENTIAL_MISSING)

    def problem(self, name: str) -> WebError | None:
        """Say why a secret that seems to be set cannot be used."""
        try:
            self.reveal(name)
        except WebError as error:
            return WebError(error.code, error.cause, error.fix)  # with no frames that hold it
        return None

    def state(self, name: str) -> str:
        """Return all that may be shown of a secret: "set", "not set" or "unreadable"."""
        if not self.source(name):
            return "not set"
        return "unreadable" if self.problem(name) else "set"

    @cached_property
    def _sealed(self) -> dict[str, str] | None:
        try:
            return self._vault.sealed()
        except WebError:
            return None


class KnownSecrets:
    """Gives the secrets of the vault and the environment, to be masked under any name.

    One lasts as long as its `Home`, so that each of the vault's is decrypted once.
    """

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._unsealed: dict[str, str] = {}

    def __call__(self) -> frozenset[str]:
        secrets = set(secret_variables().values())
        # A replay needs no vault, and whoever does need it reports what is wrong.
        with contextlib.suppress(WebError):
            for name, sealed in self._vault.sealed().items():
                with contextlib.suppress(WebError, ValueError):
                    secrets.add(self._unseal(name, sealed))
        return frozenset(filter(is_searchable, secrets))

    def _unseal(self, name: str, sealed: str) -> str:
        if sealed not in self._unsealed:
            secret = self._vault.unseal(name, sealed)
            is_address = name == PROXY
            self._unsealed[sealed] = (
                unquote(urlsplit(secret).password or "") if is_address else secret
            )
        return self._unsealed[sealed]
