"""Home folders whose providers all point at a stand-in."""

import json

from webmagic.providers import built_in


def write_config(home, server_url, settings=None):
    """Write a config.toml with no pacing and no default host, plus dotted `settings`."""
    values = {"fetch.allow_networks": ["127.0.0.0/8"], "stamp.authorities": [f"{server_url}/tsa"]}
    for name, provider in built_in().items():
        values[f"providers.{name}.min_interval_seconds"] = 0
        if name == "jina":
            values["providers.jina.base_urls"] = [f"{server_url}/jina-cn", f"{server_url}/jina"]
        elif provider.default_url:
            values[f"providers.{name}.base_url"] = f"{server_url}/{name}"
    values |= settings or {}
    home.mkdir(parents=True, exist_ok=True)
    lines = [f"{name} = {json.dumps(value)}" for name, value in values.items()]
    (home / "config.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return home
