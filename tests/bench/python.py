"""The Python package beside OpenCV and torchvision. Prints Markdown tables.

Usage: python.py [arrays] [frames]
"""

import importlib.util
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cudagray
import cv2
import numpy as np

Work = Callable[[Any], object]
FRAME = (2160, 3840, 3)
ROTATED_FRAMES = 16  # 400 MB, so that no cache holds them.
TURN_SECONDS = 0.03
TURNS = 12
VIDEO_ROUNDS = 3
CLIP = "testsrc2=s=1920x1080:r=30:d=2,noise=c0s=6:c0f=t"
H264 = "-preset veryfast -b:v 8M -pix_fmt yuv420p -colorspace 1 -color_primaries 1 -color_trc 1"
SMALL = (640, 360)


def microseconds(inputs: Iterable[Any], *works: Work) -> list[float]:
    """The median of each one's calls. They take turns, so that a busy spell falls on all alike."""
    images = itertools.cycle(inputs)
    times: list[list[float]] = [[] for _ in works]
    for _ in range(TURNS):
        for work, own in zip(works, times):
            work(next(images))
            end = time.perf_counter() + TURN_SECONDS
            while (start := time.perf_counter()) < end:
                work(next(images))
                own.append(time.perf_counter() - start)
    return [statistics.median(own) * 1e6 for own in times]


def row(job: str, peer: str, ours: float, theirs: float, least: float | None) -> None:
    """A target below 1 allows us to take so many times the peer's time."""
    target = "" if least is None else f"{least:.2g}" + (" MISSED" if theirs / ours < least else "")
    print(f"| {job} | {ours:.1f} | {peer} | {theirs:.1f} | {theirs / ours:.2f} | {target} |")


def gray(**keywords: Any) -> Work:
    return lambda image: cudagray.to_gray(image, "RGB", **keywords)


def cvt_color(image: Any) -> Any:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def and_resize(image: Any) -> Any:
    return cv2.resize(cvt_color(image), (224, 224), interpolation=cv2.INTER_AREA)


def host_rows(images: Any) -> None:
    cores = cv2.getNumThreads()
    for threads, label in [(1, "one thread each"), (0, "default threads")]:
        cv2.setNumThreads(threads or cores)
        ours, theirs = microseconds(images, gray(n_threads=threads), cvt_color)
        row(f"NumPy, {label}", "`cvtColor`", ours, theirs, 1.5 if threads else 1)
        ours, theirs = microseconds(images, gray(n_threads=threads, size=(224, 224)), and_resize)
        row(f"NumPy to 224×224, {label}", "`cvtColor`, `resize`", ours, theirs, 3)
    small = list(images.reshape(-1, 480, 640, 3))
    for label, inputs in [("", small), (", one frame again and again", small[:1])]:
        ours, theirs = microseconds(inputs, lambda image: cudagray.to_gray(image, "RGB"), cvt_color)
        row(f"NumPy, 640×480{label}", "`cvtColor`", ours, theirs, 1)
    tiny = [images[0, :64, :64].copy()]
    ours, theirs = microseconds(tiny, lambda image: cudagray.to_gray(image, "RGB"), cvt_color)
    row("NumPy, 64×64", "`cvtColor`", ours, theirs, 1 / 3)


def device_rows(host_images: Any) -> None:
    import cupy
    import torch
    from torchvision.transforms.functional import rgb_to_grayscale

    def synced(work: Work) -> Work:
        return lambda image: (work(image), torch.cuda.synchronize())

    def vision(size: tuple[int, int] | None) -> Work:
        def work(image: Any) -> Any:
            result = rgb_to_grayscale(image.permute(2, 0, 1))
            if size is None:
                return result
            return torch.nn.functional.interpolate(result[None].float(), size[::-1], mode="area")

        return work

    def hundred(images: list[Any]) -> None:
        for image in itertools.islice(itertools.cycle(images), 100):
            cudagray.to_gray(image, "RGB")

    tensors = list(torch.from_numpy(host_images).cuda())
    for size in [None, (960, 540), (224, 224)]:
        ours, theirs = microseconds(tensors, synced(gray(size=size)), synced(vision(size)))
        job = f"PyTorch to {size[0]}×{size[1]}" if size else "PyTorch"
        peer = "`rgb_to_grayscale`" + (", `interpolate`" if size else "")
        row(f"{job}, with a sync", peer, ours, theirs, 10 if size else 5)

    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        hundred(tensors)
    for name, images in [("PyTorch", tensors), ("CuPy", list(map(cupy.from_dlpack, tensors)))]:
        ours, kernel = microseconds([images], synced(hundred), synced(lambda _: graph.replay()))
        row(f"{name}, 100 calls to a sync", "the kernel", ours / 100, kernel / 100, 1 / 1.5)


def has_gpu() -> bool:
    return importlib.util.find_spec("torch") is not None and (
        importlib.import_module("torch").cuda.is_available()
    )


def arrays() -> None:
    title = "RGB, at 4K unless it says otherwise"
    print(f"| {title} | `to_gray`, µs | peer | peer, µs | times as fast | target |")
    print("|---|---:|---|---:|---:|---:|")
    images = np.random.default_rng(1).integers(0, 256, (ROTATED_FRAMES, *FRAME), np.uint8)
    host_rows(images)
    if has_gpu():
        device_rows(images)


def rate(frames: Iterator[object]) -> float:
    """From the first frame to the last."""
    times = [time.perf_counter() for _ in frames]
    return (len(times) - 1) / (times[-1] - times[0])


def decoded_alone(decoder: str) -> Iterator[object]:
    """The sink's own log has a line for each frame."""
    line = f"filesrc location=in.mp4 ! qtdemux ! h264parse ! {decoder} ! queue ! fakesink"
    env = os.environ | {"GST_DEBUG": "basesink:5", "GST_DEBUG_NO_COLOR": "1"}
    command = ["gst-launch-1.0", "-q", *line.split()]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        yield from (text for text in process.stderr or [] if "rendering object" in text)


def captured() -> Iterator[object]:
    capture = cv2.VideoCapture("in.mp4")
    while (read := capture.read())[0]:
        gray = cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        yield cv2.resize(gray, SMALL, interpolation=cv2.INTER_AREA)


def frames() -> None:
    print("| 1080p H.264 to 640×360, frames a second | decoder alone | `frames()` | OpenCV |")
    print("|---|---:|---:|---:|")
    repeats = 6 * min(len(os.sched_getaffinity(0)), 6)
    for arguments in [
        f"-f lavfi -i {CLIP} {H264} clip.mp4",
        f"-stream_loop {repeats - 1} -i clip.mp4 -c copy in.mp4",
    ]:
        subprocess.run(["ffmpeg", "-v", "error", *arguments.split()], check=True)
    routes: dict[str, tuple[str, Work]] = {"cpu": ("avdec_h264 direct-rendering=false", np.asarray)}
    if has_gpu():
        nvdec = "nvh264dec ! video/x-raw(memory:CUDAMemory)"
        routes["cuda"] = (nvdec, importlib.import_module("torch").from_dlpack)
    for device, (decoder, take) in routes.items():
        rounds = [
            (
                rate(decoded_alone(decoder)),
                rate(map(take, cudagray.frames("in.mp4", size=SMALL, device=device))),
                rate(captured()) if device == "cpu" else 0,
            )
            for _ in range(VIDEO_ROUNDS)
        ]
        alone, ours, peer = map(statistics.median, zip(*rounds))
        share = f"{ours / alone:.0%}" + (" MISSED" if ours / alone < 0.9 else "")
        theirs = f"{peer:.0f} " if peer else ""
        name = decoder.split()[0]
        print(f"| `{name}` | {alone:.0f} | {ours:.0f} ({share}) | {theirs}|", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for table in sys.argv[1:] or ["arrays", "frames"]:
            {"arrays": arrays, "frames": frames}[table]()
            print()
