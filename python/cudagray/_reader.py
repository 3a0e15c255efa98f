import math
import numbers
import os
import re
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._arrays import MOST_THREADS
from ._frame import frame_of
from ._options import (
    DTYPES,
    Backend,
    Crop,
    Errors,
    InputRange,
    Method,
    ScaleMethod,
    Size,
    Steps,
    choice,
    dtype_number,
    real,
    sides,
    steps,
    whole_number,
)

if TYPE_CHECKING:
    from ._frames import Options, Source

PIPELINE_LIBRARY = Path(__file__).with_name("libcudagray-pipeline.so")
PLUGIN = Path(__file__).with_name("libgstcudagray.so")
LONGEST_TIMEOUT = 1_000_000
LONGEST_STOP = 10  # Seconds. A stock element can deadlock as it stops.

Name = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class SourceError(RuntimeError):
    """A source cannot be read, or fails while it is. The text names the cause."""


def _warn(source: "Source", name: str) -> None:
    for text in source.take_warnings():
        warnings.warn(f"{name}: {text}", RuntimeWarning, stacklevel=3)


def _stop(source: "Source", name: str) -> None:
    deadline = time.monotonic() + LONGEST_STOP
    while not source.stop():
        if time.monotonic() > deadline:
            warnings.warn(
                "a source does not stop, and is left behind", RuntimeWarning, stacklevel=2
            )
            break
    _warn(source, name)


class Frames:
    """The iterator that frames() returns.

    The source stops at its end, at an error, at close() or the end of a `with`, when nothing refers
    to this any more, or when the interpreter exits.
    """

    def __init__(
        self, source: "Source", name: str, dtype: np.dtype[Any], gpu: int | None, batch: int = 0
    ) -> None:
        self._source = source
        self._name = name
        self._dtype = dtype
        self._gpu = gpu
        self._batch = batch
        self._was_closed = False
        self._stop = weakref.finalize(self, _stop, source, name)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        _warn(self._source, self._name)  # First, so that one which is made an error loses no frame.
        try:
            while (taken := self._source.take()) is None and not self._source.has_ended():
                _warn(self._source, self._name)
        except self._source.Failure as error:
            self.close()
            raise SourceError(f"cannot read {self._name}: {error}") from None
        except OSError as error:
            if error.filename:  # One of a list's, and not a signal handler's.
                self.close()
            raise
        if taken is not None:
            return frame_of(taken, (len(taken[2]),) if self._batch else (), self._dtype, self._gpu)
        if self._stop.alive:
            _warn(self._source, self._name)
            self.close()
        elif not self._was_closed and threading.current_thread() is not threading.main_thread():
            # The interpreter is exiting. A daemon that took this for the end might open the next.
            raise SystemExit
        raise StopIteration

    def close(self) -> None:
        """Stops the source. Any thread may call it, and frames already given stay valid."""
        self._was_closed = True
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def gpu_named(device: object) -> int | None:
    match = re.fullmatch(r"cpu|(cuda)(?::(\d{1,4}))?", str(device))
    if match is None:
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return int(match[2] or 0) if match[1] else None


def _whole_seconds(timeout: float | None) -> int:
    if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout > 0):
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}")
    return 0 if timeout is None else math.ceil(min(timeout, LONGEST_TIMEOUT))


def encoded(name: Name) -> bytes:
    text = os.fsencode(name)
    if b"\0" in text:
        raise ValueError("a source or a pipeline cannot hold a null character")
    return text


def is_folder(path: bytes) -> bool:
    return path != b"-" and os.path.isdir(path)


def share_machine() -> None:
    """Each of a DataLoader's workers keeps to its share of the cores, and of NVDEC."""
    from . import _frames

    find_worker = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    if find_worker is not None and (worker := find_worker()) is not None:
        _frames.share_machine(worker.num_workers)


def options_for(
    gpu: int | None,
    size: Size | None,
    dtype: int,
    checked: Steps,
    backend: Backend | None,
    n_threads: int,
    timeout: float | None,
    errors: Errors,
    latest: bool = False,
) -> "Options":
    backend = backend or ("cpu" if gpu is None else "fastest")
    if gpu is not None and backend == "cpu":
        raise ValueError(f"backend='cpu' gives no frames on cuda:{gpu}")

    from . import _frames  # Not before it is needed, as it loads FFmpeg.

    if os.environ.get("CUDAGRAY_VERBOSE") == "1":
        _frames.show_log()
    share_machine()
    return _frames.options(
        size=sides(size),
        dtype=dtype,
        steps=checked,
        n_threads=whole_number("n_threads", n_threads, 0, MOST_THREADS),
        backend=choice("backend", backend, Backend),
        device_id=gpu,
        timeout=_whole_seconds(timeout),
        latest=bool(latest),
        keep_going=bool(choice("errors", errors, Errors)),
    )


@contextmanager
def reading(name: str, path: bytes | None = None) -> Iterator[None]:
    """Puts the source's name into an error."""
    from . import _frames

    try:
        yield
    except OSError as error:
        if path is not None and error.errno is not None and not error.filename:
            error.filename = _frames.redact(path)
        raise
    except _frames.Source.Failure as error:
        raise SourceError(f"cannot read {name}: {error}") from None


def frames(
    source: Name | Iterable[Name] | None = None,
    *,
    pipeline: str | None = None,
    size: Size | None = None,
    dtype: Any = None,
    device: object = "cpu",
    start: float = 0,
    end: float | None = None,
    keyframes: bool = False,
    fps: float | None = None,
    step: int = 1,
    batch: int | None = None,
    latest: bool = False,
    reconnect: bool = False,
    timeout: float | None = 10,
    errors: Errors = "raise",
    crop: Crop | None = None,
    rotate: int = 0,
    mirror: bool = False,
    add_borders: bool = False,
    border_value: int = 0,
    mean: float = 0,
    std: float = 1,
    method: Method = "bt601",
    scale_method: ScaleMethod = "area",
    input_range: InputRange = "auto",
    significant_bits: int = 0,
    backend: Backend | None = None,
    n_threads: int = 0,
) -> Frames:
    """Reads grey frames, upright, as the cudagray command does.

    `source` is a picture, a video, a V4L2 device, a URI, or "-" for standard input. In its place,
    `pipeline` is GStreamer elements in gst-launch's syntax that end in raw video. Frames have the
    size of the first.

    `source` may also be a folder, whose pictures come in natural order, or a list of files. Those are
    decoded ahead in parallel, and each keeps its own size.

    `size` is (width, height), of which one may be None to keep the picture's shape. `device` is
    "cpu", "cuda" or "cuda:N". With `latest`, a live source's frames that come while you are busy are
    dropped, all but the newest. A source may be silent for `timeout` seconds, or with None for ever.
    The keywords from `crop` to `significant_bits` are those of to_gray. A crop is of the upright
    picture, and each frame's `transform` leads back to that. `backend` is "cpu" for frames on the host,
    so that CUDA is not started, and "fastest" for frames on a GPU.

    `start` and `end` are seconds from the first frame, and the end is left out. Of those frames it
    keeps the `keyframes` alone, then the first at or after each tick of `fps`, and then every
    `step`-th. With `batch`, each result is (batch, height, width), and the last may hold fewer.
    `reconnect` opens a camera again whenever it fails, with a warning for each gap.

    A file that cannot be opened raises OSError. Other failures raise SourceError, most of them from
    the loop. A file that is cut or damaged first gives every frame that can be had, and with
    `errors="warn"` that is only a RuntimeWarning.
    """
    if (source is None) == (pipeline is None):
        raise TypeError("frames() needs either a source or a pipeline")
    number = dtype_number(dtype)
    gpu = gpu_named(device)
    checked = steps(
        crop,
        rotate,
        mirror,
        add_borders,
        border_value,
        mean,
        std,
        method,
        scale_method,
        input_range,
        significant_bits,
    )
    options = options_for(gpu, size, number, checked, backend, n_threads, timeout, errors, latest)
    if keyframes and source is None:
        raise ValueError("a pipeline gives decoded frames, so it has no keyframes")
    if fps is not None and not real("fps", fps) > 0:
        raise ValueError(f"fps must be a positive number or None, not {fps!r}")
    options.select(
        real("start", start),
        math.inf if end is None else real("end", end),
        bool(keyframes),
        float(fps or 0),
        whole_number("step", step, 1, sys.maxsize),
        bool(reconnect),
    )
    count = 0 if batch is None else whole_number("batch", batch, 1, sys.maxsize)
    opened, name = (
        _open_pipeline(pipeline or "", options, count)
        if source is None
        else _open(source, options, count)
    )
    return Frames(opened, name, DTYPES[number], gpu, count)


def _open_pipeline(pipeline: str, options: "Options", batch: int) -> tuple["Source", str]:
    from . import _frames

    files = os.fsencode(PIPELINE_LIBRARY), os.fsencode(PLUGIN)
    with reading(name := "the pipeline"):
        return _frames.Source(encoded(pipeline), files, options, batch), name


def _open(source: Name | Iterable[Name], options: "Options", batch: int) -> tuple["Source", str]:
    from . import _frames

    if hasattr(source, "read"):
        raise TypeError("frames() takes a file's name, and not an open file")
    if not isinstance(source, str | bytes | os.PathLike):
        items = [(encoded(file), None) for file in source]
        with reading(name := "the list"):
            return _frames.Source(items, False, options, batch), name
    path = encoded(source)
    with reading(name := repr(_frames.redact(path)), path):
        if is_folder(path):
            return _frames.Source(_frames.items_in(path), False, options, batch), name
        return _frames.Source(path, None, options, batch), name
