"""What a failure leaves of the input, of an older output, and of a recording."""

import os
import re
import subprocess
import unittest

import numpy as np
from harness import COMMAND, LIMIT, VIDEOS, CommandTestCase, counting, encoded, noise

FRAMES = noise(100, 48, 64) // 8 + counting(100) // 2


class SameFileTest(CommandTestCase):
    def test_the_input_is_never_the_output(self):
        clip = self.folder / self.make("clip.mp4", counting(3))
        (self.folder / "soft.mp4").symlink_to(clip)
        os.link(clip, self.folder / "hard.mkv")
        self.put("f007.png", encoded(FRAMES[0], "png"))
        (self.folder / "link12.png").symlink_to(clip)
        for *options, source, output in [
            ("clip.mp4", "clip.mp4"),
            ("clip.mp4", f"../{self.folder.name}/clip.mp4"),
            ("clip.mp4", "soft.mp4"),
            ("soft.mp4", "clip.mp4"),
            ("clip.mp4", "hard.mkv"),
            (clip.as_uri(), "clip.mp4"),
            ("--type=raw", "clip.mp4", "clip.mp4"),
            ("-", "clip.mp4"),
            ("/dev/stdin", "clip.mp4"),
            ("f007.png", "f007.png"),
            ("f007.png", "f%03d.png"),
            ("f007.png", "./f00%d.png"),
            ("clip.mp4", "link%d.png"),
        ]:
            with self.subTest(source=source, output=output), clip.open() as file:
                error = f"cannot write {re.escape(output)}: that would overwrite the input"
                self.assert_refused(error, *options, source, output, stdin=file)
        before = clip.read_bytes()
        with clip.open("a") as file:
            status = subprocess.call([COMMAND, "-q", clip, "-"], stdout=file, timeout=LIMIT)
        self.assertEqual((status, clip.read_bytes()), (1, before))
        self.convert("f007.png", "f%d.png")  # That would be f7.png.


class FullDiskTest(CommandTestCase):
    def setUp(self):
        super().setUp()
        self.video = self.get(self.make("in.mkv", FRAMES, "-c:v ffv1"))

    def test_a_file_leaves_the_output_as_it_was(self):
        self.make("in.mkv", np.concatenate([counting(1), noise(9, 48, 64)]), "-c:v ffv1")
        for output in [*VIDEOS, "out.raw", "out.pgm", "out.tif", "%01d.png"]:
            with self.subTest(output):
                self.put(output.replace("%01d", "0"), b"kept")
                error = f"cannot write {output}: [^;]*ile too large[^;]*"
                self.assert_refused(error, "in.mkv", output, prefix=["prlimit", "--fsize=2000"])
        self.assert_refused(".*: no space left on device", "--type=raw", "in.mkv", "/dev/full")
        error = "[^;]*space left[^;]*"
        self.assert_refused(error, "--type=mp4", "-", "/dev/full", input=self.video)

    def record(self, output, room, video):
        """Returns what the message says was kept, and where."""
        self.put(output.replace("%d", "0"), b"kept")
        run = self.run_command("-", output, input=video, prefix=["prlimit", f"--fsize={room}"])
        self.assertEqual((run.returncode, self.get(output.replace("%d", "0"))), (1, b"kept"))
        self.assertEqual(list(self.folder.glob(".*")), [])
        line = r"cudagray: cannot write .*ile too large.*; kept (.*) in (\S+\.partial-\S+)\n"
        return re.fullmatch(line, run.stderr.decode()).groups()

    def test_a_pipes_video_is_kept_and_plays(self):
        for output in VIDEOS:
            self.convert("-", output, input=self.video)
            whole, size = self.played(output), len(self.get(output))
            self.assert_near(self.frames(output), whole, 1)
            # In the last case, only the end finds no room.
            for room, least in [(size // 2, 25), (size - 10, 85)]:
                with self.subTest(output=output, room=room):
                    played = self.played(self.record(output, room, self.video)[1])
                    self.assertGreaterEqual(len(played), least)
                    self.assert_near(played[:-1], whole[: len(played) - 1])  # The last may be cut.

    def test_a_pipes_whole_frames_are_kept(self):
        amount, name = self.record("out.raw", int(7.5 * 48 * 64), self.video)
        self.assertEqual((amount, self.get(name)), ("7 frames of 64x48", FRAMES[:7].tobytes()))

        frames = np.concatenate([counting(3)[1:], noise(1, 48, 64)])
        amount, name = self.record(
            "%d.png", 2000, self.get(self.make("in.mkv", frames, "-c:v ffv1"))
        )
        self.assertEqual(amount, "2 frames of 64x48")
        self.assert_near(np.stack([self.picture(name), self.picture("1.png")]), frames[:2])
        self.assertEqual(len(list(self.folder.glob("*.png"))), 3)


if __name__ == "__main__":
    unittest.main(verbosity=2)
