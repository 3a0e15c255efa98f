"""What the launch tests share: a launcher, the formulas, a work folder and the rule for no GPU."""

import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PIPELINES = Path(__file__).resolve().parents[2] / "pipelines"
# Unlike subprocess's own time limit, this ends a script's children too.
TIME_LIMIT = ["timeout", "--verbose", "--signal=KILL", "120"]


class FolderTestCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


def launch(pipeline, *options, **run_options):
    """Returns what the pipeline printed."""
    command = [*TIME_LIMIT, PIPELINES / "launch.sh", *options, *pipeline.split()]
    return subprocess.check_output(command, **run_options)


def bt601(rgb):
    pixels = zip(rgb[0::3], rgb[1::3], rgb[2::3])
    return bytes((9798 * r + 19235 * g + 3735 * b + 16384) // 32768 for r, g, b in pixels)


def full_range(luma):
    levels = [min(max(math.floor((y - 16) * 255 / 219 + 0.5), 0), 255) for y in range(256)]
    return luma.translate(bytes(levels))


def skip(reason):
    print("SKIP:", reason)
    sys.exit(77)


def require_gpu():
    """Only a fallback to the CPU is a skip. A broken plugin or GPU must fail."""
    backend = "cuda" if os.environ.get("CUDAGRAY_REQUIRE_GPU") == "1" else "auto"
    pipeline = f"videotestsrc num-buffers=1 ! cudargbtogray backend={backend} ! fakesink"
    if "backend=(string)cpu" in launch(pipeline, "-v", text=True):
        skip("no GPU, or a build without CUDA")
