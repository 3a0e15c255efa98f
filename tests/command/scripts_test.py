"""The scripts in pipelines/.

Usage: scripts_test.py FAKE_CAMERA_LIBRARY [UNITTEST_ARGUMENT...]
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from harness import BARS, COMMAND, H264, CommandTestCase
from support import NAMES, PIPELINES, TIME_LIMIT, launch

# White, yellow, cyan, green, magenta, red and blue.
BARS_IN_GRAY = [255, 226, 179, 150, 105, 76, 29]


class ScriptsTest(CommandTestCase):
    def run_script(self, name, *arguments, **options):
        command = [*TIME_LIMIT, PIPELINES / name, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=False, **options)

    def script(self, name, *arguments, **options):
        run = self.run_script(name, *arguments, **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout.decode(errors="replace")

    def qr_code(self, text):
        """Dark blue on a clear ground, whose own colour is the same."""
        colors = ["--foreground=0000a0", "--background=0000a000"]
        command = ["qrencode", "--type=PNG32", "--size=5", *colors, "--output=-"]
        return subprocess.check_output(command, input=text.encode())

    def test_test_pattern_takes_any_name(self):
        for name in NAMES:
            with self.subTest(name):
                self.script("test-pattern.sh", self.put(name, bytes(99999)))
                self.assertTrue(self.get(name).endswith(b"IEND\xaeB`\x82"))
                self.assertEqual(self.picture(name).shape, (720, 1280))
                self.assertEqual(list(self.picture(name)[0, 90::183]), BARS_IN_GRAY)

    def test_errors_name_their_cause(self):
        for error, name, *arguments in [
            ("cannot read missing: no such file", "qr-code.sh", "missing"),
            ("usage: qr-code.sh", "qr-code.sh"),
            ("no/o.png", "test-pattern.sh", "no/o.png"),
            ("missing", "camera.sh", "missing"),
        ]:
            with self.subTest(error):
                run = self.run_script(name, *arguments)
                self.assertRegex(run.stderr.decode(), error)
                self.assertNotEqual(run.returncode, 0)

    def with_launcher(self, body):
        self.write_script("bin/gst-launch-1.0", body)
        return os.environ | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def test_camera_with_a_made_up_sensor_and_a_file_for_the_window(self):
        edits = "s/autovideosink/filesink location=screen/; s/v4l2src/& num-buffers=3 io-mode=mmap/"
        launcher = shutil.which("gst-launch-1.0")
        env = self.with_launcher(f"""exec '{launcher}' $(echo "$@" | sed "{edits}")""") | {
            "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {FAKE_CAMERA}",
            "CAMERA_FOURCC": "YUYV",
            "CAMERA_FRAME": self.put("frame", bytes([16, 128, 235, 128]) * (BARS.size // 2)),
        }
        (self.folder / NAMES[0]).symlink_to("/dev/zero")
        self.script("camera.sh", NAMES[0], env=env)
        self.assertEqual(self.get("screen"), bytes([0, 255]) * (3 * BARS.size // 2))

    def test_launch_ends_a_launcher_that_waits_after_an_error(self):
        env = self.with_launcher("echo 'ERROR: early' >&2; exec env --default-signal sleep 999")
        run = self.run_script("launch.sh", env=env)
        self.assertEqual((run.returncode, run.stderr), (-signal.SIGINT, b"ERROR: early\n"))

    def test_qr_code_prints_the_text_as_it_was_encoded(self):
        for text in [
            "https://example.org/?a=1&b=%20;c",
            "say \"hello\", it's 5 o'clock!",
            "C:\\new\\0101\\\\ 100%s\\",
            "Привет, мир",
            "two\nlines",
            "x, symbol=(string)y, quality=(int)1",
        ]:
            with self.subTest(text):
                self.put(NAMES[0], self.qr_code(text))
                self.assertEqual(self.script("qr-code.sh", NAMES[0]), text + "\n")

    def test_qr_code_scans_each_frame_of_a_video(self):
        code = self.frames("-", input=self.qr_code("frame"))[0]
        self.make("in.mp4", np.stack([code, code * 0, code]), f"{H264} -pix_fmt yuv444p")
        self.assertEqual(self.script("qr-code.sh", "in.mp4"), "frame\n" * 2)

    def test_an_interrupted_launch_finishes_its_file(self):
        pipeline = "videotestsrc ! pngenc ! qtmux ! filesink location=out"
        command = [PIPELINES / "launch.sh", "-e", *pipeline.split()]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE) as process:
            next(line for line in process.stdout if b"New clock" in line)
            process.send_signal(signal.SIGINT)
            process.communicate()
        self.assertEqual(process.returncode, 0)
        self.assertIn(b"moov", self.get("out"))

    def test_gst_launch_shows_the_timing_of_each_frame(self):
        pipeline = "videotestsrc num-buffers=3 ! cudargbtogray timing=true ! fakesink"
        log = launch(pipeline, "-m", text=True)
        self.assertEqual(len(re.findall(r"cudagray-timing, .*total-time=\(guint64\)[1-9]", log)), 3)


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
    FAKE_CAMERA = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
