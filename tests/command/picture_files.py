"""Kinds of picture file that Pillow does not write."""

import io
import struct
import zlib

import numpy as np
import tifffile
from harness import encoded
from PIL import Image


def png(width, height, bits, color_type, rows=b"", **chunks):
    header = struct.pack(">IIBBBBB", width, height, bits, color_type, 0, 0, 0)
    chunks = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    named = [name.encode() + data for name, data in chunks.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk))
        for chunk in named
    )


def deep_png(pixels, color_type, **chunks):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    return png(pixels.shape[1], pixels.shape[0], 16, color_type, rows, **chunks)


def animated(frames, kind, **options):
    first, *rest = map(Image.fromarray, frames)
    return encoded(first, kind, save_all=True, append_images=rest, **options)


def tiff(*pages, **options):
    """Each page is an array, or one with tifffile's options for it."""
    file = io.BytesIO()
    how = {key: options.pop(key) for key in ["bigtiff", "byteorder", "imagej"] if key in options}
    with tifffile.TiffWriter(file, **how) as writer:
        for page in pages:
            pixels, own = page if isinstance(page, tuple) else (page, {})
            writer.write(pixels, **options | own)
    return file.getvalue()


def plain_tiff(pixels, bits, photometric, **tags):
    """Samples of any depth, packed. Further tags go by their numbers, as in t338=[2]."""
    height, width, samples = pixels.shape
    digits = pixels[..., None] >> np.arange(bits)[::-1] & 1
    rows = np.packbits(digits.reshape(height, -1), axis=1).tobytes()
    tags = {int(name[1:]): numbers for name, numbers in tags.items()}
    tags = {256: [width], 257: [height], 258: [bits], 262: [photometric], 277: [samples]} | tags
    tags = {273: [8], 279: [len(rows)]} | tags
    values, entries = b"", b""
    for tag, numbers in sorted(tags.items()):
        data = struct.pack(f">{len(numbers)}I", *numbers)
        place = struct.pack(">I", 8 + len(rows) + len(values))
        entries += struct.pack(">HHI4s", tag, 4, len(numbers), data if len(data) == 4 else place)
        values += data
    body = rows + values
    header = struct.pack(">2sHI", b"MM", 42, 8 + len(body))
    return header + body + struct.pack(">H", len(tags)) + entries + bytes(4)


def press_profile():
    """An ICC profile by which black ink alone decides, from white to a lightness of 40%."""
    table = bytes([255, 128, 128, 102, 128, 128] * 8)
    ramp = bytes(range(256))
    matrix = struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    lookup = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + matrix + ramp * 4 + table + ramp * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(lookup), 2 << 24, b"prtrCMYKLab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(lookup)) + lookup
