#!/usr/bin/env python3
"""Converts a folder of videos to grey frames in Parquet files, on a Ray cluster.

Each row has a video's name, a frame's number and timestamp, and its pixels. A second run does only
what is missing. Every node needs both folders at the same paths. docs/ray.md says more.
"""

import argparse
import fcntl
import hashlib
import os
import pickle
import shutil
import sys
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray
from ray.data.extensions import ArrowTensorArray

Row = dict[str, Any]
PIXELS_TO_A_BATCH = 16_000_000
# Parquet takes each pixel for a value, and its defaults for those would cost most of the time.
PARQUET = {"write_statistics": ["video", "number", "timestamp"], "write_batch_size": 65536}
WORK = "_work"  # In the output. Readers of Parquet skip names that begin with an underscore.


def digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


@contextmanager
def whole_file(path: Path, output: Path) -> Iterator[BinaryIO]:
    """The file appears complete or not at all, so a task may be killed and run again."""
    with (draft := output / WORK / uuid.uuid4().hex).open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def plan(row: Row, job: argparse.Namespace, backend: Any) -> Iterator[Row]:
    """Indexes a video once, unless it is finished, and gives the ranges that no file holds."""
    import cudagray  # Only workers have what --wheel brings.

    name = os.fsdecode(row["name"])
    path, done, total = job.videos / name, {}, None
    try:
        status = path.stat()
        key = f"{digest(name)}-{status.st_size}-{status.st_mtime_ns}"
        for file in map(job.output.joinpath, row["files"].split()):
            if file.name.startswith(key + "-"):
                footer = pq.read_metadata(file)
                done[int(file.stem.removeprefix(key + "-"))] = footer.num_rows
                total = footer.metadata[b"total"]
            else:
                print(f"{name!r} has changed, so its old rows are removed")
                file.unlink(missing_ok=True)
        if total == b"%d" % sum(done.values()):
            return
        video = cudagray.Video(path, size=job.size, backend=backend, n_threads=job.threads)
        with warnings.catch_warnings(record=True) as damage:
            warnings.simplefilter("always", RuntimeWarning)
            count = len(video)
    except (OSError, cudagray.SourceError) as error:
        yield {"key": "", "start": 0, "stop": 0, "failure": str(error)}
        return
    for warning in damage:  # A file that is cut never counts as finished, so each run names it.
        yield {"key": "", "start": 0, "stop": 0, "failure": f"cannot read {warning.message}"}
    with whole_file(job.output / WORK / key, job.output) as index:
        pickle.dump((name, video, count, "unknown" if damage else str(count)), index)
    position = 0
    for end, rows in sorted({**done, count: 0}.items()):
        for start in range(position, end, job.frames):
            yield {"key": key, "start": start, "stop": min(start + job.frames, end), "failure": ""}
        position = end + rows


class Decoder:
    """An actor, which writes a file for each range. Its video and decoders serve the next too."""

    def __init__(self, job: argparse.Namespace) -> None:
        self.job, self.key = job, ""

    def __call__(self, row: Row) -> Row:
        if row["key"] != self.key:
            index = (self.job.output / WORK / row["key"]).read_bytes()
            self.name, self.video, self.count, self.total = pickle.loads(index)
            self.key = row["key"]
        self.failure, start, leap = "", row["start"], 1
        while start < row["stop"]:
            # Each try costs a group of pictures, so the leaps over spoiled frames grow.
            count = self.write(start, row["stop"])
            start, leap = (start + count, 1) if count else (start + leap, 2 * leap)
        return {"failure": self.failure}

    def write(self, start: int, stop: int) -> int:
        """Gives how many frames it wrote, which is all before the first that fails."""
        tables, count = self.tables(start, stop), 0
        if (first := next(tables, None)) is not None:
            path = self.job.output / f"{self.key}-{start:09}.parquet"
            with (
                whole_file(path, self.job.output) as file,
                pq.ParquetWriter(file, first.schema, **PARQUET) as writer,
            ):
                for table in chain([first], tables):
                    writer.write_table(table)
                    count += len(table)
                writer.add_key_value_metadata({"total": self.total})
        return count

    def tables(self, start: int, stop: int) -> Iterator[pa.Table]:
        import cudagray

        step = max(PIXELS_TO_A_BATCH // (self.job.size[0] * self.job.size[1]), 1)
        text = os.fsencode(self.name).decode(errors="backslashreplace")
        while start < stop:
            try:
                frames = self.video[start : min(start + step, stop)]
                if len(self.video) != self.count:
                    raise cudagray.SourceError(f"cannot read {self.name!r}: its index is wrong")
            except (OSError, cudagray.SourceError) as error:
                if step == 1:
                    self.failure = self.failure or str(error)
                    return
                step //= 2
                continue
            columns = {"number": frames.indices, "timestamp": frames.timestamps}
            gray = ArrowTensorArray.from_numpy(np.asarray(frames))
            yield pa.table({"video": [text] * len(frames), **columns, "gray": gray})
            start += len(frames)


def convert(job: argparse.Namespace, names: list[str]) -> Iterator[str]:
    """Gives the failures, and an empty text for each step that had none."""
    cluster = ray.cluster_resources()
    on_gpus = int(cluster.get("GPU", 0)) * job.actors_per_gpu
    if job.threads > max(node["Resources"].get("CPU", 0) for node in ray.nodes()):
        sys.exit("no node has as many cores as --threads")
    files = defaultdict(list)
    for file in job.output.glob("*.parquet"):
        files[file.name.partition("-")[0]].append(file.name)
    items = [{"name": os.fsencode(name), "files": " ".join(files[digest(name)])} for name in names]
    videos = ray.data.from_items(items, override_num_blocks=len(items))
    # All are planned first, as actors might otherwise hold every core that a lost node leaves.
    rows = videos.flat_map(plan, fn_args=(job, "cuda" if on_gpus else "cpu")).take_all()
    yield from (row["failure"] for row in rows)
    ranges = [row for row in rows if row["key"]]
    print(f"{sum(row['stop'] - row['start'] for row in ranges)} frames are missing", flush=True)
    if ranges:
        actors = min(len(ranges), on_gpus or len(ranges), int(cluster["CPU"]) // job.threads)
        results = ray.data.from_items(ranges, override_num_blocks=len(ranges)).map(
            Decoder,
            fn_constructor_args=(job,),
            compute=ray.data.ActorPoolStrategy(size=max(actors, 1)),
            num_cpus=job.threads,
            num_gpus=1 / job.actors_per_gpu if on_gpus else 0,
        )
        yield from (row["failure"] for row in results.iter_rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder, read with its subfolders")
    parser.add_argument("output", type=Path, help="a new folder, or that of an earlier run")
    parser.add_argument("--size", type=int, nargs=2, default=(224, 224), metavar=("W", "H"))
    parser.add_argument("--wheel", type=Path, help="cudagray's wheel, for nodes that lack it")
    parser.add_argument("--frames", type=int, default=2000, help="the most in a range, and a file")
    parser.add_argument("--threads", type=int, default=1, help="each actor's cores and decoders")
    parser.add_argument("--actors-per-gpu", type=int, default=8, help="0 keeps to the CPU")
    job = parser.parse_args()
    job.videos, job.output, job.size = job.videos.resolve(), job.output.resolve(), tuple(job.size)
    paths = (path for path in job.videos.rglob("*") if job.output not in path.parents)
    names = sorted(str(path.relative_to(job.videos)) for path in paths if path.is_file())
    if not names or min(*job.size, job.frames, job.threads, job.actors_per_gpu + 1) < 1:
        parser.error("it needs a folder with videos, and positive numbers")
    if job.wheel and not job.wheel.is_file():
        parser.error(f"there is no wheel at {job.wheel}")
    marker, work = job.output / "_size-{}x{}".format(*job.size), job.output / WORK
    if not marker.exists() and (job.output.is_file() or any(job.output.glob("*"))):
        parser.error("the output must be new, or that of a run with the same --size")

    job.output.mkdir(parents=True, exist_ok=True)
    with marker.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            parser.error("another run is writing to the output")
        work.mkdir(exist_ok=True)
        # As a zip, it needs no pip on the nodes, and Ray tells a new build by its contents.
        wheel = job.wheel and {"working_dir": str(shutil.copyfile(job.wheel, work / "wheel.zip"))}
        ray.init(runtime_env=wheel, include_dashboard=False)  # At RAY_ADDRESS, or else here.
        failures = set(convert(job, names)) - {""}
        shutil.rmtree(work, ignore_errors=True)
    if failures:
        sys.exit("\n".join(sorted(failures)))


if __name__ == "__main__":
    main()
