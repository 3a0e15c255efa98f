"""The default method against real OpenCV, on all 2^24 colours. Usage: opencv_test.py cpu|gpu"""

import sys
import tempfile
from pathlib import Path

from support import launch, require_gpu, skip

try:
    import cv2
    import numpy as np
except ImportError:
    skip("OpenCV for Python is not installed")


def convert(rgb, backend):
    with tempfile.TemporaryDirectory() as folder:
        rgb.tofile(Path(folder, "rgb"))
        pipeline = (
            f"filesrc location=rgb blocksize={rgb.size}"
            " ! rawvideoparse format=rgb width=4096 height=4096"
            f" ! cudargbtogray backend={backend} ! filesink location=gray"
        )
        launch(pipeline, "-q", cwd=folder)
        return np.fromfile(Path(folder, "gray"), np.uint8).reshape(4096, 4096)


def main(suite):
    if suite == "gpu":
        require_gpu()
    index = np.arange(1 << 24).reshape(4096, 4096)
    rgb = np.dstack([index >> 16, index >> 8, index]).astype(np.uint8)
    gray = convert(rgb, "cuda" if suite == "gpu" else "cpu")
    np.testing.assert_array_equal(gray, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    print("Equal to OpenCV", cv2.__version__)


if __name__ == "__main__":
    main(sys.argv[1])
