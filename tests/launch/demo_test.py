"""scripts/demo as a new user runs it. It builds in build/, so it runs outside meson."""

import subprocess
import unittest
from pathlib import Path

from PIL import Image
from support import ROOT, FolderTestCase, launch

DEMO = ROOT / "scripts" / "demo"
PNG_GRAY8 = bytes([8, 0])  # Bit depth and colour type, at byte 24.


class DemoTest(FolderTestCase):
    def demo(self, *arguments):
        command = [DEMO, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def result_of(self, *arguments):
        run = self.demo(*arguments)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertRegex(run.stderr, r"\Ademo: \d+ frames? of .*, backend \w+ \(.+\)\n\Z")
        return self.folder / Path(run.stdout.split("Result: ")[1].strip())

    def make_video(self, name):
        source = "videotestsrc num-buffers=5 ! video/x-raw,width=64,height=48"
        launch(f"{source} ! vp8enc ! webmmux ! filesink location=made", "-q", cwd=self.folder)
        return (self.folder / "made").rename(self.folder / name)

    def test_with_no_argument_a_pipeline_makes_gray_bars(self):
        result = ROOT / "demo-output/bars-gray.png"
        result.unlink(missing_ok=True)
        run = self.demo()
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertRegex(run.stdout, r"\nRunning: gst-launch-1\.0 .* ! cudargbtogray ! ")
        self.assertTrue(run.stdout.endswith(f"\nResult: {result}\n"))
        with Image.open(result) as picture:
            bars = [picture.getpixel((x, 0)) for x in range(90, 1280, 183)]
        self.assertEqual(bars, [255, 226, 179, 150, 105, 76, 29])

    def test_video_in_gives_video_out(self):
        video = self.make_video('it\'s "a" démo test!.webm')
        result = self.result_of(video)
        self.addCleanup(result.unlink)
        self.assertEqual(result.name, 'it\'s "a" démo test!-gray.webm')
        self.assertIn(b"V_VP9", result.read_bytes())

    def test_picture_in_gives_picture_out(self):
        (self.folder / "-a démo test").write_bytes(
            launch("videotestsrc num-buffers=1 ! pngenc ! fdsink", "-q")
        )
        result = self.result_of("-a démo test")
        self.addCleanup(result.unlink)
        self.assertEqual(result.read_bytes()[24:26], PNG_GRAY8)

    def test_files_beside_the_output_are_left_alone(self):
        output = self.folder / 'it\'s "grisé" !.PNG'
        neighbor = self.folder / (output.name + ".partial")
        neighbor.write_text("kept")
        self.result_of(ROOT / "docs/example.png", output.name)
        self.assertEqual(sorted(self.folder.iterdir()), [output, neighbor])
        self.assertEqual(neighbor.read_text(), "kept")
        self.assertEqual(output.stat().st_mode, neighbor.stat().st_mode)

    def test_bad_input_is_one_line_and_keeps_the_output(self):
        output = self.folder / "kept.png"
        output.write_text("kept")
        (self.folder / "empty").touch()
        for source in ["missing.png", "empty", ".", __file__]:
            run = self.demo(source, output)
            self.assertEqual(run.returncode, 1)
            self.assertRegex(run.stderr, r"\Ademo: cannot .*\S\n\Z")
            self.assertEqual(output.read_text(), "kept")
            self.assertEqual(sorted(self.folder.iterdir()), [self.folder / "empty", output])


if __name__ == "__main__":
    unittest.main(verbosity=2)
