"""What to_gray needs of NumPy, PyTorch and CuPy. The last two are never imported from here."""

import sys
from typing import Any

import numpy as np


class NumPy:
    def export(self, array: Any) -> object:
        """For DLPack, with no wait and no change of stream."""
        return array

    def stream(self, array: Any) -> int:
        """The current one, on the array's device."""
        return 0

    def empty(self, beside: Any, shape: tuple[int, ...], deep: bool) -> Any:
        return np.empty(shape, np.uint16 if deep else np.uint8)

    def contiguous(self, array: Any, as_planes: bool) -> Any:
        return np.ascontiguousarray(np.moveaxis(array, -1, -3) if as_planes else array)

    def to_numpy(self, array: Any) -> Any:
        return array

    def assign(self, out: Any, gray: Any) -> None:
        """From an array of this library or of NumPy."""
        out[...] = gray


class PyTorch(NumPy):
    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def export(self, array: Any) -> object:
        return self._torch.to_dlpack(array)

    def stream(self, array: Any) -> int:
        # As Triton asks. torch.cuda.current_stream would add a sixth to the call.
        return self._torch._C._cuda_getCurrentRawStream(array.get_device()) if array.is_cuda else 0

    def empty(self, beside: Any, shape: tuple[int, ...], deep: bool) -> Any:
        return beside.new_empty(shape, dtype=self._torch.uint16 if deep else self._torch.uint8)

    def contiguous(self, array: Any, as_planes: bool) -> Any:
        return (array.movedim(-1, -3) if as_planes else array).contiguous()

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def assign(self, out: Any, gray: Any) -> None:
        out.copy_(self._torch.from_numpy(gray) if isinstance(gray, np.ndarray) else gray)


class CuPy(NumPy):
    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def stream(self, array: Any) -> int:
        with array.device:  # CuPy 12 can only be asked about the current device.
            return int(self._cupy.cuda.get_current_stream().ptr)

    def empty(self, beside: Any, shape: tuple[int, ...], deep: bool) -> Any:
        with beside.device:
            return self._cupy.empty(shape, np.uint16 if deep else np.uint8)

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
