"""Render pages, and encode them as PNG."""

import struct

import numpy as np
import pypdfium2 as pdfium
from isal import isal_zlib
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


def render(page: pdfium.PdfPage, dpi: int) -> Pixels:
    """Rows of RGB pixels."""
    return np.asarray(page.render(scale=dpi / 72, rev_byteorder=True).to_numpy()[..., :3])


def encode_png(pixels: Pixels) -> bytes:
    """A lossless PNG, grey if the page is.

    Pillow spends most of its time choosing row filters, and for text on white the best filter is none.
    """
    height, width, _ = pixels.shape
    grey = _is_grey(pixels[::8]) and _is_grey(pixels)
    rows = np.empty((height, 1 + width * (1 if grey else 3)), np.uint8)
    rows[:, 0] = 0
    rows[:, 1:] = pixels[..., 0] if grey else pixels.reshape(height, -1)
    header = struct.pack(">IIBBBBB", width, height, 8, 0 if grey else 2, 0, 0, 0)
    chunks = ((b"IHDR", header), (b"IDAT", _deflate(rows.reshape(-1).data)), (b"IEND", b""))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", isal_zlib.crc32(kind + body))
        for kind, body in chunks
    )


def _deflate(data: memoryview) -> bytes:
    # ISA-L hashes a stream's first bytes by their address in memory. Flushed on their own, they cannot change the rest.
    stream = isal_zlib.compressobj(1)
    head = stream.compress(data[:16]) + stream.flush(isal_zlib.Z_SYNC_FLUSH)
    return head + stream.compress(data[16:]) + stream.flush()


def _is_grey(pixels: Pixels) -> bool:
    # Comparing neighbouring bytes is several times as fast as comparing strided channels.
    flat = pixels.reshape(len(pixels), -1)
    within_a_pixel = np.arange(flat.shape[1] - 1) % 3 < 2
    return not ((flat[:, 1:] != flat[:, :-1]).any(axis=0) & within_a_pixel).any()
