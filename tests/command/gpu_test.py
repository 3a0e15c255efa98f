"""The command converts on a GPU when it is told to."""

import unittest

import numpy as np
from harness import CommandTestCase, encoded, gray_of, noise, rescaled
from picture_files import plain_tiff
from support import full_range, require_gpu


class GpuTest(CommandTestCase):
    def assert_on_gpu(self, name, expected, *options):
        run = self.convert("--backend=cuda", *options, name, "-")
        self.assertIn(b"backend cuda (", run.stderr)
        self.assertEqual(run.stdout, expected.astype(np.uint8).tobytes())

    def test_a_picture(self):
        rgb = noise(77, 101, 3)
        self.assert_on_gpu(self.put("in.png", encoded(rgb, "png")), gray_of(rgb))

    def test_a_folder_of_each_depth(self):
        (self.folder / "in").mkdir()
        deep = noise(77, 101, 3, dtype=np.uint16)
        for bits in range(8, 17):
            self.put(f"in/{bits}.tif", plain_tiff(deep >> 16 - bits, bits, 2))
        self.assertIn(b"backend cuda (", self.convert("--backend=cuda", "in", "out").stderr)
        for bits in range(8, 17):
            expected = rescaled(gray_of(deep >> 16 - bits), 2**bits - 1)
            self.assert_near(self.picture(f"out/{bits}.png"), expected)

    def test_a_video_at_its_own_size_and_at_half(self):
        planes = noise(9, 3, 48, 66)
        self.put("in.yuv", planes.tobytes())
        self.ffmpeg("-f rawvideo -pix_fmt yuv444p -s 66x48 -i in.yuv -c:v libx264 -qp 0 in.mp4")
        gray = np.frombuffer(full_range(planes[:, 0].tobytes()), np.uint8).reshape(9, 48, 66)
        self.assert_on_gpu("in.mp4", gray)
        halved = (gray.reshape(9, 24, 2, 33, 2).sum((2, 4)) + 2) // 4
        self.assert_on_gpu("in.mp4", halved, "--size=33x")


if __name__ == "__main__":
    require_gpu()
    unittest.main(verbosity=2)
