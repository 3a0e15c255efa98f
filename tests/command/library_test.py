"""libcudagray-media gives the command's frames.

Usage: library_test.py LIBRARY_USER [UNITTEST_ARGUMENT...]
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import LIMIT, CommandTestCase, noise

# TSan cannot see how the threads of FFmpeg's decoders keep order.
ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


class LibraryTest(CommandTestCase):
    def test_each_kind_of_source(self):
        clip = noise(30, 48, 64)
        open_groups = "-c:v libx264 -pix_fmt yuv420p -x264-params keyint=8:open-gop=1:b-adapt=0"
        (self.folder / "folder").mkdir()
        self.make("folder/%d.png", clip)
        self.convert("folder", "stack.tif")
        self.put("cut.tif", self.get("stack.tif")[:9999])
        videos = {"in.mp4": open_groups, "in.ts": open_groups, "in.wmv": "-g 8", "in.mjpeg": ""}
        for name in [
            "folder",
            "stack.tif",
            *(self.make(name, clip, how) for name, how in videos.items()),
        ]:
            with self.subTest(name):
                run = subprocess.run(
                    [LIBRARY_USER, name, "cut.tif"],
                    cwd=self.folder,
                    capture_output=True,
                    timeout=LIMIT,
                    check=False,
                )
                self.assertEqual((run.returncode, run.stderr), (0, b""))
                self.assertEqual(
                    run.stdout,
                    self.frames("--size=33x", "--depth=16", name, prefix=ONE_CORE).tobytes(),
                )


if __name__ == "__main__":
    LIBRARY_USER = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
