"""Runs the examples in pipelines/, and checks the pictures that they make."""

import os
import random
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from support import FolderTestCase, bt601, full_range

PIPELINES = Path(__file__).resolve().parents[2] / "pipelines"
RED_AS_GRAY = 76
SMALL = "video/x-raw,width=64,height=48"
# Takes gst-launch's place, and swaps the camera and the window for files. The device is the format.
FILE_AS_CAMERA = """#!/bin/sh
exec '{real}' $(echo "$@" | sed -e 's/autovideosink/filesink location=screen/' \\
  -e 's/v4l2src device=/filesrc location=sensor ! rawvideoparse width=64 height=48 format=/')
"""


class PipelinesTest(FolderTestCase):
    def launch(self, pipeline):
        subprocess.run(["gst-launch-1.0", "-q", *pipeline.split()], cwd=self.folder, check=True)

    def example(self, name, *arguments, **options):
        """Returns the converters up to the grey frames, in order."""
        command = [PIPELINES / name, *arguments]
        log = subprocess.check_output(command, cwd=self.folder, timeout=60, **options).decode()
        names = re.findall(r":(videoconvert|cuda...togray)0.GstPad:src: caps", log)
        return " ! ".join(dict.fromkeys(names)).partition("togray")[0] + "togray"

    def decode(self, name, pixel_format):
        (self.folder / name).rename(self.folder / "encoded")
        self.launch(
            "filesrc location=encoded ! decodebin ! videoconvert dither=none"
            f" ! video/x-raw,format={pixel_format} ! filesink location=decoded"
        )
        return (self.folder / "decoded").read_bytes()

    def make_rgb_video(self, name, pattern="pattern=red"):
        self.launch(
            f"videotestsrc {pattern} num-buffers=5 ! {SMALL},format=RGB"
            " ! pngenc ! qtmux ! filesink location=made"
        )
        (self.folder / "made").rename(self.folder / name)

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
        self.assertEqual(self.example("picture.sh", "color.png", "my gray.png"), "cudargbtogray")
        self.assertEqual(self.decode("my gray.png", "GRAY8"), bt601(rgb))

        piped = (self.folder / "color.png").read_bytes()
        self.example("picture.sh", "/dev/stdin", "piped.png", input=piped)
        self.assertEqual(self.decode("piped.png", "GRAY8"), bt601(rgb))

    def test_picture_of_a_jpeg_is_its_luma(self):
        self.launch(
            f"videotestsrc num-buffers=1 ! {SMALL},format=I420 ! jpegenc ! filesink location=in"
        )
        self.launch("filesrc location=in ! jpegdec ! filesink location=planes")
        self.assertEqual(self.example("picture.sh", "in", "gray.png"), "cudayuvtogray")
        luma = (self.folder / "planes").read_bytes()[: 64 * 48]
        self.assertEqual(self.decode("gray.png", "GRAY8"), luma)

    def test_picture_in_another_format_goes_through_videoconvert(self):
        gray = random.Random(2).randbytes(36 * 7)
        (self.folder / "raw").write_bytes(gray)
        self.launch(
            "filesrc location=raw ! rawvideoparse format=gray8 width=36 height=7"
            " ! pngenc ! filesink location=in"
        )
        self.assertEqual(
            self.example("picture.sh", "in", "out.png"), "videoconvert ! cudargbtogray"
        )
        self.assertEqual(self.decode("out.png", "GRAY8"), gray)

    def test_yuv_in_another_format_keeps_its_luma(self):
        self.launch(
            f"videotestsrc num-buffers=1 pattern=red ! {SMALL},format=I420_10LE,colorimetry=bt709"
            " ! x264enc pass=quant quantizer=1 ! mp4mux ! filesink location=in"
        )
        self.assertEqual(
            self.example("picture.sh", "in", "out.png"), "videoconvert ! cudayuvtogray"
        )
        self.assert_near(self.decode("out.png", "GRAY8"), 64 * 48, 54)

    def test_black_and_white_from_vp8_are_0_and_255_at_any_size(self):
        for width, height in [(640, 480), (1280, 720)]:
            for pattern, level in [("black", 0), ("white", 255)]:
                with self.subTest(height=height, pattern=pattern):
                    self.launch(
                        f"videotestsrc num-buffers=2 pattern={pattern}"
                        f" ! video/x-raw,width={width},height={height}"
                        " ! vp8enc max-quantizer=4 ! webmmux ! filesink location=in"
                    )
                    self.assertEqual(self.example("picture.sh", "in", "out.png"), "cudayuvtogray")
                    self.assertEqual(set(self.decode("out.png", "GRAY8")), {level})

    def test_video_file_takes_yuv_as_it_is_decoded(self):
        self.launch(
            f"videotestsrc num-buffers=5 pattern=red ! {SMALL},format=I420,colorimetry=bt709"
            " ! x264enc pass=quant quantizer=1 ! mp4mux name=mux ! filesink location=in"
            " audiotestsrc num-buffers=5 ! lamemp3enc ! mux."
        )
        self.assertEqual(self.example("video-file.sh", "in", "out.webm"), "cudayuvtogray")
        # Red's luma in BT.709 is 63, which is 55 at full range. Through RGB it would be 76.
        self.make_rgb_video("gray.mov", "pattern=solid-color foreground-color=0xff373737")
        self.example("video-file.sh", "gray.mov", "expected.webm")
        self.assertEqual(self.decode("out.webm", "I420"), self.decode("expected.webm", "I420"))

    def test_camera_gets_the_element_for_its_format(self):
        launcher = self.folder / "gst-launch-1.0"
        launcher.write_text(FILE_AS_CAMERA.format(real=shutil.which("gst-launch-1.0")))
        launcher.chmod(0o755)
        env = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        frame = random.Random(3).randbytes(64 * 48 * 3)
        for name, size, element, expected in [
            ("yuy2", 2, "cudayuvtogray", full_range(frame[: 64 * 48 * 2 : 2])),
            ("rgb", 3, "cudargbtogray", bt601(frame)),
        ]:
            with self.subTest(name):
                (self.folder / "sensor").write_bytes(frame[: 64 * 48 * size])
                self.assertEqual(self.example("camera.sh", name, env=env), element)
                self.assertEqual((self.folder / "screen").read_bytes(), expected)

    def test_picture_takes_the_first_frame_of_a_video(self):
        self.make_rgb_video("red.mov")
        for output in ["gray.png", "gray.jpg"]:
            with self.subTest(output):
                self.example("picture.sh", "red.mov", output)
                self.assertEqual(self.decode(output, "GRAY8"), bytes([RED_AS_GRAY]) * 64 * 48)

    def test_video_file_keeps_its_frames_and_levels(self):
        self.make_rgb_video("my video.mov")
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
