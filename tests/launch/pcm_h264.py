"""Writes H.264 made of uncompressed macroblocks, so that a test needs no encoder."""

import re

CHROMA = bytes([120] * 64 + [140] * 64)  # A slight tint, so that swapped channels show.


def exp_golomb(*values):
    return "".join(f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1) for value in values)


def padded(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8, "big")


def nal_unit(kind, payload):
    escaped = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)
    return b"\0\0\0\1" + bytes([0x60 | kind]) + escaped


def encode(lumas, width, height):
    """One baseline IDR picture for each luma plane. Both sides are multiples of 16."""
    sequence = exp_golomb(0, 0, 2, 1) + "0" + exp_golomb(width // 16 - 1, height // 16 - 1) + "1100"
    picture = exp_golomb(0, 0) + "00" + exp_golomb(0, 0, 0) + "000" + exp_golomb(0, 0, 0) + "000"
    stream = nal_unit(7, bytes([66, 0, 40]) + padded(sequence + "1"))
    stream += nal_unit(8, padded(picture + "1"))
    for number, luma in enumerate(lumas):
        header = exp_golomb(0, 7, 0) + "0000" + exp_golomb(number) + "00" + exp_golomb(0)
        payload = b""
        for top in range(0, height, 16):
            for left in range(0, width, 16):
                starts = range(top * width + left, (top + 16) * width, width)
                payload += padded(header + exp_golomb(25))  # The macroblock type I_PCM.
                payload += b"".join(luma[start : start + 16] for start in starts) + CHROMA
                header = ""
        stream += nal_unit(5, payload + b"\x80")
    return stream
