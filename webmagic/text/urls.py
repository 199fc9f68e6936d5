"""Rules about the text of web addresses: hosts, domains, and the credentials in them."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from collections.abc import Callable, Collection
from urllib.parse import unquote, urlsplit

from webmagic.text.credentials import MASK as MASK
from webmagic.text.credentials import (
    classify,
    is_ambiguous_name,
    is_contact,
    is_private,
    is_secret_name,
)

# The escaped forms find the parameters of an address that is itself a parameter.
_PARAMETER_NAME = re.compile(
    r"(?:[?&;#]|%3F|%26)((?:[\w.$\[\]-]|%24|%5B|%5D){1,100})(=|%3D)", re.IGNORECASE
)
_VALUE = re.compile(r"[^&#\s]*")
# Up to where another name could begin, so that judging each value in turn takes linear time.
_VALUE_START = re.compile(r"(?:(?!%26|%3F)[^&#\s;?])*", re.IGNORECASE)
_NESTED_VALUE = re.compile(r"(?:(?!%26)[^&#\s])*")
# Archives name their recordings by the masked address, so this can never change.
_MASKED_IN_FORMAT_1 = re.compile(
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
_ADDRESS_IN_TEXT = re.compile(r"""https?://[^\s"'<>]+|\?[^\s"'<>]+""", re.IGNORECASE)
_DATA_FILE = re.compile(
    r"""https?://[^/?\#]+/[^?\#]*\.(?: [ct]sv | (?:geo|nd)?json | jsonl | xml | txt | pdf | docx
    | xls[xbm]? | ods | parquet | feather | arrow | dta | sav | sas7bdat | xpt | rds | rdata
    | h5 | hdf5? | nc | npy | npz | fits | gpkg | sqlite | zip | gz | tgz | bz2 | xz | zst | tar
    | 7z )(?:[?\#]|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTACT_NAMES = ("mailto", "email")

_Rule = Callable[[str, str, str], bool]  # given an address, and a parameter's name and value


def mask(url: str, known: Collection[str] = ()) -> str:
    """Return the address as it may be stored or shown. `known` secrets are masked anywhere."""
    if "@" in url:
        url = _USER_INFO.sub(rf"\1{MASK}@", url)
    return mask_known(replace_secrets(url, lambda value: MASK), known)


def mask_in_text(text: str, known: Collection[str] = ()) -> str:
    """Mask each address within a text, such as a query, and any `known` secret."""
    if "://" in text or "=" in text:
        text = _ADDRESS_IN_TEXT.sub(lambda found: mask(found[0]), text)
    return mask_known(text, known)


def mask_as_format_1(url: str) -> str:
    """Return the address as 0.3.0 masked it, to find what that recorded."""
    return _MASKED_IN_FORMAT_1.sub(rf"\g<name>{MASK}", url) if "=" in url or "%" in url else url


def mask_as_format_2(url: str, known: Collection[str] = ()) -> tuple[str, set[str]]:
    """Return the address as 0.4.0 masked it, and the values that it hid by their names."""
    hidden: set[str] = set()

    def hide(value: str) -> str:
        hidden.update((value, unquote(value)))
        return MASK

    return mask_known(replace_secrets(url, hide, _is_credential), known), hidden


def names_data_file(url: str) -> bool:
    return _DATA_FILE.match(url) is not None


def secrets_in(url: str) -> set[str]:
    """Return the values that `mask` hides by their names, both as written and decoded."""
    values = {url[start:end] for start, end in _secret_spans(url)}
    return values | {unquote(value) for value in values}


def parameters(url: str) -> list[tuple[str, str]]:
    """Return the names and values of the query, decoded. A "+" is left as it is."""
    pairs = (pair.partition("=") for pair in _split(url)[1])
    return [(unquote(name), unquote(value)) for name, _, value in pairs]


def without_parameters(url: str, unwanted: Callable[[str, str], bool]) -> str:
    """Drop each parameter whose decoded name and value are `unwanted`, and alter nothing else."""
    start, pairs, fragment = _split(url)
    kept = [pair for pair, read in zip(pairs, parameters(url), strict=True) if not unwanted(*read)]
    if len(kept) == len(pairs):
        return url
    return start + ("?" if kept else "") + "&".join(kept) + fragment


def _split(url: str) -> tuple[str, list[str], str]:
    address, mark, fragment = url.partition("#")
    start, _, query = address.partition("?")
    return start, query.split("&") if query else [], mark + fragment


def _is_credential(url: str, name: str, value: str) -> bool:
    return classify(name, value) != "data" or (value == MASK and is_ambiguous_name(name))


def _is_secret(url: str, name: str, value: str) -> bool:
    if name.lower() in _CONTACT_NAMES:
        return is_contact(host_of(url), name)
    return _is_credential(url, name, value) or is_private(name, value)


def _secret_spans(url: str, is_secret: _Rule = _is_secret) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for found in _PARAMETER_NAME.finditer(url) if "=" in url or "%" in url else ():
        name = found[1]
        is_within_last = spans and found.start() < spans[-1][1]
        if not is_within_last and (is_secret_name(name) or name.lower() in _CONTACT_NAMES):
            start = _VALUE_START.match(url, found.end())
            if start and is_secret(url, name, unquote(start[0])):
                value = (_VALUE if found[2] == "=" else _NESTED_VALUE).match(url, found.end())
                spans += [value.span()] if value and value[0] else []
    return spans


def replace_secrets(url: str, replace: Callable[[str], str], is_secret: _Rule = _is_secret) -> str:
    """Replace each value that its name shows to be secret, in an address within this one too."""
    for start, end in reversed(_secret_spans(url, is_secret)):
        url = url[:start] + replace(url[start:end]) + url[end:]
    return url


def mask_known(text: str, known: Collection[str]) -> str:
    decoded = unquote(text) if known else ""
    for secret in sorted((one for one in known if one in text or one in decoded), key=len)[::-1]:
        spellings = (f"(?:{re.escape(one)}|(?i:{_percent_encoded(one)}))" for one in secret)
        text = re.sub("".join(spellings), MASK, text)
    return text


def _percent_encoded(character: str) -> str:
    return "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))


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
    """Make an address absolute, as a browser does. Raises ValueError for a malformed one."""
    from ada_url import join_url

    return join_url(base or "about:blank", reference)


def bare_domain(typed: str) -> str:
    """Read a domain as people type it: "*.gov.uk", ".gov.uk" or "https://gov.uk/"."""
    name = re.sub(r"^(?:site:)?(?:https?://)?(?:\*?\.)?", "", typed.strip(), flags=re.IGNORECASE)
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(name.strip("[]")))
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", host := ascii_host(name.removesuffix("/"))):
            return host
    raise ValueError(f"{mask(typed)!r} is not a domain such as gov.uk, with no path or port")
