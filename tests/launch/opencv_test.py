"""The default method against real OpenCV, on all 2^24 colours. Usage: opencv_test.py cpu|gpu"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def skip(reason):
    print("SKIP:", reason)
    sys.exit(77)


try:
    import cv2
    import numpy as np
except ImportError:
    skip("OpenCV for Python is not installed")


def convert(rgb, backend):
    """The element's output, and whether the GPU made it."""
    with tempfile.TemporaryDirectory() as folder:
        rgb.tofile(Path(folder, "rgb"))
        pipeline = (
            f"filesrc location=rgb blocksize={rgb.size}"
            " ! rawvideoparse format=rgb width=4096 height=4096"
            f" ! cudargbtogray backend={backend} ! filesink location=gray"
        )
        command = ["gst-launch-1.0", "-v", *pipeline.split()]
        log = subprocess.check_output(command, cwd=folder, text=True)
        gray = np.fromfile(Path(folder, "gray"), np.uint8).reshape(4096, 4096)
    return gray, "backend=(string)cpu" not in log


def main(suite):
    gpu_backend = "cuda" if os.environ.get("CUDAGRAY_REQUIRE_GPU") == "1" else "auto"
    index = np.arange(1 << 24).reshape(4096, 4096)
    rgb = np.dstack([index >> 16, index >> 8, index]).astype(np.uint8)
    gray, on_gpu = convert(rgb, gpu_backend if suite == "gpu" else "cpu")
    if suite == "gpu" and not on_gpu:
        skip("no GPU, or a build without CUDA")
    np.testing.assert_array_equal(gray, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    print("Equal to OpenCV", cv2.__version__)


if __name__ == "__main__":
    main(sys.argv[1])
