from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._frames import Pixels

DLPACK_HOST = (1, 0)
DLPACK_DEFAULT_STREAMS = (None, -1, 1)


class Frame:
    """A view of one grey frame, for np.asarray or any library's from_dlpack.

    The pixels stay valid for as long as this, or any array made from it, is referred to.
    """

    __slots__ = ("_owner", "_pixels", "device", "dtype", "path", "shape", "timestamp")

    def __init__(
        self,
        owner: "Pixels",
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        device: str,
        timestamp: float | None = None,
        path: str | None = None,
    ) -> None:
        # NumPy's own DLPack can also copy, for a consumer that asks it to.
        self._pixels: Any = np.asarray(owner.view()) if device == "cpu" else owner.view()
        self._owner = None if device == "cpu" else owner  # So that one on the host can be pickled.
        self.shape = shape
        """(height, width), or (count, height, width) for a list that read() has put on a GPU."""
        self.dtype = dtype
        self.device = device
        self.timestamp = timestamp
        """In seconds of the stream, if the source gives one."""
        self.path = path
        """Of the file that it is from, if there is one."""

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
