"""A new home, a copy of the working tree, and checks of what is installed from it."""

import os
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from support import ROOT, FolderTestCase, bt601, code_in, full_range, launch

EXAMPLE = code_in("library.md", "cpp")[0]
EXAMPLE_PRINTS = "host: {} {}\n".format(*bt601(bytes([255, 0, 0, 0, 0, 255])))


class NewUserTestCase(FolderTestCase):
    def setUp(self):
        super().setUp()
        self.home = self.folder / "home"
        self.work = self.folder / "work"
        self.work.mkdir()
        foreign = ("GST_", "XDG_", "GIT_", "DESTDIR")
        self.env = {name: os.environ[name] for name in os.environ if not name.startswith(foreign)}
        # Python packages that pip put in the real home, meson perhaps, must still be found.
        self.env.setdefault("PYTHONUSERBASE", str(Path.home() / ".local"))
        self.env.setdefault("CCACHE_DIR", str(Path.home() / ".cache" / "ccache"))
        self.env["HOME"] = str(self.home)

    def call(self, *command, folder=".", status=0):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        run = subprocess.run(command, cwd=self.work / folder, env=self.env, check=False, **options)
        self.assertEqual(run.returncode, status, run.stdout)
        return run.stdout

    def copy_source(self, name):
        ignored = shutil.ignore_patterns(".*", "build*", "demo-output", "dist", "__pycache__")
        return shutil.copytree(ROOT, self.work / name, ignore=ignored)

    def make_repository(self):
        path = self.copy_source("origin")
        author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in [["init"], ["add", "."], [*author, "commit", "-m", "Copy"]]:
            self.call("git", *arguments, folder="origin")
        return path

    def assert_both_elements_work(self):
        frame = random.Random(1).randbytes(8 * 4 * 3)
        for name, element, data, expected in [
            ("rgb", "cudargbtogray", frame, bt601(frame)),
            ("i420", "cudayuvtogray", frame[:48], full_range(frame[:32])),
        ]:
            parser = f"rawvideoparse format={name} width=8 height=4"
            pipeline = f"fdsrc ! {parser} ! {element} ! fdsink"
            self.assertEqual(launch(pipeline, "-q", input=data, env=self.env), expected)

    def assert_self_contained(self, plugin):
        symbols = self.call("nm", "--dynamic", "--defined-only", "--just-symbols", plugin).split()
        self.assertEqual(symbols, ["gst_plugin_cudagray_get_desc", "gst_plugin_cudagray_register"])
        self.assertNotRegex(self.call("ldd", plugin), r"\blib(cuda|nv|npp|av)|not found")
        self.assertNotIn(str(self.work), self.call("readelf", "--dynamic", plugin))

    def use_library_in(self, root, prefix=None):
        """Points pkg-config to it. `prefix` is for an install that is not where it was meant to be."""
        [file] = root.rglob("cudagray.pc")
        for each in file.parent.glob("cudagray*.pc") if prefix else []:
            each.write_text(re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", each.read_text()))
        self.env["PKG_CONFIG_PATH"] = str(file.parent)

    def build_program(self, source, *packages, library="cudagray"):
        (self.work / "example.cpp").write_text(source)
        flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", library, *packages))
        strict = [] if packages else ["-Wall", "-Wextra", "-Wconversion", "-Wpedantic", "-Werror"]
        self.call("c++", "-std=c++17", *strict, "example.cpp", "-o", "example", *flags)
        return self.work / "example"

    def assert_library_works(self):
        self.assertEqual(self.call(self.build_program(EXAMPLE)), EXAMPLE_PRINTS)

    def assert_media_library_works(self):
        levels = range(0, 240, 4)
        frames = b"".join(b"FRAME\n" + bytes([level] * 16) for level in levels)
        (self.work / "clip.y4m").write_bytes(b"YUV4MPEG2 W4 H4 F10:1 Cmono\n" + frames)
        program = self.build_program(code_in("library.md", "cpp")[-1], library="cudagray-media")
        expected = [f"{time:.1f} s: {levels[int(time * 10)]}" for time in [4, 4.5, 5, 5.5, 3, 0]]
        self.assertEqual(self.call(program, "clip.y4m").splitlines(), expected)

    def assert_command_works(self, command):
        """Returns what it printed."""
        rgb = random.Random(2).randbytes(20 * 16 * 3)
        (self.work / "in.ppm").write_bytes(b"P6 20 16 255\n" + rgb)
        log = self.call(command, "in.ppm", "out.raw")
        self.assertEqual((self.work / "out.raw").read_bytes(), bt601(rgb))
        return log
