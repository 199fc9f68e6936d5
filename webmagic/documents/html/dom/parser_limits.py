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
_FEW_TAGS = 24_000
_FEW_START_TAGS = 15_000
_FEW_BYTES = 4_000_000

_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rb"<[a-zA-Z][^\s/>]*+(?:%s){%d}" % (_ATTRIBUTE, MAX_ATTRIBUTES + 1))
_TOKEN = re.compile(
    # Cells of plain text leave nothing open, and a long table is little else: a run is one token.
    rb"""(?: <t[dh](?:\ [a-z-]++="[^"]{0,200}+"){0,9}+>[^<]*+</t[dh]>\s*+(?=<t[dh][ >]|</tr>) )++
      | <(?: !(?=--)(?:[^-]++|-(?!-!?>))*+
        | (script|style|textarea|title)[\s>](?:[^<]++|<(?!/\1))*+
        | (/?)([a-z][^\s/>]*+) ((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+) )""",
    re.VERBOSE,
)
_FORMATTING = frozenset(b"b big code em font i nobr s small strike strong tt u".split())
_LEFT_OPEN = re.compile(  # with attributes, and not closed after text and plain spans
    rb"<(%s)[\s/](?![^<]*+(?:<span[^<]*+</span>[^<]*+)*+</\1>)" % b"|".join(sorted(_FORMATTING)),
    re.IGNORECASE,
)
_VOID = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
_CELLS = frozenset([b"td", b"th", b"tr"])
# The parser closes one of these when the next begins.
_SELF_ENDING = _CELLS | frozenset(b"a colgroup dd dt li optgroup option p rp rt tbody".split())
# What any end tag closes on its way, and what only that of a table does.
_YIELDING = _FORMATTING | frozenset(b"a label span sub sup".split())
_BARRIERS = _CELLS | frozenset(
    b"applet caption foreignobject marquee object table template".split()
)
_STRUCTURAL = frozenset(
    b"article blockquote center div dl main nav ol section select svg ul".split()
)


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
    initials = codes[1:].take(starts)
    start_tags = np.count_nonzero(initials != ord("/"))
    if len(starts) > _FEW_TAGS or start_tags > _FEW_START_TAGS or len(html) > _FEW_BYTES:
        _check_every_tag(html)
        return
    # Only formatting tags with attributes can pile up: the parser keeps three of a plain kind.
    pairs = initials.astype(np.uint16) << 8 | codes[2:].take(starts) | 0x2020  # in lower case
    harmless = 4 * MAX_REOPENED // (len(starts) + 1)
    if (
        np.count_nonzero(_MAY_FORMAT.take(pairs)) > harmless
        and len(_LEFT_OPEN.findall(html)) > harmless
    ):
        _check_every_tag(html)
        return
    edges = np.concatenate([starts, [len(html)]])
    long = (edges[1:] - starts > 2 * MAX_ATTRIBUTES).nonzero()[0].tolist()
    if any(_CROWDED_TAG.match(html, edges[n], edges[n + 1]) for n in long):
        _check_every_tag(html)  # it may be no tag at all, but "a<b" in a script


def _formatting_prefixes() -> np.typing.NDArray[np.bool_]:
    table = np.zeros(1 << 16, bool)
    for name in _FORMATTING:
        for second in name[1:2] or b" \t\n\f\r/":
            table[name[0] << 8 | second | 32] = True
    return table


_MAY_FORMAT = _formatting_prefixes()


def _check_every_tag(html: bytes) -> None:
    """Follow the open elements roughly as the parser will, erring on the side of too deep."""
    stack: list[bytes] = [b""]
    names: set[bytes] = set()
    unclosed: list[tuple[bytes, bytes]] = []  # formatting, which the parser opens again and again
    reopened = on_root = 0
    in_drawing = False
    for _, closing, name, attributes in _TOKEN.findall(html.lower()):
        if len(attributes) > 2 * MAX_ATTRIBUTES and _CROWDED_TAG.match(b"<a " + attributes):
            raise _too_many_attributes()
        if not name or name in _VOID:
            continue
        if name not in names:
            names.add(name)
            if len(names) > MAX_TAG_NAMES:
                raise too_large(f"more than {MAX_TAG_NAMES:,} kinds of tag")

        if name in _FORMATTING:
            if closing:
                if unclosed and unclosed[-1][0] == name:
                    unclosed.pop()
                elif len(unclosed) > 1 and unclosed[-2][0] == name:
                    del unclosed[-2]
            elif unclosed.count((name, attributes)) < 3:  # the parser forgets a fourth twin
                unclosed.append((name, attributes))
        elif unclosed and name in _CELLS and b"table" in stack[-8:]:
            unclosed.clear()
        if len(unclosed) > 20 and (reopened := reopened + len(unclosed)) > MAX_REOPENED:
            raise too_large("too many formatting tags that are never closed")

        if name == b"svg" or name == b"math":
            in_drawing = not closing
        if closing or name in _SELF_ENDING:
            if stack[-1] == name:
                stack.pop()
            elif closing or name in _CELLS or stack[-1] in _YIELDING or stack[-1] in _SELF_ENDING:
                _close(stack, name, reopens=bool(closing))
            if closing:
                continue
        if name == b"html" or name == b"body":  # repeats add their attributes to the first
            if (on_root := on_root + len(attributes.split())) > MAX_ATTRIBUTES:
                raise _too_many_attributes()
        elif not (in_drawing and attributes.endswith(b"/") and name not in _STRUCTURAL):
            stack.append(name)
            if len(stack) > MAX_DEPTH:
                raise too_deep()


def _close(stack: list[bytes], name: bytes, *, reopens: bool) -> None:
    for depth in range(len(stack) - 1, max(len(stack) - 16, 0), -1):
        open_name = stack[depth]
        if open_name == name:
            # Formatting that is closed from outside opens again at the next text.
            left = stack[depth + 1 :] if reopens and name not in _BARRIERS else []
            stack[depth:] = [each for each in left if each in _FORMATTING][-3:]
            return
        if name == b"table" or name in _CELLS or name == b"tbody":
            passes = open_name != b"table"
        elif name in _STRUCTURAL:
            passes = open_name not in _BARRIERS
        else:
            passes = open_name in _YIELDING or (
                open_name in _SELF_ENDING and name in _SELF_ENDING and open_name not in _CELLS
            )
        if not passes:
            return


def _too_many_attributes() -> WebError:
    return too_large(f"a tag with more than {MAX_ATTRIBUTES:,} attributes")
