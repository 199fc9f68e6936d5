"""Find the text that a page clips away, such as the rest of the page that a figure came from."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from webmagic.documents.pdf.content.characters import Boxes

Rect = tuple[float, float, float, float]  # left, bottom, right and top, as PDF counts them
_LEAST_SHOWN = 0.3  # of a character's width, and of its height


def without_clipped(
    page: pdfium.PdfPage, layer: pdfium.PdfTextPage, text: str, boxes: Boxes
) -> str:
    """Put a space for each character that no viewer shows. `boxes` are ordered as a `Rect` is."""
    inked = np.flatnonzero(boxes.any(axis=1))
    if not len(inked):
        return text
    boxes = boxes[inked]
    all_text = (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())
    whole = _shared(page.get_bbox(), all_text)  # a clip that is wider than this cuts nothing
    count = raw.FPDFPage_CountObjects(page)
    objects = (raw.FPDFPage_GetObject(page.raw, at) for at in range(count))
    windows = np.array([whole])
    if cut := dict(_cut_texts(objects, pdfium.PdfMatrix(), whole, whole)):
        owners = (bytes(raw.FPDFText_GetTextObject(layer.raw, at)) for at in inked.tolist())
        windows = np.array([cut.get(owner, whole) for owner in owners])
    shown = np.minimum(boxes[:, 2:], windows[:, 2:]) - np.maximum(boxes[:, :2], windows[:, :2])
    is_hidden = (shown < _LEAST_SHOWN * (boxes[:, 2:] - boxes[:, :2])).any(axis=1)
    hidden = dict.fromkeys(inked[is_hidden].tolist(), " ")
    return "".join(map(hidden.get, range(len(text)), text)) if hidden else text


def _cut_texts(
    objects: Iterator[raw.FPDF_PAGEOBJECT], to_page: pdfium.PdfMatrix, outer: Rect, whole: Rect
) -> Iterator[tuple[bytes, Rect]]:
    """Yield the address of each text that sticks out of its window, with that window."""
    windows: dict[bytes, Rect] = {}  # neighbours share their clip
    sides = [ctypes.c_float() for _ in range(4)]
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind not in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM):
            continue
        clip = raw.FPDFPageObj_GetClipPath(each)
        window = outer
        for path in range(raw.FPDFClipPath_CountPaths(clip)):
            key = bytes(raw.FPDFClipPath_GetPathSegment(clip, path, 0))
            if key not in windows:
                windows[key] = to_page.on_rect(*_around(clip, path))
            window = _shared(window, windows[key])
        if kind == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(each, matrix := raw.FS_MATRIX())
            count = raw.FPDFFormObj_CountObjects(each)
            inner = (raw.FPDFFormObj_GetObject(each, n) for n in range(count))
            from_form = pdfium.PdfMatrix.from_raw(matrix).multiply(to_page)
            yield from _cut_texts(inner, from_form, window, whole)
        elif window != whole:
            raw.FPDFPageObj_GetBounds(each, *sides)
            bounds = to_page.on_rect(*(side.value for side in sides))
            if _shared(bounds, window) != bounds:
                yield bytes(each), window


def _around(clip: raw.FPDF_CLIPPATH, path: int) -> Rect:
    x, y, points = ctypes.c_float(), ctypes.c_float(), []
    for at in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
        raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, at), x, y)
        points.append((x.value, y.value))
    xs, ys = zip(*points or [(0, 0)], strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _shared(one: Rect, other: Rect) -> Rect:
    left, bottom = max(one[0], other[0]), max(one[1], other[1])
    return left, bottom, min(one[2], other[2]), min(one[3], other[3])
