"""The one rule for credentials: which values are secret, and what may be kept of them.

A *key* says who asks, so it is masked and is no part of what is asked. An *opaque* value may be
a key, a cursor or an id, so it is masked and stays in the request's identity, by fingerprint.
Anything else is *data*. A *dummy* is such a fingerprint, standing where the value stood.
`urls.py` applies the rule to addresses.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

MASK = "REDACTED"
SHORTEST_SECRET = 8  # searching a text for anything shorter would damage honest words
# With the two kinds that 0.4.0 made.
DUMMY = re.compile(rf"{MASK}-(?:[0-9a-f]{{16}}|(?:key|link)-[0-9a-f]{{12}})")

Kind = Literal["key", "opaque", "data"]

# Both are matched against a name in lower case, with all but its letters and digits removed.
_KEY_NAME = re.compile(
    r"""x(?:amz|goog|oss|cos)(?:signature|credential|securitytoken)
    | (?:aws|oss)accesskeyid | googleaccessid | qsignature | oauthsignature
    | .*(?: api(?:key|token|secret) | (?:access|auth|secret|subscription|registration)key
          | (?:access|auth|refresh|security|bearer|inst|subscription)token
          | (?:client|consumer)secret | passw(?:or)?d )
    | x?(?: app(?:key|secret|token) | (?:private|service|user|license|ws)key
          | (?:access|auth|id|refresh|private|session|bearer|oauth|client)(?:token|secret)
          | secret | cookie | (?:proxy)?authorization )""",
    re.VERBOSE,
)
_CURSOR_NAME = re.compile("pag|next|prev|continu|cursor|resum|scroll|skip|start|sync|delta")
_AMBIGUOUS_NAME = re.compile(
    rf"""x?(?:key|signature|sig|auth|userid|appid|jwt|hmac|tempauth|hdnts|hdnea|pwd|pass)
    | j?sessionid
    | (?!.*(?:{_CURSOR_NAME.pattern})) .*token""",
    re.VERBOSE,
)
_PASSWORD_NAME = re.compile(r"(?:^|[\W_])(?:pass|pwd?)$|pass(?:w(?:or)?d|phrase|code)", re.I)
_SECRET_NAME = re.compile(r"(?:key|token|secret|credentials?)\d?$", re.IGNORECASE)
# These ask who is calling, and answer everybody alike.
_ASK_FOR_A_CONTACT = (
    *("openalex.org", "crossref.org", "unpaywall.org", "datacite.org"),
    *("ncbi.nlm.nih.gov", "ebi.ac.uk", "europepmc.org"),
)
_SECRET_VARIABLE = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PAT|PASS)$", re.IGNORECASE)
_AMBIGUOUS_VARIABLE = re.compile(r"(?:KEY|USER_?ID|APP_?ID)$", re.IGNORECASE)

_LONG = 12  # characters; a shorter value may well be a word or a number of the data too
_UNGUESSABLE = 20
_ONE_LONG_WORD = re.compile(r"[\w.~+/=|:!%-]{16,}", re.ASCII)

_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ETHEREUM_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")  # what `token` often names, and public
_PIECE = re.compile(r"[A-Za-z0-9]+")
_READABLE = re.compile(
    r"""\d{1,19} | [A-Z]{1,5}\d{1,12}  # a number or an accession
    | (?:[A-Z]{1,18} | [A-Z]?[a-z]{1,18} | [A-Z]?[a-z]{2,18}(?:[A-Z][a-z]{3,18})+) \d{0,4}
    | \d{1,4}[A-Za-z]{1,2}""",
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def _kind_by_name(name: str) -> Kind:
    plain = re.sub("[^a-z0-9]", "", unquote(name[:200]).lower())
    if _KEY_NAME.fullmatch(plain):
        return "key"
    return "opaque" if _AMBIGUOUS_NAME.fullmatch(plain) else "data"


def is_key_name(name: str) -> bool:
    """Say whether a parameter, header or field is a credential whatever it holds."""
    return _kind_by_name(name) == "key"


def is_ambiguous_name(name: str) -> bool:
    return _kind_by_name(name) == "opaque"


def is_password_name(name: str) -> bool:
    return bool(_PASSWORD_NAME.search(name))


def is_secret_name(name: str) -> bool:
    """Say whether it is named anything like a password or a key, as `sort_key` is too."""
    return _kind_by_name(name) != "data" or is_password_name(name) or _is_key_like(name)


def _is_key_like(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _CURSOR_NAME.search(name.lower())


def is_contact(host: str, name: str) -> bool:
    """Say whether this parameter only tells a scholarly service whom to write to."""
    return name.lower() in ("mailto", "email") and f".{host}".endswith(
        tuple(f".{domain}" for domain in _ASK_FOR_A_CONTACT)
    )


def is_private(name: str, value: str) -> bool:
    """Say whether a parameter is never shown, though `classify` may call it data."""
    if value.lower() in ("true", "false"):
        return False
    is_hidden_already = value == MASK or bool(DUMMY.fullmatch(value))
    return is_password_name(name) or (
        is_secret_name(name) and (is_hidden_already or looks_like_secret(value))
    )


def is_long_and_opaque(value: str) -> bool:
    return bool(_ONE_LONG_WORD.fullmatch(value)) and looks_like_secret(value)


def looks_like_secret(value: str) -> bool:
    """Tell random characters from words, numbers and accessions, such as HALLMARK_APOPTOSIS."""
    if _GUID.search(value):
        return True
    if _ETHEREUM_ADDRESS.fullmatch(value):
        return False
    random = sum(len(piece) for piece in _PIECE.findall(value) if not _READABLE.fullmatch(piece))
    return random >= SHORTEST_SECRET and random * 3 >= len(value)


def classify(name: str, value: str, known: Collection[str] = ()) -> Kind:
    """Classify a parameter or a body's field. `value` is decoded; `known` are known secrets."""
    if value.lower() in ("true", "false"):  # has_password=true says what is asked
        return "data"
    kind = _kind_by_name(name)
    if kind == "key" or value in known:
        return "key"
    # The rest of such a value, as of a GraphQL query, says what is asked.
    if any(secret in value for secret in known):
        return "opaque"
    return "opaque" if kind == "opaque" and looks_like_secret(value) else "data"


def classify_header(name: str, value: str, known: Collection[str] = ()) -> Kind:
    """Classify a request's header. Services make up their own names, so any may be ambiguous."""
    kind, name = classify(name, value, known), name.lower()
    if kind == "key" or value.partition(" ")[2] in known:  # as after "Bearer"
        return "key"
    is_standard = name.startswith(("accept", "content-", "if-", "range", "user-agent"))
    is_suspect = name.endswith(("token", "key", "secret", "auth")) or looks_like_secret(value)
    return "opaque" if is_suspect and not is_standard else kind


def is_searchable(secret: str) -> bool:
    """Say whether finding it in a text means anything. A word such as "anonymous" does not."""
    is_word = secret.isalpha() and len(secret) < _LONG
    return len(secret) >= SHORTEST_SECRET and not is_word


def basic_credential(pair: str) -> str:
    return f"Basic {base64.b64encode(pair.encode()).decode()}"


def basic_pair(credential: str) -> str | None:
    """Return the "user:password" of Basic credentials."""
    scheme, _, token = credential.partition(" ")
    with contextlib.suppress(ValueError):
        return base64.b64decode(token).decode() if scheme.lower() == "basic" else None
    return None


def secrets_of(credential: str) -> set[str]:
    """Take a token out of "Bearer TOKEN", and the halves out of Basic credentials."""
    found = {
        credential.rpartition(" ")[2],
        *filter(looks_like_secret, re.split('[\\s=,"]', credential)),
    }
    if pair := basic_pair(credential):
        user, _, password = pair.partition(":")
        # Beside a password of its own, a readable name is no secret, and is often the data.
        is_key = looks_like_secret(user) or len(password) < len(user) // 2
        found |= {password, user} if is_key else {password}
    return found


def secret_variables() -> dict[str, str]:
    """Return the long values of variables that are named as secrets, such as FRED_API_KEY."""
    found = {}
    for name in os.environ:
        if (kind := _kind_of_variable(name)) != "data":
            value = os.environ.get(name, "").strip()
            is_long = len(value) >= _LONG and not value.startswith(("/", "~"))
            if looks_like_secret(value) or DUMMY.fullmatch(value) or (kind == "key" and is_long):
                found[name] = value
    return found


@lru_cache(maxsize=4096)
def _kind_of_variable(name: str) -> Kind:
    if is_key_name(name) or _SECRET_VARIABLE.search(name):
        return "key"
    return "opaque" if _AMBIGUOUS_VARIABLE.search(name) else "data"


@lru_cache(maxsize=256)
def fingerprint(secret: str, salt: str) -> str:
    """Name a text that holds a secret, slowly enough that a short secret resists guessing."""
    digest = hashlib.scrypt(secret.encode(), salt=salt.encode(), n=2**12, r=8, p=1, dklen=12)
    return digest.hex()


def dummy_for(value: str, salt: str | None = None) -> str:
    """Return what stands for a value. With a `salt`, a short one resists guessing, at a cost."""
    if DUMMY.fullmatch(value):
        return value
    if salt is not None and len(value) < _UNGUESSABLE and not is_long_and_opaque(value):
        return f"{MASK}-{fingerprint(value, salt)[:16]}"
    return f"{MASK}-{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:16]}"
