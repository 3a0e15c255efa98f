#!/usr/bin/env python3
"""Converts a folder of videos to grey frames in Parquet files, on a Ray cluster.

Each row has a video's name, a frame's number and timestamp, and its pixels. Every node needs the
cudagray package, and both folders at the same paths. docs/python.md says more.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cudagray
import numpy as np
import ray

PIXELS_TO_A_BATCH = 16_000_000


def readable_frames(path: Path, size: tuple[int, int]) -> Iterator[cudagray.Frame]:
    try:
        yield from cudagray.frames(path, size=size)
    except (OSError, cudagray.SourceError) as error:
        ray.get(ray.get_actor("failures").add.remote(str(error)))


def decode(videos: dict[str, Any], folder: Path, size: tuple[int, int]) -> Iterator[dict[str, Any]]:
    """Gives a video in batches, so that no worker holds a whole one."""
    [name] = videos["video"]
    frames_to_a_batch = max(PIXELS_TO_A_BATCH // (size[0] * size[1]), 1)
    numbered = enumerate(readable_frames(folder / name, size))
    while batch := list(islice(numbered, frames_to_a_batch)):
        yield {
            "video": [name] * len(batch),
            "number": [number for number, _ in batch],
            "timestamp": np.array([frame.timestamp for _, frame in batch], float),
            "gray": np.stack([frame for _, frame in batch]),
        }


class Failures:
    """One bad file must not end an archive's run, nor go unnoticed."""

    def __init__(self) -> None:
        self._texts: set[str] = set()

    def add(self, text: str) -> None:
        self._texts.add(text)

    def texts(self) -> list[str]:
        return sorted(self._texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, read with its subfolders")
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument("--size", type=int, nargs=2, default=(224, 224), metavar=("W", "H"))
    arguments = parser.parse_args()
    folder, output = arguments.videos.resolve(), arguments.output.resolve()
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    if not names or output.exists() or min(arguments.size) < 1:
        parser.error("it needs a folder with videos, an output that does not exist, and a size")

    ray.init()  # The cluster at RAY_ADDRESS, or else one on this machine.
    failures = ray.remote(Failures).options(name="failures", num_cpus=0).remote()
    videos = ray.data.from_items(
        [{"video": name} for name in names], override_num_blocks=len(names)
    )
    frames = videos.map_batches(decode, batch_size=1, fn_args=(folder, tuple(arguments.size)))
    frames.write_parquet(str(output))
    if texts := ray.get(failures.texts.remote()):
        sys.exit("\n".join(texts))


if __name__ == "__main__":
    main()
