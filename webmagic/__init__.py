"""Search and read the web from a notebook, and keep what you saw.

Nothing is imported until it is used, so that `%load_ext webmagic` is instant.
"""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmagic.documents import Page, read_page
    from webmagic.errors import WebError, WebWarning
    from webmagic.web import Web, default

    add = default.add
    add_records = default.add_records
    archive = default.archive
    changes = default.changes
    check_quotes = default.check_quotes
    cite = default.cite
    cited_by = default.cited_by
    configure = default.configure
    dedupe = default.dedupe
    delete_key = default.delete_key
    doctor = default.doctor
    fetch = default.fetch
    flow = default.flow
    forget = default.forget
    gc = default.gc
    history = default.history
    links = default.links
    load = default.load
    log = default.log
    open = default.open
    pack = default.pack
    passages = default.passages
    pin = default.pin
    quota = default.quota
    quote = default.quote
    references = default.references
    search = default.search
    search_log = default.search_log
    set_key = default.set_key
    settings = default.settings
    show = default.show
    stamp = default.stamp
    tables = default.tables
    timeline = default.timeline
    usage = default.usage
    verify = default.verify

__version__ = "0.4.0"

# `open` is left out, so that `from webmagic import *` does not hide the built-in.
__all__ = [
    "Page",
    "Web",
    "WebError",
    "WebWarning",
    "add",
    "add_records",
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
    "gc",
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
    "references",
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

# Every other name is a method of the default `Web`.
_MODULES = {
    "Web": "web",
    "WebError": "errors",
    "WebWarning": "errors",
    "Page": "documents",
    "read_page": "documents",
}


def __getattr__(name: str) -> Any:
    if name not in __all__ and name != "open":
        raise AttributeError(f"module 'webmagic' has no attribute {name!r}")
    if "ipykernel" in sys.modules:
        import_module("webmagic.notebook").list_uses_without_loading()
    # By name, since every layer imports this module for its version.
    module = import_module(f"webmagic.{_MODULES.get(name, 'web')}")
    globals()[name] = value = getattr(module if name in _MODULES else module.default, name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "open", "__version__"])


def load_ipython_extension(shell: Any) -> None:
    import_module("webmagic.notebook").load(shell)


def unload_ipython_extension(shell: Any) -> None:
    import_module("webmagic.notebook").unload(shell)
