"""docs/recipes.md's cv2.VideoCapture, with an OpenCV that has GStreamer, as Debian's does."""

import re
import subprocess
import unittest

import cv2
import numpy as np
from support import ROOT, FolderTestCase, full_range


class VideoCaptureTest(FolderTestCase):
    def test_the_manuals_example_gives_every_frame_in_gray(self):
        frames = np.random.default_rng(1).integers(0, 256, (5, 540, 640), np.uint8)
        encode = "ffmpeg -v error -f rawvideo -pix_fmt yuv420p -s 640x360 -i - -qp 0 clip.mp4"
        subprocess.run(encode.split(), input=frames.tobytes(), cwd=self.folder, check=True)
        manual = (ROOT / "docs/recipes.md").read_text()
        call = re.search(r"cv2\.VideoCapture\(\n.*?\n\)", manual, re.DOTALL)[0]
        capture = eval(call.replace("clip.mp4", str(self.folder / "clip.mp4")), {"cv2": cv2})
        for frame in frames:
            gray = capture.read()[1]
            self.assertEqual(gray.shape, (360, 640))
            self.assertEqual(gray.tobytes(), full_range(frame[:360].tobytes()))
        self.assertFalse(capture.read()[0])


if __name__ == "__main__":
    unittest.main(verbosity=2)
