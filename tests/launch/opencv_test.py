"""RGB, deep RGB and Bayer against real OpenCV. Usage: opencv_test.py cpu|gpu"""

import sys
import tempfile
from pathlib import Path

from support import launch, require_gpu, skip

try:
    import cv2
    import numpy as np
except ImportError:
    skip("OpenCV for Python is not installed")


def convert(pixels, name, shape, element):
    """The output has the depth of the input's samples."""
    height, width = shape
    kind = "bayer" if name[0].islower() else "raw"
    output = "GRAY8" if pixels.itemsize == 1 else "GRAY16_LE"
    with tempfile.TemporaryDirectory() as folder:
        pixels.tofile(Path(folder, "in"))
        pipeline = (
            f"filesrc location=in blocksize={pixels.nbytes}"
            f" ! video/x-{kind},format={name},width={width},height={height},framerate=1/1"
            f" ! {element} ! video/x-raw,format={output} ! filesink location=gray"
        )
        launch(pipeline, "-q", cwd=folder)
        return np.fromfile(Path(folder, "gray"), pixels.dtype).reshape(height, -1)[:, :width]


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


def main(suite):
    if suite == "gpu":
        require_gpu()
    if tuple(map(int, cv2.__version__.split(".")[:2])) < (4, 11):
        skip("OpenCV before 4.11 rounds Bayer differently")
    backend = "backend=cuda" if suite == "gpu" else "backend=cpu"
    index = np.arange(1 << 24).reshape(4096, 4096)
    rgb = np.dstack([index >> 16, index >> 8, index]).astype(np.uint8)
    gray = convert(rgb, "RGB", index.shape, f"cudargbtogray {backend}")
    np.testing.assert_array_equal(gray, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    for pixels, name, expected in noise_cases():
        gray = convert(pixels, name, expected.shape, f"cudatogray {backend}")
        np.testing.assert_array_equal(gray, expected, name)
    print("Equal to OpenCV", cv2.__version__)


if __name__ == "__main__":
    main(sys.argv[1])
