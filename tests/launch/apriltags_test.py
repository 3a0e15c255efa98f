"""The AprilTag recipe, on tags that OpenCV draws. Usage: apriltags_test.py PROGRAM"""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import TIME_LIMIT, FolderTestCase, launch, skip

try:
    import cv2
    import numpy as np
except ImportError:
    skip("OpenCV for Python is not installed")

# The outer corners of each tag's black border, clockwise from its top left as OpenCV draws it.
TAGS = {
    0: [(100, 100), (420, 100), (420, 420), (100, 420)],
    17: [(900, 150), (1130, 230), (1060, 470), (820, 380)],
    333: [(1700, 900), (1480, 960), (1440, 700), (1660, 690)],
    586: [(501, 801), (565, 801), (565, 865), (501, 865)],
}


def scene():
    """Dark blue on yellow, in which the blue channel alone has the tags inverted."""
    family = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    square = np.float32([(0, 0), (320, 0), (320, 320), (0, 320)])
    paper = np.full((1080, 1920), 255, np.uint8)
    for tag, corners in TAGS.items():
        # OpenCV counts from a pixel's centre, and AprilTag from its corner.
        warp = cv2.getPerspectiveTransform(square - 0.5, np.float32(corners) - 0.5)
        marker = cv2.aruco.generateImageMarker(family, tag, 320)
        paper = np.minimum(paper, cv2.warpPerspective(marker, warp, (1920, 1080), borderValue=255))
    return np.dstack([(255 - paper) // 2, paper, paper])


class AprilTagsTest(FolderTestCase):
    def find(self, name):
        env = os.environ | {"GST_DEBUG": "cudagray:INFO"}
        return subprocess.run(
            [*TIME_LIMIT, PROGRAM, name],
            cwd=self.folder,
            env=env,
            check=False,
            capture_output=True,
            text=True,
        )

    def test_the_right_ids_and_corners_come_out_at_half_size(self):
        cv2.imwrite(str(self.folder / "tags.png"), scene())
        launch(
            "filesrc location=tags.png ! pngdec ! imagefreeze num-buffers=3 ! videoconvert"
            " ! video/x-raw,format=I420 ! x264enc pass=quant ! mp4mux ! filesink location=tags.mp4",
            "-q",
            cwd=self.folder,
        )
        (self.folder / "tags.png").rename(self.folder / "a ! %d.png")
        for name, frames in [("a ! %d.png", 1), ("tags.mp4", 3)]:
            result = self.find(name)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, "1920x1080, .* at 960x540")
            found = re.findall(r"frame (\d+) tag (\d+) (.*)", result.stdout)
            self.assertEqual(
                [(int(frame), int(tag)) for frame, tag, _ in found],
                [(frame, tag) for frame in range(frames) for tag in TAGS],
            )
            for _, tag, places in found:
                corners = np.float32([place.split(",") for place in places.split()])
                # AprilTag goes anticlockwise, and its tags are OpenCV's upside down.
                np.testing.assert_allclose(corners[[1, 0, 3, 2]], TAGS[int(tag)], atol=1)

    def test_a_tiny_picture_has_no_tags_and_a_missing_one_is_an_error(self):
        cv2.imwrite(str(self.folder / "tiny.png"), np.zeros((3, 3, 3), np.uint8))
        for name, status in [("tiny.png", 0), ("missing.png", 1)]:
            result = self.find(name)
            self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv.pop(1)).resolve()
    unittest.main()
