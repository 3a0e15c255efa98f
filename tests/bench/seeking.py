"""Video and frames()'s selections, beside OpenCV and, if it is installed, torchcodec. Prints Markdown."""

import collections
import importlib
import importlib.util
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cudagray
import cv2
import numpy as np

from python import ffmpeg, has_gpu, photograph

Work = Callable[[], object]
RATE, GROUP = 30, 60
H264 = f"-preset medium -b:v 8M -g {GROUP} -sc_threshold 0 -pix_fmt yuv420p"
SMALL = (640, 360)
FRAMES = 3000 if len(os.sched_getaffinity(0)) > 4 else 960
CLIPS, CLIP = FRAMES // 75, 16
ROUNDS = 3


def write_files() -> None:
    """A photograph that pans, with a sensor's noise."""
    cv2.imwrite("photo.png", photograph(2880, 1620))
    pan = "crop=1920:1080:480+480*sin(n/80):270+270*sin(n/130),format=yuv420p,noise=c0s=4:c0f=t"
    ffmpeg(f"-framerate {RATE} -i photo.png -vf loop=-1:1,{pan} -frames {FRAMES} {H264} clip.mp4")
    ffmpeg(f"-stream_loop -1 -i clip.mp4 -c copy -frames {3600 * RATE} hour.mp4")


def timed(*works: Work, rounds: int = ROUNDS) -> list[tuple[float, float]]:
    """The medians of each one's seconds, by the clock and of the processor. They take turns."""

    def once(work: Work) -> tuple[float, float]:
        start = time.perf_counter(), time.process_time()
        work()
        return time.perf_counter() - start[0], time.process_time() - start[1]

    times = np.median([[once(work) for work in works] for _ in range(rounds)], axis=0)
    return [(clock, processor) for clock, processor in times]


def drain(things: Iterable[object]) -> None:
    collections.deque(things, 0)


def small_gray(bgr: Any) -> Any:
    return cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), SMALL, interpolation=cv2.INTER_AREA)


def opencv_clips(capture: Any, starts: Iterable[int], length: int) -> Iterator[Any]:
    for start in starts:
        capture.set(cv2.CAP_PROP_POS_FRAMES, start)
        yield from (small_gray(capture.read()[1]) for _ in range(length))


def opencv_sampled(step: int) -> Iterator[Any]:
    capture = cv2.VideoCapture("clip.mp4")
    for index in range(FRAMES):
        capture.grab()
        if index % step == 0:
            yield small_gray(capture.retrieve()[1])


def torchcodec(device: str, path: str = "clip.mp4", **options: Any) -> Any:
    decoders = importlib.import_module("torchcodec.decoders")
    threads = 0 if device == "cpu" else 1
    return decoders.VideoDecoder(path, device=device, num_ffmpeg_threads=threads, **options)


def torchcodec_frames(decoder: Any, indices: Any) -> None:
    torch = importlib.import_module("torch")
    vision = importlib.import_module("torchvision.transforms.functional")
    for part in np.array_split(np.sort(indices.ravel()), -(-indices.size // 64)):
        gray = vision.rgb_to_grayscale(decoder.get_frames_at(part.tolist()).data)
        small = torch.nn.functional.interpolate(gray.float(), SMALL[::-1], mode="area")
        small[0, 0, 0, 0].item()


def missed(holds: bool) -> str:
    return "" if holds else " MISSED"


def length(has_torchcodec: bool) -> None:
    opening = {
        "`len(Video(path))`": lambda: len(cudagray.Video("hour.mp4")),
        "OpenCV's frame count": lambda: cv2.VideoCapture("hour.mp4").get(cv2.CAP_PROP_FRAME_COUNT),
    }
    if has_torchcodec:
        opening["torchcodec"] = lambda: len(torchcodec("cpu", "hour.mp4"))
    ((ten_minutes, _),) = timed(
        lambda: drain(cudagray.frames("hour.mp4", size=SMALL, end=600)), rounds=1
    )
    print("| An hour's MP4 | ms | of decoding ten minutes |\n|---|---:|---:|")
    for row, (name, (clock, _)) in enumerate(zip(opening, timed(*opening.values()))):
        share = clock / ten_minutes
        print(f"| {name} | {clock * 1e3:.0f} | {share:.2%}{missed(row > 0 or share < 0.02)} |")
    video = cudagray.Video("hour.mp4")
    size = 1 / len(video) * len(pickle.dumps(video))
    print(f"\nThe index takes {size:.1f} bytes a frame.{missed(size <= 64)}\n")


def requests(device: str, has_torchcodec: bool) -> None:
    dice = np.random.default_rng(1)
    singles = dice.integers(0, FRAMES, CLIPS)
    clips = dice.integers(0, FRAMES - CLIP, (CLIPS, 1)) + np.arange(CLIP)

    def video() -> cudagray.Video:
        return cudagray.Video("clip.mp4", size=SMALL, device=device)

    def loop(step: int = 1) -> None:
        drain(cudagray.frames("clip.mp4", size=SMALL, device=device, step=step))

    def one_by_one(decoder: Any) -> None:
        for index in singles[:, None]:
            torchcodec_frames(decoder, index)

    # Ours, OpenCV's and torchcodec's; how many things each does; the clock that counts, and the target.
    jobs: dict[str, tuple[list[Work], int, int, float]] = {
        "One random frame": (
            [
                lambda: drain(map(video().__getitem__, singles)),
                lambda: drain(opencv_clips(cv2.VideoCapture("clip.mp4"), singles, 1)),
                lambda: one_by_one(torchcodec(device)),
            ],
            CLIPS,
            0,
            1,
        ),
        f"Every 30th frame of {FRAMES:,}": (
            [
                lambda: loop(30),
                lambda: drain(opencv_sampled(30)),
                lambda: torchcodec_frames(torchcodec(device), np.arange(0, FRAMES, 30)),
            ],
            1,
            1,
            2.6,
        ),
        f"{CLIPS} clips of {CLIP}, in one call": (
            [
                lambda: video()[clips],
                lambda: drain(opencv_clips(cv2.VideoCapture("clip.mp4"), clips[:, 0], CLIP)),
                lambda: torchcodec_frames(torchcodec(device), clips),
            ],
            1,
            1,
            2.6,
        ),
    }
    is_host = device == "cpu"
    peers = ["OpenCV"] * is_host + ["torchcodec"] * has_torchcodec
    print(
        f"| On the {'CPU' if is_host else 'GPU'}: ms by the clock, and of the processor | ours | {' | '.join(peers)} |"
    )
    print("|---|---:|" + "---:|" * len(peers))
    for job, ((ours, opencv, codec), count, clock, target) in jobs.items():
        times = timed(ours, *[opencv] * is_host, *[codec] * has_torchcodec)
        cells = [f"{wall / count * 1e3:,.0f}; {cpu / count * 1e3:,.0f}" for wall, cpu in times]
        if is_host:
            ratio = times[1][clock] / times[0][clock]
            cells[1] += f" ({ratio:.2f}×{missed(ratio >= target)})"
        print(f"| {job} | {' | '.join(cells)} |")
    rising, plain = timed(lambda: drain(map(video().__getitem__, range(FRAMES))), loop, rounds=5)
    ratio = rising[0] / plain[0]
    print(
        f"\n`video[i]` with rising i takes {ratio:.2f} of the loop's time.{missed(ratio <= 1.1)}\n"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_files()
        has_peer = importlib.util.find_spec("torchcodec") is not None
        length(has_peer)
        for place in ["cpu"] + ["cuda"] * has_gpu():
            requests(place, has_peer)
