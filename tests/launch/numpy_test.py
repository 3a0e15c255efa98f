"""pipelines/numpy_frames.py, as a program and as a module."""

import sys
import unittest
from contextlib import closing

from embedding_test import check_strided_frames
from support import PIPELINES, bt601, skip

sys.path.append(str(PIPELINES))
try:
    import numpy as np
    from numpy_frames import GrayConverter
except (ImportError, ValueError) as error:
    skip(f"the example needs NumPy, PyGObject and GStreamer's introspection data: {error}")


def noise(height, width, channels=3):
    return np.random.default_rng(width).integers(0, 256, (height, width, channels), np.uint8)


class NumpyTest(unittest.TestCase):
    def converter(self, *arguments):
        return self.enterContext(closing(GrayConverter(*arguments)))

    def assert_gray_of(self, gray, rgb):
        self.assertEqual((gray.dtype, gray.shape), (np.uint8, rgb.shape[:2]))
        self.assertEqual(gray.tobytes(), bt601(rgb.tobytes()))

    def test_the_program_prints_its_pictures(self):
        check_strided_frames([sys.executable, PIPELINES / "numpy_frames.py"])

    def test_one_converter_takes_any_size(self):
        converter = self.converter()
        frames = [noise(h, w) for h in [1, 2, 37] for w in [1003, 1, 2, 1000, 1001, 1002, 1003]]
        # Each result must outlast the frames after it.
        for gray, frame in zip([converter.convert(frame) for frame in frames], frames):
            self.assert_gray_of(gray, frame[..., ::-1])

    def test_the_pipeline_may_change_the_size(self):
        frame = noise(12, 18)
        gray = np.frombuffer(bt601(frame.tobytes()), np.uint8).reshape(12, 18)
        for height, width in [(6, 9), (12, 6), (24, 54)]:
            line = f"cudatogray scale-method=nearest ! video/x-raw,width={width},height={height}"
            expected = gray[np.arange(height) * 12 // height][:, np.arange(width) * 18 // width]
            np.testing.assert_array_equal(self.converter("RGB", line).convert(frame), expected)

    def test_channel_orders(self):
        for order in ["RGB", "BGRA", "xRGB"]:
            with self.subTest(order):
                frame = noise(5, 1003, len(order))
                rgb = frame[..., [order.index(channel) for channel in "RGB"]]
                self.assert_gray_of(self.converter(order).convert(frame), rgb)

    def test_views_need_not_be_contiguous(self):
        converter = self.converter("RGB")
        frame = noise(20, 1010)
        for view in [frame[3:9, 2:1005], frame[::-1, ::2], frame.transpose(1, 0, 2)]:
            self.assert_gray_of(converter.convert(view), view)

    def test_other_arrays_are_refused(self):
        converter = self.converter("RGB")
        frame = noise(4, 4)
        for array in [frame[..., 0], noise(4, 4, 4), frame.astype(np.float32), frame[:0]]:
            self.assertRaises(ValueError, converter.convert, array)
        self.assert_gray_of(converter.convert(frame), frame)

    def test_bus_errors_are_raised(self):
        with self.assertRaisesRegex(RuntimeError, "262144"):
            self.converter().convert(noise(1, 262145))
        with self.assertRaisesRegex(RuntimeError, "99"):
            self.converter("BGR", "cudargbtogray cuda-device-id=99")


if __name__ == "__main__":
    unittest.main(verbosity=2)
