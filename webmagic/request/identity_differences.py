"""Comparing what two requests ask, given as the `parts` of their identities."""

from collections.abc import Collection, Mapping
from typing import Any

from webmagic.text import one_line
from webmagic.text.urls import parameters, without_parameters


def without_ignored(parts: Mapping[str, str], ignored: Collection[str]) -> dict[str, str]:
    kept = {at: one for at, one in parts.items() if at.partition(":")[2].lower() not in ignored}
    return kept | {"url": without_parameters(kept["url"], lambda name, _: name.lower() in ignored)}


def differences(asked: Mapping[str, str], recorded: Mapping[str, str]) -> list[str]:
    """Name each part in which two requests differ, as "header x-api-version"."""
    ours, theirs = _by_name(asked), _by_name(recorded)
    return [one_line(name, 60) for name in ours | theirs if ours.get(name) != theirs.get(name)]


def _by_name(parts: Mapping[str, str]) -> dict[str, object]:
    named: dict[str, Any] = {place.replace(":", " ", 1): one for place, one in parts.items()}
    named["address"] = named.pop("url").partition("?")[0]
    for name, value in parameters(parts["url"]):
        named.setdefault(f"parameter {name}", []).append(value)
    return named
