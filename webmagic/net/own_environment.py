"""The user's own proxies and authorities, which capture replaces in the environment."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from functools import lru_cache

# JSON: for each variable that capture has set, its value and the user's, or null.
REPLACED = "WEBMAGIC_REPLACED_VARIABLES"
OFFLINE_PROCESS = "WEBMAGIC_OFFLINE_PROCESS"  # the id of one that captures offline


_parsed = lru_cache(maxsize=1)(json.loads)  # every request reads it


def own_values(names: Iterable[str]) -> dict[str, str]:
    """Return those of these variables that the user has set, in the same order."""
    replaced, found = _parsed(os.environ.get(REPLACED, "{}")), {}
    for name in names:
        ours, own = replaced.get(name, (None, None))
        if (value := os.environ.get(name)) == ours:
            value = own
        if value is not None:
            found[name] = value
    return found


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
    return own_values(name for name in os.environ if name != REPLACED)


def own_proxies() -> dict[str, str]:
    """Return what `urllib.request.getproxies` would, had capture set nothing."""
    return own_environment_proxies() or _of_the_system()


def own_environment_proxies() -> dict[str, str]:
    # Sorted, so that a name in lower case has the last word.
    own = own_values(sorted(name for name in os.environ if name.lower().endswith("_proxy")))
    by_scheme = {name.lower().removesuffix("_proxy"): value for name, value in own.items()}
    return {scheme: value for scheme, value in by_scheme.items() if value}


def _of_the_system() -> dict[str, str]:
    import urllib.request

    for name in ("getproxies_macosx_sysconf", "getproxies_registry"):
        if read := getattr(urllib.request, name, None):
            return dict(read())
    return {}
