"""What every message needs: safe text, single lines, counts and short lists."""

import os
import re
from collections.abc import Sequence

# C0 and C1 controls (terminal escapes), lone surrogates, and the overrides that reverse text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def strip_controls(text: str) -> str:
    """Drop what a terminal would obey or UTF-8 cannot hold. Tabs and line feeds stay."""
    return text if text.replace("\n", " ").isprintable() else _UNSAFE.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Fold white space, drop control codes, and cut to `limit` characters with an ellipsis."""
    line = " ".join(text.split())
    if not line.isprintable():
        line = " ".join(strip_controls(line).split())
    if limit is not None and len(line) > limit:
        return line[: limit - 1].rstrip() + "…"
    return line


def without_user_name(text: str) -> str:
    """Write the user's home folder as ~, since a saved notebook may go out for anonymous review."""
    home = os.path.expanduser("~").rstrip(os.sep)
    if os.sep not in home or home not in text:
        return text
    # Only a whole folder at the start of a path: not https://example.org/root, or /home/annabel.
    return re.sub(rf"""(?<![^\s'"`(]){re.escape(home)}(?=[/\\]|[.,:;'"`)]*(?:\s|$))""", "~", text)


def message_line(text: str) -> str:
    """Make one of our own messages fit to show, and to save in a notebook."""
    return one_line(without_user_name(text))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(1, round(seconds * 1000))} ms"
    if seconds < 90:
        return f"{seconds:.1f}".removesuffix(".0") + " s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    if seconds < 72 * 3600:
        return f"{round(seconds / 3600)} h"
    return f"{round(seconds / 86400):,} days"


def string(value: object) -> str | None:
    """Return a string that is not blank, or the first of a list of them."""
    if isinstance(value, list) and value:
        value = value[0]
    return (value.strip() or None) if isinstance(value, str) else None


def first_few(names: Sequence[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
