"""Pictures and stacks that are cut, damaged or too large."""

import itertools
import os
import random
import re
import struct
import subprocess
import unittest

import numpy as np
from harness import CommandTestCase, encoded, is_sanitized, noise
from picture_files import animated, plain_tiff, png, tiff
from PIL import Image

GRAY, RGB = noise(7, 13), noise(7, 13, 3)
PAGES = noise(10, 48, 64)
# Pages that are larger than their directories.
STACKS = {
    "Pillow's": animated(PAGES, "tiff"),
    "libtiff's": animated(PAGES, "tiff", compression="tiff_adobe_deflate"),
    "tiled": tiff(*PAGES, tile=(16, 16)),
    "with the directories last": tiff(PAGES),
    "ImageJ's": tiff(PAGES, imagej=True),
    "ImageJ's with one directory": tiff(PAGES, imagej=True, truncate=True),
}


def gif_of(width, height):
    size = struct.pack("<HH", width, height)
    return b"GIF89a" + size + b"\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def with_hole(data, at, size):
    return data[:at] + bytes(size) + data[at + size :]


class BadPicturesTest(CommandTestCase):
    def given_before(self, error, name):
        """The frames. With --keep-going they begin the same, and that error is a warning."""
        run = self.run_command(name, "-")
        self.assertRegex(run.stderr.decode(), rf"\Acudagray: cannot convert {name}: {error}\n\Z")
        self.assertEqual(run.returncode, 1)
        if run.stdout:
            lenient = self.convert("--keep-going", name, "-")
            self.assertRegex(lenient.stderr.decode(), f"warning: {error}")
            self.assertEqual(lenient.stdout[: len(run.stdout)], run.stdout)
        return np.frombuffer(run.stdout, np.uint8).reshape(-1, 48, 64)

    def test_a_cut_stack_gives_its_whole_pages_and_names_the_next(self):
        for kind, data in STACKS.items():
            for share in [0.25, 0.5, 0.85]:
                with self.subTest(kind=kind, share=share):
                    self.put("in", data[: int(len(data) * share)])
                    pages = self.given_before(r"page \d+ is truncated or damaged: .+", "in")
                    self.assertIn(len(pages), [1] if "last" in kind else range(2, 9))
                    self.assert_near(pages, PAGES[: len(pages)])
                    self.assertIn(
                        b"page %d is" % (len(pages) + 1), self.run_command("in", "-").stderr
                    )

    def test_a_stack_that_is_cut_behind_a_directorys_entries(self):
        data = STACKS["libtiff's"]
        (directory,) = struct.unpack_from("<I", data, 4)
        (entries,) = struct.unpack_from("<H", data, directory)
        self.put("in", data[: directory + 2 + 12 * entries])
        self.assert_near(self.given_before("page 2 is truncated .+", "in"), PAGES[:1])

    def test_a_damaged_page_keeps_the_others_in_their_places(self):
        stream = [encoded(page, "jpeg", quality=100) for page in PAGES]
        for name, data in [("TIFF", STACKS["libtiff's"]), ("MJPEG", b"".join(stream))]:
            with self.subTest(name):
                self.put("in", with_hole(data, int(len(data) * 0.34), 600))
                pages = self.given_before("page 4 is truncated or damaged: .+", "in")
                self.assert_near(np.delete(pages, 3, 0), np.delete(PAGES, 3, 0), 2)

    def test_only_the_pages_that_are_taken_count_in_a_file_or_a_folder(self):
        data = STACKS["libtiff's"]
        (self.folder / "in").mkdir()
        self.put("in/a.tif", with_hole(data, int(len(data) * 0.34), 600))
        for source in ["in", "in/a.tif"]:
            with self.subTest(source):
                self.assert_near(self.frames("--frames=3", source), PAGES[:3])
                run = self.run_command("--frames=4", source, "-")
                self.assertRegex(run.stderr, rb"in/a.tif: page 4 is truncated or damaged")
                self.assertEqual(run.returncode, 1)

    def test_a_stream_goes_on_behind_a_lost_picture(self):
        for kind, way in [*itertools.product(["png", "jpeg"], ["start", "end"]), ("ppm", "start")]:
            with self.subTest(kind=kind, lacks=way):
                files = [encoded(page, kind, quality=100) for page in PAGES]
                files[3] = with_hole(files[3], 0, 30) if way == "start" else files[3][:1500]
                self.put("in", b"".join(files))
                pages = self.given_before("page 4 is truncated or damaged: .+", "in")
                self.assert_near(pages, np.delete(PAGES, 3, 0), 2)

    def test_a_hole_anywhere_in_deflate_data_is_an_error(self):
        gray = noise(200, 300) // 32
        for kind, data in {
            "strips": tiff(gray, compression="zlib"),
            "tiles": tiff(gray, compression="zlib", tile=(208, 304), predictor=True),
            "palette": encoded(
                Image.fromarray(gray).convert("P"), "tiff", compression="tiff_adobe_deflate"
            ),
        }.items():
            for at in range(2000, 18000, 4000):
                with self.subTest(kind=kind, at=at):
                    self.put("in", with_hole(data, at, 2048))
                    self.assert_refused(
                        "cannot convert in: page 1 is .*damaged: .+", "in", "out.png"
                    )

    def test_a_cut_animation_gives_its_whole_frames(self):
        for kind in ["gif", "png"]:
            with self.subTest(kind):
                data = animated(PAGES, kind, duration=100)
                self.put("in", data[: int(len(data) * 0.55)])
                self.assert_near(self.given_before("it is .*damaged .+", "in")[:5], PAGES[:5])

    def test_a_picture_with_a_hole_is_an_error(self):
        for kind, options in [
            ("png", {}),
            ("jpeg", {}),
            ("jpeg", {"progressive": True}),
            ("tiff", {"compression": "jpeg"}),
        ]:
            data = encoded(noise(200, 300, 3), kind, **options)
            middle = len(data) // 2
            for way, damaged in [
                ("zeros", with_hole(data, middle, 4096)),
                ("gap", data[:middle] + data[middle + 4096 :]),
            ]:
                with self.subTest(kind=kind, way=way, **options):
                    self.put("in", damaged)
                    self.assert_refused(
                        "cannot convert in: .* is truncated or damaged: .+", "in", "out.png"
                    )

    def test_keep_going_gives_the_top_of_a_cut_jpeg(self):
        data = encoded(noise(200, 300), "jpeg")
        whole = self.frames(self.put("in", data))
        top = self.frames("--keep-going", self.put("in", data[: len(data) // 2]))
        self.assert_near(top[:, :80], whole[:, :80])

    def test_a_file_that_shrinks_while_it_is_read(self):
        pages = noise(40, 200, 300)
        for name, data in [
            ("TIFF", tiff(*pages)),
            ("PGMs", b"".join(encoded(page, "ppm") for page in pages)),
        ]:
            with (
                self.subTest(name),
                self.running(self.put("in", data), "-", stdout=subprocess.PIPE) as process,
            ):
                given = process.stdout.read(1)
                os.truncate(self.folder / "in", len(data) // 2)
                given += process.stdout.read()
                self.assertEqual(given, pages[: len(given) // pages[0].size].tobytes())
                self.assertRegex(
                    process.stderr.read(), rb"cannot convert in: .*the file has shrunk"
                )
                self.assertEqual(process.wait(), 1)

    def test_changed_bytes_end_in_frames_or_in_one_line(self):
        dice = random.Random(1)
        files = [encoded(noise(40, 50, 3), kind) for kind in ["png", "jpeg", "bmp", "ppm", "tga"]]
        files += [animated(PAGES[:3], kind) for kind in ["gif", "png", "webp"]] + [*STACKS.values()]
        (self.folder / "in").mkdir()
        for index, data in enumerate(files * 20):
            changed = bytearray(data)
            changed[dice.randrange(dice.choice([200, len(data)]))] ^= 1 << dice.randrange(8)
            self.put(f"in/{index}.png", changed)
        run = self.run_command("--size=8x8", "--frames=20", "--type=raw", "in", "out")
        self.assertEqual(run.returncode, 1, run.stderr)
        failed = re.findall(rb"(?m)^cudagray: cannot convert in/(\d+)\.png: .+\n", run.stderr)
        self.assertEqual(run.stderr.count(b"\n"), len(failed) + 1, run.stderr)
        written = [path.stem for path in self.folder.glob("out/*") if path.stem.isdigit()]
        self.assertEqual(sorted(map(int, failed + written)), list(range(len(files) * 20)))

    def test_memory_that_cannot_be_had_is_an_error(self):
        if is_sanitized():
            self.skipTest("a sanitizer needs more addresses than that")
        for name, data in [("GIF", gif_of(16000, 16000)), ("PNG", png(45000, 45000, 8, 0))]:
            with self.subTest(name):
                error = "cannot convert in: there is not enough memory.*"
                self.assert_refused(
                    error, self.put("in", data), "out.png", prefix=["prlimit", "--as=1500000000"]
                )

    def test_a_truncated_picture_is_an_error(self):
        self.put("out.png", b"kept")
        for kind in ["png", "jpeg", "tiff", "bmp", "ppm", "webp", "avif", "jpeg2000"]:
            with self.subTest(kind):
                data = encoded(noise(99, 99, 3), kind)
                self.put("in", data[: len(data) // 2])
                self.assert_refused("cannot convert in: .+", "in", "out.png")

    def test_a_truncated_gif_is_an_error(self):
        """Later versions of FFmpeg give its top, which is then kept as a video's frames are."""
        data = encoded(noise(99, 99, 3), "gif")
        run = self.run_command(self.put("in", data[: len(data) // 2]), self.put("out.png", b"kept"))
        self.assertRegex(run.stderr, rb"\Acudagray: cannot convert in: it is .*damaged.+\n\Z")
        self.assertEqual((run.returncode, self.get("out.png")), (1, b"kept"))

    def test_a_jpeg_of_no_known_colours_is_an_error(self):
        data = encoded(GRAY, "jpeg")
        at = data.index(b"\xff\xc0")
        for count in [2, 9]:
            with self.subTest(count):
                components = b"".join(bytes([index + 1, 0x11, 0]) for index in range(count))
                header = struct.pack(">HHBHHB", 0xFFC0, 8 + 3 * count, 8, 7, 13, count) + components
                self.put("in", data[:at] + header + data[at + 13 :])
                self.assert_refused(
                    f"cannot convert in: its {count} components .+", "in", "out.png"
                )

    def test_a_volume_is_an_error(self):
        self.put("in", tiff(PAGES, volumetric=True))
        self.assert_refused("cannot convert in: it is a volume of 10 slices.*", "in", "out.png")

    def test_samples_of_no_agreed_range_are_an_error(self):
        self.put("in", encoded(GRAY.astype(np.float32), "tiff"))
        self.assert_refused("cannot convert in: its samples are of type float.*", "in", "out.png")

    def test_a_header_past_the_limits_is_refused_in_little_memory(self):
        jpeg = encoded(RGB, "jpeg", progressive=True)
        size_at = jpeg.index(b"\xff\xc2") + 5
        bmp = encoded(RGB, "bmp")
        untouched = os.environ | {"MALLOC_PERTURB_": "0"}  # Or all that is allocated is written.
        claim = "its header claims"
        for name, data, cause in [
            ("wide PNG", png(262145, 1, 8, 0), claim),
            ("large PNG", png(30000, 30000, 8, 2), claim),
            (
                "JPEG",
                jpeg[:size_at] + struct.pack(">HH", 60000, 60000) + jpeg[size_at + 4 :],
                claim,
            ),
            ("PGM", b"P5 50000 50000 255\n" + bytes(100), claim),
            ("BMP", bmp[:18] + struct.pack("<ii", 50000, 50000) + bmp[26:], claim),
            ("GIF", gif_of(65535, 65535), ".*65535x65535"),
            ("TIFF", plain_tiff(RGB, 8, 2, t256=[90000], t257=[90000]), claim),
            (
                "TIFF with few bytes",
                plain_tiff(RGB, 8, 2, t256=[20000], t257=[20000]),
                "page 1 is truncated",
            ),
        ]:
            with self.subTest(name):
                run, peak = self.peak_megabytes(self.put("in", data), "out.png", env=untouched)
                self.assertRegex(
                    run.stderr.decode(), rf"\Acudagray: cannot convert in: {cause}.+\n\Z"
                )
                self.assertEqual(run.returncode, 1)
                self.assertLess(peak, 200)

    def test_such_a_header_is_refused_before_a_pipe_ends(self):
        endless = ["sh", "-c", '{ echo P5 50000 50000 255; cat /dev/zero; } 2>&- | "$@"', "sh"]
        self.assert_refused(".*: its header claims 50000x50000 .*", "-", "out.png", prefix=endless)


if __name__ == "__main__":
    unittest.main(verbosity=2)
