"""The page's HTML, in which whatever a source or a manuscript says stays text."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Sequence
from html import unescape
from importlib.resources import files

from markupsafe import Markup

from webmagic.storage.trees.embedded_zip import GENERATOR, ZIP_ADDRESS
from webmagic.text import strip_controls
from webmagic.text.urls import is_web_url

# Both can be this simple because text has its angle brackets and quotation marks escaped.
_TAG = re.compile(r"<[^>]*>")
_ADDRESS = re.compile(r' (?:href|src)="([^"]*)"')


def html(template: str, /, *values: object, **named: object) -> Markup:
    """Fill a template of ours. Every value that is not `Markup` is escaped."""
    return Markup(template).format(*map(_safe, values), **{k: _safe(v) for k, v in named.items()})


def _safe(value: object) -> str:
    return value if isinstance(value, Markup) else strip_controls(str(value))


def address(url: str) -> Markup:
    return html('<a href="{0}" rel="noreferrer">{0}</a>' if is_web_url(url) else "{0}", url)


def with_digest(kind: str, name: str, content: Markup, objects: Sequence[str] = ()) -> Markup:
    """Make a part that check.js flags if its words, links, pictures or stored `objects` change."""
    shown = unescape("\n".join([_TAG.sub("", content), *_ADDRESS.findall(content)]))
    digest = hashlib.sha256(shown.encode()).hexdigest()
    template = '<article class="{}" id="{}" data-digest="{}" data-objects="{}">{}</article>\n'
    return html(template, kind, name, digest, " ".join(objects), content)


def in_base64(content: bytes) -> Markup:
    return Markup(base64.b64encode(content).decode())


def whole_page(
    title: str,
    summary: Markup,
    citations: Sequence[Markup],
    sources: Sequence[Markup],
    packed: bytes,
    objects: int,
) -> bytes:
    template, style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "check.js")
    )
    return html(
        template,
        generator=Markup(GENERATOR),
        title=title,
        style=Markup(style),
        style_hash=_policy_hash(style),
        script=Markup(script),
        script_hash=_policy_hash(script),
        parts=1 + len(citations) + len(sources),
        files=objects,
        summary=summary,
        citations=Markup().join(citations),
        sources=Markup().join(sources),
        zip=ZIP_ADDRESS + in_base64(packed),
    ).encode()


def _policy_hash(code: str) -> Markup:
    return "sha256-" + in_base64(hashlib.sha256(code.encode()).digest())
