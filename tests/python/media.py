"""Videos for the tests, from FFmpeg."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
from reference import level, noise

# Lossless, so that the luma is known.
EXACT = "-c:v libx264 -preset ultrafast -qp 0"
# As a camera writes it, and so for any decoder.
ORDINARY = "-c:v libx264 -preset veryfast -bf 2 -colorspace 1 -color_primaries 1 -color_trc 1"
# As FFmpeg writes it unless told more: the colours are not described.
PLAIN = "-c:v libx264 -preset veryfast"
TURNS = {0: 0, 90: 1, 180: 2, 270: 3}  # A file's rotation, in np.rot90's turns.


def has_gstreamer():
    return shutil.which("gst-launch-1.0") is not None


def ffmpeg(*arguments, **options):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-y", *arguments], **options)


def write_video(path, count=40, width=202, height=96, codec=EXACT):
    """Returns its frames in full-range grey, from FFmpeg's own decoding."""
    planes = noise(count, height * 3 // 2, width)
    raw = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]
    ffmpeg(*raw, "-s", f"{width}x{height}", "-i", "-", *codec.split(), path, input=planes.tobytes())
    decoded = np.frombuffer(ffmpeg("-i", path, *raw, "-"), np.uint8).reshape(planes.shape)
    return level(decoded[:, :height], limited=True)


def looped(path, times):
    ffmpeg(
        "-stream_loop",
        str(times - 1),
        "-i",
        path,
        "-c",
        "copy",
        "-y",
        longer := path.with_stem(f"{path.stem}-x{times}"),
    )
    return longer


def rotated(path, degrees):
    """A copy whose track is to be shown turned anticlockwise."""
    cos, sin = (round(turn(np.radians(degrees))) << 16 for turn in (np.cos, np.sin))
    data = bytearray(path.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([cos, -sin, 0, sin, cos], ">i4").tobytes()
    copy = path.with_stem(f"turned-{degrees}")
    copy.write_bytes(data)
    return copy


@contextlib.contextmanager
def fed_pipe(path, data):
    """A named pipe, whose reader may stop early."""

    def feed():
        with contextlib.suppress(BrokenPipeError):
            path.write_bytes(data)

    os.mkfifo(path)
    threading.Thread(target=feed, daemon=True).start()
    yield path


def recipe(word):
    """The program in the docs' recipes that holds it."""
    page = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
    [program] = [code for code in re.findall(r"(?s)```python\n(.*?)```", page) if word in code]
    return program
