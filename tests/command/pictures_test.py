"""Picture files of every kind give what a viewer shows."""

import io
import struct
import unittest
import zlib

import numpy as np
from harness import BARS, CommandTestCase, counting, encoded, gray_of, noise, over_white, rescaled
from PIL import Image, ImageOps

GRAY, RGB, RGBA = noise(7, 13), noise(7, 13, 3), noise(7, 13, 4)
DEEP, DEEP_RGBA = noise(7, 13, dtype=np.uint16), noise(7, 13, 4, dtype=np.uint16)
PALETTE = Image.fromarray(RGB).quantize(16)


def png(width, height, bits, color_type, rows=b"", **chunks):
    header = struct.pack(">IIBBBBB", width, height, bits, color_type, 0, 0, 0)
    chunks = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    named = [name.encode() + data for name, data in chunks.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(f">I{len(chunk)}sI", len(chunk) - 4, chunk, zlib.crc32(chunk))
        for chunk in named
    )


def deep_png(pixels, color_type, **chunks):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    return png(pixels.shape[1], pixels.shape[0], 16, color_type, rows, **chunks)


def tiff_with_extra_samples(pixels, colors):
    height, width, samples = pixels.shape
    tags = {256: [width], 257: [height], 258: [8 * pixels.itemsize], 262: [1 if colors == 1 else 2]}
    tags |= {273: [8], 277: [samples], 279: [pixels.nbytes], 338: [0] * (samples - colors)}
    values, entries = b"", b""
    for tag, numbers in tags.items():
        data = struct.pack(f"<{len(numbers)}H", *numbers)
        place = struct.pack("<I", 8 + pixels.nbytes + len(values))
        entries += struct.pack("<HHI4s", tag, 3, len(numbers), data if len(data) <= 4 else place)
        values += data
    body = pixels.tobytes() + values
    return (
        struct.pack(f"<2sHI{len(body)}sH", b"II", 42, 8 + len(body), body, len(tags))
        + entries
        + bytes(4)
    )


def bmp_with_header_of_56_bytes():
    """As Photoshop writes it."""
    usual = encoded(RGB, "bmp")
    sizes = struct.pack("<IIII", len(usual) + 16, 0, 54 + 16, 56)
    return b"BM" + sizes + usual[18:54] + bytes(16) + usual[54:]


def cmyk_bars(kind, **options):
    inks = np.zeros((*BARS.shape, 4), np.uint8)
    inks[:16, :, 3] = 255 - BARS[:16]  # Black ink above, and the three colours below.
    inks[16:, :, :3] = 255 - BARS[16:, :, None]
    return encoded(Image.frombytes("CMYK", (80, 32), inks.tobytes()), kind, **options)


PALETTE_GRAY = gray_of(np.asarray(PALETTE.convert("RGB")))
EXACT = {
    "grey PNG": (encoded(GRAY, "png"), GRAY),
    "RGB PNG": (encoded(RGB, "png"), gray_of(RGB)),
    "RGBA PNG": (encoded(RGBA, "png"), gray_of(over_white(RGBA))),
    "grey PNG with alpha": (encoded(RGBA[..., :2], "png"), over_white(RGBA[..., :2])[..., 0]),
    "1-bit PNG": (encoded(GRAY > 127, "png"), (GRAY > 127) * 255),
    "2-bit PNG": (png(4, 1, 2, 0, b"\0\x1b"), np.array([[0, 85, 170, 255]])),
    "palette PNG": (encoded(PALETTE, "png"), PALETTE_GRAY),
    "palette PNG with a clear colour": (
        encoded(PALETTE, "png", transparency=3),
        np.where(np.asarray(PALETTE) == 3, 255, PALETTE_GRAY),
    ),
    "16-bit grey PNG": (deep_png(DEEP, 0), rescaled(DEEP, 65535)),
    "16-bit RGB PNG": (
        deep_png(DEEP_RGBA[..., :3], 2),
        rescaled(gray_of(DEEP_RGBA[..., :3]), 65535),
    ),
    "16-bit RGBA PNG": (
        deep_png(DEEP_RGBA, 6),
        rescaled(gray_of(over_white(DEEP_RGBA, 65535)), 65535),
    ),
    "BMP": (encoded(RGB, "bmp"), gray_of(RGB)),
    "palette BMP": (encoded(PALETTE, "bmp"), PALETTE_GRAY),
    "BMP with a rare header": (bmp_with_header_of_56_bytes(), gray_of(RGB)),
    "TIFF": (encoded(RGB, "tiff", compression="tiff_lzw"), gray_of(RGB)),
    "BigTIFF": (encoded(noise(99, 99), "tiff", big_tiff=True), noise(99, 99)),
    "CMYK TIFF": (cmyk_bars("tiff"), BARS),
    "GIF": (encoded(PALETTE, "gif"), PALETTE_GRAY),
    "GIF with a clear colour": (
        encoded(PALETTE, "gif", transparency=3, optimize=False),
        np.where(np.asarray(PALETTE) == 3, 255, PALETTE_GRAY),
    ),
    "WebP": (encoded(RGB, "webp", lossless=True), gray_of(RGB)),
    "PPM": (encoded(RGB, "ppm"), gray_of(RGB)),
    "PBM": (encoded(GRAY > 127, "ppm"), (GRAY > 127) * 255),
    "PBM as text with no spaces": (b"P1\n3 2\n101\n010\n", np.array([[0, 255, 0], [255, 0, 255]])),
    "JPEG 2000": (encoded(GRAY, "jpeg2000"), GRAY),
    "TIFF with a preview": (
        encoded(BARS, "tiff", save_all=True, append_images=[Image.new("L", (20, 8))]),
        BARS,
    ),
    "PGM as text": (b"P2\n# a comment\n3 1\n15\n0 5 15\n", np.array([[0, 85, 255]])),
}


class PicturesTest(CommandTestCase):
    def test_lossless_pictures_are_exact(self):
        for name, (data, expected) in EXACT.items():
            with self.subTest(name):
                self.assert_gives(self.put("in", data), expected)

    def test_extra_samples_are_no_colors(self):
        for dtype, options in [(np.uint8, []), (np.uint16, ["--depth=16"])]:
            for colors, samples in [(1, 3), (1, 4), (1, 7), (3, 5)]:
                with self.subTest(dtype=dtype, colors=colors, samples=samples):
                    pixels = noise(48, 64, samples, dtype=dtype)
                    if colors == 3:
                        pixels[..., 3] = np.iinfo(dtype).max  # This one is taken for alpha.
                    expected = pixels[..., 0] if colors == 1 else gray_of(pixels[..., :3])
                    self.put("in", tiff_with_extra_samples(pixels, colors))
                    self.assert_gives("in", expected, *options)

    def test_jpeg_is_what_another_decoder_shows(self):
        for name, data in {
            "grey": encoded(GRAY, "jpeg"),
            "colour": encoded(RGB, "jpeg"),
            "progressive": encoded(RGB, "jpeg", progressive=True),
            "CMYK": cmyk_bars("jpeg", quality=100),
            "with stray bytes": encoded(RGB, "jpeg").replace(b"\xff\xc0", b"odd\xff\xc0", 1),
            "with a trailer": encoded(RGB, "jpeg") + b"\0\0\0\x18ftypmp42",
        }.items():
            with self.subTest(name):
                shown = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
                self.assert_gives(self.put("in", data), gray_of(shown), tolerance=1)

    def test_avif_is_a_picture_though_it_is_of_the_mp4_family(self):
        self.make("in.avif", BARS[None], "-pix_fmt yuv444p -crf 1 -cpu-used 8")
        self.assert_gives("in.avif", BARS, tolerance=2)

    def test_16_bits_keep_their_depth(self):
        twelve = DEEP >> 4
        for name, data, options, expected in [
            ("PNG", deep_png(DEEP, 0), [], DEEP),
            ("TIFF", encoded(DEEP, "tiff"), [], DEEP),
            ("PGM", b"P5 13 7 65535\n" + DEEP.astype(">u2").tobytes(), [], DEEP),
            ("12-bit PGM", b"P5 13 7 4095\n" + twelve.astype(">u2").tobytes(), [], None),
            ("Mono12 in a PNG", deep_png(twelve, 0), ["--significant-bits=12"], None),
            ("RGB PNG", deep_png(DEEP_RGBA[..., :3], 2), [], gray_of(DEEP_RGBA[..., :3])),
        ]:
            with self.subTest(name):
                expected = rescaled(twelve, 4095, 65535) if expected is None else expected
                self.assert_gives(self.put("in", data), expected, "--depth=16", *options)

    def test_every_exif_orientation_comes_out_upright(self):
        for kind, orientations in [("jpeg", range(1, 9)), ("tiff", [6]), ("png", [8])]:
            for orientation in orientations:
                with self.subTest(kind=kind, orientation=orientation):
                    exif = Image.Exif()
                    exif[0x0112] = orientation
                    data = encoded(GRAY, kind, exif=exif)
                    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
                    self.assert_near(self.frames(self.put("in", data))[0], upright, 1)

    def test_size_speaks_of_the_upright_picture(self):
        exif = Image.Exif()
        exif[0x0112] = 6
        self.put("in", encoded(BARS, "jpeg", exif=exif, quality=100))
        for size in ["16x40", "16x", "x40"]:
            with self.subTest(size):
                self.assert_near(self.frames("--size", size, "in")[0], BARS.T[::2, ::2], 1)

    def test_files_with_several_pictures_give_each(self):
        frames = counting(3)
        first, *rest = map(Image.fromarray, frames)
        several = {"save_all": True, "append_images": rest}
        for name, data, expected in [
            ("GIF", encoded(first, "gif", **several), frames),
            ("TIFF", encoded(first, "tiff", **several), frames),
            ("MJPEG", b"\0\0".join(encoded(frame, "jpeg") for frame in frames), frames),
            ("PGMs", b"".join(encoded(frame, "ppm") for frame in frames), frames),
            ("PNGs", b"".join(encoded(frame, "png") for frame in frames), frames),
            (
                "a photograph with a gain map",
                encoded(first, "mpo", save_all=True, append_images=rest[:1]),
                frames[0],
            ),
        ]:
            with self.subTest(name):
                self.assert_gives(self.put("in", data), expected, tolerance=1)

    def test_an_animation_keeps_its_times(self):
        first, *rest = map(Image.fromarray, counting(3))
        times = {"duration": [200, 0, 500]}
        self.put("in", encoded(first, "gif", save_all=True, append_images=rest, **times))
        self.convert("in", "out.mp4")
        shown = self.ffmpeg("-i out.mp4 -vf fps=10 -pix_fmt gray -f rawvideo -")[:: 64 * 48]
        self.assert_near(np.array(list(shown)), np.array([0, 0, 10, 20, 20, 20, 20, 20]), 2)

    def test_a_truncated_picture_is_an_error(self):
        self.put("out.png", b"kept")
        for kind in ["png", "jpeg", "tiff", "bmp", "gif", "ppm"]:
            with self.subTest(kind):
                data = encoded(noise(99, 99, 3), kind)
                self.put("in", data[: len(data) // 2])
                self.assert_refused("cannot convert in: .+", "in", "out.png")

    def test_samples_of_no_agreed_range_are_an_error(self):
        self.put("in", encoded(GRAY.astype(np.float32), "tiff"))
        self.assert_refused("cannot convert in: its samples are of type float.*", "in", "out.png")

    def test_a_header_past_the_limits_is_refused_in_little_memory(self):
        jpeg = encoded(RGB, "jpeg", progressive=True)
        size_at = jpeg.index(b"\xff\xc2") + 5
        bmp = encoded(RGB, "bmp")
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
            ("BMP", bmp[:18] + struct.pack("<ii", 50000, 50000) + bmp[26:], ""),
        ]:
            with self.subTest(name):
                run, peak = self.peak_megabytes(self.put("in", data), "out.png")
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
