"""Refuse HTML that would cost the parser more than linear time, before it is parsed."""

from __future__ import annotations

import re

import numpy as np

from webmagic.errors import Code, WebError

MAX_BYTES = 16_000_000
MAX_TAGS = 300_000
MAX_DEPTH = 1_000
MAX_ATTRIBUTES = 1_000  # on one tag
MAX_TAG_NAMES = 2_000
MAX_REOPENED = 300_000  # copies that the parser would make of unclosed <b>, <font> and their kind

# Under these sizes even the worst nesting parses quickly, and its depth is then seen in the tree.
_FEW_TAGS = 15_000
_FEW_BYTES = 2_000_000

_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rb"<[a-zA-Z][^\s/>]*+(?:%s){%d}" % (_ATTRIBUTE, MAX_ATTRIBUTES + 1))
_TOKEN = re.compile(
    rb"""<(?: !(?=--)(?:[^-]++|-(?!-!?>))*+
        | (script|style|textarea|title)[\s>](?:[^<]++|<(?!/\1))*+
        | (/?)([a-z][^\s/>]*+) ((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+) )""",
    re.VERBOSE,
)
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
_LEFT_OPEN = re.compile(  # with attributes, and not closed by the very next tag
    rb"<(%s)[\s/](?![^<]*+</\1>)" % b"|".join(sorted(_FORMATTING)), re.IGNORECASE
)
_VOID = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
# The parser closes these by itself, so leaving them open deepens nothing.
_SELF_ENDING = frozenset(b"a colgroup dd dt head li optgroup option p rp rt tbody td th tr".split())
_STRUCTURAL = frozenset(b"article blockquote center div dl main ol section table ul".split())


def too_large(what: str) -> WebError:
    return WebError(
        Code.TOO_LARGE,
        f"The page was not read: it has {what}.",
        "webmagic.open() gives the bytes of a fetched page.",
    )


def too_deep() -> WebError:
    return too_large(f"elements nested more than {MAX_DEPTH:,} deep")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise too_large(f"more than {MAX_BYTES // 10**6} MB of HTML")


def check_markup(html: bytes) -> None:
    """Raise WEB_TOO_LARGE for UTF-8 markup past a limit. Ordinary pages cost one array pass."""
    codes = np.frombuffer(html, np.uint8)
    opens = codes[:-3] == ord("<")
    if len(html) > MAX_TAGS and np.count_nonzero(opens) > MAX_TAGS:
        raise too_large(f"more than {MAX_TAGS:,} tags")
    starts = opens.nonzero()[0]
    if len(starts) > _FEW_TAGS or len(html) > _FEW_BYTES:
        _check_every_tag(html)
        return
    # Only formatting tags with attributes can pile up: the parser keeps three of a plain kind.
    pairs = (codes[starts + 1] | 32).astype(np.uint16) << 8 | codes[starts + 2] | 32
    harmless = 4 * MAX_REOPENED // (len(starts) + 1)
    if np.count_nonzero(_MAY_FORMAT[pairs]) > harmless and len(_LEFT_OPEN.findall(html)) > harmless:
        _check_every_tag(html)
        return
    gaps = np.append(starts[1:], len(html)) - starts
    if any(_CROWDED_TAG.match(html, at) for at in starts[gaps > 2 * MAX_ATTRIBUTES].tolist()):
        _check_every_tag(html)  # it may be no tag at all, but "a<b" in a script


def _formatting_prefixes() -> np.typing.NDArray[np.bool_]:
    table = np.zeros(1 << 16, bool)
    for name in _FORMATTING:
        for second in name[1:2] or b" \t\n\f\r/":
            table[name[0] << 8 | second | 32] = True
    return table


_MAY_FORMAT = _formatting_prefixes()


def _check_every_tag(html: bytes) -> None:
    """Follow the open elements roughly as the parser will."""
    stack: list[bytes] = []
    counts: dict[bytes, int] = {}  # how many of each name are open
    unclosed = dict.fromkeys(_FORMATTING, 0)
    pending = reopened = roots = 0
    for _, closing, name, attributes in _TOKEN.findall(html.lower()):
        if len(attributes) > 2 * MAX_ATTRIBUTES and _CROWDED_TAG.match(b"<a " + attributes):
            raise too_large(f"a tag with more than {MAX_ATTRIBUTES:,} attributes")
        if not name or name in _VOID:
            continue
        if name in unclosed:
            change = -(unclosed[name] > 0) if closing else bool(attributes)
            unclosed[name] += change
            pending += change
        elif name in (b"td", b"th"):  # formatting does not reach from one cell to the next
            if pending:
                unclosed, pending = dict.fromkeys(_FORMATTING, 0), 0
        elif pending > 10 and (reopened := reopened + pending) > MAX_REOPENED:
            raise too_large("too many formatting tags that are never closed")
        if name in _SELF_ENDING:
            continue
        if closing:
            if counts.get(name) and (name in _STRUCTURAL or stack[-1] not in _STRUCTURAL):
                while (top := stack.pop()) != name:
                    counts[top] -= 1
                counts[name] -= 1
        elif name in (b"html", b"body"):  # repeats add their attributes to the first
            if (roots := roots + len(attributes.split())) > MAX_ATTRIBUTES:
                raise too_large(f"a tag with more than {MAX_ATTRIBUTES:,} attributes")
        elif not (attributes.endswith(b"/") and (counts.get(b"svg") or counts.get(b"math"))):
            stack.append(name)
            counts[name] = counts.get(name, 0) + 1
            if len(stack) > MAX_DEPTH:
                raise too_deep()
            if len(counts) > MAX_TAG_NAMES:
                raise too_large(f"more than {MAX_TAG_NAMES:,} kinds of tag")
