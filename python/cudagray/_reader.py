import math
import numbers
import os
import re
import threading
import time
import warnings
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ._arrays import MOST_THREADS
from ._options import (
    Backend,
    Errors,
    InputRange,
    Method,
    ScaleMethod,
    choice,
    formula,
    is_deep,
    sides,
    whole_number,
)

if TYPE_CHECKING:
    from ._frames import Pixels, Source

PIPELINE_LIBRARY = Path(__file__).with_name("libcudagray-pipeline.so")
PLUGIN = Path(__file__).with_name("libgstcudagray.so")
DLPACK_HOST = (1, 0)
DLPACK_DEFAULT_STREAMS = (None, -1, 1)
LONGEST_TIMEOUT = 1_000_000
LONGEST_STOP = 10  # Seconds. A stock element can deadlock as it stops.


class SourceError(RuntimeError):
    """A source cannot be read, or fails while it is. The text names the cause."""


class Frame:
    """A view of one grey frame, for np.asarray or any library's from_dlpack.

    The pixels stay valid for as long as this, or any array made from it, is referred to.
    """

    __slots__ = ("_owner", "_pixels", "device", "dtype", "shape", "timestamp")

    def __init__(
        self,
        owner: "Pixels",
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        device: str,
        timestamp: float | None,
    ) -> None:
        # NumPy's own DLPack can also copy, for a consumer that asks it to.
        self._pixels: Any = np.asarray(owner.view()) if device == "cpu" else owner.view()
        self._owner = None if device == "cpu" else owner  # So that one on the host can be pickled.
        self.shape = shape
        """(height, width)"""
        self.dtype = dtype
        self.device = device
        self.timestamp = timestamp
        """In seconds of the stream, if the source gives one."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self.device != "cpu":
            raise TypeError(
                f"this frame is on {self.device}: use torch.from_dlpack or cupy.from_dlpack, "
                "or ask for device='cpu'"
            )
        pixels: NDArray[Any] = self._pixels
        return np.asarray(pixels, dtype) if copy is None else np.array(pixels, dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        """The pixels are complete, so the consumer's stream has nothing to wait for."""
        to_host = options.get("dl_device") == DLPACK_HOST
        if self._owner is None or not (options.get("copy") or to_host):
            return self._pixels.__dlpack__(**options)
        if options.pop("copy", None) is False:
            raise BufferError(f"a frame on {self.device} reaches the host only as a copy")
        stream = 0 if options.get("stream") in DLPACK_DEFAULT_STREAMS else options["stream"]
        try:
            copy = self._owner.copy(to_host, stream)
        except self._owner.Failure as error:
            raise BufferError(f"cannot copy a frame on {self.device}: {error}") from None
        return copy.view().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        place: tuple[int, int] = self._pixels.__dlpack_device__()
        return place

    def __repr__(self) -> str:
        return (
            f"Frame(shape={self.shape}, dtype={self.dtype}, device={self.device!r}, "
            f"timestamp={self.timestamp})"
        )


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

    def __init__(self, source: "Source", name: str, dtype: np.dtype[Any], device: str) -> None:
        self._source = source
        self._name = name
        self._dtype = dtype
        self._device = device
        self._was_closed = False
        self._stop = weakref.finalize(self, _stop, source, name)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Frame:
        _warn(self._source, self._name)  # First, so that one which is made an error loses no frame.
        try:
            while (taken := self._source.take()) is None and not self._source.has_ended():
                pass
        except self._source.Failure as error:
            self.close()
            raise SourceError(f"cannot read {self._name}: {error}") from None
        if taken is not None:
            pixels, height, width, timestamp = taken
            return Frame(pixels, (height, width), self._dtype, self._device, timestamp)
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


def _gpu_named(device: object) -> int | None:
    match = re.fullmatch(r"cpu|(cuda)(?::(\d{1,4}))?", str(device))
    if match is None:
        raise ValueError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return int(match[2] or 0) if match[1] else None


def _whole_seconds(timeout: float | None) -> int:
    if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout > 0):
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}")
    return 0 if timeout is None else math.ceil(min(timeout, LONGEST_TIMEOUT))


def frames(
    source: str | bytes | os.PathLike[str] | os.PathLike[bytes] | None = None,
    *,
    pipeline: str | None = None,
    size: tuple[int | None, int | None] | None = None,
    dtype: Any = None,
    device: object = "cpu",
    latest: bool = False,
    timeout: float | None = 10,
    errors: Errors = "raise",
    method: Method = "bt601",
    scale_method: ScaleMethod = "area",
    input_range: InputRange = "auto",
    significant_bits: int = 0,
    backend: Backend | None = None,
    n_threads: int = 0,
) -> Frames:
    """Reads grey frames, upright and of one size, as the cudagray command does.

    `source` is a picture, a video, a V4L2 device, a URI, or "-" for standard input. In its place,
    `pipeline` is GStreamer elements in gst-launch's syntax that end in raw video.

    `size` is (width, height), of which one may be None to keep the picture's shape. `device` is
    "cpu", "cuda" or "cuda:N". With `latest`, a live source's frames that come while you are busy are
    dropped, all but the newest. A source may be silent for `timeout` seconds, or with None for ever.
    The other keywords are the properties of cudatogray. `backend` is "cpu" for frames on the host,
    so that CUDA is not started, and "fastest" for frames on a GPU.

    A file that cannot be opened raises OSError. Other failures raise SourceError, most of them from
    the loop. A video that is cut or damaged first gives every frame that can be had, and with
    `errors="warn"` that is only a RuntimeWarning.
    """
    given = pipeline if source is None else source
    if given is None or (source is not None and pipeline is not None):
        raise TypeError("frames() needs either a source or a pipeline")
    encoded = os.fsencode(given)
    if b"\0" in encoded:
        raise ValueError("a source or a pipeline cannot hold a null character")
    deep = dtype is not None and is_deep(dtype)
    gpu = _gpu_named(device)
    backend = backend or ("cpu" if gpu is None else "fastest")
    if gpu is not None and backend == "cpu":
        raise ValueError(f"backend='cpu' gives no frames on {device}")

    from . import _frames  # Not before it is needed, as it loads FFmpeg and libvips.

    options = _frames.options(
        size=sides(size, may_follow_shape=True),
        deep=deep,
        formula=formula(method, scale_method, input_range, significant_bits),
        n_threads=whole_number("n_threads", n_threads, 0, MOST_THREADS),
        backend=choice("backend", backend, Backend),
        device_id=gpu,
        timeout=_whole_seconds(timeout),
        latest=bool(latest),
        keep_going=bool(choice("errors", errors, Errors)),
    )
    if os.environ.get("CUDAGRAY_VERBOSE") == "1":
        _frames.show_log()
    name = "the pipeline" if source is None else repr(_frames.redact(encoded))
    files = (os.fsencode(PIPELINE_LIBRARY), os.fsencode(PLUGIN)) if source is None else None
    try:
        opened = _frames.Source(encoded, files, options)
    except OSError as error:
        error.filename = _frames.redact(encoded)
        raise
    except _frames.Source.Failure as error:
        raise SourceError(f"cannot read {name}: {error}") from None
    place = "cpu" if gpu is None else f"cuda:{gpu}"
    return Frames(opened, name, np.dtype(np.uint16 if deep else np.uint8), place)
