import functools
import operator
import os
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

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
    dtype_number,
    steps,
)
from ._read import Picture, item_of
from ._reader import gpu_named, is_folder, options_for, reading, share_machine


class Video:
    """Any frames of a video, a stack or a folder of pictures, by NumPy's indices.

    `source` is a path, a URL that can seek, an open file, or the bytes of one. The keywords and the
    errors are those of frames(), and `video[i]` is the i-th frame that it gives. Several frames come
    as one contiguous array, and cost least when one call asks for them all.

    The source is indexed when that is first needed. A Video may be pickled, inherited by a forked
    process and shared between threads. It holds no file of its own: the process keeps a few sources
    open for the calls that may follow, and opens any other again.

    A frame that cannot be decoded at all keeps its place, and is an error even with errors="warn".
    """

    def __init__(
        self,
        source: Picture,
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
    ) -> None:
        from . import _frames

        path, contents = item = item_of(source, "the bytes")
        name = repr(_frames.redact(path)) if contents is None else "the bytes"
        has_files = contents is None and is_folder(path)
        with reading(name, path):
            items = _frames.items_in(path) if has_files else [item]
        self._open(
            {
                "name": name,
                "items": items,
                "is_folder": has_files,
                "base": b"" if contents or os.path.isabs(path) else os.getcwdb(),
                "gpu": gpu_named(device),
                "keywords": {
                    "dtype": dtype_number(dtype),
                    "checked": steps(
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
                    ),
                    "size": size,
                    "backend": backend,
                    "n_threads": n_threads,
                    "timeout": timeout,
                    "errors": errors,
                },
            }
        )

    def _open(self, recipe: dict[str, Any]) -> None:
        from . import _frames

        self._recipe = recipe
        self._gpu: int | None = recipe["gpu"]
        self.dtype: np.dtype[Any] = DTYPES[recipe["keywords"]["dtype"]]
        self.device = "cpu" if self._gpu is None else f"cuda:{self._gpu}"
        self._reading = functools.partial(reading, recipe["name"], recipe["items"][0][0])
        options = options_for(self._gpu, **recipe["keywords"])
        warn = functools.partial(_warn, recipe["name"])
        with self._reading():
            self._native = _frames.Video(
                recipe["items"], recipe["is_folder"], recipe["base"], options, warn
            )

    def __getstate__(self) -> tuple[dict[str, Any], Any]:
        return self._recipe, self._native.save()

    def __setstate__(self, state: tuple[dict[str, Any], Any]) -> None:
        self._open(state[0])
        self._native.load(state[1])

    def __len__(self) -> int:
        with self._reading():
            return self._native.size()

    @property
    def fps(self) -> float:
        """The stated rate if the frames keep to it, and otherwise their mean one."""
        with self._reading():
            return self._native.fps()

    @property
    def duration(self) -> float:
        """In seconds, to the end of the last frame."""
        with self._reading():
            return self._native.duration()

    @property
    def timestamps(self) -> NDArray[np.float64]:
        """Of every frame, in seconds from the first."""
        if len(self) != len(known := self.__dict__.get("_timestamps", ())):
            known = self.__dict__["_timestamps"] = np.frombuffer(self._native.timestamps())
        return np.asarray(known)

    @property
    def _description(self) -> tuple[str, tuple[int, int], int, str, tuple[int, int]]:
        with self._reading():
            return self._native.description()

    @property
    def shape(self) -> tuple[int, int, int]:
        """(frames, height, width), of the grey."""
        return (len(self), *self._description[4])

    @property
    def codec(self) -> str:
        return self._description[0]

    @property
    def source_size(self) -> tuple[int, int]:
        """(width, height) of the first frame, upright and before it is cropped or scaled."""
        return self._description[1]

    @property
    def depth(self) -> int:
        """The bits of one of the source's samples."""
        return self._description[2]

    @property
    def transfer(self) -> str | None:
        """The transfer function that the source states, as "bt709" or "smpte2084"."""
        return self._description[3] or None

    def index_at(self, seconds: Any) -> Any:
        """The index of the frame that is on show at that time, or an array for many times.

        A time outside the duration is an IndexError.
        """
        times = np.asarray(seconds, np.float64)
        with self._reading():
            indices = list(map(self._native.index_at, times.ravel().tolist()))
        return np.array(indices, np.int64).reshape(times.shape) if times.ndim else indices[0]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            return self._part(key)
        if _is_mask_of_pixels(key):
            return self._part((key,))
        frames = self._numbers(key)
        if isinstance(frames, int):
            wanted, leading = [frames], ()
        else:  # An empty array still has a frame's sides.
            wanted, leading = frames.ravel().tolist() or [0], frames.shape
        share_machine()  # A worker may have inherited this.
        with self._reading():
            return frame_of(self._native.read(wanted), leading, self.dtype, self._gpu)

    def _numbers(self, key: Any) -> int | NDArray[np.int64]:
        count = len(self)
        if isinstance(key, slice):
            return np.arange(*key.indices(count))
        if isinstance(key, bool) or not isinstance(key, int | np.integer):
            return np.asarray(np.arange(count)[key if np.ndim(key) == 0 else _on_host(key)])
        if not -count <= key < count:
            raise IndexError(f"index {key} is out of range for {count} frames")
        return operator.index(key) % count

    def _part(self, keys: tuple[Any, ...]) -> Any:
        """Reads the frames that the first key names, and leaves the rest to NumPy."""
        if self._gpu is not None:
            raise IndexError(f"frames on {self.device} take one index; slice their tensor")
        axis = next((place for place, key in enumerate(keys) if not _adds_axis(key)), None)
        if axis is None or keys[axis] is ...:
            return self[:][keys].copy()
        first = keys[axis]
        if _is_mask_of_pixels(first):
            if np.shape(first) != self.shape[: np.ndim(first)]:
                raise IndexError(f"a mask of {np.shape(first)} does not fit {self.shape}")
            return self[(*keys[:axis], *np.nonzero(first), *keys[axis + 1 :])]
        frames = self._numbers(first)
        read = self[np.ravel(frames)]
        places = np.arange(len(read)).reshape(np.shape(frames))[()]
        own = slice(None) if isinstance(first, slice) else places
        part = read[(*keys[:axis], own, *keys[axis + 1 :])]
        return part if part.flags.c_contiguous else part.copy()

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def close(self) -> None:
        """Closes the file and the decoder now. A later call opens them again."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Video({self._recipe['name']}, dtype={self.dtype}, device={self.device!r})"


def _on_host(key: Any) -> Any:
    """An empty list has no type yet, and NumPy would take a tuple for several indices."""
    return list(key) if isinstance(key, list | tuple | range) else np.asarray(key)


def _adds_axis(key: Any) -> bool:
    return key is None or isinstance(key, bool | np.bool_)


def _is_mask_of_pixels(key: Any) -> bool:
    return not isinstance(key, int | slice) and np.ndim(key) > 1 and np.asarray(key).dtype == bool


def _warn(name: str, text: str) -> None:
    warnings.warn(f"{name}: {text}", RuntimeWarning, stacklevel=3)
