"""Builds the Debian packages from a copy of the working tree, and uses their files alone."""

import re
import shutil
import subprocess
import unittest

from new_user import NewUserTestCase
from support import ROOT


class PackageTest(NewUserTestCase):
    def test_it_builds_passes_lintian_and_runs(self):
        self.copy_source("source")
        self.call("dpkg-buildpackage", "-b", "-us", "-uc", folder="source")
        [changes] = self.work.glob("*.changes")
        self.call("lintian", "--fail-on", "error", changes)
        [package] = self.work.glob("gst-cuda-gray_*.deb")
        root = self.folder / "root"
        for part in [package, *self.work.glob("cudagray_*.deb")]:
            self.call("dpkg", "--extract", part, root)
        self.assertNotIn("libav", self.call("dpkg-deb", "--field", package, "Depends"))
        libraries = self.folder / "libraries"
        for library in self.work.glob("libcudagray*.deb"):
            self.call("dpkg", "--extract", library, libraries)
        shutil.rmtree(self.work / "source")

        command = root / "usr/bin/cudagray"
        self.assert_command_works(command)
        self.assertIn("1 frame", self.call(command, "in.ppm", "out.webm"))
        version = self.call("dpkg-deb", "--field", package, "Version")
        self.assertEqual(self.call(command, "--version"), f"cudagray {version}")
        self.assertTrue((root / "usr/share/man/man1/cudagray.1.gz").is_file())

        scanned = self.call("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip()
        self.env["GST_PLUGIN_PATH"] = f"{root}{scanned}"
        plugin = root / scanned[1:] / "libgstcudagray.so"
        self.assert_self_contained(plugin)
        self.assert_both_elements_work()
        has_nvcc = subprocess.run(ROOT / "scripts/find-nvcc", check=False).returncode == 0
        sections = self.call("readelf", "--section-headers", plugin)
        self.assertEqual(bool(re.search(r"\.nv_fatbin", sections)), has_nvcc)

        self.use_library_in(libraries, libraries / "usr")
        self.env["LD_LIBRARY_PATH"] = str(next(libraries.rglob("libcudagray.so")).parent)
        self.assert_library_works()
        self.assert_media_library_works()


if __name__ == "__main__":
    unittest.main(verbosity=2)
