from contextlib import contextmanager

import pandas as pd
import pytest

from tests.support.needs import shared
from tests.support.standin import Answer
from webmagic import WebError
from webmagic.providers import registry

KEY = "test-key-0123456789"
_TYPES = {".json": "application/json", ".xml": "application/atom+xml", ".txt": "text/plain"}


def recorded(name, **headers):
    """Return a vendor's reply, with the status that its file name gives."""
    path = shared("vendor-replies", name)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers = {"content-type": f"{_TYPES[path.suffix]}; charset=utf-8"} | headers
    return Answer(path.read_bytes(), int(name.split(".")[1]), headers)


@contextmanager
def fails(code, match=None):
    with pytest.raises(WebError, match=match) as caught:
        yield caught
    assert caught.value.code in (code, f"WEB_PROVIDER_{code}")


def values(series):
    """Return a column or a row as a list, with None for what is missing."""
    return [None if pd.isna(value) else value for value in series]


def notice(frame):
    return " ".join(frame.notice.dropna().unique())


def pages_of(provider, pages):
    """Return how many rows fill that many of a catalogue's pages."""
    return round(pages * registry.find(provider).max_page_size)


def with_defaults(name, has_key=False, **settings):
    """Return a provider as it is configured out of the box. It sends nothing by itself."""
    defaults = {key: setting.default for key, setting in registry.declared_settings(name).items()}
    return registry.find(name)(defaults | settings, has_key=has_key)
