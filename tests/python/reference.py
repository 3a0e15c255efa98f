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


def taps(old, new, one):
    places = np.clip(1 / (new / old) * (np.arange(new) + 0.5) - 0.5, 0, old - 1)
    first = places.astype(int)
    second = np.rint((places - first) * one)
    weights = np.zeros((new, old + 1))
    weights[np.arange(new), first], weights[np.arange(new), first + 1] = one - second, second
    return weights[:, :old]


def scale(gray, size, method="area", top=255):
    (height, width), (new_width, new_height) = gray.shape[-2:], size
    if method == "nearest":
        rows = gray[..., np.arange(new_height) * height // new_height, :]
        return rows[..., np.arange(new_width) * width // new_width]
    if method == "bilinear":
        one = top + 1
        sums = taps(height, new_height, one) @ gray.astype(float) @ taps(width, new_width, one).T
        return (sums.astype(np.int64) + one**2 // 2) // one**2
    # Floats hold these whole numbers exactly, and multiply far faster.
    sums = overlaps(height, new_height) @ gray.astype(float) @ overlaps(width, new_width).T
    mean, rest = np.divmod(sums.astype(np.int64), width * height)
    tie_goes_up = (mean % 2 == 1) | ((width, height) == (2 * new_width, 2 * new_height))
    return mean + ((2 * rest > width * height) | (2 * rest == width * height) & tie_goes_up)


def finish(
    gray,
    top,
    crop=None,
    size=None,
    rotate=0,
    mirror=False,
    add_borders=False,
    border_value=0,
    scale_method="area",
    dtype="uint8",
    mean=0,
    std=1,
):
    """The steps after the levels, one after another. The crop may overhang, or be empty."""
    border = border_value * (top // 255)
    if crop is not None:
        x, y, width, height = crop if crop[2] * crop[3] > 0 else (-1, -1, 1, 1)
        rows, columns = np.arange(y, y + height)[:, None], np.arange(x, x + width)
        inside = (rows >= 0) & (rows < gray.shape[-2]) & (columns >= 0) & (columns < gray.shape[-1])
        gray = np.where(inside, gray[..., rows * inside, columns * inside], border)
    order = -1 if rotate % 180 else 1
    wide, high = gray.shape[:-3:-1][::order]
    room = fitted = size or (wide, high)
    if add_borders and wide * room[1] > high * room[0]:
        fitted = room[0], max((2 * room[0] * high + wide) // (2 * wide), 1)
    elif add_borders:
        fitted = max((2 * room[1] * wide + high) // (2 * high), 1), room[1]
    gray = np.rot90(scale(gray, fitted[::order], scale_method, top), -rotate // 90, (-2, -1))
    result = np.full((*gray.shape[:-2], room[1], room[0]), border)
    left, upper = (room[0] - fitted[0]) // 2, (room[1] - fitted[1]) // 2
    result[..., upper : upper + fitted[1], left : left + fitted[0]] = (
        gray[..., ::-1] if mirror else gray
    )
    if dtype.startswith("float"):
        result = (result.astype(np.float32) / np.float32(top) - np.float32(mean)) / np.float32(std)
    with np.errstate(over="ignore"):
        return result.astype(dtype)
