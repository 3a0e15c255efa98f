import os
import warnings
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._frame import GpuFrame
from ._options import Backend, Errors, InputRange, Method, ScaleMethod, formula, is_deep
from ._reader import Frames, encoded, gpu_named, is_folder, options_for, reading

if TYPE_CHECKING:
    from ._frames import Item, Options

Picture = str | os.PathLike[str] | os.PathLike[bytes] | bytes | bytearray | memoryview | IO[bytes]


def read(
    source: Picture | Iterable[Picture],
    *,
    size: tuple[int | None, int | None] | None = None,
    dtype: Any = None,
    device: object = "cpu",
    timeout: float | None = 10,
    errors: Errors = "raise",
    method: Method = "bt601",
    scale_method: ScaleMethod = "area",
    input_range: InputRange = "auto",
    significant_bits: int = 0,
    backend: Backend | None = None,
    n_threads: int = 0,
) -> Any:
    """Reads a picture as an upright grey array of (height, width).

    `source` is a path, a URL, an open file, or the bytes of one. Of a stack, an animation or a
    video, it reads the first frame. A list of sources, or a folder, is decoded in parallel and
    gives (count, height, width), so its pictures need one size, as from `size`.

    The keywords and the errors are those of frames(). The result is a NumPy array, or on a GPU a
    GpuFrame for any library's from_dlpack.
    """
    deep = dtype is not None and is_deep(dtype)
    gpu = gpu_named(device)
    steps = formula(method, scale_method, input_range, significant_bits)
    options = options_for(None, size, deep, steps, backend, n_threads, timeout, errors)
    gray = _read(source, options, np.dtype(np.uint16 if deep else np.uint8))
    if gpu is None:
        return gray

    from . import _frames

    with reading(f"onto cuda:{gpu}"):
        return GpuFrame(_frames.Pixels.upload(gray, gpu), gray.shape, gray.dtype, gpu)


def _is_contents(source: object) -> bool:
    """NumPy's bytes are what cv2.imencode gives."""
    return (
        isinstance(source, bytes | bytearray | memoryview)
        or hasattr(source, "read")
        or (isinstance(source, np.ndarray) and source.dtype == np.uint8)
    )


def item_of(source: Any, name: str) -> "Item":
    if not _is_contents(source):
        return encoded(source), None
    contents = source.read() if hasattr(source, "read") else source
    return name.encode(), contents if isinstance(contents, bytes) else bytes(memoryview(contents))


def _read(source: Any, options: "Options", dtype: np.dtype[Any]) -> NDArray[Any]:
    from . import _frames

    if not (_is_contents(source) or isinstance(source, str | os.PathLike)):
        items = [item_of(picture, f"item {index}") for index, picture in enumerate(source)]
        return _read_all(items, "the list", options, dtype)
    path, contents = item = item_of(source, "the bytes")
    name = repr(_frames.redact(path)) if contents is None else "the bytes"
    with reading(name, path):
        if contents is not None or (path != b"-" and os.path.isfile(path)):
            pixels, texts = _frames.read_first(item, options)
            for text in texts:
                warnings.warn(f"{name}: {text}", RuntimeWarning, stacklevel=3)
            return np.asarray(pixels.view(()))
        items = _frames.items_in(path) if is_folder(path) else []
    if items:
        return _read_all(items, name, options, dtype)
    first: NDArray[Any] = _read_all([item], "a source", options, dtype)[0]
    return first


def _read_all(
    items: list["Item"], name: str, options: "Options", dtype: np.dtype[Any]
) -> NDArray[Any]:
    from . import _frames

    with reading(name):
        source = _frames.Source(items, True, options, 0)
    with Frames(source, name, dtype, None) as pictures:
        for index, frame in enumerate(pictures):
            if index == 0:
                batch = np.empty((len(items), *frame.shape), dtype)
            if frame.shape != batch.shape[1:]:
                raise ValueError(
                    f"{_frames.redact(items[index][0])} has the shape {frame.shape} and the first "
                    f"has {batch.shape[1:]}: give size=(width, height), or use frames()"
                )
            batch[index] = frame
    return batch
