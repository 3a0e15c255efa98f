"""Files on all of the machine's decoders, beside their limit and the peers. Prints Markdown tables.

Usage: parallel.py DECODER_LIMIT CUDAGRAY [FOLDER]. The videos are kept in the folder, if there is one.
"""

import contextlib
import ctypes
import importlib
import importlib.util
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

CORES = len(os.sched_getaffinity(0))
FRAMES = 3000 if CORES > 4 else 600
SMALL, TINY = (640, 360), (224, 224)
CLIPS, CLIP, STEP = 40, 16, 30
SHORT_FILES, SHORT_FRAMES, THREADS = 320, 60, 16
NVDEC_DECODERS = 14
ROUNDS, SECONDS_FOR_ROUNDS = 5, 5


class Result(NamedTuple):
    first: float  # Seconds, with no decoder open.
    seconds: float
    cores: float
    host_mib: float
    device_mib: float


def drain(things: Iterable[object]) -> None:
    deque(things, 0)


def indices_of(job: str, frames: int) -> Any:
    if job == "clips":
        return np.random.default_rng(1).integers(0, frames - CLIP, (CLIPS, 1)) + np.arange(CLIP)
    return np.arange(0, frames, STEP if job == "step" else 1)


def ours(job: str, path: str, frames: int, device: str) -> None:
    cudagray = importlib.import_module("cudagray")
    if job == "clips":
        cudagray.Video(path, size=SMALL, device=device)[indices_of(job, frames)]
    elif job == "short":
        drain(cudagray.frames(path, size=TINY, device=device, batch=frames))
    else:
        size = None if job == "full" else SMALL
        drain(cudagray.frames(path, size=size, device=device, step=STEP if job == "step" else 1))


def opencv(job: str, path: str, frames: int, _device: str) -> None:
    cv2 = importlib.import_module("cv2")
    capture, position = cv2.VideoCapture(path), 0
    for index in indices_of(job, frames).ravel():
        if job == "clips" and index != position:
            capture.set(cv2.CAP_PROP_POS_FRAMES, position := index)
        for _ in range(index - position):
            capture.grab()
        gray = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY)
        cv2.resize(gray, TINY if job == "short" else SMALL, interpolation=cv2.INTER_AREA)
        position = index + 1


def pyav(_job: str, path: str, _frames: int, _device: str) -> None:
    cv2 = importlib.import_module("cv2")
    with importlib.import_module("av").open(path) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        for frame in file.decode(video=0):
            luma = np.frombuffer(frame.planes[0], np.uint8).reshape(frame.height, -1)
            cv2.resize(luma[:, : frame.width], SMALL, interpolation=cv2.INTER_AREA)


def torchcodec(job: str, path: str, frames: int, device: str) -> None:
    torch = importlib.import_module("torch")
    vision = importlib.import_module("torchvision.transforms.functional")
    decoder = importlib.import_module("torchcodec.decoders").VideoDecoder(path, device=device)
    indices = np.sort(indices_of(job, frames).ravel())
    for part in np.array_split(indices, -(-indices.size // 64)):
        gray = vision.rgb_to_grayscale(decoder.get_frames_at(part.tolist()).data)
        size = TINY if job == "short" else SMALL
        torch.nn.functional.interpolate(gray.float(), size[::-1], mode="area")[0, 0, 0, 0].item()


# Each reader, and what it loads before it is timed.
READERS: dict[str, tuple[Callable[[str, str, int, str], None], list[str]]] = {
    "ours": (ours, ["cudagray._frames"]),
    "OpenCV": (opencv, ["cv2"]),
    "PyAV": (pyav, ["av", "cv2"]),
    "torchcodec": (torchcodec, ["torchcodec.decoders", "torchvision"]),
}


def free_device_mib(device: str) -> float:
    """It starts CUDA."""
    if device == "cpu":
        return 0
    cuda, context, free = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_size_t()
    status = (
        cuda.cuInit(0)
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or cuda.cuCtxSetCurrent(context)
        or cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(ctypes.c_size_t()))
    )
    if status != 0:
        raise OSError(f"CUDA has failed with {status}")
    return free.value / 2**20


def host_mib(field: str) -> float:
    return int(re.findall(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_here(reader: str, job: str, path: str, frames: int, device: str) -> Result:
    read, modules = READERS[reader]
    drain(map(importlib.import_module, modules))
    free, before = free_device_mib(device), host_mib("VmRSS")
    times: list[tuple[float, float]] = []
    with ThreadPoolExecutor(THREADS) as threads:
        # A peer gets a second round on the GPU too, where its first has work that is done once.
        while len(times) < 1 + (device == "cuda") or (
            len(times) <= ROUNDS and sum(clock for clock, _ in times) < SECONDS_FOR_ROUNDS
        ):
            start = time.perf_counter(), time.process_time()
            copies = range(SHORT_FILES if job == "short" else 1)
            drain(threads.map(lambda _: read(job, path, frames, device), copies))
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    clock, processor = map(statistics.median, zip(*(times[1:] or times)))
    used = host_mib("VmHWM") - before, free - free_device_mib(device)
    return Result(times[0][0], clock, processor / clock, *used)


def measure(*arguments: object) -> Result:
    """In a new process, which has no decoder open and has had no memory."""
    command = [sys.executable, __file__, "--measure", json.dumps(arguments)]
    return Result(*json.loads(subprocess.check_output(command)))


def run(command: str, *arguments: str) -> Result:
    start = time.perf_counter()
    child = subprocess.Popen([command, *arguments], stdout=subprocess.DEVNULL)
    usage: resource.struct_rusage
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise OSError(f"{command} has failed")
    seconds = time.perf_counter() - start
    cores = (usage.ru_utime + usage.ru_stime) / seconds
    return Result(seconds, seconds, cores, usage.ru_maxrss / 1024, 0)


def row(job: str, count: int, own: Result, peers: Iterable[tuple[str, Result, float]]) -> None:
    """Each peer has a name, its result and the least that we are to be ahead by."""
    beside = [
        f"{name} {count / peer.seconds:,.0f}{f' on {peer.cores:.1f} cores' * (peer.cores > 0)}"
        f" ({peer.seconds / own.seconds:.2f}×{' MISSED' * (peer.seconds / own.seconds < target)})"
        for name, peer, target in peers
    ]
    memory = f"{own.host_mib:,.0f}" + f"; {own.device_mib:,.0f}" * (own.device_mib > 0)
    rate = f"{count / own.seconds:,.0f}"
    print(f"| {job} | {rate} | {own.cores:.1f} | {memory} | {', '.join(beside)} |", flush=True)


def table(device: str, limit: str, command: str) -> None:
    footage = importlib.import_module("footage").footage
    on_gpu = device == "cuda"
    has_torchcodec = importlib.util.find_spec("torchcodec") is not None

    def peers(job: str, path: str, frames: int, gpu: float, **cpu: float) -> list[Any]:
        targets = ({"torchcodec": gpu} if has_torchcodec else {}) if on_gpu else cpu
        return [
            (name, measure(name, job, path, frames, device), target)
            for name, target in targets.items()
        ]

    print(f"\n| On the {'GPU' if on_gpu else 'CPU'} | a second | cores | MiB | beside |")
    print("|---|---:|---:|---:|---|")
    for kind, name in [("h264", "H.264"), ("h265", "H.265")]:
        path = footage(kind, FRAMES)
        decoders = NVDEC_DECODERS if on_gpu else CORES
        groups = max(FRAMES // 60 // decoders, 1) * (3 if on_gpu else 1)
        rate = float(subprocess.check_output([limit, path, device, str(decoders), str(groups)]))
        own = measure("ours", "whole", path, FRAMES, device)
        others = peers("whole", path, FRAMES, 5, PyAV=1.7, OpenCV=3)
        row(
            name,
            FRAMES,
            own,
            [("the limit", Result(0, FRAMES / rate, 0, 0, 0), 0.85 if on_gpu else 0.9), *others],
        )
        if on_gpu:
            cold = own._replace(seconds=own.first)
            row(f"{name}, with no decoder open", FRAMES, cold, [(x[0], x[1], 2) for x in others])
    for name, job, kind, frames, count, gpu, cpu in [
        (f"Clips of {CLIP}, {CLIPS} in one call", "clips", "h264", FRAMES, CLIPS, 4, 4),
        (f"Every {STEP}th frame, in frames passed", "step", "h264", FRAMES, FRAMES, 5, 3),
        (f"Short files, from {THREADS} threads", "short", "short", SHORT_FRAMES, SHORT_FILES, 1, 4),
    ]:
        path = footage(kind, frames)
        own = measure("ours", job, path, frames, device)
        row(name, count, own, peers(job, path, frames, gpu, OpenCV=cpu))
    for name, job, kind, frames in [
        ("H.264, ten times as long", "whole", "h264", 10 * FRAMES),
        ("Groups of 250", "whole", "groups-of-250", FRAMES),
        ("4K", "whole", "4k", FRAMES // 5 * 2),
        ("4K, at full size", "full", "4k", FRAMES // 5),
        ("One keyframe", "whole", "one-keyframe", 600),
    ]:
        row(name, frames, measure("ours", job, footage(kind, frames), frames, device), [])

    path = footage("h264", 10 * FRAMES)
    raw = ["--quiet", "--size", "640x360", path, "-"]
    own = run(command, *raw, *["--backend", "cpu"] * (not on_gpu))
    if on_gpu:
        alone = run(command, *raw, "--backend", "cuda", "--n-threads", "1")
        beside = ("one NVDEC decoder", alone, 4.0)
    else:
        scale = "-vf scale=640:360:flags=area,format=gray -f rawvideo -"
        beside = (
            "`ffmpeg`",
            run("ffmpeg", *f"-nostdin -v error -i {path} {scale}".split()),
            1.7,
        )
    row(f"The command, on {10 * FRAMES:,} frames", 10 * FRAMES, own, [beside])


def main() -> None:
    if sys.argv[1] == "--measure":
        print(json.dumps(measure_here(*json.loads(sys.argv[2]))))
        return
    limit, command = map(os.path.abspath, sys.argv[1:3])
    devices = ["cpu"]
    with contextlib.suppress(OSError):
        free_device_mib("cuda")
        devices.insert(0, "cuda")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(sys.argv[3] if sys.argv[3:] else folder)
        for device in devices:
            table(device, limit, command)


if __name__ == "__main__":
    main()
