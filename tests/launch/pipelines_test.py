"""Runs the examples in pipelines/, and checks the pictures that they make.

Usage: pipelines_test.py LATE_THREADS_PLUGIN [UNITTEST_ARGUMENT...]
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from support import PIPELINES, TIME_LIMIT, FolderTestCase, bt601, full_range, launch

RED_AS_GRAY = 76
SMALL = "video/x-raw,width=64,height=48"
# Swaps the camera and the window for files. The device is the format.
FILE_AS_CAMERA = """$(echo "$@" | sed -e 's/autovideosink/filesink location=screen/' \\
  -e 's/v4l2src device=/filesrc location=sensor ! rawvideoparse width=64 height=48 format=/')"""


class PipelinesTest(FolderTestCase):
    def launch(self, pipeline):
        launch(pipeline, "-q", cwd=self.folder)

    def late_threads(self, arguments='"$@"'):
        """An environment whose gst-launch-1.0 has late threads, and gets these shell arguments."""
        launcher = self.folder / "gst-launch-1.0"
        real = f"'{shutil.which(launcher.name)}' --gst-plugin-load='{LATE_THREADS}'"
        launcher.write_text(f"#!/bin/sh\nexec {real} {arguments}\n")
        launcher.chmod(0o755)
        return os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def example(self, name, *arguments, env=os.environ, **options):
        """Returns the converters up to the grey frames, in the last pipeline that it parsed."""
        log = self.folder / "log"
        env = env | {"GST_DEBUG": "GST_PIPELINE:INFO", "GST_DEBUG_FILE": str(log)}
        command = [*TIME_LIMIT, PIPELINES / name, *arguments]
        subprocess.check_output(command, cwd=self.folder, env=env, **options)
        return re.search(r"(videoconvert ! )?cuda...togray", log.read_text())[0]

    def decode(self, name, pixel_format):
        (self.folder / name).rename(self.folder / "encoded")
        self.launch(
            "filesrc location=encoded ! decodebin async-handling=true ! videoconvert dither=none"
            f" ! video/x-raw,format={pixel_format} ! filesink location=decoded"
        )
        return (self.folder / "decoded").read_bytes()

    def make_rgb_video(self, name, pattern="pattern=red"):
        self.launch(
            f"videotestsrc {pattern} num-buffers=5 ! {SMALL},format=RGB"
            " ! pngenc ! qtmux ! filesink location=made"
        )
        (self.folder / "made").rename(self.folder / name)

    def make_yuv_video_with_sound(self, name):
        self.launch(
            "audiotestsrc num-buffers=5 ! lamemp3enc ! mux."
            f" videotestsrc num-buffers=5 pattern=red ! {SMALL},format=I420,colorimetry=bt709"
            f" ! x264enc pass=quant quantizer=1 ! mp4mux name=mux ! filesink location={name}"
        )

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
        self.make_yuv_video_with_sound("in")
        self.assertEqual(self.example("video-file.sh", "in", "out.webm"), "cudayuvtogray")
        # Red's luma in BT.709 is 63, which is 55 at full range. Through RGB it would be 76.
        self.make_rgb_video("gray.mov", "pattern=solid-color foreground-color=0xff373737")
        self.example("video-file.sh", "gray.mov", "expected.webm")
        self.assertEqual(self.decode("out.webm", "I420"), self.decode("expected.webm", "I420"))

    def test_camera_gets_the_element_for_its_format(self):
        env = self.late_threads(FILE_AS_CAMERA)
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

    def test_picture_leaves_out_the_frames_that_a_decoder_drains(self):
        self.make_yuv_video_with_sound("in")
        for output in ["gray.png", "gray.jpg"]:
            with self.subTest(output):
                self.example("picture.sh", "in", output)
                self.assert_near(self.decode(output, "GRAY8"), 64 * 48, 55)

    def test_video_file_keeps_its_frames_and_levels(self):
        self.make_rgb_video("my video.mov")
        for output in ["gray.webm", "gray.mkv", "gray.mp4"]:
            with self.subTest(output):
                self.example("video-file.sh", "my video.mov", output)
                self.assert_near(self.decode(output, "RGB"), 5 * 64 * 48 * 3, RED_AS_GRAY)

    def test_gst_launch_shows_the_timing_of_each_frame(self):
        pipeline = "videotestsrc num-buffers=3 ! cudargbtogray timing=true ! fakesink"
        log = launch(pipeline, "-m", text=True)
        self.assertEqual(len(re.findall(r"cudagray-timing, .*total-time=\(guint64\)[1-9]", log)), 3)

    def test_test_pattern_has_the_bars_in_gray(self):
        self.example("test-pattern.sh", "bars.png")
        gray = self.decode("bars.png", "GRAY8")
        self.assertEqual(len(gray), 1280 * 720)
        # White, yellow, cyan, green, magenta, red and blue.
        bars = [gray[(2 * bar + 1) * 1280 // 14] for bar in range(7)]
        self.assertEqual(bars, [255, 226, 179, 150, 105, RED_AS_GRAY, 29])

    def test_examples_end_when_threads_are_late(self):
        self.make_yuv_video_with_sound("in")
        env = self.late_threads()
        self.assertEqual(self.example("picture.sh", "in", "out.png", env=env), "cudayuvtogray")
        self.assert_near(self.decode("out.png", "GRAY8"), 64 * 48, 55)
        self.assertEqual(self.example("video-file.sh", "in", "out.webm", env=env), "cudayuvtogray")
        self.assertEqual(len(self.decode("out.webm", "GRAY8")), 5 * 64 * 48)

    def test_examples_fail_on_an_error_that_comes_before_the_main_loop(self):
        (self.folder / "empty").touch()
        env = self.late_threads()
        for name, output in [("picture.sh", "out.png"), ("video-file.sh", "out.webm")]:
            with self.subTest(name):
                with self.assertRaises(subprocess.CalledProcessError) as failure:
                    self.example(name, "empty", output, env=env, stderr=subprocess.PIPE)
                self.assertIn(failure.exception.returncode, [1, -signal.SIGINT])
                self.assertIn(b"Stream contains no data", failure.exception.stderr)

    def test_an_interrupted_launch_finishes_its_file(self):
        pipeline = f"videotestsrc ! {SMALL} ! pngenc ! qtmux ! filesink location=out"
        command = [PIPELINES / "launch.sh", "-e", *pipeline.split()]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as process:
            next(line for line in process.stdout if b"New clock" in line)
            process.send_signal(signal.SIGINT)
            process.communicate()
        self.assertEqual(process.returncode, 0)
        self.assertIn(b"moov", (self.folder / "out").read_bytes())


if __name__ == "__main__":
    LATE_THREADS = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
