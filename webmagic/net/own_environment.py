"""The user's own proxies and authorities, which capture replaces in the environment."""

from __future__ import annotations

import json
import os

# JSON: for each variable that capture has set, its value and the user's, or null.
REPLACED = "WEBMAGIC_REPLACED_VARIABLES"


def replaced_variables() -> dict[str, str | None]:
    """Return the user's value of each that is still capture's, here or in a child process."""
    replaced = json.loads(os.environ.get(REPLACED, "{}"))
    return {name: own for name, (ours, own) in replaced.items() if os.environ.get(name) == ours}


def own_environment() -> dict[str, str]:
    merged = {**os.environ, **replaced_variables(), REPLACED: None}
    return {name: value for name, value in merged.items() if value is not None}


def own_proxies() -> dict[str, str]:
    """Return what `urllib.request.getproxies` would, had capture set nothing."""
    found = sorted(one for one in own_environment().items() if one[0].lower().endswith("_proxy"))
    by_scheme = {name.lower().removesuffix("_proxy"): value for name, value in found}
    return {scheme: value for scheme, value in by_scheme.items() if value} or _of_the_system()


def _of_the_system() -> dict[str, str]:
    import urllib.request

    for name in ("getproxies_macosx_sysconf", "getproxies_registry"):
        if read := getattr(urllib.request, name, None):
            return dict(read())
    return {}
