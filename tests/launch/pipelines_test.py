"""Runs the examples in pipelines/, and checks the pictures that they make.

Usage: pipelines_test.py LATE_THREADS_PLUGIN [UNITTEST_ARGUMENT...]
"""

import random
import re
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from examples import RED_AS_GRAY, SMALL, ExampleTestCase
from support import FILE_AS_CAMERA, PIPELINES, ROOT, TIME_LIMIT, bt601, full_range, launch


class PipelinesTest(ExampleTestCase):
    def late_threads(self, arguments='"$@"'):
        return self.wrapped_launcher(f"--gst-plugin-load='{LATE_THREADS}' {arguments}")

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
                env["SENSOR"] = f"width=64 height=48 format={name}"
                self.assertEqual(self.example("camera.sh", "sensor", env=env), element)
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

    def make_black_and_white_video(self):
        frame = (bytes(32 * 3) + bytes([255]) * 32 * 3) * 48
        (self.folder / "rgb").write_bytes(frame * 5)
        self.launch(
            "filesrc location=rgb ! rawvideoparse format=rgb width=64 height=48"
            " ! pngenc ! qtmux ! filesink location=in"
        )

    def test_video_file_has_standard_levels_and_no_color(self):
        self.make_black_and_white_video()
        for output in ["gray.webm", "gray.mkv", "gray.mp4"]:
            with self.subTest(output):
                self.example("video-file.sh", "in", output)
                # A hardware decoder gives NV12. With grey chroma, its bytes are those of I420.
                self.launch(
                    f"filesrc location={output} ! decodebin async-handling=true"
                    " ! video/x-raw,format={I420,NV12} ! filesink location=planes"
                )
                frame = (bytes([16]) * 32 + bytes([235]) * 32) * 48 + bytes([128]) * 32 * 48
                self.assertEqual((self.folder / "planes").read_bytes(), frame * 5)

    def test_video_file_plays_elsewhere_with_black_at_0_and_white_at_255(self):
        try:
            import cv2
        except ImportError:
            self.skipTest("no OpenCV for Python")
        self.make_black_and_white_video()
        for output in ["gray.webm", "gray.mkv", "gray.mp4"]:
            with self.subTest(output):
                self.example("video-file.sh", "in", output)
                player = cv2.VideoCapture(str(self.folder / output))
                played = b""
                while (frame := player.read()[1]) is not None:
                    played += frame.tobytes()
                self.assertEqual(played, (self.folder / "rgb").read_bytes())

    def scan(self, name):
        command = [*TIME_LIMIT, PIPELINES / "qr-code.sh", name]
        return subprocess.check_output(command, cwd=self.folder).decode()

    def test_qr_code_prints_the_text_as_it_was_encoded(self):
        for text in [
            "plain",
            "https://example.org/?a=1&b=%20;c",
            "say \"hello\", it's 5 o'clock!",
            "C:\\new\\0101\\\\ 100%s\\",
            "Привет, мир",
            "two\nlines",
            "x, symbol=(string)y, quality=(int)1",
        ]:
            with self.subTest(text):
                self.make_qr_code("code.png", text)
                self.assertEqual(self.scan("code.png"), text + "\n")

    def test_qr_code_scans_each_frame_of_a_video(self):
        self.make_qr_code("code.png", "frame")
        self.launch(
            "filesrc location=code.png ! pngdec ! imagefreeze num-buffers=3 ! videoconvert"
            " ! vp8enc ! webmmux ! filesink location=in"
        )
        self.assertEqual(self.example("qr-code.sh", "in"), "cudayuvtogray")
        self.assertEqual(self.scan("in"), "frame\n" * 3)
        self.make_rgb_video("red.mov")
        self.assertEqual(self.scan("red.mov"), "")

    def test_the_readme_shows_the_gray_of_its_color_picture(self):
        for name in ["color.png", "gray.png"]:
            (self.folder / name).write_bytes((ROOT / "docs" / name).read_bytes())
        self.assertEqual(self.decode("gray.png", "GRAY8"), bt601(self.decode("color.png", "RGB")))

    def test_the_readme_shows_what_its_zone_plate_becomes(self):
        plate = (
            "videotestsrc num-buffers=1 pattern=zone-plate kx2=128 ky2=128"
            " ! video/x-raw,format=GRAY8,width=1200,height=1200"
        )
        size = "video/x-raw,width=240,height=240"
        for name, element in [("area", "cudatogray"), ("videoscale", "videoscale")]:
            (self.folder / "shown").write_bytes((ROOT / f"docs/zone-plate-{name}.png").read_bytes())
            self.launch(f"{plate} ! {element} ! {size} ! filesink location=made")
            self.assertEqual(self.decode("shown", "GRAY8"), (self.folder / "made").read_bytes())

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
