"""The Python package beside OpenCV, PyAV, Pillow and torchvision. Prints Markdown tables.

Usage: python.py [arrays] [geometry] [frames] [pictures]
"""

import collections
import functools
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

import av
import cudagray
import cv2
import numpy as np
from PIL import Image, ImageSequence

Work = Callable[[Any], object]
FRAME = (2160, 3840, 3)
ROTATED_FRAMES = 16  # 400 MB, so that no cache holds them.
TURN_SECONDS = 0.03
TURNS = 12
FIRST_ROUNDS = 101
CLIP = "testsrc2=s=1920x1080:r=30:d=2,noise=c0s=6:c0f=t"
H264 = "-preset veryfast -b:v 8M -pix_fmt yuv420p"
SMALL = (640, 360)
CUDA_START = (
    "import ctypes; cuda = ctypes.CDLL('libcuda.so.1'); assert cuda.cuInit(0) == 0;"
    " assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0"
)
FIRST_ON_GPU = "import cudagray; next(source := cudagray.frames('short.mp4', device='cuda'))"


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
    times = [f"{time:.1f}" if time > 10 else f"{time:.2f}" for time in (ours, theirs)]
    print(f"| {job} | {times[0]} | {peer} | {times[1]} | {theirs / ours:.2f} | {target} |")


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


def bilinear_rows(images: Any) -> None:
    def peer(size: tuple[int, int], method: int) -> Work:
        return lambda image: cv2.resize(cvt_color(image), size, interpolation=method)

    for size in [(2560, 1440), (1280, 720), (640, 640)]:
        ours = gray(size=size, scale_method="bilinear", n_threads=1)
        own, *theirs = microseconds(
            images, ours, peer(size, cv2.INTER_LINEAR_EXACT), peer(size, cv2.INTER_LINEAR)
        )
        for name, time_of_peer in zip(["INTER_LINEAR_EXACT", "INTER_LINEAR"], theirs):
            row(
                f"Bilinear from 4K to {size[0]}×{size[1]}",
                f"`cvtColor`, `{name}`",
                own,
                time_of_peer,
                2,
            )


def box_rows(images: Any) -> None:
    random = np.random.default_rng(2)
    sizes = random.integers(96, 401, (64, 2))
    boxes = np.hstack([random.integers(0, (1920, 1080) - sizes), sizes])
    job = "64 boxes from 1080p to 96×96 float16"
    keywords: dict[str, Any] = {"size": (96, 96), "dtype": "float16"}

    def with_opencv(image: Any) -> Any:
        whole = cvt_color(image)
        parts = [
            cv2.resize(whole[y : y + h, x : x + w], (96, 96), interpolation=cv2.INTER_AREA)
            for x, y, w, h in boxes.tolist()
        ]
        return (np.stack(parts) / np.float32(255)).astype(np.float16)

    ours, theirs = microseconds(images, gray(boxes=boxes, n_threads=1, **keywords), with_opencv)
    row(job, "`cvtColor`, `INTER_AREA`", ours, theirs, 3)
    if not has_gpu():
        return
    import torch
    from torchvision.ops import roi_align
    from torchvision.transforms.v2.functional import rgb_to_grayscale

    tensors = list(torch.from_numpy(images).cuda())
    corners = np.hstack([np.zeros((64, 1)), boxes[:, :2], boxes[:, :2] + sizes])
    regions = torch.tensor(corners, dtype=torch.float32).cuda()

    def with_torchvision(image: Any) -> Any:
        whole = rgb_to_grayscale(image.permute(2, 0, 1))[None].float()
        return roi_align(whole, regions, 96, aligned=True).div(255).half()

    def replayed(work: Work) -> Work:
        work(tensors[0])
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            for image in tensors:
                work(image)
        return lambda _: (graph.replay(), torch.cuda.synchronize())

    works = gray(boxes=torch.from_numpy(boxes).cuda(), **keywords), with_torchvision
    peer = "`rgb_to_grayscale`, `roi_align`"
    ours, theirs = microseconds([None], *map(replayed, works))
    row("The same on the GPU, from a graph", peer, ours / len(tensors), theirs / len(tensors), 3)
    ours, theirs = microseconds(
        tensors,
        *(lambda image, work=work: (work(image), torch.cuda.synchronize()) for work in works),
    )
    row("The same on the GPU, with a sync", peer, ours, theirs, None)


def geometry() -> None:
    print("| RGB, on one thread each | `to_gray`, µs | peer | peer, µs | times as fast | target |")
    print("|---|---:|---|---:|---:|---:|")
    images = np.random.default_rng(1).integers(0, 256, (ROTATED_FRAMES, *FRAME), np.uint8)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    bilinear_rows(images)
    box_rows(images.reshape(-1, 1080, 1920, 3))
    cv2.setNumThreads(threads)


def ffmpeg(arguments: str) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments.split()], check=True)


def median_seconds(rounds: int, *works: Callable[[], object]) -> list[float]:
    """They take turns. What each returns is dropped outside its time."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        _result = work()
        return time.perf_counter() - start

    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times)]


def with_pyav(path: str) -> Iterator[object]:
    """Decoding alone."""
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        yield from container.decode(video=0)


def with_opencv(path: str) -> Iterator[object]:
    capture = cv2.VideoCapture(path)
    while (read := capture.read())[0]:
        gray = cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY)
        yield cv2.resize(gray, SMALL, interpolation=cv2.INTER_AREA)


def with_frames(path: str, device: str = "cpu") -> Iterator[object]:
    take = np.asarray if device == "cpu" else importlib.import_module("torch").from_dlpack
    return map(take, cudagray.frames(path, size=SMALL, device=device))


def seconds_of_a_new_process(statement: str) -> float:
    program = (
        f"import time, numpy; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    )
    return float(subprocess.check_output([sys.executable, "-c", program]))


def frames() -> None:
    ffmpeg(f"-f lavfi -i {CLIP} {H264} clip.mp4")
    ffmpeg("-i clip.mp4 -s 640x360 -pix_fmt yuv420p short.mp4")
    readers: list[Callable[[str], Iterator[object]]] = [with_frames, with_pyav, with_opencv]
    if has_gpu():
        readers.append(functools.partial(with_frames, device="cuda"))

    def first(read: Callable[[str], Iterator[object]]) -> object:
        return next(source := read("short.mp4")), source

    firsts = median_seconds(FIRST_ROUNDS, *(functools.partial(first, read) for read in readers))
    names = ["`frames()`", "PyAV, decoding alone", "OpenCV", '`frames(device="cuda")`']
    print("| H.264 at 640×360 | a short file's first frame, ms |\n|---|---:|")
    for name, first_frame in zip(names, firsts):
        late = " MISSED" * (name == names[0] and first_frame > firsts[2])
        print(f"| {name} | {first_frame * 1e3:.1f}{late} |")
    loading = statistics.median(seconds_of_a_new_process("import cudagray") for _ in range(9))
    print(
        f"\nThe import takes {loading * 1e3:.0f} ms beyond NumPy's.{' MISSED' * (loading > 0.05)}"
    )
    if has_gpu():
        rounds = [list(map(seconds_of_a_new_process, [CUDA_START, FIRST_ON_GPU])) for _ in range(5)]
        cuda, ours = map(statistics.median, zip(*rounds))
        missed = " MISSED" * (ours - cuda > 0.4)
        print(
            f"\nA new process starts CUDA in {cuda:.2f} s, and has a first frame in {ours:.2f} s.{missed}"
        )


def photograph(width: int, height: int) -> Any:
    """Detail at several scales, and a sensor's noise."""
    dice = np.random.default_rng(1)
    image = dice.normal(128, 2, (height, width, 1))
    for scale, strength in [(200, 40), (30, 15), (5, 6)]:
        coarse = dice.normal(0, strength, (height // scale + 1, width // scale + 1, 3))
        image = image + cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return image.clip(0, 255).astype(np.uint8)


def imread(path: str, size: tuple[int, int] | None = None) -> Any:
    gray: Any = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    return cv2.resize(gray, size, interpolation=cv2.INTER_AREA) if size else gray


def drain(things: Iterable[object]) -> None:
    collections.deque(map(np.asarray, things), 0)


def picture_row(
    job: str, peer: str, least: float, rounds: int, *works: Callable[[], object]
) -> None:
    ours, theirs = median_seconds(rounds, *works)
    row(job, peer, ours * 1e3, theirs * 1e3, least)


def picture_on_one_core(job: str, path: str, size: tuple[int, int] | None, rounds: int) -> None:
    peer = "`imread`" + ", `resize`" * bool(size)
    picture_row(
        job,
        peer,
        1,
        rounds,
        lambda: cudagray.read(path, size=size, n_threads=1),
        lambda: imread(path, size),
    )


def stacks() -> None:
    for count in [2000, 20000]:
        pages = np.random.default_rng(1).integers(0, 4096, (count, 64, 64), np.uint16)
        cv2.imwritemulti(f"{count}.tif", list(pages), [cv2.IMWRITE_TIFF_COMPRESSION, 1])

    def ours(count: int) -> Callable[[], object]:
        return lambda: drain(cudagray.frames(f"{count}.tif", dtype=np.uint16))

    def pillow() -> None:
        with Image.open("2000.tif") as stack:
            drain(ImageSequence.Iterator(stack))

    picture_row("A TIFF of 2,000 pages", "Pillow", 1, 7, ours(2000), pillow)
    picture_row("A TIFF of 20,000 pages", "our 2,000", 1 / 11, 7, ours(20000), ours(2000))


def folder_row(job: str, path: str, size: tuple[int, int] | None, count: int) -> None:
    cores = len(os.sched_getaffinity(0))
    os.mkdir(folder := path + ".folder")
    for copy in (paths := [f"{folder}/{index}{path}" for index in range(count * cores)]):
        os.link(path, copy)
    picture_row(
        f"A folder of {len(paths):,} {job}, on {cores} cores",
        "a loop of OpenCV",
        10 * cores / 16,
        3,
        lambda: drain(cudagray.frames(folder, size=size)),
        lambda: drain(imread(path, size) for path in paths),
    )


def pictures() -> None:
    print("| On one core, but for folders | ours, ms | peer | peer, ms | times as fast | target |")
    print("|---|---:|---|---:|---:|---:|")
    cv2.imwrite("photo.jpg", photograph(4000, 3000), [cv2.IMWRITE_JPEG_QUALITY, 94])
    color = photograph(752, 480)
    for kind, pixels in [("grey", cvt_color(color)), ("RGB", color)]:
        cv2.imwrite(f"{kind}-OpenCV.png", pixels)
        Image.fromarray(pixels).save(f"{kind}-Pillow.png")
    folder_row("12 MP JPEGs to 1000×750", "photo.jpg", (1000, 750), 15)
    folder_row("grey 752×480 PNGs", "grey-OpenCV.png", None, 125)

    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, [max(cores)])
    cv2.setNumThreads(1)
    picture_on_one_core("A 12 MP JPEG to 1000×750", "photo.jpg", (1000, 750), 41)
    for kind, writer in itertools.product(["grey", "RGB"], ["OpenCV", "Pillow"]):
        picture_on_one_core(
            f"A 752×480 PNG, {kind}, by {writer}", f"{kind}-{writer}.png", None, 301
        )
    stacks()
    os.sched_setaffinity(0, cores)
    cv2.setNumThreads(threads)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        tables = {"arrays": arrays, "geometry": geometry, "frames": frames, "pictures": pictures}
        for table in sys.argv[1:] or tables:
            tables[table]()
            print()
