"""The options that select frames, --info, and NumPy's files. tests/python tries more videos."""

import json
import os
import pty
import re
import time
import unittest

import numpy as np
from harness import H264, H265, CommandTestCase, counting, noise

CLIP = noise(50, 48, 64)
IN_GROUPS = f"{H264} -pix_fmt yuv420p -g 10"


class SelectionTest(CommandTestCase):
    def test_each_option_from_a_file_and_a_pipe(self):
        whole = self.frames(self.make("in.mp4", CLIP, IN_GROUPS))
        for options, expected in {
            "--start=1.01": whole[26:],
            "--end=0.4": whole[:10],
            "--step=7 --frames=3": whole[:15:7],
            "--fps=10": whole[np.ceil(np.arange(20) * 2.5).astype(int)],
            "--keyframes": whole[::10],
            "--start=0.5 --end=1.7 --keyframes --step=2 --reconnect": whole[[20, 40]],
        }.items():
            with self.subTest(options):
                self.assert_gives("in.mp4", expected, *options.split())

    def test_a_video_of_some_frames_begins_at_once_and_keeps_its_speed(self):
        self.make("in.mp4", counting(50), IN_GROUPS)
        self.convert("--start=1", "--step=5", "in.mp4", "out.mkv")
        self.assert_near(self.played("out.mkv"), counting(50)[25::5], 3)
        packets = self.ffmpeg("-i out.mkv -copyts -c copy -f framecrc -").decode()
        times = re.findall(r"^0, +\S+ +(\d+), +(\d+)", packets, re.MULTILINE)
        self.assertEqual(times, [(str(200 * number), "200") for number in range(5)])

    def test_what_selects_nothing_or_means_nothing_is_refused(self):
        self.make("in.mp4", CLIP, IN_GROUPS)
        self.assert_refused(
            ".*: it has no frame among those selected", "--start=2", "in.mp4", "o.png"
        )
        for options in [
            "--start=-1",
            "--start=1s",
            "--start=inf",
            "--end=nan",
            "--fps=0",
            "--step=0",
            "--start=2 --end=1",
        ]:
            with self.subTest(options):
                self.assert_refused("--[a-z]+ .*", *options.split(), "in.mp4", "o.png", status=2)

    def test_a_folder_is_selected_from_as_one_sequence(self):
        (self.folder / "in").mkdir()
        self.make("in/%d.png", CLIP)
        self.assert_near(self.frames("--step=9", "in"), CLIP[::9])
        self.assert_refused(
            "frames are selected from one sequence.*", "--step=9", "in", "out/", status=2
        )

    def test_only_damage_that_concerns_the_selection_counts(self):
        data = self.get(self.make("in.mp4", CLIP, f"{IN_GROUPS} -movflags faststart"))
        whole = self.frames("in.mp4")
        middle = len(data) // 2
        self.put("in.mp4", (data[:middle] + bytes(300) + data[middle + 300 :])[:-9999])
        self.assert_near(self.frames("--start=0.1", "--end=0.8", "in.mp4"), whole[3:20])
        self.assert_near(self.frames("--start=1.2", "--end=1.6", "in.mp4"), whole[30:40])
        for options, cause in {
            "--start=1.1 --end=1.6": b"damaged near frame 24",
            "--start=1.2": b"truncated",
        }.items():
            run = self.run_command(*options.split(), "in.mp4", "-")
            self.assertEqual(run.returncode, 1)
            self.assertIn(cause, run.stderr)

    def test_numpys_files(self):
        self.make("in.mp4", CLIP, IN_GROUPS)
        for depth in ["--depth=8", "--depth=16"]:
            self.convert(depth, "in.mp4", "out.npy")
            array = np.load(self.folder / "out.npy", mmap_mode="r")
            np.testing.assert_array_equal(array, self.frames(depth, "in.mp4"), strict=True)
        self.assert_refused(".*: a NumPy array needs a regular file", "--type=npy", "in.mp4", "-")

    def test_what_is_kept_of_an_array_loads(self):
        data = self.get(self.make("in.mkv", CLIP, IN_GROUPS))
        run = self.run_command(self.put("cut.mkv", data[: len(data) // 2]), "out.npy")
        count, name = re.search(rb"kept (\d+) frames .* in (\S+)", run.stderr).groups()
        self.assert_near(np.load(self.folder / name.decode()), self.frames("in.mkv")[: int(count)])

    def test_info(self):
        hdr = f"{H265} -pix_fmt yuv420p10le -color_trc smpte2084"
        video = {"codec": "hevc", "width": 64, "height": 48, "depth": 10, "transfer": "smpte2084"}
        length = {"frames": 50, "fps": 25, "duration": 2}
        (self.folder / "folder").mkdir()
        self.make("folder/%d.png", CLIP)
        for name, expected in {
            self.make("in.mp4", CLIP, hdr): video | length,
            self.make("in.ts", CLIP, hdr): video | length,
            "folder": video | length | {"codec": "png", "depth": 8, "transfer": None},
            "-": video | {"frames": None, "fps": 25, "duration": None},
        }.items():
            with self.subTest(name):
                run = self.convert("--info", name, input=self.get("in.ts"))
                self.assertEqual(json.loads(run.stdout), expected)
        self.assert_refused("cannot read missing: no such file", "--info", "missing")
        self.assert_refused("expected INPUT alone.*", "--info", "in.ts", "out.png", status=2)

    def test_progress_has_a_share_and_the_time_left(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        os.mkfifo(self.folder / "out.raw")
        self.make("in.mp4", CLIP, IN_GROUPS)
        with (
            self.running("--size=640x", "in.mp4", "out.raw", stderr=terminal),
            open(self.folder / "out.raw", "rb") as pipe,
        ):
            time.sleep(0.5)  # The line is first drawn after a moment.
            pipe.read()
            self.assertRegex(os.read(screen, 999), rb"\r1 frame of 640x480 \(\d+%, \d+:\d\d left\)")


if __name__ == "__main__":
    unittest.main(verbosity=2)
