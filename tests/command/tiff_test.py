"""TIFF in its layouts, as cameras, microscopes and map makers write it, and as we do."""

import io
import itertools
import shutil
import unittest

import numpy as np
import tifffile
from harness import (
    BARS,
    CommandTestCase,
    counting,
    encoded,
    gray_of,
    is_sanitized,
    noise,
    over_white,
    rescaled,
)
from picture_files import animated, plain_tiff, tiff
from PIL import Image

DEPTHS = [(np.uint8, []), (np.uint16, ["--depth=16"])]
PAGES = noise(5, 48, 64)
PREVIEW = {"subfiletype": 1}


def metamorph(pages, count=None, **tags):
    """Its directory comes last, and has the first page's strip and a value for each page."""
    first = {"t257": [pages.shape[1]], "t279": [pages[0].size]}
    rows = np.vstack(pages)[..., None]
    return plain_tiff(rows, 8, 1, t33629=[1] * (count or len(pages)), **first, **tags)


class ReadingTest(CommandTestCase):
    def test_an_extra_sample_is_alpha_only_if_the_file_says_so(self):
        layouts = itertools.cycle(
            [{}, {"tile": (16, 32), "compression": "zlib"}, {"rowsperstrip": 5, "byteorder": ">"}]
        )
        extras = [[], [0], [0, 0], [0] * 6, [2], [1], [0, 2]]
        for (dtype, options), colors, kinds, planar in itertools.product(
            DEPTHS, [1, 3], extras, ["contig", "separate"]
        ):
            layout = next(layouts)
            with self.subTest(dtype=dtype, colors=colors, kinds=kinds, planar=planar, **layout):
                pixels = noise(37, 53, colors + len(kinds), dtype=dtype)
                shown, most = pixels[..., :colors], np.iinfo(dtype).max
                if kinds == [1]:
                    shown[...] = np.minimum(shown, pixels[..., -1:])
                    shown = shown + (most - pixels[..., -1:])
                elif any(kinds):
                    shown = over_white(np.dstack([shown, pixels[..., -1]]), most)
                stored = pixels if planar == "contig" else pixels.transpose(2, 0, 1)
                how = {"planarconfig": planar, "extrasamples": kinds} if pixels.shape[2] > 1 else {}
                self.put("in", tiff(stored.squeeze(), photometric=min(colors, 2), **how, **layout))
                self.assert_gives("in", shown[..., 0] if colors == 1 else gray_of(shown), *options)

    def test_a_fourth_sample_of_no_stated_kind_is_alpha(self):
        rgba = noise(7, 13, 4)
        self.assert_gives(self.put("in", plain_tiff(rgba, 8, 2)), gray_of(over_white(rgba)))

    def test_samples_of_any_depth(self):
        for bits, photometric in itertools.product([1, 2, 4, 6, 8, 10, 12, 14, 16], [0, 1, 2]):
            with self.subTest(bits=bits, photometric=photometric):
                pixels = noise(7, 13, 3 if photometric == 2 else 1, dtype=np.uint16) >> 16 - bits
                self.put("in", plain_tiff(pixels, bits, photometric))
                white = 2**bits - 1
                if bits < 8:
                    pixels, white = rescaled(pixels, white), 255
                gray = [
                    white - pixels[..., 0],
                    pixels[..., 0],
                    gray_of(pixels[..., [0, -2 % pixels.shape[2], -1]]),
                ][photometric]
                self.assert_gives("in", rescaled(gray, white, 65535), "--depth=16")

    def test_other_colours_are_what_another_reader_shows(self):
        colors = Image.fromarray(noise(32, 48, 3))
        for name, data in {
            "palette": encoded(colors.quantize(99), "tiff"),
            "JPEG": encoded(colors.convert("YCbCr"), "tiff", compression="jpeg"),
            "fax": encoded(colors.convert("1"), "tiff", compression="group4"),
        }.items():
            with self.subTest(name):
                shown = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
                self.assert_gives(self.put("in", data), gray_of(shown), tolerance=1)
        lab = Image.fromarray(np.dstack([BARS, BARS // 2, BARS])).convert("LAB")
        self.assert_gives(
            self.put("in", encoded(lab, "tiff")),
            gray_of(np.asarray(lab.convert("RGB"))),
            tolerance=2,
        )

    def test_previews_are_known_by_their_tag(self):
        first, second, small = PAGES[0], PAGES[1], counting(2)[1, :12, :16]
        for name, pages, expected in [
            ("behind", [first, (small, PREVIEW), second], [first, second]),
            ("in front", [(small, PREVIEW), first], [first]),
            ("as large", [first, (second, PREVIEW)], [first]),
            ("a mask", [first, (second > 9, {"subfiletype": 4, "photometric": 4})], [first]),
            ("with no tag", [first, small], [first, counting(2)[1]]),
            ("alone", [(small, PREVIEW)], [small]),
            ("a pyramid", [(first, {"subifds": 1}), (small, PREVIEW), second], [first, second]),
            (
                "above the picture",
                [(small, PREVIEW | {"subifds": 2}), (small, PREVIEW), first, second],
                [first, second],
            ),
        ]:
            with self.subTest(name):
                self.assert_gives(self.put("in", tiff(*pages)), np.stack(expected))

    def test_imagejs_stacks(self):
        deep, rgb = noise(5, 48, 64, dtype=np.uint16), noise(5, 48, 64, 3)
        for (pages, expected, options), truncate in itertools.product(
            [(PAGES, PAGES, []), (deep, deep, ["--depth=16"]), (rgb, gray_of(rgb), [])],
            [False, True],
        ):
            with self.subTest(shape=pages.shape, dtype=pages.dtype, has_one_directory=truncate):
                self.put("in", tiff(pages, imagej=True, byteorder=">", truncate=truncate))
                self.assert_gives("in", expected, *options)
        self.assert_gives(self.put("in", tiff(PAGES, imagej=True)[:-300]), PAGES)
        some = animated(PAGES[:3], "tiff", description="ImageJ=1.54\nimages=5\n")
        self.assert_gives(self.put("in", some), PAGES[:3])
        copied = encoded(PAGES[0], "tiff", description="ImageJ=1.54\nimages=5\n")
        self.assert_gives(self.put("in", copied), PAGES[0])

    def test_other_stacks_with_one_directory(self):
        deep, rgb = noise(2, 3, 48, 64, dtype=np.uint16), noise(5, 48, 64, 3)
        gray, planes = {"photometric": 1}, {"photometric": 2, "planarconfig": "separate"}
        for name, data, expected in [
            ("tifffile's", tiff(PAGES, truncate=True, metadata={"axes": "ZYX"}), PAGES),
            ("deep", tiff(deep, truncate=True, **gray), rescaled(np.vstack(deep), 65535)),
            ("RGB", tiff(rgb, truncate=True), gray_of(rgb)),
            ("in planes", tiff(np.moveaxis(rgb, 3, 1), truncate=True, **planes), gray_of(rgb)),
            ("MetaMorph's", metamorph(PAGES), PAGES),
            ("a page of MetaMorph's", metamorph(PAGES[:1], count=5), PAGES[0]),
        ]:
            with self.subTest(name):
                self.assert_gives(self.put("in", data), expected)
        for data, cause in [
            (metamorph(PAGES, t259=[5]), "it is a compressed MetaMorph stack"),
            (tiff(PAGES, PAGES, truncate=True), "it has other pages beside a stack"),
        ]:
            with self.subTest(cause):
                self.assert_refused(f"cannot convert in: {cause}.*", self.put("in", data), "-")

    def test_more_pages_than_16_bits_count(self):
        pages = noise(66000, 1, 5)
        self.assert_near(self.frames(self.put("in", tiff(pages, photometric=1))), pages)


class WritingTest(CommandTestCase):
    def test_a_page_for_each_frame(self):
        for dtype, options in DEPTHS:
            with self.subTest(dtype):
                pages = noise(5, 48, 64, dtype=dtype)
                self.convert(*options, self.put("in", animated(pages, "tiff")), "out.tiff")
                self.assert_near(tifffile.imread(self.folder / "out.tiff"), pages)
                self.convert(*options, "in", "%d.tif")
                self.assert_near(np.stack([self.picture(f"{n}.tif") for n in range(5)]), pages)

    def test_it_becomes_a_bigtiff_at_4_gib(self):
        if is_sanitized() or shutil.disk_usage(self.folder).free < 20e9:
            self.skipTest("this needs 20 GB of disk, and no sanitizer")
        self.put(
            "in", tiff(np.arange(17, dtype=np.uint8).repeat(4).reshape(17, 2, 2), photometric=1)
        )
        self.convert("--size=16384x16384", "--scale-method=nearest", "in", "out.tif")
        self.assertEqual(sorted(path.name for path in self.files()), ["in", "out.tif"])
        with tifffile.TiffFile(self.folder / "out.tif") as file:
            self.assertTrue(file.is_bigtiff)
            corners = [page.asarray(out="memmap")[-1, -1] for page in file.pages]
        self.assertEqual(corners, list(range(17)))


if __name__ == "__main__":
    unittest.main(verbosity=2)
