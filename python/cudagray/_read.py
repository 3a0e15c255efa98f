import os
import warnings
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from ._frame import Frame, GpuFrame, frame_of, set_transforms
from ._options import (
    DTYPES,
    Backend,
    Crop,
    Errors,
    InputRange,
    Method,
    ScaleMethod,
    Size,
    dtype_number,
    steps,
)
from ._reader import Frames, encoded, gpu_named, is_folder, options_for, reading

if TYPE_CHECKING:
    from ._frames import Item, Options

Picture = str | os.PathLike[str] | os.PathLike[bytes] | bytes | bytearray | memoryview | IO[bytes]


def read(
    source: Picture | Iterable[Picture],
    *,
    size: Size | None = None,
    dtype: Any = None,
    device: object = "cpu",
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
) -> Any:
    """Reads a picture as an upright grey array of (height, width).

    `source` is a path, a URL, an open file, or the bytes of one. Of a stack, an animation or a
    video, it reads the first frame. A list of sources, or a folder, is decoded in parallel and
    gives (count, height, width), so its pictures need one size, as from `size`.

    The keywords and the errors are those of frames(). The result is a Frame, or on a GPU a
    GpuFrame for any library's from_dlpack.
    """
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
    options = options_for(None, size, number, checked, backend, n_threads, timeout, errors)
    gray = _read(source, options, DTYPES[number])
    if gpu is None:
        return gray

    from . import _frames

    with reading(f"onto cuda:{gpu}"):
        frame = GpuFrame(_frames.Pixels.upload(gray, gpu), gray.shape, gray.dtype, gpu)
    frame.__dict__.update(gray.__dict__)
    return frame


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


def _read(source: Any, options: "Options", dtype: np.dtype[Any]) -> Any:
    from . import _frames

    if not (_is_contents(source) or isinstance(source, str | os.PathLike)):
        items = [item_of(picture, f"item {index}") for index, picture in enumerate(source)]
        return _read_all(items, "the list", options, dtype)
    path, contents = item = item_of(source, "the bytes")
    name = repr(_frames.redact(path)) if contents is None else "the bytes"
    with reading(name, path):
        if contents is not None or (path != b"-" and os.path.isfile(path)):
            taken, texts = _frames.read_first(item, options)
            for text in texts:
                warnings.warn(f"{name}: {text}", RuntimeWarning, stacklevel=3)
            return frame_of(taken, (), dtype, None)
        items = _frames.items_in(path) if is_folder(path) else []
    if items:
        return _read_all(items, name, options, dtype)
    return _read_all([item], "a source", options, dtype)[0]


def _read_all(items: list["Item"], name: str, options: "Options", dtype: np.dtype[Any]) -> Any:
    from . import _frames

    with reading(name):
        source = _frames.Source(items, True, options, 0)
    transforms = np.empty((len(items), 2, 3))
    with Frames(source, name, dtype, None) as pictures:
        for index, frame in enumerate(pictures):
            if index == 0:
                batch = np.empty((len(items), *frame.shape), dtype).view(Frame)
            if frame.shape != batch.shape[1:]:
                raise ValueError(
                    f"{_frames.redact(items[index][0])} has the shape {frame.shape} and the first "
                    f"has {batch.shape[1:]}: give size=(width, height), or use frames()"
                )
            batch[index], transforms[index] = frame, frame.transform
    batch.timestamps, batch.indices = np.zeros(len(items)), np.arange(len(items))
    set_transforms(batch, transforms)
    return batch
