"""The command line, each kind of output, and what becomes of the files that were there."""

import itertools
import os
import pty
import re
import select
import signal
import subprocess
import unittest

import numpy as np
from harness import BARS, H264, LIMIT, VIDEOS, CommandTestCase, counting, encoded, gray_of, noise
from support import NAMES, ROOT

GRAY = noise(7, 13)
# Root can read and write anything, unless it gives up these capabilities.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (
    os.getuid() == 0
)


class OptionsTest(CommandTestCase):
    def test_the_help_and_the_manual_page_have_the_same_options(self):
        helped = set(re.findall(r"--([a-z-]+)", self.convert("--help").stdout.decode()))
        manual = (ROOT / "tools/cudagray.1").read_text().replace("\\-", "-")
        self.assertEqual(set(re.findall(r"^\.TP\n.*--([a-z-]+)", manual, re.MULTILINE)), helped)

    def test_the_command_and_the_plugin_have_the_changelogs_version(self):
        version = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
        self.assertEqual(self.convert("--version").stdout.decode(), f"cudagray {version}\n")
        details = subprocess.check_output(["gst-inspect-1.0", "cudagray"], text=True)
        self.assertRegex(details, rf"Version +{version}\n")

    def test_wrong_arguments_are_one_line_and_status_2(self):
        for arguments, error in {
            "in": "expected INPUT and OUTPUT.*",
            "in out.bmp": "OUTPUT must .*",
            ". out.bmp": "OUTPUT must .*",
            "/dev/null out/": "OUTPUT can be a folder only if INPUT is one",
            "in png": "OUTPUT must .*",
            "in %d-%d.png": "OUTPUT can hold one number.*",
            "--url=odd://me:secret@host in -": r"Unknown option --url=odd://\*\*\*@host",
            "--colour in -": "Unknown option --colour",
            "--size=x in -": "--size takes .*",
            "--size=0x5 in -": "--size takes .*",
            "--size=5x262145 in -": "--size takes .*",
            "--crop=4x4 in -": "--crop takes WxH.*",
            "--crop=0x4+1+1 in -": "--crop takes .* a W and an H above 0.*",
            "--rotate=45 in -": "--rotate takes a multiple of 90.*",
            "--border-value=256 in -": "--border-value takes .*",
            "--frames=0 in -": "--frames takes .*",
            "--depth=12 in -": "--depth takes 8 or 16.*",
            "--depth=16 in out.mp4": "--depth 16 needs .*",
            "--method=green in -": "--method takes one of bt601, .*",
            "--significant-bits=4 in -": "--significant-bits takes .*",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(error, *arguments.split(), status=2)

    def test_options_reach_the_conversion(self):
        rgb = noise(8, 12, 3)
        self.put("in", encoded(rgb, "png"))
        for options, expected in {
            "--method=average": rgb.sum(axis=2) // 3,
            "--scale-method=nearest --size=6x": gray_of(rgb)[::2, ::2],
            "--size=1x1": np.round([[gray_of(rgb).mean()]]),
            "--crop=5x3+6+1 --rotate=90 --mirror": gray_of(rgb)[1:4, 6:11].T,
            "--rotate=-90 --size=8x15 --add-borders --border-value=9": np.pad(
                np.rot90(gray_of(rgb)), ((1, 2), (0, 0)), constant_values=9
            ),
            "--crop=3x3+2+2 --size=1x1 --scale-method=bilinear": gray_of(rgb)[3:4, 3:4],
        }.items():
            with self.subTest(options):
                self.assert_near(self.frames(*options.split(), "in")[0], expected)
        self.assert_refused(
            ".*crop must lie within the picture of 12x8.*", "--crop=5x5+0+4", "in", "-"
        )
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
        self.assert_refused("cannot convert in: .*CUDA.*", "--backend=cuda", "in", "-", env=hidden)

    def test_the_closing_line_has_frames_rate_and_backend(self):
        self.make("in.mkv", counting(5), "-c:v ffv1")
        line = (
            rb"\Acudagray: 3 frames of 64x48 in out.raw, \d+\.\d frames/s, backend cpu \(CPU\)\n\Z"
        )
        self.assertRegex(self.convert("--backend=cpu", "-n", "3", "in.mkv", "out.raw").stderr, line)
        self.assertEqual(self.get("out.raw"), counting(3).tobytes())
        self.assertEqual(self.convert("--quiet", "in.mkv", "out.raw").stderr, b"")

    def test_a_terminal_gets_progress_and_no_pixels(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        frame = encoded(GRAY, "ppm")
        with self.running(
            "-", "out.raw", stdin=subprocess.PIPE, stderr=terminal, bufsize=0
        ) as process:
            self.wait_for(
                lambda: process.stdin.write(frame) and select.select([screen], [], [], 0)[0]
            )
            self.assertRegex(os.read(screen, 999), rb"\r\d+ frames? of 13x7, .* frames/s")
        with self.running(self.put("in", frame), "-", stdout=terminal) as process:
            self.assertIn(b"cannot write standard output: it is a terminal", process.stderr.read())

    def test_verbose_shows_the_libraries_log(self):
        self.make("in.mp4", counting(3), f"{H264} -pix_fmt yuv420p")
        self.assertIn(b"decoding h264 on the CPU", self.convert("-v", "in.mp4", "-").stderr)
        self.assertIn(b"[libx264] ", self.convert("-v", "in.mp4", "out.mp4").stderr)


class OutputsTest(CommandTestCase):
    def test_pictures_hold_the_exact_pixels(self):
        deep = noise(7, 13, dtype=np.uint16)
        for pixels, depth in [(GRAY, "8"), (deep, "16")]:
            for output in ["out.png", "out.PGM", "out.tif"]:
                with self.subTest(depth=depth, output=output):
                    self.convert("--depth", depth, self.put("in", encoded(pixels, "png")), output)
                    self.assert_near(self.picture(output), pixels)
        self.convert(self.put("in", encoded(BARS, "png")), "out.jpg")
        self.assert_near(self.picture("out.jpg"), BARS, 1)

    def test_a_picture_is_the_first_frame_unless_its_name_has_a_number(self):
        self.make("in.mkv", counting(4)[1:], "-c:v ffv1")
        for pattern, names in {
            "first.png": ["first.png"],
            "a%20dog%%.png": ["a%20dog%%.png"],
            "t%d.png": ["t0.png", "t1.png", "t2.png"],
            "%2d.png": ["00.png", "01.png", "02.png"],
            "%s 100% %05d.png": [f"%s 100% 0000{number}.png" for number in range(3)],
            "%%d%010d%%.png": [f"%d000000000{number}%.png" for number in range(3)],
        }.items():
            with self.subTest(pattern):
                self.convert("in.mkv", pattern)
                self.assertEqual(sorted(path.name for path in self.folder.glob("*.png")), names)
                for level, name in zip([10, 20, 30], names):
                    self.assertEqual(self.picture(name)[0, 0], level)
                    (self.folder / name).unlink()

    def test_videos_play_back_at_any_size(self):
        for size, output in [
            (size, name) for size in ["80x32", "75x33", "25x17"] for name in VIDEOS
        ]:
            with self.subTest(size=size, output=output):
                self.make("in.mkv", np.stack([BARS] * 3), "-c:v ffv1")
                self.convert("--size", size, "in.mkv", output)
                width, height = map(int, size.split("x"))
                played = self.played(output)
                self.assertEqual(played.shape, (3, height, width))
                self.assert_near(played[0, 0, width // 10 :: width // 5], BARS[0, ::16], 3)

    def test_a_video_can_go_through_a_pipe(self):
        self.make("in.mkv", counting(40), "-c:v ffv1")
        for source, output in itertools.product(["in.mkv", "-"], VIDEOS):
            with self.subTest(source=source, output=output):
                run = self.convert("--type", output[4:], source, "-", input=self.get("in.mkv"))
                self.put(output, run.stdout)
                self.assert_near(self.played(output), counting(40), 3)

    def test_a_video_may_be_tiny(self):
        for output in VIDEOS:
            self.convert("--size=1x1", self.put("in", encoded(counting(9)[8], "png")), output)
            self.assert_near(self.played(output), np.array([[[80]]]), 2)

    def test_frames_that_compress_badly_are_all_kept(self):
        self.make("in.mkv", noise(30, 240, 320), "-c:v ffv1")
        for output in VIDEOS:
            with self.subTest(output):
                self.convert("in.mkv", output)
                self.assertEqual(len(self.played(output)), 30)

    def test_videos_have_standard_levels_no_color_and_the_same_times(self):
        clip = np.stack([np.repeat([[0, 255]] * 48, 32, axis=1).astype(np.uint8)] * 5)
        self.make("in.mkv", clip, "-c:v ffv1 -vf setpts=N*N/TB+7/TB -vsync passthrough")
        planes = (bytes([16] * 32 + [235] * 32) * 48 + bytes([128]) * 32 * 48) * 5
        for source, output in itertools.product(["in.mkv", "-"], VIDEOS):
            with self.subTest(source=source, output=output):
                self.convert(source, output, input=self.get("in.mkv"))
                stored = self.ffmpeg(f"-i {output} -vsync 0 -f rawvideo -")
                samples = [np.frombuffer(data, np.uint8) for data in [stored, planes]]
                self.assert_near(*samples, 0 if output == "out.mp4" else 2)
                sums = self.ffmpeg(f"-i {output} -vsync 0 -enc_time_base 1 -f framecrc -").decode()
                self.assertEqual(
                    re.findall(r"^0, +(\d+),", sums, re.MULTILINE), ["0", "1", "4", "9", "16"]
                )

    def test_any_name_is_only_a_name(self):
        for name, locale in [(name, "C.UTF-8") for name in [*NAMES, "concat:a", "a:b.mp4"]] + [
            (NAMES[0], "C")
        ]:
            with self.subTest(name=name, locale=locale):
                self.put(name, encoded(BARS, "png"))
                env = os.environ | {"LC_ALL": locale}
                run = self.convert("--type=png", "--", name, name + ".png", env=env)
                self.assertEqual(run.stderr.count(b"\n"), 1)
                self.assert_near(self.picture(name + ".png"), BARS)
                self.convert("--", name, name + ".webm", env=env)
                self.assertEqual(len(self.frames("--", name + ".webm", env=env)), 1)

    def test_an_output_keeps_its_mode_and_its_link(self):
        self.put("real", b"old")
        (self.folder / "real").chmod(0o640)
        (self.folder / "link.png").symlink_to("real")
        self.convert(self.put("in", encoded(GRAY, "png")), "link.png")
        self.assertTrue((self.folder / "link.png").is_symlink())
        self.assertEqual((self.folder / "real").stat().st_mode & 0o777, 0o640)
        self.assert_near(self.picture("real"), GRAY)

    def test_a_bad_name_is_one_line(self):
        self.put("in", encoded(GRAY, "png"))
        (self.folder / "folder.png").mkdir()
        for arguments, error in {
            "missing out.png": "read missing: no such file",
            "missing/ out/": "read missing/: no such file",
            "folder.png out.png": "read folder.png: it is a folder with no picture of its own",
            "odd://x out.png": "read odd://x: odd is not a supported scheme.*",
            "odd://me:p%@ss@x?t=1 -": r"read odd://\*+@x\?t=\*+: odd is not a supported scheme.*",
            "in odd://me:secret@x/o.mp4": r"write odd://\*+@x/o.mp4: no such directory",
            "in no/out.mp4": "write no/out.mp4: no such directory",
            "in no/%05d.png": "write no/%05d.png: no such directory",
            "--type=tif in -": "write standard output: a TIFF needs a regular file",
            "in folder.png": "write folder.png: it is a directory",
        }.items():
            with self.subTest(arguments):
                self.assert_refused(f"cannot {error}", *arguments.split())

    def test_permissions(self):
        self.put("in", encoded(GRAY, "png"))
        (self.folder / "secret.png").touch(0o000)
        if subprocess.call([*WITHOUT_PRIVILEGE, "test", "!", "-r", self.folder / "secret.png"]):
            self.skipTest("this user cannot be denied a file")
        for verb, arguments in {"read": ["secret.png", "-"], "write": ["in", "secret.png"]}.items():
            error = f"cannot {verb} secret.png: permission denied"
            self.assert_refused(error, *arguments, prefix=WITHOUT_PRIVILEGE)
        self.put("out.png", bytes(9999))
        self.folder.chmod(0o500)
        self.convert("in", "out.png", prefix=WITHOUT_PRIVILEGE)
        self.assertEqual(self.get("out.png"), self.convert("--type=png", "in", "-").stdout)


class InterruptTest(CommandTestCase):
    def interrupt_a_long_file(self, number):
        """Returns the name that the message gives."""
        self.make("short.h264", noise(10, 240, 320), f"{H264} -qp 40 -pix_fmt yuv420p")
        self.put("in.h264", self.get("short.h264") * 200)
        with self.running("in.h264", "out.webm") as process:
            self.wait_for_draft()
            process.send_signal(number)
            message = process.communicate(timeout=LIMIT)[1].decode()
        self.assertEqual(process.returncode, -number)
        frames, name = re.match(
            r"cudagray: interrupted: (\d+) frames? .* in (\S+),", message
        ).groups()
        self.assertEqual(len(self.played(name)), int(frames))
        self.assertEqual(list(self.folder.glob(".*")), [])
        return name

    def test_a_file_that_is_cut_short_plays_and_replaces_nothing(self):
        self.assertEqual(self.interrupt_a_long_file(signal.SIGINT), "out.webm")
        self.put("out.webm", b"kept")
        for number in [signal.SIGINT, signal.SIGTERM]:
            self.assertRegex(self.interrupt_a_long_file(number), r"out\.partial-\w+\.webm")
            self.assertEqual(self.get("out.webm"), b"kept")

    def test_a_later_one_ends_a_command_that_cannot_finish(self):
        self.put("in.pgm", b"P5 2000 2000 255\n" + bytes(2000 * 2000))
        with self.running("in.pgm", "-", stdout=subprocess.PIPE) as process:
            process.stdout.read(1)  # The rest of the frame fills the pipe.
            self.wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        self.assertEqual(process.returncode, -signal.SIGINT)


if __name__ == "__main__":
    unittest.main(verbosity=2)
