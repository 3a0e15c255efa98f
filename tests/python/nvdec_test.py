"""Several NVDEC decoders: their bytes, their pool, and their manners beside other work on the GPU."""

import ctypes
import re
import time

import cudagray
import numpy as np
import pytest
from generated import BARE_X264, OPEN_X264, OPEN_X265
from media import looped
from numpy.testing import assert_array_equal
from parallel_test import AGAIN, by_workers, check_against_one_decoder, clip, played

pytestmark = pytest.mark.gpu
OPENED = "NVDEC capabilities"  # FFmpeg logs them for each new decoder.


@pytest.fixture(autouse=True)
def eager_and_verbose(monkeypatch):
    monkeypatch.setenv("CUDAGRAY_SPLIT_ALWAYS", "1")
    monkeypatch.setenv("CUDAGRAY_VERBOSE", "1")


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    part = clip(folder / "part.mp4", 60, size="1280x720", group=30)
    return looped(part, 20)


@pytest.mark.parametrize("keywords", [{"device": "cuda"}, {"backend": "cuda"}], ids=str)
@pytest.mark.parametrize(
    ("codec", "may_lack"),
    [
        (BARE_X264, False),
        (OPEN_X264, False),
        (OPEN_X265, False),
        (f"{OPEN_X265}:open-gop=0 -pix_fmt yuv420p10le", False),
        ("-c:v libvpx-vp9 -g {g} -auto-alt-ref 1 -cpu-used 8 -row-mt 1", False),
        ("-c:v libaom-av1 -g {g} -cpu-used 8 -usage realtime", True),
    ],
)
def test_every_frame_is_the_cpus(capfd, tmp_path, codec, may_lack, keywords):
    path = clip(tmp_path / "clip.mp4", 200, codec, "640x360", 17)
    expected = played(path, n_threads=1, dtype="uint16")
    capfd.readouterr()
    for _ in range(2):  # With new decoders, and with the pool's.
        given = played(path, dtype="uint16", **keywords)
        assert_array_equal(given[0], expected[0])
        assert given[1:] == expected[1:]
    text = capfd.readouterr().err
    assert by_workers(text) > 200 and AGAIN not in text
    assert may_lack or set(re.findall(r"decoding \w+ on (.*)", text)) == {"NVDEC"}


def test_a_decoder_is_kept_between_requests_and_files_and_then_let_go(capfd, tmp_path):
    paths = [clip(tmp_path / f"{seed}.mp4", 40, size="352x208", seed=seed) for seed in range(3)]
    for path in paths:
        video = cudagray.Video(path, device="cuda", n_threads=1)
        expected = played(path)[0]
        for index in [33, 5, 21, 20]:
            assert_array_equal(np.from_dlpack(video[index], device="cpu"), expected[index])
    assert capfd.readouterr().err.count(OPENED) == 1
    time.sleep(6)
    video[0]
    assert capfd.readouterr().err.count(OPENED) == 1


def test_fastest_moves_frames_for_the_host_to_nvdec(capfd, monkeypatch, long_video):
    monkeypatch.delenv("CUDAGRAY_SPLIT_ALWAYS")
    path = looped(long_video, 30)
    expected = played(long_video, size=(64, 36), n_threads=1, end=2.4)[0]
    count = 0
    for batch in cudagray.frames(path, size=(64, 36), backend="fastest", batch=60, n_threads=4):
        assert_array_equal(batch, expected)
        count += len(batch)
    assert count == 36000
    assert "on NVDEC" in capfd.readouterr().err


@pytest.mark.parametrize("mode", ["global", "thread_local"])
def test_a_loader_spoils_no_capture_of_another_threads(run_python, long_video, mode):
    pytest.importorskip("torch")
    program = """
import sys, time, cudagray, torch
from concurrent.futures import ThreadPoolExecutor
def load():
    count = sum(1 for _ in cudagray.frames(sys.argv[1], device="cuda"))
    count += len(cudagray.Video(sys.argv[1], device="cuda", size=(99, 50))[::7])
    count += sum(1 for _ in cudagray.frames(sys.argv[1], backend="cuda", size=(99, 50)))
    time.sleep(6)  # The pool closes its decoders.
    return count
given = torch.ones(9, device="cuda")
given.sum()
with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), capture_error_mode=sys.argv[2]):
    total = given.sum()
    count = ThreadPoolExecutor().submit(load).result()
graph.replay()
print(count, int(total))
"""
    assert run_python(program, long_video, mode).stdout == "2572 9\n"


# In the last two, a decoder may fit, but not beside the frames.
@pytest.mark.parametrize(
    ("spare", "width", "decoders"),
    [(1300, 160, range(1, 10)), (400, 160, [1]), (100, 1280, [0]), (30, 160, [0])],
)
def test_a_gpu_that_is_short_of_memory_gives_the_same_frames(
    capfd, long_video, spare, width, decoders
):
    played(long_video, device="cuda", size=(8, 8), end=0.1)
    time.sleep(6)
    cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    free, block = ctypes.c_size_t(), ctypes.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(ctypes.c_size_t())) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(free.value - (spare << 20))) == 0
    try:
        capfd.readouterr()
        check_against_one_decoder(long_video, "cuda", size=(width, width * 9 // 16), end=20)
    finally:
        cuda.cuMemFree_v2(block)
    assert capfd.readouterr().err.count(OPENED) in decoders


def test_frames_that_were_decoded_ahead_outlast_queued_work(long_video):
    torch = pytest.importorskip("torch")
    expected = played(long_video, size=(161, 90), n_threads=1)[0]
    with torch.cuda.stream(torch.cuda.Stream()):
        copies = []
        for frame in cudagray.frames(long_video, size=(161, 90), device="cuda"):
            torch.cuda._sleep(2 * 10**6)
            copies.append(torch.from_dlpack(frame).clone())
        assert_array_equal(torch.stack(copies).cpu(), expected)
