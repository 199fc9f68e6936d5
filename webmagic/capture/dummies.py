"""Dummies for the secrets that servers issue: tokens, cookies and the signatures in redirects.

An archive holds the dummy in the secret's place. A request that carries the secret is then
identified as if it carried the dummy, which is what it will carry when it is replayed.
"""

from __future__ import annotations

import hashlib
import os
import re

from webmagic.text.credentials import MASK

_FOR_LINK = f"{MASK}-link-"
_FOR_KEY = f"{MASK}-key-"

_SESSION_COOKIE = re.compile(r"sess|auth|token|sid\b|login|jwt|[cx]srf|ticket", re.IGNORECASE)

# These last as long as the process, since a client's session outlives the archive's opening.
_tokens: dict[str, str] = {}
_cookies: dict[tuple[str, str], str] = {}
_signatures: dict[tuple[str, str], str] = {}


def is_session_cookie(name: str) -> bool:
    return bool(_SESSION_COOKIE.search(name))


def for_sign_in(request: bytes) -> str:
    """Return the dummy for whatever this request is granted. Another user's is another."""
    return _FOR_KEY + hashlib.sha256(request).hexdigest()[:12]


def issue_token(token: str, dummy: str) -> None:
    _tokens[token] = dummy


def issue_cookie(name: str, value: str, dummy: str) -> None:
    _cookies[name, value] = dummy


def issue_signature(name: str, value: str) -> str:
    # Random, so that it says nothing of the value, and still tells two signed links apart.
    return _signatures.setdefault((name, value), _FOR_LINK + os.urandom(6).hex())


def issued_tokens() -> list[str]:
    return list(_tokens)


def without_tokens(text: str) -> str:
    for token, dummy in list(_tokens.items()):
        text = text.replace(token, dummy)
    return text


def of_cookie(name: str, value: str) -> str:
    """Return its dummy, which is MASK for one that signs nobody in, or else its value."""
    return _cookies.get((name, value), value)


def of_signature(name: str, value: str) -> str | None:
    """Return its dummy, if a recorded redirect gave the client this parameter."""
    return value if value.startswith(_FOR_LINK) else _signatures.get((name, value))
