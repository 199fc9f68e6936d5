"""Every setting as a table, with where its value came from."""

from __future__ import annotations

import copy
from typing import Any

import pandas as pd

from webmagic.broker.runtime.home import Home
from webmagic.config.keys import PROXY, Keys
from webmagic.config.schema import GENERAL
from webmagic.config.settings import PROXY_URL
from webmagic.errors import warn
from webmagic.frames.full_table import FullTable
from webmagic.providers import registry


def settings_frame(home: Home) -> pd.DataFrame:
    settings = home.settings_files.load()
    if settings.load_error:
        warn(f"{settings.load_error} The table leaves it out.")
    keys = Keys(settings, home.vault)

    def plain(name: str) -> tuple[Any, str]:
        # A copy, or changing a list in the table would change the setting.
        return copy.copy(settings[name]), settings.origin(name)

    def secret(owner: str) -> tuple[Any, str]:
        return keys.state(owner), keys.source(owner) or "default"

    rows = {name: plain(name) for name in GENERAL} | {PROXY_URL: secret(PROXY)}
    for provider in registry.every():
        for field in registry.declared_settings(provider) or ():
            name = f"providers.{provider}.{field}"
            rows[name] = secret(provider) if field == "api_key" else plain(name)
    index = pd.Index(list(rows), name="setting")
    return FullTable(list(rows.values()), index=index, columns=["value", "source"], dtype=object)
