"""Runs the cudagray command. NumPy, Pillow and FFmpeg make its inputs and read its outputs."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import time

import numpy as np
from PIL import Image
from support import FolderTestCase

COMMAND = os.environ["CUDAGRAY"]
LIMIT = 120
LEVELS = [0, 16, 128, 235, 255]
BARS = np.repeat(np.array([LEVELS] * 32, np.uint8), 16, axis=1)
VIDEOS = ["out.mp4", "out.mkv", "out.webm"]
H264 = "-c:v libx264 -preset ultrafast -qp 1"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:qp=1"


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(1).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def counting(frames):
    """Flat frames, of which no two neighbours are alike."""
    return np.broadcast_to((np.arange(frames) * 10 % 250)[:, None, None], (frames, 48, 64)).astype(
        np.uint8
    )


def gray_of(rgb):
    return (rgb.astype(np.int64) @ [9798, 19235, 3735] + 16384) >> 15


def rescaled(values, white, most=255):
    return (values.astype(np.int64) * most * 2 + white) // (white * 2)


def over_white(pixels, most=255):
    color, alpha = pixels[..., :-1].astype(np.int64), pixels[..., -1:].astype(np.int64)
    return (color * alpha + most * (most - alpha) + most // 2) // most


def is_sanitized():
    return "asan" in os.environ.get("LD_PRELOAD", "")


def unsanitized():
    """A sanitizer is preloaded for the command's sake alone."""
    return os.environ | {"LD_PRELOAD": ""}


def encoded(pixels, kind, **options):
    file = io.BytesIO()
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(file, kind, **options)
    return file.getvalue()


class CommandTestCase(FolderTestCase):
    def put(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def get(self, name):
        return (self.folder / name).read_bytes()

    def ffmpeg(self, arguments, **options):
        command = ["ffmpeg", "-v", "error", "-y", *shlex.split(arguments)]
        return subprocess.check_output(command, cwd=self.folder, env=unsanitized(), **options)

    def make(self, name, frames, how="", layout="gray"):
        """Returns the file's name."""
        size = f"{frames.shape[2]}x{frames.shape[1]}"
        source = f"-f rawvideo -pix_fmt {layout} -s {size} -r 25 -i -"
        self.ffmpeg(f"{source} {how} file:{name}", input=frames.tobytes())
        return name

    def played(self, name):
        """Every frame of a video, in grey, as FFmpeg shows it."""
        stream = self.ffmpeg(f"-i file:{name} -vsync passthrough -pix_fmt gray -f yuv4mpegpipe -")
        header, frames = stream.split(b"\n", 1)
        width, height = map(int, re.search(rb"W(\d+) H(\d+)", header).groups())
        frames = np.frombuffer(frames, np.uint8).reshape(-1, len("FRAME\n") + width * height)
        return frames[:, len("FRAME\n") :].reshape(-1, height, width)

    def picture(self, name):
        with Image.open(self.folder / name) as picture:
            return np.asarray(picture)

    def run_command(self, *arguments, prefix=(), **options):
        return subprocess.run(
            [*prefix, COMMAND, *arguments],
            cwd=self.folder,
            capture_output=True,
            timeout=LIMIT,
            check=False,
            **options,
        )

    def convert(self, *arguments, **options):
        run = self.run_command(*arguments, **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run

    def frames(self, *arguments, **options):
        """The raw frames, in the shape that the closing line gives."""
        run = self.convert(*arguments, "-", **options)
        count, width, height = re.search(rb": (\d+) frames? of (\d+)x(\d+)", run.stderr).groups()
        pixels = np.frombuffer(run.stdout, "<u2" if "--depth=16" in arguments else np.uint8)
        return pixels.reshape(int(count), int(height), int(width))

    def assert_near(self, actual, expected, tolerance=0):
        self.assertEqual(actual.shape, expected.shape)
        self.assertLessEqual(np.abs(actual.astype(int) - expected).max(), tolerance)

    def assert_gives(self, name, expected, *options, tolerance=0):
        """From the file, and the very same bytes from a pipe."""
        frames = self.frames(*options, name)
        self.assert_near(frames, expected if expected.ndim == 3 else expected[None], tolerance)
        self.assert_near(self.frames(*options, "-", input=self.get(name)), frames)

    def files(self):
        return {
            path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in self.folder.iterdir()
        }

    def assert_refused(self, error, *arguments, status=1, **options):
        """With one line, and no change to any file."""
        before = self.files()
        run = self.run_command(*arguments, **options)
        self.assertRegex(run.stderr.decode(), rf"\Acudagray: {error}\n\Z")
        self.assertEqual(run.returncode, status)
        self.assertEqual(self.files(), before)

    @contextlib.contextmanager
    def running(self, *arguments, **options):
        options = {"stderr": subprocess.PIPE} | options
        with subprocess.Popen([COMMAND, *arguments], cwd=self.folder, **options) as process:
            try:
                yield process
            finally:
                process.kill()

    def wait_for(self, condition):
        deadline = time.monotonic() + LIMIT
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def wait_for_draft(self):
        self.wait_for(lambda: any(self.folder.glob(".gray.*")))

    def peak_megabytes(self, *arguments, **options):
        """Returns the run too. GNU time forks from a small process, which Python is not."""
        report = self.folder / "peak"
        run = self.run_command(*arguments, prefix=["time", "-qf%M", "-o", report], **options)
        # A sanitizer's own memory would swamp the figure.
        return run, 0 if is_sanitized() else int(report.read_text()) / 1e3
