"""Video: its indices, its sources, bad input, and threads and workers."""

import contextlib
import copy
import http.server
import io
import os
import pickle
import re
import shutil
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cudagray import SourceError, Video, frames
from generated import generate
from media import ORDINARY, fed_pipe, ffmpeg, rotated, write_video
from numpy.testing import assert_array_equal
from PIL import Image
from reference import noise, scale

IN_GROUPS = f"{ORDINARY} -g 10 -sc_threshold 0 -b_strategy 0"

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return path, write_video(path, 60, 64, 48, IN_GROUPS).astype(np.uint8)


@pytest.mark.parametrize(
    "key",
    [
        -1, np.uint8(7), np.array(7), np.s_[5:50:7], np.s_[::-9], np.s_[70:], [], [3, -3, 3], range(4, 9),
        np.array([[50], [2]]) + np.arange(3), np.arange(60) % 11 == 0, ..., None, True, (),
        np.s_[4, 2:9], np.s_[4, 2, 9], np.s_[4:9, ::-2, 5], np.s_[[9, 2], :, [1, 5]], np.s_[None, 3:5],
        np.s_[..., 7], np.s_[[[1], [4]], 8:], ((1, 2),), (True, 3), noise(60, 48) > 250,
    ],
    ids=lambda key: str(key)[:30],
)  # fmt: skip
def test_indices_are_numpys(clip, key):
    path, gray = clip
    got = Video(path)[key]
    assert_array_equal(got, gray[key], strict=True)
    assert got.flags.c_contiguous


@pytest.mark.parametrize(
    "key", [60, -61, 10**30, [0, 60], 1.5, [0.5], "a", [True], np.s_[1, 2, 3, 4]], ids=str
)
def test_an_index_that_numpy_refuses_is_an_index_error(clip, key):
    with pytest.raises(IndexError):
        Video(clip[0])[key]


def test_what_a_video_tells(clip):
    video = Video(path := rotated(clip[0], 90), size=(24, None), dtype="uint16")
    assert (len(video), video.fps, video.shape, video.dtype) == (60, 25, (60, 32, 24), np.uint16)
    assert (video.codec, video.source_size, video.depth, video.transfer) == (
        "h264",
        (48, 64),
        8,
        "bt709",
    )
    assert video.duration == pytest.approx(2.4)
    assert video.timestamps == pytest.approx(np.arange(60) / 25)
    assert [video.index_at(time) for time in [0, 0.039, 0.04, 2.399]] == [0, 0, 1, 59]
    for time in [-0.01, 2.4, np.nan, [1, 9]]:
        with pytest.raises(IndexError, match="last from 0 to 2.4 s"):
            video.index_at(time)
    frame, clips = video[7], video[[[9, 3], [5, 5]]]
    assert (frame.index, frame.timestamp) == (7, pytest.approx(0.28))
    assert clips.indices.tolist() == [[9, 3], [5, 5]]
    assert_array_equal(clips.timestamps, video.timestamps[clips.indices])
    assert_array_equal(list(video), np.asarray(video))
    assert_array_equal(video, list(frames(path, size=(24, None), dtype="uint16")))


def test_bytes_an_open_file_and_a_relative_path(clip, monkeypatch):
    path, gray = clip
    monkeypatch.chdir(path.parent)
    videos = list(
        map(Video, [path.read_bytes(), io.BytesIO(path.read_bytes()), path.name, path.as_uri()])
    )
    monkeypatch.chdir("/")
    for video in videos:
        assert_array_equal(pickle.loads(pickle.dumps(video))[[41, 2]], gray[[41, 2]])


def write_stack(path, pages):
    first, *rest = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=rest)


def test_a_stack_and_a_folder(tmp_path):
    pages = noise(30, 9, 13)
    write_stack(tmp_path / "2.tif", pages[1:26])
    write_stack(tmp_path / "3.gif", pages[26:28])
    Image.fromarray(pages[0]).save(tmp_path / "1.bmp")
    for page in pages[28:]:
        Image.fromarray(page).save(file := io.BytesIO(), "png")
        with open(tmp_path / "10.png", "ab") as joined:
            joined.write(file.getvalue())
    for source, expected in [(tmp_path / "2.tif", pages[1:26]), (tmp_path, pages)]:
        video, loop = Video(source), list(frames(source))
        assert video.shape == expected.shape
        assert video.timestamps == pytest.approx([frame.timestamp for frame in loop])
        for key in [
            *np.random.default_rng(1).permutation(len(expected)),
            *range(0, 25, 2),
            np.s_[::-3],
        ]:
            assert_array_equal(video[key], expected[key])
        assert video[-1].path == loop[-1].path
        assert_array_equal(list(frames(source, start=0.08, step=3)), expected[2::3])


def test_a_folders_pictures_keep_their_sizes_and_a_bad_one_its_place(photos, tmp_path):
    folder = shutil.copytree(photos.folder, tmp_path / "photos")
    assert_array_equal(next(frames(folder, start=0.2)), photos.gray[5])
    for name in ["0.png", "3.png"]:
        (folder / name).write_bytes(b"no picture")
    video = Video(folder)
    assert video.shape == (24, 20, 31)
    assert_array_equal(video[4], photos.gray[4])
    with pytest.raises(SourceError, match=r"6.png is 36x20 and the first is 35x20"):
        video[5:7]
    with pytest.raises(SourceError, match=r"3.png: .*unknown format"):
        video[3]
    shutil.copy(folder / "1.png", folder / "9.png")
    with pytest.raises(SourceError, match="9.png: it has changed"):
        video[9]
    assert_array_equal(
        Video(folder, size=(5, 4))[5:7], [scale(gray, (5, 4)) for gray in photos.gray[5:7]]
    )


@contextlib.contextmanager
def served(path, ranges=True):
    """Its URL, and the offsets that were asked for."""
    offsets = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            data = path.read_bytes()
            offsets.append(first := int(re.search(r"\d+", self.headers["Range"])[0]) * ranges)
            self.send_response(206 if ranges else 200)
            if ranges:
                self.send_header("Content-Range", f"bytes {first}-{len(data) - 1}/{len(data)}")
            self.send_header("Content-Length", len(data) - first)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(data[first:])

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{path.name}", offsets
        server.shutdown()


@pytest.mark.parametrize("name", ["in.mp4", "in.ts"])
def test_a_url_is_sought_in_and_checked(tmp_path, monkeypatch, name):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    gray = write_video(path := tmp_path / name, 100, 320, 240, f"{IN_GROUPS} -crf 5")
    with served(path) as (url, offsets):
        video = Video(url)
        assert len(video) == 100
        offsets.clear()
        assert_array_equal(video[[95, 45]], gray[[95, 45]])
        assert any(0.8 < offset / path.stat().st_size < 0.95 for offset in offsets)
        video.close()
        write_video(path, 100, 320, 240, f"{IN_GROUPS} -crf 6")
        with pytest.raises(SourceError, match="has changed"):
            video[45]


def test_a_source_that_cannot_seek_says_to_use_frames(clip, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with served(clip[0], ranges=False) as (url, _), fed_pipe(tmp_path / "pipe", b"") as pipe:
        for source in [url, pipe, "-", "/dev/zero"]:
            with pytest.raises(SourceError, match=r"cannot seek; use frames\(\)"):
                len(Video(source))
    with pytest.raises(FileNotFoundError, match="missing.mp4"):
        Video("missing.mp4")
    with pytest.raises(SourceError, match="unknown format"):
        len(Video(bytes(999)))


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.ts"])
@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_frame_fails_its_request_alone(clip, tmp_path, name, seed):
    path, gray = clip
    ffmpeg("-i", path, "-c", "copy", "-movflags", "faststart", damaged := tmp_path / name)
    data = bytearray(damaged.read_bytes())
    at = int(np.random.default_rng(seed).uniform(0.3, 0.7) * len(data))
    data[at : at + 300] = bytes(300)
    damaged.write_bytes(data)
    video, failed = Video(damaged), set()
    with warnings.catch_warnings(action="ignore"):
        count = len(video)
    for index in [*range(count), *range(count - 1, -1, -1)]:
        try:
            frame = video[index]  # Its time tells which it is, as whole packets may be lost.
            assert_array_equal(frame, gray[round(frame.timestamp * 25)])
        except SourceError as error:
            assert re.search(rf"frame {index}: it is damaged", str(error))
            failed.add(index)
    assert 0 < len(failed) + 60 - count <= 12
    with pytest.raises(SourceError, match="damaged") if failed else contextlib.nullcontext():
        video[:]


@pytest.mark.parametrize(
    "name", ["h265.mp4", "h265-layers.ts", "open.mkv", "mpeg2.m2v", "mpeg2.mpg", "mpeg4.mp4"]
)
def test_no_frame_beside_a_hole_is_spoiled(tmp_path, name):
    data = (path := generate(tmp_path, name, 1, "208x160")).read_bytes()
    whole, failed = {frame.tobytes() for frame in frames(path)}, 0
    dice = np.random.default_rng(0)
    for sector in dice.integers(len(data) // 5120, len(data) // 640, 25):
        at, size = 512 * sector, dice.choice([512, 4096, 16384])
        video = Video(data[:at] + bytes(size) + data[at + size :])
        with warnings.catch_warnings(action="ignore"):
            for index in dice.permutation(len(video)):
                try:
                    assert video[index].tobytes() in whole, (at, size, index)
                except SourceError:
                    failed += 1
    assert 0 < failed < 25 * len(whole) / 3


def test_frames_that_refer_to_a_lost_one_are_damaged(tmp_path):
    h265 = "-c:v libx265 -x265-params log-level=none:keyint=20:scenecut=0:b-adapt=0:open-gop=0"
    gray = write_video(whole := tmp_path / "whole.mp4", 60, 64, 48, h265)
    drop = "noise=drop=eq(n\\,21)"
    ffmpeg("-i", whole, "-c", "copy", "-bsf:v", drop, path := tmp_path / "in.mp4")
    video = Video(path)
    assert_array_equal(video[[20, 39]], gray[[20, 40]])
    for index in range(38, 20, -1):
        with pytest.raises(SourceError, match="damaged"):
            video[index]


def quietly(source):
    with warnings.catch_warnings(action="ignore"):
        return list(source)


def test_a_cut_file_has_the_frames_that_the_loop_gives(clip, tmp_path):
    for name in ["in.mp4", "in.mkv"]:
        ffmpeg("-i", clip[0], "-c", "copy", "-movflags", "faststart", path := tmp_path / name)
        os.truncate(path, path.stat().st_size * 2 // 3)
        with pytest.warns(RuntimeWarning, match="truncated"):
            count = len(video := Video(path))
        assert 30 < count < 45
        assert_array_equal(video, quietly(frames(path, errors="warn")))


def test_a_file_that_has_changed_is_an_error(clip, tmp_path):
    video = Video(path := shutil.copy(clip[0], tmp_path))
    video[20]
    pickled = pickle.dumps(video)
    write_video(tmp_path / "other.mp4", 60, 64, 48, f"{IN_GROUPS} -crf 9")
    os.replace(tmp_path / "other.mp4", path)
    for stale in [video, pickle.loads(pickled)]:
        with pytest.raises(SourceError, match="has changed since it was indexed"):
            stale[21]
    os.remove(path)
    with pytest.raises(FileNotFoundError, match="clip.mp4"):
        video[21]


def test_an_index_is_made_once_when_it_is_needed_and_without_decoding(run_python, clip, tmp_path):
    program = """
import pickle, sys, cudagray
video = cudagray.Video(sys.argv[1])
print("opened", file=sys.stderr)
len(video), video.timestamps, len(pickle.loads(pickle.dumps(video)))
"""
    before = set(clip[0].parent.iterdir())
    log = run_python(program, clip[0], env=os.environ | {"CUDAGRAY_VERBOSE": "1"}).stderr
    assert log == "opened\n[cudagray] indexed 60 frames by its tables\n"
    assert set(clip[0].parent.iterdir()) == before


def test_a_pickle_of_another_version_is_indexed_again(clip):
    video = Video(clip[0])
    len(video)
    other = pickle.loads(re.sub(rb"cudagray \d", b"cudagray X", pickle.dumps(video)))
    assert_array_equal(other[::7], clip[1][::7])


def test_threads_share_one(clip):
    path, gray = clip
    video = Video(path)

    def read(seed):
        for key in [*np.random.default_rng(seed).integers(0, 60, (10, 3)), *range(seed, 60)]:
            assert_array_equal(video[key], gray[key])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read, range(8)))


def test_idle_ones_hold_no_descriptor_or_decoder_each(clip):
    def held():
        return np.array([len(os.listdir(f"/proc/self/{kind}")) for kind in ["fd", "task"]])

    before, first = held(), Video(clip[0], n_threads=2)
    videos = [copy.copy(first) for _ in range(300)]
    for number, video in enumerate(videos):
        for index in range(5, 6 + number % 2):
            assert_array_equal(video[index], clip[1][index])
    assert (held() - before <= [20, 40]).all()
    del videos, video
    assert (held() <= before).all()


def test_more_loops_than_stay_open_do_not_all_lose_their_place(run_python, clip):
    program = """
import sys, cudagray
videos = [cudagray.Video(sys.argv[1], n_threads=1) for _ in range(18)]
for index in range(20):
    [video[index] for video in videos]
"""
    log = run_python(program, clip[0], env=os.environ | {"CUDAGRAY_VERBOSE": "1"}).stderr
    assert 18 <= log.count("decoding h264") < 18 * 20 / 2


def test_workers_inherit_one_that_threads_are_reading(run_python, clip):
    program = """
import os, sys, threading, cudagray, numpy as np
video, loop = cudagray.Video(sys.argv[1]), np.stack(list(cudagray.frames(sys.argv[1])))
def read():
    while True:
        video[::7], len(cudagray.Video(sys.argv[1]))
threading.Thread(target=read, daemon=True).start()
for index in range(30):
    video[index]
    if os.fork() == 0:
        os._exit(0 if (video[index + 1 :: 9] == loop[index + 1 :: 9]).all() else 1)
    assert os.wait()[1] == 0 and (video[index + 1] == loop[index + 1]).all()
"""
    run_python(program, clip[0])


def test_ctrl_c_ends_a_request_and_the_video_goes_on(run_python, clip):
    program = """
import os, signal, sys, threading, cudagray, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
video = cudagray.Video(sys.argv[1], size=(4, 3))
first = video[0]
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    video[:]
except KeyboardInterrupt:
    print((video[60] == first).all())
"""
    ffmpeg("-stream_loop", "499", "-i", clip[0], "-c", "copy", long := clip[0].with_stem("long"))
    assert run_python(program, long).stdout == "True\n"
