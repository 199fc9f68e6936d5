"""The user's own proxies and authorities, which capture replaces in the environment."""

from __future__ import annotations

import json
import os
import sys
from functools import lru_cache

# JSON: for each variable that capture has set, its value and the user's, or null.
REPLACED = "WEBMAGIC_REPLACED_VARIABLES"
OFFLINE_PROCESS = "WEBMAGIC_OFFLINE_PROCESS"  # the id of one that captures offline


_parsed = lru_cache(maxsize=1)(json.loads)  # every request reads it


def own_value(name: str) -> str | None:
    value = os.environ.get(name)
    own: str | None
    ours, own = _parsed(os.environ.get(REPLACED, "{}")).get(name, (None, None))
    return own if value == ours else value


def replaced_variables() -> dict[str, str | None]:
    """Return the user's value of each that is still capture's, here or in a child process."""
    replaced = _parsed(os.environ.get(REPLACED, "{}"))
    return {name: own for name, (ours, own) in replaced.items() if os.environ.get(name) == ours}


def is_child_of_offline_capture() -> bool:
    """Workers do not count: they outlive an archive, and ask their kernel how it stands now."""
    workers = sys.modules.get("multiprocessing.process")
    if workers and workers.current_process().name != "MainProcess":
        return False
    return os.environ.get(OFFLINE_PROCESS, "") not in ("", str(os.getpid()))


def own_environment() -> dict[str, str]:
    merged = {**os.environ, **replaced_variables(), REPLACED: None}
    return {name: value for name, value in merged.items() if value is not None}


def own_proxies() -> dict[str, str]:
    """Return what `urllib.request.getproxies` would, had capture set nothing."""
    return own_environment_proxies() or _of_the_system()


def own_environment_proxies() -> dict[str, str]:
    names = sorted(name for name in os.environ if name.lower().endswith("_proxy"))
    own = ((name.lower(), own_value(name)) for name in names)
    by_scheme = {name.removesuffix("_proxy"): value for name, value in own if value is not None}
    return {scheme: value for scheme, value in by_scheme.items() if value}


def _of_the_system() -> dict[str, str]:
    import urllib.request

    for name in ("getproxies_macosx_sysconf", "getproxies_registry"):
        if read := getattr(urllib.request, name, None):
            return dict(read())
    return {}
