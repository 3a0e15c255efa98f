"""Builds and installs a copy of the working tree, as a new user would. It runs outside meson."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from new_user import EXAMPLE, EXAMPLE_PRINTS, NewUserTestCase
from support import code_in

PLUGIN = "libgstcudagray.so"
# For the builds that test only where files go, as nvcc is slow.
QUICK = ["-Dcuda=disabled", "-Dtests=disabled"]
# For those that keep CUDA. The test of scripts/demo builds every architecture.
ONE_ARCHITECTURE = "cuda-architectures=75"


class InstallTest(NewUserTestCase):
    def assert_found_in(self, folder, *wrapper):
        details = self.call(*wrapper, "gst-inspect-1.0", "cudagray")
        self.assertIn(folder, Path(re.search(r"Filename +(.*)", details)[1]).resolve().parents)

    def test_a_tarball_installs_for_one_user(self):
        self.make_repository()
        self.call("meson", "setup", "build", *QUICK, folder="origin")
        self.call("meson", "dist", "-C", "build", "--no-tests", folder="origin")
        [tarball] = self.work.glob("origin/build/meson-dist/*.tar.xz")
        shutil.unpack_archive(tarball, self.work)
        [source] = self.work.glob("gst-cuda-gray-*")
        options = [f"--prefix={self.home}/.local", f"-D{ONE_ARCHITECTURE}", "-Dcommand=disabled"]
        self.call("meson", "setup", "build", *options, folder=source)
        self.call("meson", "configure", "build", "-Dtests=disabled", folder=source)
        self.assertNotIn(
            "GST_PLUGIN_PATH", self.call("meson", "install", "-C", "build", folder=source)
        )
        shutil.rmtree(self.work)
        self.work.mkdir()

        self.assert_found_in(self.home)
        self.assert_both_elements_work()
        [plugin] = {path.resolve() for path in self.home.rglob(PLUGIN)}
        self.assert_self_contained(plugin)
        self.use_library_in(self.home)
        self.assert_library_works()

    def test_a_clone_installs_under_any_prefix(self):
        self.call("git", "clone", self.make_repository().as_uri(), "clone")
        build = self.work / "clone/build"  # Where the demo has it, so that ccache has the objects.
        self.call("meson", "setup", build, "clone", *QUICK)
        self.call("meson", "compile", "-C", build)
        self.assert_found_in(build, "meson", "devenv", "-C", build)

        def install(prefix, *options):
            self.call("meson", "configure", build, f"--prefix={prefix}")
            return self.call("meson", "install", "-C", build, *options)

        scanned = self.call("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip()
        taken = Path(scanned, PLUGIN).is_file() and not Path(scanned, PLUGIN).is_symlink()
        can_link = not taken and (
            os.access(scanned, os.W_OK) or not os.access("/usr/local", os.W_OK)
        )
        for prefix in ["/usr", "/usr/local"]:
            with self.subTest(prefix):
                root = self.work / ("root" + prefix.replace("/", "-"))
                if prefix == "/usr/local" and not can_link or not scanned.startswith("/usr/lib"):
                    self.skipTest(f"this machine's {scanned} cannot be given a link")
                self.assertNotIn("GST_PLUGIN_PATH", install(prefix, f"--destdir={root}"))
                entry = Path(f"{root}{scanned}", PLUGIN)
                plugin = Path(f"{root}{entry.readlink()}") if entry.is_symlink() else entry
                self.assertIn(Path(f"{root}{prefix}"), plugin.parents)
                self.assert_self_contained(plugin)

        install(self.home / ".local")
        self.call("ninja", "-C", build, "uninstall")
        self.assertEqual(
            [name for *_, names in os.walk(self.home / ".local") for name in names], []
        )

        elsewhere = self.folder / "it's elsewhere"
        last_line = install(elsewhere).splitlines()[-1]
        variable, value = re.search(r"Set (\w+)=(.*) for GStreamer", last_line).groups()
        shutil.rmtree(self.work)
        self.work.mkdir()
        self.assert_command_works(elsewhere / "bin/cudagray")
        self.env[variable] = value
        self.assert_found_in(elsewhere)
        self.assert_both_elements_work()

    def test_it_builds_as_a_subproject(self):
        self.copy_source("subprojects/gst-cuda-gray")
        (self.work / "meson.build").write_text(
            "project('application', 'c')\n"
            "gray = subproject('gst-cuda-gray')\n"
            "test('inspect', find_program('gst-inspect-1.0'), args: 'cudargbtogray',\n"
            "     env: {'GST_PLUGIN_PATH': gray.get_variable('plugin_dir')},\n"
            "     depends: gray.get_variable('plugin'))\n"
        )
        options = [f"--prefix={self.home}/.local", f"-Dgst-cuda-gray:{ONE_ARCHITECTURE}"]
        self.call("meson", "setup", "build", *options)
        self.assertRegex(self.call("meson", "test", "-C", "build"), r"1/1 .*inspect +OK")
        for entry in json.loads((self.work / "build" / "compile_commands.json").read_text()):
            self.assertEqual(re.findall(r" -O\d", entry["command"])[-1], " -O3")
        self.call("meson", "install", "-C", "build")
        shutil.rmtree(self.work)
        self.assert_both_elements_work()

    def test_the_library_is_a_subproject_that_needs_no_gstreamer(self):
        self.copy_source("subprojects/gst-cuda-gray")
        (self.work / "example.cpp").write_text(EXAMPLE)
        [usage] = [block for block in code_in("install.md", "meson") if "fallback" in block]
        (self.work / "meson.build").write_text("project('application', 'cpp')\n" + usage)
        log = self.call("meson", "setup", "build", f"-Dgst-cuda-gray:{ONE_ARCHITECTURE}")
        self.assertNotRegex(log, "(?i)gstreamer|glib")
        self.call("meson", "compile", "-C", "build")
        self.assertEqual(self.call("build/example"), EXAMPLE_PRINTS)


if __name__ == "__main__":
    unittest.main(verbosity=2)
