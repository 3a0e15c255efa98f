"""The elements behind GStreamer's own CUDA elements, on a GPU, with its pixels checked."""

import random
import re
import subprocess
import unittest

import pcm_h264
from support import FolderTestCase, bt601, full_range, installed, require_gpu, skip

CUDA = "video/x-raw(memory:CUDAMemory)"
WIDTH, HEIGHT, FRAMES = 336, 240, 12
PATTERN = (
    f"videotestsrc num-buffers={FRAMES} horizontal-speed=7"
    f" ! video/x-raw,format=RGB,width={WIDTH},height={HEIGHT}"
)
DECODER = "filesrc location=in.h264 ! h264parse ! nvh264dec"


def input_memory(log):
    return re.search(r"gray.GstPad:sink: caps = (.*?),", log)[1]


class NvcodecTest(FolderTestCase):
    def launch(self, pipeline):
        """The bytes that reach the pipeline's end, and its log."""
        command = ["gst-launch-1.0", "-v", *pipeline.split(), "!", "filesink", "location=out"]
        log = subprocess.check_output(command, cwd=self.folder, text=True, timeout=120)
        return (self.folder / "out").read_bytes(), log

    def assert_gray(self, source, input_caps, expected, element="cudargbtogray"):
        self.assertEqual(len(expected), WIDTH * HEIGHT * FRAMES)
        for output in ["identity", CUDA]:
            with self.subTest(source=source, output=output):
                gray, log = self.launch(f"{source} ! {element} name=gray ! {output}")
                self.assertEqual(input_memory(log), input_caps)
                # filesink writes a device frame with its pitch.
                pitch = len(gray) // (HEIGHT * FRAMES) if output == CUDA else WIDTH
                rows = b"".join(gray[row : row + WIDTH] for row in range(0, len(gray), pitch))
                self.assertTrue(rows == expected)

    def require(self, *elements):
        for element in elements:
            if not installed(element):
                self.skipTest(f"this GStreamer has no {element}")

    def write_lossless_video(self, levels):
        lumas = [bytes(random.Random(n).choices(levels, k=WIDTH * HEIGHT)) for n in range(FRAMES)]
        (self.folder / "in.h264").write_bytes(pcm_h264.encode(lumas, WIDTH, HEIGHT))
        return lumas

    def test_cudaupload(self):
        expected = bt601(self.launch(PATTERN)[0])
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA}", CUDA, expected)
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA} ! queue", CUDA, expected)
        # Given the choice, these two keep to system memory.
        self.assert_gray(f"{PATTERN} ! cudaupload", "video/x-raw", expected)
        self.assert_gray(f"{PATTERN} ! cudaupload ! {CUDA} ! cudadownload", "video/x-raw", expected)

    def test_cudaupload_of_yuv(self):
        for name in ["NV12", "NV21", "I420", "YV12", "Y42B", "Y444", "YUY2", "UYVY", "P010_10LE"]:
            source = PATTERN.replace("RGB", name)
            expected, _ = self.launch(f"{source} ! cudayuvtogray backend=cpu")
            self.assert_gray(f"{source} ! cudaupload ! {CUDA}", CUDA, expected, "cudayuvtogray")

    def test_decoder_gives_the_luma_that_was_encoded(self):
        self.require("nvh264dec")
        expected = full_range(b"".join(self.write_lossless_video(range(256))))
        self.assert_gray(DECODER, CUDA, expected, "cudayuvtogray")
        self.assert_gray(f"{DECODER} ! queue", CUDA, expected, "cudayuvtogray")
        self.assert_gray(f"{DECODER} ! video/x-raw", "video/x-raw", expected, "cudayuvtogray")

    def test_cudatogray_takes_device_frames_through_videoconvert(self):
        self.require("nvh264dec")
        luma = b"".join(self.write_lossless_video(range(256)))
        source = f"{DECODER} ! videoconvert"
        self.assert_gray(source, CUDA, full_range(luma), "cudatogray")
        self.assert_gray(source, CUDA, luma, "cudatogray input-range=full")
        rgb = f"{PATTERN} ! cudaupload ! {CUDA} ! videoconvert"
        self.assert_gray(rgb, CUDA, bt601(self.launch(PATTERN)[0]), "cudatogray")

    def test_decoded_frames_are_scaled_on_the_device(self):
        self.require("nvh264dec")
        luma = full_range(b"".join(self.write_lossless_video(range(256))))
        rows = [luma[start : start + WIDTH] for start in range(0, len(luma), WIDTH)]
        halved = bytes(
            (sum(square) + 2) // 4
            for upper, lower in zip(rows[::2], rows[1::2])
            for square in zip(upper[::2], upper[1::2], lower[::2], lower[1::2])
        )
        for memory in ["video/x-raw", CUDA]:
            gray, log = self.launch(
                f"{DECODER} ! cudatogray name=gray ! {memory},format=GRAY8,width={WIDTH // 2}"
            )
            self.assertEqual(input_memory(log), CUDA)
            pitch = len(gray) // (HEIGHT // 2 * FRAMES)
            tight = b"".join(gray[row : row + WIDTH // 2] for row in range(0, len(gray), pitch))
            self.assertTrue(tight == halved)

    def test_decoder_equals_a_software_decoder_and_the_cpu_backend(self):
        software = "avdec_h264" if installed("avdec_h264") else "openh264dec"
        self.require("nvh264dec", "x264enc", software)
        # 1080 rows are cropped from 1088, and 1002 columns leave padding in every kind of row.
        for size in ["width=1920,height=1080", "width=1002,height=770"]:
            for colorimetry in ["bt709", "1:3:5:1"]:
                with self.subTest(size=size, colorimetry=colorimetry):
                    video, _ = self.launch(
                        f"videotestsrc num-buffers={FRAMES} horizontal-speed=7"
                        f" ! video/x-raw,format=I420,{size},colorimetry={colorimetry}"
                        " ! x264enc bframes=0 ! video/x-h264,stream-format=byte-stream"
                    )
                    (self.folder / "in.h264").write_bytes(video)
                    on_cpu = DECODER.replace("nvh264dec", software)
                    expected, _ = self.launch(f"{on_cpu} ! cudayuvtogray backend=cpu")
                    gray, log = self.launch(f"{DECODER} ! cudayuvtogray name=gray")
                    self.assertEqual(input_memory(log), CUDA)
                    self.assertGreaterEqual(len(gray), 1002 * 770 * FRAMES)
                    self.assertTrue(gray == expected)

    def test_10_bit_hevc_equals_a_software_decoder_and_the_cpu_backend(self):
        self.require("nvh265dec", "x265enc", "avdec_h265")
        for stored in ["I420_10LE", "Y444_10LE"]:
            video, _ = self.launch(
                f"videotestsrc num-buffers={FRAMES} pattern=zone-plate kx2=20 ky2=20 kt=3"
                f" ! video/x-raw,format={stored},width=1002,height=770 ! x265enc"
            )
            (self.folder / "in.h265").write_bytes(video)
            parsed = "filesrc location=in.h265 ! h265parse"
            for output in ["video/x-raw,format=GRAY8", "video/x-raw,format=GRAY16_LE"]:
                with self.subTest(stored=stored, output=output):
                    expected, _ = self.launch(
                        f"{parsed} ! avdec_h265 ! cudatogray backend=cpu ! {output}"
                    )
                    gray, log = self.launch(
                        f"{parsed} ! nvh265dec ! cudatogray name=gray ! {output}"
                    )
                    self.assertEqual(input_memory(log), CUDA)
                    self.assertGreaterEqual(len(gray), 1002 * 770 * FRAMES)
                    self.assertTrue(gray == expected)

    def test_cudaupload_of_planar_and_deep_formats(self):
        for name in ["GBR", "GBRA", "RGBP", "BGRP", "I420_10LE", "P016_LE", "Y444_16LE"]:
            source = PATTERN.replace("RGB", name)
            expected, _ = self.launch(f"{source} ! cudatogray backend=cpu")
            self.assert_gray(f"{source} ! cudaupload ! {CUDA}", CUDA, expected, "cudatogray")

    def test_cudadownload_takes_yuv_output(self):
        for name in ["NV12", "I420"]:
            for source in [PATTERN, PATTERN.replace(f"height={HEIGHT}", "height=241")]:
                with self.subTest(name=name, source=source):
                    on_host = f"video/x-raw,format={name} ! videoconvert ! video/x-raw,format=Y444"
                    expected, _ = self.launch(f"{source} ! cudatogray backend=cpu ! {on_host}")
                    yuv, _ = self.launch(
                        f"{source} ! cudatogray ! {CUDA},format={name} ! cudadownload ! {on_host}"
                    )
                    self.assertTrue(yuv == expected)

    def test_grey_stays_on_the_device_from_a_decoder_to_cudaconvert(self):
        self.require("nvh264dec", "cudaconvert")
        expected = full_range(b"".join(self.write_lossless_video(range(256))))
        rgb, log = self.launch(
            f"{DECODER} ! cudatogray name=gray ! cudaconvert ! {CUDA},format=RGB"
            " ! cudadownload ! video/x-raw"
        )
        self.assertEqual(input_memory(log), CUDA)
        for color in range(3):
            pairs = zip(rgb[color::3], expected, strict=True)
            self.assertLessEqual(max(abs(shown - gray) for shown, gray in pairs), 1)

    def test_decoder_and_cudaconvert(self):
        self.require("nvh264dec", "cudaconvert")
        # Far enough from black and white that no colour clips.
        lumas = self.write_lossless_video(range(48, 200))
        source = f"{DECODER} ! cudaconvert"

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
