"""Take the drawing out of a dense vector plot before it is parsed, and leave its text.

PDFium builds an object for each mark on a page before it gives any text, at over a kilobyte each.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter

_DENSE = 1_000_000  # bytes of drawing in one stream, which is many times any table's rules
_LARGEST = 400_000_000  # bytes of all dense streams together; the rest are left to the memory cap
_SMALLEST_PACKED = _DENSE // 1032  # deflate packs no tighter
_REPEATED = 500  # uses, from which a form is a plot's marker

_STREAM = re.compile(rb"stream\r?\n(?<!endstream\n)(?<!endstream\r\n)")
_NOT_CONTENT = re.compile(
    rb"/Subtype\s*+/(?!Form)|/Type\s*+/(?!XObject)|/Length1|/DecodeParms|/FunctionType|/ShadingType"
)
_FILTER = re.compile(rb"/Filter\s*+\[?([\s/\w]*?)\s*(?:\]|>>|/(?!\w+Decode))")
_LITERAL = rb"\((?:[^\\()]++|\\.|\((?:[^\\()]++|\\.)*+\))*+\)"
_TEXT_OBJECT = re.compile(
    rb"(BT(?<![\w/]BT)(?!\w)(?:[^(E]++|%b|(?<=[\w/])E|E(?!T(?!\w)))*+ET)" % _LITERAL, re.DOTALL
)
_FORM = re.compile(rb"(/[^\s/]++)\s++Do(?!\w)")
_SAVE_OR_RESTORE = re.compile(rb"([qQ](?<![\w/].)(?!\w))")
_PATH = re.compile(rb"(?<!\S)(?:(?:[-+.\d]++\s++){2,6}(?:[mlcvy]|re)\s++|[hSsFnfBbW]\*?\s++)++")
_INLINE_IMAGE = re.compile(rb"ID(?<=\sID)\s")


def without_dense_plots(body: bytes) -> bytes:
    """Return a copy in which each dense stream is thinned in place, so that no offset moves."""
    copy = None
    position, budget = 0, _LARGEST
    while found := _STREAM.search(body, position):
        start = found.end()
        if (end := body.find(b"endstream", start)) < 0:
            break
        keys = body[max(position, body.rfind(b"obj", position, start)) : start]
        position = end + len(b"endstream")
        if end - start < _SMALLEST_PACKED or budget <= 0 or _NOT_CONTENT.search(_outer(keys)):
            continue
        filters = named[1].split() if (named := _FILTER.search(keys)) else []
        if filters not in ([], [b"/FlateDecode"]):
            continue
        content = _inflated(body[start:end], budget) if filters else body[start:end]
        if len(content) < _DENSE:
            continue
        budget -= len(content)
        if budget > 0 and (thin := _thinned(content)) is not None:
            thin = zlib.compress(thin) if filters else thin
            if len(thin) < end - start - 2:
                copy = copy or bytearray(body)
                copy[start : end - 2] = thin.ljust(end - start - 2)
    return bytes(copy) if copy else body


def _outer(keys: bytes) -> bytes:
    """Return a stream's own keys, without those of the dictionaries within."""
    depth, own = 0, []
    for piece in re.split(rb"(<<|>>)", keys):
        depth += (piece == b"<<") - (piece == b">>")
        if depth == 1:
            own.append(piece)
    return b"".join(own)


def _inflated(packed: bytes, limit: int) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed, limit)
    except zlib.error:  # encrypted, or damaged
        return b""


def _thinned(content: bytes) -> bytes | None:
    """Keep the text, the forms that may hold some, and the changes of state that lead to them."""
    pieces = _TEXT_OBJECT.split(content)
    drawings = pieces[::2]
    if sum(map(len, drawings)) < _DENSE or any(map(_INLINE_IMAGE.search, drawings)):
        return None
    if not any(re.search(rb"\s(?:cm|[lc]|re)\s", drawing) for drawing in drawings):
        return None  # some other kind of stream
    pieces[::2] = map(_without_drawing, drawings)
    return b"\n".join(pieces)


def _without_drawing(drawing: bytes) -> bytes:
    for name, uses in Counter(_FORM.findall(drawing, 0, _DENSE)).items():
        if uses >= _REPEATED:
            drawing = drawing.replace(name + b" Do", b"")
    groups: list[list[bytes]] = [[]]  # what stands after each q that is still open
    for piece in _SAVE_OR_RESTORE.split(drawing):
        if piece == b"q":
            groups.append([piece])
        elif piece == b"Q" and len(groups) > 1:
            group = groups.pop()
            if any(b"Do" in part for part in group):
                groups[-1] += (*group, piece)
        else:
            groups[-1].append(piece)
    return _PATH.sub(b"", b"".join(piece for group in groups for piece in group))
