"""`uridecodebin ! videoconvert ! cudatogray`, on each kind of file; and an encoder behind it."""

import unittest

import gi
from support import FolderTestCase, launch

gi.require_version("Gst", "1.0")
from gi.repository import Gst

LEVELS = [0, 16, 128, 235, 255]
BAR, HEIGHT = 16, 32
PICTURE = bytes(level for level in LEVELS for _ in range(BAR)) * HEIGHT
H264 = "x264enc pass=quant quantizer=1"
SOUND = "audiotestsrc num-buffers=5 ! lamemp3enc ! mux."
# The format that is stored, its encoder, and how many levels it may be off. With those that
# videoconvert has to change, its own rounding adds to the codec's.
FILES = {
    "rgb.png": ("RGB", "pngenc", 0),
    "rgba.png": ("RGBA", "pngenc", 0),
    "gray.png": ("GRAY8", "pngenc", 0),
    "gray16.png": ("GRAY16_BE", "pngenc", 1),
    "gray.jpg": ("GRAY8", "jpegenc quality=100", 1),
    "color.jpg": ("I420,colorimetry=1:4:0:0", "jpegenc quality=100", 2),
    "sound.mp4": ("I420", f"{H264} ! mp4mux name=mux {SOUND} mux.", 2),
    "444.mkv": ("Y444", f"{H264} ! matroskamux", 2),
    "10-bit.mkv": ("I420_10LE", f"{H264} ! matroskamux", 3),
    "vp9.webm": ("I420", "vp9enc min-quantizer=1 max-quantizer=1 ! webmmux", 2),
    "packed.avi": ("YUY2", "avimux", 2),
    "gray.mkv": ("GRAY8", "matroskamux", 0),
}


class AnyFileTest(FolderTestCase):
    def test_one_pipeline_gives_every_files_levels(self):
        (self.folder / "rgb").write_bytes(bytes(value for value in PICTURE for _ in "RGB"))
        for name, (stored, encoder, tolerance) in FILES.items():
            with self.subTest(name):
                launch(
                    f"filesrc location=rgb ! rawvideoparse format=rgb width={BAR * len(LEVELS)}"
                    f" height={HEIGHT} ! videoconvert dither=none ! video/x-raw,format={stored}"
                    f" ! {encoder} ! filesink location={name}",
                    "-q",
                    cwd=self.folder,
                )
                launch(
                    f"uridecodebin async-handling=true uri={(self.folder / name).as_uri()}"
                    " ! videoconvert ! cudatogray ! filesink location=gray",
                    "-q",
                    cwd=self.folder,
                )
                pairs = zip((self.folder / "gray").read_bytes(), PICTURE, strict=True)
                self.assertLessEqual(max(abs(got - level) for got, level in pairs), tolerance)

    def test_an_encoder_behind_it_plays_back_at_the_same_levels(self):
        (self.folder / "in").write_bytes(PICTURE)
        for asked in [
            "",
            "video/x-raw,format=I420 !",
            "video/x-raw,colorimetry=1:3:5:1 !",
            "videoconvert !",
            "queue ! videoconvert ! videoscale !",
            "videoconvert ! video/x-raw,format=Y444 !",
        ]:
            with self.subTest(asked):
                launch(
                    f"filesrc location=in ! rawvideoparse format=gray8 width={BAR * len(LEVELS)}"
                    f" height={HEIGHT} ! cudatogray ! {asked} {H264} ! matroskamux"
                    " ! filesink location=out.mkv",
                    "-q",
                    cwd=self.folder,
                )
                launch(
                    "filesrc location=out.mkv ! matroskademux ! avdec_h264 ! videoconvert"
                    " ! video/x-raw,format=RGB ! filesink location=rgb",
                    "-q",
                    cwd=self.folder,
                )
                shown = (self.folder / "rgb").read_bytes()
                pairs = zip(shown, (level for level in PICTURE for _ in "RGB"), strict=True)
                self.assertLessEqual(max(abs(got - level) for got, level in pairs), 3)

    def test_what_takes_gray_gets_it_through_a_videoconvert(self):
        Gst.init(None)
        for sink in ["appsink", "fakesink", "pngenc ! fakesink", "jpegenc ! fakesink"]:
            with self.subTest(sink):
                line = Gst.parse_launch(
                    f"videotestsrc ! cudatogray name=gray ! videoconvert ! {sink}"
                )
                self.addCleanup(line.set_state, Gst.State.NULL)
                line.set_state(Gst.State.PAUSED)
                line.get_state(60 * Gst.SECOND)
                caps = line.get_by_name("gray").get_static_pad("src").get_current_caps()
                self.assertIn("format=(string)GRAY8", caps.to_string())


if __name__ == "__main__":
    unittest.main()
