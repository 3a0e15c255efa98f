"""Runs the scripts in pipelines/, makes their inputs and decodes their outputs."""

import os
import re
import subprocess

from support import PIPELINES, TIME_LIMIT, FolderTestCase, launch

RED_AS_GRAY = 76
SMALL = "video/x-raw,width=64,height=48"


class ExampleTestCase(FolderTestCase):
    def launch(self, pipeline):
        launch(pipeline, "-q", cwd=self.folder)

    def example(self, name, *arguments, env=os.environ, **options):
        """Returns the converters up to the grey frames, in the last pipeline that it parsed."""
        log = self.folder / "log"
        env = env | {"GST_DEBUG": "GST_PIPELINE:INFO", "GST_DEBUG_FILE": str(log)}
        command = [*TIME_LIMIT, PIPELINES / name, *arguments]
        subprocess.check_output(command, cwd=self.folder, env=env, **options)
        return re.search(r"(videoconvert ! )?cuda...togray", log.read_text())[0]

    def decode(self, name, pixel_format):
        (self.folder / name).rename(self.folder / "encoded")
        self.launch(
            "filesrc location=encoded ! decodebin async-handling=true ! videoconvert dither=none"
            f" ! video/x-raw,format={pixel_format} ! filesink location=decoded"
        )
        return (self.folder / "decoded").read_bytes()

    def make_rgb_video(self, name, pattern="pattern=red", frames=5):
        self.launch(
            f"videotestsrc {pattern} num-buffers={frames} ! {SMALL},format=RGB"
            # GStreamer 1.22's filesink garbles a long file of this kind if it buffers.
            " ! pngenc ! qtmux ! filesink buffer-mode=unbuffered location=made"
        )
        (self.folder / "made").rename(self.folder / name)

    def make_yuv_video_with_sound(self, name):
        self.launch(
            "audiotestsrc num-buffers=5 ! lamemp3enc ! mux."
            f" videotestsrc num-buffers=5 pattern=red ! {SMALL},format=I420,colorimetry=bt709"
            f" ! x264enc pass=quant quantizer=1 ! mp4mux name=mux ! filesink location={name}"
        )

    def assert_near(self, pixels, count, level):
        self.assertEqual(len(pixels), count)
        self.assertLessEqual(max(abs(pixel - level) for pixel in pixels), 2)

    def make_qr_code(self, name, text):
        """Dark blue on yellow, in which the blue channel alone has the code inverted."""
        colors = ["--foreground=0000a0", "--background=ffff00"]
        command = ["qrencode", "--type=PNG32", "--size=5", *colors, "--output=-"]
        (self.folder / name).write_bytes(subprocess.check_output(command, input=text.encode()))
