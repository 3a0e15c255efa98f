"""What to_gray needs of NumPy, PyTorch and CuPy. The last two are never imported from here."""

import sys
from typing import Any

import numpy as np

from ._options import DTYPES


class NumPy:
    def export(self, array: Any) -> object:
        """For DLPack, with no wait and no change of stream."""
        return array

    def stream(self, array: Any) -> int:
        """The current one, on the array's device."""
        return 0

    def empty(self, beside: Any, shape: tuple[int, ...], dtype: int) -> Any:
        return np.empty(shape, DTYPES[dtype])

    def contiguous(self, array: Any, as_planes: bool) -> Any:
        return np.ascontiguousarray(np.moveaxis(array, -1, -3) if as_planes else array)

    def to_numpy(self, array: Any) -> Any:
        return array

    def assign(self, out: Any, gray: Any) -> None:
        """From an array of this library or of NumPy."""
        out[...] = gray

    def device(self, array: Any) -> int:
        """The GPU that holds it, or -1."""
        return -1

    def is_whole(self, array: Any) -> bool:
        return bool(array.dtype.kind in "iu")

    def as_boxes(self, array: Any) -> Any:
        """Contiguous, and of int32 or int64."""
        return np.ascontiguousarray(array, np.int32 if array.dtype == np.int32 else np.int64)


class PyTorch(NumPy):
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._dtypes = [getattr(torch, dtype.name, None) for dtype in DTYPES]

    def export(self, array: Any) -> object:
        return self._torch.to_dlpack(array)

    def stream(self, array: Any) -> int:
        # As Triton asks. torch.cuda.current_stream would add a sixth to the call.
        return self._torch._C._cuda_getCurrentRawStream(array.get_device()) if array.is_cuda else 0

    def empty(self, beside: Any, shape: tuple[int, ...], dtype: int) -> Any:
        return beside.new_empty(shape, dtype=self._dtypes[dtype])

    def contiguous(self, array: Any, as_planes: bool) -> Any:
        return (array.movedim(-1, -3) if as_planes else array).contiguous()

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def assign(self, out: Any, gray: Any) -> None:
        out.copy_(self._torch.from_numpy(gray) if isinstance(gray, np.ndarray) else gray)

    def device(self, array: Any) -> int:
        return int(array.get_device())

    def is_whole(self, array: Any) -> bool:
        return not (
            array.is_floating_point() or array.is_complex() or array.dtype == self._torch.bool
        )

    def as_boxes(self, array: Any) -> Any:
        return (array if array.dtype == self._torch.int32 else array.long()).contiguous()


class CuPy(NumPy):
    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def stream(self, array: Any) -> int:
        with array.device:  # CuPy 12 can only be asked about the current device.
            return int(self._cupy.cuda.get_current_stream().ptr)

    def empty(self, beside: Any, shape: tuple[int, ...], dtype: int) -> Any:
        with beside.device:
            return self._cupy.empty(shape, DTYPES[dtype])

    def contiguous(self, array: Any, as_planes: bool) -> Any:
        cupy = self._cupy
        with array.device:
            return cupy.ascontiguousarray(cupy.moveaxis(array, -1, -3) if as_planes else array)

    def to_numpy(self, array: Any) -> Any:
        with array.device:
            return array.get()

    def assign(self, out: Any, gray: Any) -> None:
        with out.device:
            out[...] = self._cupy.asarray(gray)

    def device(self, array: Any) -> int:
        return int(array.device.id)

    def as_boxes(self, array: Any) -> Any:
        with array.device:
            return self._cupy.ascontiguousarray(
                array, np.int32 if array.dtype == np.int32 else np.int64
            )


_BY_TYPE: dict[type, NumPy] = {}


def library_of(name: str, array: object) -> NumPy:
    kind = type(array)
    if kind in _BY_TYPE:
        return _BY_TYPE[kind]
    if isinstance(array, np.ndarray):
        return _BY_TYPE.setdefault(kind, NumPy())
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return _BY_TYPE.setdefault(kind, PyTorch(torch))
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return _BY_TYPE.setdefault(kind, CuPy(cupy))
    raise TypeError(f"{name} must be a NumPy, PyTorch or CuPy array, not {kind.__name__}")


def whole_boxes(boxes: Any) -> tuple[NumPy, Any]:
    """An array of them that the core can read, and its library. A list becomes NumPy's."""
    if isinstance(boxes, list | tuple):
        boxes = np.asarray(boxes)
    library = library_of("boxes", boxes)
    if tuple(boxes.shape) == (0,):
        boxes = boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] not in (4, 5):
        raise ValueError(
            "boxes need the shape (N, 4), of x, y, width and height, or (N, 5) with an image's "
            f"number first, not {tuple(boxes.shape)}"
        )
    if len(boxes) > 0 and not library.is_whole(boxes):
        raise TypeError(f"boxes must be whole numbers, not {boxes.dtype}: round and convert them")
    return library, library.as_boxes(boxes)
