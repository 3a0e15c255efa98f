"""RGB, deep RGB, Bayer and scaling against real OpenCV. Usage: opencv_test.py cpu|gpu"""

import sys
import tempfile
from pathlib import Path

from support import launch, require_gpu, skip

try:
    import cv2
    import numpy as np
except ImportError:
    skip("OpenCV for Python is not installed")


def convert(pixels, name, shape, element, to=None):
    """The output has the depth of the input's samples."""
    height, width = shape
    rows, columns = to or shape
    kind = "bayer" if name[0].islower() else "raw"
    output = "GRAY8" if pixels.itemsize == 1 else "GRAY16_LE"
    with tempfile.TemporaryDirectory() as folder:
        pixels.tofile(Path(folder, "in"))
        pipeline = (
            f"filesrc location=in blocksize={pixels.nbytes}"
            f" ! video/x-{kind},format={name},width={width},height={height},framerate=1/1"
            f" ! {element} ! video/x-raw,format={output},width={columns},height={rows}"
            " ! filesink location=gray"
        )
        launch(pipeline, "-q", cwd=folder)
        return np.fromfile(Path(folder, "gray"), pixels.dtype).reshape(rows, -1)[:, :columns]


def noise_cases():
    random = np.random.default_rng(1)
    for shape in [(3, 3), (48, 64), (1081, 1915)]:
        for dtype, suffix in [(np.uint8, ""), (np.uint16, "16le")]:
            mosaic = random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
            for pattern in ["rggb", "bggr", "grbg", "gbrg"]:
                code = getattr(cv2, f"COLOR_Bayer{pattern.upper()}2GRAY")
                yield mosaic, pattern + suffix, cv2.cvtColor(mosaic, code)
        deep = random.integers(0, 1 << 16, (*shape, 4), np.uint16)
        yield deep, "RGBA64_LE", cv2.cvtColor(deep, cv2.COLOR_RGBA2GRAY)
        rgb = random.integers(0, 256, (*shape, 3), np.uint8)
        yield rgb.transpose(2, 0, 1), "RGBP", cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def scaling_cases():
    """The input's and the output's shape, the method, and how far OpenCV may be off."""
    for factor in [2, 3, 4, 6, 8]:
        for rows, columns in [(37, 100), (5, 33)]:
            for method in ["area", "nearest"]:
                yield (rows * factor, columns * factor), (rows, columns), method, 0
    random = np.random.default_rng(2)
    for _ in range(12):
        shape = random.integers(3, 1200, 2)
        yield tuple(shape), tuple(random.integers(1, shape)), "area", 1
    yield (479, 641), (1, 1), "area", 1
    yield (3, 16384), (1, 1000), "area", 1


def check_scaling(backend):
    random = np.random.default_rng(3)
    for shape, to, method, tolerance in scaling_cases():
        rgb = random.integers(0, 256, (*shape, 3), np.uint8)
        mosaic = rgb[..., 0].copy()
        inputs = [
            (rgb, "RGB", cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)),
            (mosaic, "grbg", cv2.cvtColor(mosaic, cv2.COLOR_BayerGRBG2GRAY)),
        ]
        if tolerance == 0:
            deep = random.integers(0, 1 << 16, shape, np.uint16)
            inputs.append((deep, "GRAY16_LE", deep))
        flag = cv2.INTER_AREA if method == "area" else cv2.INTER_NEAREST
        for pixels, name, gray in inputs:
            ours = convert(pixels, name, shape, f"cudatogray {backend} scale-method={method}", to)
            theirs = cv2.resize(gray, to[::-1], interpolation=flag)
            np.testing.assert_allclose(
                ours.astype(int), theirs, 0, tolerance, err_msg=f"{name} {shape} to {to}, {method}"
            )


def main(suite):
    if suite == "gpu":
        require_gpu()
    if tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 11):
        skip("OpenCV before 4.11 rounds Bayer differently")
    cv2.setNumThreads(1)  # Its threads can spoil a Bayer pixel where their stripes meet.
    backend = "backend=cuda" if suite == "gpu" else "backend=cpu"
    index = np.arange(1 << 24).reshape(4096, 4096)
    rgb = np.dstack([index >> 16, index >> 8, index]).astype(np.uint8)
    gray = convert(rgb, "RGB", index.shape, f"cudargbtogray {backend}")
    np.testing.assert_array_equal(gray, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    for pixels, name, expected in noise_cases():
        gray = convert(pixels, name, expected.shape, f"cudatogray {backend}")
        np.testing.assert_array_equal(gray, expected, name)
    check_scaling(backend)
    print("Equal to OpenCV", cv2.__version__)


if __name__ == "__main__":
    main(sys.argv[1])
