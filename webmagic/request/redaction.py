"""What may be stored of a reply: all of it but its secrets. `fetch` and capture share this rule."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import unquote_plus

from webmagic.request import dummies
from webmagic.request.dummies import HeaderLines
from webmagic.request.identity import Identity
from webmagic.request.incidental import ROUTING_COOKIE
from webmagic.request.redactor import Redactor, spellings
from webmagic.text.credentials import DUMMY, MASK, dummy_for, looks_like_secret
from webmagic.text.urls import replace_secrets

ECHO_NOTICE = "The reply echoed a secret, which is masked in the stored bytes."
CAPTURED_ECHO_NOTICE = (
    f"The reply repeated a secret, which is stored as {MASK}, so its replay differs."
)
KEPT_ECHO_NOTICE = (
    "This file repeats your credential, which cannot be masked in it. Do not share it."
)
SIGN_IN_NOTICE = "This is a sign-in, so dummies are stored for the long opaque values of its reply."
SIGNED_LINK_NOTICE = "The reply holds a signed link, which is stored as it came, and stops pack."

# These would say who asked, or from where.
_CALLER_HEADERS = frozenset({
    "cf-connecting-ip", "cf-ipcountry", "cf-ray", "fastly-client-ip", "forwarded", "nel",
    "proxy-authenticate", "report-to", "reporting-endpoints", "true-client-ip", "via",
    "x-amz-cf-pop", "x-analytics", "x-azure-ref", "x-client-ip", "x-forwarded-for", "x-real-ip",
    "x-served-by", "x-vercel-id",
    # Whose account it was
    "anthropic-organization-id", "openai-organization", "openai-project", "x-ausername",
    "x-oauth-client-id", "x-oauth-scopes",
})  # fmt: skip
_USER_INFO = re.compile(r"(?<=://)[^/?#]*@")
_EXPIRES = re.compile(r"\s*expires=([^;]*)", re.IGNORECASE)
_CONTROL_CODE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_TEXTUAL = re.compile(r"^$|^text/|json|[/+]xml|javascript", re.IGNORECASE)
_SIGNATURE = re.compile(
    rb"(?:[?&;]|\\u0026)((?:x-[a-z]+-|q-|oauth_)?signature|sig)=([\w%.+/~-]{16,64})", re.IGNORECASE
)
_LONGEST_SIGNATURE_BYTES = 100


class ReplyRedactor:
    """Hides the secrets in one reply, and says what it did.

    What the request had masked may be only an id. A capture gets that back from the request when
    it replays, so it is stored as a numbered dummy, and is no change to the reply.
    """

    def __init__(self, identity: Identity, status: int, also: Iterable[str] = ()) -> None:
        self.is_sign_in = identity.is_sign_in and status < 400
        self._echo_notice = CAPTURED_ECHO_NOTICE if identity.is_captured else ECHO_NOTICE
        self._issued = identity.rules.issued
        self._secrets = {*identity.secrets, *identity.rules.known, *also}
        self._dummies = dummies.spelt(identity.cookies.items())
        self._restorable = restorable(identity) if identity.is_captured else {}
        self._secrets.update(() if identity.is_captured else identity.masked)
        self._redactors: list[Redactor] = []
        self._has_granted = False

    def issue(self, headers: HeaderLines) -> HeaderLines:
        """Put dummies for cookies and signatures, which a client acts on before it reads on."""
        kept = []
        for name, value in headers:
            if name.lower() == "set-cookie":
                kept += [(name, one) for one in self._cookie(value)]
            elif name.lower() == "location":
                kept.append((name, replace_secrets(_USER_INFO.sub("", value), self._signature)))
            elif name.lower() not in _CALLER_HEADERS:
                kept.append((name, value))
        self.grant(kept, b"")
        return kept

    def grant(self, headers: HeaderLines, body: bytes) -> None:
        """Note what a sign-in grants, before any of its reply is stored."""
        is_read = self.is_sign_in and len(body) <= dummies.LARGEST_SIGN_IN_BYTES
        for written, token in dummies.tokens_in(headers, body) if is_read else ():
            is_ours = token in self._secrets or token.encode() in self._restorable
            if not (is_ours or DUMMY.search(token)):
                self._issued.grant(token, written)
                self._has_granted = True

    def for_text(self) -> Redactor:
        redactor = Redactor(self._secrets, self._restorable | self._dummies, self._issued.index)
        self._redactors.append(redactor)
        return redactor

    def for_binary(self) -> Redactor:
        """Return one to search with. Replacing would ruin such a file."""
        return Redactor(self._secrets, indexed=self._issued.index)

    def headers(self, headers: HeaderLines) -> HeaderLines:
        clean = self.for_text().clean
        return [
            (name, clean(one.encode("latin-1", "replace")).decode("latin-1"))
            for name, one in headers
        ]

    @property
    def masked(self) -> list[str]:
        """The numbered dummies that have been put in."""
        return sorted(one.decode() for one in self._found() & set(self._restorable.values()))

    @property
    def notices(self) -> list[str]:
        changed = self._found() - set(self._restorable.values())
        is_echo = MASK.encode() in changed or (changed and not self._has_granted)
        return [self._echo_notice] * bool(is_echo) + [SIGN_IN_NOTICE] * self._has_granted

    def _found(self) -> set[bytes]:
        return {one for redactor in self._redactors for one in redactor.found}

    def _cookie(self, line: str) -> Iterator[str]:
        for name, value, attributes in dummies.cookies_set([("set-cookie", line)]):
            if not ROUTING_COOKIE.fullmatch(name):
                self._issued.dummies.add(dummy := value and self._issued.for_cookie(name, value))
                if looks_like_secret(value) and value.encode() not in self._restorable:
                    self._dummies |= dummies.spelt([(value, dummy)])
                yield f"{name}={dummy}{_lasting(attributes)}"

    def _signature(self, written: str) -> str:
        value = unquote_plus(written)
        if value == MASK or value in self._secrets or value.encode() in self._restorable:
            return written  # the client's own is hidden as in any other header
        self._issued.dummies.add(dummy := dummy_for(value))
        self._dummies |= dummies.spelt([(value, dummy)])
        return dummy


def restorable(identity: Identity) -> dict[bytes, bytes]:
    """Return each spelling of each value that the request has masked, with its numbered dummy."""
    return {
        spelling: f"{dummy}~{number}".encode()
        for value, dummy in identity.masked.items()
        for number, spelling in reversed(list(enumerate(spellings(value))))
    }


def is_text(status: int, content_type: str | None, start: bytes) -> bool:
    """Redacting would ruin a binary file, but many a CSV is served as one."""
    if status >= 300 or _TEXTUAL.search(content_type or ""):
        return not start.startswith(b"\x1f\x8b")
    return not (_CONTROL_CODE.search(start[:4096]) or start.startswith((b"%PDF", b"PK", b"PAR1")))


def signature_in(
    headers: object, body: Iterable[bytes], content_type: str | None, *, anonymous: bool
) -> str | None:
    """Return the parameter that signs a link in a reply.

    A web page that anybody can read is passed over, since many sign the links to their pictures.
    """
    held = b""
    is_public_page = anonymous and "html" in (content_type or "")
    for chunk in () if is_public_page else chain([ascii(headers).encode()], body):
        held = held[-_LONGEST_SIGNATURE_BYTES:] + chunk
        may_be_signed = b"ignature=" in held or b"ig=" in held  # far quicker than the pattern
        for name, value in _SIGNATURE.findall(held) if may_be_signed else ():
            if not value.startswith(MASK.encode()) and looks_like_secret(value.decode()):
                return str(name.decode())
    return None


def _lasting(attributes: str) -> str:
    """Turn a cookie's date of expiry into its lifetime, or a replay years later would drop it."""
    from email.utils import parsedate_to_datetime

    if (expires := _EXPIRES.search(attributes)) and "max-age" not in attributes.lower():
        with contextlib.suppress(ValueError, OverflowError):
            seconds = parsedate_to_datetime(expires[1]).timestamp() - time.time()
            return f"{attributes}; Max-Age={max(int(seconds), 0)}"
    return attributes
