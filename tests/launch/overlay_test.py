"""Text that is drawn between a videocrop and the element, with videoconvert as the control."""

import unittest

from support import bt601, full_range, launch


class OverlayTest(unittest.TestCase):
    def test_text_after_a_crop_is_kept(self):
        pixels = 440 * 280
        for element, given, other, gray_of in [
            ("cudargbtogray", "BGR", "RGB", bt601),
            ("cudayuvtogray", "NV12", "I420", lambda frame: full_range(frame[:pixels])),
        ]:
            with self.subTest(element):
                source = (
                    "videotestsrc num-buffers=1 pattern=black"
                    f" ! video/x-raw,format={given},width=640,height=480"
                    " ! videocrop left=200 top=200 ! timeoverlay"
                )
                control = f"{source} ! videoconvert ! video/x-raw,format={other} ! fdsink"
                expected = gray_of(launch(control, "-q"))
                self.assertGreater(max(expected), 200)
                self.assertTrue(launch(f"{source} ! {element} ! fdsink", "-q") == expected)


if __name__ == "__main__":
    unittest.main(verbosity=2)
