"""A Video's length and its single frames, beside OpenCV and any torchcodec. Prints Markdown.

Usage: seeking.py [FOLDER]. The videos are kept in the folder, if there is one.
"""

import importlib
import importlib.util
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import cudagray
import cv2
import numpy as np
from footage import RATE, footage
from parallel import FRAMES, SMALL, drain

from python import has_gpu

Work = Callable[[], object]
SINGLES = 40
ROUNDS = 3


def timed(*works: Work, rounds: int = ROUNDS) -> list[tuple[float, float]]:
    """The medians of each one's seconds, by the clock and of the processor. They take turns."""

    def once(work: Work) -> tuple[float, float]:
        start = time.perf_counter(), time.process_time()
        work()
        return time.perf_counter() - start[0], time.process_time() - start[1]

    times = np.median([[once(work) for work in works] for _ in range(rounds)], axis=0)
    return [(clock, processor) for clock, processor in times]


def torchcodec(device: str, path: str) -> Any:
    decoders = importlib.import_module("torchcodec.decoders")
    return decoders.VideoDecoder(path, device=device, num_ffmpeg_threads=int(device != "cpu"))


def singles_by_opencv(path: str, indices: Any) -> None:
    capture = cv2.VideoCapture(path)
    for index in indices:
        capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        gray = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY)
        cv2.resize(gray, SMALL, interpolation=cv2.INTER_AREA)


def singles_by_torchcodec(path: str, indices: Any, device: str) -> None:
    torch = importlib.import_module("torch")
    vision = importlib.import_module("torchvision.transforms.functional")
    decoder = torchcodec(device, path)
    for index in indices.tolist():
        gray = vision.rgb_to_grayscale(decoder.get_frames_at([index]).data)
        torch.nn.functional.interpolate(gray.float(), SMALL[::-1], mode="area")[0, 0, 0, 0].item()


def missed(holds: bool) -> str:
    return "" if holds else " MISSED"


def length(has_torchcodec: bool) -> None:
    hour = footage("h264", 3600 * RATE)
    opening = {
        "`len(Video(path))`": lambda: len(cudagray.Video(hour)),
        "OpenCV's frame count": lambda: cv2.VideoCapture(hour).get(cv2.CAP_PROP_FRAME_COUNT),
    }
    if has_torchcodec:
        opening["torchcodec"] = lambda: len(torchcodec("cpu", hour))
    ((ten_minutes, _),) = timed(lambda: drain(cudagray.frames(hour, size=SMALL, end=600)), rounds=1)
    print("| An hour's MP4 | ms | of decoding ten minutes |\n|---|---:|---:|")
    for row, (name, (clock, _)) in enumerate(zip(opening, timed(*opening.values()))):
        share = clock / ten_minutes
        print(f"| {name} | {clock * 1e3:.0f} | {share:.2%}{missed(row > 0 or share < 0.02)} |")
    video = cudagray.Video(hour)
    size = 1 / len(video) * len(pickle.dumps(video))
    print(f"\nThe index takes {size:.1f} bytes a frame.{missed(size <= 64)}\n")


def singles(device: str, has_torchcodec: bool) -> None:
    path, indices = footage("h264", FRAMES), np.random.default_rng(1).integers(0, FRAMES, SINGLES)

    def by_video(indices: Any) -> None:
        drain(map(cudagray.Video(path, size=SMALL, device=device).__getitem__, indices))

    works: dict[str, Work] = {"ours": lambda: by_video(indices)}
    if device == "cpu":
        works["OpenCV"] = lambda: singles_by_opencv(path, indices)
    if has_torchcodec:
        works["torchcodec"] = lambda: singles_by_torchcodec(path, indices, device)
    times = dict(zip(works, timed(*works.values())))
    print(f"| One random frame, on {device} | ms | ms of the processor |\n|---|---:|---:|")
    for name, (clock, processor) in times.items():
        late = missed(name != "OpenCV" or times["ours"][0] <= clock)
        print(f"| {name} | {clock / SINGLES * 1e3:.0f}{late} | {processor / SINGLES * 1e3:,.0f} |")
    rising, plain = timed(
        lambda: by_video(range(FRAMES)),
        lambda: drain(cudagray.frames(path, size=SMALL, device=device)),
    )
    ratio = rising[0] / plain[0]
    print(
        f"\n`video[i]` with rising i takes {ratio:.2f} of the loop's time.{missed(ratio <= 1.1)}\n"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(sys.argv[1] if sys.argv[1:] else folder)
        has_peer = importlib.util.find_spec("torchcodec") is not None
        length(has_peer)
        for place in ["cpu"] + ["cuda"] * has_gpu():
            singles(place, has_peer)
