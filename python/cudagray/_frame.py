"""What frames() and Video give: NumPy arrays on the host, and DLPack arrays on a GPU."""

import contextlib
import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._frames import Pixels, Taken

DLPACK_HOST = (1, 0)
DLPACK_DEFAULT_STREAMS = (None, -1, 1)


class Origin:
    """Where frames are from. One frame has the first four, and several have the last three."""

    timestamp: float | None = None
    """In seconds from the source's first frame, if the source gives times."""
    index: int | None = None
    """Among all of the source's frames."""
    path: str | None = None
    """Of the file that it is from, if there is one."""
    transform: NDArray[np.float64] | None = None
    """The 2x3 matrix to the pixels of the source's upright picture. Several frames have it too, if
    it is the same for all. A part of a frame has none, as its pixels have moved."""
    transforms: NDArray[np.float64] | None = None
    timestamps: NDArray[np.float64] | None = None
    indices: NDArray[np.int64] | None = None


class Frame(Origin, np.ndarray[Any, Any]):
    """A NumPy array of (height, width), or of (..., height, width) for several frames.

    A part or a copy of it keeps its origin. What is computed from it is a plain array.
    """

    device = "cpu"  # As from NumPy 2.

    def __array_finalize__(self, source: Any) -> None:
        # An axis that counts frames may have moved, so only those who know pass its times on.
        if isinstance(source, Frame) and source.index is not None:
            self.__dict__.update(source.__dict__, transform=None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:
            return self
        plain = np.asarray(array)
        return plain[()] if plain.ndim == 0 else plain

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if not isinstance(part, Frame) or (self.index is None and self.indices is None):
            return part
        keys = list(key) if isinstance(key, tuple) else [key]
        named = sum(each is not None and each is not ... for each in keys)
        keys = [
            x
            for each in keys
            for x in ([slice(None)] * (self.ndim - named) if each is ... else [each])
        ]
        axes = [place for place, each in enumerate(keys) if each is not None]
        of_pixels = [keys[place] for place in axes[max(self.ndim - 2, 0) :]]
        is_whole = part.shape[-2:] == self.shape[-2:] and all(
            isinstance(each, slice) and each.step in (None, 1) for each in of_pixels
        )
        if self.timestamps is None or self.indices is None:
            part.transform = self.transform if is_whole else None
            return part
        split = axes[self.indices.ndim - 1] + 1 if len(axes) >= self.indices.ndim else len(keys)
        if all(each is None or isinstance(each, slice) for each in keys[split:]):
            with contextlib.suppress(IndexError):  # At a mask of pixels.
                _label(part, self.timestamps[*keys[:split]], self.indices[*keys[:split]])
                if is_whole and self.transforms is not None:
                    set_transforms(part, self.transforms[*keys[:split]])
        return part

    def copy(self, order: Any = "C") -> Self:
        return self._passed_to(super().copy(order))

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        other = super().astype(*arguments, **keywords)
        return self._passed_to(other) if isinstance(other, Frame) else other

    def _passed_to(self, other: Self) -> Self:
        other.__dict__.update(self.__dict__)
        return other

    def __copy__(self) -> Self:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy("K")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _unpickle, (np.asarray(self), self.__dict__)


def _unpickle(array: NDArray[Any], origin: dict[str, Any]) -> Frame:
    frame = array.view(Frame)
    frame.__dict__.update(origin)
    return frame


class GpuFrame(Origin):
    """One grey frame on a GPU, or several, for any library's from_dlpack.

    The pixels stay valid for as long as this, or any array made from it, is referred to.
    """

    def __init__(
        self, pixels: "Pixels", shape: tuple[int, ...], dtype: np.dtype[Any], gpu: int
    ) -> None:
        self._pixels = pixels
        self._view = pixels.view(shape)
        self.shape = shape
        self.dtype = dtype
        self.device = f"cuda:{gpu}"

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise TypeError(
            f"this frame is on {self.device}: use torch.from_dlpack or cupy.from_dlpack, "
            "or ask for device='cpu'"
        )

    def __dlpack__(self, **options: Any) -> Any:
        """The pixels are complete, so the consumer's stream has nothing to wait for."""
        to_host = options.get("dl_device") == DLPACK_HOST
        if not (options.get("copy") or to_host):
            return self._view.__dlpack__(**options)
        if options.pop("copy", None) is False:
            raise BufferError(f"a frame on {self.device} reaches the host only as a copy")
        stream = 0 if options.get("stream") in DLPACK_DEFAULT_STREAMS else options["stream"]
        try:
            copy = self._pixels.copy(to_host, stream)
        except self._pixels.Failure as error:
            raise BufferError(f"cannot copy a frame on {self.device}: {error}") from None
        return copy.view(self.shape).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        place: tuple[int, int] = self._view.__dlpack_device__()
        return place

    def __repr__(self) -> str:
        return (
            f"GpuFrame(shape={self.shape}, dtype={self.dtype}, device={self.device!r}, "
            f"timestamp={self.timestamp})"
        )


def _label(frame: Origin, timestamps: Any, indices: Any) -> None:
    if isinstance(indices, np.ndarray) and indices.ndim > 0:
        frame.timestamps, frame.indices = timestamps, indices
    else:
        frame.timestamp = None if math.isnan(timestamps) else float(timestamps)
        frame.index = int(indices)


def set_transforms(frame: Origin, transforms: NDArray[np.float64]) -> None:
    if transforms.ndim == 2:
        frame.transform = transforms
        return
    frame.transforms = transforms
    every = transforms.reshape(-1, 2, 3)
    frame.transform = every[0] if len(every) > 0 and (every == every[0]).all() else None


def frame_of(
    taken: "Taken", leading: tuple[int, ...], dtype: np.dtype[Any], gpu: int | None
) -> Any:
    """`leading` has the sides that count frames. One frame by itself has none."""
    pixels, sides, timestamps, indices, path, transforms = taken
    shape = leading + sides
    frame: Origin = (
        np.asarray(pixels.view(shape)).view(Frame)
        if gpu is None
        else GpuFrame(pixels, shape, dtype, gpu)
    )
    count = math.prod(leading)
    set_transforms(frame, np.frombuffer(transforms, count=6 * count).reshape(*leading, 2, 3).copy())
    if leading:
        _label(
            frame,
            np.reshape(timestamps[:count], leading),
            np.array(indices[:count], np.int64).reshape(leading),
        )
    else:
        _label(frame, timestamps[0], indices[0])
        frame.path = path
    return frame
