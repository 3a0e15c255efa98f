"""Picture files of every kind give what a viewer shows."""

import io
import struct
import subprocess
import unittest

import cv2
import numpy as np
from harness import (
    BARS,
    CommandTestCase,
    counting,
    encoded,
    gray_of,
    noise,
    over_white,
    rescaled,
    unsanitized,
)
from picture_files import animated, deep_png, png, press_profile
from PIL import Image, ImageOps, PngImagePlugin

GRAY, RGB, RGBA = noise(7, 13), noise(7, 13, 3), noise(7, 13, 4)
DEEP, DEEP_RGBA = noise(7, 13, dtype=np.uint16), noise(7, 13, 4, dtype=np.uint16)
PALETTE = Image.fromarray(RGB).quantize(16)


def bmp_with_header_of_56_bytes():
    """As Photoshop writes it."""
    usual = encoded(RGB, "bmp")
    sizes = struct.pack("<IIII", len(usual) + 16, 0, 54 + 16, 56)
    return b"BM" + sizes + usual[18:54] + bytes(16) + usual[54:]


def jp2_with_a_thumbnail(pixels):
    """Its bytes look like the markers that end and begin a codestream."""
    jp2, box = encoded(pixels, "jpeg2000"), b"uuid" + bytes(16) + b"\xff\xd9 \xff\x4f\xff\xd9"
    at = jp2.index(b"jp2c") - 4
    return jp2[:at] + struct.pack(">I", 4 + len(box)) + box + jp2[at:]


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
    "2-bit PNG with a clear grey": (
        png(4, 1, 2, 0, b"\0\x1b", tRNS=b"\0\1"),
        np.array([[0, 255, 170, 255]]),
    ),
    "1-bit PNG with clear black": (
        png(2, 1, 1, 0, b"\0\x40", tRNS=b"\0\0"),
        np.array([[255, 255]]),
    ),
    "PNG with a broken profile": (png(1, 1, 8, 0, b"\0\7", iCCP=b"a\0\0junk"), np.array([[7]])),
    "PNG with no last chunk": (encoded(GRAY, "png")[:-12], GRAY),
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
    "BMP with a wrong size": (b"BM\x50\0" + encoded(RGB, "bmp")[4:], gray_of(RGB)),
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
    "WebP with alpha": (encoded(RGBA, "webp", lossless=True), gray_of(over_white(RGBA))),
    "JPEG 2000 with a thumbnail": (jp2_with_a_thumbnail(GRAY), GRAY),
    "WebP with a trailer": (encoded(GRAY, "webp", lossless=True) + b"trailer", GRAY),
    "TGA": (encoded(RGB, "tga", compression="tga_rle"), gray_of(RGB)),
    "grey TGA": (encoded(GRAY, "tga"), GRAY),
    "PGM with a line's end behind it": (encoded(GRAY, "ppm") + b"\n", GRAY),
    "PGM as text": (b"P2\n# a comment\n3 1\n15\n0 5 15\n", np.array([[0, 85, 255]])),
}


class PicturesTest(CommandTestCase):
    def test_lossless_pictures_are_exact(self):
        for name, (data, expected) in EXACT.items():
            with self.subTest(name):
                self.assert_gives(self.put("in", data), expected)

    def test_a_jpeg_gives_its_luma_and_other_methods_weigh_its_colours(self):
        usual = encoded(RGB, "jpeg")
        for name, data in {
            "grey": encoded(GRAY, "jpeg"),
            "colour": usual,
            "progressive": encoded(RGB, "jpeg", progressive=True),
            "with no luma": encoded(RGB, "jpeg", keep_rgb=True),
            "with stray bytes": usual.replace(b"\xff\xc0", b"odd\xff\xc0", 1),
            "with stray bytes behind the scan": usual[:-2] + b"stray bytes" + usual[-2:],
            "with zeros behind the scan": usual[:-2] + bytes(500) + usual[-2:],
            "with a trailer": usual + b"\0\0\0\x18ftypmp42" + usual,
            "with no last marker": usual[:-2],
        }.items():
            with self.subTest(name):
                whole = data + b"\xff\xd9"
                luma = cv2.imdecode(np.frombuffer(whole, np.uint8), cv2.IMREAD_GRAYSCALE)
                self.assert_gives(self.put("in", data), luma)
                shown = np.asarray(Image.open(io.BytesIO(whole)).convert("RGB"))
                self.assert_gives("in", shown.sum(2) // 3, "--method=average")

    def test_inks_go_by_their_profile_or_are_the_opposites_of_light(self):
        data = cmyk_bars("jpeg", quality=100)
        shown = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
        self.assert_gives(self.put("in", data), gray_of(shown), tolerance=1)
        light = ((40 + BARS * (60 / 255) + 16) / 116) ** 3
        printed = 255 * (1.055 * light ** (1 / 2.4) - 0.055)
        printed[16:] = 255
        for kind, options in [("jpeg", {"quality": 100}), ("tiff", {})]:
            with self.subTest(kind):
                self.put("in", cmyk_bars(kind, icc_profile=press_profile(), **options))
                self.assert_gives("in", printed.round(), tolerance=2)

    def test_a_pnm_may_have_any_maximum(self):
        for white in [1, 100, 250, 254, 256, 1000, 50001]:
            most, options = (255, []) if white < 256 else (65535, ["--depth=16"])
            ramp = np.arange(white + 1).reshape(1, -1)
            for kind, samples in [(5, 1), (6, 3)]:
                with self.subTest(white=white, kind=kind):
                    raster = ramp.repeat(samples).astype("u1" if white < 256 else ">u2").tobytes()
                    self.put("in", f"P{kind}\n# 7\n{white + 1} 1\n{white}\n".encode() + raster)
                    self.assert_gives("in", rescaled(ramp, white, most), *options)

    def test_a_jpeg_2000_may_have_any_depth(self):
        def shallow(values, bits):
            """Samples are coded as their distance from the middle, whatever their depth."""
            stored = 16 if bits > 8 and values.ndim == 2 else 8
            centred = values.astype(int) + 2 ** (stored - 1) - 2 ** (bits - 1)
            data = bytearray(encoded(centred.astype(f"u{stored // 8}"), "jpeg2000", no_jp2=True))
            data[42 : 42 + 3 * data[41] : 3] = [bits - 1] * data[41]
            return self.put("in", data)

        for bits in [1, 2, 4, 7, 10, 12, 15]:
            with self.subTest(bits):
                most, options = (255, []) if bits < 8 else (65535, ["--depth=16"])
                values = DEEP >> 16 - bits
                expected = rescaled(values, 2**bits - 1, most)
                self.assert_gives(shallow(values, bits), expected, *options)
        self.assert_gives(shallow(RGBA >> 4, 4), gray_of(over_white((RGBA >> 4) * 17)))
        error = "cannot convert in: FFmpeg garbles JPEG 2000 of 12 bits with grey and alpha"
        self.assert_refused(error, shallow(RGBA[..., :2] // 2 + np.uint16(1984), 12), "out.png")

    def test_an_icon_gives_its_largest_picture_with_its_mask(self):
        rgba = noise(256, 256, 4)
        for kind, sides in [("png", [16, 48]), ("png", [32, 256]), ("bmp", [16, 48])]:
            with self.subTest(kind=kind, sides=sides):
                sizes = [(side, side) for side in sides]
                self.put("in.ico", encoded(rgba, "ico", sizes=sizes, bitmap_format=kind))
                self.assert_gives("in.ico", gray_of(over_white(self.picture("in.ico"))))
        self.put("small.png", encoded(RGB, "png"))
        self.put("large.png", encoded(rgba, "png"))
        self.ffmpeg("-i small.png -i large.png -map 0 -map 1 -c:0 bmp -c:1 png in.ico")
        self.assert_gives("in.ico", gray_of(over_white(rgba)))
        for picture in [Image.fromarray(RGB), PALETTE, Image.fromarray(GRAY > 127)]:
            with self.subTest(picture.mode):
                dib = bytearray(encoded(picture, "dib") + noise(7, 4).tobytes())
                dib[8] *= 2  # Its height counts the mask's rows too.
                header = struct.pack("<3H4B2H2I", 0, 1, 1, 13, 7, 0, 0, 1, dib[14], len(dib), 22)
                self.put("in.ico", header + dib)
                self.assert_gives("in.ico", gray_of(over_white(self.picture("in.ico"))))

    def test_long_sides(self):
        for kind in ["png", "tiff", "ppm", "bmp", "gif", "jpeg"]:
            for shape in [(3, 40000), (40000, 3)]:
                with self.subTest(kind=kind, shape=shape):
                    data = encoded(noise(*shape), kind)
                    shown = np.asarray(Image.open(io.BytesIO(data)).convert("L"))
                    self.assert_gives(self.put("in", data), shown)
                    self.convert("in", "out.png")
                    self.assert_near(self.picture("out.png"), shown)

    def encode_heif(self, command):
        subprocess.run(
            command.split(), cwd=self.folder, check=True, capture_output=True, env=unsanitized()
        )

    def test_an_avif_grid_is_one_frame(self):
        self.put("in.png", encoded(rgb := noise(128, 192, 3), "png"))
        self.encode_heif("avifenc --lossless --speed 10 --grid 3x2 in.png in.avif")
        self.assert_gives("in.avif", gray_of(rgb))
        # Many writers do not hide the tiles.
        listed = self.get("in.avif").replace(b"infe\2\0\0\1", b"infe\2\0\0\0")
        self.assert_gives(self.put("listed.avif", listed), gray_of(rgb))

    def test_heic_with_depth_alpha_a_thumbnail_or_several_pictures(self):
        if b"x265" not in subprocess.check_output(
            ["heif-enc", "--list-encoders"], env=unsanitized()
        ):
            self.skipTest("this libheif has no encoder for HEIC")
        bars = np.kron(BARS, np.ones((2, 1), np.uint8))
        self.put("a.png", encoded(np.dstack([bars] * 3), "png"))
        self.put("b.png", encoded(np.dstack([bars * 0] * 3 + [bars]), "png"))
        self.put("c.png", deep_png(np.dstack([bars * np.uint16(257)] * 3), 2))
        for arguments, expected in {
            "--thumb 32 a.png": bars,
            "a.png b.png": np.stack([bars, 255 - bars]),
            "--bit-depth 10 c.png": bars,
        }.items():
            with self.subTest(arguments):
                self.encode_heif(f"heif-enc --lossless -o in.heic {arguments}")
                self.assert_gives("in.heic", expected, tolerance=1)

    def test_avif_is_a_picture_though_it_is_of_the_mp4_family(self):
        self.make("in.avif", BARS[None], "-pix_fmt yuv444p -crf 1 -cpu-used 8")
        self.assert_gives("in.avif", BARS, tolerance=2)

    def test_a_mono_avif_has_the_range_that_it_describes(self):
        alpha = np.full_like(BARS, 255)
        alpha[:8], alpha[8:16] = 0, 128
        self.put("bars.png", encoded(BARS, "png"))
        self.put("clear.png", encoded(clear := np.dstack([BARS] * 3 + [alpha]), "png"))
        for arguments, expected in {
            "--yuv 400 --range limited bars.png": BARS,
            "--yuv 400 --range limited --depth 10 bars.png": BARS,
            "--yuv 400 --range limited --irot 1 bars.png": np.rot90(BARS),
            "--yuv 400 --range limited clear.png": gray_of(over_white(clear)),
            "--yuv 400 --range limited --depth 12 clear.png": gray_of(over_white(clear)),
            "--yuv 400 --range limited --premultiply clear.png": gray_of(over_white(clear)),
            "--yuv 400 --range full bars.png": BARS,
            "--yuv 444 --range limited bars.png": BARS,
        }.items():
            with self.subTest(arguments):
                self.encode_heif(f"avifenc --min 0 --max 0 --speed 10 {arguments} in.avif")
                self.assert_gives("in.avif", expected, tolerance=2)
        # FFmpeg flags grey of no known range as limited, and leaves its values as they are.
        self.assert_gives(self.make("in.avif", BARS[None], "-crf 0 -cpu-used 8"), BARS, tolerance=2)

    def test_an_animated_avif_has_its_alpha_and_its_turn(self):
        frames = np.stack([np.dstack([BARS] * 3 + [noise(3, 32, 80)[n]]) for n in range(3)])
        shown = gray_of(over_white(frames))
        names = " ".join(self.put(f"{n}.png", encoded(frames[n], "png")) for n in range(3))
        for arguments, expected in {
            "--lossless": shown,
            "--min 0 --max 0 --yuv 420 --range limited": shown,
            "--min 0 --max 0 --depth 10": shown,
            "--lossless --premultiply": shown,
            "--min 0 --max 0 --range limited --premultiply": shown,
            "--lossless --irot 1": np.rot90(shown, 1, (1, 2)),
            "--lossless --irot 3 --imir 0": np.rot90(shown, 3, (1, 2))[:, ::-1],
        }.items():
            with self.subTest(arguments):
                self.encode_heif(f"avifenc --speed 10 --fps 5 {arguments} {names} in.avif")
                if b"needs libheif 1.17" in self.run_command("in.avif", "-").stderr:
                    self.assertIn("--irot", arguments)
                    continue
                self.assert_gives("in.avif", expected, tolerance=2)
                self.assert_near(self.frames("--start=0.3", "in.avif"), expected[2:], 2)
        self.encode_heif(f"avifenc --speed 10 --lossless {names} in.avif")
        run = self.run_command(self.put("in.avif", self.get("in.avif")[:-100]), "-")
        self.assertRegex(run.stderr, rb"cannot convert in.avif: .*is truncated or damaged")
        self.assertEqual(run.stdout, shown.astype(np.uint8).tobytes()[: len(run.stdout)])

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
        for kind, orientations in [
            ("jpeg", range(1, 9)),
            ("tiff", [6]),
            ("png", [8]),
            ("webp", [5]),
        ]:
            for orientation in orientations:
                with self.subTest(kind=kind, orientation=orientation):
                    exif = Image.Exif()
                    exif[0x0112] = orientation
                    data = encoded(GRAY, kind, exif=exif, lossless=True)
                    upright = np.asarray(
                        ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("L")
                    )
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
        moving = np.dstack([frames[0]] * 3 + [frames[0] + 255])[None].repeat(3, 0)
        moving[1, 5:9, 5:9, :3] = moving[2, 7:20, 3:9, :3] = 77
        long_text = PngImagePlugin.PngInfo()
        long_text.add_text("Comment", "a" * 9000)
        for name, data, expected in [
            ("GIF", animated(frames, "gif"), frames),
            ("APNG", animated(frames, "png"), frames),
            ("APNG that is drawn over", animated(moving, "png", blend=1), moving[..., 0]),
            ("APNG with a long text", animated(frames, "png", pnginfo=long_text), frames),
            ("APNG with a poster", animated(frames, "png", default_image=True), frames[1:]),
            ("WebP", animated(frames, "webp", lossless=True), frames),
            ("TIFF", animated(frames, "tiff"), frames),
            ("MJPEG", b"\0\0".join(encoded(frame, "jpeg") for frame in frames), frames),
            ("PGMs", b"".join(encoded(frame, "ppm") for frame in frames), frames),
            ("BMPs", b"".join(encoded(frame, "bmp") for frame in frames), frames),
            ("PNGs", b"".join(encoded(frame, "png") for frame in frames), frames),
            ("WebPs", b"".join(encoded(frame, "webp", lossless=True) for frame in frames), frames),
            (
                "animated WebPs",
                animated(frames, "webp", lossless=True) * 2,
                np.vstack([frames] * 2),
            ),
            ("JP2s with a thumbnail", b"".join(map(jp2_with_a_thumbnail, frames)), frames),
            (
                "a photograph with a gain map",
                animated(frames[:2], "mpo"),
                frames[0],
            ),
        ]:
            with self.subTest(name):
                self.assert_gives(self.put("in", data), expected, tolerance=1)

    def test_jpeg_ls_is_not_taken_for_jpeg(self):
        self.assert_gives(self.make("in.jls", gray := noise(1, 20, 30), "-c:v jpegls"), gray)

    def test_ffmpegs_streams_of_pictures_give_each(self):
        frames = noise(3, 200, 300, 3)
        for codec in ["jpeg2000 -pred 1", "jpeg2000 -pred 1 -format j2k", "qoi", "dpx"]:
            with self.subTest(codec):
                self.make("in", frames, f"-f image2pipe -c:v {codec}", "rgb24")
                self.assert_gives("in", gray_of(frames))
                self.assert_near(self.frames("--step=2", "in"), gray_of(frames[::2]))

    def test_an_animation_keeps_its_times(self):
        for kind in ["gif", "png", "webp"]:
            with self.subTest(kind):
                self.put("in", animated(counting(3), kind, duration=[200, 0, 500], lossless=True))
                self.convert("in", "out.mp4")
                shown = self.ffmpeg("-i out.mp4 -vf fps=10 -pix_fmt gray -f rawvideo -")[:: 64 * 48]
                self.assert_near(np.array(list(shown)), np.array([0, 0, 10, 20, 20, 20, 20, 20]), 2)

    def test_an_interlaced_png_has_no_fields(self):
        frames = np.stack([noise(48, 64), noise(64, 48).T])
        for name, codec in [("in.png", "png -frames 1"), ("in.apng", "apng"), ("in.mov", "png")]:
            with self.subTest(name):
                self.make(name, frames, f"-flags +ildct -c:v {codec}")
                self.assert_gives(name, frames[0] if name == "in.png" else frames)


if __name__ == "__main__":
    unittest.main(verbosity=2)
