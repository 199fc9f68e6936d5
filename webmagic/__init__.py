"""Search and read the web from a notebook, and keep what you saw.

Nothing is imported until it is used, so that `%load_ext webmagic` is instant.
"""

# ruff: noqa: F403, F405 (the star spares a third list of the public names)

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmagic.documents import Page, read_page
    from webmagic.errors import WebError, WebWarning
    from webmagic.web import *

__version__ = "0.5.0"

# Public, but `from webmagic import *` must not hide the standard `gc` and `open`.
_NOT_STARRED = ("gc", "open")
__all__ = [
    "Page",
    "Web",
    "WebError",
    "WebWarning",
    "add",
    "add_decisions",
    "add_records",
    "agent_tools",
    "archive",
    "changes",
    "check_quotes",
    "cite",
    "cited_by",
    "configure",
    "dedupe",
    "delete_key",
    "doctor",
    "fetch",
    "flow",
    "forget",
    "history",
    "links",
    "load",
    "log",
    "pack",
    "passages",
    "pin",
    "quota",
    "quote",
    "read_page",
    "record",
    "references",
    "replay",
    "search",
    "search_log",
    "set_key",
    "settings",
    "show",
    "stamp",
    "tables",
    "timeline",
    "usage",
    "verify",
]

_MODULES = {
    "WebError": "errors",
    "WebWarning": "errors",
    "Page": "documents",
    "read_page": "documents",
}


def __getattr__(name: str) -> Any:
    if name not in __all__ and name not in _NOT_STARRED:
        raise AttributeError(f"module 'webmagic' has no attribute {name!r}")
    if "ipykernel" in sys.modules:
        import_module("webmagic.notebook").list_uses_without_loading()
    globals()[name] = value = getattr(import_module(f"webmagic.{_MODULES.get(name, 'web')}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, *_NOT_STARRED, "__version__"])


def load_ipython_extension(shell: Any) -> None:
    import_module("webmagic.notebook").load(shell)


def unload_ipython_extension(shell: Any) -> None:
    import_module("webmagic.notebook").unload(shell)
