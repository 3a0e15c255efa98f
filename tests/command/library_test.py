"""libcudagray-media gives the command's frames.

Usage: library_test.py LIBRARY_USER [UNITTEST_ARGUMENT...]
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import LIMIT, CommandTestCase, noise

# TSan cannot see how the threads within one of FFmpeg's decoders keep order. On one core each has one.
ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
SEVERAL_DECODERS = ["env", "CUDAGRAY_SPLIT_ALWAYS=1", *ONE_CORE]


class LibraryTest(CommandTestCase):
    def test_each_kind_of_source(self):
        clip = noise(30, 48, 64)
        open_groups = "-c:v libx264 -pix_fmt yuv420p -x264-params keyint=8:open-gop=1:b-adapt=0"
        (self.folder / "folder").mkdir()
        self.make("folder/%d.png", clip)
        self.convert("folder", "stack.tif")
        self.put("cut.tif", self.get("stack.tif")[:9999])
        videos = {"in.mp4": open_groups, "in.ts": open_groups, "in.wmv": "-g 8", "in.mjpeg": ""}
        videos["closed.mp4"] = open_groups.replace("keyint=8:open-gop=1", "keyint=4")
        for name in [
            "folder",
            "stack.tif",
            *(self.make(name, clip, how) for name, how in videos.items()),
        ]:
            expected = self.frames("--size=33x", "--depth=16", "--n-threads=1", name).tobytes()
            for prefix, threads in [([], "1"), (SEVERAL_DECODERS, "0")]:
                with self.subTest(name, threads=threads):
                    run = subprocess.run(
                        [*prefix, LIBRARY_USER, name, threads, "cut.tif"],
                        cwd=self.folder,
                        capture_output=True,
                        timeout=LIMIT,
                        check=False,
                    )
                    self.assertEqual((run.returncode, run.stderr), (0, b""))
                    self.assertEqual(run.stdout, expected)


if __name__ == "__main__":
    LIBRARY_USER = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
