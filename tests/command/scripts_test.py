"""The scripts in pipelines/, and the pictures and pipelines that the docs show."""

import os
import re
import shutil
import signal
import subprocess
import unittest

import numpy as np
from harness import BARS, H264, CommandTestCase, counting, encoded, gray_of, noise
from PIL import Image
from support import NAMES, PIPELINES, ROOT, TIME_LIMIT, launch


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

    def test_the_scripts_that_write_take_any_name(self):
        for name in [NAMES[0], "-%05d"]:
            with self.subTest(name):
                self.put(name, self.get(self.make("in.mkv", counting(4)[1:], "-c:v ffv1")))
                self.script("picture.sh", name, name + ".PNG")
                self.assert_near(self.picture(name + ".PNG"), counting(2)[1])
                self.script("video-file.sh", name, name + ".webm")
                self.assert_near(self.frames("--", name + ".webm"), counting(4)[1:], 2)
                self.script("test-pattern.sh", name)
                self.assertEqual(self.picture(name).shape, (720, 1280))
                # White, yellow, cyan, green, magenta, red and blue.
                bars = self.picture(name)[0, 90::183]
                self.assertEqual(list(bars), [255, 226, 179, 150, 105, 76, 29])

    def test_errors_are_one_line_with_the_scripts_name(self):
        for status, error, name, *arguments in [
            (1, "picture.sh: cannot read missing: no such file", "picture.sh", "missing", "o.png"),
            (1, "video-file.sh: cannot read missing.*", "video-file.sh", "missing", "o.mp4"),
            (1, "qr-code.sh: cannot read missing: no such file", "qr-code.sh", "missing"),
            (1, "test-pattern.sh: cannot write no/o.png.*", "test-pattern.sh", "no/o.png"),
            (2, "usage: picture.sh .*", "picture.sh", "in", "o.mp4"),
            (2, "usage: video-file.sh .*", "video-file.sh", "in", "o.png"),
            (2, "usage: qr-code.sh .*", "qr-code.sh"),
        ]:
            with self.subTest(error):
                run = self.run_script(name, *arguments)
                self.assertRegex(run.stderr.decode(), rf"\A{error}\n\Z")
                self.assertEqual(run.returncode, status)

    def test_what_pick_element_prints_converts(self):
        elements = self.script("pick-element.sh", "filesrc", "location=in")
        rgb = noise(7, 12, 3)
        gray = launch(f"fdsrc ! pngdec ! {elements} ! fdsink", "-q", input=encoded(rgb, "png"))
        self.assertEqual(list(gray), list(gray_of(rgb).ravel()))

    def with_launcher(self, body):
        self.write_script("bin/gst-launch-1.0", body)
        return os.environ | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def test_camera_with_files_for_the_sensor_and_the_window(self):
        arguments = '$(echo "$@" | sed "s/autovideosink/filesink location=screen/")'
        env = self.with_launcher(f"exec '{shutil.which('gst-launch-1.0')}' {arguments}")
        self.script("camera.sh", self.make("in.mkv", counting(3), "-c:v ffv1"), env=env)
        self.assertEqual(self.get("screen"), counting(3).tobytes())
        run = self.run_script("camera.sh", "missing", env=env)
        self.assertEqual(run.stderr, b"camera.sh: cannot read missing: no such file\n")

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


class DocsTest(CommandTestCase):
    def test_the_readme_shows_the_gray_of_its_color_picture(self):
        with Image.open(ROOT / "docs/color.png") as color:
            expected = gray_of(np.asarray(color.convert("RGB")))
        self.assert_near(self.picture(ROOT / "docs/gray.png"), expected)

    def test_the_readme_shows_what_its_zone_plate_becomes(self):
        plate = (
            "videotestsrc num-buffers=1 pattern=zone-plate kx2=128 ky2=128"
            " ! video/x-raw,format=GRAY8,width=1200,height=1200"
        )
        for name, element in [("area", "cudatogray"), ("videoscale", "videoscale")]:
            made = launch(f"{plate} ! {element} ! video/x-raw,width=240,height=240 ! fdsink", "-q")
            self.assertEqual(self.picture(ROOT / f"docs/zone-plate-{name}.png").tobytes(), made)

    def test_each_recipe_runs_as_it_is_pasted(self):
        self.put("photo.jpg", encoded(BARS, "jpeg", quality=100))
        self.make("video.mp4", np.stack([BARS] * 3), f"{H264} -pix_fmt yuv420p")
        subprocess.check_call(["qrencode", "-o", self.folder / "code.png", "found"])
        page = (ROOT / "docs/recipes.md").read_text()
        recipes = re.findall(r"```sh\n(gst-launch-1.0 (?!v4l2src).*?)```", page, re.DOTALL)
        command = [*TIME_LIMIT, "sh", "-ec", "".join(recipes)]
        self.assertIn(b"symbol=(string)found", subprocess.check_output(command, cwd=self.folder))
        self.assert_near(self.picture("gray.png"), BARS, 1)
        self.assertEqual(self.picture("gray16.png").max(), 65535)
        self.assert_near(self.played("gray.mp4"), np.stack([BARS] * 3), 6)
        self.assertEqual(len(self.get("gray.raw")), 3 * 224 * 224)

    def test_gst_launch_shows_the_timing_of_each_frame(self):
        pipeline = "videotestsrc num-buffers=3 ! cudargbtogray timing=true ! fakesink"
        log = launch(pipeline, "-m", text=True)
        self.assertEqual(len(re.findall(r"cudagray-timing, .*total-time=\(guint64\)[1-9]", log)), 3)


if __name__ == "__main__":
    unittest.main(verbosity=2)
