"""A folder of pictures becomes another, or one output."""

import os
import pty
import signal
import unittest

import tifffile
from harness import CommandTestCase, counting, encoded, noise
from picture_files import animated
from support import NAMES

FRAMES = counting(12)


class FoldersTest(CommandTestCase):
    def fill(self, names, frames=FRAMES):
        """The bytes decide the format, so all are PNG."""
        (self.folder / "in").mkdir()
        for name, frame in zip(names, frames):
            self.put(f"in/{name}", encoded(frame, "png"))

    def assert_written(self, expected):
        files = [path for path in (self.folder / "out").rglob("*") if path.is_file()]
        names = [str(path.relative_to(self.folder / "out")) for path in files]
        self.assertCountEqual(names, expected)
        for name, pixels in expected.items():
            self.assert_near(self.picture(f"out/{name}"), pixels)

    def test_each_picture_gets_a_file_and_keeps_its_shape(self):
        frames = [noise(6 * (index + 1), 8) for index in range(len(NAMES))]
        self.fill([name + ".JPG" for name in NAMES], frames)
        run = self.convert("--size=4x", "--scale-method=nearest", "in/", "out/")
        self.assertRegex(run.stderr, rb"\Acudagray: 6 of 6 files in out/, \S+ files/s, backend cpu")
        self.assert_written({f"{name}.png": frame[::2, ::2] for name, frame in zip(NAMES, frames)})

    def test_two_inputs_never_share_an_output(self):
        names = {
            "a.jpg": "a.jpg.pgm",
            "a.jpg.png": "a.jpg~2.pgm",
            "a.png": "a.png.pgm",
            "B.png": "B.png.pgm",
            "b.png": "b.png~2.pgm",
            "c.d.png": "c.d.pgm",
        }
        self.fill(names)
        self.convert("--type=pgm", "in", "out")
        self.assert_written(dict(zip(names.values(), FRAMES)))

    def test_a_stack_loses_no_page(self):
        self.fill(["%d.png"])
        pages = [noise(4, 6), noise(6, 4)]
        self.put("in/%d.png.tif", animated(pages, "tiff"))
        self.convert("in", "out")
        self.assert_written(
            {"%d.png": FRAMES[0]} | {f"%d.png~2/0000{n}.png": pages[n] for n in [0, 1]}
        )
        self.convert("--type=tif", "in", "stacks")
        self.assert_near(tifffile.imread(self.folder / "stacks/%d.png.tif", key=1), pages[1])

    def test_times_in_seconds_are_in_order(self):
        self.fill(
            [
                "1305031102.05.png",
                "1305031102.175304.png",
                "1305031102.2.png",
                "1305031103.png",
                "v1.9.png",
                "v1.10.png",
            ]
        )
        self.assert_near(self.frames("in"), FRAMES[:6])

    def test_a_signal_ends_a_long_stack(self):
        self.fill([])
        self.put("in/a.tif", animated(noise(1, 2, 2).repeat(300, 0), "tiff"))
        with self.running("--size=4000x4000", "in", "out") as process:
            self.wait_for((self.folder / "out/a").exists)
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertLess(len(list(self.folder.glob("out/a/*"))), 300)

    def test_a_bad_file_is_named_and_does_not_stop_the_others(self):
        self.fill(["1.png", "3.png", "5.png"])
        self.put("in/2.jpg", encoded(noise(99, 99), "jpeg")[:3000])
        (self.folder / "in/4.png").symlink_to("missing")
        run = self.run_command("--quiet", "in", "out")
        self.assertEqual(run.returncode, 1)
        self.assertCountEqual(
            run.stderr.decode().splitlines(),
            [
                "cudagray: cannot convert in/2.jpg: it is truncated or damaged: the file ends early",
                "cudagray: cannot convert in/4.png: no such file",
            ],
        )
        self.assert_written(dict(zip(["1.png", "3.png", "5.png"], FRAMES)))

    def test_no_input_is_overwritten(self):
        self.fill(["1.png", "2.tif"])
        (self.folder / "link").symlink_to("in")
        for output in ["in", "link/", "in/2.tif", "in/%d.png"]:
            with self.subTest(output):
                self.assert_refused(".*: that would overwrite the input", "in", output)
        (self.folder / "out").mkdir()
        (self.folder / "out/1.png").symlink_to("../in/2.tif")
        self.assertEqual(self.run_command("in", "out").returncode, 1)
        self.assertEqual(self.get("in/2.tif"), encoded(FRAMES[1], "png"))

    def test_one_output_gets_the_pictures_in_natural_order(self):
        self.fill(
            ["9.png", "010.PNG", "11.jpeg", "a.png", "a2.png", "B1.Tif", "b02.bmp", "b10.png"]
        )
        for other in ["notes.txt", "._9.png", "clip.mp4"]:
            self.put(f"in/{other}", b"no picture")
        (self.folder / "in/folder.png").mkdir()
        self.assert_near(self.frames("in"), FRAMES[:8])
        self.assert_near(self.frames("--frames=3", "in"), FRAMES[:3])
        self.convert("in", "out.mp4")
        self.assert_near(self.played("out.mp4"), FRAMES[:8], 2)

        self.put("in/10a.png", b"no picture")
        run = self.run_command("in", "-")
        self.assertEqual((run.returncode, run.stdout), (1, FRAMES[:2].tobytes()))
        self.assertIn(b"cannot convert in: in/10a.png: it is damaged", run.stderr)
        self.assert_near(self.frames("--keep-going", "in"), FRAMES[:8])

    def test_a_terminal_gets_progress_and_ctrl_c_leaves_whole_files(self):
        self.fill(["0.png"], noise(1, 1000, 1000))
        for index in range(1, 5000):
            os.link(self.folder / "in/0.png", self.folder / f"in/{index}.png")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        with self.running("in", "out", stderr=terminal) as process:
            self.assertRegex(
                os.read(screen, 999), rb"\r\d+ of 5000 files \(\d+%, [\d:]+ left\), .* files/s"
            )
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertIn(b"interrupted: ", os.read(screen, 9999))
        for path in (self.folder / "out").iterdir():
            self.assert_near(self.picture(path), noise(1000, 1000))


if __name__ == "__main__":
    unittest.main(verbosity=2)
