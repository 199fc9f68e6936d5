"""Taking out of a message whatever could say who or where its user is."""

from __future__ import annotations

import re
from collections.abc import Mapping

from webmagic.text import one_line, without_user_name

_PRIVATE = {
    "<address>": r"\b[a-z][a-z0-9+.-]*://[^\s'\"]*[\w/]",
    "<e-mail>": r"[\w.+%'-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*",
    # A folder's name may hold spaces, so a path runs to its last separator.
    "<path>": r"(?<![\w>])(?:~?/|[A-Za-z]:\\|\\\\)(?:[^/\\:;()'\"<>]*[/\\])*[\w.-]*\w",
    "<ip>": r"\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}\b",
    "<value>": r"(?<!\w)'[^']{3,}'(?!\w)",  # as an error quotes a bad setting
}


def anonymous(message: str, known: Mapping[str, str]) -> str:
    """Put its label in place of each `known` text, and then mask whatever else looks private."""
    for text in sorted(filter(None, known), key=len, reverse=True):
        for spelling in (text, without_user_name(text)):
            message = message.replace(one_line(spelling), known[text])
    for label, pattern in _PRIVATE.items():
        message = re.sub(pattern, label, message)
    return message
