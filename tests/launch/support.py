"""What the launch tests share: a launcher, the formulas, a work folder and the rule for no GPU."""

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PIPELINES = ROOT / "pipelines"
# Unlike subprocess's own time limit, this ends a script's children too.
TIME_LIMIT = ["timeout", "--verbose", "--signal=KILL", "120"]

# File names that a parser of pipelines, options or formats would misread.
NAMES = [
    'it\'s "a" vidéo ! $HOME *',
    "-v",
    "a=b,c;d(e)\\f%d",
    " two\nlines ",
    "NULL",
    os.fsdecode("Latin-1 é".encode("latin-1")),
]


class FolderTestCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write_script(self, name, body):
        script = self.folder / name
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f"#!/bin/sh\n{body}\n")
        script.chmod(0o755)
        return script


def launch(pipeline, *options, **run_options):
    """Returns what the pipeline printed."""
    command = [*TIME_LIMIT, PIPELINES / "launch.sh", *options, *pipeline.split()]
    return subprocess.check_output(command, **run_options)


def installed(element):
    return subprocess.run(["gst-inspect-1.0", "--exists", element], check=False).returncode == 0


def bt601(rgb):
    pixels = zip(rgb[0::3], rgb[1::3], rgb[2::3])
    return bytes((9798 * r + 19235 * g + 3735 * b + 16384) // 32768 for r, g, b in pixels)


def full_range(luma):
    levels = [min(max(math.floor((y - 16) * 255 / 219 + 0.5), 0), 255) for y in range(256)]
    return luma.translate(bytes(levels))


def code_in(page, language):
    """The blocks of that language in one of the docs."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text())


def skip(reason):
    print("SKIP:", reason)
    sys.exit(77)


def require_gpu():
    """Only a fallback to the CPU is a skip. A broken plugin or GPU must fail."""
    backend = "cuda" if os.environ.get("CUDAGRAY_REQUIRE_GPU") == "1" else "auto"
    pipeline = f"videotestsrc num-buffers=1 ! cudargbtogray backend={backend} ! fakesink"
    if "backend=(string)cpu" in launch(pipeline, "-v", text=True):
        skip("no GPU that this build can use")
