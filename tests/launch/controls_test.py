"""The element's geometry, with videocrop, videoflip and videoscale as the controls."""

import unittest

from support import launch

SOURCE = (
    "videotestsrc num-buffers=1 pattern=zone-plate kx=9 ky=3 kxy=40 kx2=70 ky2=20"
    " ! video/x-raw,format=GRAY8,width=96,height=64,pixel-aspect-ratio=1/1"
)
SQUARE = "video/x-raw,width=96,height=96,pixel-aspect-ratio=1/1"
DIRECTIONS = ["90r", "180", "90l", "horiz", "vert", "ul-lr", "ur-ll"]
TAGS = [f"{flip}rotate-{degrees}" for flip in ("", "flip-") for degrees in (0, 90, 180, 270)]
CROP = "videocrop left=5 top=9 right=51 bottom=27"


class ControlsTest(unittest.TestCase):
    def assert_same(self, ours, control):
        with self.subTest(ours):
            frames = [launch(f"{SOURCE} ! {line} ! fdsink", "-q") for line in (ours, control)]
            self.assertGreater(len(set(frames[1])), 100)
            self.assertTrue(frames[0] == frames[1])

    def test_a_crop_and_each_direction(self):
        for direction in DIRECTIONS:
            turn = f"video-direction={direction}"
            self.assert_same(f"cudatogray crop=<5,9,40,28> {turn}", f"{CROP} ! videoflip {turn}")

    def test_each_tag(self):
        for tag in TAGS:
            tagged = f"taginject tags=image-orientation={tag}"
            turn = "video-direction=auto"
            # The videoflip behind ours would turn it again, if the tag stayed.
            self.assert_same(
                f"{tagged} ! cudatogray {turn} ! videoflip {turn}", f"{tagged} ! videoflip {turn}"
            )

    def test_borders(self):
        self.assert_same(f"cudatogray add-borders=true ! {SQUARE}", f"videoscale ! {SQUARE}")


if __name__ == "__main__":
    unittest.main(verbosity=2)
