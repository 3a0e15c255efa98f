"""The element behind GStreamer's own CUDA elements, on a GPU, with its pixels checked."""

import random
import re
import subprocess
import unittest

import pcm_h264
from support import FolderTestCase, bt601, require_gpu, skip

CUDA = "video/x-raw(memory:CUDAMemory)"
WIDTH, HEIGHT, FRAMES = 336, 240, 12
PATTERN = (
    f"videotestsrc num-buffers={FRAMES} horizontal-speed=7"
    f" ! video/x-raw,format=RGB,width={WIDTH},height={HEIGHT}"
)


def installed(element):
    return subprocess.run(["gst-inspect-1.0", "--exists", element], check=False).returncode == 0


class NvcodecTest(FolderTestCase):
    def launch(self, pipeline):
        """The bytes that reach the pipeline's end, and its log."""
        command = ["gst-launch-1.0", "-v", *pipeline.split(), "!", "filesink", "location=out"]
        log = subprocess.check_output(command, cwd=self.folder, text=True, timeout=120)
        return (self.folder / "out").read_bytes(), log

    def assert_gray(self, source, input_caps, expected):
        self.assertEqual(len(expected), WIDTH * HEIGHT * FRAMES)
        for output in ["identity", CUDA]:
            with self.subTest(source=source, output=output):
                gray, log = self.launch(f"{source} ! cudargbtogray name=gray ! {output}")
                self.assertEqual(re.search(r"gray.GstPad:sink: caps = (.*?),", log)[1], input_caps)
                # filesink writes a device frame with its pitch.
                pitch = len(gray) // (HEIGHT * FRAMES) if output == CUDA else WIDTH
                rows = b"".join(gray[row : row + WIDTH] for row in range(0, len(gray), pitch))
                self.assertTrue(rows == expected)

    def test_cudaupload(self):
        expected = bt601(self.launch(PATTERN)[0])
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA}", CUDA, expected)
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA} ! queue", CUDA, expected)
        # Given the choice, these two keep to system memory.
        self.assert_gray(f"{PATTERN} ! cudaupload", "video/x-raw", expected)
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA} ! cudadownload", "video/x-raw", expected)

    def test_decoder_and_cudaconvert(self):
        if not (installed("nvh264dec") and installed("cudaconvert")):
            self.skipTest("this GStreamer has no nvh264dec or no cudaconvert")
        levels = range(48, 200)  # Far enough from black and white that no colour clips.
        lumas = [bytes(random.Random(n).choices(levels, k=WIDTH * HEIGHT)) for n in range(FRAMES)]
        (self.folder / "in.h264").write_bytes(pcm_h264.encode(lumas, WIDTH, HEIGHT))
        source = "filesrc location=in.h264 ! h264parse ! nvh264dec ! cudaconvert"

        rgb, _ = self.launch(f"{source} ! {CUDA},format=RGB ! cudadownload ! video/x-raw")
        expected = bt601(rgb)
        # That reference is itself the picture that was encoded, at full range.
        pairs = zip(expected, b"".join(lumas), strict=True)
        self.assertLessEqual(max(abs(gray - (luma - 16) * 255 / 219) for gray, luma in pairs), 2)

        self.assert_gray(source, CUDA, expected)
        self.assert_gray(f"{source} ! queue", CUDA, expected)


if __name__ == "__main__":
    require_gpu()
    if not installed("cudaupload"):
        skip("GStreamer's nvcodec plugin is not installed")
    unittest.main(verbosity=2)
