"""Rules about the text of web addresses: hosts, domains, and the secrets in signed URLs."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from urllib.parse import unquote, urljoin, urlsplit

MASK = "REDACTED"

# Bare "key", "code" and "id" are left alone: far more often they name the content.
_CREDENTIAL = re.compile(
    r"""(?P<name>(?:[?&;\#]|%3F|%26)(?:
        x-(?:amz|goog|oss|cos)-(?:signature|credential|security-token)
        | (?:aws|oss)accesskeyid | googleaccessid | q-signature | security[-_]?token
        | (?:x[-_])?api[-_]?(?:key|token|secret) | (?:\$\$|%24%24)?app[-_]?(?:key|secret|token)
        | (?:access|auth|private|secret|subscription|registration|service|user|license)[-_]?key
        | (?:access|auth|id|refresh|private|session|bearer|oauth|client)[-_]?(?:token|secret)
        | oauth_signature | signature | sig | token | __token__ | jwt | hmac | secret
        | passw(?:or)?d | authorization | tempauth | hdnts | hdnea | insttoken | wskey
        | (?:key|appid)(?=(?:=|%3D)(?:AIza|[0-9a-f]{32}))
    )(?:=|%3D))(?P<value>[^&\#\s]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_USER_INFO = re.compile(
    r"""^((?:[a-z][a-z0-9+.-]*:)?//|(?=[^/?\#@\s]*:))
    (?: [^/?\#:\[\s]*:(?!\d*[/?\#])\S*  # no port, so a password, which may hold a bare / or ?
      | [^/?\#]* )@""",
    re.IGNORECASE | re.VERBOSE,
)
_RELATIVE_PATH = re.compile(r"[^/?#:]+(?:[/?#]|$)")


def mask(url: str) -> str:
    """Return the address as it may be stored or shown."""
    if "@" in url:
        url = _USER_INFO.sub(rf"\1{MASK}@", url)
    return _CREDENTIAL.sub(rf"\g<name>{MASK}", url) if "=" in url or "%" in url else url


def secrets_in(url: str) -> set[str]:
    """Return the credential values in an address, both as written and decoded."""
    values = {match["value"] for match in _CREDENTIAL.finditer(url)}
    return values | {unquote(value) for value in values}


def host_of(url: str) -> str:
    """Return the lower-case ASCII host, or "" when there is none."""
    try:
        return ascii_host(urlsplit(url).hostname or "")
    except ValueError:
        return ""


def ascii_host(host: str) -> str:
    """Spell a host as it is looked up. Raises ValueError for one that IDNA forbids."""
    if not host.isascii():
        import idna

        host = idna.encode(host, uts46=True).decode()
    return host.lower().rstrip(".")


def is_on_domain(host: str, domain: str) -> bool:
    # The dot keeps "notnih.gov" from passing as "nih.gov".
    return host == domain or host.endswith(f".{domain}")


def is_web_url(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))


def resolve(base: str, reference: str) -> str:
    """Make an address absolute. Raises ValueError for a malformed one."""
    # urljoin drops a relative path's empty segments, and so breaks /web/2020/https://example.org/.
    if _RELATIVE_PATH.match(reference) and is_web_url(base):
        reference = f"/.{urlsplit(base).path.rpartition('/')[0]}/{reference}"
    return urljoin(base, reference)


def bare_domain(typed: str) -> str:
    """Read a domain as people type it: "*.gov.uk", ".gov.uk" or "https://gov.uk/"."""
    name = re.sub(r"^(?:site:)?(?:https?://)?(?:\*?\.)?", "", typed.strip(), flags=re.IGNORECASE)
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(name.strip("[]")))
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", host := ascii_host(name.removesuffix("/"))):
            return host
    raise ValueError(f"{mask(typed)!r} is not a domain such as gov.uk, with no path or port")
