"""to_gray, for each library and place."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cudagray import to_gray
from numpy.testing import assert_array_equal
from reference import demosaic, level, noise, scale, weigh

PLACES = [
    "numpy",
    "torch-cpu",
    pytest.param("torch-cuda", marks=pytest.mark.gpu),
    pytest.param("cupy", marks=pytest.mark.gpu),
]
H, W = 38, 134


def put(place, array):
    if place == "numpy":
        return array.copy()
    library, _, device = place.partition("-")
    module = pytest.importorskip(library)
    return module.tensor(array, device=device) if device else module.array(array)


def fetch(array):
    return array.cpu().numpy() if hasattr(array, "cpu") else getattr(array, "get", array.copy)()


@pytest.fixture(params=PLACES)
def place(request):
    return request.param


def colors(order, bits=8, planar=False):
    pixels = noise(H, W, len(order), bits=bits)
    rgb = pixels[..., [order.index(color) for color in "RGB"]]
    return np.moveaxis(pixels, -1, 0).copy() if planar else pixels, weigh(rgb), bits, False


def mosaic(pattern, bits=8):
    return (raw := noise(H, W, bits=bits)), demosaic(raw, pattern), bits, False


def luma(shape, pick, bits=8, limited=True):
    pixels = noise(*shape, bits=bits)
    return pixels, pick(pixels), bits, limited


# The name, the array, each pixel's value, its depth, and whether its range is limited.
FORMATS = [
    *((name, *colors(name)) for name in ["RGB", "BGR", "RGBA", "BGRx", "xRGB", "ABGR"]),
    *((name, *colors(name, 16)) for name in ["RGB", "BGR", "BGRA"]),
    ("ARGB64_LE", *colors("ARGB", 16)),
    ("RGBP", *colors("RGB", planar=True)),
    ("BGRP", *colors("BGR", 16, planar=True)),
    ("GBRA", *colors("GBRA", planar=True)),
    ("GBR_10LE", *colors("GBR", 10, planar=True)),
    *((name, *mosaic(name)) for name in ["rggb", "bggr", "grbg", "gbrg"]),
    ("grbg", *mosaic("grbg", 16)),
    ("bggr12le", *mosaic("bggr", 12)),
    ("GRAY8", *luma((H, W), lambda a: a, limited=False)),
    ("GRAY16_LE", *luma((H, W), lambda a: a, 16, limited=False)),
    ("GRAY16_BE", *luma((H, W), lambda a: a.byteswap(), 16, limited=False)),
    *((name, *luma((H * 3 // 2, W), lambda a: a[:H])) for name in ["NV12", "NV21", "I420", "YV12"]),
    ("I420_10LE", *luma((H * 3 // 2, W), lambda a: a[:H], 10)),
    ("P010_10LE", *luma((H * 3 // 2, W), lambda a: a[:H] >> 6, 16)[:2], 10, True),
    ("YUY2", *luma((H, W, 2), lambda a: a[..., 0])),
    ("UYVY", *luma((H, W, 2), lambda a: a[..., 1])),
]


@pytest.mark.parametrize("case", FORMATS, ids=lambda case: f"{case[0]}-{case[3]}")
def test_each_format_alone_and_in_a_batch(place, case):
    name, pixels, values, bits, limited = case
    image = put(place, pixels)
    batch = put(place, np.stack([pixels, np.zeros_like(pixels), pixels]))
    for dtype, top in [("uint8", 255), (np.uint16, 65535)]:
        for size in [None, (W // 2, H // 2), (31, 7), (200, 41)]:
            expected = scale(level(values, bits, limited, top), size or (W, H))
            gray = to_gray(image, name, size=size, dtype=dtype)
            assert (type(gray), gray.device) == (type(image), image.device)
            assert_array_equal(fetch(gray), expected.astype(dtype), strict=True)
            grays = fetch(to_gray(batch, name, size=size, dtype=dtype))
            assert_array_equal(grays, [expected, 0 * expected, expected])


RGB = noise(H, W, 3)
MONO12 = noise(H, W, bits=12)
KEYWORDS = [
    *(
        (RGB, "RGB", {"method": name}, weigh(RGB, name))
        for name in ["bt709", "average", "videoconvert"]
    ),
    (RGB, "RGB", {"input_range": "limited"}, level(weigh(RGB), limited=True)),
    (RGB[:36, :, 0], "NV12", {"input_range": "full"}, RGB[:24, :, 0]),
    (MONO12, "GRAY16_LE", {"significant_bits": 12}, level(MONO12, 12)),
    (MONO12, "rggb", {"significant_bits": 12}, level(demosaic(MONO12, "rggb"), 12)),
    (
        np.stack([RGB, ~RGB]),
        "RGB",
        {"size": (50, 9), "scale_method": "nearest", "n_threads": 3},
        scale(weigh(np.stack([RGB, ~RGB])), (50, 9), "nearest"),
    ),
]


@pytest.mark.parametrize("case", KEYWORDS, ids=lambda case: str(case[2]))
def test_keywords(place, case):
    pixels, name, keywords, expected = case
    assert_array_equal(fetch(to_gray(put(place, pixels), name, **keywords)), expected)


VIEWS = {
    "crop": lambda a: a[1, 3:30, 5:100, :3],
    "every other row": lambda a: a[:, ::2],
    "every other column": lambda a: a[0, :, ::2],
    "every other image": lambda a: a[::2],
    "transposed": lambda a: a.swapaxes(1, 2),
    "last channels": lambda a: a[..., -3:],
    "one pixel": lambda a: a[0, 4:5, 7:8],
    "one column": lambda a: a[:, :, 7:8],
    "no image": lambda a: a[:0],
    "reversed rows": lambda a: a[::-1, ::-1],
    "reversed columns": lambda a: a[0, :, ::-1],
    "reversed channels": lambda a: a[..., ::-1],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("channels", "bits"), [(3, 8), (4, 8), (3, 16), (4, 16)])
def test_views_of_packed_and_planar_memory(place, view, channels, bits):
    if view.startswith("reversed") and place.startswith("torch"):
        pytest.skip("PyTorch has no negative strides")
    pixels = noise(3, H, W, channels, bits=bits)
    expected = level(weigh(VIEWS[view](pixels)[..., :3]), bits)
    planar = put(place, np.moveaxis(pixels, -1, 1).copy()).swapaxes(1, 2).swapaxes(2, 3)
    for memory in [put(place, pixels), planar]:
        image = VIEWS[view](memory)
        has_alpha = image.shape[-1] == 4
        assert_array_equal(fetch(to_gray(image, "RGBA" if has_alpha else "RGB")), expected)
        if not has_alpha:
            planes = image.swapaxes(-1, -2).swapaxes(-2, -3)
            assert_array_equal(fetch(to_gray(planes, "RGBP")), expected)


def test_strided_mono_and_yuv(place):
    image = put(place, RGB)
    assert_array_equal(fetch(to_gray(image[..., 1], "GRAY8")), RGB[..., 1])
    assert_array_equal(fetch(to_gray(image[..., 1], "gbrg")), demosaic(RGB[..., 1], "gbrg"))
    assert_array_equal(fetch(to_gray(image[..., ::2], "UYVY")), level(RGB[..., 2], limited=True))


def test_read_only_broadcast_and_unaligned_arrays():
    repeated = np.broadcast_to(RGB[0], (2, H, W, 3))
    assert_array_equal(to_gray(repeated, "RGB"), weigh(repeated))
    odd = np.frombuffer(b"." + MONO12.tobytes(), np.uint16, offset=1).reshape(H, W)
    out = np.frombuffer(bytearray(1 + odd.nbytes), np.uint16, offset=1).reshape(H, W)
    assert_array_equal(to_gray(odd, "GRAY16_LE", out=out), MONO12)


def test_a_batch_taller_than_the_longest_side(place):
    pixels = noise(3000, 100, 8, 3)
    assert_array_equal(fetch(to_gray(put(place, pixels), "RGB")), weigh(pixels))


@pytest.mark.parametrize("out_place", PLACES)
@pytest.mark.parametrize("window", [np.s_[:2, 1 : H + 1, 3 : W + 3], np.s_[::2, ::2, ::2]])
@pytest.mark.parametrize("bits", [8, 16])
def test_out_is_written_wherever_it_lies_and_nothing_beside_it(place, out_place, window, bits):
    pixels = noise(2, H, W, 3)
    expected = noise(4, 2 * H, 2 * W, bits=bits)
    canvas = put(out_place, expected)
    out = canvas[window]
    assert to_gray(put(place, pixels), "RGB", out=out) is out
    expected[window] = level(weigh(pixels), top=2**bits - 1)
    assert_array_equal(fetch(canvas), expected)


@pytest.mark.parametrize(
    ("shape", "kind", "name", "keywords", "error", "text"),
    [
        ((8, 8, 3), "u1", "rgb", {}, ValueError, "such as RGB, BGR"),
        ((8, 8, 3), "u1", None, {}, TypeError, "format must be a name"),
        ((8, 8, 3), "f4", "RGB", {}, TypeError, "uint8 or uint16"),
        ((8, 8, 3), "i1", "RGB", {}, TypeError, "uint8 or uint16"),
        ((8, 8), "u2", "GRAY8", {}, TypeError, "needs an array of uint8, not of uint16"),
        ((8, 8), "u1", "rggb12le", {}, TypeError, "needs an array of uint16, not of uint8"),
        ((8, 8, 4), "u1", "RGB", {}, ValueError, "(H, W, 3) or (..., H, W, 3), not (8, 8, 4)"),
        ((8, 8, 3), "u1", "RGBP", {}, ValueError, "(3, H, W)"),
        ((8, 8), "u1", "YUY2", {}, ValueError, "(H, W, 2)"),
        ((8,), "u1", "GRAY8", {}, ValueError, "not (8,)"),
        ((), "u1", "NV12", {}, ValueError, "not ()"),
        ((8, 8, 3), "u1", "GRAY8", {}, ValueError, "looks like channels"),
        ((8, 8), "u1", "NV12", {}, ValueError, "(H * 3 / 2, W)"),
        ((8, 8), "u1", "Y444", {}, ValueError, "give its luma plane"),
        ((0, 8, 3), "u1", "RGB", {}, ValueError, "not 8x0"),
        ((2, 8), "u1", "rggb", {}, ValueError, "from 3 to 262144"),
        ((1, 262145), "u1", "GRAY8", {}, ValueError, "from 1 to 262144"),
        ((8, 8), "u1", "GRAY8", {"size": (0, 4)}, ValueError, "width must be from 1"),
        ((8, 8), "u1", "GRAY8", {"size": (4, 2.5)}, TypeError, "height must be a whole"),
        ((8, 8), "u1", "GRAY8", {"size": 4}, TypeError, "(width, height)"),
        ((8, 8), "u1", "GRAY8", {"size": (99999, 99999)}, ValueError, "2 GiB"),
        ((8, 8), "u1", "GRAY8", {"size": (40000, 40000), "dtype": "u2"}, ValueError, "2 GiB"),
        ((8, 8), "u1", "GRAY8", {"dtype": float}, TypeError, "uint16, float16 or float32"),
        ((8, 8), "u1", "GRAY8", {"method": "luma"}, ValueError, "one of bt601, bt709"),
        ((8, 8), "u1", "GRAY8", {"n_threads": -1}, ValueError, "n_threads must be from 0"),
        ((8, 8), "u2", "rggb", {"significant_bits": 4}, ValueError, "from 8 to 16"),
        ((8, 8, 3), "u1", "RGB", {"significant_bits": 8}, ValueError, "16-bit mono and Bayer"),
        ((8, 8, 3), "u2", "RGB", {"significant_bits": 12}, ValueError, "16-bit mono and Bayer"),
    ],
)
def test_errors_say_what_was_expected(place, shape, kind, name, keywords, error, text):
    with pytest.raises(error, match=re.escape(text)):
        to_gray(put(place, np.zeros(shape, kind)), name, **keywords)


def test_errors_of_out(place):
    image = put(place, RGB)
    gray = np.zeros((H, W), np.uint8)
    for out, keywords, error, text in [
        (image[..., 0], {}, ValueError, "overlap"),
        (image.reshape(-1)[-H * W :].reshape(H, W), {}, ValueError, "overlap"),
        (put(place, gray.T), {"size": (W, H)}, ValueError, f"shape ({H}, {W}), not ({W}, {H})"),
        (put(place, gray.astype("f8")), {}, TypeError, "uint16, float16 or float32"),
        (put(place, gray), {"dtype": "uint16"}, TypeError, "dtype uint16"),
        (np.broadcast_to(gray, (H, W)), {}, TypeError, "writable"),
        ([], {}, TypeError, "out must be a NumPy, PyTorch or CuPy array, not list"),
    ]:
        with pytest.raises(error, match=re.escape(text)):
            to_gray(image, "RGB", out=out, **keywords)
    assert_array_equal(fetch(image), RGB)


@pytest.mark.parametrize("image", [None, b"abc", np.zeros((8, 8), ">u2"), np.zeros((8, 8), object)])
def test_other_objects_are_refused(image):
    with pytest.raises(TypeError, match="image must be a"):
        to_gray(image, "GRAY16_LE")


def test_threads_convert_side_by_side(place):
    frames = [noise(720, 1280, 3, seed=seed) for seed in range(4)]
    images = [put(place, frame) for frame in frames]
    with ThreadPoolExecutor(8) as pool:
        grays = list(pool.map(lambda image: fetch(to_gray(image, "RGB")), images * 10))
    assert_array_equal(grays, [weigh(frame).astype(np.uint8) for frame in frames] * 10)


def test_opencv_shapes_and_converts_alike():
    cv2 = pytest.importorskip("cv2")
    gray = cv2.cvtColor(RGB, cv2.COLOR_BGR2GRAY)
    assert_array_equal(to_gray(RGB, "BGR"), gray)
    half = cv2.resize(gray, (W // 2, H // 2), interpolation=cv2.INTER_AREA)
    assert_array_equal(to_gray(RGB, "BGR", size=(W // 2, H // 2)), half)
    for name in ["I420", "YUY2"]:
        yuv = cv2.cvtColor(RGB, getattr(cv2, f"COLOR_BGR2YUV_{name}"))
        luma = cv2.cvtColor(yuv, getattr(cv2, f"COLOR_YUV2GRAY_{name}"))
        assert_array_equal(to_gray(yuv, name, input_range="full"), luma)
