"""Settings as people type them, in the panel and at the command line."""

from __future__ import annotations

import contextlib
import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from webmagic.model import Setting
from webmagic.text.urls import bare_domain, mask

DOMAIN_LISTS = (
    *("search.include_domains", "search.exclude_domains"),
    *("permissions.allow_hosts", "permissions.deny_hosts"),
)

_UNITS = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86400),
}
# No stray word, nor the end of a mistyped domain, is likely to be one of these.
_NEED_NO_DOT = ("localhost", "gov", "edu", "mil")


def from_text(name: str, setting: Setting, typed: str) -> Any:
    """Read a value as the setting's type. Raises ValueError, or leaves that to `checked`."""
    typed = typed.strip()
    if isinstance(setting.default, str):
        return typed
    if name.endswith("_seconds"):
        return _seconds(typed)
    if isinstance(setting.default, int | float) and re.fullmatch("[0-9]{1,20}", typed):
        return int(typed)  # TOML has no leading zeros
    if not isinstance(setting.default, list) or typed.startswith("["):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {typed}")["value"]
    if not isinstance(setting.default, list):
        return typed
    if name in DOMAIN_LISTS and (split := re.search(r"(?<![^\s,;])\w[^\s,;]*\s+\.\w[\w.]*", typed)):
        raise ValueError(f"{mask(split[0])!r} has a space in it. Remove that, or put a comma there")
    return typed.replace(",", " ").replace(";", " ").split()


def to_text(name: str, value: Any) -> str:
    """Spell a value so that `from_text` reads it back."""
    if name in DOMAIN_LISTS:
        return ", ".join(f".{one}" if _is_one_word(one) else one for one in value)
    if isinstance(value, list):
        return ", ".join(value)
    if name.endswith("_seconds") and value:
        units = ("days", "h", "min") if value > _UNITS["day"] else ("h", "min")
        unit = next((unit for unit in units if value % _UNITS[unit] == 0), "s")
        return f"{value // _UNITS[unit]:.0f} {unit}" if value % 1 == 0 else f"{value} s"
    return str(value)


def refuse_mistyped_domains(typed: Iterable[str], in_force: Iterable[str]) -> None:
    """Raise ValueError for a new entry that is a well-formed host name, but surely a slip.

    The files are not held to this, since an error in them would stop every request.
    """
    known = set(in_force)
    for entry in filter(None, map(str.strip, typed)):
        domain = bare_domain(entry)
        if domain in known:
            continue
        if re.search(r"(^|\.)-|-($|\.)", domain):
            raise ValueError(f"{entry!r} is not a domain. Leave out the minus sign")
        if _is_one_word(domain) and not entry.startswith((".", "*.")):
            raise ValueError(
                f"{entry!r} is not a domain. Put commas between domains, "
                "and a dot before a whole ending, as in gov.uk, .org"
            )


def _is_one_word(domain: str) -> bool:
    return not ("." in domain or ":" in domain or domain in _NEED_NO_DOT)


def _seconds(typed: str) -> float:
    match = re.fullmatch(r"(\d[\d_]{0,20}(?:\.\d+)?|\.\d+)\s*([a-z]*)", typed.lower(), re.ASCII)
    if not match or match[2] not in _UNITS:
        raise ValueError("must be a time such as 90 s, 30 min, 24 h or 7 days")
    return float(Decimal(match[1]) * _UNITS[match[2]])  # 1.1 * 3600 is not a whole float
