"""Builds the Python package with pip against the system's libraries. It runs outside meson."""

import os
import shutil
import sys
import unittest

from new_user import NewUserTestCase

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


class PipTest(NewUserTestCase):
    def test_a_build_from_git_works_without_its_source(self):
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


if __name__ == "__main__":
    unittest.main(verbosity=2)
