"""The formulas of docs/element.md in NumPy, which shares no code with the product."""

import numpy as np

WEIGHTS = {
    "bt601": ([9798, 19235, 3735], 16384),
    "bt709": ([6966, 23436, 2366], 16384),
    "videoconvert": ([9856, 19200, 3712], 0),
}


def noise(*shape, bits=8, seed=1):
    kind = np.uint8 if bits == 8 else np.uint16
    return np.random.default_rng(seed).integers(0, 2**bits, shape, kind)


def weigh(rgb, method="bt601"):
    rgb = rgb.astype(np.int64)
    if method == "average":
        return rgb.sum(-1) // 3
    weights, bias = WEIGHTS[method]
    return (rgb @ weights + bias) >> 15


def demosaic(raw, pattern):
    height, width = raw.shape
    cell = np.array([{"r": 4899, "g": 9617, "b": 1868}[color] for color in pattern]).reshape(2, 2)
    weights = np.tile(cell, (height, width))[:height, :width]
    around = np.lib.stride_tricks.sliding_window_view(raw * weights, (3, 3))
    at_green = (around * [[0, 2, 0], [2, 4, 2], [0, 2, 0]]).sum((2, 3))
    elsewhere = (around * [[1, 1, 1], [1, 4, 1], [1, 1, 1]]).sum((2, 3))
    total = np.where(weights[1:-1, 1:-1] == 9617, at_green, elsewhere)
    return np.pad((total + 32768) >> 16, 1, "edge")


def level(values, bits=8, limited=False, top=255):
    black, white = (16 << bits - 8, 235 << bits - 8) if limited else (0, 2**bits - 1)
    above = np.clip(values.astype(np.int64), black, white) - black
    return (2 * above * top + white - black) // (2 * (white - black))


def overlaps(old, new):
    inner, outer = np.arange(old + 1) * new, np.arange(new + 1)[:, None] * old
    return np.maximum(np.minimum(inner[1:], outer[1:]) - np.maximum(inner[:-1], outer[:-1]), 0)


def scale(gray, size, method="area"):
    (height, width), (new_width, new_height) = gray.shape[-2:], size
    if method == "nearest":
        rows = gray[..., np.arange(new_height) * height // new_height, :]
        return rows[..., np.arange(new_width) * width // new_width]
    # Floats hold these whole numbers exactly, and multiply far faster.
    sums = overlaps(height, new_height) @ gray.astype(float) @ overlaps(width, new_width).T
    mean, rest = np.divmod(sums.astype(np.int64), width * height)
    tie_goes_up = (mean % 2 == 1) | ((width, height) == (2 * new_width, 2 * new_height))
    return mean + ((2 * rest > width * height) | (2 * rest == width * height) & tie_goes_up)
