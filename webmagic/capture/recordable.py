"""Which requests may be recorded. Nothing here sends or looks up anything."""

from __future__ import annotations

import re
import socket
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from webmagic.capture.messages import Outgoing
from webmagic.net.guard import is_local_name, is_public, literal
from webmagic.request.options import Expected, bad_value, parse_words
from webmagic.text.urls import ascii_host, is_on_domain

LARGE_BODY_BYTES = 100_000_000

_NEVER = {
    "a cloud's metadata service": (
        r"metadata(\.google\.internal|\.goog|\.tencentyun\.com)? | instance-data(\..+)?"
        r"| 100\.100\.100\.200 | 168\.63\.129\.16 | 192\.0\.0\.192 | fd00:ec2::(254|23)"
    ),
    "a credential service": (
        r"(sts|sso|portal\.sso|oidc|cognito-id(p|entity))(\.[\w-]+)?\.amazonaws\.com(\.cn)?"
        r"| (oauth2|sts|iamcredentials|securetoken|identitytoolkit)\.googleapis\.com"
        r"| accounts\.google\.com | login\.(microsoftonline\.(com|us)|windows\.net|live\.com)"
    ),
    "a secret store": (
        r"(secretsmanager|ssm|kms)(-fips)?\.[\w-]+\.amazonaws\.com(\.cn)?"
        r"| (secretmanager|cloudkms)(\.[\w.-]+)?\.googleapis\.com"
        r"| .+\.(vault|managedhsm)\.azure\.(net|cn) | .+\.hashicorp\.cloud"
        r"| (.+\.)?(1password|doppler|bitwarden|infisical)\.com"
    ),
    # By any label of the name, so that a mirror or a company's own index counts too.
    "a package index": r"(.+\.)?(pypi|pythonhosted|anaconda|npmjs|cran)\..+",
    "telemetry": (
        r"(.+\.)?(sentry\.io|posthog\.com|segment\.io|google-analytics\.com|mixpanel\.com"
        r"|amplitude\.com|datadoghq\.(com|eu)|honeycomb\.io|scarf\.sh|smith\.langchain\.com"
        r"|applicationinsights\.azure\.com) | api\.wandb\.ai"
    ),
}
_NEVER_PATTERNS = {kind: re.compile(hosts, re.VERBOSE) for kind, hosts in _NEVER.items()}
_BRING_NO_DATA = ("a package index", "telemetry")
_MODEL_HUBS = ("huggingface.co", "hf.co", "download.pytorch.org", "tfhub.dev", "modelscope.cn")


class Refusal(NamedTuple):
    """Why a request is not recorded."""

    reason: str
    needs_allow: bool = False  # naming its host would have it recorded
    passes_offline: bool = False
    may_be_retried: bool = False  # the network failed, so the library may well send it again
    brings_no_data: bool = False  # so a notebook may replay without it


PRIVATE = Refusal("it goes to a private host", needs_allow=True)
TOO_LARGE = Refusal(f"its reply is over {LARGE_BODY_BYTES // 10**6} MB", needs_allow=True)


def parse_allowed(given: Any) -> tuple[str, ...]:
    """Return each host, or `host:port`, as requests spell it. A whole URL stands for its host."""
    expected = "hosts such as api.example.org or localhost:8000"
    try:
        words = parse_words(given)
    except Expected:
        raise bad_value("allow", given, expected) from None
    allowed = []
    for word in words:
        try:
            bracketed = f"[{word}]" if ":" in word and literal(word) else word
            parts = urlsplit(word if "://" in word else f"//{bracketed}")
            host = ascii_host(parts.hostname or "")
            if not (literal(host) or re.fullmatch(r"[\w-]+(\.[\w-]+)*", host)):
                raise ValueError(host)
            allowed.append(f"{host}:{parts.port}" if parts.port else host)
        except ValueError:
            shown = word.rpartition("@")[2].partition("?")[0]
            raise bad_value("allow", shown, expected) from None
    return tuple(allowed)


def is_allowed(host: str, port: int, allowed: Collection[str]) -> bool:
    return host in allowed or f"{host}:{port}" in allowed


@lru_cache(maxsize=1024)
def is_this_machine(host: str) -> bool:
    if address := literal(host):
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return is_on_domain(host, "localhost") or host in ("", socket.gethostname().lower())


@lru_cache(maxsize=1024)
def never_recorded(host: str) -> str | None:
    """Say what kind of host this is, if it is one that no archive should hold."""
    if address := literal(host):
        address = getattr(address, "ipv4_mapped", None) or address
        if address.is_link_local:
            return "a cloud's metadata service"
        host = str(address)
    return next((kind for kind, hosts in _NEVER_PATTERNS.items() if hosts.fullmatch(host)), None)


def refusal_by_address(request: Outgoing, allowed: Collection[str]) -> Refusal | None:
    """Apply the rules that need neither the request's body nor its credentials."""
    host = request.host
    is_named = is_allowed(host, request.port, allowed)
    kind = "a secret store" if "x-vault-token" in request.headers else never_recorded(host)
    is_recordable = request.method in ("GET", "HEAD", "POST") and "upgrade" not in request.headers
    if is_this_machine(host) and not is_named:
        return Refusal("it goes to this machine", is_recordable and not kind, passes_offline=True)
    if kind:
        return Refusal(f"{kind} is never recorded", brings_no_data=kind in _BRING_NO_DATA)
    if not is_recordable:
        what = "an upgraded connection" if "upgrade" in request.headers else request.method
        return Refusal(f"{what} is never recorded")
    if is_named:
        return None
    if not is_public(address) if (address := literal(host)) else is_local_name(host):
        return PRIVATE
    if request.method == "POST":
        return Refusal("it is a POST", needs_allow=True)
    if any(is_on_domain(host, hub) for hub in _MODEL_HUBS):
        return Refusal("it goes to a model hub", needs_allow=True)
    return None
