"""scripts/demo as a new user runs it. It builds in build/, so it runs outside meson."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from support import launch

DEMO = Path(__file__).resolve().parents[2] / "scripts" / "demo"
PNG_GRAY8 = bytes([8, 0])  # Bit depth and colour type, at byte 24.


def demo(*arguments):
    return subprocess.run([DEMO, *arguments], capture_output=True, text=True, check=False)


class DemoTest(unittest.TestCase):
    def result_of(self, *arguments, element="cudargbtogray"):
        run = demo(*arguments)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertRegex(run.stdout, r"Backend: (cpu|cuda) \(.+\)\n")
        self.assertIn(f"Element: {element}\n", run.stdout)
        return Path(run.stdout.split("Result: ")[1].strip())

    def test_default_run_makes_a_gray_png(self):
        self.assertEqual(self.result_of().read_bytes()[24:26], PNG_GRAY8)

    def test_video_in_gives_video_out(self):
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder, 'it\'s "a" demo test!.webm')
            source = "videotestsrc num-buffers=5 ! vp8enc ! webmmux ! fdsink"
            video.write_bytes(launch(source, "-q"))
            result = self.result_of(video, element="cudayuvtogray")
        self.addCleanup(result.unlink)
        self.assertEqual(result.suffix, ".webm")
        self.assertIn(b"V_VP9", result.read_bytes())

    def test_files_beside_the_output_are_left_alone(self):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "gray.png")
            neighbor = Path(folder, "gray.png.partial")
            neighbor.write_text("kept")
            self.result_of(self.result_of(), output)
            self.assertEqual(sorted(Path(folder).iterdir()), [output, neighbor])
            self.assertEqual(neighbor.read_text(), "kept")
            self.assertEqual(output.stat().st_mode, neighbor.stat().st_mode)

    def test_bad_input_is_one_line_and_keeps_the_output(self):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "kept.png")
            output.write_text("kept")
            empty = self.enterContext(tempfile.NamedTemporaryFile()).name
            for source in [Path(folder, "missing.png"), empty, __file__]:
                run = demo(source, output)
                self.assertEqual(run.returncode, 1)
                self.assertRegex(run.stderr, r"\Ademo: cannot .*\S\n\Z")
                self.assertEqual(output.read_text(), "kept")
                self.assertEqual(list(Path(folder).iterdir()), [output])


if __name__ == "__main__":
    unittest.main(verbosity=2)
