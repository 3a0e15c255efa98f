"""Builds the Python package with pip, and uses it in a new environment. It runs outside meson."""

import os
import shutil
import socket
import sys
import unittest

from new_user import NewUserTestCase
from support import PIPELINES, ROOT

# The default stage tests the package with CUDA, and optimised.
QUICK = ["--config-settings=setup-args=-D" + name for name in ["cuda=disabled", "optimization=1"]]

USES_IT = """
import cudagray, importlib.metadata, numpy
assert "venv" in cudagray.__file__
assert cudagray.__version__ == importlib.metadata.version("cudagray")
assert cudagray.to_gray(numpy.array([[[255, 0, 0]]], "u1"), "RGB") == 76
[frame] = cudagray.frames(pipeline="videotestsrc pattern=white num-buffers=1", size=(2, 1))
assert numpy.asarray(frame).tolist() == [[255, 255]]
try:
    next(cudagray.frames(pipeline="videotestsrc", device="cuda"))
except cudagray.SourceError as error:
    print(error)
"""

MAKES_VIDEOS = """
import media, numpy, pathlib, reference
pathlib.Path("videos/it's more").mkdir(parents=True)
pathlib.Path("videos/notes.txt").write_text("These are no video.")
names = {"a.mp4": 3, "b.mkv": 40, "it's more/c.mp4": 7}
videos = {name: media.write_video("videos/" + name, count) for name, count in names.items()}
videos["short.mkv"] = media.write_video("whole.mkv", 4)[:3]
whole = pathlib.Path("whole.mkv").read_bytes()
pathlib.Path("videos/short.mkv").write_bytes(whole[: len(whole) * 7 // 8])
numpy.savez("expected", **{name: reference.scale(videos[name], (50, 31)) for name in videos})
"""

CHECKS_ROWS = """
import numpy, pyarrow.parquet, ray.data
table = pyarrow.parquet.read_table("gray")
expected = numpy.load("expected.npz")
rows = {(row["video"], row["number"]): row for row in table.to_pylist()}
assert len(rows) == len(table) == 53
for name in expected:
    for number, gray in enumerate(expected[name]):
        assert abs(rows[name, number]["timestamp"] - number / 25) < 1e-6
        assert numpy.array_equal(rows[name, number]["gray"], gray)
"""


class WheelTest(NewUserTestCase):
    def test_a_wheel_from_git_works_alone_and_on_a_ray_cluster(self):
        self.call(sys.executable, "-m", "venv", self.folder / "venv")
        python = self.folder / "venv/bin/python"
        pip = [python, "-m", "pip", "--disable-pip-version-check"]
        self.call(*pip, "install", "pip>=23.1")  # Before, only the last setting counts.
        origin = self.make_repository()
        self.call(*pip, "wheel", "--no-deps", *QUICK, f"git+{origin.as_uri()}")
        shutil.rmtree(origin)
        self.call(*pip, "install", "--no-compile", *self.work.glob("cudagray-*.whl"))
        self.assertIn("built without CUDA", self.call(python, "-c", USES_IT))
        [package] = self.folder.glob("venv/lib/*/site-packages/cudagray")
        self.assertLessEqual({"py.typed", "_arrays.pyi", "_frames.pyi"}, set(os.listdir(package)))

        self.call(*pip, "install", "--no-compile", "ray[data]>=2.50,<3")
        # Even with its statistics off, Ray asks cloud providers' addresses where it is running.
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.env |= {
            "http_proxy": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "no_proxy": "localhost,127.0.0.1",
            "PYTHONPATH": str(ROOT / "tests/python"),
            "RAY_ADDRESS": "local",
            "RAY_USAGE_STATS_ENABLED": "0",
        }
        self.call(python, "-c", MAKES_VIDEOS)
        example = [python, PIPELINES / "ray_videos.py", "--size", "50", "31", "videos", "gray"]
        log = self.call(*example, status=1)
        self.assertRegex(log, r"(?m)^cannot read '.*/notes\.txt': ")
        self.assertRegex(log, r"(?m)^cannot read '.*/short\.mkv': it is truncated")
        self.call(python, "-c", CHECKS_ROWS)


if __name__ == "__main__":
    unittest.main(verbosity=2)
