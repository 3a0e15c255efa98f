"""Runs the examples in pipelines/ that need no hardware, and checks the pictures that they make."""

import random
import re
import subprocess
import unittest
from pathlib import Path

from support import FolderTestCase, bt601

PIPELINES = Path(__file__).resolve().parents[2] / "pipelines"
RED_AS_GRAY = 76


class PipelinesTest(FolderTestCase):
    def launch(self, pipeline):
        subprocess.run(["gst-launch-1.0", "-q", *pipeline.split()], cwd=self.folder, check=True)

    def example(self, name, *arguments):
        command = [PIPELINES / name, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, timeout=60)

    def decode(self, name, pixel_format):
        (self.folder / name).rename(self.folder / "encoded")
        self.launch(
            "filesrc location=encoded ! decodebin ! videoconvert dither=none"
            f" ! video/x-raw,format={pixel_format} ! filesink location=decoded"
        )
        return (self.folder / "decoded").read_bytes()

    def make_red_video(self, name):
        self.launch(
            "videotestsrc pattern=red num-buffers=5 ! video/x-raw,format=RGB,width=64,height=48"
            " ! pngenc ! qtmux ! filesink location=red"
        )
        (self.folder / "red").rename(self.folder / name)

    def assert_near(self, pixels, count, level):
        self.assertEqual(len(pixels), count)
        self.assertLessEqual(max(abs(pixel - level) for pixel in pixels), 2)

    def test_picture_is_exact(self):
        rgb = random.Random(1).randbytes(36 * 7 * 3)
        (self.folder / "rgb").write_bytes(rgb)
        self.launch(
            "filesrc location=rgb ! rawvideoparse format=rgb width=36 height=7"
            " ! pngenc ! filesink location=color.png"
        )
        self.example("picture.sh", "color.png", "my gray.png")
        self.assertEqual(self.decode("my gray.png", "GRAY8"), bt601(rgb))

    def test_picture_takes_the_first_frame_of_a_video(self):
        self.make_red_video("red.mov")
        for output in ["gray.png", "gray.jpg"]:
            with self.subTest(output):
                self.example("picture.sh", "red.mov", output)
                self.assertEqual(self.decode(output, "GRAY8"), bytes([RED_AS_GRAY]) * 64 * 48)

    def test_video_file_keeps_its_frames_and_levels(self):
        self.make_red_video("my video.mov")
        for output in ["gray.webm", "gray.mkv", "gray.mp4"]:
            with self.subTest(output):
                self.example("video-file.sh", "my video.mov", output)
                self.assert_near(self.decode(output, "RGB"), 5 * 64 * 48 * 3, RED_AS_GRAY)

    def test_gst_launch_shows_the_timing_of_each_frame(self):
        pipeline = "videotestsrc num-buffers=3 ! cudargbtogray timing=true ! fakesink"
        log = subprocess.check_output(["gst-launch-1.0", "-m", *pipeline.split()], text=True)
        self.assertEqual(len(re.findall(r"cudagray-timing, .*total-time=\(guint64\)[1-9]", log)), 3)

    def test_test_pattern_has_the_bars_in_gray(self):
        self.example("test-pattern.sh", "bars.png")
        gray = self.decode("bars.png", "GRAY8")
        self.assertEqual(len(gray), 1280 * 720)
        # White, yellow, cyan, green, magenta, red and blue.
        bars = [gray[(2 * bar + 1) * 1280 // 14] for bar in range(7)]
        self.assertEqual(bars, [255, 226, 179, 150, 105, RED_AS_GRAY, 29])


if __name__ == "__main__":
    unittest.main(verbosity=2)
