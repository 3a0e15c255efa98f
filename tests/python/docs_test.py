"""Runs each sh, python and cpp example of the manual, in a folder that holds the files it names.

A new example needs no change here, unless it needs a row in one of the tables, whose keys are text
that it holds. The sh and cpp examples need CUDAGRAY_BUILD to name a build.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from cudagray import to_gray
from media import EXACT, ffmpeg
from numpy.testing import assert_array_equal
from PIL import Image

ROOT = Path(__file__).parents[2]
BUILD = os.environ.get("CUDAGRAY_BUILD")
FRAMES = 130
BARS = np.repeat(np.array([[0, 16, 128, 235, 255]] * 240, np.uint8), 80, axis=1)
# White, yellow, cyan, green, magenta, red and blue.
COLOR_BARS_IN_GRAY = [255, 226, 179, 150, 105, 76, 29]


class Example(NamedTuple):
    page: str
    line: int
    language: str
    code: str


def examples_in(page):
    text = page.read_text()
    for block in re.finditer(r"(?ms)^```(sh|python|cpp)\n(.*?)^```$", text):
        yield Example(page.name, text.count("\n", 0, block.start()) + 1, *block.groups())


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [example for page in PAGES for example in examples_in(page)]

# These build, install or test the project, or have a test of their own. They are only parsed here.
PAGES_RUN_ELSEWHERE = {"install.md", "performance.md", "ray.md"}
RUN_ELSEWHERE = [
    "scripts/test",
    "meson test",
    "cv2.VideoCapture(",  # By tests/launch/video_capture_test.py.
    "cudaMalloc(",  # By library-example, in the gpu suite.
]

STAND_INS = {
    "rtsp://camera/stream": "clip.mp4",
    "aravissrc": "videotestsrc num-buffers=3 ! video/x-raw,format=GRAY16_LE",
    "v4l2src device=/dev/video0": "videotestsrc num-buffers=3",
    "autovideosink": "fakesink",
}

# A command that must succeed, or the example is a skip.
NEEDS = {
    "torch": [sys.executable, "-c", "import torch"],
    "cudaupload": ["gst-inspect-1.0", "--exists", "cudaupload"],
    "cv::Mat": ["pkg-config", "opencv4"],
    "apriltags.cpp": ["pkg-config", "apriltag"],
    "nvcc -c": ["sh", "-c", "nvcc -V && test -d /usr/local/cuda && pkg-config gstreamer-cuda-1.0"],
}
NEEDS_A_GPU = ["cudaupload", 'device="cuda"']


def copies(source, folder, count):
    folder.mkdir()
    for number in range(count):
        shutil.copy(source, folder / f"{number}{source.suffix}")


def first_program():
    return next(example.code for example in EXAMPLES if "int main" in example.code)


# Each makes the file of that name, with the help of a folder that has a clip and a photo.
INPUTS = {
    "clip.mp4": lambda path, stock: shutil.copy(stock / path.name, path),
    "photo.jpg": lambda path, stock: shutil.copy(stock / path.name, path),
    "photos": lambda path, stock: copies(stock / "photo.jpg", path, 3),
    "videos": lambda path, stock: copies(stock / "clip.mp4", path, 9),
    "code.png": lambda path, _: subprocess.check_call(["qrencode", "-o", path, "found"]),
    "example.cpp": lambda path, _: path.write_text(first_program()),
    "pipelines/": lambda path, _: path.symlink_to(ROOT / "pipelines"),
    "build/": lambda path, _: path.symlink_to(BUILD),
}


def picture(path):
    with Image.open(path) as image:
        return np.asarray(image)


def are_bars(pixels, count, tolerance):
    frames = np.frombuffer(pixels, np.uint8).reshape(count, *BARS.shape)
    return np.abs(frames.astype(int) - BARS).max() <= tolerance


def played(path):
    return ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-")


# What an example must print, and what must hold for the folder afterwards.
PRINTS = {
    "zbar": "symbol=(string)found",
    "timing=true": "total-time=(guint64)",
    "--info": f'"frames": {FRAMES}',
    "host: 76 29": "host: 76 29\n",
    "media::Reader": "4.0 s: 0\n4.5 s: 0\n5.0 s: 0\n3.0 s: 0\n0.0 s: 0\n",
    "DataLoader": "torch.Size([8, 16, 224, 224])\ntorch.Size([1, 16, 224, 224])\n",
}
LEAVES = {
    "! cudargbtogray !": lambda at: list(picture(at / "gray.png")[0, 20::46]) == COLOR_BARS_IN_GRAY,
    "location=photo.jpg": lambda at: are_bars(picture(at / "gray.png").tobytes(), 1, 1),
    "gray.raw": lambda at: (at / "gray.raw").stat().st_size == FRAMES * 224 * 224,
    "analyse.raw": lambda at: are_bars((at / "analyse.raw").read_bytes(), FRAMES, 1),
    "record.mp4": lambda at: are_bars(played(at / "record.mp4"), FRAMES, 6),
    "letterbox.png": lambda at: picture(at / "letterbox.png")[320, 0] == 114,
    "frames.npy": lambda at: np.load(at / "frames.npy").shape == (FRAMES, 224, 224),
    "thumbnails.jpg": lambda at: picture(at / "thumbnails.jpg").shape == (3 * 96, 4 * 160),
}

# What a page's first example has shown, the later ones leave out.
IMPORTS = "import cudagray, numpy as np\n"
AROUND_A_FRAGMENT = """#include <cudagray/cudagray.hpp>
#include <opencv2/core.hpp>
int main() {{
const cv::Mat bgr(1080, 1920, CV_8UC3, cv::Scalar(1, 2, 3));
{}
}}
"""


def rows(table, example):
    return [value for text, value in table.items() if text in example.code]


def is_run_elsewhere(example):
    return example.page in PAGES_RUN_ELSEWHERE or any(t in example.code for t in RUN_ELSEWHERE)


def name_of(example):
    """scripts/test finds the cases for PyTorch by their names."""
    return f"{example.page}:{example.line}" + "-torch" * ("torch" in example.code)


def case(example):
    on_gpu = any(text in example.code for text in NEEDS_A_GPU)
    return pytest.param(example, id=name_of(example), marks=[pytest.mark.gpu] * on_gpu)


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    Image.fromarray(BARS).save(folder / "photo.jpg", quality=100)
    raw = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", "{1}x{0}".format(*BARS.shape), "-i", "-"]
    codec = [*EXACT.split(), "-pix_fmt", "yuv420p"]
    ffmpeg(*raw, *codec, folder / "clip.mp4", input=BARS.tobytes() * FRAMES)
    return folder


def as_if_installed(folder):
    """The environment in which the build's command, plugin and libraries are found."""
    if not BUILD:
        pytest.skip("CUDAGRAY_BUILD names no build")
    for name, place in [("cudagray", f"{BUILD}/src"), ("cudagray-media", f"{BUILD}/src/media")]:
        (folder / f"{name}.pc").write_text(
            f"Name: {name}\nDescription: Not installed\nVersion: 0\n"
            f"Cflags: -I{ROOT}/src/include\nLibs: -L{place} -l{name} -Wl,-rpath,{place}\n"
        )
    return os.environ | {
        "PATH": f"{BUILD}/tools:{os.environ['PATH']}",
        "GST_PLUGIN_PATH": f"{BUILD}/gst",
        "PKG_CONFIG_PATH": f"{folder}:{os.environ.get('PKG_CONFIG_PATH', '')}",
    }


def script_for(example, code, folder):
    """Writes the example's source, and gives the shell's commands that run it."""
    if example.language == "sh":
        return code
    if example.language == "python":
        (folder / "example.py").write_text(IMPORTS * (example.page == "python.md") + code)
        return f"'{sys.executable}' example.py"
    standard, flags = 17, "$(pkg-config --cflags --libs cudagray cudagray-media)"
    if "int main" not in code:
        standard, code = 20, AROUND_A_FRAGMENT.format(code)
        flags += " $(pkg-config --cflags opencv4) -lopencv_core"
    (folder / "example.cpp").write_text(code)
    return f"c++ -std=c++{standard} example.cpp {flags}\n./a.out clip.mp4"


@pytest.mark.parametrize("example", [case(e) for e in EXAMPLES if not is_run_elsewhere(e)])
def test_an_example_runs(example, stock, tmp_path):
    env = None if example.language == "python" else as_if_installed(tmp_path)
    for command in rows(NEEDS, example):
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            pytest.skip(f"this fails: {' '.join(command)}")
    code = example.code
    for text, stand_in in STAND_INS.items():
        code = code.replace(text, stand_in)
    script = script_for(example, code, tmp_path)
    for name, make in INPUTS.items():
        if name in code + script and not (tmp_path / name).exists():
            make(tmp_path / name, stock)

    # Unlike subprocess's own time limit, this ends the shell's children too.
    command = ["timeout", "--signal=KILL", "300", "bash", "-eo", "pipefail", "-c", script]
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=False)
    assert run.returncode == 0, run.stderr.decode()
    for text in rows(PRINTS, example):
        assert text in run.stdout.decode()
    for holds in rows(LEAVES, example):
        assert holds(tmp_path)


@pytest.mark.parametrize("example", list(filter(is_run_elsewhere, EXAMPLES)), ids=name_of)
def test_an_example_that_runs_elsewhere_parses_and_names_scripts_that_exist(example):
    if example.language == "python":
        ast.parse(example.code)
    if example.language == "sh":
        subprocess.run(["bash", "-n"], input=example.code, text=True, check=True)
    for script in re.findall(r"\bscripts/[\w.-]+", example.code):
        assert os.access(ROOT / script, os.X_OK), script


def test_each_row_of_the_tables_is_about_an_example():
    tables = [RUN_ELSEWHERE, STAND_INS, NEEDS, NEEDS_A_GPU, INPUTS, PRINTS, LEAVES]
    code = "".join(example.code for example in EXAMPLES)
    assert [text for table in tables for text in table if text not in code] == []


def test_the_readmes_picture_shows_what_its_first_panel_becomes():
    panels = picture(ROOT / "docs/example.png")[:180]
    color, gray, cropped = panels[:, :320], panels[:, 332:652], panels[:, 664:]
    boxed = {"crop": (150, 84, 150, 90), "size": (180, 180), "add_borders": True}
    assert_array_equal(gray, np.dstack([to_gray(color, "RGB")] * 3))
    assert_array_equal(cropped, np.dstack([to_gray(color, "RGB", **boxed)] * 3))
