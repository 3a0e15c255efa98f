"""frames(device="cuda") on fake CUDA, whose queued work runs only when something waits for it."""

import ctypes
import os
import sys
import time
from importlib.machinery import ExtensionFileLoader
from importlib.util import module_from_spec, spec_from_loader

import cudagray
import numpy as np
import pytest
from media import TURNS, ffmpeg, looped, rotated
from numpy.testing import assert_array_equal

DEVICE_TO_HOST = 2
NON_BLOCKING = 1
MOST_BUFFERS = 256 + 10  # So many dropped frames wait for the GPU together.


class Tensor(ctypes.Structure):
    """The start of DLPack's DLManagedTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int * 2),
        ("axes_and_type", ctypes.c_int * 2),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    )


def tensor_in(capsule):
    pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_in.restype, pointer_in.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    return Tensor.from_address(pointer_in(capsule, b"dltensor"))


@pytest.fixture(scope="module")
def cuda():
    if "FAKE_FRAMES" not in os.environ:
        pytest.skip("meson runs these, in a process of their own")
    loader = ExtensionFileLoader("cudagray._frames", os.environ["FAKE_FRAMES"])
    module = sys.modules[loader.name] = module_from_spec(spec_from_loader(loader.name, loader))
    loader.exec_module(module)
    cudagray._reader.PLUGIN = os.environ["FAKE_PLUGIN"]
    return ctypes.CDLL("libcuda.so.1")


def downloaded_late(cuda, source, gpu=0, **options):
    """Queues a download of each frame, drops it, and waits only after the last."""
    stream, copies, addresses = ctypes.c_void_p(), [], set()
    assert cuda.cudaSetDevice(gpu) == 0
    assert cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), NON_BLOCKING) == 0
    for frame in source:
        assert (frame.device, frame.__dlpack_device__()) == (f"cuda:{gpu}", (2, gpu))
        capsule = frame.__dlpack__(**options)
        tensor = tensor_in(capsule)
        copies.append(copy := np.zeros(frame.shape, frame.dtype))
        addresses.add(tensor.data)
        pitch, row = tensor.strides[0] * copy.itemsize, copy.strides[0]
        sizes = map(ctypes.c_size_t, [copy.ctypes.data, row, tensor.data, pitch, row, len(copy)])
        assert cuda.cudaMemcpy2DAsync(*sizes, DEVICE_TO_HOST, stream) == 0
    assert cuda.cudaStreamSynchronize(stream) == 0
    assert cuda.cudaStreamDestroy(stream) == 0
    return copies, len(addresses)


@pytest.mark.parametrize("degrees", TURNS)
def test_dropped_frames_outlast_queued_work_and_are_then_reused(cuda, video, degrees):
    source = cudagray.frames(rotated(looped(video.path, 15), degrees), device="cuda", n_threads=1)
    copies, buffers = downloaded_late(cuda, source)
    assert_array_equal(copies, 15 * list(np.rot90(video.gray, TURNS[degrees], (1, 2))))
    assert buffers <= MOST_BUFFERS


def test_copies_are_apart_from_their_frame_and_outlast_queued_work(cuda, video):
    keywords = {"source": looped(video.path, 15), "device": "cuda", "n_threads": 1}
    kept = list(cudagray.frames(**keywords))
    for source in [kept, cudagray.frames(**keywords)]:
        copies, buffers = downloaded_late(cuda, source, copy=True)
        assert_array_equal(copies, 15 * list(video.gray))
    assert buffers <= MOST_BUFFERS
    capsules = [kept[0].__dlpack__(copy=copy) for copy in [None, False, True, True]]
    assert len({tensor_in(capsule).data for capsule in capsules}) == 3


def test_a_consumer_may_ask_for_a_frame_on_the_host(cuda, video):
    frame = next(cudagray.frames(video.path, device="cuda"))
    assert_array_equal(np.from_dlpack(frame, device="cpu"), video.gray[0])
    with pytest.raises(BufferError, match="only as a copy"):
        np.from_dlpack(frame, device="cpu", copy=False)


def test_sixteen_bits_turned_on_the_second_gpu(cuda, video):
    keywords = {"source": rotated(video.path, 90), "dtype": "uint16", "size": (31, 50)}
    copies, _ = downloaded_late(cuda, cudagray.frames(device="cuda:1", **keywords), gpu=1)
    assert_array_equal(copies, list(cudagray.frames(**keywords)))


def test_pictures_of_many_sizes_and_a_batch_reach_the_gpu(cuda, photos):
    for options in [{}, {"copy": True}]:
        copies, _ = downloaded_late(cuda, cudagray.frames(photos.folder, device="cuda"), **options)
        for copy, gray in zip(copies, photos.gray, strict=True):
            assert_array_equal(copy, gray)
    for source in [photos.paths[0], photos.paths]:
        keywords = {"source": source, "size": (7, 5), "dtype": "uint16"}
        gray = cudagray.read(device="cuda:1", **keywords)
        assert gray.__dlpack_device__() == (2, 1)
        assert_array_equal(
            np.from_dlpack(gray, device="cpu"), cudagray.read(**keywords), strict=True
        )


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_videos_frames_and_batches_reach_the_gpu(cuda, video, degrees):
    path, gray = rotated(video.path, degrees), np.rot90(video.gray, TURNS[degrees], (1, 2))
    with cudagray.Video(path, device="cuda") as frames:
        copies, _ = downloaded_late(cuda, frames)
        assert_array_equal(copies, gray)
        for key in [np.array([[7, 3], [3, 39]]), slice(5, 5)]:
            assert_array_equal(np.from_dlpack(frames[key], device="cpu"), gray[key])
    batches = cudagray.frames(path, device="cuda", step=3, batch=4)
    assert_array_equal(
        np.vstack([np.from_dlpack(each, device="cpu") for each in batches]), gray[::3]
    )


def test_a_pipelines_frames_reach_the_gpu(cuda):
    line = "videotestsrc num-buffers=3 pattern=ball"
    copies, _ = downloaded_late(cuda, cudagray.frames(pipeline=line, device="cuda"))
    assert_array_equal(copies, list(cudagray.frames(pipeline=line)))


def test_workers_frames_pass_through_the_gpu_and_their_blocks_are_let_go(
    cuda, camera_video, monkeypatch
):
    monkeypatch.setenv("CUDAGRAY_SPLIT_ALWAYS", "1")
    ffmpeg("-i", camera_video.path, "-g", "9", path := camera_video.path.with_stem("groups"))
    keywords = {"source": rotated(path, 90), "size": (51, 70)}
    copies, _ = downloaded_late(cuda, cudagray.frames(device="cuda:1", **keywords), gpu=1)
    assert_array_equal(copies, list(cudagray.frames(n_threads=1, **keywords)))
    assert_array_equal(copies, list(cudagray.frames(backend="cuda", **keywords)))
    batches = cudagray.frames(device="cuda", batch=33, **keywords)
    assert_array_equal(copies, np.vstack([np.from_dlpack(x, device="cpu") for x in batches]))
    with cudagray.Video(device="cuda", **keywords) as video:
        key = np.arange(300) // 3
        assert_array_equal(np.array(copies)[key], np.from_dlpack(video[key], device="cpu"))
    live_buffers, deadline = cuda._ZN9fake_cuda19live_device_buffersEv, time.monotonic() + 60
    assert live_buffers() > 0
    while live_buffers() > 0:
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_all_device_memory_goes_with_the_last_frame(cuda, video):
    live_buffers = cuda._ZN9fake_cuda19live_device_buffersEv
    for path in [video.path, rotated(video.path, 90)]:
        with cudagray.frames(path, device="cuda") as source:
            kept = [next(source) for _ in range(20)][7]
        with pytest.raises(TypeError, match="from_dlpack"):
            np.asarray(kept)
        assert live_buffers() > 0
        del kept
        assert live_buffers() == 0
