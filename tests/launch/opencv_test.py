"""The default method against real OpenCV on all 2^24 colours, on every backend that runs here."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import cv2
    import numpy as np
except ImportError:
    print("SKIP: OpenCV for Python is not installed")
    sys.exit(77)


class OpenCvTest(unittest.TestCase):
    def check_backend(self, backend):
        index = np.arange(1 << 24).reshape(4096, 4096)
        rgb = np.dstack([index >> 16, index >> 8, index]).astype(np.uint8)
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
        np.testing.assert_array_equal(gray, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        return log

    def test_cpu(self):
        self.check_backend("cpu")

    def test_gpu(self):
        required = os.environ.get("CUDAGRAY_REQUIRE_GPU") == "1"
        if "backend=(string)cuda" not in self.check_backend("cuda" if required else "auto"):
            self.skipTest("no GPU")


if __name__ == "__main__":
    print("OpenCV", cv2.__version__)
    unittest.main(verbosity=2)
