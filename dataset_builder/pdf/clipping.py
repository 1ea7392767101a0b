"""Find text that a clip path hides. A figure cropped from another page often carries that whole page's text."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from dataset_builder.pdf.lines import Line

_Bounds = tuple[float, float, float, float]
_EVERYWHERE: _Bounds = (-1e9, -1e9, 1e9, 1e9)
_DEEPEST_FORM = 16
_MOST_LINES = 300


def overprinted(lines: Sequence[Line]) -> bool:
    """Whether a long line lies on top of another. Only then does it pay to ask for every object's clip."""
    boxes = np.array([line.box for line in lines if len(line) > 4]).reshape(-1, 4)
    long = np.array([line.box for line in lines if len(line) > 20][:_MOST_LINES]).reshape(-1, 4)
    shared = np.minimum(long[:, None, 2:], boxes[:, 2:]) - np.maximum(long[:, None, :2], boxes[:, :2])
    overlaps = (shared[..., 0] > 25) & (shared[..., 1] > 0.45 * (boxes[:, 3] - boxes[:, 1]))
    return bool(np.count_nonzero(overlaps) > len(long))


def text_clips(page: pdfium.PdfPage) -> dict[int, _Bounds]:
    """For each text object's address, the box in PDF space outside which it is not drawn."""
    clips: dict[int, _Bounds] = {}

    def visit(objects: list[Any], to_page: pdfium.PdfMatrix, outer: _Bounds, depth: int) -> None:
        for item in objects:
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                clips[ctypes.cast(item, ctypes.c_void_p).value or 0] = _clip(item, to_page, outer)
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
                matrix = raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(item, matrix)
                members = [raw.FPDFFormObj_GetObject(item, i) for i in range(raw.FPDFFormObj_CountObjects(item))]
                inner = pdfium.PdfMatrix.from_raw(matrix).multiply(to_page)
                visit(members, inner, _clip(item, to_page, outer), depth + 1)

    top_level = [raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page))]
    visit(top_level, pdfium.PdfMatrix(), _EVERYWHERE, 0)
    return clips


def _clip(item: Any, to_page: pdfium.PdfMatrix, bounds: _Bounds) -> _Bounds:
    clip = raw.FPDFPageObj_GetClipPath(item)
    x, y = ctypes.c_float(), ctypes.c_float()
    for path in range(raw.FPDFClipPath_CountPaths(clip)):
        points = []
        for segment in range(raw.FPDFClipPath_CountPathSegments(clip, path)):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, segment), x, y)
            points.append(to_page.on_point(x.value, y.value))
        if points:
            xs, ys = zip(*points, strict=True)
            bounds = max(bounds[0], min(xs)), max(bounds[1], min(ys)), min(bounds[2], max(xs)), min(bounds[3], max(ys))
    return bounds
